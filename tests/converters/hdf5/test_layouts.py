"""The generic HDF5 reader, on synthetic files."""

import re
import tracemalloc

import h5py
import numpy as np
import pytest

import lerobot_port
from lerobot_port.conversion.opening import open_source
from lerobot_port.conversion.options import ConvertOptions
from lerobot_port.conversion.tuning import formats_used
from lerobot_port.errors import PortError
from lerobot_port.source import BadEpisode, Episode, Images, OptionError, Rejected, SourceError
from tests.support import formats
from tests.support.formats import STEPS, numbers, write
from tests.support.raw import column, converted, egodex_episode
from tests.support.servers import serving

OWN_SPEC = """
rate_hz: 30
hdf5: {episodes: runs/run_*, instruction: '@goal', success: '@ok'}
cameras: {front: {field: images/front, role: exterior}}
actions:
  action:
    parts:
      joints: {field: target, slice: [0, 6], quantity: joints, mode: absolute, unit: rad}
"""


def opened(src, **options):
    return open_source(src, ConvertOptions(**options))


def read(source):
    """Each episode with its frames, which can be read only until the next is asked for."""
    for shard in source.shards():
        for item in source.read(shard, source.fields, source.cameras):
            cameras = item.cameras if isinstance(item, Episode) else {}
            yield (
                item,
                {name: list(own.files if isinstance(own, Images) else own.array) for name, own in cameras.items()},
            )


def ids(src, **options):
    return [item.origin.id for item, _ in read(opened(src, **options))]


def own_file(path):
    contents = {}
    for run in (2, 10):
        arrays = {"/target": numbers(7, run), "/images/front": formats.red_frames(), "@goal": "stack", "@ok": True}
        contents |= {f"runs/run_{run}{name}": value for name, value in arrays.items()}
    return write(path, contents)


def test_an_unknown_file_is_refused_and_a_users_yaml_alone_converts_it(tmp_path):
    file = own_file(tmp_path / "mine.h5")
    with pytest.raises(OptionError, match=r"inspect \S+mine.h5 --draft"):
        lerobot_port.convert(file, tmp_path / "out", fps=30)
    (tmp_path / "robot.yaml").write_text(OWN_SPEC)
    dataset = converted(file, tmp_path / "out", spec=str(tmp_path / "robot.yaml"))
    np.testing.assert_allclose(column(dataset, "action", 1), numbers(7, 10)[:, :6], atol=1e-6)
    first, _ = next(read(opened(file, spec=str(tmp_path / "robot.yaml"))))
    assert (first.origin.id, first.instruction, first.outcome) == ("mine.h5/runs/run_2", "stack", "success")


@pytest.mark.parametrize(
    ("names", "pattern"),
    [
        (["data/ep0/action", "data/ep1/action"], "data/ep*"),
        (["0/action", "1/action", "meta/limits"], "[0-9]*"),
        (["first/actions", "second/actions"], "*"),
        (["action", "obs/camera0/depth", "obs/camera1/depth"], "."),
        (["robot0/action", "robot1/action"], "."),
    ],
)
def test_the_episodes_are_proposed_from_the_tree(tmp_path, names, pattern):
    file = write(tmp_path / "a.hdf5", dict.fromkeys(names, numbers(3)))
    assert opened(file).spec.document["hdf5"]["episodes"] == pattern


def test_images_are_read_in_every_storage(tmp_path):
    frames = np.random.default_rng(0).integers(0, 255, (STEPS, 16, 24, 3), np.uint8)
    files = formats.jpegs(frames)
    stored = {"rows": files, "fixed": np.array(files), "opaque": np.array(files).view(f"V{max(map(len, files))}")}
    file = write(tmp_path / "a.h5", stored | {"action": numbers(3), "planes": frames.transpose(0, 3, 1, 2)})
    with h5py.File(file, "a") as written:
        written.create_dataset("packed", data=frames, compression="gzip", chunks=(4, 8, 8, 1))
    ((_, cameras),) = read(opened(file))
    assert [cameras[name] for name in stored] == [files] * 3
    assert np.array_equal(cameras["planes"], frames) and np.array_equal(cameras["packed"], frames)


def test_memory_does_not_grow_with_an_episodes_images(tmp_path):
    file = write(tmp_path / "a.h5", {"action": numbers(3, steps=200), "top": np.zeros((200, 240, 320, 3), np.uint8)})
    source = opened(file)
    tracemalloc.start()
    for episode in source.read(next(source.shards()), source.fields, source.cameras):
        assert sum(1 for _ in episode.cameras["top"].array) == 200
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < file.stat().st_size / 5


def test_a_remote_file_is_read_in_ranges(tmp_path, monkeypatch):
    contents = formats.robomimic() | {"data/demo_1/next_obs/agentview_image": np.zeros((STEPS, 1500, 1500, 3), "u1")}
    file = write(tmp_path / "bucket/lift/a.hdf5", contents)
    with serving(tmp_path, monkeypatch) as server:
        for address in ("gs://bucket/lift", f"{server.url}/bucket/lift/a.hdf5"):
            episodes = [item for item, _ in read(opened(address))]
            assert np.array_equal(episodes[1].columns["actions"], numbers(7, 1))
        assert server.sent < file.stat().st_size / 2


