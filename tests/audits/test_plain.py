"""`audit` on datasets that have no receipts."""

import json
import shutil

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from click.testing import CliRunner

import lerobot_port
from lerobot_port.cli import commands as cli
from tests.support.audits import NO_OFFSETS, by_name, commands, gantry, posed_dataset

CARD, ROBOT = "action_representation_card", "embodiment_transform_audit"


def plain(root, key="action"):
    """A v2.1 dataset without statistics. Its one episode is number 7, in which a value counts from 0 to 100."""
    (root / "meta").mkdir(parents=True)
    (root / "data").mkdir()
    info = {
        "codebase_version": "v2.1",
        "fps": 10,
        "data_path": "data/episode_{episode_index:06d}.parquet",
        "features": {key: {"dtype": "float32", "shape": [2]}},
    }
    (root / "meta/info.json").write_text(json.dumps(info))
    (root / "meta/episodes.jsonl").write_text('{"episode_index": 7, "tasks": ["count"], "length": 101}')
    (root / "meta/tasks.jsonl").write_text('{"task_index": 0, "task": "count"}')
    rows = pa.array([[step, 1] for step in range(101)], pa.list_(pa.float32()))
    pq.write_table(pa.table({key: rows, "episode_index": [7] * 101}), root / "data/episode_000007.parquet")
    return root


def files(root):
    return {path: path.stat().st_mtime_ns for path in root.rglob("*")}


def test_errors_are_in_stored_units_and_nothing_is_written(tmp_path):
    before = files(plain(tmp_path))
    result = lerobot_port.audit(tmp_path)
    rows = by_name(result[CARD]["representations"])
    (error,) = rows["bin_tokens"]["errors"]["all"]
    assert (error["unit"], error["max"]) == ("unknown", pytest.approx(1 + 98 / 512))  # q01 is 1; then half a bin
    assert (result["status"], rows["relative_chunks"]["status"]) == ("not measured", "missing")
    run = CliRunner().invoke(cli, ["audit", str(tmp_path), "--verbose"])
    assert run.exit_code == 0
    assert all(text in run.stdout for text in ["Nothing was written", *result["not_checked"]])
    assert files(tmp_path) == before


def test_a_codec_is_told_the_episode_index_in_the_files(tmp_path):
    seen = set()

    class Same:
        def encode(self, actions, context):
            seen.add(context.episode)
            return actions

        decode = encode

    lerobot_port.audit(plain(tmp_path), codecs={"skill_calls": Same()})
    assert seen == {7}


def test_what_is_not_known_of_the_robot_is_missing(tmp_path):
    found = lerobot_port.audit(plain(tmp_path / "in"), target=gantry(tmp_path), **NO_OFFSETS)[ROBOT]
    assert found["status"] == found["replay"]["status"] == "missing"
    assert [row["name"] for row in found["rows"] if row["status"] != "missing"] == ["cameras", "rate"]


def test_a_dataset_without_an_action_gets_a_verdict(tmp_path):
    result = lerobot_port.audit(plain(tmp_path / "in", key="actions.joints"), target=gantry(tmp_path))
    assert result["status"] == "missing"
    for reason in (result[CARD]["reason"], result[ROBOT]["replay"]["reason"]):
        assert "no `action` feature" in reason
        assert "actions.joints" in reason


def test_meaning_in_the_metadata_is_used_without_receipts(tmp_path):
    root = posed_dataset(tmp_path / "out", [commands(np.arange(20) / 100)], space="eef").root
    options = {"target": gantry(tmp_path), **NO_OFFSETS}
    expected = lerobot_port.audit(root, **options)
    shutil.rmtree(root / "receipts")
    result = lerobot_port.audit(root, **options)
    assert result[CARD]["status"] == "pass"
    assert result[ROBOT]["replay"] == expected[ROBOT]["replay"]
    assert not (root / "receipts").exists()


@pytest.mark.parametrize(
    ("name", "status"),
    [
        ("gr1-v2.0", "not measured"),
        ("koch-v2.1", "not measured"),
        ("so101-v3.0", "not measured"),
        ("umi-v3.0", "missing"),
    ],
)
def test_real_datasets_of_every_version(samples, name, status):
    assert lerobot_port.audit(samples / "lerobot" / name)["status"] == status
