"""The cache on disk of what is derived from datasets. Every command, worker and rank shares it."""

import os
import shutil
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from functools import cached_property
from pathlib import Path
from typing import Any

import msgspec
import numpy as np
import pyarrow as pa

from lerobot_port.episode import Array
from lerobot_port.errors import OutputError
from lerobot_port.files import atomic, json_sha256
from lerobot_port.version import __version__

KEPT_DAYS = 30
"""A folder that nothing has used for this long is deleted when another is made."""


@contextmanager
def cache_folder(kind: str, key: object) -> Iterator[Path]:
    """Yield the folder for what `key` describes. It is locked, so that only the first of several ranks fills it."""
    from filelock import FileLock
    from huggingface_hub import constants

    root = Path(constants.HF_ASSETS_CACHE).expanduser() / "lerobot-port"
    folder = root / kind / json_sha256([__version__, key])[:32]
    with _writing(root):
        if not folder.exists():
            _evict(root / kind)
        folder.mkdir(parents=True, exist_ok=True)
        _mark_used(folder)
        with FileLock(folder / ".lock"):
            for draft in folder.glob(".*.tmp"):  # left by a run that was killed
                draft.unlink()
            yield folder


@contextmanager
def _writing(root: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise OutputError(
            f"Cannot write the cache in {root}: {error.strerror}.",
            "Set HF_ASSETS_CACHE to a folder with room for the dataset's tables.",
        ) from error


def _mark_used(folder: Path) -> None:
    with suppress(PermissionError):  # a colleague's, in a shared cache
        os.utime(folder)


def _evict(parent: Path) -> None:
    for folder in parent.glob("[0-9a-f]" * 32):
        with suppress(OSError):  # another rank was quicker
            if time.time() - folder.stat().st_mtime > KEPT_DAYS * 24 * 3600:
                shutil.rmtree(folder)


class Mapped:
    """A read-only array in a file. It is pickled as its path."""

    def __init__(self, path: Path, dtype: np.dtype[Any], row_shape: tuple[int, ...] = ()) -> None:
        self._arguments = (path, dtype, row_shape)

    def __reduce__(self) -> tuple[type["Mapped"], tuple[object, ...]]:
        return Mapped, self._arguments

    @cached_property
    def array(self) -> Array:
        path, dtype, row_shape = self._arguments
        _mark_used(path.parent)
        return np.asarray(np.memmap(path, dtype, "r")).reshape(-1, *row_shape)


def store_arrays(path: Path, arrays: Mapping[str, Array], header: object) -> None:
    """Write arrays of numbers and a JSON value as one file of the cache, for `mapped_arrays`."""
    with _writing(path.parent), atomic(path) as draft, draft.open("wb") as file:
        places = {}
        for key, array in arrays.items():
            places[key] = (array.shape, array.dtype.str, file.tell())
            file.write(array.tobytes() + bytes(-array.nbytes % 8))
        file.write((text := msgspec.json.encode([places, header])) + len(text).to_bytes(8))


def mapped_arrays(path: str) -> tuple[dict[str, Array], Any]:
    with pa.memory_map(path) as file:  # Unlike Python's own maps, Arrow's keep no file open.
        data = memoryview(file.read_buffer())
    places, header = msgspec.json.decode(data[-8 - int.from_bytes(data[-8:]) : -8])
    return {key: np.ndarray(shape, dtype, data, start) for key, (shape, dtype, start) in places.items()}, header
