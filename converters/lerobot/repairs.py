"""Where a dataset's declarations differ from its files, in words for the receipt."""

import re
from collections.abc import Iterator
from functools import partial

import numpy as np

from lerobot_port import names
from lerobot_port.advice import some
from lerobot_port.dataset.declarations import task_text
from lerobot_port.dataset.reader import Dataset
from lerobot_port.dataset.recognition import camera_features, vector_pieces
from lerobot_port.errors import PortError

_some = partial(some, most=5)
_NUMBER = re.compile(r"[0-9]{1,18}")


def repairs(dataset: Dataset) -> dict[str, str]:
    found = [*_of_features(dataset), *_of_files(dataset), *_of_totals(dataset)]
    kinds = dict.fromkeys(kind for kind, _ in found)
    return {f"repair_{kind}": " ".join(text for own, text in found if own == kind) for kind in kinds} | {
        "statistics": "The source's statistics are not used. Every one is computed from the episodes that are kept.",
        "timestamps": "`timestamp` is frame_index / fps. The source's own is kept as source.timestamp, and each "
        "episode's frames are taken in order, one for each row.",
    }


def _of_features(dataset: Dataset) -> Iterator[tuple[str, str]]:
    declared, features = dataset.info.features, dataset.features
    for key in dataset.info.malformed:
        yield "columns", f"The declaration of {key} is malformed, so its files say what it is."
    for key in (key for key in declared if key not in features):
        yield "columns", f"{key} is declared, but the tables have no such column."
    for key, found in features.items():
        if (said := declared.get(key)) is None:
            if key not in names.INDEX_COLUMNS:
                yield "columns", f"{key} is in the tables, but is not declared."
            continue
        if found.dtype == "video":
            if said.dtype != "video":
                yield "types", f"{key} is declared as {said.dtype or 'no type'}, and is stored as video."
            codecs = [(each.info or {}).get("video.codec") for each in (said, found)]
            if codecs[0] != codecs[1]:
                yield "video", f"{key} is declared as {codecs[0] or 'no codec'}, and is {codecs[1]}."
            if len(said.shape) != 3 or said.image_size != found.image_size:
                yield "video", f"{key} is declared with the shape {list(said.shape)}, and has {list(found.shape)}."
        elif (said.dtype, said.shape) != (found.dtype, found.shape):
            forms = [f"{each.dtype} {list(each.shape)}" for each in (said, found)]
            yield "types", f"{key} is declared as {forms[0]}, and is stored as {forms[1]}."
        if said.names and not found.names:
            yield "names", f"The names of {key} are not one for each value, so they are left out."
        elif found.names and said.names != found.names and key not in camera_features(dataset):
            yield "names", f"The names of {key} repeat, so each repeat is numbered."
        elif found.names and said.names and dataset.info.document["features"][key]["names"] != list(said.names):
            yield "names", f"The names of {key} are made a flat list."
    for key in (names.ACTION, names.STATE):
        if (pieces := vector_pieces(dataset, key)) and pieces != [key]:
            yield "pieces", f"There is no column {key}. It is joined from {', '.join(pieces)}."
    if lacking := [key for key in names.INDEX_COLUMNS if key not in dataset.stored_columns]:
        yield "columns", f"The tables lack {', '.join(lacking)}, which is made anew."


