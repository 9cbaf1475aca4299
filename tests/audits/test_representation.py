import numpy as np
import pytest
from click.testing import CliRunner
from hypothesis import given
from hypothesis import strategies as st

import lerobot_port
from lerobot_port.audits.codecs import Context
from lerobot_port.audits.dct_tokens import DctTokens
from lerobot_port.cli import commands as cli
from lerobot_port.errors import DatasetError, OptionError
from lerobot_port.meaning.spec import Spec, overlay
from lerobot_port.training.tokens import ActionTokens
from tests.support.audits import by_name, commands, posed_dataset
from tests.support.toy import stated, toy_spec

STEPS = np.arange(95)
CARD = "action_representation_card"


@pytest.fixture(scope="module")
def sweep(tmp_path_factory):
    """x sweeps 0.512 m evenly, in two episodes. The gripper closes at step 45."""
    x = np.linspace(0, 0.512, 190).reshape(2, 95)
    episodes = [commands(rows, yaw=rows / 2, gripper=STEPS < 45) for rows in x]
    return posed_dataset(tmp_path_factory.mktemp("sweep") / "out", episodes)


def rows_of(dataset, **options):
    return by_name(lerobot_port.audit(dataset.root, **options)[CARD]["representations"])


def error(row, part, scope="all"):
    return next(entry for entry in row["errors"][scope] if entry["part"] == part)


class Shifted:
    """Adds `shift` on the given steps of every episode."""

    def __init__(self, shift, steps=STEPS):
        self.shift, self.steps = np.array(shift), steps

    def encode(self, actions, context):
        return actions

    def decode(self, codes, context):
        return codes + np.isin(context.step + np.arange(len(codes)), self.steps)[:, None] * self.shift


def test_float_representations_lose_only_rounding_and_learned_ones_are_not_exercised(sweep):
    rows = rows_of(sweep)
    for name in ("continuous", "relative_chunks"):
        assert rows[name]["status"] == "pass"
        assert max(entry["max"] for entry in rows[name]["errors"]["all"]) < 1e-6
        assert (rows[name]["compression"], rows[name]["clipping_rate"]) == (1, 0)
        assert rows[name]["decode_ms"] > 0
    assert rows["latent_actions"]["status"] == rows["skill_calls"]["status"] == "not exercised"
    assert sweep.receipt(CARD)["dataset"] == sweep.id


def test_bins_lose_half_a_bin_inside_their_range_and_clip_outside_it(sweep):
    row = rows_of(sweep)["bin_tokens"]
    position = error(row, "position")
    assert (position["unit"], position["steps"]) == ("m", 190)
    assert 0.0008 < position["p95"] < 0.001  # a bin is 0.98 × 0.512 / 256 = 1.96 mm
    assert position["max"] == pytest.approx(0.00512 + 0.00098, rel=0.01)
    assert row["clipping_rate"] == pytest.approx(2 * 4 / (190 * 7))  # two rows at each end, of x and yaw
    assert row["compression"] == 4


def test_dct_tokens_are_fewer_than_bins_and_fail_a_tolerance_that_they_exceed(sweep):
    row = rows_of(sweep)["dct_tokens"]
    assert row["values_per_chunk"] < 35
    assert row["compression"] == pytest.approx(70 * 32 / (10 * row["values_per_chunk"]))
    assert rows_of(sweep, tolerances={"position": 0.02, "gripper": 0.1})["dct_tokens"]["status"] == "pass"
    assert rows_of(sweep, tolerances={"position": 1e-4})["dct_tokens"]["status"] == "fail"


@given(seed=st.integers(0, 1000), horizon=st.integers(1, 20), fitted=st.integers(0, 4))
def test_dct_tokens_decode_to_the_rounded_cosine_series_whatever_vocabulary_they_learnt(seed, horizon, fitted):
    chunks = np.random.default_rng(seed).normal(0, 0.3, (5, horizon, 3)).cumsum(axis=1)
    codec = DctTokens(ActionTokens(-np.ones(3), np.ones(3)), chunks[:fitted])
    basis = np.cos(np.pi * np.outer(np.arange(horizon), np.arange(horizon) + 0.5) / horizon)
    basis /= np.linalg.norm(basis, axis=1, keepdims=True)
    context = Context(0, 0, np.zeros(0), (horizon, 3))
    for chunk in (chunks[0], chunks[-1]):
        codes = codec.encode(chunk, context)
        assert 0 <= codes.min() <= codes.max() < 1024
        expected = basis.T @ np.round(basis @ chunk.clip(-1, 1), 1)
        np.testing.assert_allclose(codec.decode(codes, context), expected, atol=1e-9)


def test_errors_are_distances_angles_and_shares_of_the_stroke(sweep):
    # A whole turn more is no error.
    row = rows_of(sweep, codecs={"latent_actions": Shifted([0.003, 0, 0.004, 0, 0, 0.1 + 2 * np.pi, 0.25])})
    found = {entry["part"]: (entry["unit"], entry["mean"]) for entry in row["latent_actions"]["errors"]["all"]}
    assert found == {
        "position": ("m", pytest.approx(0.005)),
        "rotation": ("rad", pytest.approx(0.1)),
        "gripper": ("stroke", pytest.approx(0.25)),
    }
    assert row["latent_actions"]["clipping_rate"] is None


def test_an_error_that_hides_at_the_grasp_fails(sweep):
    row = rows_of(sweep, codecs={"skill_calls": Shifted([0.05, 0, 0, 0, 0, 0, 0], steps=[45, 46])})["skill_calls"]
    assert error(row, "position")["p95"] == 0
    near = error(row, "position", "gripper_transitions")
    assert (near["steps"], near["mean"]) == (10, pytest.approx(0.02))  # steps 43 to 47 of both episodes
    assert row["status"] == "fail"
    assert "around gripper transitions" in row["reason"]


