"""S3 and Cloud Storage. botocore finds endpoints and reads listings, and its requests travel like all others."""

import io
import os
import time
from collections.abc import Iterator
from contextvars import ContextVar
from typing import Any
from urllib.parse import quote

from aiohttp import ClientResponse
from botocore import UNSIGNED
from botocore.awsrequest import AWSResponse
from botocore.config import Config
from botocore.exceptions import BotoCoreError, ClientError
from botocore.parsers import ResponseParserError
from botocore.session import Session
from urllib3 import HTTPResponse
from yarl import URL

from .credentials import AwsCredentials, GoogleCredentials, unusable
from .location import Denied, Entry, Location, NoSuchFile
from .settings import endpoint_in, setting
from .stores import Address, WebStore, discard, not_a_listing
from .web import Interrupted, network, retrying

# S3 accepts a signature for 15 minutes, and both libraries renew credentials that have less than 225 s left.
_SIGNATURE_S = 180
_REFUSED = (400, 401, 403)  # some services answer 400 to a request that is unsigned, or whose token has expired
_listed: ContextVar[Location | None] = ContextVar("listed", default=None)


class _UnsentRequest(Exception):
    """Carries the URL that botocore was about to ask."""


class _Bucket(WebStore):
    """Unless the user has named credentials, none are looked for until a bucket refuses to answer without them."""

    credentials: AwsCredentials | GoogleCredentials

    def __init__(self) -> None:
        super().__init__()
        self._clients: dict[str | None, Any] = {}
        self._regions: dict[str, str] = {}
        self._roots: dict[tuple[str, str | None], str] = {}
        self._signs: dict[str, bool] = {}

    def _new_client(self, region: str | None) -> Any:
        raise NotImplementedError

    def _client(self, bucket: str) -> Any:
        region = self._regions.get(bucket)
        if region not in self._clients:
            client = self._new_client(region)
            client.meta.events.register("before-send", self._send_listing)
            self._clients[region] = client
        return self._clients[region]

    def _root(self, location: Location) -> str:
        """Return the bucket's URL. botocore shows it only in a request, so one is built and not sent."""
        if (key := (location.host, self._regions.get(location.host))) not in self._roots:
            token = _listed.set(None)
            try:
                self._client(location.host).list_objects_v2(Bucket=location.host)
            except _UnsentRequest as unsent:
                self._roots[key] = unsent.args[0].partition("?")[0].rstrip("/")
            except (BotoCoreError, ValueError) as error:
                raise unusable(location, error) from None
            finally:
                _listed.reset(token)
        return self._roots[key]

    def delegated(self) -> dict[str, str]:
        return self.credentials.delegated() if any(self._signs.values()) else {}

    async def _prepare(self, location: Location) -> None:
        """Make the client on the network's thread, so that many callers make only one."""
        self._root(location)

    def may_be_file(self, location: Location) -> bool:
        return location.path != "/"

    async def _ask_anew(self, location: Location, span: str) -> ClientResponse:
        return await self._accept(location, *await self._negotiate(location, quote(location.path), span))

    async def _negotiate(self, location: Location, path: str, span: str) -> tuple[Address, ClientResponse]:
        """Ask with or without credentials, whichever last worked, and then the other way."""
        if location.host not in self._signs:
            self._root(location)  # a configuration that cannot be read is reported here
            self._signs[location.host] = self.credentials.are_named()
        refusals: list[Denied] = []
        for signed in (first := self._signs[location.host], not first):
            try:
                if not (answer := await self._ask(location, path, span, signed)):
                    continue
            except Denied as error:
                refusals.insert(0, error)
                continue
            except Interrupted as error:
                is_new = location.host not in self.readable and location.host not in self.listable
                if is_new and str(error) == "HTTP 500":  # some servers fail on a request that is not signed
                    self._signs[location.host] = True
                raise
            if (status := answer[1].status) not in _REFUSED:
                self._signs[location.host] = signed
                return answer
            problem = self.refusal(location, status, await discard(answer[1])).problem
            refusals.insert(0 if signed else 1, Denied(problem, self.if_denied))
        raise refusals[0]

    async def _ask(
        self, location: Location, path: str, span: str, signed: bool
    ) -> tuple[Address, ClientResponse] | None:
        """Ask in the bucket's own region. Return None if there are no credentials to sign with."""
        for is_last in (False, True):
            url, region = self._root(location) + path, self._client(location.host).meta.region_name
            if (headers := self.credentials.headers(url, region) if signed else {}) is None:
                return None
            address = Address(URL(url, encoded=True), headers, time.time() + _SIGNATURE_S)
            address, response = await self._follow(address, span)
            actual = response.headers.get("x-amz-bucket-region", region)
            if response.status < 300 or actual == region or is_last:
                break
            await discard(response)
            self._regions[location.host] = actual
        return address, response

    def _send_listing(self, request: Any, **_: object) -> Any:
        """Send botocore's request for a page of a listing."""
        if not (location := _listed.get()):
            raise _UnsentRequest(request.url)

        async def attempt() -> bytes:
            _, response = await self._negotiate(location, "/?" + request.url.partition("?")[2], "")
            async with response:
                if response.status != 200:
                    raise self.refusal(location, response.status)
                return await response.read()

        page = network().run(retrying(location, attempt))
        if b"ListBucketResult" not in page[:1000]:
            raise not_a_listing(location)
        return AWSResponse(request.url, 200, {}, HTTPResponse(io.BytesIO(page), preload_content=False))

    def entries(self, location: Location, recursive: bool) -> Iterator[Entry]:
        prefix = f"{location.path}/".lstrip("/")
        query = {"Bucket": location.host, "Prefix": prefix, **({} if recursive else {"Delimiter": "/"})}
        network().run(self._prepare(location))
        while True:
            token = _listed.set(location)
            try:
                page = self._client(location.host).list_objects_v2(**query)
            except NoSuchFile:
                return
            except (BotoCoreError, ClientError, ResponseParserError, ValueError) as error:
                raise not_a_listing(location) from error
            finally:
                _listed.reset(token)
            self.listable.add(location.host)
            for item in page.get("CommonPrefixes", ()):
                if name := item["Prefix"][len(prefix) :].strip("/"):
                    yield Entry(name, 0, "", True)
            for item in page.get("Contents", ()):
                if (name := item["Key"][len(prefix) :]) and not name.endswith("/"):
                    yield Entry(name, item.get("Size", 0), item.get("ETag", "").strip('"'), False)
            if (following := page.get("NextContinuationToken")) in (None, "", query.get("ContinuationToken")):
                return
            query["ContinuationToken"] = following


