"""The state of a conversion on disk. A kill at any moment leaves one that the next run can take up.

.lerobot-port/run/settings.json   what is being converted, and how
                  parts/          one folder per finished unit
                  frozen.json     the units of a finalize that has begun, and must end before anything else
                  previous/       the finished dataset that this run updates, while it is taken apart
                  staging/        the dataset while it is written; renamed to ready/ when whole
"""

import secrets
import shutil
from collections import Counter
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from itertools import compress
from pathlib import Path

from lerobot_port import names
from lerobot_port.allocator import without_garbage_collection
from lerobot_port.conversion.finished import FinishedDataset, parts_of
from lerobot_port.conversion.opening import source_rights_of
from lerobot_port.conversion.parts import DRAFT, UnitOutput, read_index, read_part
from lerobot_port.conversion.plan import ConversionPlan
from lerobot_port.conversion.units import RECEIPT, RunSettings, Unit, UnitRecord, WorkUnits, require_same, settings_of
from lerobot_port.dataset.reader import Dataset
from lerobot_port.dataset.receipts import QuarantineLine, SourceRecord
from lerobot_port.documents import from_json, read_json, to_json
from lerobot_port.errors import OptionError, RunError
from lerobot_port.files import json_sha256, write_json
from lerobot_port.resources import available_cores
from lerobot_port.writing.card import CARD, keep_additions
from lerobot_port.writing.finalize import finalize
from lerobot_port.writing.receipts import History, write_quarantine
from lerobot_port.writing.sidecars import Sidecars
from lerobot_port.writing.workspace import discard, publish


@dataclass(frozen=True)
class _Frozen:
    units: Sequence[UnitRecord]
    updating: bool  # Whether the folder holds a finished dataset already.


