"""Commands over a whole installation."""

import json
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Annotated, Any

from tenacity import Retrying, retry_if_exception_type, stop_after_delay, wait_fixed
from typer import Option

from palate.database.scrubbing import scrub
from palate.errors import Unavailable, UnusableModel
from palate.home import Home
from palate.progress import say
from palate.replica.replica import Replica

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
    """Remove old model versions, what stopped imports left behind, and traces of deleted rows."""
    from palate_criteria.serving.replica import criteria_replica
    from palate_criteria.storage.expiry import expire_events
    from palate_photos.serving.index import photos_replica
    from palate_photos.storage.contents import prune_contents

    home = Home.open()
    on_cpu = home.settings.model_copy(update={"device": "cpu"})
    for replica in (criteria_replica(home), photos_replica(home, on_cpu)):
        removed = replica.releases.prune(keep, partial(_check, replica))
        print(f"{replica.service}: removed {len(removed)} versions")
    if (unused := prune_contents(home)) is None:
        print("photos: an import is running, so unused images and feature vectors stay for now")
    else:
        print(f"photos: removed {unused} unused images and feature vectors")
    expire_events(home.database, home.settings.view_days)
    scrub(home.database)


def _check(replica: Replica[Any], version: str) -> None:
    """Load a version as a service would, to check that it can be served; warn and raise if not."""
    try:
        replica.load(version)
    except UnusableModel as error:
        say(f"Warning: {error}. It stays, and so does the version before it")
        raise


def backup(folder: Path) -> None:
    """Copy the database and the store to a new folder, while services run."""
    from palate.backup import back_up

    back_up(Home.open(), folder)
    print(f"Backed up to {folder}")


def restore(folder: Path) -> None:
    """Load a backup into an empty database and store, of either kind."""
    from palate import backup

    backup.restore(Home.open(), folder)
    print(f"Restored from {folder}")


def export_user(user_id: str) -> None:
    """Print all that is stored of a user, as JSON: ratings, events and photos."""
    from palate_criteria.storage.users import feedback_of
    from palate_photos.serving.index import photos_replica
    from palate_photos.serving.records import Records

    home, user_id = Home.open(), user_id.strip()
    photos = Records(home, None, home.settings.public_url).of_user(user_id)
    if photos["photos"]:
        with suppress(Unavailable):  # with no model, they have no labels
            index = photos_replica(home).snapshot()
            photos = Records(home, index, home.settings.public_url).of_user(user_id)
    stored = {**feedback_of(home.database, user_id), **photos}
    print(json.dumps(stored, indent=2))
