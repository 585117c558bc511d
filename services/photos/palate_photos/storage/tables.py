"""The photos service's tables."""

from sqlalchemy import JSON, BigInteger, Boolean, Column, Double, LargeBinary, Table, Text, false

from palate.database.tables import metadata

photos = Table(
    "photos",
    metadata,
    Column("photo_id", Text, primary_key=True),
    Column("user_id", Text, nullable=False, index=True),
    Column("item_id", Text, nullable=False, index=True),
    Column("digest", Text, nullable=False, index=True),
    Column("review_id", Text),
    Column("date", Double),
    Column("rating", Double),
    Column("credit", Text),
    Column("split", Text),
    Column("position", BigInteger, nullable=False, index=True),
    Column("arrival", BigInteger, nullable=False, server_default="0"),
    Column("first_rating", Double),
    Column("rated_at", BigInteger, nullable=False, server_default="0"),
    Column("hidden", Boolean, nullable=False, server_default=false()),
    Column("reported_at", Double, index=True),
    Column("report_reason", Text),
    Column("pinned", Boolean, nullable=False, server_default=false()),
    Column("syncs", Text),
    Column("uploaded", Boolean, nullable=False, server_default=false()),
    Column("ticket", BigInteger, nullable=False, server_default="0"),
    Column("subject", Text),
    Column("flaw", Text),
)

# See storage/departures.py.
departures = Table(
    "departed_photos",
    metadata,
    Column("ticket", BigInteger, primary_key=True),
    Column("left_at", BigInteger, primary_key=True, index=True),
    Column("user_id", Text, nullable=False, index=True),
    Column("item_id", Text, index=True),
    Column("city", Text),
    Column("arrival", BigInteger, nullable=False),
    Column("rated_at", BigInteger, nullable=False),
    Column("liked", Boolean),
)

# `edits` is as in palate.importing.edits.
photo_edits = Table(
    "photo_edits",
    metadata,
    Column("photo_id", Text, primary_key=True),
    Column("user_id", Text, nullable=False, index=True),
    Column("item_id", Text, nullable=False, index=True),
    Column("digest", Text, nullable=False),
    Column("edits", JSON, nullable=False),
)

# Contents that staff have hidden. A row outlasts every photo that has it, so that none returns.
hidden_pictures = Table(
    "hidden_pictures",
    metadata,
    Column("digest", Text, primary_key=True),
    Column("hidden_at", Double, nullable=False),
)

# Little-endian float32, by content digest. This is also the cache that lets an import resume.
features = Table(
    "photo_features",
    metadata,
    Column("digest", Text, primary_key=True),
    Column("vector", LargeBinary, nullable=False),
)

# Little-endian float32, one for each prompt. `prompts` is the hash of them all.
teacher_scores = Table(
    "teacher_scores",
    metadata,
    Column("digest", Text, primary_key=True),
    Column("prompts", Text, nullable=False),
    Column("scores", LargeBinary, nullable=False),
)

# What was downloaded from where, so that an import resumes. An address may hold a secret.
addresses = Table(
    "photo_addresses",
    metadata,
    Column("address_hash", Text, primary_key=True),
    Column("digest", Text, nullable=False, index=True),
)

# Images still to be removed from the store, which shares no transaction with the database.
trash = Table("photo_trash", metadata, Column("digest", Text, primary_key=True))
