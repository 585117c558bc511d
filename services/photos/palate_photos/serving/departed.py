"""The photos that have left service, by author and by item."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Self

from sqlalchemy import Connection

from palate.database.journal import Changes
from palate_photos.storage.departures import Departure, latest_departure, read_departures


@dataclass(frozen=True)
class Departed:
    """The photos that have left service, by user and by item.

    `revision` is the index's at the last change to these, or to one of their authors.
    """

    by_user: Mapping[str, Sequence[Departure]]
    by_item: Mapping[str | None, Sequence[Departure]]
    latest: int
    revision: int

    @classmethod
    def read(cls, connection: Connection, revision: int = 0) -> Self:
        by_user, by_item, latest = defaultdict(list), defaultdict(list), 0
        for departure in read_departures(connection):
            by_user[departure.user_id].append(departure)
            by_item[departure.item_id].append(departure)
            latest = max(latest, departure.left_at)
        return cls(dict(by_user), dict(by_item), latest, revision)

    def updated(self, connection: Connection, changes: Changes, revision: int) -> Self:
        is_current = (
            self.by_user.keys().isdisjoint(changes.users)
            and self.by_item.keys().isdisjoint(changes.deleted_items)
            and latest_departure(connection) == self.latest
        )
        return self if is_current else self.read(connection, revision)
