"""One dataset as a torch dataset with random access."""

import operator
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any, NamedTuple

import torch

from lerobot_port.dataset.images import has_one_channel
from lerobot_port.dataset.parquet import read_ahead
from lerobot_port.dataset.reader import Dataset
from lerobot_port.episode import Array
from lerobot_port.files import Json
from lerobot_port.meaning.vectors import Feature
from lerobot_port.training.anchors import Runs, find_runs
from lerobot_port.training.assembly import Assembler, BegunSample
from lerobot_port.training.batches import BatchImages, Sample
from lerobot_port.training.pending import Pending
from lerobot_port.training.plan import LoadedCamera, LoadPlan
from lerobot_port.training.sampler import Sampler, shuffle_windows
from lerobot_port.training.tables import Column, Tables
from lerobot_port.training.videos import IndexedVideo, PacketRequests
from lerobot_port.video.packets import Footage

if TYPE_CHECKING:
    from lerobot_port.training.fetching import RemoteFiles

_FETCHES_AT_ONCE = 128
_REQUESTS_AT_ONCE = 24
_ITERATED_AT_ONCE = 64


class LoadedDataset:
    """The attributes that `Samples` and `Stream` share, under LeRobot's names."""

    def __init__(self, assembler: Assembler) -> None:
        plan, dataset = assembler.plan, assembler.plan.dataset
        self.plan = plan
        self.normalizer = assembler.normalizer
        rate_hz = dataset.rate_hz / plan.stride
        self.fps = dataset.fps if rate_hz == dataset.fps else rate_hz
        self.episodes: list[int] = dataset.numbers[plan.episodes].tolist()
        self.num_episodes = len(plan.episodes)
        self.tasks = dataset.tasks  # the whole dataset's instructions, by `task_index`
        self.cameras = list(plan.cameras)  # the keys of a sample's images
        self.features: dict[str, Json] = {key: _lerobot_feature(dataset, key) for key in plan.features} | {
            key: _camera_feature(dataset, camera) for key, camera in plan.cameras.items()
        }
        self._assembler = assembler

    @property
    def embodiments(self) -> list[str]:
        """The names that `embodiment_id` is an index into."""
        return self.plan.embodiments[0]


class LocalFiles:
    """The mapped tables and packet indexes of a dataset on this machine."""

    def __init__(self, plan: LoadPlan) -> None:
        self._tables = Tables(plan.dataset, plan.episodes, plan.keys)
        self._videos = {camera: IndexedVideo(plan.dataset, plan.episodes, camera) for camera in plan.videos}

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "_columns"}

    @cached_property
    def _columns(self) -> dict[str, Column]:
        return self._tables.columns()

    def missing(self, episodes: Iterable[int]) -> list[Callable[[], None]]:
        return []

    def rows(self, episode: int) -> tuple[int, dict[str, Column]]:
        return int(self._tables.starts[episode]), self._columns

    def footage(self, episode: int, requests: PacketRequests, camera: str, steps: Array) -> Footage:
        return self._videos[camera].footage(episode)


class Draw(NamedTuple):
    """One sample of one dataset."""

    source: "Samples"
    episode: int
    step: int
    number: int  # It chooses a random camera or wording.


def begin_samples(draws: Sequence[Draw]) -> list[BegunSample]:
    """Read the rows of several samples. Whatever is remote is asked for all at once."""
    wanted: dict[Samples, list[int]] = {}
    for draw in draws:
        wanted.setdefault(draw.source, []).append(draw.episode)
    fetches = [fetch for source, episodes in wanted.items() for fetch in source._files.missing(episodes)]
    list(read_ahead(operator.call, fetches, min(len(fetches), _FETCHES_AT_ONCE)))
    begun, requests = [], PacketRequests()
    for source, episode, step, number in draws:
        footage = partial(source._files.footage, episode, requests)
        begun.append(source._assembler.begin(episode, step, *source._files.rows(episode), footage, number))
        requests.send(_REQUESTS_AT_ONCE)
    requests.send()
    return begun


