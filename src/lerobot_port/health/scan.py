"""One pass over every episode, in worker processes, which leaves a small record of each."""

from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby
from typing import Any

import numpy as np

from lerobot_port import names
from lerobot_port.dataset.described import DescribedDataset
from lerobot_port.dataset.images import has_one_channel
from lerobot_port.dataset.reader import Block, Dataset
from lerobot_port.dataset.recognition import camera_features
from lerobot_port.episode import Array, Columns
from lerobot_port.errors import DatasetError, OptionError
from lerobot_port.health.cameras import EpisodeThumbnails, camera_fields, measure_camera
from lerobot_port.health.dimensions import Dimensions
from lerobot_port.health.idle import IdleRule, PauseFinder
from lerobot_port.health.instructions import is_junk
from lerobot_port.health.pairing import Pairing
from lerobot_port.health.signals import measure_signals, signal_fields
from lerobot_port.measurements.fingerprints import HEAD, VIEW, fingerprint
from lerobot_port.progress import progress_bar
from lerobot_port.resources import available_cores
from lerobot_port.workers import advance, run_tasks

_SAMPLED_EPISODES, _SAMPLED_TABLES = 64, 8  # The pairs and the idle rule are learnt from these.
_MANY_EPISODES = 500  # With more, a camera gets a close look only where a brief one finds a reason.
_PAUSE = IdleRule(tolerance=0.01, min_idle_s=1.0)
_MOST_EPISODES_A_TASK = 4096


