"""The `eef-delta-unscaled` space: three values of translation, three of rotation and a gripper, in any units.

Deltas and velocities keep their numbers. Euler angles are put in x, y, z order where their order is known, and their
deltas are wrapped where their unit is known. Quaternions, matrices and rotations computed from poses become extrinsic
xyz angles in rad. A dimension that the source lacks is 0, and one of unknown meaning is refused.

An action with no gripper takes the measured one of the same step. Failing that, the gripper is 1, or 0 if the spec's
`gripper_stays` is `closed`. Achieved motion keeps the commanded gripper, if there is a usable one. A gripper known only
by direction is made to rise as it opens, and an episode in which it leaves 0 to 1 is flagged `gripper_out_of_range`.
"""

from collections.abc import Iterable

from lerobot_port.meaning.rotations import HALF_TURNS
from lerobot_port.meaning.semantics import BARE_ROTATIONS, MOTION_MODES, holds_angles
from lerobot_port.meaning.spec import Claim, Vector
from lerobot_port.spaces.choice import COMMANDED, SpaceChoice
from lerobot_port.spaces.grippers import commanded_gripper, gripper_from_state, has_gripper, measured_gripper
from lerobot_port.spaces.pose_steps import EncodeRotation
from lerobot_port.spaces.steps import REFERENCE, Absent, Copy, Place, TakeDelta, WrapAngles
from lerobot_port.spaces.survey import FoundPart, Survey, achieved, carried, defined, origin_of, restated

_NAMES = {"position": ("dx", "dy", "dz"), "rotation": ("drx", "dry", "drz"), "gripper": ("gripper",)}
_EULER = "extrinsic_xyz"


def plan_unscaled(survey: Survey, action: Vector | None, state: Vector | None) -> None:
    """Plan this space, leaving the state unchanged. If `action` is None, the action is each step's achieved motion."""
    survey.pass_through("state", state)
    vector = action or state
    assert vector is not None
    modes = [*MOTION_MODES, "absolute"] if action else ["absolute"]
    for quantity, look in (("position", survey.require_part), ("rotation", survey.find)):
        if not (found := look(vector, quantity, modes)):
            _output_absent(survey, quantity)
        elif found.mode == "absolute":
            _output_difference(survey, quantity, found if action else achieved(found), state)
        else:
            _output_motion(survey, quantity, found)

    # Octo and OpenVLA keep the commanded gripper beside achieved motion: a measured one stops short on an object.
    actions = in_step_first(survey.spec.actions.values(), survey.choice)
    commands = [other for other in actions if has_gripper(survey, other)]
    trial = survey.trial()
    if commands:
        commanded_gripper(trial, action or commands[0])
    measured = not action and (has_gripper(survey, vector) or any(part["side"].known for part in vector.parts))
    if measured and (trial.missing or not commands):
        measured_gripper(survey, "action", vector)
    elif commands:
        commanded_gripper(survey, action or commands[0])
    elif survey.choice.revision == 1:
        _output_absent(survey, "gripper")
    elif not gripper_from_state(survey, state):
        # A trainer that ignores the mask reads a 0 as closed.
        _output_absent(survey, "gripper", 0.0 if survey.spec.gripper_stays.value == "closed" else 1.0)
    # A part can be called absent only if each of the action's parts is known to be something else.
    filled_in = survey.outputs.keys() - survey.inputs.keys()
    if action and any(channel.startswith("action.") for channel in filled_in):
        for part in action.parts:
            survey.require(survey.locate(action, part), "quantity")


def in_step_first(actions: Iterable[Vector], choice: SpaceChoice) -> list[Vector]:
    """Put first any command that the spec reads from the next row, which is the one given in a row's state."""

    def in_step(action: Vector) -> bool:
        return choice.revision > 1 and action.next_row and action.parts[0]["origin"].value == COMMANDED

    return sorted(actions, key=in_step, reverse=True)


def _output_absent(survey: Survey, quantity: str, value: float = 0.0) -> None:
    channel = f"action.{quantity}"
    survey.add(Absent(channel, len(_NAMES[quantity]), value))
    claims = {"quantity": defined("other"), "absent": defined(True)} | ({"constant": defined(value)} if value else {})
    survey.output(channel, _NAMES[quantity], claims)


