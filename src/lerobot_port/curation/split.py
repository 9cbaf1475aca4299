"""Dividing a dataset so that no recording lies on two sides."""

import math
import re
from collections.abc import Mapping, Sequence
from itertools import chain, combinations
from pathlib import Path
from typing import TypedDict

import numpy as np

from lerobot_port.curation.cameras import choose_cameras
from lerobot_port.curation.clusters import Collection
from lerobot_port.curation.inputs import Input
from lerobot_port.curation.overlap import compare
from lerobot_port.curation.weaker import wordings
from lerobot_port.dataset.reader import Dataset
from lerobot_port.episode import Array
from lerobot_port.errors import MAX_QUARANTINED, OptionError
from lerobot_port.files import PathLike
from lerobot_port.health.matching import Identities, components, duplicate_pairs, equal_pairs, scene_pairs
from lerobot_port.writing.derive import derive
from lerobot_port.writing.summary import DatasetSummary, summary_of
from lerobot_port.writing.workspace import new_folder

_GROUPINGS = ("cluster", "scene", "instruction")
_FORM = "Give names and shares that add up to 1, as in --fractions train=0.8,val=0.1,test=0.1."


class SplitCheck(TypedDict):
    """Whether two of the splits overlap."""

    splits: list[str]
    status: str
    reason: str


class SplitResult(TypedDict):
    splits: dict[str, DatasetSummary]
    groups: int
    largest_group: int
    overlap: list[SplitCheck]


def split(
    dataset: PathLike,
    out: PathLike,
    *,
    fractions: str | Mapping[str, float] = "train=0.9,val=0.1",
    by: str = "cluster",
    seed: int = 0,
    cameras: str | Sequence[str] | None = None,
    skip_frame_check: bool = False,
    max_quarantined: float = MAX_QUARANTINED,
    link: bool = False,
    workers: int | None = None,
) -> SplitResult:
    """Write a dataset `out/NAME` for each of the `fractions` of the episodes, each with its overlap report.

    A cluster of duplicates stays whole. With `by` "scene" or "instruction", so do the episodes that share one.
    The same `seed` gives the same splits.

    Args:
        cameras, skip_frame_check, max_quarantined, link, workers: As `merge` describes them.
    """
    shares = _shares(fractions)
    if by not in _GROUPINGS or seed < 0:
        raise OptionError(f"Cannot split by {by!r} with seed {seed}.", f"Choose from {_GROUPINGS}, and a seed from 0.")
    (source,) = Input.open_all([dataset], out, skip_frame_check)
    (kept,) = choose_cameras([source], cameras)
    with new_folder(out) as folder:
        stored = source.store(folder, kept, bool(kept), None, max_quarantined, workers)
        groups = _groups(Collection.of("", [entry.record for entry in stored.entries]), by)
        sizes = np.bincount(groups)
        if len(sizes) < len(shares):
            raise OptionError(
                f"By {by}, the episodes of {source.dataset} form {len(sizes)} groups, "
                f"too few for {len(shares)} splits.",
                "Ask for fewer splits, or convert more episodes.",
            )
        chosen = _assign(sizes, list(shares.values()), seed)[groups]
        sides = [stored.keeping(np.flatnonzero(chosen == number).tolist()) for number in range(len(shares))]
        for number, name in enumerate(shares):
            arguments = {"name": name, "fractions": shares, "by": by, "seed": seed} | (
                {"cameras": [kept]} if cameras else {}
            )
            later = set().union(*(side.paths for side in sides[number + 1 :]))
            with new_folder(folder / name) as staging:
                derive(staging, [sides[number]], "split", arguments, link=link, needed_later=later, workers=workers)
        checks = []
        for a, b in combinations([Collection.at(folder / name) for name in shares], 2):
            report = compare(a, b)
            for side in (a, b):
                report.store(Dataset(folder / side.name))
            checks.append(SplitCheck(splits=[a.name, b.name], status=report.status.value, reason=report.reason))
    splits = {name: summary_of(Dataset(Path(out) / name)) for name in shares}
    return {"splits": splits, "groups": len(sizes), "largest_group": int(sizes.max()), "overlap": checks}


def _shares(fractions: str | Mapping[str, float]) -> dict[str, float]:
    items = [item.split("=") for item in fractions.split(",")] if isinstance(fractions, str) else fractions.items()
    try:
        pairs = [(name.strip(), float(share)) for name, share in items]
    except (ValueError, TypeError) as error:
        raise OptionError(f"Cannot read the fractions {fractions!r}.", _FORM) from error
    for name, _ in pairs:
        if not re.fullmatch(r"[A-Za-z0-9][A-Za-z0-9_-]{0,63}", name):
            raise OptionError(f"{name!r} cannot name a split's folder.", "Use letters, digits, - and _.")
    # Some file systems take Train and train for one folder.
    if len(pairs) < 2 or len({name.lower() for name, _ in pairs}) < len(pairs):
        raise OptionError(f"{fractions!r} does not name two or more different splits.", _FORM)
    if not all(share > 0 for _, share in pairs) or not math.isclose(sum(s for _, s in pairs), 1, abs_tol=0.011):
        raise OptionError(f"The shares of {fractions!r} are not all positive, or do not add up to 1.", _FORM)
    return dict(pairs)


def _groups(collection: Collection, by: str) -> Array:
    identities = Identities.of(collection.identities)
    pairs = list(duplicate_pairs(identities).values())
    if by == "scene":
        pairs.append(scene_pairs(identities))
    if by == "instruction":
        texts = list(map(wordings, collection.instructions))
        owners = np.repeat(np.arange(len(texts)), list(map(len, texts)))
        pairs.append(owners[equal_pairs(chain.from_iterable(texts))])
    return components(len(collection), pairs)


def _assign(sizes: Array, shares: list[float], seed: int) -> Array:
    """Return the split of each group. Large groups go first, so that small ones can even out the shares."""
    order = np.random.default_rng(seed).permutation(len(sizes))
    order = order[np.argsort(-sizes[order], kind="stable")]
    chosen = np.empty(len(sizes), int)
    filled = [0] * len(shares)
    for done, (group, size) in enumerate(zip(order.tolist(), sizes[order].tolist(), strict=True)):
        empty = [number for number, count in enumerate(filled) if not count]
        open_splits = empty if len(empty) == len(sizes) - done else range(len(shares))
        _, number = min(((filled[n] + size / 2) / shares[n], n) for n in open_splits)
        chosen[group] = number
        filled[number] += size
    return chosen
