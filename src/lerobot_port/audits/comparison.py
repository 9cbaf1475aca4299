"""The recorded robot against the target, row by row.

Each row passes as follows:

- Kinematics: the actions are for one arm or the target has two, and they name no joints or are for the same chain.
- Base and tool point: the offset is given, or the target is the recorded arm and its tool point is the tracked one.
- Gripper: both are of one kind, and the target opens as wide where both strokes are known.
- Cameras and force sensing: the target has each recorded camera role, and senses every force in the state.
- Control mode: the target has the recorded one, or the actions are achieved motion.
- Rate: the target accepts commands that often.
"""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace

from lerobot_port.audits.action_errors import stroke
from lerobot_port.audits.gates import audit_after, audit_in_eef, how_to_state
from lerobot_port.audits.mounting import Mounting, is_same_arm, known_specs, recorded_robots
from lerobot_port.audits.receipts import RobotComparison
from lerobot_port.dataset.advice import respace_command, restating_command
from lerobot_port.dataset.reader import Dataset
from lerobot_port.meaning.embodiment import Embodiment, get_embodiment
from lerobot_port.meaning.spec import MIXED, UNKNOWN, Claim
from lerobot_port.meaning.vectors import VectorPart
from lerobot_port.names import ACTION, STATE
from lerobot_port.spaces.choice import SIDES, Space
from lerobot_port.status import Status

_UNSETTLED = {UNKNOWN, MIXED}
_MOBILE = ("mobile_manipulator", "legged", "wheeled", "aerial")
_SENSED_BY = {"force": "wrist_wrench", "wrench": "wrist_wrench", "torque": "wrist_wrench"}

Verdict = tuple[Status, str]


def compare(dataset: Dataset, target: Embodiment, arms: Sequence[tuple[VectorPart, Mounting]]) -> list[RobotComparison]:
    """Compare the two robots. Each arm comes with the claims of the poses that are replayed."""
    offsets = [
        replace(row, name=f"{position.side} {row.name}") if len(arms) > 1 else row
        for position, mounting in arms
        for row in (
            _offset("base", position.frame, f"the base of {target.id}", mounting.base),
            _offset("tool point", position.tracked_point, target["tool_point"].value, mounting.tool),
        )
    ]
    return [
        _kinematics(dataset, target),
        *offsets,
        _gripper(dataset, target),
        _cameras(dataset, target),
        _force_sensing(dataset, target),
        _control_mode(dataset, target),
        _rate(dataset, target),
    ]


def _listed(values: Iterable[str]) -> str:
    return ", ".join(values) or "none"


def _shown(claim: Claim) -> str:
    return _listed(claim.value) if isinstance(claim.value, list) else str(claim.value)


def _unstated(claim: str) -> Verdict:
    return Status.MISSING, f"The target does not state `{claim}`; give it in an embodiment file."


def _arm(robot: Embodiment) -> str:
    return f"{robot.id}, {len(robot['joints'].value)} joints" if robot["joints"].known else robot.id


def _kinematics(dataset: Dataset, target: Embodiment) -> RobotComparison:
    parts = dataset.semantics(ACTION).parts
    quantities = {part.quantity for part in parts}
    if {*SIDES} <= {part.side for part in parts} and target["kind"].value != "two_arms":
        problem = "The actions move two arms or hands, and the target's `kind` is not `two_arms`."
        verdict = Status.INCOMPATIBLE, problem + _one_hand(dataset)
    elif any(quantity.startswith("base_") for quantity in quantities) and target["kind"].value not in _MOBILE:
        verdict = Status.INCOMPATIBLE, "The actions move a base, and the target's `kind` is not a mobile one."
    elif not parts or quantities & _UNSETTLED:
        verdict = Status.MISSING, "It is not known what the actions move."
    elif not target["chain"].known:
        verdict = _unstated("chain")
    elif is_same_arm(dataset, target):
        verdict = Status.PASS, "The chains are the same."
    elif "joints" in quantities and not known_specs(dataset):
        verdict = Status.MISSING, "It is not known whose joints the actions move."
    elif "joints" in quantities:
        verdict = Status.INCOMPATIBLE, f"The actions are for the joints of another chain.{audit_in_eef(dataset)}"
    else:
        verdict = Status.PASS, "The actions name no joints; the replay shows whether this chain can follow them."
    return RobotComparison("kinematics", *verdict, "; ".join(map(_arm, recorded_robots(dataset))), _arm(target))


def _one_hand(dataset: Dataset) -> str:
    if dataset.semantics(ACTION).space != Space.NATIVE:
        return audit_after(restating_command(dataset, named=False, hand="right"))
    way = respace_command(dataset, Space.EEF, named=False)
    way = way and way.replace("--hand both", "--hand right")
    return audit_after(way if not way or "--hand" in way else f"{way[:-1]} --hand right`")


def _offset(name: str, source: str, target: str, offset: Claim) -> RobotComparison:
    if not offset.known:
        verdict = Status.MISSING, f"The offset between the two is not known; give it with --{name.split()[0]}-offset."
    elif source in _UNSETTLED:
        verdict = Status.MISSING, f"The dataset has no single known {name} for the offset to start from."
    else:
        verdict = Status.PASS, f"Offset {offset.value['xyz']} m, {offset.value['rpy']} rad, from {offset.source}."
    return RobotComparison(name, *verdict, source, target)


