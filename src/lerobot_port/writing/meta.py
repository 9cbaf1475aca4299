"""LeRobot's own metadata: info.json, the tasks and the episodes table."""

import json
from collections.abc import Iterator, Sequence
from itertools import chain
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from lerobot_port import names
from lerobot_port.dataset.columns import to_arrow
from lerobot_port.dataset.found import INDEX_FEATURES
from lerobot_port.dataset.statistics import NAMES
from lerobot_port.episode import Array
from lerobot_port.files import Json, atomic
from lerobot_port.meaning.vectors import Feature, Semantics
from lerobot_port.writing import layout
from lerobot_port.writing.blueprint import Blueprint
from lerobot_port.writing.layout import FileGroup
from lerobot_port.writing.tables import TableSummary

_EPISODES_PER_ROW_GROUP = 4096


def info(blueprint: Blueprint, last: FileGroup, tasks: int) -> Json:
    """Return the contents of meta/info.json. `last` is the final file."""
    features = {
        **blueprint.cameras,
        **blueprint.columns,
        **{names.validity_column(camera): Feature("bool") for camera in blueprint.partial_cameras},
        names.SOURCE_ID: Feature("int64"),
        names.OUTCOME: Feature("int8", semantics=Semantics(others={"codes": names.OUTCOME_CODES})),
        **INDEX_FEATURES,
    }
    episodes = last.first_episode + len(last.entries)
    return {
        "codebase_version": "v3.0",
        "robot_type": blueprint.robot_type,
        "total_episodes": episodes,
        "total_frames": last.first_row + int(last.lengths.sum()),
        "total_tasks": tasks,
        "chunks_size": layout.FILES_PER_CHUNK,
        "data_files_size_in_mb": layout.DATA_FILE_MB,
        "video_files_size_in_mb": layout.VIDEO_FILE_MB,
        "fps": blueprint.fps,
        "splits": {"train": f"0:{episodes}"},
        "data_path": names.DATA_PATH,
        "video_path": names.VIDEO_PATH if blueprint.cameras else None,
        "features": {key: feature.to_json() for key, feature in features.items()},
    }


def write_tasks(path: Path, tasks: Sequence[str]) -> None:
    """LeRobot reads this with pandas and needs the text as the index, which only pandas' own metadata can say."""
    kinds = {"task_index": ("int64", "int64"), "task": ("unicode", "object")}
    columns = [
        {"name": name, "field_name": name, "pandas_type": pandas_type, "numpy_type": numpy_type, "metadata": None}
        for name, (pandas_type, numpy_type) in kinds.items()
    ]
    pandas = json.dumps({"index_columns": ["task"], "column_indexes": [], "columns": columns})
    table = pa.table({"task_index": np.arange(len(tasks)), "task": pa.array(tasks, pa.string())})
    with atomic(path) as draft:
        pq.write_table(table.replace_schema_metadata({"pandas": pandas}), draft)


def _nested(values: Array) -> pa.Array:
    """Return one row per episode, as lists that are nested like the other axes."""
    column = to_arrow(values.reshape(-1))
    for size in reversed(values.shape[1:]):
        column = pa.ListArray.from_arrays(np.arange(0, len(column) + 1, size, np.int32), column)
    return column


def _episode_rows(blueprint: Blueprint, files: Sequence[tuple[FileGroup, TableSummary]]) -> pa.Table:
    groups, summaries = zip(*files, strict=True)
    sizes, lengths = [len(group.entries) for group in groups], np.concatenate([group.lengths for group in groups])
    stops = groups[0].first_row + np.cumsum(lengths)
    starts, first_rows = stops - lengths, np.repeat([group.first_row for group in groups], sizes)
    pointer = {name: np.repeat([group.pointer[name] for group in groups], sizes) for name in groups[0].pointer}
    records = [entry.record for group in groups for entry in group.entries]
    tasks = [record.tasks if len(record.tasks) == 1 else list(dict.fromkeys(record.tasks)) for record in records]
    columns = {
        "episode_index": groups[0].first_episode + np.arange(len(lengths)),
        "tasks": pa.array(tasks, pa.list_(pa.string())),
        "length": lengths,
        "source_id": pa.array([record.source_id for record in records], pa.string()),
        **{f"data/{name}": numbers for name, numbers in pointer.items()},
        "dataset_from_index": starts,
        "dataset_to_index": stops,
    }
    # Times are frame counts over fps, because a running sum of durations would drift.
    fps = blueprint.fps
    span = {"from_timestamp": (starts - first_rows) / fps, "to_timestamp": (stops - first_rows) / fps}
    for camera in blueprint.cameras:
        columns |= {f"videos/{camera}/{name}": values for name, values in (pointer | span).items()}
    for key in summaries[0].episodes:
        tables, counts = map(np.concatenate, zip(*(summary.episodes[key] for summary in summaries), strict=True))
        shaped = tables[..., None, None] if key in blueprint.cameras else tables
        columns |= {f"stats/{key}/{name}": _nested(shaped[:, row]) for row, name in enumerate(NAMES)}
        columns[f"stats/{key}/count"] = _nested(counts[:, None])
    return pa.table(columns | {f"meta/episodes/{name}": np.zeros_like(lengths) for name in pointer})


def _row_groups(blueprint: Blueprint, files: Iterator[tuple[FileGroup, TableSummary]]) -> Iterator[pa.Table]:
    held = [next(files)]
    for group, summary in files:
        if group.first_episode - held[0][0].first_episode >= _EPISODES_PER_ROW_GROUP:
            yield _episode_rows(blueprint, held)
            held.clear()
        held.append((group, summary))
    yield _episode_rows(blueprint, held)


def write_episodes(path: Path, blueprint: Blueprint, files: Iterator[tuple[FileGroup, TableSummary]]) -> None:
    """Write one file, since LeRobot's merge mishandles several. Rows are written as they come: it can be gigabytes."""
    first = next(tables := _row_groups(blueprint, files))
    options = {"write_statistics": False, "use_dictionary": ["tasks.list.element"]}  # Other values seldom repeat.
    with (
        atomic(path) as draft,
        pq.ParquetWriter(draft, first.schema, **options) as file,
    ):
        for table in chain([first], tables):
            file.write_table(table)
