"""How commands show their results: the answer first, on one screen, and the rest under --verbose."""

import io
import json
import sys
from collections.abc import Callable, Iterable, Sequence
from functools import wraps
from typing import Any

import click

import lerobot_port
from lerobot_port.cli.wrapping import harmless, screen_width, words, wrap

_VERBOSE, _HELD_BACK = "lerobot_port.verbose", "lerobot_port.held_back"
_GAP = 2
_NARROWEST_PROSE = 24


def subcommand(
    exit_status: Callable[[Any], int] = lambda result: 0, run: Callable[..., object] | None = None
) -> Callable[[Callable[..., None]], click.Command]:
    """Make a command that passes its arguments to the public function of the same name, or else to `run`.

    The decorated function only prints. It is given the result and the arguments, unless --json is asked for.
    """

    def decorate(show: Callable[..., None]) -> click.Command:
        @wraps(show)
        def call(as_json: bool, verbose: bool, **arguments: object) -> None:
            click.get_current_context().meta[_VERBOSE] = verbose
            result = (run or getattr(lerobot_port, show.__name__))(**arguments)
            if as_json:
                click.echo(json.dumps(result, indent=2, default=str))
            else:
                show(result, **arguments)
                if note := held_back():
                    say(note)
            if status := exit_status(result):
                sys.exit(status)

        json_option = click.option("--json", "as_json", is_flag=True, help="Print the whole result as JSON.")
        verbose_option = click.option("-v", "--verbose", is_flag=True, help="Print what does not fit on a screen too.")
        return json_option(verbose_option(click.command(call)))

    return decorate


def verbose() -> bool:
    """Whether to print a detail. Ask only if there is one: after a no, the output ends by offering --verbose."""
    meta = click.get_current_context().meta
    meta[_HELD_BACK] = not meta.get(_VERBOSE)
    return not meta[_HELD_BACK]


def held_back() -> str:
    """Return the offer of --verbose, if anything was left out."""
    return "--verbose shows the rest." if click.get_current_context().meta.get(_HELD_BACK) else ""


def some(names: Iterable[object], most: int = 4) -> str:
    """Join the first few names and count the others. Under --verbose, join them all."""
    listed = list(map(str, names))
    if len(listed) <= most or verbose():
        return ", ".join(listed)
    return f"{', '.join(listed[:most])} and {len(listed) - most:,} more"


def say(text: str = "", indent: int = 0) -> None:
    """Print prose, wrapped to the screen. A path or a command stays on one line."""
    click.echo("\n".join(wrap(harmless(text), screen_width(), indent)))


def print_table(
    rows: Iterable[Sequence[object]], indent: int = 0, *, header: Sequence[str] = (), most: int | None = None
) -> None:
    """Print left-aligned columns, which wrap between words. Rows past the first `most` are left for --verbose."""
    listed = list(rows)
    shown = listed if most is None or len(listed) <= most + 1 or verbose() else listed[:most]
    if shown:
        cells = [[harmless(str(cell)) for cell in row] for row in ([header] if header else []) + shown]
        for number, line in enumerate(_laid_out(cells, screen_width() - indent)):
            click.secho(" " * indent + line.rstrip(), bold=True if header and not number else None)
    if len(shown) < len(listed):
        say(f"and {len(listed) - len(shown):,} more", indent)


def _laid_out(rows: Sequence[Sequence[str]], room: int) -> list[str]:
    """Return a table's lines. rich aligns the cells but does not wrap them, since it would cut a command or a name."""
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    widths = _widths(list(zip(*rows, strict=True)), room)
    table = Table.grid(padding=(0, _GAP, 0, 0))
    for row in rows:
        table.add_row(*(Text("\n".join(wrap(cell, width))) for cell, width in zip(row, widths, strict=True)))
    Console(file=(lines := io.StringIO()), width=sys.maxsize, color_system=None).print(table)
    return lines.getvalue().splitlines()


def _widths(columns: Sequence[Sequence[str]], room: int) -> list[int]:
    """Narrow the widest columns until all fit. Only the last may become narrower than its longest word."""
    widths = [min(room, max(len(line) for cell in column for line in cell.split("\n"))) for column in columns]
    floors = [max(len(word) for cell in column for word in words(cell) or [""]) for column in columns[:-1]]
    floors.append(_NARROWEST_PROSE)
    while sum(widths) + _GAP * (len(widths) - 1) > room:
        if not (loose := [index for index, floor in enumerate(floors) if widths[index] > floor]):
            break
        widths[max(loose, key=widths.__getitem__)] -= 1
    return widths
