"""LeRobotDataset v2.1: one table and one video file per episode.

LeRobot before 0.4 pools its statistics from meta/episodes_stats.jsonl, so that is measured on the exported rows.
"""

import json
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import av
import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from lerobot_port import names
from lerobot_port.dataset.columns import to_arrow, to_numpy
from lerobot_port.dataset.described import DescribedDataset
from lerobot_port.dataset.finite import FiniteMoments
from lerobot_port.dataset.images import image_file, table_images
from lerobot_port.dataset.reader import Dataset
from lerobot_port.dataset.recognition import camera_features
from lerobot_port.dataset.runs import evenly_spaced
from lerobot_port.dataset.statistics import depth_shares, pixel_levels, pixel_table, to_json
from lerobot_port.episode import Array
from lerobot_port.errors import DatasetError
from lerobot_port.exports.clips import write_clip
from lerobot_port.exports.contents import ExportedFeatures, WrittenDataset
from lerobot_port.exports.stretches import KeptRows, Stretches
from lerobot_port.files import Json, file_sha256, write_json
from lerobot_port.meaning.vectors import Feature
from lerobot_port.progress import progress_bar
from lerobot_port.video.depth import depth_codes
from lerobot_port.video.packets import Footage
from lerobot_port.workers import advance, run_tasks
from lerobot_port.writing.blueprint import MAPPED

EPISODES_PER_CHUNK = 1000
ORIGINS = "receipts/episode_origins.jsonl"
_STATISTICS = ("min", "max", "mean", "std", "count")
_NUMERIC = ("float", "int", "uint", "bool")
_SAMPLED_FRAMES = 12


@dataclass(frozen=True)
class _WrittenEpisode:
    number: int
    origin: int
    first_step: int
    length: int
    tasks: list[str]
    statistics: Json
    hashes: dict[str, str]
    encoded: int  # frames, of all cameras


def write_v21(kept: KeptRows, held: ExportedFeatures, out: Path, workers: int | None) -> WrittenDataset:
    """The input must have been checked against its manifest, if it has one."""
    dataset = kept.dataset
    cut = partial(_cut, dataset, held, out, _stored_camera_statistics(dataset))
    with progress_bar("Exporting", kept.episodes, "episodes") as bar:
        episodes = [episode for _, written in run_tasks(cut, kept.tables, workers, bar.update) for episode in written]
    episodes.sort(key=lambda episode: episode.number)
    _write_metadata(kept, held, episodes, out)
    return WrittenDataset(
        {path: found for episode in episodes for path, found in episode.hashes.items()},
        kept.frames * len(held.videos),
        sum(episode.encoded for episode in episodes),
        {key: _pooled([episode.statistics[key] for episode in episodes]) for key in episodes[0].statistics},
    )


def _cut(
    dataset: Dataset, held: ExportedFeatures, out: Path, stored: Mapping[int, Json], stretches: Stretches
) -> list[_WrittenEpisode]:
    """Write the episodes that come from one of the input's tables."""
    table, written, row = _kept_table(dataset, held, stretches), [], 0
    tabled = {key: own for key, own in camera_features(dataset).items() if own.dtype != "video"}
    numeric = {key: own for key, own in held.features.items() if own.dtype.startswith(_NUMERIC)}
    # LeRobot demands an image's shape of the statistics of any key with "image" in it.
    measured = [key for key, own in numeric.items() if "image" not in key and len(own.shape) == 1]
    runs = np.transpose([stretches.number, stretches.origin, stretches.step, stretches.length]).tolist()
    for number, origin, step, length in runs:
        rows, paths, encoded = table.slice(row, length), [_new_path(out, names.V2_DATA_PATH, number)], 0
        pq.write_table(rows.drop_columns([key for key in tabled if key in held.videos]), paths[0])
        row, steps = row + length, range(step, step + length)
        statistics = {key: _moments(to_numpy(rows[key])) for key in measured}
        for camera, feature in tabled.items():
            decoded = partial(table_images, dataset.location, camera, feature)
            cells = to_numpy(rows[camera])
            if camera in held.videos:
                paths.append(_new_path(out, names.V2_VIDEO_PATH, number, camera))
                _encode(
                    (decoded(cell)[0] for cell in np.split(cells, length)),
                    held.features[camera],
                    paths[-1],
                    dataset.fps,
                )
                encoded += length
            if held.features[camera].dtype in ("image", "video"):
                statistics[camera] = _image_statistics(
                    np.stack(decoded(cells[evenly_spaced(length, _SAMPLED_FRAMES)])), length
                )
        for camera in filter(held.features.__contains__, dataset.cameras):
            feature = dataset.features[camera]
            footage = Footage.of(whole := dataset.clip(camera, origin), dataset.info.fps)
            paths.append(_new_path(out, names.V2_VIDEO_PATH, number, camera))
            encoded += write_clip(whole.path, footage, steps, paths[-1], dataset.fps, feature.is_depth)
            statistics[camera] = _camera_statistics(
                feature, footage, steps, whole.length, stored.get(origin, {}).get(camera)
            )
        tasks = [dataset.tasks[index] for index in dict.fromkeys(rows["task_index"].to_pylist())]
        hashes = {path.relative_to(out).as_posix(): file_sha256(path) for path in paths}
        source = int(dataset.numbers[origin])
        written.append(_WrittenEpisode(number, source, step, length, tasks, statistics, hashes, encoded))
        advance()
    return written


