"""The `eef` and `eef-delta` spaces: the end effector's pose in a z-up frame, in m and rad, then the gripper."""

from lerobot_port.meaning.embodiment import get_embodiment
from lerobot_port.meaning.rotations import COLUMNS_6D_NAMES
from lerobot_port.meaning.spec import Claim, Vector
from lerobot_port.spaces.choice import Space
from lerobot_port.spaces.from_joints import poses_from_joints
from lerobot_port.spaces.grippers import action_gripper, measured_gripper
from lerobot_port.spaces.head import into_head_frame
from lerobot_port.spaces.pose_steps import (
    AddAngles,
    AlignToolAxes,
    DecodeRotation,
    EncodeRotation,
    FromToolAxes,
    MoveTrackedPoint,
    TurnZUp,
)
from lerobot_port.spaces.steps import ApplyDelta, TakeDelta
from lerobot_port.spaces.survey import FoundPart, Pose, Survey, achieved, carried, defined, origin_of, restated

_FIXED_FRAMES = ("robot_base", "world", "recording_origin", "other")
_TOOL_AXES = {"fingers": "+z", "opening": "+y"}


def plan_eef(survey: Survey, action: Vector | None, state: Vector) -> None:
    """Plan `eef` or `eef-delta`. If `action` is None, the action is the state that each step achieved.

    A delta from the measured state is first turned into a target, so that it can take the same steps as the state.
    """
    current, target = (poses_from_joints if survey.from_joints else _recorded_poses)(survey, action, state)
    if not current or not target:
        return
    # A delta from something that was not recorded has no known target, so it can only stay a delta.
    unanchored = [found for found in target if _is_delta(found) and found["relative_to"].value != "measured_state"]
    as_delta = survey.choice.space == Space.EEF_DELTA
    keeps_delta = as_delta and len(unanchored) == 2 and not survey.choice.frame

    units = {role: _read_position(survey, role, pose) for role, pose in (("state", current), ("action", target))}
    survey.read("state.rotation", current.rotation)
    survey.read("action.rotation", target.rotation)
    survey.require_same(target.position, current.position, "tracked_point")
    survey.require_same(current.rotation, current.position, "frame")
    (_keep_delta if keeps_delta else _make_target)(survey, target, current)

    up = _up_axis(survey, current.position)
    offset = Claim() if keeps_delta else _fingertip_offset(survey, current.position)
    _standardise(survey, "state", current.rotation, up, offset)
    if not keeps_delta:
        _standardise(survey, "action", current.rotation if _is_delta(target.rotation) else target.rotation, up, offset)
    elif up != "+z":
        survey.add(TurnZUp("action.position", up), TurnZUp("action.rotation", up, delta=True))
    frame = {"frame": current.position["frame"]}
    if survey.choice.frame:
        frame = into_head_frame(survey, current.position, up)
    elif current.position["frame"].value != "robot_base":
        frame["up_axis"] = restated(current.position["up_axis"], "+z")
    if as_delta and not keeps_delta:
        survey.add(TakeDelta("action.position", "state.position"))
        survey.add(TakeDelta("action.rotation", "state.rotation", "left"))

    point = {"tracked_point": restated(offset, "fingertips") if offset.known else current.position["tracked_point"]}
    axes = {"tool_axes": restated(current.rotation["tool_axes"], _TOOL_AXES)}
    _output_pose(survey, "state", current, False, frame, units["state"] | point, axes)
    measured_gripper(survey, "state", state)
    if as_delta:
        frame["relative_to"] = target.position["relative_to"] if keeps_delta else defined("measured_state")
        axes = {"composition": defined("left"), "unit": defined("rad")}
    _output_pose(survey, "action", target, as_delta, frame, units["action"] | point, axes)
    action_gripper(survey, action, state)


def _recorded_poses(survey: Survey, action: Vector | None, state: Vector) -> tuple[Pose | None, Pose | None]:
    current = survey.require_pose(state, ["absolute"])
    if action:
        return current, survey.require_pose(action, ["absolute", "delta"])
    return current, current and Pose(*map(achieved, current))


def _is_delta(found: FoundPart) -> bool:
    return found.mode == "delta"


def _read_position(survey: Survey, role: str, pose: Pose) -> dict[str, Claim]:
    survey.require_width(pose.position, 3)
    survey.read(f"{role}.position", pose.position)
    return {"unit": survey.to_unit(f"{role}.position", pose.position, "m")}


