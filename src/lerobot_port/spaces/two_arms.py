"""Two arms in one vector: left, then right, each planned as it would be alone, on channels that name its side.

Parts are named `left_position`, `right_gripper` and so on. A row is valid only if it is for both arms.
"""

import re
from collections.abc import Mapping
from dataclasses import replace

from lerobot_port.meaning.spec import Vector
from lerobot_port.spaces.choice import BOTH
from lerobot_port.spaces.layout import Layout
from lerobot_port.spaces.steps import HEAD, Step
from lerobot_port.spaces.survey import FoundPart, Survey

_ROLE = re.compile(r"^(action|state|head)\.")


def side_by_side(arms: Mapping[str, Survey]) -> Survey:
    """Join the surveys of the arms, which are keyed by side."""
    left, right = arms.values()
    both = Survey(left.spec, left.fields, replace(left.choice, hand=BOTH), _joined(left.action, right.action))
    for side, arm in arms.items():
        both.missing |= arm.missing
        both.add(*(_sided_step(step, side) for step in arm.steps))
        for channel, part in arm.inputs.items():
            both.inputs[_sided(channel, side)] = part
            if isinstance(part, FoundPart) and not channel.startswith(HEAD):
                both.require(part, "side")  # or else one arm's values would be written for both
        for channel, part in arm.outputs.items():
            names = tuple(f"{side}_{name}" for name in part.names or ())
            both.outputs[_sided(channel, side)] = replace(part, name=f"{side}_{part.name}", names=names)
    return both


def one_arm(layout: Layout, side: str) -> Layout:
    """Return what a two-armed layout does for one of its arms."""

    def own(channel: str) -> bool:
        return channel.partition(".")[2].startswith(f"{side}_")

    return Layout(
        {channel: part for channel, part in layout.inputs.items() if own(channel)},
        tuple(step for step in layout.steps if own(step.channel)),
        {channel: part for channel, part in layout.outputs.items() if own(channel)},
        layout.action,
    )


def _sided(channel: str, side: str) -> str:
    return _ROLE.sub(rf"\1.{side}_", channel)


def _sided_step(step: Step, side: str) -> Step:
    return replace(step, **{key: _sided(value, side) for key, value in vars(step).items() if isinstance(value, str)})


def _joined(left: Vector | None, right: Vector | None) -> Vector | None:
    """Return the action that both arms are read from. A spec may give each arm an action of its own."""
    return replace(left, parts=left.parts + right.parts) if left and right and left is not right else left or right
