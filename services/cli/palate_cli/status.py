"""`palate status`: what is stored, what is served, and how far apart they are."""

import json
from collections import Counter
from datetime import UTC, datetime, timedelta
from typing import Any

from sqlalchemy import ColumnElement, Connection, Table, func, select

from palate.database.connection import Service
from palate.database.journal import read_metadata
from palate.database.tables import listed_items
from palate.experiments.storage import running_experiment
from palate.files.dates import as_iso
from palate.home import Home
from palate.importing.failed_imports import failed_imports
from palate.items.unknown import UNDESCRIBED, count_unknown
from palate.registry.freshness import changed_since
from palate_cli import options as opt
from palate_cli.output import print_rows, validation_of
from palate_criteria.storage.tables import events, ratings
from palate_photos.storage.tables import photos

_EXAMPLES = 3
_UNKNOWN = "{items:,} with no details or rating, in {events:,} of the events; such as {examples}"
_COUNTED: dict[Service, dict[str, tuple[Table, *tuple[ColumnElement[bool], ...]]]] = {
    "criteria": {"ratings": (ratings,), "events": (events,), "items": (listed_items["criteria"],)},
    "photos": {
        "photos": (photos,),
        "hidden": (photos, photos.c.hidden),
        "reported": (photos, photos.c.reported_at.is_not(None)),
        "items": (listed_items["photos"],),
    },
}


def status(as_json: opt.AsJson = False) -> None:
    """Show each service's rows, scale, served version and its age, and the changes since."""
    home = Home.open()
    with home.database.read() as connection:
        found = {service: _status_of(home, connection, service) for service in _COUNTED}
    if as_json:
        print(json.dumps(found, indent=2))
        return
    for service, own in found.items():
        print(service)
        print_rows([["", name, text] for name, text in _in_words(service, own).items() if text])


def _status_of(home: Home, connection: Connection, service: Service) -> dict[str, Any]:
    releases, schema = home.releases(service), read_metadata(connection, service, "schema") or {}
    manifest, experiment = releases.current_manifest(), running_experiment(connection, service)
    published_at = manifest and manifest.created_at
    return {
        "rows": {
            name: connection.scalar(select(func.count()).select_from(table).where(*conditions))
            for name, (table, *conditions) in _COUNTED[service].items()
        },
        "unknown": _unknown(connection) if service == "criteria" else None,
        "criteria": schema.get("criteria"),
        "scale": schema.get("scale"),
        "version": manifest and manifest.version,
        "age_seconds": published_at and round((datetime.now(UTC) - published_at).total_seconds()),
        "validation": manifest and validation_of(manifest),
        "pinned": releases.is_pinned(),
        "refused": releases.last_refusal(),
        "failed_imports": {
            table: {"at": as_iso(round(failure["at"])), "cause": failure["cause"]}
            for table, failure in failed_imports(connection, service).items()
        },
        "changes_since": manifest and changed_since(connection, service, manifest),
        "experiment": experiment and experiment.name,
    }


def _unknown(connection: Connection) -> dict[str, Any] | None:
    """Counts and examples of the items that only events name, most named first; None if none."""
    if not (count := count_unknown(connection)):
        return None
    named = select(events.c.item_id, func.count()).where(events.c.item_id.in_(UNDESCRIBED))
    by_item = Counter(dict(connection.execute(named.group_by(events.c.item_id)).all()))
    examples = [item_id for item_id, _ in by_item.most_common(_EXAMPLES)]
    return {"items": count, "events": by_item.total(), "examples": examples}


def _in_words(service: str, own: dict[str, Any]) -> dict[str, str | None]:
    def counted(counts: dict[str, int]) -> str:
        return ", ".join(f"{name} {count:,}" for name, count in counts.items())

    served = f"Nothing yet; run `palate {service} train`"
    if own["version"]:
        age = f"published {timedelta(seconds=own['age_seconds'])} ago"
        served = f"{own['version']}, {age}{', pinned' * own['pinned']}"
    scale = own["scale"] and "{low:g} to {high:g}, liked from {liked_from:g}".format(**own["scale"])
    return {
        "Rows": counted(own["rows"]),
        "Unknown items": own["unknown"] and _UNKNOWN.format(**own["unknown"]),
        "Criteria": ", ".join(own["criteria"] or ()),
        "Scale": scale,
        "Served": served,
        "Validation": own["validation"],
        "Refused": own["refused"],
        **{
            f"Failed import of {table}": "{at}: {cause}".format(**failure)
            for table, failure in own["failed_imports"].items()
        },
        "Changed since": own["changes_since"] and counted(own["changes_since"]),
        "Experiment": own["experiment"],
    }
