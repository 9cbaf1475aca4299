"""The probe that chooses the encoder's settings. All footage is synthetic."""

import faulthandler
import io
import os
import signal
from dataclasses import replace

import av
import numpy as np
import pytest
from PIL import Image

import lerobot_port
from lerobot_port.conversion import tuning
from lerobot_port.episode import Images, Pixels, Rejected
from lerobot_port.errors import BadEpisode, Reason
from lerobot_port.exports.clips import write_clip
from lerobot_port.video.packets import Footage
from lerobot_port.video.streams import read_frames
from tests.support.stock import content
from tests.support.toy import ToySource, convert_toy, image_files, toy_episode, toy_source

FRONT, SIZE, LENGTH = "observation.images.front", (96, 128), 24
TINT = np.array([20, 10, 0], np.uint8)


def scene(seed, speed=1.0, grain=0):
    """A smooth texture, part of which slides by `speed` pixels a step."""
    rng = np.random.default_rng(seed)
    texture = Image.fromarray(rng.integers(60, 200, (16, 64, 1), np.uint8) + TINT).resize(
        (512, 96), Image.Resampling.BICUBIC
    )
    frames = np.stack([np.asarray(texture)[:, :128]] * LENGTH)
    for step in range(LENGTH):
        frames[step, 48:] = np.asarray(texture)[48:, round(speed * step) :][:, :128]
    return np.clip(frames + rng.normal(0, grain, frames.shape), 0, 255).astype(np.uint8)


def episodes(films):
    return [replace(toy_episode(n, LENGTH), cameras={"front": Images(image_files(f))}) for n, f in enumerate(films)]


def source_of(items, **changes):
    return toy_source(items, size=SIZE, **{"per_shard": 1} | changes)


def settings(dataset):
    (step,) = [step for step in dataset.transform.steps if step.name == "encode"]
    return step.arguments["preset"], step.arguments["g"], step.arguments["qp"]


def psnr(frames, originals):
    errors = np.square(np.array(frames, float) - originals).mean(axis=(1, 2, 3))
    return np.mean(10 * np.log10(255**2 / errors))


def as_lerobot_encodes(originals):
    """Return the PSNR and the bytes that LeRobot's default settings give."""
    with av.open(file := io.BytesIO(), "w", format="mp4") as container:
        stream = container.add_stream("libsvtav1", 10, options={"g": "2", "crf": "30", "preset": "12"})
        stream.height, stream.width, stream.pix_fmt = *SIZE, "yuv420p"
        frames = [av.VideoFrame.from_ndarray(rgb, "rgb24") for rgb in originals]
        packets = [packet for frame in [*frames, None] for packet in stream.encode(frame)]
        size = sum(packet.size for packet in packets)
        container.mux(packets)
    with av.open(io.BytesIO(file.getvalue())) as container:
        return psnr([frame.to_ndarray(format="rgb24") for frame in container.decode(video=0)], originals), size


def test_unlike_footage_gets_unlike_settings_that_match_lerobots_av1(tmp_path):
    chosen = []
    for name, films in {"still": [scene(0, speed=0.1)], "moving": [scene(0, speed=3, grain=2)]}.items():
        dataset = convert_toy(source_of(items := episodes(films)), tmp_path / name)
        originals = np.array([Image.open(io.BytesIO(file)) for file in items[0].cameras["front"].files])
        theirs, size = as_lerobot_encodes(originals)
        clip = dataset.clip(FRONT, 0)
        assert psnr(read_frames(clip, range(LENGTH)), originals) >= theirs - 0.1
        with av.open(str(clip.path)) as container:
            packets = [packet for packet in container.demux(video=0) if packet.size]
        assert sum(packet.size for packet in packets) <= 1.1 * size
        gop = dataset.features[FRONT].info["video.g"]
        assert [step for step, packet in enumerate(packets) if packet.is_keyframe] == list(range(0, LENGTH, gop))
        assert settings(dataset)[1] == str(gop)
        chosen.append(settings(dataset))
    assert chosen[0] != chosen[1]


@pytest.fixture(scope="module")
def varied():
    return episodes([scene(0, speed=0, grain=12), *(scene(seed, speed=3) for seed in (1, 2))])


def test_ranks_and_a_limit_do_not_change_the_settings(tmp_path, varied):
    whole = convert_toy(source := source_of(varied), tmp_path / "whole")
    assert settings(convert_toy(source, tmp_path / "first", limit=1)) == settings(whole)
    assert settings(convert_toy(source_of(varied[:1]), tmp_path / "alone")) != settings(whole)
    for rank in (1, 0):
        lerobot_port.convert(source, tmp_path / "ranks", rank=rank, world_size=2, workers=1)
    assert content(convert_toy(source, tmp_path / "ranks", finalize=True).root) == content(whole.root)


def test_an_update_and_a_resumed_run_keep_the_settings_without_probing_again(tmp_path, varied, monkeypatch):
    first = settings(convert_toy(source_of(varied[:1]), tmp_path / "updated"))
    lerobot_port.convert(source_of(varied[:1]), tmp_path / "resumed", rank=0, world_size=2, workers=1)
    monkeypatch.delattr(tuning, "best_tuning")
    for name in ("updated", "resumed"):
        dataset = convert_toy(source_of(varied), tmp_path / name)
        assert (len(dataset), settings(dataset), len(dataset.data_files)) == (3, first, 1)


def test_the_probe_passes_over_rejected_black_and_damaged_episodes(tmp_path, varied):
    rejected = Rejected(varied[0].origin, BadEpisode(Reason.BAD_IMAGE, "it is lost"))
    black = replace(toy_episode(7, LENGTH), cameras={"front": Pixels(np.zeros((LENGTH, *SIZE, 3), np.uint8))})
    damaged = replace(toy_episode(8, LENGTH), cameras={"front": Images([b"\xff\xd8"] * LENGTH)})
    (still,) = episodes([scene(0, speed=0)])
    dataset = convert_toy(source_of([rejected, black, damaged, still]), tmp_path / "out", max_quarantined=1)
    assert settings(dataset) == settings(convert_toy(source_of([still]), tmp_path / "alone"))


class CrashingSource(ToySource):
    def read(self, shard, fields, cameras):
        for record in shard.records:
            if not record.address:
                faulthandler.disable()
                os.kill(os.getpid(), signal.SIGABRT)
            yield self.episodes[record.address]


def test_an_episode_that_crashes_the_probe_is_only_quarantined(tmp_path, varied):
    dataset = convert_toy(source_of(varied, kind=CrashingSource), tmp_path / "out", max_quarantined=1)
    assert (len(dataset), [line.reason for line in dataset.quarantined]) == (2, ["decoder_crash"])


def test_an_export_cut_between_keyframes_encodes_only_the_frames_before_the_first(tmp_path):
    dataset = convert_toy(source_of(episodes([scene(0, speed=3, grain=2)])), tmp_path / "out")
    clip = dataset.clip(FRONT, 0)
    encoded = write_clip(clip.path, Footage.of(clip), range(1, LENGTH), tmp_path / "cut.mp4", 10)
    assert encoded == dataset.features[FRONT].info["video.g"] - 1
