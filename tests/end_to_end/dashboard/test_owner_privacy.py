"""What an owner key can learn of single guests, over HTTP."""

import re
from collections import Counter
from itertools import combinations, compress, count
from typing import get_args

import httpx
import numpy as np
import polars as pl
import pytest
from PIL import Image

from harness.data import (
    drawing,
    encoded,
    stored_photos,
    stored_ratings,
    train_criteria,
    unkeyed_id,
    write_vectors,
)
from harness.installation import bearer, eventually
from palate.answers.photos import Group
from palate_photos.dashboard.cohorts import cohorts
from palate_photos.dashboard.copies import authors_of_copies
from palate_photos.ingest.importing import PhotoOptions, import_photos
from palate_photos.ingest.uploads import UploadProcessor
from palate_photos.models.generated import generate_photos


@pytest.fixture(scope="module")
def world(install_for_module):
    installation = install_for_module(with_town=True)
    return installation, *installation.serve_both()


def test_no_stored_id_or_digest_reaches_an_owner_or_a_link(world):
    installation, _, photos = world
    counts = Counter(photo.item_id for photo in stored_photos(installation).values())
    ((item_id, _),) = counts.most_common(1)
    photos.upload("ann", item_id, drawing(0), photo_id="ann-1").raise_for_status()
    owner, query = bearer(installation.key("owner", item_id)), {"item_id": item_id}
    ranking = photos.post(
        "/v1/group-rankings", json=query | {"group": "everyone", "limit": 99}, headers=owner
    )
    links = [photo["url"] for photo in ranking.json()["photos"] + photos.album(item_id)]
    seen = [
        ranking.text,
        *links,
        *(str(httpx.get(url).raise_for_status().headers) for url in links),
    ]
    for part in ("photos", "album", "export"):
        response = photos.get(f"/v1/dashboard/{part}", params=query, headers=owner)
        seen.append(response.raise_for_status().text)
    for photo in stored_photos(installation).values():
        assert not any(name in "".join(seen) for name in (photo.photo_id, photo.digest))


def test_a_default_id_cannot_be_worked_out_from_a_guess_at_the_user(world):
    installation, _, photos = world
    photo_id = photos.upload("bob", "place-1", drawing(1)).json()["photo_id"]
    assert photo_id != unkeyed_id(stored_photos(installation)[photo_id])


def owners_ranking(photos, owner, item_id, group, **flags):
    asked = {"item_id": item_id, "group": group, "limit": 1000} | flags
    return photos.post("/v1/group-rankings", json=asked, headers=owner)


def test_every_view_draws_on_the_photos_that_are_not_low_rated(world):
    installation, _, photos = world
    for number, rating in enumerate([5, 5, 4, 4, 4, 1, 2]):
        credit = "pleased" if rating >= 4 else "displeased"
        photos.upload(f"g{number}", "mixed", drawing(number), rating=rating, credit=credit)
    owner, query = bearer(installation.key("owner", "mixed")), {"item_id": "mixed"}
    rankings = [
        owners_ranking(photos, owner, "mixed", "everyone", **flags).text
        for flags in ({}, {"skip_low_rated": True}, {"method": "elvis"}, {"method": "taste"})
    ]
    page, export = (
        photos.get(f"/v1/dashboard/{part}", params=query, headers=owner)
        for part in ("photos", "export")
    )
    tried = photos.post(
        "/v1/dashboard/trials", data=query, files={"file": drawing(9)}, headers=owner
    )
    assert len({re.sub(r"expires=\d+&signature=\w+", "", text) for text in rankings}) == 1
    assert rankings[0].count('"pleased"') == page.json()["overview"]["photo_count"] == 5
    album = photos.get("/v1/dashboard/album", params=query, headers=owner)
    assert (
        album.json()["total"] == sum(s["photos"] for s in page.json()["overview"]["subjects"]) == 5
    )
    assert "displeased" not in rankings[0] + page.text + export.text + album.text
    assert tried.json()["out_of"] == 1 + len(page.json()["overview"]["groups"][0]["photos"])


