"""Fitting any error to a screen. Its lists are shortened, and --verbose shows them whole."""

import re
from itertools import groupby
from typing import IO, Any

import click

from lerobot_port.advice import some
from lerobot_port.cli.printing import MORE, held_back, is_verbose, verbose
from lerobot_port.cli.wrapping import SCREEN_LINES, harmless, screen_width, wrap
from lerobot_port.errors import PortError

_LIMITS = (24, 16, 12, 8, 6, 4, 3, 2, 1)
_CODE_OR_NAMES = re.compile(r"`[^`]*`|^ *lerobot-port .*|(?<![^\s(\[])(?:[^\s,`]++, )++[^\s,`]*[^\s,`.;:)\]]", re.M)
_FEWEST_NAMES = 6
_NESTED = "\n    "  # A line that is indented twice goes on with the item above it.
_ITEM = re.compile(r"\n(?!    )")


class Refusal(click.ClickException):
    """An error whose `message` is whole, and which is shown fitted."""

    def __init__(self, error: PortError) -> None:
        super().__init__(str(error))
        details = "\n".join(getattr(error, "__notes__", ()))
        self._shown = fitted(f"Error: {error.problem}", error.remedy, details) + (f"\n{MORE}" if held_back() else "")

    def show(self, file: IO[Any] | None = None) -> None:
        click.echo(self._shown, file, err=True)


def fitted(problem: str, remedy: str, details: str = "", room: int = SCREEN_LINES - 1) -> str:
    """Return a problem and its remedy in `room` lines. Nothing but a long list is ever cut from the remedy."""
    problem, remedy, width = harmless(problem), harmless(remedy), screen_width()
    if is_verbose():
        return "\n".join(wrap("\n".join(filter(None, (problem, harmless(details), remedy))), width))
    for most in _LIMITS:
        short = _shortened(problem, most), _shortened(remedy, max(most, _FEWEST_NAMES))
        above, below = (wrap(text, width) if text else [] for text in short)
        if len(above) + len(below) <= room:
            break
    kept = above[: max(room - len(below), 4)]
    if details or short != (problem, remedy) or kept != above:
        verbose()
    return "\n".join([*kept, *below])


def _shortened(text: str, most: int) -> str:
    return _CODE_OR_NAMES.sub(lambda found: _fewer_names(found[0], max(most, _FEWEST_NAMES)), _fewer_items(text, most))


def _fewer_names(text: str, most: int) -> str:
    names = text.split(", ")
    if text.lstrip().startswith(("`", "lerobot-port ")) or len(names) <= most + 1:
        return text
    return some(names, most)


def _fewer_items(text: str, most: int) -> str:
    """Keep the first few of each run of indented lines, and do the same within each of those."""
    lines = []
    for indented, run in groupby(_ITEM.split(text), lambda line: line.startswith("  ")):
        items = list(run)
        kept = items[:most] if indented and len(items) > most + 1 else items
        for first, _, rest in (item.partition(_NESTED) for item in kept):
            inner = rest and "\n" + _fewer_items(rest.replace(_NESTED, "\n"), most)
            lines.append(first + inner.replace("\n", _NESTED))
        if len(kept) < len(items):
            lines.append(f"  and {len(items) - most:,} more")
    return "\n".join(lines)
