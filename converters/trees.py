"""Finding every episode of a source in which each is a folder."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from lerobot_port.source import Location, Record, Shard, SourceError

from .folders import Folder, each, is_new, walk
from .losses import Archive, Loss, archives_in, losses_in
from .records import printable


@dataclass(frozen=True)
class EpisodeGroup:
    """The episodes of one folder."""

    name: str  # that folder's path from the root
    episodes: list[Folder]


@dataclass(frozen=True)
class Tree:
    """How a release lays out its episodes. No depth is assumed, and an episode may lie within another."""

    is_episode: Callable[[Folder], bool]  # also one that has lost files, so that it is quarantined and not overlooked
    is_searched: Callable[[Folder], bool]  # False for an episode's own folders of images or videos
    marks: tuple[str, ...]  # the files that show an episode within an archive
    telling_levels: int  # how many folders at the end of an episode's path tell it from all others

    def search(self, root: Location) -> Iterator[EpisodeGroup | Loss | Archive]:
        seen: set[Path] = set()
        aliases: set[Location] = set()
        for folder in walk(Folder(root), lambda folder: folder.location not in aliases and self.is_searched(folder)):
            yield from losses_in(folder)
            if folder.obstacle:
                continue
            yield from archives_in(folder)
            children = [child for child in folder.children if self.is_searched(child)]
            obstacles = each(lambda child: child.obstacle, children, root)
            found = [c for c, obstacle in zip(children, obstacles, strict=True) if not obstacle and self._counts(c)]
            if not folder.path and self._counts(folder):
                yield EpisodeGroup("./" if found else ".", [folder])  # no two groups share a name
            # An episode keeps its own name, not that of a link such as `latest` beside it.
            new = {child.name for child in sorted(found, key=_is_link) if is_new(child, seen)}
            aliases.update(child.location for child in found if child.name not in new)
            if new:
                yield EpisodeGroup("/".join(folder.path) or ".", [child for child in found if child.name in new])

    def episodes(self, root: Location) -> Iterator[Folder]:
        return (episode for item in self.search(root) if isinstance(item, EpisodeGroup) for episode in item.episodes)

    def shards(
        self,
        root: Location,
        measure: Callable[[Folder], tuple[int, str]],
        found: Iterable[EpisodeGroup | Loss | Archive] | None = None,
    ) -> Iterator[Shard | Loss]:
        """Yield a shard for each folder of episodes, then the packed episodes that were not found unpacked.

        `measure` returns an episode's size and stamp. A record's address is its name and the folder that holds it.
        `found` takes the place of the search.
        """
        archives, unpacked = [], set()
        for item in self.search(root) if found is None else found:
            if isinstance(item, EpisodeGroup):
                results = list(each(partial(_record, measure), item.episodes, root))
                yield from (result for result in results if isinstance(result, Loss))
                if records := [result for result in results if isinstance(result, Record)]:
                    yield Shard.of_records(printable(item.name), records)
                for episode in item.episodes:
                    end = self._end(tuple(episode.location.path.split("/")))
                    unpacked |= {end[start:] for start in range(len(end))}
            elif isinstance(item, Archive):
                archives.append(item)
            else:
                yield item
        for archive in archives:
            contents = archive.contents()
            if contents is None:
                yield archive.unlisted()
                continue
            bare = (archive.entry.name.partition(".")[0],)  # an archive of one episode's files is named after it
            inside = dict.fromkeys(path[:-1] or bare for path in contents if path[-1].lower() in self.marks)
            for path in inside:
                levels = (Folder(archive.location / "/".join(path[: n + 1])) for n in range(len(path)))
                if self._end(path) not in unpacked and all(map(self.is_searched, levels)):
                    yield archive.unpacked_in_part(path)

    def _counts(self, folder: Folder) -> bool:
        """Return whether the folder is an episode, and not a wrapper that unpacking has put around one."""
        if not self.is_episode(folder):
            return False
        inner = (child for child in folder.children if self.is_searched(child) and not child.obstacle)
        return bool(folder.files.keys() & self.marks) or not any(map(self.is_episode, inner))

    def _end(self, path: tuple[str, ...]) -> tuple[str, ...]:
        """Return the levels that identify an episode, without colons, which unpacking replaces on some systems."""
        return tuple(part.replace(":", "_") for part in path[-self.telling_levels :])


def _is_link(folder: Folder) -> bool:
    return bool(folder.location.local and folder.location.local.is_symlink())


def _record(measure: Callable[[Folder], tuple[int, str]], episode: Folder) -> Record | Loss:
    try:
        return Record(*measure(episode), (episode.name, episode.location.parent))
    except SourceError:
        if not episode.location.local:
            raise
        path = episode.path or (episode.name,)
        return Loss(path, "holds a folder that cannot be listed", episode.location, "Make it readable")
