"""Keep what people decided apart from imported rows, and note the items that only events name."""

import hashlib
from typing import Any

import orjson
import sqlalchemy as sa
from alembic import op

from palate.database.bulk import batched, upsert
from palate.importing.ledger import short_hash

revision = "0009"
down_revision = "0008"
# Older code would record no edits, and read columns that are gone.
additive = False


def upgrade() -> None:
    # Whole files are no longer remembered.
    op.execute("DELETE FROM receipts WHERE content_hash = 0")
    op.execute("DELETE FROM facts WHERE name = 'ledger_salt'")
    imported = {key for (key,) in _rows("SELECT subject_hash FROM receipts")}
    _item_edits()
    _unknown_items(imported)
    _photo_edits()
    _uploads(imported)
    _hidden_pictures()


def _item_edits() -> None:
    """Who hid an item was not recorded. Taking it for staff means that no import unhides it."""
    table = op.create_table(
        "item_edits",
        sa.Column("item_id", sa.Text, primary_key=True),
        sa.Column("edits", sa.JSON, nullable=False),
    )
    hiding = {"hidden": [True, [short_hash(["hidden", False])], 0]}
    hidden = _rows("SELECT item_id FROM items WHERE hidden")
    upsert(op.get_bind(), table, ({"item_id": key, "edits": hiding} for (key,) in hidden))


def _unknown_items(imported: set[int]) -> None:
    for service in ("criteria", "photos"):
        op.add_column(f"{service}_items", _flag("by_events"))
    op.execute(
        "UPDATE criteria_items SET by_events = TRUE "
        "WHERE EXISTS (SELECT 1 FROM events WHERE item_id = criteria_items.item_id) "
        "AND NOT EXISTS (SELECT 1 FROM ratings WHERE item_id = criteria_items.item_id) "
        "AND NOT EXISTS (SELECT 1 FROM items WHERE item_id = criteria_items.item_id)"
    )
    if any(short_hash(("item", key)) in imported for (key,) in _rows("SELECT item_id FROM items")):
        op.execute("INSERT INTO facts (service, name, value) VALUES ('items', 'imported', 'true')")


def _photo_edits() -> None:
    """`superseded` has the hashes of the values that corrections replaced, in no order."""
    table = op.create_table(
        "photo_edits",
        sa.Column("photo_id", sa.Text, primary_key=True),
        sa.Column("user_id", sa.Text, nullable=False, index=True),
        sa.Column("item_id", sa.Text, nullable=False, index=True),
        sa.Column("digest", sa.Text, nullable=False),
        sa.Column("edits", sa.JSON, nullable=False),
    )
    photos = sa.Table("photos", sa.MetaData(), autoload_with=op.get_bind())
    rows = []
    for photo in op.get_bind().execute(sa.select(photos).where(photos.c.corrected_at > 0)):
        values, replaced = {"rating": photo.rating, "credit": photo.credit}, photo.superseded or []
        edits = {
            name: [value, [*replaced, short_hash([name, value])], photo.corrected_at]
            for name, value in values.items()
        }
        names = "photo_id", "user_id", "item_id", "digest"
        rows.append({name: getattr(photo, name) for name in names} | {"edits": edits})
    upsert(op.get_bind(), table, rows)
    op.drop_column("photos", "corrected_at")
    op.drop_column("photos", "superseded")


def _uploads(imported: set[int]) -> None:
    """A photo that no import has named was uploaded."""
    op.add_column("photos", _flag("uploaded"))
    uploads = [
        {"photo_id": photo_id}
        for photo_id, *identity in _rows("SELECT photo_id, user_id, item_id, digest FROM photos")
        if short_hash(("photo", photo_id)) not in imported
        and short_hash(("photo", _fingerprint(identity))) not in imported
    ]
    marking = sa.text("UPDATE photos SET uploaded = TRUE WHERE photo_id = :photo_id")
    for batch in batched(uploads):
        op.get_bind().execute(marking, batch)


def _fingerprint(identity: list[str]) -> str:
    return hashlib.sha256(orjson.dumps(identity)).hexdigest()[:20]


def _hidden_pictures() -> None:
    op.create_table(
        "hidden_pictures",
        sa.Column("digest", sa.Text, primary_key=True),
        sa.Column("hidden_at", sa.Double, nullable=False),
    )
    op.execute("INSERT INTO hidden_pictures SELECT DISTINCT digest, 0 FROM photos WHERE hidden")


def _flag(name: str) -> sa.Column[bool]:
    return sa.Column(name, sa.Boolean, nullable=False, server_default=sa.false())


def _rows(query: str) -> list[Any]:
    return list(op.get_bind().execute(sa.text(query)))
