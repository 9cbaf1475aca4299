"""A local copy of a remote dataset's metadata and receipts."""

import hashlib
import re
from pathlib import Path

from lerobot_port import names
from lerobot_port.dataset.cache import cache_folder
from lerobot_port.dataset.parquet import read_ahead
from lerobot_port.errors import DatasetError
from lerobot_port.files import atomic
from lerobot_port.remote.location import Location

RECEIPTS = [
    *map(names.receipt, ("dataset_manifest", "schema_registry", "transform_receipt")),
    names.PROVENANCE,
    names.QUARANTINE,
]
_METADATA = [names.INFO, names.STATS, names.TASKS, names.V2_TASKS, names.V2_EPISODES, names.MODALITY]
_AT_ONCE = 16
_DIGEST = re.compile(r"[0-9a-f]{32,}(-\d+)?")


def remote_version(stamp: str) -> str | None:
    """The Hub and buckets stamp a file with a digest. A web server's size and time can stay the same after an edit."""
    return stamp if _DIGEST.fullmatch(stamp) else None


def mirror(location: Location) -> Path:
    chunks = [f"meta/episodes/{chunk.name}" for chunk in (location / "meta/episodes").list()]
    episodes = [f"{chunk}/{file.name}" for chunk in chunks for file in (location / chunk).list()]
    episodes = [path for path in episodes if path.endswith(".parquet") and "/." not in path]
    paths = [*_METADATA, *(episodes or [names.EPISODES]), *RECEIPTS]
    entries = read_ahead(lambda path: (location / path).stat(), paths, _AT_ONCE)
    stamps = {path: entry.stamp for path, entry in zip(paths, entries, strict=True) if entry}
    if names.INFO not in stamps:
        raise DatasetError(f"{location} has no {names.INFO}.", "Give the root of a LeRobot dataset.")
    fetched = {path: (location / path).read_bytes() for path, stamp in stamps.items() if not remote_version(stamp)}
    versions = stamps | {path: hashlib.sha256(content).hexdigest() for path, content in fetched.items()}
    with cache_folder("metadata", [str(location), versions]) as folder:

        def copy(path: str) -> None:
            with atomic(folder / path) as draft:
                draft.write_bytes(fetched[path] if path in fetched else (location / path).read_bytes())

        list(read_ahead(copy, [path for path in versions if not (folder / path).exists()], _AT_ONCE))
    return folder
