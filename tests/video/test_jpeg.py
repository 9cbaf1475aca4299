"""`--video copy` on JPEG files. All images are synthetic."""

import io
from dataclasses import replace

import av
import numpy as np
import pytest
from PIL import Image

import lerobot_port
from lerobot_port.conversion.replay import replay
from lerobot_port.dataset.reader import Dataset
from lerobot_port.episode import Images, Pixels
from lerobot_port.errors import DatasetError, OptionError
from lerobot_port.video.streams import read_frames
from tests.support.stock import counters, decoders, stock
from tests.support.toy import (
    SIZE,
    convert_toy,
    image_files,
    read_counter,
    stamped,
    stated,
    toy_episode,
    toy_source,
    toy_spec,
)

FRONT, WRIST = "observation.images.front", "observation.images.wrist"
CAMERAS = ("front", "wrist")
LENGTH = 6


def packets(root, key=FRONT):
    found = []
    for path in sorted((root / "videos" / key).rglob("*.mp4")):
        with av.open(str(path)) as container:
            found += [bytes(packet) for packet in container.demux(video=0) if packet.size]
    return found


def source_of(*films, size=SIZE, **changes):
    """Each film is an episode's files of the front camera, or its frames by camera."""
    films = [film if isinstance(film, dict) else {"front": Images(film)} for film in films]
    episodes = [replace(toy_episode(number, LENGTH), cameras=film) for number, film in enumerate(films)]
    return toy_source(episodes, size=size, cameras=tuple(films[0]), **changes)


def film(number, size=SIZE, **options):
    return image_files(stamped(range(number * LENGTH, (number + 1) * LENGTH), size), **options)


def noise(seed):
    return image_files(np.random.default_rng(seed).integers(0, 256, (LENGTH, *SIZE, 3), np.uint8))


def grey(file):
    Image.open(io.BytesIO(file)).convert("L").save(out := io.BytesIO(), "JPEG")
    return out.getvalue()


@pytest.mark.parametrize("size", [SIZE, (49, 65)])
def test_every_kind_of_jpeg_is_stored_byte_for_byte_and_loads(tmp_path, size):
    mixed = [film(3, size, subsampling=step % 3)[step] for step in range(LENGTH)]
    films = [film(0, size), film(1, size, progressive=True), [*map(grey, film(2, size))], mixed]
    dataset = convert_toy(source := source_of(*films, size=size), tmp_path / "out", video="copy")
    assert packets(dataset.root) == [file for files in films for file in files]
    assert dataset.features[FRONT].shape == (*size, 3)
    assert not any(step.lossy for step in dataset.transform.steps)
    for decoder in decoders():
        assert counters(stock(dataset.root, decoder)) == list(range(24))
    ours = lerobot_port.load(dataset.root)
    assert [read_counter(ours[row][FRONT]) for row in range(24)] == list(range(24))
    assert ours[0][FRONT].shape == (3, *size)
    assert replay(Dataset(dataset.root), source, 1, ()) == 4


def test_verifying_compares_every_files_bytes(tmp_path):
    convert_toy(source_of(film(0)), tmp_path / "out", video="copy")
    nearly = [*film(0)[:1], film(0, quality=94)[1], *film(0)[2:]]
    with pytest.raises(DatasetError, match=FRONT):
        replay(Dataset(tmp_path / "out"), source_of(nearly), 1, ())


DAMAGE = {
    "cut short": lambda file: file[:-200],
    "zeroed": lambda file: file[:1000] + bytes(512) + file[1512:],
    "with a hole": lambda file: file[:1000] + file[1500:],
    "empty": lambda file: b"",
    "only a start": lambda file: file[:2] + b"nothing",
    "of another size": lambda file: film(0, (64, 64))[0],
}


def test_damage_in_any_frame_is_quarantined(tmp_path):
    films = [[*noise(0)[:4], damage(noise(0)[4]), noise(0)[5]] for damage in DAMAGE.values()]
    dataset = convert_toy(source_of(noise(1), *films), tmp_path / "out", video="copy", max_quarantined=1)
    assert packets(dataset.root) == noise(1)
    assert [line.reason for line in dataset.quarantined] == ["bad_image"] * 5 + ["wrong_shape"]


def test_only_the_frame_check_finds_damage_between_the_sampled_frames(tmp_path):
    files = [noise(step)[0] for step in range(60)]
    files[1] = DAMAGE["cut short"](files[1])
    source = toy_source([toy_episode(0, 3, jpeg=True), replace(toy_episode(1, 60), cameras={"front": Images(files)})])
    assert len(convert_toy(source, tmp_path / "checked", video="copy", max_quarantined=1)) == 1
    assert len(convert_toy(source, tmp_path / "unchecked", video="copy", skip_frame_check=True)) == 2


