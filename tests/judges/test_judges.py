"""Other people's programs read what we write."""

import pickle
import platform
import shutil
import subprocess
import sys
from itertools import product
from pathlib import Path

import cv2
import datasets
import numpy as np
import pytest

import lerobot_port
from tests.support.copies import decoded
from tests.support.environments import overlaid
from tests.support.stock import counters, decoders, stock
from tests.support.toy import PATCHES, convert_toy, read_counter, read_patches, toy_dataset, toy_episode, toy_source

LENGTHS = (7, 23, 12, 9)
EPISODES = [toy_episode(n, length, sum(LENGTHS[:n])) for n, length in enumerate(LENGTHS)]
ACTIONS = np.concatenate([episode.columns["command"] for episode in EPISODES])
VIDEO = "videos/observation.images.front/chunk-000/file-000.mp4"


def judge(overlay, program, *arguments, scratch):
    command = [sys.executable, Path(__file__).with_name(program), *arguments, scratch / "result"]
    done = subprocess.run(command, env=overlaid(overlay) | {"HF_HUB_OFFLINE": "1"}, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return pickle.loads((scratch / "result").read_bytes())


@pytest.fixture(scope="module")
def root(tmp_path_factory):
    folder = tmp_path_factory.mktemp("judged")
    convert_toy(toy_source(EPISODES), folder / "v3.0", file_seconds=3)
    lerobot_port.export(folder / "v3.0", folder / "v2.1", format="v2.1", workers=1)
    return folder


@pytest.mark.parametrize(
    ("overlay", "format", "versions"),
    [
        ("lerobot-v21", "v2.1", {"lerobot": "0.3.2", "datasets": "3.6.0"}),
        ("lerobot-044", "v3.0", {"lerobot": "0.4.4"}),
    ],
)
def test_older_lerobot_returns_every_frame_with_its_row(root, tmp_path, overlay, format, versions):
    found = judge(overlay, "old_lerobot.py", root / format, decoders()[-1], scratch=tmp_path)
    samples = found["samples"]
    assert found["versions"].items() >= versions.items()
    assert list(map(read_counter, samples["observation.images.front"])) == list(range(len(ACTIONS)))
    assert samples["task"].tolist() == [each.instruction for each in EPISODES for _ in range(each.length)]
    np.testing.assert_array_equal(samples["action"][:, 0], ACTIONS)
    assert samples["action_is_pad"][:, 2].sum() == 2 * len(EPISODES)
    np.testing.assert_allclose(found["stats"]["action"]["std"], ACTIONS.std(axis=0), rtol=1e-4)
    assert found["stats"]["observation.images.front"]["mean"].shape == (3, 1, 1)


def test_the_trainers_tests_pass_under_the_newest_lerobot():
    tests = Path(__file__).parents[1]
    files = [*sorted(tests.glob("training/test_trainer*.py")), tests / "judges/trainer_07.py"]
    command = [sys.executable, "-m", "pytest", "-q", "-p", "no:cacheprovider", "-k", "not learns", *files]
    done = subprocess.run(command, env=overlaid("lerobot-07"), capture_output=True, text=True)
    assert done.returncode == 0, done.stdout[-5000:]


def test_what_the_newest_pyav_wrote_joins_what_lerobots_wrote(tmp_path):
    program = "import av, lerobot_port; assert av.__version__.startswith('19.'); lerobot_port.demo('newest')"
    subprocess.run([sys.executable, "-c", program], env=overlaid("av-19"), cwd=tmp_path, check=True)
    lerobot_port.demo(tmp_path / "pinned")
    for family in ("oxe", "droid", "bridge", "egodex"):
        lerobot_port.merge([tmp_path / "newest" / family, tmp_path / "pinned" / family], tmp_path / f"{family}-twice")
        both, *apart = (stock(tmp_path / name) for name in (f"{family}-twice", f"newest/{family}", f"pinned/{family}"))
        for row in range(0, len(both) // 2, 7):
            newer, older = both[row], both[row + len(both) // 2]
            assert newer["action"].equal(older["action"])
            own = [dataset[row] for dataset in apart]
            for camera in both.meta.video_keys:
                assert newer[camera].equal(own[0][camera]) and older[camera].equal(own[1][camera])
                # Each release's probe may choose another quantiser.
                assert (newer[camera] - older[camera]).abs().mean() < 4 / 255


def test_a_run_that_began_under_the_newest_pyav_ends_under_lerobots(tmp_path):
    """Their AV1 encoders write different headers."""
    cameras = ("front", "wrist")
    program = "import pickle, sys, lerobot_port; lerobot_port.convert(pickle.load(sys.stdin.buffer), 'out', **%r)"
    episodes = [toy_episode(n, 5, 5 * n, cameras[: 1 + n % 2]) for n in range(8)]
    source = toy_source(episodes, cameras=cameras)
    command = [sys.executable, "-c", program % {"video": "av1", "rank": 0, "world_size": 2}]
    environment = overlaid("av-19")
    environment["PYTHONPATH"] += f":{Path(__file__).parents[2]}"
    subprocess.run(command, input=pickle.dumps(source), env=environment, cwd=tmp_path, check=True)

    dataset = convert_toy(source, tmp_path / "out", video="av1")
    assert len(dataset.data_files) > 1
    for decoder in decoders():
        loaded = stock(dataset.root, decoder)
        assert counters(loaded) == list(range(40))
        brightest = [float(loaded[row]["observation.images.wrist"].max()) for row in range(2, 40, 5)]
        assert brightest == pytest.approx([0, 1] * 4, abs=0.02)


@pytest.mark.parametrize("format", ["v3.0", "v2.1"])
def test_plain_datasets_loads_the_rows_through_the_card(root, tmp_path, format):
    assert datasets.__version__.startswith("4.")
    rows = datasets.load_dataset(str(root / format), split="train", cache_dir=tmp_path)[:]
    assert rows["index"] == list(range(len(ACTIONS)))
    np.testing.assert_array_equal(rows["action"], ACTIONS)


def by_pyav(path, scratch):
    return decoded(path)


def by_torchcodec(path, scratch):
    from torchcodec.decoders import VideoDecoder

    return VideoDecoder(path, num_ffmpeg_threads=1)[:].numpy()


def by_opencv(path, scratch):
    capture, frames = cv2.VideoCapture(str(path)), []
    while (read := capture.read())[0]:
        frames.append(read[1][..., ::-1])
    assert capture.get(cv2.CAP_PROP_FRAME_COUNT) == len(frames)
    return frames


def by_decord(path, scratch):
    return judge("checkers", "decord_frames.py", path, scratch=scratch)


HAS_DECORD_WHEEL = (sys.platform, platform.machine()) == ("linux", "x86_64")


def test_every_decoder_gives_the_same_frames_and_colours(root, tmp_path):
    readers = [by_pyav, by_opencv, *[by_torchcodec] * ("torchcodec" in decoders()), *[by_decord] * HAS_DECORD_WHEEL]
    cut = root / "v2.1/videos/chunk-000/observation.images.front/episode_000001.mp4"
    for read, (path, shown) in product(readers, ((root / "v3.0" / VIDEO, range(30)), (cut, range(7, 30)))):
        frames = read(path, tmp_path)
        assert list(map(read_counter, frames)) == list(shown), read
        assert np.abs(np.array(list(map(read_patches, frames))) - PATCHES).max() <= 8, read


def test_the_public_checkers_find_no_format_error(root, tmp_path):
    lerobot_port.demo(tmp_path / "demo")
    cameras = ("front", "wrist")
    patchy = [toy_episode(n, 20, cameras=cameras[: 1 + n % 2]) for n in range(3)]
    convert_toy(toy_source(patchy, cameras=cameras), tmp_path / "patchy", space="eef-delta", actions="achieved")
    lerobot_port.export(tmp_path / "patchy", tmp_path / "gr00t", format="gr00t", workers=1)
    toy_dataset(tmp_path / "broken")
    shutil.copyfile(root / "v3.0/meta/info.json", tmp_path / "broken/meta/info.json")

    folders = [tmp_path / name for name in ("patchy", "gr00t", "broken")] + [root / "v3.0", root / "v2.1"]
    folders += [tmp_path / "demo" / name for name in ("oxe", "droid", "bridge", "egodex")]
    found = judge("checkers", "checkers.py", *folders, scratch=tmp_path)
    assert all(found.pop("broken").values())
    assert found == {name: {"lerobot-doctor": [], "robovet": []} for name in found}
