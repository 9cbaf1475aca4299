"""Raw Bridge in zip files, with the unpacked folder and `zipfile` as the measures."""

import io
import itertools
import random
import shutil
import zipfile

import pytest

import lerobot_port
from lerobot_port.converters.bridge.synthetic import write_config
from lerobot_port.converters.zips import zipped_files
from lerobot_port.episode import Rejected
from lerobot_port.errors import SourceError
from lerobot_port.remote.location import Location
from tests.support.raw import bridge_episode, bridge_logs, converted, pictures, read_all
from tests.support.servers import serving
from tests.support.stock import content

SESSIONS = [f"raw/bridge_data_v2/kitchen/{task}/00/2023-03-08_12-45-22" for task in ("fold", "push")]


def record(root, sessions=SESSIONS, first=0):
    for place, session in enumerate(sessions):
        for number in (0, 2, 10):
            observations = bridge_logs()[0] | {"serial": [first + 100 * place + number]}
            bridge_episode(root / session, number, observations, folders={"images0": pictures(first=number)})
        write_config(root / session, ["/D435/color/image_raw"])
    return root


def pack(folder, archive):
    return shutil.make_archive(str(archive), "zip", folder)


def seen(root, **options):
    items = read_all(root, **options)
    assert not [item.error for item in items if isinstance(item, Rejected)]
    return [(item.origin.id, item.sha256, item.capture, list(item.cameras), item.flags) for item in items]


@pytest.fixture(scope="module")
def unpacked(tmp_path_factory):
    return record(tmp_path_factory.mktemp("unpacked"))


@pytest.fixture
def zipped(unpacked, tmp_path):
    pack(unpacked, tmp_path / "bucket/demos_8_17")
    return tmp_path / "bucket"


def test_a_zip_file_converts_to_the_bytes_of_its_unpacked_folder(unpacked, zipped, tmp_path):
    assert seen(zipped) == seen(zipped / "demos_8_17.zip") == seen(unpacked)
    assert lerobot_port.convert(zipped, tmp_path / "a", rank=0, world_size=2)["units"] == 1
    assert content(converted(zipped, tmp_path / "a").root) == content(converted(unpacked, tmp_path / "b").root)
    lerobot_port.verify(tmp_path / "a", source=zipped, workers=1)
    lerobot_port.verify(tmp_path / "b", source=zipped / "demos_8_17.zip", workers=1)


@pytest.mark.parametrize("url", ["s3://bucket", "/bucket/demos_8_17.zip"])
def test_a_remote_zip_file_is_read_in_place(unpacked, zipped, monkeypatch, url):
    with serving(zipped.parent, monkeypatch) as server:
        requests = itertools.count()
        server.fault = lambda path, headers: {3: "drop", 7: 503}.get(next(requests) % 40)
        assert seen(url if "://" in url else server.url + url) == seen(unpacked)


@pytest.mark.parametrize("folder", [".", "demos_8_17", "a renamed one"])
def test_a_half_unpacked_zip_file_gives_each_episode_once_and_whole(unpacked, zipped, folder):
    shutil.copytree(unpacked, zipped / folder, dirs_exist_ok=True)
    first, second = (zipped / folder / session for session in SESSIONS)
    shutil.rmtree(second)
    shutil.rmtree(first / "raw/traj_group0/traj10")
    (first / "config.json").unlink()
    (first / "raw/traj_group0/traj2/images0/im_3.jpg").unlink()
    (cut := first / "raw/traj_group0/traj2/images0/im_2.jpg").write_bytes(cut.read_bytes()[:99])
    found = seen(zipped)
    assert [each[1:] for each in found] == [each[1:] for each in seen(unpacked)]
    assert len({each[0] for each in found}) == 6


def test_an_edited_file_comes_before_its_zip_file_and_is_flagged(unpacked, zipped):
    shutil.copytree(unpacked, zipped, dirs_exist_ok=True)
    (zipped / SESSIONS[0] / "raw/traj_group0/traj0/lang.txt").write_text("fold it")
    first, *others = read_all(zipped)
    assert (first.instruction, first.flags) == ("fold it", {"differs_from_zip"})
    assert [each.flags for each in others] == [set()] * 5


@pytest.mark.parametrize("session", ["", SESSIONS[0]])
def test_zip_files_with_the_same_paths_are_told_apart_by_content(tmp_path, session):
    for name, first in {"a": 0, "a (1)": 0, "b": 1000}.items():
        pack(record(tmp_path / name, [session], first), tmp_path / "source" / name)
    found = seen(tmp_path / "source")
    assert len(found) == len({each[0] for each in found}) == len({each[1] for each in found}) == 6
    if not session:
        shutil.copytree(tmp_path / "b", tmp_path / "source", dirs_exist_ok=True)
        assert sorted(each[1] for each in seen(tmp_path / "source")) == sorted(each[1] for each in found)


def test_a_damaged_member_costs_one_episode_and_a_cut_archive_is_named(unpacked, zipped):
    data = bytearray((archive := zipped / "demos_8_17.zip").read_bytes())
    info = zipfile.ZipFile(archive).getinfo(f"{SESSIONS[0]}/raw/traj_group0/traj2/images0/im_1.jpg")
    data[info.header_offset + len(info.filename) + 90] ^= 0xFF
    archive.write_bytes(data)
    assert [item.error.reason for item in read_all(zipped) if isinstance(item, Rejected)] == ["bad_checksum"]
    archive.write_bytes(data[:5000])
    for given in (zipped, archive):
        with pytest.raises(SourceError, match=r"demos_8_17\.zip .*cut short"):
            read_all(given)


@pytest.mark.parametrize("packed", [False, True])
def test_a_limit_spares_the_listing_of_the_rest(unpacked, zipped, tmp_path, monkeypatch, packed):
    pack(record(tmp_path / "later", ["scripted_raw/2023-04-01_10-00-00"], 1000), zipped / "scripted_6_18")
    with serving(zipped.parent if packed else unpacked, monkeypatch) as server:
        assert len(converted("s3://bucket" if packed else "s3://raw", tmp_path / "out", limit=2)) == 2
    assert not [request for request in server.requests if "scripted" in str(request) or "push/00" in str(request)]


@pytest.mark.parametrize("seed", range(8))
def test_the_listing_is_that_of_zipfile(tmp_path, monkeypatch, seed):
    rng, file = random.Random(seed), io.BytesIO()
    monkeypatch.setattr(zipfile, "ZIP64_LIMIT", rng.choice([200, 1 << 31]))
    with zipfile.ZipFile(file, "w", rng.choice([zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED])) as archive:
        archive.comment = b"x" * rng.choice([0, 30, 60_000])
        for number in range([0, 1, 20, 600][seed % 4]):
            archive.writestr(
                f"{rng.choice('aé')}/{'b' * rng.randrange(2000)}{number}", rng.randbytes(rng.randrange(99))
            )
    (path := tmp_path / "a.zip").write_bytes(bytes(rng.choice([0, 100])) + file.getvalue())
    with zipfile.ZipFile(path) as theirs, path.open("rb") as opened:
        ours = zipped_files(Location.parse(path), path.stat().st_size)
        assert {name: member.read(opened, "") for name, member in ours} == {
            n: theirs.read(n) for n in theirs.namelist()
        }
