"""The values of the action and then of the state, side by side, with whatever is known of each."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from math import prod

import numpy as np

from lerobot_port.dataset.reader import Dataset
from lerobot_port.dataset.recognition import vector_pieces
from lerobot_port.episode import Array, Columns
from lerobot_port.meaning import rotations
from lerobot_port.meaning.spec import UNKNOWN
from lerobot_port.meaning.vectors import VectorPart
from lerobot_port.names import ACTION, STATE, VALID_ACTION

RATES = ("delta", "velocity", "change_command")
_ARM = ("position", "rotation", "pose", "joints", UNKNOWN)
_GRIPPER_NAME = re.compile("grip|claw|jaw|finger", re.IGNORECASE)
_SENSOR_NAME = re.compile("vel|speed|effort|torque|force|wrench|current|accel|tactile|time", re.IGNORECASE)
_WIDEST = 256  # The values of a vector after so many are taken for an embedding, and are not examined.


@dataclass(frozen=True, eq=False)
class Dimension:
    key: str
    index: int
    name: str  # It is empty if the dataset gives none.
    part: VectorPart
    masked: bool

    def __str__(self) -> str:
        return f"{self.key.removeprefix('observation.')} {self.name or self.index}"

    @property
    def is_gripper(self) -> bool:
        named = self.part.quantity == UNKNOWN and _GRIPPER_NAME.search(self.name or self.part.name)
        return not self.masked and bool(named or self.part.quantity == "gripper")

    @property
    def is_arm(self) -> bool:
        """Whether it tells where the arm is, or commands its motion. A value of unknown meaning is taken to."""
        sensed = self.part.mode in RATES or (self.part.quantity == UNKNOWN and _SENSOR_NAME.search(self.name))
        return self.part.quantity in _ARM and not (self.masked or self.is_gripper or (sensed and self.key == STATE))


@dataclass(frozen=True, eq=False)
class Dimensions:
    each: Sequence[Dimension]
    keys: Sequence[str]  # the columns to read

    @classmethod
    def of(cls, dataset: Dataset) -> "Dimensions":
        found, keys = [], [key for key in (ACTION, STATE) if vector_pieces(dataset, key) == [key]]
        for key in keys:
            feature = dataset.features[key]
            width, mask = prod(feature.shape), feature.semantics.mask
            names = feature.names if len(feature.names or ()) == width else None
            for n in range(min(width, _WIDEST)):
                part = next((p for p in feature.semantics.parts if p.start <= n < p.stop), VectorPart("", 0, width))
                found.append(Dimension(key, n, names[n] if names else "", part, bool(mask and not mask[n])))
        return cls(found, [*keys, *({VALID_ACTION} & dataset.features.keys())])

    def __len__(self) -> int:
        return len(self.each)

    @cached_property
    def commanded(self) -> Array:
        return np.array([each.key == ACTION for each in self.each], bool)

    @cached_property
    def arm(self) -> Array:
        return np.array([each.is_arm for each in self.each], bool)

    @cached_property
    def gripper(self) -> Array:
        return np.array([each.is_gripper for each in self.each], bool)

    @cached_property
    def likely_gripper(self) -> Array:
        """Where a vector of unknown meaning names no gripper, one most often ends it, or ends each arm's half."""
        likely = np.zeros(len(self), bool)
        for own in map(np.flatnonzero, (self.commanded, ~self.commanded)):
            if len(own) > 3 and not self.gripper[own].any():
                likely[own[[-1, len(own) // 2 - 1] if len(own) in (12, 14, 16) else -1]] = True
        return np.asarray(likely & self.of_quantity(UNKNOWN))

    def seen_by(self, camera: str) -> Array:
        """Return the state's values whose motion a camera must show. A left or right one may show only that arm."""
        measured = self.arm & ~self.commanded
        side = re.search("left|right", camera.lower())
        if not side or measured.sum() < 12:
            return np.asarray(measured)
        named = np.array([side[0] in f"{each.part.side} {each.name}".lower() for each in self.each]) & measured
        first = np.cumsum(measured) <= measured.sum() / 2
        return np.asarray(named if named.any() else measured & (first == (side[0] == "left")))

    def of_quantity(self, *quantities: str) -> Array:
        return np.array([each.part.quantity in quantities for each in self.each], bool)

    @cached_property
    def _turning(self) -> list[Array]:
        """For the action and the state, the values that may be angles or the elements of a rotation."""
        absolute = np.array([each.part.mode not in RATES for each in self.each], bool)
        turning = self.arm & absolute & self.of_quantity("rotation", "joints", UNKNOWN)
        return [np.flatnonzero(turning & own) for own in (self.commanded, ~self.commanded)]

    @cached_property
    def _rotations(self) -> list[tuple[int, VectorPart]]:
        """Each orientation that can be read, with the place of its first value."""
        firsts = [(n, each.part) for n, each in enumerate(self.each) if each.index == each.part.start and each.is_arm]
        return [
            (n, part)
            for n, part in firsts
            if (part.quantity, part.mode, part.readable_rotation) == ("rotation", "absolute", True)
            and part.stop - part.start <= 4
        ]

    def values(self, columns: Columns) -> tuple[Array, Array]:
        """Return an episode's rows that hold a real action, of shape (rows, len(self)), and the step of each."""
        vectors = [columns[key].reshape(len(columns[key]), -1)[:, :_WIDEST] for key in self.keys if key != VALID_ACTION]
        values = np.hstack(vectors, dtype=np.float64)
        steps = np.flatnonzero(columns[VALID_ACTION]) if VALID_ACTION in columns else np.arange(len(values))
        return values[steps], steps

    def changes(self, values: Array, steps: Array) -> Array:
        """Return each row's change. It is 0 across left-out rows, and where an angle wraps or a rotation flips sign."""
        changes = np.diff(values, axis=0)
        changes[np.diff(steps) > 1] = 0
        sizes = np.abs(changes)
        for own in self._turning:
            size, before, after = sizes[:, own], values[:-1, own], values[1:, own]
            if (large := size > 0.9).any():
                padded = np.pad(size, ((2, 2), (0, 0)))
                abrupt = size > 4 * np.minimum.reduce([padded[n : n + len(size)] for n in (0, 1, 3, 4)])
                turn = (np.abs(size / (2 * np.pi) - 1) < 0.08) | (np.abs(size / 360 - 1) < 0.08)
                # A step of about a turn that is undone at once is a glitch, unless it is where angles usually wrap.
                middle, back = (
                    np.abs(before + after) / np.maximum(size, 0.9),
                    (padded[1:-3] + padded[3:-1]) > 0.9 * size,
                )
                turn &= ~back | (np.minimum(middle, np.abs(middle - 1)) < 0.15)
                crossed = np.pad(before * after < 0, ((0, 0), (1, 1)))  # A rotation's values flip together.
                mirrored = (np.abs(before + after) < 0.12 * size) & (crossed[:, :-2] | crossed[:, 2:])
                flipped = (large & abrupt & (turn | mirrored)).any(axis=1)
                changes[np.ix_(flipped, own)] = 0
        for first, part in self._rotations:  # Near a singularity, angles change far more than the orientation does.
            own = np.arange(first, first + part.stop - part.start)
            if sizes[:, own].max(initial=0) > 0.1 and rotations.is_rotation(values[:, own], part.rotation).all():
                turns = rotations.to_matrix(values[:, own], part.rotation)
                most = np.linalg.norm(np.diff(turns, axis=0), axis=(1, 2))[:, None]
                changes[:, own] = changes[:, own].clip(-most, most)
        return np.asarray(changes)

    def scales(self, travel: Array) -> Array:
        """Raise each value's usual travel to a share of its neighbours', so that a still value's noise is no motion."""
        floors = np.zeros(len(self))
        for n, each in enumerate(self.each):
            alike = np.array([(other.key, other.part.start) == (each.key, each.part.start) for other in self.each])
            share = 0.15 if each.part.quantity == UNKNOWN else 0.4
            floors[n] = share * travel[alike & self.arm].max(initial=0) * each.is_arm
        return np.asarray(np.maximum(np.maximum(travel, floors), 1e-9))
