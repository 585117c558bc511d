"""The criteria service's tables."""

from sqlalchemy import BigInteger, Column, Double, Index, LargeBinary, Table, Text

from palate.database.tables import metadata

# `scores` is little-endian float32 on the data's own scale: the overall rating, then each
# criterion in the recorded order, with NaN for a blank. Criteria added since are left off.
ratings = Table(
    "ratings",
    metadata,
    Column("user_id", Text, primary_key=True),
    Column("item_id", Text, primary_key=True, index=True),
    Column("scores", LargeBinary, nullable=False),
    Column("date", Double),
    Column("syncs", Text),
    sqlite_with_rowid=False,
)

# Ratings that an owner does not yet see as they stand. `shown` is what the owner's figures use
# meanwhile, laid out as `scores`: all NaN for a newcomer.
withheld = Table(
    "withheld_ratings",
    metadata,
    Column("item_id", Text, primary_key=True),
    Column("user_id", Text, primary_key=True, index=True),
    Column("shown", LargeBinary, nullable=False),
    Column("shown_date", Double),
    sqlite_with_rowid=False,
)

# `identity` is a hash of the caller's `event_id`, or else of the event, so a repeat is dropped.
events = Table(
    "events",
    metadata,
    Column("user_id", Text, primary_key=True),
    Column("identity", BigInteger, primary_key=True),
    Column("item_id", Text, nullable=False, index=True),
    Column("type", Text, nullable=False),
    Column("date", Double, nullable=False),
    Column("arrived_at", Double, nullable=False),
    Column("answer_id", Text),
    Column("photo_id", Text),
    Index("events_by_arrival", "type", "arrived_at"),
    sqlite_with_rowid=False,
)
