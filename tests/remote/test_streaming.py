"""Everything here talks to a server on loopback."""

import os
import random
import subprocess
import sys

import httpx
import numpy as np
import pytest

from benchmarks.droid_rlds import CAMERAS, droid_episode, droid_features
from lerobot_port import convert, verify
from lerobot_port.converters.oxe.writing import write_rlds
from lerobot_port.errors import SourceError
from lerobot_port.remote.location import Location
from tests.support.inspected import Dataset
from tests.support.rlds import picture, shard_files, toy_rlds
from tests.support.servers import DATA, FAULTS, in_turn
from tests.support.stock import content


def at_random(*faults):
    choose = random.Random(1).choice
    return lambda path, headers: choose(faults)


@pytest.mark.parametrize(
    "root", ["gs://lab/data", "s3://lab/data", "hf://datasets/lab/data", "hf://buckets/lab/data", "{url}/lab/data"]
)
def test_a_bad_network_gives_the_same_dataset_as_the_folder(server, root, tmp_path):
    folder = toy_rlds(server.root / "lab/data/toy/1.0.0", count=8, shards=4)
    convert(folder, tmp_path / "local", fps=5, workers=1)
    server.fault = at_random(*FAULTS, *[None] * 4)
    url = f"{server.url}/lab/data/toy/1.0.0" if "{" in root else root
    assert convert(url, tmp_path / "remote", fps=5, workers=1)["quarantined"] == 0
    assert content(tmp_path / "remote") == content(tmp_path / "local")
    assert not any("Authorization" in headers for _, _, headers, _ in server.requests)


@pytest.mark.parametrize("ranges", [True, False])
@pytest.mark.parametrize("faults", [(None,), FAULTS])
def test_any_reads_and_seeks_give_the_files_bytes(server, ranges, faults):
    server.ranges, server.fault = ranges, in_turn(*faults)
    choose = random.Random(2)
    with Location.parse("gs://lab/data/a file").open() as file:
        assert file.read(300_000) + file.read(5) + file.read() == DATA
        for _ in range(10):
            start, size = choose.randrange(len(DATA)), choose.choice([1, 5000, 200_000])
            file.seek(start)
            assert file.read(size) == DATA[start : start + size]
        file.seek(-3, os.SEEK_END)
        assert (file.read(10), file.read(1), file.tell()) == (DATA[-3:], b"", len(DATA))


def test_reading_in_order_takes_few_requests_and_a_hop_takes_few_bytes(server):
    with Location.parse("gs://lab/data/a file").open() as file:
        for offset in (0, 700_000, 1_400_000):
            file.seek(offset)
            file.read(12)
    assert server.sent < 250_000
    server.requests.clear()
    with Location.parse("gs://lab/data/a file").open() as file:
        assert b"".join(iter(lambda: file.read(4096), b"")) == DATA
    assert len(server.requests) < 12
    assert len({port for *_, port in server.requests}) == 1


def test_folders_and_empty_files_are_told_apart(server):
    (server.root / "lab/data/empty").touch()
    for root in ("gs://lab/data", "s3://lab/data", "hf://datasets/lab/data", "hf://buckets/lab/data"):
        folder = Location.parse(root)
        assert folder.stat().is_folder
        assert [(entry.name, entry.size) for entry in folder.list()] == [("a file", len(DATA)), ("empty", 0)]
        assert ((folder / "empty").read_bytes(), (folder / "gone").stat()) == (b"", None)


def test_a_catalogue_name_streams_only_the_shards_needed_without_tensorflow(server, tmp_path):
    pictures = dict.fromkeys(CAMERAS, [picture()] * 2)
    episodes = [droid_episode(pictures, {"action_dict/gripper_position": np.full(2, n / 8)}, "go") for n in range(8)]
    folder = server.root / "gresearch/robotics/droid_100/1.0.0"
    write_rlds(folder, "r2d2_faceblur", droid_features(16, 16), {"train": episodes}, shards=4)
    script = "import sys, lerobot_port as p; p.convert('droid_100', 'out', limit=3, workers=2); "
    script += "assert not {'tensorflow', 'tensorflow_datasets'} & set(sys.modules)"
    subprocess.run([sys.executable, "-c", script], cwd=tmp_path, check=True)
    assert {path[-14:] for path, *_ in server.requests if "tfrecord" in path} == {"00000-of-00004", "00001-of-00004"}
    (source,) = Dataset(tmp_path / "out").manifest_json["sources"]
    assert (source["spec"], len(Dataset(tmp_path / "out"))) == ("droid_100", 3)
    assert "gs://gresearch/robotics/droid_100" in source["release"]
    verify(tmp_path / "out", "droid_100")


