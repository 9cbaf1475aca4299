"""Look in a spec for the parts and claims that a space needs, and note each one that is missing."""

import math
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

from lerobot_port.episode import Field
from lerobot_port.meaning import rotations
from lerobot_port.meaning.semantics import BARE_ROTATIONS, holds_angles
from lerobot_port.meaning.spec import Claim, Evidence, Part, Spec, Vector
from lerobot_port.spaces.choice import Space, SpaceChoice
from lerobot_port.spaces.pose_steps import DecodeRotation
from lerobot_port.spaces.steps import NextRow, Place, Scale, Step

FACTORS = {"m": {"m": 1.0, "cm": 0.01, "mm": 0.001}, "rad": {"rad": 1.0, "deg": math.pi / 180}}
_POSE_ROTATION = (0, 1, 2, 4, 5, 6, 8, 9, 10)
_POSE_POSITION = {"matrix_row_major": (3, 7, 11), "matrix_column_major": (12, 13, 14)}


@dataclass(frozen=True)
class FoundPart(Part):
    """A part together with its place in the spec, such as `actions.default.parts.gripper`."""

    path: str
    next_row: bool
    computed: bool = False  # A step has made its channel, so there is nothing to read.


class Pose(NamedTuple):
    position: FoundPart
    rotation: FoundPart


