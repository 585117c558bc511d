"""Add the counter that tells replicas of a failed import."""

from alembic import op

revision = "0010"
down_revision = "0009"
additive = True


def upgrade() -> None:
    op.execute("INSERT INTO counters (service, position) VALUES ('imports', 0)")
