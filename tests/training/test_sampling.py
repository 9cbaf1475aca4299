"""Fitting images, leaving steps out, drawing cameras and wordings, the state's layout, and holding out."""

import pickle
import shutil
from collections import Counter
from dataclasses import replace

import numpy as np
import pytest
import torch
from scipy.spatial.transform import Rotation
from torch.utils.data import DataLoader

from lerobot_port import load
from lerobot_port.dataset.reader import Dataset
from lerobot_port.documents import validate
from lerobot_port.episode import Pixels
from lerobot_port.errors import OptionError
from lerobot_port.health.idle import IdleRule
from lerobot_port.meaning.spec import Spec
from lerobot_port.training.recipe import read_recipe
from lerobot_port.video.fitting import ImagePlacement
from tests.support.toy import (
    convert_toy,
    read_counter,
    stamped,
    stated,
    toy_dataset,
    toy_episode,
    toy_source,
    toy_spec,
)
from tests.support.training import FRONT, assert_same, column, write_recipe

EXTERIOR, STATE = "observation.images.exterior", "observation.state"


@pytest.fixture(scope="module")
def varied(tmp_path_factory):
    """Two exterior cameras, of which the second counts from 500. The arm stands from row 10 to 20, and 30 to 32."""
    cameras, episodes = ("front", "side"), []
    document = toy_spec(10, cameras).document
    roles = {name: own | {"role": stated("exterior")} for name, own in document["cameras"].items()}
    place = np.cumsum([0, *[1] * 10, *[0] * 10, *[1] * 10, 0, 0, *[1] * 8])
    for number, (task, others) in enumerate([("lift", ("raise", "", "pick up")), ("", ("push",)), (" ", ())]):
        path = np.tile(np.array([0.4, 0, 0.3, np.pi, 0, 0, 1], np.float32), (41, 1))
        path[:, number] += 0.01 * place
        path[:, :3] += np.random.default_rng(number).normal(0, 2e-5, (41, 3))
        path[::2, 3] *= -1  # the same angle, on the other side of the wrap
        episode = toy_episode(number, 40, 0, cameras, instruction=task, alternatives=others)
        frames = episode.cameras | {"side": Pixels(stamped(500 + np.arange(40)))}
        episodes.append(replace(episode, cameras=frames, columns={"pose": path[:-1], "command": path[1:]}))
    source = toy_source(episodes, 10, cameras, spec=Spec(document | {"cameras": roles}))
    return convert_toy(source, tmp_path_factory.mktemp("varied") / "varied")


def plain_copy(dataset, out):
    shutil.copytree(dataset.root, out, ignore=shutil.ignore_patterns("receipts"))
    return Dataset(out)


def test_droids_images_are_padded_as_openpi_pads_them():
    padded, cropped = (ImagePlacement.of((180, 320), (224, 224), fit) for fit in ("pad", "crop"))
    assert (padded.scaled, padded.offset) == ((126, 224), (49, 0))
    assert (cropped.scaled, cropped.offset) == ((224, 398), (0, -87))


def test_padding_keeps_every_pixel_and_cropping_the_middle_ones(eef, tmp_path):
    whole = load(eef.root, return_uint8=True)[3][FRONT]
    _, height, width = whole.shape
    padded = load(eef.root, image_size=(height + 11, width), image_fit="pad", return_uint8=True)[3][FRONT]
    assert torch.equal(padded, torch.nn.functional.pad(whole, (0, 0, 5, 6)))
    recipe = write_recipe(tmp_path, {"a": eef}, image_size=[height, width - 10], image_fit="crop")
    assert torch.equal(sample_of(load(recipe, return_uint8=True), "a", 3)[EXTERIOR], whole[..., 5:-5])
    with pytest.raises(OptionError, match="stretch, pad, crop"):
        load(eef.root, image_fit="zoom")


@pytest.mark.parametrize(
    ("rule", "kept"),
    [
        (True, [*range(10), *range(20, 40)]),
        (IdleRule(min_idle_s=0.2), [*range(10), *range(20, 30), *range(32, 40)]),
        (IdleRule(min_moving_s=1.1, trim_s=0.3), [*range(20, 37)]),
    ],
)
def test_a_pause_is_left_out_in_spite_of_noise_and_wrapping_angles(varied, rule, kept):
    for streaming in (False, True):
        samples = load(varied.root, skip_idle=rule, cameras=[], streaming=streaming)
        assert [int(sample["frame_index"]) for sample in samples] == kept * 3


def test_a_sample_without_an_instruction_is_left_out_unless_another_wording_can_be_drawn(varied, tmp_path):
    assert load(varied.root, skip_blank_instructions=True).episodes == [0]
    assert load(plain_copy(varied, tmp_path / "plain").root, skip_blank_instructions=True).episodes == [0]
    recipe = write_recipe(tmp_path, {"a": varied}, skip_blank_instructions=True, random_wording=True, cameras=[])
    assert {sample["task"] for sample in load(recipe)} == {"lift", "raise", "pick up", "push"}
    with pytest.raises(OptionError, match="left after skip_blank_instructions"):
        load(varied.root, episodes=[2], skip_blank_instructions=True)


