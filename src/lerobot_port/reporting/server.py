"""Serves a report to this computer alone. A request names an episode by number, and never a file."""

import re
import threading
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from functools import lru_cache
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import msgspec

from lerobot_port.errors import OptionError, PortError
from lerobot_port.reporting.playback import Playback

_LOOPBACK = "127.0.0.1"
_OWN_HOST = re.compile(r"(127\.0\.0\.1|localhost|\[::1\])(:\d+)?", re.IGNORECASE)  # A tunnel may change the port.
_EPISODE = re.compile(r"/episodes/([0-9]{1,6})/([0-9]{1,18})\.(json|mp4)")
_RANGE = re.compile(r"bytes=([0-9]{0,18})-([0-9]{0,18})")
_HEADERS = {
    "Accept-Ranges": "bytes",
    "Cache-Control": "no-store",  # The same port may serve another dataset tomorrow.
    "Content-Security-Policy": "frame-ancestors 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}


class ReportServer(ThreadingHTTPServer):
    """It holds its port from the start, so that a taken one is refused before the page is made."""

    page = b""
    playbacks: Sequence[Playback] = ()

    def __init__(self, port: int) -> None:
        try:
            super().__init__((_LOOPBACK, port), _ReportRequest)
        except (OSError, OverflowError) as error:
            problem = f"Cannot listen on port {port}: {getattr(error, 'strerror', error)}."
            raise OptionError(problem, "Leave out --port, and a free one is chosen.") from error
        self.url = f"http://{_LOOPBACK}:{self.server_port}/"
        self._episode = lru_cache(16)(self._make)  # A browser asks for one video in many pieces.
        self._reading = threading.Lock()

    def resource(self, path: str) -> tuple[str, bytes] | None:
        """Return the media type and the content of what lies at a URL's path."""
        if path == "/":
            return "text/html; charset=utf-8", self.page
        if not (found := _EPISODE.fullmatch(path)) or int(found[1]) >= len(self.playbacks):
            return None
        with self._reading:
            return self._episode(int(found[1]), int(found[2]), found[3])

    def _make(self, source: int, number: int, suffix: str) -> tuple[str, bytes] | None:
        playback = self.playbacks[source]
        if (episode := playback.find(number)) is None:
            return None
        if suffix == "json":
            played = replace(playback.served(episode), video=f"episodes/{source}/{number}.mp4")
            return "application/json", msgspec.json.encode(played)
        video = playback.served_video(episode)
        return ("video/mp4", video) if video else None


class _ReportRequest(BaseHTTPRequestHandler):
    server: ReportServer
    timeout = 60

    def handle(self) -> None:
        with suppress(ConnectionError):  # A browser hangs up whenever it seeks.
            super().handle()

    def do_GET(self) -> None:
        # A foreign name means that a web page has pointed its own domain at this computer.
        if not _OWN_HOST.fullmatch(",".join(self.headers.get_all("Host", []))):
            return self.send_error(HTTPStatus.FORBIDDEN, explain=f"Open {self.server.url}")
        try:
            found = self.server.resource(self.path.partition("?")[0])
        except PortError as error:
            return self.send_error(HTTPStatus.INTERNAL_SERVER_ERROR, explain=error.problem)
        return self._send(*found) if found else self.send_error(HTTPStatus.NOT_FOUND)

    do_HEAD = do_GET

    def _send(self, kind: str, content: bytes) -> None:
        status, headers, size = HTTPStatus.OK, _HEADERS | {"Content-Type": kind}, len(content)
        if (asked := _RANGE.fullmatch(self.headers.get("Range", ""))) and any(asked.groups()):
            first, last = asked.groups()
            span = range(size)[int(first) : int(last or size) + 1] if first else range(max(0, size - int(last)), size)
            status = HTTPStatus.PARTIAL_CONTENT if span else HTTPStatus.REQUESTED_RANGE_NOT_SATISFIABLE
            headers["Content-Range"] = f"bytes {span[0]}-{span[-1]}/{size}" if span else f"bytes */{size}"
            content = content[span.start : span.stop]
        self.send_response(status)
        for name, value in (headers | {"Content-Length": str(len(content))}).items():
            self.send_header(name, value)
        self.end_headers()
        if self.command == "GET":
            self.wfile.write(content)

    def log_message(self, format: str, *args: object) -> None:
        """Keep the terminal quiet."""
