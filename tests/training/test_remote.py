import gc
import logging
import pickle
import shutil

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import yaml
from lerobot.utils.collate import lerobot_collate_fn
from torch.utils.data import DataLoader, default_collate

from benchmarks.generated import repeat_dataset
from lerobot_port import load
from lerobot_port.dataset.parquet import open_table
from lerobot_port.errors import DatasetError, SourceError
from lerobot_port.remote.location import Location
from lerobot_port.training import Samples, Stream
from tests.support.servers import serving
from tests.support.toy import read_counter, toy_dataset
from tests.support.training import FRONT, assert_same

OPTIONS = {"delta_timestamps": {"action": [0, 0.1, 0.2], FRONT: [-0.3, 0]}, "normalize": "mean_std"}


@pytest.fixture
def server(toy, tmp_path, monkeypatch):
    """It serves a copy of the toy dataset as lab/toy, to a process whose cache is empty."""
    shutil.copytree(toy.root, tmp_path / "served/lab/toy")
    monkeypatch.setattr("huggingface_hub.constants.HF_ASSETS_CACHE", str(tmp_path / "cache"))
    with serving(tmp_path / "served", monkeypatch) as server:
        server.page = 1000
        yield server


@pytest.mark.parametrize(
    "url", ["s3://lab/toy", "gs://lab/toy", "hf://datasets/lab/toy", "hf://buckets/lab/toy", "web"]
)
def test_a_remote_dataset_equals_the_local_one_in_any_order(toy, server, url):
    remote, local = load(f"{server.url}/lab/toy" if url == "web" else url, **OPTIONS), load(toy.root, **OPTIONS)
    assert isinstance(remote, Samples) and len(remote) == len(local)
    order = list(remote.sampler(3))
    assert order == list(local.sampler(3))
    for ours, theirs in zip(*(DataLoader(each, 13, sampler=order) for each in (remote, local)), strict=True):
        assert_same(ours, theirs)
    assert_same(pickle.loads(pickle.dumps(remote))[-1], local[-1])


def test_workers_that_are_forked_after_a_read_go_on_reading(toy, server):
    remote = load("s3://lab/toy")
    remote[0]
    batches = DataLoader(remote, 8, shuffle=True, num_workers=2, multiprocessing_context="fork", timeout=60)
    pairs = [pair for batch in batches for pair in zip(batch["index"], map(read_counter, batch[FRONT]), strict=True)]
    assert sorted(pairs) == [(index, index) for index in range(52)]


def test_a_sample_fetches_only_its_own_files_and_then_only_its_packets(toy, server):
    remote = load("s3://lab/toy", cameras=["front"])
    server.requests.clear()
    remote[51]
    video = toy.clip(FRONT, 5).path
    assert {path.removeprefix("/lab/toy/") for path, *_ in server.requests} == {
        str(path.relative_to(toy.root)) for path in (toy.data_path(5), video)
    }
    again = load("s3://lab/toy", cameras=["front"])
    server.requests.clear()
    server.sent = 0
    again[46]
    assert len(server.requests) == 1 and 0 < server.sent < video.stat().st_size / 2


def test_iterating_a_url_goes_in_order_and_a_seed_shuffles_it(server):
    remote = load("s3://lab/toy")
    remote.set_epoch(1)
    assert [int(sample["index"]) for sample in remote] == list(range(52))
    stream = load("s3://lab/toy", seed=0)
    shuffled = [int(sample["index"]) for sample in DataLoader(stream, None)]
    assert isinstance(stream, Stream) and shuffled != sorted(shuffled) == list(range(52))


@pytest.mark.parametrize("url", ["s3://lab/toy", "web"])
def test_a_table_that_was_edited_is_not_read_from_the_cache(server, url):
    url = f"{server.url}/lab/toy" if url == "web" else url
    before = load(url)[0]["timestamp"]
    table = pq.read_table(path := server.root / "lab/toy/data/chunk-000/file-000.parquet")
    later = table["timestamp"].to_numpy() + np.float32(5)
    pq.write_table(table.set_column(table.column_names.index("timestamp"), "timestamp", [later]), path)
    assert load(url)[0]["timestamp"] == before + 5


def test_a_video_that_changes_during_a_run_is_not_decoded_by_its_old_index(server):
    remote = load("s3://lab/toy")
    remote[0]
    first, second = sorted((server.root / "lab/toy/videos" / FRONT).rglob("*.mp4"))[:2]
    shutil.copy(second, first)
    with pytest.raises(SourceError, match="changed while it was read"):
        remote[1]


def test_a_missing_file_is_named_when_the_dataset_is_opened(server):
    (server.root / "lab/toy/data/chunk-000/file-001.parquet").unlink()
    with pytest.raises(DatasetError, match=r"file-001\.parquet is missing"):
        load("s3://lab/toy")


