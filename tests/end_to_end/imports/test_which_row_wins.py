"""Imports, syncs, edits, moderation and deletions, in any order, against a plain model.

The rule: an import applies the fields that differ from what the last import said of that row.
"""

from collections import defaultdict
from itertools import count

import polars as pl
import pytest
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, rule, run_state_machine_as_test

from harness.data import import_text, stored_photos, stored_ratings
from palate.files.columns import ReadOptions
from palate.importing.syncing import Sync
from palate.items.importing import import_items
from palate.items.records import read_items
from palate_photos.ingest.importing import PhotoOptions, import_photos
from palate_photos.ingest.moderation import pin, report
from palate_photos.storage.contents import read_vectors

KEYS = "abc"
keys, stars, names = st.sampled_from(KEYS), st.sampled_from([4, 5]), st.sampled_from(["Oak", "Elm"])
runs = count()


def files(**fields):
    return st.dictionaries(keys, st.fixed_dictionaries(fields), min_size=1)


def some_of(**fields):
    return st.fixed_dictionaries({}, optional=fields).filter(bool)


class Model(RuleBasedStateMachine):
    """Rows by key. Each run has ids of its own, so that the runs can share an installation."""

    installation = server = blank = None

    def __init__(self):
        super().__init__()
        self.run = next(runs)
        self.id = f"run{self.run}-{{}}".format
        self.rows, self.said = {}, defaultdict(lambda: dict(self.blank))
        self.deleted, self.held, self.away = set(), set(), {}

    def imported(self, file, is_sync=False):
        for key in file.keys() - self.deleted:
            before = self.rows.get(key)
            row = dict(before or self.away.pop(key, self.blank))
            row |= {name: own for name, own in file[key].items() if own != self.said[key][name]}
            self.said[key] |= file[key]
            self.rows[key] = row = self.arriving(key, row, before)
            if is_sync and self.is_from(file[key], row):
                self.held.add(key)
            elif row != before:
                self.held.discard(key)
        for key in self.held - file.keys() if is_sync else ():
            self.held.remove(key)
            self.removed(key, self.rows.pop(key))

    def arriving(self, key, row, before):
        return row

    def forget(self, key):
        for kept in (self.rows, self.said, self.away):
            kept.pop(key, None)
        self.held.discard(key)
        self.deleted.add(key)

    def sync(self, is_sync):
        return Sync(self.id("nightly"), force=True) if is_sync else None

    @invariant()
    def the_database_matches(self):
        found = {key: self.stored(self.id(key)) for key in KEYS}
        assert {key: row for key, row in found.items() if row} == self.rows


class Ratings(Model):
    """A row has one field, since a rating is replaced whole."""

    blank = {"rating": None}  # noqa: RUF012

    @rule(file=files(rating=st.tuples(stars, stars)), is_sync=st.booleans())
    def import_file(self, file, is_sync):
        lines = ["{},x,{},{}\n".format(self.id(key), *row["rating"]) for key, row in file.items()]
        text = "user_id,item_id,overall,food\n" + "".join(lines)
        import_text(self.installation, text, sync=self.sync(is_sync))
        self.imported(file, is_sync)

    def is_from(self, given, row):
        return given == row  # one written over HTTP has a date too

    def removed(self, key, _):
        del self.said[key]

    @rule(key=keys)
    def rate(self, key):
        self.server.rate(self.id(key), "x", 1, food=1)
        self.rows[key] = {"rating": (1, 1)}
        self.held.discard(key)

    @rule(key=keys, path=st.sampled_from(["/v1/users", "/v1/ratings"]))
    def delete(self, key, path):
        item = {"item_id": "x"} if path == "/v1/ratings" else {}
        self.server.ask("DELETE", path, user_id=self.id(key), **item)
        self.forget(key)

    def stored(self, user_id):
        scores = stored_ratings(self.installation).get((user_id, "x"))
        return scores and {"rating": tuple(scores)}


