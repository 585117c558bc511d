"""A key's expiry, owners' keys from a file, and when replicas read keys."""

import csv
import io
from datetime import UTC, datetime, timedelta

from sqlalchemy import event

from harness.installation import bearer, eventually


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