@pytest.mark.parametrize("fault", ["drop", 503, 403, 404])
def test_a_lasting_failure_stops_the_run_and_blames_no_episode(server, fault, tmp_path):
    toy_rlds(server.root / "lab/toy")
    server.fault = lambda path, headers: fault if "00001-of" in path and headers["Range"] != "bytes=0-0" else None
    with pytest.raises(SourceError, match=r"gs://lab/toy/toy-train\.tfrecord-00001-of-00002"):
        convert("gs://lab/toy", tmp_path / "out", fps=5, workers=1)
    server.fault = in_turn(None)
    summary = convert("gs://lab/toy", tmp_path / "out", fps=5, workers=1)
    assert (summary["kept"], summary["quarantined"]) == (6, 0)


def test_a_short_remote_shard_is_named_before_anything_is_encoded(server, tmp_path):
    last = shard_files(toy_rlds(server.root / "lab/toy"))[-1]
    last.write_bytes(last.read_bytes()[:-20])
    with pytest.raises(SourceError, match=f"{last.name} is cut short"):
        convert(f"{server.url}/lab/toy", tmp_path / "out", fps=5, workers=1)
    assert not list(tmp_path.rglob("*.mp4"))


def test_a_file_that_is_replaced_while_it_is_read_is_not_spliced(server):
    with Location.parse("gs://lab/data/a file").open() as file:
        file.read(10)
        (server.root / "lab/data/a file").write_bytes(DATA[::-1])
        with pytest.raises(SourceError, match="changed while it was read"):
            file.read()


@pytest.mark.filterwarnings("ignore:This process .* is multi-threaded")
def test_a_forked_process_makes_its_own_connections(server):
    file = Location.parse("gs://lab/data/a file")
    file.stat()
    if not (child := os.fork()):
        try:
            os._exit(file.read_bytes() != DATA)
        finally:
            os._exit(2)
    assert os.waitpid(child, 0)[1] == 0
    assert file.read_bytes() == DATA
    first, second, *_, last = (port for *_, port in server.requests)
    assert first == last != second


@pytest.mark.parametrize(
    ("root", "variables", "sent"),
    [
        ("gs://lab", ["CLOUDSDK_AUTH_ACCESS_TOKEN"], "Bearer made-up"),
        ("hf://datasets/lab", ["HF_TOKEN"], "Bearer made-up"),
        ("s3://lab", ["AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY"], "AWS4-HMAC-SHA256 Credential=made-up/"),
    ],
)
def test_a_private_source_says_which_credentials_it_takes(server, monkeypatch, root, variables, sent):
    server.fault = lambda path, headers: None if headers.get("Authorization", "").startswith(sent) else 403
    file = Location.parse(f"{root}/data/a file")
    with pytest.raises(SourceError, match=variables[0]):
        file.read_bytes()
    for variable in variables:
        monkeypatch.setenv(variable, "made-up")
    assert file.read_bytes() == DATA


def test_a_signed_query_reaches_every_file_but_no_output_or_message(server, tmp_path):
    toy_rlds(server.root / "lab/toy")
    url = f"{httpx.URL(server.url).copy_with(username='ada', password='hunter2')}/lab/toy?sig=hunter2"
    convert(url, tmp_path / "out", fps=5, workers=1)
    assert all(query == {"sig": "hunter2"} for _, query, *_ in server.requests)
    assert not [path for path in (tmp_path / "out").rglob("*") if path.is_file() and b"hunter2" in path.read_bytes()]
    server.fault = in_turn("drop")
    with pytest.raises(SourceError) as failure:
        convert(url, tmp_path / "again", fps=5, workers=1)
    assert "hunter2" not in str(failure.value)
