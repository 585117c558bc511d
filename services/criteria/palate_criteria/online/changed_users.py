"""Users whose ratings or events have changed since training."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from palate.arrays import Arrays, Floats, Ints
from palate_criteria.components.ignored_views import NO_VIEWS, IgnoredViews, Views
from palate_criteria.data.feedback import Feedback
from palate_criteria.online.catalogue import Catalogue
from palate_criteria.online.item_updates import delta_width, deltas_by
from palate_criteria.storage.dataset import numbered
from palate_criteria.storage.events import Event
from palate_criteria.storage.ratings import Rating
from palate_criteria.storage.schema import Schema

_COLUMNS = "items", "values", "kinds", "dates", "visits"


class ChangedUser(NamedTuple):
    """A changed user's rows at a revision, as records of feedback columns and `deltas`.

    An untrained item's number can change, so in `records` all such have the first untrained number,
    and `newer_ids` names them in turn. A user is folded in on first use, so an import is quick.
    Their ignored views are kept by the items' ids.
    """

    revision: int
    records: NDArray[np.void]
    newer_ids: Sequence[str]
    ignored_ids: Sequence[str]
    ignored_dates: Floats

    def ignored_in(self, catalogue: Catalogue) -> Views:
        if not self.ignored_ids:
            return NO_VIEWS
        return Views(catalogue.numbers(self.ignored_ids), self.ignored_dates)

    def has_all(self, trained: Feedback, user: int) -> bool:
        """Whether they still have each of the targets that the trained `user` had."""
        rows = trained.rows_of(user)
        own = self.records["items"][self.records["kinds"] >= trained.target_from]
        return set(own.tolist()).issuperset(trained.items[rows][trained.is_target[rows]].tolist())

    def items_in(self, catalogue: Catalogue) -> Ints:
        items: Ints = self.records["items"].copy()
        if self.newer_ids:
            items[items == catalogue.trained_count] = catalogue.numbers(self.newer_ids)
        return items

    def rows(self, like: Feedback) -> Feedback:
        """The user's rows as feedback, in which they are user 0."""
        columns: dict[str, Any] = {name: self.records[name].copy() for name in _COLUMNS}
        return replace(like, users=np.zeros(len(self.records), np.int32), user_count=1, **columns)


def changed_users(
    ratings: Iterable[Rating],
    events: Iterable[Event],
    schema: Schema,
    catalogue: Catalogue,
    revision: int,
) -> dict[str, ChangedUser]:
    """A `ChangedUser` for each user id. Give all of each user's ratings and events."""
    model, untrained = catalogue.published, catalogue.trained_count
    found_ids, item_ids, feedback = numbered(schema, ratings, events)
    history = model.history
    feedback = replace(feedback, target_from=history.target_from, poor_up_to=history.poor_up_to)
    rows = model.interaction_weights.informative(feedback)
    ignored = IgnoredViews.of(feedback, model.config)
    trained = map(catalogue.trained_numbers.get, item_ids)
    numbers = np.array([untrained if number is None else number for number in trained], np.int32)
    records = _as_records(
        {name: getattr(rows, name) for name in _COLUMNS}
        | {"items": numbers[rows.items], "deltas": deltas_by(model, rows)}
    )
    newer_ids = defaultdict(list)
    is_newer = records["items"] == untrained
    for user, item in zip(
        rows.users[is_newer].tolist(), rows.items[is_newer].tolist(), strict=True
    ):
        newer_ids[user].append(item_ids[item])
    changed = {}
    for user, (first, end) in enumerate(pairwise(rows.starts.tolist())):
        items, dates = ignored.by(user)
        if first < end or len(items):
            # Copied, since a slice would keep the whole batch in memory.
            own = records[first:end].copy(), newer_ids.get(user, ())
            views = tuple(item_ids[item] for item in items.tolist()), dates.copy()
            changed[found_ids[user]] = ChangedUser(revision, *own, *views)
    return changed


def _as_records(columns: Arrays) -> NDArray[np.void]:
    layout = [(name, column.dtype, column.shape[1:]) for name, column in columns.items()]
    records = np.empty(len(columns["items"]), np.dtype(layout, align=True))
    for name, column in columns.items():
        records[name] = column
    return records


def deltas_of(catalogue: Catalogue, users: Iterable[int | ChangedUser]) -> tuple[Ints, Ints]:
    """The item of each of these users' rows, and what the row adds to it."""
    history, published = catalogue.published.history, []
    items: list[Ints] = [np.zeros(0, np.int32)]
    deltas: list[Ints] = [np.zeros((0, delta_width(catalogue.published)), np.int64)]
    for user in users:
        if isinstance(user, int):
            published.append(np.arange(*history.starts[user : user + 2]))
        else:
            items.append(user.items_in(catalogue))
            deltas.append(user.records["deltas"])
    if published:
        # Numbered afresh, so that the work does not grow with the users who have not changed.
        renumbered = np.arange(len(published), dtype=np.int32).repeat(list(map(len, published)))
        rows = history.take(np.concatenate(published))
        rows = replace(rows, users=renumbered, user_count=len(published))
        items.append(rows.items)
        deltas.append(deltas_by(catalogue.published, rows))
    return np.concatenate(items), np.concatenate(deltas)
