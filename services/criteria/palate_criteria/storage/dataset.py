"""Stored ratings and events as the arrays that training, evaluation and serving take."""

from array import array
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from palate.arrays import Ints
from palate.database.connection import Database
from palate.database.items import read_items
from palate.database.journal import Position, read_position
from palate.errors import BadInput
from palate_criteria.models.feedback import UNDATED, Feedback, Kind
from palate_criteria.models.places import Places
from palate_criteria.storage.events import Event, read_events
from palate_criteria.storage.ratings import Rating, read_ratings
from palate_criteria.storage.schema import STARS_ALONE, Schema, read_schema

_KINDS = {kind.name.lower(): kind.value for kind in Kind}


class Numbered(NamedTuple):
    """Users and items are numbered in the order of their ids, so ties break by id."""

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
        return cls(schema, user_ids, item_ids, feedback.with_goals_chosen(), places, position)


def numbered(schema: Schema, ratings: Iterable[Rating], events: Iterable[Event]) -> Numbered:
    user_numbers: dict[str, int] = {}
    item_numbers: dict[str, int] = {}
    users, items, kinds, dates = array("i"), array("i"), array("b"), array("d")

    def note(row: Rating | Event, kind: int) -> None:
        users.append(user_numbers.setdefault(row.user_id, len(user_numbers)))
        items.append(item_numbers.setdefault(row.item_id, len(item_numbers)))
        kinds.append(kind)
        dates.append(UNDATED if row.date is None else row.date)

    def scores() -> Iterator[bytes]:
        for rating in ratings:
            note(rating, Kind.RATING)
            yield rating.scores
        for event in events:
            note(event, _KINDS[event.type])
            yield b""

    values = schema.decode(scores())
    user_ids, user_column = _in_id_order(user_numbers, users)
    item_ids, item_column = _in_id_order(item_numbers, items)
    liked_from = schema.scale.to_unit(schema.scale.liked_from)
    feedback = Feedback(
        user_column,
        item_column,
        values,
        len(user_ids),
        len(item_ids),
        liked_from,
        np.frombuffer(kinds, np.int8),
        np.frombuffer(dates),
    )
    return Numbered(user_ids, item_ids, feedback.in_order())


def _in_id_order(numbers: dict[str, int], column: "array[int]") -> tuple[list[str], Ints]:
    ids = sorted(numbers)
    renumbered = np.argsort([numbers[name] for name in ids]).astype(np.int32)
    return ids, renumbered[np.frombuffer(column, np.int32)]
