"""Versions of a dataset's files, which change whenever the files do. Caches and statistics are keyed by them."""

import hashlib
import os
import time
from collections.abc import Iterable, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

import numpy as np

from lerobot_port.dataset.cache import cache_folder
from lerobot_port.dataset.mirror import remote_version
from lerobot_port.dataset.reader import Dataset
from lerobot_port.documents import read_json
from lerobot_port.episode import Array
from lerobot_port.errors import RESTORE, DatasetError, DocumentError, OutputError
from lerobot_port.files import file_sha256, write_json
from lerobot_port.resources import available_cores

SETTLED_NS = 2 * 10**9
"""Some file systems keep times in whole seconds, so a file this young could change again without a trace."""


def local_versions(dataset: Dataset, episodes: Array, camera: str | None = None) -> dict[int, str]:
    """Require the files of `episodes`, and return the version of every file that is there, by its number.

    A table's version is its SHA-256, and the spec and space that it is read in, if any. A video is too large to hash,
    so its version is a stamp.
    """
    _require(dataset, episodes, camera)
    present = {number: path for number, path in enumerate(dataset.files(camera).paths) if dataset.has_file(path)}
    if camera:
        videos = {number: dataset.root / path for number, path in present.items()}
        return {number: _settled_stamp(path) or file_sha256(path) for number, path in videos.items()}
    hashes = _as_read(dataset, file_hashes(dataset.root, present.values()))
    return {number: hashes[path] for number, path in present.items()}


def table_versions(dataset: Dataset, episodes: Array) -> dict[str, str] | None:
    """Return the versions of the tables that hold `episodes`, by path, or None if a server does not tell them."""
    if dataset.location.local:
        return _as_read(dataset, file_hashes(dataset.root, _require(dataset, episodes, None)))
    return remote_versions(dataset, episodes, None)


def remote_versions(dataset: Dataset, episodes: Array, camera: str | None) -> dict[str, str] | None:
    """Require a remote dataset's files of `episodes`, and return their versions if the server tells them."""
    if not dataset.listed:
        return None
    paths = _require(dataset, episodes, camera)
    versions = {path: version for path in paths if (version := _remote_version(dataset, path))}
    return None if len(versions) < len(paths) else versions if camera else _as_read(dataset, versions)


def _as_read(dataset: Dataset, versions: dict[str, str]) -> dict[str, str]:
    if variant := getattr(dataset, "variant", None):  # Its columns are computed from the stored ones.
        return {path: f"{version} {variant}" for path, version in versions.items()}
    return versions


def as_written(dataset: Dataset, hashes: Mapping[str, str]) -> bool:
    """Tell whether the dataset's manifest lists these files with these hashes."""
    listed = dataset.manifest.files if dataset.has_receipt() else {}
    return all(name in listed and listed[name].sha256 == found for name, found in hashes.items())


def _require(dataset: Dataset, episodes: Array, camera: str | None) -> list[str]:
    dataset.fetch(episodes, camera)
    files = dataset.files(camera)
    paths = [files.paths[number] for number in np.unique(files.number[episodes])]
    for path in paths:
        if not dataset.has_file(path):
            dataset.file(path)  # This raises the reader's error.
    return paths


def _remote_version(dataset: Dataset, path: str) -> str | None:
    """Return the manifest's SHA-256 if the stamp proves it. The Hub's stamp is Git's hash of a pointer to that."""
    stamp = dataset.listed[path].stamp
    if dataset.has_receipt() and (file := dataset.manifest.files.get(path)):
        pointer = f"version https://git-lfs.github.com/spec/v1\noid sha256:{file.sha256}\nsize {file.size}\n"
        if stamp == hashlib.sha1(f"blob {len(pointer)}\0{pointer}".encode(), usedforsecurity=False).hexdigest():
            return file.sha256
    return remote_version(stamp)


def file_hashes(root: Path, files: Iterable[str]) -> dict[str, str]:
    """Return the SHA-256 of files under `root`. A file is read again only after it has changed."""
    try:
        stamps = {name: _settled_stamp(root / name) for name in files}
        with suppress(OutputError), cache_folder("hashes", os.fspath(root)) as folder:
            known: dict[str, list[str]] = {}
            with suppress(DocumentError):
                known = read_json(folder / "hashes.json")
            hashes = _hashes(root, stamps, known)
            settled = {name: [stamp, hashes[name]] for name, stamp in stamps.items() if stamp}
            if known | settled != known:
                write_json(folder / "hashes.json", known | settled)
            return hashes
        return _hashes(root, stamps, {})
    except OSError as error:
        raise DatasetError(f"Cannot read {error.filename}: {error.strerror}.", RESTORE) from error


def _hashes(root: Path, stamps: Mapping[str, str | None], known: Mapping[str, list[str]]) -> dict[str, str]:
    def find(name: str) -> str:
        return known[name][1] if name in known and known[name][0] == stamps[name] else file_sha256(root / name)

    with ThreadPoolExecutor(available_cores()) as pool:
        return dict(zip(stamps, pool.map(find, stamps), strict=True))


def _settled_stamp(path: Path) -> str | None:
    """Return None for a young file. The stamp includes the change time, which no program can set back."""
    status = path.stat()
    if abs(time.time_ns() - status.st_ctime_ns) < SETTLED_NS:
        return None
    return f"{status.st_ino}-{status.st_size}-{status.st_mtime_ns}-{status.st_ctime_ns}"
