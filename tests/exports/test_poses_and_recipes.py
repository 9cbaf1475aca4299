"""GR00T's poses and fingerprints, and the export of a recipe."""

import hashlib
import json

import numpy as np
import pyarrow.parquet as pq
import pytest
import yaml
from scipy.spatial.transform import Rotation

from lerobot_port import convert, export, respace
from lerobot_port.documents import validate
from lerobot_port.errors import IncompatibleError
from lerobot_port.meaning.spec import Spec
from tests.support.servers import serving
from tests.support.toy import stated, toy_dataset, toy_episode, toy_spec


def read(path):
    return json.loads(path.read_text())


def nine(poses):
    matrices = Rotation.from_euler("xyz", poses[:, 3:6]).as_matrix()
    return np.hstack([poses[:, :3], matrices[:, :2].reshape(-1, 6)])


def two_arms():
    """The left arm's state is the toy's pose, and the right arm's is its command."""
    document = toy_spec(cameras=()).document
    arms = {"left": document["states"]["pose"]["parts"], "right": document["actions"]["command"]["parts"]}
    parts = {f"{side}_{name}": own | {"side": stated(side)} for side in arms for name, own in arms[side].items()}
    document["states"]["pose"]["parts"] = document["actions"]["command"]["parts"] = parts
    return Spec(document)


@pytest.mark.parametrize("choice", [{}, {"space": "eef", "hand": "both"}])
def test_gr00t_gets_each_arms_pose_as_xyz_and_two_rows(tmp_path, choice):
    dataset = toy_dataset(tmp_path / "in", (6,), cameras=(), spec=two_arms(), **choice)
    export(dataset.root, out := tmp_path / "out", format="gr00t", workers=1)
    table, statistics, source = pq.read_table(out / "data"), read(out / "meta/stats.json"), toy_episode(0, 6).columns
    for side, field in {"left": "pose", "right": "command"}.items():
        entry = read(out / "meta/modality.json")["action"][f"{side}_eef_9d"]
        rows = np.array(table[key := entry["original_key"]].to_pylist())[:, entry["start"] : entry["end"]]
        np.testing.assert_allclose(rows, nine(source[field]), atol=1e-6)
        np.testing.assert_allclose(statistics[key]["mean"], rows.mean(0), atol=1e-6)
    described = b'{"dtype":"float32","feature":"action.left_eef_9d","shape":[9]}'
    assert statistics["__fingerprints__"]["action.left_eef_9d"] == f"sha256:{hashlib.sha256(described).hexdigest()}"


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("recipe")
    for seed, name in enumerate("ab"):
        toy_dataset(folder / name, (6, 9), cameras=(), seed=seed)
    recipe = {"format": 1, "sources": {"a": {"episodes": [1]}, "b": {"weight": 3}}}
    (folder / "mix.yaml").write_text(yaml.safe_dump(recipe))
    (folder / "slow.yaml").write_text(yaml.safe_dump(recipe | {"rate_hz": 5}))
    return folder


@pytest.mark.parametrize("format", ["openvla", "octo", "openpi"])
def test_each_source_of_a_recipe_is_measured_over_the_episodes_that_it_draws(folder, tmp_path, format):
    options = {"horizon": 1} if format == "openpi" else {}
    receipt = export(folder / "mix.yaml", out := tmp_path / "out", format=format, **options)
    validate(receipt, "export_receipt", "receipt")
    assert (receipt["episodes"], receipt["frames"], len(receipt["lineage"][-1]["inputs"])) == (3, 24, 2)
    drawn = {"a": [toy_episode(1, 9)], "b": [toy_episode(0, 6, seed=1), toy_episode(1, 9, seed=1)]}
    for name, episodes in drawn.items():
        if format == "openpi":
            found = read(out / name / "norm_stats.json")["norm_stats"]["actions"]
        else:
            found = read(out / "dataset_statistics.json")[name]["action"]
        rows = np.concatenate([episode.columns["command"] for episode in episodes])
        np.testing.assert_allclose([found["mean"], found["std"]], [rows.mean(0), rows.std(0)], atol=1e-6)


