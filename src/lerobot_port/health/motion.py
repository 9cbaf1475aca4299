"""Judging the action and state of all episodes at once, against their meaning and against what is usual among them."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from lerobot_port.episode import Array
from lerobot_port.health.findings import NOTE, PROBLEM
from lerobot_port.health.pairing import SURE_STEPS
from lerobot_port.health.scan import HealthScan
from lerobot_port.health.verdicts import HealthVerdict, usual

Verdicts = Iterator[HealthVerdict]


def judge_motion(scan: HealthScan, records: Array, sound: Array) -> Verdicts:
    judge = MotionJudge(scan, records, sound & (records["rows"] > 2))
    if len(scan.dimensions) and judge.sound.any():
        for part in (judge.constants, judge.holds, judge.jumps, judge.following, judge.grippers, judge.pauses):
            yield from part()


@dataclass(frozen=True, eq=False)
class MotionJudge:
    scan: HealthScan
    records: Array
    sound: Array  # the episodes that tell what is usual

    def _usual(self, key: str, share: float = 0.5) -> Array:
        return usual(self.records[key], self.sound, share)

    @cached_property
    def scales(self) -> Array:
        """How far each value travels in an episode that uses it."""
        return self.scan.dimensions.scales(self._usual("travel", 0.75))

    @cached_property
    def constant(self) -> Array:
        return np.asarray((self.records["low"] == self.records["high"]) & (self.records["rows"] > 4)[:, None])

    @cached_property
    def moved(self) -> Array:
        return np.asarray(self.records["travel"] > 0.2 * self.scales)

    @cached_property
    def silent(self) -> Array:
        """The episodes in which the arm moves and no command to it changes. A gripper may have no name."""
        dimensions = self.scan.dimensions
        commands = dimensions.arm & dimensions.commanded
        unnamed = 0 if dimensions.gripper[dimensions.commanded].any() else (commands.sum() + 2) // 7
        quiet = (~self.constant[:, commands]).sum(axis=1) <= unnamed * (commands.sum() > 3)
        quiet &= self.constant[:, commands][:, :1].any(axis=1)
        steady = self.records["changing"][:, ~dimensions.commanded] > 0.2
        return np.asarray(quiet & ((self.moved & dimensions.arm)[:, ~dimensions.commanded] & steady).any(axis=1))

    @cached_property
    def frozen(self) -> Array:
        """The episodes whose state repeats while the commands ask for motion."""
        records, dimensions = self.records, self.scan.dimensions
        states, commands = (dimensions.arm & own for own in (~dimensions.commanded, dimensions.commanded))
        if not states.any() or self._is_placeholder(states):
            return np.zeros(len(records), bool)
        scales, paired = self.scales.copy(), np.zeros(len(dimensions), bool)
        for pair in self.scan.pairing.arm:
            scales[pair.command], paired[pair.command] = self.scales[pair.state], True
        asked = records["freeze_commands"] > 0.1 * scales
        restless = self._usual("freeze") <= 1 and self._usual("rows") > 4
        unpaired = asked[:, commands].any(axis=1) if commands.any() else records["freeze"] > 0.2 * records["rows"]
        long = records["freeze"] >= max(5, 0.4 * self.scan.dataset.rate_hz)
        whole = self.constant[:, states].all(axis=1) & ((commands & ~self.constant).sum(axis=1) >= 1)
        return np.asarray(whole | long & (asked[:, paired].any(axis=1) if paired.any() else restless & unpaired))

    def _is_placeholder(self, states: Array) -> bool:
        """A port of a source that has no state fills it with zeros."""
        unknown = self.scan.dimensions.of_quantity("unknown")[states].all()
        return bool(unknown and not (self.records["low"][:, states].any() or self.records["high"][:, states].any()))

    def constants(self) -> Verdicts:
        records, dimensions, read = self.records, self.scan.dimensions, self.records["rows"] > 0
        detail = "The arm moves, but no command to it ever changes"
        yield HealthVerdict("dead_dimension", PROBLEM, detail, self.silent)
        dead = (records["low"] == records["high"])[read].all(axis=0) & (dimensions.arm | dimensions.gripper)
        lost, travel = np.zeros(len(dimensions), bool), self._usual("travel", 0.75)
        for pair in self.scan.pairing.arm:
            lost[pair.command] = (
                dead[pair.command] and pair.certain and travel[pair.state] > 0.6 * self.scales[pair.state]
            )
            lost[pair.command] &= not pair.rate or not records["low"][:, pair.command].any()  # A speed may be steady.
        detail = "{} never changes, although the value that it commands does"
        yield HealthVerdict("dead_dimension", PROBLEM, detail, (read & ~self.silent)[:, None] & lost, dimensions.each)
        dead &= ~lost
        yield HealthVerdict("dead_dimension", NOTE, "{} never changes", read[:, None] & dead, dimensions.each)
        detail = "The state repeats while the commands go on"
        yield HealthVerdict("frozen_state", PROBLEM, detail, self.frozen, steps=records["freeze_at"])

    def holds(self) -> Verdicts:
        records, dimensions, pairing = self.records, self.scan.dimensions, self.scan.pairing
        hold, rows = records["hold"], records["rows"][:, None]
        long = (hold >= np.maximum(8, 0.15 * rows)) & ~(self.frozen | self.silent)[:, None]
        stuck, fits = np.zeros(hold.shape, bool), self._usual("pair_fit", 0.7)
        for pair, fit in zip(pairing.arm, fits, strict=True):
            if pair.certain or fit > 0.8:
                for place in (pair.command, pair.state):
                    stuck[:, place] |= records["hold_partner"][:, place] > 0.3 * self.scales[pair.state]
                if pair.rate:  # A steady speed is no fault, and neither is a little drift with none.
                    far = records["hold_partner"][:, pair.command] > 0.6 * self.scales[pair.state]
                    stuck[:, pair.command] &= records["hold_zero"][:, pair.command] & far
        # A value that hardly ever repeats has no reason to, unless it is a command of no motion.
        restless = (self._usual("hold") <= np.maximum(2, 0.03 * self._usual("rows"))) & (self._usual("travel") > 0)
        resting = dimensions.commanded & records["hold_zero"]
        excused = np.zeros(hold.shape, bool)
        for pair in pairing.arm:
            restless[[pair.command, pair.state]] &= not pair.certain or pair.rate
            excused[:, pair.state] = records["hold_partner"][:, pair.state] < 0.05 * self.scales[pair.state]
        stuck |= restless & ~dimensions.commanded & (hold > 0.25 * rows) & ~excused
        unused = self.constant & (usual(self.constant, self.sound, 0.5) == 0) & dimensions.arm
        stuck |= dimensions.commanded & restless & ~resting & (hold > 0.5 * rows)
        stuck |= unused & dimensions.commanded & ~resting & (self._usual("changing") > 0.3) & ~self._targets
        stuck |= unused & self._needed
        stuck &= long & dimensions.arm & (self.constant | ~dimensions.likely_gripper)  # An object stops the fingers.
        for pair in pairing.grippers:  # Fingers that do not stir, although they are told to go all the way.
            stuck[:, pair.state] = self.constant[:, pair.state] & self.moved[:, pair.command] & ~self.frozen
            stuck[:, pair.state] &= records["rows"] > 24
            stuck[:, pair.state] &= pair.certain or self._usual("travel")[pair.state] > 0
            unused[:, pair.command] = self.constant[:, pair.command] & self._worked(pair.state)
        detail = "{} stays the same while the robot moves"
        yield HealthVerdict("stuck_dimension", PROBLEM, detail, stuck, dimensions.each, records["hold_at"])
        detail = "{} does not change in the episode, although it does in most"
        yield HealthVerdict("stuck_dimension", NOTE, detail, unused & long & ~stuck, dimensions.each)

    @cached_property
    def _needed(self) -> Array:
        """The commands that an episode cannot have left unused, since their value moves or is not where they say."""
        records = self.records
        needed = self.scan.dimensions.commanded & (self._usual("changing") > 0.9) & (records["rows"] > 24)[:, None]
        for pair in self.scan.pairing.arm:
            low, high = (records[key][:, [pair.command, pair.state]].T for key in ("low", "high"))
            apart = np.maximum(low[0] - high[1], low[1] - high[0]).clip(min=0)
            apart *= not pair.rate and not usual(apart, self.sound)
            travel, scale = records["travel"][:, pair.state], self.scales[pair.state]
            needed[:, pair.command] &= travel > 0.05 * scale
            needed[:, pair.command] |= np.maximum(apart, travel * (not pair.turn)) > 0.3 * scale
        return np.asarray(needed)

    @cached_property
    def _targets(self) -> Array:
        """The commands that are known to say where to go."""
        targets = np.array([each.part.mode == "absolute" for each in self.scan.dimensions.each])
        targets[[pair.command for pair in self.scan.pairing.arm if not pair.rate]] = True
        return np.asarray(targets & self.scan.dimensions.commanded)

    def _worked(self, place: int) -> Array:
        """Return the episodes in which a gripper's value covers a good part of its usual range."""
        ranges = self.records["high"][:, place] - self.records["low"][:, place]
        return np.asarray(ranges > max(0.3 * float(usual(ranges, self.sound, 0.9)), 1e-9))

    def jumps(self) -> Verdicts:
        records, dimensions = self.records, self.scan.dimensions
        smooth = (~dimensions.commanded | self._targets) & ~dimensions.likely_gripper
        # A speed or a gripper may change at once, so it has jumped only if it leaves the usual range.
        fast = self._usual("fast", 0.6)
        least = np.maximum(
            np.where(smooth, np.clip(8 * fast, 0.2 * self.scales, 0.4 * self.scales), 2 * self.scales), 3 * fast
        )
        least = np.maximum(least, 0.1 * dimensions.of_quantity("rotation"))  # A wrist may turn so far at once.
        stepwise = (records["changing"] < 0.2) & (self._usual("changing") < 0.2)
        judged = dimensions.arm & ~stepwise & (self.scales > 1e-9)
        for pair in self.scan.pairing.grippers:
            judged[:, [pair.command, pair.state]] = False
        jumped = judged & (records["leap"] > least)
        # A gripper may shut in one step, but not by several strokes.
        strokes = usual(records["high"] - records["low"], self.sound, 0.6)
        widest = np.maximum(strokes, self._usual("travel", 1.0))
        jumped |= dimensions.gripper & (records["leap"] > 3 * widest) & (strokes > 0.3 * widest) & (strokes > 0)
        yield HealthVerdict("jump", PROBLEM, "There is a jump in {}", jumped, dimensions.each, records["leap_at"])
        detail = "The episode begins with a jump in {}"
        yield HealthVerdict("jump", NOTE, detail, judged & (records["first_leap"] > least), dimensions.each)

    def following(self) -> Verdicts:
        records, pairs, each = self.records, self.scan.pairing.arm, self.scan.dimensions.each
        if not pairs:
            return
        curves, efforts = records["fit"].astype(np.float32), records["effort"]
        fit, lag = curves.max(axis=1), curves.argmax(axis=1)
        commanded, moved = np.linalg.norm(efforts, axis=2).T
        active = np.maximum(commanded, moved) > max(
            0.25 * float(usual(moved, self.sound)), 0.1
        )  # A steady speed shows no lag.
        active &= ~self.frozen & ~self.silent
        long = records["rows"] >= SURE_STEPS + self.scan.pairing.span
        active &= long | (not (long & self.sound).any() and len(records) >= 10)
        among, certain = self.sound & active, np.array([pair.certain for pair in pairs])
        good = usual(fit, among, 0.7)
        least = good - max(0.35 if among.sum() > 2 else 0.6, 3 * (good - usual(fit, among)))
        adrift = fit < max(least, 0.35 * certain.any())
        gain = np.log(np.maximum(moved, 1e-6) / np.maximum(commanded, 1e-6))
        adrift |= (np.abs(gain - usual(gain, among)) > np.log(3)) & (among.sum() > 2)
        for severity, own in ((PROBLEM, long), (NOTE, ~long)):
            yield HealthVerdict("not_following", severity, "The motion is not the commanded one", active & adrift & own)
        active &= long
        turning = np.array([pair.turn for pair in pairs])
        sure = certain | (usual(records["pair_fit"], among, 0.6) > 0.8) & ~turning
        against = (records["pair_fit"] < -0.6) & (efforts.min(axis=1) > 0.25) & sure & (active & ~adrift)[:, None]
        grips = self.scan.dimensions.likely_gripper[[pair.command for pair in pairs]]
        for check, own in (("not_following", ~grips), ("reversed_gripper", grips)):
            commands = [each[pair.command] for pair in pairs]
            yield HealthVerdict(check, PROBLEM, "The robot moves against {}", against & own, commands)
        yield from self._lags(curves, lag, active & ~adrift, among & ~adrift)

    def _lags(self, curves: Array, lag: Array, judged: Array, among: Array) -> Verdicts:
        if not among.any():
            return
        rate_hz, reach = self.scan.dataset.rate_hz, self.scan.pairing.reach
        # The lag that suits the most episodes is not drawn towards those that have another.
        near = np.convolve(np.bincount(lag[among], minlength=curves.shape[1]), [1, 2, 1], "same")
        common = int((near - 1e-3 * np.abs(np.arange(len(near)) - reach)).argmax())
        loss = curves.max(axis=1) - curves[:, common]
        apart = np.abs(lag - common)
        odd = judged & (apart >= max(2, 0.07 * rate_hz, 3 * usual(apart, among))) & (loss > 0.02)
        detail = f"The motion does not follow the commands after the usual {common - reach} steps"
        yield HealthVerdict("unusual_lag", PROBLEM, detail, odd)
        # At a lag of -1 the action is the state, or the motion that has just been made.
        steps = common - reach
        if steps < 0 or steps > max(2, 0.25 * rate_hz):
            severe = steps < -max(2, 0.1 * rate_hz) or steps > max(4, 0.6 * rate_hz)
            order = f"comes {-steps} steps before" if steps < 0 else f"lags {steps} steps behind"
            detail = f"The motion {order} the commands".replace(" 1 steps", " 1 step")
            yield HealthVerdict("unusual_lag", PROBLEM if severe else NOTE, detail, judged & ~odd)

    def grippers(self) -> Verdicts:
        records, each = self.records, self.scan.dimensions.each
        for place, pair in enumerate(self.scan.pairing.grippers):
            fit, (command, state) = records["gripper_fit"][:, place], records["gripper_level"][:, :, place].T
            worked = self._worked(pair.command) & self._worked(pair.state) & (np.abs(fit) > 0.3)
            sign = pair.sign or (1 if usual(fit, worked & self.sound) >= 0 else -1)
            against = worked & (fit * sign < 0)
            if worked.any() and not pair.rate:  # A command that never changes must leave the fingers at its own end.
                told, reached = self._stroke(pair.command, command), self._stroke(pair.state, state)
                steady = self.constant[:, pair.command] & (np.abs(told - 0.5) > 0.4)
                against |= steady & (np.abs(told - (reached if sign > 0 else 1 - reached)) > 0.9) & ~self.frozen
            detail = f"{each[pair.state]} opens when {each[pair.command]} says to close"
            yield HealthVerdict("reversed_gripper", PROBLEM, detail, against)
            if not pair.sign and sign < 0 and each[pair.command].is_gripper and each[pair.state].is_gripper:
                detail = f"{each[pair.state]} falls as {each[pair.command]} rises, and no spec says whether it should"
                yield HealthVerdict("reversed_gripper", NOTE, detail, worked & ~against)

    def _stroke(self, place: int, levels: Array) -> Array:
        """Return levels as shares of the way from a gripper's lowest usual value to its highest."""
        low, high = self._usual("low", 0.1)[place], self._usual("high", 0.9)[place]
        return np.asarray((levels - low) / max(high - low, 1e-9))

    def pauses(self) -> Verdicts:
        records, dataset = self.records, self.scan.dataset
        pause, share = records["pause"] / dataset.rate_hz, records["pause"] / np.maximum(dataset.lengths, 1)
        judged = ~self.frozen & (records["rows"] > 0)
        long = (pause > 2 + 2 * usual(pause, self.sound)) & (share > 0.4 + usual(share, self.sound))
        stalled = judged & long
        detail = "The robot stands still for much of the episode"
        yield HealthVerdict("idle", PROBLEM, detail, stalled, steps=records["pause_at"])
        noted = judged & ~stalled & ((pause >= 2) | (share > 0.2))
        yield HealthVerdict("idle", NOTE, "The robot pauses for long", noted, steps=records["pause_at"])
