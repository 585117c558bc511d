"""Keys and writes while an import holds the database, is being applied, or expires."""

import sys
from concurrent.futures import ThreadPoolExecutor, as_completed

import httpx
import numpy as np
import pytest
from sqlalchemy import text

from harness.data import import_events_text, stored_ratings
from harness.installation import bearer, eventually
from palate.database.journal import touch
from palate.database.keys import revoke_key

# Applying a large change lasts until the test removes the file that this makes.
SLOW_TO_APPLY = """
import os, pathlib, time
from palate_criteria.online.index import CriteriaIndex
from palate_cli.main import main
updated, mark = CriteriaIndex.updated, pathlib.Path(os.environ["PALATE_HOME"]).with_name("applying")
def slowly(self, connection, changes):
    if len(changes.users) > 9_000:
        mark.touch()
        while mark.exists():
            time.sleep(0.05)
    return updated(self, connection, changes)
CriteriaIndex.updated = slowly
main()
"""


def rate(server, user_id, **options):
    rating = {"user_id": user_id, "item_id": "place-1", "overall": 5}
    return server.put("/v1/ratings", json={"ratings": [rating]}, **options).status_code


def raters(installation):
    return {user_id for user_id, _ in stored_ratings(installation)}


@pytest.mark.thorough
def test_while_an_import_is_applied_keys_are_revoked_and_writes_are_refused_whole(install):
    installation = install(with_town=True)
    key, mark = installation.key("read"), installation.folder / "applying"
    server = installation.spawn("criteria", command=[sys.executable, "-c", SLOW_TO_APPLY])
    with installation.home.database.write("criteria") as write:
        touch(write, "user", map(str, range(10_000)))
    eventually(mark.exists)
    try:
        revoke_key(installation.home.database, key.split("_")[1])
        eventually(lambda: server.get("/v1/items", headers=bearer(key)).status_code == 401, 20)
        assert rate(server, "early", timeout=20) == 503
    finally:
        mark.unlink()
    assert rate(server, "late") == 200
    assert raters(installation) & {"early", "late"} == {"late"}


@pytest.mark.thorough
def test_writes_behind_an_import_share_one_wait_and_an_abandoned_one_is_dropped(install, backend):
    installation = install(backend, with_town=True)
    server, other = installation.serve("criteria"), installation.serve("criteria")
    with installation.home.database.write("criteria"):
        with ThreadPoolExecutor(12) as pool:
            waiting = [pool.submit(rate, server, f"queued {n}") for n in range(12)]
            next(as_completed(waiting))
            # Taking turns, only two more would be refused while another replica refuses one.
            assert rate(other, "last") == 503
            assert all(future.done() for future in waiting)
        assert {future.result() for future in waiting} == {503}
        with pytest.raises(httpx.ReadTimeout):
            rate(server, "impatient", timeout=0.5)
        server.get("/healthz")
    assert rate(server, "patient") == 200
    assert not raters(installation) & {"impatient", "last", "queued 0"}


@pytest.mark.parametrize("expiring", ["the service", "prune"])
def test_writes_go_on_while_an_imports_views_expire(install, expiring):
    installation, views = install(with_town=True), 12_000
    database = installation.home.database
    rows = "".join(f"guest {number},place-1,view,2025-01-01\n" for number in range(views))
    import_events_text(installation, "user_id,item_id,type,date\n" + rows)
    left_at_each_write = set()

    def write_and_count():
        with database.write("criteria") as write:
            left = write.connection.scalar(text("SELECT count(*) FROM events"))
        left_at_each_write.add(left)
        return left

    with ThreadPoolExecutor(1) as pool:
        if expiring == "prune":
            work = pool.submit(installation.run, "prune", view_days=1e-9)
        else:
            work = pool.submit(installation.serve, "criteria", view_days=1e-9, poll_seconds=0.25)
        eventually(lambda: write_and_count() == 0, 240)
        work.result()
    waited_for = -np.diff(sorted(left_at_each_write, reverse=True))
    assert waited_for.sum() == views
    assert np.median(waited_for) <= 1_000
