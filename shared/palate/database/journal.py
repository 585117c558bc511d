"""What changed, and when: the counter, the change records and a service's metadata."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cache
from typing import Any, Literal, NamedTuple

from sqlalchemy import ColumnElement, Connection, Select, bindparam, func, or_, select

from palate.database.bulk import upsert
from palate.database.connection import Journal, Service, Write
from palate.database.tables import changes, counters, service_metadata

Kind = Literal["user", "item", "deleted user", "deleted item"]
Side = Literal["user", "item"]

_COUNTERS = select(counters)
_RATERS = (
    select(changes.c.subject)
    .filter_by(service="criteria", kind="user")
    .where(changes.c.position > bindparam("ratings"))
)
_METADATA = select(service_metadata.c.value).filter_by(
    service=bindparam("service"), name=bindparam("name")
)


@dataclass(frozen=True)
class Changes:
    """The users and items whose rows have changed since a position, for readers to fetch again.

    A deleted one may have new rows since, but what a model learned of it is void. For the photos
    service, `raters` are the users whose ratings have changed in the criteria service.
    """

    users: set[str]
    items: set[str]
    deleted_users: set[str]
    deleted_items: set[str]
    raters: set[str] = field(default_factory=set)


class Position(NamedTuple):
    """How far a service's own journal has got, and the others that it follows.

    Only criteria follows `events`, and only photos follows `ratings`, the criteria journal.
    """

    own: int
    items: int
    events: int
    ratings: int = 0


def touch(write: Write, kind: Kind, subjects: Iterable[str]) -> None:
    shared = {"service": write.service, "kind": kind, "position": write.position}
    rows = (shared | {"subject": subject} for subject in sorted(set(subjects)))
    upsert(write.connection, changes, rows)


def read_position(connection: Connection, service: Service) -> Position:
    positions = {row.service: row.position for row in connection.execute(_COUNTERS)}
    if service == "criteria":
        return Position(positions[service], positions["items"], positions["events"])
    return Position(positions[service], positions["items"], 0, positions["criteria"])


def changes_since(connection: Connection, service: Service, position: Position) -> Changes:
    found: dict[str, set[str]] = defaultdict(set)
    for kind, subject in connection.execute(_changed(service), position._asdict()).all():
        found[kind].add(subject)
    raters = set(connection.scalars(_RATERS, position._asdict()) if service == "photos" else ())
    return Changes(
        found["user"], found["item"], found["deleted user"], found["deleted item"], raters
    )


def count_changes(connection: Connection, service: Service, position: Position) -> dict[str, int]:
    """How many `users` and `items` have changed since `position`."""
    query = select(func.count(changes.c.subject.distinct())).where(_after(service))
    query = query.params(position._asdict())
    return {
        f"{side}s": connection.execute(query.where(changes.c.kind.endswith(side))).scalar_one()
        for side in ("user", "item")
    }


def changes_exceed(
    connection: Connection, service: Service, position: Position, count: int
) -> bool:
    """Whether over `count` users and items have changed since `position`."""
    return connection.execute(_beyond(service, count), position._asdict()).first() is not None


@cache
def _changed(service: Service) -> Select[str, str]:
    return select(changes.c.kind, changes.c.subject).where(_after(service))


@cache
def _beyond(service: Service, count: int) -> Select[int]:
    return select(changes.c.position).where(_after(service)).offset(count).limit(1)


def _after(service: Service) -> ColumnElement[bool]:
    """The SQL condition for changes after a position. Its parameters are `Position`'s fields."""
    fields: dict[Journal, str] = {service: "own", "items": "items"}
    if service == "criteria":
        fields["events"] = "events"
    return or_(
        *(
            (changes.c.service == journal) & (changes.c.position > bindparam(name))
            for journal, name in fields.items()
        )
    )


def read_metadata(connection: Connection, service: Journal, name: str) -> Any:
    return connection.execute(_METADATA, {"service": service, "name": name}).scalar()


def record_metadata(write: Write, name: str, value: Any, overwrite: bool = False) -> Any:
    """Record `value` unless there is one already, and return what stands."""
    row = {"service": write.service, "name": name, "value": value}
    upsert(write.connection, service_metadata, [row], overwrite)
    return read_metadata(write.connection, write.service, name)
