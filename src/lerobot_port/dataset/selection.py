"""The one filter of episodes, which `select`, `load` and recipes share. A dataset needs no receipts for it."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from lerobot_port import names
from lerobot_port.dataset.flags import check_flags
from lerobot_port.dataset.matches import matched_episodes, names_results
from lerobot_port.dataset.reader import Dataset
from lerobot_port.dataset.recognition import camera_features
from lerobot_port.dataset.records import EpisodeRecord
from lerobot_port.episode import Array, Outcome
from lerobot_port.errors import OptionError
from lerobot_port.files import Json


class NothingSelected(OptionError):
    """No episode of a dataset meets the conditions."""


@dataclass(frozen=True)
class EpisodeFilter:
    """An episode is kept if it meets every condition. One text counts as a list of it."""

    episodes: str | Iterable[int] | None = None  # These are `episode_index` values, or text such as "0-9,20".
    exclude: str | Iterable[int] | None = None
    task: str | Iterable[str] | None = None  # One of these is part of an instruction, in any letter case.
    outcomes: str | Iterable[str] | None = None  # It has one of these.
    flags: str | Iterable[str] = ()  # It has all of these. Only receipts record flags.
    without_flags: str | Iterable[str] = ()
    min_length: int | None = None
    max_length: int | None = None
    cameras: str | Iterable[str] = ()  # It has real frames from all of these, which are feature keys.
    unhealthy: Sequence[int] | None = None  # These `episode_index` values have a problem, if that was asked about.

    def apply(self, dataset: Dataset) -> Array:
        """Return the kept episodes, counted from 0 and in ascending order. It is an error if there are none."""
        return self.apply_and_record(dataset, "the filter on ")[0]

    def apply_and_record(self, dataset: Dataset, prefix: str = "--") -> tuple[Array, Json]:
        """Also return the conditions as the lineage records them. A message puts `prefix` before a condition."""
        kept: Array = np.arange(len(dataset))
        recorded: Json = {}

        def keep(name: str, value: object, passing: Array | list[bool]) -> None:
            nonlocal kept
            recorded[name], kept = value, kept[passing]
            require_some(dataset, kept, prefix + name.replace("_", "-"))

        if self.episodes is not None:
            named = _named(dataset, self.episodes)
            keep("episodes", _as_ranges(dataset.numbers[named]), named)
        if self.exclude is not None:
            named = _named(dataset, self.exclude)
            keep("exclude", _as_ranges(dataset.numbers[named]), ~named[kept])
        if self.task is not None:
            found = _with_tasks(dataset, listed(self.task))
            keep("task", one_or_all(list(found)), [any(own[n] for own in found.values()) for n in kept.tolist()])
        if self.outcomes is not None:
            outcomes = _outcomes(self.outcomes)
            keep("outcome", one_or_all(outcomes), np.isin(episode_outcomes(dataset, kept), outcomes))
        for name, asked in (("flag", {*listed(self.flags)}), ("without_flag", {*listed(self.without_flags)})):
            if asked:
                check_flags(sorted(asked), present_flags(dataset))
                test = asked.issubset if name == "flag" else asked.isdisjoint
                keep(name, sorted(asked), list(map(test, dataset.provenance["flags"].take(kept).to_pylist())))
        if self.min_length is not None:
            keep("min_length", self.min_length, dataset.lengths[kept] >= self.min_length)
        if self.max_length is not None:
            keep("max_length", self.max_length, dataset.lengths[kept] <= self.max_length)
        for camera in (cameras := listed(self.cameras)):
            keep("with_camera" if prefix == "--" else "camera", cameras, _with_camera(dataset, camera, kept))
        if self.unhealthy is not None:
            keep("healthy", True, ~np.isin(dataset.numbers[kept], self.unhealthy))
        return kept, recorded

    def passing(self, records: Sequence[EpisodeRecord]) -> Array:
        """Return whether each converted episode meets the conditions on outcomes, unwanted flags and cameras."""
        outcomes = _outcomes(list(Outcome) if self.outcomes is None else self.outcomes)
        flags, cameras = {*listed(self.without_flags)}, {*listed(self.cameras)}
        check_flags(sorted(flags), {flag for record in records for flag in record.flags})
        found = (r.outcome in outcomes and flags.isdisjoint(r.flags) and cameras <= {*r.cameras} for r in records)
        return np.fromiter(found, bool)

    def recorded_on_records(self) -> Json:
        """Return the conditions on outcomes and unwanted flags as the lineage records them."""
        outcomes = {} if self.outcomes is None else {"outcome": one_or_all(listed(self.outcomes))}
        return outcomes | ({"without_flag": sorted(listed(self.without_flags))} if self.without_flags else {})


def _outcomes(asked: str | Iterable[str]) -> list[str]:
    outcomes = listed(asked)
    if strange := [outcome for outcome in outcomes if outcome not in list(Outcome)]:
        raise OptionError(f"There is no outcome {strange[0]!r}.", f"Choose from {', '.join(Outcome)}.")
    return outcomes


def require_some(dataset: Dataset, kept: Array, condition: str) -> None:
    if not len(kept):
        raise NothingSelected(f"No episode of {dataset} is left after {condition}.", "Loosen the conditions.")


def listed(texts: str | Iterable[str]) -> list[str]:
    """Return the different texts. One text counts as a list of it, not of its letters."""
    return [texts] if isinstance(texts, str) else list(dict.fromkeys(texts))


def one_or_all(values: Sequence[str]) -> str | Sequence[str]:
    """The lineage records a single value without a list around it."""
    return values[0] if len(values) == 1 else values


def plain_wording(text: str) -> str:
    """Drop the letter case, spacing and closing punctuation, which do not change what is asked."""
    return " ".join(text.casefold().split()).strip(" .!?。")


def present_flags(dataset: Dataset) -> set[str]:
    return {flag for own in dataset.provenance["flags"].to_pylist() for flag in own}


def episode_outcomes(dataset: Dataset, episodes: Array) -> Array:
    """Read the outcomes from the receipts, or else from the column that survives LeRobot's edits."""
    if dataset.has_receipt():
        return np.array(dataset.provenance["outcome"].to_pylist(), object)[episodes]
    outcomes = np.full(len(dataset), Outcome.UNKNOWN.value, object)
    if names.OUTCOME in dataset.features:
        for block in dataset.blocks([names.OUTCOME], episodes):
            codes = block.columns[names.OUTCOME][np.cumsum(block.lengths) - 1]
            for outcome, code in names.OUTCOME_CODES.items():
                outcomes[block.episodes[codes == code]] = outcome
    return np.asarray(outcomes[episodes])


