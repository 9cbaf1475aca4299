"""Finding the dataset that a user names by a folder, a Hub repo id or a URL."""

import os
import re
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import quote

from lerobot_port import names
from lerobot_port.advice import first_line
from lerobot_port.dataset.declarations import VERSIONS
from lerobot_port.dataset.mirror import RECEIPTS
from lerobot_port.dataset.reader import Dataset
from lerobot_port.errors import SourceError
from lerobot_port.files import PathLike
from lerobot_port.remote.location import Location

_REPO_ID = re.compile(r"[A-Za-z0-9][\w.-]*/[A-Za-z0-9][\w.-]*")
_DOWNLOADS = 8


def locate(source: PathLike, revision: str | None = None, streaming: bool = False, base: Path = Path()) -> Dataset:
    """Open a folder, a URL or a Hub repo, which is downloaded as it is needed unless it is streamed."""
    repo_id = repo_id_of(source, base)
    if repo_id and not streaming and (revision or not _recorded(repo_id)):
        return _download(repo_id, revision or _version_tag(repo_id))
    return Dataset(address_of(source, revision, base), repo_id or "")


def address_of(source: PathLike, revision: str | None = None, base: Path = Path()) -> Location:
    """Return where a path, a URL or a Hub repo id leads. A repo that LeRobot recorded here is read from here."""
    if not (repo_id := repo_id_of(source, base)):
        return Location.parse(source if "://" in str(source) else base / Path(source).expanduser())
    if not revision and _recorded(repo_id):
        return Location.parse(_lerobot_home() / repo_id)
    return Location.parse(f"hf://datasets/{repo_id}@{quote(revision or _version_tag(repo_id), safe='')}")


def repo_id_of(source: PathLike, base: Path) -> str | None:
    """`owner/name` is a repo id only if there is no folder `owner` in `base`, so a mistyped path stays a path."""
    text = source.strip() if isinstance(source, str) else ""
    return text if _REPO_ID.fullmatch(text) and not (base / text).parent.is_dir() else None


def _recorded(repo_id: str) -> bool:
    return (_lerobot_home() / repo_id / names.INFO).is_file()


def _version_tag(repo_id: str) -> str:
    """LeRobot tags a repo with the version of its format. Return the newest such tag, from the cache if need be."""
    from huggingface_hub import HfApi, try_to_load_from_cache

    try:
        with _hub(repo_id):
            refs = HfApi().list_repo_refs(repo_id, repo_type="dataset")
    except SourceError:
        for tag in reversed(VERSIONS):
            if isinstance(try_to_load_from_cache(repo_id, names.INFO, _lerobot_home() / "hub", tag, "dataset"), str):
                return tag
        raise
    if tags := {ref.name for ref in [*refs.tags, *refs.branches]}.intersection(VERSIONS):
        return max(tags)
    raise SourceError(
        f"{repo_id} has none of LeRobot's tags ({', '.join(VERSIONS)}), so its upload may be unfinished.",
        f"To read it as it is, give hf://datasets/{repo_id}, or `main` as its revision.",
    )


def _lerobot_home() -> Path:
    """Return the folder where LeRobot records datasets and keeps those that it downloads."""
    from huggingface_hub import constants

    return Path(os.environ.get("HF_LEROBOT_HOME", Path(constants.HF_HOME) / "lerobot")).expanduser()


@contextmanager
def _hub(repo_id: str) -> Iterator[None]:
    from huggingface_hub.utils import httpx

    from lerobot_port.remote.hub_client import prepare_hub_client

    prepare_hub_client()
    try:
        yield
    except (OSError, httpx.HTTPError) as error:
        raise SourceError(
            f"{repo_id} is no folder here, and cannot be fetched from the Hub: {first_line(error)}",
            "Check the path or the repo id and its revision; for a private dataset run `hf auth login`.",
        ) from error


@dataclass(frozen=True)
class _Download:
    repo_id: str
    snapshot: Path  # named after its commit

    def __call__(self, paths: Sequence[str]) -> None:
        with _hub(self.repo_id), ThreadPoolExecutor(_DOWNLOADS) as pool:
            list(pool.map(self._fetch, (path for path in paths if path and not (self.snapshot / path).exists())))

    def _fetch(self, path: str) -> None:
        from huggingface_hub import hf_hub_download
        from huggingface_hub.errors import RemoteEntryNotFoundError

        cache = self.snapshot.parents[2]
        with suppress(RemoteEntryNotFoundError):  # The reader names the file if it is needed.
            hf_hub_download(self.repo_id, path, repo_type="dataset", revision=self.snapshot.name, cache_dir=cache)


def _download(repo_id: str, revision: str) -> Dataset:
    """Download the metadata. Tables and videos follow once it is known which of them are wanted."""
    from huggingface_hub import snapshot_download

    with _hub(repo_id):
        folder = snapshot_download(
            repo_id,
            repo_type="dataset",
            revision=revision,
            cache_dir=_lerobot_home() / "hub",
            allow_patterns=["meta/*", *RECEIPTS],
        )
    return Dataset(folder, repo_id, _Download(repo_id, Path(folder)))
