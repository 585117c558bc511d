"""Writes that wait together share a transaction, and each still gets its own answer."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from harness.data import stored_ratings
from harness.installation import eventually


@pytest.fixture
def together(install, backend):
    """Sends bodies while the journal is locked. Gives their answers and the commits it took."""
    installation = install(backend, with_town=True)
    server, database = installation.serve("criteria"), installation.home.database
    context = server.app.state.context

    def send(journal, writer, method, path, bodies):
        queue = getattr(context, writer)._queue
        with ThreadPoolExecutor(len(bodies)) as pool:
            with database.write(journal) as write:
                sent = [pool.submit(server.request, method, path, json=body) for body in bodies]
                eventually(lambda: len(queue) == len(bodies) - 1)
            answers = [future.result() for future in sent]
        return answers, database.position(journal) - write.position

    return installation, server, send


def test_ratings(together):
    installation, server, send = together

    def body(*rows):
        return {"ratings": [{"user_id": u, "item_id": "place-1", "overall": n} for u, n in rows]}

    bodies = [body(("twice", 5)), body(("twice", 5)), body(("sound", 4), ("unsound", 9))]
    bodies += [body((f"guest {number}", 3)) for number in range(5)]
    answers, commits = send("criteria", "write_ratings", "PUT", "/v1/ratings", bodies)
    assert commits == 1
    assert sorted(answer.json()["replaced"] for answer in answers[:2]) == [0, 1]
    assert "body.ratings.1.overall" in answers[2].json()["detail"]
    assert [answer.json() for answer in answers[3:]] == [{"added": 1, "replaced": 0}] * 5
    raters = {user_id for user_id, _ in stored_ratings(installation)}
    assert raters & {"twice", "sound", "unsound", "guest 4"} == {"twice", "guest 4"}
    assert "place-1" not in server.recommended("guest 4")


def test_events(together):
    _, server, send = together

    def body(*event_ids, **fields):
        event = {"user_id": "guest", "item_id": "place-1", "type": "save"} | fields
        return {"events": [event | {"event_id": name} for name in event_ids]}

    bodies = [body("a", "b"), body("a", "b"), body("c", "c", "d"), body("e", date="2999-01-01")]
    answers, commits = send("events", "write_events", "POST", "/v1/events", bodies)
    assert commits == 1
    assert sorted(answer.json()["added"] for answer in answers[:2]) == [0, 2]
    assert answers[2].json() == {"added": 2, "skipped": 1}
    assert answers[3].status_code == 422
    assert len(server.ask("GET", "/v1/users", user_id="guest")["events"]) == 4


def test_events_with_no_date_or_id_are_each_their_own(together):
    _, server, send = together
    click = {"user_id": "guest", "item_id": "place-1", "type": "click"}
    answers, _ = send("events", "write_events", "POST", "/v1/events", [{"events": [click] * 2}] * 4)
    assert [answer.json() for answer in answers] == [{"added": 2, "skipped": 0}] * 4
    assert len(server.ask("GET", "/v1/users", user_id="guest")["events"]) == 8


def test_writes_that_nobody_reads_do_not_pile_up(install):
    server = install(with_town=True).serve("criteria")
    for number in range(40):
        server.rate(f"guest {number}", "place-1", 1)
    index = server.app.state.context.replica.current
    assert sum(len(items) for items, _ in index.pending) <= len(index.settled.ids)
    assert server.recommended("stranger")[-1] == "place-1"
