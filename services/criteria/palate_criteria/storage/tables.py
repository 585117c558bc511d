"""The criteria service's tables."""

from sqlalchemy import JSON, BigInteger, Column, Double, Index, LargeBinary, Table, Text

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

# The ratings that entered an owner's figures in one write. `roles` is int8, with a row for each of
# `user_ids` and a column for the date and then for each score; see fives.py.
shown_batches = Table(
    "shown_batches",
    metadata,
    Column("item_id", Text, primary_key=True),
    Column("position", BigInteger, primary_key=True),
    Column("user_ids", JSON, nullable=False),
    Column("roles", LargeBinary, nullable=False),
)

# Those who have left an owner's figures, and so are no newcomers when they return.
former_raters = Table(
    "former_raters",
    metadata,
    Column("item_id", Text, primary_key=True),
    Column("user_hash", BigInteger, primary_key=True, index=True),
    sqlite_with_rowid=False,
)

# `identity` is a hash of the caller's `event_id`, or else of the event, so a repeat is dropped.
# `at` is the time of a booking's meal.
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
    Column("at", Double),
    Index("events_by_arrival", "type", "arrived_at"),
    sqlite_with_rowid=False,
)
