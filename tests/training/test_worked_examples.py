"""The two worked examples, for a few steps, on synthetic data in which the right answer is known."""

import json
import runpy
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
import torch
import yaml

from lerobot_port.episode import Pixels
from tests.support.toy import convert_toy, toy_episode, toy_source, toy_spec

EXAMPLES = Path(__file__).parents[2] / "examples"
SIZE, FPS = (32, 32), 2
HOME = np.array([0.45, 0, 0.3, 3, 0, 0, 0.5])


def example(name):
    return SimpleNamespace(**runpy.run_path(str(EXAMPLES / f"{name}.py")))


def episode(number, poses, frames, **changes):
    columns = dict.fromkeys(["pose", "command"], poses.astype(np.float32))
    cameras = {"front": Pixels(frames.astype(np.uint8))}
    return replace(toy_episode(number, len(poses), size=SIZE, **changes), columns=columns, cameras=cameras)


@pytest.fixture(scope="module")
def told(tmp_path_factory):
    """The arguments for a dataset whose images are all alike, so that only the instruction says where the arm goes."""
    from transformers import BertConfig, BertModel, BertTokenizer

    folder, rng = tmp_path_factory.mktemp("told"), np.random.default_rng(0)
    frames = rng.integers(0, 256, (1, *SIZE, 3)).repeat(6, 0)
    episodes = [
        episode(
            number,
            HOME + (0.1 if side == "left" else -0.1) + rng.normal(0, 0.01, (6, 7)),
            frames,
            instruction=f"go {side}",
        )
        for number, side in enumerate(["left", "right"] * 5)
    ]
    convert_toy(toy_source(episodes, FPS, size=SIZE), folder / "data")
    words = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", "go", "left", "right", "please"]
    BertTokenizer({word: index for index, word in enumerate(words)}).save_pretrained(folder / "encoder")
    torch.manual_seed(0)
    sizes = {"hidden_size": 32, "intermediate_size": 32, "num_hidden_layers": 1, "num_attention_heads": 1}
    BertModel(BertConfig(vocab_size=len(words), **sizes)).save_pretrained(folder / "encoder")
    return [str(folder / "data"), f"--text-model={folder / 'encoder'}", "--batch-size=8"]


def imitate(told, file, left, right, steps):
    file.write_text(yaml.safe_dump({"go left": [left], "go right": [right]}))
    return example("language_imitation").main([*told, f"--rewordings={file}", f"--steps={steps}"])


def test_the_policy_follows_its_instruction_on_held_out_episodes(told, tmp_path):
    results = imitate(told, tmp_path / "words.yaml", "go left please", "go right please", 60)
    errors = {name: error["all"] for name, error in results["errors"].items()}
    assert sorted(results["trained_on"] + results["held_out"]) == list(range(10)) and len(results["held_out"]) == 2
    # Each side lies about one standard deviation from the mean, and so two from the other side.
    assert errors["training mean"] == pytest.approx(1, abs=0.4)
    assert errors["true instruction"] < 0.4
    assert errors["rewording"] < 0.8
    assert errors["wrong instruction"] > 1.6


def test_the_policy_is_seeded_and_never_trained_on_rewordings(told, tmp_path):
    same = imitate(told, tmp_path / "same.yaml", "go left", "go right", 5)["errors"]
    swapped = imitate(told, tmp_path / "swapped.yaml", "go right", "go left", 5)["errors"]
    assert same["true instruction"] == swapped["true instruction"] == same["rewording"]
    assert swapped["rewording"] == swapped["wrong instruction"] != same["rewording"]


def test_an_instruction_without_a_rewording_is_named(told):
    with pytest.raises(SystemExit, match=r"'go left'.*--rewordings"):
        example("language_imitation").main(told)


