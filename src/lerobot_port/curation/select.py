"""A subset of one dataset or of several, as a dataset of its own."""

import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from itertools import compress
from pathlib import Path
from typing import TypedDict

import numpy as np

from lerobot_port.advice import some
from lerobot_port.conversion.options import ConvertOptions
from lerobot_port.curation.cameras import choose_cameras, find_cameras
from lerobot_port.curation.clusters import Collection, cluster_labels, folder_name
from lerobot_port.curation.inputs import Input
from lerobot_port.curation.merge import join_inputs
from lerobot_port.curation.overlap import compare
from lerobot_port.dataset.matches import SEARCH_AGAIN, matched_episodes, names_results
from lerobot_port.dataset.records import EpisodeRecord
from lerobot_port.dataset.selection import EpisodeFilter, NothingSelected, listed, one_or_all, require_some
from lerobot_port.episode import Array
from lerobot_port.errors import MAX_QUARANTINED, DatasetError, OptionError
from lerobot_port.files import Json, PathLike
from lerobot_port.health.examine import examine
from lerobot_port.health.findings import PROBLEM
from lerobot_port.health.matching import Identities, components, duplicate_pairs, equal_pairs, on_both_sides
from lerobot_port.status import Status
from lerobot_port.writing.derive import EpisodeSet, derive
from lerobot_port.writing.summary import DatasetSummary, summary_at
from lerobot_port.writing.workspace import new_folder, require_outside


class UnhealthyEpisodes(TypedDict):
    dataset: str
    episodes: list[int]  # as that dataset numbers them
    detail: str


class SelectResult(DatasetSummary):
    left_out: int
    unhealthy: list[UnhealthyEpisodes]  # what `healthy` left out


def select(
    dataset: PathLike | Sequence[PathLike],
    out: PathLike,
    *,
    episodes: str | Iterable[int] | None = None,
    exclude: str | Iterable[int] | None = None,
    task: str | Sequence[str] | None = None,
    outcome: str | Sequence[str] | None = None,
    without_flags: Sequence[str] = (),
    min_length: int | None = None,
    max_length: int | None = None,
    with_cameras: str | Sequence[str] = (),
    not_in: PathLike | Sequence[PathLike] | None = None,
    unique: bool = False,
    healthy: bool = False,
    spec: PathLike | None = None,
    cameras: str | Sequence[str] | None = None,
    rename_cameras: Mapping[str, str] | Sequence[str] | None = None,
    accept: Sequence[str] = (),
    skip_frame_check: bool = False,
    max_quarantined: float = MAX_QUARANTINED,
    link: bool = False,
    workers: int | None = None,
) -> SelectResult:
    """Write the episodes of one dataset or of several that meet every condition, in their order.

    Args:
        episodes, exclude: Numbers, or text such as "0-9,20". They are looked up in each dataset.
        task, outcome: Part of an instruction; success, failure or unknown. Of several, any one will do.
        without_flags: No kept episode has any of these.
        min_length, max_length: In frames.
        with_cameras: Every kept episode has real frames from all of these.
        not_in: Leave out what leaks into these datasets.
        unique: Keep only the longest remaining copy of each episode.
        healthy: Leave out the episodes in which `audit` finds a problem. A camera that is not kept is not examined.
        spec: What the inputs mean, as a YAML file or a catalogue name. One with receipts is only examined under it.
        cameras, rename_cameras, accept, skip_frame_check, max_quarantined, link, workers: As `merge` describes them.
    """
    inputs = Input.open_all(_paths(dataset), out, skip_frame_check, ConvertOptions(spec=spec))
    others = _paths(not_in or ())
    require_outside(out, *others)
    if not inputs:
        raise OptionError("No dataset is given.", "Give one or more, and then the new folder.")
    episodes, exclude = (each if each is None or isinstance(each, str) else [*each] for each in (episodes, exclude))
    searched = [str(name) for each in inputs for name in (each.dataset, each.dataset.location)]
    for file in map(str, filter(names_results, (episodes, exclude))):
        if not matched_episodes(Path(file), *searched):  # The datasets have moved, or others were searched.
            raise OptionError(f"{file} lists no episode of {some([*dict.fromkeys(searched)])}.", SEARCH_AGAIN)
    conditions = EpisodeFilter(episodes, exclude, task, outcome, (), without_flags or (), min_length, max_length)
    filmed = [find_cameras(name, inputs) for name in listed(with_cameras)]
    kept = choose_cameras(inputs, cameras, rename_cameras)
    healths = [
        examine(each.dataset, spec=spec, cameras=[*map(each.own_key, own)], workers=workers) if healthy else None
        for each, own in zip(inputs, kept, strict=True)
    ]
    found = _filter(inputs, conditions, filmed, [health.unhealthy if health else None for health in healths])
    if not (
        any(each[1] for each in found.values())
        or outcome
        or without_flags
        or others
        or unique
        or cameras
        or rename_cameras
    ):
        raise OptionError("Nothing says which episodes to select.", "Give a condition, such as --episodes 0-9.")
    kept = [kept[number] for number in found]
    chosen, joined = join_inputs([inputs[number] for number in found], kept, accept)
    with new_folder(out) as staging:
        sets, leaks = [], []
        for each, own, (wanted, _) in zip(chosen, kept, found.values(), strict=True):
            stored = each.store(staging, own, any(kept), wanted, max_quarantined, workers)
            records = [entry.record for entry in stored.entries]
            passing = np.isin(np.arange(len(records)), wanted)
            if each.source:  # Only its conversion tells the outcomes, the flags and which cameras are black.
                needed = [own[key] for keys in filmed for key in keys if key in own]
                passing = replace(conditions, cameras=needed).passing(records)
            if others:
                collection = Collection.of(folder_name(each.dataset), records)
                leaks = [_leaked(collection, other, workers) for other in others]
                passing &= ~np.any([leaked for _, leaked in leaks], axis=0)
            sets.append(stored.keeping(np.flatnonzero(passing).tolist()))
        last = (
            "--not-in" if others else "--outcome" if outcome else "--without-flag" if without_flags else "--with-camera"
        )
        require_some(chosen[0].dataset, np.flatnonzero([len(each.entries) for each in sets]), last)
        arguments = _recorded([each[1] for each in found.values()]) | conditions.recorded_on_records()
        arguments |= {"not_in": one_or_all([name for name, _ in leaks])} if others else {}
        arguments |= {"unique": True} if unique else {}
        arguments |= {"cameras": kept} if cameras or rename_cameras else {}
        sets = _without_copies(sets) if unique else sets
        sets = [each for each in sets if each.entries or each.quarantine]
        derive(staging, sets, "select", arguments | (joined if len(chosen) > 1 else {}), link=link, workers=workers)
    summary = summary_at(out)
    unhealthy = [
        UnhealthyEpisodes(dataset=str(each.dataset), episodes=list(finding.episodes), detail=finding.detail)
        for each, health in zip(inputs, healths, strict=True)
        for finding in (health.findings if health else ())
        if finding.severity == PROBLEM
    ]
    left_out = max(0, sum(len(each.dataset) for each in inputs) - summary["kept"])
    return {**summary, "left_out": left_out, "unhealthy": unhealthy}


