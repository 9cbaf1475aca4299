"""The arguments that commands share, and the checks that come before click parses them."""

from collections import Counter
from collections.abc import Callable, Sequence
from functools import reduce
from pathlib import Path
from typing import Any

import click

from lerobot_port.errors import MAX_QUARANTINED, OptionError
from lerobot_port.redaction import is_url, without_logins

_MAY_HOLD_A_URL = {"--join", "--not-in", "--reason", "--root", "--source"}


class _PathOrUrl(click.Path):
    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        """Leave a URL as text, since pathlib would drop one of its slashes."""
        return value if isinstance(value, str) and is_url(value) else super().convert(value, param, ctx)


PATH = _PathOrUrl(path_type=Path)
dataset_argument = click.argument("dataset", metavar="IN", type=PATH)
workers_option = click.option("--workers", type=click.IntRange(min=1), help="Processes to use. [default: one per core]")
licence_option = click.option(
    "--licence", "--license", "licence", metavar="ID", help="State that this is your own recording, under this licence."
)
link_option = click.option(
    "--link",
    is_flag=True,
    help="Share unchanged video files with the input by hard links. Editing one in place then changes both.",
)


def option_group(*options: Callable[[Any], Any]) -> Callable[[Any], Any]:
    """Return one decorator that adds all these options, in order."""
    return lambda command: reduce(lambda function, option: option(function), reversed(options), command)


max_quarantined_option = click.option(
    "--max-quarantined",
    type=click.FloatRange(0, 1),
    default=MAX_QUARANTINED,
    show_default=True,
    help="Fail if a larger share is quarantined.",
)
skip_frame_check_option = click.option(
    "--skip-frame-check", is_flag=True, help="Where a source's video is copied, do not decode it all to find damage."
)
cameras_option = click.option("--cameras", metavar="A,B|none", multiple=True, help="Which to keep. [default: all]")
deriving_options = option_group(
    cameras_option,
    skip_frame_check_option,
    max_quarantined_option,
    link_option,
    workers_option,
)


def one_of(*values: str) -> "click.Choice[str]":
    return click.Choice(list(map(str, values)), case_sensitive=False)


def refuse_secret_urls(command: click.Command, words: Sequence[str]) -> None:
    """Stop a URL with a password before an option that expects something else splits it and repeats the pieces."""
    options = [each for each in command.params if isinstance(each, click.Option) and not each.is_flag]
    guarded = {name for option in options for name in option.opts} - _MAY_HOLD_A_URL
    for word, following in zip(words, [*words[1:], ""], strict=False):
        name, joined, value = word.partition("=")
        value = value if joined else following
        if name in guarded and "://" in value and without_logins(value) != value:
            raise OptionError(f"{name} takes no URL.", f"`lerobot-port {command.name} --help` says what it takes.")


def refuse_repeats(command: click.Command, parent: click.Context, arguments: list[str]) -> None:
    """Refuse an option that takes one value and was given several, of which click would keep only the last."""
    context = click.Context(command, parent, command.name, resilient_parsing=True)
    _, _, given = command.make_parser(context).parse_args(list(arguments))
    for option, count in Counter(given).items():
        if count > 1 and isinstance(option, click.Option) and not (option.multiple or option.is_flag):
            raise click.UsageError(
                f"{max(option.opts, key=len)} takes one value, but was given {count} times.", context
            )
