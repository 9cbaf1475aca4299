"""The pass over the video. Each unit of episodes leaves a part with its frames' vectors, so a rerun resumes."""

import logging
from collections.abc import Generator, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import av
import numpy as np

from lerobot_port.conversion import executors
from lerobot_port.dataset.cache import cache_folder
from lerobot_port.dataset.images import resized, table_images
from lerobot_port.dataset.reader import Dataset
from lerobot_port.dataset.versions import file_hashes
from lerobot_port.episode import Array
from lerobot_port.errors import DatasetError, OptionError, OutputError
from lerobot_port.files import PathLike, absolute, atomic, json_sha256
from lerobot_port.progress import progress_bar
from lerobot_port.resources import available_cores
from lerobot_port.retrieval.encoders import PretrainedEncoder, has_gpu, library
from lerobot_port.video.decode import ANY_TAGS
from lerobot_port.video.packets import Footage
from lerobot_port.workers import run_tasks

UNIT_FRAMES = 128
_HELD_FRAMES = 64  # in memory at a time
# Named, so that FFmpeg follows no playlist in disguise to other files or hosts.
_CONTAINERS = {"format_whitelist": "mov,matroska,avi,gif", "protocol_whitelist": "file"}


def frame_steps(length: int, period: float) -> Array:
    """Return the steps whose frames are encoded: one in every `period`, and the last."""
    return np.asarray(np.minimum(np.arange(int(frame_counts(length, period))) * period + 1e-6, length - 1), np.int64)


def frame_counts(lengths: int | Array, period: float) -> Array:
    return np.asarray(np.ceil((lengths - 1) / period - 1e-6), np.int64) + 1


def read_images(
    dataset: Dataset, camera: str, wanted: dict[int, Array], size: tuple[int, int]
) -> Iterator[tuple[int, Array]]:
    """Yield each episode with its frames at the wanted steps, a few at a time, as uint8 (frames, 3, *size)."""
    in_video = camera in dataset.cameras
    for episode, columns in ((n, {}) for n in wanted) if in_video else dataset.episode_columns([camera], [*wanted]):
        for start in range(0, len(wanted[episode]), _HELD_FRAMES):
            steps = wanted[episode][start : start + _HELD_FRAMES]
            if in_video:
                yield episode, Footage.of(dataset.clip(camera, episode), dataset.info.fps).frames(steps.tolist(), size)
            else:
                images = table_images(dataset.location, camera, dataset.features[camera], columns[camera][steps])
                yield episode, np.stack([resized(image, size) for image in images]).transpose(0, 3, 1, 2)


@dataclass(frozen=True)
class FrameUnit:
    camera: str
    episodes: tuple[int, ...]
    frames: int
    part: str  # The file is named after all that its vectors depend on.


def plan_units(dataset: Dataset, camera: str, episodes: Array, period: float) -> list[FrameUnit]:
    """Divide episodes that have this camera into units."""
    files = dataset.files(stored := camera if camera in dataset.cameras else None)
    dataset.fetch(episodes, stored)
    paths = {files.path(episode) for episode in episodes.tolist()}
    local = dataset.location.local
    versions = file_hashes(dataset.root, paths) if local else {path: repr(dataset.entry(path)) for path in paths}
    counts = frame_counts(dataset.lengths, period)
    ends = np.cumsum(counts[episodes]) // UNIT_FRAMES
    units = []
    for own in np.split(episodes, np.flatnonzero(np.diff(ends)) + 1):
        content = [[versions[files.path(n)], int(files.first[n]), int(dataset.lengths[n])] for n in own.tolist()]
        name = json_sha256([camera, period, content])[:32]
        units.append(FrameUnit(camera, tuple(own.tolist()), int(counts[own].sum()), f"{name}.npy"))
    return units


