"""How commands show their results: the answer first, on one screen, and the rest under --verbose."""

import io
import json
import sys
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import wraps
from itertools import accumulate
from typing import Any

import click

import lerobot_port
from lerobot_port import advice
from lerobot_port.cli.helping import TopicalCommand
from lerobot_port.cli.wrapping import SCREEN_LINES, harmless, screen_width, words, wrap

MORE = "--verbose shows the rest."
_GAP = 2
_NARROWEST_PROSE = 24


@dataclass
class _Screen:
    """What the running command has been asked to show, and has shown."""

    verbose: bool = False
    held_back: bool = False
    lines: int = 0


def _screen() -> _Screen:
    context = click.get_current_context(silent=True)
    return context.find_root().ensure_object(_Screen) if context else _Screen(verbose=True)


def subcommand(
    exit_status: Callable[[Any], int] = lambda result: 0, run: Callable[..., object] | None = None
) -> Callable[[Callable[..., None]], click.Command]:
    """Make a command that passes its arguments to the public function of the same name, or else to `run`.

    The decorated function only prints. It is given the result and the arguments, unless --json is asked for.
    """

    def decorate(show: Callable[..., None]) -> click.Command:
        @wraps(show)
        def call(as_json: bool, verbose: bool, **arguments: object) -> None:
            _screen().verbose = verbose
            result = (run or getattr(lerobot_port, show.__name__))(**arguments)
            if as_json:
                click.echo(json.dumps(result, indent=2, default=str))
            else:
                show(result, **arguments)
                if held_back():
                    say(MORE)
            if status := exit_status(result):
                sys.exit(status)

        json_option = click.option("--json", "as_json", is_flag=True, help="Print the whole result as JSON.")
        verbose_option = click.option("-v", "--verbose", is_flag=True, help="Print what does not fit on a screen too.")
        return json_option(verbose_option(click.command(cls=TopicalCommand)(call)))

    return decorate


def is_verbose() -> bool:
    return _screen().verbose


def held_back() -> bool:
    return _screen().held_back


def verbose() -> bool:
    """Whether to print a detail. Ask only if there is one: after a no, the output ends by offering --verbose."""
    _screen().held_back = not is_verbose()
    return is_verbose()


def some(names: Iterable[object], most: int = 4) -> str:
    """Join the first few names and count the others. Under --verbose, join them all."""
    listed = list(map(str, names))
    return ", ".join(listed) if len(listed) <= most or verbose() else advice.some(listed, most)


def say(text: str = "", indent: int = 0) -> None:
    """Print prose, wrapped to the screen. A path or a command stays on one line."""
    _print(wrap(harmless(text), screen_width(), indent))


def print_table(
    rows: Iterable[Sequence[object]],
    indent: int = 0,
    *,
    header: Sequence[str] = (),
    most: int | None = None,
    spare: int | None = None,
) -> None:
    """Print left-aligned columns, which wrap between words.

    Rows are left for --verbose past the first `most`, or once only `spare` lines of the screen would remain.
    """
    listed, head = list(rows), [header] if header else []
    if not listed:
        return
    count = len(listed) if most is None or len(listed) <= most + 1 or is_verbose() else most
    cells = _wrapped([*head, *listed[:count]], screen_width() - indent)
    if spare is not None and not is_verbose():
        room = SCREEN_LINES - _screen().lines - spare - 1  # One line offers --verbose.
        ends = list(accumulate(max(map(len, row)) for row in cells))
        if ends[-1] > room:
            count = max(sum(end < room for end in ends) - len(head), 0)
    if count:
        lines = [" " * indent + line.rstrip() for line in _aligned(cells[: len(head) + count])]
        _print([click.style(line, bold=True) if head and not number else line for number, line in enumerate(lines)])
    if count < len(listed) and not verbose() and count:
        say(f"and {len(listed) - count:,} more", indent)


def _print(lines: Sequence[str]) -> None:
    _screen().lines += len(lines)
    click.echo("\n".join(lines))


def _wrapped(rows: Sequence[Sequence[object]], room: int) -> list[list[list[str]]]:
    """Return each cell as lines. This is not left to rich, which would cut a command or a long name."""
    cells = [[harmless(str(cell)) for cell in row] for row in rows]
    widths = _widths(list(zip(*cells, strict=True)), room)
    return [[wrap(cell, width) for cell, width in zip(row, widths, strict=True)] for row in cells]


def _aligned(rows: Sequence[Sequence[Sequence[str]]]) -> list[str]:
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    table = Table.grid(padding=(0, _GAP, 0, 0))
    for row in rows:
        table.add_row(*(Text("\n".join(cell)) for cell in row))
    Console(file=(text := io.StringIO()), width=sys.maxsize, color_system=None).print(table)
    return text.getvalue().splitlines()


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
