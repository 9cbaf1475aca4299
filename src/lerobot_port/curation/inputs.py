"""The datasets that a command derives from. Of one without receipts, the episodes needed are converted on the way."""

import glob
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import groupby
from pathlib import Path
from tempfile import mkdtemp

from lerobot_port import names
from lerobot_port.conversion.executors import run_here
from lerobot_port.conversion.opening import open_source
from lerobot_port.conversion.options import ConvertOptions, camera_keys
from lerobot_port.conversion.parts import UnitOutput, read_part
from lerobot_port.conversion.plan import ConversionPlan, make_plan
from lerobot_port.conversion.run import history_of, too_many_quarantined
from lerobot_port.conversion.tuning import tuned
from lerobot_port.conversion.units import Unit, list_units, settings_of
from lerobot_port.dataset.reader import Dataset
from lerobot_port.dataset.receipts import LineageStep
from lerobot_port.episode import Array
from lerobot_port.errors import RunError
from lerobot_port.files import PathLike, json_sha256
from lerobot_port.meaning.vectors import Feature
from lerobot_port.progress import progress_bar
from lerobot_port.source import Source
from lerobot_port.video.codecs import video_info
from lerobot_port.writing.blueprint import Blueprint
from lerobot_port.writing.derive import EpisodeSet
from lerobot_port.writing.sidecars import Sidecars
from lerobot_port.writing.workspace import CONVERTED, require_outside


