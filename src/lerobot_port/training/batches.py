"""Batches that reach the trainer without a copy: images are decoded into shared memory, which a worker uses again."""

import logging
import math
import os
import shutil
import sys
import threading
import weakref
from collections.abc import Sequence
from contextlib import nullcontext, suppress
from functools import cache
from multiprocessing.reduction import ForkingPickler
from typing import Any

import numpy as np
import torch
from numpy.typing import DTypeLike
from torch.utils.data._utils.collate import collate, default_collate_fn_map

from lerobot_port.allocator import collect_garbage_rarely, keep_freed_memory
from lerobot_port.dataset import language
from lerobot_port.episode import Array

_LEAST_SHARED = 256 << 10  # Fewer bytes are quicker through the pipe, and then keep no shared memory in use.
_HEADER = 64  # Its first byte says that the trainer holds the rest.
_SPARE_SEGMENTS = 16
_NUMPY_TYPES = {getattr(torch, name): name for name in ("bool", "uint8", "int32", "int64", "float32", "float64")}


class Sample(dict[str, Any]):
    """This is a plain dict with a type of its own, by which torch's default collation recognises it."""


class _Segment:
    """Shared memory is slow to come by, since the kernel clears and maps it page by page."""

    def __init__(self, size: int) -> None:
        self.size = size
        storage = torch.UntypedStorage._new_shared(_HEADER + size)  # type: ignore[no-untyped-call]
        self.memory = torch.empty(0, dtype=torch.uint8).set_(storage)
        self.address = self.memory.data_ptr() + _HEADER
        self.header = self.memory.numpy()

    @property
    def is_free(self) -> bool:
        return self.address not in _whole_arrays and not self.header[0]  # The header is set before the array goes.


_segments: list[_Segment] = []
_whole_arrays: "weakref.WeakValueDictionary[int, Array]" = weakref.WeakValueDictionary()
"""What `_empty` gave, by address, for as long as any view of it lives."""
_lending = threading.Lock()  # A pending batch is completed on another thread.
os.register_at_fork(after_in_child=_segments.clear)


def _empty(shape: tuple[int, ...], dtype: DTypeLike) -> Array:
    """Return an array that lies in shared memory if this is a DataLoader's worker and it is worth that."""
    size = math.prod(shape) * np.dtype(dtype).itemsize
    shared = size >= _LEAST_SHARED and torch.utils.data.get_worker_info()
    with _lending if shared else nullcontext():
        segment = _free_segment(size) if shared else None
        whole = segment.memory[_HEADER:].numpy() if segment else np.empty(size, np.uint8)
        _whole_arrays[whole.ctypes.data] = whole
    return whole.view(dtype).reshape(shape)


def _free_segment(size: int) -> _Segment | None:
    """Return None if shared memory is short, as it is in a container. The batch then goes through the pipe."""
    free = [each for each in _segments if each.is_free]
    segment = next((each for each in free if each.size == size), None)
    for spare in [each for each in free if each is not segment][:-_SPARE_SEGMENTS]:
        _segments.remove(spare)
    with suppress(OSError, RuntimeError):  # Another worker took the room first.
        if not segment and (sys.platform != "linux" or shutil.disk_usage("/dev/shm").free > 2 * size):
            _segments.append(segment := _Segment(size))
    if not segment:
        _warn_once()
    return segment


@cache
def _warn_once() -> None:
    logging.getLogger(__name__).warning("/dev/shm is too small for the batches, so loading is slower. Enlarge it.")


class BatchImages:
    """The arrays that the images of a batch are decoded into, one for each camera."""

    def __init__(self, samples: int) -> None:
        if torch.utils.data.get_worker_info():
            keep_freed_memory(1 << 30)  # The next batch needs just what this one frees.
            collect_garbage_rarely(os.getpid())
        self._samples = samples
        self._places: dict[tuple[object, ...], list[Array]] = {}

    def place(self, key: str, shape: tuple[int, ...], dtype: DTypeLike) -> Array:
        """Return the next sample's part of the array."""
        if self._samples == 1:  # It will be copied into a batch, and each segment would hold a file open until then.
            return np.empty(shape, dtype)
        if (kind := (key, shape, dtype)) not in self._places:
            self._places[kind] = list(_empty((self._samples, *shape), dtype))[::-1]
        return self._places[kind].pop()


class _Batch(dict[str, Any]):
    """A worker's batch. It arrives in the trainer's process as a plain dict."""


def _collate(batch: Sequence[Sample], *, collate_fn_map: Any = None) -> dict[str, Any]:
    result = _Batch() if torch.utils.data.get_worker_info() else {}
    for key, first in batch[0].items():
        values = [sample[key] for sample in batch]
        if key in language.COLUMNS:  # Frames differ in how many rows they have.
            result[key] = values
        else:
            result[key] = _stacked(values) if _is_plain(first) else collate(values, collate_fn_map=collate_fn_map)
    return result


def _is_plain(value: object) -> bool:
    """Tell whether it is a tensor that NumPy can stand for."""
    return type(value) is torch.Tensor and value.is_cpu and not value.requires_grad and value.dtype in _NUMPY_TYPES


def _stacked(values: list[torch.Tensor]) -> torch.Tensor:
    first = values[0]
    if first.nbytes * len(values) < _LEAST_SHARED or any(each.dtype != first.dtype for each in values):
        return torch.stack(values)
    shape, dtype = (len(values), *first.shape), _NUMPY_TYPES[first.dtype]
    whole = _whole_arrays.get(first.data_ptr())
    if whole is not None and whole.nbytes == first.nbytes * len(values):
        placed = ((each.data_ptr() - first.data_ptr(), each.shape, each.is_contiguous()) for each in values)
        if all(found == (number * first.nbytes, first.shape, True) for number, found in enumerate(placed)):
            return torch.from_numpy(whole.view(dtype).reshape(shape))
    return torch.stack(values, out=torch.from_numpy(_empty(shape, dtype)))


def _pack(batch: _Batch) -> tuple[Any, ...]:
    """torch would copy each tensor into new shared memory, and hand that over in a conversation of its own."""
    unsent = {each.address: each for each in _segments if not each.header[0]}
    packed: dict[str, tuple[Any, ...]] = {}
    for key, value in batch.items():
        if not _is_plain(value):
            packed[key] = (value,)
        elif (segment := unsent.get(value.data_ptr())) and segment.size == value.nbytes and value.is_contiguous():
            del unsent[segment.address]
            segment.header[0] = 1
            packed[key] = (segment.memory, _NUMPY_TYPES[value.dtype], tuple(value.shape))
        elif value.nbytes < _LEAST_SHARED or value.data_ptr() in _whole_arrays:
            packed[key] = (value.numpy(), None, None)
        else:
            packed[key] = (value,)
    return _unpack, (packed,)


def _unpack(packed: dict[str, tuple[Any, ...]]) -> dict[str, Any]:
    return {key: _received(*parts) if len(parts) > 1 else parts[0] for key, parts in packed.items()}


def _received(memory: Any, dtype: str | None, shape: tuple[int, ...]) -> torch.Tensor:
    if dtype is None:
        return torch.from_numpy(memory)
    weakref.finalize(whole := memory.numpy(), _release, memory.numpy(), os.getpid())
    return torch.from_numpy(whole[_HEADER:].view(dtype).reshape(shape))


def _release(memory: Array, owner: int) -> None:
    if os.getpid() == owner:  # A forked child has a copy of its parent's batch, and no say over it.
        memory[0] = 0


default_collate_fn_map[Sample] = _collate
ForkingPickler.register(_Batch, _pack)
