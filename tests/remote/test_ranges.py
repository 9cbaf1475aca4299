"""Many ranges at once, from a server on loopback that misbehaves."""

import multiprocessing
import random
import subprocess
import sys

import pytest

from lerobot_port.errors import SourceError
from lerobot_port.remote import web
from lerobot_port.remote.location import Location, NoSuchFile
from lerobot_port.remote.ranges import fetch_ranges
from tests.support.servers import DATA, FAULTS, in_turn, serving

ROOTS = ["gs://lab/data", "s3://lab/data", "hf://datasets/lab/data", "hf://buckets/lab/data", "{url}/lab/data"]
HUB_FILE = Location.parse("hf://datasets/lab/data/a file")
pytestmark = pytest.mark.filterwarnings("ignore:This process .* is multi-threaded")


def fetched(*reads):
    return [future.result(timeout=30) for future in fetch_ranges(reads)]


def resolves(server):
    return [headers for path, _, headers, _ in server.requests if "/resolve/" in path]


@pytest.mark.parametrize("root", ROOTS)
@pytest.mark.parametrize(("ranges", "faults"), [(True, [None]), (True, FAULTS), (False, FAULTS)])
def test_each_range_is_that_slice_of_the_file(server, root, ranges, faults):
    choose, data = random.Random(0), DATA[:100_000]
    (server.root / "lab/data/ü +%#?").write_bytes(data)
    (server.root / "lab/data/empty").touch()
    server.ranges, server.fault = ranges, lambda path, headers: choose.choice([*faults, *[None] * 8])
    folder = Location.parse(root.format(url=server.url))
    spans = [(0, None), (-7, None), (-200_000, None), (99_990, 200_000), (100_000, 100_001), (5, 5), (150_000, None)]
    spans += [(start := choose.randrange(len(data)), start + choose.randrange(30_000)) for _ in range(8)]
    for span, got in zip(spans, fetched(*((folder / "ü +%#?", *span) for span in spans)), strict=True):
        assert (got.data, got.start, got.size) == (data[slice(*span)], slice(*span).indices(len(data))[0], len(data))
    assert [(got.data, got.size) for got in fetched((folder / "empty", 0, 9), (folder / "empty", -9, None))] == [
        (b"", 0)
    ] * 2
    with pytest.raises(NoSuchFile, match="gone"):
        fetched((folder / "gone", 0, 1))


def test_a_read_is_one_request_on_a_connection_that_is_kept(server):
    for start in range(5):
        fetched((Location.parse("s3://lab/data/a file"), start, 30_000))
    assert (len(server.requests), len({port for *_, port in server.requests})) == (5, 1)


@pytest.mark.parametrize("root", [*ROOTS[:4], "{root}/lab/data"])
def test_a_walk_gives_every_file_below_by_its_path(server, root):
    sizes = {"a/b/c": 1, "a/b/d": 2, "a/e": 3, "f": 0, "g/h": 5}
    for name, size in (sizes | {"a/.DS_Store": 1, "__MACOSX/x": 1, "../tree2/other": 1}).items():
        (path := server.root / "lab/data/tree" / name).parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(bytes(size))
    folder = Location.parse(root.format(root=server.root))
    assert [(entry.name, entry.size) for entry in (folder / "tree").walk()] == sorted(sizes.items())
    assert (folder / "gone").walk() == []


def test_the_hub_resolves_a_file_once_until_its_address_expires(server):
    assert [got.data for got in fetched(*((HUB_FILE, n, n + 1) for n in range(20)))] == [
        DATA[n : n + 1] for n in range(20)
    ]
    assert len(resolves(server)) == 1
    server.signature = "second"
    assert {got.data for got in fetched(*[(HUB_FILE, 0, 9)] * 20)} == {DATA[:9]}
    assert [headers["Range"] for headers in resolves(server)] == [None, None]


@pytest.mark.parametrize("look", [Location.stat, lambda file: file.parent.list()])
def test_a_file_that_was_replaced_on_the_hub_is_resolved_again_once_it_is_looked_at(server, look):
    look(HUB_FILE), fetched((HUB_FILE, 0, 9))
    (server.root / "lab/data/a file").write_bytes(b"new")
    server.requests.clear()
    look(HUB_FILE), fetched((HUB_FILE, 0, 9))
    assert len(resolves(server)) == 1


def test_the_hubs_token_does_not_follow_a_redirect_to_another_host(server, monkeypatch):
    with pytest.MonkeyPatch.context() as patch, serving(server.root, patch) as cdn:
        patch.setenv("HF_ENDPOINT", server.url)
        patch.setenv("HF_TOKEN", "made-up")
        server.cdn = cdn.url
        assert HUB_FILE.read_bytes() == DATA
    assert {headers["Authorization"] for _, _, headers, _ in server.requests} == {"Bearer made-up"}
    assert {headers["Authorization"] for _, _, headers, _ in cdn.requests} == {None}


@pytest.mark.parametrize(
    ("headers", "wait"), [({"Retry-After": "7"}, 7), ({"RateLimit": '"resolvers";r=0;t=200'}, 201)]
)
def test_a_server_that_asks_for_a_pause_gets_it(server, monkeypatch, headers, wait):
    pauses, pause_after = [], web.Attempts.pause_after
    monkeypatch.setattr(web.Attempts, "pause_after", lambda *both: pauses.append(pause_after(*both)) or 0)
    server.fault = in_turn((429, headers), None, None)
    assert (fetched((HUB_FILE, 0, 9))[0].data, pauses) == (DATA[:9], [wait])


@pytest.mark.parametrize("fault", ["drop", 503, 403, (302, {"Location": "/again"}), (206, {})])
def test_a_lasting_failure_names_the_file(server, fault):
    server.fault = in_turn(fault)
    with pytest.raises(SourceError, match="Cannot read hf://datasets/lab/data/a file"):
        fetched((HUB_FILE, 0, 9))


def read_in_worker(file):
    assert fetched((file, 3, 9))[0].data == DATA[3:9]


def test_forked_workers_share_the_hubs_addresses(server):
    (HUB_FILE.parent / "gone").stat()
    server.requests.clear()
    for _ in range(2):
        (worker := multiprocessing.get_context("fork").Process(target=read_in_worker, args=[HUB_FILE])).start()
        worker.join(30)
        assert worker.exitcode == 0
    assert len(resolves(server)) == 1


def test_a_fork_and_an_exit_in_the_middle_of_reads_are_silent(server):
    script = f"""
import os, sys
from lerobot_port.remote.location import Location
from lerobot_port.remote.ranges import fetch_ranges
file = Location.parse("{server.url}/lab/data/a file")
opened, pending = file.open(), fetch_ranges([(file, 0, 9)] * 20)
start = opened.read(200_000)
if not (child := os.fork()):
    sys.exit(start + opened.read() != file.read_bytes())
assert os.waitpid(child, 0)[1] == 0 and start + opened.read() == file.read_bytes()
assert {{future.result().data for future in pending}} == {{start[:9]}}
fetch_ranges([(file, 0, 9)] * 20)
"""
    flags = ["-Wdefault::ResourceWarning", "-Wignore:This process", "-c", script]
    done = subprocess.run([sys.executable, *flags], capture_output=True, text=True, timeout=60)
    assert (done.returncode, done.stderr) == (0, "")
