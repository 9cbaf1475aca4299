"""The Hub's datasets and buckets. It limits how often files are resolved to signed addresses, so those are kept."""

import asyncio
import time
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from urllib.parse import quote, unquote

from aiohttp import ClientResponse
from huggingface_hub import BucketFile, BucketFolder, HfApi, RepoFile, RepoFolder, constants, get_token
from huggingface_hub.errors import HfHubHTTPError, HFValidationError
from huggingface_hub.utils import httpx
from yarl import URL

from lerobot_port.errors import SourceError

from .hub_client import prepare_hub_client
from .location import Entry, Location
from .settings import endpoint_in
from .sharing import SharedAddresses
from .stores import Address, WebStore, not_a_listing, url_of
from .web import TRY_AGAIN, Attempts, Interrupted, network

_SMALL = 1 << 16


@dataclass(frozen=True)
class _HubPath:
    repo: str
    revision: str | None  # a bucket has none
    path: str

    @classmethod
    def of(cls, location: Location) -> "_HubPath":
        _, owner, name, *path = [*location.path.split("/"), "", ""]
        name, at, revision = name.partition("@")
        if location.host not in ("datasets", "buckets") or not name or (at and location.host == "buckets"):
            raise SourceError(
                f"{location} names no dataset or bucket.",
                "Write hf://datasets/OWNER/NAME[@REVISION][/FOLDER] or hf://buckets/OWNER/NAME[/FOLDER].",
            )
        if constants.HF_HUB_OFFLINE:
            raise SourceError(f"Cannot read {location}: HF_HUB_OFFLINE is set.", "Unset it, or give a local folder.")
        version = None if location.host == "buckets" else unquote(revision) or "main"
        return cls(f"{owner}/{name}", version, "/".join(path).strip("/"))


class HubStore(WebStore):
    if_denied = "Check the name. For a private or gated dataset, run `hf auth login` or set HF_TOKEN."
    hides_absence = False

    def __init__(self) -> None:
        super().__init__()
        self._shared = SharedAddresses()
        self._stamps: dict[str, str] = {}

    def may_be_file(self, location: Location) -> bool:
        return bool(_HubPath.of(location).path)

    def delegated(self) -> dict[str, str]:
        return {"HF_ENDPOINT": _endpoint(), "HF_TOKEN": _token() or ""}

    def forget(self, location: Location) -> None:
        super().forget(location)
        if self._shared.get(location):
            self._shared.put(location, "")

    def _expired(self, location: Location, address: Address) -> None:
        """Leave alone a newer address that another worker has shared."""
        super().forget(location)
        if self._shared.get(location) == str(address.url):
            self.forget(location)

    async def _ask_anew(self, location: Location, span: str) -> ClientResponse:
        async with network().resolving.setdefault(location, asyncio.Lock()):
            if location not in self._addresses:
                first = _resolver(location)
                if not (shared := self._shared.get(location)):
                    address, response = await self._follow(first, span, self._hop)
                    await self._accept(location, address, response)
                    self._shared.put(location, str(address.url))
                    return response
                url = URL(shared, encoded=True)
                self._remember(location, Address(url, first.headers if url.origin() == first.url.origin() else {}))
        return await self.request(location, span)

    async def _hop(self, address: Address, span: str) -> ClientResponse:
        """Resolve without the range, or the address may be signed for that range alone."""
        if "/resolve/" not in address.url.raw_path:
            return await self._send(address, span)
        response = await self._send(address, "")
        if response.status == 200 and (response.content_length or 0) > _SMALL:  # it is served from here
            response.close()
            return await self._send(address, span)
        return response

    def entries(self, location: Location, recursive: bool) -> Iterator[Entry]:
        attempts = Attempts(location)
        while True:
            try:
                return self._noting(location, _list(_HubPath.of(location), recursive))
            except (HfHubHTTPError, AttributeError) as error:  # the last is for an odd body
                if (response := getattr(error, "response", getattr(error.__context__, "response", None))) is None:
                    raise not_a_listing(location) from error
                if (status := response.status_code) == 404:
                    return iter(())
                if status not in TRY_AGAIN:
                    raise self.refusal(location, status) from None
                fault = Interrupted.by_status(status, response.headers)
            except httpx.HTTPError as error:
                unreachable = isinstance(error, httpx.ConnectError | httpx.ConnectTimeout) and not self.readable
                fault = Interrupted(f"the connection failed ({type(error).__name__})", unreachable=unreachable)
            except HFValidationError:
                raise SourceError(f"{location} names no dataset or bucket.", "Check the name.") from None
            except (KeyError, TypeError, ValueError, httpx.InvalidURL) as error:
                raise not_a_listing(location) from error
            time.sleep(attempts.pause_after(fault))

    def _noting(self, folder: Location, entries: list[Entry]) -> Iterator[Entry]:
        """An address leads to one version of a file, so it is kept only while listings show the same version."""
        for entry in entries:
            if self._stamps.get(path := f"{folder}/{entry.name}") != entry.stamp:
                self._stamps[path] = entry.stamp
                self.forget(folder / entry.name)
        return iter(entries)


def _resolver(location: Location) -> Address:
    place, token = _HubPath.of(location), _token()
    revision = f"{quote(place.revision, safe='')}/" if place.revision else ""
    endpoint = str(url_of(location, _endpoint())).rstrip("/")
    url = f"{endpoint}/{location.host}/{quote(place.repo)}/resolve/{revision}{quote(place.path)}"
    return Address(URL(url, encoded=True), {"Authorization": f"Bearer {token}"} if token else {})


def _list(place: _HubPath, recursive: bool) -> list[Entry]:
    prepare_hub_client()
    api, prefix = HfApi(_endpoint(), token=_token() or False), f"{place.path}/".lstrip("/")
    found: Iterable[RepoFile | RepoFolder | BucketFile | BucketFolder]
    if place.revision:
        found = api.list_repo_tree(
            place.repo, place.path, recursive=recursive, revision=place.revision, repo_type="dataset"
        )
    else:
        found = api.list_bucket_tree(place.repo, place.path, recursive=recursive)
    entries = []
    for item in found:
        is_below = place.revision or item.path.startswith(prefix)  # in a bucket, `logs` also finds `logs2`
        if is_below and (name := item.path.removeprefix(prefix).strip("/")):
            if isinstance(item, RepoFile | BucketFile):
                entries.append(
                    Entry(name, item.size, item.blob_id if isinstance(item, RepoFile) else item.xet_hash, False)
                )
            elif not recursive:
                entries.append(Entry(name, 0, getattr(item, "tree_id", ""), True))
    return entries


def _endpoint() -> str:
    return endpoint_in("HF_ENDPOINT") or constants.ENDPOINT


def _token() -> str | None:
    return None if constants.HF_HUB_DISABLE_IMPLICIT_TOKEN else get_token()