def _encode_unit(dataset: Dataset, encoder: PretrainedEncoder, period: float, folder: Path, unit: FrameUnit) -> int:
    if not folder.is_dir():
        raise OutputError(f"A node cannot see {folder}.", "Set HF_ASSETS_CACHE to a folder that every node mounts.")
    encoder, size = (here := encoder.here()), here.image_size
    steps = {episode: frame_steps(int(dataset.lengths[episode]), period) for episode in unit.episodes}
    found: dict[int, list[Array]] = {episode: [] for episode in steps}
    for group in [{n: steps[n]} for n in steps] if unit.camera in dataset.cameras else [steps]:
        try:
            for episode, images in read_images(dataset, unit.camera, group, size):
                found[episode].append(encoder.images(images))
        except DatasetError as error:
            logging.getLogger(__name__).warning("%s It is searched without its video.", error.problem)
            width = encoder.images(np.zeros((1, 3, *size), np.uint8)).shape[1]
            found |= {episode: [np.zeros((len(own), width))] for episode, own in group.items()}
    with atomic(folder / unit.part) as draft, draft.open("wb") as file:
        np.save(file, np.concatenate([each for own in found.values() for each in own], dtype=np.float16))
    return unit.frames


def _on_one_thread(encode: "partial[int]", unit: FrameUnit) -> int:
    """The processes are the parallelism, and torch's threads do not survive a fork."""
    library("torch").set_num_threads(1)
    return encode(unit)


def encode_units(
    dataset: Dataset,
    units: Sequence[FrameUnit],
    encoder: PretrainedEncoder,
    period: float,
    executor: str,
    workers: int | None,
) -> Path:
    """Run the units that have no part yet, and return the folder of the parts."""
    with cache_folder("search-frames", [dataset.id, encoder.id, period]) as folder:
        if not (missing := [*{unit.part: unit for unit in units if not (folder / unit.part).exists()}.values()]):
            return folder
        encode, _ = partial(_encode_unit, dataset, encoder, period, folder), encoder.image_size
        results: Generator[int | Exception, None, None]
        if executor == "ray":
            tasks = [(0, unit) for unit in missing]
            results = (result for _, result in executors.run_tasks_on_ray([encode], tasks, workers, gpu=True))
        elif has_gpu() or min(workers or available_cores(), len(missing)) == 1:
            results = (encode(unit) for unit in missing)
        else:
            encoder.load()  # The workers share its memory.
            results = (result for _, result in run_tasks(partial(_on_one_thread, encode), missing, workers))
        total, left = (sum(unit.frames for unit in each) for each in (units, missing))
        with (
            closing(results),
            progress_bar(f"Indexing {Path(dataset.name).name}", total, "frames", total - left) as bar,
        ):
            for result in results:
                if isinstance(result, Exception):
                    raise result
                bar.update(result)
        return folder


def encode_video(path: PathLike, encoder: PretrainedEncoder, frame_rate: float) -> Array:
    """Return the vectors of a video file's frames, `frame_rate` in each second and the last."""
    height, width = encoder.image_size
    found: list[Array] = []

    def encode(frame: av.VideoFrame) -> Array:
        pixels = frame.reformat(width, height, "rgb24", interpolation="AREA").to_ndarray()
        upright = np.rot90(pixels, round(frame.rotation / 90))  # A phone stores its turn as a tag.
        return encoder.images(upright.transpose(2, 0, 1)[None])

    try:
        with av.open(str(absolute(path)), container_options=_CONTAINERS, **ANY_TAGS) as container:
            start, skipped = None, None
            for frame in container.decode(video=0):
                start, skipped = frame.time if start is None else start, frame
                while (frame.time - start) * frame_rate + 1e-3 >= len(found):
                    found.append(encode(frame) if skipped else found[-1])
                    skipped = None
            return np.concatenate([*found, *([encode(skipped)] if skipped else [])])
    except (av.FFmpegError, IndexError, TypeError, ValueError) as error:
        cause = getattr(error, "strerror", None) or "it has no frames with times"
        raise OptionError(f"Cannot read {path} as a video: {cause}.", "Give an mp4, mov, mkv or avi file.") from error
