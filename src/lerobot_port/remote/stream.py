"""A remote file as a seekable one: ranges fetched ahead, and nothing written to disk."""

import asyncio
import io
import sys
from collections import deque
from concurrent.futures import Future
from typing import Any

from .location import Location, NoSuchFile
from .ranges import Cursor, Fetched, stores
from .web import network

FIRST_BLOCK = 64 << 10
LARGEST_BLOCK = 8 << 20
READ_AHEAD = 32 << 20


class SeekableFile(io.RawIOBase):
    """A read-only file that knows its size, so that seeking costs no request."""

    size: int
    _position = 0

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = io.SEEK_SET, /) -> int:
        position = offset + (0, self._position, self.size)[whence]
        if position < 0:
            raise OSError("negative seek position")
        self._position = position
        return position


class RemoteFile(SeekableFile):
    """The longer it is read in order, the larger its blocks and the further ahead they are fetched."""

    def __init__(self, location: Location) -> None:
        self._in_order = 0  # the bytes read since the last seek
        self._blocks: deque[tuple[range, Future[Fetched]]] = deque()
        self._network, self._turn = network(), asyncio.Lock()
        self._work: deque[Future[None]] = deque()
        self._cursor = Cursor(location, store := stores()[location.scheme])
        if not store.may_be_file(location):
            raise NoSuchFile.at(location)
        first = self._fetch(range(FIRST_BLOCK))
        self.size = first.result().size
        self._blocks.append((range(min(FIRST_BLOCK, self.size)), first))

    def readinto(self, buffer: Any, /) -> int:
        target = memoryview(buffer).cast("B")
        if self._position >= self.size or not target:
            return 0
        if self._network is not network():  # this is a forked process, and what was under way is the parent's
            self._network, self._turn, self._cursor = network(), asyncio.Lock(), self._cursor.twin()
            self._blocks, self._work = deque(), deque()
        while self._blocks and self._position not in self._blocks[0][0]:
            passed, future = self._blocks.popleft()
            future.cancel()
            if not self._blocks and self._position != passed.stop:
                self._in_order = 0
        self._schedule(len(target))
        block, future = self._blocks[0]
        data = memoryview(future.result().data)[self._position - block.start :][: len(target)]
        target[: len(data)] = data
        self._position += len(data)
        self._in_order += len(data)
        return len(data)

    def readall(self) -> bytes:
        data = memoryview(bytearray(max(self.size - self._position, 0)))
        done = 0
        while done < len(data):
            done += self.readinto(data[done:])
        return data.tobytes()

    def close(self) -> None:
        if not self.closed and not sys.is_finalizing() and self._network.is_ours():
            self._blocks.clear()
            for work in self._work:
                work.cancel()
            self._network.loop.call_soon_threadsafe(self._cursor.drop)
        super().close()

    def _schedule(self, wanted: int) -> None:
        goal = min(self._position + min(wanted + self._in_order, READ_AHEAD), self.size)
        size = min(max(wanted, self._in_order, FIRST_BLOCK), LARGEST_BLOCK)
        start = self._blocks[-1][0].stop if self._blocks else self._position
        while start < goal:
            block = range(start, min(start + size, self.size))
            self._blocks.append((block, self._fetch(block)))
            start = block.stop

    def _fetch(self, block: range) -> Future[Fetched]:
        future: Future[Fetched] = Future()
        while self._work and self._work[0].done():
            self._work.popleft()
        self._work.append(self._network.submit(_in_turn(self._turn, self._cursor, block, future)))
        return future


async def _in_turn(turn: asyncio.Lock, cursor: Cursor, block: range, future: Future[Fetched]) -> None:
    async with turn:
        await cursor.deliver(block.start, block.stop, future)
