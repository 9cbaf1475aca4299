"""HDF5 files as a source.

An episode's id is its file's path and its group. One with another layout, rate or controller is quarantined. So is a
damaged file of one episode, while a damaged file of several stops the run unless --skip-damaged is given.
"""

import hashlib
import os
from collections.abc import Collection, Iterator, Mapping
from contextlib import ExitStack
from dataclasses import dataclass
from fnmatch import fnmatchcase
from itertools import groupby
from typing import Any

import numpy as np

from lerobot_port.episode import Frames
from lerobot_port.source import (
    Array,
    BadEpisode,
    Episode,
    Images,
    OptionError,
    Origin,
    Outcome,
    Reason,
    Record,
    Rejected,
    Shard,
)

from ..losses import Loss
from ..records import RecordSource, check_steps, parts_of, printable
from .files import Hdf5, naming_damage, open_in_ranges
from .finding import FoundFile, search
from .groups import ArrayKind, Hdf5Episode, episode_groups
from .layout import Hdf5Section, misfit

TRAIN, EVERY_SPLIT = "train", "all"
_HELD_OUT = ("valid", "val", "validation", "test")
_VERDICTS = {"true": True, "success": True, "1": True, "false": False, "failure": False, "0": False}


@dataclass(frozen=True)
class GroupAddress:
    file: FoundFile
    group: str = ""
    number: int = 0  # among the file's episodes, of any split


