"""A shuffled order that follows from its seed alone, so that every rank agrees on it and a run can resume."""

import logging
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import torch

from lerobot_port.episode import Array
from lerobot_port.errors import OptionError
from lerobot_port.training.anchors import Runs
from lerobot_port.training.plan import LoadPlan

WINDOW_FILES = 2400
"""The Hub lets a visitor open 3,000 files in five minutes. It is fixed, since the order must not depend on a login."""


def ranks(rank: int | None, world_size: int | None) -> tuple[int, int]:
    """Return the rank and the world size as given, or else those of torch.distributed."""
    if rank is None and world_size is None:
        joined = torch.distributed.is_available() and torch.distributed.is_initialized()
        return (torch.distributed.get_rank(), torch.distributed.get_world_size()) if joined else (0, 1)
    if rank is None or world_size is None or not 0 <= rank < world_size:
        raise OptionError(f"There is no rank {rank} of {world_size}.", "Give both, with 0 <= rank < world_size.")
    return rank, world_size


@dataclass(frozen=True, eq=False)
class ShuffleWindows:
    """Blocks of consecutive indices. They are dealt into windows of `limit` files, which are shuffled in turn."""

    limit: int
    ends: Array
    files: Array  # on the Hub, that each block needs

    def order(self, rng: np.random.Generator, dtype: np.dtype[np.integer]) -> Array:
        dealt, starts = rng.permutation(len(self.ends)), np.append(0, self.ends[:-1])
        count = -(-int(self.files.sum()) // self.limit)
        window = (np.cumsum(self.files[dealt]) - 1).clip(0) * count // self.files.sum()
        windows = np.split(dealt, np.flatnonzero(np.diff(window)) + 1)
        indices = ([np.arange(starts[block], self.ends[block], dtype=dtype) for block in own] for own in windows)
        return np.concatenate([rng.permutation(np.concatenate(own)) for own in indices])


def shuffle_windows(
    sources: Sequence[tuple[LoadPlan, Runs]], ends: Array, world_size: int | None
) -> ShuffleWindows | None:
    """Return None where the shuffle can be global. `ends` has the index after each run, source after source."""
    limit = -(-WINDOW_FILES // max(world_size or 1, ranks(None, None)[1]))  # Each rank opens every file for itself.
    if (total := hub_files([plan for plan, _ in sources])) <= limit:
        return None
    lasts, files = [], []
    for plan, runs in sources:
        numbers = _file_numbers(plan, runs.episode)
        last = np.append(np.diff(numbers).any(0) if len(numbers) else np.diff(runs.episode) != 0, True)
        lasts.append(last)
        files.append(np.full(last.sum(), len(numbers)))
    logging.getLogger(__name__).warning(
        "The Hub limits how many files are opened in five minutes, so samples are shuffled within changing windows of "
        "%s of these %s files. A local copy, or one in S3 or Cloud Storage, is shuffled as a whole.",
        f"{limit:,}",
        f"{total:,}",
    )
    return ShuffleWindows(limit, ends[np.concatenate(lasts)], np.concatenate(files))


def hub_files(plans: Sequence[LoadPlan]) -> int:
    """Return how many files of these plans are read from the Hub where they lie."""
    return sum(len(np.unique(numbers)) for plan in plans for numbers in _file_numbers(plan, plan.episodes))


def _file_numbers(plan: LoadPlan, episodes: Array) -> Array:
    kinds = [None, *sorted(plan.videos)] if plan.dataset.location.scheme == "hf" else []
    return np.array([plan.dataset.files(camera).number[episodes] for camera in kinds])


class Sampler(torch.utils.data.Sampler[int]):
    """Each iteration is the rest of one epoch. Ranks get disjoint, equally long shares; a remainder is left out.

    With `fresh`, epoch e yields indices from e × size on, which a mixture turns into new draws.
    """

    def __init__(
        self,
        size: int,
        seed: int,
        rank: int | None = None,
        world_size: int | None = None,
        fresh: bool = False,
        windows: ShuffleWindows | None = None,
    ) -> None:
        self._size, self._seed, self._fresh, self._windows = size, seed, fresh, windows
        self._rank, self._world_size = ranks(rank, world_size)
        self._epoch = self._start = 0

    def __len__(self) -> int:
        return self._size // self._world_size

    def __iter__(self) -> Iterator[int]:
        epoch, start = self._epoch, self._start
        rng, dtype = np.random.default_rng([self._seed, epoch]), np.min_scalar_type(self._size)
        if self._windows:
            order = self._windows.order(rng, dtype)
        else:
            rng.shuffle(order := np.arange(self._size, dtype=dtype))
        for position in range(start, len(self)):
            self.seek(epoch * len(self) + position + 1)
            yield int(order[position * self._world_size + self._rank]) + epoch * self._size * self._fresh

    def seek(self, samples: int) -> None:
        """Go on after this many samples of this rank, counted over all epochs: steps × batch size."""
        self._epoch, self._start = divmod(samples, max(len(self), 1))

    def state_dict(self) -> dict[str, int]:
        """Return the place after the last index. A DataLoader with workers reads ahead, so use `seek` there."""
        return {"epoch": self._epoch, "start_index": self._start}

    def load_state_dict(self, state: Mapping[str, int]) -> None:
        self.seek(state["epoch"] * len(self) + state["start_index"])
