"""Over random towns, no two groups that an owner is ever shown differ by one to four people."""

from itertools import combinations

from hypothesis import given, settings
from hypothesis import strategies as st

from palate_photos.dashboard.admission import Queue, admitted_sizes, first_arrivals, guest_queues
from palate_photos.models.labels import Labels
from palate_photos.serving.albums import IndexedPhoto

PHOTOS = st.tuples(st.integers(0, 24), st.sampled_from("xxxy"), st.sampled_from([5, 5, 1, None]))
WRITES = st.lists(st.lists(PHOTOS, min_size=1, max_size=3), min_size=10, max_size=40)


def groups_shown(shots):
    own = [shot for shot in shots if shot.item_id == "x"]
    everyone = Queue.of(first_arrivals((shot.arrival, shot.user_id) for shot in shots))
    queues = {"everyone": everyone} | guest_queues(own, liked_from=4)
    sizes = admitted_sizes(queues)
    return {
        name: frozenset(g.user_id for g in queues[name].arrivals[: sizes[name]]) for name in queues
    }


def shot(user, item_id, rating, position):
    return IndexedPhoto(
        "",
        f"u{user}",
        item_id,
        "",
        rating,
        None,
        0,
        position,
        rating,
        position,
        0,
        "",
        Labels(),
        False,
    )


@settings(max_examples=300)
@given(WRITES)
def test_any_two_groups_at_any_two_times(writes):
    shots, seen = [], {frozenset()}
    for position, photos in enumerate(writes):
        shots += [shot(*photo, position) for photo in photos]
        groups = groups_shown(shots)
        assert not groups["likers"] & groups["dislikers"]
        seen |= set(groups.values())
    assert not any(len(first ^ second) < 5 for first, second in combinations(seen, 2))


def test_nobody_waits_longer_than_they_must():
    town = [shot(100 + user, "y", None, 0) for user in range(9)]
    guests = [shot(user, "x", 5 if user < 12 else 1, 1 + user) for user in range(18)]
    sizes = {name: len(people) for name, people in groups_shown(town + guests).items()}
    assert sizes == {"everyone": 25, "photographers": 15, "likers": 10, "dislikers": 5}
