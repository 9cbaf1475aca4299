"""A remote file of which only chosen ranges are fetched, all at once, for formats that say where their parts lie."""

from bisect import bisect_right, insort
from collections.abc import Iterable
from operator import attrgetter
from typing import Any

from lerobot_port.remote.location import Location
from lerobot_port.remote.ranges import Fetched, changed, fetch_range, fetch_ranges
from lerobot_port.remote.stream import SeekableFile

_JOINED_GAP = 128 << 10  # These bytes cost less than another request.
_SMALLEST_READ, _LARGEST_JOINED = 256 << 10, 8 << 20
_START = attrgetter("start")


class PartialFile(SeekableFile):
    """It begins with its first `head` bytes, or its last if that is negative. A read elsewhere waits for a request."""

    def __init__(self, location: Location, head: int) -> None:
        first = fetch_range(location, 0, head) if head > 0 else fetch_range(location, head, None)
        self.size, self.stamp = first.size, first.stamp
        self._location, self._held = location, [first]

    def fetch(self, ranges: Iterable[tuple[int, int]]) -> None:
        """Fetch and keep each (start, stop) that is not held yet. Near neighbours share a request."""
        joined: list[list[int]] = []
        for start, stop in sorted(ranges):
            if start >= (stop := min(stop, self.size)) or len(self._held_from(start)) >= stop - start:
                continue
            if joined and start <= joined[-1][1] + _JOINED_GAP and stop - joined[-1][0] <= _LARGEST_JOINED:
                joined[-1][1] = max(joined[-1][1], stop)
            else:
                joined.append([start, stop])
        for future in fetch_ranges([(self._location, start, stop) for start, stop in joined]):
            fetched: Fetched = future.result()
            if (fetched.size, fetched.stamp) != (self.size, self.stamp):
                raise changed(self._location)
            insort(self._held, fetched, key=_START)

    def _held_from(self, position: int) -> memoryview:
        for held in self._held[: bisect_right(self._held, position, key=_START)][::-1]:
            if rest := memoryview(held.data)[position - held.start :]:
                return rest
        return memoryview(b"")

    def readinto(self, buffer: Any, /) -> int:
        target, done = memoryview(buffer).cast("B"), 0
        while done < len(target) and self._position < self.size:
            if not self._held_from(self._position):
                self.fetch([(self._position, self._position + max(len(target) - done, _SMALLEST_READ))])
            data = self._held_from(self._position)[: len(target) - done]
            target[done : done + len(data)] = data
            done, self._position = done + len(data), self._position + len(data)
        return done
