"""LeRobot's `scores/NAME.parquet`: values for some of a dataset's frames, kept beside its tables.

Scores are renumbered with their episodes and keep their `repo_id`, which `push` sets to the repository's. In a merge,
scores of one name whose columns or `info` differ are kept apart as `NAME-2`.
"""

import json
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import PurePosixPath

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from lerobot_port.dataset.columns import to_numpy
from lerobot_port.dataset.declarations import reading
from lerobot_port.dataset.reader import Dataset
from lerobot_port.episode import Array
from lerobot_port.errors import DatasetError, OptionError, PortError
from lerobot_port.files import Json
from lerobot_port.redaction import publishable
from lerobot_port.remote.location import Entry, Location

FOLDER = "scores"
KEYS = ["index", "episode_index", "frame_index"]
IDENTITY = b"lerobot.scores.dataset"
INFO = b"lerobot.scores.info"
_FORMAT = {b"lerobot.scores.format": b"lerobot.scores", b"lerobot.scores.schema_version": b"1"}


@dataclass(frozen=True, eq=False)
class Score:
    location: Location
    schema: pa.Schema
    rows: Mapping[int, range]  # in the file, by `episode_index`

    @property
    def name(self) -> str:
        return self.location.name.removesuffix(".parquet")

    def episodes(self, numbers: Iterable[int]) -> Iterator[pa.Table]:
        """Yield the rows of each of these episodes, which may be none."""
        with reading(self.location), self.location.open() as file, pq.ParquetFile(file) as parquet:
            sizes = [parquet.metadata.row_group(group).num_rows for group in range(parquet.num_row_groups)]
            starts, held, table = np.cumsum([0, *sizes]), range(0), self.schema.empty_table()
            for number in numbers:
                if not (rows := self.rows.get(number)):
                    yield table.slice(0, 0)
                    continue
                first, last = starts.searchsorted([rows[0], rows[-1]], "right") - 1
                if first not in held or last not in held:
                    table = parquet.read_row_groups(held := range(first, last + 1), use_threads=False)
                yield table.slice(rows.start - starts[held.start], len(rows))


def score_files(root: Location) -> list[Entry]:
    """Hidden files are LeRobot's unfinished work, or the file system's."""
    return [entry for entry in (root / FOLDER).list() if not entry.name.startswith(".")]


def find_scores(dataset: Dataset, root: Location | None = None) -> tuple[list[Score], dict[str, str]]:
    """Return the scores that fit the dataset, and by path why each other file in scores/ does not."""
    scores, unfit, root = [], {}, root or dataset.location
    for entry in sorted(score_files(root), key=lambda entry: entry.name):
        try:
            scores.append(_read(dataset, root / FOLDER / entry.name))
        except _Misfit as error:
            unfit[f"{FOLDER}/{entry.name}"] = str(error)
    return scores, unfit


class _Misfit(Exception):
    """Its text says why a file is not taken."""


def _read(dataset: Dataset, location: Location) -> Score:
    if not location.name.endswith(".parquet") or (location.local and not location.local.is_file()):
        raise _Misfit("it is not one of LeRobot's score files")
    try:
        with reading(location), location.open() as file, pq.ParquetFile(file) as parquet:
            schema = parquet.schema_arrow
            if not _FORMAT.items() <= (schema.metadata or {}).items():
                raise _Misfit("it is not one of LeRobot's score files")
            identity: Json = json.loads(schema.metadata[IDENTITY])
            info = publishable(json.loads(schema.metadata[INFO]))  # Whatever is made of it may be published.
            schema = schema.with_metadata(schema.metadata | {INFO: canonical(info)})
            episodes = max(len(dataset), dataset.numbers[-1] + 1)
            if identity["total_episodes"] > episodes:
                raise _Misfit("it was computed when the dataset had more episodes")
            return Score(location, schema, _episode_rows(dataset, parquet))
    except DatasetError as error:
        raise _Misfit("it cannot be read") from error


def _episode_rows(dataset: Dataset, parquet: pq.ParquetFile) -> dict[int, range]:
    """Check, as LeRobot does, that each row's `index` is still that of its episode and frame."""
    declared = np.append(dataset.declared.integers("dataset_from_index", -1), -1)[dataset.listing.rows]
    starts = np.where(declared < 0, dataset.starts, declared)
    counts, last = np.zeros(len(dataset), np.int64), -1
    for batch in parquet.iter_batches(columns=KEYS, use_threads=False):
        index, number, frame = (batch[key].to_numpy() for key in KEYS)
        episode: Array = dataset.numbers.searchsorted(number).clip(max=len(dataset) - 1)
        inside = (dataset.numbers[episode] == number) & (frame >= 0) & (frame < dataset.lengths[episode])
        if not (inside & (index == starts[episode] + frame)).all():
            raise _Misfit("its rows do not match the episodes, which were changed after it was computed")
        if (np.diff(rows := dataset.starts[episode] + frame, prepend=last) <= 0).any():
            raise _Misfit("its rows are not in the order of the frames")
        counts += np.bincount(episode, minlength=len(counts))
        last = rows[-1]
    places = zip(dataset.numbers.tolist(), counts.tolist(), np.cumsum(counts).tolist(), strict=True)
    return {number: range(stop - count, stop) for number, count, stop in places if count}


def score_columns(dataset: Dataset, wanted: Collection[str]) -> dict[str, Array]:
    """Return each numeric column of these scores as `scores.NAME.COLUMN`, with NaN on the unscored rows."""
    if not wanted:
        return {}
    for name in wanted:
        with suppress(PortError):  # A partial copy of a repository downloads it now.
            dataset.file(f"{FOLDER}/{PurePosixPath(name).name}.parquet")
    found, unfit = find_scores(dataset)
    scores, columns = {score.name: score for score in found}, {}
    for name in wanted:
        if name not in scores:
            reason = unfit.get(f"{FOLDER}/{name}.parquet", "there is no such file")
            raise OptionError(
                f"The score {name!r} of {dataset} cannot be used: {reason}.", f"It has: {', '.join(scores) or 'none'}."
            )
        for start, rows in zip(dataset.starts, scores[name].episodes(dataset.numbers.tolist()), strict=True):
            for key in (key for key in rows.column_names if key not in KEYS and len(rows)):
                with reading(scores[name].location):
                    values = to_numpy(rows[key])
                if values.dtype.kind in "biuf":
                    if (full := f"{FOLDER}.{name}.{key}") not in columns:
                        columns[full] = np.full((dataset.lengths.sum(), *values.shape[1:]), np.nan, np.float32)
                    columns[full][start + rows["frame_index"].to_numpy()] = values
    return columns


def with_identity(schema: pa.Schema, **changes: object) -> pa.Schema:
    """LeRobot refuses a score unless it names the dataset's `repo_id`, and no more episodes or frames than that has."""
    identity = json.loads(schema.metadata[IDENTITY]) | changes
    return schema.with_metadata(schema.metadata | {IDENTITY: canonical(identity)})


def canonical(document: object) -> bytes:
    """LeRobot compares the metadata of two scores byte for byte."""
    return json.dumps(document, sort_keys=True, separators=(",", ":")).encode()