@dataclass(frozen=True, kw_only=True)
class Hdf5Source(RecordSource):
    section: Hdf5Section
    recognised: Hdf5Section  # of the spec that recognised the source. Every episode must fit it too.
    settings: list[Any]
    camera_arrays: Mapping[str, str]  # by the camera's name
    known_arrays: frozenset[str]  # those of the episodes that were looked at
    refusal: OptionError | None = None

    def check_cameras(self, chosen: Collection[str]) -> None:
        """A source that no spec describes can be inspected, so that one can be drafted, but not converted."""
        if self.refusal:
            raise self.refusal

    def search(self) -> Iterator[Shard | Loss]:
        """Yield a shard for each file of several episodes, or for each folder of files of one."""
        found = (self._readable(item) for item in search(self.location) if self._in_split(item))
        for folder, items in groupby(found, lambda item: "/".join(item.path[:-1])):
            records = []
            for item in items:
                if isinstance(item, Loss):
                    yield item
                elif self.section.one_per_file:
                    records.append(Record(item.entry.size, f"{item.name} {item.entry.stamp}", GroupAddress(item)))
                else:
                    yield self._shard(item)
            if records:
                yield Shard.of_records(printable(folder) or ".", records)

    def origin(self, shard: Shard, index: int) -> Origin:
        address = shard.records[index - shard.start].address
        if isinstance(address, Loss):
            return super().origin(shard, index)
        return Origin(f"{address.file.name}/{address.group}".rstrip("/"), address.file.name, address.number)

    def read(self, shard: Shard, fields: Collection[str], cameras: Collection[str]) -> Iterator[Episode | Rejected]:
        """A file stays open while its episodes are converted, since their images are read only then."""
        if shard.records and isinstance(shard.records[0].address, Loss):
            yield from super().read(shard, fields, cameras)
            return
        for found, records in groupby(enumerate(shard.records, shard.start), lambda pair: pair[1].address.file):
            with ExitStack() as stack:
                file = None
                for index, record in records:
                    origin = self.origin(shard, index)
                    try:
                        file = file or stack.enter_context(open_in_ranges(found.location))
                        with naming_damage("the file"):
                            item: Episode | Rejected = self.episode((file, record.address), origin, fields, cameras)
                    except BadEpisode as error:
                        item = Rejected(origin, error)
                    yield item

    def episode(self, address: Any, origin: Origin, fields: Collection[str], cameras: Collection[str]) -> Episode:
        file, place = address
        group = Hdf5Episode(file, place.group, file_name=place.file.entry.name)
        needed = [part.field for part in parts_of(self.spec)]
        self._check(group, needed)
        check_steps(length := group.length(needed))
        digest = hashlib.sha256()
        columns = {}
        for name in (name for name in fields if name in group.arrays):
            columns[name] = rows = self._column(group, name)[: self._rows(group, name, length)]
            digest.update(repr(rows.tolist()).encode() if rows.dtype == object else rows.tobytes())
        frames: dict[str, Frames] = {}
        for camera in (camera for camera in cameras if self.camera_arrays[camera] in group.arrays):
            name = self.camera_arrays[camera]
            frames[camera] = own = group.frames(name, self._rows(group, name, length), self.section.raw_sizes)
            digest.update(own.files[0] if isinstance(own, Images) else own.array[0].tobytes())
        said = self.section.path_says(place.file.location)
        unlisted = (name for name in group.arrays.keys() - self.known_arrays if not is_among(name, self.section.ignore))
        return Episode(
            origin,
            length,
            columns,
            frames,
            digest.hexdigest(),
            self._instruction(group, length) or self.section.task or said.get("task", "").replace("_", " "),
            outcome=self._outcome(group, said),
            flags=frozenset({"arrays_left_out"} if any(unlisted) else ()),
        )

    def _check(self, group: Hdf5Episode, needed: Collection[str]) -> None:
        for name in needed:
            if name not in group.arrays:
                raise BadEpisode(Reason.BAD_RECORD, f"it has no array {name}")
            if error := group.arrays[name].error:
                raise error
        if address := misfit(group, self.recognised):
            raise BadEpisode(Reason.OTHER_MEANING, f"it differs from the source's other episodes in {address}")
        if self.section.settings_of(group) != self.settings:
            raise BadEpisode(Reason.OTHER_MEANING, "its rate or settings differ from those of the other episodes")

    def _rows(self, group: Hdf5Episode, name: str, length: int) -> int:
        rows = group.arrays[name].rows
        return length if 0 < rows - length <= self.section.extra_rows else rows

    def _column(self, group: Hdf5Episode, name: str) -> Array:
        field, path = self.fields[name], f"{group.path}/{name}".lstrip("/")
        if field.dtype == "string":
            return np.array(list(map(str, group.listed(path))), object)
        stored = group.arrays[name]
        if stored.kind is ArrayKind.NUMBERS and "int" in field.dtype and not np.can_cast(stored.dtype, field.dtype):
            raise BadEpisode(Reason.WRONG_SHAPE, f"{name} holds {stored.dtype}, which does not fit in {field.dtype}")
        return group.file.required(path, field)

    def _instruction(self, group: Hdf5Episode, length: int) -> str | list[str]:
        addresses = self.section.instruction
        for address in [addresses] if isinstance(addresses, str) else addresses:
            value = group.value(address)
            texts = [text for text in (value if isinstance(value, list) else [value]) if isinstance(text, str)]
            if any(texts):
                per_step = "@" not in address and 0 <= len(texts) - length <= self.section.extra_rows
                return texts[:length] if per_step else printable(texts[0]).strip('" ')
        return ""

    def _outcome(self, group: Hdf5Episode, said: Mapping[str, str]) -> Outcome:
        value = group.value(self.section.success) if self.section.success else None
        value = value[-1] if isinstance(value, list) and value else value
        if isinstance(value, str):
            value = _VERDICTS.get(value.lower())
        if isinstance(value, int | float) and np.isfinite(value):
            return Outcome.SUCCESS if value > 0 else Outcome.FAILURE
        return next((outcome for outcome in Outcome if outcome.value in said), Outcome.UNKNOWN)

    def _in_split(self, item: FoundFile | Loss) -> bool:
        if self.split == EVERY_SPLIT or (self.section.splits and not self.section.one_per_file):
            return True
        where, otherwise = (item.where, self.split) if isinstance(item, Loss) else (item.location, TRAIN)
        return self.section.path_says(where).get("split", otherwise) == self.split

    @staticmethod
    def _readable(item: FoundFile | Loss) -> FoundFile | Loss:
        if isinstance(item, FoundFile) and item.location.local and not os.access(item.location.local, os.R_OK):
            return item.loss("may not be read", "Make it readable")
        return item

    def _shard(self, found: FoundFile) -> Shard | Loss:
        try:
            with open_in_ranges(found.location) as file:
                groups = episode_groups(file, self.section.episodes)
                chosen = self._chosen(file, groups)
        except BadEpisode as error:
            return found.loss(f"cannot be listed ({error.detail})", "Fetch it again")
        if not groups:
            return found.loss(f"has no group {self.section.episodes}", "Move it out of the source")
        size, stamp = found.entry.size // len(groups), found.entry.stamp
        places = (GroupAddress(found, group, number) for number, group in enumerate(groups) if group in chosen)
        return Shard.of_records(found.name, [Record(size, stamp, place) for place in places])

    def _chosen(self, file: Hdf5, groups: Collection[str]) -> set[str]:
        """Return the groups of this split. Where no list names `train`, it is what no list holds out."""
        if not self.section.splits or self.split == EVERY_SPLIT:
            return set(groups)
        folder = self.section.splits.strip("/")

        def listed(*splits: str) -> set[str]:
            names = {str(name) for split in splits for name in Hdf5Episode(file, "").listed(f"{folder}/{split}")}
            return {group for group in groups if group.rpartition("/")[2] in names or group in names}

        unlisted = self.split == TRAIN and TRAIN not in file.names(folder)
        return set(groups) - listed(*_HELD_OUT) if unlisted else listed(self.split)


def is_among(name: str, patterns: Collection[str]) -> bool:
    return any(fnmatchcase(name, pattern) or name.startswith(f"{pattern}/") for pattern in patterns)