def filmed_arm(out, robot, sign, **options):
    """A blob shows where the arm is, mirrored if `sign` is -1. Its next position cannot be told from its last."""
    rng, episodes = np.random.default_rng([1, 1 + sign]), []
    for number in range(10):
        across = np.repeat(rng.uniform(-1, 1, 13), FPS)
        across = (across[1:] + across[:-1]) / 2  # straight lines between one random point a second
        poses = HOME + np.outer(across, [0, 0.1, 0, 0, 0, 0, 0])
        blob = 255 * np.exp(-((np.linspace(-1.3, 1.3, SIZE[1]) - sign * across[:, None]) ** 2) / 0.3)
        frames = np.broadcast_to(blob[:, None, :, None], (len(poses), *SIZE, 3))
        episodes.append(episode(number, poses, frames, seed=1 + sign))
    convert_toy(toy_source(episodes, FPS, size=SIZE, spec=toy_spec(FPS, id=robot)), out, **options)
    return str(out)


def test_each_robots_head_recovers_held_out_motion_from_the_codes(tmp_path):
    space = {"space": "eef-delta", "actions": "achieved"}
    datasets = [filmed_arm(tmp_path / robot, robot, sign, **space) for robot, sign in (("one", 1), ("other", -1))]
    example("latent_states").main([*datasets, f"--out={tmp_path / 'run'}", "--steps=30", "--head-steps=100"])
    results = json.loads((tmp_path / "run/results.json").read_text())
    assert [own["robot"] for own in results.values()] == ["one", "other"]
    for own in results.values():
        both, first, mean = (error["position_mm"] for error in own["errors"].values())
        assert both < 0.3 * mean and both < 0.5 * first
        assert own["audit"]["compression"] == FPS * 7 * 32 / (2 * 8 * 4)
        position = next(error for error in own["audit"]["errors"]["all"] if error["quantity"] == "position")
        assert position["unit"] == "m" and position["mean"] < 0.012  # A step is 0.033 m on average.


def test_a_dataset_in_another_space_is_refused(tmp_path):
    with pytest.raises(SystemExit, match="--space eef-delta --actions achieved"):
        example("latent_states").main([filmed_arm(tmp_path / "one", "one", 1), f"--out={tmp_path / 'run'}"])
    assert not (tmp_path / "run").exists()


def test_stage_one_rebuilds_a_frame_from_its_own_codes_and_the_other_frames_static_features():
    latent = example("latent_states")
    torch.manual_seed(0)
    model, pairs, given = latent.LatentStates(robots=2), torch.rand(16, 2, 3, 32, 32), []
    model.decoder.register_forward_pre_hook(lambda _, inputs: given.append(inputs[0].unflatten(0, (16, 2))))
    model.loss(pairs, torch.arange(16) % 2)  # This fills the codebooks.
    model.eval().loss(pairs, torch.arange(16) % 2)
    static, _, codes = model.encode(pairs)
    shown_static, shown_dynamic, robot = given[-1].split([latent.STATIC, latent.DYNAMIC, 4], 2)
    assert torch.equal(shown_static[:, 0], static[:, 1]) and torch.equal(shown_static[:, 1], static[:, 0])
    assert torch.allclose(shown_dynamic, model.quantiser.vectors(codes), atol=1e-5)
    assert torch.equal(robot[0], robot[2]) and not torch.equal(robot[0], robot[1])


def test_each_codebook_encodes_what_those_before_it_left_over():
    latent = example("latent_states")
    torch.manual_seed(0)
    quantiser = latent.ResidualQuantiser()
    for _ in range(60):
        quantiser(torch.randn(64, latent.DYNAMIC))
    codes = quantiser.eval()(unseen := torch.randn(500, latent.DYNAMIC))
    assert codes.shape == (500, 8) and codes.unique().tolist() == list(range(16))
    left = (unseen[:, None] - quantiser.books[torch.arange(8), codes].cumsum(1)).square().mean((0, 2))
    assert (left.diff() < 0).all() and left[-1] < 0.2 * left[0]
