"""Rotations and rigid transforms: the one place where their conventions are spelt out.

Matrices act on column vectors. Every function takes any leading shape, and computes in float64. SciPy is imported on
first use, because it takes longer than the rest of a start.
"""

import warnings
from typing import Any

import numpy as np

from lerobot_port.episode import Array

COLUMNS_6D_NAMES = ("r11", "r21", "r31", "r12", "r22", "r32")
WIDTHS = {"quaternion": 4, "rotation": 3, "extrinsic": 3, "intrinsic": 3, "columns": 6, "matrix": 9, "yaw": 1}
"""How many numbers a rotation takes, by the first word of its convention."""
HALF_TURNS = {"rad": np.pi, "deg": 180.0}


def _scipy() -> Any:
    from scipy.spatial.transform import Rotation

    return Rotation


def to_matrix(values: Array, convention: str) -> Array:
    """Convert (..., n) values, in one of a spec's conventions and in rad, to (..., 3, 3) matrices.

    Euler angles come in the order of the named axes. Raises ValueError where the values are no rotation.
    """
    values = np.asarray(values, np.float64)
    rows = np.array(values.reshape(-1, values.shape[-1]))
    kind, _, order = convention.partition("_")
    if kind == "columns":
        return from_6d(values)
    if kind == "matrix":
        matrices = values.reshape(*values.shape[:-1], 3, 3)
        return matrices if order == "row_major" else transposed(matrices)
    if kind == "quaternion":
        rotation = _scipy().from_quat(rows, scalar_first=order == "wxyz")
    elif convention == "rotation_vector":
        rotation = _scipy().from_rotvec(rows)
    else:
        rotation = _scipy().from_euler(_sequence(convention), rows)
    return np.asarray(rotation.as_matrix()).reshape(*values.shape[:-1], 3, 3)


def from_matrix(matrices: Array, convention: str) -> Array:
    """Undo `to_matrix`. Where several values mean one rotation, return SciPy's, with w ≥ 0 in a quaternion."""
    matrices = np.asarray(matrices, np.float64)
    kind, _, order = convention.partition("_")
    if kind == "columns":
        return to_6d(matrices)
    if kind == "matrix":
        return (matrices if order == "row_major" else transposed(matrices)).reshape(*matrices.shape[:-2], 9)
    if kind == "yaw":
        return np.asarray(np.arctan2(matrices[..., 1, :1], matrices[..., 0, :1]))
    rotation = _scipy().from_matrix(np.array(matrices.reshape(-1, 3, 3)))
    if kind == "quaternion":
        rows = rotation.as_quat(canonical=True, scalar_first=order == "wxyz")
    elif convention == "rotation_vector":
        rows = rotation.as_rotvec()
    else:
        with warnings.catch_warnings(action="ignore"):  # at gimbal lock the angles are not unique, but still right
            rows = rotation.as_euler(_sequence(convention))
    return np.asarray(rows).reshape(*matrices.shape[:-2], WIDTHS[kind])


def is_rotation(values: Array, convention: str, tolerance: float = 0.02) -> Array:
    """Return which rows could be rotations. Quaternions need unit length; matrices, right-handed orthonormal axes."""
    kind = convention.partition("_")[0]
    if kind == "quaternion":
        return np.asarray(abs(np.linalg.norm(values, axis=1) - 1) < tolerance)
    if kind not in ("matrix", "columns"):
        return np.ones(len(values), bool)
    axes = values.reshape(len(values), -1, 3)
    square = abs(axes @ transposed(axes) - np.eye(axes.shape[1])).max(axis=(1, 2)) < tolerance
    return np.asarray(square & (np.linalg.det(axes) > 0) if kind == "matrix" else square)


def angles_from(start: Array, matrices: Array, convention: str) -> Array:
    """Return the smallest differences to add to the Euler angles `start` (rows, 3) to reach `matrices`."""
    angles = from_matrix(matrices, convention)
    # Every rotation has two sets of angles, and `start` may be near either.
    middle = 0.0 if convention[-1] == convention[-3] else np.pi
    first, second = wrap(angles - start), wrap(angles * [1, -1, 1] + [np.pi, middle, np.pi] - start)
    return np.where((abs(first).sum(axis=1) <= abs(second).sum(axis=1))[:, None], first, second)


