"""The criteria service's table."""

from sqlalchemy import Column, Double, LargeBinary, Table, Text

from palate.database.tables import metadata

# `scores` is little-endian float32 on the data's own scale: the overall rating, then each
# criterion in the recorded order, with NaN for a blank.
ratings = Table(
    "ratings",
    metadata,
    Column("user_id", Text, primary_key=True),
    Column("item_id", Text, primary_key=True, index=True),
    Column("scores", LargeBinary, nullable=False),
    Column("date", Double),
    sqlite_with_rowid=False,
)
