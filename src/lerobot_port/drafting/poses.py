"""Testing a state's units, rotation convention and tracked point against forward kinematics of its joints.

A fit must be within 5 mm and 0.03 rad, and three times better than any other hypothesis. It can show the robot, the
units, the frame, the tracked point and the rotation convention. The offset of a tool that hardly turns looks like a
shift of the frame.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache
from itertools import product

import numpy as np

from lerobot_port.drafting.findings import (
    ROTATION_WIDTHS,
    ClaimFinding,
    Claims,
    Findings,
    Hypothesis,
    as_good,
    conventions,
    decoded,
    nearest_rotation,
)
from lerobot_port.drafting.sample import MIN_ROWS, EpisodeSample, complete, rms, spaced
from lerobot_port.episode import Array
from lerobot_port.meaning import rotations
from lerobot_port.meaning.chain import Chain, placement
from lerobot_port.meaning.embodiment import Embodiment, embodiment_files, get_embodiment
from lerobot_port.meaning.spec import UNKNOWN, Part
from lerobot_port.spaces.survey import FACTORS

_ROWS = 120
_MAX_WINDOWS = 48
_MAX_RESIDUAL_M = 0.005
_MAX_RESIDUAL_RAD = 0.03
_MAX_SHARE = 0.04  # of the motion, which may be left unexplained
_MAX_TOOL_M = 0.5
_SAME_POINT_M = 0.003
_RESOLUTION_M = 0.01
_POSE_CELLS = {"matrix_row_major": [3, 7, 11], "matrix_column_major": [12, 13, 14]}


@dataclass(frozen=True)
class Posture:
    """Some values read as the joints of one robot in one unit, and the poses of its tool point that follow."""

    part: Part
    robot: Embodiment
    unit: str
    rows: Array
    poses: Array


@dataclass(frozen=True)
class PointFit(Hypothesis):
    """A position explained as a point that is fixed to the tool, seen from a frame that is fixed to the base."""

    posture: Posture
    turn: Array  # from the position's axes to the base's
    shift: Array  # the position's origin in the base frame, in m
    point: Array  # in the frame of the tool point, in m


def fit_poses(
    sample: EpisodeSample, states: Sequence[Part], spare: Sequence[Part], embodiment: str, found: Findings
) -> None:
    """Look for positions among the `states` that follow from joints, which may also lie in `spare` fields."""
    own = get_embodiment(embodiment)
    robots = [own] if _has_chain(own) else _robots()
    positions = [
        (window, claims, values)
        for window, claims, values in _positions(sample, states, found)
        if window.mode in (UNKNOWN, "absolute") and sample.moves(values)
    ][:_MAX_WINDOWS]
    postures = list(_postures(sample, [*states, *spare], robots, found)) if positions else []
    fitted = []
    for window, claims, values in positions:
        fits = [fit for posture in postures for fit in _fit_point(values[posture.rows], posture, claims)]
        if fits := as_good(fits, 3, 2e-4):
            fitted.append((window, fits))
    used = set()
    for window, fits in sorted(fitted, key=lambda each: round(each[1][0].residual, 4)):
        best = fits[0]
        joints = best.posture.part
        if not window["quantity"].known and (joints.field, joints.indices) in used:
            for repeat in (window, *(part for part in states if follows(part, window) and part.quantity == "rotation")):
                found.suggest(repeat, {"quantity": "other"}, "other parts already hold the pose of these joints")
            continue
        used.add((joints.field, joints.indices))
        note = f"{best.residual * 1000:.2g} mm from forward kinematics"
        found.settle(joints, [replace(fit, claims=_joint_claims(fit.posture)) for fit in fits], note)
        _describe_point(window, best, note, found)
        found.settle(window, fits, note)
        if len(ids := list(dict.fromkeys(fit.posture.robot.id for fit in fits))) > 1:
            found.embodiment = ClaimFinding(f"the episodes cannot tell apart {', '.join(ids)}")
        elif ids != [embodiment]:
            found.embodiment = ClaimFinding(note, ids[0])
        _fit_rotation(sample, states, window, best, found, _has_chain(own))


def _has_chain(robot: Embodiment) -> bool:
    return robot["chain"].known and robot["tool_point"].known


@cache
def _robots() -> list[Embodiment]:
    """Return the robots that have a chain. Of those that share one, the one with the shortest name stands for all."""
    names = [name for name, path in embodiment_files().items() if b"\nchain:" in path.read_bytes()]
    robots = filter(_has_chain, map(get_embodiment, sorted(names, key=len, reverse=True)))
    return list({repr(robot["chain"].value): robot for robot in robots}.values())


def _positions(sample: EpisodeSample, parts: Sequence[Part], found: Findings) -> Iterator[tuple[Part, Claims, Array]]:
    for part in parts:
        for window in found.windows(part, "position", 3):
            yield window, {"quantity": "position"}, sample.values(window)
        if part.width == 16 and part.quantity in ("pose", UNKNOWN):
            for layout, cells in _POSE_CELLS.items():
                yield part, {"quantity": "pose", "rotation": layout}, sample.values(part)[:, cells]


def _postures(
    sample: EpisodeSample, parts: Sequence[Part], robots: list[Embodiment], found: Findings
) -> Iterator[Posture]:
    for robot in robots:
        chain = Chain.of(robot)
        windows = [window for part in parts for window in found.windows(part, "joints", len(chain.joints))]
        for window in sorted(windows, key=lambda window: window.quantity != "joints")[:_MAX_WINDOWS]:
            values = sample.values(window)
            rows = spaced(complete(values) & values.any(axis=1), _ROWS)  # Zeros stand for a missing reading.
            if len(rows) >= MIN_ROWS and sample.moves(values):
                for unit in ("rad", "deg") if abs(values[rows]).max() < 4 * np.pi else ("deg",):
                    yield Posture(window, robot, unit, rows, chain.forward(values[rows] * FACTORS["rad"][unit]))


def _joint_claims(posture: Posture) -> Claims:
    return {
        "quantity": "joints",
        "mode": "absolute",
        "unit": posture.unit,
        "joint_order": posture.robot["joints"].value,
    }


def _fit_point(values: Array, posture: Posture, claims: Claims) -> list[PointFit]:
    """Solve turn × position × unit + shift = tool position + tool rotation × point, for each unit that could fit."""
    real = complete(values)
    if real.sum() < MIN_ROWS:
        return []
    values, poses = values[real], posture.poses[real]
    centred, motion = values - values.mean(axis=0), (poses - poses.mean(axis=0))[:, :3]
    extent, lever = rms(centred), motion[..., :3].reshape(-1, 3)
    # With any matrix in place of the turn, the equation is linear. That rules out most candidates at once.
    design = np.hstack([np.einsum("ij,nk->nijk", np.eye(3), centred).reshape(-1, 9), -lever])
    solution = np.linalg.lstsq(design, motion[..., 3].ravel())[0]
    if rms((design @ solution).reshape(-1, 3) - motion[..., 3]) > _MAX_RESIDUAL_M:
        return []
    general = nearest_rotation((motion[..., 3] + motion[..., :3] @ solution[9:]).T @ centred)
    fits = []
    for unit, factor in FACTORS["m"].items():
        tried = []
        for turn in (np.eye(3), np.diag([-1.0, -1, 1]), general):
            gap = centred * factor @ turn.T - motion[..., 3]
            # The small penalty keeps the point near the tool along an axis on which the motion says nothing.
            point = np.linalg.solve(lever.T @ lever + 1e-9 * len(gap) * np.eye(3), lever.T @ gap.ravel())
            residual = rms(gap - motion[..., :3] @ point)
            shift = rotations.transform_points(poses, point).mean(axis=0) - turn @ values.mean(axis=0) * factor
            if residual < min(_MAX_RESIDUAL_M, _MAX_SHARE * extent * factor) and np.linalg.norm(point) < _MAX_TOOL_M:
                stated = {**claims, "mode": "absolute", "unit": unit}
                tried.append(PointFit(stated, residual, posture, turn, shift, point))
        if tried and extent * factor > _RESOLUTION_M:  # The simplest turn that does as well is taken.
            fits.append(next(fit for fit in tried if fit.residual < 2 * min(each.residual for each in tried) + 1e-4))
    return fits


def _describe_point(window: Part, fit: PointFit, note: str, found: Findings) -> None:
    turns = fit.posture.poses[:, :3, :3]
    least = np.linalg.svd((turns - turns.mean(axis=0)).reshape(-1, 3), compute_uv=False)[-1] / np.sqrt(len(turns))
    if max(fit.residual, 1e-5) > _RESOLUTION_M * least * 3:
        doubt = "the tool turns too little to tell an offset of the tracked point from a shift of the frame"
        found.add(window, "frame", ClaimFinding(doubt))
        found.add(window, "tracked_point", ClaimFinding(doubt))
        return
    if np.linalg.norm(fit.shift) < _RESOLUTION_M and rotations.angle_between(fit.turn, np.eye(3)) < _MAX_RESIDUAL_RAD:
        found.suggest(window, {"frame": "robot_base"}, note)
    else:
        base = f"{note}, with the robot's base at {_rounded(-fit.shift @ fit.turn)} m"
        found.suggest(window, {"frame": "world"}, base)
        if abs(fit.turn[2]).max() > 0.999:
            found.suggest(window, {"up_axis": _axis_name(fit.turn[2])}, "if the robot's base stands upright")
    robot = fit.posture.robot
    tool = placement(robot.frame(robot["tool_point"].value).value)
    offsets = {
        name: rotations.transform_points(rotations.invert_pose(placement(robot.frame(name).value)) @ tool, fit.point)
        for name in robot.frames
    }
    nearest = min(offsets, key=lambda name: float(np.linalg.norm(offsets[name])))
    if np.linalg.norm(offsets[nearest]) < _SAME_POINT_M:
        found.suggest(window, {"tracked_point": nearest}, note)
    else:
        origin = "flange" if "flange" in offsets else nearest
        where = f"at {_rounded(offsets[origin])} m from the {origin}; write fingertips if that is between them"
        found.suggest(
            window, {"tracked_point": f"tool_{np.linalg.norm(offsets[origin]) * 1000:.0f}mm"}, f"{note}, {where}"
        )


def _fit_rotation(
    sample: EpisodeSample, parts: Sequence[Part], position: Part, fit: PointFit, found: Findings, own_tool: bool
) -> None:
    """Find the convention by which a rotation beside the position stays at a fixed angle to the tool."""
    expected = fit.turn.T @ fit.posture.poses[:, :3, :3]
    extent = rms(rotations.angle_between(expected, nearest_rotation(expected.mean(axis=0))))
    fitted = []
    for part, width in product(parts, ROTATION_WIDTHS):
        for window in found.windows(part, "rotation", width):
            if window is part or follows(window, position) or follows(position, window):
                values = sample.values(window)[fit.posture.rows]
                tried = (_fit_convention(values, claims, expected, fit, own_tool) for claims in conventions(width))
                good = as_good([each for each in tried if each], 3, 5e-4)
                if good and good[0].residual < min(_MAX_RESIDUAL_RAD, 0.2 * extent):
                    fitted.append((window, good))
    if fitted:
        # The first six values of a matrix fit as well as all nine.
        near = [each for each in fitted if each[1][0].residual < min(good[0].residual for _, good in fitted) + 1e-3]
        window, good = max(near, key=lambda each: (follows(each[0], position), each[0].width))
        note = f"{good[0].residual:.2g} rad from forward kinematics"
        found.settle(window, good, note)
        found.suggest(window, {claim: found.believed(position, claim) for claim in ("frame", "up_axis")}, note)


def follows(part: Part, other: Part) -> bool:
    return part.field == other.field and (part.indices or (0,))[0] == (other.indices or (0,))[-1] + 1


def _fit_convention(values: Array, claims: Claims, expected: Array, fit: PointFit, own_tool: bool) -> Hypothesis | None:
    matrices = decoded(values, claims)
    if (real := complete(matrices)).sum() < max(MIN_ROWS, 0.9 * complete(values).sum()):
        return None
    offsets = rotations.transposed(expected[real]) @ matrices[real]
    offset = nearest_rotation(offsets.mean(axis=0))
    claims = {"quantity": "rotation", "mode": "absolute", **claims}
    # Only a robot that the spec names is known to carry the gripper that its embodiment describes.
    if own_tool and (axes := fit.posture.robot["tool_axes"]).firm:
        fingers, opening = (rotations.axis(axes.value[name]) @ offset for name in ("fingers", "opening"))
        if min(abs(fingers).max(), abs(opening).max()) > 0.999:
            claims |= {"tool_axes": {"fingers": _axis_name(fingers), "opening": _axis_name(opening)}}
    return Hypothesis(claims, rms(rotations.angle_between(offsets, offset)))


def _axis_name(direction: Array) -> str:
    index = int(abs(direction).argmax())
    return f"{'+' if direction[index] > 0 else '-'}{'xyz'[index]}"


def _rounded(point: Array) -> list[float]:
    return [round(float(value), 3) + 0.0 for value in point]
