import json
from collections import Counter

import numpy as np
import pytest
import torch
import yaml
from click.testing import CliRunner
from torch.utils.data import DataLoader

from lerobot_port import load, mix
from lerobot_port.cli import commands
from lerobot_port.dataset.reader import Dataset
from lerobot_port.documents import validate
from lerobot_port.errors import IncompatibleError, OutputError, PortError
from lerobot_port.training import FramePairs, FuturePairs
from tests.support import recordings
from tests.support.toy import convert_toy, read_counter, stated, toy_dataset, toy_episode, toy_source, toy_spec
from tests.support.training import WRIST, assert_same, column, write_recipe

EXTERIOR = "observation.images.exterior"
ANNOTATIONS = """
format: 1
episodes:
  - {id: toy-0-0, outcome: success, phases: [{name: grasp, start: 6, stop: 10}]}
  - {id: toy-0-1, outcome: failure}
  - {id: toy-0-2, events: [{name: intervention, start: 8, stop: 10}]}
"""
ACHIEVED = {"space": "eef-delta", "actions": "achieved"}


@pytest.fixture(scope="module")
def slow(tmp_path_factory):
    """Short, at 5 Hz, with a wrist camera and larger pictures. Its frames count from 1000."""
    out = tmp_path_factory.mktemp("slow") / "slow"
    return toy_dataset(out, (9, 13), 5, ("side", "wrist"), seed=1, first_counter=1000, size=(64, 96), **ACHIEVED)


@pytest.fixture(scope="module")
def recipe(delta, slow, tmp_path_factory):
    sources = {"long": delta, "slow": (slow, {"weight": 3})}
    return write_recipe(tmp_path_factory.mktemp("recipe"), sources, rate_hz=5, image_size=[32, 32])


def shares(receipt):
    return [source["probability"] for source in receipt["sources"]]


def test_a_source_does_not_win_by_being_longer_or_faster_unless_asked(delta, slow, tmp_path):
    rows, seconds = np.array([104 - 3 * 2, 22 - 2]), np.array([(104 - 3 * 2) / 10, (22 - 2) / 5])
    for balance, expected in {"equal": np.ones(2), "hours": seconds, "frames": rows}.items():
        receipt = mix(write_recipe(tmp_path, {"a": delta, "b": slow}, rate_hz=5, balance=balance), tmp_path)
        np.testing.assert_allclose(shares(receipt), expected / expected.sum())
    assert [source["samples"] for source in receipt["sources"]] == rows.tolist()
    np.testing.assert_allclose([source["hours"] for source in receipt["sources"]], seconds / 3600)
    assert receipt["effective_samples"] == pytest.approx(rows.sum())


def test_any_uniform_sampler_draws_the_receipts_frequencies(recipe):
    mixture = load(recipe)
    assert shares(mixture.receipt) == pytest.approx([0.25, 0.75])
    for options in ({"shuffle": True}, {"sampler": mixture.sampler()}):
        names = [name for batch in DataLoader(mixture, 16, **options) for name in batch["source"]]
        assert names.count("slow") / len(names) == pytest.approx(0.75, abs=0.01)


def test_later_epochs_reach_every_sample_in_proportion_and_repeat_with_the_seed(recipe):
    mixture = load(recipe)
    sampler = mixture.sampler()
    draws = [mixture.draw(index) for _ in range(300) for index in sampler]
    counts = Counter(draws)
    assert len(counts) == len(mixture) == 118
    assert all(counts["slow", n] / len(draws) == pytest.approx(0.75 / 20, rel=0.04) for n in range(20))
    again = load(recipe)
    resumed = again.sampler()
    resumed.seek(200)
    assert [again.draw(index) for index in resumed] == draws[200:236]


def test_sources_are_normalised_apart_and_missing_cameras_are_masked(recipe, delta, slow):
    mixture = load(recipe, return_uint8=True)
    first, last = mixture[0], mixture[len(mixture) - 1]
    assert first.keys() == last.keys()
    assert (first["source"], bool(first["valid.wrist"]), int(first[WRIST].max())) == ("long", False, 0)
    assert (last["source"], bool(last["valid.wrist"]), last[WRIST].shape) == ("slow", True, (3, 32, 32))
    assert read_counter(last[WRIST]) == read_counter(last[EXTERIOR]) == 1000 + last["index"]
    for sample, dataset in ((first, delta), (last, slow)):
        alone = load(dataset.root, rate_hz=5, valid_only=True, normalize="q01_q99")
        assert torch.equal(sample["action"], next(s["action"] for s in alone if s["index"] == sample["index"]))
    assert_same(load(recipe, return_uint8=True, normalize=mixture.normalizers)[0], first)


