"""A service's memory: frozen, freed at a swap, and always the same as a freshly loaded one."""

import gc
import weakref
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from itertools import count, product
from random import Random
from threading import Event
from typing import get_args

import numpy as np
import pytest

from harness.data import republish
from palate.answers.criteria import EventType
from palate.answers.photos import Group
from palate.items.records import put_items
from palate.replica.memory import settle_memory
from palate_criteria.serving import answers as criteria_answers
from palate_criteria.serving import lists
from palate_criteria.serving.filters import Filters, Near
from palate_criteria.serving.replica import criteria_replica
from palate_criteria.storage import ratings
from palate_criteria.storage.events import NewEvent, append_events
from palate_photos.dashboard.overview import overview
from palate_photos.ingest.moderation import moderate
from palate_photos.serving import answers as photo_answers
from palate_photos.serving.explanations import explanations
from palate_photos.serving.fitness import FIT_TO_SHOW, Eligibility
from palate_photos.serving.index import photos_replica
from palate_photos.serving.links import Links
from palate_photos.serving.selection import Selection
from palate_photos.storage import photos
from palate_photos.storage.contents import store_vectors
from palate_photos.storage.photo import Photo
from palate_photos.vision.extractor import Extracted

USERS = ["diner-1", "diner-2", "diner-3", *(f"new-{number}" for number in range(9))]
ITEMS = ["place-1", "place-2", "place-3", "a-new-one", "opening", "zebra"]
serial = count()


class Criteria:
    name, replica = "criteria", criteria_replica

    def add(write, random, user_id, item_id):
        if random.random() < 0.4:
            kind, date = random.choice(get_args(EventType)), random.uniform(1.74e9, 1.77e9)
            append_events(write.also("events"), [NewEvent(user_id, item_id, kind, date)])
        else:
            Criteria.rate(write, random, user_id, item_id)

    def rate(write, random, user_id, item_id):
        scores = np.array([random.randint(1, 5) for _ in range(5)], "<f4").tobytes()
        ratings.put_ratings(write, [ratings.Rating(user_id, item_id, scores, None)])

    def remove_one(write, user_id, item_id):
        ratings.delete_ratings(write, [(user_id, item_id)])

    remove_all = ratings.delete_all_of

    def answers(index):
        found = [index.user_ids()]
        for user_id in USERS:
            found.append(criteria_answers.predictions(index, user_id, ITEMS))
            for method, city in (("blend", None), ("most-liked", "Elsewhere"), ("pem+", None)):
                asked = lists.ListRequest(30, method=method, filters=Filters(city))
                found.append(lists.for_user(index, user_id, asked))
        filters = Filters(exclude_tags=["Thai"], max_price=3, near=Near(51.5, -0.1, 50))
        found.append(lists.for_users(index, USERS[:3], "mean", lists.ListRequest(filters=filters)))
        return found


class Photos:
    name, replica = "photos", photos_replica

    def add(write, random, user_id, item_id):
        """A new photo, or now and then one is corrected, hidden or shown again."""
        rating = random.choice([1, 5, 5, None])
        own = sorted(photos.read_photos(write.connection, "user", [user_id]))
        if own and random.random() < 0.3:
            return moderate(write, own[0].photo_id, random.random() < 0.5, {"rating": rating})
        digest, width = f"{next(serial):032}", photos.read_schema(write.connection).space.width
        vector = np.random.default_rng(random.randrange(99)).standard_normal(width, np.float32)
        store_vectors(write, {digest: Extracted(vector, None)})
        return photos.put_photos(
            write, [Photo(digest, user_id, item_id, digest, rating=rating)], []
        )

    def remove_one(write, user_id, _):
        own = sorted(photos.read_photos(write.connection, "user", [user_id]))
        photos.delete_photos(write, "photo", [photo.photo_id for photo in own[:1]])

    remove_all = photos.delete_photos

    def answers(index):
        links, selection, found = Links(index.signer), Selection(99), []
        for user_id in USERS:
            author = index.authors.get(user_id)
            for method, eligibility in product(
                (None, "elvis", "cover"), (Eligibility(), FIT_TO_SHOW)
            ):
                found.append(explanations(index, links, author, ITEMS, eligibility, method))
        for album in filter(None, map(index.visible, ITEMS)):
            found.append(overview(index, links, album))
            for group in get_args(Group):
                found.append(
                    photo_answers.group_ranking(index, links, album, group, selection, None)
                )
        return found


