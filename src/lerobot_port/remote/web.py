"""The connections of this process, and its retries. Whatever the network does ends in an answer or a SourceError.

Dropped connections, silence, cut bodies and the statuses in TRY_AGAIN are retried from the byte reached. Only attempts
that make no progress count.
"""

import asyncio
import atexit
import ctypes
import logging
import os
import random
import ssl
import threading
import time
from collections.abc import Awaitable, Callable, Coroutine, Mapping
from concurrent.futures import Future
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar
from weakref import WeakValueDictionary

import aiohttp
import certifi
from yarl import URL

from lerobot_port.errors import SourceError
from lerobot_port.version import __version__

from .proxies import proxy_for

IN_FLIGHT = 128
ATTEMPTS = 10
FIRST_WAIT_S = 0.25  # doubled at each attempt: about a minute and a half in all
MAX_WAIT_S = 30.0
MAX_RETRY_AFTER_S = 301.0  # the Hub's window
TIMEOUT_S = 30.0
TRY_AGAIN = {408, 425, 429, 500, 502, 503, 504}
_UNREACHABLE_ATTEMPTS = 4  # for a host that has never answered, so that a typo or being offline is told at once
_REPORTED_WAIT_S = 10
_answered: set[str | None] = set()

T = TypeVar("T")


class Interrupted(Exception):
    """A failure that may pass."""

    def __init__(self, cause: str, retry_after_s: float = 0, unreachable: bool = False) -> None:
        super().__init__(cause)
        self.retry_after_s, self.unreachable = retry_after_s, unreachable

    @classmethod
    def by_status(cls, status: int, headers: Mapping[str, str]) -> "Interrupted":
        after = headers.get("Retry-After", "")
        if status == 429 and "RateLimit" in headers:
            from huggingface_hub.utils import parse_ratelimit_headers  # type: ignore[attr-defined]

            if (limit := parse_ratelimit_headers(headers)) and not limit.remaining:
                return cls("the rate limit is reached (HTTP 429)", limit.reset_in_seconds + 1)
        return cls(f"HTTP {status}", float(after) if after.isdecimal() else 0)


NETWORK_FAULTS = (Interrupted, aiohttp.ClientError, OSError)


class Attempts:
    """Counts the failures of one request."""

    _reported_until = 0.0

    def __init__(self, name: object) -> None:
        self._name, self.failed = name, 0

    def pause_after(self, error: Exception) -> float:
        """Return the seconds to wait before the next attempt, or raise a SourceError if there is to be none."""
        self.failed += 1
        fault = error if isinstance(error, Interrupted) else Interrupted(_cause(error))
        if self.failed >= (_UNREACHABLE_ATTEMPTS if fault.unreachable else ATTEMPTS):
            raise SourceError(
                f"Cannot read {self._name}: {str(fault).rstrip('.')}.",
                "Check the address and the network, then rerun the same command; finished work is kept.",
            ) from None
        asked = min(fault.retry_after_s, MAX_RETRY_AFTER_S)
        if asked >= _REPORTED_WAIT_S and time.monotonic() > Attempts._reported_until:
            Attempts._reported_until = time.monotonic() + asked
            logging.getLogger(__name__).warning("Waiting %d s to read %s: %s.", asked, self._name, fault)
        return max(asked, min(FIRST_WAIT_S * (2.0 ** (self.failed - 1) + random.random()), MAX_WAIT_S))


async def retrying(name: object, attempt: Callable[[], Awaitable[T]]) -> T:
    attempts = Attempts(name)
    while True:
        try:
            return await attempt()
        except NETWORK_FAULTS as error:
            await asyncio.sleep(attempts.pause_after(error))


def _cause(error: Exception) -> str:
    """Name a failure without the texts that quote a URL, which may be signed."""
    if isinstance(error, TimeoutError):
        return "timed out"
    if isinstance(error, aiohttp.ClientConnectorError):
        return f"no connection to {error.host} ({error.__cause__ or error.strerror})"
    if isinstance(error, aiohttp.ClientHttpProxyError):
        return f"the proxy answers HTTP {error.status}"
    return (isinstance(error, OSError) and error.strerror) or f"the connection failed ({type(error).__name__})"


