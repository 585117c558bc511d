"""The commands that both services have."""

from collections.abc import Callable
from contextlib import nullcontext
from importlib import import_module
from typing import Annotated

import orjson
import typer

from palate.database.connection import Service
from palate.errors import UnusableModel
from palate.files.columns import ReadOptions
from palate.home import Home
from palate.importing.failed_imports import (
    TableName,
    failed_imports,
    record_outcome,
    recording_outcome,
)
from palate.progress import say
from palate.registry.freshness import is_current
from palate_cli.options import AsJson, File, RestoreDeleted, reading
from palate_cli.output import print_rows, validation_of


def _newest_format(service: Service) -> int:
    return int(import_module(f"palate_{service}.storage.codec").FORMAT)


def skips_training(home: Home, service: Service, if_changed: bool) -> bool:
    """Whether to skip training, because the version is pinned or the data is unchanged.

    It prints the reason. Neither is an error, so a nightly job does not fail.
    """
    if home.releases(service).is_pinned():
        print(f"Not trained: the version is pinned until `palate {service} unpin`")
    elif if_changed and is_current(home, service, _newest_format(service)):
        print("Not trained: nothing has changed since the served version")
    else:
        return False
    return True


def run_import(
    service: Service, table: TableName, read: ReadOptions, work: Callable[[Home], object]
) -> None:
    """Print the report that `work` gives. Unless it is a dry run, record whether it failed."""
    home = Home.open()
    with nullcontext() if read.dry_run else recording_outcome(home.database, service, table):
        report = work(home)
    print(report)


def service_commands(service: Service, summary: str) -> typer.Typer:
    app = typer.Typer(help=summary, no_args_is_help=True)

    @app.command("import-items")
    @reading()
    def items(
        options: ReadOptions,
        file: File,
        restore_deleted: RestoreDeleted = False,
        as_json: AsJson = False,
    ) -> None:
        """Import items' names, cities, tags, prices, coordinates, hours and chains."""
        from palate.items.importing import import_items

        def work(home: Home) -> object:
            report = import_items(home.database, service, file, options, restore_deleted)
            return orjson.dumps(report, option=orjson.OPT_INDENT_2).decode() if as_json else report

        run_import(service, "items", options, work)

    @app.command()
    def mark_import(
        table: TableName,
        failed: Annotated[str | None, typer.Option(metavar="CAUSE")] = None,
    ) -> None:
        """Clear a table's failed import from `status` and the metrics, or record one."""
        database = Home.open().database
        with database.read() as connection:
            is_recorded = table in failed_imports(connection, service)
        if not (failed and is_recorded):  # the import's own cause says more
            record_outcome(database, service, table, failed)

    @app.command()
    def versions() -> None:
        """List the releases, oldest first; * marks the current one."""
        releases = Home.open().releases(service)
        history = releases.history()
        rows = [["", "Release", "Version", "Action", "Time (UTC)", "Validation"]]
        for release in history:
            try:
                figures = validation_of(releases.manifest(release.version))
            except UnusableModel as error:
                figures = str(error)
            mark, when = "*" * (release is history[-1]), f"{release.created_at:%Y-%m-%d %H:%M}"
            rows.append([mark, str(release.number), release.version, release.action, when, figures])
        print_rows(rows)

    @app.command()
    def rollback() -> None:
        """Return to the version before the current one."""
        releases = Home.open().releases(service, _newest_format(service))
        print(f"Rolled back to {releases.rollback().version}")
        if not releases.is_pinned():
            say(f"The next training will replace it, unless you run `palate {service} pin`")

    @app.command()
    def pin() -> None:
        """Keep training from replacing the current version."""
        print(f"Pinned {Home.open().releases(service).pin().version}")

    @app.command()
    def unpin() -> None:
        """Let training publish again."""
        Home.open().releases(service).unpin()
        print("Unpinned")

    return app
