"""The shard files of one split: that all are there and whole, and their records.

Files that are numbered otherwise than listed are read if they hold every episode, and so is a further shard that a
stopped logger left. Any other file of records is named in the summary. A plain web server lists no files, so there only
the listed names and a logger's further shards are found.
"""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from itertools import product

from lerobot_port.errors import MAX_QUARANTINED
from lerobot_port.source import BadEpisode, Entry, Location, OptionError, Reason, Request, Shard, SourceError

from ..records import LFS_POINTER
from . import containers, tfrecord
from .info import INFO, TfdsInfo, lfs_pointer
from .inventory import Inventory, Sizes, strays
from .tfrecord import FETCH_AGAIN, FRAMING, DamagedShard, ShardFile

_READERS = {"tfrecord": tfrecord.read, "array_record": containers.read_array_record, "parquet": containers.read_parquet}
_POINTER_BYTES = 1024  # Git LFS's limit
_FEW_HOPS = 2000  # each costs a seek or a request
_WORTH_A_HOP = 1 << 20  # a remote record smaller than this is as quickly read as skipped
_MISSING = "missing"  # the stamp of a file that is not there


@dataclass(frozen=True)
class SplitFiles:
    folder: Location
    split: str
    file_format: str
    inventory: Inventory
    expected_bytes: int | None  # of all the listed files together
    skip_damaged: bool
    strays: tuple[str, ...] = ()  # files of records in the folder that no split has

    @classmethod
    def of(cls, folder: Location, info: TfdsInfo, request: Request, only: str | None) -> "SplitFiles":
        """Return the split asked for, or `only` that one shard."""
        formats = [name for name in info.formats if name in _READERS]
        if not formats:
            raise SourceError(
                f"{folder} is stored as {info.formats[0]}, which is not read.",
                f"Rewrite it with `tfds convert_format` as one of: {', '.join(_READERS)}.",
            )
        sizes = {entry.name: entry.size for entry in folder.list() if not entry.is_folder}
        if only:
            return cls._single(folder, info, request, formats, only, sizes)
        split = info.split_by_name[request.choose_split(info.split_by_name)]
        choices = {name: Inventory.of(folder, info, split, name, sizes) for name in formats}

        def present(name: str) -> int:
            names = choices[name].names
            return sum(each in sizes for each in names) or any((folder / each).stat() for each in names[:1])

        file_format = max(formats, key=present) if len(formats) > 1 else formats[0]
        inventory = choices[file_format]
        if not inventory.names:
            raise SourceError(f"{folder / INFO} lists no episode in the split {split.name}.", "Pass another --split.")
        expected = split.numBytes + FRAMING * sum(split.shardLengths) if split.numBytes else None
        others = tuple(strays(info, split, file_format, set(inventory.names), sizes))
        return cls(folder, split.name, file_format, inventory, expected, request.skip_damaged, others)

    @classmethod
    def _single(
        cls, folder: Location, info: TfdsInfo, request: Request, formats: list[str], name: str, sizes: Sizes
    ) -> "SplitFiles":
        for split, file_format in product(info.splits, formats):
            whole = Inventory.of(folder, info, split, file_format, sizes)
            is_countable = name in sizes and file_format == "tfrecord"
            if name in whole.names or (is_countable and info.shard_pattern(split, file_format).fullmatch(name)):
                if request.split and request.choose_split(info.split_by_name) != split.name:
                    raise OptionError(f"{name} is a shard of {split.name}.", "Drop --split, or give the whole folder.")
                one = Inventory({name: whole.listed[name]}) if name in whole.listed else Inventory({}, (name,))
                return cls(folder, split.name, file_format, one, None, request.skip_damaged)
        raise SourceError(f"{folder / INFO} lists no episode in {name}.", "It is a stray file. Give the whole folder.")

    def shards(self) -> Iterator[Shard]:
        entries = {entry.name: entry for entry in self.folder.list() if not entry.is_folder}
        counts = self._recounted(entries)
        files = self._listed(entries) if counts is None else (self._file(*item, entries) for item in counts.items())
        yield from map(self._shard, files)
        if counts is None:
            yield from map(self._shard, self._unlisted(entries))

    def records(self, shard: Shard) -> Iterator[bytes | BadEpisode]:
        file, done = shard.address, 0
        lost = BadEpisode(Reason.MISSING_FILE, "the file that holds it is missing")
        if file.stamp != _MISSING:
            try:
                for record in _READERS[self.file_format](file, shard.start, shard.stop):
                    yield record
                    done += 1
            except DamagedShard as damage:
                # A logger that was stopped leaves its last file unlisted, and cut within an episode.
                if file.listed and not self.skip_damaged:
                    raise self._refusal(damage, file.count) from None
                lost = BadEpisode(Reason.BAD_RECORD, damage.problem.replace(str(file.location), "its file").rstrip("."))
        yield from [lost] * (shard.count - done)

    @property
    def _episodes(self) -> int:
        return sum(self.inventory.listed.values()) + self.inventory.owed

    def _file(self, name: str, count: int, entries: Mapping[str, Entry]) -> ShardFile:
        entry = entries.get(name) or (None if entries and "/" not in name else (self.folder / name).stat())
        if entry is None or entry.is_folder:
            return ShardFile(self.folder / name, 0, _MISSING, count)
        return ShardFile(self.folder / name, entry.size, entry.stamp, count)

    def _shard(self, file: ShardFile) -> Shard:
        name = file.location.path.removeprefix(self.folder.path).lstrip("/")
        hops_pay = bool(self.folder.local) or file.size // file.count >= _WORTH_A_HOP
        divisible = hops_pay and self.file_format != "parquet"
        return Shard(name, 0, file.count, file.size, file.stamp, file, divisible=divisible)

    def _recounted(self, entries: Mapping[str, Entry]) -> dict[str, int] | None:
        """Return the episodes in each file, if the files hold the whole split, however the metadata divides it.

        Counting takes a seek for each episode, so a large or remote split whose files are all there is taken on trust.
        """
        listed, names = self.inventory.listed, sorted(name for name in self.inventory.names if name in entries)
        size = sum(entries[name].size for name in names)
        if self.file_format != "tfrecord" or not listed or self.expected_bytes not in (None, size):
            return None
        if self.inventory.unlisted and (self.inventory.open_ended or self.expected_bytes is None):
            return None  # further episodes could stand in for missing ones
        cheap = self.folder.local and (self._episodes <= _FEW_HOPS or self.skip_damaged)
        if not cheap and (self.expected_bytes is None or set(names) == set(listed)):
            return None
        counted = {name: tfrecord.count(self._file(name, 0, entries)) for name in names}
        if sum(count for count, _ in counted.values()) != self._episodes or not all(ok for _, ok in counted.values()):
            return None
        return {name: count for name, (count, _) in counted.items() if count}

    def _listed(self, entries: Mapping[str, Entry]) -> Iterator[ShardFile]:
        listed, local = self.inventory.listed, bool(self.folder.local)
        size = sum(entries[name].size for name in listed if name in entries)
        few, files = self._episodes <= _FEW_HOPS, []
        for name, count in listed.items():
            file = self._file(name, count, entries)
            if not self.skip_damaged:
                self._check(file, entries, walk=local and (few or size != self.expected_bytes))
            elif file.stamp != _MISSING and self.file_format == "array_record":
                containers.require_array_record_reader(file)
            elif file.size and self.file_format == "tfrecord" and (local or few or size > (self.expected_bytes or 0)):
                file = replace(file, count=max(count, tfrecord.count(file)[0]))
            files.append(file)
            yield file
        short = sum(file.size for file in files) < (self.expected_bytes or 0)
        if short and few and not local and not self.skip_damaged:
            for file in files:
                self._check(file, entries, walk=True)

    def _unlisted(self, entries: Mapping[str, Entry]) -> Iterator[ShardFile]:
        found, owed = 0, self.inventory.owed
        for name in self.inventory.unlisted:
            file = self._file(name, 0, entries)
            count, whole = tfrecord.count(file)
            file = replace(file, count=count, listed=False)
            if owed and not whole and not self.skip_damaged:
                self._check(file, entries, walk=True)
            found += count
            if count:
                yield file
        if lost := owed - found if found <= owed else self.inventory.gaps:
            if not self.skip_damaged:
                problem = (
                    f"{self.folder / INFO} lists {owed:,} episodes in {self.split}, but the files hold {found:,}, "
                    f"and {self.inventory.gaps:,} of the numbers in their names are absent."
                )
                raise self._refusal(SourceError(problem, "Finish the download."), lost)
            yield ShardFile(self.folder / f"missing-{self.split}-shards", 0, _MISSING, lost)

    def _check(self, file: ShardFile, entries: Mapping[str, Entry], walk: bool) -> None:
        listed = self.inventory.listed
        try:
            if file.stamp == _MISSING:
                raise self._missing(file, entries)
            if file.size < _POINTER_BYTES and file.location.read_bytes().startswith(LFS_POINTER):
                raise lfs_pointer(file.location)
            if self.file_format == "array_record":
                containers.check_array_record(file)
            elif self.file_format == "parquet":
                with containers.open_parquet(file):
                    pass
            elif file.size < FRAMING * file.count:
                problem = f"{file.location} is cut short: {file.size:,} bytes cannot hold its {file.count} episodes."
                raise DamagedShard(problem, FETCH_AGAIN)
            elif walk:
                tfrecord.check(file)
        except DamagedShard as damage:
            absent = sum(count for name, count in listed.items() if name not in entries) if entries else 0
            lost = absent if absent and file.stamp == _MISSING else absent + file.count
            if entries and self.expected_bytes:
                size = sum(entries[name].size for name in self.inventory.names if name in entries)
                lost = max(lost, round(self._episodes * (1 - size / self.expected_bytes)))
            raise self._refusal(damage, lost) from None

    def _refusal(self, error: SourceError, lost: int) -> SourceError:
        """Add the --skip-damaged option to an error's remedy. `lost` is about how many episodes that would cost."""
        allowance = " --max-quarantined 1" if lost > MAX_QUARANTINED * self._episodes else ""
        way_on = f"To convert whatever can be read and record the loss, pass --skip-damaged{allowance}."
        return SourceError(error.problem, f"{error.remedy} {way_on}")

    def _missing(self, file: ShardFile, entries: Mapping[str, Entry]) -> DamagedShard:
        listed = self.inventory.listed
        absent = sum(name not in entries for name in listed)
        others = f", like {absent - 1} more of the {len(listed)} shards" if entries and absent > 1 else ""
        if self.strays:
            others += f"; the folder holds {len(self.strays):,} files under other names, such as {self.strays[0]}"
        before = sum(list(listed.values())[: list(listed).index(self._shard(file).name)])
        partial = f" To convert the shards before it, pass --limit {before}." if before else ""
        return DamagedShard(f"{file.location} is missing{others}.", f"Finish the download.{partial}")
