"""What lies in a source and may hold episodes, but cannot be read: it is refused, or recorded as lost."""

import re
import shlex
import tarfile
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from itertools import islice

from lerobot_port.source import BadEpisode, Entry, Location, SourceError

from .folders import Folder, is_hidden
from .zips import zipped_files

UNFINISHED = "part|partial|crdownload|download|tmp"  # the suffixes of a file that is still being downloaded
_ARCHIVE = re.compile(rf".+\.(zip|z\d\d|tar|tgz|tar\.(gz|bz2|xz|zst)|7z|rar)(\.({UNFINISHED}|\d+))?", re.IGNORECASE)
_MAX_PACKED_TAR_BYTES = 1 << 30  # listing a compressed one takes as long as unpacking it
_TELLING_FILES = 2000
_DAMAGE = zipfile.BadZipFile, tarfile.TarError, zlib.error, EOFError, RuntimeError, ValueError, OSError, OverflowError


@dataclass(frozen=True)
class Loss:
    path: tuple[str, ...]  # from the source's root. It is published, like `problem`.
    problem: str  # continues a sentence that begins with `where`
    where: Location
    remedy: str

    def error(self) -> SourceError:
        return SourceError(f"{self.where} {self.problem}.", f"{self.remedy}.")


@contextmanager
def ignoring_unreadable() -> Iterator[None]:
    """Pass over damaged and forbidden files in a first look at a source. They are named when their episode is read."""
    try:
        with suppress(BadEpisode):
            yield
    except SourceError as error:
        if not isinstance(error.__cause__, PermissionError):
            raise


def losses_in(folder: Folder) -> Iterator[Loss]:
    """Yield the folder if it cannot be searched, else its broken links that may have led to a folder or archive."""
    if folder.obstacle:
        yield Loss(folder.path, folder.obstacle, folder.location, "Make it readable or move it out of the source")
        return
    for name in folder.broken_links:
        if not re.search(r"\.[A-Za-z]\w{0,4}$", name) or _ARCHIVE.fullmatch(name):
            yield Loss((*folder.path, name), "is a link to nothing", folder.location / name, "Repair or remove it")


@dataclass(frozen=True)
class Archive:
    location: Location
    path: tuple[str, ...]  # from the source's root
    entry: Entry

    @property
    def is_zip(self) -> bool:
        return self.entry.name.lower().endswith(".zip")

    def first_names(self) -> list[str] | None:
        """Return enough paths of a zip archive to tell what it holds, or None if it is damaged."""
        with suppress(*_DAMAGE):
            return [name for name, _ in islice(zipped_files(self.location, self.entry.size), _TELLING_FILES)]
        return None

    def contents(self) -> list[tuple[str, ...]] | None:
        """Return the paths of its files, or None if it is damaged or cannot be listed without unpacking it."""
        if self.is_zip:
            with suppress(*_DAMAGE):
                return [path for name, _ in zipped_files(self.location, self.entry.size) if (path := inner_path(name))]
            return None
        if self.entry.size <= _MAX_PACKED_TAR_BYTES or (self.location.local and self.path[-1].endswith(".tar")):
            with suppress(*_DAMAGE), self.location.open() as file, tarfile.open(fileobj=file) as tarred:
                return [path for member in tarred if not member.isdir() and (path := inner_path(member.name))]
        return None

    def unlisted(self) -> Loss:
        problem = "is an archive that is cut short or cannot be listed, so it may hold episodes"
        remedy = "Finish its download and unpack it, or move it out of the source"
        return Loss(self.path, problem, self.location, remedy)

    def unpacked_in_part(self, episode: tuple[str, ...]) -> Loss:
        """Return the loss of `episode`, a path within the archive that is not found unpacked."""
        remedy = "Copy the source to a disk and unpack it there"
        if self.location.local:
            file, beside = shlex.quote(str(self.location)), shlex.quote(str(self.location.parent))
            command = f"unzip -n {file} -d {beside}" if self.is_zip else f"tar -xf {file} -C {beside} --skip-old-files"
            remedy = f"Unpack it with `{command}`, move it out of the source"
        problem = f"holds the episode {'/'.join(episode)}, which is not among the unpacked ones"
        return Loss((*self.path, *episode), problem, self.location, remedy)


def archives_in(folder: Folder) -> list[Archive]:
    files = (entry for entry in folder.entries if not entry.is_folder and _ARCHIVE.fullmatch(entry.name))
    return [Archive(folder.location / entry.name, (*folder.path, entry.name), entry) for entry in files]


def zip_at(location: Location) -> Archive | None:
    """Return the zip file that was itself given as the source."""
    if location.name.lower().endswith(".zip") and (entry := location.stat()) and not entry.is_folder:
        return Archive(location, (entry.name,), entry)
    return None


def inner_path(name: str) -> tuple[str, ...] | None:
    """Return a path within an archive without the home folder of whoever packed it, or None for a hidden file."""
    name = re.sub(r"^(.*?/)?((home|Users)/[^/]+|root)/(?=.*/)", "", name.replace("\\", "/"))
    parts = tuple(part for part in name.split("/") if part not in ("", ".", ".."))
    return parts if parts and not any(is_hidden(part) or part == "__MACOSX" for part in parts) else None
