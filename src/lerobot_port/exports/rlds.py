"""An RLDS dataset, as TFDS reads it for OpenVLA and Octo: one record for each run of valid steps.

The export holds NAME/1.0.0/, with the one split `train`. A record has these keys:

- `steps/action` and `steps/observation/state` are the stored values, as float32. Other numeric `observation.*`
  columns lie beside the state.
- `steps/observation/CAMERA` is a JPEG file at the stored size. An absent camera is black, and depth is left out.
- `steps/valid/...` is the validity of the action, and of each camera that has one.
- `steps/language_instruction` is the task. `language_instruction_2` and so on are other wordings, or empty.
- `steps/is_first` and `is_last` mark the record's ends, and `discount` is 1. The last step has a real action.
- `steps/is_terminal` and `reward` are 1 on the last kept step of a success. A `next.reward` column replaces the reward.
- `episode_metadata/` has `origin_episode_index` and `origin_frame_index`, and `success` if every outcome is known.
"""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from math import prod
from pathlib import Path

import numpy as np
import simplejpeg

from lerobot_port import names
from lerobot_port.advice import some
from lerobot_port.dataset.images import has_one_channel, resized, table_images
from lerobot_port.dataset.reader import Dataset
from lerobot_port.dataset.recognition import camera_features
from lerobot_port.dataset.runs import run_starts
from lerobot_port.episode import MAX_RECORD_BYTES, Array, Columns
from lerobot_port.errors import IncompatibleError, OptionError
from lerobot_port.exports.contents import WrittenDataset
from lerobot_port.exports.stretches import KeptRows, require_columns
from lerobot_port.files import Json, file_sha256
from lerobot_port.progress import progress_bar
from lerobot_port.video.packets import Footage
from lerobot_port.workers import advance, run_tasks
from lerobot_port.writing import rlds
from lerobot_port.writing.tfrecord import frame, serialize

VERSION = "1.0.0"
JPEG_QUALITY = 95
SHARD_VALUES = 1 << 29  # Pixels and numbers. The same input gives the same shards with any number of workers.
_FRAMES_AT_ONCE = 32
_COPIES = ("source.", names.VALID_PREFIX)  # There may be dozens, so a note names them last.
_REWARD = "next.reward"
_SUCCESS = "episode_metadata/success"


@dataclass(frozen=True)
class RldsContents:
    """Which features are exported, each by its key in a record."""

    name: str
    columns: Mapping[str, str]
    cameras: Mapping[str, str]
    wordings: Sequence[Sequence[str]]  # each episode's other instructions
    outcomes: Sequence[str]  # each episode's
    stops: Array  # the step after each episode's last kept one
    notes: Sequence[str]

    @classmethod
    def of(cls, kept: KeptRows, name: str | None) -> "RldsContents":
        dataset = kept.dataset
        require_columns(dataset, "RLDS", names.ACTION)
        features, images, absent = dataset.features, camera_features(dataset), dataset.absent_cameras
        colour = [key for key, own in images.items() if key not in absent and not has_one_channel(own)]
        numbers = [key for key, own in features.items() if own.dtype.startswith(("float", "int", "uint", "bool"))]
        observed = [key for key in numbers if key.startswith("observation.") and key not in images]
        keys = _observation_keys([*sorted(observed, key=names.STATE.__ne__), *colour])
        columns = {f"{rlds.STEPS}action": names.ACTION} | {keys[key]: key for key in keys if key not in colour}
        for key in (names.ACTION, *colour):
            if (validity := names.validity_column(key)) in features:
                columns[f"{rlds.STEPS}valid/{keys.get(key, key).rpartition('/')[2]}"] = validity
        if _REWARD in numbers and features[_REWARD].shape == (1,):
            columns[f"{rlds.STEPS}reward"] = _REWARD
        notes = [f"Images are JPEG files of quality {JPEG_QUALITY}."] if colour else []
        known = {*columns.values(), *colour, *names.INDEX_COLUMNS, names.SOURCE_ID, names.OUTCOME}
        if absent:
            notes.append(f"Left out: {', '.join(absent)}. The dataset has no video file of them.")
        if left := [key for key in features if key not in known and key not in absent]:
            notes.append(f"Left out: {some(sorted(left, key=lambda key: key.startswith(_COPIES)), 8)}.")
        if wide := [key for key in columns.values() if features[key].dtype == "float64"]:
            notes.append(f"Rounded to float32, as TFDS stores floats: {', '.join(wide)}.")
        wordings: list[list[str]] = [[]] * len(dataset)
        outcomes, stops = ["unknown"] * len(dataset), np.zeros(len(dataset), np.int64)
        for stretches in kept.tables:
            np.maximum.at(stops, stretches.origin, stretches.step + stretches.length)
        if dataset.has_receipt():
            wordings, outcomes = (dataset.provenance[key].to_pylist() for key in ("instructions", "outcome"))
        cameras = {keys[key]: key for key in colour}
        return cls(_tfds_name(dataset, name), columns, cameras, wordings, outcomes, stops, notes)

    def features(self, dataset: Dataset) -> dict[str, Json]:
        nodes = rlds.step_flag_features() | dict.fromkeys(rlds.ORIGIN, rlds.tensor("int64"))
        for key, stored in self.columns.items():
            own = dataset.features[stored]
            exact = stored not in (names.ACTION, names.STATE, _REWARD) and "float" not in own.dtype
            scalar = stored == _REWARD or stored.startswith(names.VALID_PREFIX)
            nodes[key] = rlds.tensor(own.dtype if exact else "float32", *(() if scalar else own.shape))
        nodes |= {key: rlds.image(*dataset.features[stored].image_size) for key, stored in self.cameras.items()}
        nodes |= {_instruction_key(number): rlds.text() for number in range(1 + max(map(len, self.wordings)))}
        return nodes | ({} if "unknown" in self.outcomes else {_SUCCESS: rlds.tensor("bool")})