@dataclass
class Survey:
    """One attempt to plan a space. It carries on past what is missing, so that one message can list it all."""

    spec: Spec
    fields: Mapping[str, Field] | None  # None when only the spec is at hand
    choice: SpaceChoice
    action: Vector | None = None  # the action that is being tried
    from_joints: bool = False  # whether poses are to come from forward kinematics
    inputs: dict[str, Part] = field(default_factory=dict)
    steps: list[Step] = field(default_factory=list)
    outputs: dict[str, Part] = field(default_factory=dict)
    missing: dict[str, bool] = field(default_factory=dict)  # Each problem, and whether a further claim could fix it.

    def trial(self) -> "Survey":
        """Return an empty survey, in which something can be tried without affecting this one."""
        return Survey(self.spec, self.fields, self.choice)

    def report_missing(self, text: str, fixable: bool = True) -> None:
        self.missing[text] = fixable

    def add(self, *steps: Step) -> None:
        self.steps += steps

    def read(self, channel: str, found: FoundPart) -> None:
        if found.computed:
            return
        self.inputs[channel] = found
        if found.next_row:
            self.add(NextRow(channel))

    def output(self, channel: str, names: Collection[str], claims: Mapping[str, Claim]) -> None:
        """Make a channel the next part of the output."""
        self.outputs[channel] = Part(channel.partition(".")[2], "", None, tuple(names), claims)

    def pass_through(self, role: str, vector: Vector | None) -> None:
        """Output a vector unchanged as the `action` or the `state`, if the source has one."""
        if vector is None:
            return
        for part in vector.parts:
            channel = f"{role}.{part.name}"
            self.inputs[channel] = self.outputs[channel] = part
            if vector.next_row:
                self.add(NextRow(channel))

    def path(self, vector: Vector) -> str:
        return f"{'actions' if self.spec.actions.get(vector.name) is vector else 'states'}.{vector.name}"

    def locate(self, vector: Vector, part: Part) -> FoundPart:
        return FoundPart(**vars(part), path=f"{self.path(vector)}.parts.{part.name}", next_row=vector.next_row)

    def find(self, vector: Vector, quantity: str, modes: Collection[str], tip: str | None = None) -> FoundPart | None:
        """Return the part of `vector` that holds a quantity of the chosen arm, or of that hand's fingertip `tip`."""
        kinds = (quantity, "pose") if quantity in ("position", "rotation") else (quantity,)
        parts = [
            part
            for part in vector.parts
            if part.quantity in kinds
            and (point == tip if (point := part["tracked_point"].value).endswith("_tip") or tip else True)
        ]
        if any(part["side"].known for part in parts):
            if self.choice.hand is None and len({part.side for part in parts}) > 1:
                self.report_missing("there are two arms or hands, and --hand names neither of them nor both")
            side = self.choice.hand or parts[0].side
            parts = [part for part in parts if part.side == side]
        fitting = [part for part in parts if part.mode in modes]
        if len(fitting) > 1:
            problem = f"has several parts that are {quantity}, and no `side` tells them apart"
            self.report_missing(f"{self.path(vector)} {problem}")
        if not parts:
            return None
        found = self.locate(vector, part := (fitting or parts)[0])
        self.require(found, "quantity")
        self.require(found, "mode", modes)
        if self.fields is not None and part.field not in self.fields:
            self.report_missing(f"{found.path} is read from {part.field!r}, which the source lacks", fixable=False)
        return self._within_pose(found, quantity) if part.quantity == "pose" else found

    def require_part(self, vector: Vector, quantity: str, modes: Collection[str]) -> FoundPart | None:
        if not (found := self.find(vector, quantity, modes)):
            sided = self.choice.hand and any(part["side"].known for part in vector.parts)
            wanted = f"{quantity} on the {self.choice.hand} side" if sided else quantity
            self.report_missing(f"{self.path(vector)} has no part that is known to be {wanted}", fixable=False)
        return found

    def require_pose(self, vector: Vector, modes: Collection[str]) -> Pose | None:
        position, rotation = self.require_part(vector, "position", modes), self.require_part(vector, "rotation", modes)
        return Pose(position, rotation) if position and rotation else None

    def _within_pose(self, found: FoundPart, quantity: str) -> FoundPart:
        """Return the cells of a 4×4 pose that hold its position or its rotation."""
        layout = self.require(found, "rotation", _POSE_POSITION) or "matrix_row_major"
        cells = found.indices if self.require_width(found, 16) and found.indices else range(16)
        picked = _POSE_POSITION[layout] if quantity == "position" else _POSE_ROTATION
        claims = {**found.claims, "quantity": restated(found["quantity"], quantity)}
        return replace(found, indices=tuple(cells[index] for index in picked), names=None, claims=claims)

    def width(self, found: FoundPart) -> int | None:
        return found.width or (self.fields[found.field].width if self.fields and found.field in self.fields else None)

    def require_width(self, found: FoundPart, width: int) -> bool:
        if self.width(found) not in (None, width):
            self.report_missing(f"{found.path} has {self.width(found)} values, not {width}", fixable=False)
            return False
        return True

    def require(self, found: FoundPart, name: str, allowed: Collection[Any] | None = None) -> Any:
        """Return a claim's value. If it is unknown or not among the `allowed`, report that and return None."""
        claim = found[name]
        if not claim.known:
            self.report_missing(f"{found.path}.{name} is unknown")
            return None
        if allowed is not None and claim.value not in allowed:
            self.report_missing(f"{found.path}.{name} is {claim.value}, not {' or '.join(allowed)}", fixable=False)
            return None
        if not claim.firm and self.choice.space != Space.EEF_DELTA_UNSCALED:
            self.report_missing(f"{found.path}.{name} has only secondary evidence")
        return claim.value

    def require_same(self, found: FoundPart, other: FoundPart, name: str) -> None:
        ours, theirs = self.require(found, name), self.require(other, name)
        if None not in (ours, theirs) and ours != theirs:
            self.report_missing(f"{found.path}.{name} is {ours}, but {other.path}.{name} is {theirs}", fixable=False)

    def to_unit(self, channel: str, found: FoundPart, unit: str) -> Claim:
        """Add the step that scales a channel into m or rad, and return the claim that it is in that unit."""
        if found["scale"].known or found.unit == "normalized":
            scale, basis = self.require(found, "scale") or {"factor": 1, "unit": unit}, found["scale"]
            factor = scale["factor"]
            if scale["unit"] != unit or not factor or not math.isfinite(factor):
                self.report_missing(f"{found.path}.scale is not a finite, nonzero factor into {unit}")
        else:
            factor, basis = FACTORS[unit].get(self.require(found, "unit", FACTORS[unit]), 1), found["unit"]
        if factor != 1:
            self.add(Scale(channel, factor))
        return restated(basis, unit)

    def to_radians(self, channel: str, found: FoundPart) -> str:
        """Add the steps that put a rotation's numbers in rad and in order, and return its convention."""
        convention = str(self.require(found, "rotation") or "euler")
        if convention in (*BARE_ROTATIONS, "angular_velocity"):
            if found["rotation"].known:
                self.report_missing(f"{found.path}.rotation is {convention}, which leaves the convention unknown")
            if holds_angles(convention) and (found["rotation"].known or self.width(found) == 3):
                self.to_unit(channel, found, "rad")
            return convention
        kind, _, axes = convention.partition("_")
        self.require_width(found, rotations.WIDTHS[kind])
        if holds_angles(convention):
            self.to_unit(channel, found, "rad")
        if kind in ("extrinsic", "intrinsic"):
            order = self.require(found, "angle_order") if found["angle_order"].known else axes
            if axes[1] in (axes[0], axes[2]):
                self.report_missing(f"{found.path}.rotation turns twice running about one axis")
            elif order != axes and not sorted(order) == sorted(axes) == list("xyz"):
                self.report_missing(f"{found.path}.angle_order does not list the axes of {convention}")
            elif order != axes:
                self.add(Place(channel, tuple(axes.index(axis) for axis in order)))
        return convention

    def to_matrices(self, channel: str, found: FoundPart) -> None:
        self.add(DecodeRotation(channel, self.to_radians(channel, found)))


def restated(basis: Claim, value: Any) -> Claim:
    """Return a claim about the output that has the evidence of `basis`, the source's claim that it rests on."""
    if basis.value == value or not basis.known:
        return basis
    return replace(basis, value=value, note=f"Converted from {basis.value}.")


def defined(value: Any) -> Claim:
    """Return a claim that is true because of how the space is computed."""
    return Claim(value, Evidence.DERIVED, "the steps in transform_receipt.json")


def carried(found: FoundPart, *names: str) -> dict[str, Claim]:
    """Return the named claims and the part's side, which pass to the output unchanged."""
    return {name: found.claims[name] for name in (*names, "side") if name in found.claims}


def origin_of(found: FoundPart, channel: str) -> dict[str, Claim]:
    """Return the claims on where a channel comes from. An action read from a state is achieved, not commanded."""
    if channel.startswith("state."):
        return {"origin": defined("measured")}
    if found.path.startswith("states."):
        return {"origin": defined("achieved"), "control_mode": defined("none")}
    return carried(found, "origin", "control_mode")


def achieved(found: FoundPart) -> FoundPart:
    """Return a part of the state as read one row later, which is what each step achieved."""
    return replace(found, next_row=True)
