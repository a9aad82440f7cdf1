"""Progress bars and tables. Their text is never read as markup."""

from collections.abc import Iterable, Sequence

import click
from rich import box
from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeElapsedColumn
from rich.table import Table
from rich.text import Text

from chartwork_grader.report.blocks import Block, Heading, as_markdown

_COLOURS = {"passed": "green", "failed": "red", "error": "yellow"}
_ROOMY = 100


def printable(text: str) -> str:
    """Text from a run folder or an agent can then send the terminal no command."""
    return "".join(char if char.isprintable() else "\ufffd" for char in text)


def progress_bar() -> Progress:
    console = Console(stderr=True)
    columns = BarColumn(), MofNCompleteColumn(), TimeElapsedColumn(), TextColumn("{task.description}", markup=False)
    return Progress(*columns, console=console, transient=True, disable=not console.is_terminal)


def print_table(columns: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    console = Console()
    width = console.width if console.is_terminal else 200
    is_narrow = width < _ROOMY and sum(len(column) + 3 for column in columns) > width
    table = Table(box=box.SIMPLE_HEAD, pad_edge=False, show_edge=False, collapse_padding=is_narrow)
    for column in columns:
        heading = printable(column).replace(" ", "\n") if is_narrow else printable(column)
        table.add_column(Text(heading), overflow="fold")
    for row in rows:
        table.add_row(*(Text(printable(str(cell)), _COLOURS.get(str(cell), "")) for cell in row))
    Console(width=width).print(table, "")


def print_blocks(blocks: Iterable[Block], *, markdown: bool = False) -> None:
    for block in blocks:
        if markdown:
            click.echo("\n".join(map(printable, as_markdown(block).split("\n"))) + "\n")
        elif isinstance(block, str):
            click.echo(printable(block) + "\n")
        elif isinstance(block, Heading):
            click.secho(printable(block.text) + "\n", bold=True)
        else:
            print_table(*block)
