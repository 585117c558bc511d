"""Stored ratings and events as the arrays that training, evaluation and serving take."""

from array import array
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import count
from typing import Any, NamedTuple, Self

import numpy as np

from palate.arrays import Ints
from palate.database.bulk import batched
from palate.database.connection import Database
from palate.database.journal import Position, read_position
from palate.errors import BadInput
from palate.items.records import read_items
from palate_criteria.data.feedback import UNDATED, Feedback, Kind
from palate_criteria.data.places import Places
from palate_criteria.storage.events import Event, read_events
from palate_criteria.storage.ratings import Rating, read_ratings
from palate_criteria.storage.schema import STARS_ALONE, Schema, read_schema

_KINDS = {kind.name.lower(): kind.value for kind in Kind}


class Numbered(NamedTuple):
    """Feedback with its users' and items' ids, numbered in id order so that ties break by id."""

    user_ids: list[str]
    item_ids: list[str]
    feedback: Feedback


@dataclass(frozen=True)
class Dataset:
    schema: Schema
    user_ids: list[str]
    item_ids: list[str]
    feedback: Feedback
    places: Places
    position: Position

    def __str__(self) -> str:
        ratings = len(self.feedback.ratings)
        counts = {"ratings": ratings, "events": len(self.feedback) - ratings}
        rows = " and ".join(f"{count:,} {name}" for name, count in counts.items() if count)
        return f"{rows} by {len(self.user_ids):,} users of {len(self.item_ids):,} items"

    @classmethod
    def read(cls, database: Database) -> Self:
        with database.read() as connection:
            schema = read_schema(connection) or STARS_ALONE
            position = read_position(connection, "criteria")
            user_ids, item_ids, feedback = numbered(
                schema, read_ratings(connection), read_events(connection)
            )
            details = read_items(connection, "criteria")
        if not user_ids:
            raise BadInput(
                "there are no ratings or events; run `palate criteria import FILE` "
                "or `palate criteria import-events FILE` first"
            )
        places = Places.of([details[item_id] for item_id in item_ids])
        return cls(schema, user_ids, item_ids, feedback.with_targets_chosen(), places, position)


def numbered(schema: Schema, ratings: Iterable[Rating], events: Iterable[Event]) -> Numbered:
    users, items = _Numbering(), _Numbering()
    values, kinds, dates = [schema.decode([])], array("b"), [np.zeros(0)]

    def note(user_ids: Sequence[str], item_ids: Sequence[str], when: Sequence[Any]) -> None:
        users.extend(user_ids)
        items.extend(item_ids)
        dates.append(np.fmax(np.array(when, float), UNDATED))  # None becomes NaN

    for batch in batched(ratings):
        user_ids, item_ids, scores, when = zip(*batch, strict=True)
        note(user_ids, item_ids, when)
        values.append(schema.decode(scores))
        kinds.extend([Kind.RATING.value] * len(batch))
    lead_times = [np.full(len(kinds), np.nan, np.float32)]
    for others in batched(events):
        user_ids, item_ids, types, when, meals = zip(*others, strict=True)
        note(user_ids, item_ids, when)
        lead_times.append((np.array(meals, float) - dates[-1]).astype(np.float32))
        values.append(np.full((len(others), values[0].shape[1]), np.nan, np.float32))
        kinds.extend(map(_KINDS.__getitem__, types))
    (sorted_users, user_column), (sorted_items, item_column) = users.by_id(), items.by_id()
    liked_from = schema.scale.to_unit(schema.scale.liked_from)
    feedback = Feedback(
        user_column,
        item_column,
        np.concatenate(values),
        len(sorted_users),
        len(sorted_items),
        liked_from,
        np.frombuffer(kinds, np.int8),
        np.concatenate(dates),
        lead_times=np.concatenate(lead_times),
    )
    return Numbered(sorted_users, sorted_items, feedback.in_order())


class _Numbering:
    """A column of ids, held as numbers."""

    def __init__(self) -> None:
        self._numbers: defaultdict[str, int] = defaultdict(count().__next__)
        self._column = array("i")

    def extend(self, ids: Iterable[str]) -> None:
        self._column.fromlist(list(map(self._numbers.__getitem__, ids)))

    def by_id(self) -> tuple[list[str], Ints]:
        """The ids in order, and the column numbered by that order."""
        ids = sorted(self._numbers)
        renumbered = np.array([self._numbers[name] for name in ids]).argsort().astype(np.int32)
        return ids, renumbered[np.frombuffer(self._column, np.int32)]
