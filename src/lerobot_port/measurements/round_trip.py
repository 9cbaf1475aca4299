"""How far the source's numbers are from those recovered from the stored action and state."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from lerobot_port.episode import Array, Columns
from lerobot_port.meaning import rotations
from lerobot_port.measurements.distribution import Distribution, Figures, summarise
from lerobot_port.names import VALID_ACTION, source_column
from lerobot_port.spaces.gaps import repeated
from lerobot_port.spaces.gripper_steps import ScaleGripper
from lerobot_port.spaces.mapping import ActionMapping
from lerobot_port.spaces.pose_steps import AddAngles, DecodeRotation
from lerobot_port.spaces.steps import VALID, NextRow, Place, Scale, WrapAngles
from lerobot_port.status import Status

TOLERANCE = 1e-4
"""The largest error allowed, in m, rad or gripper strokes. It is relative for values above 1, as float32's error is."""
_TO_PHYSICAL = (Scale, Place, WrapAngles, ScaleGripper, DecodeRotation)


@dataclass(frozen=True, kw_only=True)
class RoundTripErrors(Figures):
    part: str
    unit: str


@dataclass(frozen=True)
class RoundTripReport:
    status: Status
    reason: str
    tolerance: float
    parts: Sequence[RoundTripErrors]
    lossy: Sequence[str]


@dataclass(frozen=True)
class RoundTrip:
    mapping: ActionMapping
    name: ClassVar[str] = "round_trip"

    @property
    def lossy(self) -> set[str]:
        return {channel for step in self.mapping.layout.steps for channel in step.lost}

    def measure(self, columns: Columns, starts: Array) -> dict[str, tuple[Distribution, bool]]:
        """Return each channel's errors, and whether all are within the tolerance."""
        if not self.mapping.parts:
            return {}
        invalid = np.flatnonzero(~columns[VALID_ACTION]).tolist() if VALID_ACTION in columns else []
        original = self.mapping.read({field: columns[source_column(field)] for field in self.mapping.fields}, invalid)
        valid = columns.get(VALID_ACTION, original[VALID]).reshape(-1)
        not_blank = valid | ~self.mapping.gaps.zero_states(original, len(valid))
        head = self.mapping.head_poses(original, starts)
        recovered = dict(self.mapping.invert(columns, head))
        skipped = self.lossy | head.keys()
        # Both sides are brought into physical units, and rotations into matrices, on which a wrap is no error.
        for step in self.mapping.layout.steps:
            if step.channel in skipped or step.channel not in self.mapping.layout.inputs:
                continue
            if isinstance(step, NextRow):  # this runs over the ends of episodes, but those rows are invalid
                original |= step.apply(original)
            elif isinstance(step, _TO_PHYSICAL):
                if isinstance(step, DecodeRotation):  # padding and blank states need not be rotations
                    gaps = ~rotations.is_rotation(original[step.channel], step.convention)
                    original |= repeated(original, [step.channel], gaps)
                original |= step.apply(original)
                recovered |= step.apply(recovered)
        errors = {}
        for channel in (channel for channel in self.mapping.layout.inputs if channel not in skipped):
            real = valid if channel.startswith("action.") else not_blank  # The other rows were filled in.
            before, after = original[channel][real], recovered[channel][real]
            error = self._distance(channel, before, after)
            size = max(1.0, float(abs(before).max(initial=0)))
            errors[channel] = Distribution.of(error, digits=6), bool(error.max(initial=0) <= TOLERANCE * size)
        return errors

    def _distance(self, channel: str, before: Array, after: Array) -> Array:
        if before.ndim == 3:
            return rotations.angle_between(before, after)
        if self.mapping.layout.inputs[channel].quantity == "position":
            return np.asarray(np.linalg.norm(after - before, axis=1))
        return np.asarray(abs(after - before).max(axis=1))

    def _unit(self, channel: str) -> str:
        own = [step for step in self.mapping.layout.steps if step.channel == channel]
        if any(isinstance(step, DecodeRotation | AddAngles) for step in own):
            return "rad"
        part = self.mapping.layout.outputs[channel]
        return "stroke" if (part["closed"].value, part["open"].value) in ((0, 1), (1, 0)) else part.unit

    def report(self, partials: Sequence[dict[str, tuple[Distribution, bool]]]) -> RoundTripReport:
        channels = list(partials[0]) if partials else []
        figures = {channel: summarise((each[channel][0] for each in partials), ["p95"]) for channel in channels}
        parts = [RoundTripErrors(part=name, unit=self._unit(name), **vars(each)) for name, each in figures.items()]
        lossy = sorted(self.lossy & self.mapping.layout.outputs.keys())
        failed = [channel for channel in channels if not all(each[channel][1] for each in partials)]
        if failed:
            status, reason = Status.FAIL, f"{', '.join(failed)} came back further than {TOLERANCE:g} from the source."
        elif any(part.count for part in parts):
            status, reason = Status.PASS, f"Every part with an inverse came back within {TOLERANCE:g} of the source."
        else:
            status, reason = Status.NOT_MEASURED, "There is no action or state with an inverse."
        reason += f" Lossy, and so not measured: {', '.join(lossy)}." if lossy else ""
        return RoundTripReport(status, reason, TOLERANCE, parts, lossy)
