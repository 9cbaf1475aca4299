"""The one test of whether two datasets' numbers mean the same. Mixtures and `merge` both use it."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Protocol

from lerobot_port.documents import load_schema
from lerobot_port.meaning.spec import MIXED, PART_LAYOUT, UNKNOWN
from lerobot_port.meaning.vectors import Feature, Semantics, VectorPart
from lerobot_port.names import ACTION, STATE

NOT_APPLICABLE = "not applicable"
_GROUPS = {
    **dict.fromkeys(("open", "closed", "hold", "range", "pinch_m"), "gripper"),
    **dict.fromkeys(("rotation_order", "angle_order"), "rotation"),
    **dict.fromkeys(("quantity", "absent", "constant"), "layout"),
}


class Comparable(Protocol):
    """What the test needs of a `Dataset`."""

    root: Path
    fps: int

    @property
    def features(self) -> Mapping[str, Feature]: ...

    def semantics(self, key: str) -> Semantics: ...


@dataclass(frozen=True)
class Difference:
    name: str  # what a recipe's `accept`, or --accept, takes
    a: str
    b: str
    values: tuple[tuple[Any, Any], ...]  # each pair of values that `a` and `b` put into words
    claims: tuple[str, ...] = ()  # for each pair, the claim that it is of, where a name covers several


def differences(a: Comparable, b: Comparable) -> list[Difference]:
    """Return one entry for each name under which two datasets differ. `unknown` matches only within one spec."""
    found: dict[str, list[tuple[str, str, Any, Any]]] = {}
    for name, place, claim, ours, theirs, same_spec in _comparisons(a, b):
        if ours != theirs or (ours in (UNKNOWN, MIXED) and not same_spec):
            found.setdefault(name, []).append((place, claim, ours, theirs))
    return [
        Difference(
            name,
            "; ".join(f"{place}{ours}" for place, _, ours, _ in entries),
            "; ".join(f"{place}{theirs}" for place, _, _, theirs in entries),
            tuple(entry[2:] for entry in entries),
            tuple(entry[1] for entry in entries),
        )
        for name, entries in found.items()
    ]


def difference_names() -> list[str]:
    claims = load_schema("spec")["$defs"]["part"]["properties"]
    names = {_GROUPS.get(claim, claim) for claim in claims if claim not in PART_LAYOUT}
    return sorted(names | {"space", "rate", "state_layout"})


def _comparisons(a: Comparable, b: Comparable) -> Iterator[tuple[str, str, str, Any, Any, bool]]:
    """Yield each comparison's name, place, claim and two values, and whether both datasets come from one spec."""
    itself = a.root.resolve() == b.root.resolve()
    first, second = (dataset.semantics(ACTION) or dataset.semantics(STATE) for dataset in (a, b))
    yield "space", "", "", first.space or UNKNOWN, second.space or UNKNOWN, itself
    yield "rate", "", "", _rate(first.rate_hz or a.fps), _rate(second.rate_hz or b.fps), itself
    for key, layout in ((ACTION, "layout"), (STATE, "state_layout")):
        ours, theirs = a.semantics(key), b.semantics(key)
        same_spec = itself or (ours.spec is not None and ours.spec == theirs.spec)
        yield layout, "", "", _layout(a, key), _layout(b, key), same_spec
        # Parts are matched by where they lie. Where the layouts differ, the rest have nothing to be compared with.
        others = {(part.start, part.stop, part.quantity): part for part in theirs.parts}
        for part in ours.parts:
            if (other := others.get((part.start, part.stop, part.quantity))) is None:
                continue
            for claim in {**part.claims, **other.claims}:
                name = _GROUPS.get(claim, claim)
                own_claim = "" if name == claim else claim
                place = f"{key} {part.name} {own_claim}".rstrip() + " = "
                values = _value(part, claim), _value(other, claim)
                if claim != "side" or NOT_APPLICABLE not in values:  # A robot's only arm is neither left nor right.
                    yield layout if name == "layout" else name, place, own_claim, *values, same_spec


def _value(part: VectorPart, claim: str) -> Any:
    """Return a claim's value as it is stated, or as the part's other claims imply it."""
    if claim in part.claims:
        return part.claims[claim]
    if claim == "up_axis" and part.frame == "robot_base":
        return "+z"
    kind, _, axes = part.rotation.partition("_")
    return axes if claim == "angle_order" and kind in ("extrinsic", "intrinsic") else NOT_APPLICABLE


def _rate(rate_hz: float | str) -> str:
    return rate_hz if isinstance(rate_hz, str) else f"{rate_hz:g} Hz"


def _layout(dataset: Comparable, key: str) -> str:
    if key not in dataset.features:
        return f"no {key}"
    if (semantics := dataset.semantics(key)).mixed_layout:
        return MIXED
    runs = [f"{'absent' if p.claims.get('absent') else p.quantity} {[p.start, p.stop]}" for p in semantics.parts]
    masked = [index for index, real in enumerate(semantics.mask or ()) if not real]
    return (", ".join(runs) or f"{list(dataset.features[key].shape)} values") + (f" without {masked}" if masked else "")