def _keep_delta(survey: Survey, delta: Pose, current: Pose) -> None:
    survey.to_matrices("state.rotation", current.rotation)
    survey.to_matrices("action.rotation", delta.rotation)
    survey.require(delta.rotation, "composition", ["left"])
    survey.require_same(delta.position, delta.rotation, "relative_to")
    for found in delta:
        survey.require_same(found, current.position, "frame")


def _make_target(survey: Survey, target: Pose, current: Pose) -> None:
    """Add the steps that decode both rotations and turn the action into an absolute pose."""
    for found in filter(_is_delta, target):
        survey.require(found, "relative_to", ["measured_state"])
    convention = survey.to_radians("state.rotation", current.rotation)
    composition = survey.require(target.rotation, "composition") if _is_delta(target.rotation) else None
    if composition == "componentwise":
        survey.to_radians("action.rotation", target.rotation)
        survey.require_same(target.rotation, current.rotation, "rotation")
        if not convention.startswith(("extrinsic", "intrinsic", "euler")):
            survey.report_missing(
                f"{target.rotation.path}.composition is componentwise, which needs Euler angles", fixable=False
            )
        survey.add(AddAngles("action.rotation", "state.rotation", convention))
    else:
        survey.to_matrices("action.rotation", target.rotation)
    survey.add(DecodeRotation("state.rotation", convention))
    if composition in ("left", "right"):
        survey.add(ApplyDelta("action.rotation", "state.rotation", composition))
    if composition != "right":
        survey.require_same(target.rotation, current.position, "frame")

    if _is_delta(target.position) and target.position["frame"].value == "tool":
        survey.require(target.position, "frame")
        survey.add(FromToolAxes("action.position", "state.rotation"))
    else:
        survey.require_same(target.position, current.position, "frame")
    if _is_delta(target.position):
        survey.add(ApplyDelta("action.position", "state.position"))


def _up_axis(survey: Survey, position: FoundPart) -> str:
    frame = survey.require(position, "frame", _FIXED_FRAMES)
    return "+z" if frame in (None, "robot_base") else survey.require(position, "up_axis") or "+z"


def _fingertip_offset(survey: Survey, position: FoundPart) -> Claim:
    """Return the spec's offset, or else the embodiment's: one robot has different grippers in different datasets."""
    offset = position["fingertip_offset"]
    if not offset.known:
        offset = get_embodiment(survey.spec.embodiment).fingertip_offset(position["tracked_point"].value)
    return offset if offset.firm else Claim()


def _standardise(survey: Survey, role: str, rotation: FoundPart, up: str, offset: Claim) -> None:
    """Add the steps that give an absolute pose the standard tool axes, tracked point and up axis."""
    axes = survey.require(rotation, "tool_axes") or _TOOL_AXES
    if axes["fingers"][1] == axes["opening"][1]:
        survey.report_missing(f"{rotation.path}.tool_axes has the fingers opening along the way that they point")
    if axes != _TOOL_AXES:
        survey.add(AlignToolAxes(f"{role}.rotation", axes["fingers"], axes["opening"]))
    if offset.known:
        survey.add(MoveTrackedPoint(f"{role}.position", f"{role}.rotation", tuple(offset.value)))
    if up != "+z":
        survey.add(TurnZUp(f"{role}.position", up), TurnZUp(f"{role}.rotation", up))


def _output_pose(
    survey: Survey, role: str, pose: Pose, delta: bool, both: dict[str, Claim], *each: dict[str, Claim]
) -> None:
    convention = "rotation_vector" if delta else "columns_6d"
    survey.add(EncodeRotation(f"{role}.rotation", convention))
    names = (("dx", "dy", "dz"), ("drx", "dry", "drz")) if delta else (("x", "y", "z"), COLUMNS_6D_NAMES)
    for quantity, found, own, labels in zip(Pose._fields, pose, each, names, strict=True):
        channel = f"{role}.{quantity}"
        claims = {"mode": restated(found["mode"], "delta" if delta else "absolute"), **both, **own}
        if quantity == "rotation":
            claims["rotation"] = restated(found["rotation"], convention)
        survey.output(channel, labels, claims | carried(found, "quantity") | origin_of(found, channel))
