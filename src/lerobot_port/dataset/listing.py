"""Which file holds which episode. Where the files of a dataset and its declarations differ, the files are right."""

import posixpath
import re
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise

import numpy as np
import pyarrow as pa

from lerobot_port.dataset.columns import to_numpy
from lerobot_port.dataset.declarations import V3_NAME, DeclaredEpisodes, Info, reading
from lerobot_port.dataset.parquet import open_table, read_ahead
from lerobot_port.dataset.placing import NOWHERE, credible, files_by_frames, files_by_times
from lerobot_port.dataset.runs import run_starts
from lerobot_port.episode import MAX_STEPS, Array
from lerobot_port.errors import DatasetError
from lerobot_port.remote.location import Entry, Location

MAX_DEPTH = 6
REMOTE_TABLES_SCANNED = 256
"""A remote dataset with more tables is taken as it is declared, and each table is checked when it is read."""
_V2_NAME = re.compile(r"/episode_(\d{1,12})\.\w+$", re.ASCII)
_DIGITS = re.compile(r"\d+(?=\.\w+$)|(?<=chunk.)\d+")
"""The numbers of files and of chunks. A path without them is a layout."""
_Files = dict[tuple[int, ...], str]


@dataclass(frozen=True, slots=True)
class _Rows:
    """The rows of one episode."""

    path: str  # It is empty if they cannot be used.
    first: int
    length: int
    whole: bool = True  # Their `frame_index` counts from 0 without a gap.


@dataclass(frozen=True, eq=False)
class FileMap:
    """The tables of a dataset, or the video files of one camera. A file may be absent, as after a partial download."""

    paths: Sequence[str]  # from the dataset's root; the empty one stands for a file that nothing names
    number: Array  # For each episode, which of them holds it ...
    first: Array  # ... and its first row or frame there.

    @classmethod
    def of(cls, paths: Sequence[str], first: Sequence[int] | Array) -> "FileMap":
        """Take one path for each episode."""
        numbers = {path: number for number, path in enumerate(dict.fromkeys(paths))}
        return cls(list(numbers), np.array([numbers[path] for path in paths], np.int64), np.asarray(first, np.int64))

    def path(self, episode: int) -> str:
        return self.paths[int(self.number[episode])]

    @cached_property
    def episodes(self) -> list[Array]:
        """The episodes of each file."""
        order = np.argsort(self.number, kind="stable")
        return np.split(order, np.flatnonzero(np.diff(self.number[order])) + 1)


