"""Over random towns, no two groups that an owner is ever shown differ by one to four people."""

from itertools import combinations, count
from random import Random
from types import SimpleNamespace

import pytest

from palate_photos.dashboard.admission import admitted_steps
from palate_photos.dashboard.histories import guests_history, town_histories
from palate_photos.dashboard.queues import Queue, first_arrivals, guest_queues
from palate_photos.dashboard.town import undisturbed
from palate_photos.models.labels import Labels
from palate_photos.serving.albums import IndexedPhoto
from palate_photos.serving.index import EVERYWHERE
from palate_photos.storage.departures import Departure
from palate_photos.storage.photo import Photo

AUDIENCES = "even", "odd"


class Town:
    """Photos of the owner's item x and of another, with just the parts of an index that count."""

    def __init__(self, audiences=()):
        self.audiences = audiences
        self.photos, self.departed = [], []
        self.position, self.tickets = 0, count()

    def add(self, *shots):
        self.position += 1
        for user, item_id, rating in shots:
            stamps = {"arrival": self.position, "rated_at": self.position}
            photo = Photo("", user, item_id, "", first_rating=rating, **stamps)
            photo = photo._replace(ticket=next(self.tickets))
            self.photos.append(IndexedPhoto.of(photo, 0, "", Labels()))

    def remove(self, photos):
        self.position += 1
        for photo in photos:
            self.photos.remove(photo)
            liked = photo.first_rating and photo.first_rating >= 4
            whose, times = (photo.user_id, photo.item_id, None), (photo.arrival, photo.rated_at)
            self.departed.append(Departure(photo.ticket, self.position, *whose, *times, liked))

    def erase(self, user):
        self.remove([photo for photo in self.photos if photo.user_id == user])

    def groups(self):
        """Each member with the photos that have left them, since those changed their taste."""
        authors, by_user = {}, {}
        for photo in self.photos:
            authors.setdefault(photo.user_id, SimpleNamespace(photos=[])).photos.append(photo)
        for photo in self.departed:
            by_user.setdefault(photo.user_id, []).append(photo)
        index = SimpleNamespace(
            authors=authors,
            departed=SimpleNamespace(by_user=by_user),
            manifest=SimpleNamespace(position=0),
            albums=dict.fromkeys("xy", SimpleNamespace(city=EVERYWHERE)),
        )
        everyone = first_arrivals([*self.photos, *self.departed])
        queues = {"everyone": Queue.of(everyone)}
        for parity, name in enumerate(self.audiences):
            own = [g for g in undisturbed(index, everyone, EVERYWHERE) if g.user_id % 2 == parity]
            queues[name] = Queue.of(own)
        histories = town_histories(index, queues, EVERYWHERE)
        of_x = ([p for p in photos if p.item_id == "x"] for photos in (self.photos, self.departed))
        for name, queue in guest_queues(*of_x, liked_from=4).items():
            histories[name] = guests_history(index, queue, "x")
        found = {}
        for name, step in admitted_steps(histories).items():
            users = [histories[name].queue[at].user_id for at in histories[name].places_at(step)]
            found[name] = frozenset((user, len(by_user.get(user, ()))) for user in users)
        return found


def people_apart(first, second):
    return len({user for user, _ in first ^ second})


@pytest.mark.parametrize("departing", [0, 0.1, 0.3])
def test_any_two_groups_at_any_two_times(departing):
    states = 0
    for seed in range(40):
        town, random = Town(AUDIENCES), Random(seed)
        seen = {name: {frozenset()} for name in ("built in", *AUDIENCES)}
        for step in range(70):
            if town.photos and random.random() < departing:
                photo = random.choice(town.photos)
                town.erase(photo.user_id) if random.random() < 0.5 else town.remove([photo])
            else:
                users = random.choices(range(15 + step), k=random.randint(1, 3))
                ratings = random.choices([5, 5, 1, None], k=len(users))
                town.add(*zip(users, random.choices("xxxy", k=len(users)), ratings, strict=True))
            groups = town.groups()
            assert not groups.get("likers", set()) & groups.get("dislikers", set())
            for name, members in groups.items():
                counted = "xy" if name in ("everyone", *AUDIENCES) else "x"
                present = {photo.user_id for photo in town.photos if photo.item_id in counted}
                assert {user for user, _ in members} <= present
                seen[name if name in AUDIENCES else "built in"].add(members)
        for own in seen.values():
            assert all(people_apart(*pair) >= 5 for pair in combinations(own, 2)), seed
        states += len(seen["built in"])
    assert states > 40 * 6


def sizes(town):
    return {name: len(members) for name, members in town.groups().items()}


def test_nobody_waits_longer_than_they_must():
    town = Town()
    town.add(*((100 + user, "y", None) for user in range(9)))
    for user in range(18):
        town.add((user, "x", 5 if user < 12 else 1))
    assert sizes(town) == {"everyone": 25, "photographers": 15, "likers": 10, "dislikers": 5}


def test_the_other_four_leave_and_return_with_five_newcomers():
    town = Town()
    town.add(*((user, "x", 5) for user in range(10)))
    town.erase(2)
    counted = [sizes(town)["likers"]]
    for user in range(10, 15):
        town.add((user, "x", 5))
        counted.append(sizes(town)["likers"])
    assert counted == [5, 5, 5, 5, 5, 14]
