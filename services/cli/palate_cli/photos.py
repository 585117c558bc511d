"""`palate photos …`"""

from pathlib import Path
from typing import Annotated

from typer import Option

from palate.files.columns import ReadOptions
from palate.home import Home
from palate_cli import options as opt
from palate_cli.output import chosen_methods, print_evaluation, print_published
from palate_cli.service import run_import, service_commands, skips_training

app = service_commands("photos", "Pick the photo that best explains a restaurant.")

Epochs = Annotated[int | None, Option(min=1, help="ELVis's; default: by the size of the data")]


@app.command("import")
@opt.reading()
def import_file(
    read: ReadOptions,
    file: opt.File,
    backbone: opt.Backbone = None,
    precision: opt.Precision = None,
    scale: opt.Scale = None,
    liked_from: opt.LikedFrom = None,
    restore_deleted: opt.RestoreDeleted = False,
    allow_host: opt.AllowHost = None,
    sync: opt.SyncName = None,
    force: opt.ForceSync = False,
) -> None:
    """Import photos from image files, addresses or vectors. A stopped import resumes."""
    from palate.importing.syncing import Sync
    from palate_photos.ingest.importing import PhotoOptions, import_photos

    def work(home: Home) -> object:
        options = PhotoOptions(
            backbone=backbone,
            precision=precision,
            scale=scale,
            liked_from=liked_from,
            read=read,
            restore_deleted=restore_deleted,
            allowed_hosts=allow_host or (),
            sync=None if sync is None else Sync(sync, force),
        )
        return import_photos(home, file, options)

    run_import("photos", "photos", read, work)


@app.command()
def train(
    seed: opt.Seed = 0,
    force: opt.Force = False,
    if_changed: opt.IfChanged = False,
    retune: opt.Retune = False,
    epochs: Epochs = None,
    learning_rate: opt.LearningRate = None,
    paper_sampling: Annotated[
        bool, Option("--paper-sampling", help="Draw ELVis's negatives once, from all photos")
    ] = False,
) -> None:
    """Train ELVis, taste and the heads that label photos, and publish them as one version."""
    if skips_training(home := Home.open(), "photos", if_changed and not retune):
        return
    from palate_photos.training import publish

    options = publish.TrainOptions(
        seed=seed, epochs=epochs, learning_rate=learning_rate, paper_sampling=paper_sampling
    )
    manifest = publish.train(home, options, force, retune)
    print_published(manifest)
    print(f"Default method: {manifest.settings['default_method']}")


@app.command()
def evaluate(
    as_json: opt.AsJson = False,
    report: opt.Report = None,
    methods: opt.Methods = None,
    seed: opt.Seed = 0,
    splits: Annotated[int, Option(min=1, help="Unless a split column fixes one")] = 5,
    epochs: Epochs = None,
    paper: Annotated[
        bool, Option("--paper", help="The paper's ELVis: content only, its sampling, 100 epochs")
    ] = False,
) -> None:
    """Compare the methods on held-out reviews."""
    from palate_photos.evaluation import protocol
    from palate_photos.evaluation.methods import EVALUATED, learned
    from palate_photos.evaluation.report import samples, sections, summarise
    from palate_photos.storage.dataset import Dataset
    from palate_photos.training.labelling import with_quality
    from palate_photos.training.tuning import default_settings, torch_device

    home = Home.open()
    chosen = chosen_methods(EVALUATED | ({"elvis": learned.paper_elvis} if paper else {}), methods)
    data = Dataset.read(home.database)
    device = torch_device(home.settings)
    if chosen.keys() & {"taste", "elvis"}:
        data = with_quality(home, data)
    settings = default_settings(len(data.photos), device, seed, epochs)
    labels = [photo.split for photo in data.rows]
    if "test" in labels:
        test_splits = [protocol.fixed_split(data.photos, labels, seed)]
    else:
        test_splits = list(protocol.random_splits(data.photos, splits, seed))
    outcome = protocol.evaluate(test_splits, chosen, settings)
    summary = summarise(outcome)
    parts = [*sections(summary), samples(data, home.store, test_splits[-1], outcome)]
    report = report or home.settings.home / "reports" / "photos.html"
    print_evaluation("Palate: explaining with photos", summary, parts, as_json, report)


@app.command()
def export(
    output: opt.Output,
    pairs: Annotated[
        Path, Option(help="A table of user_id and item_id, such as a criteria export")
    ],
    skip_low_rated: Annotated[bool, Option("--skip-low-rated/--keep-low-rated")] = True,
    skip_unfit: Annotated[bool, Option("--skip-unfit/--keep-unfit")] = True,
    link_days: Annotated[
        int | None, Option(min=1, max=3_650, help="Add image links that last this long")
    ] = None,
    columns: opt.Columns = None,
) -> None:
    """Write the explaining photo for each user and item."""
    from palate_photos.serving.exporting import export_explanations
    from palate_photos.serving.fitness import Eligibility

    eligibility = Eligibility(skip_unfit, skip_low_rated)
    count = export_explanations(
        Home.open(), output, pairs, opt.read_options(columns), eligibility, link_days
    )
    print(f"Wrote {count} rows to {output}")


@app.command()
def serve(host: opt.Host = "127.0.0.1", port: opt.Port = 8001, no_auth: opt.NoAuth = False) -> None:
    """Serve the published model, and the owners' dashboard, over HTTP."""
    from palate.web.server import running
    from palate_photos.api import create_app

    running.check_binding(host, not no_auth)
    running.serve(create_app(auth=not no_auth), host, port)