def change(service, database, random):
    user_id, item_id, draw = random.choice(USERS), random.choice(ITEMS), random.random()
    # Details may come through either service.
    journal = random.choice(["criteria", "photos"]) if draw > 0.85 else service.name
    with database.write(journal) as write:
        if draw < 0.65:
            service.add(write, random, user_id, item_id)
        elif draw < 0.75:
            service.remove_one(write, user_id, item_id)
        elif draw <= 0.85:
            service.remove_all(write, *random.choice([("user", [user_id]), ("item", [item_id])]))
        else:
            details = {"hidden": random.random() < 0.3, "city": random.choice(["Elsewhere", None])}
            details |= {"tags": random.sample(["Thai", "new", "Greek"], 2), "price": draw}
            details |= {"latitude": 51.5, "longitude": random.uniform(-0.2, 0)}
            put_items(write, {item_id: details})


@contextmanager
def readers_running(service, replica):
    """Each reads one index twice, while newer ones take its place, and must get the same."""
    stop = Event()

    def read():
        rounds = 0
        while not stop.wait(0.02):
            index = replica.current
            assert service.answers(index) == service.answers(index)
            rounds += 1
        return rounds

    with ThreadPoolExecutor(2) as pool:
        readers = [pool.submit(read) for _ in range(2)]
        try:
            yield
        finally:
            stop.set()
    assert all(reader.result() for reader in readers)


@pytest.mark.parametrize("seed", range(2))
@pytest.mark.parametrize("service", [Criteria, Photos])
def test_after_any_writes_deletions_and_swaps_it_answers_as_a_fresh_one(
    install, backend, service, seed
):
    installation, random = install(backend, with_town=True), Random(seed)
    replica = service.replica(installation.home)
    first = replica.snapshot()
    at_first = service.answers(first)
    with readers_running(service, replica):
        for step in range(1, 81):
            change(service, installation.home.database, random)
            if random.random() < 0.7:
                replica.catch_up()
            if random.random() < 0.03:
                republish(installation, service.name)
                replica.follow_releases()
            if step % 10 == 0:
                replica.catch_up()
                fresh, _ = service.replica(installation.home).load(replica.current.manifest.version)
                assert service.answers(replica.current) == service.answers(fresh)
    assert service.answers(first) == at_first != service.answers(replica.current)


def test_a_swap_frees_the_earlier_model_with_all_that_it_remembered(install):
    installation = install(with_town=True)
    replica = photos_replica(installation.home)
    Photos.answers(replica.snapshot())
    settle_memory()
    earlier = [
        weakref.ref(replica.current.albums["place-1"].every),
        weakref.ref(replica.current.cache),
    ]
    republish(installation, "photos")
    replica.follow_releases()
    settle_memory()
    gc.unfreeze()
    assert [reference() for reference in earlier] == [None, None]


def test_a_rating_of_a_trained_item_copies_only_the_items_statistics(install):
    installation = install(with_town=True)
    replica = criteria_replica(installation.home)
    before = replica.snapshot().catalogue
    with installation.home.database.write("criteria") as write:
        Criteria.rate(write, Random(0), "diner-1", "place-1")
    replica.catch_up()
    after = replica.current.catalogue

    def copied(old, new):
        return {name for name in old.__dataclass_fields__ if vars(old)[name] is not vars(new)[name]}

    assert copied(before, after) == {"model", "deltas"}
    assert copied(before.model, after.model) == {"mf", "stats"}
    assert copied(before.model.mf, after.model.mf) == {"item_bias"}
