"""Pieces of messages: the commands that they suggest, and lists and causes that are cut short."""

import re
import shlex
from collections.abc import Sequence


def command(*words: object) -> str:
    """Return a lerobot-port command, in backticks, that a shell runs as printed."""
    return f"`lerobot-port {shlex.join(map(str, words))}`"


def naming(text: str, dataset: object) -> str:
    """Put the dataset's path in the commands of a receipt's text, which call it IN so as to hold no path."""
    return re.sub(r"(?<=`lerobot-port )(\w+) IN\b", lambda found: f"{found[1]} {shlex.quote(str(dataset))}", text)


def some(items: Sequence[object], most: int = 3) -> str:
    """Name the first few and count the others: "a, b, c and 9 more"."""
    return ", ".join(map(str, items[:most])) + (f" and {len(items) - most:,} more" if len(items) > most else "")


def first_line(error: Exception) -> str:
    """Return the start of a library's error, whose whole text may fill a screen."""
    return (str(error).strip() or type(error).__name__).splitlines()[0]