def test_invalid_rows_are_never_drawn(recipe, slow):
    drawn = {int(sample["index"]) for sample in load(recipe).sources["slow"]}
    assert drawn == set(np.flatnonzero(column(slow, "valid.action"))) != set(range(22))


def test_weights_of_phases_and_outcomes_multiply_and_duplicates_share_one_weight(tmp_path):
    notes = tmp_path / "notes.yaml"
    notes.write_text(ANNOTATIONS)
    episodes = [toy_episode(number, 10, 40 * number) for number in range(4)]
    episodes.append(toy_episode(3, 10, 120, origin=toy_episode(4, 1).origin))
    dataset = convert_toy(toy_source(episodes), tmp_path / "out", annotations=notes, outcome="all")
    weights = {"phases": {"grasp": 3}, "outcomes": {"success": 2, "intervention": 5}}
    mixture = load(write_recipe(tmp_path, {"toy": dataset}, **weights))
    expected = np.repeat([2, 2 * 3, 0, 1, 5, 0.5, 0.5], [6, 4, 10, 8, 2, 10, 10])
    expected = expected / expected.sum()
    rows, sampler = [int(sample["index"]) for sample in mixture.sources["toy"]], mixture.sampler()
    drawn = np.bincount([rows[mixture.draw(index)[1]] for _ in range(1000) for index in sampler], minlength=50)
    np.testing.assert_allclose(drawn / drawn.sum(), expected, atol=0.002)
    (source,) = mixture.receipt["sources"]
    outcomes = {name: each["probability"] for name, each in source["outcomes"].items()}
    assert outcomes == pytest.approx({"success": 36 / 64, "intervention": 10 / 64, "unknown": 18 / 64})
    assert source["phases"]["grasp"]["probability"] == pytest.approx(24 / 64)
    assert (source["episodes"], source["episodes_left_out"], source["duplicated_episodes"]) == (4, 1, 2)
    assert source["effective_samples"] == pytest.approx(1 / (expected**2).sum())


@pytest.fixture(scope="module")
def joints(tmp_path_factory):
    """Another body, with three joints and no state."""
    claims = {"quantity": "joints", "mode": "absolute", "unit": "rad", "joint_order": ["a", "b", "c"]}
    part = {"field": "command", "slice": [0, 3]} | {name: stated(value) for name, value in claims.items()}
    actions = {"command": None, "joints": {"parts": {"joints": part}}}
    spec = toy_spec(id="jointed", actions=actions, states=None)
    return toy_dataset(tmp_path_factory.mktemp("joints") / "joints", (8, 9), seed=2, spec=spec)


def test_joint_and_cartesian_actions_are_not_mixed_unasked(eef, joints, tmp_path):
    with pytest.raises(IncompatibleError, match=r"layout: .* has position.* has joints"):
        load(write_recipe(tmp_path, {"a": eef, "b": joints}))


def test_sources_that_could_share_a_space_are_told_the_command(eef, delta, tmp_path):
    with pytest.raises(IncompatibleError, match=r"lerobot-port respace .*eef OUT --space eef-delta"):
        load(write_recipe(tmp_path, {"a": eef, "b": delta}))


def test_a_refusal_names_the_keys_of_the_recipe_that_end_it(eef, delta, joints, tmp_path):
    with pytest.raises(IncompatibleError) as refused:
        mix(write_recipe(tmp_path, {"a": eef, "b": delta}), tmp_path)
    assert "per_embodiment" not in refused.value.remedy  # They are one robot.
    keys = yaml.safe_load("{" + refused.value.remedy.split("`")[1] + "}")
    mix(write_recipe(tmp_path, {"a": (eef, keys), "b": (delta, keys)}), tmp_path)
    with pytest.raises(IncompatibleError, match="`actions: per_embodiment`"):
        mix(write_recipe(tmp_path, {"a": eef, "b": joints}), tmp_path)


