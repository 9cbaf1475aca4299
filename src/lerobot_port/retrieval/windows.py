"""A dataset as windows of four seconds, and the vectors that describe them."""

import os
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from itertools import compress
from pathlib import Path

import numpy as np

from lerobot_port.dataset.cache import cache_folder
from lerobot_port.dataset.images import has_one_channel
from lerobot_port.dataset.reader import Dataset
from lerobot_port.dataset.recognition import camera_features, named_for_the_arm, vector_pieces
from lerobot_port.dataset.runs import run_starts, run_steps
from lerobot_port.dataset.selection import EpisodeFilter, NothingSelected, plain_wording
from lerobot_port.dataset.versions import table_versions
from lerobot_port.episode import Array, Columns
from lerobot_port.errors import OptionError
from lerobot_port.files import PathLike, atomic, json_sha256
from lerobot_port.meaning.compatibility import differences
from lerobot_port.names import ACTION, CAMERA_PREFIX, STATE
from lerobot_port.progress import progress_bar
from lerobot_port.retrieval.encoders import PretrainedEncoder, unit
from lerobot_port.retrieval.frames import FrameUnit, encode_units, frame_counts, plan_units
from lerobot_port.retrieval.vectors import new_array

WINDOW_S = 4
WEIGHTS = {"language": 1.0, "scene": 1.0, "change": 0.5, "motion": 1.0, "episode": 0.5, "pace": 0.1}
"""How much each aspect of a window counts in a score."""
Aspects = dict[str, Array]
"""A unit vector for each window, by the names in WEIGHTS. What a window lacks is zero or absent."""

_POINTS = 8  # at which a window's or an episode's motion is sampled
_TEXTS = 4096


@dataclass(frozen=True)
class IndexSettings:
    image_model: PathLike
    text_model: PathLike
    camera: str | None
    frame_rate: int
    executor: str
    workers: int | None

    @cached_property
    def images(self) -> PretrainedEncoder:
        return PretrainedEncoder.find(self.image_model)

    @cached_property
    def texts(self) -> PretrainedEncoder:
        return PretrainedEncoder.find(self.text_model)


@dataclass(frozen=True, eq=False)
class Moments:
    """Steps of episodes, which are counted from 0. A window starts at each."""

    episode: Array
    step: Array

    def __len__(self) -> int:
        return len(self.step)

    def __getitem__(self, rows: Array | slice) -> "Moments":
        return Moments(self.episode[rows], self.step[rows])


def visual_aspects(frames: Array) -> Aspects:
    """Describe windows by their frames' vectors, of shape (windows, frames, width)."""
    return {"scene": unit(frames.mean(1)), "change": unit(frames[:, -1] - frames[:, 0])}


def joined_columns(columns: Columns, keys: list[str], rows: int) -> Array:
    return np.concatenate([np.zeros((rows, 0)), *(columns[key].reshape(rows, -1) for key in keys)], 1, dtype="f4")


