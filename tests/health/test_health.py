"""The health checks, on synthetic recordings of a robot that follows its targets two steps late."""

import json
import shlex
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from click.testing import CliRunner

import lerobot_port
from benchmarks import faults
from benchmarks.faults import Film, Take, Takes
from lerobot_port.cli import commands
from lerobot_port.dataset.reader import Dataset
from lerobot_port.health import scan
from lerobot_port.health.cameras import EpisodeThumbnails, camera_fields, measure_camera
from lerobot_port.health.checks import CHECKS
from lerobot_port.health.examine import examine
from lerobot_port.health.instructions import is_junk
from lerobot_port.health.scan import HealthScan

FPS, CAMERA = 10, "observation.images.top"
NAMES = {"names": [f"joint_{n}" for n in range(5)] + ["gripper"]}


def take(seed, rates=False, filmed=False):
    random = np.random.default_rng(seed)
    time = np.arange(62 + seed % 5)[:, None] / FPS
    targets = 1 + sum(np.sin(time * random.uniform(0.5, 3, 6) + random.uniform(0, 6, 6)) for _ in range(3)) / 4
    targets[:, 5] = (time[:, 0] > 2) & (time[:, 0] < 4)
    state = targets[:-3] + random.normal(0, 1e-4, targets[:-3].shape)
    action = targets[2:-1].copy()
    action[:, :5] -= rates * targets[1:-2, :5]
    films = {}
    if filmed:  # A bar moves over a background of this recording's own.
        background = np.kron(random.integers(40, 200, (4, 4, 1)), np.ones((8, 8, 3))).astype(np.uint8)
        frames = np.repeat(background[None], len(state), axis=0)
        for step, frame in enumerate(frames):
            frame[:8, step % 28 : step % 28 + 4] = 255
        films = {CAMERA: Film(frames, FPS)}
    return Take(action, state, "put the cube in the box", films)


def takes(count=6, **options):
    info = {"features": {key: NAMES | {"dtype": "float32"} for key in ("action", "observation.state")}}
    return Takes([take(seed, **options) for seed in range(count)], FPS, [*range(5)], 5, options.get("rates"), info)


def problems(root):
    found = {}
    for finding in examine(Dataset(root), workers=1).findings:
        if finding.severity == "problem":
            found.setdefault(finding.check, set()).update(finding.episodes)
    return found


def plant(root, fault, episodes, **options):
    return faults.planted(takes(**options), fault, episodes, np.random.default_rng(3))[0].write(root)


def run(*words):
    return CliRunner().invoke(commands, [*map(str, words)])


@pytest.mark.parametrize("options", [{"filmed": True}, {"rates": True}, {"count": 1}], ids=str)
def test_sound_recordings_have_no_problem(tmp_path, options):
    assert problems(takes(**options).write(tmp_path)) == {}


@pytest.mark.parametrize("episodes", [[4], [1, 3]], ids=["one", "a third"])
@pytest.mark.parametrize("fault", faults.FAULTS, ids=lambda fault: fault.__name__)
def test_each_fault_is_found_by_its_check_and_no_other_episode_is_accused(tmp_path, fault, episodes):
    name = fault.__name__
    check = {"zero_commands": "dead_dimension", "dead_dimension": "stuck_dimension"}.get(name, name)
    found = problems(plant(tmp_path, fault, episodes, filmed="camera" in name or "cut" in name))
    expected = {*range(6, 6 + len(episodes))} if name == "duplicate" else {*episodes}
    if name == "not_following":  # Other commands may happen to fit at some other lag.
        found[check] = found.get(check, set()) | found.get("unusual_lag", set())
    assert found.get(check) == set().union(*found.values()) == expected


@pytest.mark.parametrize(
    ("fault", "check"), [(faults.zero_commands, "dead_dimension"), (faults.reversed_gripper, "reversed_gripper")]
)
def test_a_fault_in_every_episode_fails_the_audit_and_its_remedy_is_not_to_drop_them_all(tmp_path, fault, check):
    result = run("audit", plant(tmp_path, fault, range(6)), "--json")
    first = json.loads(result.stdout)["health"]["findings"][0]
    assert (result.exit_code, first["check"], first["severity"]) == (1, check, "problem")
    assert first["episodes"] == [*range(6)] and "--healthy" not in first["remedy"]


@pytest.mark.parametrize(("key", "check"), [("action", "dead_dimension"), ("state", "stuck_dimension")])
def test_a_value_that_keeps_each_episodes_own_start_is_a_problem(tmp_path, key, check):
    sound = takes()
    held = [own.changed(key, np.s_[:, 2], getattr(own, key)[0, 2]) for own in sound.takes]
    assert problems(replace(sound, takes=held).write(tmp_path))[check] == {*range(6)}


def test_a_glitch_of_about_one_turn_is_a_jump(tmp_path):
    sound = takes()
    sound.takes[3].state[30, 1] += 6.2
    assert 3 in problems(sound.write(tmp_path))["jump"]


def test_a_large_dataset_gets_few_frames_a_camera_and_more_where_a_fault_lies_between_them(tmp_path, monkeypatch):
    monkeypatch.setattr(scan, "_MANY_EPISODES", 0)
    sound = takes(filmed=True)
    frames = [own.films[CAMERA].frames for own in sound.takes]
    frames[1][5:27], frames[2][38:50], frames[3][45:] = frames[1][5], 0, frames[4][:17]
    root = sound.write(tmp_path)
    found = {(each.check, *each.episodes) for each in examine(Dataset(root), workers=1).findings}
    assert found == {("frozen_camera", 1), ("scene_cut", 1), ("black_camera", 2), ("scene_cut", 3)}  # 1 catches up.
    thumbnails, record = EpisodeThumbnails.of_video(Dataset(root), CAMERA, 0), np.zeros((), camera_fields(1))
    measure_camera(record, 0, thumbnails, np.linspace(0, 1, len(frames[0])), brief=True)
    assert len(thumbnails.seen) < len(thumbnails.sample()) / 2