def _of_files(dataset: Dataset) -> Iterator[tuple[str, str]]:
    listing, declared = dataset.listing, dataset.declared
    for camera in (None, *dataset.cameras):
        if moved := [path for path in dataset.files(camera).paths if path in listing.found_by_name]:
            yield "paths", f"The template in {names.INFO} does not lead to {len(moved):,} files, such as {moved[0]}."
    for key, lost in listing.unplaced.items():
        if len(lost):
            yield "episodes", f"The frames of {key} cannot be paired with the rows of episodes {_some(lost.tolist())}."
    if blank := sum(text != "" and not task_text(text) for text in dataset.listed_tasks.values()):
        yield "tasks", f"{blank:,} tasks hold only bars or spaces, and are taken as blank."
    if not dataset.listed_tasks:
        yield "tasks", "No tasks are listed, so each episode takes the one that is declared for it."
    if not dataset.info.file_per_episode:
        wanted = ["tasks", "length", "data/chunk_index", "data/file_index"]
        wanted += [f"videos/{camera}/{name}" for camera in dataset.cameras for name in ("file_index", "from_timestamp")]
        if lacking := [column for column in wanted if column not in declared.table.column_names]:
            yield "episodes", f"The episodes table lacks {', '.join(lacking)}."
    lengths = np.append(declared.integers("length", -1), -1)[listing.rows]
    for wrong, what in (
        (listing.rows < 0, "are in the tables, but are not declared"),
        ((lengths >= 0) & (lengths != dataset.lengths), "have another length than is declared"),
        (dataset.numbers != np.arange(len(dataset)), "follow a gap in the numbering, and get new numbers"),
    ):
        if wrong.any():
            yield "episodes", f"{wrong.sum():,} episodes {what}: {_some(dataset.numbers[wrong].tolist())}."


def _of_totals(dataset: Dataset) -> Iterator[tuple[str, str]]:
    document = dataset.info.document
    if dataset.info.version[1] != str(document.get("codebase_version")).strip().lower().removeprefix("v")[:1]:
        yield "version", f"The files are of format {dataset.info.version}, and another is declared."
    for name, count in (("total_episodes", len(dataset)), ("total_frames", int(dataset.lengths.sum()))):
        if (said := document.get(name)) != count:
            yield "totals", f"{name} is {said if isinstance(said, int) else 'not given'}, and the files hold {count}."
    if len(splits := split_ranges(dataset)) < 2 and [*splits.values()] != [range(int(dataset.numbers[-1]) + 1)]:
        yield "totals", "The declared split does not fit the episodes, so all of them are taken."
    if dataset.info.fps % 1:
        yield "totals", f"fps is {dataset.info.fps:g}. LeRobot needs a whole number, so the exact rate is in semantics."


def split_ranges(dataset: Dataset) -> dict[str, range]:
    """Return the declared splits that are of the form `start:stop`."""
    splits = dataset.info.document.get("splits")
    ends = {name: str(span).split(":") for name, span in splits.items()} if isinstance(splits, dict) else {}
    return {
        name: range(*map(int, own)) for name, own in ends.items() if len(own) == 2 and all(map(_NUMBER.fullmatch, own))
    }


def unread(dataset: Dataset) -> dict[str, str]:
    """Name the files and columns that no episode takes."""
    used = {path for camera in (None, *dataset.cameras) for path in dataset.files(camera).paths}
    files = [path for path in dataset.listing.present if path not in used and path.endswith((".parquet", ".mp4"))]
    found = {_some(files): "no episode of the dataset lies in it"} if files else {}
    columns = (key for key in dataset.stored_columns if key not in dataset.features)
    return found | dict.fromkeys(columns, "it holds neither numbers, text nor images")


def rate_advice(dataset: Dataset) -> Iterator[str]:
    """Wall-clock timestamps may show that the recorder did not keep its declared rate."""
    try:
        times = next(dataset.episode_columns(["timestamp"], [0]))[1]["timestamp"].ravel()
    except PortError:  # That episode will be quarantined.
        return
    steps = np.diff(times.astype(float) if times.dtype.kind in "iuf" and np.isfinite(times).all() else [])
    if len(steps) and (period := float(steps.mean())) > 1e-4 and abs(period * dataset.rate_hz - 1) > 0.1:
        yield (
            f"The first episode's timestamps run at {1 / period:.3g} Hz, and {dataset.rate_hz:g} is declared. "
            f"If they are right, name a new folder and pass --fps {1 / period:.3g}."
        )
