"""Job arrays: the source is listed once, and some tasks can be rerun."""

import os
import pickle
import subprocess
from dataclasses import replace
from pathlib import Path

import pytest

import lerobot_port
from lerobot_port.conversion.shared_units import shared_units
from lerobot_port.converters.bridge.raw import RawBridge
from lerobot_port.errors import RunError
from lerobot_port.remote.location import Location
from tests.support.raw import bridge_episode
from tests.support.toy import toy_episode, toy_source


def test_ranks_list_the_source_once_and_finalize_sees_what_was_added(tmp_path, monkeypatch):
    source, out, searches, search = tmp_path / "source", tmp_path / "out", [], RawBridge.search
    monkeypatch.setattr(RawBridge, "search", lambda self: searches.append(1) or search(self))
    for session in "ab":
        bridge_episode(source / session)
    for rank in range(2):
        lerobot_port.convert(source, out, rank=rank, world_size=2)
    assert len(searches) == 1
    bridge_episode(source / "c")
    with pytest.raises(RunError, match="1 of 3 units"):
        lerobot_port.convert(source, out, finalize=True)
    lerobot_port.convert(source, out, rank=0, world_size=2)
    assert lerobot_port.convert(source, out, finalize=True)["kept"] == 3
    assert not (out / ".lerobot-port").exists()


def test_the_shared_list_holds_no_signature_and_runs_no_code(tmp_path):
    def signed(word):
        return replace(
            toy_source([toy_episode(0, 3)]), location=Location.parse(f"https://me:{word}@a.test/b?sig={word}")
        )

    first, second = signed("SECRET"), signed("RENEWED")
    shared_units(tmp_path, first, "key", lambda: [first.location / "file"])
    (stored,) = tmp_path.rglob("key")
    assert b"SECRET" not in stored.read_bytes()
    assert shared_units(tmp_path, second, "key", list) == [second.location / "file"]

    class Call:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "made"),)

    stored.write_bytes(pickle.dumps([Call()]))
    assert shared_units(tmp_path, second, "key", list) == []
    assert not (tmp_path / "made").exists()


def test_the_slurm_script_reruns_some_tasks_with_the_size_of_the_whole_array(tmp_path):
    (tmp_path / "lerobot-port").write_text('#!/bin/sh\nshift 3; echo "$@"')
    (tmp_path / "lerobot-port").chmod(0o755)

    def task(**array):
        variables = {f"SLURM_ARRAY_TASK_{name}": str(value) for name, value in array.items()}
        script = ["bash", Path(__file__).parents[2] / "examples/convert.sbatch", "source", tmp_path / "out"]
        return subprocess.check_output(script, env={"PATH": f"{tmp_path}:{os.defpath}", **variables}, text=True).strip()

    assert task(ID=5, COUNT=64, MAX=63) == "--rank 5 --world-size 64"
    assert task(ID=1, COUNT=2, MAX=1) == "--rank 1 --world-size 2"
    assert task(ID=17, COUNT=2, MAX=17) == "--rank 17 --world-size 64"
    assert task() == "--finalize"
    assert [path.name for path in tmp_path.iterdir()] == ["lerobot-port"]
