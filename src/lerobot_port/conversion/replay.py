"""Reading a source again, to see that a dataset still follows from it."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import groupby, islice
from pathlib import Path

import av
import numpy as np

from lerobot_port import names
from lerobot_port.conversion.checks import source_columns, task_runs
from lerobot_port.conversion.opening import open_source
from lerobot_port.conversion.options import ConvertOptions
from lerobot_port.conversion.segments import SEGMENT, segment
from lerobot_port.dataset import language
from lerobot_port.dataset.reader import Dataset
from lerobot_port.dataset.records import StoredEpisode, entries_of
from lerobot_port.episode import Columns, Episode, Images, Rejected
from lerobot_port.errors import BadEpisode, DatasetError, OptionError
from lerobot_port.files import PathLike
from lerobot_port.meaning.catalogue import spec_files
from lerobot_port.progress import progress_bar
from lerobot_port.source import Shard, Source
from lerobot_port.spaces.choice import SpaceChoice
from lerobot_port.spaces.mapping import ActionMapping, map_rows, plan_mapping
from lerobot_port.video.codecs import MJPEG
from lerobot_port.video.decode import FrameFormat, FrameReader
from lerobot_port.video.depth import depth_codes
from lerobot_port.video.jpeg import is_jpeg
from lerobot_port.video.packets import Footage
from lerobot_port.video.streams import stored_packets
from lerobot_port.workers import advance, run_tasks
from lerobot_port.writing.blueprint import RENAME_CAMERA

_LEAST_PSNR = 20
"""Encoding leaves images far above this, and another episode's or camera's lie below it."""

Job = tuple[Shard, Sequence[StoredEpisode]]


@dataclass(frozen=True)
class _Replayer:
    dataset: Dataset
    source: Source
    mapping: ActionMapping
    images: Mapping[str, FrameFormat]

    def __call__(self, job: Job) -> list[str]:
        shard, entries = job
        dataset, problems = self.dataset, []
        number = dataset.files().number[entries[0].record.episode_index]
        table = dataset.block(number, [key for key in dataset.features if key not in dataset.cameras]).columns
        for entry, episode in zip(entries, self.source.read(shard, dataset.transform.fields, self.images), strict=True):
            try:
                if isinstance(episode, Rejected):
                    raise episode.error
                differing = ", ".join(self._differences(entry, entry.rows_of(table), episode))
            except av.FFmpegError as error:
                differing = f"the source, whose video cannot be decoded: {error.strerror}"
            except BadEpisode as error:
                differing = f"the source, where {error.detail}"
            if differing:
                problems.append(f"episode {entry.record.episode_index} differs in {differing}")
            advance()
        return problems

    def _differences(self, entry: StoredEpisode, stored: Columns, whole: Episode) -> Iterator[str]:
        if whole.sha256 != entry.record.source_sha256:
            yield "the hash of its source"
        start = entry.record.first_step - whole.first_step if SEGMENT in entry.record.flags else 0
        episode = segment(whole, slice(start, start + entry.record.length)) if SEGMENT in entry.record.flags else whole
        columns = source_columns(episode, self.dataset.transform.fields)
        columns = language.on_frame_times(columns, episode.columns.get("timestamp"), self.dataset.fps)
        keys = {self.source.cameras[name].key or "": _stored_key(self.dataset, name) for name in self.images}
        columns = language.with_cameras(columns, keys)
        mapped = map_rows(self.mapping, episode.columns, entry.record.invalid_rows)
        if episode.length != entry.record.length:
            yield "its length"
            return
        for key, rows in (columns | mapped).items():
            ours, theirs = stored[key].ravel(), rows.ravel()
            # Another machine's trigonometry may round the last bit otherwise; the source's values must be exact.
            if key in mapped and self.mapping.choice.space != "native":
                if not np.allclose(ours, theirs, rtol=3e-7, atol=1e-9):
                    yield key
            elif not np.array_equal(ours, theirs, equal_nan=rows.dtype.kind == "f"):
                yield key
        known, (tasks, counts) = self.dataset.tasks, task_runs(episode)
        if [known[index] for index in stored["task_index"]] != np.repeat(np.array(tasks, object), counts).tolist():
            yield "its task"
        for camera, image in self.images.items():
            key = _stored_key(self.dataset, camera)
            if key in entry.record.cameras and not self._looks_alike(entry, whole, start, camera, image):
                yield key

    def _looks_alike(self, entry: StoredEpisode, episode: Episode, start: int, camera: str, image: FrameFormat) -> bool:
        if camera not in episode.cameras:
            return False
        key, source = _stored_key(self.dataset, camera), episode.cameras[camera]
        footage = Footage.of(entry.clips[key])
        if footage.format.codec == MJPEG and isinstance(source, Images):
            files = list(islice(source.files, start, start + entry.record.length))
            pairs = zip(files, stored_packets(footage, range(entry.record.length)), strict=False)
            if len(files) < entry.record.length or any(is_jpeg(file) and file != bytes(ours) for file, ours in pairs):
                return False
            if all(map(is_jpeg, files)):
                return True
        steps = {0, entry.record.length // 2, entry.record.length - 1}
        frames = enumerate(FrameReader(image).frames(source, episode.length), -start)
        wanted = (frame for step, frame in frames if step in steps)
        stored = footage.decoded(sorted(steps))
        if image.depth:
            return np.array_equal([*map(depth_codes, wanted)], [*map(depth_codes, stored)])
        theirs, ours = (
            np.array([frame.to_ndarray(format="rgb24") for frame in own], np.float32)
            for own in (wanted, map(FrameReader(FrameFormat(*self.dataset.features[key].image_size)).conform, stored))
        )
        errors = np.square(ours - theirs).mean(axis=(1, 2, 3))
        return bool(errors.max() < 255**2 / 10 ** (_LEAST_PSNR / 10))


def replay(dataset: Dataset, src: PathLike | Source, workers: int | None, join: PathLike | Sequence[PathLike]) -> int:
    """Compare every value, task and copied JPEG file, and three frames of other clips. Return the episodes compared."""
    transform, described = dataset.transform, dataset.manifest.sources
    if len(described) > 1 or not transform.choice:
        raise OptionError(f"{dataset.root} joins several sources.", "Verify the datasets that were merged instead.")
    spec = dataset.specs[0]
    chosen = ConvertOptions(
        split=described[0].split,
        spec=spec.id if spec.id in spec_files() else None,
        cameras=None if dataset.cameras else "none",
        skip_damaged=True,  # Only the episodes that were kept are read.
        join=join,
    )
    source = replace(open_source(src, chosen, spec), spec=spec)
    if lacking := [name for name in transform.fields if name not in source.fields]:
        raise OptionError(
            f"{source.location} lacks {lacking[0]}, which {dataset.root} holds.",
            "Give the source, and the --join files, that it was converted from.",
        )
    mapping = plan_mapping(source.spec, transform.fields, SpaceChoice.recorded(transform.choice))
    replayer = _Replayer(dataset, source, mapping, _frame_formats(dataset, source))
    with progress_bar("Replaying", len(dataset), "episodes") as bar:
        results = run_tasks(replayer, list(_jobs(dataset, source)), workers, bar.update)
        problems = sorted(problem for _, found in results for problem in found)
    if problems:
        raise DatasetError(
            f"{dataset.root} does not follow from {source.location}: {'; '.join(problems[:8])} "
            f"({len(problems):,} episodes in all).",
            "Give the source, and the --join files, that it was converted from; if these are they, convert again.",
        )
    return len(dataset)


def _stored_key(dataset: Dataset, camera: str) -> str:
    """Return the key under which the dataset holds a camera of its source, or nothing if it was left out."""
    renamed = {
        step.arguments["camera"]: step.arguments["from"]
        for step in dataset.transform.steps
        if step.name == RENAME_CAMERA
    }
    return next((key for key in dataset.cameras if renamed.get(key, key) == names.camera_key(camera)), "")


def _frame_formats(dataset: Dataset, source: Source) -> dict[str, FrameFormat]:
    video = {(step.arguments.get("camera"), step.name): step.arguments for step in dataset.transform.steps}
    images = {}
    for name, camera in source.cameras.items():
        if key := _stored_key(dataset, name):
            size = video.get((key, "resize"), vars(camera))
            swapped = (key, "swap_red_and_blue") in video
            turned = video[key, "turn_upright"]["orientation"]["value"] if (key, "turn_upright") in video else None
            resized, depth = (key, "resize") in video, dataset.features[key].is_depth
            images[name] = FrameFormat(size["height"], size["width"], resized, swapped, turned, depth, size.get("fit"))
    return images


def _jobs(dataset: Dataset, source: Source) -> Iterator[Job]:
    """Yield runs of episodes that are neighbours both in a data file and in a shard."""
    entries = entries_of(dataset)
    wanted, shards = {entry.record.shard for entry in entries}, {}
    for shard in source.shards():
        shards[shard.name] = shard
        if wanted <= shards.keys():
            break

    places = {
        (shard.name, source.origin(shard, index).id): index
        for shard in map(shards.__getitem__, wanted & shards.keys())
        for index in range(shard.start, shard.stop)
    }

    def index_of(entry: StoredEpisode) -> int:
        """Find an episode by its id first, since episodes that were added to the source may have moved it."""
        return places.get((entry.record.shard, entry.record.source_id), entry.record.index)

    def run_of(entry: StoredEpisode) -> tuple[str, Path, int]:
        return entry.record.shard, entry.table, index_of(entry) - entry.record.episode_index

    for (name, *_), members in groupby(entries, run_of):
        run = list(members)
        start = index_of(run[0])
        if name not in shards or start + len(run) > shards[name].stop:
            raise OptionError(f"{source.location} lacks episodes of {name}.", "Give the source that was converted.")
        yield shards[name].cut(start, start + len(run)), run
