"""The one reader of finished LeRobot datasets: v2.0, v2.1 or v3.0, ours or anyone's, local or remote."""

import os
import shutil
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property, partial
from itertools import islice
from pathlib import Path
from typing import Any, BinaryIO, TypeVar

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from lerobot_port import names
from lerobot_port.advice import command
from lerobot_port.dataset.cache import cache_folder
from lerobot_port.dataset.columns import to_numpy
from lerobot_port.dataset.declarations import DeclaredEpisodes, Info, read_tasks, reading, task_text
from lerobot_port.dataset.found import INDEX_FEATURES, table_features, video_feature
from lerobot_port.dataset.listing import FileMap, Listing, counters
from lerobot_port.dataset.mirror import mirror
from lerobot_port.dataset.mistakes import not_a_dataset, unfit_dataset
from lerobot_port.dataset.parquet import open_table, read_ahead
from lerobot_port.dataset.receipts import Manifest, QuarantineLine, Registry, TransformReceipt
from lerobot_port.documents import FORMAT, from_json, parse_json, read_json, to_json, validate
from lerobot_port.episode import Array, Clip, Columns
from lerobot_port.errors import RESTORE, DatasetError, OutputError
from lerobot_port.files import Json, PathLike, atomic, json_sha256, write_json
from lerobot_port.meaning.rights import Rights
from lerobot_port.meaning.spec import Spec
from lerobot_port.meaning.vectors import Feature, Semantics
from lerobot_port.remote.location import Entry, Location

Receipt = TypeVar("Receipt")
Found = TypeVar("Found")
_AHEAD_BYTES, _AHEAD_TABLES = 512 << 20, 64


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


