import os
import pickle
import shutil

import numpy as np
import pytest
import torch
from torch.utils.data import DataLoader, default_collate

from benchmarks.generated import repeat_dataset
from lerobot_port import load
from lerobot_port.errors import DatasetError, OptionError
from tests.support.stock import decoders, stock
from tests.support.toy import convert_toy, read_counter, stamped, toy_dataset, toy_episode, toy_source
from tests.support.training import FRONT, WRIST, assert_same, worker_resources

WINDOWS = {
    "action": [step / 10 for step in range(8)],
    FRONT: [-0.5, -0.1, 0, 0.3],
    WRIST: [0],
    "observation.state": [-0.1],
}


@pytest.mark.parametrize(
    "options",
    [{}, {"delta_timestamps": WINDOWS, "return_uint8": True, "episodes": [4, 1]}, {"image_transforms": torch.flipud}],
    ids=["plain", "windows", "transforms"],
)
def test_samples_are_those_of_stock(toy, options):
    ours, theirs = load(toy.root, **options), stock(toy.root, decoders()[-1], **options)
    assert (len(ours), ours.num_episodes, ours.fps) == (len(theirs), theirs.num_episodes, theirs.fps)
    for index in range(len(theirs)):
        assert_same(ours[index], theirs[index], levels=1)


def test_a_dataset_that_stock_wrote_in_av1_is_read_alike(tmp_path):
    from lerobot.datasets.lerobot_dataset import LeRobotDataset

    features = {
        FRONT: {"dtype": "video", "shape": (66, 74, 3), "names": ["height", "width", "channels"]},
        "action": {"dtype": "float32", "shape": (2,), "names": ["a", "b"]},
        "note": {"dtype": "string", "shape": (1,), "names": None},
        "clock": {"dtype": "float64", "shape": (1,), "names": None},
    }
    writer = LeRobotDataset.create("local/av1", 10, root=tmp_path / "av1", features=features)
    for first, length in ((0, 5), (5, 4)):
        for step, frame in enumerate(stamped(np.arange(first, first + length), (66, 74))):
            row = {"action": np.float32([step, first]), "note": f"note {step}", "clock": np.array([step / 3])}
            writer.add_frame({FRONT: frame, "task": f"task {first}", **row})
        writer.save_episode()
    writer.finalize()
    options = {"delta_timestamps": {FRONT: [-0.2, 0]}}
    ours, theirs = load(tmp_path / "av1", **options), stock(tmp_path / "av1", **options)
    for index in (8, 0, 3, 5, 4):
        assert_same(ours[index], theirs[index], levels=1)
    # Stock's stats.json holds the mean of the episodes' quantiles, so it is not used.
    statistics = load(tmp_path / "av1", normalize="q01_q99").normalizer.features["action"].statistics
    assert (statistics.q01[1], statistics.q99[1]) == (0, 5)


def test_cameras_that_are_not_asked_for_are_not_touched(toy, tmp_path):
    copy = shutil.copytree(toy.root, tmp_path / "copy")
    shutil.rmtree(copy / "videos" / WRIST)
    sample = load(copy, cameras=["front"], columns=["action"])[20]
    assert read_counter(sample[FRONT]) == 20
    assert not {WRIST, "observation.state"} & sample.keys()
    with pytest.raises(DatasetError, match=r"wrist.*is missing"):
        load(copy)


def test_a_subset_builds_no_cache_of_its_own(toy):
    from huggingface_hub.constants import HF_ASSETS_CACHE

    load(toy.root)
    before = list(os.walk(HF_ASSETS_CACHE))
    assert [int(sample["index"]) for sample in load(toy.root, episodes=[3])] == list(range(28, 33))
    assert list(os.walk(HF_ASSETS_CACHE)) == before


def test_a_dataset_written_again_in_the_same_place_is_not_read_from_the_old_cache(tmp_path):
    load(toy_dataset(tmp_path / "out", (5,)).root)
    shutil.rmtree(tmp_path / "out")
    again = toy_dataset(tmp_path / "out", (6,), seed=1, first_counter=100)
    assert_same(load(again.root)[5], stock(again.root)[5], levels=1)


def test_episodes_are_filtered_by_outcome_with_or_without_receipts(toy, tmp_path):
    copy = shutil.copytree(toy.root, tmp_path / "copy", ignore=shutil.ignore_patterns("receipts"))
    for root in (toy.root, copy):
        assert load(root, outcomes="success").episodes == [0, 3]
        assert load(root, outcomes=["failure", "unknown"], episodes=[0, 1, 2]).episodes == [1, 2]


@pytest.fixture(scope="module")
def gappy(tmp_path_factory):
    """Episode 0 has two invalid actions; episode 1 has no wrist camera and a blank instruction."""
    cameras = ("front", "wrist")
    episodes = [
        toy_episode(0, 6, 0, cameras, invalid_actions=np.array([1, 0, 0, 1, 0, 0], bool)),
        toy_episode(1, 4, 6, ("front",), instruction=""),
    ]
    return convert_toy(toy_source(episodes, cameras=cameras), tmp_path_factory.mktemp("gappy") / "out")