def _paths(given: PathLike | Sequence[PathLike]) -> list[PathLike]:
    return [given] if isinstance(given, str | os.PathLike) else list(given)


def _filter(
    inputs: Sequence[Input],
    conditions: EpisodeFilter,
    filmed: Sequence[Sequence[str]],
    unhealthy: Sequence[Sequence[int] | None],
) -> dict[int, tuple[Array, Json]]:
    """Return the episodes that may be kept and the conditions as recorded, for each input that has any."""
    found, refusals = {}, []
    for number, each in enumerate(inputs):
        needed = [next((key for key in keys if key in each.cameras), keys[0]) for keys in filmed]
        own = replace(conditions, outcomes=None, without_flags=()) if each.source else conditions
        try:
            if not each.cameras.keys() >= {*needed}:
                require_some(each.dataset, np.arange(0), "--with-camera")
            own = replace(own, cameras=map(each.own_key, needed), unhealthy=unhealthy[number])
            found[number] = own.apply_and_record(each.dataset)
        except NothingSelected as refusal:
            refusals.append(refusal)
    if not found:
        raise refusals[0]
    return found


def _recorded(conditions: Sequence[Json]) -> Json:
    return conditions[0] if all(each == conditions[0] for each in conditions) else {"conditions": conditions}


def _without_copies(sets: Sequence[EpisodeSet]) -> list[EpisodeSet]:
    originals = _originals([entry.record for each in sets for entry in each.entries])
    own = np.split(originals, np.cumsum([len(each.entries) for each in sets])[:-1])
    return [each.keeping([*compress(range(len(kept)), kept)]) for each, kept in zip(sets, own, strict=True)]


def _leaked(own: Collection, folder: PathLike, workers: int | None) -> tuple[str, Array]:
    """Return the other dataset's id or name, and whether each episode leaks into it."""
    other = Collection.at(folder, workers)
    if other.absent_files:
        raise DatasetError(
            f"{other.absent_files:,} files of {folder} are absent, so its episodes cannot all be recognised.",
            "Download the whole dataset.",
        )
    leaked = on_both_sides(cluster_labels([own, other]), len(own))[: len(own)]
    if not leaked.any() and (report := compare(own, other)).status is not Status.PASS:
        raise DatasetError(
            f"--not-in cannot rule out a leak into {folder}. {report.reason}",
            "Give a copy of it that has the states or cameras of the input, or name the episodes with --exclude.",
        )
    return other.name if other.ours is None else other.ours.id, leaked


def _originals(records: Sequence[EpisodeRecord]) -> Array:
    """Return whether each episode is the longest of its copies.

    Segments of one capture that share no steps are no copies of each other, unless another release holds them.
    """
    pairs = duplicate_pairs(Identities.of(Collection.of("", records).identities))
    shared = [found for evidence, found in pairs.items() if evidence not in ("capture", "source_bytes")]
    same_steps = equal_pairs((record.source_sha256, record.first_step) for record in records)
    copies, clusters = components(len(records), [same_steps, *shared]), components(len(records), pairs.values())
    order = np.argsort([-record.length for record in records], kind="stable")
    release: dict[int, str] = {}
    kept = np.zeros(len(records), bool)
    for n in order[np.sort(np.unique(copies[order], return_index=True)[1])]:
        kept[n] = release.setdefault(clusters[n], records[n].spec) == records[n].spec
    return kept
