"""Reading chosen columns and row groups of a Parquet file. Of a remote one, nothing else is fetched."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, TypeVar

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from lerobot_port.episode import Array
from lerobot_port.remote.location import Location

_FOOTER_BYTES = 128 << 10
Item = TypeVar("Item")
Result = TypeVar("Result")


@dataclass(frozen=True)
class TableFile:
    parquet: pq.ParquetFile
    fetch: Callable[[list[tuple[int, int]]], None] | None

    @property
    def group_rows(self) -> Array:
        metadata = self.parquet.metadata
        return np.array([metadata.row_group(n).num_rows for n in range(metadata.num_row_groups)], np.int64)

    def read(self, keys: Sequence[str], groups: Sequence[int] | None = None) -> pa.Table:
        """Return those of the columns that the file has."""
        names, metadata = self.parquet.schema_arrow.names, self.parquet.metadata
        stored = [key for key in dict.fromkeys(keys) if key in names]
        if self.fetch:
            paths = [metadata.schema.column(n).path for n in range(metadata.num_columns)]
            starts = tuple(f"{key}." for key in stored)
            leaves = [n for n, path in enumerate(paths) if f"{path}.".startswith(starts)]
            chosen = map(metadata.row_group, range(metadata.num_row_groups) if groups is None else groups)
            self.fetch([_span(group.column(leaf)) for group in chosen for leaf in leaves])
        if groups is None:
            return self.parquet.read(stored, use_threads=False)
        return self.parquet.read_row_groups(groups, stored, use_threads=False)

    def covering(self, first: Array, lengths: Array, wanted: Array) -> tuple[list[int], Array, Array]:
        """Find the row groups that hold the `wanted` among some runs of rows.

        Returns them, which runs lie wholly in them, and where those begin once the other groups are left out.
        """
        rows = self.group_rows
        low, high = (np.searchsorted(np.cumsum(rows), row, "right") for row in (first, first + lengths - 1))
        read = np.zeros(len(rows) + 1, bool)
        for start, last in zip(low[wanted], high[wanted], strict=True):
            read[start : last + 1] = True
        skipped = np.cumsum([0, *np.where(read[:-1], 0, rows), 0])
        whole = skipped[high + 1] == skipped[low]
        return np.flatnonzero(read[:-1]).tolist(), whole, (first - skipped[low])[whole]


def _span(chunk: Any) -> tuple[int, int]:
    start = min(chunk.dictionary_page_offset or chunk.data_page_offset, chunk.data_page_offset)
    return start, start + chunk.total_compressed_size


@contextmanager
def open_table(location: Location) -> Iterator[TableFile]:
    if location.local:
        with location.open() as file, pq.ParquetFile(file) as parquet:
            yield TableFile(parquet, None)
    else:
        from lerobot_port.remote.partial import PartialFile

        with PartialFile(location, -_FOOTER_BYTES) as partial, pq.ParquetFile(partial, pre_buffer=False) as parquet:
            yield TableFile(parquet, partial.fetch)


def read_ahead(read: Callable[[Item], Result], items: Iterable[Item], ahead: int) -> Iterator[Result]:
    """Yield each item's result in order, with so many under way at once."""
    if ahead <= 1:
        yield from map(read, items)
        return
    pending: deque[Future[Result]] = deque()
    with ThreadPoolExecutor(ahead) as pool:
        for item in items:
            pending.append(pool.submit(read, item))
            if len(pending) >= ahead:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
