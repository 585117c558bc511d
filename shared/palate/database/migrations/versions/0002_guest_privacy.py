"""Forget the receipts of deleted rows, and record what keeps an owner from identifying guests."""

import secrets
from collections.abc import Iterator
from typing import Any

import sqlalchemy as sa
from alembic import op

from palate.database.bulk import delete_in, upsert
from palate.importing.ledger import Subject, short_hash

revision = "0002"
down_revision = "0001"
additive = False


def upgrade() -> None:
    connection = op.get_bind()
    for service in ("criteria", "photos"):
        _clean_receipts(service)
        _journal_deletions(service)
    secret = {"service": "photos", "name": "link_secret", "value": secrets.token_hex(32)}
    upsert(connection, _table("facts"), [secret], overwrite=False)
    _record_arrivals()
    op.create_table(
        "withheld_ratings",
        sa.Column("item_id", sa.Text, primary_key=True),
        sa.Column("user_id", sa.Text, primary_key=True),
        sa.Column("shown", sa.LargeBinary, nullable=False),
        sqlite_with_rowid=False,
    )
    op.create_index("ix_withheld_ratings_user_id", "withheld_ratings", ["user_id"])


def _record_arrivals() -> None:
    op.add_column("photos", sa.Column("arrival", sa.BigInteger, nullable=False, server_default="0"))
    op.add_column("photos", sa.Column("corrected_at", sa.Double))
    op.add_column("photos", sa.Column("superseded", sa.JSON(none_as_null=True)))
    op.add_column("photos", sa.Column("first_rating", sa.Double))
    op.add_column(
        "photos", sa.Column("rated_at", sa.BigInteger, nullable=False, server_default="0")
    )
    op.execute("UPDATE photos SET arrival = position, first_rating = rating, rated_at = position")


def _table(name: str) -> sa.Table:
    return sa.Table(name, sa.MetaData(), autoload_with=op.get_bind())


def _rows(query: str, **values: str) -> Iterator[Any]:
    streamed = sa.text(query).execution_options(yield_per=10_000)
    return iter(op.get_bind().execute(streamed, values))


def _stored_subjects(service: str) -> Iterator[Subject]:
    for (item_id,) in _rows(f"SELECT item_id FROM {service}_items"):
        yield "item", item_id
    if service == "criteria":
        for user_id, item_id in _rows("SELECT user_id, item_id FROM ratings"):
            yield "rating", user_id, item_id
    else:
        for (photo_id,) in _rows("SELECT photo_id FROM photos"):
            yield "photo", photo_id


def _clean_receipts(service: str) -> None:
    """Keep only the receipts of stored rows."""
    receipts = _table("receipts")
    stored = set(map(short_hash, _stored_subjects(service)))
    query = "SELECT subject_hash FROM receipts WHERE service = :service"
    others = [key for (key,) in _rows(query, service=service) if key not in stored]
    own = sa.delete(receipts).where(receipts.c.service == service)
    delete_in(op.get_bind(), own, receipts.c.subject_hash, others)


def _journal_deletions(service: str) -> None:
    """A deletion's position was not kept. Its subject's last change is no earlier."""
    query = "SELECT subject_hash FROM deletions WHERE service = :service"
    deleted = {key for (key,) in _rows(query, service=service)}
    query = "SELECT kind, subject, position FROM changes WHERE service = :service"
    rows = [
        {"service": service, "kind": f"deleted {kind}", "subject": subject, "position": position}
        for kind, subject, position in _rows(query, service=service)
        if short_hash((kind, subject)) in deleted
    ]
    upsert(op.get_bind(), _table("changes"), rows)
