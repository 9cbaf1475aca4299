"""Finding a TFDS dataset's folder, and any other that a conversion of it would pass over.

Several datasets within three levels are refused. Any that lie deeper than the converted one are named in the summary.
"""

import re
from collections import deque
from dataclasses import dataclass, field

from lerobot_port.source import Location, SourceError

from .info import FEATURES, INFO

_SHARD_NAME = re.compile(r".+\.(tfrecord|array_record|riegeli|parquet)-\d{5,}(-of-\d{5,})?")
_NEAR = 3  # <name>/<config>/<version>
_MAX_FOLDERS = 200  # while nothing is found, since the tree may be another converter's
_MAX_LOCAL_FOLDERS = 5000


@dataclass(frozen=True)
class FoundDataset:
    folder: Location
    shard: str | None = None  # if the user named a single one
    passed_over: dict[str, str] = field(default_factory=dict)  # folders by their path from the user's, and why


def find_dataset(location: Location) -> FoundDataset | None:
    if location.name in (INFO, FEATURES):
        location = location.parent
    elif _SHARD_NAME.fullmatch(location.name):
        return FoundDataset(location.parent, location.name)
    named = (location / INFO).stat() is not None
    found, unsearched = _search(location, named)
    if not found:
        return None
    datasets = set(found)

    def is_outermost(path: tuple[str, ...]) -> bool:
        return not any(path[:depth] in datasets for depth in range(len(path)))

    outer = list(filter(is_outermost, found))
    near = [path for path in outer if len(path) <= _NEAR] or outer
    if len(near) > 1 or any(len(path) <= _NEAR and is_outermost(path) for path in unsearched):
        # The highest version is not always the one to use.
        raise SourceError(
            f"{location} may hold several datasets or versions.",
            "Name the one to convert, such as:" + "".join(f"\n  {location / '/'.join(path)}" for path in found[:20]),
        )
    reasons = dict.fromkeys(found, "another RLDS dataset; give its folder to convert it")
    reasons |= {path[: _NEAR + 1]: "too many folders to search for other datasets" for path in unsearched[:20]}
    others = {"/".join(path) + "/": reason for path, reason in reasons.items() if path != near[0]}
    return FoundDataset(location / "/".join(near[0]), passed_over=others)


def _search(root: Location, named: bool) -> tuple[list[tuple[str, ...]], list[tuple[str, ...]]]:
    """Return the paths of the datasets, nearest first, and of the folders that the search did not reach."""
    found: list[tuple[str, ...]] = [()] if named else []
    waiting = deque[tuple[str, ...]]([()])
    seen: set[object] = set()
    while waiting and len(seen) < (_MAX_LOCAL_FOLDERS if found and root.local else _MAX_FOLDERS):
        path = waiting.popleft()
        folder = root / "/".join(path)
        if (real := folder.local.resolve() if folder.local else folder) in seen:
            continue
        seen.add(real)
        try:
            entries = [entry for entry in folder.list() if not entry.name.startswith(".")]
        except SourceError:
            if not found and not (path and root.local):
                raise
            continue  # such as lost+found
        names = {entry.name for entry in entries}
        # Hugging Face's caches hold a dataset_info.json too.
        described = INFO in names and (FEATURES in names or (len(path) <= _NEAR and not found))
        if path not in found and (described or any(map(_SHARD_NAME.fullmatch, names))):
            found.append(path)
        waiting.extend((*path, entry.name) for entry in entries if entry.is_folder)
    return found, list(waiting)
