"""Publishing, rolling back and replicas, on running services."""

import signal

import httpx
import pytest

from harness.data import drawing, republish
from harness.installation import eventually
from harness.load import USER, answer_of, steady_load
from palate.registry.releases import Releases

CHANGED = {
    "criteria": ["mf.item_bias", "network.linear"],
    "photos": ["taste.photos", "elvis.photos"],
}
both_services = pytest.mark.parametrize("service", CHANGED)


def publish_another(installation, service):
    return republish(
        installation, service, lambda a: {name: 0.9 * a[name] for name in CHANGED[service]}
    )


@both_services
def test_twenty_publishes_and_rollbacks_under_load(install, backend, service):
    installation = install(backend, with_town=True)
    server, releases = installation.serve(service), Releases(installation.home.store, service)
    expected = {server.version(): answer_of(server, service)}
    with steady_load(server, service) as answers:
        for step in range(20):
            version = (
                releases.rollback().version
                if step % 3 == 2
                else publish_another(installation, service)
            )
            server.await_version(version)
            answer = answer_of(server, service)
            assert expected.setdefault(version, answer) == answer
    assert len({str(answer["items"]) for answer in expected.values()}) > 5
    assert len({answer["model_version"] for _, answer in answers}) > 5
    assert all(
        status == 200 and answer == expected[answer["model_version"]] for status, answer in answers
    )


@pytest.mark.thorough
def test_a_damaged_or_too_new_version_is_refused_and_the_old_one_serves_on(install, backend):
    installation = install(backend, with_town=True)
    server, store = installation.spawn("criteria"), installation.home.store
    before = answer_of(server, "criteria")
    for name, content, reason in (
        ("mf.mean.npy", b"junk", "fails its checksum"),
        ("manifest.json", b'{"format": 99}', "has format 99"),
    ):
        server.process.send_signal(signal.SIGSTOP)
        store.put(
            f"models/criteria/versions/{publish_another(installation, 'criteria')}/{name}", content
        )
        server.process.send_signal(signal.SIGCONT)
        eventually(lambda reason=reason: reason in (server.get("/readyz").json()["refused"] or ""))
        assert answer_of(server, "criteria") == before
        installation.run("criteria", "rollback") if name.endswith("npy") else None
    restarted = installation.serve("criteria")
    assert answer_of(restarted, "criteria") == before
    assert restarted.get("/readyz").json()["status"] == "degraded"


@both_services
def test_two_replicas_agree_and_deletions_outlive_models_and_restarts(install, backend, service):
    installation = install(backend, with_town=True)
    first, second = installation.serve(service), installation.serve(service)

    def agreed(on=second):
        answer = answer_of(first, service)
        eventually(lambda: answer_of(on, service) == answer)
        return answer

    start = agreed()
    if service == "criteria":
        first.rate(USER, start["items"][0]["item_id"], 1, food=1)
        first.rate("other", "opening", 5)
    else:
        first.upload(USER, "place-1", drawing(5)).raise_for_status()
        url = httpx.URL(first.album("place-2")[0]["url"])
        assert httpx.get(url.copy_with(port=second.port)).is_success
    written = agreed()
    assert written != start
    gone = written["items"][1]["item_id"]
    first.ask("DELETE", "/v1/items", item_id=gone)
    first.ask("DELETE", "/v1/users", user_id=USER)
    deleted = agreed()
    assert deleted["basis"] == "fallback"
    assert gone in deleted["unknown_items"] or gone not in str(deleted["items"])

    first.await_version(publish_another(installation, service))
    assert agreed()["basis"] == "fallback"
    installation.run(service, "rollback")
    first.await_version(deleted["model_version"])
    assert agreed() == agreed(on=installation.serve(service)) == deleted


@pytest.mark.thorough
def test_two_trainers_at_once_leave_one_history_and_prune_forgets_the_deleted(install, backend):
    installation = install(backend, with_town=True)
    server, store = installation.serve("criteria"), installation.home.store
    server.ask("DELETE", "/v1/users", user_id="diner-77")
    trainers = [
        installation.start("criteria", "train", "--seed", seed, "--force") for seed in (1, 2)
    ]
    assert [trainer.wait() for trainer in trainers] == [0, 0]
    lineage = list(Releases(store, "criteria").lineage())
    assert [release.number for release in lineage] == [3, 2, 1]
    server.await_version(lineage[0].version)

    def remembered():
        return any(b'"diner-77"' in store.get(key) for key in store.keys("models/criteria"))

    assert remembered()
    assert "criteria: removed 2 versions" in installation.run("prune").stdout
    assert not remembered()
    assert "pruned" in installation.run("criteria", "rollback", fails=True).stderr
