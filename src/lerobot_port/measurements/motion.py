"""Fit the source's action to the motion that follows it, to find the scale, sign and lag.

The fit may contradict a claim. It never supplies one, so nothing here reaches a dataset's semantics.
"""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import ClassVar

import numpy as np
from msgspec import UNSET, UnsetType

from lerobot_port.episode import Array, Columns, Field
from lerobot_port.errors import IncompatibleError
from lerobot_port.meaning.rotations import HALF_TURNS, wrap
from lerobot_port.meaning.semantics import holds_angles
from lerobot_port.meaning.spec import Part, Spec, Vector
from lerobot_port.measurements.distribution import rounded
from lerobot_port.names import VALID_ACTION, source_column
from lerobot_port.spaces.gripper_steps import FingerDistance
from lerobot_port.spaces.grippers import opening_sign
from lerobot_port.spaces.layout import located
from lerobot_port.spaces.survey import FACTORS
from lerobot_port.status import Status

LAGS = range(-1, 6)
"""At lag 0, the action of step t goes with the motion from step t to t + 1."""
MIN_STEPS = 30
MIN_CORRELATION = 0.6
PLAUSIBLE_SCALES = (0.05, 5.0)
"""An arm may cover only a part of what it is told each step; outside this range a unit is more likely wrong."""
MIN_TRAVEL = 0.02
"""An arm that moves further than this in one episode, in m or rad, was told to. Noise and sag stay below it."""


@dataclass(frozen=True)
class MotionPair:
    """A part of the action, and the part of the state that measures what it controls."""

    command: Part
    state: Part
    next_row: bool

    @property
    def levels(self) -> bool:
        """Whether to fit values and not changes. That suits a gripper, whose target jumps while its fingers lag."""
        return self.command.mode == "absolute" and self.state.quantity == "gripper"


def pairs(spec: Spec, fields: Mapping[str, Field], action: Vector | None) -> Iterator[MotionPair]:
    """Yield each part of the action that has a separate measurement in the state."""
    state = spec.state_of(action)
    if not action or not state:
        return
    commands, measured = _stored_parts(spec, fields, action), _stored_parts(spec, fields, state)
    places = {(part.field, part.indices) for part in measured}
    for command in commands:
        match = next((part for part in measured if _measures(part, command)), None)
        # An action that is read from the state would only be fitted to itself.
        if match and (command.field, command.indices) not in places:
            yield MotionPair(command, match, action.next_row)


def _stored_parts(spec: Spec, fields: Mapping[str, Field], vector: Vector) -> list[Part]:
    """Return the parts whose values are in the dataset."""
    parts = []
    for part in vector.parts:
        with suppress(IncompatibleError):
            parts.append(located(spec, part, fields))
    return parts


def _measures(state: Part, command: Part) -> bool:
    """Return whether a part of the state measures what a part of the action commands."""
    angles = state.quantity == "rotation" and state.width <= 3 and holds_angles(state.rotation)
    alike = (state.quantity, state.side, _width(state)) == (command.quantity, command.side, _width(command))
    return alike and state.mode == "absolute" and (angles or state.quantity in ("position", "joints", "gripper"))


def _width(part: Part) -> int:
    """Return how many values are fitted. Two fingers are fitted as the distance between them."""
    return 1 if part["fingers"].known and part.width == 2 else part.width


@dataclass(frozen=True)
class PairSums:
    """What one data file shows of one pair."""

    sums: Array  # (lags, 6, values): the count, and the sums of x, y, x², y² and xy
    uncommanded: int  # the episodes in which the arm moves although the command is zero throughout


@dataclass(frozen=True)
class MotionFit:
    """The figures are unset if there are too few steps, or if nothing moves."""

    part: str
    against: str
    fitted: str
    steps: int
    lag_steps: int | UnsetType = UNSET
    scale: float | UnsetType = UNSET
    correlation: float | UnsetType = UNSET
    signs: Sequence[int] | UnsetType = UNSET


@dataclass(frozen=True)
class MotionReport:
    status: str  # `contradicts`, `no contradiction` or `not measured`. A fit proves nothing, so it never passes.
    reason: str
    parts: Sequence[MotionFit]


@dataclass(frozen=True)
class Motion:
    pairs: Sequence[MotionPair]
    name: ClassVar[str] = "motion"

    def measure(self, columns: Columns, starts: Array) -> list[PairSums]:
        if not self.pairs:
            return []
        rows = len(columns[source_column(self.pairs[0].state.field)])
        lengths = np.diff(starts, append=rows)
        step = np.arange(rows) - np.repeat(starts, lengths)
        left = np.repeat(lengths, lengths) - step - 1
        # Every lag is judged on the same actions, so that their correlations compare.
        usable = (step >= -min(LAGS)) & (left > max(LAGS))
        valid = columns.get(VALID_ACTION, np.ones(rows, bool)).reshape(-1)
        measured = []
        for pair in self.pairs:
            command, state = (_values(part, columns) for part in (pair.command, pair.state))
            # The mapping may not read these fields, and then they need not be finite.
            finite = np.isfinite(command).all(axis=1) & np.isfinite(state).all(axis=1)
            whole = np.repeat(np.logical_and.reduceat(finite, starts), lengths)
            command[~whole] = state[~whole] = 0
            sums = _sums(pair, command, state, np.flatnonzero(usable & valid & whole))
            measured.append(PairSums(sums, _uncommanded(pair, command, state, valid, starts)))
        return measured

    def report(self, partials: Sequence[Sequence[PairSums]]) -> MotionReport:
        fits = []
        contradictions: list[str] = []
        for n, pair in enumerate(self.pairs):
            fits.append(_fit(pair, np.sum([each[n].sums for each in partials], axis=0)))
            contradictions += _contradictions(pair, fits[-1])
            if count := sum(each[n].uncommanded for each in partials):
                contradictions.append(
                    f"{pair.command.name}, read from {pair.command.field}, is zero throughout {count:,} "
                    f"episode{'s' * (count > 1)} in which the arm moves, so that field does not hold what moved it."
                )
        if contradictions:
            status, reason = "contradicts", " ".join(contradictions)
        elif any(fit.signs for fit in fits):
            status, reason = "no contradiction", "No fit contradicts a claim. A fit never supplies one."
        elif fits:
            status, reason = Status.NOT_MEASURED, "There are too few steps, or nothing moves."
        else:
            status, reason = Status.NOT_MEASURED, "No part of the action has a separate measurement in the state."
        return MotionReport(status, reason, fits)


