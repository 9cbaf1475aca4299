"""The file that `inspect --draft` writes, and the shorthands that it uses."""

import json
from pathlib import Path

import h5py
import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import yaml
from click.testing import CliRunner

import lerobot_port
from lerobot_port.cli import commands
from lerobot_port.dataset.reader import Dataset
from lerobot_port.documents import read_yaml
from lerobot_port.drafting.text import comment, inline
from lerobot_port.errors import DocumentError, OutputError
from tests.drafting.robots import answer, claims, draft_of, recording, wander
from tests.support.rlds import toy_rlds

JOINTS = ["shoulder_pan", "shoulder_lift", "elbow_flex", "wrist_flex", "wrist_roll"]
SO_101 = [f"{name}.pos" for name in (*JOINTS, "gripper")]


def plain(root, robot="mine", names=SO_101, modality=None):
    """Write a synthetic v2.1 dataset of one episode, and return its actions."""
    rows = (40 + 40 * wander(np.random.default_rng(0), len(names), 41)).astype(np.float32)
    vector = {"dtype": "float32", "shape": [len(names)], "names": names}
    info = {"codebase_version": "v2.1", "robot_type": robot, "fps": 30, "chunks_size": 1000, "total_episodes": 1}
    info |= {"total_frames": 40, "data_path": "data/chunk-{episode_chunk:03d}/episode_{episode_index:06d}.parquet"}
    documents = {
        "info.json": info | {"features": {"action": vector, "observation.state": vector}},
        "episodes.jsonl": {"episode_index": 0, "length": 40, "tasks": ["wave"]},
        "tasks.jsonl": {"task_index": 0, "task": "wave"},
    }
    for folder in ("meta", "data/chunk-000"):
        (root / folder).mkdir(parents=True)
    for name, document in (documents | ({"modality.json": modality} if modality else {})).items():
        (root / "meta" / name).write_text(json.dumps(document))
    table = pa.table({"action": list(rows[1:]), "observation.state": list(rows[:-1]), "timestamp": np.arange(40) / 30})
    pq.write_table(table, root / "data/chunk-000/episode_000000.parquet")
    return rows[1:]


def actions_of(root):
    return next(Dataset(root).episode_columns(["action"]))[1]["action"]


def groups(source, folder):
    return {name: part["indices"] for name, part in claims(source, draft_of(source, folder), "states").items()}


@pytest.mark.parametrize("robot", ["so101_follower", "mine"])
def test_an_so_101_reaches_joint_in_under_ten_edited_lines(robot, tmp_path):
    actions = plain(root := tmp_path / "arm", robot)
    answers = {"joints__unit": "deg"}
    if robot == "mine":
        answers |= {"joints__quantity": "joints", "joints__mode": "absolute", "joints__joint_order": JOINTS}
        answers |= {"gripper__quantity": "gripper", "gripper__mode": "absolute"}
        answers |= {"gripper__open": 100, "gripper__closed": 0}
    found = lerobot_port.inspect(root, draft=(path := tmp_path / "robot.yaml"))
    assert robot == "mine" or found["draft"]["questions"] == 1
    lerobot_port.convert(root, tmp_path / "out", spec=answer(path, **answers), space="joint", workers=1)
    assert np.allclose(actions_of(tmp_path / "out"), actions * [*[np.pi / 180] * 5, 0.01], atol=1e-6)


def test_an_unedited_draft_changes_no_value_name_or_claim(tmp_path):
    actions = plain(root := tmp_path / "arm", names=(names := ["gripper", "x", "y", "z", "lamp", "joint_1"]))
    lerobot_port.convert(root, tmp_path / "out", spec=draft_of(root, tmp_path), workers=1)
    feature = Dataset(tmp_path / "out").features["action"]
    assert np.array_equal(actions_of(tmp_path / "out"), actions)
    assert list(feature.names) == names
    assert {value for part in feature.semantics.parts for value in part.claims.values()} == {"unknown"}


@pytest.mark.parametrize("name", ["droid", "kuka", "egodex", "so_follower", "bridge_dataset", "taco_play"])
def test_an_unedited_draft_of_a_shipped_spec_keeps_its_claims(name, tmp_path):
    def meaning(**options):
        found = json.dumps(lerobot_port.inspect(name, **options))
        return json.loads(found, object_hook=lambda each: None if each.get("evidence") == "unknown" else each)

    assert meaning(spec=draft_of(name, tmp_path)) == meaning()


def test_a_draft_of_unknown_rlds_keeps_its_cameras_and_fields(tmp_path):
    toy_rlds(root := tmp_path / "toy")
    path = draft_of(root, tmp_path)
    assert lerobot_port.inspect(root, spec=path)["source"] == lerobot_port.inspect(root)["source"]
    assert read_yaml(path)["rate_hz"] == "unknown"


def test_a_draft_of_unknown_hdf5_is_a_whole_spec(tmp_path):
    rows = wander(np.random.default_rng(0), 6, 20).astype(np.float32)
    with h5py.File(root := tmp_path / "mine.hdf5", "w") as file:
        for number in range(2):
            file[f"runs/run_{number}/actions"], file[f"runs/run_{number}/obs/joint_pos"] = rows, rows
            file[f"runs/run_{number}/obs/front"] = np.full((20, 32, 32, 3), 90, np.uint8)
    path = draft_of(root, tmp_path)
    assert read_yaml(path)["hdf5"]["episodes"] == "runs/run_*"
    lerobot_port.convert(root, tmp_path / "out", spec=path, fps=10, workers=1)
    assert np.array_equal(actions_of(tmp_path / "out"), rows)
    assert list(Dataset(tmp_path / "out").cameras) == ["observation.images.front"]


