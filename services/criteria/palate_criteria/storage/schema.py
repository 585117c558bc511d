"""The criteria and the scale. The first import records them, and a later one may add criteria."""

from collections.abc import Iterable, Mapping
from dataclasses import asdict, dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
from sqlalchemy import Connection

from palate.arrays import Floats
from palate.database.connection import Write
from palate.database.journal import read_metadata, record_metadata
from palate.errors import BadInput
from palate.files.columns import spelling
from palate.scale import Scale


@dataclass(frozen=True)
class Schema:
    """The criteria and the scale. A dropped criterion keeps its stored slot, for older models.

    `dropped` has each one's slot, where the overall rating is 0, and its name.
    """

    criteria: list[str]
    scale: Scale
    dropped: tuple[tuple[int, str], ...] = ()

    @classmethod
    def parse(cls, fields: dict[str, Any]) -> Self:
        dropped = tuple((slot, name) for slot, name in fields.get("dropped", ()))
        return cls(fields["criteria"], Scale(**fields["scale"]), dropped)

    @property
    def width(self) -> int:
        return 1 + len(self.criteria) + len(self.dropped)

    @cached_property
    def slots(self) -> list[int]:
        """The positions of the overall rating and of each criterion in the stored scores."""
        return [slot for slot in range(self.width) if slot not in dict(self.dropped)]

    def spread(self, values: Floats) -> Floats:
        """Ratings of (rows, 1 + criteria) in the stored layout, with NaN in dropped slots."""
        stored = np.full((len(values), self.width), np.nan, "<f4")
        stored[:, self.slots] = values
        return stored

    def stars(self, rows: Iterable[bytes]) -> Floats:
        """Stored scores as (rows, 1 + criteria), on the data's own scale."""
        scores = decode_scores(rows, self.width)
        return np.ascontiguousarray(scores[:, self.slots]) if self.dropped else scores

    def column(self, name: str, place: str) -> int:
        if name in self.criteria:
            return self.criteria.index(name)
        spellings = [spelling(known) for known in self.criteria]
        if spelling(name) not in spellings:
            known = ", ".join(self.criteria) or "the criteria, since no import has named any"
            raise BadInput(f"{place}: {name!r} is none of {known}")
        return spellings.index(spelling(name))

    def vector(self, named: Mapping[str, float | None], place: str) -> Floats:
        """Ratings by name as a row in the recorded order, with NaN for those left out."""
        row = np.full(len(self.criteria), np.nan, np.float32)
        for name, rating in named.items():
            column = self.column(name, place)
            if rating is not None:
                self.scale.check(rating, f"{place}.{name}")
                row[column] = rating
        return row

    def encode(self, overall: float, criteria: Mapping[str, float | None], place: str) -> bytes:
        """Check a rating against the schema, and return its scores as stored bytes."""
        self.scale.check(overall, f"{place}.overall")
        values = np.array([[overall, *self.vector(criteria, f"{place}.criteria").tolist()]], "<f4")
        return (self.spread(values) if self.dropped else values).tobytes()

    def decode(self, rows: Iterable[bytes]) -> Floats:
        """Stored scores as (rows, 1 + criteria) on 0–1."""
        return self.scale.to_unit(self.stars(rows))


# Of an installation that has only events.
STARS_ALONE = Schema([], Scale())


def decode_scores(rows: Iterable[bytes], width: int) -> Floats:
    """Stored scores as (rows, width). A shorter row is padded with NaN, and a longer one cut."""
    blank = np.full(width, np.nan, "<f4").tobytes()
    size = len(blank)
    joined = bytearray().join([row if len(row) == size else (row + blank)[:size] for row in rows])
    return np.frombuffer(joined, "<f4").reshape(-1, width)


def read_schema(connection: Connection) -> Schema | None:
    fields = read_metadata(connection, "criteria", "schema")
    return Schema.parse(fields) if fields else None


def record_schema(write: Write, schema: Schema) -> None:
    """Store the schema. The criteria may grow at their end; nothing else may change."""
    recorded = Schema.parse(record_metadata(write, "schema", asdict(schema)))
    count = len(recorded.criteria)
    if recorded != replace(schema, criteria=schema.criteria[:count]):
        raise BadInput("another import has just recorded different criteria or another scale")
    if recorded != schema:
        record_metadata(write, "first_criteria_count", recorded.width - 1)
        record_metadata(write, "schema", asdict(schema), overwrite=True)


def drop_criterion(write: Write, name: str) -> Schema:
    recorded = read_schema(write.connection) or STARS_ALONE
    at = recorded.column(name, "drop-criterion")
    dropped = (*recorded.dropped, (recorded.slots[1 + at], recorded.criteria[at]))
    schema = Schema(recorded.criteria[:at] + recorded.criteria[at + 1 :], recorded.scale, dropped)
    record_metadata(write, "schema", asdict(schema), overwrite=True)
    return schema


def first_criteria_count(connection: Connection, schema: Schema) -> int:
    """How many criteria the first import recorded."""
    count: int | None = read_metadata(connection, "criteria", "first_criteria_count")
    return schema.width - 1 if count is None else count
