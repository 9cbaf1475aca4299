"""Writing the receipts that every dataset carries, and cleaning older ones for publication."""

import hashlib
import json
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

import av
import numpy as np
import pyarrow as pa

from lerobot_port import names
from lerobot_port.dataset.reader import Dataset
from lerobot_port.dataset.receipts import (
    Counts,
    FileHash,
    LineageStep,
    Manifest,
    QuarantineLine,
    Registry,
    SourceRecord,
    Tool,
    dataset_id,
)
from lerobot_port.dataset.records import EpisodeRecord, write_records
from lerobot_port.documents import parse_json, to_json
from lerobot_port.errors import RESTORE
from lerobot_port.files import Json, atomic, write_json, write_text
from lerobot_port.meaning.rights import strictest
from lerobot_port.redaction import publishable
from lerobot_port.version import __version__
from lerobot_port.writing.blueprint import Blueprint

MANIFEST = names.receipt("dataset_manifest")


@dataclass(frozen=True)
class History:
    """Where a dataset's episodes came from, and what was left out on the way."""

    operation: str
    arguments: Json
    inputs: Sequence[str]  # hashes of sources, or ids of datasets
    sources: Sequence[SourceRecord]
    ancestors: Sequence[LineageStep] = ()
    quarantine: Sequence[QuarantineLine] = ()
    filtered: Mapping[str, int] = field(default_factory=dict)
    receipts: Mapping[str, object] = field(default_factory=dict)  # further ones, by name


def write_quarantine(path: Path, quarantine: Sequence[QuarantineLine]) -> None:
    write_text(path, "".join(json.dumps(publishable(vars(line))) + "\n" for line in quarantine))


def write_receipts(
    root: Path,
    blueprint: Blueprint,
    history: History,
    records: Sequence[EpisodeRecord],
    flags: Sequence[Sequence[str]],
    files: Mapping[str, FileHash],
    measurements: Mapping[str, Json],
) -> None:
    """`flags` are each episode's final ones. `files` are all under data/, videos/ and meta/.

    Receipts get published, so each passes through `publishable`.
    """
    identity = dataset_id(files)
    with atomic(root / names.PROVENANCE) as draft:
        write_records(draft, records, flags)
    write_quarantine(root / names.QUARANTINE, history.quarantine)
    transform = replace(blueprint.transform, code_version=__version__, measurements=measurements)
    transform = replace(transform, input_sha256=history.inputs, output_sha256=identity)
    receipts = {"schema_registry": _registry(blueprint), "transform_receipt": transform, **history.receipts}
    for name, receipt in receipts.items():
        write_json(root / names.receipt(name), publishable(to_json(receipt)))
    written = [names.PROVENANCE, names.QUARANTINE, *map(names.receipt, receipts)]

    quarantined, filtered = len(history.quarantine), sum(history.filtered.values())
    manifest = Manifest(
        id=identity,
        tool=Tool("lerobot-port", __version__, {library.__name__: library.__version__ for library in (av, np, pa)}),
        counts=Counts(
            read=len(records) + quarantined + filtered,
            kept=len(records),
            quarantined=quarantined,
            filtered=filtered,
            frames=sum(record.length for record in records),
            quarantined_by_reason=Counter(line.reason for line in history.quarantine),
            filtered_by_reason=history.filtered,
            flags=Counter(flag for own in flags for flag in own),
        ),
        sources=history.sources,
        rights=strictest([source.rights for source in history.sources]),
        lineage=[*history.ancestors, LineageStep(identity, history.operation, history.arguments, history.inputs)],
        files=dict(sorted({**files, **{name: FileHash.of(root / name) for name in written}}.items())),
    )
    write_json(root / MANIFEST, publishable(to_json(manifest)))


def _registry(blueprint: Blueprint) -> Registry:
    unknown = (claim for claim in blueprint.claims if claim.evidence == "unknown")
    texts = dict.fromkeys(f"{' '.join(filter(None, (each.feature, each.part)))}: {each.claim}" for each in unknown)
    return Registry(specs=[spec.document for spec in blueprint.specs], claims=blueprint.claims, unknowns=list(texts))


def cleaned_receipts(dataset: Dataset, replaced: Mapping[str, bytes] | None = None) -> dict[str, str]:
    """Return the publishable text of each receipt that needs cleaning, by path. The folder is not changed.

    Receipts of release 0.1.0 may hold paths and ids that the user typed.
    The manifest among them lists the others' new hashes, so a copy that takes them all verifies, with the same id.
    It also lists the files that are `replaced` in that copy, and has the rights of `dataset.manifest`.
    """
    original = dataset.receipt("dataset_manifest")  # It stays JSON, so that every other key is kept as it is.
    texts, listed = {}, dict(original["files"])
    listed |= {
        name: {"sha256": hashlib.sha256(data).hexdigest(), "size": len(data)} for name, data in (replaced or {}).items()
    }
    stated = dataset.manifest.sources != dataset.parsed_receipt("dataset_manifest", Manifest).sources
    rights = to_json({"sources": dataset.manifest.sources, "rights": dataset.manifest.rights}) if stated else {}
    for name in listed:
        if name.startswith("receipts/") and name.endswith(".json"):
            stored = parse_json((place := dataset.location / name).read_bytes(), str(place), RESTORE)
            if (clean := publishable(stored)) != stored:
                texts[name] = json.dumps(clean, indent=2) + "\n"
                listed[name] = {"sha256": hashlib.sha256(texts[name].encode()).hexdigest(), "size": len(texts[name])}
    if (manifest := publishable(original | rights | {"files": listed})) != original:
        texts[MANIFEST] = json.dumps(manifest, indent=2) + "\n"
    return texts
