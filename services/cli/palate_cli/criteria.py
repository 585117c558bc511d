"""`palate criteria …`"""

from pathlib import Path
from typing import Annotated, Literal

from typer import Option

from palate import limits
from palate.files.columns import ReadOptions
from palate.home import Home
from palate_cli import options as opt
from palate_cli.output import chosen_methods, print_evaluation, print_published
from palate_cli.service import run_import, service_commands, skips_training

app = service_commands("criteria", "Rank restaurants from ratings and events.")

Distance = Annotated[Literal["euclidean", "manhattan"], Option()]
Optimiser = Annotated[
    Literal["alternating", "single-swarm"], Option(help="single-swarm is the paper's")
]


@app.command("import")
@opt.reading()
def import_file(
    read: ReadOptions,
    file: opt.File,
    criteria: opt.Criteria = None,
    scale: opt.Scale = None,
    liked_from: opt.LikedFrom = None,
    restore_deleted: opt.RestoreDeleted = False,
    sync: opt.SyncName = None,
    force: opt.ForceSync = False,
) -> None:
    """Import ratings: all of the file or none of it."""
    from palate.importing.syncing import Sync
    from palate_criteria.ingest.importing import import_ratings
    from palate_criteria.ingest.rating_file import RatingOptions

    def work(home: Home) -> object:
        synced, names = None if sync is None else Sync(sync, force), opt.listed(criteria)
        options = RatingOptions(names, scale, liked_from, read, restore_deleted, synced)
        return import_ratings(home.database, file, options)

    run_import("criteria", "ratings", read, work)


@app.command("import-events")
@opt.reading()
def import_event_file(
    read: ReadOptions,
    file: opt.File,
    restore_deleted: opt.RestoreDeleted = False,
) -> None:
    """Import views, clicks, saves, bookings and visits: all of the file or none of it."""
    from palate_criteria.ingest.event_import import import_events

    def work(home: Home) -> object:
        return import_events(home.database, file, read, restore_deleted)

    run_import("criteria", "events", read, work)


@app.command()
def drop_criterion(name: str) -> None:
    """Stop using a criterion that was taken by mistake, from the next training."""
    from palate_criteria.storage import schema

    with Home.open().database.write("criteria") as write:
        left = schema.drop_criterion(write, name).criteria
    print(f"Dropped {name}, from the next training. That leaves {', '.join(left) or 'none'}")


@app.command()
def train(
    seed: opt.Seed = 0,
    force: opt.Force = False,
    if_changed: opt.IfChanged = False,
    retune: opt.Retune = False,
    distance: Distance = "euclidean",
    optimiser: Optimiser = "alternating",
    learning_rate: opt.LearningRate = None,
) -> None:
    """Train and publish a model. The settings are tuned when the data calls for it."""
    if skips_training(home := Home.open(), "criteria", if_changed and not retune):
        return
    from palate_criteria.training import publish
    from palate_criteria.training.fit import TrainOptions

    options = TrainOptions(
        seed=seed, distance=distance, optimiser=optimiser, learning_rate=learning_rate
    )
    print_published(publish.train(home, options, force, retune))


@app.command()
def evaluate(
    as_json: opt.AsJson = False,
    report: opt.Report = None,
    methods: opt.Methods = None,
    seed: opt.Seed = 0,
    distance: Distance = "euclidean",
    optimiser: Optimiser = "alternating",
    paper_discount: Annotated[
        bool, Option("--paper-discount", help="Discount by 1/max(1, log2 rank)")
    ] = False,
) -> None:
    """Compare the methods on held-out data: the latest, or else five folds."""
    from palate.ndcg import DISCOUNTS, PAPER_DISCOUNTS
    from palate_criteria.evaluation.methods import EVALUATED
    from palate_criteria.evaluation.protocol import cross_validate
    from palate_criteria.evaluation.report import sections, summarise
    from palate_criteria.storage.dataset import Dataset
    from palate_criteria.training.fit import TrainOptions

    home, chosen = Home.open(), chosen_methods(EVALUATED, methods)
    data = Dataset.read(home.database)
    options = TrainOptions(seed=seed, distance=distance, optimiser=optimiser)
    discounts = PAPER_DISCOUNTS if paper_discount else DISCOUNTS
    outcome = cross_validate(
        data.feedback, data.places, chosen, options, discounts, with_tradeoff=True
    )
    summary = summarise(data, outcome)
    report = report or home.settings.home / "reports" / "criteria.html"
    print_evaluation("Palate: ranking restaurants", summary, sections(summary), as_json, report)


@app.command()
def export(
    output: opt.Output,
    limit: Annotated[int, Option(min=1, max=limits.RESULTS)] = 10,
    users: Annotated[Path | None, Option(help="A table of user_id; default: everyone")] = None,
    columns: opt.Columns = None,
) -> None:
    """Write users' recommendations, with names and reasons."""
    from palate_criteria.serving.exporting import export_recommendations

    count = export_recommendations(Home.open(), output, limit, users, opt.read_options(columns))
    print(f"Wrote {count} rows to {output}")


@app.command()
def serve(host: opt.Host = "127.0.0.1", port: opt.Port = 8002, no_auth: opt.NoAuth = False) -> None:
    """Serve the published model over HTTP."""
    from palate.web.server import running
    from palate_criteria.api import create_app

    running.check_binding(host, not no_auth)
    running.serve(create_app(auth=not no_auth), host, port)