@dataclass(frozen=True)
class _RldsShard:
    path: Path
    table: int
    runs: list[list[int]]  # Each has the input's episode, its first step, its length and its first row in the table.


def write_rlds_export(kept: KeptRows, held: RldsContents, out: Path, workers: int | None) -> WrittenDataset:
    """Write `out`/NAME/VERSION, so that `out` is TFDS's `data_dir`. A worker holds one table and one episode."""
    dataset, folder = kept.dataset, out / held.name / VERSION
    folder.mkdir(parents=True)
    features, groups = held.features(dataset), list(_groups(kept, held))
    paths = [folder / rlds.shard_name(held.name, "train", number, len(groups)) for number in range(len(groups))]
    shards = [_RldsShard(path, *group) for path, group in zip(paths, groups, strict=True)]
    write = partial(_write_shard, dataset, held, features)
    with progress_bar("Exporting", kept.episodes, "episodes") as bar:
        written = {shard.path: result for shard, result in run_tasks(write, shards, workers, bar.update)}
    split = rlds.split_info("train", [len(shard.runs) for shard in shards], sum(size for size, _ in written.values()))
    about = f"Exported by lerobot-port, at {dataset.rate_hz:g} steps a second. Licence: {dataset.rights.licence}."
    rlds.write_description(folder, held.name, VERSION, about, rlds.describe(features), [split])
    hashes = {path: found for path, (_, found) in written.items()}
    hashes |= {path: file_sha256(path) for path in folder.glob("*.json")}
    frames = kept.frames * len(held.cameras)
    return WrittenDataset({path.relative_to(out).as_posix(): own for path, own in hashes.items()}, frames, frames, {})


def _tfds_name(dataset: Dataset, given: str | None) -> str:
    name = rlds.tfds_name(given or dataset.folder_name)
    if given and name != given:
        raise OptionError(f"TFDS cannot name a dataset {given!r}.", f"Pass --name {name}.")
    return name


def _observation_keys(keys: Iterable[str]) -> dict[str, str]:
    found: dict[str, str] = {}
    for key in keys:
        name = re.sub(r"\W", "_", key.removeprefix(names.CAMERA_PREFIX).removeprefix("observation."), flags=re.ASCII)
        while f"{rlds.STEPS}observation/{name}" in found.values():
            name += "_"
        found[key] = f"{rlds.STEPS}observation/{name}"
    return found


