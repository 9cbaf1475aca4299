"""One dataset as an iterable that reads a table at a time and fetches video an episode at a time."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice

import numpy as np
import torch

from lerobot_port.dataset.runs import run_starts
from lerobot_port.episode import Array
from lerobot_port.training.anchors import find_runs
from lerobot_port.training.assembly import Assembler
from lerobot_port.training.batches import Sample
from lerobot_port.training.sampler import ranks
from lerobot_port.training.samples import LoadedDataset
from lerobot_port.training.tables import as_float32
from lerobot_port.training.videos import StreamedVideo
from lerobot_port.video.packets import Footage

SHUFFLED_EPISODES = 64
"""Each worker draws from this many episodes at once. It holds them compressed."""


@dataclass(frozen=True, eq=False)
class _Fetched:
    episode: int
    steps: list[int]  # still to be yielded, the next one last
    columns: dict[str, Array]
    footage: dict[str, Footage]

    def footage_of(self, camera: str, steps: Array) -> Footage:
        return self.footage[camera]


class Stream(LoadedDataset, torch.utils.data.IterableDataset[Sample]):
    """It yields every sample of the random-access form once: in order, or shuffled if there is a seed.

    Workers and ranks get disjoint shares. Ranks' shares are equally long; a remainder is left out.
    """

    def __init__(
        self, assembler: Assembler, seed: int | None, rank: int | None = None, world_size: int | None = None
    ) -> None:
        super().__init__(assembler)
        self._seed, self._epoch = seed, 0
        self._rank, self._world_size = ranks(rank, world_size)
        self._runs = find_runs(self.plan)
        self.num_frames = len(self._runs)
        self.held_out: Stream | None = None

    def __len__(self) -> int:
        return self.num_frames // self._world_size

    def set_rank(self, rank: int, world_size: int) -> None:
        self._rank, self._world_size = ranks(rank, world_size)

    def set_epoch(self, epoch: int) -> None:
        """Shuffle anew. Persistent workers, and a stream without workers, move on by themselves."""
        self._epoch = epoch

    def __iter__(self) -> Iterator[Sample]:
        worker = torch.utils.data.get_worker_info()
        number, workers = (worker.id, worker.num_workers) if worker else (0, 1)
        start, stop = (self._rank * len(self) + len(self) * n // workers for n in (number, number + 1))
        rng = None if self._seed is None else np.random.default_rng([self._seed, self._epoch])
        self._epoch += 1
        return self._samples(self._fetch(self._share(start, stop, rng)), rng, self._epoch - 1)

    def _share(self, start: int, stop: int, rng: np.random.Generator | None) -> dict[int, list[range]]:
        """Return the steps of anchors `start` to `stop` by episode. Files are shuffled, and episodes within each."""
        runs, files = self._runs, self.plan.dataset.files()
        order = np.arange(len(runs.episode))
        if rng:
            within, among = rng.permutation(len(files.number)), rng.permutation(len(files.paths))
            order = np.lexsort((within[runs.episode], among[files.number[runs.episode]]))
        count = runs.count[order]
        before = run_starts(count)
        low, high = (runs.first[order] + np.clip(limit - before, 0, count) for limit in (start, stop))
        share: dict[int, list[range]] = {}
        for run in np.flatnonzero(high > low):
            share.setdefault(int(runs.episode[order[run]]), []).append(range(low[run], high[run]))
        return share

    def _fetch(self, share: dict[int, list[range]]) -> Iterator[_Fetched]:
        plan, files = self.plan, self.plan.dataset.files()
        videos = {camera: StreamedVideo(plan.dataset, camera) for camera in plan.videos}
        block = None
        for episode, ranges in share.items():
            if block is None or files.number[block.episodes[0]] != files.number[episode]:
                block = as_float32(plan.dataset.block(files.number[episode], plan.keys))
                rows = dict(block.episode_rows())
            columns = {key: values[rows[episode]].copy() for key, values in block.columns.items()}
            footage = {camera: video.footage(episode) for camera, video in videos.items()}
            yield _Fetched(episode, [step for steps in ranges for step in steps][::-1], columns, footage)

    def _samples(self, episodes: Iterator[_Fetched], rng: np.random.Generator | None, epoch: int) -> Iterator[Sample]:
        held: list[_Fetched] = []
        while True:
            for fetched in islice(episodes, (SHUFFLED_EPISODES if rng else 1) - len(held)):
                if rng:
                    rng.shuffle(fetched.steps)
                held.append(fetched)
            if not held:
                return
            one = held[rng.integers(len(held)) if rng else 0]
            yield self._assembler.begin(one.episode, one.steps.pop(), 0, one.columns, one.footage_of, epoch).finish()
            if not one.steps:
                held.remove(one)