class WindowedDataset:
    """What is derived from it is cached by its content, and is made only when it is first needed."""

    def __init__(self, name: str, dataset: Dataset, settings: IndexSettings, episodes: Array | None = None) -> None:
        self.name, self.dataset, self.settings = name, dataset, settings
        self.episodes = np.arange(len(dataset)) if episodes is None else episodes  # those that are searched
        self.fps = float(dataset.info.fps)
        self.period, self.horizon = self.fps / settings.frame_rate, max(1, round(WINDOW_S * self.fps))
        versions = table_versions(dataset, np.arange(len(dataset))) or os.urandom(8).hex()
        self.action_keys, self.state_keys = vector_pieces(dataset, ACTION), vector_pieces(dataset, STATE)
        self.action_width = sum(int(np.prod(dataset.features[key].shape)) for key in self.action_keys)
        self.cameras = self._preferred_cameras()
        present = sorted(dataset.listing.present)
        self.key = json_sha256([dataset.id, versions, dataset.tasks, dataset.lengths.tolist(), self.cameras, present])
        with cache_folder("search-tables", self.key) as folder:
            if not (folder / "episodes.npz").exists():
                self._read_tables(folder)
            self._values, self._task = (np.load(folder / f"{name}.npy", "r") for name in ("values", "tasks"))
            with np.load(folder / "episodes.npz") as stored:
                self._mean, self._spread = stored["mean"], stored["spread"]
                self.camera, self.worded = stored["camera"], stored["worded"]  # for each episode; -1 is no camera
        self.has_motion = self._values.shape[1] > 0
        self._units: dict[tuple[int, bool], list[FrameUnit]] = {}
        self._parts: dict[int, tuple[Path, int]] = {}  # each episode's part, and its first row there

    def _preferred_cameras(self) -> list[str]:
        """One that sees the whole scene comes before one on the arm."""
        features, asked = camera_features(self.dataset), self.settings.camera
        keys = [key for key, feature in features.items() if not has_one_channel(feature)]
        if asked and keys:
            named = [key for key in keys if asked in (key, key.removeprefix(CAMERA_PREFIX))]
            if not named and asked != "none":
                raise OptionError(f"{self.name} has no camera {asked}.", f"It has: {', '.join(keys)}.")
            return named
        return sorted(keys, key=lambda key: named_for_the_arm(features[key].semantics.role or key))

    def _read_tables(self, folder: Path) -> None:
        dataset, keys = self.dataset, [*self.action_keys, *self.state_keys]
        rows, width = int(dataset.lengths.sum()), sum(int(np.prod(dataset.features[key].shape)) for key in keys)
        values = new_array(folder / "values.npy", np.float32, (rows, width))
        tasks = new_array(folder / "tasks.npy", np.int32, (rows,))
        has_words, worded = (
            np.array([bool(plain_wording(task)) for task in dataset.tasks]),
            np.zeros(len(dataset), bool),
        )
        with progress_bar(f"Reading {Path(self.name).name}", len(dataset), "episodes") as bar:
            for episode, columns in dataset.episode_columns([*keys, "task_index"]):
                own = slice(start := dataset.starts[episode], start + dataset.lengths[episode])
                values[own], tasks[own] = joined_columns(columns, keys, own.stop - start), columns["task_index"].ravel()
                worded[episode] = has_words[tasks[own]].any()
                bar.update()
        camera = np.full(len(dataset), -1)
        for number, key in reversed(list(enumerate(self.cameras))):
            with suppress(NothingSelected):
                camera[EpisodeFilter(cameras=key).apply(dataset)] = number
        sample = np.nan_to_num(np.array(values[:: rows // 200_000 + 1], np.float64), posinf=0, neginf=0)
        mean, spread = (each.astype(np.float32) for each in (sample.mean(0), sample.std(0)))
        values.flush()
        tasks.flush()
        with atomic(folder / "episodes.npz") as draft, draft.open("wb") as file:
            np.savez(file, mean=mean, spread=np.where(spread > 1e-6, spread, np.inf), camera=camera, worded=worded)

    def is_like(self, other: "WindowedDataset") -> bool:
        """Whether the two datasets' actions and states can be compared number by number."""
        a, b = self.dataset, other.dataset
        if (self.action_width, self._values.shape[1]) != (other.action_width, other._values.shape[1]):
            return False
        if a.semantics(ACTION) and b.semantics(ACTION):
            return all(each.name == "rate" for each in differences(a, b))
        return a.info.robot_type == b.info.robot_type

    def windows(self, episodes: Array) -> Moments:
        """Return a window for each second. The last reaches the episode's end, and a short episode has one."""
        counts = np.maximum(frame_counts(self.dataset.lengths[episodes], self.fps) - WINDOW_S, 1)
        seconds = run_steps(counts)
        return Moments(np.repeat(episodes, counts), (seconds * self.fps + 1e-6).astype(np.int64))

    def _rows(self, at: Moments, offsets: Array) -> Array:
        """Past an episode's end, its last row is repeated."""
        last = self.dataset.lengths[at.episode, None] - 1
        return np.asarray(self.dataset.starts[at.episode, None] + np.minimum(at.step[:, None] + offsets, last))

    def tasks(self, at: Moments) -> Array:
        """Return the `task_index` at each moment."""
        return np.asarray(self._task[self._rows(at, np.zeros(1, np.int64))[:, 0]])

    def spans(self, episodes: Array) -> tuple[Moments, Array]:
        """Return where each run of one instruction in these episodes starts, and its steps."""
        firsts = np.union1d(np.flatnonzero(self._task[1:] != self._task[:-1]) + 1, self.dataset.starts)
        owners = np.searchsorted(self.dataset.starts, firsts, "right") - 1
        kept, lengths = np.isin(owners, episodes), np.diff(firsts, append=len(self._task))
        return Moments(owners, firsts - self.dataset.starts[owners])[kept], lengths[kept]

    def values(self, at: Moments, offsets: Array) -> Array:
        """Return the action and then the state, of shape (moments, offsets, width)."""
        return np.asarray(self._values[self._rows(at, offsets)])

    def standardised(self, values: Array) -> Array:
        """Scale actions, or actions and states, by this dataset's spread."""
        width = values.shape[-1]
        with np.errstate(invalid="ignore"):
            return np.asarray(np.nan_to_num((values - self._mean[:width]) / self._spread[:width]).clip(-5, 5))

    def whole_motion(self, episodes: Array, beside: "WindowedDataset | None" = None) -> Array:
        """Describe episodes by their actions and states from start to end, scaled as those of `beside` are."""
        steps = np.linspace(0, self.dataset.lengths[episodes] - 1, _POINTS, axis=1).astype(np.int64)
        values = self.values(Moments(episodes, steps[:, 0]), steps)
        return unit((beside or self).standardised(values).reshape(len(episodes), -1))

    @cached_property
    def task_vectors(self) -> Array:
        """A vector for each task, which is zero for a blank one."""
        texts, encoder = [plain_wording(task) for task in self.dataset.tasks], self.settings.texts
        with cache_folder("search-instructions", [texts, encoder.id]) as folder:
            parts = {start: folder / f"{start}.npy" for start in range(0, len(texts), _TEXTS)}
            with progress_bar("Encoding instructions", len(texts), "texts") as bar:
                for start, path in parts.items():
                    if own := texts[start : start + _TEXTS] if not path.exists() else []:
                        with atomic(path) as draft, draft.open("wb") as file:
                            np.save(file, encoder.sentences(own) * np.array([*map(bool, own)])[:, None])
                    bar.update(min(_TEXTS, len(texts) - start))
            return np.concatenate([np.load(path) for path in parts.values()])

    def encode(self, episodes: Array) -> list[str]:
        """Encode the frames of those of these episodes that have any, and return the names of their parts.

        Episodes without instructions have units of their own, since a search by words needs only theirs.
        """
        units, wanted = [], {*episodes.tolist()}
        for camera, worded in sorted(
            {*zip(self.camera[episodes].tolist(), self.worded[episodes].tolist(), strict=True)}
        ):
            if camera >= 0:
                if (camera, worded) not in self._units:
                    alike = np.flatnonzero((self.camera == camera) & (self.worded == worded))
                    self._units[camera, worded] = plan_units(self.dataset, self.cameras[camera], alike, self.period)
                units += [each for each in self._units[camera, worded] if not wanted.isdisjoint(each.episodes)]
        if new := [each for each in units if each.episodes[0] not in self._parts]:
            settings = self.settings
            folder = encode_units(self.dataset, new, settings.images, self.period, settings.executor, settings.workers)
            for each in new:
                counts = frame_counts(self.dataset.lengths[list(each.episodes)], self.period)
                for episode, first in zip(each.episodes, run_starts(counts), strict=True):
                    self._parts[episode] = folder / each.part, int(first)
        return [each.part for each in units]

    def frames(self, at: Moments) -> Array | None:
        """Return the vectors of each moment's latest encoded frame, and of those of the next four seconds.

        They are zero for an episode without video, and None if none has any. The episodes must have been encoded.
        """
        found, ahead = None, np.arange(WINDOW_S * self.settings.frame_rate + 1)
        latest = np.ceil((at.step + 1 - 1e-6) / self.period).astype(np.int64) - 1
        episodes = np.unique(at.episode)
        for episode in compress(episodes.tolist(), self.camera[episodes] >= 0):
            (path, first), rows = self._parts[episode], at.episode == episode
            stored, last = np.load(path, "r"), frame_counts(self.dataset.lengths[episode], self.period) - 1
            found = np.zeros((len(at), len(ahead), stored.shape[1]), np.float32) if found is None else found
            found[rows] = stored[first + np.minimum(latest[rows, None] + ahead, last)]
        return found

    def aspects(self, at: Moments, beside: "WindowedDataset | None" = None) -> Aspects:
        """Describe the windows from these moments, for comparing with those of `beside` or with the dataset's own."""
        found, beside = {}, beside or self
        if self.worded[at.episode].any():
            found["language"] = self.task_vectors[self.tasks(at)]
        if (frames := self.frames(at)) is not None:
            found |= visual_aspects(frames)
        if (values := self.values(at, np.linspace(0, self.horizon, _POINTS).astype(np.int64))).size:
            # How fast the numbers change can be compared between any two robots.
            speeds = unit(np.linalg.norm(np.diff(self.standardised(values), axis=1), axis=2))
            found["pace"] = unit(speeds - speeds.mean(1, keepdims=True))
            if beside is self or beside.is_like(self):
                found["motion"] = unit(beside.standardised(values).reshape(len(at), -1))
                found["episode"] = self.whole_motion(at.episode, beside)
        return found
