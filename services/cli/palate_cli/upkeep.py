"""Commands over a whole installation."""

from importlib import import_module
from pathlib import Path
from typing import Annotated

from typer import Option

from palate import backup as backups
from palate.home import Home
from palate.releases import Releases


def migrate() -> None:
    """Bring the database's schema up to date. Every other command does so too."""
    Home.open()
    print("The database is up to date")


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
