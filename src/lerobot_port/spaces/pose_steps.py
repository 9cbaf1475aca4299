"""The steps that change positions and rotations: their notation, their axes and their frame."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from lerobot_port.episode import Array
from lerobot_port.errors import BadEpisode, Reason
from lerobot_port.meaning import rotations
from lerobot_port.meaning.chain import Chain
from lerobot_port.meaning.embodiment import get_embodiment
from lerobot_port.spaces.steps import Channels, Step


@dataclass(frozen=True)
class DecodeRotation(Step):
    convention: str

    def apply(self, channels: Channels) -> Channels:
        values = channels[self.channel]
        if (wrong := np.flatnonzero(~rotations.is_rotation(values, self.convention))).size:
            raise BadEpisode(Reason.OTHER_MEANING, f"{self.channel} is no {self.convention} at step {wrong[0]}")
        return {self.channel: rotations.to_matrix(values, self.convention)}

    def undo(self, channels: Channels) -> Channels:
        return {self.channel: rotations.from_matrix(channels[self.channel], self.convention)}


@dataclass(frozen=True)
class EncodeRotation(Step):
    convention: str

    def apply(self, channels: Channels) -> Channels:
        return {self.channel: rotations.from_matrix(channels[self.channel], self.convention)}

    def undo(self, channels: Channels) -> Channels:
        return {self.channel: rotations.to_matrix(channels[self.channel], self.convention)}


@dataclass(frozen=True)
class AlignToolAxes(Step):
    """Relabel the tool's axes so that +z points along the fingers, which open along y."""

    fingers: str
    opening: str

    def apply(self, channels: Channels) -> Channels:
        return {self.channel: channels[self.channel] @ rotations.tool_from_canonical(self.fingers, self.opening)}

    def undo(self, channels: Channels) -> Channels:
        return {self.channel: channels[self.channel] @ rotations.tool_from_canonical(self.fingers, self.opening).T}


@dataclass(frozen=True)
class TurnZUp(Step):
    """Turn the frame so that the axis `up` becomes +z. With T the turn, a rotation delta D becomes T D Tᵀ."""

    up: str
    delta: bool = False

    def apply(self, channels: Channels) -> Channels:
        return {self.channel: self._turn(channels[self.channel], rotations.z_up_from(self.up))}

    def undo(self, channels: Channels) -> Channels:
        return {self.channel: self._turn(channels[self.channel], rotations.z_up_from(self.up).T)}

    def _turn(self, values: Array, turn: Array) -> Array:
        if values.ndim == 2:
            return np.asarray(values @ turn.T)
        return np.asarray(turn @ values @ turn.T if self.delta else turn @ values)


@dataclass(frozen=True)
class MoveTrackedPoint(Step):
    """Move a position by `offset_m`, given in the axes of the channel `rotation`."""

    rotation: str
    offset_m: tuple[float, ...]

    def apply(self, channels: Channels) -> Channels:
        return {self.channel: channels[self.channel] + channels[self.rotation] @ np.array(self.offset_m)}

    def undo(self, channels: Channels) -> Channels:
        return {self.channel: channels[self.channel] - channels[self.rotation] @ np.array(self.offset_m)}


@dataclass(frozen=True)
class FromToolAxes(Step):
    """Convert a displacement from the tool's axes, which the channel `rotation` gives, to the frame's axes."""

    rotation: str

    def apply(self, channels: Channels) -> Channels:
        return {self.channel: rotations.rotate(channels[self.rotation], channels[self.channel])}

    def undo(self, channels: Channels) -> Channels:
        return {self.channel: rotations.rotate(rotations.transposed(channels[self.rotation]), channels[self.channel])}


@dataclass(frozen=True)
class AddAngles(Step):
    """Add differences of Euler angles to the angles in `reference`, and decode the sum into the target rotation.

    Every rotation has two sets of Euler angles. Undoing this gives differences from the set that SciPy picks.
    """

    reference: str
    convention: str

    def apply(self, channels: Channels) -> Channels:
        return {self.channel: rotations.to_matrix(channels[self.reference] + channels[self.channel], self.convention)}

    def undo(self, channels: Channels) -> Channels:
        return {self.channel: rotations.angles_from(channels[self.reference], channels[self.channel], self.convention)}


@dataclass(frozen=True)
class ForwardKinematics(Step):
    """Compute from joint angles the channels `position` and `rotation` (9 values, row by row) of a robot's frame."""

    position: str
    rotation: str
    embodiment: str
    point: str
    joint_order: tuple[str, ...]
    lossy: ClassVar[bool] = True  # Several postures give one pose.

    def apply(self, channels: Channels) -> Channels:
        chain = Chain.of(get_embodiment(self.embodiment), self.point)
        poses = chain.forward(channels[self.channel][:, [self.joint_order.index(name) for name in chain.names]])
        return {self.position: poses[:, :3, 3], self.rotation: poses[:, :3, :3].reshape(-1, 9)}

    @property
    def lost(self) -> tuple[str, ...]:
        return self.channel, self.position, self.rotation


@dataclass(frozen=True)
class Heading(Step):
    """Replace a camera's rotation in a z-up frame with the turn about z that points x where the camera looks."""

    camera_axes: str

    def apply(self, channels: Channels) -> Channels:
        axes = channels[self.channel] * ([1, 1, 1] if self.camera_axes == "opencv" else [1, -1, -1])
        right, down, gaze = np.moveaxis(axes, -1, 0)
        # Within 10° of the vertical, or beyond it, the line of the ears shows better where the head faces.
        steep = (abs(gaze[:, 2:]) > np.cos(np.radians(10))) | (down[:, 2:] > 0)
        ahead = np.where(steep, np.cross([0, 0, 1], right), gaze)
        return {self.channel: rotations.to_matrix(np.arctan2(ahead[:, 1:2], ahead[:, :1]), "yaw")}


@dataclass(frozen=True)
class IntoFrame(Step):
    """Express a position or a rotation in the frame whose pose the channels `origin` and `axes` hold."""

    origin: str
    axes: str

    def apply(self, channels: Channels) -> Channels:
        values, back = channels[self.channel], rotations.transposed(channels[self.axes])
        moved = rotations.rotate(back, values - channels[self.origin]) if values.ndim == 2 else back @ values
        return {self.channel: moved}

    def undo(self, channels: Channels) -> Channels | None:
        if self.axes not in channels:
            return None
        values, axes = channels[self.channel], channels[self.axes]
        moved = rotations.rotate(axes, values) + channels[self.origin] if values.ndim == 2 else axes @ values
        return {self.channel: moved}
