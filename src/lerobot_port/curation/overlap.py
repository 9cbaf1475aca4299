"""Whether two datasets hold the same recordings."""

from pathlib import Path
from typing import TypedDict, cast

import numpy as np

from lerobot_port.curation.clusters import Collection
from lerobot_port.curation.report import REPORT, ComparedDataset, Fingerprints, OverlapReport, SharedCluster
from lerobot_port.curation.weaker import TextEncoder, load_encoder, shared_instructions, shared_scenes
from lerobot_port.documents import to_json, validate
from lerobot_port.episode import Array
from lerobot_port.errors import DatasetError
from lerobot_port.files import Json, PathLike, absolute, write_json
from lerobot_port.health.matching import Identities, comparable, components, duplicate_pairs, on_both_sides
from lerobot_port.redaction import without_logins
from lerobot_port.status import Status
from lerobot_port.writing.workspace import require_outside

_LISTED = 1000  # The report lists at most this many clusters, and episodes of each.


class OverlapResult(TypedDict):
    """The overlap report as JSON. `curation.report` describes its nested values."""

    format: int
    status: str
    reason: str
    datasets: list[Json]
    shared_clusters: int | None
    clusters: list[Json]
    weaker: dict[str, Json]


def overlap(
    a: PathLike,
    b: PathLike,
    *,
    out: PathLike | None = None,
    text_model: str | TextEncoder | None = None,
    workers: int | None = None,
) -> OverlapResult:
    """Look for leaks between two LeRobot datasets, and return the report. Only `status: pass` rules a leak out.

    The report is stored in the receipts of each dataset that has writable ones, or else in the current folder;
    `out` names another folder.
    `text_model` finds paraphrases: a sentence-transformers model, or a function that embeds texts.
    `workers` is the number of processes that fingerprint a dataset without receipts; the default is one a core.
    """
    present = ["://" in str(folder) or Path(folder).expanduser().exists() for folder in (a, b)]
    if not any(present):
        raise DatasetError(f"Neither {a} nor {b} exists.", "Give two folders that hold LeRobot datasets.")
    target = absolute(out or ".") / f"{REPORT}.json"
    if out is not None:
        require_outside(target)
    encode = load_encoder(text_model) if isinstance(text_model, str) else text_model
    sides = [
        Collection.at(root, workers) if found else _absent(root) for root, found in zip((a, b), present, strict=True)
    ]
    writable = [side.ours for side in sides if side.ours is not None and side.ours.takes_receipts]
    document = to_json(report := compare(sides[0], sides[1], encode))
    if out is None and writable:
        for dataset in writable:
            report.store(dataset)
    else:
        require_outside(target)
        validate(document, REPORT, REPORT)
        write_json(target, document)
    return cast(OverlapResult, document)


def _absent(root: PathLike) -> Collection:
    return Collection(Path(without_logins(str(root))).name, Fingerprints.MISSING)


def compare(a: Collection, b: Collection, encode: TextEncoder | None = None) -> OverlapReport:
    identities = Identities.of([*a.identities, *b.identities])
    usable = [np.asarray(side.any(axis=0)) for side in np.split(comparable(identities), [len(a)])]
    pairs = duplicate_pairs(identities)
    labels = components(len(identities), pairs.values())
    leaked = on_both_sides(labels, len(a))
    count = len(np.unique(labels[leaked]))
    counts = [int(side.sum()) for side in np.split(leaked, [len(a)])]
    status, reason = Status.PASS, f"No episode of {a.name} is, or is cut from the same recording as, one of {b.name}."
    if count:
        status = Status.FAIL
        reason = (
            f"{counts[0]:,} of the {len(a):,} episodes of {a.name} and {counts[1]:,} of the {len(b):,} of {b.name} "
            "are, or are cut from, the same recordings."
        )
    elif gaps := [gap for side, known in zip((a, b), usable, strict=True) if (gap := _gap(side, known))]:
        status, reason = min(gaps)
    elif not (usable[0] & usable[1]).any():
        status, reason = Status.MISSING, "Overlap is possible: one dataset has only video, and the other has none."
    measured = status in (Status.PASS, Status.FAIL)
    return OverlapReport(
        status=status,
        reason=reason,
        datasets=[_describe(side, n if measured else None) for side, n in zip((a, b), counts, strict=True)],
        shared_clusters=count if measured else None,
        clusters=_list_clusters(a, b, labels, pairs),
        weaker={"scenes": shared_scenes(a, b, identities), **shared_instructions(a, b, encode)},
    )


def _gap(side: Collection, usable: Array) -> tuple[Status, str] | None:
    """Say why finding no overlap would not show that there is none."""
    if side.fingerprints is Fingerprints.MISSING:
        return Status.MISSING, f"Overlap is possible: {side.name} is not a folder here, so there is no data to compare."
    if not usable.any():
        return Status.MISSING, f"Overlap is possible: {side.name} has no moving state or video here to compare."
    if side.absent_files:
        return Status.NOT_MEASURED, f"Overlap is possible: {side.absent_files:,} files of {side.name} are absent."
    return None


def _describe(side: Collection, leaked: int | None) -> ComparedDataset:
    episodes = None if side.fingerprints is Fingerprints.MISSING else len(side)
    return ComparedDataset(side.name, None if side.ours is None else side.ours.id, episodes, side.fingerprints, leaked)


def _list_clusters(a: Collection, b: Collection, labels: Array, pairs: dict[str, Array]) -> list[SharedCluster]:
    evidence = {kind: set(labels[found[found[:, 0] != found[:, 1], 0]].tolist()) for kind, found in pairs.items()}
    sides = [(np.array(a.numbers), labels[: len(a)]), (np.array(b.numbers), labels[len(a) :])]
    clusters = []
    for label in np.intersect1d(labels[: len(a)], labels[len(a) :])[:_LISTED].tolist():
        first, second = (numbers[own == label][:_LISTED].tolist() for numbers, own in sides)
        clusters.append(SharedCluster(first, second, [kind for kind, found in evidence.items() if label in found]))
    return clusters
