"""Each command, given each wrong kind of input, names it and gives advice that leads somewhere."""

import json
import re
import shlex
from pathlib import Path

import pytest
import yaml

from tests.remedies.desk import assert_works
from tests.remedies.suggestions import commands_in, run

ANY_DATASET = [
    "report X",
    "export X out --format openvla",
    "export X out --format v2.1",
    "overlap {other_arm} X",
    "mix names-it.yaml",
    "respace X out",
    "select X out --episodes 0",
    "split X out",
    "merge X X out",
    "audit X",
    "verify X",
]
OUR_DATASET = ["promote X", "lineage X", "push X lab/arm --dry-run"]
SOURCE = ["inspect X", "convert X out", "verify {other_arm} --source X"]
RECIPE = ["mix X"]
EVERY = [*ANY_DATASET, *OUR_DATASET, *SOURCE, *RECIPE]


def but(*fitting):
    return [command for command in EVERY if command not in fitting]


# The input, the commands that cannot take it, and what the message must say that it is.
WRONG = {
    "{plain}": ([*OUR_DATASET, *RECIPE], "dataset"),
    "{plain_without_video}": (OUR_DATASET, "without lerobot-port's receipts"),
    "{plain_without_pointers}": (OUR_DATASET, "dataset"),
    "{plain_v21}": (OUR_DATASET, "dataset"),
    "{plain_v20}": (OUR_DATASET, "dataset"),
    "{exported}": (OUR_DATASET, "dataset"),
    "{arm}": (RECIPE, "dataset"),
    "{arm}/meta": (EVERY, "part of a dataset"),
    "{recipe_yaml}": (but(*RECIPE, *SOURCE[:2], *ANY_DATASET[:3]), "a recipe"),
    "{bridge}": (but(*SOURCE), "not converted"),
    "{egodex}": (but(*SOURCE), "not converted"),
    "{suites}": (but(*SOURCE), "several datasets"),
    "{splits}": (EVERY, "folder of datasets"),
    "{unfinished}": (EVERY, "unfinished"),
    "{notes_txt}": (EVERY, ""),
    "{empty_folder}": (EVERY, ""),
}


def give(desk, command, path):
    Path("names-it.yaml").write_text(json.dumps({"format": 1, "sources": {"it": {"path": path}}, "cameras": []}))
    return run([path if word == "X" else word for word in desk.words(command)])


@pytest.mark.parametrize("given", WRONG)
def test_the_error_names_the_input_and_what_it_suggests_works(desk, given):
    desk.path("arm")  # the recipe names it
    path, (commands, kind) = desk.expand(given), WRONG[given]
    suggested = {}
    for command in commands:
        printed = give(desk, command, path)
        shown = f"{command}\n{printed.text}"
        assert (printed.exit_code, path in printed.text, kind in printed.text) == (1, True, True), shown
        assert not Path("out").exists(), shown
        for words in commands_in(printed.remedy):
            assert path in words, shown
            suggested[shlex.join(words)] = words
    for shown, words in suggested.items():
        assert_works(shown, run(desk.filled(words, {})))


@pytest.mark.parametrize("command", ANY_DATASET)
def test_every_command_that_needs_no_receipts_takes_a_plain_dataset(desk, command):
    assert_works(command, give(desk, command, desk.expand("{plain_without_tasks}")))


@pytest.mark.parametrize("given", ["{plain}", "{splits}"])
def test_the_recipe_that_mix_offers_for_a_dataset_is_valid(desk, given):
    offered = desk.run(f"mix '{given}'").remedy.partition("\n")[2]
    Path("offered.yaml").write_text(offered)
    if (printed := desk.run("mix offered.yaml")).remedy:  # a plain dataset does not say what its cameras show
        document = yaml.safe_load(offered)
        document["sources"]["plain"] |= yaml.safe_load(printed.remedy.split("`")[1])
        Path("offered.yaml").write_text(json.dumps(document))
    assert_works("mix", desk.run("mix offered.yaml"))


def test_the_datasets_offered_for_a_folder_of_splits_open(desk):
    offered = re.search(r"Did you mean (.*)\?", desk.run("verify {splits}").text)[1].split(" or ")
    assert [run(["verify", path]).exit_code for path in offered] == [0, 0]


def test_a_catalogue_name_is_told_to_be_converted(desk):
    assert commands_in(desk.run("audit droid_100").text) == [["convert", "droid_100", "OUT"]]


@pytest.mark.parametrize("given", ["{plain}", "{from_rlds}"])
def test_openvla_statistics_suggest_no_space_that_the_dataset_cannot_reach(desk, given):
    printed = desk.run(f"export '{given}' out --format openvla")
    assert (printed.exit_code, "7-value delta" in printed.text, commands_in(printed.text)) == (0, True, [])


def test_a_subset_of_every_real_plain_dataset_verifies_against_it(desk, samples):
    for path in sorted((samples / "lerobot").iterdir()):
        (suggested,) = commands_in(give(desk, "push X lab/arm --dry-run", str(path)).remedy)
        words = ["select", str(path), path.name, *suggested[3:], "--episodes", "0", "--skip-frame-check"]
        assert_works(shlex.join(words), run(words))
        assert_works("verify", run(["verify", path.name, "--source", str(path)]))
