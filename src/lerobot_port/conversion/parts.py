"""A part: one unit's finished output. It is a folder that appears whole or not at all."""

import hashlib
import json
import secrets
import shutil
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import msgspec
import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from lerobot_port.dataset.columns import rows_per_group, to_arrow
from lerobot_port.dataset.receipts import FileHash, QuarantineLine
from lerobot_port.dataset.records import EpisodeRecord, StoredEpisode
from lerobot_port.documents import from_json, to_json
from lerobot_port.episode import Clip, Columns
from lerobot_port.errors import DatasetError, SourceError
from lerobot_port.files import json_sha256, sync

DRAFT = ".draft"
_ROWS, _RECORDS, _INDEX = "rows.parquet", "records.msgpack", "part.json"
_BUFFER_BYTES = 32 << 20
_Records = list[tuple[EpisodeRecord, dict[str, tuple[str, int]]]]
"""Each episode's record, and for each camera its file and first frame."""


@dataclass(frozen=True)
class UnitOutput:
    entries: Sequence[StoredEpisode]
    quarantine: Sequence[QuarantineLine]
    filtered: Sequence[str]  # source ids
    files: Mapping[Path, FileHash]  # the hash and size with which each was written


@dataclass(frozen=True)
class _PartIndex:
    quarantine: list[QuarantineLine]
    filtered: list[str]
    files: dict[str, FileHash]


def _plain(value: Any) -> object:
    """A converter may give its numbers and texts in NumPy types."""
    return str(value) if isinstance(value, str) else value.tolist()


class PartWriter:
    def __init__(self, parts: Path, key: str) -> None:
        self.folder = parts / f"{key}.{secrets.token_hex(4)}{DRAFT}"
        self.folder.mkdir()
        self.index = _PartIndex([], [], {})
        self._records: _Records = []
        self._held: list[Columns] = []
        self._held_bytes = 0
        self._rows: pq.ParquetWriter | None = None

    def add(self, record: EpisodeRecord, columns: Columns, clips: dict[str, Clip]) -> None:
        self._records.append((record, {camera: (clip.path.name, clip.first) for camera, clip in clips.items()}))
        self._held.append(columns)
        self._held_bytes += record.table_bytes
        if self._held_bytes > _BUFFER_BYTES:
            self._flush()

    def _flush(self) -> None:
        held, self._held, self._held_bytes = self._held, [], 0
        if held and held[0]:
            table = pa.table({key: to_arrow(np.concatenate([each[key] for each in held])) for key in held[0]})
            self._rows = self._rows or pq.ParquetWriter(
                self.folder / _ROWS, table.schema, use_dictionary=False, write_statistics=False
            )
            self._rows.write_table(table, rows_per_group(table, 1 << 20))

    def finish(self, episodes: int) -> Path:
        kept = {record.index for record, _ in self._records}  # A long one is kept as several segments.
        if (read := len(kept) + len(self.index.quarantine) + len(self.index.filtered)) != episodes:
            raise SourceError(
                f"The reader gave {read} episodes where it listed {episodes}.", "Report it to its authors."
            )
        self._flush()
        if self._rows:
            self._rows.close()
        (self.folder / _RECORDS).write_bytes(msgspec.msgpack.encode(self._records, enc_hook=_plain))
        self.index.files.update({path.name: FileHash.of(path) for path in sorted(self.folder.iterdir())})
        index = to_json(self.index)
        (self.folder / _INDEX).write_text(json.dumps([index, json_sha256(index)]))
        return self.folder


def commit(draft: Path) -> None:
    """Make a finished draft its unit's part. The supervisor does this, so that no worker waits for the disk."""
    for path in draft.iterdir():
        sync(path)
    part = draft.with_name(draft.name.partition(".")[0])
    if part.exists():  # Another machine's attempt came first, with the same bytes.
        shutil.rmtree(draft)
    else:
        draft.rename(part)


def read_index(folder: Path, checked: bool = True) -> _PartIndex | None:
    """Return a part's index, or None if it or, if they are `checked`, one of its files is not as it was written."""
    with suppress(FileNotFoundError, ValueError, TypeError):
        document, digest = json.loads((folder / _INDEX).read_bytes())
        if digest == json_sha256(document) and _RECORDS in document["files"]:
            index = from_json(document, _PartIndex, str(folder / _INDEX))
            if all(FileHash.of(folder / name) == index.files[name] for name in (index.files if checked else ())):
                return index
    return None


def read_part(folder: Path) -> UnitOutput:
    index, data = read_index(folder, checked=False), b""
    with suppress(FileNotFoundError):
        data = (folder / _RECORDS).read_bytes()
    if index is None or index.files.get(_RECORDS) != FileHash(hashlib.sha256(data).hexdigest(), len(data)):
        raise DatasetError(f"{folder} was damaged while the conversion was stopped.", "Convert into a new folder.")
    paths = {name: folder / name for name in (*index.files, _ROWS)}
    entries, row, batch = [], 0, folder.name
    for record, places in msgspec.msgpack.decode(data, type=_Records):
        clips = {camera: Clip(paths[name], first, record.length) for camera, (name, first) in places.items()}
        entries.append(StoredEpisode(record, paths[_ROWS], row, clips, batch))
        row += record.length
    files = {paths[name]: file for name, file in index.files.items()}
    return UnitOutput(entries, index.quarantine, index.filtered, files)