def _client_of(session: Any, region: str | None, endpoint: str, **options: Any) -> Any:
    session.get_component("response_parser_factory").set_parser_defaults(timestamp_parser=str)  # unused, and slow
    config = Config(signature_version=UNSIGNED, retries={"total_max_attempts": 1}, proxies={}, **options)
    return session.create_client("s3", region, endpoint_url=endpoint or None, config=config)


class S3(_Bucket):
    if_denied = (
        "Check the address. For a private bucket, log in as for the `aws` command, or set AWS_PROFILE, or "
        "AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY."
    )

    def __init__(self) -> None:
        super().__init__()
        self.credentials = AwsCredentials()

    def delegated(self) -> dict[str, str]:
        variables = super().delegated()
        if client := self._clients.get(None):
            variables["AWS_REGION"] = client.meta.region_name
            if ".amazonaws.com" not in client.meta.endpoint_url:
                variables["AWS_ENDPOINT_URL_S3"] = client.meta.endpoint_url
        return variables

    def _new_client(self, region: str | None) -> Any:
        session = Session()
        self.certificates = session.get_config_variable("ca_bundle") or None
        region = region or setting("AWS_REGION") or session.get_config_variable("region") or "us-east-1"
        return _client_of(session, region, endpoint_in("AWS_ENDPOINT_URL_S3") or endpoint_in("AWS_ENDPOINT_URL"))


class CloudStorage(_Bucket):
    """Google's buckets. Their XML API lists files as S3 does, so botocore can read it."""

    if_denied = (
        "Check the name. For a private bucket, run `gcloud auth application-default login`, or set "
        "GOOGLE_APPLICATION_CREDENTIALS or CLOUDSDK_AUTH_ACCESS_TOKEN."
    )

    def __init__(self) -> None:
        super().__init__()
        self.credentials = GoogleCredentials()

    def _new_client(self, region: str | None) -> Any:
        unset = dict.fromkeys(("config_file", "credentials_file"), (None, None, os.devnull, None))
        session = Session(unset | {"profile": (None, None, None, None)})  # no setting for AWS bears on it
        endpoint = endpoint_in("STORAGE_EMULATOR_HOST") or "https://storage.googleapis.com"
        plain = {"use_dualstack_endpoint": False, "use_fips_endpoint": False, "defaults_mode": "legacy"}
        return _client_of(session, "auto", endpoint, s3={"addressing_style": "path"}, **plain)
