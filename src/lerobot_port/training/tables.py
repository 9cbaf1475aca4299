"""A dataset's columns as mapped arrays, so that a row is a plain index and no worker holds a copy."""

from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, replace
from pathlib import Path
from typing import BinaryIO

import numpy as np
import pyarrow as pa

from lerobot_port.dataset.cache import Mapped, cache_folder
from lerobot_port.dataset.images import image_file
from lerobot_port.dataset.reader import Block, Dataset
from lerobot_port.dataset.versions import local_versions
from lerobot_port.documents import read_json
from lerobot_port.episode import Array
from lerobot_port.files import Json, atomic, json_sha256, write_json


@dataclass(frozen=True, eq=False)
class Texts:
    """A column of strings as numbers into a vocabulary."""

    codes: Array
    words: Array

    def __getitem__(self, rows: int | Array) -> Array:
        return np.asarray(self.words[self.codes[rows]], object)


@dataclass(frozen=True, eq=False)
class ImageFiles:
    """A column of image files, end to end."""

    spans: Array  # where each row's file starts and stops
    data: Array

    def __getitem__(self, rows: Array) -> list[bytes]:
        return [self.data[start:stop].tobytes() for start, stop in self.spans[rows]]


Column = Array | Texts | ImageFiles
Vocabularies = dict[str, dict[str | None, int]]
_FILES = "/files"  # ends the key of the array that holds a column's image files


class Tables:
    """The columns `keys` of every data file that is present. The first use converts them; later ones map them."""

    def __init__(self, dataset: Dataset, episodes: Array, keys: Sequence[str]) -> None:
        versions, number = local_versions(dataset, episodes), dataset.files().number
        lengths = np.where(np.isin(number, list(versions)), dataset.lengths, 0)
        order = np.argsort(number, kind="stable")  # The rows lie table after table.
        self.starts = np.empty_like(lengths)
        self.starts[order] = np.cumsum(lengths[order]) - lengths[order]
        self._mapped: dict[str, Mapped] = {}
        self._words: dict[str, list[str | None]] = {}
        with cache_folder("tables", [versions, supplied_columns(dataset)]) as folder:
            paths = {key: folder / json_sha256(key)[:16] for key in keys}
            if absent := {key: path for key, path in paths.items() if not path.with_suffix(".json").exists()}:
                _convert(dataset, np.flatnonzero(lengths), absent)
            for key, path in paths.items():
                header = read_json(path.with_suffix(".json"))
                self._mapped[key] = Mapped(path, np.dtype(header["dtype"]), tuple(header["shape"]))
                if header["words"]:
                    self._words[key] = header["words"]
                if dataset.features[key].dtype == "image":
                    self._mapped[key + _FILES] = Mapped(path.with_suffix(".images"), np.dtype(np.uint8))

    def columns(self) -> dict[str, Column]:
        return unflattened({key: mapped.array for key, mapped in self._mapped.items()}, self._words)


def supplied_columns(dataset: Dataset) -> object:
    """Return the metadata from which the reader supplies the index columns that another tool's tables lack."""
    return dataset.vouched_for or [dataset.info.fps, dataset.numbers.tolist(), dataset.tasks, dataset.episode_tasks]


def flattened(dataset: Dataset, columns: Mapping[str, Array], words: Vocabularies) -> dict[str, Array]:
    """Return the columns as arrays of numbers. Texts become numbers into `words`, which is added to."""
    arrays = dict(columns)
    for key, rows in columns.items():
        if dataset.features[key].dtype == "image":
            files = [image_file(dataset.location, cell) for cell in rows]
            ends = np.cumsum([0, *map(len, files)])
            arrays[key], arrays[key + _FILES] = np.stack([ends[:-1], ends[1:]], 1), np.frombuffer(b"".join(files), "B")
        elif rows.dtype.kind == "O":
            arrays[key] = _encode(rows, words.setdefault(key, {}))
    return arrays


def unflattened(arrays: Mapping[str, Array], words: Mapping[str, list[str | None]]) -> dict[str, Column]:
    columns: dict[str, Column] = {key: Texts(arrays[key], np.array(own, object)) for key, own in words.items()}
    images = (key.removesuffix(_FILES) for key in arrays if key.endswith(_FILES))
    return {**arrays, **columns, **{key: ImageFiles(arrays[key], arrays[key + _FILES]) for key in images}}


def as_float32(block: Block) -> Block:
    """Round every float column to float32, in which LeRobot returns them."""
    floats = {key: rows.astype(np.float32, copy=False) for key, rows in block.columns.items() if rows.dtype.kind == "f"}
    return replace(block, columns=block.columns | floats)


def _convert(dataset: Dataset, episodes: Array, paths: dict[str, Path]) -> None:
    headers: dict[str, Json] = {}
    words: Vocabularies = {}
    with ExitStack() as stack:

        def opened(path: Path) -> BinaryIO:
            return stack.enter_context(stack.enter_context(atomic(path)).open("wb"))

        files = {key: opened(path) for key, path in paths.items()}
        images = {
            key: opened(paths[key].with_suffix(".images")) for key in paths if dataset.features[key].dtype == "image"
        }
        for block in dataset.blocks(list(paths), episodes):
            arrays = flattened(dataset, as_float32(block).columns, words)
            for key in paths:
                rows = arrays[key]
                if out := images.get(key):
                    rows = rows + out.tell()
                    out.write(arrays[key + _FILES].data)
                header = headers.setdefault(key, {"dtype": rows.dtype.str, "shape": rows.shape[1:]})
                files[key].write(np.ascontiguousarray(rows, header["dtype"]).data)
    for key, path in paths.items():
        write_json(path.with_suffix(".json"), headers[key] | {"words": list(words.get(key, ()))})


def _encode(texts: Array, words: dict[str | None, int]) -> Array:
    encoded = pa.array(texts.ravel(), pa.string()).dictionary_encode(null_encoding="encode")
    codes = np.array([words.setdefault(word, len(words)) for word in encoded.dictionary.to_pylist()], np.int32)
    return np.asarray(codes[encoded.indices.to_numpy()].reshape(texts.shape))