def test_left_and_right_arms_are_kept_apart(tmp_path):
    plain(root := tmp_path / "arms", names=[f"{side}_{name}" for side in ("left", "right") for name in SO_101])
    expected = {"left_joints": [0, 1, 2, 3, 4], "left_gripper": [5], "right_joints": [6, 7, 8, 9, 10]}
    assert groups(root, tmp_path) == expected | {"right_gripper": [11]}


def test_modality_json_groups_dimensions_that_have_no_telling_names(tmp_path):
    state = {"single_arm": {"start": 0, "end": 4}, "gripper": {"start": 5, "end": 6}}
    plain(root := tmp_path / "arm", names=list("abcdef"), modality={"state": state})
    assert groups(root, tmp_path) == {"single_arm": [0, 1, 2, 3], "values": [4], "gripper": [5]}


@pytest.mark.parametrize("state", [7, {"arm": 3}, {"arm": {"start": "0", "end": 2}}, {"arm": {"original_key": []}}])
def test_a_malformed_modality_json_leaves_the_names_to_group_by(state, tmp_path):
    plain(root := tmp_path / "arm", modality={"state": state})
    assert groups(root, tmp_path) == {"joints": [0, 1, 2, 3, 4], "gripper": [5]}


def test_names_from_a_dataset_stay_text(tmp_path):
    names = ["joint\nrate_hz: 1", "joint # 2", "joint\u2028rights: x", "*joint: '\"", "joint 🤖\x85a: b"]
    source = recording({"a: #b\nc": wander(np.random.default_rng(0), 5)}, names={"a: #b\nc": names})
    document = read_yaml(draft_of(source, tmp_path))
    assert (document["rate_hz"], "rights" in document) == ("unknown", False)
    assert document["states"]["state"]["parts"]["joints"]["names"] == names


def test_any_text_is_written_as_one_line_that_reads_back(tmp_path):
    rng = np.random.default_rng(0)
    pieces = [*"\n\r\t #:-,[]{}&*!|>'\"%@`~\\\0\x85\u2028\ufeffé🤖.+1e", "null", "No", "x", "0x1", "---"]
    texts = ["".join(rng.choice(np.array(pieces, object), rng.integers(0, 5))) for _ in range(500)]
    (path := tmp_path / "texts.yaml").write_text("".join(f"- {inline({t: [t]})}  {comment(t)}\n" for t in texts))
    assert read_yaml(path) == [{text: [text]} for text in texts]


def test_a_draft_overwrites_nothing_stays_out_of_the_source_and_holds_no_path(tmp_path):
    plain(root := tmp_path / "arm")
    (taken := tmp_path / "taken.yaml").write_text("mine")
    (tmp_path / "link").symlink_to(root)
    (tmp_path / "dangling.yaml").symlink_to(root / "new.yaml")
    for path in (taken, root / "new.yaml", tmp_path / "link/new.yaml", tmp_path / "dangling.yaml", taken / "a"):
        with pytest.raises(OutputError):
            lerobot_port.inspect(root, draft=path)
    assert (taken.read_text(), (root / "new.yaml").exists()) == ("mine", False)
    assert tmp_path.name not in draft_of(root, tmp_path).read_text()


def test_a_second_draft_keeps_the_answers_of_the_first(tmp_path):
    plain(root := tmp_path / "arm")
    first = answer(draft_of(root, tmp_path), joints__unit="deg", gripper__open=100)
    second = draft_of(root, tmp_path, spec=first)
    assert claims(root, second, "actions") == claims(root, first, "actions")
    assert claims(root, answer(second, gripper__closed=0), "states")["gripper"]["closed"] == 0


def test_the_command_shows_repairs_and_says_what_to_do_with_the_draft(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    plain(Path("arm"))
    output = CliRunner().invoke(commands, ["inspect", "arm", "--draft", "my robot.yaml", "--verbose"]).output
    assert "The tables lack" in output.partition("Would be repaired")[2].partition("The reader's rules")[0]
    assert "pass --spec 'my robot.yaml'" in output


def test_a_claim_on_one_action_holds_against_the_shared_one(tmp_path):
    own = {"action": {"parts": {"joints": {"unit": "rad"}}}}
    (path := tmp_path / "my.yaml").write_text(yaml.safe_dump({"parts": {"joints": {"unit": "deg"}}, "actions": own}))
    assert [claims("so_follower", path, each)["joints"]["unit"] for each in ("actions", "states")] == ["rad", "deg"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("parts: {joint: {unit: deg}}", "Name one of: joints, gripper"),
        ("parts: {joints: deg}", "each part needs its claims"),
        ("parts: {joints: {unit: degs}}", "Did you mean 'deg'"),
        ("actions: {action: {regroup: true}}", "'parts' is a required"),
    ],
)
def test_a_mistake_in_a_shorthand_is_named(text, message, tmp_path):
    (path := tmp_path / "my.yaml").write_text(text)
    with pytest.raises(DocumentError, match=message):
        lerobot_port.inspect("so_follower", spec=path)