def test_neither_a_mark_nor_a_trial_shows_a_guests_low_rating(world):
    installation, criteria, photos = world
    owner, query = bearer(installation.key("owner", "marked")), {"item_id": "marked"}
    for number, name in enumerate(["unrated", "corrected", "pleased"]):
        fields = {"photo_id": name} | ({} if name == "unrated" else {"rating": 5})
        photos.upload(name, "marked", drawing(40 + number, number), **fields).raise_for_status()
        photos.ask("POST", "/v1/dashboard/reports", photo_id=name, reason="From staff", **query)

    def seen(content):
        page = photos.get("/v1/dashboard/photos", params=query, headers=owner)
        export = photos.get("/v1/dashboard/export", params=query, headers=owner)
        assert "From staff" not in page.text + export.text
        tried = photos.post(
            "/v1/dashboard/trials", data=query, files={"file": content}, headers=owner
        )
        return page.json()["reported"], tried.json()

    before = seen(drawing(40))
    assert (len(before[0]), before[1]["is_in_album"]) == (3, True)
    criteria.rate("unrated", "marked", 1)
    eventually(lambda: len(photos.album("marked", skip_low_rated=True)) == 2)
    assert seen(drawing(40)) == before
    photos.ask("PATCH", "/v1/photos", photo_id="corrected", rating=1)
    reported, tried = seen(drawing(41, 1))
    assert (len(reported), tried["is_in_album"]) == (2, False)


def test_trying_a_guests_photo_of_any_item_leaves_that_guest_out(world):
    installation, _, photos = world
    owner, query = bearer(installation.key("owner", "tried")), {"item_id": "tried"}
    noise = np.random.default_rng(0).integers(0, 256, (11, 8, 8, 3), np.uint8)
    own, *others = (encoded(Image.fromarray(pixels).resize((224, 224))) for pixels in noise)
    photos.upload("t0", "another place", own).raise_for_status()
    for number, content in enumerate(others):
        name = f"t{number}"
        photos.upload(name, "tried", content, photo_id=name, rating=1 if number < 5 else 5)
        photos.ask("PATCH", "/v1/photos", photo_id=name, subject="food", flaw=None)
    index = photos.app.state.context.replica.current
    album, features = (
        index.albums["tried"],
        UploadProcessor(installation.home).process(own, None).extracted.vector,
    )
    vectors = index.towers.embed(features, None)
    dislikers = cohorts(index, album)["dislikers"]
    assert authors_of_copies(index, features) == {"t0"}
    plain, neutral = (dislikers.trial_mean(index, vectors, authors) for authors in (set(), {"t0"}))
    assert neutral < plain - 0.02
    tried = photos.post("/v1/dashboard/trials", data=query, files={"file": own}, headers=owner)
    ahead = (dislikers.means(index, album)[album.fit] > neutral).sum()
    assert {p["group"]: p["rank"] for p in tried.json()["placings"]}["dislikers"] == 1 + ahead > 1


@pytest.mark.parametrize("item_id", ["place-3", "opening"])
def test_an_owners_ratings_move_five_people_at_a_time(world, item_id):
    installation, criteria, _ = world
    owner = bearer(installation.key("owner", item_id))

    def figures():
        return criteria.get(f"/v1/item-expectations?item_id={item_id}", headers=owner).json()

    for number in range(5):
        criteria.rate(f"{item_id} fan {number}", item_id, 5, food=5)
    before = figures()
    regular = min(user for user, item in stored_ratings(installation) if item == item_id)
    criteria.rate(regular, item_id, 2, food=2)
    criteria.rate(regular, "place-9", 5, food=1)
    for number in range(5):
        assert figures() == before
        criteria.rate(f"{item_id} critic {number}", item_id, 1, food=1)
    after = figures()
    assert after["ratings"] == before["ratings"] + 5
    assert after["criteria"][0]["predicted"] < before["criteria"][0]["predicted"] - 0.1
    criteria.ask("DELETE", "/v1/users", user_id=f"{item_id} critic 0")
    assert figures() == before


def test_training_does_not_pass_a_withheld_rating_on_to_an_owner(install):
    installation, food = install(with_town=True), []
    criteria, owner = installation.serve("criteria"), bearer(installation.key("owner", "cafe"))
    for number in range(5):
        criteria.rate(f"diner-{number + 1}", "cafe", 3, food=3)
    for rating in (1, 5):
        criteria.rate("watched", "cafe", rating, food=rating)
        criteria.await_version(train_criteria(installation))
        answer = criteria.get("/v1/item-expectations?item_id=cafe", headers=owner).json()
        food.append(answer["criteria"][0]["predicted"])
    assert food[0] == pytest.approx(food[1], abs=0.051)


def test_the_groups_add_up_whoever_took_the_photo(world):
    installation, _, photos = world
    for number in range(10):
        photos.upload(f"s{number}", "sides", drawing(number), rating=1 + 4 * (number % 2))
    photos.upload("s0", "sides", drawing(0), rating=5)  # a disliker whose photo now shows
    owner = bearer(installation.key("owner", "sides"))
    everyone, likers, dislikers = (
        {
            p["photo_id"]: p["phi"]
            for p in owners_ranking(photos, owner, "sides", group).json()["photos"]
        }
        for group in ("photographers", "likers", "dislikers")
    )
    assert len(everyone) == 6
    assert everyone == pytest.approx(
        {key: likers[key] + dislikers[key] for key in likers}, abs=1e-5
    )


