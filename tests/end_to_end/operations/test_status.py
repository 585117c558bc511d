"""Nightly training, `palate status` and failed imports."""

import json

from harness.installation import eventually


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
