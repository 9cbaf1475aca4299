"""Writing a dataset's tables and videos in worker processes, and using up their inputs on the way."""

from collections import Counter
from collections.abc import Container, Generator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from lerobot_port.dataset.columns import read_columns
from lerobot_port.dataset.receipts import FileHash
from lerobot_port.errors import DatasetError
from lerobot_port.files import atomic, copy_file, link_or_copy, write_text
from lerobot_port.progress import progress_bar
from lerobot_port.resources import default_workers
from lerobot_port.video.codecs import Encoding
from lerobot_port.video.streams import Black, copy_clips, is_whole_file
from lerobot_port.workers import run_tasks
from lerobot_port.writing.blueprint import Blueprint
from lerobot_port.writing.layout import FileGroup
from lerobot_port.writing.tables import TableSummary, gather_rows, summarise, write_table
from lerobot_port.writing.totals import Totals

Job = tuple[FileGroup, str | None]
"""One file to write: a group's video of that camera, or its table."""

_RESTORE = "Restore it from a good copy, or convert into a new folder."
_SPARE_DISK_SHARE = 0.08
_SPARE_DISK_BYTES = 100 << 20


@dataclass(frozen=True)
class _FileTask:
    group: FileGroup
    cameras: Sequence[str | None]  # None stands for the table.
    spent: Sequence[Path]  # These inputs are deleted afterwards, since nothing else needs them.
    shared: Sequence[Path]  # These are deleted once every task that needs them is done.


@dataclass(frozen=True)
class FileWriter:
    """Writes one file, from inputs that still have their known hashes."""

    root: Path
    blueprint: Blueprint
    filler_encodings: Mapping[str, Encoding]  # Black frames stand in where an entry has no clip of a camera.
    tasks: Mapping[str, int]
    known: Mapping[Path, FileHash]
    consume: bool
    link: bool
    borrowed: Container[Path]

    def write(self, job: Job) -> FileHash:
        group, camera = job
        path = self.root / group.path(camera)
        # The inputs of a file that an earlier attempt finished may be gone, so its hash is kept beside the dataset.
        seal = self.root.with_name("hashes") / group.path(camera).replace("/", "_")
        if path.exists() and seal.exists():
            file = FileHash.of(path)
            if seal.read_bytes() != file.sha256.encode():
                raise DatasetError(f"{path} was altered while the run was stopped.", "Convert into a new folder.")
        else:
            if lost := [used for used in _inputs(job) if used in self.known and not used.exists()]:
                raise DatasetError(f"{lost[0]} is missing.", _RESTORE)
            file = self._write_video(group, camera, path) if camera else self._write_table(group, path)
            if self.consume:
                write_text(seal, file.sha256)
        return file

    def _write_table(self, group: FileGroup, path: Path) -> FileHash:
        self._check_inputs((group, None))
        write_table(path, gather_rows(group, self.blueprint, self.tasks))
        return FileHash.of(path)

    def _write_video(self, group: FileGroup, camera: str, path: Path) -> FileHash:
        fillers = self.filler_encodings
        clips = [entry.clips.get(camera) or Black(fillers[camera], entry.record.length) for entry in group.entries]
        with atomic(path) as draft:
            if not (whole := is_whole_file(clips)):
                self._check_inputs((group, camera))
                copy_clips(clips, draft, self.blueprint.fps)
                return FileHash.of(draft)
            own = self.consume and whole not in self.borrowed
            (link_or_copy if self.link or own else copy_file)(whole, draft)
            if own and whole in self.known:  # It is moved unread, and keeps its hash.
                return self.known[whole]
            return self._checked(whole, FileHash.of(draft))

    def _check_inputs(self, job: Job) -> None:
        for used in filter(self.known.__contains__, _inputs(job)):
            self._checked(used, FileHash.of(used))

    def _checked(self, path: Path, found: FileHash) -> FileHash:
        if self.known.get(path, found) != found:
            raise DatasetError(f"{path} was altered.", _RESTORE)
        return found


def _inputs(job: Job) -> set[Path]:
    group, camera = job
    if camera:
        return {entry.clips[camera].path for entry in group.entries if camera in entry.clips}
    return {entry.table for entry in group.entries}


def _affordable_workers(inputs: Sequence[set[Path]], known: Mapping[Path, FileHash]) -> int:
    """A file that is packed from several parts exists twice until it is whole, so only so many are packed at once."""

    def size(path: Path) -> int:
        return file.size if (file := known.get(path)) else path.stat().st_size if path.exists() else 0

    sizes = [list(map(size, paths)) for paths in inputs]
    room = max(_SPARE_DISK_SHARE * sum(map(sum, sizes)), _SPARE_DISK_BYTES)
    return max(1, int(room // max([1, *(sum(parts) for parts in sizes if len(parts) > 1)])))


def _run(
    writer: FileWriter, tasks: Sequence[_FileTask], number: int
) -> tuple[dict[str, FileHash], TableSummary | None]:
    group, files, summary = tasks[number].group, {}, None
    for camera in tasks[number].cameras:
        files[group.path(camera)] = writer.write((group, camera))
        if not camera:
            summary = summarise(group, writer.blueprint, read_columns(writer.root / group.path(None)))
    for path in tasks[number].spent:
        path.unlink(missing_ok=True)
    return files, summary


def write_files(
    writer: FileWriter, groups: Sequence[FileGroup], workers: int | None, totals: Totals
) -> Generator[tuple[FileGroup, TableSummary], None, None]:
    """Write every table and video, add them to `totals`, and yield each group with its summary, in order."""
    cameras = (None, *writer.blueprint.cameras)
    inputs = [{camera: _inputs((group, camera)) for camera in cameras} for group in groups]
    each_file = [paths for own in inputs for paths in own.values()]
    uses = Counter(path for paths in each_file for path in paths if writer.consume and path not in writer.borrowed)
    if writer.consume:
        workers = min(workers or default_workers(), _affordable_workers(each_file, writer.known))
    tasks = []
    for group, own in zip(groups, inputs, strict=True):
        # The video of a single part is only moved, which is too little work for a task of its own.
        for chosen in [cameras] if writer.consume and len(own[None]) == 1 else zip(cameras):
            used = [(path, uses[path]) for camera in chosen for path in own[camera]]
            tasks.append(_FileTask(group, chosen, [p for p, n in used if n == 1], [p for p, n in used if n > 1]))
    early: dict[int, TableSummary] = {}
    with progress_bar("Finalizing", len(each_file), "files") as bar:
        # Workers inherit the tasks, and are sent only their numbers.
        for number, (files, summary) in run_tasks(partial(_run, writer, tasks), range(len(tasks)), workers):
            totals.files |= files
            bar.update(len(files))
            for path in tasks[number].shared:
                uses[path] -= 1
                if not uses[path]:
                    path.unlink(missing_ok=True)
            if summary:
                early[tasks[number].group.number] = summary
            while summary := early.pop(len(totals.measured), None):
                yield groups[len(totals.measured)], summary
                totals.add(summary)
