"""The commands that both services have."""

from importlib import import_module

import typer

from palate.database.connection import Service
from palate.database.item_import import import_items
from palate.errors import UnusableModel
from palate.files.columns import ReadOptions
from palate.home import Home
from palate.registry.releases import Releases
from palate_cli.options import File, RestoreDeleted, reading
from palate_cli.output import print_rows, validation_of


def service_commands(service: Service, summary: str) -> typer.Typer:
    app = typer.Typer(help=summary, no_args_is_help=True)

    @app.command("import-items")
    @reading()
    def items(options: ReadOptions, file: File, restore_deleted: RestoreDeleted = False) -> None:
        """Import items' names, cities, tags, prices and coordinates."""
        print(import_items(Home.open().database, service, file, options, restore_deleted))

    @app.command()
    def versions() -> None:
        """List the releases, oldest first; * marks the current one."""
        releases = Releases(Home.open().store, service)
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
        newest_format = import_module(f"palate_{service}.storage.codec").FORMAT
        release = Releases(Home.open().store, service, newest_format).rollback()
        print(f"Rolled back to {release.version}")

    return app
