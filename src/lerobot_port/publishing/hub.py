"""A dataset repository on the Hub, through huggingface_hub, with every call retried and every failure explained.

`httpx` is the client's own: from version 2 it uses another package, with other exception classes.
"""

import logging
import re
import sys
from collections.abc import Callable, Mapping, Sequence
from contextlib import nullcontext, suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TypeVar

import tenacity
from huggingface_hub import CommitOperationAdd, CommitOperationDelete, GitCommitInfo, GitRefs, HfApi, RepoFile
from huggingface_hub.errors import HfHubHTTPError, RemoteEntryNotFoundError
from huggingface_hub.utils import disable_progress_bars, httpx, parse_ratelimit_headers  # type: ignore[attr-defined]

from lerobot_port.errors import OutputError
from lerobot_port.redaction import without_logins
from lerobot_port.remote.hub_client import prepare_hub_client

# The Hub limits commits by the hour, and 12 waits that double from 1 s outlast one.
ATTEMPTS = 13
MAX_WAIT_S = 3600
FREE_PRIVATE_BYTES = 100 * 10**9  # from huggingface.co/docs/hub/storage-limits
_QUOTA = re.compile(r"(?im)^.*\b(?:storage (?:limit|quota|space|patterns)|more storage)\b.*$")
_KIND = "dataset"
_RERUN = "Rerun the same command; it sends only what is missing."
_LOG_IN = "Log in with `hf auth login` or set HF_TOKEN, with a token that may write to that repository."

_Result = TypeVar("_Result")
_log = logging.getLogger(__name__)


