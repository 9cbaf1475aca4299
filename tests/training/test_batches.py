from types import SimpleNamespace

import pytest
import torch
from torch.utils.data import ConcatDataset, DataLoader, default_collate

from lerobot_port import load
from lerobot_port.training import FuturePairs, batches
from tests.support.training import FRONT, assert_same

LARGE = {"image_size": (160, 160)}  # so that a batch of four goes through shared memory


def flipped(images):
    return images.flip(-1)


@pytest.mark.parametrize(
    "options",
    [{"return_uint8": True}, {}, {"image_transforms": flipped}, {"view": FuturePairs(0.2, 2)}, {"cameras": []}],
)
def test_batches_that_are_kept_are_never_written_over(toy, options):
    dataset = load(toy.root, **LARGE, **options)
    kept = list(DataLoader(dataset, 4, num_workers=1))
    for number, batch in enumerate(kept):
        indices = range(4 * number, min(4 * number + 4, len(dataset)))
        assert type(batch) is dict
        assert_same(batch, default_collate([dict(dataset[index]) for index in indices]))


def test_a_slice_of_a_batch_keeps_its_memory_in_use(toy):
    dataset = load(toy.root, **LARGE)
    corners = [batch[FRONT][0, :, :80].numpy() for batch in DataLoader(dataset, 4, num_workers=1)]
    assert all((corner == dataset[4 * n][FRONT][:, :80].numpy()).all() for n, corner in enumerate(corners))


def with_segments(samples):
    batch = default_collate(samples)
    batch["segments"] = len(batches._segments)
    return batch


def test_a_worker_uses_its_shared_memory_again(toy):
    dataset = load(toy.root, cameras=["front"], **LARGE)
    loader = DataLoader(dataset, 4, sampler=[*range(52)] * 3, num_workers=1, collate_fn=with_segments)
    assert 1 <= max(batch["segments"] for batch in loader) <= 5


def reversed_samples(samples):
    return default_collate(samples[::-1])


def test_samples_that_a_collate_function_rearranges_are_stacked_in_its_order(toy):
    dataset = load(toy.root, **LARGE)
    batch = next(iter(DataLoader(dataset, 4, num_workers=1, collate_fn=reversed_samples)))
    assert torch.equal(batch[FRONT], torch.stack([dataset[index][FRONT] for index in (3, 2, 1, 0)]))


def test_batches_go_through_the_pipe_when_shared_memory_is_short(toy, monkeypatch):
    dataset = load(toy.root, **LARGE)
    monkeypatch.setattr(batches.shutil, "disk_usage", lambda path: SimpleNamespace(free=1 << 20))
    batch = next(iter(DataLoader(dataset, 4, num_workers=1, collate_fn=with_segments)))
    assert batch.pop("segments") == 0 and not batch[FRONT].is_shared()
    assert_same(batch, default_collate([dict(dataset[index]) for index in range(4)]))


def test_a_dataset_that_is_read_sample_by_sample_holds_no_segment_for_each(toy):
    dataset = ConcatDataset([load(toy.root, cameras=["front"], **LARGE)])
    assert next(iter(DataLoader(dataset, 16, num_workers=1, collate_fn=with_segments)))["segments"] == 1