def _instruction_key(number: int) -> str:
    """Other wordings are numbered as in DROID."""
    return f"{rlds.STEPS}language_instruction" + (f"_{number + 1}" if number else "")


def _groups(kept: KeptRows, held: RldsContents) -> Iterator[tuple[int, list[list[int]]]]:
    """Yield each shard's table and runs."""
    values = sum(prod(kept.dataset.features[key].shape) for key in (*held.columns.values(), *held.cameras.values()))
    for own in kept.tables:
        shard = run_starts(own.length) * values // SHARD_VALUES
        runs = np.transpose([own.origin, own.step, own.length, own.row])
        yield from ((own.table, part.tolist()) for part in np.split(runs, np.flatnonzero(np.diff(shard)) + 1))


def _write_shard(dataset: Dataset, held: RldsContents, features: Json, shard: _RldsShard) -> tuple[int, str]:
    """Return the size of its records, and the file's hash."""
    tabled = [key for key in held.cameras.values() if key not in dataset.cameras]
    table, size = dataset.block(shard.table, [*held.columns.values(), *tabled, "task_index"]).columns, 0
    with shard.path.open("wb") as file:
        for episode, step, length, row in shard.runs:
            rows = {key: own[row : row + length] for key, own in table.items()}
            record = _record(dataset, held, features, episode, range(step, step + length), rows)
            file.write(frame(record))
            size += len(record)
            advance()
    return size, file_sha256(shard.path)


def _record(dataset: Dataset, held: RldsContents, features: Json, episode: int, steps: range, rows: Columns) -> bytes:
    values = rlds.step_flags(len(steps))
    # A run that was cut short, or whose episode is not known to succeed, has no terminal step and earns no reward.
    success = held.outcomes[episode] == "success"
    ends = success and steps.stop == held.stops[episode]
    values[f"{rlds.STEPS}is_terminal"] = values[f"{rlds.STEPS}reward"] = values[f"{rlds.STEPS}is_last"] & ends
    values |= {key: rows[stored] for key, stored in held.columns.items()}
    whole = np.array([dataset.numbers[episode], steps.start, success])
    values |= dict(zip((*rlds.ORIGIN, _SUCCESS), whole, strict=True))
    lists: dict[str, Sequence[bytes] | Array] = {
        key: np.asarray(own, features[key]["tensor"]["dtype"]) for key, own in values.items() if key in features
    }
    lists[_instruction_key(0)] = [dataset.tasks[index].encode() for index in rows["task_index"].tolist()]
    others = iter(held.wordings[episode])
    for key in [key for key, node in features.items() if "text" in node and key not in lists]:
        lists[key] = [next(others, "").encode()] * len(steps)
    size = 0
    for key, camera in held.cameras.items():
        lists[key] = files = []
        for pixels in _images(dataset, camera, episode, steps, rows):
            files.append(_jpeg(pixels))
            if (size := size + len(files[-1])) > min(MAX_RECORD_BYTES, 2_000_000_000):
                raise IncompatibleError(
                    f"Episode {dataset.numbers[episode]} of {dataset} has more images than one RLDS record can hold.",
                    "Convert the dataset with smaller images or fewer cameras, and export that.",
                )
    return serialize(lists)


def _images(dataset: Dataset, camera: str, episode: int, steps: range, rows: Columns) -> Iterator[Array]:
    feature = dataset.features[camera]
    footage = Footage.of(dataset.clip(camera, episode), dataset.info.fps) if camera in dataset.cameras else None
    for start in range(0, len(steps), _FRAMES_AT_ONCE):
        batch = slice(start, start + _FRAMES_AT_ONCE)
        if footage:
            yield from (np.stack(planes, -1) for planes in footage.frames(steps[batch], feature.image_size))
        else:
            decoded = table_images(dataset.location, camera, feature, rows[camera][batch])
            yield from (resized(pixels, feature.image_size) for pixels in decoded)


def _jpeg(pixels: Array) -> bytes:
    return bytes(simplejpeg.encode_jpeg(np.ascontiguousarray(pixels), JPEG_QUALITY, "RGB", "420"))
