"""Full disks, long episodes, quiet edits, and files that are moved, mistaken or mistyped."""

import errno
import json
import os
import shutil
import sys
import tracemalloc

import numpy as np
import pytest

import lerobot_port
from lerobot_port.dataset.described import described
from lerobot_port.dataset.reader import Block, Dataset
from lerobot_port.errors import DocumentError, OptionError
from lerobot_port.files import atomic
from lerobot_port.health.examine import examine
from lerobot_port.health.idle import IdleRule, PauseFinder
from lerobot_port.meaning.vectors import VectorPart
from lerobot_port.retrieval.vectors import new_array
from tests.support import raw, recordings
from tests.support.toy import convert_toy, toy_episode, toy_source


@pytest.fixture(scope="module")
def searched(tmp_path_factory):
    """A folder with a dataset, and the results of a search that was run there."""
    folder = tmp_path_factory.mktemp("searched")
    convert_toy(toy_source([toy_episode(number, 6) for number in range(2)]), folder / "data")
    match = {"dataset": "data", "episode": 1, "start": 0, "stop": 4, "score": 0.5}
    (folder / "results.json").write_text(json.dumps({"results": [match]}))
    return folder


def test_a_full_disk_names_the_file_and_not_its_draft(tmp_path):
    with pytest.raises(OSError, match=r"/page\.html'"), atomic(tmp_path / "page.html") as draft:
        draft.write_text("half")
        raise OSError(errno.ENOSPC, "No space left on device")
    assert not any(tmp_path.iterdir())


@pytest.mark.skipif(sys.platform != "linux", reason="posix_fallocate")
def test_a_mapped_array_has_its_room_before_it_is_filled(tmp_path):
    new_array(path := tmp_path / "array.npy", np.float32, (1 << 18,))
    assert path.stat().st_blocks * 512 >= 1 << 20


@pytest.mark.parametrize("option", ["episodes", "exclude"])
def test_the_results_of_another_dataset_are_refused(searched, tmp_path, option):
    other = shutil.copytree(searched / "data", tmp_path / "other")
    with pytest.raises(OptionError, match=r"results\.json lists no episode of .*other"):
        lerobot_port.select(other, tmp_path / "out", **{option: str(searched / "results.json")})


def test_results_play_from_another_working_folder(searched, tmp_path):
    assert lerobot_port.report(searched / "data", tmp_path, results=searched / "results.json")["episodes"] == [1]


def test_other_json_is_not_called_damaged(searched, tmp_path):
    with pytest.raises(DocumentError, match="Give the results of a search"):
        lerobot_port.report(searched / "data", tmp_path, results=searched / "data/meta/info.json")


def test_the_card_leaves_out_a_rule_that_changed_no_episode(tmp_path):
    raw.droid_episode(tmp_path / "source")
    dataset = raw.converted(tmp_path / "source", tmp_path / "out")
    assert "stereo" in [step.name for step in dataset.transform.steps]
    assert "**stereo**" not in (dataset.root / "README.md").read_text()


@pytest.mark.parametrize("typed", ["Unknown", "UNKNOWN", "unknown."])
def test_unknown_is_no_claim_however_it_is_typed(tmp_path, typed):
    root = recordings.recording(tmp_path / "mine")
    (spec := tmp_path / "spec.yaml").write_text(f"actions: {{action: {{control_mode: {typed}}}}}\n")
    action = described(Dataset(root), spec).spec.document["actions"]["action"]
    assert action["control_mode"] == {"evidence": "unknown"}


def test_health_sees_damage_that_keeps_a_files_size_and_time(tmp_path):
    root = recordings.recording(tmp_path / "mine")
    before = examine(Dataset(root), workers=1)
    status = (video := next(root.rglob("*.mp4"))).stat()
    video.write_bytes(bytes(status.st_size))
    os.utime(video, ns=(status.st_atime_ns, status.st_mtime_ns))
    new = {each.check for each in examine(Dataset(root), workers=1).findings} - {each.check for each in before.findings}
    assert any("unreadable" in check for check in new)


def test_finding_pauses_takes_memory_by_the_rows_and_not_by_the_rate():
    state = np.linspace(0, 1, 10_000)[:, None]
    finder = PauseFinder(IdleRule(min_idle_s=1), 200, [("state", VectorPart("", 0, 1))], np.array([1e-3]))
    tracemalloc.start()
    kept = finder.kept(Block(np.array([0]), np.array([len(state)]), {"state": state}))
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert kept.all() and peak < 30 * state.nbytes
