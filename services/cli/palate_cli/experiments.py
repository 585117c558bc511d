"""`palate experiments …`"""

import time
from typing import Annotated

import typer

from palate.database.connection import Service
from palate.experiments import storage
from palate.home import Home
from palate.limits import DAY_SECONDS
from palate_cli import options as opt
from palate_cli.output import chosen_methods, print_evaluation, print_rows

app = typer.Typer(help="Split users between two methods, and compare them.", no_args_is_help=True)


@app.command()
def start(
    name: str,
    service: Annotated[Service, typer.Option()],
    methods: Annotated[str, typer.Option(metavar="A,B", help="Such as blend,most-liked")],
) -> None:
    """From now on, each user gets one of two methods wherever the caller names none."""
    home, named = Home.open(), opt.listed(methods) or []
    (_check_criteria if service == "criteria" else _check_photos)(home, methods)
    storage.start_experiment(home.database, name, service, named)
    print(f"Started {name}. Send views, clicks and bookings as events, each with its answer_id")


def _check_criteria(home: Home, methods: str) -> None:
    """Refuse a method that the served model cannot use, since it would fail half of the users."""
    from palate_criteria.methods import METHODS
    from palate_criteria.serving import lists
    from palate_criteria.serving.replica import criteria_replica

    chosen, index = chosen_methods(METHODS, methods), criteria_replica(home).snapshot()
    lists.check_methods(index, chosen)


def _check_photos(_: Home, methods: str) -> None:
    from palate_photos.models.heads import METHODS
    from palate_photos.serving.explanations import PERSONAL

    chosen_methods(dict.fromkeys([PERSONAL, "cover", *METHODS]), methods)


@app.command("list")
def list_experiments() -> None:
    """List the experiments, oldest first."""
    from palate.files.dates import as_iso

    rows = [["Name", "Service", "Methods", "Started", "Stopped"]]
    with Home.open().database.read() as connection:
        for own in storage.read_experiments(connection).values():
            stopped = as_iso(round(own.stopped_at)) if own.stopped_at else "running"
            started = as_iso(round(own.started_at))
            rows.append([own.name, own.service, ",".join(own.methods), started, stopped])
    print_rows(rows)


@app.command()
def stop(name: str) -> None:
    """Give everyone the default method again."""
    storage.stop_experiment(Home.open().database, name)
    print(f"Stopped {name}")


@app.command()
def report(name: str, as_json: opt.AsJson = False, report: opt.Report = None) -> None:
    """Clicks and bookings for each view, and the winner once the evidence is enough."""
    from palate.experiments.report import sections, summarise
    from palate_criteria.storage.events import tally_quoting

    home = Home.open()
    # Older views have expired, so their bookings must not count either.
    now, window_days = time.time(), home.settings.view_days
    since = now - window_days * DAY_SECONDS
    with home.database.read() as connection:
        experiment = storage.experiment_named(connection, name)
        tallies = tally_quoting(connection, experiment.mark, since, experiment.stopped_at)
        days = (now - experiment.started_at) / DAY_SECONDS
        summary = summarise(experiment, tallies, days, window_days)
    report = report or home.settings.home / "reports" / f"experiment-{name}.html"
    print_evaluation(f"Palate: {name}", summary, sections(summary), as_json, report)