def _values(part: Part, columns: Columns) -> Array:
    rows = columns[source_column(part.field)]
    values = rows.reshape(len(rows), -1)[:, part.indices].astype(np.float64)
    if _width(part) < part.width:
        return FingerDistance(part.name, part["fingers"].value).apply({part.name: values})[part.name]
    return values


def _uncommanded(pair: MotionPair, command: Array, state: Array, valid: Array, starts: Array) -> int:
    if pair.state.quantity not in ("position", "joints"):
        return 0
    silent = ~np.logical_or.reduceat(command.any(axis=1), starts)
    if not silent.any():
        return 0
    real = np.where(valid[:, None], state, np.nan)
    travel = (np.fmax.reduceat(real, starts) - np.fmin.reduceat(real, starts)).max(axis=1)
    return int((silent & (travel * (_factor(pair.state) or 1) > MIN_TRAVEL)).sum())


def _sums(pair: MotionPair, command: Array, state: Array, picked: Array) -> Array:
    at = picked + pair.next_row
    x = _changes(pair.command, command)[at - 1] if pair.command.mode == "absolute" and not pair.levels else command[at]
    motion = state[1:] if pair.levels else _changes(pair.state, state)
    own = np.full(x.shape[1], len(x)), np.einsum("ij->j", x), np.einsum("ij,ij->j", x, x)
    sums = []
    for lag in LAGS:
        y = motion.take(picked + lag, axis=0)
        products = np.einsum("ij,ij->j", y, y), np.einsum("ij,ij->j", x, y)
        sums.append([own[0], own[1], np.einsum("ij->j", y), own[2], *products])
    return np.array(sums)


def _changes(part: Part, rows: Array) -> Array:
    """Return each row's change. Angles are wrapped and taken one by one, which is enough for a sign and a lag."""
    changes = np.diff(rows, axis=0)
    half_turn = HALF_TURNS.get(part.unit) if part.quantity == "rotation" else None
    return wrap(changes, half_turn) if half_turn else changes


def _fit(pair: MotionPair, sums: Array) -> MotionFit:
    count, x, y, xx, yy, xy = sums.swapaxes(0, 1)
    fitted = "level" if pair.levels else "change of target" if pair.command.mode == "absolute" else "value"
    fit = MotionFit(pair.command.name, pair.state.name, fitted, int(count[0, 0]))
    if fit.steps < MIN_STEPS:
        return fit
    xx, yy, xy = (
        np.where(abs(centred) > 1e-12 * abs(raw), centred, 0)  # what is left of a constant is rounding
        for raw, centred in ((xx, xx - x * x / count), (yy, yy - y * y / count), (xy, xy - x * y / count))
    )
    spread = np.sqrt(abs(xx.sum(axis=1) * yy.sum(axis=1)))
    if not spread.all():
        return fit
    # Magnitudes are summed, so that one reversed axis does not hide the fit of the others.
    strengths = abs(xy).sum(axis=1) / spread
    best = int(strengths.argmax())
    each = xy[best] / np.maximum(np.sqrt(abs(xx[best] * yy[best])), 1e-300)
    scale = rounded(abs(xy[best]).sum() / xx[best].sum())
    signs = [int(np.sign(value)) if abs(value) >= MIN_CORRELATION else 0 for value in each]
    return replace(fit, lag_steps=LAGS[best], scale=scale, correlation=rounded(strengths[best]), signs=signs)


def _contradictions(pair: MotionPair, fit: MotionFit) -> Iterator[str]:
    if fit.signs is UNSET or fit.scale is UNSET or fit.correlation is UNSET:
        return
    command, state = pair.command, pair.state
    if pair.state.quantity == "gripper":
        expected = np.prod([opening_sign(part["open"].value, part["closed"].value) for part in (command, state)])
        if expected and command["mode"].known and -expected in fit.signs:
            yield f"{command.name} moves against the claimed `open` and `closed` of the action or of the state."
        return
    shared = "joint_order" if pair.state.quantity == "joints" else "frame"
    if pair.state.quantity == "rotation" or command.mode not in ("absolute", "delta"):
        return
    if command[shared].known and command[shared].value == state[shared].value and -1 in fit.signs:
        reversed_ = [index for index, sign in enumerate(fit.signs) if sign < 0]
        yield f"{command.name} moves against its command on values {reversed_}, though both claim one `{shared}`."
    ours, theirs = _factor(command), _factor(state)
    if ours and theirs and fit.correlation >= MIN_CORRELATION:
        scale = fit.scale * theirs / ours
        if not PLAUSIBLE_SCALES[0] <= scale <= PLAUSIBLE_SCALES[1]:
            yield f"{command.name} moves {scale:.3g} times as far as commanded, by the claimed `unit` or `scale`."


def _factor(part: Part) -> float | None:
    """Return the factor that takes a part's values into m or rad, if its claims give one."""
    if part["scale"].known:
        return abs(float(part["scale"].value["factor"]))
    return (FACTORS["m"] | FACTORS["rad"]).get(part.unit)
