"""The raw release as a source."""

import re
from collections import defaultdict
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass, replace
from functools import lru_cache, partial
from typing import Any

from lerobot_port.source import (
    BadEpisode,
    Camera,
    Entry,
    Episode,
    Field,
    Location,
    Origin,
    Reason,
    Request,
    Shard,
    get_spec,
)

from ..folders import Folder, stamp_of
from ..losses import Archive, Loss, ignoring_unreadable, zip_at
from ..media import decode_image, usual_size
from ..records import SEARCH_RULE, Intake, RecordSource, printable, refuse_side_files
from ..trees import EpisodeGroup, Tree
from .archives import in_zip, search
from .logs import FIELDS
from .raw_episode import DEPTH, UNSHIFTED_FROM, images_in, read_trajectory
from .sessions import TREE, Session, config_entry, is_lmdb
from .zipped import ZippedLocation

_RECORDED_SIZE = Camera(480, 640)
_FOLDERS_PROBED = 20

_RULES = {
    "last_observation": "N observations have N − 1 actions between them, so the last observation is dropped.",
    "latency_shift": f"In recordings from before {UNSHIFTED_FROM}, action t goes with observation t + 1, as in the "
    "authors' converters; the first observation and the last action are dropped, and the episode is flagged shifted. "
    "The date is the dated folder's, else the clock's.",
    "camera_roles": "A camera is named for the role of its topic in config.json. Where that is not known, it keeps its "
    "folder's name.",
    "next_desired_state": "It is desired_state after the step's action.",
    "time_stamp": "Seconds become whole nanoseconds.",
    "instruction": "The first line of lang.txt is the task, the rest are other wordings. Confidences are left out.",
    "lmdb": "Folders with lmdb in their name are passed over, as in the authors' converters.",
}
_DROPPED = {
    "state": "it repeats full_state",
    "camera_info": "in the recordings seen, the intrinsics are placeholders",
    "collection_metadata.json, policy_type": "free text, which may name a person",
}


@dataclass(frozen=True, kw_only=True)
class RawBridge(RecordSource):
    zips: tuple[Archive, ...] = ()

    def search(self) -> Iterator[Shard | Loss]:
        measure = partial(_measure, lru_cache(maxsize=4)(config_entry))
        return TREE.shards(self.location, measure, search(self.location, self.zips))

    def episode(self, address: Any, origin: Origin, fields: Collection[str], cameras: Collection[str]) -> Episode:
        folder = Folder(address[1] / address[0])
        return read_trajectory(folder, origin, self.spec, {name: self.fields[name] for name in fields}, cameras)


def _measure(config_of: Callable[[Location], Entry | None], trajectory: Folder) -> tuple[int, str]:
    if isinstance(place := trajectory.location, ZippedLocation) and not place.unpacked:
        size, stamp = place.folder_at(place.path).measure()
        return size, stamp + stamp_of((), config_of(place.parent))
    folders = [trajectory, *trajectory.children]
    size = sum(entry.size for folder in folders for entry in folder.entries)
    return size, stamp_of(folders, config_of(trajectory.location.parent))


def open_raw(location: Location, request: Request) -> RawBridge:
    spec = request.amend(get_spec(request.spec or "bridge_raw"))
    refuse_side_files(request.join, spec)
    found, passed_over, zips = _survey(location, request.limit)
    sizes = {name: usual_size(_size, folders) or _RECORDED_SIZE for name, folders in found.items()}
    depth = sizes.pop(DEPTH, None)
    bulky = {DEPTH: Field("uint16", (depth.height, depth.width), bulky=True, optional="depth")} if depth else {}
    return RawBridge(
        location=location,
        spec=spec,
        split=request.choose_split(["train"]),
        fields=FIELDS | bulky,
        cameras=dict(sorted(sizes.items())),
        dropped=_DROPPED | passed_over,
        zips=tuple(zips),
        skip_damaged=request.skip_damaged,
        rules=SEARCH_RULE | _RULES,
        lossy=("last_observation", "latency_shift", "instruction"),
    )


def _survey(root: Location, limit: int | None) -> tuple[dict[str, list[Location]], dict[str, str], list[Archive]]:
    """Return a few folders of each camera and of the depth, what the search passes over and why, and the zip files."""
    found: dict[str, list[Location]] = defaultdict(list)
    dropped = {}
    lmdb: dict[str, None] = {}

    def is_searched(folder: Folder) -> bool:
        if is_lmdb(folder):
            lmdb[printable("/".join(folder.path))] = None
        elif re.fullmatch(r"depth_images\d+", name := folder.name.lower()) and name != DEPTH:
            dropped[name] = "only the first camera's depth is converted"
        return TREE.is_searched(folder)

    zips = [given] if (given := zip_at(root)) else []
    for group in _first_groups(replace(TREE, is_searched=is_searched), root, zips, limit):
        with ignoring_unreadable():  # its episodes will be named when they are read
            session = Session.of(group.episodes[0].location.parent, Intake())
            for trajectory in group.episodes:
                depth = {folder.name.lower(): folder for folder in trajectory.folders(DEPTH)}
                for name, folder in (session.cameras(trajectory) | depth).items():
                    if len(found[name]) < _FOLDERS_PROBED:
                        found[name].append(folder.location)
    if lmdb:
        dropped[", ".join(lmdb)] = "folders named with lmdb are passed over; to convert one, give it as the source"
    return found, dropped, zips


def _first_groups(tree: Tree, root: Location, zips: list[Archive], limit: int | None) -> Iterator[EpisodeGroup]:
    """Yield groups until they hold the first `limit` episodes, and add the zip files that are met to `zips`."""
    unpacked = packed = 0
    for item in tree.search(root):
        if isinstance(item, Archive) and item.is_zip:
            zips.append(item)
        elif isinstance(item, EpisodeGroup):
            yield item
            unpacked += len(item.episodes)
            if limit and unpacked >= limit and not zips:
                return
    for item in (item for archive in zips for item in in_zip(archive, root, tree)):
        if isinstance(item, EpisodeGroup):
            yield item
            packed += len(item.episodes)
            if limit and packed >= limit and not unpacked:  # Beside unpacked ones, any of them may be among the first.
                return


def _size(location: Location) -> Camera:
    entry = next(iter(images_in(Folder(location)).values()), None)
    if not entry:
        raise BadEpisode(Reason.MISSING_FILE, "it has no images")
    frame = decode_image(Intake().read(location, entry, "an image"), "an image")
    return Camera(frame.height, frame.width)
