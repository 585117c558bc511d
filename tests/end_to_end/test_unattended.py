"""Nightly training, `palate status` and the lives of keys."""

import csv
import io
import json
from datetime import UTC, datetime, timedelta

from sqlalchemy import event

from harness.installation import bearer, eventually


def status(installation):
    return json.loads(installation.run("status", "--json").stdout)


def test_an_idle_or_pinned_night_publishes_nothing(install):
    installation = install(with_town=True)
    first = status(installation)["criteria"]
    assert first["criteria"] == ["food", "service", "ambience", "value"]
    for service in ("criteria", "photos"):
        assert "nothing has changed" in installation.run(service, "train", "--if-changed").stdout
    installation.serve("criteria").rate("newcomer", "place-1", 5)
    changed = status(installation)["criteria"]
    assert changed["rows"]["ratings"] == first["rows"]["ratings"] + 1
    assert changed["changes_since"]["users"] == 1
    installation.run("criteria", "pin")
    assert "pinned" in installation.run("criteria", "train", "--if-changed").stdout
    assert f"{first['version']}, published" in installation.run("status").stdout
    installation.run("criteria", "unpin")
    installation.run("criteria", "train", "--if-changed")
    last = status(installation)["criteria"]
    assert last["version"] != first["version"]
    assert not any(last["changes_since"].values())


def test_an_empty_home_has_a_status_and_its_services_can_take_writes(scratch):
    assert scratch.run("status").stdout.count("Nothing yet") == 2
    server = scratch.serve("criteria")
    assert server.get("/readyz").status_code == 503
    assert server.ask("GET", "/readyz", or_untrained=True)["status"] == "untrained"


def test_a_key_stops_at_its_expiry(install):
    installation = install(with_town=True)
    server, create = installation.serve("criteria"), ("keys", "create", "--role", "read")
    soon = (datetime.now(UTC) + timedelta(seconds=4)).isoformat()
    key = installation.run(*create, "--label", "The site", "--expires", soon).stdout.strip()
    route = "/v1/recommendations?user_id=diner-1"
    for wanted in (200, 401):
        eventually(lambda w=wanted: server.get(route, headers=bearer(key)).status_code == w)
    listed = installation.run("keys", "list").stdout.splitlines()
    assert any("The site" in line and "expired" in line for line in listed)
    assert "2030-03-31" in installation.run(*create, "--expires", "soon", fails=True).stderr


def test_a_file_of_owners_becomes_keys_and_links(install):
    installation = install(with_town=True)
    rows = [f"Owner {n};;place-{n % 20 + 1}" for n in range(499)]
    rows += ["=1+1;a@example.com;place-1", "=1+1;A@example.com;place-2"]
    installation.write("owners.csv", "\n".join(["Owner;E-mail;Item_ID", *rows]))
    printed = installation.run("keys", "create-owners", "owners.csv").stdout
    *_, last = made = list(csv.DictReader(io.StringIO(printed)))
    assert len({row["key"] for row in made}) == 500
    assert (last["owner"], last["item_ids"]) == ("'=1+1", "place-1|place-2")
    assert last["email"] == "a@example.com"
    assert last["link"].endswith(f"/dashboard#key={last['key']}")
    server, owner = installation.serve("criteria"), bearer(last["key"])
    answers = [
        server.get(f"/v1/item-expectations?item_id=place-{n}", headers=owner) for n in (2, 3)
    ]
    assert [answer.status_code for answer in answers] == [200, 403]


def test_a_replica_reads_the_keys_only_when_they_change(install):
    server = install(with_town=True).serve("criteria")
    statements = []
    event.listen(
        server.home.database.engine,
        "before_cursor_execute",
        lambda *call: statements.append(call[2]),
    )
    eventually(lambda: sum("FROM counters" in text for text in statements) > 100)
    assert sum("FROM api_keys" in text for text in statements) <= 1


def test_a_failed_import_shows_until_one_succeeds(install, backend):
    installation = install(backend, with_town=True)
    server, metric = installation.serve("criteria"), 'palate_import_failed{table="events"} 1'
    path = installation.write("events.csv", "user,item,date\na,x,2025-01-01\nb,x,2999-01-01\n")
    installation.run("criteria", "import-events", path, "--dry-run", fails=True)
    assert status(installation)["criteria"]["failed_imports"] == {}
    for clearing in (["import-events", path, "--skip-bad"], ["mark-import", "events"]):
        installation.run("criteria", "import-events", path, fails=True)
        assert "row 3: date '2999-01-01' is in the future" in installation.run("status").stdout
        eventually(lambda: metric in server.get("/metrics").text)
        installation.run("criteria", *clearing)
        assert status(installation)["criteria"]["failed_imports"] == {}
        eventually(lambda: metric not in server.get("/metrics").text)
