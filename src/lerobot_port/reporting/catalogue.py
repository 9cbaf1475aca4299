"""The table of all episodes, and the choice of the few that the file embeds."""

from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass

import numpy as np

from lerobot_port.dataset.flags import KNOWN, OTHER_FLAG
from lerobot_port.dataset.reader import Dataset
from lerobot_port.dataset.selection import episode_outcomes, undeclared_tasks
from lerobot_port.episode import Array, Outcome
from lerobot_port.errors import DatasetError
from lerobot_port.health.checks import CHECKS
from lerobot_port.health.findings import HealthFinding
from lerobot_port.redaction import publishable
from lerobot_port.reporting.playback import Playback

WORST = 3
TYPICAL = 4  # Each of the worst takes the place of one, but two remain.


@dataclass(frozen=True)
class TaggedEpisodes:
    """The episodes that share a finding, a flag or an outcome."""

    kind: str  # problem, note, flag or outcome
    name: str
    title: str
    rows: list[int]  # Episodes, counted from 0.
    means: str = ""
    advice: str = ""
    details: Sequence[str] = ()
    steps: Sequence[int | None] = ()  # Where a finding shows in each of `rows`.


@dataclass(frozen=True)
class Catalogue:
    """The input of catalogue.js. It is stored by column, which keeps 95,000 episodes small."""

    numbers: list[int]
    lengths: list[int]
    task_numbers: list[int]  # Each episode's place in `tasks`.
    tasks: list[str]  # A bar parts an episode's instructions. Without any, its text is empty.
    distinct_tasks: int
    groups: list[TaggedEpisodes]

    @classmethod
    def of(cls, playback: Playback, findings: Sequence[HealthFinding]) -> "Catalogue":
        dataset, readable = playback.dataset, np.flatnonzero(playback.readable)
        instructions = _instructions(dataset, playback.readable)
        places: dict[str, int] = {}
        task_numbers = [places.setdefault(" | ".join(own), len(places)) for own in instructions]
        groups = [*_finding_groups(dataset, findings), *_flag_groups(dataset), *_outcome_groups(dataset, readable)]
        distinct = len({task for own in instructions for task in own})
        return cls(dataset.numbers.tolist(), dataset.lengths.tolist(), task_numbers, list(places), distinct, groups)

    def task(self, row: int) -> str:
        return self.tasks[self.task_numbers[row]]

    def of_kind(self, *kinds: str) -> list[TaggedEpisodes]:
        return [group for group in self.groups if group.kind in kinds]

    def counts(self, groups: Sequence[TaggedEpisodes]) -> Array:
        """Return in how many of the groups each episode is."""
        rows = np.array([row for group in groups for row in group.rows], int)
        return np.bincount(rows, minlength=len(self.numbers))


@dataclass(frozen=True)
class Showing:
    """An episode that the page offers to play, and why."""

    episode: int  # This is its `episode_index`.
    why: str = ""
    step: int = 0
    source: int = 0  # The report's own dataset is 0, and those of a search's matches follow.


def worst_and_typical(playback: Playback, catalogue: Catalogue) -> list[Showing]:
    """Choose the worst episode of each leading problem, then sound ones of usual length and different tasks."""
    lengths, problems = playback.dataset.lengths, catalogue.counts(catalogue.of_kind("problem"))
    unfilmed = sum((~playback.filmed[camera] for camera in playback.cameras), np.zeros(len(lengths), int))
    blank = np.array([not task for task in catalogue.tasks])[catalogue.task_numbers]
    blemishes = catalogue.counts([g for g in catalogue.groups if g.kind == "note" or g.name == Outcome.FAILURE])
    oddness = np.abs(lengths - np.median(lengths))

    chosen: dict[int, Showing] = {}
    for group in catalogue.of_kind("problem"):
        steps = {row: step for row, step in zip(group.rows, group.steps, strict=True) if playback.readable[row]}
        if len(chosen) < WORST and (rows := sorted(steps.keys() - chosen.keys())):
            row = min(rows, key=lambda row: (unfilmed[row], blank[row], -problems[row], oddness[row]))
            chosen[row] = Showing(catalogue.numbers[row], group.title, steps[row] or 0)

    ranked = np.lexsort((oddness, blemishes, blank, problems, unfilmed))
    ranked = ranked[playback.readable[ranked] & ~np.isin(ranked, list(chosen))]
    repeats = np.ones(len(ranked), bool)
    repeats[np.unique(np.array(catalogue.task_numbers)[ranked], return_index=True)[1]] = False
    ranked = ranked[np.lexsort((repeats, blank[ranked], problems[ranked], unfilmed[ranked]))]
    typical = sorted(ranked[: max(2, TYPICAL - len(chosen))].tolist(), key=lambda row: (blank[row], row))
    return [*chosen.values(), *(Showing(catalogue.numbers[row], "" if problems[row] else "typical") for row in typical)]


def _instructions(dataset: Dataset, readable: Array) -> list[list[str]]:
    """Return each episode's instructions, without blank ones. Where none is declared, its rows say."""
    tasks = list(dataset.episode_tasks)
    with suppress(DatasetError):
        for episode, own in undeclared_tasks(dataset, np.flatnonzero(readable).tolist()):
            tasks[episode] = own
    return [[task for task in dict.fromkeys(own) if task.strip()] for own in tasks]


def _finding_groups(dataset: Dataset, findings: Sequence[HealthFinding]) -> list[TaggedEpisodes]:
    """Join the findings of one check and severity, such as those of several cameras. The largest problem is first."""
    alike = defaultdict(list)
    for finding in findings:
        alike[str(finding.severity), finding.check].append(finding)
    groups = []
    for (severity, name), own in alike.items():
        steps = {n: step for each in own for n, step in zip(each.episodes, each.steps, strict=True)}
        numbers, check = sorted(steps), CHECKS[name]
        rows, shown_at = np.searchsorted(dataset.numbers, numbers).tolist(), [*map(steps.get, numbers)]
        details = [publishable(each.detail, "note") for each in own]
        groups.append(TaggedEpisodes(severity, name, check.title, rows, check.means, check.advice, details, shown_at))
    return sorted(groups, key=lambda group: (group.kind != "problem", -len(group.rows)))


def _flag_groups(dataset: Dataset) -> list[TaggedEpisodes]:
    rows = defaultdict(list)
    for row, flags in enumerate(dataset.provenance["flags"].to_pylist() if dataset.has_receipt() else []):
        for flag in flags:
            rows[flag].append(row)
    helps = {flag: KNOWN.get(flag, OTHER_FLAG) for flag in sorted(rows)}
    return [TaggedEpisodes("flag", flag, flag, rows[flag], said.means, said.advice) for flag, said in helps.items()]


def _outcome_groups(dataset: Dataset, readable: Array) -> list[TaggedEpisodes]:
    try:
        outcomes = episode_outcomes(dataset, readable)
    except DatasetError:
        return []
    found = {outcome.value: readable[outcomes == outcome.value].tolist() for outcome in Outcome}
    return [TaggedEpisodes("outcome", name, name, rows) for name, rows in found.items() if rows]
