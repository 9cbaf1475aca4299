"""A dataset's meaning and history in words, as the card and the report both give them."""

from collections.abc import Mapping
from dataclasses import dataclass
from math import prod
from typing import NamedTuple

import numpy as np

from lerobot_port import names
from lerobot_port.advice import some
from lerobot_port.dataset.flags import KNOWN
from lerobot_port.dataset.reader import Dataset
from lerobot_port.dataset.receipts import TransformReceipt
from lerobot_port.files import Json
from lerobot_port.meaning.recorded import RecordedClaim, TransformStep
from lerobot_port.meaning.rights import TERMS, Rights
from lerobot_port.meaning.spec import UNKNOWN
from lerobot_port.meaning.vectors import VectorPart

VECTORS = (names.ACTION, names.STATE)


@dataclass(frozen=True)
class DescribedDimension:
    index: int
    name: str
    stats: dict[str, float]


class DescribedPart(NamedTuple):
    part: VectorPart
    dimensions: list[DescribedDimension]
    evidence: Mapping[str, RecordedClaim]  # It is by the claim's name, and empty for a dataset without receipts.


def title(dataset: Dataset) -> str:
    """Name the dataset after its sources, saying where data only shares the format of a published release."""
    if not dataset.has_receipt():
        return dataset.root.resolve().name
    titles = (
        f"Data in the format of {source.title}"
        if not source.release and any(record.is_release for record in source.rights.records)
        else source.title
        for source in dataset.manifest.sources
    )
    return " + ".join(dict.fromkeys(titles))


def meanings(dataset: Dataset, statistics: Json) -> dict[str, list[DescribedPart]]:
    """Describe the parts of the action and of the state. `statistics` has the form of meta/stats.json."""
    claims = dataset.registry.claims if dataset.has_receipt() else []
    described = {}
    for key in filter(dataset.features.__contains__, VECTORS):
        feature = dataset.features[key]
        width = prod(feature.shape)
        labels = feature.names if feature.names and len(feature.names) == width else map(str, range(width))
        stats = {name: np.ravel(values).tolist() for name, values in statistics.get(key, {}).items() if name != "count"}
        dimensions = [
            DescribedDimension(index, label, {name: values[index] for name, values in stats.items()})
            for index, label in enumerate(labels)
        ]
        described[key] = [
            DescribedPart(
                part,
                dimensions[part.values],
                {claim.claim: claim for claim in claims if (claim.feature, claim.part) == (key, part.name)},
            )
            for part in feature.semantics.parts or [VectorPart("all values", 0, width, {"quantity": UNKNOWN})]
        ]
    return described


def terms(rights: Rights) -> dict[str, list[str]]:
    """Lay the rights out as a table, with a row for each term and a column for each asset."""
    return {term: [getattr(asset, term) for asset in rights.assets.values()] for term in ("licence", *TERMS)}


def change(step: TransformStep) -> str:
    """Say what a step of the conversion did."""
    return step.arguments.get("rule") or options(step.arguments)


def changes_and_rules(dataset: Dataset) -> tuple[list[tuple[TransformStep, str | None]], list[TransformStep]]:
    """Return the steps that changed this data, each with the flag of its episodes, and the reader's other rules.

    A receipt lists every rule of the reader. One that would have left a flag, and left none, is in neither list.
    """
    flags = {said.rule: flag for flag, said in KNOWN.items()}
    changes, rules = [], []
    for step in dataset.transform.steps:
        flag = flags.get(step.name) if step.stage == "read" else None
        if step.name == "read" or (flag and not dataset.manifest.counts.flags.get(flag)):
            continue
        if flag or step.lossy or step.stage != "read":
            changes.append((step, flag))
        else:
            rules.append(step)
    return changes, rules


def dropped(transform: TransformReceipt) -> dict[str, str]:
    """List the fields that were left out, by reason."""
    fields: dict[str, list[str]] = {}
    for field, reason in transform.dropped.items():
        fields.setdefault(reason, []).append(field)
    return {reason: some(each, 6) for reason, each in fields.items()}


def options(arguments: Json) -> str:
    """Put the arguments that were given on one line."""
    return in_words({name: value for name, value in arguments.items() if value not in (None, [], {})})


def in_words(value: object) -> str:
    """Put a JSON value on one line, without quotes or braces."""
    if isinstance(value, dict):
        return ", ".join(f"{key}={_nested(each)}" for key, each in value.items())
    if isinstance(value, list):
        return ", ".join(map(_nested, value))
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, float):
        return f"{value:,.0f}" if abs(value) >= 1e4 else f"{value:.4g}"
    return "none" if value is None else str(value)


def _nested(value: object) -> str:
    return f"({in_words(value)})" if isinstance(value, dict | list) else in_words(value)


def duration(dataset: Dataset) -> str:
    seconds = int(dataset.lengths.sum()) / dataset.rate_hz
    if seconds >= 3600:
        return f"{seconds / 3600:,.1f} h"
    return f"{seconds / 60:.1f} min" if seconds >= 120 else f"{seconds:.1f} s"