class Dataset:
    """A folder or a URL. Its files are read when they are first needed, so some may be absent.

    Episodes are counted from 0 without gaps, and `numbers` gives each one's `episode_index` in the files.
    `download` fetches files, by their paths, into a local folder that is a partial copy.
    """

    def __init__(
        self, root: PathLike | Location, name: str = "", download: Callable[[Sequence[str]], None] | None = None
    ) -> None:
        self.location = Location.parse(root)
        self.name = name or self.location.public  # It may be published.
        self.root = self.location.local or mirror(self.location)  # It holds at least meta/ and the receipts.
        self._download = download
        self._files: dict[str, FileMap] = {}
        self._scanned: set[str] = set()  # as in `listing`, which workers do not get
        self._entries: dict[str, Entry | None] = {}
        if not (self.root / names.INFO).is_file():
            raise not_a_dataset(self.root)
        self.info = Info.read(self.root)
        self.fps = max(1, int(self.info.fps + 0.5))  # What we write has a whole rate; `info.fps` need not.

    def __str__(self) -> str:
        """Name it for a message."""
        return self.name if self._download else str(self.location)

    def __getstate__(self) -> dict[str, Any]:
        """Workers need the arrays, and not the tables and receipts that they were taken from."""
        bulky = ("listing", "declared", "manifest", "provenance", "episode_tasks")
        return {name: value for name, value in vars(self).items() if name not in bulky}

    def __len__(self) -> int:
        """Return the number of episodes."""
        return len(self.lengths)

    @cached_property
    def declared(self) -> DeclaredEpisodes:
        return DeclaredEpisodes.read(self.root, self.info)

    @cached_property
    def vouched_for(self) -> bool:
        """Whether it has our receipts, and its metadata still has the sizes that they list."""
        if not self.has_receipt():
            return False
        paths = {name: self.root / name for name in (names.INFO, names.EPISODES)}
        listed = self.manifest.files
        return all(
            n in listed and path.is_file() and path.stat().st_size == listed[n].size for n, path in paths.items()
        )

    @cached_property
    def listing(self) -> Listing:
        return Listing(self.location, self.info, self.declared, self.vouched_for, bool(self._download))

    @cached_property
    def lengths(self) -> Array:
        if not len(self.listing.lengths):
            raise DatasetError(f"{self} has no episodes: none is in data/, and none is declared.", RESTORE)
        return self.listing.lengths

    @cached_property
    def numbers(self) -> Array:
        return self.listing.numbers

    @cached_property
    def starts(self) -> Array:
        """Each episode's first row in the whole dataset."""
        return np.asarray(np.cumsum(self.lengths) - self.lengths)

    def files(self, camera: str | None = None) -> FileMap:
        """Return the tables, or a camera's video files."""
        if (key := camera or "") not in self._files:
            self._files[key] = self.listing.videos(camera) if camera else self.listing.tables
            self._scanned.update(self.listing.scanned)
        return self._files[key]

    @cached_property
    def cameras(self) -> list[str]:
        """The features that are stored as video, whatever type is declared for them."""
        declared = self.info.features
        if self.vouched_for or not self.listing.present:
            return [key for key, feature in declared.items() if feature.dtype == "video"]
        return [
            key
            for key, feature in declared.items()
            if (feature.dtype == "video" and key not in self.stored_columns)
            or ((feature.dtype == "video" or key not in self.stored_columns) and self.listing.has_videos(key))
        ]

    @cached_property
    def features(self) -> dict[str, Feature]:
        """As the files hold them, with LeRobot's index columns, which `block` supplies where a table lacks them."""
        if self.vouched_for:
            return dict(self.info.features)
        features = {
            key: replace(said, dtype="video" if key in self.cameras else said.dtype.replace("video", "image"))
            for key, said in self.info.features.items()
        }
        features = self._agreed(None, partial(table_features, declared=features)) or features
        for camera in self.cameras:
            said = features[camera] if len(features[camera].shape) == 3 else replace(features[camera], shape=(0, 0, 3))
            features[camera] = self._agreed(camera, partial(video_feature, said=said)) or said
        return features | {key: feature for key, feature in INDEX_FEATURES.items() if key not in features}

    def _agreed(self, camera: str | None, look: Callable[[BinaryIO], Found | None]) -> Found | None:
        """Return what two of the first three sound files show, or else the first, so that no odd one decides."""

        def results() -> Iterator[Found]:
            for path in filter(self.has_file, self.files(camera).paths):
                with suppress(StopIteration, OSError, ValueError, pa.ArrowException):
                    with (self.location / path).open() as file:
                        found = look(file)
                    if found:
                        yield found

        seen: list[Found] = []
        for found in islice(results(), 3):
            if found in seen:
                return found
            seen.append(found)
        return next(iter(seen), None)

    @cached_property
    def stored_columns(self) -> list[str]:
        """The columns of the first table that can be read."""
        for path in filter(self.has_file, self.files().paths):
            with suppress(OSError, ValueError, pa.ArrowException), (self.location / path).open() as file:
                return list(pq.read_schema(file).names)
        return []

    @cached_property
    def listed(self) -> Mapping[str, Entry]:
        """The tables and videos that a remote dataset's server lists. A plain web server lists none."""
        return {} if self.location.local else self.listing.present or self.listing.walk()

    def entry(self, path: str) -> Entry | None:
        """Return a file's size and stamp, or None if it is absent."""
        if not path.startswith("meta/") and (known := self.listed or self.listing.present):
            return known.get(path)
        if path not in self._entries:
            self._entries[path] = (self.location / path).stat() if path else None
        return self._entries[path]

    def has_file(self, path: str) -> bool:
        return bool(self.entry(path) if not self._download else path and (self.location / path).stat())

    @property
    def absent_cameras(self) -> list[str]:
        """The cameras that are declared, and have no file at all."""
        return [camera for camera in self.cameras if not any(map(self.has_file, self.files(camera).paths))]

    def semantics(self, key: str) -> Semantics:
        return self.features[key].semantics if key in self.features else Semantics()

    @property
    def rate_hz(self) -> float:
        """The nominal rate, of which `fps` is the rounding."""
        stated = (feature.semantics.rate_hz for feature in self.info.features.values())
        return float(next((rate for rate in stated if isinstance(rate, int | float)), self.info.fps))

    @cached_property
    def stats(self) -> Json:
        """meta/stats.json as it is, which proves nothing. dataset/trusted.py gives statistics that can be relied on."""
        return dict(read_json(self.root / names.STATS, RESTORE))

    @cached_property
    def episode_tasks(self) -> list[list[str]]:
        """The tasks that are declared for each episode."""
        declared = [*self.declared.tasks, []]
        return [[*map(task_text, declared[row])] for row in self.listing.rows.tolist()]

    @cached_property
    def listed_tasks(self) -> dict[int, str]:
        """The texts of the tasks file as they are stored, by `task_index`."""
        return read_tasks(self.root, self.info)

    @cached_property
    def tasks(self) -> list[str]:
        """Each task's text, by the `task_index` that `block` gives."""
        listed, text = self.listed_tasks, str if self.vouched_for else task_text
        tasks = [text(listed.get(index, "")) for index in range(max(listed, default=-1) + 1)]
        if self.vouched_for:
            return tasks
        return [*tasks, *sorted({*map(_first, self.episode_tasks)} - {*tasks})]

    def row_tasks(self, indices: Array | None, declared: str) -> tuple[list[str], Array]:
        """Return the texts of an episode's stored `task_index`, and each row's place among them.

        An index that is not listed means the episode's `declared` task, unless the rows have several: then it is blank.
        """
        if indices is None or indices.dtype.kind not in "iuf" or indices.size != len(indices):
            return [declared], np.zeros(1, np.int64)
        distinct, rows = np.unique(indices.ravel(), return_inverse=True)
        unlisted = declared if len(distinct) == 1 else ""
        return [task_text(self.listed_tasks.get(index, unlisted)) for index in distinct.tolist()], rows

    def fetch(self, episodes: Iterable[int], camera: str | None = None) -> None:
        """Download the tables or videos of these episodes together, if this is a partial copy."""
        if self._download:
            files = self.files(camera)
            self._download([files.paths[number] for number in np.unique(files.number[list(episodes)])])

    def file(self, path: str) -> Location:
        """Return one of the `files`, which must be there."""
        if self._download and path:
            self._download([path])
        if not path:
            raise DatasetError(
                f"{self} has episodes whose rows or frames are absent, out of order, or not where meta/ puts them.",
                "Restore it from a good copy, or convert it, which leaves those episodes out and names them.",
            )
        if path not in self.listed and not (self.location / path).stat():
            raise DatasetError(f"{self.location / path} is missing.", RESTORE)
        return self.location / path

    def clip(self, camera: str, episode: int) -> Clip:
        """Return an episode's frames in a local file. A remote file is copied into the cache first."""
        self.fetch([episode], camera)
        files = self.files(camera)
        location = self.location / name if (name := files.path(episode)) else self.file(name)
        if not (path := location.local):
            with cache_folder("videos", [str(location), repr(location.stat())]) as folder:
                if not (path := folder / "video.mp4").exists():
                    with location.open() as remote, atomic(path) as draft, draft.open("wb") as copy:
                        shutil.copyfileobj(remote, copy)
        return Clip(path, int(files.first[episode]), int(self.lengths[episode]))

    def table(self, number: int, keys: Sequence[str]) -> pa.Table:
        """Return the stored columns among `keys` of the episodes of one table, episode after episode."""
        return self._read(number, keys, None)[1]

    def _read(self, number: int, keys: Sequence[str], around: Array | None) -> tuple[Array, pa.Table]:
        files = self.files()
        episodes, location = files.episodes[number], self.file(files.paths[number])
        lengths, first, groups = self.lengths[episodes], files.first[episodes], None
        declared = files.paths[number] not in self._scanned
        order = ["episode_index", "frame_index"] if declared and not self.vouched_for else []
        with reading(location), open_table(location) as file:
            if declared and (count := file.parquet.metadata.num_rows) != lengths.sum():
                raise ValueError(f"it has {count} rows where its episodes have {lengths.sum()}")
            if around is not None and len(around) < len(episodes):
                groups, whole, first = file.covering(first, lengths, np.isin(episodes, around))
                episodes, lengths = episodes[whole], lengths[whole]
            table, rows = file.read([*keys, *order], groups), int(lengths.sum())
            if not self.vouched_for:
                table.validate(full=True)
            shifts = first - (np.cumsum(lengths) - lengths)
            moved = shifts.any() and table.num_columns
            table = table.take(np.arange(rows) + np.repeat(shifts, lengths)) if moved else table[:rows]
            if order:
                self._check_order(table, episodes)
            return episodes, table.drop_columns([key for key in order if key in table.column_names and key not in keys])

    def _check_order(self, table: pa.Table, episodes: Array) -> None:
        """A table that was not looked at when the dataset was listed must hold just what is declared of it."""
        lengths, owners, steps = self.lengths[episodes], *(counters(table, f"{n}_index") for n in ("episode", "frame"))
        strange = owners is not None and (owners != np.repeat(self.numbers[episodes], lengths)).any()
        if (strange and not self.info.file_per_episode) or (steps is not None and (steps != _steps(lengths)).any()):
            raise DatasetError(
                f"The rows of {self.files().path(episodes[0])} in {self} are not those that meta/ declares.",
                "Download the whole dataset into a folder and give that, so that its episodes are found from its rows.",
            )

    def block(self, number: int, keys: Sequence[str], around: Array | None = None) -> Block:
        """Return `table` as arrays, of shape (rows,) for single values.

        `around` names some of its episodes. Only their row groups are read, and all whole episodes in those come back.
        """
        episodes, table = self._read(number, keys, around)
        with reading(self.location / self.files().paths[number]):
            columns = {key: to_numpy(table[key]) for key in table.column_names}
            if not self.vouched_for:
                columns = {key: self._fitted(key, rows) for key, rows in columns.items()}
                columns = columns if INDEX_FEATURES.keys().isdisjoint(keys) else self._with_indices(episodes, columns)
            return Block(episodes, self.lengths[episodes], {key: columns[key] for key in keys})

    def _fitted(self, key: str, rows: Array) -> Array:
        """Raise ValueError for a column of another form than in the dataset's other tables."""
        feature = self.features.get(key)
        if not feature or not len(rows) or feature.dtype in ("image", "language", "video") or key == "task_index":
            return rows
        kinds = {"string": "O", "bool": "b"}.get(feature.dtype, "biuf" if "float" in feature.dtype else "biu")
        if (rows.shape[1:] or (1,)) != feature.shape or rows.dtype.kind not in kinds:
            raise ValueError(f"its {key} is not {feature.dtype} {list(feature.shape)} on every row")
        return rows

    def _with_indices(self, episodes: Array, columns: Columns) -> dict[str, Array]:
        """Supply the index columns that a table lacks, and point each row at its task in `tasks`."""
        lengths, stored = self.lengths[episodes], columns.get("task_index")
        steps, stops = _steps(lengths), np.cumsum(lengths)
        usable = stored is not None and stored.dtype.kind in "iuf" and stored.size == len(steps)
        given = stored.ravel() if stored is not None and usable else np.full(len(steps), -1)
        distinct, places = np.unique(given, return_inverse=True)
        tasks = np.array([n if n in self.listed_tasks else -1 for n in distinct.tolist()], np.int64)[places]
        for own in np.unique(np.searchsorted(stops, np.flatnonzero(tasks < 0), "right")).tolist():
            rows = slice(stops[own] - lengths[own], stops[own])
            texts, places = self.row_tasks(given[rows], _first(self.episode_tasks[episodes[own]]))
            if not self._task_indices.keys() >= {*texts}:
                raise ValueError(f"episode {self.numbers[episodes[own]]} has a task_index that the tasks file lacks")
            tasks[rows] = np.array([self._task_indices[text] for text in texts])[places]
        supplied = {
            "timestamp": (steps / self.info.fps).astype(np.float32),
            "frame_index": steps,
            "index": np.repeat(self.starts[episodes], lengths) + steps,
        }
        return {**supplied, **columns, "episode_index": np.repeat(self.numbers[episodes], lengths), "task_index": tasks}

    @cached_property
    def _task_indices(self) -> dict[str, int]:
        return {task: index for index, task in enumerate(self.tasks)}

    def blocks(self, keys: Sequence[str], episodes: Iterable[int] | None = None) -> Iterator[Block]:
        """Yield the tables that hold any of `episodes`. Local ones are in memory one at a time."""
        wanted = list(range(len(self)) if episodes is None else episodes)
        self.fetch(wanted)
        numbers = np.unique(self.files().number[wanted]).tolist()
        yield from read_ahead(lambda number: self.block(number, keys), numbers, self.tables_at_once)

    @property
    def tables_at_once(self) -> int:
        """How many tables a pass reads together, so that it does not wait for each remote one in turn."""
        sizes = [entry.size for path in self.files().paths if (entry := self.listed.get(path))]
        return min(_AHEAD_BYTES // max(*sizes, 1), _AHEAD_TABLES) if sizes else 1

    def episode_columns(self, keys: Sequence[str], only: Sequence[int] | None = None) -> Iterator[tuple[int, Columns]]:
        """Yield each episode with its rows, in the order of the tables."""
        wanted = range(len(self)) if only is None else set(only)
        for block in self.blocks(keys, only):
            for episode, stop in zip(block.episodes.tolist(), np.cumsum(block.lengths), strict=True):
                if episode in wanted:
                    yield (
                        episode,
                        {key: rows[stop - self.lengths[episode] : stop] for key, rows in block.columns.items()},
                    )

    @cached_property
    def id(self) -> str:
        """A hash of every file under data/, videos/ and meta/; without receipts, of what the metadata says."""
        if self.has_receipt():
            return self.manifest.id
        return json_sha256([self.info.document, self.stats if (self.root / names.STATS).exists() else {}])

    @cached_property
    def rights(self) -> Rights:
        from lerobot_port.dataset.licensing import rights_of  # It recognises the dataset, which needs this module.

        return rights_of(self)

    # What follows needs the receipts that lerobot-port writes.

    def has_receipt(self, name: str = "dataset_manifest") -> bool:
        return self.receipt_path(name).is_file()

    def receipt_path(self, name: str) -> Path:
        return self.root / names.receipt(name)

    def receipt(self, name: str) -> Json:
        """Return a receipt as it is stored."""
        if not self.has_receipt():
            raise unfit_dataset(self.location)
        document = read_json(path := self.receipt_path(name), RESTORE)
        if not isinstance(document, dict) or document.get("format") != FORMAT:
            validate(document, name, str(path))
        return dict(document)

    def parsed_receipt(self, name: str, kind: type[Receipt]) -> Receipt:
        return from_json(self.receipt(name), kind, str(self.receipt_path(name)))

    @property
    def takes_receipts(self) -> bool:
        return bool(self.location.local) and not self._download and os.access(self.root / "receipts", os.W_OK)

    def require_writable(self) -> None:
        if self.has_receipt() and not self.takes_receipts:
            copy = command("select", self.location, "COPY", "--episodes", f"0-{len(self) - 1}")
            raise OutputError(f"{self} is read-only, so no receipt can be stored in it.", f"Use a copy: {copy}.")

    def add_receipt(self, name: str, receipt: object) -> Path:
        """Store the result of a later check. It is no part of the dataset's identity."""
        validate(document := to_json(receipt), name, name)
        self.require_writable()
        write_json(self.receipt_path(name), document)
        return self.receipt_path(name)

    @cached_property
    def manifest(self) -> Manifest:
        return self.parsed_receipt("dataset_manifest", Manifest)

    @cached_property
    def transform(self) -> TransformReceipt:
        return self.parsed_receipt("transform_receipt", TransformReceipt)

    @cached_property
    def registry(self) -> Registry:
        return self.parsed_receipt("schema_registry", Registry)

    @cached_property
    def specs(self) -> list[Spec]:
        """The specs that it was converted with; a merged dataset may have several."""
        return list(map(Spec, self.registry.specs))

    @cached_property
    def provenance(self) -> pa.Table:
        """The columns of receipts/episodes.parquet that are not the engine's own. Row n is episode n."""
        _ = self.manifest  # This explains a dataset without receipts.
        with reading(path := self.root / names.PROVENANCE), pq.ParquetFile(path) as file:
            table = file.read([key for key in file.schema_arrow.names if not key.startswith("engine.")])
            if not np.array_equal(to_numpy(table["length"]), self.lengths):
                raise DatasetError(
                    f"The receipts of {self} describe other episodes than it holds.",
                    "Restore the dataset from a good copy, or move its receipts/ folder away to use it as a plain one.",
                )
            return table

    @cached_property
    def quarantined(self) -> list[QuarantineLine]:
        with reading(path := self.root / names.QUARANTINE):
            lines = path.read_bytes().splitlines()
        return [from_json(parse_json(line, str(path), RESTORE), QuarantineLine, str(path)) for line in lines]


def _steps(lengths: Array) -> Array:
    return np.asarray(np.arange(lengths.sum()) - np.repeat(np.cumsum(lengths) - lengths, lengths))


def _first(tasks: Sequence[str]) -> str:
    return tasks[0] if tasks else ""
