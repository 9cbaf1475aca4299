"""Plan poses that forward kinematics computes from the joints, for a source whose recorded poses reach no space.

The poses are in `robot_base`, with `derived` evidence, and track the point at which the embodiment's chain ends. If the
commands are joint targets, both they and the state go through the chain.
"""

from dataclasses import replace

from lerobot_port.meaning.embodiment import Embodiment, embodiment_files, get_embodiment
from lerobot_port.meaning.spec import Claim, Evidence, Vector
from lerobot_port.spaces.joint import make_absolute, read_angles
from lerobot_port.spaces.pose_steps import ForwardKinematics
from lerobot_port.spaces.survey import FoundPart, Pose, Survey, achieved, carried


def poses_from_joints(survey: Survey, action: Vector | None, state: Vector) -> tuple[Pose | None, Pose | None]:
    """Return the state's pose and the action's. If the action holds a pose of its own, that one is returned."""
    robot = get_embodiment(survey.spec.embodiment)
    joints = survey.require_part(state, "joints", ["absolute"])
    if not joints or not _has_chain(survey, robot, joints):
        return None, None
    read_angles(survey, "state.joints", joints)
    current = _pose(survey, "state", robot, joints, joints)
    if action and survey.trial().find(action, "position", ["absolute", "delta"]):
        target = survey.require_pose(action, ["absolute", "delta"])
        for found in target or ():
            if found["frame"].value == "tool" or (found.mode == "delta" and found["composition"].value == "right"):
                survey.report_missing(f"{found.path} is in the axes of a pose that is not known", fixable=False)
        return current, target
    targets = survey.require_part(action, "joints", ["absolute", "delta"]) if action else achieved(joints)
    if not targets:
        return current, None
    read_angles(survey, "action.joints", targets)
    make_absolute(survey, targets, joints)
    return current, _pose(survey, "action", robot, targets, joints)


def _has_chain(survey: Survey, robot: Embodiment, joints: FoundPart) -> bool:
    """Return whether the robot's chain is one for these joints. Joints of one name share their zero and sign."""
    names = joints["joint_order"].value if joints["joint_order"].known else None
    if lacking := next((claim for claim in ("chain", "tool_point") if not robot[claim].firm), None):
        others = (get_embodiment(name) for name in embodiment_files() if names and lacking == "chain")
        fitting = [other.id for other in others if other["joints"].value == names and other["chain"].firm]
        survey.report_missing(
            f"the joints give no pose, because the embodiment {robot.id} states no {lacking}"
            + (f"; set `embodiment` to the one that you have, of {', '.join(fitting)}" if fitting else "")
        )
        return False
    if names and sorted(names) != sorted(robot["joints"].value):
        expected = ", ".join(robot["joints"].value)
        survey.report_missing(f"{joints.path}.joint_order does not name the joints of {robot.id}'s chain: {expected}")
        return False
    return True


def _pose(survey: Survey, role: str, robot: Embodiment, joints: FoundPart, measured: FoundPart) -> Pose:
    """Compute the pose of `joints`. The state's joints, `measured`, may say what tool a bare arm carries."""
    point, order = robot["tool_point"].value, tuple(joints["joint_order"].value)
    survey.add(ForwardKinematics(f"{role}.joints", f"{role}.position", f"{role}.rotation", robot.id, point, order))

    def part(width: int, tool: dict[str, Claim], **values: object) -> FoundPart:
        source, note = robot["chain"].source, f"By forward kinematics of the joints, on the chain of {robot.id}."
        values |= {"mode": "absolute", "frame": "robot_base"}
        claims = {name: Claim(value, Evidence.DERIVED, source, note) for name, value in values.items()}
        claims |= tool | carried(joints, "origin", "control_mode")
        return replace(joints, indices=tuple(range(width)), names=None, claims=claims, computed=True)

    axes = measured["tool_axes"] if measured["tool_axes"].known else robot["tool_axes"]
    return Pose(
        part(3, carried(measured, "fingertip_offset"), quantity="position", unit="m", tracked_point=point),
        part(9, {"tool_axes": axes}, quantity="rotation", rotation="matrix_row_major"),
    )
