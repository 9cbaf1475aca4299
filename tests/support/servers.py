"""A loopback server that serves a folder as a web server, a bucket and the Hub, and misbehaves on request."""

import hashlib
import itertools
import json
import random
import re
import threading
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from types import SimpleNamespace
from urllib.parse import parse_qs, quote, unquote, urlsplit
from xml.sax.saxutils import escape

PAGE = 3
_SERVERS = itertools.count()
DATA = random.Random(0).randbytes(1_500_000)
FAULTS = ("drop", 429, "cut", 503, "hush", None)


def in_turn(*faults):
    turns = itertools.cycle(faults)
    return lambda path, headers: next(turns)


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def log_message(self, *arguments):
        pass

    def handle(self):
        with suppress(ConnectionError):
            super().handle()

    def do_GET(self):
        url = urlsplit(self.path)
        path, query = unquote(url.path), {key: values[0] for key, values in parse_qs(url.query).items()}
        self.server.requests.append((path, query, self.headers, self.client_address[1]))
        self.fault = self.server.fault(path, self.headers)
        if self.fault == "drop":
            self.close_connection = True
        elif isinstance(self.fault, int):
            self.answer(self.fault, b"no", {"Retry-After": self.server.retry_after})
        elif isinstance(self.fault, tuple):
            self.answer(self.fault[0], b"no", self.fault[1])
        elif "list-type" in query:
            self.bucket_listing(path, query)
        elif tree := re.fullmatch(r"/api/(?:datasets/([^/]+/[^/]+)/tree/main|buckets/([^/]+/[^/]+)/tree)/?(.*)", path):
            self.hub_listing(self.server.root / (tree[1] or tree[2]), tree[3], query)
        elif file := re.fullmatch(r"/(?:datasets/([^/]+/[^/]+)/resolve/main|buckets/([^/]+/[^/]+)/resolve)(.*)", path):
            self.resolve(f"/{file[1] or file[2]}{file[3]}")
        elif query.get("signature", self.server.signature) != self.server.signature:
            self.answer(403, b"expired")
        else:
            self.file(self.server.root / path.lstrip("/"))

    def resolve(self, path):
        """Changing the server's `signature` makes the addresses given out so far expire."""
        self.answer(302, b"", {"Location": f"{self.server.cdn}{quote(path)}?signature={self.server.signature}"})

    def do_POST(self):
        """Give out a new Google access token."""
        self.rfile.read(int(self.headers["Content-Length"]))
        self.fault, self.server.tokens = None, self.server.tokens + 1
        self.answer(200, json.dumps({"access_token": f"token-{self.server.tokens}", "expires_in": 3600}).encode())

    def file(self, path):
        if not path.is_file():
            return self.answer(self.server.absent, b"")
        data = path.read_bytes()
        headers = {"ETag": f'"{hashlib.md5(data).hexdigest()}"'}
        asked = re.fullmatch(r"bytes=(\d*)-(\d*)", self.headers.get("Range", ""))
        if not asked or not self.server.ranges:
            return self.answer(200, data, headers)
        start = int(asked[1]) if asked[1] else max(len(data) - int(asked[2]), 0)
        stop = min(int(asked[2]) + 1, len(data)) if asked[1] and asked[2] else len(data)
        if start >= len(data):
            return self.answer(416, b"", headers | {"Content-Range": f"bytes */{len(data)}"})
        return self.answer(206, data[start:stop], headers | {"Content-Range": f"bytes {start}-{stop - 1}/{len(data)}"})

    def bucket_listing(self, bucket, query):
        if self.server.absent == 403:
            return self.answer(403, b"")
        root, start = self.server.root / bucket.strip("/"), int(query.get("continuation-token", 0))
        folder, page = root / query.get("prefix", ""), self.server.page
        children = sorted(folder.glob("*") if "delimiter" in query else filter(Path.is_file, folder.rglob("*")))
        items = [
            f"<CommonPrefixes><Prefix>{escape(str(child.relative_to(root)))}/</Prefix></CommonPrefixes>"
            if child.is_dir()
            else f"<Contents><Key>{escape(str(child.relative_to(root)))}</Key><Size>{child.stat().st_size}</Size>"
            f'<ETag>"{hashlib.md5(child.read_bytes()).hexdigest()}"</ETag></Contents>'
            for child in children[start : start + page]
        ]
        if start + page < len(children):
            items.append(f"<NextContinuationToken>{start + page}</NextContinuationToken>")
        body = f'<ListBucketResult xmlns="http://doc.s3.amazonaws.com/2006-03-01">{"".join(items)}</ListBucketResult>'
        return self.answer(200, body.encode())

    def hub_listing(self, root, folder, query):
        recursive, start, page = query.get("recursive", "false"), int(query.get("cursor", 0)), self.server.page
        children = sorted((root / folder).glob("**/*" if recursive.lower() == "true" else "*"))
        items = [
            {
                "type": "directory" if c.is_dir() else "file",
                "path": str(c.relative_to(root)),
                "size": c.stat().st_size,
                **dict.fromkeys(["oid", "xetHash"], str(c.stat().st_mtime_ns)),
            }
            for c in children[start : start + page]
        ]
        link = f'<{self.server.url}{urlsplit(self.path).path}?recursive={recursive}&cursor={start + page}>; rel="next"'
        more = {"Link": link} if start + page < len(children) else {}
        self.answer(200 if children else 404, json.dumps(items).encode(), more)

    def answer(self, status, body, headers=None):
        """`cut` breaks off half way; `hush` does too, having promised no length."""
        self.send_response(status)
        for name, value in (headers or {}).items():
            self.send_header(name, value)
        hushed = self.fault == "hush" and status == 206
        if not hushed:
            self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        if hushed or self.fault == "cut":
            body, self.close_connection = body[: len(body) // 2], True
        self.server.sent += len(body)
        self.wfile.write(body)


class _Server(ThreadingHTTPServer):
    request_queue_size = 256
    page = PAGE  # entries of a listing
    absent = 404  # 403 makes it a bucket that may not be listed
    signature = "first"
    tokens = 0
    cdn = ""  # where the Hub sends its readers, if not to this server


@contextmanager
def serving(root, monkeypatch, tls=None):
    """Points gs://, s3:// and hf:// at the server. A bucket, or a Hub owner, is a folder of `root`."""
    server = _Server(("127.0.0.1", 0), _Handler)
    server.root, server.url = root, f"http://127.0.0.1:{server.server_port}"
    if tls:
        server.socket, server.url = tls.wrap_socket(server.socket, True), server.url.replace("http", "https")
    server.requests, server.sent, server.ranges, server.retry_after = [], 0, True, "0"
    server.fault = lambda path, headers: None
    for variable in ("STORAGE_EMULATOR_HOST", "AWS_ENDPOINT_URL_S3", "HF_ENDPOINT"):
        monkeypatch.setenv(variable, server.url)
    for variable in (
        "AWS_PROFILE",
        "AWS_ACCESS_KEY_ID",
        "AWS_SECRET_ACCESS_KEY",
        "CLOUDSDK_AUTH_ACCESS_TOKEN",
        "HF_TOKEN",
    ):
        monkeypatch.delenv(variable, raising=False)
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setattr("lerobot_port.remote.web.FIRST_WAIT_S", 0)
    monkeypatch.setattr("huggingface_hub.utils._http.time", SimpleNamespace(sleep=lambda seconds: None))
    monkeypatch.setenv("HF_TEST_SERVER", str(next(_SERVERS)))  # a port may come again, and nothing learnt must stay
    thread = threading.Thread(target=server.serve_forever, args=(0.01,))
    thread.start()
    try:
        yield server
    finally:
        server.shutdown()
        server.server_close()
        thread.join()
