"""A backup is a folder with a SQLite copy of the database and a copy of the store."""

import shutil
import tempfile
from collections.abc import Iterable
from pathlib import Path

from sqlalchemy import Connection, func, select

from palate.database.bulk import upsert
from palate.database.tables import counters, metadata
from palate.errors import BadInput, NotFound
from palate.home import Home
from palate.progress import progress
from palate.settings import Settings


def back_up(home: Home, folder: Path) -> None:
    """Safe while services run. The folder appears only once it is whole."""
    if folder.exists():
        raise BadInput(f"{folder} already exists; a backup needs a new folder")
    folder.parent.mkdir(parents=True, exist_ok=True)
    draft = Path(tempfile.mkdtemp(prefix=f".{folder.name}-", dir=folder.parent))
    try:
        copy = _open(draft)
        # Records, then rows, then files: each step can only point at what a later one copies.
        records = [key for key in home.store.keys("models") if "/releases/" in key]
        with home.database.read() as source, copy.database.transaction() as target:
            _copy_rows(source, target)
        files = [key for key in home.store.keys("") if "/releases/" not in key]
        _copy_files(home, copy, [*files, *records])
        copy.database.engine.dispose()
        draft.rename(folder)
    finally:
        shutil.rmtree(draft, ignore_errors=True)


def restore(home: Home, folder: Path) -> None:
    """The rows go last, in one transaction, so a stopped restore can be run again."""
    if not (folder / "palate.db").is_file():
        raise BadInput(f"{folder} is not a backup: it has no palate.db")
    copy = _open(folder)
    with home.database.read() as connection:
        written = connection.execute(select(func.max(counters.c.position))).scalar()
    keys = list(copy.store.keys(""))
    if written or not home.store.keys("models").keys() <= set(keys):
        raise BadInput("this home already holds data; restore into an empty one")
    _copy_files(copy, home, keys)
    with copy.database.read() as source, home.database.transaction() as target:
        _copy_rows(source, target)


def _open(folder: Path) -> Home:
    return Home.open(Settings(home=folder, database_url=None, store_url=None))


def _copy_rows(source: Connection, target: Connection) -> None:
    for table in metadata.sorted_tables:
        upsert(target, table, source.execute(select(table).execution_options(yield_per=2_000)))


def _copy_files(source: Home, target: Home, keys: Iterable[str]) -> None:
    ordered = list(keys)
    with tempfile.TemporaryDirectory() as folder:
        for key in progress(ordered, "Copying files", len(ordered)):
            try:
                source.store.download(key, Path(folder, "file"))
            except NotFound:
                continue  # deleted since the listing
            target.store.put(key, Path(folder, "file"))