def _kept_table(dataset: Dataset, held: ExportedFeatures, stretches: Stretches) -> pa.Table:
    """Return the kept rows, with every index column even if the input lacks some."""
    rows, table = stretches.spread(stretches.row), dataset.table(stretches.table, list(held.features))
    tasks = dataset.block(stretches.table, ["task_index"]).columns["task_index"][rows]
    indices = {**stretches.renumbered(dataset.fps), "task_index": tasks}
    # A new table lacks the description of the columns that `datasets` 4 leaves and `datasets` 3 cannot read.
    columns = {key: table[key].take(rows) for key in table.column_names}
    if isinstance(dataset, DescribedDataset):
        keys = [key for key in held.features if key in dataset.features]
        made = [key for key in keys if key not in dataset.base.features or key in MAPPED]
        columns |= {key: to_arrow(own[rows]) for key, own in dataset.block(stretches.table, made).columns.items()}
    for key in (key for key in columns if dataset.features[key].dtype == "image"):  # One may only be named there.
        columns[key] = to_arrow(
            np.array([image_file(dataset.location, cell) for cell in to_numpy(columns[key])], object)
        )
    columns |= {pose.column: to_arrow(pose.rows(to_numpy(columns[pose.vector]))) for pose in held.poses}
    return pa.table(columns | {key: own.astype(dataset.features[key].dtype) for key, own in indices.items()})


def _moments(rows: Array) -> Json:
    moments = FiniteMoments.of(rows)
    return to_json(moments.table, moments.count or len(rows))


def _camera_statistics(camera: Feature, footage: Footage, steps: range, whole: int, stored: Json | None) -> Json:
    """They come from a sample of frames, so one frame fewer than the `whole` is no reason to measure again."""
    if stored and stored["count"] == [0]:  # The episode lacks this camera.
        return stored
    if stored and whole - len(steps) <= 1:
        return stored | {"count": [len(steps)]}
    frames = footage.decoded(steps.start + evenly_spaced(len(steps), _SAMPLED_FRAMES))
    if camera.is_depth:
        shares = depth_shares(np.stack(list(map(depth_codes, frames))))
        return to_json(pixel_table(shares, camera)[:4, ..., None, None], len(steps))
    return _image_statistics(np.stack([frame.to_ndarray(format="rgb24") for frame in frames]), len(steps))


def _image_statistics(images: Array, count: int) -> Json:
    table = pixel_table(pixel_levels(images))[:4] if images.shape[-1] == 3 else FiniteMoments.of(images.ravel()).table
    return to_json(table[..., None, None], count)


