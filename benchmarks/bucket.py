"""A folder as an S3 service on loopback, which answers each request after a delay and counts its work.

It shares the cores with what it serves, so it is written for little CPU time, and knows only GET, HEAD and listing.
"""

import asyncio
import hashlib
import multiprocessing
import os
import socket
from bisect import bisect_left
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from itertools import islice
from pathlib import Path
from typing import Any
from urllib.parse import parse_qsl, unquote
from xml.sax.saxutils import escape

PAGE = 1000


class _Connection(asyncio.Protocol):
    def __init__(self, root: Path, delay_s: float, counts: Any) -> None:
        self.root, self.delay_s, self.counts, self.received = root, delay_s, counts, b""

    def connection_made(self, transport: Any) -> None:
        self.transport = transport

    def data_received(self, data: bytes) -> None:
        *requests, self.received = (self.received + data).split(b"\r\n\r\n")
        for request in requests:
            asyncio.get_running_loop().call_later(self.delay_s, self.answer, request.decode())

    def answer(self, request: str) -> None:
        method, target, _ = request.split(" ", 2)
        path, _, query = target.partition("?")
        bucket, _, key = unquote(path[1:]).partition("/")
        status, headers, body, size = "404 Not Found", "", b"", 0
        if not key:
            body = _listing(self.root, bucket, dict(parse_qsl(query)))
            status, size = "200 OK", len(body)
        elif found := _files(self.root, bucket).get(key):
            size, tag = found
            status, start = "200 OK", 0
            headers = f'ETag: "{tag}"\r\nLast-Modified: Thu, 01 Jan 2026 00:00:00 GMT\r\n'
            if asked := request.lower().partition("\r\nrange: bytes=")[2].partition("\r")[0]:
                first, last = asked.split("-")
                start = int(first) if first else max(size - int(last), 0)
                stop = min(int(last) + 1, size) if first and last else size
                headers += f"Content-Range: bytes {f'{start}-{stop - 1}' if start < size else '*'}/{size}\r\n"
                status, size = ("206 Partial Content", stop - start) if start < size else ("416 Empty", 0)
            if method == "GET":
                descriptor = os.open(f"{self.root}/{bucket}/{key}", os.O_RDONLY)
                body = os.pread(descriptor, size, start)
                os.close(descriptor)
        self.counts[0] += 1
        self.counts[1] += len(body)
        self.transport.write(f"HTTP/1.1 {status}\r\n{headers}Content-Length: {size}\r\n\r\n".encode() + body)


@cache
def _files(root: Path, bucket: str) -> dict[str, tuple[int, str]]:
    """The tag is of the name, since no file changes while it is served."""
    paths = {str(path.relative_to(root / bucket)): path for path in (root / bucket).rglob("*") if path.is_file()}
    return {key: (paths[key].stat().st_size, hashlib.md5(key.encode()).hexdigest()) for key in sorted(paths)}


@cache
def _keys(root: Path, bucket: str) -> list[str]:
    return list(_files(root, bucket))


def _listing(root: Path, bucket: str, query: dict[str, str]) -> bytes:
    keys, prefix = _keys(root, bucket), query.get("prefix", "")

    def items(place: int) -> Iterator[tuple[int, str]]:
        while place < len(keys) and (key := keys[place]).startswith(prefix):
            if "delimiter" in query and "/" in key[len(prefix) :]:
                folder = key[: key.index("/", len(prefix)) + 1]
                yield place, f"<CommonPrefixes><Prefix>{escape(folder)}</Prefix></CommonPrefixes>"
                place = bisect_left(keys, folder + "\U0010ffff")
            else:
                size, tag = _files(root, bucket)[key]
                facts = f'<LastModified>2026-01-01T00:00:00.000Z</LastModified><ETag>"{tag}"</ETag><Size>{size}</Size>'
                yield place, f"<Contents><Key>{escape(key)}</Key>{facts}</Contents>"
                place += 1

    page = list(islice(items(int(query.get("continuation-token", bisect_left(keys, prefix)))), PAGE + 1))
    more = [
        f"<IsTruncated>true</IsTruncated><NextContinuationToken>{n}</NextContinuationToken>" for n, _ in page[PAGE:]
    ]
    return f"<ListBucketResult>{''.join([*(text for _, text in page[:PAGE]), *more])}</ListBucketResult>".encode()


def _serve(listener: socket.socket, root: Path, delay_s: float, counts: Any, ready: Any) -> None:
    async def serve() -> None:
        loop = asyncio.get_running_loop()
        server = await loop.create_server(lambda: _Connection(root, delay_s, counts), sock=listener, backlog=2048)
        for bucket in root.iterdir():
            _keys(root, bucket.name)
        ready.set()
        await server.serve_forever()

    asyncio.run(serve())


@contextmanager
def serving(root: Path, delay_s: float = 0.03) -> Iterator[Any]:
    """Serve each folder of `root` as a bucket, to this process's children. Yield the counts of requests and bytes."""
    context = multiprocessing.get_context("spawn")
    counts, ready = context.RawArray("q", 2), context.Event()
    with socket.create_server(("127.0.0.1", 0)) as listener:
        server = context.Process(target=_serve, args=(listener, root, delay_s, counts, ready), daemon=True)
        server.start()
        os.environ.update(
            AWS_ENDPOINT_URL=f"http://127.0.0.1:{listener.getsockname()[1]}",
            AWS_ACCESS_KEY_ID="loopback",
            AWS_SECRET_ACCESS_KEY="loopback",
            AWS_REGION="us-east-1",
            AWS_ALLOW_HTTP="true",
            AWS_EC2_METADATA_DISABLED="true",
            no_proxy="127.0.0.1",
        )
        try:
            ready.wait()
            yield counts
        finally:
            server.kill()