class Items(Model):
    blank = {"name": None, "price": None, "hidden": False}  # noqa: RUF012

    @rule(
        file=files(name=names, price=stars, hidden=st.booleans()),
        columns=st.sets(st.sampled_from(list(blank)), min_size=1),
    )
    def import_file(self, file, columns):
        file = {key: {name: row[name] for name in sorted(columns)} for key, row in file.items()}
        path = self.installation.folder / "items.csv"
        pl.DataFrame([{"item_id": self.id(key)} | row for key, row in file.items()]).write_csv(path)
        import_items(self.installation.home.database, "photos", path, ReadOptions())
        self.imported(file)

    @rule(key=keys, given=some_of(name=names | st.none(), price=stars, hidden=st.booleans()))
    def edit(self, key, given):
        self.server.ask("PUT", "/v1/items", items=[{"item_id": self.id(key)} | given])
        self.rows[key] = self.rows.get(key, self.blank) | given
        self.deleted.discard(key)  # an item that has started again takes details

    @rule(key=keys)
    def delete(self, key):
        self.server.ask("DELETE", "/v1/items", item_id=self.id(key))
        self.forget(key)

    def stored(self, item_id):
        with self.installation.home.database.read() as connection:
            found = read_items(connection, "photos", [item_id])
        return found and self.blank | found[item_id]


class Photos(Model):
    """Each key is a guest with one photo of the run's restaurant, in one of two `picture`s."""

    blank = dict.fromkeys(["picture", "rating", "credit", "hidden", "pinned", "reported"], False)
    blank |= {"rating": None, "credit": None}

    def __init__(self):
        super().__init__()
        self.hidden_pictures = set()

    @rule(
        file=files(picture=st.sampled_from([1, 2]), rating=stars, credit=names | st.none()),
        is_sync=st.booleans(),
    )
    def import_file(self, file, is_sync):
        rows = [
            dict.fromkeys(["photo_id", "user_id"], self.id(key))
            | {"item_id": self.id("cafe"), "rating": row["rating"], "credit": row["credit"]}
            | {"features": [float(row["picture"]), ord(key), self.run]}
            for key, row in file.items()
        ]
        path = self.installation.folder / "photos.parquet"
        pl.DataFrame(rows, schema_overrides={"credit": pl.String}).write_parquet(path)
        import_photos(self.installation.home, path, PhotoOptions(sync=self.sync(is_sync)))
        self.imported(file, is_sync)

    def arriving(self, key, row, before):
        if row["hidden"] or (key, row["picture"]) in self.hidden_pictures:
            self.hidden_pictures.add((key, row["picture"]))
            return row | {"hidden": True, "reported": False}
        return row

    def is_from(self, given, row):
        return True

    def removed(self, key, row):
        self.away[key] = row

    @rule(key=keys, given=some_of(rating=stars, credit=names | st.none(), hidden=st.booleans()))
    def moderate(self, key, given):
        answer = self.server.patch("/v1/photos", json={"photo_id": self.id(key)} | given)
        assert answer.is_success == (key in self.rows)
        if key in self.rows:
            row = self.rows[key] | given
            if not row["hidden"]:
                self.hidden_pictures.discard((key, row["picture"]))
            self.rows[key] = self.arriving(key, row, None)

    @rule(key=keys, decision=st.sampled_from(["pinned", "reported"]))
    def decide_as_the_owner(self, key, decision):
        if key not in self.rows or self.rows[key]["hidden"]:
            return
        with self.installation.home.database.write("photos") as write:
            if decision == "reported":
                report(write, self.id(key), None)
            else:
                pin(write, self.id("cafe"), self.id(key))
                for row in (*self.rows.values(), *self.away.values()):
                    row["pinned"] = False
        self.rows[key][decision] = True

    @rule(key=keys, kind=st.sampled_from(["user", "photo"]))
    def delete(self, key, kind):
        self.server.ask("DELETE", f"/v1/{kind}s", **{f"{kind}_id": self.id(key)})
        self.forget(key)

    def stored(self, photo_id):
        if not (photo := stored_photos(self.installation).get(photo_id)):
            return None
        with self.installation.home.database.read() as connection:
            ((_, vector),) = read_vectors(connection, [photo.digest])
        decided = {"picture": vector[0], "reported": photo.reported_at is not None}
        return {name: getattr(photo, name, None) for name in self.blank} | decided


@pytest.mark.parametrize("model", [Ratings, Items, Photos])
def test_against_the_model(empty, model, monkeypatch):
    import_text(empty, "user_id,item_id,overall,food\nfirst,x,3,3\n")
    monkeypatch.setattr(model, "installation", empty)
    monkeypatch.setattr(model, "server", empty.serve("criteria" if model is Ratings else "photos"))
    run_state_machine_as_test(model, settings=settings(max_examples=20, stateful_step_count=30))