class Town:
    """Random writes to a town of its own, and the people behind each figure that its owner sees.

    The host's many photos make a group's φ enough to solve for its members.
    """

    def __init__(self, installation, photos, seed):
        self.installation, self.photos = installation, photos
        self.random = np.random.default_rng(seed)
        self.name = f"town{seed}-{{}}".format
        self.owner = bearer(installation.key("owner", self.name("own")))
        self.rows, self.first_scores = [], {}
        self.users, self.serial = list(range(45)), count()
        self.deleted = set()
        self.probes = [self.row("host", "own", 5) for _ in range(60)]
        self.write(self.probes)

    def row(self, user, item, rating):
        row = {
            "photo_id": self.name(next(self.serial)),
            "user_id": self.name(user),
            "item_id": self.name(item),
            "city": self.name("city"),
            "rating": rating,
            "features": self.random.normal(size=64).tolist(),
        }
        row["credit"] = row["photo_id"]
        self.rows.append(row)
        return row

    def write(self, rows):
        path = self.installation.folder / "step.parquet"
        pl.DataFrame(rows, schema_overrides={"rating": pl.Int64}).write_parquet(path)
        import_photos(self.installation.home, path, PhotoOptions())
        self.photos.ask("PUT", "/v1/items", items=[])  # any write makes the service catch up
        for user_id in {row["user_id"] for row in rows} - {*self.first_scores, self.name("host")}:
            pairs = [{"user_id": user_id, "photo_id": row["photo_id"]} for row in self.probes]
            answer = self.photos.ask("POST", "/v1/scores", pairs=pairs, method="taste")
            self.first_scores[user_id] = answer["probabilities"]

    def step(self):
        """An upload or two, or a changed rating."""
        pick, guests = self.random.choice, self.rows[len(self.probes) :]
        if guests and self.random.random() < 0.15:
            corrected = pick(guests)
            corrected["rating"] = pick([1, 5])
            return self.write([corrected])
        return self.write(
            [
                self.row(
                    pick(self.users), pick(["own", "own", "own", "rival"]), pick([5, 5, 1, 1, None])
                )
                for _ in range(pick([1, 1, 2, 3]))
            ]
        )

    def delete(self, user_id):
        self.photos.ask("DELETE", "/v1/users", user_id=user_id)
        self.deleted.add(user_id)
        self.rows = [row for row in self.rows if row["user_id"] != user_id]
        self.users = [user for user in self.users if self.name(user) != user_id]

    def members(self, group):
        response = owners_ranking(self.photos, self.owner, self.name("own"), group)
        if response.status_code == 403:
            return frozenset()
        answer = response.json()
        means = {photo["credit"]: photo["mean"] for photo in answer["photos"]}
        shown = [r for r in self.rows if r["item_id"] == self.name("own") and r["rating"] != 1]
        assert means.keys() == {row["credit"] for row in shown}
        # The host's own part, if any, is the same for every photo: the last column.
        scores = np.transpose([*self.first_scores.values(), np.ones(len(self.probes))])
        sums = [means[row["credit"]] * answer["group_size"] for row in self.probes]
        *weights, neutral = solved = np.linalg.lstsq(scores, sums)[0]
        assert scores @ solved == pytest.approx(sums, abs=1e-4)
        assert weights == pytest.approx(np.round(weights), abs=0.01)
        found = set(compress(self.first_scores, np.round(weights)))
        found |= {self.name("host")} if neutral > 0.1 else set()
        assert len(found) == answer["group_size"]
        return frozenset(found)


@pytest.fixture(scope="module")
def vectors(install_for_module):
    installation = install_for_module()
    path = write_vectors(installation.folder / "p.parquet", generate_photos(60, 5, 400, 64))
    installation.run("photos", "import", path)
    installation.run("photos", "train", "--epochs", 1)
    return installation, installation.serve("photos")


@pytest.mark.parametrize("seed", range(3))
def test_no_two_of_an_owners_answers_isolate_under_five_people(vectors, seed):
    town, seen = Town(*vectors, seed), {frozenset()}
    for step in range(60):
        town.step()
        if step > 12 and step % 6 == 0:
            gone = town.random.choice(sorted(town.first_scores.keys() - town.deleted))
            town.delete(gone)
            assert gone not in town.members("everyone")
        seen |= {town.members(group) for group in get_args(Group)}
        assert not any(len(first ^ second) < 5 for first, second in combinations(seen, 2))
    assert len(seen) > 8