class Listing:
    """Episodes are counted from 0 here, and `numbers` are those in the files.

    No file is looked at if receipts vouch for the declarations, or if the files are yet to be downloaded.
    """

    def __init__(
        self, location: Location, info: Info, declared: DeclaredEpisodes, vouched_for: bool, downloading: bool
    ) -> None:
        self._location, self._info, self._declared = location, info, declared
        self._vouched_for, self._trusted = vouched_for, vouched_for or downloading
        self.found_by_name: set[str] = set()  # The declared template does not lead to these files.
        self.unplaced: dict[str, Array] = {}  # By camera, the episodes whose frames cannot be told from the files.
        self.scanned: set[str] = set()  # The tables whose episodes were taken from their rows.
        self._named: dict[str | None, _Files] = {}
        self.numbers = self._declared_numbers = declared.integers("episode_index", np.arange(len(declared.table)))
        spans = declared.integers("dataset_to_index", 0) - declared.integers("dataset_from_index", 0)
        self.lengths = self._declared_lengths = np.maximum(declared.integers("length", spans), 0)
        self.tables = self._declared_files(None)
        self._whole: Array = np.ones(len(self.numbers), bool)
        count = sum(path.endswith(".parquet") for path in self.present)
        if count and (location.local or count <= REMOTE_TABLES_SCANNED):
            self._scan()

    @cached_property
    def present(self) -> Mapping[str, Entry]:
        """The files in the folders for tables and videos. A plain web server shows none."""
        return {} if self._trusted else self.walk()

    def walk(self) -> dict[str, Entry]:
        """List those files, whether or not receipts vouch for them."""
        declared = [path for camera in (None, "camera") for path in self._info.paths(camera, 0, 0, 0)]
        folders = sorted({"data", "videos", *(path.partition("/")[0] for path in declared)} - {"meta", "receipts"})
        if self._location.local:
            return {path: entry for folder in folders for path, entry in self._walk(folder)}
        # A server lists a folder page after page, so the cameras' folders are listed side by side.
        tops = [(f"{top}/{entry.name}", entry) for top in folders for entry in (self._location / top).list()]
        inner = [path for path, entry in tops if entry.is_folder]
        listings = read_ahead(lambda path: (self._location / path).walk(), inner, 16)
        for path, entries in zip(inner, listings, strict=True):
            tops += [(f"{path}/{entry.name}", entry) for entry in entries]
        return {path: entry for path, entry in sorted(tops) if not entry.is_folder and "/." not in path}

    def _walk(self, folder: str) -> Iterator[tuple[str, Entry]]:
        for entry in (self._location / folder).list():
            if not entry.is_folder and not entry.name.startswith("."):
                yield f"{folder}/{entry.name}", entry
            elif not entry.name.startswith(".") and folder.count("/") < MAX_DEPTH:
                yield from self._walk(f"{folder}/{entry.name}")

    @cached_property
    def rows(self) -> Array:
        """For each episode, its row among the declared ones, or -1."""
        rows = {number: row for row, number in enumerate(self._declared_numbers.tolist())}
        return np.array([rows.get(number, -1) for number in self.numbers.tolist()], np.int64)

    def has_videos(self, camera: str) -> bool:
        return bool(self._by_name(camera))

    def videos(self, camera: str) -> FileMap:
        """An episode whose frames cannot be paired with its rows for certain is given no file."""
        if not len(self.numbers):
            return FileMap.of([], [])
        if not self._info.file_per_episode and self._vouched_for:
            return self._declared_files(camera)
        intact = self._whole & ((self.rows < 0) | (np.append(self._declared_lengths, 0)[self.rows] == self.lengths))
        if self._info.file_per_episode:
            paths, first = [self._path(camera, number, 0, 0) for number in self.numbers.tolist()], 0 * self.numbers
            sound: Array = np.ones(len(paths), bool)
            for episode in np.flatnonzero(~intact):
                sound[episode] = self._frames(paths[episode]) in (None, self.lengths[episode])
        else:
            paths, first, sound = self._shared_videos(camera, intact)
        self.unplaced[camera] = self.numbers[~sound]
        return FileMap.of([path if ok else "" for path, ok in zip(paths, sound, strict=True)], first * sound)

    def _shared_videos(self, camera: str, intact: Array) -> tuple[list[str], Array, Array]:
        """Return each episode's file, its first frame there, and whether those can be relied on."""
        chunks, numbers, starts, stops = (
            np.append(self._declared.numbers(f"videos/{camera}/{name}", np.nan), np.nan)[self.rows]
            for name in ("chunk_index", "file_index", "from_timestamp", "to_timestamp")
        )
        named, fps = self._by_name(camera), self._info.fps
        if np.isnan(numbers).all():
            keys = sorted(named) or [(0, 0)]
            places: Array = np.zeros(len(starts), np.int64)
            if len(keys) > 1 and np.isnan(starts).all():
                places = files_by_frames(self.lengths, np.array([self._frames(named[key]) or 0 for key in keys]))
            elif len(keys) > 1:
                places = files_by_times(starts, len(keys))
            chunks, numbers = np.array([*keys, (NOWHERE, NOWHERE)])[places].T
        elif np.isnan(chunks).all():
            chunks = np.zeros(len(numbers))
        pointers = np.nan_to_num(np.stack([self.numbers, chunks, numbers], axis=1), nan=NOWHERE).astype(np.int64)
        paths = [self._path(camera, *pointer) if min(pointer) >= 0 else "" for pointer in pointers.tolist()]
        files, sound = FileMap.of(paths, 0 * self.numbers), np.zeros(len(paths), bool)
        for path, own in zip(files.paths, files.episodes, strict=True):
            if path and np.isnan(starts[own]).all():
                starts[own] = run_starts(self.lengths[own]) / fps
                sound[own] = self._frames(path) in (None, self.lengths[own].sum())
            elif path:
                sound[own] = credible(starts[own], stops[own], self.lengths[own], intact[own], fps)
        return paths, np.rint(np.where(sound, starts, 0) * fps).clip(0, 2**53).astype(np.int64), sound

    def _frames(self, path: str) -> int | None:
        """Return None for a video that is absent or damaged, which will show when it is needed."""
        from lerobot_port.video.mp4 import read_index

        if path not in self.present:
            return None
        try:
            with (self._location / path).open() as file:
                return len(read_index(file)[2])
        except ValueError:
            return None

    def _declared_files(self, camera: str | None) -> FileMap:
        declared, prefix, numbers = self._declared, f"videos/{camera}" if camera else "data", self._declared_numbers
        pointers = np.stack([declared.integers(f"{prefix}/{name}_index", 0) for name in ("chunk", "file")], axis=1)
        paths = []
        with reading(self._location / "meta"):
            _, leaders, number = np.unique(
                numbers if self._info.file_per_episode else pointers[:, 0] << 31 | pointers[:, 1], True, True
            )
            for leader in leaders.tolist():
                chunk, file = pointers[leader].tolist()
                paths.append(self._path(camera, int(numbers[leader]), chunk, file))
            order = np.argsort(number, kind="stable")
            first = np.empty_like(numbers)
            first[order] = run_starts(self._declared_lengths[order])
            first -= first[leaders][number]
            if camera:
                seconds = declared.numbers(f"{prefix}/from_timestamp", first / self._info.fps)
                first = np.rint(seconds * self._info.fps).astype(np.int64)
        return FileMap(paths, number, first)

    def _path(self, camera: str | None, episode: int, chunk: int, file: int) -> str:
        declared = self._info.declared_path(camera, episode, chunk, file)
        if declared in self.present:
            return str(declared)
        paths = self._info.paths(camera, episode, chunk, file)
        found = self._by_name(camera).get((episode,) if self._info.file_per_episode else (chunk, file))
        path = next((path for path in paths if path in self.present), found or next(iter(paths), ""))
        if path in self.present:
            self.found_by_name.add(path)
        return path

    def _by_name(self, camera: str | None) -> _Files:
        """Find files by the numbers in their names. All are of one layout, so that a backup's are never mixed in."""
        if camera not in self._named:
            pattern = _V2_NAME if self._info.file_per_episode else V3_NAME
            layouts: dict[str, _Files] = {}
            for path in self.present:
                if path.endswith(".mp4" if camera else ".parquet") and (found := pattern.search(path)):
                    layouts.setdefault(_DIGITS.sub("", path), {}).setdefault(tuple(map(int, found.groups())), path)
            if camera:
                layouts = self._of_camera(camera, layouts)
            expected = (_DIGITS.sub("", path) for path in self._info.paths(camera, 0, 0, 0))
            best = next(filter(None, map(layouts.get, expected)), None)
            self._named[camera] = best or max(layouts.values(), key=len, default={})
        return self._named[camera]

    def _of_camera(self, camera: str, layouts: dict[str, _Files]) -> dict[str, _Files]:
        """A camera's folder has its key, or else ends like it and like no other feature."""
        folders = {layout: posixpath.dirname(next(iter(own.values()))).split("/") for layout, own in layouts.items()}
        found = [layout for layout, own in folders.items() if f"/{camera}/" in f"/{'/'.join(own)}/"]
        ending = _ending(camera)
        if not found and [*map(_ending, self._info.features)].count(ending) == 1:
            found = [layout for layout, own in folders.items() if ending in map(_ending, own[1:])]
        return {layout: layouts[layout] for layout in found}

    def _scan(self) -> None:
        """Put what the tables hold in place of what is declared of them."""
        declared = {
            number: _Rows(self.tables.path(row), int(self.tables.first[row]), int(self.lengths[row]))
            for row, number in enumerate(self.numbers.tolist())
        }
        if self._info.file_per_episode:
            tables = {path: number for (number,), path in self._by_name(None).items() if number not in declared}
            tables |= {rows.path: number for number, rows in declared.items() if rows.path in self.present}
        else:
            known = [path for path in self.tables.paths if path in self.present]
            tables = dict.fromkeys([*known, *self._by_name(None).values()], -1)
        found: dict[int, _Rows] = {}
        with ThreadPoolExecutor(2 if self._location.local else 64) as pool:
            for (path, number), runs in zip(tables.items(), pool.map(self._runs, tables, tables.values()), strict=True):
                if runs is None and number >= 0:  # It cannot be read, which will show when it is needed.
                    declared.setdefault(number, _Rows(path, 0, 0))
                if runs and not all(episode in found for episode in runs):  # A second copy of a table is left unread.
                    if twice := runs.keys() & found.keys():
                        other = found[min(twice)].path or "another table"
                        raise DatasetError(
                            f"Episode {min(twice)} of {self._location} is in both {other} and {path}.",
                            "Move the table that does not belong out of the dataset, or restore a good copy.",
                        )
                    found |= runs
                    self.scanned.add(path)
        self.numbers = np.array(sorted(declared | found), np.int64)
        # A declared episode that its readable table lacks has no rows.
        lost = {n: replace(rows, path="") for n, rows in declared.items() if rows.path in self.scanned}
        places = [found.get(n) or lost.get(n) or declared[n] for n in self.numbers.tolist()]
        self.tables = FileMap.of([rows.path for rows in places], [rows.first for rows in places])
        self.lengths = np.array([rows.length for rows in places], np.int64)
        self._whole = np.array([rows.whole for rows in places], bool)

    def _runs(self, path: str, number: int) -> dict[int, _Rows] | None:
        """Return None if the table cannot be read. A file of one episode has its `number`, and any other has -1."""
        try:
            with open_table(self._location / path) as file:
                count = file.parquet.metadata.num_rows
                table = file.read(["frame_index", *["episode_index"] * (number < 0)])
            if not 0 <= count <= 100 * MAX_STEPS:
                return None
            owners = np.full(count, number) if number >= 0 else counters(table, "episode_index")
            steps = counters(table, "frame_index")
        except (OSError, ValueError, pa.ArrowException):
            return None
        if owners is None or len(owners) != count or (steps is not None and len(steps) != count):
            return None
        runs = {number: _Rows(path, 0, 0)} if number >= 0 and not count else {}
        edges = [0, *(np.flatnonzero(np.diff(owners)) + 1).tolist(), count]
        for start, stop in pairwise(edges if count else ()):
            own = np.arange(stop - start) if steps is None else steps[start:stop]
            ordered = (episode := int(owners[start])) not in runs and (np.diff(own) >= 0).all()
            runs[episode] = _Rows(path if ordered else "", start, len(own), np.array_equal(own, np.arange(len(own))))
        return runs


def counters(table: pa.Table, key: str) -> Array | None:
    """Return an index column as integers, or None unless it holds one number from 0 up on each row."""
    try:
        values = to_numpy(table[key]).astype(np.float64).reshape(len(table))
    except (KeyError, TypeError, ValueError, pa.ArrowException):
        return None
    return values.astype(np.int64) if ((values >= 0) & (values < 2**53)).all() else None


def _ending(key: str) -> tuple[str, bool]:
    return key.rpartition(".")[2], "depth" in key
