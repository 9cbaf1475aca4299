"""Whether an arm can follow an episode's poses, and the reason at each step where it cannot."""

from dataclasses import dataclass
from enum import StrEnum

import numpy as np

from lerobot_port.audits.kinematics import Arm, Bounds, Solution
from lerobot_port.episode import Array

POSTURES = 12
"""How many postures the solver sets out from, at the start and whenever the arm has lost the path."""


class Obstacle(StrEnum):
    OUT_OF_REACH = "out_of_reach"  # No solution was found, even without the limits on turning.
    JOINT_LIMIT = "joint_limit"  # Going on from the arm's posture would turn a joint past its limit.
    VELOCITY_LIMIT = "velocity_limit"  # A joint would have to move too fast.
    WORKSPACE = "workspace"  # The tool point is outside the embodiment's `workspace` box.
    NO_POSE = "no_pose"  # The episode's values are not poses.


@dataclass(frozen=True)
class Rejection:
    obstacle: Obstacle
    detail: str


class Tracker:
    """The arm may begin in any posture. From there each pose must be reached in the time since the one before."""

    def __init__(self, arm: Arm) -> None:
        self.arm = arm
        low, high = arm.limits
        middle = np.where(np.isfinite(low), np.nan_to_num(low) / 2 + np.nan_to_num(high) / 2, 0)
        spread = np.minimum((high - low) / 2, np.pi)
        offsets = np.random.default_rng(0).uniform(-0.8, 0.8, (POSTURES, len(low)))
        offsets[0] = 0
        self._postures = middle + spread * offsets
        # A slide has no more travel than its limits, whatever its motor allows.
        self._unlimited = (np.where(arm.turns, -np.inf, low), np.where(arm.turns, np.inf, high))

    def follow(self, poses: Array, times_s: Array) -> list[Rejection | None]:
        """Return why each of the (steps, 4, 4) poses is rejected, or None where it is feasible."""
        periods = np.diff(times_s, prepend=times_s[0] - 1)
        done, joints = 0, self._postures[0]
        for posture in self._postures:
            run = self._run(poses, periods, posture)
            if run[0] == len(poses):
                return [None] * len(poses)
            if run[0] > done:
                done, joints = run
        verdicts: list[Rejection | None] = [None] * done
        for step in range(done, len(poses)):
            joints, verdict = self._advance(poses[step], joints, periods[step], self._postures[step % POSTURES])
            verdicts.append(verdict)
        # An arm that had to change posture on the way might have begun in the one that it ended in.
        if self._run(poses[::-1], np.roll(periods[::-1], 1), joints)[0] == len(poses):
            return [None] * len(poses)
        return verdicts

    def _run(self, poses: Array, periods: Array, joints: Array) -> tuple[int, Array]:
        """Start near `joints`. Return how many poses are reached before the first miss, and the joints there."""
        for step, pose in enumerate(poses):
            solution = self.arm.solve(pose, joints, self._within(joints, periods[step]) if step else self.arm.limits)
            if not solution.reached:
                return step, joints
            joints = solution.joints
        return len(poses), joints

    def _within(self, joints: Array, period_s: float) -> Bounds:
        travel = self.arm.speeds * period_s
        return np.maximum(joints - travel, self.arm.limits[0]), np.minimum(joints + travel, self.arm.limits[1])

    def _advance(self, pose: Array, joints: Array, period_s: float, posture: Array) -> tuple[Array, Rejection | None]:
        """Lift one limit after another until the pose is reached. The last one lifted is the reason.

        The arm continues from the nearest pose that it can reach, so one miss does not reject the later steps.
        """
        timely = self.arm.solve(pose, joints, self._within(joints, period_s))
        if timely.reached:
            return timely.joints, None
        nearby = self.arm.solve(pose, timely.joints, self.arm.limits)
        if nearby.reached:
            return nearby.joints, self._too_fast(nearby.joints - joints, period_s)
        free = self.arm.solve(pose, nearby.joints, self._unlimited)
        if free.reached and np.array_equal(free.joints, free.joints.clip(*self.arm.limits)):
            return free.joints, self._too_fast(free.joints - joints, period_s)
        distant = self.arm.solve(pose, posture, self.arm.limits)
        after = min(nearby, distant, key=lambda solution: solution.miss)
        if free.reached:
            return after.joints, self._out_of_range(free)
        if distant.reached:
            return distant.joints, self._too_fast(distant.joints - joints, period_s)
        return after.joints, Rejection(
            Obstacle.OUT_OF_REACH,
            f"the nearest pose found is {after.position_error_m:.3f} m and {after.rotation_error_rad:.2f} rad away",
        )

    def _too_fast(self, move: Array, period_s: float) -> Rejection | None:
        speeds = np.abs(move) / period_s
        joint = int(np.argmax(speeds / self.arm.speeds))
        if speeds[joint] <= self.arm.speeds[joint]:
            return None
        unit = "rad/s" if self.arm.turns[joint] else "m/s"
        return Rejection(
            Obstacle.VELOCITY_LIMIT,
            f"{self.arm.names[joint]} needs {speeds[joint]:.2f} {unit}; its limit is {self.arm.speeds[joint]:.2f}",
        )

    def _out_of_range(self, free: Solution) -> Rejection:
        low, high = self.arm.limits
        joint = int(np.argmax(np.maximum(low - free.joints, free.joints - high)))
        return Rejection(
            Obstacle.JOINT_LIMIT,
            f"{self.arm.names[joint]} needs {free.joints[joint]:.2f} rad; "
            f"its range is {low[joint]:.2f} to {high[joint]:.2f}",
        )
