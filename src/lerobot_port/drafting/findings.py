"""What tests on the episodes find, and the rule by which a hypothesis counts as the only one that fits."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import permutations
from typing import Any, TypeVar

import numpy as np

from lerobot_port.advice import some
from lerobot_port.drafting.grouping import is_blank, piece
from lerobot_port.drafting.sample import complete
from lerobot_port.episode import Array
from lerobot_port.meaning import rotations
from lerobot_port.meaning.semantics import holds_angles
from lerobot_port.meaning.spec import UNKNOWN, Part
from lerobot_port.spaces.survey import FACTORS

Claims = Mapping[str, Any]
ROTATION_WIDTHS = (3, 4, 6, 9)
_NAMED = 6


@dataclass(frozen=True)
class ClaimFinding:
    note: str
    value: Any = None  # None if the test could not settle the claim


@dataclass(frozen=True)
class Hypothesis:
    claims: Claims
    residual: float


Tested = TypeVar("Tested", bound=Hypothesis)


@dataclass
class Findings:
    """The findings on each run of a field's values, by claim."""

    runs: dict[tuple[str, tuple[int, ...] | None], dict[str, ClaimFinding]] = field(default_factory=dict)
    embodiment: ClaimFinding | None = None

    def of(self, part: Part) -> dict[str, ClaimFinding]:
        return self.runs.get((part.field, part.indices), {})

    def add(self, part: Part, claim: str, finding: ClaimFinding) -> None:
        self.runs.setdefault((part.field, part.indices), {}).setdefault(claim, finding)

    def suggest(self, part: Part, claims: Claims, note: str) -> None:
        for claim, value in claims.items():
            if value != UNKNOWN:
                self.add(part, claim, ClaimFinding(note, value))

    def settle(self, part: Part, fitting: Sequence[Hypothesis], note: str) -> None:
        """Suggest each claim on which the hypotheses that fit agree. Of the others, say what they disagree on."""
        for claim in dict.fromkeys(claim for each in fitting for claim in each.claims):
            values = list(dict.fromkeys(_label(each.claims, claim) for each in fitting))
            if len(values) == 1:
                self.suggest(part, {claim: fitting[0].claims[claim]}, note)
            else:
                self.add(part, claim, ClaimFinding(f"the episodes cannot tell apart {some(values, _NAMED)}"))

    def believed(self, part: Part, claim: str) -> Any:
        """Return the spec's value of a claim, or else the one that was found, or else `unknown`."""
        found = self.of(part).get(claim)
        if found and found.value is not None and (not part[claim].known or claim == "rotation"):
            return found.value
        return part[claim].value if part[claim].known else UNKNOWN

    def windows(self, part: Part, quantity: str, width: int) -> Iterator[Part]:
        """Yield each run of `width` values of a part that could hold the quantity, and is not found to be another."""
        if part.quantity not in (quantity, UNKNOWN) or not (is_blank(part) or part.width == width):
            return
        taken = [set(indices or ()) for (name, indices) in self.runs if name == part.field]
        for start in range(part.width - width + 1):
            window = part if part.width == width else piece(part, start, start + width, quantity)
            own = set(window.indices or ())
            if self.believed(window, "quantity") == quantity or all(map(own.isdisjoint, taken)):
                yield window


def _label(claims: Claims, claim: str) -> str:
    """Name a claim's value. A convention and the order of its angles stand or fall together."""
    if claim in ("rotation", "angle_order") and claims.get("angle_order", UNKNOWN) != UNKNOWN:
        return f"{claims['rotation']} with angle_order {claims['angle_order']}"
    return str(claims.get("rotation" if claim == "angle_order" else claim, "none"))


def as_good(hypotheses: Sequence[Tested], factor: float, floor: float) -> list[Tested]:
    """Return the best hypothesis, then those whose residual is too near its own to rule them out."""
    ranked = sorted(hypotheses, key=lambda each: each.residual)
    return [each for each in ranked if each.residual <= ranked[0].residual * factor + floor]


def conventions(width: int) -> Iterator[Claims]:
    """Yield every way to store a rotation in that many values, each under one name only."""
    if width != 3:
        named = {4: ("quaternion_xyzw", "quaternion_wxyz"), 9: ("matrix_row_major", "matrix_column_major")}
        yield from ({"rotation": name} for name in named.get(width, ("columns_6d",)))
        return
    orders = ["".join(axes) for axes in permutations("xyz")]
    for unit in FACTORS["rad"]:
        yield {"rotation": "rotation_vector", "unit": unit}
        for axes in (*orders, *(axes[:2] + axes[0] for axes in orders)):
            yield from ({"rotation": f"{kind}_{axes}", "unit": unit} for kind in ("extrinsic", "intrinsic"))
        for axes, order in permutations(orders, 2):
            if order != axes[::-1]:  # That is the intrinsic convention of the stored order.
                yield {"rotation": f"extrinsic_{axes}", "angle_order": order, "unit": unit}


def decoded(values: Array, claims: Claims) -> Array:
    """Return rotation matrices by a convention. They are NaN where a row is missing or is no such rotation."""
    convention = claims["rotation"]
    if (order := claims.get("angle_order", UNKNOWN)) != UNKNOWN and sorted(order) == sorted(convention[-3:]):
        values = values[:, [order.index(axis) for axis in convention[-3:]]]
    real = complete(values)
    matrices = np.full((len(values), 3, 3), np.nan)
    if real.any():
        real[real] = rotations.is_rotation(values[real], convention)
    if real.any():
        factor = FACTORS["rad"][claims["unit"]] if holds_angles(convention) else 1
        matrices[real] = rotations.to_matrix(values[real] * factor, convention)
    return matrices


def nearest_rotation(matrix: Array) -> Array:
    left, _, right = np.linalg.svd(matrix)
    return np.asarray(left * [1, 1, np.linalg.det(left @ right)] @ right)
