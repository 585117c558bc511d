"""Record the fives in which ratings entered an owner's figures, so that they leave in the same."""

from collections.abc import Iterator
from itertools import groupby
from typing import Any

import numpy as np
import sqlalchemy as sa
from alembic import op

from palate.database.bulk import upsert

revision = "0011"
down_revision = "0010"
# Older code would let ratings in, and out, without the record.
additive = False

_SHOWN = sa.text(
    "SELECT item_id, user_id, coalesce(shown, scores) AS scores, "
    "CASE WHEN shown IS NULL THEN date ELSE shown_date END AS date "
    "FROM ratings LEFT JOIN withheld_ratings USING (item_id, user_id) ORDER BY item_id"
)


def upgrade() -> None:
    batches = op.create_table(
        "shown_batches",
        sa.Column("item_id", sa.Text, primary_key=True),
        sa.Column("position", sa.BigInteger, primary_key=True),
        sa.Column("user_ids", sa.JSON, nullable=False),
        sa.Column("roles", sa.LargeBinary, nullable=False),
    )
    op.create_table(
        "former_raters",
        sa.Column("item_id", sa.Text, primary_key=True),
        sa.Column("user_hash", sa.BigInteger, primary_key=True, index=True),
        sqlite_with_rowid=False,
    )
    upsert(op.get_bind(), batches, list(_first_batches()))


def _first_batches() -> Iterator[dict[str, Any]]:
    """All that each owner sees now, by date, which is the order in which single ratings came."""
    rows = op.get_bind().execute(_SHOWN.execution_options(yield_per=10_000))
    for item_id, own in groupby(rows, lambda row: row.item_id):
        ratings = sorted(own, key=lambda row: (row.date or 0, row.user_id))
        size = max(len(row.scores) for row in ratings)
        blank = np.full(size // np.float32().itemsize, np.nan, "<f4").tobytes()
        packed = b"".join((row.scores + blank)[:size] for row in ratings)
        scores = np.frombuffer(packed, "<f4").reshape(len(ratings), -1)
        is_new = np.column_stack([[row.date is not None for row in ratings], ~np.isnan(scores)])
        if is_new.any():
            user_ids, roles = [row.user_id for row in ratings], is_new.astype(np.int8).tobytes()
            yield {"item_id": item_id, "position": 0, "user_ids": user_ids, "roles": roles}