@dataclass(frozen=True, eq=False)
class HealthScan:
    dataset: Dataset
    dimensions: Dimensions
    pairing: Pairing
    pauses: PauseFinder | None
    cameras: Sequence[str]  # those that can be looked at

    @classmethod
    def of(cls, dataset: Dataset, wanted: Collection[str] | None = None) -> "HealthScan":
        dimensions, sample, pauses = Dimensions.of(dataset), {}, None
        for episode, columns in _sample(dataset, dimensions.keys) if len(dimensions) else ():
            values, steps = dimensions.values(columns)
            if len(values) > 2 and (np.abs(values) < 1e18).all():
                sample[episode] = values, dimensions.changes(values, steps)
        with suppress(OptionError):  # Nothing moves.
            pauses = PauseFinder.of(dataset, np.array([*sample]), _PAUSE) if sample else None
        cameras = visible_cameras(dataset, wanted)
        return cls(dataset, dimensions, Pairing.of(dimensions, [*sample.values()], dataset.rate_hz), pauses, cameras)

    @cached_property
    def dtype(self) -> np.dtype[Any]:
        fields = [
            ("unreadable", "?", (1 + len(self.cameras),)),  # the rows, and then each camera
            ("not_finite", "?"),
            ("task", "i4"),  # the `task_index` of its first row
            ("blank", "?"),
            ("junk", "?"),
            ("idle", "i4"),  # the steps in pauses ...
            ("pause", "i4"),  # ... and those of the longest ...
            ("pause_at", "i4"),
            ("fingerprint", "u1", (HEAD.itemsize + VIEW.itemsize * len(self.cameras),)),
        ]
        return np.dtype([*fields, *signal_fields(self.dimensions, self.pairing), *camera_fields(len(self.cameras))])

    def run(self, workers: int | None) -> Array:
        """Return the record of every episode."""
        dataset, records = self.dataset, np.zeros(len(self.dataset), self.dtype)
        _ = dataset.tasks, dataset.episode_tasks, [*map(dataset.files, dataset.cameras)]  # Workers share these.
        order = np.argsort(dataset.files().number, kind="stable")
        size = int(np.clip(len(order) // (2 * (workers or available_cores())), 1, _MOST_EPISODES_A_TASK))
        tasks = np.split(order, range(size, len(order), size))
        with progress_bar("Examining", len(dataset), "episodes") as bar:
            for episodes, found in run_tasks(self._measure_all, tasks, workers, bar.update):
                records[episodes] = found
        return records

    def _measure_all(self, episodes: Array) -> Array:
        dataset, records = self.dataset, np.zeros(len(episodes), self.dtype)
        marks = [key for key in map(names.validity_column, self.cameras) if key in dataset.features]
        keys = [*self.dimensions.keys, "task_index", *marks, *({*self.cameras} - {*dataset.cameras})]
        for number, places in groupby(range(len(episodes)), lambda place: int(dataset.files().number[episodes[place]])):
            try:
                block = dataset.block(number, keys)
            except DatasetError:
                records["unreadable"][[*places], 0] = True
                continue
            faults: dict[int, str] | None = None
            for place in places:
                episode = int(episodes[place])
                columns = _rows(block, episode)
                if isinstance(dataset, DescribedDataset) and not any(columns[k].any() for k in self.dimensions.keys):
                    faults = dataset.faults(number) if faults is None else faults
                if faults and episode in faults:
                    finite = not any(word in faults[episode] for word in ("finite", "NaN"))
                    records["unreadable"][place, 0], records["not_finite"][place] = finite, not finite
                elif len(columns["task_index"]):
                    with np.errstate(all="ignore"):
                        self._measure(records[place], episode, columns)
                advance()
        return records

    def _measure(self, record: Any, episode: int, columns: Columns) -> None:
        dataset, length = self.dataset, len(columns["task_index"])
        texts = [text for index in np.unique(columns["task_index"]) if (text := dataset.tasks[index].strip())]
        record["task"], record["blank"] = columns["task_index"][0], not texts
        record["junk"] = bool(texts) and all(map(is_junk, texts))
        progress = self._measure_motion(record, episode, columns) if len(self.dimensions) else None
        progress = progress or [np.linspace(0, 1, length)] * len(self.cameras)
        brief, lumas = len(dataset) > _MANY_EPISODES, {}
        for place, camera in enumerate(self.cameras):
            if np.all(columns.get(names.validity_column(camera), True)):
                try:
                    if camera in columns:
                        thumbnails = EpisodeThumbnails.of_cells(dataset, camera, columns[camera])
                    else:
                        thumbnails = EpisodeThumbnails.of_video(dataset, camera, episode)
                    lumas[camera] = measure_camera(record, place, thumbnails, progress[place], brief)
                except DatasetError:
                    record["unreadable"][1 + place] = True
        if not record["not_finite"]:
            found = fingerprint(columns.get(names.STATE), columns.get(names.ACTION), lumas, None)
            record["fingerprint"][: len(found)] = np.frombuffer(found, np.uint8)

    def _measure_motion(self, record: Any, episode: int, columns: Columns) -> list[Array] | None:
        """Return, for each camera, the share of the robot's motion that it should have shown by each step."""
        dimensions, length = self.dimensions, len(columns["task_index"])
        values, steps = dimensions.values(columns)
        record["not_finite"] = not np.isfinite(values).all()
        if record["not_finite"] or not len(values):
            return None
        paths = measure_signals(record, dimensions, self.pairing, values, steps)
        if self.pauses:
            kept = self.pauses.kept(Block(np.array([episode]), np.array([length]), dict(columns)))
            pauses = np.flatnonzero(np.diff(kept, prepend=True, append=True)).reshape(-1, 2)
            if len(pauses):
                first, end = pauses[np.diff(pauses).argmax()]
                record["idle"], record["pause"], record["pause_at"] = np.sum(~kept), end - first, first
        # Whole stretches are compared, so that a still sensor's noise does not add up to motion.
        marks = np.linspace(0, len(steps) - 1, 32).astype(int)
        moves, measured = np.diff(paths[marks], axis=0, prepend=0) ** 2, dimensions.seen_by("")
        if not (whole := np.sqrt(moves @ measured).sum()):
            return None
        return [np.interp(range(length), steps[marks], np.sqrt(moves @ own).cumsum() / whole) for own in self._shown]

    @cached_property
    def _shown(self) -> list[Array]:
        return [*map(self.dimensions.seen_by, self.cameras)]


def visible_cameras(dataset: Dataset, wanted: Collection[str] | None) -> list[str]:
    """Return the colour cameras among `wanted` whose frames are in the tables, or in videos on this machine."""
    unseen = dataset.absent_cameras if dataset.location.local else dataset.cameras
    found = (key for key, feature in camera_features(dataset).items() if not has_one_channel(feature))
    return [key for key in found if key not in unseen and (wanted is None or key in wanted)]


def _rows(block: Block, episode: int) -> Columns:
    place = int(np.searchsorted(block.episodes, episode))
    stop = int(block.lengths[: place + 1].sum())
    return {key: rows[stop - block.lengths[place] : stop] for key, rows in block.columns.items()}


def _sample(dataset: Dataset, keys: Sequence[str]) -> Iterator[tuple[int, Columns]]:
    """Yield evenly spaced episodes that can be read. Where tables hold many, they are of a few tables."""
    files = dataset.files()
    present = [number for number, path in enumerate(files.paths) if dataset.has_file(path)]
    tables = _spaced(present, _SAMPLED_TABLES if len(dataset) > 8 * len(files.paths) else _SAMPLED_EPISODES)
    for number in tables:
        with suppress(DatasetError):
            block = dataset.block(number, keys)
            for episode in _spaced(block.episodes[block.lengths > 0].tolist(), _SAMPLED_EPISODES // len(tables)):
                yield episode, _rows(block, episode)


def _spaced(items: Sequence[int], most: int) -> Sequence[int]:
    return items if len(items) <= most else [items[n * len(items) // most] for n in range(most)]
