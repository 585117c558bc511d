"""Keep events by user, and give items tags, a price and coordinates."""

import sqlalchemy as sa
from alembic import op

revision = "0004"
down_revision = "0003"
additive = False


def upgrade() -> None:
    op.add_column("items", sa.Column("tags", sa.JSON(none_as_null=True)))
    for name in ("price", "latitude", "longitude"):
        op.add_column("items", sa.Column(name, sa.Double))
    op.drop_table("events")  # no route or command wrote to it
    op.create_table(
        "events",
        sa.Column("user_id", sa.Text, primary_key=True),
        sa.Column("identity", sa.BigInteger, primary_key=True),
        sa.Column("item_id", sa.Text, nullable=False, index=True),
        sa.Column("type", sa.Text, nullable=False),
        sa.Column("date", sa.Double, nullable=False),
        sa.Column("arrived_at", sa.Double, nullable=False),
        sa.Column("answer_id", sa.Text),
        sa.Column("photo_id", sa.Text),
        sa.Index("events_by_arrival", "type", "arrived_at"),
        sqlite_with_rowid=False,
    )
