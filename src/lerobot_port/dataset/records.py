"""Each episode of a dataset of ours: its row of receipts/episodes.parquet, and where its rows and frames lie."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, fields
from itertools import islice
from operator import attrgetter
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from lerobot_port import names
from lerobot_port.dataset.reader import Dataset
from lerobot_port.episode import Array, Clip, Columns


@dataclass(frozen=True, slots=True)
class EpisodeRecord:
    episode_index: int
    spec: str
    split: str
    source_id: str
    source_episode_id: int
    source_file: str
    source_record: int
    first_step: int
    length: int
    source_sha256: str
    outcome: str
    flags: Sequence[str]
    instructions: Sequence[str]  # other wordings of the task
    capture: str | None
    scene: str | None
    metadata: str  # as JSON
    fingerprint: bytes
    # The rest lets the episode be used again without decoding it. Its columns are named `engine.*`.
    shard: str
    index: int  # within that shard
    tasks: Sequence[str]  # each run of one instruction ...
    task_rows: Sequence[int]  # ... and its length
    invalid_rows: Sequence[int]  # where the source says that its command is no real one
    cameras: Sequence[str]  # those that are not black ...
    histograms: Sequence[bytes]  # ... their sampled pixels ...
    formats: Sequence[str]  # ... and their codec settings
    video_bytes: int  # of the largest camera
    table_bytes: int

    def __reduce__(self) -> tuple[object, ...]:
        """Records travel to workers by the million, and this is several times faster than a dataclass's own way."""
        return EpisodeRecord, _values(self)


_NAMES = [field.name for field in fields(EpisodeRecord)]
_values = attrgetter(*_NAMES)
_TYPES = {int: pa.int64(), str: pa.string(), str | None: pa.string(), bytes: pa.binary()}
_TYPES |= {Sequence[item]: pa.list_(_TYPES[item]) for item in (int, str, bytes)}  # type: ignore[valid-type, misc]
_SCHEMA = pa.schema(
    ("engine." * (number >= _NAMES.index("shard")) + field.name, _TYPES[field.type])  # type: ignore[index]
    for number, field in enumerate(fields(EpisodeRecord))
)
_BATCH = 8192


def write_records(path: Path, records: Sequence[EpisodeRecord], flags: Sequence[Sequence[str]]) -> None:
    """Number the records in their order, and give them these flags."""
    with pq.ParquetWriter(path, _SCHEMA, compression="zstd", use_dictionary=False, write_statistics=False) as file:
        for start in range(0, len(records), _BATCH):
            batch = slice(start, start + _BATCH)
            columns: dict[str, object] = dict(zip(_NAMES, zip(*map(_values, records[batch]), strict=True), strict=True))
            columns |= {"episode_index": range(len(records))[batch], "flags": flags[batch]}
            file.write_table(pa.table(list(columns.values()), schema=_SCHEMA))


def read_records(path: Path) -> Iterator[EpisodeRecord]:
    with pq.ParquetFile(path) as file:
        for batch in file.iter_batches(_BATCH, columns=_SCHEMA.names, use_threads=False):
            yield from map(EpisodeRecord, *(column.to_pylist() for column in batch.columns))


@dataclass(frozen=True, slots=True)
class StoredEpisode:
    record: EpisodeRecord
    table: Path
    row: int  # Its first row in that table.
    clips: Mapping[str, Clip]  # A camera that is black may have none.
    batch: str  # Neighbours of one batch were written together, and are best kept together.
    file_group: str = ""  # Episodes that differ in this never share a file.

    def rows_of(self, table: Columns) -> dict[str, Array]:
        """Return this episode's rows of the columns that were read from its table."""
        return {key: rows[self.row : self.row + self.record.length] for key, rows in table.items()}


def entries_of(dataset: Dataset) -> list[StoredEpisode]:
    """Return every episode of a dataset of ours. File n of each camera holds the same episodes as table n."""
    _ = dataset.manifest  # This explains a dataset without receipts.
    records, entries = read_records(dataset.root / names.PROVENANCE), []
    for episodes in dataset.files().episodes:
        table, row = dataset.root / dataset.files().path(episodes[0]), 0
        videos = {camera: dataset.root / dataset.files(camera).path(episodes[0]) for camera in dataset.cameras}
        for record in islice(records, len(episodes)):
            clips = {camera: Clip(path, row, record.length) for camera, path in videos.items()}
            entries.append(StoredEpisode(record, table, row, clips, str(table)))
            row += record.length
    return entries
