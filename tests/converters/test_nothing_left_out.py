"""Every episode on disk is read or named, in each of the three raw layouts."""

import os
import re
import shlex
import shutil
import subprocess

import pytest

from lerobot_port.conversion.opening import open_source
from lerobot_port.conversion.options import ConvertOptions
from lerobot_port.episode import Rejected
from lerobot_port.errors import SourceError
from tests.support.raw import (
    bridge_episode,
    converted,
    droid_episode,
    egodex_episode,
    everything_in,
    read_all,
    video,
)

WRITERS = {
    "droid": droid_episode,
    "bridge": lambda root, number: bridge_episode(root / "2023-01-02_03-04-05", number),
    "egodex": lambda root, number: egodex_episode(root / "pour", number),
}
every_layout = pytest.mark.parametrize("write", WRITERS.values(), ids=WRITERS)
folder_layouts = pytest.mark.parametrize("write", [WRITERS["droid"], WRITERS["bridge"]], ids=["droid", "bridge"])


def tally(root, **options):
    """How many episodes are read, and how many rejected."""
    rejected = [isinstance(item, Rejected) for item in read_all(root, **options)]
    return rejected.count(False), rejected.count(True)


def pack(folder, archive, form="zip"):
    return shutil.make_archive(str(archive), form, folder.parent, folder.name)


@every_layout
def test_episodes_are_found_at_any_depth(tmp_path, write):
    write(tmp_path / "a", 0)
    write(tmp_path.joinpath(*"bcdefghijklmnop"), 1)
    assert tally(tmp_path) == (2, 0)


@every_layout
def test_episodes_are_found_behind_many_other_folders(tmp_path, write):
    for number in range(40):
        (tmp_path / "a_notes" / str(number)).mkdir(parents=True)
    write(tmp_path / "data", 0)
    assert tally(tmp_path) == (1, 0)


@folder_layouts
def test_renamed_nested_and_wrapped_episodes_are_read_and_linked_ones_once(tmp_path, write):
    first, renamed, nested, wrapped = (write(tmp_path, number) for number in range(4))
    renamed.rename(renamed.with_name("good one"))
    nested.rename(first / nested.name)
    wrapped.rename(tmp_path / "aside")
    wrapped.mkdir()
    (tmp_path / "aside").rename(wrapped / wrapped.name)
    (first.parent / "A latest").symlink_to(first)
    assert tally(tmp_path) == (4, 0)
    assert not any("latest" in item.origin.id for item in read_all(tmp_path))


@folder_layouts
def test_a_renamed_episode_with_images_and_no_table_is_quarantined(tmp_path, write):
    write(tmp_path, 0)
    folder = write(tmp_path, 1)
    for path in [*folder.glob("*.h5"), *folder.glob("*.pkl")]:
        path.unlink()
    folder.rename(folder.with_name("second"))
    assert tally(tmp_path) == (1, 1)


@folder_layouts
@pytest.mark.parametrize("form", ["zip", "gztar"])
def test_a_half_unpacked_archive_is_refused_with_a_command_that_works(tmp_path, write, form):
    root = tmp_path / "my data"
    folders = [write(root / "release", number) for number in range(3)]
    archive = pack(root / "release", root / "release", form)
    assert tally(root) == (3, 0)
    shutil.rmtree(folders[1])
    if (write, form) == (WRITERS["bridge"], "zip"):  # Bridge's zip files are read in place.
        assert tally(root) == (3, 0)
        return
    with pytest.raises(SourceError, match=f"{re.escape(archive)} holds the episode .*{folders[1].name}") as refusal:
        read_all(root)
    assert tally(root, skip_damaged=True) == (2, 1)
    command = shlex.split(refusal.value.remedy.split("`")[1])
    if not shutil.which(command[0]):
        pytest.skip(f"{command[0]} is not installed")
    subprocess.run(command, check=True, capture_output=True)
    assert tally(root) == (3, 0)


def test_lmdb_folders_are_named_and_their_archive_is_no_obstacle(tmp_path):
    WRITERS["bridge"](tmp_path / "release" / "sink", 0)
    WRITERS["bridge"](tmp_path / "release" / "sink_lmdb", 1)
    pack(tmp_path / "release", tmp_path / "release")
    assert tally(tmp_path) == (1, 0)
    assert "release/sink_lmdb" in open_source(tmp_path, ConvertOptions()).dropped


@every_layout
@pytest.mark.parametrize("name", ["more.zip", "more.zip.part", "more.7z", "other_disk"])
def test_what_may_hold_episodes_is_refused_or_recorded_as_lost(tmp_path, write, name):
    root = tmp_path / "in"
    write(root, 0)
    write(root, 1)
    (root / name).write_bytes(b"PK\x03\x04 cut") if "." in name else (root / name).symlink_to(tmp_path / "gone")
    with pytest.raises(SourceError, match=f"(?s){name} is .*--skip-damaged"):
        converted(root, tmp_path / "out")
    dataset = converted(root, tmp_path / "out", skip_damaged=True, cameras="none")
    assert (len(dataset), len(dataset.quarantine_json())) == (2, 1)
    assert name in dataset.quarantine_json()[0].values()
    assert str(tmp_path).encode() not in everything_in(dataset.root)


