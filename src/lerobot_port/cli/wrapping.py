"""Fitting text to the screen, without cutting anything that a user may paste."""

import os
import re
import shutil

from lerobot_port.redaction import without_logins

SCREEN_LINES = 24
_WIDEST = 100
# Control characters, and those that reverse the direction of the text that follows.
_CONTROLS = re.compile(r"[\x00-\x09\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]")
# Code in backticks, a bare command up to the line's end, or an option with its value counts as one word.
_WORD = re.compile(
    r"(?:^|(?<=: ))lerobot-port [a-z]+ .*[^.]$"
    r"|(?:`[^`]*`|(?<!\S)--[a-z-]+ (?!--)(?:'[^']*')?|\[\d+, |\S)+"
)


def screen_width() -> int:
    """Return $COLUMNS if it is set, and else the terminal's width up to 100. A pipe gets 100."""
    columns = shutil.get_terminal_size((_WIDEST, 24)).columns
    return columns if "COLUMNS" in os.environ else min(columns, _WIDEST)


def harmless(text: str) -> str:
    """Return text, which may come from a dataset, with nothing that a terminal would act on and no URL's login."""
    return _CONTROLS.sub(" ", without_logins(text)).encode(errors="replace").decode()


def words(line: str) -> list[str]:
    return _WORD.findall(line.strip())


def wrap(text: str, width: int, indent: int = 0) -> list[str]:
    """Break each line between words, keeping its indent. An item of a list hangs under its first word."""
    lines = []
    for given in text.split("\n"):
        line = " " * indent + given if given else ""
        if len(line) > width and (pieces := words(line)):
            margin = " " * (len(line) - len(line.lstrip()))
            line = margin + pieces[0]
            margin += "  " if pieces[0] == "-" else ""
            for word in pieces[1:]:
                if len(line) + 1 + len(word) > width:
                    lines.append(line)
                    line = margin + word
                else:
                    line += " " + word
        lines.append(line)
    return lines