def _output_motion(survey: Survey, quantity: str, found: FoundPart) -> None:
    """Output a delta or a velocity with its own numbers and claims. Quaternions and matrices become angles."""
    channel = f"action.{quantity}"
    survey.read(channel, found)
    claims = dict(found.claims)
    if quantity == "rotation" and not holds_angles(found.rotation):
        survey.to_matrices(channel, found)
        survey.add(EncodeRotation(channel, _EULER))
        claims |= {"rotation": restated(found["rotation"], _EULER), "unit": defined("rad")}
    else:
        claims |= _order_axes(survey, channel, found)
        if quantity == "rotation" and survey.choice.revision > 1:
            _wrap(survey, channel, found)
    survey.output(channel, _NAMES[quantity], claims | origin_of(found, channel))


def _wrap(survey: Survey, channel: str, found: FoundPart) -> None:
    """Wrap differences of angles, since a step across ±π would otherwise look like a whole turn."""
    angles = found.rotation.startswith(("euler", "extrinsic", "intrinsic", "yaw"))
    half_turn = None if found["scale"].known else HALF_TURNS.get(found.unit)
    if angles and half_turn and found.mode == "delta":
        survey.add(WrapAngles(channel, half_turn))


def _order_axes(survey: Survey, channel: str, found: FoundPart) -> dict[str, Claim]:
    """Put the values in the order x, y, z, with zeros for the axes that the source lacks."""
    convention = found.rotation
    kind, _, axes = convention.partition("_")
    order = found["angle_order"].value if found["angle_order"].known else axes if "trinsic" in kind else "xyz"
    if convention == "yaw":
        order = "z"
    elif (survey.width(found) or 3) < 3:
        order = "".join(name[-1] for name in found.names or ())
        if not order or len(set(order) & set("xyz")) != len(order):
            survey.report_missing(f"{found.path}.names do not say which of x, y and z its values are")
            return {}
    survey.require_width(found, len(order))
    if order == "xyz" or len(set(order)) < len(order):
        return {}
    survey.add(Place(channel, tuple("xyz".index(axis) for axis in order)))
    return {"angle_order": defined("xyz")} if convention in BARE_ROTATIONS or "trinsic" in kind else {}


def _output_difference(survey: Survey, quantity: str, target: FoundPart, state: Vector | None) -> None:
    """Output the delta from the measured state to a target or to the next state. Rotations are compared on SO(3)."""
    channel, reference = f"action.{quantity}", REFERENCE + quantity
    if not state:
        survey.report_missing(f"{target.path} is absolute, and there is no state to take it from", fixable=False)
    if not (current := state and survey.require_part(state, quantity, ["absolute"])):
        return
    whole = survey.inputs[source := f"state.{current.name}"].indices
    # A pose is one channel of the state, of which the reference takes some values.
    picked = [] if whole == current.indices else [(whole or range(16)).index(i) for i in current.indices or ()]
    survey.read(channel, target)
    survey.add(Copy(reference, source, tuple(picked)))
    if target.path != current.path:
        needs = ("frame", "tool_axes") if quantity == "rotation" else ("frame", "unit", "tracked_point")
        for claim in needs:
            survey.require_same(target, current, claim)
    claims = {"mode": restated(target["mode"], "delta"), "relative_to": defined("measured_state")}
    claims |= carried(target, "quantity", "frame", "up_axis") | origin_of(target, channel)
    if quantity == "rotation":
        survey.to_matrices(channel, target)
        survey.to_matrices(reference, current)
        survey.add(TakeDelta(channel, reference, "left"), EncodeRotation(channel, _EULER))
        claims |= {"rotation": restated(target["rotation"], _EULER), "unit": defined("rad")}
        claims["composition"] = defined("left")
    else:
        survey.require_width(current, survey.width(target) or survey.width(current) or 3)
        survey.add(TakeDelta(channel, reference))
        claims |= carried(target, "unit", "scale", "tracked_point") | _order_axes(survey, channel, target)
    survey.output(channel, _NAMES[quantity], claims)
