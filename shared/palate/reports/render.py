"""Sections as terminal tables, or as a page that needs no other file."""

import base64
from collections.abc import Sequence

from jinja2 import Environment, PackageLoader
from rich.console import Console
from rich.table import Table

from palate.reports import Section


def print_sections(sections: Sequence[Section]) -> None:
    console = Console(markup=False, highlight=False, emoji=False)
    if not console.is_terminal:
        console.width = 160
    for section in filter(lambda section: not section.strips, sections):
        console.print(section.title, style="bold")
        console.print(section.note)
        if section.rows:
            table = Table(*section.rows[0], box=None, pad_edge=False)
            for row in section.rows[1:]:
                table.add_row(*row)
            console.print(table)
        console.print()


def render_page(title: str, sections: Sequence[Section]) -> str:
    environment = Environment(loader=PackageLoader("palate.reports", "."), autoescape=True)
    environment.filters["base64"] = lambda content: base64.b64encode(content).decode()
    return environment.get_template("page.html").render(title=title, sections=sections)
