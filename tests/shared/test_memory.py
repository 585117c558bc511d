"""The overlay and the cache that a frozen index is made of."""

from concurrent.futures import ThreadPoolExecutor
from threading import Barrier

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from palate.replica.cache import Cache
from palate.replica.overlay import Overlay

KEYS = st.sampled_from("abcd")


@given(
    st.dictionaries(KEYS, st.integers()), st.lists(st.dictionaries(KEYS, st.none() | st.integers()))
)
def test_an_overlay_is_a_dictionary_that_keeps_every_earlier_state(base, steps):
    states = [(Overlay(base), base)]
    for changes in steps:
        overlay, plain = states[-1]
        plain = {key: value for key, value in (plain | changes).items() if value is not None}
        states.append((overlay.updated(changes), plain))
    for overlay, plain in states:
        assert sorted(overlay.items()) == sorted(plain.items())
        assert all(overlay.get(key) == plain.get(key) for key in "abcd")


def test_threads_that_miss_together_compute_once():
    cache, calls, together = Cache(), [], Barrier(6)

    def compute():
        calls.append(None)
        return np.sort(np.random.default_rng(0).random(1_000_000))

    def fetch(_):
        together.wait()
        return cache("key", compute)

    with ThreadPoolExecutor(6) as pool:
        assert len(set(map(id, list(pool.map(fetch, range(6)))))) == len(calls) == 1


def test_the_cache_drops_the_least_recently_used_past_its_bytes():
    cache, computed = Cache(most_bytes=25_000), []
    for key in "abacab":
        cache(key, lambda key=key: computed.append(key) or {"rows": np.zeros(10_000, np.uint8)})
    assert computed == ["a", "b", "c", "b"]
