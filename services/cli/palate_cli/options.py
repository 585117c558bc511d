"""Options that several commands take."""

import inspect
from collections.abc import Callable
from dataclasses import replace
from functools import wraps
from pathlib import Path
from typing import Annotated, Any, Literal

from typer import Argument, Context, Option

from palate.errors import BadInput
from palate.files.columns import DateOrder, ReadOptions

File = Annotated[
    Path, Argument(help="CSV, TSV, a workbook, Parquet or JSON; or one in .gz or .zip")
]
Output = Annotated[Path, Argument(help="The .parquet or .csv file to write")]
Criteria = Annotated[
    str | None, Option(metavar="A,B,...", help="Default: the other numeric columns; - for none")
]
Scale = Annotated[str | None, Option(metavar="MIN:MAX", help="Default: 1:5, or as recorded")]
LikedFrom = Annotated[float | None, Option(help="Default: the top quarter of the scale")]
Columns = Annotated[
    list[str] | None, Option("--column", metavar="ROLE=HEADER", help="Such as user_id=Guest")
]
Dates = Annotated[DateOrder | None, Option(help="For dates such as 01/02/2026")]
Backbone = Annotated[str | None, Option(help="dinov2-small (default) or inception-resnet-v2")]
Precision = Annotated[
    Literal["int8", "float32"] | None, Option(help="Default: int8 on a CPU, float32 on a GPU")
]
SkipBad = Annotated[bool, Option("--skip-bad", help="Leave out bad rows, and count them")]
AllowHost = Annotated[
    list[str] | None, Option(metavar="HOST", help="A host or bucket to download photos from")
]
SyncName = Annotated[
    str | None, Option("--sync", metavar="NAME", help="Remove NAME's rows that this file lacks")
]
ForceSync = Annotated[bool, Option("--force", help="Let --sync remove over a tenth")]
RestoreDeleted = Annotated[
    bool, Option("--restore-deleted", help="Also import rows of what was deleted")
]

Seed = Annotated[int, Option(min=0, max=2**31 - 1)]
Force = Annotated[bool, Option("--force", help="Publish even if the margin has collapsed")]
IfChanged = Annotated[bool, Option("--if-changed", help="Do nothing if the data is unchanged")]
Retune = Annotated[bool, Option("--retune", help="Choose the settings again")]
LearningRate = Annotated[float | None, Option(help="Default: chosen by training")]
AsJson = Annotated[bool, Option("--json", help="Print JSON in place of tables")]
Report = Annotated[
    Path | None, Option("--report", "--html", help="Default: in PALATE_HOME/reports")
]
Methods = Annotated[str | None, Option(metavar="A,B,...", help="Default: all")]

Host = Annotated[str, Option()]
Port = Annotated[int, Option(min=1, max=65535)]
NoAuth = Annotated[bool, Option("--no-auth", help="Ask for no key; on loopback only")]


def read_options(
    columns: Columns = None,
    date_order: Dates = None,
    date_format: Annotated[str | None, Option(help="As for strptime, such as %d.%m.%Y")] = None,
    encoding: Annotated[str | None, Option(help="Default: UTF-8, UTF-16 or Windows-1252")] = None,
    not_rated: Annotated[
        list[str] | None, Option(metavar="VALUE", help="Another way of leaving a cell blank")
    ] = None,
    skip_bad: SkipBad = False,
    dry_run: Annotated[bool, Option("--dry-run", help="Show what would be stored")] = False,
) -> ReadOptions:
    named = {}
    for column in columns or []:
        role, _, header = column.partition("=")
        if not header:
            raise BadInput(f"--column {column}: give ROLE=HEADER, such as user_id=Guest")
        named[role.strip().lower()] = header
    return ReadOptions(named, date_order, date_format, encoding, not_rated or (), skip_bad, dry_run)


def reading(*left_out: str) -> Callable[[Callable[..., None]], Callable[..., None]]:
    """Gives a command the options of `read_options`, in place of its first parameter."""
    shared = inspect.signature(read_options).parameters
    names = [name for name in shared if name not in left_out]

    def decorate(command: Callable[..., None]) -> Callable[..., None]:
        @wraps(command)
        def run(context: Context, **given: Any) -> None:
            options = read_options(**{name: given.pop(name) for name in names})
            command(replace(options, started_at=context.obj), **given)

        _, *own = inspect.signature(command).parameters.values()
        context = inspect.Parameter("context", own[0].kind, annotation=Context)
        run.__signature__ = inspect.Signature([context, *own, *map(shared.__getitem__, names)])  # type: ignore[attr-defined]
        return run

    return decorate


def listed(names: str | None) -> list[str] | None:
    return (
        [name.strip() for name in names.split(",") if name.strip()] if names is not None else None
    )
