"""Tuning how memory is freed while a process does nothing but work for us."""

import ctypes
import gc
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache

_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD = -1, -3
_LARGEST_MMAP_THRESHOLD = 32 << 20


@cache
def keep_freed_memory(most_bytes: int) -> None:
    """Stop glibc from handing each freed frame back to the kernel, only to fault the pages in again for the next."""
    if mallopt := getattr(ctypes.CDLL(None), "mallopt", None):
        mallopt(_M_MMAP_THRESHOLD, _LARGEST_MMAP_THRESHOLD)
        mallopt(_M_TRIM_THRESHOLD, most_bytes)


@cache
def collect_garbage_rarely(pid: int) -> None:
    """Keep the collector from walking all that was imported, and from running many times within one batch."""
    gc.freeze()
    gc.set_threshold(20_000, *gc.get_threshold()[1:])


@contextmanager
def without_garbage_collection() -> Iterator[None]:
    """Spare the collector's walks over millions of records that hold no cycles. Workers collect their own garbage."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()
