"""A file or folder, on this machine or behind a URL. Readers do not need to know which."""

import io
import os
import posixpath
import re
import stat
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, BinaryIO, Self
from urllib.parse import unquote, urlsplit

from lerobot_port.errors import SourceError
from lerobot_port.files import PathLike

SCHEMES = ("gs", "s3", "hf", "https", "http")
_URL = re.compile(r"\s*([A-Za-z][A-Za-z0-9+]+)://(.*?)\s*", re.DOTALL)
_HUB_BUCKET_PAGE = re.compile(r"/buckets/([^/]+/[^/]+)(?:/(?:tree|resolve)(/.*)?)?/?")
_HUB_PAGE = re.compile(r"/datasets/([^/]+/[^/]+)(?:/(?:tree|blob|resolve)/([^/]+)(/.*)?)?/?")


class NoSuchFile(SourceError):
    """The server says that there is no such file."""

    @classmethod
    def at(cls, location: "Location") -> Self:
        return cls(f"There is no file at {location}.", "Check the address.")


class IsFolder(NoSuchFile):
    """A web server has answered with a folder's page."""


class Denied(SourceError):
    """The server refuses the request, or the credentials cannot be used."""


@dataclass(frozen=True, order=True)
class Entry:
    name: str
    size: int  # bytes; 0 for a folder
    stamp: str  # changes when the file does
    is_folder: bool