def test_padding_and_a_missing_end_marker_are_no_damage(tmp_path):
    a, b, c, *others = noise(0)
    files = [a + bytes(99), b[:-2] + bytes(40) + b[-2:], c[:-2], *others]
    assert packets(convert_toy(source_of(files), tmp_path / "out", video="copy").root) == files


@pytest.mark.parametrize(("size", "subsampling"), [(SIZE, 2), ((49, 65), 0)])
def test_absent_and_black_cameras_are_black_and_marked(tmp_path, size, subsampling):
    black = Images(image_files(np.zeros((LENGTH, *size, 3), np.uint8)))
    own = [Images(film(number, size, subsampling=subsampling)) for number in range(3)]
    source = source_of({"front": own[0], "wrist": black}, dict.fromkeys(CAMERAS, own[1]), {"front": own[2]}, size=size)
    dataset = convert_toy(source, tmp_path / "out", video="copy")
    assert len(dataset.data_files) == 1
    assert packets(dataset.root, WRIST)[LENGTH : 2 * LENGTH] == own[1].files
    for decoder in decoders():
        loaded = stock(dataset.root, decoder)
        assert [float(loaded[row][WRIST].max()) for row in (0, 6, 12)] == pytest.approx([0, 1, 0], abs=0.01)
    valid = next(key for key in dataset.features if key.startswith("valid.") and "wrist" in key)
    assert [bool(loaded[row][valid]) for row in (0, 6, 12)] == [False, True, False]


def test_cameras_that_are_not_rgb_jpeg_are_encoded_and_named(tmp_path):
    cameras = {"front": Images(film(0)), "wrist": Images(film(0, kind="PNG")), "side": Images(film(0))}
    spec = toy_spec(cameras=tuple(cameras))
    spec = type(spec)(
        spec.document | {"cameras": spec.document["cameras"] | {"side": {"channel_order": stated("bgr")}}}
    )
    result = lerobot_port.convert(source_of(cameras, spec=spec), tmp_path / "out", video="copy", workers=1)
    dataset = Dataset(tmp_path / "out")
    assert [dataset.features[key].info["video.codec"] for key in dataset.cameras] == ["mjpeg", "h264", "h264"]
    assert "browsers" in result["advice"][0]
    assert result["advice"][1].endswith("encoded: wrist, side.")
    front, _, side = (read_frames(dataset.clip(key, 0), [0]).astype(int) for key in dataset.cameras)
    assert np.abs(front - side[..., ::-1]).mean() < 5
    with pytest.raises(OptionError, match="nor JPEG"):
        convert_toy(source_of(film(0, kind="PNG")), tmp_path / "png", video="copy")


def test_other_images_in_a_jpeg_camera_become_jpeg_and_are_flagged(tmp_path):
    partly = [*film(1)[:3], *film(1, kind="PNG")[3:]]
    source = source_of(film(0), partly, {"front": Pixels(stamped(range(12, 18)))})
    dataset = convert_toy(source, tmp_path / "out", video="copy")
    assert packets(dataset.root)[:9] == film(0) + partly[:3]
    assert dataset.manifest.counts.flags["encoded_again"] == 2
    assert counters(stock(dataset.root)) == list(range(18))
    assert replay(Dataset(dataset.root), source, 1, ()) == 3


def test_a_copy_has_the_fingerprints_and_statistics_of_an_encoded_conversion(tmp_path):
    source = toy_source([toy_episode(number, 40, 40 * number, jpeg=True) for number in range(2)])
    copied, encoded = (convert_toy(source, tmp_path / video, video=video) for video in ("copy", "h264"))
    assert copied.provenance["fingerprint"] == encoded.provenance["fingerprint"]
    pixels = stamped(range(80)).reshape(-1, 3) / 255
    np.testing.assert_allclose(np.ravel(stock(copied.root).meta.stats[FRONT]["mean"]), pixels.mean(0), atol=0.02)


def test_selections_merges_and_exports_keep_the_bytes(tmp_path):
    convert_toy(source_of(film(0), film(1), film(2)), tmp_path / "all", video="copy")
    for name, episodes in (("a", [0, 2]), ("b", [1])):
        lerobot_port.select(tmp_path / "all", tmp_path / name, episodes=episodes)
    lerobot_port.merge([tmp_path / "a", tmp_path / "b"], tmp_path / "merged")
    assert packets(tmp_path / "merged") == film(0) + film(2) + film(1)
    lerobot_port.export(tmp_path / "merged", tmp_path / "old", format="v2.1")
    (tmp_path / "old/videos/chunk-000" / FRONT).rename(tmp_path / "old/videos" / FRONT)
    assert packets(tmp_path / "old") == film(0) + film(2) + film(1)
