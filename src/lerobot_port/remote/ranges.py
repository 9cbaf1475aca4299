"""Ranges of remote files, many at once. Every read of a remote file comes through here."""

import asyncio
import re
from collections.abc import Sequence
from concurrent.futures import Future
from dataclasses import dataclass

from aiohttp import ClientResponse

from lerobot_port.errors import SourceError

from .location import Location
from .proxies import proxy_for
from .settings import settings
from .stores import WebStore, discard
from .web import NETWORK_FAULTS, Attempts, Interrupted, Network, network

_CONTENT_RANGE = re.compile(r"bytes (?:(\d+)-\d+|\*)/(\d+)")
_FAILURES_OF_AN_ADDRESS = 4  # after which it is resolved again


@dataclass(frozen=True, slots=True)
class Fetched:
    data: bytes
    start: int  # of `data` in the file
    size: int  # of the whole file
    stamp: str  # changes when the file does


def fetch_ranges(reads: Sequence[tuple[Location, int, int | None]]) -> list[Future[Fetched]]:
    """Start reading each (file, start, stop), in order, and return at once.

    Without a stop the file is read to its end, and a negative start counts from there. A range is clipped to the file.
    A failure is a SourceError. A read that is cancelled before it begins is not made.
    """
    futures: list[Future[Fetched]] = [Future() for _ in reads]
    running, current = network(), stores()
    cursors = [(Cursor(file, current[file.scheme]), start, stop) for file, start, stop in reads]

    def begin() -> None:
        for read, future in zip(cursors, futures, strict=True):
            running.start(_fetch(running, *read, future))

    running.loop.call_soon_threadsafe(begin)
    return futures


def fetch_range(location: Location, start: int, stop: int | None) -> Fetched:
    """Read one range, and wait for it."""
    return fetch_ranges([(location, start, stop)])[0].result()


def changed(location: Location) -> SourceError:
    return SourceError(f"{location} changed while it was read.", "Rerun the same command.")


async def _fetch(running: Network, cursor: "Cursor", start: int, stop: int | None, future: Future[Fetched]) -> None:
    async with running.slots:
        try:
            await cursor.deliver(start, stop, future)
        finally:
            cursor.drop()


class _Stores(dict[str, WebStore]):
    def __init__(self, environment: dict[str, str]) -> None:
        self.environment = environment

    def __missing__(self, scheme: str) -> WebStore:
        if scheme in ("s3", "gs"):
            from .buckets import S3, CloudStorage

            return self.setdefault(scheme, S3() if scheme == "s3" else CloudStorage())
        if scheme == "hf":
            from .hub import HubStore

            return self.setdefault(scheme, HubStore())
        return self.setdefault(scheme, WebStore())


_stores = _Stores({})


def stores() -> dict[str, WebStore]:
    """Return the store of each scheme. What they have learnt is forgotten when an endpoint or a credential changes."""
    global _stores
    if (environment := settings()) != _stores.environment:
        _stores = _Stores(environment)
        proxy_for.cache_clear()
    return _stores


class Cursor:
    """Reads one version of one file. It keeps open an answer that holds more, as from a server that ignores ranges."""

    def __init__(self, location: Location, store: WebStore) -> None:
        self._location, self._store = location, store
        self._size: int | None = None
        self._stamp: str | None = None
        self._response: ClientResponse | None = None
        self._offset = 0  # in the file, of the answer's next byte

    def twin(self) -> "Cursor":
        """Return a cursor on the same version of the file, with no answer open."""
        twin = Cursor(self._location, self._store)
        twin._size, twin._stamp = self._size, self._stamp
        return twin

    async def deliver(self, start: int, stop: int | None, future: Future[Fetched]) -> None:
        if future.set_running_or_notify_cancel():
            try:
                future.set_result(await self.read(start, stop))
            except asyncio.CancelledError:
                future.set_exception(SourceError(f"{self._location} was closed while it was read.", "Run it again."))
                raise
            except Exception as error:
                future.set_exception(error)

    async def read(self, start: int, stop: int | None) -> Fetched:
        chunks: list[bytes] = []
        attempts, received = Attempts(self._location), 0
        while True:
            try:
                if self._size is None:
                    await self._request(start, stop)
                assert self._size is not None
                start = min(start, self._size) if start >= 0 else max(self._size + start, 0)
                stop = self._size if stop is None else min(stop, self._size)
                while (position := start + received) < stop:
                    if self._response is None or self._offset > position:
                        await self._request(position, stop)
                    if chunk := await self._next(position, stop):
                        chunks.append(chunk)
                        received += len(chunk)
                        attempts.failed = 0  # the attempts start afresh whenever bytes arrive
                if self._response and self._response.status == 206:
                    self.drop()
                return Fetched(b"".join(chunks), start, self._size, self._stamp or "")
            except NETWORK_FAULTS as error:
                self.drop()
                await asyncio.sleep(attempts.pause_after(error))
                if attempts.failed == _FAILURES_OF_AN_ADDRESS:
                    self._store.forget(self._location)

    def drop(self) -> None:
        if self._response:
            self._response.release()  # this closes the connection unless the whole answer has come
        self._response = None

    async def _next(self, position: int, stop: int) -> bytes:
        """Take more of the answer, and return what of it lies at `position` or after."""
        assert self._response
        if self._offset > position:
            raise Interrupted("the answer holds another range than was asked for")
        chunk = await self._response.content.read(min(stop - self._offset, 1 << 20))
        if not chunk:
            raise Interrupted("the answer was cut short")
        skipped, self._offset = position - self._offset, self._offset + len(chunk)
        return chunk[skipped:]

    async def _request(self, start: int, stop: int | None) -> None:
        self.drop()
        span = f"bytes={start}" if start < 0 else f"bytes={start}-{'' if stop is None else max(stop - 1, start)}"
        self._response = response = await self._store.request(self._location, span)
        headers, size = response.headers, self._size
        stamp = (headers.get("ETag") or headers.get("Last-Modified", "")).removeprefix("W/").strip('"')
        if found := _CONTENT_RANGE.fullmatch(headers.get("Content-Range", "")):
            self._offset, size = int(found[1] or 0), int(found[2])
        elif response.status == 206:
            raise Interrupted("a partial answer does not say which part it is")
        elif response.status == 416:  # S3 does not say where the file ends
            if start > 0 and size is None:
                await discard(response)
                return await self._request(0, 1)
            size = 0
        elif response.content_length is not None and "Content-Encoding" not in headers:
            self._offset, size = 0, response.content_length
        elif size is None:  # only reading it all tells how long it is
            size = sum([len(chunk) async for chunk in response.content.iter_any()])
            self.drop()
        else:
            self._offset = 0
        if self._size not in (None, size) or self._stamp not in (None, stamp):
            raise changed(self._location)
        self._size, self._stamp = size, stamp
        if response.status == 416:
            await discard(response)
            self._response = None
        return None
