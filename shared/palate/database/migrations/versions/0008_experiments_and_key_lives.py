"""Add experiments, keys' labels and expiry, and counters that announce keys and releases."""

import sqlalchemy as sa
from alembic import op

revision = "0008"
down_revision = "0007"
# Older code would honour an expired key.
additive = False


def upgrade() -> None:
    op.execute(
        "INSERT INTO counters (service, position) "
        "VALUES ('keys', 0), ('releases', 0), ('experiments', 0)"
    )
    op.add_column("api_keys", sa.Column("label", sa.Text))
    op.add_column("api_keys", sa.Column("expires_at", sa.Double))
    op.create_table(
        "experiments",
        sa.Column("name", sa.Text, primary_key=True),
        sa.Column("service", sa.Text, nullable=False),
        sa.Column("methods", sa.JSON, nullable=False),
        sa.Column("secret", sa.Text, nullable=False),
        sa.Column("started_at", sa.Double, nullable=False),
        sa.Column("stopped_at", sa.Double),
    )
