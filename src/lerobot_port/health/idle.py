"""Finding the steps at which the robot stands still, from its motion alone."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from lerobot_port.dataset.reader import Block, Dataset
from lerobot_port.episode import Array, Columns
from lerobot_port.errors import OptionError
from lerobot_port.meaning import rotations
from lerobot_port.meaning.vectors import VectorPart
from lerobot_port.names import ACTION, STATE

_MOVING_PARTS = ("position", "rotation", "pose", "joints", "gripper")
_RATES = ("delta", "velocity")
_MEASURED_EPISODES = 2000


@dataclass(frozen=True)
class IdleRule:
    """A pause is a stretch in which no value moves by more than `tolerance` of its usual travel in an episode."""

    tolerance: float = 0.001
    min_idle_s: float = 0.45  # A shorter pause is kept.
    min_moving_s: float = 0.0  # A shorter motion is left out as well.
    trim_s: float = 0.0  # This much of the end of each motion is left out.


@dataclass(frozen=True, eq=False)
class PauseFinder:
    rule: IdleRule
    rate_hz: float
    parts: Sequence[tuple[str, VectorPart]]  # each with its column
    limits: Array  # how far each of the watched values may move in a pause

    @classmethod
    def of(cls, dataset: Dataset, episodes: Array, rule: IdleRule) -> "PauseFinder":
        """Watch the state and the gripper's command, or the action if there is no state that moves."""
        grippers = [(ACTION, part) for part in dataset.semantics(ACTION).parts if part.quantity == "gripper"]
        measured = episodes[:: -(-len(episodes) // _MEASURED_EPISODES)].tolist()
        for key in filter(dataset.features.__contains__, (STATE, ACTION)):
            parts = [(key, part) for part in _watched(dataset, key)]
            finder = cls(rule, dataset.rate_hz, [*parts, *grippers], np.empty(0))
            paths = [finder._paths(rows) for _, rows in dataset.episode_columns(finder.keys, measured)]
            travels = [_travel(own) for own in zip(*paths, strict=True)]
            if np.nan_to_num(np.concatenate(travels[: len(parts)]), posinf=0).any():
                travel = np.concatenate(travels)
                return replace(finder, limits=np.where(np.isfinite(travel), rule.tolerance, 1) * travel)
        raise OptionError(
            f"{dataset} has no state or action that moves, so its idle steps cannot be found.", "Leave skip_idle out."
        )

    @property
    def keys(self) -> list[str]:
        return list(dict.fromkeys(key for key, _ in self.parts))

    def _paths(self, columns: Columns) -> list[Array]:
        return [_path(part, columns[key].reshape(len(columns[key]), -1)) for key, part in self.parts]

    def kept(self, block: Block) -> Array:
        """Return whether each row is kept. The last row of a pause is, since its action starts the motion."""
        rule = self.rule
        pause, least, trim = (
            math.ceil(s * self.rate_hz - 1e-6) for s in (rule.min_idle_s, rule.min_moving_s, rule.trim_s)
        )
        pause, kept = max(pause, 1), np.zeros(len(block.stops), bool)
        for stop, length in zip(np.cumsum(block.lengths).tolist(), block.lengths.tolist(), strict=True):
            path = np.hstack(self._paths({key: block.columns[key][stop - length : stop] for key in self.keys}))
            idle = np.zeros(length, bool)
            if length > pause:
                windows = np.lib.stride_tricks.sliding_window_view(path, length - pause, axis=0).mT
                still = (np.ptp(windows, axis=0) <= self.limits).all(axis=1)
                idle[:-1], idle[-1] = np.convolve(still, np.ones(pause)) > 0, still[-1]
            for first, end in np.flatnonzero(np.diff(idle, prepend=True, append=True)).reshape(-1, 2).tolist():
                kept[stop - length + first : stop - length + max(end - trim, first)] = end - first >= least
        return kept


def _watched(dataset: Dataset, key: str) -> list[VectorPart]:
    """Forces and a state's velocities say little of a pause. Where the arm's parts are unknown, each value is one."""
    parts = [part for part in dataset.semantics(key).parts if part.quantity in _MOVING_PARTS]
    parts = [part for part in parts if key == ACTION or part.mode not in _RATES]
    if any(part.quantity != "gripper" for part in parts):
        return parts
    return [VectorPart("", n, n + 1) for n in range(math.prod(dataset.features[key].shape))]


def _path(part: VectorPart, vectors: Array) -> Array:
    """Return where a part is before each row's action, in values that do not jump where an angle wraps."""
    values = np.nan_to_num(vectors[:, part.values].astype(np.float64), posinf=0, neginf=0)
    if part.quantity == "rotation" and part.readable_rotation:
        turns = np.tile(np.eye(3), (len(values), 1, 1))
        if (real := rotations.is_rotation(values, part.rotation)).any():  # A blank row holds none.
            turns[real] = rotations.to_matrix(values[real], part.rotation)
        values = rotations.to_6d(turns - np.eye(3))
    return np.asarray(np.cumsum(values, axis=0) - values) if part.mode in _RATES else values


def _travel(paths: Sequence[Array]) -> Array:
    """Return a part's usual travel in an episode for each of its values, or infinity for one that is noise.

    A value that differs as much between neighbouring rows as between distant ones is a still sensor's noise.
    """
    travel = np.quantile([np.ptp(path, axis=0).max() for path in paths], 0.9, method="higher")
    steps = sum(np.square(np.diff(path, axis=0)).sum(axis=0) for path in paths)
    spread = sum(path.var(axis=0) * len(path) for path in paths)
    return np.where(steps > spread + 1e-20, np.inf, travel)
