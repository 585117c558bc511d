"""What has changed since the served version was trained."""

from sqlalchemy import Connection

from palate.database.connection import Service
from palate.database.journal import Position, count_changes, read_metadata, read_position
from palate.home import Home
from palate.registry.artifacts import Manifest


def changed_since(connection: Connection, service: Service, manifest: Manifest) -> dict[str, int]:
    """How many `users` and `items` have changed since the version was trained."""
    # Photo training reads no item's details.
    items = (
        manifest.items_position
        if service == "criteria"
        else read_position(connection, service).items
    )
    return count_changes(
        connection, service, Position(manifest.position, items, manifest.events_position)
    )


def is_current(home: Home, service: Service, newest_format: int) -> bool:
    """Whether training again would see just what the served version saw."""
    manifest = home.releases(service).current_manifest()
    if manifest is None or manifest.format != newest_format:
        return False
    with home.database.read() as connection:
        trained = manifest.settings["schema"]
        recorded = read_metadata(connection, service, "schema") or trained
        has_changed = any(changed_since(connection, service, manifest).values())
    return not has_changed and recorded.get("criteria") == trained.get("criteria")
