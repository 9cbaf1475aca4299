import re

import pytest
from torch.utils.data import DataLoader

from lerobot_port import load
from lerobot_port.errors import DatasetError, SourceError
from lerobot_port.training.stream import Stream
from tests.support.hub import loopback_hub
from tests.support.servers import serving
from tests.support.toy import read_counter
from tests.support.training import FRONT, WRIST, assert_same

OPTIONS = {
    "delta_timestamps": {"action": [0, 0.1, 0.2], FRONT: [-0.3, 0]},
    "normalize": "mean_std",
    "episodes": [1, 2, 4, 5],
}


def assert_equal_datasets(ours, theirs):
    samples = list(ours)
    assert len(samples) == len(ours) == len(theirs)
    for index, sample in enumerate(samples):
        assert_same(sample, theirs[index])


def test_a_stream_from_the_hub_equals_random_access_with_several_files_a_camera(toy):
    with loopback_hub() as hub:
        hub.add("lab/streamed", toy.root)
        assert_equal_datasets(load("lab/streamed", streaming=True, **OPTIONS), load(toy.root, **OPTIONS))
        assert [read_counter(sample[WRIST]) for sample in load("lab/streamed", streaming=True)] == list(range(52))


@pytest.mark.parametrize("scheme", ["s3", "gs"])
def test_a_stream_from_a_bucket_equals_random_access(toy, scheme, monkeypatch):
    with serving(toy.root.parents[1], monkeypatch):
        stream = load(f"{scheme}://{toy.root.parent.name}/toy", streaming=True, **OPTIONS)
        assert_equal_datasets(stream, load(toy.root, **OPTIONS))


def test_a_repo_id_downloads_only_the_files_that_are_wanted(toy):
    with loopback_hub() as hub:
        hub.add("lab/downloaded", toy.root)
        options = {"episodes": [5], "cameras": ["front"]}
        assert_equal_datasets(load("lab/downloaded", **options), load(toy.root, **options))
        bulky = {found[0] for path in hub.paths("download") if (found := re.search("(data|videos)/.*", path))}
        assert bulky == {str(path.relative_to(toy.root)) for path in (toy.data_path(5), toy.clip(FRONT, 5).path)}
        assert_equal_datasets(load("lab/downloaded", episodes=[0, 5]), load(toy.root, episodes=[0, 5]))
        with pytest.raises(SourceError, match="lab/absent is no folder here"):
            load("lab/absent")


def test_a_mistyped_path_is_not_taken_for_a_repo_id(toy, monkeypatch):
    monkeypatch.chdir(toy.root.parents[1])
    with pytest.raises(DatasetError, match="does not exist"):
        load(f"{toy.root.parent.name}/tyo")


def order(samples):
    pairs = [(int(sample["index"]), read_counter(sample[FRONT])) for sample in samples]
    assert all(index == shown for index, shown in pairs)
    return [index for index, _ in pairs]


def test_a_seed_shuffles_every_sample_once_and_anew_each_epoch(toy):
    stream = load(toy.root, streaming=True, seed=1)
    first, second = order(stream), order(stream)
    assert sorted(first) == sorted(second) == list(range(52))
    assert list(range(52)) != first != second
    assert order(load(toy.root, streaming=True, seed=1)) == first


def test_workers_and_ranks_get_disjoint_and_equal_shares(toy):
    assembler = load(toy.root, streaming=True)._assembler
    loaders = [DataLoader(Stream(assembler, 5, rank, 3), None, num_workers=2) for rank in range(3)]
    shares = [order(loader) for loader in loaders]
    assert [len(share) for share in shares] == [17, 17, 17]
    assert len({index for share in shares for index in share}) == 51
