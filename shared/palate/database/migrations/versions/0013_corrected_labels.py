"""Let staff correct a photo's subject and flaw."""

import sqlalchemy as sa
from alembic import op

revision = "0013"
down_revision = "0012"
additive = False


def upgrade() -> None:
    op.add_column("photos", sa.Column("subject", sa.Text))
    op.add_column("photos", sa.Column("flaw", sa.Text))
