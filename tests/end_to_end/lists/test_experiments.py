"""Experiments: who gets which method, which events count, and when a winner is named."""

import json
from collections import Counter
from datetime import UTC, datetime

import numpy as np
import pytest

from harness.experiments import identical, winners
from harness.installation import eventually
from palate import Client
from palate.experiments.evidence import Rate, risk_at

USERS = [f"visitor-{number}" for number in range(300)]


@pytest.fixture
def running(install, backend):
    installation = install(backend, with_town=True)
    criteria = installation.serve("criteria")
    start(installation, "trial", "criteria", "blend,most-liked")
    eventually(lambda: any(listed(criteria, user)["method"] != "blend" for user in USERS[:30]))
    return installation, criteria


def start(installation, name, service, methods, **options):
    arguments = "start", name, "--service", service, "--methods", methods
    return installation.run("experiments", *arguments, **options)


def listed(server, user_id, **fields):
    return server.ask("GET", "/v1/recommendations", user_id=user_id, limit=1, **fields)


def event(user_id, kind, answer_id):
    return {"user_id": user_id, "item_id": "place-1", "type": kind, "answer_id": answer_id}


def report(installation, name="trial"):
    return json.loads(installation.run("experiments", "report", name, "--json").stdout)


def total(summary, count):
    return sum(own[count] for own in summary["methods"].values())


def test_a_user_keeps_their_method_on_any_replica_unless_the_caller_names_one(running):
    installation, criteria = running
    position = installation.home.database.position("events")
    methods = {user: listed(criteria, user)["method"] for user in USERS[:100]}
    assert min(Counter(methods.values())[m] for m in ("blend", "most-liked")) > 25
    assert installation.home.database.position("events") == position
    later = installation.serve("criteria")
    assert {user: listed(later, user)["method"] for user in methods} == methods
    assert {listed(later, user, method="blend")["method"] for user in methods} == {"blend"}
    installation.run("experiments", "stop", "trial")
    eventually(lambda: {listed(criteria, user)["method"] for user in methods} == {"blend"})


def test_only_a_users_own_answer_id_counts_and_only_until_they_are_deleted(running):
    installation, criteria = running
    own, named = listed(criteria, "ann")["answer_id"], listed(criteria, "ann", method="blend")
    forged = own[:-1] + ("0" if own[-1] != "0" else "1")
    quoted = [("ann", own), ("bob", own), ("ann", forged), ("ann", named["answer_id"])]
    events = [event(u, "view", a) | {"event_id": str(n)} for n, (u, a) in enumerate(quoted)]
    criteria.ask("POST", "/v1/events", events=events)
    summary = report(installation)
    assert (total(summary, "views"), summary["uncredited_events"]) == (1, 2)
    criteria.ask("DELETE", "/v1/users?user_id=ann")
    assert total(report(installation), "views") == 0


@pytest.mark.parametrize("views_are_lost", [False, True])
def test_a_clear_lead_wins_unless_the_split_is_uneven(running, views_are_lost):
    installation, criteria = running
    events = []
    for number, user in enumerate(USERS + [f"{user}b" for user in USERS]):
        answer = listed(criteria, user)
        is_blend = answer["method"] == "blend"
        clicks = (number % 5 > 0) == is_blend
        if not (views_are_lost and is_blend and number % 2):
            events += [event(user, k, answer["answer_id"]) for k in ["view"] + ["click"] * clicks]
    criteria.ask("POST", "/v1/events", events=events)
    summary = report(installation)
    assert summary["uneven_split"] == views_are_lost
    assert summary["winner"] == (None if views_are_lost else "blend")
    printed = installation.run("experiments", "report", "trial", "--report", "trial.html").stdout
    said = "split is uneven" if views_are_lost else "blend wins"
    assert said in printed
    assert said in (installation.folder / "trial.html").read_text()


def test_one_page_counts_for_an_experiment_on_each_service(running):
    installation, criteria = running
    start(installation, "pictures", "photos", "personal,cover")
    photos = installation.serve("photos")
    diners = [f"diner-{number}" for number in range(1, 41)]
    asked = [
        photos.ask("POST", "/v1/explanations", user_id=d, item_ids=["place-1"]) for d in diners
    ]
    assert 0 < sum(answer["method"] == "cover" for answer in asked) < len(diners)
    with Client(installation.write_key, criteria_url=criteria.url, photos_url=photos.url) as client:
        client.post_events(
            [event("diner-1", "view", client.page("diner-1", photos_timeout=60)["answer_id"])]
        )
    assert [total(report(installation, name), "views") for name in ("trial", "pictures")] == [1, 1]


def test_a_log_counts_up_to_the_stop(running):
    installation, criteria = running
    row = f"ann,place-1,view,{listed(criteria, 'ann')['answer_id']}"
    before = datetime.now(UTC)
    installation.run("experiments", "stop", "trial")
    rows = [f"{row},{moment.isoformat()}" for moment in (before, datetime.now(UTC))]
    installation.write("log.csv", "\n".join(["user_id,item_id,type,answer_id,date", *rows]))
    assert "2 added" in installation.run("criteria", "import-events", "log.csv").stdout
    assert total(report(installation), "views") == 1


def test_a_model_that_lacks_a_method_serves_everyone_the_default(install):
    installation = install(with_town=True)
    start(installation, "trial", "criteria", "most-liked,pem")
    for name in ("food", "service", "ambience", "value"):
        installation.run("criteria", "drop-criterion", name)
    installation.run("criteria", "train", "--force")
    criteria = installation.serve("criteria")
    assert {listed(criteria, user)["method"] for user in USERS[:30]} == {"blend"}


@pytest.mark.parametrize(("clicks", "views"), [(0, 200_000), (500, 10), (50_000, 50_000)])
def test_one_tireless_user_neither_makes_nor_hides_a_winner(clicks, views):
    seen, draw = np.full(2_000, 10.0), np.random.default_rng(0).binomial
    tireless = Rate.of(np.append(draw(10, 0.05, 2_000), 1.0 * clicks), np.append(seen, views))
    assert not Rate.of(1.0 * draw(10, 0.05, 2_000), seen).less(tireless).is_sure(risk_at(0))
    assert Rate.of(1.0 * draw(10, 0.07, 2_000), seen).less(tireless).is_sure(risk_at(0))


def test_a_bad_start_names_the_cause(running):
    installation, _ = running
    for name, service, methods, cause in (
        ("second", "criteria", "blend,ease", "'trial' is running"),
        ("trial", "photos", "personal,cover", "already been"),
        ("second", "photos", "cover,cover", "two different"),
        ("second", "photos", "cover,blend", "blend"),
    ):
        assert cause in start(installation, name, service, methods, fails=True).stderr


@pytest.mark.thorough
def test_daily_looks_seldom_name_a_false_winner_and_find_a_real_one():
    assert len(winners(1000, users=2_000, lift=0)) <= 50
    assert sum(side > 0 for _, side in winners(50, users=20_000, lift=0.2)) >= 45


def test_an_experiment_that_outlives_many_windows_seldom_names_a_false_winner():
    assert len(winners(30, users=3_000, lift=0, crowd=identical, days=150, window=1)) <= 1
