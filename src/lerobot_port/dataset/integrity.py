"""Checking that a dataset's files are the ones that its manifest lists."""

import hashlib
import io
from collections.abc import Collection
from concurrent.futures import ThreadPoolExecutor
from typing import cast

from lerobot_port import names
from lerobot_port.dataset.listing import MAX_DEPTH
from lerobot_port.dataset.reader import Dataset
from lerobot_port.dataset.receipts import CONTENT, dataset_id
from lerobot_port.errors import DatasetError
from lerobot_port.progress import progress_bar
from lerobot_port.remote.location import Location
from lerobot_port.resources import available_cores

EVERYTHING = (*CONTENT, "receipts", "scores")
_RESTORE = "Restore it from a good copy, or make it again in a new folder."


def _sizes(dataset: Dataset) -> dict[str, int]:
    """Return the size of each file in the dataset's folders. A plain web server shows only those that are listed."""
    if root := dataset.location.local:
        paths = (path for folder in EVERYTHING for path in (root / folder).rglob("[!.]*"))
        return {path.relative_to(root).as_posix(): path.stat().st_size for path in paths if path.is_file()}
    sizes, folders = {}, list(EVERYTHING)
    for folder in folders:
        for entry in (entry for entry in (dataset.location / folder).list() if not entry.name.startswith(".")):
            if not entry.is_folder:
                sizes[f"{folder}/{entry.name}"] = entry.size
            elif folder.count("/") < MAX_DEPTH:
                folders.append(f"{folder}/{entry.name}")
    unseen = (name for name in dataset.manifest.files if name not in sizes and ".." not in name)
    return sizes | {name: found.size for name in unseen if (found := (dataset.location / name).stat())}


def _sha256(location: Location) -> str:
    with location.open() as file:
        return hashlib.file_digest(cast(io.BufferedReader, file), "sha256").hexdigest()


def _changed_files(dataset: Dataset, hashed: Collection[str] = EVERYTHING) -> dict[str, str]:
    """Say which files are missing, extra or altered. Outside the folders `hashed`, only sizes are compared."""
    listed, present = dataset.manifest.files, _sizes(dataset)
    changed = {name: "is missing" for name in listed if name not in present}
    changed |= {name: "does not belong" for name in present if name not in listed and name.startswith(CONTENT)}
    changed |= {name: "was altered" for name in listed if name in present and present[name] != listed[name].size}
    to_hash = [name for name in listed if name.split("/")[0] in hashed and name not in changed]
    with ThreadPoolExecutor(available_cores()) as pool, progress_bar("Hashing", len(to_hash), "files") as bar:
        for name, found in zip(to_hash, pool.map(lambda name: _sha256(dataset.location / name), to_hash), strict=True):
            bar.update()
            if found != listed[name].sha256:
                changed[name] = "was altered"
    if dataset_id(listed) != dataset.id:
        changed[names.receipt("dataset_manifest")] = "has an id that is not the hash of the files that it lists"
    return changed


def file_problems(dataset: Dataset, hashed: Collection[str] = EVERYTHING) -> list[str]:
    return [f"{name} {change}" for name, change in _changed_files(dataset, hashed).items()]


def damaged(dataset: Dataset, problems: list[str], remedy: str = _RESTORE) -> DatasetError:
    return DatasetError(f"{dataset.location} is not as it was written: {in_short(problems)}.", remedy)


def in_short(problems: list[str]) -> str:
    return "; ".join(problems[:8]) + (f"; and {len(problems) - 8:,} more" if len(problems) > 8 else "")


def check_files(dataset: Dataset, hashed: Collection[str] = EVERYTHING, repair: bool = False) -> Collection[str]:
    """Raise if any file has changed. With `repair`, return the changed files instead if all can be written again."""
    changed, listed = _changed_files(dataset, hashed), dataset.manifest.files
    # `convert --repair` writes only tables and videos, since it needs the other files to find the episodes.
    rewritable = all(name in listed and name.startswith(("data/", "videos/")) for name in changed)
    repairable = rewritable and names.receipt("work_units") in listed
    if not changed or (repair and repairable):
        return changed
    remedy = _RESTORE
    if changed.keys().isdisjoint(listed) and all(name.startswith(CONTENT) for name in changed):
        remedy = "Move what does not belong out of the dataset."
    elif repairable:
        remedy = "Restore it from a good copy. Or rerun the `convert` that wrote it with --repair, which undoes edits."
    raise damaged(dataset, [f"{name} {change}" for name, change in changed.items()], remedy)
