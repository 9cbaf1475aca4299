"""A plain web server, and what every service shares with one: finding a file's address once, and using it again."""

import re
import time
from base64 import b64encode
from collections import OrderedDict
from collections.abc import Awaitable, Callable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from string import punctuation
from urllib.parse import quote

from aiohttp import ClientResponse
from yarl import URL

from lerobot_port.errors import SourceError

from .location import Denied, Entry, IsFolder, Location, NoSuchFile
from .web import NETWORK_FAULTS, get, network

SERVED = (200, 206, 416)  # the last says that the file ends before the range
_REDIRECTS = (301, 302, 303, 307, 308)
_MOST_REDIRECTS = 20
_MOST_ADDRESSES = 1 << 13


@dataclass(frozen=True, slots=True)
class Address:
    """A request that is ready to be sent. It is used until it expires or is refused."""

    url: URL = field(repr=False)
    headers: Mapping[str, str] = field(default_factory=dict, repr=False)
    expires: float = float("inf")  # by time.time(), which also counts the time that a laptop sleeps


_Send = Callable[[Address, str], Awaitable[ClientResponse]]


class WebStore:
    """It serves files, and cannot list folders. The coroutines run on the network's thread."""

    if_denied = "Check the address, and that you may read it."
    hides_absence = True  # where listing is forbidden, an absent file may be refused like a private one
    certificates: str | None = None

    def __init__(self) -> None:
        self._addresses: OrderedDict[Location, Address] = OrderedDict()
        self.readable: dict[str, Location] = {}  # by host or bucket: a file that has been served
        self.listable: set[str] = set()

    def entries(self, location: Location, recursive: bool) -> Iterator[Entry]:
        """Yield a folder's children, or else the files at any depth below it."""
        return iter(())

    def may_be_file(self, location: Location) -> bool:
        return True

    def delegated(self) -> dict[str, str]:
        """Return the variables that stand, on another machine, for what this one's files and logins give."""
        return {}

    def forget(self, location: Location) -> None:
        """Find the file anew next time, since a redirect may have led to one version of it."""
        self._addresses.pop(location, None)

    async def request(self, location: Location, span: str) -> ClientResponse:
        """Make one attempt at the range `span` of a file."""
        return await self._ask_again(location, span) or await self._ask_anew(location, span)

    async def _ask_again(self, location: Location, span: str) -> ClientResponse | None:
        if (address := self._addresses.get(location)) and address.expires > time.time():
            if (response := await self._send(address, span)).status in SERVED:
                return response
            await discard(response)
            if self._addresses.get(location) is address:
                self._expired(location, address)
        return None

    def _expired(self, location: Location, address: Address) -> None:
        self.forget(location)

    async def _ask_anew(self, location: Location, span: str) -> ClientResponse:
        query = f"?{quote(location.query, safe=punctuation)}" if location.query else ""
        origin = url_of(location, f"{location.scheme}://{location.host}")
        address = Address(URL(f"{origin.origin()}{quote(location.path)}{query}", encoded=True))
        if origin.user or origin.password:
            login = b64encode(f"{origin.user or ''}:{origin.password or ''}".encode()).decode()
            address = Address(address.url, {"Authorization": f"Basic {login}"})
        return await self._accept(location, *await self._follow(address, span))

    async def _send(self, address: Address, span: str) -> ClientResponse:
        headers = {**address.headers, "Range": span} if span else address.headers
        return await get(network().session(address.url, self.certificates), address.url, headers)

    async def _follow(self, address: Address, span: str, send: _Send | None = None) -> tuple[Address, ClientResponse]:
        """Return where the redirects end, and the answer from there. Credentials go to no other host."""
        for _ in range(_MOST_REDIRECTS):
            response = await (send or self._send)(address, span)
            if response.status not in _REDIRECTS or "Location" not in response.headers:
                break
            await discard(response)
            try:
                url = address.url.join(URL(quote(response.headers["Location"], safe=punctuation), encoded=True))
                upgraded = (address.url.port, url.port, url.host) == (80, 443, address.url.host)
                trusted = upgraded or url.origin() == address.url.origin()
            except ValueError:
                break
            address = Address(url, address.headers if trusted else {}, address.expires)
        return address, response

    async def _accept(self, location: Location, address: Address, response: ClientResponse) -> ClientResponse:
        """Remember the address if it has served the file, and raise if it has not."""
        if response.url.path.endswith("/") and response.status in (200, 206, 403):
            response.close()
            raise IsFolder.at(location)
        if response.status not in SERVED:
            raise self.refusal(location, response.status, await discard(response))
        self._remember(location, address)
        self.readable[location.host] = location
        return response

    def _remember(self, location: Location, address: Address) -> None:
        self._addresses[location] = address
        if len(self._addresses) > _MOST_ADDRESSES:
            self._addresses.popitem(last=False)

    def refusal(self, location: Location, status: int, body: bytes = b"") -> SourceError:
        if status in (404, 410):
            return NoSuchFile.at(location)
        code = re.search(rb"<Code>([A-Za-z]{1,64})</Code>", body)  # a bucket's own name for the cause
        problem = f"Cannot read {location}: the server answers HTTP {status}{f' ({code[1].decode()})' if code else ''}."
        return Denied(problem, self.if_denied) if status in (401, 403) else SourceError(problem, "Check the address.")


async def discard(response: ClientResponse) -> bytes:
    """Return the start of an unwanted answer. If that is all of it, the connection is free for the next request."""
    async with response:
        with suppress(*NETWORK_FAULTS):
            return await response.content.read(1 << 16)
    return b""


def url_of(location: Location, text: str) -> URL:
    with suppress(ValueError):
        if (url := URL(text)).host and url.scheme in ("http", "https"):
            return url
    raise SourceError(f"Cannot read {location}: the server's address is malformed.", "Check the address or endpoint.")


def not_a_listing(location: Location) -> SourceError:
    return SourceError(f"The listing of {location} cannot be understood.", "Check the endpoint and any proxy.")
