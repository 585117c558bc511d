"""`palate demo` and `palate generate`."""

import hashlib
from pathlib import Path
from typing import Annotated

from typer import Option

from palate.errors import BadInput
from palate.files.columns import ReadOptions
from palate.home import Home
from palate.progress import say
from palate.settings import Settings
from palate_cli import options as opt

Given = Annotated[Path | None, Option()]
Diners = Annotated[int, Option(min=20, max=100_000, help="The size of the generated town")]

# Four kinds of drawing take little teaching.
_DRAWINGS_TAUGHT = 80


@opt.reading("dry_run")
def demo(
    read: ReadOptions,
    ratings: Given = None,
    photos: Given = None,
    items: Given = None,
    events: Given = None,
    criteria: opt.Criteria = None,
    scale: opt.Scale = None,
    liked_from: opt.LikedFrom = None,
    backbone: opt.Backbone = None,
    allow_host: opt.AllowHost = None,
    diners: Diners = 150,
    folder: Annotated[Path, Option(help="Where the demo keeps its state")] = Path(".palate-demo"),
    frontend_port: opt.Port = 8000,
    photos_port: opt.Port = 8001,
    criteria_port: opt.Port = 8002,
) -> None:
    """Import, train and serve both services. With no files, on a generated town."""
    from palate_cli.demo.preparing import prepare
    from palate_cli.demo.running import Ports, run
    from palate_cli.demo.town import Files, write_town
    from palate_criteria.ingest.rating_file import RatingOptions
    from palate_photos.ingest.importing import PhotoOptions

    ports = Ports(frontend_port, photos_port, criteria_port)
    ports.check_free()
    # Each choice of files and options gets its own home, which a second run reuses.
    paths = [path and path.absolute() for path in (ratings, photos, events)]
    choice = repr([paths, criteria, scale, liked_from, backbone, read.columns, diners])
    own = folder / hashlib.sha256(choice.encode()).hexdigest()[:8]
    settings = Settings(home=own, database_url=None, store_url=None, ray_address=None)
    generated = not (ratings or photos or events)
    if generated and settings.teacher_photos is None:
        settings = settings.model_copy(update={"teacher_photos": _DRAWINGS_TAUGHT})
    if not (generated or photos):  # looking for a GPU needs ONNX Runtime, which may be absent
        settings = settings.model_copy(update={"device": "cpu"})
    home = Home.open(settings)
    files = Files(ratings, photos, items, events)
    if generated:
        say("No files were given, so the diners, ratings and photos are all generated.")
        files = write_town(own / "town", diners)
    prepare(
        home,
        files,
        RatingOptions(opt.listed(criteria), scale, liked_from, read),
        PhotoOptions(backbone, None, scale, liked_from, read, allowed_hosts=allow_host or ()),
    )
    run(home, ports, generated)


def generate(folder: Path, diners: Diners = 150) -> None:
    """Write the generated town's files, as examples of what to import."""
    from palate_cli.demo.town import write_town

    if folder.exists() and any(folder.iterdir()):
        raise BadInput(f"{folder} is not empty; choose a new folder")
    write_town(folder, diners)
    print(f"Wrote generated ratings.csv, events.csv, photos.csv and items.csv to {folder}")
