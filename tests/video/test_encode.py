import av
import numpy as np
import pytest

import lerobot_port
from lerobot_port.conversion import tuning as tuner
from lerobot_port.episode import Clip, Pixels
from lerobot_port.errors import DatasetError
from lerobot_port.video.codecs import TUNINGS, Encoder, Encoding
from lerobot_port.video.streams import black_file, copy_clips
from tests.support.stock import counters, decoders, stock
from tests.support.toy import convert_toy, toy_episode, toy_source

CAMERAS = ("front", "wrist")


def always_choose(monkeypatch, tuning):
    monkeypatch.setattr(tuner, "_SMALLEST_SIDE", 0)
    monkeypatch.setattr(tuner, "best_tuning", lambda footage, fps: tuning)


def drifting(seed, length):
    texture = np.random.default_rng(seed).integers(0, 256, (12, 32, 3), np.uint8).repeat(8, 0).repeat(8, 1)
    crops = (np.ascontiguousarray(texture[:, 3 * step :][:, :128]) for step in range(length))
    return [av.VideoFrame.from_ndarray(crop, "rgb24").reformat(format="yuv420p") for crop in crops]


@pytest.mark.parametrize("tuning", TUNINGS)
def test_an_episodes_bytes_do_not_depend_on_those_before_it(tuning):
    encoding = Encoding("h264", 96, 128, 10, tuning)
    alone = list(map(bytes, Encoder(encoding).episode(drifting(0, 19))))
    assert len(alone) == 19
    encoder = Encoder(encoding)
    for length in (1, 7, 26):
        encoder.episode(drifting(length, length))
        assert list(map(bytes, encoder.episode(drifting(0, 19)))) == alone


@pytest.mark.parametrize("tuning", TUNINGS)
def test_every_tuning_decodes_beside_its_black_frames(tmp_path, monkeypatch, tuning):
    always_choose(monkeypatch, tuning)
    episodes = [toy_episode(n, 19, 19 * n, CAMERAS) for n in range(3)]
    episodes[1].cameras["wrist"] = Pixels(0 * episodes[1].cameras["wrist"].array)
    dataset = convert_toy(toy_source(episodes, cameras=CAMERAS), tmp_path / "out")
    assert dataset.features_json["observation.images.front"]["info"]["video.g"] == TUNINGS[tuning][0]
    for decoder in decoders():
        loaded = stock(dataset.root, decoder)
        assert counters(loaded) == list(range(57))
        brightest = [float(loaded[row]["observation.images.wrist"].max()) for row in (18, 19, 37, 38)]
        assert brightest == pytest.approx([1, 0, 0, 1], abs=2.1 / 255)


def test_a_selection_keeps_video_of_unlike_tunings_apart(tmp_path, monkeypatch):
    for number, tuning in enumerate(("small.4.25", "video")):
        always_choose(monkeypatch, tuning)
        episodes = [toy_episode(2 * number + n, 5, 10 * number + 5 * n) for n in range(2)]
        convert_toy(toy_source(episodes), tmp_path / str(number))
    lerobot_port.merge([tmp_path / "0", tmp_path / "1"], tmp_path / "both")
    lerobot_port.select(tmp_path / "both", tmp_path / "middle", episodes=[1, 2])
    assert counters(stock(tmp_path / "middle")) == list(range(5, 15))


def test_streams_with_unlike_headers_are_never_joined(tmp_path):
    for tuning in ("small", "video"):
        (tmp_path / f"{tuning}.mp4").write_bytes(black_file(Encoding("h264", 48, 64, 10, tuning))[0])
    with pytest.raises(DatasetError, match="other settings"):
        copy_clips([Clip(tmp_path / f"{name}.mp4", 0, 3) for name in ("small", "video")], tmp_path / "out.mp4", 10)
