import json
import os
import subprocess
import sys
from pathlib import Path

import click
import pytest
from click.testing import CliRunner

import lerobot_port
from lerobot_port.cli import commands
from tests.support.stock import content, decoders, stock

NAMES = commands.list_commands(click.Context(commands))
FAMILIES = ["bridge", "droid", "egodex", "oxe"]


def run(*arguments):
    return CliRunner().invoke(commands, list(map(str, arguments)), catch_exceptions=False)


@pytest.fixture(scope="module")
def demo(tmp_path_factory):
    folder = tmp_path_factory.mktemp("cli") / "demo"
    assert run("demo", folder).exit_code == 0
    return folder


@pytest.mark.parametrize("name", NAMES)
def test_every_command_has_an_example_and_a_function(name):
    assert f"lerobot-port {name}" in run(name, "--help").output.partition("Example")[2]
    assert callable(getattr(lerobot_port, name))


@pytest.mark.parametrize("family", FAMILIES)
def test_the_demo_of_each_family_loads_in_stock_lerobot(demo, family):
    for decoder in decoders():
        dataset = stock(demo / family, decoder)
        last = dataset[len(dataset) - 1]
        assert [last["task"]] == dataset.meta.episodes[-1]["tasks"]
        assert all(last[camera].std() > 0.01 for camera in dataset.meta.video_keys[:1])


def test_the_demo_can_be_run_again_and_leaves_other_folders_alone(demo):
    assert "already done" in run("demo", demo).output
    assert "already exists" in run("demo", demo / "sources").output


def test_inspect_shows_claims_with_their_evidence_and_what_is_unknown(demo):
    droid = json.loads(run("inspect", "droid", "--json").output)
    unit = droid["actions"]["cartesian_position"][0]["claims"]["unit"]
    assert (unit["value"], "droid-dataset" in unit["source"]) == ("m", True)
    assert "action world_vector: unit" in run("inspect", "kuka", "--verbose").output.replace("position", "world_vector")
    assert "transforms/hip" in run("inspect", demo / "sources" / "egodex").output


def test_sources_lists_the_catalogue_with_its_spaces():
    rows = {row["id"]: row for row in json.loads(run("sources", "--json").output)}
    assert {"joint", "eef", "eef-delta"} <= set(rows["droid"]["spaces"])
    assert rows["tidybot"]["spaces"] == ["native"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["convert", "no/such/folder", "{out}"], "does not exist"),
        (["convert", "driod_100", "{out}"], "Did you mean droid_100"),
        (["convert", "{empty}", "{out}"], "holds nothing that a converter"),
        (["convert", "{demo}/sources", "{out}"], "sources of several kinds: bridge, droid"),
        (["convert", "{demo}/sources/oxe", "{out}", "--split", "tset"], "Pass --split with one of: train"),
        (["convert", "{demo}/sources/oxe", "{out}", "--resize", "big"], "WIDTHxHEIGHT"),
        (["convert", "{demo}/sources/oxe", "{out}", "--spec", "gone.yaml"], "Cannot read gone.yaml"),
        (["convert", "{demo}/sources/oxe", "{out}", "--rank", "0"], "--world-size"),
        (["convert", "{demo}/sources/oxe", "{out}", "--cameras", "nose"], "Choose from"),
        (["verify", "{demo}/sources/oxe"], "not a LeRobot dataset"),
        (["verify", "{demo}/bridge", "--source", "{demo}/sources/droid"], "Give the source"),
    ],
)
def test_a_mistake_gets_its_cause_and_remedy_and_leaves_nothing_behind(demo, tmp_path, arguments, message):
    result = run(*(text.format(demo=demo, out=tmp_path / "out", empty=tmp_path) for text in arguments))
    assert (result.exit_code, message in result.output) == (1, True), result.output
    assert list(tmp_path.iterdir()) == []


def test_the_slurm_script_gives_the_bytes_of_a_plain_run(demo, tmp_path):
    script = ["bash", Path(__file__).parents[2] / "examples" / "convert.sbatch", demo / "sources/oxe", tmp_path / "out"]
    path = {"PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}", "SLURM_ARRAY_TASK_COUNT": "3"}
    tasks = [subprocess.Popen(script, env=os.environ | path | {"SLURM_ARRAY_TASK_ID": str(n)}) for n in range(3)]
    assert [task.wait() for task in tasks] == [0, 0, 0]
    subprocess.run(script, env=os.environ | path, check=True)
    assert content(tmp_path / "out") == content(demo / "oxe")
