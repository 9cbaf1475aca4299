"""Transforms as values: each step can be printed, compared, and undone unless it says that it is lossy.

Steps work on channels: float64 arrays with one row per step of an episode, named like `action.position`. A
rotation's channel holds (steps, 3, 3) matrices between its decoding and its encoding; every other is (steps, n).
The steps here suit any channel. Others are in pose_steps.py and gripper_steps.py. Receipts store the classes' names.
"""

import re
from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from lerobot_port.episode import Array
from lerobot_port.meaning import rotations
from lerobot_port.meaning.recorded import TransformStep

Channels = Mapping[str, Array]

VALID = "valid"
"""The bool channel that says which rows hold a real action."""
REFERENCE = "reference."
"""The prefix of working copies of a state that is itself passed on unchanged."""
HEAD = "head."
"""The prefix of the head's pose, which sets a frame and is no part of the output."""


@dataclass(frozen=True)
class Step(ABC):
    channel: str
    lossy: ClassVar[bool] = False

    @abstractmethod
    def apply(self, channels: Channels) -> Channels:
        """Return the channels that this step changes."""

    def undo(self, channels: Channels) -> Channels | None:
        """Return the channels that change back, as nearly as possible, or None if the values cannot be recovered.

        By default a lossy step has no inverse, and any other leaves the meaning of the values as it was.
        """
        return None if self.lossy else {}

    @property
    def lost(self) -> tuple[str, ...]:
        """The channels that cannot be compared with the source's after this step."""
        return (self.channel,) if self.lossy else ()

    def recorded(self) -> TransformStep:
        name = re.sub(r"(?<!^)(?=[A-Z])", "_", type(self).__name__).lower()
        arguments = {key: list(value) if isinstance(value, tuple) else value for key, value in vars(self).items()}
        return TransformStep("map", name, arguments, self.lossy)


@dataclass(frozen=True)
class NextRow(Step):
    """Give row t the values of row t + 1. The last row keeps its values and becomes invalid."""

    def apply(self, channels: Channels) -> Channels:
        rows = channels[self.channel]
        valid = channels[VALID] & (np.arange(len(rows)) < len(rows) - 1)
        return {self.channel: np.concatenate([rows[1:], rows[-1:]]), VALID: valid}


@dataclass(frozen=True)
class Copy(Step):
    """Copy the channel `source`, or some of its values, so that later steps leave the original alone."""

    source: str
    indices: tuple[int, ...] = ()

    def apply(self, channels: Channels) -> Channels:
        return {self.channel: channels[self.source][:, self.indices or slice(None)]}


@dataclass(frozen=True)
class Scale(Step):
    """Multiply the values by a factor, usually to bring them into m or rad."""

    factor: float

    def apply(self, channels: Channels) -> Channels:
        return {self.channel: channels[self.channel] * self.factor}

    def undo(self, channels: Channels) -> Channels:
        return {self.channel: channels[self.channel] / self.factor}


@dataclass(frozen=True)
class WrapAngles(Step):
    """Bring differences of angles within half a turn of zero, which leaves the rotation the same."""

    half_turn: float

    def apply(self, channels: Channels) -> Channels:
        return {self.channel: rotations.wrap(channels[self.channel], self.half_turn)}


@dataclass(frozen=True)
class Place(Step):
    """Move value i to position `slots[i]` of (x, y, z), and fill the other positions with 0."""

    slots: tuple[int, ...]

    def apply(self, channels: Channels) -> Channels:
        placed = np.zeros((len(channels[self.channel]), 3))
        placed[:, self.slots] = channels[self.channel]
        return {self.channel: placed}

    def undo(self, channels: Channels) -> Channels:
        return {self.channel: channels[self.channel][:, self.slots]}


@dataclass(frozen=True)
class Absent(Step):
    """Write a constant in place of a part that the source does not have."""

    width: int
    value: float = 0.0

    def apply(self, channels: Channels) -> Channels:
        return {self.channel: np.full((len(channels[VALID]), self.width), self.value)}

    def undo(self, channels: Channels) -> None:
        return None


@dataclass(frozen=True)
class ApplyDelta(Step):
    """Apply a delta to `reference` to get its target. Numbers are added, and rotations composed left or right."""

    reference: str
    composition: str = "componentwise"

    def apply(self, channels: Channels) -> Channels:
        delta, current = channels[self.channel], channels[self.reference]
        if self.composition == "componentwise":
            return {self.channel: current + delta}
        return {self.channel: delta @ current if self.composition == "left" else current @ delta}

    def undo(self, channels: Channels) -> Channels:
        target, current = channels[self.channel], channels[self.reference]
        if self.composition == "componentwise":
            return {self.channel: target - current}
        back = rotations.transposed(current)
        return {self.channel: target @ back if self.composition == "left" else back @ target}


@dataclass(frozen=True)
class TakeDelta(ApplyDelta):
    """Replace a target with the delta that leads to it from `reference`."""

    def apply(self, channels: Channels) -> Channels:
        return super().undo(channels)

    def undo(self, channels: Channels) -> Channels:
        return super().apply(channels)


@dataclass(frozen=True)
class FirstRow(Step):
    """Keep only the episode's first row, which later steps apply to every row."""

    def apply(self, channels: Channels) -> Channels:
        return {self.channel: channels[self.channel][:1]}