def test_openpi_refuses_a_rate_that_it_would_not_read(folder, tmp_path):
    with pytest.raises(IncompatibleError, match="lowers the rate"):
        export(folder / "slow.yaml", tmp_path / "out", format="openpi")


def columns(folder, key):
    return np.concatenate([pq.read_table(path)[key].to_pylist() for path in sorted(folder.glob("data/*/*"))])


def test_a_recipe_becomes_a_dataset_for_each_source_with_the_episodes_that_it_draws(folder, tmp_path):
    receipt = export(folder / "mix.yaml", out := tmp_path / "out", format="v2.1", workers=1)
    validate(receipt, "export_receipt", "receipt")
    np.testing.assert_allclose(columns(out / "a", "action"), toy_episode(1, 9).columns["command"], atol=1e-6)
    assert (receipt["episodes"], len(columns(out / "b", "action"))) == (3, 15)
    assert "a 25.0%, b 75.0%" in receipt["notes"][0] and not any("Invalid" in note for note in receipt["notes"])


def test_the_weights_for_openvla_give_the_shares_of_the_recipe(folder, tmp_path):
    receipt = export(folder / "mix.yaml", tmp_path, format="rlds", workers=1)
    assert '[("a:1.0.0", 0.556), ("b:1.0.0", 1)]' in receipt["notes"][1]  # 0.556 × 9 steps is a third of 1 × 15.
    lengths = [read(tmp_path / name / "1.0.0/dataset_info.json")["splits"][0]["shardLengths"] for name in "ab"]
    assert [[*map(int, own)] for own in lengths] == [[1], [2]]


def test_a_source_in_a_bucket_is_exported_in_the_space_of_the_recipe(folder, tmp_path, monkeypatch):
    respace(folder / "b", tmp_path / "copy", space="eef", workers=1)
    (recipe := tmp_path / "mix.yaml").write_text(f"sources: {{b: {{path: 's3://{folder.name}/b', space: eef}}}}")
    with serving(folder.parent, monkeypatch):
        export(recipe, tmp_path / "out", format="v2.1", workers=1)
        assert export(f"s3://{folder.name}/b", tmp_path / "tfds", format="rlds", workers=1)["arguments"]["name"] == "b"
    for key in ("action", "observation.state"):
        np.testing.assert_allclose(
            found := columns(tmp_path / "out/b", key), columns(tmp_path / "copy", key), atol=1e-6
        )
        np.testing.assert_allclose(read(tmp_path / "out/b/meta/stats.json")[key]["mean"], found.mean(0), atol=1e-6)


def test_a_raw_source_that_a_path_names_is_converted(folder, tmp_path, monkeypatch):
    export(folder / "b", tmp_path / "lab", format="rlds", workers=1)
    sources = {"near": {"path": "lab/b/1.0.0"}, "far": {"path": "s3://lab/b/1.0.0"}}
    recipe = {"sources": sources, "convert": "--fps 10", "actions": "none"}
    (tmp_path / "raw.yaml").write_text(yaml.safe_dump(recipe))
    with serving(tmp_path, monkeypatch):
        built = convert(tmp_path / "raw.yaml", tmp_path / "built", workers=1)
    assert [each["summary"]["frames"] for each in built["datasets"]] == [15, 15]


@pytest.mark.parametrize(
    ("changes", "words"),
    [
        ({"rate_hz": 5}, "lowers the rate"),
        ({"state": "aligned"}, "aligns the state"),
        ({"sources": {"a": {}, "A": {"path": "b"}}}, "share a folder"),
    ],
)
def test_a_recipe_that_the_files_cannot_hold_is_refused(folder, tmp_path, changes, words):
    (tmp_path / "mix.yaml").write_text(yaml.safe_dump({"sources": {"a": {}}} | changes))
    with pytest.raises(IncompatibleError, match=words):
        export(tmp_path / "mix.yaml", tmp_path / "out", format="rlds", root=folder)
