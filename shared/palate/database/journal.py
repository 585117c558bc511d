"""What changed, and when: the counter, the change records and a service's metadata."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

from sqlalchemy import ColumnElement, Connection, func, or_, select

from palate.database.bulk import upsert
from palate.database.connection import Journal, Service, Write
from palate.database.tables import changes, counters, service_metadata

Kind = Literal["user", "item", "deleted user", "deleted item"]
Side = Literal["user", "item"]


@dataclass(frozen=True)
class Changes:
    """Whose rows differ from an earlier position. Readers fetch those rows again.

    The deleted may have started again since, but what a model learned of them is void.
    """

    users: set[str]
    items: set[str]
    deleted_users: set[str]
    deleted_items: set[str]


class Position(NamedTuple):
    """How far a service's own journal has got, and the others that it follows."""

    own: int
    items: int
    events: int

    def by_journal(self, service: Service) -> dict[Journal, int]:
        positions: dict[Journal, int] = {service: self.own, "items": self.items}
        if service == "criteria":
            positions["events"] = self.events
        return positions


def touch(write: Write, kind: Kind, subjects: Iterable[str]) -> None:
    shared = {"service": write.service, "kind": kind, "position": write.position}
    rows = (shared | {"subject": subject} for subject in sorted(set(subjects)))
    upsert(write.connection, changes, rows)


def read_position(connection: Connection, service: Service) -> Position:
    positions = {row.service: row.position for row in connection.execute(select(counters))}
    events = positions["events"] if service == "criteria" else 0
    return Position(positions[service], positions["items"], events)


def changes_since(connection: Connection, service: Service, position: Position) -> Changes:
    found: dict[Kind, set[str]] = defaultdict(set)
    query = select(changes.c.kind, changes.c.subject).where(_after(service, position))
    for kind, subject in connection.execute(query):
        found[kind].add(subject)
    return Changes(found["user"], found["item"], found["deleted user"], found["deleted item"])


def count_changes(connection: Connection, service: Service, position: Position) -> dict[str, int]:
    """How many `users` and `items` have changed since `position`."""
    query = select(func.count(changes.c.subject.distinct())).where(_after(service, position))
    return {
        f"{side}s": connection.execute(query.where(changes.c.kind.endswith(side))).scalar_one()
        for side in ("user", "item")
    }


def changes_exceed(
    connection: Connection, service: Service, position: Position, count: int
) -> bool:
    """Whether over `count` users and items have changed since `position`."""
    query = select(changes.c.position).where(_after(service, position))
    return connection.execute(query.offset(count).limit(1)).first() is not None


def _after(service: Service, position: Position) -> ColumnElement[bool]:
    return or_(
        *(
            (changes.c.service == journal) & (changes.c.position > reached)
            for journal, reached in position.by_journal(service).items()
        )
    )


def read_metadata(connection: Connection, service: Journal, name: str) -> Any:
    query = select(service_metadata.c.value).where(
        service_metadata.c.service == service, service_metadata.c.name == name
    )
    return connection.execute(query).scalar()


def record_metadata(write: Write, name: str, value: Any, overwrite: bool = False) -> Any:
    """Record `value` unless there is one already, and return what stands."""
    row = {"service": write.service, "name": name, "value": value}
    upsert(write.connection, service_metadata, [row], overwrite)
    return read_metadata(write.connection, write.service, name)