def test_episodes_are_filtered_by_flag(gappy):
    assert load(gappy.root, flags=["blank_instruction"]).episodes == [1]
    assert load(gappy.root, without_flags=["blank_instruction"]).episodes == [0]
    with pytest.raises(OptionError, match="Did you mean blank_instruction"):
        load(gappy.root, without_flags=["blank_instructions"])


def test_invalid_rows_are_returned_as_in_stock_unless_only_valid_ones_are_wanted(gappy):
    for index in (0, 8):
        assert_same(load(gappy.root)[index], stock(gappy.root)[index], levels=1)
    assert [int(sample["index"]) for sample in load(gappy.root, valid_only=True)] == [1, 2, 4, 5, 6, 7, 8, 9]
    assert [int(sample["index"]) for sample in load(gappy.root, valid_only=True, cameras="wrist")] == [1, 2, 4, 5]


def test_an_invalid_action_inside_a_window_is_padding(gappy):
    sample = load(gappy.root, valid_only=True, delta_timestamps={"action": [0, 0.1, 0.2]})[1]
    assert sample["action_is_pad"].tolist() == [False, True, False]
    plain = load(gappy.root)
    assert torch.equal(sample["action"], torch.stack([plain[row]["action"] for row in (2, 2, 4)]))


def test_images_are_resized_on_request(toy):
    image = load(toy.root, image_size=(32, 32))[17][FRONT]
    assert (image.shape, read_counter(image)) == ((3, 32, 32), 17)


def test_a_batch_is_what_torch_makes_of_plain_dicts(toy):
    dataset = load(toy.root, delta_timestamps=WINDOWS)
    samples = [dataset[index] for index in (3, 40, 8)]
    assert_same(default_collate(samples), default_collate([dict(sample) for sample in samples]))


@pytest.fixture(scope="module")
def many_files(tmp_path_factory):
    """5,000 episodes of two frames, each with a video file of its own."""
    folder = tmp_path_factory.mktemp("many")
    return repeat_dataset(toy_dataset(folder / "one", (2,)), folder / "many", episodes=5000, episodes_per_video=1)


@pytest.mark.parametrize("start", ["fork", "spawn"])
def test_workers_keep_memory_and_open_files_flat_over_thousands_of_videos(many_files, start):
    dataset = load(many_files)
    dataset[0], dataset[9999]  # stock's decoders break if this precedes a fork
    options = {"num_workers": 1, "multiprocessing_context": start, "collate_fn": worker_resources}
    order = list(dataset.sampler(seed=1))[:6000]
    shown, files, memory = zip(*DataLoader(dataset, 100, sampler=order, **options), strict=True)
    assert [pair for batch in shown for pair in batch] == [(index, index % 2) for index in order]
    assert max(files) == files[5]
    assert max(memory) - memory[30] < 4 << 20  # The allocator has settled by then.


def test_a_pickled_dataset_carries_no_rows(many_files):
    dataset = load(many_files, cameras=[])
    dataset[0]
    assert_same(pickle.loads(pickle.dumps(dataset))[77], dataset[77])
    row = dataset[0]["action"].numpy().tobytes()
    assert row not in pickle.dumps(dataset)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"episodes": [6]}, "no episode 6"),
        ({"episodes": [-1]}, "no episode -1"),
        ({"episodes": []}, "No episode"),
        ({"cameras": ["side"]}, "It has: front, wrist"),
        ({"columns": ["actions"]}, "no column 'actions'"),
        ({"outcomes": ["good"]}, "success, failure, unknown"),
        ({"delta_timestamps": {"action": [0.05]}}, "multiples of 1/10"),
        ({"delta_timestamps": {"image": [0]}}, "not loaded"),
        ({"rate_hz": 3}, "10, 5, 3.333"),
        ({"normalize": "zscore"}, "mean_std"),
        ({"normalize": {"state": "mean_std"}}, "observation.state"),
        ({"image_size": 224}, "a height and a width"),
        ({"seed": 3}, "sampler"),
    ],
)
def test_a_wrong_option_is_named_with_its_remedy(toy, options, message):
    with pytest.raises(OptionError, match=message):
        load(toy.root, **options)


def test_damaged_files_are_named(toy, tmp_path):
    copy = shutil.copytree(toy.root, tmp_path / "copy")
    video = next((copy / "videos" / FRONT).rglob("file-000.mp4"))
    opened = load(copy)
    video.write_bytes(video.read_bytes()[:-200])
    with pytest.raises(DatasetError, match=r"file-000\.mp4"):
        load(copy)
    video.write_bytes(bytes(video.stat().st_size))
    with pytest.raises(DatasetError, match=r"Cannot decode frame 0 .*file-000\.mp4"):
        opened[0]
    assert read_counter(opened[-1][FRONT]) == 51
    next(copy.glob("data/*/file-001.parquet")).write_text("version https://git-lfs.github.com/spec/v1")
    with pytest.raises(DatasetError, match=r"file-001\.parquet"):
        load(copy, cameras=[])