class RandomAccess(torch.utils.data.Dataset[Sample]):
    """What a dataset and a mixture share. A DataLoader asks for a whole batch, which is fetched and stored as one."""

    num_frames: int

    def __init__(self) -> None:
        self._epoch = torch.zeros((), dtype=torch.int64)

    def _draw(self, index: int) -> Draw:
        raise NotImplementedError

    def _completed(self, draw: Draw, sample: Sample) -> Sample:
        return sample

    def __len__(self) -> int:
        return self.num_frames

    def __getitem__(self, index: int) -> Sample:
        return next(self.samples([self._draw(index)]))

    def __getitems__(self, indices: Sequence[int], then: Callable[[Sample], Sample] | None = None) -> list[Any]:
        return self.batch([self._draw(index) for index in indices], then)

    def __iter__(self) -> Iterator[Sample]:
        for start in range(0, len(self), _ITERATED_AT_ONCE):
            yield from self.samples([self._draw(n) for n in range(start, min(start + _ITERATED_AT_ONCE, len(self)))])

    def samples(self, draws: Sequence[Draw]) -> Iterator[Sample]:
        for draw, begun in zip(draws, begin_samples(draws), strict=True):
            yield self._completed(draw, begun.finish())

    def batch(self, draws: Sequence[Draw], then: Callable[[Sample], Sample] | None = None) -> list[Any]:
        """Return samples whose images lie side by side. `then` is applied to each, once it is complete."""
        images = BatchImages(len(draws))

        def complete(draw: Draw, begun: BegunSample) -> Sample:
            sample = self._completed(draw, begun.finish(images))
            return then(sample) if then else sample

        pairs = zip(draws, begin_samples(draws), strict=True)
        if torch.utils.data.get_worker_info() and any(draw.source.waits_for_video for draw in draws):
            return [Pending(partial(complete, *pair)) for pair in pairs]
        return [complete(*pair) for pair in pairs]

    def set_epoch(self, epoch: int) -> None:
        """Make the indices of `shuffle=True` or a DistributedSampler stand for that epoch's draws, in workers too."""
        self._epoch.share_memory_().fill_(epoch)  # type: ignore[no-untyped-call]

    def _in_epoch(self, index: int) -> int:
        index = operator.index(index)
        return index + int(self._epoch) * len(self) if 0 <= index < len(self) else index


class Samples(LoadedDataset, RandomAccess):
    """One dataset, local or remote. It holds no open video file, so it may be forked or pickled at any time.

    With a random camera or wording, an index beyond `len` is a fresh draw, as `sampler` gives after epoch 0.
    """

    def __init__(self, assembler: Assembler, runs: Runs | None = None) -> None:
        LoadedDataset.__init__(self, assembler)
        RandomAccess.__init__(self)
        self._files: LocalFiles | RemoteFiles
        if self.plan.dataset.location.local:
            self._files = LocalFiles(self.plan)
        else:
            from lerobot_port.training import fetching

            self._files = fetching.RemoteFiles(self.plan)
        self.waits_for_video = bool(self.plan.videos) and not self.plan.dataset.location.local
        self.runs = runs or find_runs(self.plan)
        self.num_frames = len(self.runs)
        self.held_out: Samples | None = None

    def _draw(self, index: int) -> Draw:
        index = self._in_epoch(index) if self._assembler.is_random else operator.index(index)
        if index < -self.num_frames or (index >= self.num_frames and not self._assembler.is_random):
            raise IndexError(f"Sample {index} is out of range for {self.num_frames} samples.")
        return Draw(self, *self.runs.locate(index % self.num_frames), max(index // self.num_frames, 0))

    def sampler(self, seed: int = 0, rank: int | None = None, world_size: int | None = None) -> Sampler:
        windows = shuffle_windows([(self.plan, self.runs)], self.runs.ends, world_size)
        return Sampler(len(self), seed, rank, world_size, self.plan.is_random, windows)


def _camera_feature(dataset: Dataset, camera: LoadedCamera) -> Json:
    stored = dataset.features[camera.stored] if camera.stored else Feature("video")
    return (_lerobot_feature(dataset, camera.stored) if camera.stored else {}) | {
        "dtype": "video" if stored.dtype == "video" else "image",
        "shape": [*camera.size, 1 if has_one_channel(stored) else 3],
        "names": ["height", "width", "channels"],
    }


def _lerobot_feature(dataset: Dataset, key: str) -> Json:
    """Return a feature as meta/info.json spells it, unless the files hold something else."""
    feature = dataset.features[key]
    as_declared = dataset.info.features.get(key) == feature
    return dict(dataset.info.document["features"][key]) if as_declared else feature.to_json()
