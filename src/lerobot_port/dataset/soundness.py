"""What would make LeRobot fail on, or misread, a dataset that has no receipts. No frame is decoded.

That is: missing or misplaced files; wrong totals, lengths, indices, columns or shapes; timestamps that meet no frame;
and a stored mean or deviation that is off by a quarter of a deviation.
"""

import re
from collections.abc import Iterator
from functools import lru_cache
from math import prod

import numpy as np

from lerobot_port import names
from lerobot_port.dataset.columns import to_numpy
from lerobot_port.dataset.reader import Dataset
from lerobot_port.dataset.trusted import column_statistics
from lerobot_port.episode import Array
from lerobot_port.errors import PortError
from lerobot_port.remote.location import Location
from lerobot_port.video.mp4 import read_index

_TOLERANCE_S = 1e-4  # LeRobot's own, between a row's time and its frame's
_STALE = 0.25  # A stored mean or deviation that is off by this share of the deviation would normalise wrongly.
_VECTORS = (names.ACTION, names.STATE)


def declaration_problems(dataset: Dataset) -> list[str]:
    return [*_of_files(dataset), *_of_episodes(dataset), *_of_features(dataset)]


def not_checked(dataset: Dataset) -> list[str]:
    found = ["It has no receipts, so no file is compared with a hash, and nothing says what its numbers mean."]
    if dataset.cameras or any(feature.dtype == "image" for feature in dataset.features.values()):
        found.append("No frame is decoded, so damage inside one would not be seen. Converting it decodes them all.")
    if dataset.info.version == "v2.1":
        found.append("The statistics of its episodes are not compared with the tables.")
    if dataset.info.file_per_episode:
        found.append(f"It is judged as format {dataset.info.version}, which LeRobot 0.4 and later do not open.")
    return found


def _of_files(dataset: Dataset) -> Iterator[str]:
    used = set[str]()
    for camera in (None, *dataset.cameras):
        used.update(paths := dataset.files(camera).paths)
        if absent := [path for path in paths if not dataset.has_file(path)]:
            first = f", such as {absent[0]}" if absent[0] else ""
            kind = f"videos of {camera}" if camera else "tables"
            yield f"{len(absent):,} of {len(paths):,} {kind} are missing{first}"
    if moved := sorted(dataset.listing.found_by_name):
        yield f"the templates in {names.INFO} do not lead to {len(moved):,} files, such as {moved[0]}"
    for path in sorted(dataset.listing.present.keys() - used):
        if re.fullmatch(r"data/[^/]+/[^/]+\.parquet", path):
            yield f"{path} belongs to no episode, and LeRobot would read its rows"


def _of_episodes(dataset: Dataset) -> Iterator[str]:
    declared, rows = dataset.declared, dataset.listing.rows
    for name, count in (("total_episodes", len(dataset)), ("total_frames", int(dataset.lengths.sum()))):
        if (said := dataset.info.document.get(name)) != count:
            yield f"{name} is {said if isinstance(said, int) else 'not given'}, and the files hold {count}"
    expected = {"episode_index": np.arange(len(dataset)), "length": dataset.lengths}
    if not dataset.info.file_per_episode:
        expected |= {"dataset_from_index": dataset.starts, "dataset_to_index": dataset.starts + dataset.lengths}
        needed = [
            f"{kind}/{name}_index"
            for kind in ("data", *(f"videos/{c}" for c in dataset.cameras))
            for name in ("chunk", "file")
        ]
        needed += [f"videos/{camera}/from_timestamp" for camera in dataset.cameras]
        if lacking := [column for column in needed if column not in declared.table.column_names]:
            yield f"the episodes table lacks {', '.join(lacking)}"
    for column, true in expected.items():
        if (wrong := np.append(declared.integers(column, -1), -1)[rows] != true).any():
            first = dataset.numbers[wrong][0]
            yield f"the declared {column} is absent or wrong for {wrong.sum():,} episodes, from episode {first}"


def _of_features(dataset: Dataset) -> Iterator[str]:
    declared, stored = dataset.info.features, dataset.stored_columns
    for key in (key for key in stored if key not in declared):
        yield f"the column {key} is not declared"
    for key in dict.fromkeys([*declared, *names.INDEX_COLUMNS]):
        said, found = declared.get(key), dataset.features.get(key)
        if key not in stored and key not in dataset.cameras:
            yield f"the tables lack the column {key}"
        elif not (said and found):
            continue
        elif "video" in (said.dtype, found.dtype):
            if said.dtype != found.dtype or sorted(said.shape) != sorted(found.shape):
                yield f"{key} is declared as {said.dtype} {list(said.shape)}, and is {found.dtype} {list(found.shape)}"
        # LeRobot casts a column to its declared type, which is harmless unless fractions are cut off.
        elif prod(said.shape) != prod(found.shape) or ("float" in found.dtype and "float" not in said.dtype):
            yield f"{key} is declared as {said.dtype} {list(said.shape)}, and is {found.dtype} {list(found.shape)}"


