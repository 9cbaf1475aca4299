"""The one source of statistics that are known to describe a dataset's tables as they are.

meta/stats.json alone proves nothing: the tables may have been edited since, and LeRobot's own tools fill it with
averages of the episodes' quantiles.
"""

from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass

import numpy as np

from lerobot_port import names
from lerobot_port.dataset.cache import cache_folder
from lerobot_port.dataset.reader import Dataset
from lerobot_port.dataset.statistics import NAMES, exact_statistics
from lerobot_port.dataset.versions import as_written, file_hashes, table_versions
from lerobot_port.documents import from_json, read_json
from lerobot_port.episode import Array
from lerobot_port.errors import DatasetError, OutputError
from lerobot_port.files import Json, write_json

Batches = Callable[[], Iterable[Array]]
"""It yields arrays of rows, and is called up to three times."""


@dataclass(frozen=True)
class Statistics:
    """One number for each dimension of a column. As JSON, it is an entry of meta/stats.json."""

    min: list[float]
    max: list[float]
    mean: list[float]
    std: list[float]
    q01: list[float]
    q10: list[float]
    q50: list[float]
    q90: list[float]
    q99: list[float]
    count: list[int]  # It holds one number, that of the rows.

    def pick(self, *wanted: str) -> dict[str, list[float]]:
        return {name: getattr(self, name) for name in wanted}


def column_statistics(dataset: Dataset, key: str, episodes: Array | None = None, float32: bool = False) -> Statistics:
    """Return the exact statistics of a numeric column over the valid rows of `episodes`, or of all.

    They come from meta/stats.json if the manifest vouches for it and for every table, and are measured otherwise.
    With `float32`, values are rounded first, as the loader rounds them.
    """
    chosen = np.arange(len(dataset)) if episodes is None else episodes
    tables = table_versions(dataset, chosen)
    if tables and len(chosen) == len(dataset) and (stored := _stored_statistics(dataset, key, tables)):
        return stored
    validity = [name for name in [names.validity_column(key)] if name in dataset.features]

    def batches() -> Iterator[Array]:
        for block in dataset.blocks([key, *validity], chosen):
            kept = block.rows_among(chosen)
            rows = block.columns[key][kept & block.columns[validity[0]].ravel() if validity else kept]
            yield rows.astype(np.float32, copy=False) if float32 else rows

    identity = tables and [key, validity, float32, chosen.tolist(), dataset.lengths.tolist(), tables]
    return row_statistics(batches, f"{key} of {dataset}", identity)


def _stored_statistics(dataset: Dataset, key: str, tables: Mapping[str, str]) -> Statistics | None:
    """Return a column's entry in meta/stats.json, if it was made from exactly the tables with these hashes."""
    if not dataset.has_receipt() or not (path := dataset.root / names.STATS).is_file():
        return None
    listed = {name for name in dataset.manifest.files if name.startswith("data/")}
    if listed != tables.keys() or not as_written(dataset, {**tables, **file_hashes(dataset.root, [names.STATS])}):
        return None
    entry = dataset.stats.get(key, {})
    return from_json(entry, Statistics, str(path)) if np.ndim(entry.get("q01")) == 1 else None


def row_statistics(batches: Batches, subject: str, identity: object = None) -> Statistics:
    """Return the statistics of rows that the caller derives. Raises DatasetError if there are none, or one has NaN.

    They are remembered under `identity`, which must determine every row, unless it is None.
    """

    def finite() -> Iterator[Array]:
        for rows in batches():
            if not np.isfinite(rows).all():
                raise DatasetError(
                    f"{subject} holds NaN or infinity, so it has no statistics.", "Leave out the episodes that do."
                )
            yield rows

    def measure() -> Json:
        if not (measured := exact_statistics(finite)):
            raise DatasetError(f"{subject} has no valid row.", "Use episodes that have some.")
        return measured

    if identity is not None:
        with suppress(OutputError), cache_folder("exact-statistics", identity) as folder:
            if not (path := folder / "statistics.json").exists():
                write_json(path, measure())
            return from_json(read_json(path), Statistics, str(path))
    return Statistics(**measure())


def finite_statistics(batches: Batches, width: int) -> Statistics:
    """Return the statistics of the rows without NaN, or zeros. A side field, such as a reward, may have no such row."""
    found = exact_statistics(lambda: (rows[np.isfinite(rows).all(tuple(range(1, rows.ndim)))] for rows in batches()))
    return Statistics(**found or dict.fromkeys(NAMES, [0.0] * width) | {"count": [0]})
