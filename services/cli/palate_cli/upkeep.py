"""Commands over a whole installation."""

from importlib import import_module
from pathlib import Path
from typing import Annotated

from tenacity import Retrying, retry_if_exception_type, stop_after_delay, wait_fixed
from typer import Option

from palate import backup as backups
from palate.errors import Unavailable
from palate.home import Home
from palate.releases import Releases

_STORE_SECONDS = 60


def migrate() -> None:
    """Bring the database's schema up to date, and wait until the store takes a write."""
    store = Home.open().store
    patiently = Retrying(
        retry=retry_if_exception_type(Unavailable),
        stop=stop_after_delay(_STORE_SECONDS),
        wait=wait_fixed(1),
        reraise=True,
    )
    patiently(store.put, "probe", b"probe")  # SeaweedFS makes its bucket on the first write
    store.delete("probe")
    print("The database is up to date, and the store takes writes")


def prune(
    keep: Annotated[int, Option(min=1, help="Versions to keep, counting the current one")] = 1,
) -> None:
    """Remove old model versions, and what stopped imports left behind."""
    from palate_photos.contents import prune_contents

    home = Home.open()
    for service in ("criteria", "photos"):
        print(f"{service}: removed {len(Releases(home.store, service).prune(keep))} versions")
    print(f"photos: removed {prune_contents(home)} unused images and feature vectors")


def backup(folder: Path) -> None:
    """Copy the database and the store to a new folder, while services run."""
    backups.back_up(_whole_home(), folder)
    print(f"Backed up to {folder}")


def restore(folder: Path) -> None:
    """Load a backup into an empty database and store, of either kind."""
    backups.restore(_whole_home(), folder)
    print(f"Restored from {folder}")


def _whole_home() -> Home:
    for service in ("criteria", "photos"):
        import_module(f"palate_{service}.tables")  # each adds its tables to the shared metadata
    return Home.open()