def wrap(angles: Array, half_turn: float = np.pi) -> Array:
    """Bring angles within half a turn of zero."""
    return np.asarray(angles - 2 * half_turn * np.round(angles / (2 * half_turn)))


def _sequence(convention: str) -> str:
    """Return SciPy's name for an Euler convention, in which lower case is extrinsic."""
    kind, _, axes = convention.partition("_")
    return {"yaw": "z", "extrinsic": axes, "intrinsic": axes.upper()}[kind]


def to_6d(matrices: Array) -> Array:
    """Convert (..., 3, 3) to (..., 6): the first column, then the second."""
    return np.concatenate([matrices[..., :, 0], matrices[..., :, 1]], axis=-1)


def from_6d(values: Array) -> Array:
    """Convert (..., 6) to (..., 3, 3) by Gram-Schmidt, so that a network's inexact output is a rotation too."""
    values = np.asarray(values, np.float64)
    x = _unit(values[..., :3])
    y = _unit(values[..., 3:] - x * (x * values[..., 3:]).sum(axis=-1, keepdims=True))
    return np.stack([x, y, np.cross(x, y)], axis=-1)


def _unit(vectors: Array) -> Array:
    lengths = np.linalg.norm(vectors, axis=-1, keepdims=True)
    if not (lengths > 1e-9).all():
        raise ValueError("the two columns of a 6-D rotation are zero or parallel")
    return np.asarray(vectors / lengths)


def transposed(matrices: Array) -> Array:
    """Transpose matrices, which inverts rotations."""
    return np.swapaxes(matrices, -1, -2)


def rotate(matrices: Array, vectors: Array) -> Array:
    """Apply rotations (..., 3, 3) to vectors (..., 3)."""
    return np.asarray((matrices @ vectors[..., None])[..., 0])


def angle_between(a: Array, b: Array) -> Array:
    """Return the geodesic angle in rad between (..., 3, 3) rotations, accurate near 0 and near π."""
    turn = transposed(a) @ b
    sine = np.linalg.norm(turn - transposed(turn), axis=(-2, -1)) / np.sqrt(8)
    return np.asarray(np.arctan2(sine, (np.trace(turn, axis1=-2, axis2=-1) - 1) / 2))


def axis(name: str) -> Array:
    """Return the unit vector that a name such as `-y` stands for."""
    return np.array([float(name[0] + "1") if letter == name[1] else 0.0 for letter in "xyz"])


def tool_from_canonical(fingers: str, opening: str) -> Array:
    """Multiplied on the right of a tool's rotation, this makes +z point along the fingers, which open along y."""
    y, z = axis(opening), axis(fingers)
    return np.stack([np.cross(y, z), y, z], axis=-1)


def z_up_from(up: str) -> Array:
    """Return the shortest turn that takes the axis `up` to +z; a frame that points down is turned about x."""
    z = axis(up)
    pivot = np.cross(z, axis("+z"))
    if not pivot.any():
        return np.diag([1.0, z[2], z[2]])
    return np.asarray(np.outer(pivot, pivot) + np.cross(np.eye(3), pivot))


def make_pose(positions: Array, matrices: Array) -> Array:
    """Combine positions (..., 3) and rotations (..., 3, 3) into homogeneous (..., 4, 4) transforms."""
    poses = np.zeros((*np.broadcast_shapes(positions.shape[:-1], matrices.shape[:-2]), 4, 4))
    poses[..., :3, :3], poses[..., :3, 3], poses[..., 3, 3] = matrices, positions, 1
    return poses


def invert_pose(poses: Array) -> Array:
    back = transposed(poses[..., :3, :3])
    return make_pose(-rotate(back, poses[..., :3, 3]), back)


def transform_points(poses: Array, points: Array) -> Array:
    """Apply poses (..., 4, 4) to points (..., 3)."""
    return np.asarray(rotate(poses[..., :3, :3], points) + poses[..., :3, 3])
