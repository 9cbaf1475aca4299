"""Finding the release's volumes (part1 to part5, test, extra), zipped or unpacked, and the episodes in them."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from lerobot_port.source import Entry, Location, Record, Shard

from ..copies import EpisodeCopy, zip_members
from ..folders import Folder, holds, in_number_order, walk
from ..losses import UNFINISHED, Archive, Loss, archives_in, inner_path, losses_in, zip_at
from ..records import printable
from ..zips import ZipMember

NAMES = ("part1", "part2", "part3", "part4", "part5", "test", "extra")
# A file that is still being downloaded names an episode, but is not read.
_FILE = re.compile(rf"(.+)\.(hdf5|mp4)(\.(?:{UNFINISHED}))?", re.IGNORECASE | re.DOTALL)
Files = dict[str, Entry | ZipMember | None]  # by name; None stands for a link to nothing


class EpisodeFiles(NamedTuple):
    name: str
    poses: tuple[EpisodeCopy, ...]
    video: tuple[EpisodeCopy, ...]


@dataclass(frozen=True)
class TaskFolder:
    """A task's folder, unpacked or within a zip file."""

    volume: str
    name: str  # published; the same wherever the folder lies
    location: Location  # of the folder or the zip file
    files: Files


@dataclass(frozen=True)
class VolumePlace:
    """A folder or archive in which episodes may lie."""

    volume: str  # one of NAMES, or empty
    found: Folder | Archive
    whole: bool = True  # False for a folder whose subfolders and archives are places of their own
    given: bool = False  # it is the source itself
    trusted: bool = False  # its name says which volume it holds, so no other volume searches it

    def search(self) -> Iterator[TaskFolder | Loss]:
        if isinstance(self.found, Archive):
            yield from self._packed(self.found, ())
            return
        start = len(self.found.path) if self.whole else 0
        for folder in walk(Folder(self.found.location, self.found.path), lambda _: self.whole):
            yield from losses_in(folder)
            if not folder.obstacle:
                path = folder.path[start:]
                files = {entry.name: entry for entry in folder.entries if not entry.is_folder}
                yield self._task(path or (folder.name,), folder.location, dict.fromkeys(folder.broken_links) | files)
                for archive in archives_in(folder) if self.whole else ():
                    yield from self._packed(archive, path)

    def _packed(self, archive: Archive, above: tuple[str, ...]) -> Iterator[TaskFolder | Loss]:
        if not archive.is_zip:
            contents = archive.contents()
            if contents is None:
                yield archive.unlisted()
            elif any(path[-1].lower().endswith(".hdf5") for path in contents):
                problem = "holds episodes, and of archives only zip files are read"
                yield Loss(archive.path, problem, archive.location, "Unpack it and move it out of the source")
            return
        if isinstance(listed := zip_members(archive), Loss):
            yield listed
            return
        folders: dict[tuple[str, ...], Files] = defaultdict(dict)
        for name, member in listed.items():
            if path := inner_path(name):
                folders[path[:-1]][path[-1]] = member
        stem = archive.entry.name[:-4]
        for path, files in folders.items():
            bare = () if path or self.given or stem.lower() in NAMES else (stem,)  # a task zipped from within
            yield self._task((*above, *path, *bare), archive.location, files)

    def _task(self, path: tuple[str, ...], location: Location, files: Files) -> TaskFolder:
        """Name a task alike whether the volume's folder is inside, around or twice around the tasks."""
        levels = [level for level, part in enumerate(path[:-1] or path) if part.lower() in NAMES]
        volume = path[levels[-1]].lower() if levels else self.volume
        if levels and not (self.given and isinstance(self.found, Archive) and volume == self.volume):
            path = path[levels[-1] :]
        name = "/".join(part for part in (volume, *(part for part in path if part.lower() != volume)) if part)
        return TaskFolder(volume, printable(name or "."), location, files)


@dataclass(frozen=True)
class Volume:
    name: str  # one of NAMES, or empty for episodes that lie in none
    places: tuple[VolumePlace, ...]

    @property
    def split(self) -> str:
        return self.name if self.name in ("test", "extra") else "train"

    def tasks(self) -> Iterator[TaskFolder | Loss]:
        for place in self.places:
            for item in place.search():
                if isinstance(item, Loss) or item.volume == self.name:
                    yield item
                elif place.trusted and records_of([item]):
                    problem = f"holds {item.name}, which belongs to another volume than {self.name}"
                    remedy = f"Give {place.found.location} a name of its own"
                    yield Loss((*place.found.path, item.name), problem, place.found.location, remedy)

    def shards(self) -> Iterator[Shard | Loss]:
        """Yield a shard for each task, with the episodes of all its copies."""
        copies = defaultdict(list)
        for item in self.tasks():
            if isinstance(item, Loss):
                yield item
            else:
                copies[item.name].append(item)
        for name in sorted(copies, key=lambda name: [in_number_order(part) for part in name.split("/")]):
            if records := records_of(copies[name]):
                yield Shard.of_records(name, records)


