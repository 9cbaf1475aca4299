"""Reading one file of an episode, which may be there unpacked, in a zip file of hundreds of gigabytes, or both.

An archive is listed once, when the run is planned. Workers get each file's position and go straight there.
"""

import zlib
from collections.abc import Sequence
from contextlib import nullcontext
from dataclasses import dataclass
from functools import lru_cache
from typing import BinaryIO
from zipfile import BadZipFile

from lerobot_port.source import BadEpisode, Entry, Location, Reason

from .losses import Archive, Loss
from .records import check_size
from .zips import ZipMember, zipped_files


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
    opened: BinaryIO | None = None  # that zip file, if several files are read from it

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
