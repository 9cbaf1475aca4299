"""A remote file of which only chosen ranges are fetched, all at once, for formats that say where their parts lie."""

import io
from bisect import bisect_right, insort
from collections.abc import Iterable
from operator import attrgetter
from typing import Any

from lerobot_port.errors import SourceError
from lerobot_port.remote.location import Location
from lerobot_port.remote.ranges import Fetched, fetch_ranges

_JOINED_GAP = 128 << 10  # These bytes cost less than another request.
_LEAST, _MOST = 256 << 10, 8 << 20
_START = attrgetter("start")


def changed(location: Location) -> SourceError:
    return SourceError(f"{location} changed while it was read.", "Rerun the same command.")


class PartialFile(io.RawIOBase):
    """It begins with its first `head` bytes, or its last if that is negative. A read elsewhere waits for a request."""

    def __init__(self, location: Location, head: int) -> None:
        first = fetch_ranges([(location, 0, head) if head > 0 else (location, head, None)])[0].result()
        self.size, self.stamp = first.size, first.stamp
        self._location, self._held, self._position = location, [first], 0

    def fetch(self, ranges: Iterable[tuple[int, int]]) -> None:
        joined: list[list[int]] = []
        for start, stop in sorted(ranges):
            if start >= (stop := min(stop, self.size)) or len(self._at(start)) >= stop - start:
                continue
            if joined and start <= joined[-1][1] + _JOINED_GAP and stop - joined[-1][0] <= _MOST:
                joined[-1][1] = max(joined[-1][1], stop)
            else:
                joined.append([start, stop])
        for future in fetch_ranges([(self._location, start, stop) for start, stop in joined]):
            fetched: Fetched = future.result()
            if (fetched.size, fetched.stamp) != (self.size, self.stamp):
                raise changed(self._location)
            insort(self._held, fetched, key=_START)

    def _at(self, position: int) -> memoryview:
        """Return what is held from there on."""
        for held in self._held[: bisect_right(self._held, position, key=_START)][::-1]:
            if rest := memoryview(held.data)[position - held.start :]:
                return rest
        return memoryview(b"")

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = io.SEEK_SET, /) -> int:
        if (position := offset + (0, self._position, self.size)[whence]) < 0:
            raise OSError("negative seek position")
        self._position = position
        return position

    def readinto(self, buffer: Any, /) -> int:
        target, done = memoryview(buffer).cast("B"), 0
        while done < len(target) and self._position < self.size:
            if not self._at(self._position):
                self.fetch([(self._position, self._position + max(len(target) - done, _LEAST))])
            data = self._at(self._position)[: len(target) - done]
            target[done : done + len(data)] = data
            done, self._position = done + len(data), self._position + len(data)
        return done
