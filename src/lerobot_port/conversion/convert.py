"""The conversion of one source: plan, run the units that have no part yet, finalize."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from typing import cast

from lerobot_port import names
from lerobot_port.conversion.executors import EXECUTORS, UnitBatch
from lerobot_port.conversion.opening import open_source
from lerobot_port.conversion.options import ConvertOptions, require_one_of
from lerobot_port.conversion.plan import make_plan
from lerobot_port.conversion.run import ConversionRun
from lerobot_port.conversion.shared_units import forget_units, shared_units
from lerobot_port.conversion.tuning import formats_used, tuned
from lerobot_port.conversion.units import RECEIPT, WorkUnits, list_units
from lerobot_port.dataset.reader import Dataset
from lerobot_port.errors import MAX_QUARANTINED, OptionError, RunError
from lerobot_port.files import PathLike, absolute, json_sha256
from lerobot_port.progress import progress_bar
from lerobot_port.source import Source
from lerobot_port.writing.summary import DatasetSummary, summary_of
from lerobot_port.writing.workspace import locked, require_empty, require_outside


class SourceResult(DatasetSummary):
    """One rank of several writes no dataset, so its result has only `out`, `finished` and the two counts of units."""

    finished: bool
    units: int
    units_converted: int  # The others were done by an earlier run.
    unmatched_annotations: list[str]  # The episodes of `annotations` that the source lacks.
    advice: list[str]


@dataclass(frozen=True, kw_only=True)
class RunOptions:
    """The options that decide how the work is done, and may change from one run to the next."""

    prune: bool = False
    repair: bool = False
    max_quarantined: float = MAX_QUARANTINED
    workers: int | None = None
    executor: str = "local"
    rank: int | None = None
    world_size: int | None = None
    finalize: bool = False

    def __post_init__(self) -> None:
        require_one_of("executor", self.executor, EXECUTORS)
        is_share = self.rank in range(self.world_size or 0) and not self.finalize
        if (self.rank, self.world_size) != (None, None) and not is_share:
            raise OptionError(
                "--rank must be from 0 to --world-size minus 1, and cannot be given with --finalize.",
                "Give both to each job of the array, and neither to the last one, which has --finalize.",
            )


class Conversion:
    """Within `begun`, run its `batch`, and then `finish` it.

    Making one reads only metadata, and writes nothing but the list of units that ranks share.
    """

    batch: UnitBatch

    def __init__(self, source: Source, out: PathLike, options: ConvertOptions, running: RunOptions) -> None:
        self.root, self._running = absolute(out), running
        source.check_cameras(())  # A source that no spec describes says so before its rate is asked for.
        self.plan = make_plan(source, options)
        source.check_cameras(self.plan.images)
        require_outside(out, *filter(None, [source.location.local]))
        self._run = ConversionRun(self.root, self.plan, running.prune, running.repair)
        finished = (self.root / names.receipt(RECEIPT)).exists() and (self.root / names.INFO).exists()
        if not (self._run.folder.exists() or finished):
            require_empty(self.root)
        listed = partial(list_units, source, options.limit, self._run.settings)
        key = json_sha256([vars(self._run.settings), options.skip_damaged])
        self.units = listed() if running.rank is None else shared_units(self.root, source, key, listed)
        self.share = self.units[running.rank :: running.world_size]

    @contextmanager
    def begun(self) -> Iterator[None]:
        run, rank = self._run, self._running.rank
        with locked(self.root, rank):
            if rank is None:
                forget_units(self.root)
            run.begin(self.units, alone=rank is None)
            self.plan = run.plan = tuned(self.plan, formats_used(self.root, run.parts))
            if run.finalizing:
                if rank is not None:
                    raise RunError(f"Every unit of {self.root} is done.", "Rerun with --finalize in place of --rank.")
                run.complete(self._running.workers)
                run.begin(self.units, alone=True)
            missing = run.missing(self.share)
            if self._running.finalize and missing:
                raise RunError(
                    f"{len(missing):,} of {len(self.units):,} units have not been converted.",
                    "Rerun the ranks that failed, or leave out --finalize to convert them here.",
                )
            self.batch = UnitBatch(self.plan, run.parts, missing)
            yield

    def finish(self) -> SourceResult:
        if self.batch.error:
            forget_units(self.root)  # The source may be repaired before the next attempt.
            raise self.batch.error
        alone = self._running.rank is None
        counts = {"units": len(self.share), "units_converted": len(self.batch.units)}
        work = {"out": str(self.root), "finished": alone, **counts}
        if not alone:
            return cast(SourceResult, work)
        self._run.finish(self.units, self._running.workers, self._running.max_quarantined)
        dataset = Dataset(self.root)
        unmatched = self.plan.annotator.unmatched(_ids_read(dataset)) if self.plan.options.annotations else []
        notes = {"unmatched_annotations": unmatched, "advice": self.plan.advice}
        return cast(SourceResult, {**summary_of(dataset), **work, **notes})


def run_together(conversions: Sequence[Conversion], running: RunOptions) -> None:
    """Run the missing units of conversions that have begun, in one pool or cluster."""
    batches = [each.batch for each in conversions if each.batch.units]
    total = sum(unit.shard.count for each in conversions for unit in each.share)
    left = sum(unit.shard.count for batch in batches for unit in batch.units)
    with progress_bar("Converting", total, "episodes", total - left) as bar:
        if batches:
            EXECUTORS[running.executor](batches, running.workers, bar.update)


def convert_source(src: PathLike | Source, out: PathLike, options: ConvertOptions, running: RunOptions) -> SourceResult:
    conversion = Conversion(open_source(src, options), out, options, running)
    with conversion.begun():
        run_together([conversion], running)
        return conversion.finish()


def _ids_read(dataset: Dataset) -> list[str]:
    ids = [*dataset.provenance["source_id"].to_pylist(), *(line.source_id for line in dataset.quarantined)]
    return ids + [name for unit in dataset.parsed_receipt(RECEIPT, WorkUnits).units for name in unit.filtered]
