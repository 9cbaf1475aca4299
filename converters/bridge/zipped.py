"""The folders within a zip file, as locations that are read like any other."""

import hashlib
import io
import posixpath
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import groupby
from typing import BinaryIO
from zipfile import BadZipFile

import msgspec

from lerobot_port.source import BadEpisode, Entry, Location

from ..copies import EpisodeCopy, fetched_together, read_copies
from ..losses import Archive, inner_path
from ..zips import ZipMember, zipped_files

_MEMBERS = msgspec.msgpack.Decoder(dict[str, ZipMember])


@dataclass
class ZipFolder:
    listings: list[bytes] = field(default_factory=list)  # Its files stay encoded, since a release has millions.
    size: int = 0  # of those files
    folders: dict[str, "ZipFolder"] = field(default_factory=dict)

    @property
    def files(self) -> dict[str, ZipMember]:
        return {name: member for listing in self.listings for name, member in _MEMBERS.decode(listing).items()}

    def measure(self) -> tuple[int, str]:
        """Return the size and a stamp of its files, and of those one level down."""
        levels = [self, *self.folders.values()]
        listings = b"".join(listing for level in levels for listing in level.listings)
        return sum(level.size for level in levels), hashlib.sha256(listings).hexdigest()[:16]


@lru_cache(maxsize=16)
def zip_tree(archive: Archive) -> ZipFolder | None:
    """Return the folders of a zip file, or None if it is damaged, encrypted or packed by an unusual method."""
    root = ZipFolder()
    with suppress(BadZipFile):
        listed = zipped_files(archive.location, archive.entry.size)
        for folder, members in groupby(listed, lambda item: item[0][: item[0].rfind("/") + 1]):
            files = {path[len(folder) :]: member for path, member in members}
            if not all(member.readable for member in files.values()):
                return None
            if path := inner_path(f"{folder}file"):
                node = root
                for name in path[:-1]:
                    node = node.folders.get(name) or node.folders.setdefault(name, ZipFolder())
                node.listings.append(msgspec.msgpack.encode(files))
                node.size += sum(member.size for member in files.values())
        return root
    return None


@dataclass(frozen=True, kw_only=True)
class ZippedLocation(Location):
    """A place at which folders of `archive` would lie if it were unpacked. Files that do lie there may count too."""

    archive: Location
    mounts: Mapping[str, ZipFolder] = field(compare=False, repr=False)  # by path, the deepest first
    unpacked: bool = False
    flags: set[str] = field(default_factory=set, compare=False)  # what reading has shown of the copies

    @classmethod
    def at(
        cls, place: Location, archive: Location, mounts: Mapping[str, ZipFolder], unpacked: bool = False
    ) -> "ZippedLocation":
        return cls(place.path, place.scheme, place.host, place.query, archive=archive, mounts=mounts, unpacked=unpacked)

    @property
    def local(self) -> None:
        return None

    @property
    def plain(self) -> Location:
        return Location(self.path, self.scheme, self.host, self.query)

    def folder_at(self, path: str) -> ZipFolder:
        for mount, folder in self.mounts.items():
            if f"{path}/".startswith(f"{mount.rstrip('/')}/"):
                for name in filter(None, path[len(mount) :].split("/")):
                    folder = folder.folders.get(name) or ZipFolder()
                return folder
        return ZipFolder()

    def stat(self) -> Entry | None:
        """A file that the archive lacks is looked for outside it, as a session's config.json may lie there."""
        member = self.folder_at(posixpath.dirname(self.path)).files.get(self.name)
        return (self.plain.stat() if self.unpacked or not member else None) or (member and _entry(self.name, member))

    def read_files(self, names: Sequence[str], label: str) -> list[bytes]:
        """Read files of this folder. An unpacked copy comes first."""
        members, files = self.folder_at(self.path).files, []
        ahead = [] if self.unpacked or self.archive.local else [members[name] for name in names if name in members]
        fetched = fetched_together(self.archive, ahead, label) if ahead else {}
        real = {entry.name: entry for entry in self.plain.list()} if self.unpacked else {}
        for name in names:
            copies = [EpisodeCopy(self.plain, real[name])] if name in real else []
            if member := members.get(name):
                copies.append(fetched.get(member) or EpisodeCopy(self.archive, member))
            files.append(read_copies(copies, label, self.flags) if copies else (self.plain / name).read_bytes())
        return files

    def read_bytes(self) -> bytes:
        parent = self.parent
        assert isinstance(parent, ZippedLocation)
        return parent.read_files([self.name], "one of its files")[0]

    def open(self) -> BinaryIO:
        try:
            return io.BytesIO(self.read_bytes())
        except BadEpisode as error:  # Only an archive within the archive is opened.
            raise BadZipFile from error

    def list(self) -> list[Entry]:
        folder = self.folder_at(self.path)
        entries = {name: _entry(name, member) for name, member in folder.files.items()}
        entries |= {name: Entry(name, 0, "", True) for name in folder.folders}
        entries |= {entry.name: entry for entry in self.plain.list()} if self.unpacked else {}
        return [entries[name] for name in sorted(entries)]


def _entry(name: str, member: ZipMember) -> Entry:
    return Entry(name, member.size, f"{member.size}-{member.crc}", False)
