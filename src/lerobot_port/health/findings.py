"""What an examination of a dataset's health finds."""

from collections.abc import Sequence
from dataclasses import dataclass

PROBLEM, NOTE = "problem", "note"


@dataclass(frozen=True)
class HealthFinding:
    check: str  # It is a key of `CHECKS`.
    severity: str  # A problem fails the audit, and a note does not.
    episodes: Sequence[int]  # These are `episode_index` values, in ascending order.
    steps: Sequence[int | None]  # For each episode, the step at which it shows, if there is one.
    detail: str
    remedy: str


@dataclass(frozen=True)
class SkippedCheck:
    check: str
    reason: str


@dataclass(frozen=True)
class Health:
    status: str  # It is `fail` if any finding is a problem, and else `pass`.
    summary: str
    episodes: int
    problem_episodes: int
    findings: Sequence[HealthFinding]  # The problems come first.
    not_run: Sequence[SkippedCheck]
    remedy: str = ""  # It holds the one command that deals with all the problems.

    @property
    def unhealthy(self) -> list[int]:
        """The `episode_index` of each episode that has a problem."""
        return sorted({episode for found in self.findings if found.severity == PROBLEM for episode in found.episodes})