@every_layout
def test_a_folder_that_may_not_be_listed_is_refused_or_recorded_as_lost(tmp_path, write, monkeypatch):
    def scandir(path, real=os.scandir):
        if str(path).endswith(("a_locked", "lost+found")):
            raise PermissionError(13, "Permission denied")
        return real(path)

    write(tmp_path / "open", 0)
    write(tmp_path / "a_locked", 1)
    (tmp_path / "lost+found").mkdir()
    monkeypatch.setattr(os, "scandir", scandir)
    with pytest.raises(SourceError, match=r"(?s)a_locked is a folder that cannot be listed.*--skip-damaged"):
        read_all(tmp_path)
    assert tally(tmp_path, skip_damaged=True) == (1, 1)


@every_layout
def test_an_id_is_known_without_reading_and_does_not_depend_on_the_neighbours(tmp_path, write):
    def listed():
        source = open_source(tmp_path, ConvertOptions())
        return [source.origin(s, index).id for s in source.shards() for index in range(s.start, s.stop)]

    write(tmp_path, 2)
    (alone,) = listed()
    write(tmp_path, 1)
    assert listed() == [episode.origin.id for episode in read_all(tmp_path)]
    assert listed()[1] == alone


@every_layout
def test_a_stamp_changes_with_each_file_of_its_episode(tmp_path, write):
    def stamp():
        ((record,),) = (shard.records for shard in open_source(tmp_path, ConvertOptions()).shards())
        return record.stamp

    folder = write(tmp_path, 0)
    for videos in folder.glob("recordings/MP4"):
        (videos / "20000001-stereo.mp4").write_bytes(video())
    stamps = [stamp()]
    for path in [path for path in tmp_path.rglob("*") if path.is_file()]:
        os.utime(path, (1, 1))
        stamps.append(stamp())
    for images in folder.glob("images0"):
        images.rename(folder / "images1")
        stamps.append(stamp())
    assert len(set(stamps)) == len(stamps) > 2


@pytest.fixture
def part1(tmp_path):
    """Three episodes, unpacked and in part1.zip."""
    folder = tmp_path / "in" / "part1"
    for task, number in [("pour", 0), ("pour", 1), ("stack", 0)]:
        egodex_episode(folder / task, number, llm_description=f"{task} {number}")
    pack(folder, folder)
    return folder


def test_a_half_unpacked_volume_is_completed_from_its_zip_file(part1, tmp_path):
    whole = converted(part1.with_suffix(".zip"), tmp_path / "whole")
    shutil.rmtree(part1 / "stack")
    (part1 / "pour/1.hdf5").unlink()
    os.truncate(part1 / "pour/1.mp4", 100)
    dataset = converted(part1.parent, tmp_path / "out")
    assert dataset.provenance["source_id"].to_pylist() == ["part1/pour/0", "part1/pour/1", "part1/stack/0"]
    assert dataset.provenance["source_sha256"] == whole.provenance["source_sha256"]


def test_an_edited_file_comes_before_its_zip_file_and_is_flagged(part1):
    egodex_episode(part1 / "pour", 1, llm_description="corrected")
    episodes = read_all(part1.parent)
    assert [episode.instruction for episode in episodes] == ["pour 0", "corrected", "stack 0"]
    assert ["differs_from_zip" in episode.flags for episode in episodes] == [False, True, False]


def test_two_unpacked_copies_are_read_once_or_quarantined_if_they_differ(part1):
    shutil.copytree(part1, part1.parent / "backup" / "part1")
    egodex_episode(part1.parent / "backup/part1/pour", 1, llm_description="another")
    assert tally(part1.parent) == (2, 1)


def test_volumes_are_read_wherever_they_lie_and_keep_their_split(tmp_path):
    for task in ("disk1/part1/pour", "disk2/deep/down/part2/pour", "disk2/test/pour", "mine", "packed/part3/pour"):
        egodex_episode(tmp_path / task)
    pack(tmp_path / "packed/part3", tmp_path / "part3 (1)")
    shutil.rmtree(tmp_path / "packed")
    assert [item.origin.id for item in read_all(tmp_path)] == ["part1/pour/0", "part2/pour/0", "part3/pour/0", "mine/0"]
    assert [item.origin.id for item in read_all(tmp_path, split="test")] == ["test/pour/0"]


def test_a_zip_file_of_a_home_folder_keeps_the_splits_apart_and_names_nobody(tmp_path):
    for volume in ("part1", "test"):
        egodex_episode(tmp_path / "home/jane.roe/data" / volume / "pour")
    archive = pack(tmp_path / "home", tmp_path / "copy")
    assert [item.origin.id for item in read_all(archive)] == ["part1/pour/0"]


def test_a_video_link_or_unfinished_download_without_poses_is_quarantined(tmp_path):
    egodex_episode(tmp_path)
    for name in ("take_two.mp4", "0_overlay.mp4", "1.hdf5.part"):
        (tmp_path / name).write_bytes(video())
    (tmp_path / "2.hdf5").symlink_to(tmp_path / "gone")
    rejected = [item.origin.id.rpartition("/")[2] for item in read_all(tmp_path) if isinstance(item, Rejected)]
    assert rejected == ["1", "2", "take_two"]


def test_a_volume_within_another_is_refused_until_the_outer_one_is_renamed(tmp_path):
    egodex_episode(tmp_path / "part1/pour")
    egodex_episode(tmp_path / "part1/more/part2/pour")
    with pytest.raises(SourceError, match="part1 holds part2/pour"):
        read_all(tmp_path)
    (tmp_path / "part1").rename(tmp_path / "mine")
    assert tally(tmp_path) == (2, 0)
