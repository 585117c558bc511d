"""An import's features, given as vectors in a Parquet column."""

import hashlib
import math
from collections.abc import Iterable, Iterator

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from palate import limits
from palate.arrays import Floats
from palate.errors import BadInput
from palate.files.table import Table
from palate.progress import progress
from palate_photos.storage.contents import digest_of
from palate_photos.vision.extractor import Extracted
from palate_photos.vision.space import FeatureSpace

_VECTORS_A_BATCH = 4_096
_LARGEST_FEATURE = 1e9


class VectorColumn:
    def __init__(self, table: Table) -> None:
        self.faults: dict[int, str] = {}
        self._table = table
        self._column = table.headers[table.roles["features"]]
        kind = None
        if table.path.suffix.lower() == ".parquet":
            kind = pq.read_schema(table.path).field(self._column).type
        values = getattr(kind, "value_type", pa.null())
        if not (pa.types.is_floating(values) or pa.types.is_integer(values)):
            raise BadInput(f"{table.path}: {self._column} must be a Parquet list of numbers")
        width = next((len(v) for _, vectors in self._batches() for v in vectors if len(v)), 0)
        if not 0 < width <= limits.FEATURES:
            raise BadInput(
                f"{table.path}: the vectors have {width} numbers; give 1 to {limits.FEATURES:,}"
            )
        self.space = FeatureSpace.of_vectors(width)

    def stand_ins(self) -> dict[int, str]:
        return {}

    def pass_over(self, rows: Iterable[int]) -> None:
        """Do nothing: no row has a stand-in, so there is none to pass over."""

    def digests(self) -> dict[int, str]:
        found = {}
        for start, vectors in self._batches():
            for row, vector in enumerate(vectors, start):
                if not len(vector):  # a row with no photo
                    continue
                if len(vector) != self.space.width:
                    self.faults[row] = f"features has {len(vector)} numbers, not {self.space.width}"
                elif not np.abs(vector).max() <= _LARGEST_FEATURE:
                    self.faults[row] = "features holds a blank, NaN, or a number past ±1e9"
                else:
                    found[row] = digest_of(self.space, hashlib.sha256(vector.tobytes()).digest())
        return found

    def rehearse(self) -> dict[int, str]:
        return {}

    def download(self) -> Iterator[dict[int, str]]:
        return iter(())

    def extract(self, rows: list[int]) -> Iterator[dict[int, Extracted]]:
        wanted = set(rows)
        total = math.ceil(len(self._table) / _VECTORS_A_BATCH)
        for start, vectors in progress(self._batches(), "Storing vectors", total) if rows else ():
            yield {r: Extracted(v, None) for r, v in enumerate(vectors, start) if r in wanted}

    def _batches(self) -> Iterator[tuple[int, list[Floats]]]:
        start = 0
        try:
            file = pq.ParquetFile(self._table.path, buffer_size=limits.MIB, pre_buffer=False)
            for batch in file.iter_batches(_VECTORS_A_BATCH, columns=[self._column]):
                lists = batch.column(0)
                values = lists.flatten().cast(pa.float32(), safe=False)
                ends = np.cumsum(pc.list_value_length(lists).fill_null(0).to_numpy())
                yield start, np.split(values.to_numpy(zero_copy_only=False), ends[:-1])
                start += len(lists)
        except (pa.ArrowException, OSError) as error:
            raise BadInput(f"{self._table.path}: the vectors are unreadable ({error})") from error
