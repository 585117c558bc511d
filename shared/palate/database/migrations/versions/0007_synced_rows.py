"""Note the names under which each rating and photo was imported with `--sync`."""

import sqlalchemy as sa
from alembic import op

revision = "0007"
down_revision = "0006"
# Older code would leave the names on a rating that it replaces.
additive = False


def upgrade() -> None:
    for table in ("ratings", "photos"):
        op.add_column(table, sa.Column("syncs", sa.Text))