def records_of(copies: Iterable[TaskFolder]) -> list[Record]:
    found: dict[str, dict[str, list[EpisodeCopy]]] = defaultdict(lambda: {"hdf5": [], "mp4": []})
    for task in copies:
        for name, file in task.files.items():
            if parts := _FILE.fullmatch(name):
                found[parts[1]][parts[2].lower()] += [EpisodeCopy(task.location, file)] if file and not parts[3] else []
    records, is_task = [], any(files["hdf5"] for files in found.values())
    for name in sorted(found, key=lambda name: (in_number_order(name), name)):
        poses, video = (tuple(sorted(files, key=lambda copy: copy.zipped)) for files in found[name].values())
        # A video such as 7_overlay.mp4 was made from an episode, and is none itself.
        is_derived = (original := re.fullmatch(r"([0-9]+)[^0-9].*", name)) and original[1] in found
        if poses or name.isdecimal() or (is_task and not is_derived):
            stamp = " ".join("+".join(copy.stamp for copy in files) or "None" for files in (poses, video))
            size = sum(files[0].file.size for files in (poses, video) if files)
            records.append(Record(size, stamp, EpisodeFiles(name, poses, video)))
    return records


def find_volumes(location: Location) -> list[Volume]:
    """Return the volumes in a zip file, a task's folder, a volume's folder, or any folder above those."""
    if archive := zip_at(location):
        if (first := archive.first_names()) and not any(map(_FILE.fullmatch, first)):
            return []
        if isinstance(listed := zip_members(archive), Loss):
            raise listed.error()
        inside = {path.partition("/")[0] for path in listed}
        name = _volume_name(*inside if len(inside) == 1 else (), location.name[:-4])
        return _volumes([VolumePlace(name, archive, given=True)])
    root = Folder(location)
    if not root.entries:
        return _volumes(_on_plain_server(location))
    return _volumes(list(_places(root))) if holds(root, _may_hold_episodes) else []


def _places(root: Folder) -> Iterator[VolumePlace]:
    """Yield where episodes may lie. A volume's folder holds a hundred thousand files, so it is not entered here."""
    own = _volume_name(root.name, root.location.parent.name if _has_poses(root) else "")
    for folder in walk(root, lambda folder: not _is_volume(folder)):
        yield VolumePlace(own, Folder(folder.location, folder.path), whole=False, given=not folder.path)
        if not folder.obstacle:
            for child in filter(_is_volume, folder.children):
                yield VolumePlace(child.name.lower(), Folder(child.location, child.path))
            for archive in archives_in(folder):
                yield VolumePlace(_volume_name(re.split(r"[. (]", archive.entry.name)[0]) or own, archive)


def _is_volume(folder: Folder) -> bool:
    """Return whether the folder is a volume, and not a user's folder named `test` that holds the volumes."""
    if folder.name.lower() not in NAMES or folder.obstacle:
        return folder.name.lower() in NAMES
    inner = {entry.name.lower().removesuffix(".zip") for entry in folder.entries}
    return not inner & (set(NAMES) - {folder.name.lower()} | {"egodex"})


def _volumes(places: Sequence[VolumePlace]) -> list[Volume]:
    """Group places by volume. A published name is trusted; any other place is searched to see which it holds."""
    found: dict[str, list[VolumePlace]] = defaultdict(list)
    for place in places:
        if isinstance(place.found, Folder):
            is_trusted = place.whole and (place.found.obstacle or holds(place.found, _may_hold_episodes))
        else:
            is_trusted = not place.given and place.found.entry.name.lower() == f"{place.volume}.zip"
        names = [place.volume] if is_trusted else dict.fromkeys(_volumes_in(place))
        if isinstance(place.found, Folder):  # without its listing, since workers are sent it
            place = replace(place, found=Folder(place.found.location, place.found.path))
        for name in names:
            found[name].append(replace(place, trusted=bool(is_trusted)))
    return [Volume(name, tuple(found[name])) for name in (*NAMES, "") if name in found]


def _volumes_in(place: VolumePlace) -> Iterator[str]:
    for item in place.search():
        if isinstance(item, Loss):
            yield place.volume
        elif records_of([item]):
            yield item.volume


def _volume_name(*names: str) -> str:
    return next((name.lower() for name in names if name.lower() in NAMES), "")


def _has_poses(folder: Folder) -> bool:
    return any(re.fullmatch(r"\d+\.hdf5", name) for name in folder.files)


def _may_hold_episodes(folder: Folder) -> bool:
    zipped = (name for name in folder.files if name.endswith(".zip"))
    return _has_poses(folder) or any(re.split(r"[. (]", name)[0] in (*NAMES, "egodex") for name in zipped)


def _on_plain_server(location: Location) -> list[VolumePlace]:
    """Ask a web server, which does not list its files, for the published zip files by name."""
    if not location.scheme.startswith("http") or (location / "dataset_info.json").stat():
        return []
    archives = {name: location / f"{name}.zip" for name in NAMES}
    return [VolumePlace(name, Archive(at, (at.name,), entry)) for name, at in archives.items() if (entry := at.stat())]
