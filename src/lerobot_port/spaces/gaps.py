"""Rows that hold no reading or no command, and what stands in for them.

Such rows are marked invalid, but a trainer that ignores `valid.action` imitates them, so they must be harmless.

Zeros in the state count as no reading if they cannot be a pose, or if every real reading is further from them than 0.5
rad, 0.2 m or three of the episode's largest steps. That row is invalid, and so is the one before if the actions are
achieved. An episode is quarantined if an arm's joints are needed and are zero throughout.
"""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from lerobot_port.episode import Array, Columns
from lerobot_port.meaning import rotations
from lerobot_port.meaning.semantics import MOTION_MODES, holds_angles
from lerobot_port.meaning.spec import Part, Spec
from lerobot_port.spaces.choice import COMMANDED
from lerobot_port.spaces.layout import Layout
from lerobot_port.spaces.pose_steps import ForwardKinematics
from lerobot_port.spaces.steps import Channels, NextRow

_JUMP = 3
"""Zeros are not a reading if all real readings are further from zero than this many of the episode's largest steps."""
_IMPOSSIBLE_STEP = {"rad": 0.5, "deg": 30.0, "m": 0.2, "cm": 20.0, "mm": 200.0}


@dataclass(frozen=True)
class Gaps:
    spec: Spec
    layout: Layout

    @cached_property
    def shifted(self) -> set[str]:
        """The channels whose row t is read from row t + 1."""
        return {step.channel for step in self.layout.steps if isinstance(step, NextRow)}

    @cached_property
    def commands(self) -> list[str]:
        """The channels that are read from the source's commands. All others are measurements."""
        return [
            channel
            for channel, part in self.layout.inputs.items()
            if channel.startswith("action.")
            and (channel not in self.shifted or (self.layout.action and part["origin"].value == COMMANDED))
        ]

    def input_of(self, channel: str) -> str:
        """Return the channel that an output is read as. A pose may be computed from the joints."""
        computed = (step for step in self.layout.steps if isinstance(step, ForwardKinematics))
        return next((step.channel for step in computed if channel in step.lost), channel)

    def padding(self, columns: Columns, invalid: Array) -> Array:
        """Return which of the source's invalid rows hold no command.

        An invalid row that still gives the arm a target was only judged not worth learning, and is left as it is.
        """
        action = self.spec.default_action
        if action is None or self.spec.last_action_is_padding:
            return invalid
        for part in action.parts:
            if _locates_the_arm(part) and part.quantity != "rotation" and part.field in columns:
                values = columns[part.field].reshape(len(invalid), -1)[:, part.indices or slice(None)]
                invalid = invalid & ~(values.any(axis=1) & np.isfinite(values).all(axis=1))
        return invalid

    def blank_states(self, channels: Channels, length: int) -> Array:
        """Return the rows on which the recorder wrote zeros in place of the arm's joints or pose."""
        blank = np.zeros(length, bool)
        for group in self._readings():
            zero = _zero_rows(channels, group)
            if zero.any() and not zero.all():
                blank |= zero & any(_cannot_be_zero(part, channels[channel], zero) for channel, part in group.items())
        return blank

    def zero_states(self, channels: Channels, length: int) -> Array:
        """Return the rows that are all zeros and so could be blank. It takes a whole episode to tell which are."""
        zeros = [_zero_rows(channels, group) for group in self._readings()]
        return np.asarray(np.any([np.zeros(length, bool), *zeros], axis=0))

    def _readings(self) -> list[dict[str, Part]]:
        """Group the state's channels that go blank together: an arm's joints, or its position and rotation."""
        groups: dict[tuple[str, bool], dict[str, Part]] = {}
        for channel, part in self.layout.inputs.items():
            if channel.startswith("state.") and _locates_the_arm(part):
                groups.setdefault((part.side, part.quantity == "joints"), {})[channel] = part
        return [group for group in groups.values() if sum(part.width for part in group.values()) > 2]


def _zero_rows(channels: Channels, names: Collection[str]) -> Array:
    return np.asarray(~np.any([channels[name].any(axis=1) for name in names], axis=0))


def _locates_the_arm(part: Part) -> bool:
    return part.mode == "absolute" and part.quantity in ("joints", "position", "rotation", "pose")


def _cannot_be_zero(part: Part, rows: Array, zero: Array) -> bool:
    """Return whether the zeros are impossible. An arm that really is at zero gets there, or leaves, in small steps."""
    if part.quantity == "pose":
        return True
    if part.quantity == "rotation":
        return not holds_angles(part.rotation)
    distance = abs(rows[~zero]).max(axis=1).min()
    steps = abs(np.diff(rows, axis=0)).max(axis=1)[~zero[1:] & ~zero[:-1]]
    limits = [_IMPOSSIBLE_STEP.get(part.unit, np.inf), _JUMP * steps.max() if steps.size else np.inf]
    return bool(distance > min(limits))


def repeated(channels: Channels, names: Collection[str], gaps: Array) -> dict[str, Array]:
    """Fill the named channels' gaps with the last real row. A gap at the start takes the first real row."""
    if gaps.all() or not gaps.any():
        return {}
    last_real = np.maximum.accumulate(np.where(gaps, gaps.argmin(), np.arange(len(gaps))))
    return {name: channels[name][last_real] for name in names}


def still_values(part: Part) -> Sequence[float] | None:
    """Return the values that ask for no motion, or None if they are unknown or depend on the last command."""
    mode, rotation, width = part.mode, part.rotation, part.width
    if mode == "change_command" and part["hold"].known:
        return [part["hold"].value] * width
    if mode not in MOTION_MODES or part.quantity == "pose":
        return None
    if holds_angles(rotation):
        return [0.0] * width
    if rotation in ("quaternion", "matrix"):
        return None
    identity = rotations.from_matrix(np.eye(3), rotation).tolist()
    return identity if len(identity) == width else None
