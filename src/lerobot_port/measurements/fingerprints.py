"""A few hundred bytes by which an episode is recognised in another release, resolution or action space.

A fingerprint is one `HEAD` followed by one `VIEW` for each camera. Stored fingerprints are compared with new ones,
so any change to how they are computed needs a new `VERSION`.

A head takes 245 bytes and a view 48. The head sketches the source's own state, or its action if no state moves. A
view's motion hash covers six evenly spaced frames less their mean, so that a fixed camera's background cancels.
"""

import hashlib
from collections.abc import Mapping, Sequence
from functools import cache, lru_cache
from itertools import groupby
from typing import NamedTuple

import numpy as np

from lerobot_port.episode import Array
from lerobot_port.files import json_sha256
from lerobot_port.meaning.vectors import Semantics

VERSION = 1
LUMA_SIZE = 32
SKETCH_SIZE = 48
HEAD = np.dtype(
    [
        ("version", "u1"),
        ("content", "<u8"),  # an exact hash of the numbers and the key frames
        ("layout", "<u4"),  # a hash of what the state means; its width if that is not stated; 0 without a state
        ("outline", "<f4", 8),  # the state at evenly spaced steps, each along another direction
        ("spread", "<f4"),  # the RMS distance of the state's values from their means
        ("ceiling", "<u4"),  # the sketch holds the episode's shingles up to this hash
        ("sketch", "<u4", SKETCH_SIZE),  # in order of time, padded with 0
    ]
)
VIEW = np.dtype([("scene", "<u8", 2), ("motion", "<u8", 4)])
"""Perceptual hashes of the first frame and of what changes between the key frames. All 0 where there is nothing."""

WIDEST = 1 << 12
"""A `layout` below this is a width."""

_KEY_FRAMES = 6
_VIEWS_AT_ONCE = 32  # more would not fit the processor's cache
_GRID = LUMA_SIZE // 2
_LEAST_CONTRAST = 1.0  # RMS, in grey levels. Below this a hash would describe the codec's noise.


def key_steps(state: Array | None, length: int) -> Sequence[int]:
    """Return the frames to hash, in order. They ignore `state`, since a copy's numbers may have been changed."""
    return sorted(set(_evenly(length, _KEY_FRAMES).tolist()))


class Content(NamedTuple):
    """An episode's vectors (steps, n), and each camera's uint8 lumas (key steps, 32, 32)."""

    state: Array | None
    action: Array | None
    lumas: Mapping[str, Array]


def fingerprint(
    state: Array | None, action: Array | None, lumas: Mapping[str, Array], semantics: Semantics | None
) -> bytes:
    """Hash one episode's `Content`. `semantics` describes `state`."""
    return fingerprints([Content(state, action, lumas)], semantics)[0]


def fingerprints(episodes: Sequence[Content], semantics: Semantics | None) -> list[bytes]:
    """Hash several episodes side by side, which is much quicker for short ones."""
    vectors = [
        [np.asarray(rows, np.float32).reshape(len(rows), -1) for rows in episode[:2] if rows is not None]
        for episode in episodes
    ]
    heads = np.zeros(len(episodes), HEAD)
    heads["version"] = VERSION
    heads["content"] = [_exact([*own, *each.lumas.values()]) for own, each in zip(vectors, episodes, strict=True)]

    def shape(number: int) -> tuple[bool, list[tuple[int, ...]]]:
        return episodes[number].state is not None, [rows.shape for rows in vectors[number]]

    for (has_state, _), members in groupby(sorted(range(len(episodes)), key=shape), shape):
        alike = np.array(list(members))
        stacks = [np.stack(each) for each in zip(*(vectors[number] for number in alike), strict=True)]
        if has_state:
            _, length, width = (states := stacks[0]).shape
            heads["layout"][alike] = width
            if semantics:
                meaning = [width, semantics.to_json().get("parts"), semantics.spec]
                heads["layout"][alike] = int(json_sha256(meaning)[:8], 16)
            directions = np.cos(np.outer(np.arange(1, 9), np.arange(width))) / np.sqrt(width)
            heads["outline"][alike] = (states.take(_evenly(length, 8), axis=1) * directions).sum(axis=2)
            heads["spread"][alike] = np.sqrt(states.var(axis=1, dtype=np.float64).mean(axis=1))
        # Equal commands may be sent in different attempts, so the action is used only where no measurement moves.
        empty = np.ones(len(alike), bool)
        for stack in stacks:
            if empty.any():
                heads["sketch"][alike[empty]], heads["ceiling"][alike[empty]], sizes = _sketches(stack[empty])
                empty[empty] = sizes == 0
    lumas = [own[_evenly(len(own), _KEY_FRAMES)] for episode in episodes for own in episode.lumas.values()]
    views = (view for at in range(0, len(lumas), _VIEWS_AT_ONCE) for view in _views(lumas[at : at + _VIEWS_AT_ONCE]))
    return [
        b"".join([head.tobytes(), *(next(views) for _ in episode.lumas)])
        for head, episode in zip(heads.view(np.uint8).reshape(len(heads), HEAD.itemsize), episodes, strict=True)
    ]


def _exact(arrays: Sequence[Array]) -> int:
    digest = hashlib.sha256(b"".join(array.tobytes() for array in arrays))
    return int.from_bytes(digest.digest()[:8]) if arrays else 0


