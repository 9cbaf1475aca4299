"""The steps that turn a source's gripper or fingers into one opening."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from lerobot_port.episode import Array
from lerobot_port.spaces.steps import Channels, Step


@dataclass(frozen=True)
class ScaleGripper(Step):
    """Scale a gripper so that `closed` becomes 0 and `open` 1. A reading beyond either end is not clipped."""

    closed: float
    open: float

    def apply(self, channels: Channels) -> Channels:
        # Adding 0.0 turns -0.0 into 0.0.
        return {self.channel: (channels[self.channel] - self.closed) / (self.open - self.closed) + 0.0}

    def undo(self, channels: Channels) -> Channels:
        return {self.channel: self.closed + channels[self.channel] * (self.open - self.closed)}


@dataclass(frozen=True)
class LatchGripper(Step):
    """Turn open, close and hold commands into the position that was last asked for, 1 or 0.

    Rows before the first command take the first value of the channel `start`. If there is no such channel, they take
    the opposite of the first command, or open if no command comes, as in Octo and OpenVLA.
    """

    closed: float
    open: float
    hold: float
    start: str | None = None
    dead_band: float = 0.1  # of the way from hold to open or closed
    lossy: ClassVar[bool] = True

    def apply(self, channels: Channels) -> Channels:
        offsets = channels[self.channel][:, 0] - self.hold
        opens, closes = (offsets / (end - self.hold) > self.dead_band for end in (self.open, self.closed))
        latest = np.maximum.accumulate(np.where(opens | closes, np.arange(len(offsets)), -1))
        first = channels[self.start][0, 0] >= 0.5 if self.start else not opens[(opens | closes).argmax()]
        return {self.channel: np.where(latest < 0, first, opens[latest]).astype(np.float64)[:, None]}

    def undo(self, channels: Channels) -> Channels:
        # Repeating the command on every step has the same effect as `hold`.
        return {self.channel: np.where(channels[self.channel] >= 0.5, float(self.open), float(self.closed))}


@dataclass(frozen=True)
class Pinch(Step):
    """Make a gripper from a thumb tip's distance to the channel `index_tip`, scaled and clipped to 0..1."""

    index_tip: str
    closed_m: float
    open_m: float
    lossy: ClassVar[bool] = True

    def apply(self, channels: Channels) -> Channels:
        distances = np.linalg.norm(channels[self.channel] - channels[self.index_tip], axis=1, keepdims=True)
        return {self.channel: np.clip((distances - self.closed_m) / (self.open_m - self.closed_m), 0, 1)}

    @property
    def lost(self) -> tuple[str, ...]:
        return self.channel, self.index_tip


@dataclass(frozen=True)
class FingerDistance(Step):
    """Turn two fingers' positions into the distance between them, which is their `difference` or their `sum`."""

    fingers: str
    lossy: ClassVar[bool] = True

    def apply(self, channels: Channels) -> Channels:
        return {self.channel: channels[self.channel] @ self._signs[:, None]}

    def undo(self, channels: Channels) -> Channels:
        # How far both fingers were pushed to one side is lost, so they come back centred.
        return {self.channel: channels[self.channel] * self._signs / 2}

    @property
    def _signs(self) -> Array:
        return np.array([1.0, -1.0 if self.fingers == "difference" else 1.0])
