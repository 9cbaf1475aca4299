"""Testing an action's mode, frame, sign and scale against the motion that the state measures.

An arm that lags reaches only a share of each command. So a fit shows directions, but only a lower bound of the scale.
A unit is suggested only where the arm moves by just what the action says in that unit.

A target must stay within 30% of the state's extent. A delta must explain half of the motion's variance, or more in a
short sample. Noise, shuffled rows and an arm at rest give no suggestion.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import permutations, product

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
)
from lerobot_port.drafting.poses import follows
from lerobot_port.drafting.sample import MIN_ROWS, EpisodeSample, complete, rms, spaced
from lerobot_port.episode import Array
from lerobot_port.meaning import rotations
from lerobot_port.meaning.semantics import holds_angles
from lerobot_port.meaning.spec import UNKNOWN, Part
from lerobot_port.spaces.grippers import opening_sign
from lerobot_port.spaces.survey import FACTORS

_LAGS = (0, 1, -1, 2, 3)  # At 0, the action of row t goes with the motion from t to t + 1.
_ROWS = 300
_MAX_TARGET_SHARE = 0.3  # of the state's extent, by which a target may miss it
_MAX_DELTA_SHARE = 0.7  # of the motion, which a delta may leave unexplained
_MIN_CORRELATION = 0.4


@dataclass(frozen=True)
class DeltaFit(Hypothesis):
    """The motion explained as `gain` times the action. The residual is the share of the motion that is left."""

    gain: float
    lag: int
    rows: int
    agreement: Array  # for each axis, the correlation of the motion with the action; NaN where nothing is asked

    @property
    def note(self) -> str:
        delay = {0: "", -1: ", which is read after the action"}.get(self.lag, f", at a lag of {self.lag}")
        return f"residual {self.residual:.1%} of the measured motion{delay}"


@dataclass(frozen=True)
class MotionTest:
    """One action and the states of one source."""

    sample: EpisodeSample
    actions: Sequence[Part]
    states: Sequence[Part]
    found: Findings
    rate_hz: float | None

    def run(self) -> None:
        for quantity in ("joints", "position"):
            for state in self._measured(quantity):
                if self.sample.moves(values := self.sample.values(state)):
                    turn = self._rotation_of(state) if quantity == "position" else None
                    matrices = self._matrices(turn) if turn else None
                    windows = self._windows(state, quantity, state.width)
                    action = self._target(windows, state, quantity) or self._delta(windows, state, values, matrices)
                    if action and turn and matrices is not None:
                        self._rotation(action, turn, matrices)
        for state in self._measured("gripper"):
            self._gripper(state)

    def _measured(self, quantity: str) -> list[Part]:
        return [
            part
            for part in self.states
            if self._quantity(part) == quantity and self.found.believed(part, "mode") in (UNKNOWN, "absolute")
        ]

    def _quantity(self, part: Part) -> str:
        believed = self.found.believed(part, "quantity")
        return part.quantity if believed == UNKNOWN else str(believed)

    def _windows(self, state: Part, quantity: str, width: int) -> list[Part]:
        parts = [part for part in self.actions if UNKNOWN in (part.side, state.side) or part.side == state.side]
        windows = (window for part in parts for window in self.found.windows(part, quantity, width))
        return [window for window in windows if not self.found.of(window)]

    def _rotation_of(self, position: Part) -> Part | None:
        turns = [part for part in self._measured("rotation") if part.side == position.side]
        return next((part for part in turns if follows(part, position)), turns[0] if len(turns) == 1 else None)

    def _claims(self, part: Part, *names: str) -> Claims:
        return {name: self.found.believed(part, name) for name in names}

    def _matrices(self, turn: Part) -> Array | None:
        """Return the measured rotations, if their convention is known or found."""
        claims = self._claims(turn, "rotation", "unit", "angle_order")
        name = claims["rotation"]
        if name not in (each["rotation"] for each in conventions(turn.width)) or turn.width not in ROTATION_WIDTHS:
            return None
        if holds_angles(name) and claims["unit"] not in FACTORS["rad"]:
            return None
        return decoded(self.sample.values(turn), claims)

    def _target(self, windows: Sequence[Part], state: Part, quantity: str) -> Part | None:
        """Find the action that names where the state will soon be."""
        values, unit = self.sample.values(state), self.found.believed(state, "unit")
        factors = FACTORS["m" if quantity == "position" else "rad"]
        ratios = {name: factor / factors[unit] for name, factor in factors.items()} if unit in factors else {unit: 1}
        tried = []
        for window, lag, (name, ratio) in product(windows, range(6), ratios.items()):
            target, reached = self.sample.values(window) * ratio, self.sample.later(values, lag)
            if (real := complete(target, reached)).sum() >= MIN_ROWS and (extent := rms(_centred(reached[real]))):
                tried.append((rms((target - reached)[real]) / extent, lag, name, window))
        share, lag, name, window = min(tried, key=lambda each: each[0], default=(1, 0, unit, state))
        if share > _MAX_TARGET_SHARE:
            return None
        claims = {"quantity": quantity, "mode": "absolute", "unit": name}
        claims |= self._claims(
            state, *(("frame", "up_axis", "tracked_point") if quantity == "position" else ["joint_order"])
        )
        self.found.suggest(window, claims, f"the state follows it, with a residual of {share:.1%} of its extent")
        return window

    def _fits(self, action: Array, motion: Array, claims: Claims, lags: Sequence[int] = _LAGS) -> Iterator[DeltaFit]:
        """Yield the fit at the best lag, if there are rows enough."""
        tried = []
        for lag in lags:
            moved = self.sample.later(motion, lag)
            real = complete(action, moved)
            if real.sum() >= MIN_ROWS:  # A jump, where steps are missing or the arm was reset, is no motion.
                sizes = np.linalg.norm(moved, axis=1)
                real &= sizes <= (4 * np.quantile(sizes[real], 0.85) or np.inf)
            asked, moved = action[real], moved[real]
            if len(asked) >= MIN_ROWS and asked.any() and moved.any():
                gain = float((asked * moved).sum() / np.square(asked).sum())
                sizes = np.linalg.norm(asked, axis=0) * np.linalg.norm(moved, axis=0)
                agreement = (asked * moved).sum(axis=0) / np.where(sizes > 0.01 * sizes.max(), sizes, np.nan)
                share = rms(moved - gain * asked) / rms(moved)
                tried.append(DeltaFit(claims, share, gain, lag, len(asked), agreement * np.sign(gain)))
        if tried:
            yield min(tried, key=lambda fit: fit.residual)

    def _delta(self, windows: Sequence[Part], state: Part, values: Array, matrices: Array | None) -> Part | None:
        """Find the action that names the state's next step, in the state's axes or in the tool's."""
        step, quantity = self.sample.later(values, 1) - values, self._quantity(state)
        frame = (
            self._claims(state, "frame", "up_axis") if quantity == "position" else self._claims(state, "joint_order")
        )
        motions = [(frame, step)]
        if matrices is not None:
            motions.append(({"frame": "tool"}, rotations.rotate(rotations.transposed(matrices), step)))
        fitted = []
        for window in windows:
            fits = [fit for claims, motion in motions for fit in self._fits(self.sample.values(window), motion, claims)]
            if good := _convincing(fits):
                fitted.append((window, good))
        window, good = min(fitted, key=lambda each: each[1][0].residual, default=(state, []))
        other = self._other_axes(windows, step) if quantity == "position" else None
        if other and (not good or good[0].residual > 1.5 * other[0].residual + 1e-3):
            fit, window, axes = other
            self.found.suggest(window, {"quantity": quantity, "mode": "delta"}, fit.note)
            self.found.add(window, "frame", ClaimFinding(f"not the state's: its values move the state along {axes}"))
            return None
        if not good:
            return None
        note = good[0].note
        if other and other[2] != "+x, +y, +z" and good[0].gain > 0 and other[0].residual < 1.5 * good[0].residual:
            note += f"; the tool turns too little to tell this from the state's axes {other[2]}"
        physical, unit = "m" if quantity == "position" else "rad", self.found.believed(state, "unit")
        per_second = abs(good[0].gain * FACTORS[physical].get(unit, 1) * (self.rate_hz or 0) - 1) < 0.1
        if per_second or any("vel" in name.lower() for name in (window.field, *(window.names or ()))):
            self.found.add(
                window, "mode", ClaimFinding("the episodes cannot tell a velocity from a delta with a scale")
            )
        self._scale(window, good[0], physical, unit)
        self.found.suggest(window, {"quantity": quantity, "mode": "delta"}, good[0].note)
        self.found.settle(window, good, note)
        if quantity == "position":
            self.found.add(window, "frame", ClaimFinding(f"it has the axes of the state: {good[0].note}"))
        return window

    def _other_axes(self, windows: Sequence[Part], step: Array) -> tuple[DeltaFit, Part, str] | None:
        """Return the best fit if the action's axes may be swapped or reversed, which no claim could undo."""
        fitted = []
        for window, order, signs in product(windows, permutations(range(3)), product((1, -1), repeat=3)):
            motion = step[:, order] * signs
            for fit in _convincing(list(self._fits(self.sample.values(window), motion, {}, (0, 1)))):
                if fit.gain > 0 and complete(fit.agreement).all():
                    axes = ", ".join(f"{sign:+}"[0] + "xyz"[axis] for axis, sign in zip(order, signs, strict=True))
                    fitted.append((fit, window, axes))
        return min(fitted, key=lambda each: each[0].residual, default=None)

    def _scale(self, window: Part, fit: DeltaFit, physical: str, state_unit: str) -> None:
        factors = FACTORS[physical]
        if state_unit not in factors:
            self.found.add(window, "unit", ClaimFinding(f"the state moves {fit.gain:.3g} of its units for 1 of this"))
            return
        gain = fit.gain * factors[state_unit]
        # A controller's input stays within ±1, and a share of its scale may happen to be a centimetre or a degree.
        beyond_one = np.nanmax(abs(self.sample.values(window))) > 1.5
        for unit, factor in factors.items():
            if 0.8 < gain / factor < 1.1 and (factor == 1 or (beyond_one and fit.residual < 0.5)):
                self.found.suggest(window, {"unit": unit}, f"the arm moves {gain / factor:.2f} of it; {fit.note}")
                return
        bound = f"{{factor: {gain:.3g}, unit: {physical}}} if the arm reaches each target within a step"
        self.found.add(window, "scale", ClaimFinding(f"{bound}, and larger in size if it lags; {fit.note}"))

    def _rotation(self, position: Part, state: Part, matrices: Array) -> None:
        for width in ROTATION_WIDTHS:
            for window in self._windows(state, "rotation", width):
                named = window.quantity == "rotation" or follows(window, position)
                if named and (self._rotation_target(window, state, matrices) or self._turn(window, state, matrices)):
                    if (mode := self.found.of(position)["mode"]).value is None:
                        self.found.of(window)["mode"] = mode
                    return

    def _rotation_target(self, window: Part, state: Part, matrices: Array) -> bool:
        values = self.sample.values(window)
        reached = np.stack([self.sample.later(matrices, lag) for lag in range(4)], axis=1)
        if len(rows := spaced(complete(values, reached), _ROWS // 3)) < MIN_ROWS:
            return False
        extent = rms(rotations.angle_between(matrices[rows], matrices[np.roll(rows, len(rows) // 2)]))
        tried = []
        for claims in conventions(window.width):
            misses = rotations.angle_between(decoded(values[rows], claims)[:, None], reached[rows])
            if complete(misses).all():
                tried.append(Hypothesis(claims, min(map(rms, misses.T))))
        good = as_good(tried, 1.5, 1e-3)
        if not good or good[0].residual > _MAX_TARGET_SHARE * extent:
            return False
        note = f"the state follows it, with a residual of {good[0].residual:.2g} rad"
        claims = {"quantity": "rotation", "mode": "absolute", **self._claims(state, "frame", "up_axis", "tool_axes")}
        self.found.suggest(window, claims, note)
        self.found.settle(window, good, note)
        return True

    def _turn(self, window: Part, state: Part, matrices: Array) -> bool:
        """Fit a rotation's delta: first its axes and scale, as if it were small, and then its convention."""
        values, back, after = self.sample.values(window), rotations.transposed(matrices), self.sample.later(matrices, 1)
        frame = self._claims(state, "frame", "up_axis")
        motions = [
            ({"composition": "left", **frame}, _rotation_vectors(after @ back)),
            ({"composition": "right", "frame": "tool"}, _rotation_vectors(back @ after)),
        ]
        kept = np.isin(np.arange(len(values)), spaced(complete(values), _ROWS))
        values = np.where(kept[:, None], values, np.nan)
        fits: list[DeltaFit] = []
        scale, lags = 1.0, list(_LAGS)
        if window.width == 3:
            own = self._claims(state, "rotation", "angle_order")
            if own["rotation"].startswith(("extrinsic", "intrinsic")):
                angles = self.sample.values(state) * FACTORS["rad"][self.found.believed(state, "unit")]
                change = rotations.wrap(self.sample.later(angles, 1) - angles)
                fits += self._fits(values, change, {"composition": "componentwise", **frame, **own})
            pairs = product(motions, permutations(range(3)))
            rough = [fit for (_, motion), order in pairs for fit in self._fits(values[:, order], motion, {})]
            if not (best := _convincing([*rough, *fits])):
                return False
            scale, lags = best[0].gain, [best[0].lag]
        for each in conventions(window.width):
            if each.get("unit") != "deg":
                asked = _rotation_vectors(decoded(values * scale, each)) / scale
                named = {key: value for key, value in each.items() if key != "unit"}
                fits += [
                    fit for claims, motion in motions for fit in self._fits(asked, motion, {**claims, **named}, lags)
                ]
        if not (good := _convincing(fits)):
            return False
        if window.width == 3:
            self._scale(window, good[0], "rad", "rad")
        self.found.suggest(window, {"quantity": "rotation", "mode": "delta"}, good[0].note)
        self.found.settle(window, good, good[0].note)
        return True

    def _gripper(self, state: Part) -> None:
        """Say whether the command rises or falls with the measured gripper. Which end is open, no number shows."""
        measured = self.sample.values(state)[:, :1]
        windows, fits = self._windows(state, "gripper", 1), []
        for window, lag in product(windows if self.sample.moves(measured) else (), range(6)):
            real = complete(command := self.sample.values(window), reached := self.sample.later(measured, lag))
            if real.sum() >= MIN_ROWS and np.ptp(command[real]) and np.ptp(reached[real]):
                fits.append((float(np.corrcoef(command[real, 0], reached[real, 0])[0, 1]), window))
        fit, window = max(fits, key=lambda each: abs(each[0]), default=(0, state))
        if abs(fit) < 0.8 or (window.quantity != "gripper" and len(windows) > 1):
            return
        ends = [state[end].value if state[end].firm else UNKNOWN for end in ("open", "closed")]
        levels = np.unique((command := self.sample.values(window))[complete(command)]).round(6).tolist()
        low, high = levels if len(levels) == 2 else ("low", "high")
        note = f"it {'rises' if fit > 0 else 'falls'} as the state's gripper rises, with a correlation of {fit:.2f}"
        self.found.suggest(window, {"quantity": "gripper"}, note)
        sign = 0 if UNKNOWN in ends else opening_sign(*ends) * int(np.sign(fit))
        for end, rises in (("open", sign > 0), ("closed", sign < 0)):
            self.found.add(window, end, ClaimFinding(note, (high if rises else low) if sign else None))


def _convincing(fits: Sequence[DeltaFit]) -> list[DeltaFit]:
    """Return the best fits, if they explain more than chance would and every axis that is used agrees."""
    rows = min((fit.rows for fit in fits), default=1)
    good = as_good(fits, 1 + max(0.1, 2 / np.sqrt(rows)), 1e-4)
    if not good or good[0].residual > _MAX_DELTA_SHARE * min(1, np.sqrt(rows / 60)):
        return []
    return [] if (good[0].agreement < _MIN_CORRELATION).any() else good


def _centred(rows: Array) -> Array:
    return np.asarray(rows - rows.mean(axis=0))


def _rotation_vectors(matrices: Array) -> Array:
    vectors = np.full((len(matrices), 3), np.nan)
    if (real := complete(matrices)).any():
        vectors[real] = rotations.from_matrix(matrices[real], "rotation_vector")
    return vectors
