"""Everything that the author of a converter needs. The engine knows sources through these types alone."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field, replace
from pathlib import Path
from typing import Any

from lerobot_port.episode import Array, Episode, Field, Images, Origin, Outcome, Pixels, Rejected, SharedFile, Video
from lerobot_port.errors import BadEpisode, OptionError, Reason, SourceError
from lerobot_port.files import Json
from lerobot_port.meaning.catalogue import get_spec, load_converters
from lerobot_port.meaning.rights import Rights
from lerobot_port.meaning.spec import Spec
from lerobot_port.meaning.vectors import Feature
from lerobot_port.remote.location import Entry, Location

__all__ = [
    "Array", "BadEpisode", "Calibration", "Camera", "Converter", "Entry", "Episode", "Field", "Images", "Location",
    "OptionError", "Origin", "Outcome", "Pixels", "Reason", "Record", "Rejected", "Request", "RldsHook", "Shard",
    "SharedFile", "Source", "SourceError", "Spec", "Video", "converters", "get_spec",
]  # fmt: skip


@dataclass(frozen=True)
class Camera:
    height: int
    width: int
    _: KW_ONLY
    key: str | None = None  # It is stored as `observation.images.<name>` unless it names its key.
    video: Json | None = None  # LeRobot's `info` of its video files, with their true codec, if it has any.


@dataclass(frozen=True)
class Calibration:
    """Where a camera's 3×3 pinhole matrix is found."""

    fields: tuple[str, ...]  # the first that an episode has is used
    recorded: Camera | None = None  # the size at which the camera recorded, which a copy's images may not have


@dataclass(frozen=True)
class Record:
    """An episode that has files of its own."""

    size: int  # bytes
    stamp: str  # changes when its files do
    address: Any  # whatever the reader needs to find them


@dataclass(frozen=True)
class Shard:
    """Episodes `start` to `stop` of one file or folder. The planner cuts shards into work units."""

    name: str  # published, like `Origin.file`
    start: int
    stop: int
    size: int  # bytes
    stamp: str = ""  # changes when the file does
    address: Any = None
    records: tuple[Record, ...] = ()  # one per episode, where each has files of its own
    divisible: bool = True  # False where starting in the middle costs as much as reading up to it

    @classmethod
    def of_records(cls, name: str, records: Collection[Record]) -> "Shard":
        return cls(name, 0, len(records), sum(record.size for record in records), records=tuple(records))

    @property
    def count(self) -> int:
        return self.stop - self.start

    def cut(self, start: int, stop: int) -> "Shard":
        records = self.records[start - self.start : stop - self.start]
        size = sum(record.size for record in records) if records else self.size * (stop - start) // self.count
        return replace(self, start=start, stop=stop, size=size, records=records)


@dataclass(frozen=True)
class Request:
    """The user's choices that bear on opening a source."""

    split: str | None = None
    spec: str | None = None  # a catalogue id that replaces detection
    amend: Callable[[Spec], Spec] = lambda spec: spec  # lays the user's --spec file over the detected spec
    join: tuple[Path, ...] = ()  # side files that the source's publishers provide
    cameras: bool = True  # False if the user wants none, so that no video file is needed
    skip_damaged: bool = False  # read the rest of a damaged source, and reject the episodes that are lost
    limit: int | None = None  # only this many episodes will be read, so the rest need not be looked at

    def choose_split(self, present: Collection[str]) -> str:
        """Return the split asked for, else `train`, else the only one."""
        wanted = self.split or (next(iter(present)) if len(present) == 1 else "train")
        for split in present:
            if split.casefold() == wanted.strip().casefold():
                return split
        raise OptionError(f"The source has no split {wanted!r}.", f"Pass --split with one of: {', '.join(present)}.")


@dataclass(frozen=True, kw_only=True)
class Source(ABC):
    """One split of an opened source. It is pickled for workers, so it holds no open file and no list of episodes."""

    location: Location
    spec: Spec
    split: str
    splits: tuple[str, ...]
    fields: Mapping[str, Field]
    cameras: Mapping[str, Camera]
    calibrations: Mapping[str, Calibration] = field(default_factory=dict)  # by camera
    features: Mapping[str, Feature] = field(default_factory=dict)  # The fields' names and semantics, if they have any.
    rights: Rights | None = None  # These were recorded with the source, and hold in place of its spec's.
    dropped: Mapping[str, str] = field(default_factory=dict)  # what cannot be carried over, and why
    advice: Sequence[str] = ()  # sentences for the summary: what the user could state to get more from this source
    rules: Mapping[str, str] = field(default_factory=dict)  # what the reader does to the data, for the receipt
    lossy: Collection[str] = ()  # the rules by which some of the data is lost
    release: str | None = None  # the evidence that this is the published release, and not just its format
    from_video: bool = False  # the cameras are stored as video, and not as single images
    is_dataset: bool = False  # It is a LeRobot dataset. An origin's `record` is its episode_index.
    outcome: str = "not-failure"  # the episodes that are kept unless --outcome says otherwise
    unit_bytes: int = 0  # the least that is worth a work unit, if its bytes take unusually little work
    altered: bool = False  # the images are stored otherwise than in the release that the spec describes

    @abstractmethod
    def shards(self) -> Iterator[Shard]:
        """Yield the shards in source order, from metadata alone. Raise SourceError on one that is missing or short.

        Yield them lazily: with --limit, the planner stops as soon as it has enough.
        """

    @abstractmethod
    def read(self, shard: Shard, fields: Collection[str], cameras: Collection[str]) -> Iterator[Episode | Rejected]:
        """Yield exactly one item for each episode of `shard`, in order, with the named fields and cameras."""

    def check_cameras(self, chosen: Collection[str]) -> None:  # noqa: B027  (most sources have nothing to check)
        """Raise OptionError if no episode has the files of a chosen camera. It runs before a conversion starts."""

    def origin(self, shard: Shard, index: int) -> Origin:
        """Return where episode `index` lies without reading it, so as to name an episode that crashes the reader."""
        return Origin(f"{shard.name}#{index}", shard.name, index)


@dataclass(frozen=True)
class Converter:
    """What an entry point of the group `lerobot_port.converters` names."""

    specs: Path  # a folder of <id>.yaml files
    open: Callable[[Location, Request], Source | None]  # None if the location holds something else
    # Each writes a synthetic source into a folder, and may return side files to join to it.
    demos: Mapping[str, Callable[[Path], Sequence[Path] | None]] = field(default_factory=dict)
    exclusive: bool = False  # It is asked first, and what it recognises is of no other kind, whatever else lies there.


def converters() -> dict[str, Converter]:
    """Return the installed converters by name."""
    return load_converters()


class RldsHook:
    """Code that an RLDS dataset needs beyond its spec. It is pickled for workers.

    A spec's `rlds.hook` names a subclass in the entry-point group `lerobot_port.rlds_hooks`.
    """

    reads_side_files = False  # unless it does, --join is refused

    def __init__(self, side_files: Sequence[Path]) -> None:
        self.fields: Mapping[str, Field] = {}  # the columns that `apply` adds
        self.rules: Mapping[str, str] = {}  # what `apply` does to the data, for the receipt
        self.calibrations: Mapping[str, Calibration] = {}

    def apply(self, episode: Episode, lookup: Callable[[str], Array | None], fields: Collection[str]) -> Episode:
        """Return the episode with this hook's changes, or raise BadEpisode. `fields` are the columns to convert.

        `lookup` returns the rows of any feature by name, even one that must not be published, or None if it is absent.
        """
        return episode
