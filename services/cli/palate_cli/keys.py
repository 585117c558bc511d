"""`palate keys …`"""

import math
from datetime import UTC, date, datetime, timedelta
from typing import Annotated

import typer

from palate.database.keys import NewKey, Role, create_keys, read_keys, revoke_key
from palate.errors import BadInput
from palate.files.columns import ReadOptions
from palate.home import Home
from palate.progress import say
from palate_cli import options as opt
from palate_cli.output import print_rows

app = typer.Typer(help="API keys, valid on both services.", no_args_is_help=True)

Expires = Annotated[
    str | None, typer.Option(metavar="DATE", help="Its last day in UTC, or an ISO date and time")
]

_LOCAL_DASHBOARD = "http://127.0.0.1:8001"
_UNKNOWN_SHOWN = 10


def _expiry(text: str | None) -> float | None:
    if text is None:
        return None
    try:
        moment = datetime.fromisoformat(text)
        if len(text) <= len(date.min.isoformat()):
            moment += timedelta(days=1, microseconds=-1)
    except (ValueError, OverflowError) as error:
        raise BadInput(f"--expires {text}: give a date such as 2030-03-31") from error
    return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()


def _day(seconds: float) -> str:
    return f"{datetime.fromtimestamp(int(seconds), UTC):%Y-%m-%d}" if seconds < math.inf else ""


@app.command()
def create(
    role: Annotated[Role, typer.Option()],
    item: Annotated[list[str] | None, typer.Option(help="An owner's item; may be repeated")] = None,
    label: Annotated[str | None, typer.Option(help="Whom or what it is for")] = None,
    expires: Expires = None,
) -> None:
    """Make a key and print it. It cannot be shown again."""
    key = NewKey(role, item or [], label, _expiry(expires))
    print(*create_keys(Home.open().database, [key]))


@app.command()
@opt.reading("date_order", "date_format", "not_rated", "dry_run")
def create_owners(read: ReadOptions, file: opt.File, expires: Expires = None) -> None:
    """From a table of item_id and owner or email, print each owner's key and link as CSV."""
    from palate.files.inert import csv_text
    from palate.files.owners import read_owners
    from palate.items.records import read_items

    home, owners = Home.open(), read_owners(file, read)
    expires_at = _expiry(expires)
    keys = [NewKey(Role.OWNER, sorted(own.item_ids), own.label, expires_at) for own in owners]
    with home.database.read() as connection:
        known = read_items(connection, "criteria") | read_items(connection, "photos")
    if unknown := sorted({item_id for key in keys for item_id in key.item_ids} - known.keys()):
        first = ", ".join(unknown[:_UNKNOWN_SHOWN])
        say(f"Warning: items that are not known yet ({len(unknown):,}): {first}")
    address = home.settings.public_url or _LOCAL_DASHBOARD
    if not home.settings.public_url:
        say(f"Warning: PALATE_PUBLIC_URL is not set, so the links start with {address}")
    rows = [
        [own.name, own.email, "|".join(sorted(own.item_ids)), key, f"{address}/dashboard#key={key}"]
        for own, key in zip(owners, create_keys(home.database, keys), strict=True)
    ]
    print(csv_text([["owner", "email", "item_ids", "key", "link"], *rows]), end="")


@app.command("list")
def list_keys() -> None:
    """List the keys' ids, roles and labels."""
    rows = [["Id", "Role", "Created", "State", "Expires", "Label", "Items"]]
    for key in read_keys(Home.open().database).values():
        life = _day(key.created_at), key.state, _day(key.expires_at)
        label = " ".join((key.label or "").split())
        rows.append([key.key_id, key.role, *life, label, ", ".join(sorted(key.item_ids))])
    print_rows(rows)


@app.command()
def revoke(key_id: Annotated[str, typer.Argument(metavar="ID")]) -> None:
    """Revoke a key. Running services refuse it within a second or so."""
    revoke_key(Home.open().database, key_id)
    say(f"Revoked {key_id}")
