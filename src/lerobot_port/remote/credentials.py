"""The user's cloud credentials, which botocore and google-auth find and renew as the clouds' own tools do."""

import logging
import os
import time
import warnings
from datetime import UTC, datetime, timedelta
from typing import Any

from botocore import exceptions
from botocore.auth import S3SigV4Auth
from botocore.awsrequest import AWSRequest
from botocore.session import Session

from lerobot_port.errors import SourceError

from .location import Denied, Location
from .settings import setting
from .web import Interrupted

_LOOK_AGAIN_S = 60  # after finding none; the user may have logged in since
_METADATA_TIMEOUT_S = 0.5
_AWS_REMEDY = "Log in again, or check AWS_PROFILE, or AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY."
_GOOGLE_REMEDY = "Run `gcloud auth application-default login`, or check GOOGLE_APPLICATION_CREDENTIALS."
_MACHINE_ROLES = ("iam-role", "container-role", "assume-role-with-web-identity")
_DELEGATED_LIFE = timedelta(minutes=30)  # a token that is handed on cannot be renewed there
_READ_ONLY = "https://www.googleapis.com/auth/devstorage.read_only"


class _Credentials:
    def __init__(self) -> None:
        self._found: Any = None
        self._process, self._looked = 0, 0.0

    def _look(self) -> Any:
        raise NotImplementedError

    def _current(self) -> Any:
        """A forked process looks for itself, since the connections and locks that renew them are the parent's."""
        if self._process != os.getpid() or (not self._found and time.time() > self._looked + _LOOK_AGAIN_S):
            self._found = self._look()
            self._process, self._looked = os.getpid(), time.time()
        return self._found


class AwsCredentials(_Credentials):
    def are_named(self) -> bool:
        """Return whether the environment names some, or the default profile holds keys."""
        named = setting("AWS_ACCESS_KEY_ID") or setting("AWS_PROFILE")
        return bool(named or "aws_access_key_id" in Session().full_config["profiles"].get("default", {}))

    def _look(self) -> Any:
        return Session().get_credentials()

    def headers(self, url: str, region: str) -> dict[str, str] | None:
        """Return the headers that sign a GET of any range of `url`, or None if there are no credentials."""
        try:
            if not (found := self._current()):
                return None
            request = AWSRequest("GET", url)
            S3SigV4Auth(found.get_frozen_credentials(), "s3", region).add_auth(request)
        except (exceptions.ConnectionError, exceptions.HTTPClientError) as error:
            raise Interrupted(
                f"the AWS credentials cannot be renewed ({type(error).__name__})", unreachable=True
            ) from None
        except (exceptions.BotoCoreError, exceptions.ClientError, OSError, RuntimeError, ValueError) as error:
            raise Denied(f"The AWS credentials cannot be used: {str(error).rstrip('.')}.", _AWS_REMEDY) from None
        return dict(request.headers)

    def delegated(self) -> dict[str, str]:
        """Return the current keys. A machine's own role is left out, since every node has its own."""
        if not self.headers("https://s3.amazonaws.com/", "us-east-1") or self._found.method in _MACHINE_ROLES:
            return {}
        keys = self._found.get_frozen_credentials()
        return {
            "AWS_ACCESS_KEY_ID": keys.access_key,
            "AWS_SECRET_ACCESS_KEY": keys.secret_key,
            "AWS_SESSION_TOKEN": keys.token or "",
        }


class GoogleCredentials(_Credentials):
    def are_named(self) -> bool:
        return bool(setting("CLOUDSDK_AUTH_ACCESS_TOKEN") or setting("GOOGLE_APPLICATION_CREDENTIALS"))

    def _look(self) -> Any:
        import google.auth
        from google.auth.transport.requests import Request

        self._request: Any = Request()

        def briefly(*arguments: Any, **options: Any) -> Any:
            if "metadata-flavor" in (options.get("headers") or {}):
                options["timeout"] = _METADATA_TIMEOUT_S
            return self._request(*arguments, **options)

        logging.getLogger("google.auth").addHandler(logging.NullHandler())  # it warns that this is no cloud machine
        warnings.filterwarnings("ignore", ".* without a quota project")  # reading needs none
        try:
            return google.auth.default([_READ_ONLY], briefly)[0]  # type: ignore[arg-type]
        except google.auth.exceptions.DefaultCredentialsError:
            if self.are_named():
                raise
            return None

    def headers(self, url: str, region: str) -> dict[str, str] | None:
        if token := setting("CLOUDSDK_AUTH_ACCESS_TOKEN"):
            return {"Authorization": f"Bearer {token}"}
        from google.auth.exceptions import GoogleAuthError, TransportError

        headers: dict[str, str] = {}
        try:
            if not (found := self._current()):
                return None
            found.before_request(self._request, "GET", url, headers)
        except (GoogleAuthError, OSError, ValueError) as error:
            if isinstance(error, TransportError) or getattr(error, "retryable", False):
                raise Interrupted("the Google credentials cannot be renewed", unreachable=True) from None
            cause = str(error.args[0] if isinstance(error, GoogleAuthError) else error).rstrip(".")
            raise Denied(f"The Google credentials cannot be used: {cause}.", _GOOGLE_REMEDY) from None
        return headers

    def delegated(self) -> dict[str, str]:
        """Return a fresh token. A machine's own account is left out, since every node has its own."""
        if not self._found or "compute_engine" in type(self._found).__module__:
            return {}
        if (expiry := self._found.expiry) and expiry.replace(tzinfo=UTC) < datetime.now(UTC) + _DELEGATED_LIFE:
            self._found.token = None
        self.headers("https://storage.googleapis.com/", "")
        return {"CLOUDSDK_AUTH_ACCESS_TOKEN": self._found.token}


def unusable(location: Location, error: Exception) -> SourceError:
    """Return the error for a bucket's name, a profile or an endpoint that botocore refuses."""
    if isinstance(error, exceptions.ParamValidationError):
        return SourceError(f"{location} names no bucket.", "Check the address.")
    return SourceError(
        f"Cannot read {location}: {str(error).rstrip('.')}.", "Check the endpoint, AWS_PROFILE and AWS_REGION."
    )
