"""Whatever a message suggests works on the input that provoked it."""

import re
from contextlib import ExitStack

import pytest

from lerobot_port.cli.wrapping import wrap
from tests.remedies.cases import CASES, NOT_RUN
from tests.remedies.desk import Desk
from tests.remedies.messages import messages_in, suggesting_messages
from tests.remedies.suggestions import commands_in

_printed = {}


@pytest.mark.parametrize("name", CASES)
def test_each_suggestion_works_as_printed(desk, name):
    _printed[name] = printed = desk.provoke(CASES[name])
    assert desk.follow(CASES[name], printed), f"Nothing is suggested in:\n{printed.text}"
    wrapped = "\n".join(wrap(printed.text, 40))
    assert commands_in(wrapped) == commands_in(printed.text), "A narrow screen breaks a command."


def test_every_message_that_suggests_something_has_a_case(store, tmp_path, monkeypatch):
    """To add one, write a Case in cases.py that provokes the message."""
    for number, name in enumerate(CASES.keys() - _printed.keys()):  # those that ran in another process, or not at all
        (folder := tmp_path / str(number)).mkdir()
        monkeypatch.chdir(folder)
        with ExitStack() as stack:
            _printed[name] = Desk(store, stack).provoke(CASES[name])
    texts = [printed.text for printed in _printed.values()]
    messages = suggesting_messages()
    assert len(messages) > 50
    unprovoked = [message for message in messages if not any(map(message.is_in, texts))]
    lacking = [str(message) for message in unprovoked if not any(re.search(key, message.text) for key in NOT_RUN)]
    assert not lacking, "\n".join(lacking)


def test_the_scan_finds_remedies_and_passes_over_problems_and_help():
    code = """
def work(path):
    '''Runs like `lerobot-port verify`.'''
    click.option("--fps", help="Not with --resize.")
    say(f"Run {command('verify', path)} next.")
    raise OptionError("--fps is no rate.", f"Pass --split with one of: {path}.")
"""
    first, second = sorted(messages_in(code, "work.py"), key=str)
    assert first.is_in("Run `lerobot-port verify out` next.") and second.is_in("Pass --split with one of: train.")
    assert not second.is_in("Pass --split.")