def trajectory_fingerprint(rows: Array) -> bytes:
    """Fingerprint another column. It may be equal in every episode, so only its changes count."""
    head = np.zeros(1, HEAD)
    head["version"] = VERSION
    head["sketch"], head["ceiling"], _ = _sketches(np.asarray(rows, np.float32).reshape(1, len(rows), -1))
    return head.tobytes()


@lru_cache(maxsize=1024)
def _evenly(length: int, count: int) -> Array:
    return np.asarray((np.arange(count) * (length - 1) + (count - 1) // 2) // (count - 1))


def _sketches(stack: Array) -> tuple[Array, Array, Array]:
    """Return the smallest hashes of each episode's shingles, their ceiling and their number.

    `stack` is (episodes, steps, n). A shingle is three successive different values of one dimension. Trimming,
    dropping idle steps, and reordering or padding the dimensions leave the remaining shingles as they are.
    """
    count, length, width = stack.shape
    # Rounding off 8 of float32's bits forgives another program's arithmetic. Adding 0 turns -0 into 0.
    levels = (np.ascontiguousarray(stack.swapaxes(1, 2) + np.float32(0)).view(np.uint32) + 0x80) >> 8
    changed = np.ones(levels.shape, bool)
    changed[..., 1:] = levels[..., 1:] != levels[..., :-1]
    places = np.flatnonzero(changed)
    values, dimensions = levels.ravel()[places].astype(np.uint64), places // length
    starts = np.flatnonzero((dimensions[2:] == dimensions[:-2]) & (values[2:] != values[:-2]))
    mixed = _mix(_mix(values[:-2] << 32 | values[1:-1]) ^ values[2:])
    hashes, places, owners = (mixed[starts] >> 32).astype(np.int64), places[starts], dimensions[starts] // width
    ceilings, bounds = np.full(count, 2**32 - 1), owners.searchsorted(np.arange(count + 1))
    for number in np.flatnonzero(np.diff(bounds) > SKETCH_SIZE):
        ceilings[number] = np.partition(hashes[bounds[number] : bounds[number + 1]], SKETCH_SIZE - 1)[SKETCH_SIZE - 1]
    low = np.flatnonzero(hashes <= ceilings[owners])
    _, first, counts = np.unique(owners[low] << 32 | hashes[low], return_index=True, return_counts=True)
    # A shingle that recurs comes from a dimension with few levels, and every other episode has it too.
    single = low[first[counts == 1]]
    single = single[np.argsort(owners[single] * length + places[single] % length, kind="stable")]
    sketches, sizes = np.zeros((count, SKETCH_SIZE), np.uint32), np.bincount(owners[single], minlength=count)
    sketches[np.arange(SKETCH_SIZE) < sizes[:, None]] = hashes[single]
    return sketches, ceilings, sizes


def _mix(values: Array) -> Array:
    """Multiply and fold, so that the high bits of each uint64 depend on all of its bits."""
    values = values * np.uint64(0x9E3779B97F4A7C15)
    return np.asarray((values ^ values >> 32) * np.uint64(0xBF58476D1CE4E5B9))


def _views(lumas: Sequence[Array]) -> list[bytes]:
    """Hash each camera's scene and motion. Each of `lumas` is (6, 32, 32)."""
    cosines, lowest, flips = _bases()
    frames = np.array(lumas, np.float32)
    frames = frames[..., 0::2, :] + frames[..., 1::2, :]
    frames = (frames[..., 0::2] + frames[..., 1::2]).reshape(len(lumas), _KEY_FRAMES, -1) / 4
    frames -= frames.mean(axis=2, keepdims=True)
    first = frames[:, 0]
    scene = (cosines @ first.reshape(-1, _GRID, _GRID) @ cosines.T).reshape(first.shape)[:, lowest]
    # Before a fixed camera every attempt has the same background. Taking away the mean frame leaves what moved.
    motion = (frames - frames.mean(axis=1, keepdims=True)).reshape(len(lumas), -1)
    # After random flips, Fourier coefficients are random projections: the share of unequal signs estimates the angle.
    projections = np.fft.rfft(motion * flips)[:, 1:513:2].real
    return [row.tobytes() for row in np.packbits(np.hstack([_signs(scene, first), _signs(projections, motion)]), 1)]


def _signs(values: Array, pixels: Array) -> Array:
    visible = np.vecdot(pixels, pixels) >= pixels.shape[1] * _LEAST_CONTRAST**2
    return np.asarray((values > 0) & visible[:, None])


@cache
def _bases() -> tuple[Array, Array, Array]:
    """Return the DCT, its 128 lowest frequencies but the mean, and a fixed random sign for each pixel."""
    steps = np.arange(_GRID)
    cosines = np.cos(np.pi * np.outer(steps, steps + 0.5) / _GRID).astype(np.float32)
    lowest = np.argsort(np.add.outer(steps, steps).ravel(), kind="stable")[1:129]
    # NumPy's generators may change between releases; SHAKE does not.
    bits = np.unpackbits(np.frombuffer(hashlib.shake_128(b"lerobot-port").digest(_KEY_FRAMES * _GRID**2 // 8), "u1"))
    return cosines, lowest, bits.astype(np.float32) * 2 - 1