def test_a_recipe_mixes_remote_and_local_sources_and_resumes_exactly(toy, server, tmp_path):
    def mixture(path):
        sources = {"far": {"path": path, "weight": 2}, "near": {"path": str(toy.root)}}
        (recipe := tmp_path / "recipe.yaml").write_text(yaml.safe_dump({"sources": sources, "holdout": 0.2}))
        return load(recipe, delta_timestamps={"action": [0, 0.1]})

    remote, local = mixture("s3://lab/toy"), mixture(str(server.root / "lab/toy"))
    (sampler := remote.sampler()).seek(len(remote) + 16)
    (whole := local.sampler()).seek(len(local))
    expected = list(DataLoader(local, 16, sampler=whole))[1:]
    for ours, theirs in zip(DataLoader(remote, 16, sampler=sampler), expected, strict=True):
        assert_same(ours, theirs)
    assert {name for batch in expected for name in batch["source"]} == {"far", "near"}


def test_a_large_table_is_fetched_by_row_groups(server, tmp_path, monkeypatch):
    one = toy_dataset(tmp_path / "one", (20,), cameras=())
    root = repeat_dataset(one, server.root / "lab/large", episodes=900, episodes_per_video=1)
    path = root / "data/chunk-000/file-000.parquet"
    pq.write_table(pq.read_table(path), path, row_group_size=470, compression="none", use_dictionary=False)
    monkeypatch.setattr("lerobot_port.training.fetching._PIECE_BYTES", path.stat().st_size // 20)
    remote, local = load("s3://lab/large"), load(root)
    server.sent = 0
    assert_same(remote[9000], local[9000])
    assert server.sent < path.stat().st_size / 3
    for index in range(0, len(local), 331):
        assert_same(remote[index], local[index])


@pytest.mark.parametrize("seed", range(20))
def test_the_row_groups_that_cover_some_episodes_give_exactly_their_rows(tmp_path, seed):
    rng = np.random.default_rng(seed)
    lengths = rng.integers(1, 30, 25)
    first, wanted = np.cumsum(lengths) - lengths, rng.random(25) < 0.2
    wanted[rng.integers(25)] = True
    pq.write_table(pa.table({"row": np.arange(lengths.sum())}), tmp_path / "t", row_group_size=rng.integers(1, 60))
    with open_table(Location.parse(tmp_path / "t")) as file:
        groups, whole, starts = file.covering(first, lengths, wanted)
        rows = file.read(["row"], groups)["row"].to_pylist()
    assert whole[wanted].all()
    assert whole.tolist() == [{*range(start, start + n)} <= {*rows} for start, n in zip(first, lengths, strict=True)]
    assert [rows[start] for start in starts] == first[whole].tolist()


def test_on_the_hub_many_files_are_shuffled_in_windows_and_the_user_is_told(server, tmp_path, monkeypatch, caplog):
    one = toy_dataset(tmp_path / "one", (4,))
    repeat_dataset(one, server.root / "lab/many", episodes=60, episodes_per_video=1, episodes_per_table=1)
    monkeypatch.setattr("lerobot_port.training.sampler.WINDOW_FILES", 20)
    with caplog.at_level(logging.WARNING):
        sampler = load("hf://datasets/lab/many").sampler(0)
    assert "windows of 20 of these 120 files" in caplog.text
    first, second = list(sampler), list(sampler)
    assert sorted(first) == sorted(second) == list(range(240)) and first != second
    episodes = np.reshape(first, (6, 40)) // 4
    assert [len(set(window)) for window in episodes] == [10] * 6
    assert np.ptp(episodes[0]) > 10 and (np.diff(episodes[0]) != 0).mean() > 0.7
    sampler.seek(100)
    assert list(sampler) == first[100:]
    assert len(set(np.array(list(load("s3://lab/many").sampler(0))[:40]) // 4)) > 20


def test_nothing_stays_in_the_cache_of_a_server_that_tells_no_versions(server, tmp_path):
    load(f"{server.url}/lab/toy")[0]
    gc.collect()
    assert not list((tmp_path / "cache/lerobot-port/fetched").iterdir())


def looked_at(samples):
    samples[0]["seen"] = samples[0][FRONT].shape
    del samples[0]["seen"]
    return default_collate(samples) | {"count": len(samples)}


@pytest.mark.parametrize("collate_fn", [None, looked_at, list, lerobot_collate_fn])
def test_workers_give_the_local_batches_whatever_collates_them(toy, server, collate_fn):
    options = {"batch_size": 13, "num_workers": 1, "collate_fn": collate_fn, "timeout": 60}
    loaders = (DataLoader(load(source, image_size=(96, 96)), **options) for source in ("s3://lab/toy", toy.root))
    for ours, theirs in zip(*loaders, strict=True):
        assert type(ours) is type(theirs)
        for pair in zip(ours, theirs, strict=True) if collate_fn is list else [(ours, theirs)]:
            assert_same(*pair)


def test_a_failure_in_a_worker_reaches_the_trainer(server):
    remote = load("s3://lab/toy")
    remote[0]
    server.fault = lambda path, headers: 404 if path.endswith(".mp4") else None
    with pytest.raises(RuntimeError, match="There is no file at s3://lab/toy/videos"):
        next(iter(DataLoader(remote, 4, num_workers=1, timeout=60)))
