"""What each downloaded address held, for as long as that content is stored."""

from collections.abc import Iterable, Mapping

from sqlalchemy import Connection, select

from palate.database.bulk import select_in, upsert
from palate.database.connection import Write
from palate_photos.features.space import FeatureSpace
from palate_photos.storage.contents import digest_of, stored_digests
from palate_photos.storage.tables import addresses


def known_digests(
    connection: Connection, space: FeatureSpace, given: Iterable[str]
) -> dict[str, str]:
    """By address."""
    by_hash = {digest_of(space, address.encode()): address for address in given}
    rows = select_in(connection, select(addresses), addresses.c.address_hash, by_hash)
    return {by_hash[address_hash]: digest for address_hash, digest in rows}


def remember_digests(write: Write, space: FeatureSpace, digests: Mapping[str, str]) -> None:
    stored = stored_digests(write.connection, digests.values())
    rows = (
        {"address_hash": digest_of(space, address.encode()), "digest": digest}
        for address, digest in digests.items()
        if digest in stored
    )
    upsert(write.connection, addresses, rows)
