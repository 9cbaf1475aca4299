"""Reading one table of a dataset. One that no receipt vouches for is checked, and gains the columns that it lacks."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np
import pyarrow as pa

from lerobot_port.dataset.columns import to_numpy
from lerobot_port.dataset.declarations import reading
from lerobot_port.dataset.found import INDEX_FEATURES
from lerobot_port.dataset.listing import counters
from lerobot_port.dataset.parquet import open_table
from lerobot_port.dataset.runs import run_starts, run_steps
from lerobot_port.episode import Array, Columns
from lerobot_port.errors import DatasetError

if TYPE_CHECKING:
    from lerobot_port.dataset.reader import Dataset


@dataclass(frozen=True, eq=False)
class Block:
    """The rows of the episodes of one table, episode after episode."""

    episodes: Array
    lengths: Array
    columns: dict[str, Array]

    @cached_property
    def stops(self) -> Array:
        """For each row, the row after its episode's last."""
        return np.repeat(np.cumsum(self.lengths), self.lengths)

    def rows_among(self, episodes: Array) -> Array:
        """Return whether each row belongs to one of these episodes."""
        return np.repeat(np.isin(self.episodes, episodes), self.lengths)

    def episode_rows(self) -> Iterator[tuple[int, slice]]:
        """Yield each episode with its rows of `columns`."""
        for episode, start, length in zip(self.episodes, run_starts(self.lengths), self.lengths, strict=True):
            yield int(episode), slice(start, start + length)


def read_block(dataset: "Dataset", number: int, keys: Sequence[str], around: Array | None) -> Block:
    episodes, table = read_table(dataset, number, keys, around)
    with reading(dataset.location / dataset.files().paths[number]):
        columns = {key: to_numpy(table[key]) for key in table.column_names}
        if not dataset.vouched_for:
            columns = {key: _checked(dataset, key, rows) for key, rows in columns.items()}
            columns = columns if INDEX_FEATURES.keys().isdisjoint(keys) else _with_indices(dataset, episodes, columns)
        return Block(episodes, dataset.lengths[episodes], {key: columns[key] for key in keys})


def read_table(dataset: "Dataset", number: int, keys: Sequence[str], around: Array | None) -> tuple[Array, pa.Table]:
    """Return the episodes that were read, and their rows in that order."""
    files = dataset.files()
    episodes, location = files.episodes[number], dataset.file(files.paths[number])
    lengths, first, groups = dataset.lengths[episodes], files.first[episodes], None
    declared = files.paths[number] not in dataset.scanned
    order = ["episode_index", "frame_index"] if declared and not dataset.vouched_for else []
    with reading(location), open_table(location) as file:
        if declared and (count := file.parquet.metadata.num_rows) != lengths.sum():
            raise ValueError(f"it has {count} rows where its episodes have {lengths.sum()}")
        if around is not None and len(around) < len(episodes):
            groups, whole, first = file.covering(first, lengths, np.isin(episodes, around))
            episodes, lengths = episodes[whole], lengths[whole]
        table, rows = file.read([*keys, *order], groups), int(lengths.sum())
        if not dataset.vouched_for:
            table.validate(full=True)
        shifts = first - run_starts(lengths)
        moved = shifts.any() and table.num_columns
        table = table.take(np.arange(rows) + np.repeat(shifts, lengths)) if moved else table[:rows]
        if order:
            _check_order(dataset, table, episodes)
        return episodes, table.drop_columns([key for key in order if key in table.column_names and key not in keys])


def _check_order(dataset: "Dataset", table: pa.Table, episodes: Array) -> None:
    """A table that was not looked at when the dataset was listed must hold just what is declared of it."""
    lengths, owners, steps = dataset.lengths[episodes], *(counters(table, f"{n}_index") for n in ("episode", "frame"))
    strange = owners is not None and (owners != np.repeat(dataset.numbers[episodes], lengths)).any()
    if (strange and not dataset.info.file_per_episode) or (steps is not None and (steps != run_steps(lengths)).any()):
        raise DatasetError(
            f"The rows of {dataset.files().path(episodes[0])} in {dataset} are not those that meta/ declares.",
            "Download the whole dataset into a folder and give that, so that its episodes are found from its rows.",
        )


def _checked(dataset: "Dataset", key: str, rows: Array) -> Array:
    """Raise ValueError for a column of another form than in the dataset's other tables."""
    feature = dataset.features.get(key)
    if not feature or not len(rows) or feature.dtype in ("image", "language", "video") or key == "task_index":
        return rows
    kinds = {"string": "O", "bool": "b"}.get(feature.dtype, "biuf" if "float" in feature.dtype else "biu")
    if (rows.shape[1:] or (1,)) != feature.shape or rows.dtype.kind not in kinds:
        raise ValueError(f"its {key} is not {feature.dtype} {list(feature.shape)} on every row")
    return rows


def _with_indices(dataset: "Dataset", episodes: Array, columns: Columns) -> dict[str, Array]:
    """Supply the index columns that a table lacks, and point each row at its task in `tasks`."""
    lengths, stored = dataset.lengths[episodes], columns.get("task_index")
    steps, stops = run_steps(lengths), np.cumsum(lengths)
    usable = stored is not None and stored.dtype.kind in "iuf" and stored.size == len(steps)
    given = stored.ravel() if stored is not None and usable else np.full(len(steps), -1)
    distinct, places = np.unique(given, return_inverse=True)
    tasks = np.array([n if n in dataset.listed_tasks else -1 for n in distinct.tolist()], np.int64)[places]
    for own in np.unique(np.searchsorted(stops, np.flatnonzero(tasks < 0), "right")).tolist():
        rows = slice(stops[own] - lengths[own], stops[own])
        texts, places = dataset.row_tasks(given[rows], dataset.first_task(episodes[own]))
        if not dataset.task_indices.keys() >= {*texts}:
            raise ValueError(f"episode {dataset.numbers[episodes[own]]} has a task_index that the tasks file lacks")
        tasks[rows] = np.array([dataset.task_indices[text] for text in texts])[places]
    supplied = {
        "timestamp": (steps / dataset.info.fps).astype(np.float32),
        "frame_index": steps,
        "index": np.repeat(dataset.starts[episodes], lengths) + steps,
    }
    return {**supplied, **columns, "episode_index": np.repeat(dataset.numbers[episodes], lengths), "task_index": tasks}