@dataclass(frozen=True)
class Location:
    """Every failure to reach one is a SourceError, so that no episode is blamed for it."""

    path: str  # absolute, and not percent-encoded
    scheme: str = ""  # empty on this machine
    host: str = field(default="", repr=False)  # or the bucket; it may begin with a password
    query: str = field(default="", repr=False)  # often a signature, so it goes to every file below

    @classmethod
    def parse(cls, text: "PathLike | Location") -> "Location":
        if isinstance(text, Location):
            return text
        url = _URL.fullmatch(os.fspath(text))
        if not url:
            return cls(os.path.abspath(os.path.expanduser(text)))  # noqa: PTH100, PTH111  (links are not followed)
        scheme, rest = url[1].lower(), url[2]
        if scheme == "file":
            return cls.parse(unquote(rest))
        if scheme not in SCHEMES or not rest.strip("/"):
            raise SourceError(
                f"Cannot read from {scheme}:// locations." if rest.strip("/") else f"{scheme}:// names nothing.",
                f"Give a path, or a whole URL that begins with one of: {', '.join(f'{s}://' for s in SCHEMES)}.",
            )
        if scheme.startswith("http"):
            return cls._parse_web(scheme, rest)
        host, _, path = rest.partition("/")
        if re.search("[:@?]", host) or re.search(r"\?[\w.%-]+=", path):
            raise SourceError(
                f"A {scheme}:// address takes no login or query.",
                "Leave it out and set the credentials in the environment, or give a signed https:// address.",
            )
        return cls(_tidy(path), scheme, host)

    @classmethod
    def _parse_web(cls, scheme: str, rest: str) -> "Location":
        """Addresses copied from the Hub's or Cloud Storage's pages become their own scheme, which can list folders."""
        try:
            url = urlsplit(f"{scheme}://{rest}")
            _ = url.port  # what is no number here is the start of a password
        except ValueError:
            raise SourceError(
                "The source's URL is malformed.",
                "Check its host name. In a password, write / as %2F, ? as %3F and # as %23.",
            ) from None
        if url.netloc == "huggingface.co" and (page := _HUB_PAGE.fullmatch(url.path)):
            revision = f"@{page[2]}" if page[2] not in (None, "main") else ""
            return cls.parse(f"hf://datasets/{page[1]}{revision}{unquote(page[3] or '')}")
        if url.netloc == "huggingface.co" and (page := _HUB_BUCKET_PAGE.fullmatch(url.path)):
            return cls.parse(f"hf://buckets/{page[1]}{unquote(page[2] or '')}")
        if url.netloc == "storage.googleapis.com" and not url.query:
            return cls.parse(f"gs:/{unquote(url.path) or '/'}")
        return cls(_tidy(unquote(url.path)), scheme, url.netloc, url.query)

    def __truediv__(self, relative: str) -> "Location":
        return replace(self, path=_tidy(f"{self.path}/{relative}"))

    def __str__(self) -> str:
        """Return the address for a message, without its password or query."""
        return f"{self.scheme}://{self.host.rpartition('@')[2]}{self.path.rstrip('/')}" if self.scheme else self.path

    @property
    def name(self) -> str:
        return posixpath.basename(self.path)

    @property
    def parent(self) -> "Location":
        return replace(self, path=posixpath.dirname(self.path))

    @property
    def local(self) -> Path | None:
        return None if self.scheme else Path(self.path)

    @property
    def public(self) -> str:
        """The name for receipts. Of a local path it is the last part, since the rest may give away a home folder."""
        return str(self) if self.scheme else "~" if self.local == Path.home() else self.name

    def open(self) -> BinaryIO:
        """Open it as a seekable file. A remote one retries, and reads ahead while it is read in order."""
        if self.scheme:
            from lerobot_port.remote.stream import RemoteFile

            return io.BufferedReader(RemoteFile(self))
        with _reading(self):
            return io.BufferedReader(_LocalFile(self.path))

    def read_bytes(self) -> bytes:
        with self.open() as file:
            return file.read()

    def stat(self) -> Entry | None:
        """Return None if nothing is there. A plain web server may say that of a folder whose files it does serve."""
        if self.scheme:
            from lerobot_port.remote.probing import stat_of

            return stat_of(self)
        with _reading(self):
            return _local_entry(self.path)

    def walk(self) -> list[Entry]:
        """List every file below a folder, named by its path from there. A plain web server lists nothing."""
        if self.scheme:
            from lerobot_port.remote.probing import entries_of

            return sorted(e for e in entries_of(self, recursive=True) if not any(map(_is_litter, e.name.split("/"))))
        return sorted(self._walk_here("", frozenset()))

    def _walk_here(self, prefix: str, above: frozenset[str]) -> Iterator[Entry]:
        if (real := os.path.realpath(self.path)) not in above:  # a link may lead in a circle
            for entry in self.list():
                if entry.is_folder:
                    yield from (self / entry.name)._walk_here(f"{prefix}{entry.name}/", above | {real})
                else:
                    yield replace(entry, name=prefix + entry.name)

    def list(self) -> list[Entry]:
        """List a folder by name, without the files that macOS leaves. A plain web server lists nothing."""
        if self.scheme:
            from lerobot_port.remote.probing import entries_of

            entries = entries_of(self)
        elif (found := self.stat()) and found.is_folder:
            with _reading(self), os.scandir(self.path) as children:
                entries = [entry for child in children if (entry := _local_entry(child.path))]
        else:
            return []
        return sorted(entry for entry in entries if not _is_litter(entry.name))


def _is_litter(name: str) -> bool:
    return name.startswith("._") or name in (".DS_Store", "__MACOSX")


def _tidy(path: str) -> str:
    return posixpath.normpath("/" + path.lstrip("/"))


def _local_entry(path: str) -> Entry | None:
    try:
        status = os.stat(path)  # noqa: PTH116  (a Path for each of a million files would double a listing's time)
    except (FileNotFoundError, NotADirectoryError):
        return None
    is_folder = stat.S_ISDIR(status.st_mode)
    size = 0 if is_folder else status.st_size
    return Entry(posixpath.basename(path), size, f"{size}-{status.st_mtime_ns}", is_folder)


@contextmanager
def _reading(name: object) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise SourceError(
            f"Cannot read {name}: {error.strerror}.", "Check the path, its permissions and the disk, then run again."
        ) from error


class _LocalFile(io.FileIO):
    def readinto(self, buffer: Any, /) -> int | None:
        with _reading(self.name):
            return super().readinto(buffer)

    def readall(self) -> bytes:
        with _reading(self.name):
            return super().readall()
