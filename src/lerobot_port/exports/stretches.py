"""The rows that an export holds. Other trainers ignore validity columns, so invalid rows are cut out for them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from math import prod

import numpy as np

from lerobot_port import names
from lerobot_port.dataset.listing import FileMap
from lerobot_port.dataset.reader import Block, Dataset
from lerobot_port.dataset.runs import run_starts, run_steps
from lerobot_port.dataset.trusted import Statistics, column_statistics, finite_statistics, row_statistics
from lerobot_port.episode import Array, Columns
from lerobot_port.errors import IncompatibleError


@dataclass(frozen=True, eq=False)
class Stretches:
    """The unbroken runs of kept rows in one table. Each becomes an episode, and has a value in each array."""

    table: int
    origin: Array  # the input's episode
    step: Array  # the first step in that episode
    length: Array
    number: Array  # the episode in the export
    index: Array  # the first row in the export
    row: Array  # the first row in the table

    def spread(self, first: Array | int) -> Array:
        """Return a number for each kept row, which counts up from `first` in each stretch."""
        return np.asarray(np.repeat(np.broadcast_to(first, self.length.shape), self.length) + run_steps(self.length))

    def renumbered(self, fps: int) -> Columns:
        """Return the index columns that the kept rows have in the export."""
        return {
            "episode_index": np.repeat(self.number, self.length),
            "frame_index": self.spread(0),
            "index": self.spread(self.index),
            "timestamp": (self.spread(0) / fps).astype(np.float32),
        }


class KeptRows:
    """A row is kept if its action is real and, where the dataset has cameras, one of them is live."""

    def __init__(self, dataset: Dataset, keep_invalid: bool = False, episodes: Array | None = None) -> None:
        self.dataset = dataset
        required = [key for key in [names.VALID_ACTION] if key in dataset.features and not keep_invalid]
        cameras = list(map(names.validity_column, dataset.cameras))
        cameras = cameras if dataset.features.keys() >= {*cameras} and not keep_invalid else []
        runs = []
        for block in dataset.blocks([*required, *cameras]):
            valid: list[Array] = [block.columns[key].ravel() for key in required]
            valid += [] if episodes is None else [block.rows_among(episodes)]
            live = [np.any([block.columns[key].ravel() for key in cameras], axis=0)] if cameras else []
            runs.append(_runs(block, np.all([np.ones(block.lengths.sum(), bool), *valid, *live], axis=0)))
        origin, step, length, row = (joined := np.hstack(runs))[:, np.argsort(joined[0], kind="stable")]
        self.episodes, self.frames = len(length), int(length.sum())
        if not self.frames:
            raise IncompatibleError(f"{dataset} has no valid row.", "To export it all the same, add --keep-invalid.")
        self.left_out = int(dataset.lengths.sum()) - self.frames
        index, files = run_starts(length), dataset.files()
        self.tables = [
            Stretches(int(files.number[origin[own[0]]]), origin[own], step[own], length[own], own, index[own], row[own])
            for own in FileMap(files.paths, files.number[origin], row).episodes
        ]

    def validity(self, key: str) -> list[str]:
        """Return the column that picks the rows for a feature's statistics, if there is one and it picks any."""
        name = names.validity_column(key)
        picks = name in self.dataset.features and any(columns[name].any() for _, columns in self.columns([name]))
        return [name] if picks else []

    def columns(self, keys: Sequence[str]) -> Iterator[tuple[Stretches, Columns]]:
        """Yield each table's rows as the export holds them, with one table in memory at a time."""
        for stretches in self.tables:
            stored = self.dataset.block(stretches.table, keys).columns
            rows, renumbered = stretches.spread(stretches.row), stretches.renumbered(self.dataset.fps)
            yield stretches, {key: renumbered[key] if key in renumbered else stored[key][rows] for key in keys}

    def statistics(self, key: str) -> Statistics:
        """Return the exact statistics of the exported rows that are not marked invalid."""
        dataset, validity = self.dataset, self.validity(key)

        def batches() -> Iterator[Array]:
            for _, columns in self.columns([key, *validity]):
                yield columns[key][columns[validity[0]].ravel()] if validity else columns[key]

        if key not in (names.ACTION, names.STATE):
            return finite_statistics(batches, prod(dataset.features[key].shape))
        if self.left_out or (names.validity_column(key) in dataset.features and not validity):
            return row_statistics(batches, f"{key} of {dataset}")
        return column_statistics(dataset, key)


def _runs(block: Block, kept: Array) -> Array:
    """Return the episode, first step, length and first row of each run of kept rows, in shape (4, runs)."""
    origin = np.repeat(block.episodes, block.lengths)
    continued = np.r_[False, kept[1:] & kept[:-1] & (origin[1:] == origin[:-1])]
    starts = np.flatnonzero(kept & ~continued)
    length = np.flatnonzero(kept & ~np.r_[continued[1:], False]) + 1 - starts
    return np.array([origin[starts], starts - np.searchsorted(origin, origin[starts]), length, starts])


def require_columns(dataset: Dataset, trainer: str, *keys: str) -> None:
    for key in keys:
        if key not in dataset.features:
            raise IncompatibleError(
                f"{dataset} has no {key}, which {trainer} needs.",
                f"Convert its source again with a --spec that says which fields make up {key}."
                if dataset.has_receipt()
                else "Give a dataset that has that feature.",
            )
