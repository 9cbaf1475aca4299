"""A dataset of very many episodes, made in seconds by repeating one."""

import json
import shutil
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from lerobot_port import names
from lerobot_port.dataset.reader import Dataset
from lerobot_port.files import link_or_copy
from lerobot_port.video.streams import copy_clips


def repeat_dataset(
    dataset: Dataset, out: Path, episodes: int, episodes_per_video: int, episodes_per_table: int = 1000
) -> Path:
    """Episode 0 of `dataset`, `episodes` times, without receipts. A camera's files are links to one file."""
    length, numbers = int(dataset.lengths[0]), np.arange(episodes)
    rows = pq.read_table(dataset.root / dataset.files().path(0)).slice(0, length)
    pointers = {
        "episode_index": numbers,
        "dataset_from_index": numbers * length,
        "dataset_to_index": (numbers + 1) * length,
    }
    pointers["data/chunk_index"], pointers["data/file_index"] = np.divmod(numbers // episodes_per_table, 1000)
    for file, first in enumerate(range(0, episodes, episodes_per_table)):
        index = np.arange(first * length, min(first + episodes_per_table, episodes) * length)
        table = _with(rows.take(index % length), {"index": index, "episode_index": index // length})
        pq.write_table(table, _place(out, names.DATA_PATH, file))
    for camera in dataset.cameras:
        videos = [_place(out, names.VIDEO_PATH, file, camera) for file in range(-(-episodes // episodes_per_video))]
        copy_clips([dataset.clip(camera, 0)] * episodes_per_video, videos[0], dataset.fps)
        for video in videos[1:]:
            link_or_copy(videos[0], video)
        prefix, first_frames = f"videos/{camera}", numbers % episodes_per_video * length
        pointers[f"{prefix}/chunk_index"], pointers[f"{prefix}/file_index"] = np.divmod(
            numbers // episodes_per_video, 1000
        )
        pointers[f"{prefix}/from_timestamp"] = first_frames / dataset.fps
        pointers[f"{prefix}/to_timestamp"] = (first_frames + length) / dataset.fps
    (out / names.EPISODES).parent.mkdir(parents=True)
    pq.write_table(_with(dataset.declared.table.take(numbers * 0), pointers), out / names.EPISODES)
    for name in (names.STATS, names.TASKS):
        shutil.copy(dataset.root / name, out / name)
    totals = {"total_episodes": episodes, "total_frames": episodes * length, "splits": {"train": f"0:{episodes}"}}
    (out / names.INFO).write_text(json.dumps(dataset.info.document | totals))
    return out


def _with(table: pa.Table, columns: dict[str, np.ndarray]) -> pa.Table:
    for name, values in columns.items():
        table = table.set_column(table.schema.get_field_index(name), name, pa.array(values))
    return table


def _place(out: Path, template: str, file: int, camera: str = "") -> Path:
    path = out / template.format(video_key=camera, chunk_index=file // 1000, file_index=file % 1000)
    path.parent.mkdir(parents=True, exist_ok=True)
    return path
