"""Reading one file of an episode, which may be there unpacked, in a zip file of hundreds of gigabytes, or both.

An archive is listed once, when the run is planned. Workers get each file's position and go straight there.
"""

import io
import zlib
from collections.abc import Iterable, Sequence
from contextlib import nullcontext
from dataclasses import dataclass
from functools import lru_cache
from typing import BinaryIO
from zipfile import BadZipFile

from lerobot_port.source import BadEpisode, Entry, Location, Reason

from .losses import Archive, Loss
from .records import check_size
from .zips import ZipMember, zipped_files

_LONGEST_HEADER = 16 << 10  # before a file's data; it holds the path
_GAP_WORTH_A_REQUEST = 256 << 10


@lru_cache(maxsize=1)
def zip_members(archive: Archive) -> dict[str, ZipMember] | Loss:
    """Return an archive's files by their paths within it, or why they cannot be read."""
    try:
        files = dict(zipped_files(archive.location, archive.entry.size))
    except BadZipFile:
        remedy = "Download it again; `curl -C -` continues a download"
        return Loss(archive.path, "is cut short, damaged or no zip file", archive.location, remedy)
    if not all(file.readable for file in files.values()):
        problem = "is encrypted, or packed with another method than deflate"
        return Loss(archive.path, problem, archive.location, "Unpack it and move it out of the source")
    return files


@dataclass(frozen=True)
class EpisodeCopy:
    location: Location  # of its folder or zip file
    file: Entry | ZipMember
    opened: BinaryIO | None = None  # a piece of that zip file that was fetched ahead, in which `file` lies

    @property
    def zipped(self) -> bool:
        return isinstance(self.file, ZipMember)

    @property
    def stamp(self) -> str:
        return self.file.stamp if isinstance(self.file, Entry) else str(self.file[:2])

    def read(self, label: str) -> bytes:
        check_size((file := self.file).size, label)
        if isinstance(file, Entry):
            return (self.location / file.name).read_bytes()
        check_size(file.packed_size, label)
        with nullcontext(self.opened) if self.opened else self.location.open() as archive:
            return file.read(archive, label)


def fetched_together(archive: Location, members: Iterable[ZipMember], label: str) -> dict[ZipMember, EpisodeCopy]:
    """Fetch files of a remote zip file at once, with one request for each run of neighbours."""
    from lerobot_port.remote.ranges import fetch_ranges

    def end(member: ZipMember) -> int:
        return member.offset + _LONGEST_HEADER + member.packed_size

    runs: list[list[ZipMember]] = []
    for member in sorted(members, key=lambda member: member.offset):
        if not runs or member.offset > end(runs[-1][-1]) + _GAP_WORTH_A_REQUEST:
            runs.append([])
        runs[-1].append(member)
    check_size(sum(end(run[-1]) - run[0].offset for run in runs), label)
    pieces = fetch_ranges([(archive, run[0].offset, end(run[-1])) for run in runs])
    return {
        member: EpisodeCopy(archive, member._replace(offset=member.offset - run[0].offset), piece)
        for run, piece in zip(runs, (io.BytesIO(each.result().data) for each in pieces), strict=True)
        for member in run
    }


def read_copies(copies: Sequence[EpisodeCopy], label: str, flags: set[str]) -> bytes:
    """Return the file's contents from its copies, of which the unpacked ones come first.

    A copy that is the start of another was cut short. An unpacked one that differs otherwise from its zip file was
    edited, and is taken. Nothing tells which of two other copies is meant.
    """
    first, *others = copies
    data = first.read(label)
    for copy in others:
        if isinstance(copy.file, ZipMember) and copy.file[:2] == (len(data), zlib.crc32(data)):
            continue
        may_be_edited = copy.zipped and not first.zipped
        other = None if may_be_edited and copy.file.size <= len(data) else copy.read(label)
        if other is not None and (other.startswith(data) or data.startswith(other)):
            data = max(data, other, key=len)
        elif may_be_edited:
            flags.add("differs_from_zip")
        else:
            raise BadEpisode(Reason.OTHER_MEANING, f"{label} is there twice, with different contents; remove one copy")
    return data