@dataclass(frozen=True)
class Input:
    dataset: Dataset
    cameras: Mapping[str, Feature]  # Once it is `planned`, they are described as they will be stored.
    source: Source | None = None  # It is given if the dataset has no receipts, or lies elsewhere.
    options: ConvertOptions = field(default_factory=ConvertOptions)
    names: Mapping[str, str] = field(default_factory=dict)  # the source's name for each camera
    plan: ConversionPlan | None = None

    @classmethod
    def open_all(
        cls, paths: Sequence[PathLike], out: PathLike, skip_frame_check: bool, options: ConvertOptions | None = None
    ) -> list["Input"]:
        datasets = list(map(Dataset, paths))
        require_outside(out, *(dataset.root for dataset in datasets))
        options = replace(options or ConvertOptions(), split="all", outcome="all", skip_frame_check=skip_frame_check)
        return [cls._of(dataset, path, options) for dataset, path in zip(datasets, paths, strict=True)]

    @classmethod
    def _of(cls, dataset: Dataset, path: PathLike, options: ConvertOptions) -> "Input":
        if dataset.has_receipt() and dataset.location.local:
            return cls(dataset, {key: dataset.features[key] for key in dataset.cameras})
        source = open_source(dataset.location.local or path, options)
        named = {key: name for name, key in camera_keys(source, list(source.cameras), options).items()}
        return cls(dataset, dict.fromkeys(named, Feature("video")), source, options, named)

    @property
    def fps(self) -> int:
        return self.source.spec.fps if self.source else self.dataset.fps

    def own_key(self, key: str) -> str:
        """Return a camera's key in the dataset itself, which differs only where that cannot name a folder."""
        name = self.names.get(key, key)
        return next((own for own in (key, names.CAMERA_PREFIX + name) if own in self.dataset.features), name)

    def planned(self, cameras: Collection[str], codecs: Mapping[str, str] | None = None) -> "Input":
        """Plan its conversion, if it needs one, with these cameras. Those in `codecs` must end in that codec."""
        if not self.source:
            return self
        chosen = [self.names[key] for key in cameras]
        self.source.check_cameras(chosen)
        asked = None if len(chosen) == len(self.names) else [*map(glob.escape, chosen)] or ["none"]
        codecs = {self.names[key]: codec for key, codec in (codecs or {}).items()}
        plan = make_plan(self.source, replace(self.options, cameras=asked), codecs)
        described = {
            key: replace(camera, info=camera.info or {"video.codec": plan.codec(self.names[key])})
            for key, camera in plan.blueprint.cameras.items()
        }
        return replace(self, cameras={**self.cameras, **described}, plan=plan)

    def store(
        self,
        staging: Path,
        cameras: Mapping[str, str],
        has_video: bool,
        needed: Array | None,
        max_quarantined: float,
        workers: int | None,
    ) -> EpisodeSet:
        """Return its episodes, with the cameras under these new keys. If it is converted, only those `needed` are."""
        if plan := self.plan or self.planned(cameras).plan:
            stored = self._convert(plan, staging.with_name(CONVERTED), needed, max_quarantined, workers)
        else:
            stored = EpisodeSet.of(self.dataset)
        unchanged = cameras == {key: key for key in stored.blueprint.cameras} and has_video == bool(cameras)
        return stored if unchanged else stored.with_cameras(cameras, has_video)

    def _convert(
        self, plan: ConversionPlan, work: Path, needed: Array | None, max_quarantined: float, workers: int | None
    ) -> EpisodeSet:
        """Run the conversion's units. Their parts go straight into the output, so no file is written twice."""
        plan = tuned(plan)
        settings = settings_of(plan)
        units = list_units(plan.source, None, settings)
        if needed is not None:
            units = list(_cut(plan.source, units, set(self.dataset.numbers[needed].tolist())))
        work.mkdir(exist_ok=True)
        folder, read = Path(mkdtemp(dir=work)), sum(unit.shard.count for unit in units)
        with progress_bar("Converting", read, "episodes") as bar:
            run_here(plan, folder, sorted(units, key=lambda unit: -unit.shard.size), workers, bar.update)
        parts = [read_part(folder / unit.key) for unit in units]
        history = history_of(plan, settings, parts)
        if (lost := len(history.quarantine)) == read or lost > max_quarantined * read:
            accept = " To keep the rest, rerun with --max-quarantined 1." if lost < read else ""
            raise RunError(too_many_quarantined(history.quarantine, read), history.quarantine[0].remedy + accept)
        entries = [entry for part in parts for entry in part.entries]
        identity = json_sha256([settings.options, plan.source.spec.document, history.inputs])
        return EpisodeSet(
            id=identity,
            blueprint=_with_formats(plan, parts),
            entries=entries,
            sources=history.sources,
            lineage=[LineageStep(identity, history.operation, history.arguments, history.inputs)],
            quarantine=history.quarantine,
            filtered=history.filtered,
            files={path: file for part in parts for path, file in part.files.items()},
            sidecars=Sidecars.of_source(self.dataset, entries),
            temporary=True,
            not_selected=len(self.dataset) - read,
        )


def _cut(source: Source, units: Sequence[Unit], numbers: Collection[int]) -> Iterator[Unit]:
    """Yield a unit for each run of the episodes with these numbers."""
    for unit in units:
        indices = range(unit.shard.start, unit.shard.stop)
        wanted = {index for index in indices if source.origin(unit.shard, index).record in numbers}
        for run in (list(run) for kept, run in groupby(indices, wanted.__contains__) if kept):
            yield Unit(unit.shard.cut(run[0], run[-1] + 1), f"{unit.key}-{run[0]}")


def _with_formats(plan: ConversionPlan, parts: Sequence[UnitOutput]) -> Blueprint:
    """Describe every camera's stream, so that it stays a feature of a subset in which it is black throughout."""
    blueprint, formats = plan.blueprint, {plan.keys[name]: plan.codec(name) for name in plan.images}
    for part in reversed(parts):
        for entry in reversed(part.entries):
            formats.update(zip(entry.record.cameras, entry.record.formats, strict=True))
    cameras = {
        key: replace(camera, info=camera.info or video_info(formats[key], *camera.image_size, blueprint.fps))
        for key, camera in blueprint.cameras.items()
    }
    return replace(blueprint, cameras=cameras)