class Repository:
    """A repository at the endpoint, and with the token, that huggingface_hub finds in the environment."""

    def __init__(self, repo_id: str) -> None:
        self.id = repo_id
        prepare_hub_client()
        self._api = HfApi(library_name="lerobot-port")
        self.url = f"{without_logins(self._api.endpoint)}/datasets/{repo_id}"

    def create(self, private: bool) -> None:
        """Create it if it is absent. An existing repository keeps its visibility."""
        self._call(lambda: self._api.create_repo(self.id, repo_type=_KIND, private=private, exist_ok=True))

    def head(self) -> tuple[str, bool]:
        """Return the newest commit, and whether the repository is private."""
        info = self._call(lambda: self._api.dataset_info(self.id))
        return str(info.sha), info.private is True

    def refs(self, with_pull_requests: bool = False) -> GitRefs:
        return self._call(
            lambda: self._api.list_repo_refs(self.id, repo_type=_KIND, include_pull_requests=with_pull_requests)
        )

    def commits(self) -> list[GitCommitInfo]:
        """Return the main branch's history, oldest first."""
        return self._call(lambda: self._api.list_repo_commits(self.id, repo_type=_KIND))[::-1]

    def files(self, revision: str) -> dict[str, RepoFile]:
        tree = self._call(
            lambda: list(self._api.list_repo_tree(self.id, repo_type=_KIND, revision=revision, recursive=True))
        )
        return {entry.path: entry for entry in tree if isinstance(entry, RepoFile)}

    def read(self, path: str, revision: str) -> bytes:
        """Return a file's content, which is empty if that revision has no such file."""

        def download() -> bytes:
            with TemporaryDirectory() as cache, suppress(RemoteEntryNotFoundError):
                copy = self._api.hf_hub_download(self.id, path, repo_type=_KIND, revision=revision, cache_dir=cache)
                return Path(copy).read_bytes()
            return b""

        return self._call(download)

    def add(self, files: Mapping[str, Path | bytes], title: str) -> None:
        # The client uploads large files by Xet or LFS, both of which skip content that the Hub already holds.
        additions = [CommitOperationAdd(path, content) for path, content in files.items()]
        with nullcontext() if sys.stderr.isatty() else disable_progress_bars():  # They would fill a log.
            self._call(lambda: self._api.create_commit(self.id, additions, repo_type=_KIND, commit_message=title))

    def delete(self, paths: Sequence[str], title: str) -> None:
        deletions = [CommitOperationDelete(path, is_folder=False) for path in paths]
        self._call(lambda: self._api.create_commit(self.id, deletions, repo_type=_KIND, commit_message=title))

    def move_tag(self, tag: str, commit: str) -> None:
        """Delete the tag and create it again, since the Hub cannot move one."""
        if any(ref.name == tag for ref in self.refs().tags):
            # An annotated tag's ref is not its commit, so the Hub is asked to resolve it.
            if self._call(lambda: self._api.dataset_info(self.id, revision=tag)).sha == commit:
                return
            self._call(lambda: self._api.delete_tag(self.id, repo_type=_KIND, tag=tag))
        self._call(lambda: self._api.create_tag(self.id, repo_type=_KIND, tag=tag, revision=commit))

    def make_public(self) -> None:
        self._call(lambda: self._api.update_repo_settings(self.id, repo_type=_KIND, private=False))

    def _call(self, request: Callable[[], _Result]) -> _Result:
        """Make a request with retries, which the client has for uploads but not for commits, listings or tags."""
        retrying = tenacity.Retrying(
            retry=tenacity.retry_if_exception(_is_temporary),
            wait=_wait_s,
            stop=tenacity.stop_after_attempt(ATTEMPTS),
            before_sleep=lambda state: _log.warning("The Hub is busy. Trying again in %.0f s.", state.upcoming_sleep),
            reraise=True,
        )
        try:
            return retrying(request)
        except (httpx.HTTPError, OSError, RuntimeError, ValueError) as error:
            response = _response(error)
            if (full := _QUOTA.search(str(error))) and (response is None or response.status_code in (402, 403, 413)):
                raise OutputError(
                    f"The Hub's storage quota does not allow the push to {self.id}: {full[0].strip().rstrip('.')}.",
                    f"A free account holds {FREE_PRIVATE_BYTES / 1e9:.0f} GB in private repositories, with their "
                    f"history. Free some room or raise the quota in the account's settings. {_RERUN}",
                ) from error
            if response is None:
                if isinstance(error, httpx.LocalProtocolError | UnicodeError):  # its text quotes the token
                    raise OutputError("The Hub token holds a character that no token has.", _LOG_IN) from None
                raise OutputError(f"Cannot push to {self.id}: {error}", f"Check the connection. {_RERUN}") from error
            cause = response.headers.get("X-Error-Message") or response.reason_phrase
            # A ValueError holds the client's own account, such as what is wrong with the card.
            problem = str(error) if type(error) is ValueError else f"{response.status_code}, {cause.rstrip('.')}."
            remedy = _LOG_IN if response.status_code in (401, 403) else _RERUN
            raise OutputError(f"The Hub refused the push to {self.id}: {problem}", remedy) from error


def _response(error: BaseException | None) -> httpx.Response | None:
    """Find the Hub's response behind an error, which the client may have wrapped in another."""
    while error is not None and not isinstance(error, HfHubHTTPError):
        error = error.__cause__
    return error.response if error else None


def _is_temporary(error: BaseException) -> bool:
    if (response := _response(error)) is not None:
        return response.status_code == 429 or response.status_code >= 500
    return isinstance(error, httpx.ReadError | httpx.ReadTimeout | httpx.RemoteProtocolError)


def _wait_s(state: tenacity.RetryCallState) -> float:
    """Wait as long as the Hub asks, or else twice as long each time."""
    response = _response(state.outcome.exception() if state.outcome else None)
    if response is not None:
        if (asked := response.headers.get("Retry-After", "")).isdecimal():
            return min(int(asked), MAX_WAIT_S)
        if (limit := parse_ratelimit_headers(response.headers)) and limit.remaining == 0:
            return min(limit.reset_in_seconds + 1, MAX_WAIT_S)
    return float(2 ** (state.attempt_number - 1))