def statistics_problems(dataset: Dataset) -> Iterator[str]:
    """Compare the means and deviations by which a policy would normalise. It needs every table to be sound."""
    path = "meta/episodes_stats.jsonl" if dataset.info.version == "v2.1" else names.STATS
    if not (dataset.location / path).stat():
        yield f"{path} is missing, so a policy could not normalise"
    elif path == names.STATS:
        for key in _VECTORS:
            # Where some rows are marked invalid, statistics with and without them are both in use.
            if key in dataset.features and names.validity_column(key) not in dataset.features:
                true = column_statistics(dataset, key)
                allowed = _STALE * np.array(true.std) + 1e-3 * np.abs(true.mean) + 1e-4
                try:
                    said = np.array([dataset.stats[key][name] for name in ("mean", "std")], float).reshape(
                        2, len(allowed)
                    )
                except (LookupError, TypeError, ValueError):
                    said = np.full((2, 1), np.nan)
                if not (np.abs(said - [true.mean, true.std]) <= allowed).all():
                    yield f"{path} does not give the mean and deviation of {key}"


def table_problems(dataset: Dataset, number: int) -> list[str]:
    """Check the rows of one table, and that its episodes' frames lie at the times that the rows give."""
    path = dataset.files().paths[number]
    try:
        return list(_of_rows(dataset, number, path)) if dataset.has_file(path) else []
    except PortError as error:
        return [error.problem.rstrip(".")]
    except (ValueError, TypeError):
        return [f"{path} has an index column that is not one number on each row"]


def _of_rows(dataset: Dataset, number: int, path: str) -> Iterator[str]:
    numeric = [key for key, each in dataset.features.items() if re.match("u?int|float|bool", each.dtype)]
    block, table = dataset.block(number, numeric), dataset.table(number, names.INDEX_COLUMNS)
    episodes, lengths = block.episodes, block.lengths
    stored = {key: to_numpy(table[key]).astype(np.float64).reshape(lengths.sum()) for key in table.column_names}
    steps = np.arange(lengths.sum()) - (block.stops - np.repeat(lengths, lengths))
    expected = {"frame_index": steps, "episode_index": np.repeat(dataset.numbers[episodes], lengths)}
    if not dataset.info.file_per_episode:
        expected["index"] = np.repeat(dataset.starts[episodes], lengths) + steps
    for key, true in expected.items():
        if (stored.get(key, true) != true).any():
            yield f"{path} has a wrong {key}"
    if "task_index" in stored and not np.isin(stored["task_index"], [*dataset.listed_tasks]).all():
        yield f"{path} has a task_index that the tasks file lacks"
    for key in _VECTORS:
        if key in block.columns and not np.isfinite(block.columns[key]).all():
            yield f"{path} has NaN or infinity in {key}"
    times = np.split(stored.get("timestamp", steps / dataset.info.fps), np.cumsum(lengths)[:-1])
    if dataset.info.file_per_episode and any(
        (np.abs(np.diff(t) - 1 / dataset.info.fps) > _TOLERANCE_S).any() for t in times
    ):
        yield f"the timestamps of {path} are not 1 / fps apart"
    for camera in dataset.cameras:
        starts = np.append(dataset.declared.numbers(f"videos/{camera}/from_timestamp", 0), 0)[
            dataset.listing.rows[episodes]
        ]
        for episode, start, own in zip(episodes.tolist(), starts, times, strict=True):
            if entry := dataset.entry(video := dataset.files(camera).path(episode)):
                if (shown := _frame_times(dataset.location / video, entry.size, entry.stamp)) is None:
                    yield f"{video} is damaged or cut short"
                elif not _has_frames_at(shown, start + own):
                    yield f"{video} lacks a frame for each timestamp of episode {dataset.numbers[episode]}"


@lru_cache(maxsize=16)
def _frame_times(video: Location, size: int, stamp: str) -> Array | None:
    try:
        with video.open() as file:
            _, packets, seconds = read_index(file)
        offset, length, *_ = packets[-1].item()
    except (ValueError, IndexError):
        return None
    return seconds if offset + length <= size else None


def _has_frames_at(shown: Array, times: Array) -> bool:
    first = int(shown.searchsorted(times[0] - _TOLERANCE_S)) if len(times) else 0
    own = shown[first : first + len(times)]
    return len(own) == len(times) and bool((np.abs(own - times) < _TOLERANCE_S).all())
