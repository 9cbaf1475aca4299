"""The part of a plan that needs a look at the images: each camera's encoder settings, and which are JPEG files.

It depends on the source's first episodes alone, so every rank finds the same, whatever --limit is.
"""

import signal
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from functools import partial
from itertools import islice
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from lerobot_port import names
from lerobot_port.conversion.parts import DRAFT, read_part
from lerobot_port.conversion.plan import ConversionPlan, make_plan
from lerobot_port.episode import Episode, Frames, Images, Video
from lerobot_port.errors import BadEpisode, DatasetError, SourceError
from lerobot_port.video.codecs import MJPEG, Encoding, is_encoded_again
from lerobot_port.video.jpeg import is_jpeg
from lerobot_port.video.probe import ProbeFootage, best_tuning
from lerobot_port.video.tracks import cannot_copy
from lerobot_port.workers import run_tasks, worker_died

_MOST_EPISODES, _MOST_BYTES, _MOST_REJECTED = 4, 24 << 20, 20
_SMALLEST_SIDE = 64
"""Below this, AV1's bytes are mostly headers, and a comparison says little."""
_CPU_SECONDS = 300
_PARTS_READ = 8

Encodings = dict[str, Encoding]


def tuned(plan: ConversionPlan, used: Mapping[str, str] | None = None) -> ConversionPlan:
    """Return the plan with its encodings. Those of the formats that earlier episodes `used` stay."""
    cameras = [name for name in plan.images if plan.may_be_jpeg(name) or _is_tunable(plan, name)]
    found = _recorded(plan, cameras, used or {})
    if unknown := [name for name in cameras if name not in found]:
        ((_, probed),) = run_tasks(partial(_probe, plan), [(unknown, True)], 1, on_death=_without_reading)
        if probed is None:
            return make_plan(replace(plan.source, from_video=True), plan.options, plan.codecs)
        found = probed | found
    plan = replace(plan, encodings=found)
    if cameras and plan.options.video == "copy" and not any(map(plan.copies, plan.images)):
        raise cannot_copy("its images are not single-lens video, nor JPEG files in RGB order")
    return plan


def formats_used(root: Path, parts: Path) -> dict[str, str]:
    """Return a format of each camera key, from the finished dataset and some parts. Others report any damage."""
    found: list[tuple[str, str]] = []
    with suppress(OSError, pa.ArrowException):
        table = pq.ParquetFile(root / names.PROVENANCE).read(["engine.cameras", "engine.formats"], use_threads=False)
        found += zip(*(column.combine_chunks().flatten().to_pylist() for column in table.columns), strict=True)
    for folder in islice((folder for folder in parts.glob("*") if folder.suffix != DRAFT), _PARTS_READ):
        with suppress(DatasetError, OSError):
            for entry in read_part(folder).entries:
                found += zip(entry.record.cameras, entry.record.formats, strict=True)
    return {key: format for key, format in dict.fromkeys(found) if not is_encoded_again(format)}


def _is_tunable(plan: ConversionPlan, camera: str) -> bool:
    return (
        not plan.copies(camera) and plan.codec(camera) == "h264" and min(plan.images[camera].stored) >= _SMALLEST_SIDE
    )


def _recorded(plan: ConversionPlan, cameras: Collection[str], used: Mapping[str, str]) -> Encodings:
    found = {}
    for name in cameras:
        format = used.get(plan.keys[name], "")
        encoding = Encoding.of_format(format, *plan.images[name].stored, plan.fps)
        if encoding.codec == MJPEG:
            found[name] = _as_jpeg(plan, name)
        elif encoding.tuning and format.endswith(encoding.tuning):
            found[name] = encoding
    if plan.options.video == "copy":
        return found
    by_size = {plan.images[name].stored: encoding for name, encoding in found.items()}
    return {name: by_size[size] for name in cameras if (size := plan.images[name].stored) in by_size} | found


def _as_jpeg(plan: ConversionPlan, camera: str) -> Encoding:
    return Encoding(MJPEG, plan.images[camera].height, plan.images[camera].width, plan.fps)


def _without_reading(task: tuple[list[str], bool], steps: int, exit_code: int) -> tuple[list[str], bool]:
    """An episode that crashes its reader leaves the default settings. The conversion itself will quarantine it."""
    if not task[1] or exit_code in (-signal.SIGKILL, -signal.SIGTERM):
        raise worker_died(exit_code)
    return task[0], False


def _probe(plan: ConversionPlan, task: tuple[list[str], bool]) -> Encodings | None:
    """Return None if the cameras that are to be copied turn out to be video."""
    signal.setitimer(signal.ITIMER_VIRTUAL, _CPU_SECONDS)
    cameras, read = task
    first, episodes, found = _first_episodes(plan, cameras) if read else iter(()), [], {}
    if plan.options.video == "copy":
        unseen = set(cameras)
        while unseen and (episode := next(first, None)) is not None:
            episodes.append(episode)
            unseen -= episode.keys()
        if any(isinstance(each.frames, Video) for episode in episodes for each in episode.values()):
            return None
        for name in cameras:
            kinds = [_has_jpeg(episode[name].frames) for episode in episodes if name in episode]
            copied = (any(kinds) or not kinds) and not plan.images[name].swap_red_blue
            found[name] = _as_jpeg(plan, name) if copied else plan.encoding(name)
    by_size, known = defaultdict(list), replace(plan, encodings=found)
    for name in cameras:
        if _is_tunable(known, name):
            by_size[plan.images[name].stored].append(name)
    episodes += first if by_size else ()
    for size, alike in by_size.items():
        footage = [episode[name] for episode in episodes for name in alike if name in episode]
        if tuning := best_tuning(footage, plan.fps):
            found |= dict.fromkeys(alike, Encoding("h264", *size, plan.fps, tuning))
    return found


def _has_jpeg(frames: Frames) -> bool:
    return isinstance(frames, Images) and any(map(is_jpeg, frames.files))


def _first_episodes(plan: ConversionPlan, cameras: Collection[str]) -> Iterator[dict[str, ProbeFootage]]:
    """Yield the footage of each, by camera."""
    episodes = size = rejected = 0
    with suppress(SourceError):  # It may lie beyond --limit. If it does not, the conversion will meet it.
        for shard in filter(lambda shard: shard.count, plan.source.shards()):
            first = shard.cut(shard.start, min(shard.stop, shard.start + _MOST_EPISODES + _MOST_REJECTED))
            for item in plan.source.read(first, (), cameras):
                if isinstance(item, Episode) and item.length:
                    footage = {}
                    for name in filter(item.cameras.__contains__, cameras):
                        with suppress(BadEpisode):
                            footage[name] = ProbeFootage.of(item.cameras[name], item.length, plan.images[name])
                    yield footage
                    episodes, size = episodes + 1, size + first.size // first.count
                else:
                    rejected += 1
                if episodes == _MOST_EPISODES or size >= _MOST_BYTES or rejected == _MOST_REJECTED:
                    return