def test_an_edit_to_a_converted_dataset_is_found_and_gets_no_receipt(tmp_path):
    lerobot_port.convert(takes().write(tmp_path / "in"), root := tmp_path / "out", workers=1)
    rows = pq.read_table(path := root / Dataset(root).files().path(0))
    actions = np.array(rows["action"].to_pylist())
    actions[np.array(rows["episode_index"]) == 2, :5] = 0
    column = pa.array(actions.tolist(), rows["action"].type)
    pq.write_table(rows.set_column(rows.column_names.index("action"), "action", column), path)
    result = lerobot_port.audit(root, workers=1)
    first = result["health"]["findings"][0]
    assert (result["status"], first["check"], first["episodes"]) == ("fail", "dead_dimension", [2])
    assert "was altered" in first["remedy"] and "--healthy" not in first["remedy"]
    assert not Dataset(root).has_receipt("action_representation_card")


def test_an_unused_gripper_and_an_unused_axis_are_no_problem(tmp_path):
    sound = takes(rates=True)
    still = [t.changed("action", np.s_[:, 4:], 0).changed("state", np.s_[:, 4:], 0.5) for t in sound.takes]
    assert problems(replace(sound, takes=still).write(tmp_path / "all")) == {}
    assert problems(replace(sound, takes=[*still[:2], *sound.takes[2:]]).write(tmp_path / "some")) == {}


def test_an_angle_that_wraps_is_no_jump(tmp_path):
    sound = takes()
    for own in sound.takes:
        for rows in (own.action, own.state):
            rows[:, 3] = (rows[:, 3] - 1) % (2 * np.pi) - np.pi
    assert problems(sound.write(tmp_path)) == {}


def test_a_cut_is_located_to_the_step(tmp_path):
    sound = takes(3, filmed=True)
    frames = sound.takes[1].films[CAMERA].frames
    frames[37:] = sound.takes[2].films[CAMERA].frames[37 : len(frames)]
    (found,) = examine(Dataset(sound.write(tmp_path))).findings
    assert (found.check, found.episodes, found.steps) == ("scene_cut", [1], [37])


def test_the_printed_remedy_drops_the_problems_keeps_one_of_each_copy_and_then_passes(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    sound = takes(filmed=True)
    own = [*sound.takes, sound.takes[0]]
    own[2] = own[2].changed("state", np.s_[9, 1], np.nan)
    own[4] = faults.reversed_gripper(own[4], sound, None)
    root = replace(sound, takes=own).write(tmp_path / "my data")
    next(root.glob("videos/*/*/*5.mp4")).unlink()
    assert problems(root) == {"not_finite": {2}, "reversed_gripper": {4}, "unreadable": {5}, "duplicate": {6}}
    printed = run("audit", root)
    assert printed.exit_code == 1 and printed.stdout.startswith("Health: fail. 4 of 7 episodes have a problem")
    assert run(*shlex.split(printed.stdout.split("`")[1])[1:]).exit_code == 0
    assert Dataset("OUT").lengths.tolist() == [len(own[n]) for n in (0, 1, 3)]
    assert lerobot_port.audit("OUT")["health"]["status"] == "pass"


def test_a_camera_that_is_black_everywhere_is_left_out_by_the_remedy(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    sound = takes(3, filmed=True)
    for own in sound.takes:
        own.films["observation.images.dead"] = Film(0 * own.films[CAMERA].frames, FPS)
    remedy = lerobot_port.audit(sound.write(tmp_path / "in"))["health"]["remedy"]
    assert run(*shlex.split(remedy.split("`")[1])[1:]).exit_code == 0
    assert (len(Dataset("OUT")), Dataset("OUT").cameras) == (3, [CAMERA])


def test_the_result_is_cached_until_a_file_changes(tmp_path, monkeypatch):
    root = takes().write(tmp_path)
    first = examine(Dataset(root))
    with monkeypatch.context() as patched:
        patched.delattr(HealthScan, "run")
        assert examine(Dataset(root)) == first
    assert problems(plant(root, faults.jump, [2])).keys() >= {"jump"}


def test_what_cannot_be_checked_is_named_with_its_reason(tmp_path):
    skipped = {each.check: each.reason for each in examine(Dataset(takes(1).write(tmp_path))).not_run}
    assert skipped.keys() == {"frozen_camera", "black_camera", "scene_cut", "odd_length"} <= CHECKS.keys()


@pytest.mark.parametrize(
    "text", ["grasp_cube", "把杯子放到盘子里", "Öffne die Schublade", "push", "Test the switch", "fold"]
)
def test_a_short_or_foreign_instruction_is_no_junk(text):
    assert not is_junk(text)


@pytest.mark.parametrize("text", [*faults.JUNK, "Lorem ipsum dolor", "/home/a/run.mp4", "aaaa bbbb"])
def test_a_placeholder_or_stray_keys_are_junk(text):
    assert is_junk(text)


@pytest.mark.parametrize("name", ["aloha-sim-v3.0", "fractal-v3.0", "koch-v2.1", "rm75-v3.0", "so101-v3.0", "gr1-v2.0"])
def test_real_recordings_pass(samples, name):
    assert problems(samples / "lerobot" / name) == {}
