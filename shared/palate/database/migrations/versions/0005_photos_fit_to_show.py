"""Hide, report and pin photos; cache the teacher's scores, and what each address held."""

import sqlalchemy as sa
from alembic import op

revision = "0005"
down_revision = "0004"
# Older code would serve hidden photos.
additive = False


def upgrade() -> None:
    op.add_column(
        "photos", sa.Column("hidden", sa.Boolean, nullable=False, server_default=sa.false())
    )
    op.add_column("photos", sa.Column("reported_at", sa.Double))
    op.add_column("photos", sa.Column("report_reason", sa.Text))
    op.add_column(
        "photos", sa.Column("pinned", sa.Boolean, nullable=False, server_default=sa.false())
    )
    op.create_index("ix_photos_reported_at", "photos", ["reported_at"])
    op.create_table(
        "teacher_scores",
        sa.Column("digest", sa.Text, primary_key=True),
        sa.Column("prompts", sa.Text, nullable=False),
        sa.Column("scores", sa.LargeBinary, nullable=False),
    )
    op.create_table(
        "photo_addresses",
        sa.Column("address_hash", sa.Text, primary_key=True),
        sa.Column("digest", sa.Text, nullable=False, index=True),
    )