def _named(dataset: Dataset, episodes: str | Iterable[int]) -> Array:
    """Return whether each episode is named. A range may span gaps in the numbers, but its ends must exist."""
    if names_results(episodes):
        return np.isin(dataset.numbers, matched_episodes(Path(str(episodes)), str(dataset), str(dataset.location)))
    numbers, items = dataset.numbers, [episodes] if isinstance(episodes, str) else list(episodes)
    if (ends := np.array(items)).dtype.kind in "iu":
        ends = np.repeat(ends.reshape(-1, 1), 2, axis=1)
    else:
        text = re.sub(r"\s*-\s*", "-", ",".join(map(str, items)).strip().strip("[]"))
        ends = np.array([_range(dataset, item) for item in text.replace(",", " ").split()], np.int64).reshape(-1, 2)
    if len(absent := ends[~np.isin(ends, numbers)]):
        raise OptionError(f"{dataset} has no episode {absent[0]}.", _numbers_advice(dataset))
    first, last = np.searchsorted(numbers, ends).T
    opened = np.bincount(first, minlength=len(numbers) + 1) - np.bincount(last + 1, minlength=len(numbers) + 1)
    return np.cumsum(opened)[:-1] > 0


def _range(dataset: Dataset, item: str) -> tuple[int, int]:
    found = re.fullmatch(r"(\d{1,18})(?:-(\d{1,18}))?", item)
    if not found or int(found[1]) > int(found[2] or found[1]):
        raise OptionError(
            f"{item[:40]!r} is not an episode or a range of episodes.",
            f"Give numbers and ranges, as in 0-9,20. A range includes both ends. {_numbers_advice(dataset)}",
        )
    return int(found[1]), int(found[2] or found[1])


def _numbers_advice(dataset: Dataset) -> str:
    gaps = ", with gaps" if np.ptp(dataset.numbers) >= len(dataset) else ""
    return f"Its episodes run from {dataset.numbers[0]} to {dataset.numbers[-1]}{gaps}."


def _as_ranges(numbers: Array) -> str:
    """Write ascending numbers in their shortest form."""
    firsts, lasts = numbers[np.diff(numbers, prepend=-2) != 1], numbers[np.diff(numbers, append=-2) != 1]
    return ",".join(f"{a}-{b}" if b > a else str(a) for a, b in zip(firsts.tolist(), lasts.tolist(), strict=True))


def undeclared_tasks(dataset: Dataset, episodes: Iterable[int]) -> Iterator[tuple[int, list[str]]]:
    """Yield those of `episodes` for which meta/ declares no task, each with the tasks that its rows name."""
    if undeclared := [episode for episode in episodes if not dataset.episode_tasks[episode]]:
        for episode, columns in dataset.episode_columns(["task_index"], undeclared):
            yield episode, [dataset.tasks[index] for index in np.unique(columns["task_index"])]


def _with_tasks(dataset: Dataset, tasks: Sequence[str]) -> dict[str, list[bool]]:
    """Return, for each of the tasks that occurs, whether each episode has it."""
    if not all(parts := list(map(plain_wording, tasks))):
        raise OptionError("A --task is empty, so every episode would match.", "Give part of an instruction.")
    texts = list(dataset.episode_tasks)
    if dataset.has_receipt():
        texts = [own + other for own, other in zip(texts, dataset.provenance["instructions"].to_pylist(), strict=True)]
    else:
        for episode, own in undeclared_tasks(dataset, range(len(texts))):
            texts[episode] = own
    wordings = ["\n".join(map(plain_wording, own)) for own in texts]
    found = {task: [part in own for own in wordings] for task, part in zip(tasks, parts, strict=True)}
    return {task: passing for task, passing in found.items() if any(passing)}


def _with_camera(dataset: Dataset, camera: str, episodes: Array) -> Array:
    """An episode lacks a camera if its file is absent, or if black frames stand in for all of its own."""
    if camera not in (cameras := camera_features(dataset)):
        raise OptionError(f"{dataset} has no camera {camera}.", f"It has: {', '.join(cameras) or 'none'}.")
    files, present = dataset.files(camera if camera in dataset.cameras else None), dataset.listing.present
    filmed = np.array([not present or path in present for path in files.paths])[files.number]
    if (key := names.validity_column(camera)) in dataset.features:
        for episode, columns in dataset.episode_columns([key], episodes.tolist()):
            filmed[episode] &= columns[key].any()
    return np.asarray(filmed[episodes])