def test_the_lists_in_mask_are_the_splits_and_ids_do_not_depend_on_them(tmp_path):
    masks = {"mask/train": np.array([b"demo_10", b"demo_2", b"demo_99"]), "mask/valid": np.array([b"demo_0"])}
    file = write(tmp_path / "a.hdf5", formats.robomimic(11) | masks)
    assert ids(file) == ["a.hdf5/data/demo_2", "a.hdf5/data/demo_10"]
    assert ids(tmp_path, split="valid") == ["a.hdf5/data/demo_0"]
    assert ids(file, split="all") == [f"a.hdf5/data/demo_{number}" for number in range(11)]


@pytest.mark.parametrize("kind", ["link", "virtual", "external storage", "linked episode"])
def test_nothing_in_another_file_is_followed(tmp_path, kind):
    outside = write(tmp_path / "outside.h5", formats.robomimic())
    file = write(tmp_path / "source/a.hdf5", formats.robomimic() | {"data/demo_0/actions": None})
    with h5py.File(file, "a") as written:
        demo = written["data/demo_0"]
        if kind == "link":
            demo["actions"] = h5py.ExternalLink(outside, "data/demo_0/actions")
        elif kind == "virtual":
            layout = h5py.VirtualLayout((STEPS, 7), "f8")
            layout[:] = h5py.VirtualSource(outside, "data/demo_0/actions", (STEPS, 7))
            demo.create_virtual_dataset("actions", layout)
        elif kind == "external storage":
            demo.create_dataset("actions", (STEPS, 7), "f8", external=[(str(outside), 0, STEPS * 56)])
        else:
            del written["data/demo_0"]
            written["data/demo_0"] = h5py.ExternalLink(outside, "data/demo_0")
    (first, _), (second, _) = read(opened(file))
    assert "not followed" in first.error.detail and isinstance(second, Episode)


def test_a_damaged_or_foreign_file_of_one_episode_is_quarantined_by_name(tmp_path):
    files = [write(tmp_path / f"episode_{number}.hdf5", formats.aloha()) for number in range(3)]
    files[0].write_bytes(files[0].read_bytes()[:3000])
    write(tmp_path / "weights.h5", {"layer": numbers(3)})
    rejected = [item.origin.file for item, _ in read(opened(tmp_path)) if isinstance(item, Rejected)]
    assert rejected == ["episode_0.hdf5", "weights.h5"]


@pytest.mark.parametrize("name", ["b.hdf5", "b.hdf5.part"])
def test_a_file_of_several_episodes_that_cannot_be_listed_stops_the_run(tmp_path, name):
    (tmp_path / name).write_bytes(write(tmp_path / "a.hdf5", formats.robomimic()).read_bytes()[:3000])
    with pytest.raises(SourceError, match=name):
        ids(tmp_path)
    assert ids(tmp_path, skip_damaged=True)[-1] == name


def test_a_file_at_another_rate_is_quarantined(tmp_path):
    for name, rate in (("a", 10), ("b", 10), ("c", 20)):
        write(tmp_path / f"{name}.hdf5", formats.robomimic(1, control_freq=rate))
    source = opened(tmp_path)
    assert source.spec.rate_hz.value == 10
    assert [type(item) for item, _ in read(source)] == [Episode, Episode, Rejected]


def test_another_source_keeps_its_files_and_a_stray_one_does_not_hide_it(tmp_path):
    egodex_episode(tmp_path / "test/pour")
    write(tmp_path / "weights.h5", {"layer": numbers(3)})
    assert opened(tmp_path).spec.id == "egodex"


def test_a_damaged_file_gives_episodes_or_a_clear_error(tmp_path):
    whole = write(tmp_path / "a.hdf5", formats.robomimic(1) | {"data/demo_0/obs/agentview_image": None}).read_bytes()
    rng, refused = np.random.default_rng(0), 0
    for _ in range(40):
        start, count = rng.integers(len(whole)), rng.choice([8, 64, 512])
        (tmp_path / "a.hdf5").write_bytes(whole[:start] + bytes(int(count)) + whole[start + count :])
        try:
            refused += any(isinstance(item, Rejected) for item, _ in read(opened(tmp_path)))
        except (PortError, BadEpisode) as error:
            assert isinstance(error, PortError)
            refused += 1
    assert refused


@pytest.mark.parametrize(("jpeg", "video"), [(False, None), (True, None), (True, "copy")])
def test_images_in_several_files_are_probed_or_copied_and_verify(tmp_path, jpeg, video):
    """A file is closed by the time that the next is read, and its rows can be neither sliced nor read later."""
    (tmp_path / "spec.yaml").write_text(OWN_SPEC)
    for number in range(5):
        frames = np.random.default_rng(number).integers(0, 255, (12, 8, 8, 3), np.uint8).repeat(8, 1).repeat(8, 2)
        if jpeg:
            files = formats.jpegs(frames)
            frames = np.array([np.frombuffer(file.ljust(max(map(len, files)), b"\0"), np.uint8) for file in files])
        arrays = {"/target": numbers(7, number, 12), "/images/front": frames, "@goal": "stack", "@ok": True}
        write(tmp_path / f"src/{number}.h5", {f"runs/run_0{name}": value for name, value in arrays.items()})
    lerobot_port.convert(tmp_path / "src", out := tmp_path / "out", spec=tmp_path / "spec.yaml", video=video)
    (format,) = formats_used(out, out / "no parts").values()
    assert re.search("^mjpeg" if video else r"-[a-z]+\.\d+\.\d+$", format)
    assert lerobot_port.verify(out, source=tmp_path / "src")["replayed"] == 5