def _gripper(dataset: Dataset, target: Embodiment) -> RobotComparison:
    commands = [part for part in dataset.semantics(ACTION).parts if part.quantity == "gripper"]
    stated = [(spec.gripper, get_embodiment(spec.embodiment)) for spec in known_specs(dataset)]
    kinds = sorted({(own if own.known else robot["gripper"]).value for own, robot in stated}) or [UNKNOWN]
    widths = [robot["gripper_stroke"].value for _, robot in stated if robot["gripper_stroke"].known]
    kind, width = target["gripper"], target["gripper_stroke"]
    # A pinch between thumb and index, once mapped to one value, is a jaw's command.
    needed = {"parallel_jaw" if each == "human_hand" and commands else each for each in kinds}
    if not kind.known:
        verdict = _unstated("gripper")
    elif UNKNOWN in kinds:
        verdict = Status.MISSING, f"The recorded `gripper` is not known. {how_to_state(dataset)}"
    elif needed != {kind.value}:
        verdict = Status.INCOMPATIBLE, "The two grasp in different ways."
    elif not all(map(stroke, commands)):
        verdict = Status.MISSING, "The action's values for open and closed are not known."
    elif widths and width.known and width.value < max(widths):
        verdict = Status.INCOMPATIBLE, f"The target opens to {width.value} m, and the recorded one to {max(widths)} m."
    else:
        compared = "It opens as wide." if widths and width.known else "The strokes were not compared."
        verdict = Status.PASS, f"The target takes the same kind of command. {compared}"
    return RobotComparison("gripper", *verdict, _listed(kinds), _shown(kind))


def _cameras(dataset: Dataset, target: Embodiment) -> RobotComparison:
    cameras = [feature for feature in dataset.features.values() if feature.dtype in ("video", "image")]
    roles = sorted(camera.semantics.role or UNKNOWN for camera in cameras)
    fitted = target["cameras"]
    if not roles:
        verdict = Status.PASS, "The dataset has no camera."
    elif not fitted.known:
        verdict = _unstated("cameras")
    elif lacking := Counter(role for role in roles if role not in _UNSETTLED) - Counter(fitted.value):
        verdict = Status.INCOMPATIBLE, f"The target lacks a camera: {_listed(lacking.elements())}."
    elif _UNSETTLED & set(roles):
        verdict = Status.MISSING, f"A recorded camera's `role` is not known. {how_to_state(dataset)}"
    else:
        verdict = Status.PASS, "The target has a camera in every role. Poses and lenses were not compared."
    return RobotComparison("cameras", *verdict, _listed(roles), _shown(fitted))


def _force_sensing(dataset: Dataset, target: Embodiment) -> RobotComparison:
    parts = dataset.semantics(STATE).parts
    needed = {_SENSED_BY[part.quantity] for part in parts if part.quantity in _SENSED_BY}
    needed |= {"joint_torque" for part in parts if part.mode == "torque"}
    sensed = target["force_sensing"]
    if needed and not sensed.known:
        verdict = _unstated("force_sensing")
    elif lacking := needed - set(sensed.value if sensed.known else ()):
        verdict = Status.INCOMPATIBLE, f"The state holds {_listed(sorted(lacking))}, which the target cannot sense."
    elif any(part.quantity in _UNSETTLED for part in parts) or (not parts and not dataset.has_receipt()):
        verdict = Status.MISSING, "Part of the state is not known, and may be a force."
    else:
        verdict = Status.PASS, "The target senses every force in the state." if needed else "The state holds no force."
    return RobotComparison("force sensing", *verdict, _listed(sorted(needed)), _shown(sensed))


def _control_mode(dataset: Dataset, target: Embodiment) -> RobotComparison:
    parts = [part for part in dataset.semantics(ACTION).parts if part.geometric or part.quantity == "joints"]
    modes = {"none" if part.origin == "achieved" else part.control_mode for part in parts} or {UNKNOWN}
    accepted = target["control_modes"]
    if not accepted.known:
        verdict = _unstated("control_modes")
    elif modes & _UNSETTLED:
        verdict = Status.MISSING, f"The recorded `control_mode` is not known. {how_to_state(dataset)}"
    elif not accepted.value:
        verdict = Status.INCOMPATIBLE, "The target takes no commands."
    elif lacking := modes - {"none", *accepted.value}:
        verdict = Status.INCOMPATIBLE, f"The target lacks {_listed(sorted(lacking))}, so it would move differently."
    elif modes == {"none"}:
        verdict = Status.PASS, "The actions are achieved motion, which presumes no controller."
    else:
        verdict = Status.PASS, "The target has the recorded control mode. Gains were not compared."
    return RobotComparison("control mode", *verdict, _listed(sorted(modes)), _shown(accepted))


def _rate(dataset: Dataset, target: Embodiment) -> RobotComparison:
    most = target["max_rate_hz"]
    if not most.known:
        verdict = _unstated("max_rate_hz")
    elif dataset.rate_hz > most.value:
        verdict = Status.INCOMPATIBLE, "The actions come faster than the target accepts them."
    else:
        verdict = Status.PASS, "The target accepts commands at the recorded rate."
    accepted = f"up to {most.value:g} Hz" if most.known else UNKNOWN
    return RobotComparison("rate", *verdict, f"{dataset.rate_hz:g} Hz", accepted)