class Network:
    """A thread with an event loop, on which all requests of this process are made."""

    def __init__(self) -> None:
        self.loop = asyncio.new_event_loop()
        self.slots = asyncio.Semaphore(IN_FLIGHT)
        self.resolving: WeakValueDictionary[object, asyncio.Lock] = WeakValueDictionary()
        self._sessions: dict[tuple[str | None, tuple[str, ...]], aiohttp.ClientSession] = {}
        self._tasks: set[asyncio.Task[None]] = set()
        threading.Thread(target=self.loop.run_forever, name="lerobot-port-network", daemon=True).start()

    def is_ours(self) -> bool:
        """Return False in a forked child, which has no such thread."""
        return self in _running

    def start(self, work: Coroutine[Any, Any, None]) -> None:
        """Call this on the loop, which itself would not keep the task alive."""
        task = self.loop.create_task(work)
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)

    def submit(self, work: Coroutine[Any, Any, T]) -> Future[T]:
        return asyncio.run_coroutine_threadsafe(work, self.loop)

    def run(self, work: Coroutine[Any, Any, T]) -> T:
        future = self.submit(work)
        try:
            return future.result()
        finally:
            future.cancel()  # after Ctrl-C

    def session(self, url: URL, certificates: str | None = None) -> aiohttp.ClientSession:
        """Return the connections that lead to `url`, through its proxy if it has one."""
        proxy = proxy_for(url.scheme, url.raw_host or "", url.port)
        trusted: tuple[str, ...] = ()
        if "https" in (url.scheme, (proxy or "")[:5]):
            usual = os.environ.get("SSL_CERT_FILE") or os.environ.get("SSL_CERT_DIR") or certifi.where()
            trusted = (usual, certificates) if certificates else (usual,)
        if (proxy, trusted) not in self._sessions:
            self._sessions[proxy, trusted] = _new_session(proxy, trusted)
        return self._sessions[proxy, trusted]

    async def close(self) -> None:
        tasks = asyncio.all_tasks() - {asyncio.current_task()}
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, *(s.close() for s in self._sessions.values()), return_exceptions=True)


def _tls_context(paths: tuple[str, ...]) -> ssl.SSLContext:
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    for path in paths:
        try:
            context.load_verify_locations(*((None, path) if Path(path).is_dir() else (path, None)))
        except OSError as error:
            raise SourceError(
                f"Cannot read the certificates in {path}: {error.strerror}.",
                "Correct or unset the variable that names them: SSL_CERT_FILE, SSL_CERT_DIR or AWS_CA_BUNDLE.",
            ) from None
    return context


def _new_session(proxy: str | None, trusted: tuple[str, ...]) -> aiohttp.ClientSession:
    options: dict[str, Any] = {"limit": 0, "ttl_dns_cache": 60, "ssl": _tls_context(trusted)}
    connector: aiohttp.TCPConnector
    if proxy and proxy.startswith("socks"):
        from aiohttp_socks import ProxyConnector

        connector, proxy = ProxyConnector.from_url(proxy.replace("socks5h:", "socks5:"), rdns=True, **options), None
    else:
        connector = aiohttp.TCPConnector(**options)
    return aiohttp.ClientSession(
        connector=connector,
        proxy=proxy,
        headers={"Accept-Encoding": "identity", "User-Agent": f"lerobot-port/{__version__}"},
        timeout=aiohttp.ClientTimeout(sock_connect=TIMEOUT_S, sock_read=TIMEOUT_S),
        cookie_jar=aiohttp.DummyCookieJar(),
        read_bufsize=1 << 20,
    )


_running: list[Network] = []
_starting = threading.Lock()


def network() -> Network:
    with _starting:
        if not _running:
            _running.append(Network())
        return _running[0]


def _leave_to_parent() -> None:
    """A child must neither use nor close the parent's connections, so they are never collected, even at exit."""
    global _starting
    _starting = threading.Lock()
    if _running:
        ctypes.pythonapi.Py_IncRef(ctypes.py_object(_running.pop()))


@atexit.register
def _close() -> None:
    with suppress(TimeoutError):
        for running in _running:
            running.submit(running.close()).result(timeout=1)


os.register_at_fork(after_in_child=_leave_to_parent)


async def get(session: aiohttp.ClientSession, url: URL, headers: Mapping[str, str]) -> aiohttp.ClientResponse:
    """Make one attempt, and follow no redirect. The caller reads and releases the response."""
    try:
        response = await session.get(url, headers=headers, allow_redirects=False)
    except (aiohttp.ClientConnectorError, aiohttp.ConnectionTimeoutError) as error:
        raise Interrupted(_cause(error), unreachable=url.raw_host not in _answered) from None
    except NETWORK_FAULTS:
        raise
    except ValueError:  # its text may quote the token
        raise SourceError("A token holds a character that no token has.", "Set it again, on one line.") from None
    except Exception as error:  # a SOCKS proxy's failures have no common class
        raise Interrupted(_cause(error), unreachable=url.raw_host not in _answered) from None
    _answered.add(url.raw_host)
    if response.status in TRY_AGAIN:
        response.release()
        raise Interrupted.by_status(response.status, response.headers)
    return response
