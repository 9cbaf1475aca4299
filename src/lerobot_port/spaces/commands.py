"""Convert a policy's output back to the convention of the source's own commands."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike

from lerobot_port.episode import Array, Field
from lerobot_port.errors import IncompatibleError, OptionError
from lerobot_port.meaning.spec import Spec
from lerobot_port.names import ACTION, STATE
from lerobot_port.spaces.choice import COMMANDED, Space, SpaceChoice
from lerobot_port.spaces.mapping import ActionMapping, plan_mapping
from lerobot_port.spaces.pose_steps import AddAngles, ForwardKinematics, FromToolAxes
from lerobot_port.spaces.steps import ApplyDelta

_MEANING = ("mode", "unit", "scale", "frame", "tracked_point", "rotation", "open", "closed")
_BY_HAND = "Map the output to your robot's commands yourself; `semantics` in meta/info.json says what it means."


def to_source_command(
    spec: Spec,
    choice: SpaceChoice,
    action: ArrayLike,
    state: ArrayLike | None = None,
    fields: Mapping[str, Field] | None = None,
) -> Array:
    """Convert actions (..., n) in the chosen space, not normalised, to the source's commands (..., m).

    The result has the parts of the spec's action, in the spec's order, without those that the space does not hold,
    such as a terminate flag or the other arm. Where a command is computed from the state, `state` is the
    `observation.state` at each action. An achieved action is sent as the command that asks for that motion. `fields`
    are needed only if the state is the source's own and its spec does not give its widths.
    """
    action = np.asarray(action, np.float64)
    if choice.space == Space.NATIVE:
        return action
    mapping = _command_mapping(spec, choice, fields or None)
    features = {ACTION: _rows(mapping, ACTION, action)}
    steps = mapping.layout.steps
    if any(isinstance(step, ApplyDelta | AddAngles | FromToolAxes) for step in steps):
        state = np.asarray(() if state is None else state, np.float64)
        if not state.size or state.shape[:-1] != action.shape[:-1]:
            raise OptionError(
                f"Each of these commands depends on the state when it is sent, but there are actions of shape "
                f"{action.shape} and states of shape {state.shape}.",
                "Convert a chunk one step at a time, each with the observation.state of that moment.",
            )
        features[STATE] = _rows(mapping, STATE, state)
    try:
        channels = mapping.invert(features)
    except ValueError as error:
        raise OptionError(f"The action or state holds no rotation: {error}.", "Pass them not normalised.") from error
    return _source_action(mapping, channels).reshape(*action.shape[:-1], -1)


def _command_mapping(spec: Spec, choice: SpaceChoice, fields: Mapping[str, Field] | None) -> ActionMapping:
    """Return the mapping of the source's commands into this space. Its numbers must mean what the policy's do."""
    trained = plan_mapping(spec, fields, choice)
    commanded = plan_mapping(spec, fields, replace(choice, actions=COMMANDED))
    if choice.frame:
        raise IncompatibleError("A pose in the head's frame gives no command without the head's own pose.", _BY_HAND)
    computed = [step.channel for step in commanded.layout.steps if isinstance(step, ForwardKinematics)]
    if any(channel.startswith("action.") for channel in computed):
        raise IncompatibleError(
            f"The commands of {spec.id} are joint targets, from which these poses were computed. Several postures "
            "give one pose, so a pose gives no command.",
            "Train in the space joint, or pass the poses to your robot's inverse kinematics.",
        )
    for ours, theirs in zip(trained.parts[ACTION].values(), commanded.parts[ACTION].values(), strict=True):
        for claim in _MEANING if f"action.{theirs.name}" in commanded.layout.inputs else ():
            if ours[claim].value != theirs[claim].value:
                raise IncompatibleError(
                    f"The {claim} of the achieved {ours.name} is {ours[claim].value}, "
                    f"but {spec.id}'s commands have {theirs[claim].value}.",
                    _BY_HAND,
                )
    return commanded


def _rows(mapping: ActionMapping, key: str, values: Array) -> Array:
    widths = [part.width for part in mapping.parts[key].values()]
    if not all(widths):
        raise OptionError(f"Spec {mapping.spec.id} does not give the width of {key}.", "Pass the source's `fields`.")
    if values.shape[-1:] != (sum(widths),):
        raise OptionError(f"{key} has shape {values.shape}.", f"Give {sum(widths)} values on its last axis.")
    return values.reshape(-1, sum(widths))


def _source_action(mapping: ActionMapping, channels: Mapping[str, Array]) -> Array:
    """Join the recovered channels in the order of the source's action, putting each 4×4 pose together again."""
    pieces = {channel: part for channel, part in mapping.layout.inputs.items() if channel.startswith("action.")}
    if lost := [channel for channel in pieces if channel not in channels]:
        raise IncompatibleError(f"{lost[0]} was made by a lossy step, so it gives no command.", _BY_HAND)
    assert mapping.layout.action is not None
    whole = {(part.side, part.name): part for part in mapping.layout.action.parts}
    order = {key: place for place, key in enumerate(whole)}
    parts: dict[object, Array] = {}
    for channel, piece in sorted(pieces.items(), key=lambda item: order.get((item[1].side, item[1].name), len(order))):
        rows, key = channels[channel], (piece.side, piece.name)
        if key in whole and whole[key].quantity == "pose":
            cells = whole[key].indices or range(16)
            pose = parts.setdefault(key, np.tile(np.eye(4).ravel(), (len(rows), 1)))
            pose[:, [cells.index(index) for index in piece.indices or ()]] = rows
        else:
            parts[channel] = rows
    return np.concatenate(list(parts.values()), axis=1)
