"""Reads suggestions out of printed text, as a user does, and runs the command line in this process."""

import re
import shlex
from dataclasses import dataclass

import click
from click.testing import CliRunner

from lerobot_port.cli import commands
from lerobot_port.cli.printing import MORE
from lerobot_port.errors import PortError

_CONTEXT = click.Context(commands)
VERBS = commands.list_commands(_CONTEXT)
_OPTIONS_OF = {
    verb: {name: option for option in commands.get_command(_CONTEXT, verb).params for name in option.opts}
    for verb in VERBS
}
OPTIONS = {name for options in _OPTIONS_OF.values() for name in options if name.startswith("--")}
_FLAGS = {name for options in _OPTIONS_OF.values() for name in options if getattr(options[name], "is_flag", False)}

_COMMAND = re.compile(r"`lerobot-port ([^`]+)`|(?:^\s*|: )lerobot-port (.+)$", re.MULTILINE)
_OPTION = re.compile(r"(?<![\w-])(--[a-z][a-z-]*)(?: (?!--)('[^']*'|[^\s`)]+))?")
_ALTERNATIVES = re.compile(r"(?<=[.;])\s+|\n|, or\b| or (?=--)|(?<=`), ")
_DROPS = r"(?i)(?:leave out|drop|without|in place of|remove) {0}(?![\w-])|leave {0} out"
_PROSE = re.compile(r"a|and|can|file|from|gives|if|in|is|keeps|names|of|or|out|takes|that|the|to|too|which|with")


@dataclass(frozen=True)
class Printed:
    exit_code: int
    text: str
    remedy: str | None  # the part of the text that advises, if the command ended in an error


def run(words):
    """An exception that would reach the user as a traceback is raised."""
    one_process = ["--workers", "1"] if "--workers" in _OPTIONS_OF[words[0]] and "--workers" not in words else []
    result = CliRunner().invoke(commands, [*words, *one_process], standalone_mode=False)
    error = result.exception
    if isinstance(error, click.ClickException):
        problem = error.__cause__.problem if isinstance(error.__cause__, PortError) else ""
        message = error.format_message()
        return Printed(error.exit_code, f"{result.output}Error: {message}", message.removeprefix(problem).strip())
    if error and not isinstance(error, SystemExit):
        raise error
    return Printed(result.exit_code, result.output, None)


def commands_in(text):
    """Each lerobot-port command, as the words after the program's name."""
    found = dict.fromkeys(quoted or bare for quoted, bare in _COMMAND.findall(text))
    return [words for words in map(shlex.split, found) if words[0] in VERBS]


def changes_in(text):
    """Each alternative among the options suggested: an option's value, None if it names none, or False to drop it."""
    alternatives = []
    text = re.sub(r"([Ll]eave out) (--\S+) or (?=--)", r"\1 \2; \1 ", _COMMAND.sub("", text.replace(MORE, "")))
    for clause in _ALTERNATIVES.split(text):
        change = {}
        for name, value in _OPTION.findall(clause):
            if name not in OPTIONS:
                continue
            listed = re.search(rf"{name} with one of: ([^\s,]+)", clause)
            value = (listed[1] if listed else value).rstrip(".,;:")
            if re.search(_DROPS.format(name), clause):
                change[name] = False
            elif name in _FLAGS or not value or _PROSE.fullmatch(value):
                change.setdefault(name, None)
            else:
                change[name] = [*(change.get(name) or []), *shlex.split(value)]
        if change and change not in alternatives:
            alternatives.append(change)
    return alternatives


def changed(words, change, fill):
    """The command `words` with the options of `change`. `fill` gives a value to an option for which none is named."""
    words = list(words)
    for name, values in change.items():
        while name in words:
            at = words.index(name)
            del words[at : at + (1 if name in _FLAGS else 2)]
        if values is False:
            continue
        assert values or name in _FLAGS or name in fill, f"The message names no value for {name}, nor does the case."
        words += [name] if name in _FLAGS else [word for value in values or [fill[name]] for word in (name, value)]
    return words
