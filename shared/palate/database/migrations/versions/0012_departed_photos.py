"""Give each photo a ticket in the queues of owners' groups, and keep those of photos that left."""

import sqlalchemy as sa
from alembic import op

from palate.database.bulk import batched, upsert

revision = "0012"
down_revision = "0011"
# Older code would take photos away without the record.
additive = False


def upgrade() -> None:
    connection = op.get_bind()
    op.add_column("photos", sa.Column("ticket", sa.BigInteger, nullable=False, server_default="0"))
    departures = op.create_table(
        "departed_photos",
        sa.Column("ticket", sa.BigInteger, primary_key=True),
        sa.Column("left_at", sa.BigInteger, primary_key=True, index=True),
        sa.Column("user_id", sa.Text, nullable=False, index=True),
        sa.Column("item_id", sa.Text, index=True),
        sa.Column("city", sa.Text),
        sa.Column("arrival", sa.BigInteger, nullable=False),
        sa.Column("rated_at", sa.BigInteger, nullable=False),
        sa.Column("liked", sa.Boolean),
    )
    # In the order that the queues had, so that no group changes.
    photos = connection.execute(sa.text("SELECT user_id, date, first_rating, photo_id FROM photos"))
    ordered = sorted(photos, key=lambda p: (p.user_id, -(p.date or 0), p.first_rating or 0))
    tickets = ({"ticket": at, "photo_id": photo.photo_id} for at, photo in enumerate(ordered))
    numbering = sa.text("UPDATE photos SET ticket = :ticket WHERE photo_id = :photo_id")
    for batch in batched(tickets):
        connection.execute(numbering, batch)

    facts = sa.table("facts", sa.column("service"), sa.column("name"), sa.column("value", sa.JSON))
    schema = connection.scalar(sa.select(facts.c.value).filter_by(service="photos", name="schema"))
    hidden = sa.text(
        "SELECT ticket, position AS left_at, user_id, item_id, NULL AS city, arrival, rated_at, "
        "first_rating >= :liked_from AS liked FROM photos WHERE hidden"
    )
    if schema:
        rows = connection.execute(hidden, {"liked_from": schema["scale"]["liked_from"]}).all()
        upsert(connection, departures, (row._asdict() for row in rows))
