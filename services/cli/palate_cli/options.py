"""Options that several commands take."""

from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Option

from palate.errors import BadInput
from palate.files.columns import DateOrder, ReadOptions

File = Annotated[Path, Argument(help="CSV, TSV, xlsx, Parquet, JSON Lines or RecBole .inter")]
Output = Annotated[Path, Argument(help="The .parquet or .csv file to write")]
Criteria = Annotated[
    str | None, Option(metavar="A,B,...", help="Default: the other numeric columns")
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
SkipBad = Annotated[bool, Option("--skip-bad", help="Leave out missing and broken images")]
AllowHost = Annotated[
    list[str] | None, Option(metavar="HOST", help="A host or bucket to download photos from")
]
RestoreDeleted = Annotated[
    bool, Option("--restore-deleted", help="Also import rows of what was deleted")
]

Seed = Annotated[int, Option(min=0, max=2**31 - 1)]
Force = Annotated[bool, Option("--force", help="Publish even if the margin has collapsed")]
LearningRate = Annotated[float | None, Option(help="Default: chosen by training")]
AsJson = Annotated[bool, Option("--json", help="Print JSON in place of tables")]
Report = Annotated[
    Path | None, Option("--report", "--html", help="Default: in PALATE_HOME/reports")
]
Methods = Annotated[str | None, Option(metavar="A,B,...", help="Default: all")]

Host = Annotated[str, Option()]
Port = Annotated[int, Option(min=1, max=65535)]
NoAuth = Annotated[bool, Option("--no-auth", help="Ask for no key; on loopback only")]


def read_options(columns: list[str] | None, date_order: DateOrder | None = None) -> ReadOptions:
    named = {}
    for column in columns or []:
        role, _, header = column.partition("=")
        if not header:
            raise BadInput(f"--column {column}: give ROLE=HEADER, such as user_id=Guest")
        named[role.strip().lower()] = header
    return ReadOptions(named, date_order)


def listed(names: str | None) -> list[str] | None:
    return [name.strip() for name in names.split(",") if name.strip()] if names else None
