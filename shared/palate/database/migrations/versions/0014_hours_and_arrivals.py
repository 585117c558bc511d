"""Add items' hours, time zones and chains, when each was listed, and the time of a booked meal."""

import sqlalchemy as sa
from alembic import op

revision = "0014"
down_revision = "0013"
# Older code would fail on an edit of a detail that it does not know.
additive = False


def upgrade() -> None:
    for name in ("hours", "time_zone", "chain"):
        op.add_column("items", sa.Column(name, sa.Text))
    for service in ("criteria", "photos"):
        op.add_column(f"{service}_items", sa.Column("added_at", sa.Double))
    op.add_column("events", sa.Column("at", sa.Double))
    # Releases are in the store, out of reach here, but each has advanced this counter.
    op.execute(
        "INSERT INTO facts (service, name, value) SELECT 'releases', 'criteria', 'true' "
        "FROM counters WHERE service = 'releases' AND position > 0 "
        "AND EXISTS (SELECT 1 FROM criteria_items)"
    )