@pytest.mark.parametrize("mixed", [False, True])
def test_cameras_and_wordings_are_drawn_evenly_and_afresh_and_a_run_resumes_exactly(varied, tmp_path, mixed):
    chance = {"random_exterior": True, "random_wording": True}
    recipe = write_recipe(tmp_path, {"a": (varied, {"episodes": [0]})}, **chance)
    data = load(recipe) if mixed else load(varied.root, episodes=[0], **chance)
    sampler = data.sampler(3)
    run = [data[index] for _ in range(6) for index in sampler]
    assert [key for key in run[0] if key.startswith("observation.images")] == [EXTERIOR]
    shown = Counter(read_counter(sample[EXTERIOR]) - int(sample["frame_index"]) for sample in run)
    assert shown == pytest.approx({0: 120, 500: 120}, abs=25)
    assert Counter(s["task"] for s in run) == pytest.approx({"lift": 80, "raise": 80, "pick up": 80}, abs=25)
    assert len({(int(sample["frame_index"]), sample["task"]) for sample in run}) > 80
    resumed = pickle.loads(pickle.dumps(data))
    (sampler := resumed.sampler(3)).seek(70)
    for index, sample in zip(sampler, run[70:80], strict=True):
        assert_same(resumed[index], sample)


def test_set_epoch_gives_plain_shuffling_fresh_draws_in_persistent_workers(eef, tmp_path):
    mixture = load(write_recipe(tmp_path, {"a": (eef, {"weight": 1}), "b": (eef, {"weight": 3})}, cameras=[]))
    expected = [[int(mixture[epoch * len(mixture) + n]["index"]) for n in range(len(mixture))] for epoch in (0, 1)]
    assert sorted(expected[0]) != sorted(expected[1])
    loader = DataLoader(mixture, 64, shuffle=True, num_workers=1, persistent_workers=True)
    for epoch in (0, 1):
        mixture.set_epoch(epoch)
        assert sorted(torch.cat([batch["index"] for batch in loader]).tolist()) == sorted(expected[epoch])


def test_an_aligned_state_is_laid_out_as_the_eef_spaces_and_has_its_own_statistics(toy, eef, tmp_path):
    stored = column(toy, STATE)
    load(write_recipe(tmp_path, {"a": toy}, actions="none", cameras=[]))  # This fills the caches with 7 values.
    mixture = load(write_recipe(tmp_path, {"a": toy, "b": eef}, actions="none", cameras=[], state="aligned"))
    assert mixture.sources["a"].features[STATE]["names"] == mixture.sources["b"].features[STATE]["names"]
    sample = sample_of(pickle.loads(pickle.dumps(mixture)), "a", 4)
    turn = Rotation.from_euler("xyz", stored[4, 3:6]).as_matrix()
    expected = [*stored[4, :3], *turn[:, 0], *turn[:, 1], stored[4, 6]]
    np.testing.assert_allclose(mixture.normalizers["a"].unnormalize(sample[STATE], STATE), expected, atol=1e-5)
    assert sample[f"{STATE}_mask"].tolist() == [True] * 10
    assert mixture.receipt["sources"][0]["id"] == toy.id


def test_a_recipe_can_drop_the_state_and_keep_another_column(delta, tmp_path):
    mixture = load(write_recipe(tmp_path, {"a": delta, "b": delta}, state="none", rate_hz=5, columns=["source.pose"]))
    assert not [key for key in [*mixture[0], *mixture.normalizers["a"].features] if key.startswith(STATE)]
    assert mixture[0]["source.pose"].shape == (7,)


def test_no_recording_is_on_both_sides_and_the_statistics_are_the_training_sides(tmp_path):
    first = toy_dataset(tmp_path / "first", [20] * 8)
    copied = plain_copy(first, tmp_path / "copied")
    for seed in range(4):
        sources = {"a": first, "b": (copied, {"episodes": [2, 3, 4, 5, 6, 7]})}
        mixture = load(write_recipe(tmp_path, sources, holdout=0.25, seed=seed, actions="none"))
        trained, held = (
            {n for own in side.sources.values() for n in own.episodes} for side in (mixture, mixture.held_out)
        )
        assert (len(held), trained | held, trained & held) == (2, {*range(8)}, set())
        validate(mixture.receipt, "mixture_receipt", "the receipt")
        assert mixture.receipt["sources"][0]["held_out"] == sorted(held)
        mean = column(first, STATE).reshape(8, 20, 7)[sorted(trained)].mean((0, 1))
        for side in (mixture, mixture.held_out):
            np.testing.assert_allclose(side.normalizers["a"].features[STATE].statistics.mean, mean, atol=1e-5)
    alone = load(first.root, holdout=0.25, normalize="mean_std")
    assert sorted(alone.episodes + alone.held_out.episodes) == [*range(8)]
    assert alone.held_out.normalizer.features[STATE].statistics.count == [120]
    with pytest.raises(OptionError, match="Nothing can be held out"):
        load(first.root, episodes=[0], holdout=0.5)


def test_the_droid_recipe_counts_openpis_steps_at_15_hz():
    rule = read_recipe("openpi_droid").sources["droid"].skip_idle
    assert np.ceil(15 * np.array([rule.min_idle_s, rule.min_moving_s, rule.trim_s])).tolist() == [7, 16, 10]


def sample_of(mixture, source, index):
    return next(mixture.samples([mixture.draw_of(source, index)]))
