"""Exact quantiles of more values than memory holds, by counts that several processes can share."""

from collections.abc import Callable, Iterable
from functools import partial

import numpy as np

from lerobot_port.episode import Array

Counts = tuple[Array, Array]
"""The places that were counted, each once, and how often."""
Tally = Callable[[Iterable[Array]], Counts]


def select(over_shares: Callable[[Tally], Iterable[Counts]], ranks: Array, width: int) -> Array:
    """Find each dimension's float32 values at the sorted positions `ranks`, as (ranks, width).

    `over_shares` applies a function to each share of the batches, which have the shape (rows, width). It is called
    twice: to count the upper 16 bits of the values, and then the lower 16 of those that may be wanted.
    """
    ends = _summed(over_shares(partial(_upper, width)), width, np.int64).cumsum(axis=1)
    buckets = np.array([np.searchsorted(row, ranks, "right") for row in ends])
    slots, used = np.full(ends.shape, -1, np.int32), 0
    for row, needed in zip(slots, map(np.unique, buckets), strict=True):
        row[needed], used = used + np.arange(len(needed)), used + len(needed)
    dtype = np.uint32 if ends.max() < 2**32 else np.int64
    lower = _summed(over_shares(partial(_lower, slots, dtype)), used, dtype)
    found = np.empty(buckets.shape, np.uint32)
    for (dimension, number), bucket in np.ndenumerate(buckets):
        inside = np.cumsum(lower[slots[dimension, bucket]], dtype=np.int64)
        before = ends[dimension, bucket] - inside[-1]
        found[dimension, number] = bucket << 16 | np.searchsorted(inside, ranks[number] - before, "right")
    bits = found.view(np.int32)
    return np.asarray((bits ^ ((~bits >> 31) | np.int32(-(2**31)))).view(np.float32).T)


def _keys(rows: Array) -> Array:
    """Turn float32 values into uint32 that sort alike, with one dimension in each row."""
    bits = np.array(rows.reshape(len(rows), -1).T, np.float32, order="C").view(np.int32)
    bits ^= (bits >> 31) | np.int32(-(2**31))
    return bits.view(np.uint32)


def _upper(width: int, batches: Iterable[Array]) -> Counts:
    counts = np.zeros((width, 1 << 16), np.int64)
    for rows in filter(len, batches):
        for own, keys in zip(counts, _keys(rows), strict=True):
            np.add.at(own, keys >> 16, 1)
    return _sparse(counts.ravel())


def _lower(slots: Array, dtype: type, batches: Iterable[Array]) -> Counts:
    counts: Array = np.zeros(int(slots.max() + 1) << 16, dtype)
    for rows in filter(len, batches):
        for row, keys in zip(slots, _keys(rows), strict=True):
            slot = row[keys >> 16]
            hits = np.flatnonzero(slot >= 0)
            np.add.at(counts, slot[hits].astype(np.intp) << 16 | keys[hits] & 0xFFFF, dtype(1))
    return _sparse(counts)


def _sparse(counts: Array) -> Counts:
    return (places := np.flatnonzero(counts)), counts[places]


def _summed(shares: Iterable[Counts], rows: int, dtype: type) -> Array:
    total: Array = np.zeros(rows << 16, dtype)
    for places, counts in shares:
        total[places] += counts
    return total.reshape(rows, -1)