def test_errors_are_given_per_phase(tmp_path):
    notes = tmp_path / "phases.yaml"
    phases = "[{name: reach, start: 0, stop: 10}, {name: insert, start: 90, stop: 92}]"
    notes.write_text(f"format: 1\nepisodes: [{{id: toy-0-0, phases: {phases}}}]")
    dataset = posed_dataset(tmp_path / "out", [commands(STEPS / 200)], annotations=notes)
    row = rows_of(dataset, codecs={"skill_calls": Shifted([0.05, 0, 0, 0, 0, 0, 0], steps=[90, 91])})["skill_calls"]
    found = {phase: (entries[0]["steps"], entries[0]["mean"]) for phase, entries in row["errors"]["phases"].items()}
    assert found == {"reach": (10, 0), "insert": (2, pytest.approx(0.05))}
    assert "in phase insert" in row["reason"]
    assert row["errors"]["gripper_transitions"] == []


def test_invalid_rows_are_neither_measured_nor_let_into_a_chunk(tmp_path):
    rows = commands(STEPS / 200)
    rows[[0, 50], 0] = 100
    found = rows_of(posed_dataset(tmp_path / "out", [rows], invalid=(0, 50)))
    assert error(found["dct_tokens"], "position")["steps"] == 93
    assert error(found["dct_tokens"], "position")["max"] < 0.02


def with_position(**claims):
    change = {"actions": {"command": {"parts": {"position": claims}}}}
    return Spec(overlay(toy_spec().document, change))


def test_millimetres_are_reported_in_metres(tmp_path):
    dataset = posed_dataset(tmp_path / "out", [commands(STEPS)], with_position(unit=stated("mm")))
    row = rows_of(dataset, codecs={"skill_calls": Shifted([2, 0, 0, 0, 0, 0, 0])})["skill_calls"]
    assert error(row, "position")["max"] == pytest.approx(0.002)


def test_an_unknown_unit_is_not_measured_and_deltas_have_no_relative_chunks(tmp_path):
    dataset = posed_dataset(tmp_path / "out", [commands(STEPS / 200)], with_position(unit=None, mode=stated("delta")))
    result = lerobot_port.audit(dataset.root)
    rows = by_name(result[CARD]["representations"])
    assert result[CARD]["status"] == rows["continuous"]["status"] == "not measured"
    assert rows["relative_chunks"]["status"] == "incompatible"


def test_a_sample_is_seeded_and_stated(sweep):
    cards = [lerobot_port.audit(sweep.root, episodes=1, seed=3)[CARD] for _ in range(2)]
    assert cards[0]["sample"] == {"episodes": 1, "of": 2, "steps": 95, "seed": 3}
    assert "a random 1 of 2 episodes" in cards[0]["reason"]
    assert cards[0]["representations"][2]["errors"] == cards[1]["representations"][2]["errors"]


def test_a_codec_is_plugged_in_from_a_file(sweep, tmp_path):
    (tmp_path / "mine.py").write_text(
        "import numpy as np\n"
        "class First:\n"
        "    def encode(self, actions, context): return actions[0].astype('float32')\n"
        "    def decode(self, codes, context): return np.broadcast_to(codes, context.shape)\n"
    )
    codec = f"latent-actions={tmp_path}/mine.py:First"
    run = CliRunner().invoke(cli, ["audit", str(sweep.root), "--codec", codec, "--verbose"])
    assert run.exit_code == 0
    assert "latent_actions: fail" in run.stdout
    row = by_name(sweep.receipt(CARD)["representations"])["latent_actions"]
    assert row["compression"] == 10
    assert error(row, "position")["max"] == pytest.approx(9 * 0.512 / 189, rel=1e-4)


def test_a_codec_that_decodes_nan_fails(sweep):
    assert rows_of(sweep, codecs={"skill_calls": Shifted([np.nan] * 7)})["skill_calls"]["status"] == "fail"


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"codecs": {"skill_calls": Shifted([0, 0])}}, "raised ValueError"),
        ({"codecs": {"latents": Shifted(0)}}, "latent_actions or skill_calls"),
        ({"codecs": {"skill_calls": "absent.py:Codec"}}, "names no file"),
        ({"codecs": {"skill_calls": object()}}, "not a codec"),
        ({"tolerances": {"position": "5mm"}}, "tolerances cannot be"),
        ({"tolerances": {"speed": 1}}, "tolerances cannot be"),
        ({"horizon": 0}, "--horizon"),
        ({"episodes": 0}, "--episodes"),
        ({"base_offset": "0,0,0"}, "Add --target"),
        ({"target": "widowx_250", "base_offset": "200,0,0"}, "in m"),
        ({"target": "widowx_250", "tool_offset": "0,0,0,0,0,90"}, "in rad"),
        ({"target": "widowx_250", "min_feasible": 95}, "such as 0.95"),
    ],
)
def test_bad_options_are_refused(sweep, options, message):
    with pytest.raises(OptionError, match=message):
        lerobot_port.audit(sweep.root, **options)


def test_an_altered_dataset_gets_no_receipt(tmp_path):
    dataset = posed_dataset(tmp_path / "out", [commands(STEPS / 200)])
    with (dataset.root / "meta/stats.json").open("a") as file:
        file.write(" ")
    with pytest.raises(DatasetError, match="altered"):
        lerobot_port.audit(dataset.root)
    assert not dataset.has_receipt(CARD)
