"""A dataset's claims in a newcomer's words."""

from collections.abc import Iterable
from dataclasses import replace

from lerobot_port.dataset.described import DescribedDataset
from lerobot_port.dataset.reader import Dataset
from lerobot_port.files import Json
from lerobot_port.meaning.rotations import COLUMNS_6D_NAMES
from lerobot_port.meaning.spec import MIXED, UNKNOWN
from lerobot_port.meaning.vectors import VectorPart
from lerobot_port.writing.description import DescribedPart, in_words, meanings

EVIDENCE = {
    "stated": "The dataset's authors say so.",
    "derived": "It was read from the authors' code, which may differ from the code that ran.",
    "measured": "It was checked against an independent quantity, such as the robot's kinematics.",
    "user": "Whoever converted the data said so, in a spec or an option.",
    "secondary": "A third party treats the data this way. The authors have not confirmed it.",
    MIXED: "The datasets that were merged differ in this.",
    UNKNOWN: "Nothing establishes it, and it was not guessed.",
}
TERMS = {
    "absolute": "the value itself, not a change",
    "delta": "a change within one step",
    "change_command": "an order to open, to close or to hold",
    "commanded": "what the robot was told to do",
    "achieved": "what was measured at the next step, standing in for a command",
    "normalized": "a controller's input, with no physical unit",
    "robot_base": "axes fixed to the robot's base, with z up",
    "world": "axes fixed in the scene",
    "tool": "axes that move with the gripper",
    "recording_origin": "axes fixed where the recording session began",
    "flange": "the plate at the end of the arm, to which the gripper is bolted",
    "fingertips": "the point between the fingertips",
    "columns_6d": "six numbers: the first two columns of the rotation matrix",
    "rotation_vector": "three numbers: the axis of the turn, scaled by its angle",
    "quaternion_xyzw": "a quaternion, with its real part last",
    "quaternion_wxyz": "a quaternion, with its real part first",
    "quaternion": "a quaternion, in an unknown order",
    "euler": "three angles, in an unknown convention",
    "angular_velocity": "a rate of turn about each axis",
    "yaw": "one angle about the vertical",
    "matrix": "a matrix, in an unknown order",
    "matrix_row_major": "a matrix, row by row",
    "matrix_column_major": "a matrix, column by column",
    "componentwise": "added angle by angle",
    "measured_state": "where the robot was measured to be",
    "previous_target": "the previous command",
    "later_state_read": "a later reading of the robot's state, which was not recorded",
    "opencv": "the camera looks along +z, with y down",
    "opengl": "the camera looks along -z, with y up",
}
_UNITS = {"m": "metres", "cm": "centimetres", "mm": "millimetres", "rad": "radians", "deg": "degrees"}
_UNITS |= {"N": "newtons", "N*m": "newton metres", "normalized": "the controller's own units"}
_SUBJECTS = {
    "position": "the position of {point}",
    "rotation": "the orientation of {hand}",
    "pose": "the position and orientation of {point}",
    "gripper": "the opening of the {side}gripper",
    "joints": "the position of each joint of the {side}arm",
    "base_position": "the position of the mobile base",
    "base_rotation": "the heading of the mobile base",
    "base_motion": "the motion of the mobile base",
    "force": "a force",
    "torque": "a torque",
    "wrench": "a force and a torque",
    "twist": "the linear and angular velocity of {hand}",
    "terminate": "a signal that the episode is over",
}
_MODES = {"delta": "the change in {}", "velocity": "the rate of change of {}", "torque": "the torque that drives {}"}
_MODES |= {"change_command": "an order to change or to hold {}"}
_ORIGINS = {"commanded": "The command gives {}", "achieved": "In place of a command, this gives {}"}
_AXES = {"position": ("x", "y", "z"), "columns_6d": COLUMNS_6D_NAMES}


def explain(value: object) -> str:
    """Return what the value of a claim means, or nothing if it needs no explanation."""
    kind, _, axes = str(value).partition("_")
    if kind in ("extrinsic", "intrinsic"):
        return f"three angles about the {'fixed' if kind == 'extrinsic' else 'moving'} axes {', then '.join(axes)}"
    return TERMS.get(str(value), "")


def glossary(parts: Iterable[DescribedPart]) -> dict[str, str]:
    """Explain the terms that these parts use."""
    values = {str(value) for described in parts for value in described.part.claims.values()}
    return {value: explain(value) for value in sorted(values) if explain(value)}


def sentence(part: VectorPart) -> str:
    """Say in one sentence what a part of the action or the state is. It claims only what is known."""
    if part.quantity not in _SUBJECTS:
        if part.quantity == "other":
            return "These values are neither a pose, nor joints, nor a gripper."
        return "What these values mean is not known: nothing states their quantity, unit or axes."
    known = {name: value for name, value in part.claims.items() if value not in (UNKNOWN, MIXED, "none", "other")}
    side = f"{part.side} " if "side" in known else ""
    hand = "the camera" if part.tracked_point == "camera" else f"the {side}hand or gripper"
    point = f"the {side}{part.tracked_point.replace('_', ' ')}" if "tracked_point" in known else hand
    if explain(part.tracked_point):
        point += f" ({explain(part.tracked_point)})"
    subject = _MODES.get(part.mode, "{}").format(_SUBJECTS[part.quantity].format(side=side, hand=hand, point=point))
    clauses = [_ORIGINS.get(part.origin, "This is {}").format(subject)]
    if part.origin == "achieved":
        clauses.append("as measured at the next step")
    if "relative_to" in known:
        clauses.append(f"counted from {explain(part.relative_to)}")
    if "rotation" in known:
        clauses.append(f"as {explain(part.rotation)}")
    if "unit" in known and (part.quantity, part.unit) != ("gripper", "normalized"):
        clauses.append(f"in {_UNITS.get(part.unit, part.unit)}")
    if "frame" in known:
        clauses.append(f"using {explain(part.frame) or f'the axes of the {part.frame}'}")
    if ends := [f"{in_words(known[end])} means {end}" for end in ("open", "closed", "hold") if end in known]:
        clauses.append(f"where {' and '.join(ends)}")
    questions = {"mode": "whether it is a value or a change", "unit": "its unit", "frame": "its axes"}
    questions |= {"rotation": "how the rotation is written", "open": "which value means open"}
    unknown = [question for name, question in questions.items() if part.claims.get(name) in (UNKNOWN, MIXED)]
    return ", ".join(clauses) + (f"; nothing establishes {' or '.join(unknown)}." if unknown else ".")


def meanings_with_axes(dataset: Dataset, statistics: Json) -> dict[str, list[DescribedPart]]:
    """Describe the action and the state. A dimension that is only numbered is named for its axis, if that is known."""
    described = meanings(dataset, statistics)
    if isinstance(dataset, DescribedDataset):  # It has no receipts, and its spec has the evidence.
        claims = dataset.mapping.claims()
        for key, parts in described.items():
            own = [{c.claim: c for c in claims if (c.feature, c.part) == (key, each.part.name)} for each in parts]
            parts[:] = [each._replace(evidence=evidence) for each, evidence in zip(parts, own, strict=True)]
    for part, dimensions, _ in (each for parts in described.values() for each in parts):
        axes = _AXES.get(part.rotation if part.quantity == "rotation" else part.quantity, ())
        if [each.name for each in dimensions] == [f"{part.name}_{number}" for number in range(len(axes))]:
            dimensions[:] = [replace(d, name=f"{part.name}.{axis}") for d, axis in zip(dimensions, axes, strict=True)]
    return described
