"""Keep a rating's date from its owner for as long as its scores."""

import sqlalchemy as sa
from alembic import op

revision = "0006"
down_revision = "0005"
# Older code would show a changed date at once.
additive = False


def upgrade() -> None:
    op.add_column("withheld_ratings", sa.Column("shown_date", sa.Double))
