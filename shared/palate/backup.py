"""A backup is a folder with a SQLite copy of the database and a copy of the store.

The store shares no snapshot with the database. So files are copied first, and once the rows are
in, the images are made to match them.
"""

import os
import shutil
import tempfile
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from sqlalchemy import Connection, MetaData, Table, column, select, table

from palate.database.bulk import select_in, upsert
from palate.database.connection import Database
from palate.database.journal import read_metadata
from palate.errors import BadInput, NotFound, Unavailable
from palate.home import Home
from palate.locks import try_lock
from palate.progress import progress, say
from palate.registry.releases import Releases
from palate.registry.store import Store, image_key
from palate.settings import Settings

_DRAFT = ".palate-draft-"
_TRIES = 10
_ALWAYS_FILLED = {"counters", "facts"}
_PHOTOS = table("photos", column("digest"))


def back_up(home: Home, folder: Path) -> None:
    """Copy the database and the store to a new folder, which appears only once it is whole.

    It is safe to call while services run.
    """
    if folder.exists():
        raise BadInput(f"{folder} already exists; a backup needs a new folder")
    if home.schema_is_ahead:
        raise BadInput("the database is from a newer Palate, whose tables this one would leave out")
    with _draft_of(folder) as draft:
        # Models go before the rows, which must be no older than they are.
        store = Store(str(draft / "store"))
        for service in ("criteria", "photos"):
            _copy_models(home.store, store, service)
        _copy_files(home.store, store, home.store.keys("images"))
        for _ in range(_TRIES):
            with _embedded(draft) as database:
                with home.database.read() as source, database.transaction() as target:
                    tables = _tables(target)
                    if not _holds_any(source, tables, but=_ALWAYS_FILLED):
                        raise BadInput(
                            "there is nothing to back up: is this the right PALATE_HOME?"
                        )
                    _copy_rows(source, target, tables)
                if _match_images(home, store, database):
                    break
            (draft / "palate.db").unlink()
        else:
            raise Unavailable("photos were deleted faster than the backup could follow; try again")
        _copy_files(home.store, store, home.store.keys("backbones"))


def restore(home: Home, folder: Path) -> None:
    """Load a backup into an empty home.

    The rows go last, in one transaction, so a stopped restore can be run again.
    """
    if not (folder / "palate.db").is_file():
        raise BadInput(f"{folder} is not a backup: it has no palate.db")
    if not (folder / "store").is_dir():
        raise BadInput(f"{folder} is not a whole backup: it has no store folder")
    with tempfile.TemporaryDirectory() as scratch:
        # Opening an older database migrates it, and the backup must stay as it is.
        for path in folder.glob("palate.db*"):
            shutil.copyfile(path, Path(scratch, path.name))
        with _embedded(Path(scratch)) as database, database.read() as source:
            tables = _tables(source)
            with home.database.read() as target:
                _check_empty(target, tables)
            store = Store(str(folder.absolute() / "store"))
            if lost := _images_needed(source).keys() - store.keys("images").keys():
                say(f"Warning: the backup lacks {len(lost):,} of its photos' images")
            _restore_files(store, home.store)
            with home.database.write("criteria") as write:
                _check_empty(write.connection, tables)
                _copy_rows(source, write.connection, tables)


@contextmanager
def _draft_of(folder: Path) -> Iterator[Path]:
    """A folder that becomes `folder` at the end. Drafts that a killed backup left are removed."""
    folder.parent.mkdir(parents=True, exist_ok=True)
    for other in folder.parent.glob(f"{_DRAFT}*"):
        with suppress(OSError), _locked(other) as abandoned:
            if abandoned and any(other.iterdir()):  # an empty one may be about to be locked
                shutil.rmtree(other)
    draft = Path(tempfile.mkdtemp(prefix=_DRAFT, dir=folder.parent)).absolute()
    try:
        with _locked(draft):
            yield draft
            draft.rename(folder)
    finally:
        shutil.rmtree(draft, ignore_errors=True)


@contextmanager
def _locked(folder: Path) -> Iterator[bool]:
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        yield try_lock(descriptor)
    finally:
        os.close(descriptor)


@contextmanager
def _embedded(folder: Path) -> Iterator[Database]:
    database = Home.open(Settings(home=folder, database_url=None, store_url=None)).database
    try:
        yield database
    finally:
        database.engine.dispose()


def _tables(backup: Connection) -> list[Table]:
    """The backup's tables, by reflection, so that no service's modules need to be imported."""
    metadata = MetaData()
    metadata.reflect(backup, only=lambda name, _: name != "alembic_version")
    return metadata.sorted_tables


def _copy_rows(source: Connection, target: Connection, tables: list[Table]) -> None:
    for each in tables:
        rows = source.execute(select(each).execution_options(yield_per=2_000))
        upsert(target, each, (row._asdict() for row in rows))


def _holds_any(connection: Connection, tables: list[Table], but: set[str]) -> bool:
    others = (each for each in tables if each.name not in but)
    return any(connection.execute(select(each).limit(1)).first() for each in others)


def _check_empty(connection: Connection, tables: list[Table]) -> None:
    if _holds_any(connection, tables, but=_ALWAYS_FILLED | {"api_keys"}):
        raise BadInput("this home already holds data; restore into an empty one")


def _restore_files(source: Store, target: Store) -> None:
    keys = source.keys("").keys()
    if not target.keys("models").keys() <= keys:
        raise BadInput("this home already holds data; restore into an empty one")
    _copy_files(source, target, keys)


def _copy_models(source: Store, target: Store, service: str) -> None:
    """Copy a service's model files, repeating if a new release arrives during the copy.

    Only a new release lets `prune` delete the version that is being copied.
    """
    releases, prefix = Releases(source, service), f"models/{service}"
    for _ in range(_TRIES):
        numbers = releases.numbers()
        _copy_files(source, target, source.keys(prefix).keys() - target.keys(prefix).keys())
        if releases.numbers() == numbers or Releases(target, service).newest_loads():
            return
    raise Unavailable(f"{service} models were replaced faster than they could be copied; try again")


def _images_needed(connection: Connection) -> dict[str, str]:
    """The digest of each image that the photos need, by its key in the store."""
    schema = read_metadata(connection, "photos", "schema")
    if schema is None or schema["space"]["backbone"] == "vectors":
        return {}
    return {image_key(digest): digest for digest in connection.scalars(select(_PHOTOS.c.digest))}


def _match_images(home: Home, store: Store, copy: Database) -> bool:
    """Make the backup hold exactly its photos' images. False if one was deleted meanwhile."""
    with copy.read() as connection:
        needed = _images_needed(connection)
    copied = store.keys("images").keys()
    missing = {needed[key] for key in _copy_files(home.store, store, needed.keys() - copied)}
    with home.database.read() as connection:
        rows = select_in(connection, select(_PHOTOS.c.digest), _PHOTOS.c.digest, missing)
        if missing - {digest for (digest,) in rows}:
            return False
    if missing:
        say(f"Warning: the store has lost {len(missing):,} images, so the backup lacks them too")
    for key in copied - needed.keys():
        store.delete(key)
    return True


def _copy_files(source: Store, target: Store, keys: Collection[str]) -> list[str]:
    """Copy the files, and return the keys of those that were deleted since they were listed."""
    gone = []
    with tempfile.TemporaryDirectory() as folder:
        for key in progress(sorted(keys), "Copying files", len(keys)):
            try:
                source.download(key, Path(folder, "file"))
            except NotFound:
                gone.append(key)
            else:
                target.put(key, Path(folder, "file"))
    return gone