class ConversionRun:
    """With `prune` it may drop episodes of a finished dataset, and with `repair` write its altered files again."""

    def __init__(self, out: Path, plan: ConversionPlan, prune: bool, repair: bool) -> None:
        self.out, self.plan = out, plan
        self.settings = settings_of(plan)
        self.folder = out / names.WORK / "run"
        self.parts = self.folder / "parts"
        self._frozen = self.folder / "frozen.json"
        self._prune, self._repair = prune, repair
        self._finished: FinishedDataset | None = None

    @property
    def finalizing(self) -> bool:
        return self._frozen.exists()

    def begin(self, units: Sequence[Unit], alone: bool) -> None:
        """Check the folder and set up the work area. If no other rank can be running, remove half-written files."""
        if not self.finalizing:
            hashed = alone or self._repair
            self._finished = FinishedDataset.at(self.out, self.settings, hashed, self._repair)
            if self._finished and not self._prune and (lost := self._finished.unlisted(self.plan.source, units)):
                raise self._finished.refusal(lost)
        if alone:
            work = self.folder.parent
            for left in (work / "trash", *work.glob(f"*{DRAFT}"), *self.parts.glob(f"*{DRAFT}")):
                shutil.rmtree(left, ignore_errors=True)
            if not (self.finalizing or any(self.parts.glob("*"))):  # There is no work whose settings must be kept.
                discard(self.folder)
        if not self.folder.exists():
            self._create()
        stored = self.folder / "settings.json"
        require_same(self.out, from_json(read_json(stored), RunSettings, str(stored)), self.settings)

    def _create(self) -> None:
        """Of ranks that start together, the first to rename its folder into place decides the settings."""
        draft = self.folder.with_name(secrets.token_hex(4) + DRAFT)
        (draft / self.parts.name).mkdir(parents=True)
        write_json(draft / "settings.json", to_json(self.settings))
        try:
            draft.rename(self.folder)
        except OSError:
            if not self.folder.exists():
                raise
            shutil.rmtree(draft)

    def missing(self, units: Sequence[Unit]) -> list[Unit]:
        """Return the units that have no intact part, in the finished dataset or in the work area."""
        done = set(self._finished.keys).difference(self._finished.damaged) if self._finished else set()
        folders = [folder for unit in units if (folder := self.parts / unit.key).exists()]
        with ThreadPoolExecutor(available_cores()) as pool:
            intact = set(compress(folders, pool.map(read_index, folders)))
        for folder in set(folders) - intact:
            shutil.rmtree(folder)
        return [unit for unit in units if unit.key not in done and self.parts / unit.key not in intact]

    @without_garbage_collection()
    def finish(self, units: Sequence[Unit], workers: int | None, max_quarantined: float) -> None:
        finished = self._finished
        if finished and not finished.altered and finished.keys == [unit.key for unit in units]:
            discard(self.folder)
            return
        parts = self._parts([unit.key for unit in units], self.out if finished else None)
        if finished and not self._prune and (lost := finished.lost(parts)):
            held = set(finished.dataset.provenance["source_id"].to_pylist())
            if all(entry.record.source_id in held for part in parts for entry in part.entries):
                discard(self.folder)  # This run has done no work that is worth keeping for the next.
            raise finished.refusal(lost)
        self._require_enough(parts, max_quarantined)
        records = [
            UnitRecord(u.key, u.shard.name, u.shard.start, u.shard.stop, len(p.entries), len(p.quarantine), p.filtered)
            for u, p in zip(units, parts, strict=True)
        ]
        write_json(self._frozen, to_json(_Frozen(records, updating=bool(finished))))
        if finished:
            parts.clear()  # Their files are about to move.
        self.complete(workers, parts)

    def complete(self, workers: int | None, parts: Sequence[UnitOutput] = ()) -> None:
        """Finish a finalize that has begun. Each step can safely be done again."""
        frozen = from_json(read_json(self._frozen), _Frozen, str(self._frozen))
        previous, staging, ready = (self.folder / name for name in ("previous", "staging", "ready"))
        if not ready.exists():
            if frozen.updating and not staging.exists():
                self._retire(previous)
            staging.mkdir(exist_ok=True)
            for draft in list(staging.rglob(".*.tmp")):
                draft.unlink()
            parts = parts or self._parts([unit.key for unit in frozen.units], previous if frozen.updating else None)
            entries = [entry for part in parts for entry in part.entries]
            known = {path: file for part in parts for path, file in part.files.items()}
            history = self._history(frozen.units, parts)
            sidecars = [Sidecars.of_source(Dataset(source.location))] if (source := self.plan.source).is_dataset else []
            sidecars += [Sidecars.of_updated(Dataset(previous), self.out)] if frozen.updating else []
            finalize(staging, self.plan.blueprint, history, entries, workers, known, consume=True, sidecars=sidecars)
            if frozen.updating:
                keep_additions(self.out / CARD, Dataset(previous), Dataset(staging))
            staging.rename(ready)
        publish(ready, self.out)
        discard(self.folder, workers)

    def _retire(self, previous: Path) -> None:
        shutil.copytree(self.out / "receipts", previous / "receipts", dirs_exist_ok=True)
        for name in ("meta", "data", "videos"):
            if (self.out / name).exists():
                (self.out / name).rename(previous / name)

    def _parts(self, keys: Sequence[str], previous: Path | None) -> list[UnitOutput]:
        reused = parts_of(Dataset(previous)) if previous else {}
        return [read_part(self.parts / key) if (self.parts / key).exists() else reused[key] for key in keys]

    def _require_enough(self, parts: Sequence[UnitOutput], max_quarantined: float) -> None:
        quarantine = [line for part in parts for line in part.quarantine]
        kept, filtered = sum(len(part.entries) for part in parts), sum(len(part.filtered) for part in parts)
        read = kept + filtered + len(quarantine)
        if kept and len(quarantine) <= max_quarantined * read:
            return
        if not quarantine:
            discard(self.folder)
            raise OptionError(f"All {read:,} episodes were filtered out by their outcome.", "Pass --outcome all.")
        listing, first = self.folder / "quarantine.jsonl", quarantine[0]
        write_quarantine(listing, quarantine)
        accept = (
            " With other options, name a new folder. To keep the rest, rerun with --max-quarantined 1." if kept else ""
        )
        if not kept:  # There is no work to protect, so other options may be tried in this folder.
            discard(self.parts)
        raise RunError(too_many_quarantined(quarantine, read, f"; {listing} lists them"), first.remedy + accept)

    def _history(self, units: Sequence[UnitRecord], parts: Sequence[UnitOutput]) -> History:
        history = history_of(self.plan, self.settings, parts)
        return replace(history, receipts={RECEIPT: WorkUnits(settings=self.settings, units=units)})


def history_of(plan: ConversionPlan, settings: RunSettings, parts: Sequence[UnitOutput]) -> History:
    source = plan.source
    digest = json_sha256([entry.record.source_sha256 for part in parts for entry in part.entries])
    spec, others = source.spec, [split for split in source.splits if split != source.split]
    rights = source_rights_of(source, plan.options)
    record = SourceRecord(
        spec.id, spec.title, source.split, others, source.location.public, source.release, digest, rights
    )
    filtered = sum(len(part.filtered) for part in parts)
    return History(
        "convert",
        settings.options,
        inputs=[digest],
        sources=[record],
        quarantine=[line for part in parts for line in part.quarantine],
        filtered={"outcome": filtered} if filtered else {},
    )


def too_many_quarantined(quarantine: Sequence[QuarantineLine], read: int, listed: str = "") -> str:
    reasons = ", ".join(f"{n:,} {why}" for why, n in Counter(line.reason for line in quarantine).most_common())
    return (
        f"{len(quarantine):,} of {read:,} episodes were quarantined ({reasons}){listed}. "
        f"The first is {quarantine[0].source_id}: {quarantine[0].detail}."
    )
