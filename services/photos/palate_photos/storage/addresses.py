"""What each downloaded address held, for as long as that content is stored."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping

from sqlalchemy import Connection, select

from palate.database.bulk import select_in, upsert
from palate.database.connection import Write
from palate.importing.ledger import Subject
from palate_photos.storage.contents import digest_of, stored_digests
from palate_photos.storage.photo import Photo
from palate_photos.storage.tables import addresses
from palate_photos.vision.space import FeatureSpace


def address_hash(space: FeatureSpace, address: str) -> str:
    return digest_of(space, address.encode())


def names_by_address(connection: Connection, photos: Collection[Photo]) -> list[Subject]:
    """Each photo's fingerprints by address, which name a row with no id before its download."""
    found = select_in(connection, select(addresses), addresses.c.digest, {p.digest for p in photos})
    hashes = defaultdict(list)
    for row in found:
        hashes[row.digest].append(row.address_hash)
    return [
        ("photo", photo._replace(digest=own).fingerprint)
        for photo in photos
        for own in hashes[photo.digest]
    ]


def known_digests(
    connection: Connection, space: FeatureSpace, given: Iterable[str]
) -> dict[str, str]:
    """The digest of each given address whose content is already stored, by address."""
    by_hash = {address_hash(space, address): address for address in given}
    rows = select_in(connection, select(addresses), addresses.c.address_hash, by_hash)
    return {by_hash[row.address_hash]: row.digest for row in rows}


def remember_digests(write: Write, space: FeatureSpace, digests: Mapping[str, str]) -> None:
    stored = stored_digests(write.connection, digests.values())
    rows = (
        {"address_hash": address_hash(space, address), "digest": digest}
        for address, digest in digests.items()
        if digest in stored
    )
    upsert(write.connection, addresses, rows)
