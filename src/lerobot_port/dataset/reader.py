"""The one reader of finished LeRobot datasets: v2.0, v2.1 or v3.0, ours or anyone's, local or remote."""

import shutil
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cached_property, partial
from itertools import islice
from typing import Any, BinaryIO, TypeVar

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from lerobot_port import names
from lerobot_port.dataset.blocks import Block as Block
from lerobot_port.dataset.blocks import read_block, read_table
from lerobot_port.dataset.cache import cache_folder
from lerobot_port.dataset.declarations import DeclaredEpisodes, Info, read_tasks, task_text
from lerobot_port.dataset.found import INDEX_FEATURES, table_features, video_feature
from lerobot_port.dataset.listing import FileMap, Listing
from lerobot_port.dataset.mirror import mirror
from lerobot_port.dataset.mistakes import not_a_dataset
from lerobot_port.dataset.parquet import read_ahead
from lerobot_port.dataset.receipted import DatasetReceipts
from lerobot_port.dataset.runs import run_starts
from lerobot_port.documents import read_json
from lerobot_port.episode import Array, Clip, Columns
from lerobot_port.errors import RESTORE, DatasetError
from lerobot_port.files import Json, PathLike, atomic, json_sha256
from lerobot_port.meaning.rights import Rights
from lerobot_port.meaning.vectors import Feature, Semantics
from lerobot_port.remote.location import Entry, Location

Found = TypeVar("Found")
_AHEAD_BYTES, _AHEAD_TABLES = 512 << 20, 64


class Dataset(DatasetReceipts):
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
        self.scanned: set[str] = set()  # It copies `listing.scanned`, since workers do not get the listing.
        self._entries: dict[str, Entry | None] = {}
        if not (self.root / names.INFO).is_file():
            raise not_a_dataset(self.root)
        self.info = Info.read(self.root)
        self.fps = max(1, int(self.info.fps + 0.5))  # What we write has a whole rate; `info.fps` need not.

    def __str__(self) -> str:
        """Name it for a message."""
        return self.name if self._download else str(self.location)

    @property
    def folder_name(self) -> str:
        """The last part of its path or URL, which may be published."""
        return self.root.resolve().name if self.location.local else str(self.location).rpartition("/")[2]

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
        return run_starts(self.lengths)

    def files(self, camera: str | None = None) -> FileMap:
        """Return the tables, or a camera's video files."""
        if (key := camera or "") not in self._files:
            self._files[key] = self.listing.videos(camera) if camera else self.listing.tables
            self.scanned.update(self.listing.scanned)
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
        features = self._majority(None, partial(table_features, declared=features)) or features
        for camera in self.cameras:
            said = features[camera] if len(features[camera].shape) == 3 else replace(features[camera], shape=(0, 0, 3))
            features[camera] = self._majority(camera, partial(video_feature, said=said)) or said
        return features | {key: feature for key, feature in INDEX_FEATURES.items() if key not in features}

    def _majority(self, camera: str | None, look: Callable[[BinaryIO], Found | None]) -> Found | None:
        """Return what two of the first three readable files agree on, or else what the first shows."""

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
        return [*tasks, *sorted({*map(self.first_task, range(len(self.episode_tasks)))} - {*tasks})]

    @cached_property
    def task_indices(self) -> dict[str, int]:
        return {task: index for index, task in enumerate(self.tasks)}

    def first_task(self, episode: int) -> str:
        """Return the first task that is declared for an episode, or an empty text."""
        return next(iter(self.episode_tasks[episode]), "")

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
        return read_table(self, number, keys, None)[1]

    def block(self, number: int, keys: Sequence[str], around: Array | None = None) -> Block:
        """Return `table` as arrays, of shape (rows,) for single values.

        `around` names some of its episodes. Only their row groups are read, and all whole episodes in those come back.
        """
        return read_block(self, number, keys, around)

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
            for episode, rows in block.episode_rows():
                if episode in wanted:
                    yield episode, {key: column[rows] for key, column in block.columns.items()}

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
