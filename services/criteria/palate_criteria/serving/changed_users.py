"""Users whose ratings or events have changed since training."""

from collections.abc import Iterable
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from palate.arrays import Ints
from palate_criteria.models.feedback import Feedback
from palate_criteria.models.following import shift_width, shifts_by
from palate_criteria.serving.catalogue import Catalogue
from palate_criteria.storage.dataset import numbered
from palate_criteria.storage.events import Event
from palate_criteria.storage.ratings import Rating
from palate_criteria.storage.schema import Schema


class ChangedUser(NamedTuple):
    """Their rows as of a revision, as user 0, and what each row adds to its item.

    An untrained item's number can change, so in `rows` all such have the first untrained number,
    and `newer_ids` names them in turn. A user is folded in on first use, so an import is quick.
    """

    revision: int
    rows: Feedback
    newer_ids: list[str]
    shifts: Ints

    def items_in(self, catalogue: Catalogue) -> Ints:
        if not self.newer_ids:
            return self.rows.items
        items = self.rows.items.copy()
        items[items == catalogue.trained_count] = catalogue.numbers(self.newer_ids)
        return items


def changed_users(
    ratings: Iterable[Rating],
    events: Iterable[Event],
    schema: Schema,
    catalogue: Catalogue,
    revision: int,
) -> dict[str, ChangedUser]:
    """From all of each user's rows."""
    model, untrained = catalogue.published, catalogue.trained_count
    found_ids, item_ids, feedback = numbered(schema, ratings, events)
    rows = model.weighing.telling(replace(feedback, goal_from=model.history.goal_from))
    shifts = shifts_by(model, rows)
    trained = map(catalogue.trained_numbers.get, item_ids)
    numbers = np.array([untrained if number is None else number for number in trained], np.int32)
    alone = replace(rows, users=np.zeros_like(rows.users), items=numbers[rows.items], user_count=1)
    users = {}
    for user, user_id in enumerate(found_ids):
        # Not a slice, which would keep the whole batch in memory.
        own = np.arange(*rows.starts[user : user + 2])
        newer = rows.items[own[alone.items[own] == untrained]].tolist()
        newer_ids = [item_ids[item] for item in newer]
        users[user_id] = ChangedUser(revision, alone.take(own), newer_ids, shifts[own])
    return users


def shifts_of(catalogue: Catalogue, users: Iterable[int | ChangedUser]) -> tuple[Ints, Ints]:
    """The item of each of these users' rows, and what the row adds to it."""
    history, published = catalogue.published.history, []
    items: list[Ints] = [np.zeros(0, np.int32)]
    shifts: list[Ints] = [np.zeros((0, shift_width(catalogue.published)), np.int64)]
    for user in users:
        if isinstance(user, int):
            published.append(np.arange(*history.starts[user : user + 2]))
        else:
            items.append(user.items_in(catalogue))
            shifts.append(user.shifts)
    if catalogue.published.follows_items and published:
        # Numbered afresh, so that the work does not grow with the users who have not changed.
        renumbered = np.arange(len(published), dtype=np.int32).repeat(list(map(len, published)))
        rows = history.take(np.concatenate(published))
        rows = replace(rows, users=renumbered, user_count=len(published))
        items.append(rows.items)
        shifts.append(shifts_by(catalogue.published, rows))
    return np.concatenate(items), np.concatenate(shifts)
