"""Any sequence of writes, deletions, imports, restarts and publishes matches a plain reference."""

import itertools

import pytest
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, rule, run_state_machine_as_test

from harness.data import (
    drawing,
    import_text,
    republish,
    stored_photos,
    stored_ratings,
    train_criteria,
)
from palate.registry.releases import Releases
from palate_photos.ingest.importing import PhotoOptions, import_photos

USERS, ITEMS = "abc", "xyz"
users, items, stars = st.sampled_from(USERS), st.sampled_from(ITEMS), st.integers(1, 5)
FILES = [
    {("a", "x"): 1, ("b", "y"): 2},
    {("a", "x"): 3, ("b", "y"): 2, ("c", "z"): 4},
    {("a", "z"): 5},
]
IMAGES = {stars: drawing(stars) for stars in range(1, 6)}


def machine_for(installation, service):
    """The reference is a dictionary from (user, item) to stars. Each run has ids of its own."""
    runs, state = itertools.count(), {"server": installation.serve(service)}
    releases = Releases(installation.home.store, service)

    class Machine(RuleBasedStateMachine):
        def __init__(self):
            super().__init__()
            self.id = f"run{next(runs)}-{{}}".format
            self.rows, self.hidden, self.items = {}, set(), set()
            self.last_imported = {}
            self.deleted = set()

        @property
        def server(self):
            return state["server"]

        @rule(user=users, item=items, value=stars)
        def write(self, user, item, value):
            if service == "criteria":
                self.server.rate(self.id(user), self.id(item), value)
            else:
                self.delete_one(user, item)
                fields = {"photo_id": self.id(user + item), "rating": value}
                self.server.upload(
                    self.id(user), self.id(item), IMAGES[value], **fields
                ).raise_for_status()
            self.rows[user, item] = value
            self.items.add(item)

        @rule(user=users, item=items)
        def delete_one(self, user, item):
            if service == "criteria":
                self.server.ask(
                    "DELETE", "/v1/ratings", user_id=self.id(user), item_id=self.id(item)
                )
            else:
                self.server.ask("DELETE", "/v1/photos", photo_id=self.id(user + item))
            self.rows.pop((user, item), None)
            self.deleted.add((user, item))

        @rule(name=users | items)
        def delete_all_of(self, name):
            kind = "user" if name in USERS else "item"
            self.server.ask("DELETE", f"/v1/{kind}s", **{f"{kind}_id": self.id(name)})
            self.rows = {pair: value for pair, value in self.rows.items() if name not in pair}
            self.deleted.add(name)
            self.items.discard(name)
            self.hidden.discard(name)

        @rule(item=items, hidden=st.booleans())
        def hide(self, item, hidden):
            self.server.ask(
                "PUT", "/v1/items", items=[{"item_id": self.id(item), "hidden": hidden}]
            )
            self.items.add(item)
            (self.hidden.add if hidden else self.hidden.discard)(item)

        @rule(number=st.integers(0, len(FILES) - 1))
        def import_file(self, number):
            rows = [
                (self.id(u), self.id(i), v, self.id(u + i)) for (u, i), v in FILES[number].items()
            ]
            if service == "criteria":
                lines = "".join(f"{u},{i},{v},,,,\n" for u, i, v, _ in rows)
                import_text(installation, "user,item,rating,food,service,ambience,value\n" + lines)
            else:
                lines = "".join(f"{u},{i},{v},{p},{v}.jpg\n" for u, i, v, p in rows)
                table = installation.write("photos.csv", "user,item,rating,photo_id,path\n" + lines)
                import_photos(installation.home, table, PhotoOptions())
            for pair, value in FILES[number].items():
                if self.last_imported.get(pair) != value and not self.deleted & {pair, *pair}:
                    self.rows[pair] = self.last_imported[pair] = value
                    self.items.add(pair[1])
            self.server.ask("PUT", "/v1/items", items=[])  # any write makes the service catch up

        @rule(event=st.sampled_from(["publish", "rollback", "restart", "train"]))
        def change_model(self, event):
            if event == "restart":
                self.server.stop()
                state["server"] = installation.serve(service)
            elif event == "rollback" and next(releases.lineage()).falls_back_to:
                releases.rollback()
            elif event == "train" and service == "criteria":
                train_criteria(installation)
            else:
                republish(installation, service)
            self.server.await_version(next(releases.lineage()).version)

        @invariant()
        def the_database_matches(self):
            if service == "criteria":
                stored = {pair: scores[0] for pair, scores in stored_ratings(installation).items()}
            else:
                stored = {
                    photo[1:3]: photo.rating for photo in stored_photos(installation).values()
                }
            own = {pair: value for pair, value in stored.items() if pair[0].startswith(self.id(""))}
            assert own == {tuple(map(self.id, pair)): value for pair, value in self.rows.items()}

        @invariant()
        def the_answers_match(self):
            visible = self.items - self.hidden
            path = "/v1/recommendations" if service == "criteria" else "/v1/explanations"
            for user in USERS:
                own = {item for author, item in self.rows if author == user}
                answer = self.server.ask(
                    "POST", path, user_id=self.id(user), item_ids=[*map(self.id, ITEMS)]
                )
                assert answer["basis"] == ("personal" if own else "fallback")
                assert set(answer["unknown_items"]) == set(map(self.id, set(ITEMS) - visible))
                if service == "criteria":
                    assert {i["item_id"] for i in answer["items"]} == set(
                        map(self.id, visible - own)
                    )
            for item in visible if service == "photos" else ():
                own = {self.id(u + i): value for (u, i), value in self.rows.items() if i == item}
                assert {photo["photo_id"] for photo in self.server.album(self.id(item))} == set(own)
                likers = self.server.ask(
                    "POST", "/v1/group-rankings", item_id=self.id(item), group="likers"
                )
                assert likers["group_size"] == sum(value >= 4 for value in own.values())

    return Machine


@pytest.mark.parametrize("service", ["criteria", "photos"])
def test_against_the_reference(install, backend, service):
    installation = install(backend, with_town=True)
    for value, content in IMAGES.items():
        (installation.folder / f"{value}.jpg").write_bytes(content)
    machine = machine_for(installation, service)
    run_state_machine_as_test(machine, settings=settings(max_examples=5, stateful_step_count=16))
