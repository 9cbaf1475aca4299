"""The finished dataset that a rerun finds in its folder, and what must hold before it may be updated."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path

from lerobot_port import names
from lerobot_port.advice import some
from lerobot_port.conversion.parts import UnitOutput
from lerobot_port.conversion.units import RECEIPT, RunSettings, Unit, WorkUnits, require_same
from lerobot_port.dataset.integrity import EVERYTHING, check_files
from lerobot_port.dataset.reader import Dataset
from lerobot_port.dataset.records import EpisodeRecord, entries_of, read_records
from lerobot_port.errors import OutputError
from lerobot_port.source import Source


@dataclass(frozen=True)
class FinishedDataset:
    dataset: Dataset
    keys: Sequence[str]  # of its units, in order
    altered: Collection[str]  # files that are to be written again
    damaged: Collection[str]  # the keys of the units that have an episode in one of them

    @classmethod
    def at(cls, out: Path, settings: RunSettings, hashed: bool, repair: bool) -> "FinishedDataset | None":
        """Return the dataset in `out`, if any. It must have these settings, and its sizes or hashes must match."""
        if not (out / names.INFO).exists():
            return None
        dataset = Dataset(out)
        receipt = dataset.parsed_receipt(RECEIPT, WorkUnits)
        require_same(out, receipt.settings, settings)
        changed = check_files(dataset, EVERYTHING if hashed else (), repair)
        paths = {dataset.root / name for name in changed}
        parts = parts_of(dataset) if changed else {}
        damaged = {key for key, part in parts.items() if not paths.isdisjoint(part.files)}
        return cls(dataset, [unit.key for unit in receipt.units], changed, damaged)

    def unlisted(self, source: Source, units: Iterable[Unit]) -> dict[str, str]:
        """Return the episodes that the source's listing alone shows to be lost, each with the cause."""
        listed = {source.origin(u.shard, index).id for u in units for index in range(u.shard.start, u.shard.stop)}
        held = self.dataset.provenance["source_id"].to_pylist()
        if listed.isdisjoint(held):  # The source may name its episodes only as it reads them.
            return {}
        return dict.fromkeys((name for name in held if name not in listed), "")

    def lost(self, parts: Sequence[UnitOutput]) -> dict[str, str]:
        """Return the episodes that a dataset of `parts` would lack, each with the cause."""
        kept = {_identity(entry.record) for part in parts for entry in part.entries}
        causes = {line.source_id: line.detail for part in parts for line in part.quarantine}
        causes |= {name: "its outcome has changed" for part in parts for name in part.filtered}
        held = read_records(self.dataset.root / names.PROVENANCE)
        return {record.source_id: causes.get(record.source_id, "") for record in held if _identity(record) not in kept}

    def refusal(self, lost: Mapping[str, str]) -> OutputError:
        named = [f"{name} ({cause})" if cause else name for name, cause in lost.items()]
        return OutputError(
            f"{self.dataset.root} holds episodes that the source no longer has, or no longer gives whole, so this run "
            f"would lose them: {some(named, 5)}. The dataset was not changed.",
            "Restore them in the source, or name a new folder. To drop them from the dataset, rerun with --prune.",
        )


def _identity(record: EpisodeRecord) -> str:
    """An id that is only a position in a file passes to another episode when the file is rewritten; a hash does not."""
    positional = record.source_id == f"{record.source_file}#{record.source_record}"
    return record.source_sha256 if positional else record.source_id


def parts_of(dataset: Dataset) -> dict[str, UnitOutput]:
    """Return what each unit gave to a finished conversion, by the unit's key."""
    entries, quarantine, parts = iter(entries_of(dataset)), iter(dataset.quarantined), {}
    described = {dataset.root / name: file for name, file in dataset.manifest.files.items()}
    for unit in dataset.parsed_receipt(RECEIPT, WorkUnits).units:
        kept = [replace(entry, batch=unit.key) for entry in islice(entries, unit.kept)]
        paths = {entry.table for entry in kept} | {clip.path for entry in kept for clip in entry.clips.values()}
        lines = list(islice(quarantine, unit.quarantined))
        parts[unit.key] = UnitOutput(kept, lines, unit.filtered, {path: described[path] for path in paths})
    return parts