def _encode(images: Iterable[Array], camera: Feature, path: Path, fps: int) -> None:
    height, width = camera.image_size
    with av.open(str(path), "w", format="mp4") as container:
        stream = container.add_stream("libx264", rate=fps, options={"crf": "18", "g": "2", "bf": "0", "threads": "1"})
        assert isinstance(stream, av.VideoStream)
        stream.height, stream.width, stream.pix_fmt = height, width, "yuv420p"
        for image in images:
            even = np.pad(image, [(0, side % 2) for side in image.shape[:2]] + [(0, 0)], "edge")
            container.mux(stream.encode(av.VideoFrame.from_ndarray(np.ascontiguousarray(even), "rgb24")))
        container.mux(stream.encode(None))


def _pooled(episodes: list[Json]) -> Json:
    live = [each for each in episodes if each["count"][0]] or episodes
    low, high, mean, std, count = (np.array([each[name] for each in live]) for name in _STATISTICS)
    weights = np.maximum(count[:, 0], 1)
    centre = np.average(mean, 0, weights)
    spread = np.sqrt(np.average(std**2 + (mean - centre) ** 2, 0, weights))
    return to_json(np.array([low.min(0), high.max(0), centre, spread]), int(count.sum()))


def _new_path(out: Path, template: str, episode: int, camera: str = "") -> Path:
    if "/" in camera or camera == "..":
        raise DatasetError(f"The camera {camera!r} cannot name a folder.", f"Rename it in {names.INFO}.")
    path = out / template.format(episode_chunk=episode // EPISODES_PER_CHUNK, episode_index=episode, video_key=camera)
    path.parent.mkdir(parents=True, exist_ok=True)
    return path


def _write_metadata(kept: KeptRows, held: ExportedFeatures, episodes: list[_WrittenEpisode], out: Path) -> None:
    dataset, count = kept.dataset, kept.episodes
    features = {key: feature.to_json() for key, feature in held.features.items()}
    as_declared = dataset.vouched_for and held.features == dataset.features
    info = {
        "codebase_version": "v2.1",
        "robot_type": dataset.info.robot_type,
        "total_episodes": count,
        "total_frames": kept.frames,
        "total_tasks": len(dataset.tasks),
        "total_videos": count * len(held.videos),
        "total_chunks": -(-count // EPISODES_PER_CHUNK),
        "chunks_size": EPISODES_PER_CHUNK,
        "fps": dataset.fps,
        "splits": {"train": f"0:{count}"},
        "data_path": names.V2_DATA_PATH,
        "video_path": names.V2_VIDEO_PATH if held.videos else None,
        "features": dataset.info.document["features"] if as_declared else features,
    }
    write_json(out / names.INFO, info)
    _write_lines(out / names.V2_TASKS, ({"task_index": n, "task": task} for n, task in enumerate(dataset.tasks)))
    lines = ({"episode_index": each.number, "tasks": each.tasks, "length": each.length} for each in episodes)
    _write_lines(out / names.V2_EPISODES, lines)
    lines = ({"episode_index": each.number, "stats": each.statistics} for each in episodes)
    _write_lines(out / "meta/episodes_stats.jsonl", lines)
    _write_lines(out / ORIGINS, map(_origin, episodes))


def _origin(episode: _WrittenEpisode) -> Json:
    return {
        "episode_index": episode.number,
        "origin_episode_index": episode.origin,
        "origin_frame_index": episode.first_step,
        "length": episode.length,
        "frames_encoded_again": episode.encoded,
    }


def _stored_camera_statistics(dataset: Dataset) -> dict[int, Json]:
    """Return them by episode and camera, if receipts vouch for them."""
    columns = [f"stats/{key}/{name}" for key in dataset.cameras for name in _STATISTICS]
    rows = pq.read_table(dataset.root / names.EPISODES, columns=columns).to_pylist() if dataset.vouched_for else []
    return {
        episode: {key: {name: row[f"stats/{key}/{name}"] for name in _STATISTICS} for key in dataset.cameras}
        for episode, row in enumerate(rows)
    }


def _write_lines(path: Path, lines: Iterable[Json]) -> None:
    path.parent.mkdir(exist_ok=True)
    with path.open("w", encoding="utf-8") as file:
        file.writelines(json.dumps(line) + "\n" for line in lines)