def test_the_proposed_cameras_fill_every_slot_and_one_left_unused_is_reported(slow, tmp_path, caplog):
    mine = recordings.recording(tmp_path / "mine", cameras=("observation.images.hand_cam", recordings.FRONT))

    def mixed(cameras):
        sources = {"mine": (Dataset(mine), {"cameras": cameras}), "slow": slow}
        return mix(write_recipe(tmp_path, sources, actions="none"), tmp_path)

    with pytest.raises(PortError, match=r"`cameras: \{exterior: front, wrist: hand_cam\}`"):
        mixed({})
    mixed({"exterior": "front", "wrist": "hand_cam"})
    mixed({"exterior": "front", "wrist": None})
    assert not caplog.text
    mixed({"exterior": "front"})
    assert "The wrist image of mine is black, while it has unused cameras: hand_cam." in caplog.text


def test_a_difference_is_refused_with_its_fix_until_it_is_accepted_by_name(delta, slow, tmp_path):
    with pytest.raises(IncompatibleError, match=r"(?s)rate_hz.*accept"):
        mix(write_recipe(tmp_path, {"a": delta, "b": slow}), tmp_path)
    receipt = mix(write_recipe(tmp_path, {"a": delta, "b": slow}, accept=["rate"]), tmp_path)
    assert {difference["name"] for difference in receipt["accepted"]} == {"rate"}


def test_a_head_for_each_embodiment_needs_no_common_space(eef, joints, delta, tmp_path):
    mixture = load(write_recipe(tmp_path, {"a": eef, "b": joints}, actions="per_embodiment"), normalize=False)
    batch = next(iter(DataLoader(mixture, sampler=[0, len(mixture) - 1], batch_size=2)))
    assert [mixture.embodiments[number] for number in batch["embodiment_id"]] == ["toy", "jointed"]
    assert batch["action_mask"].sum(1).tolist() == [10, 3]
    assert batch["observation.state_mask"].sum(1).tolist() == [10, 0]
    assert batch["action"][1].tolist() == [*column(joints, "action")[batch["index"][1]], *[0] * 7]
    with pytest.raises(IncompatibleError):
        load(write_recipe(tmp_path, {"a": eef, "b": delta}, actions="per_embodiment"))


def test_views_apply_to_mixtures(eef, joints, delta, slow, tmp_path):
    pairs = load(write_recipe(tmp_path, {"a": eef, "b": joints}, actions="none"), view=FramePairs(2, actions=False))
    assert "action" not in pairs[0] and pairs[0][EXTERIOR].shape == (2, 3, 48, 64)
    futures = load(write_recipe(tmp_path, {"a": delta, "b": slow}, accept=["rate"]), view=FuturePairs(1, 4))
    assert futures[0]["future.action"].shape == futures[len(futures) - 1]["future.action"].shape == (10, 7)
    assert futures[len(futures) - 1]["future.action_is_pad"][5:].all()


def test_the_command_writes_a_valid_receipt_without_paths(recipe, tmp_path):
    result = CliRunner().invoke(commands, ["mix", str(recipe), "--out", str(tmp_path)])
    assert result.exit_code == 0, result.output
    assert "75.0%" in result.output
    text = (tmp_path / "mixture_receipt.json").read_text()
    validate(json.loads(text), "mixture_receipt", "the receipt")
    assert str(tmp_path.parent) not in text
    assert json.loads(text) == load(recipe).receipt
    (tmp_path / "mine.json").write_text("{}")
    with pytest.raises(OutputError, match="no mixture receipt"):
        mix(recipe, tmp_path / "mine.json")


@pytest.mark.parametrize(
    ("own", "settings", "message"),
    [
        ({"wieght": 2}, {}, "Did you mean 'weight'"),
        ({"weight": -1}, {}, "less than the minimum"),
        ({"weight": float("nan")}, {}, "not a finite number"),
        ({"weight": 0}, {}, "weight 0"),
        ({"path": "./nowhere"}, {}, "a: .*nowhere does not exist"),
        ({"cameras": {"wrist": "hand"}}, {}, "no camera 'hand'"),
        ({}, {"cameras": ["wrist"]}, "can fill: exterior"),
        ({}, {"phases": {"grasp": 2}}, "No source has the phase 'grasp'"),
        ({}, {"outcomes": {"unknown": 0}}, "Every sample of a has weight 0"),
        ({}, {"rate_hz": 4}, "Choose rate_hz from 10, 5"),
    ],
)
def test_a_wrong_recipe_is_refused_with_the_cause(delta, tmp_path, own, settings, message):
    with pytest.raises(PortError, match=message):
        mix(write_recipe(tmp_path, {"a": (delta, own)}, **settings), tmp_path)
    assert not (tmp_path / "mixture_receipt.json").exists()
