"""What is printed fits a screen, with the answer first, and --verbose has the rest."""

import re

import click
import pytest
import yaml
from click.testing import CliRunner
from hypothesis import given
from hypothesis import strategies as st

import lerobot_port
from lerobot_port.cli import commands
from lerobot_port.cli.helping import JOBS
from lerobot_port.cli.printing import MORE, print_table, say
from lerobot_port.cli.wrapping import wrap
from lerobot_port.errors import OptionError
from lerobot_port.meaning.catalogue import all_specs, find_spec
from tests.support.toy import stated, toy_dataset, toy_spec


@pytest.fixture(autouse=True)
def small_screen(monkeypatch, tmp_path):
    monkeypatch.setenv("COLUMNS", "80")
    monkeypatch.chdir(tmp_path)


def run(*words):
    return CliRunner().invoke(commands, list(map(str, words)), catch_exceptions=False).output


def assert_fits(text, lines=24):
    """Only what cannot be broken may be wider than the screen: code, a command or a path."""
    assert len(text.splitlines()) <= lines, text
    assert [line for line in text.splitlines() if len(line) > 80 and not re.search("`|lerobot-port |/", line)] == []


def refusal(monkeypatch, problem, remedy, *options):
    def refuse():
        raise OptionError(problem, remedy)

    monkeypatch.setattr(lerobot_port, "sources", refuse)
    return run("sources", *options)


def test_every_inspection_in_the_catalogue_fits_and_begins_with_its_title():
    for spec in all_specs():
        assert_fits(text := run("inspect", spec.id))
        assert " ".join(text.split()).startswith(spec.title)


def test_the_evidence_of_each_claim_is_under_verbose():
    short, whole = run("inspect", "droid"), " ".join(run("inspect", "droid", "--verbose").split())
    assert "gripper: absolute, normalized, open 0, closed 1" in short and short.endswith(MORE + "\n")
    assert "(derived)" not in short and "open 0 (derived)" in whole and MORE not in whole


def test_sources_names_every_source_in_a_form_that_commands_take(monkeypatch):
    monkeypatch.setenv("COLUMNS", "100")
    assert len((text := run("sources")).splitlines()) <= 26
    assert {spec.id for word in text.split() if (spec := find_spec(word))} == {spec.id for spec in all_specs()}


def test_a_recipe_is_inspected_without_its_data():
    assert_fits(text := run("inspect", "openvla"))
    assert "`lerobot-port convert openvla OUT --dry-run`" in text
    found = lerobot_port.inspect("openvla")
    assert ("kuka", False) in [(each["name"], each["present"]) for each in found["sources"]]
    assert "toto" in found["left_out"]
    with pytest.raises(OptionError, match="is a recipe"):
        lerobot_port.inspect("openvla", draft="robot.yaml")


def test_help_groups_the_commands_and_the_options_of_convert():
    assert_fits(text := run("--help"), 25)
    grouped = {name for job in JOBS.values() for name in job}
    assert set(commands.list_commands(None)) - grouped == {"promote", "lineage"}
    assert "promote, lineage" in text.splitlines()[-1]
    text, convert = run("convert", "--help"), commands.get_command(None, "convert")
    assert "--pinch" in text.partition("Actions:")[2].partition("Video:")[0]
    for option in (each for each in convert.params if isinstance(each, click.Option)):
        assert len(re.findall(rf"^  {option.opts[0]}(?![\w-])", text, re.MULTILINE)) == 1


def test_datasets_that_differ_get_a_line_for_each_difference(tmp_path):
    flipped = toy_spec(actions={"command": {"parts": {"gripper": {"open": stated(0), "closed": stated(1)}}}})
    toy_dataset(tmp_path / "a", (4,)), toy_dataset(tmp_path / "b", (4,), spec=flipped)
    (tmp_path / "both.yaml").write_text(yaml.safe_dump({"sources": {"a": None, "b": None}, "cameras": []}))
    for words in (["mix", "both.yaml"], ["merge", "a", "b", "out"]):
        assert_fits(text := run(*words))
        assert "  - gripper: a has open 1 and closed 0, but b has open 0 and closed 1\n" in text
        assert "action gripper open = 0" in " ".join(run(*words, "--verbose").split())


NAMES = [f"name_{number}" for number in range(300)]
COMMAND = "`lerobot-port select 'my data' OUT --task '" + ", ".join(NAMES[:30]) + "'`"


@pytest.mark.parametrize(
    ("problem", "remedy"),
    [
        ("It is none of them.", f"Choose from: {', '.join(NAMES)}."),
        ("These are missing:" + "".join(f"\n  - {name} is missing" for name in NAMES), "Find them."),
        ("One failed:\n  - it has:" + "".join(f"\n      - {name}" for name in NAMES) + "\n    Mend it.", "Rerun."),
        (" ".join(NAMES), "Shorten it."),
    ],
    ids=["names", "items", "nested items", "prose"],
)
def test_any_long_refusal_fits_and_keeps_its_remedy(monkeypatch, problem, remedy):
    assert_fits(text := refusal(monkeypatch, problem, f"{remedy} Or run {COMMAND}."))
    assert COMMAND in text and remedy[:10] in text and text.endswith(MORE + "\n")
    assert ("Mend it." in text) == ("Mend it." in problem)
    whole = refusal(monkeypatch, problem, remedy, "--verbose")
    assert whole.split() == f"Error: {problem} {remedy}".split()


def test_a_short_refusal_is_printed_as_it_is(monkeypatch):
    assert refusal(monkeypatch, "It is [bold]x.", "Take a, b, c.") == "Error: It is [bold]x.\nTake a, b, c.\n"


def test_text_from_a_dataset_stays_text(capsys, monkeypatch):
    monkeypatch.setenv("FORCE_COLOR", "1")
    text = "[red]pick[/red] :smile: \x1b[2J\x9b\u202e\ud800 [/oops]"
    say(text)
    print_table([(text, "b")])
    printed = capsys.readouterr().out + refusal(monkeypatch, text, "Rename it.")
    assert printed.count("[red]pick[/red] :smile:") == printed.count("[/oops]") == 3
    assert printed.replace("\n", "").isprintable()


def test_a_table_wraps_its_prose_and_cuts_nothing(capsys):
    print_table([("x" * 50, "many words " * 20 + COMMAND), ("y", "z")], header=("name", "what"))
    text = capsys.readouterr().out
    assert_fits(text)
    assert "x" * 50 in text and COMMAND in text and text.count("many") == 20


@given(st.text("ab -`,:'\n", max_size=120), st.integers(5, 40))
def test_wrapping_changes_only_the_white_space(text, width):
    assert " ".join(wrap(text, width)).split() == text.split()
