"""A list that scores many items does so on a thread, so that other requests are still answered."""

import threading

import pytest

from palate_criteria.ranking.model import Recommender

PARTY = ["diner-1", "diner-2", "diner-3", "diner-4"]


@pytest.fixture(scope="module")
def server(install_for_module):
    server = install_for_module(with_town=True).serve("criteria")
    server.ask("PUT", "/v1/items", items=[{"item_id": f"new {n}"} for n in range(2_000)])
    return server


@pytest.mark.parametrize(
    ("path", "fields", "is_large"),
    [
        ("recommendations", {"user_id": "diner-1"}, False),
        ("recommendations", {"user_ids": PARTY}, False),
        ("recommendations", {"user_id": "diner-1", "method": "pem", "item_ids": ["new 1"]}, False),
        ("recommendations", {"user_id": "diner-1", "offset": 1_000}, True),
        ("recommendations", {"user_ids": PARTY, "offset": 100}, True),
        ("recommendations", {"user_ids": PARTY, "method": "pem"}, True),
        ("recommendations", {"history": [], "method": "ease"}, True),
        ("recommendations", {"history": [], "exclude": list(range(5_000))}, True),
        ("similar", {"item_id": "new 1"}, False),
        ("similar", {"item_id": "new 1", "offset": 1_000}, True),
    ],
)
def test_only_a_large_list_leaves_the_loop(server, monkeypatch, path, fields, is_large):
    threads, predict = set(), Recommender.predict

    def noting_the_thread(*arguments):
        threads.add(threading.current_thread().name)
        return predict(*arguments)

    monkeypatch.setattr(Recommender, "predict", noting_the_thread)
    assert server.ask("POST", f"/v1/{path}", **fields)["items"]
    assert {name.startswith("scoring") for name in threads} == {is_large}
