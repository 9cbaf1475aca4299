"""Finding each trajectory once, whether it is unpacked, in a zip file, or both.

Two copies are one trajectory if they have the same dated path or the same obs_dict.pkl. A zip file that is needed has
its whole directory read, even under --limit.
"""

import zlib
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

from lerobot_port.source import Location

from ..folders import Folder
from ..losses import Archive, Loss, ignoring_unreadable
from ..records import Intake
from ..trees import EpisodeGroup, Tree
from .sessions import DATED, OBSERVATIONS, TREE, session_folder
from .zipped import ZipFolder, ZippedLocation, zip_tree

Found = EpisodeGroup | Loss | Archive


def in_zip(archive: Archive, root: Location, tree: Tree = TREE) -> Iterator[Found]:
    """Search a zip file as if unpacked where it lies, or into a folder of its name if no path in it has a date."""
    if (top := zip_tree(archive)) is None:
        yield archive
        return
    stem, place = archive.entry.name[:-4], archive.location.parent
    if [*top.folders] != [stem] and not _has_session(top):
        if archive.location == root:
            place = place / stem
        else:
            top = ZipFolder(folders={stem: top})
    above = archive.path[:-1]
    for item in tree.search(ZippedLocation.at(place, archive.location, {place.path: top})):
        if isinstance(item, EpisodeGroup):
            yield EpisodeGroup("/".join((*above, item.name)).removesuffix("/."), item.episodes)
        else:
            yield item


def _has_session(folder: ZipFolder) -> bool:
    level = [folder]
    while level and not any(DATED.search(name) for each in level for name in each.folders):
        level = [child for each in level for child in each.folders.values()]
    return bool(level)


@dataclass(frozen=True, eq=False)
class _Packed:
    """A trajectory in a zip file."""

    location: ZippedLocation

    @cached_property
    def inner(self) -> str:
        """Its path within the archive, with a slash before it."""
        archive, path = self.location.archive, f"{self.location.path}/"
        above = archive.path[:-4] if path.startswith(f"{archive.path[:-4]}/") else archive.parent.path.rstrip("/")
        return self.location.path.removeprefix(above)

    @cached_property
    def content(self) -> tuple[int, int] | None:
        """The size and checksum of its observations, which hold the time of each step."""
        member = self.location.folder_at(self.location.path).files.get(OBSERVATIONS)
        return member and (member.size, member.crc)

    def may_lie_at(self, path: str) -> bool:
        return path.endswith("/".join(self.inner.split("/")[-TREE.telling_levels :]))

    def as_folder(self, found: Folder, unpacked: bool) -> Folder:
        """Return it at the place of `found`, with no more of the archive's listing than a worker needs."""
        own, place = self.location, found.location
        session = ZipFolder(own.folder_at(session_folder(own.parent).path).listings)
        mounts = {place.path: own.folder_at(own.path), session_folder(place.parent).path: session}
        return Folder(ZippedLocation.at(place, own.archive, mounts, unpacked), found.path)


class _Zipped:
    """The trajectories of some zip files, by the places where unpacking puts them and by their content."""

    def __init__(self) -> None:
        self.by_place: dict[str, list[_Packed]] = defaultdict(list)
        self.sizes: set[int] = set()
        self.by_content: dict[tuple[int, int] | None, list[_Packed]] = defaultdict(list)

    def add(self, packed: _Packed) -> None:
        archive = packed.location.archive
        named = archive.path[:-4]
        for folder in (archive.parent.path.rstrip("/"), named, f"{named}/{archive.name[:-4]}"):
            self.by_place[folder + packed.inner].append(packed)
        if packed.content:
            self.sizes.add(packed.content[0])
            self.by_content[packed.content].append(packed)

    def same_as(self, content: tuple[int, int] | None, path: str) -> list[_Packed]:
        return [packed for packed in self.by_content.get(content, ()) if packed.may_lie_at(path)]

    def original_of(self, folder: Folder) -> _Packed | None:
        """Return the trajectory that this folder was unpacked from, wholly or in part."""
        path, entry, data = folder.location.path, folder.files.get(OBSERVATIONS), b""
        here = self.by_place.get(path, [])
        if len(here) == 1 and DATED.search(here[0].location.archive.name + here[0].inner):
            return here[0]
        with ignoring_unreadable():
            if entry and (here or entry.size in self.sizes):
                data = Intake().read(folder.location, entry, OBSERVATIONS)
            for packed in self.same_as((len(data), zlib.crc32(data)), path):
                return packed
            for packed in here:  # Unpacking was stopped before or within that file.
                if not (data and packed.content) or (packed.location / OBSERVATIONS).read_bytes().startswith(data):
                    return packed
        return None


def search(root: Location, zips: Sequence[Archive]) -> Iterator[Found]:
    """Yield the unpacked trajectories, each completed by its copy in `zips`, and then the others in `zips`.

    No zip file is listed before it is needed.
    """
    zipped: _Zipped | None = None
    taken, used, names, ids = _Zipped(), set[Location](), set[str](), set[tuple[str, str]]()
    for item in TREE.search(root):
        if isinstance(item, EpisodeGroup) and zips:
            zipped = zipped or _index(root, zips)
            episodes = []
            for folder in item.episodes:
                if packed := zipped.original_of(folder):
                    used.add(packed.location)
                    taken.add(packed)
                episodes.append(packed.as_folder(folder, unpacked=True) if packed else folder)
            names.add(item.name)
            ids.update((item.name, folder.name) for folder in episodes)
            yield EpisodeGroup(item.name, episodes)
        elif item not in zips:
            yield item
    for archive in zips:
        for item in in_zip(archive, root):
            if not isinstance(item, EpisodeGroup):
                yield item
                continue
            episodes = []
            for folder, packed in _packed(item):
                copies = taken.same_as(packed.content, folder.location.path)
                if folder.location not in used and all(each.location.archive == archive.location for each in copies):
                    episodes.append(packed.as_folder(folder, unpacked=False))
                    taken.add(packed)
            clashes = any((item.name, folder.name) in ids for folder in episodes)
            name = "/".join((*archive.path, item.name)) if clashes else item.name
            ids.update((name, folder.name) for folder in episodes)
            while name in names:  # No two groups share a name, and this slash is no part of an episode's id.
                name += "/"
            if episodes:
                names.add(name)
                yield EpisodeGroup(name, episodes)


def _packed(group: EpisodeGroup) -> Iterator[tuple[Folder, _Packed]]:
    return (
        (folder, _Packed(folder.location)) for folder in group.episodes if isinstance(folder.location, ZippedLocation)
    )


def _index(root: Location, zips: Sequence[Archive]) -> _Zipped:
    zipped = _Zipped()
    for item in (item for archive in zips for item in in_zip(archive, root)):
        for _, packed in _packed(item) if isinstance(item, EpisodeGroup) else ():
            zipped.add(packed)
    return zipped
