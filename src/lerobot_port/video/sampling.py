"""What is learnt from an episode's frames as they pass: a histogram of the pixels, and a few thumbnails."""

from collections.abc import Sequence
from functools import lru_cache
from typing import Any

import av
import numpy as np

from lerobot_port.episode import Array
from lerobot_port.video.decode import PIXEL_FORMAT, plane
from lerobot_port.video.depth import DEPTH_CODES, DEPTH_FORMAT, depth_codes

THUMBNAIL = 32
_POINTS = 32768  # at most, per episode, so that a count fits 16 bits
_FRAMES = 96
_HELD_PIXELS = 128 * 128
"""Frames this small are held and measured together, since each call of NumPy costs more than their pixels do."""
_RGB_FROM_YUV = np.array([[1.164383, 0, 1.596027], [1.164383, -0.391762, -0.812968], [1.164383, 2.017232, 0]], "f4")
_RGB_OFFSET = (0.5 - _RGB_FROM_YUV @ np.array([16, 128, 128], "f4"))[:, None]


@lru_cache(maxsize=32)
def _offsets(height: int, width: int, line_size: int) -> Array:
    """Return points of which every run covers a plane evenly (the R2 low-discrepancy sequence)."""
    count = np.arange(_POINTS)
    rows, columns = (count * 0.7548776662466927) % 1 * height, (count * 0.5698402909980532) % 1 * width
    return np.asarray(rows.astype(np.intp) * line_size + columns.astype(np.intp))


@lru_cache(maxsize=32)
def _spread(size: int) -> Array:
    """Return four evenly spaced positions in each cell of a thumbnail: all the first ones, then all the second."""
    return np.asarray((np.arange(4 * THUMBNAIL).reshape(-1, 4).T.ravel() + 0.5) * size / (4 * THUMBNAIL), np.intp)


def thumbnail(luma: Array) -> Array:
    """Reduce a (height, width) plane to 32 x 32 area means, taken over 128 x 128 of its pixels."""
    rows, columns = map(_spread, luma.shape)
    sums = luma[rows].reshape(4, THUMBNAIL, -1).sum(0, dtype=np.uint16)
    sums = sums.T[columns].reshape(4, THUMBNAIL, -1).sum(0, dtype=np.uint16)
    return np.asarray((sums.T + 8) >> 4, np.uint8)


@lru_cache(maxsize=32)
def _cells(size: int) -> Array:
    """Return how often each pixel counts in each cell of a thumbnail, of shape (size, 32)."""
    return np.asarray((np.arange(size)[:, None, None] == _spread(size).reshape(4, -1)).sum(1), np.float32)


def _small_thumbnails(frames: Sequence[av.VideoFrame]) -> Array:
    """Return what `thumbnail` gives for each frame. The sums are whole numbers, which float32 holds exactly."""
    lumas = np.array([plane(frame, 0) for frame in frames], np.float32)
    count, height, width = lumas.shape
    sums = _cells(height).T @ (lumas.reshape(-1, width) @ _cells(width)).reshape(count, height, -1)
    return np.asarray((sums.astype(np.uint16) + 8) >> 4, np.uint8)


@lru_cache(maxsize=32)
def _joined_offsets(shapes: tuple[tuple[int, int], ...], line_sizes: tuple[int, ...], each: int) -> Array:
    """Return the sampled points of several frames whose planes lie end to end, of shape (3, points)."""
    runs, start = [], 0
    for number, line_size in enumerate(line_sizes):
        height, width = shapes[number % 3]
        runs.append(start + _offsets(height, width, line_size)[number // 3 * each :][:each])
        start += height * line_size
    return np.array(runs).reshape(-1, 3, each).swapaxes(0, 1).reshape(3, -1)


@lru_cache(maxsize=256)
def _schedule(steps: Sequence[int], pixels: int, key_steps: Sequence[int]) -> tuple[int, dict[int, int], list[int]]:
    """Return the points to take of a frame, where each sampled step's go, and the steps shown for the key steps."""
    seen, count = np.asarray(steps), min(len(steps), _FRAMES)
    chosen = seen[((np.arange(count) + 0.5) * len(seen) / count).astype(int)]
    each = max(1, min(_POINTS // count, pixels // 4))
    slots = {int(step): slot * each for slot, step in enumerate(chosen)}
    return each, slots, seen[np.searchsorted(seen[1:], key_steps, "right")].tolist()


class PixelSampler:
    """It samples one episode of one camera. `seen` are the steps at which frames will be shown, if not all."""

    def __init__(self, length: int, pixels: int, key_steps: Sequence[int], seen: Sequence[int] = ()) -> None:
        steps = (seen if isinstance(seen, range) else tuple(seen)) or range(length)
        self._each, self._slots, self._key_steps = _schedule(steps, pixels, tuple(key_steps))
        self._yuv: Array = np.empty((3, len(self._slots) * self._each), np.uint8)
        self._codes: list[Array] = []  # of depth
        self._held: dict[int, av.VideoFrame] = {}
        self._thumbnails: dict[int, Array] = {}

    def wants(self, step: int) -> bool:
        return step in self._slots or step in self._key_steps

    def show(self, step: int, frame: av.VideoFrame) -> av.VideoFrame:
        start, depth = self._slots.get(step), frame.format.name == DEPTH_FORMAT
        if not depth and frame.width * frame.height <= _HELD_PIXELS:
            if start is not None or step in self._key_steps:
                self._held[step] = frame
            return frame
        if start is not None and depth:
            self._codes.append(
                depth_codes(frame).flat[_offsets(frame.height, frame.width, frame.width)[start:][: self._each]]
            )
        elif start is not None:
            run = slice(start, start + self._each)
            for values, data in zip(self._yuv, frame.planes, strict=True):
                offsets = _offsets(data.height, data.width, data.line_size)
                values[run] = np.frombuffer(data, np.uint8)[offsets[run]]  # type: ignore[call-overload, unused-ignore]
        if step in self._key_steps:
            self._thumbnails[step] = thumbnail(plane(frame.reformat(format=PIXEL_FORMAT) if depth else frame, 0))
        return frame

    def histogram(self) -> bytes:
        """Count the sampled red, green and blue values, as little-endian uint16 of shape (3, 256), or depth's codes."""
        if self._codes:
            codes = np.concatenate(self._codes).clip(max=DEPTH_CODES - 1)
            return np.bincount(codes, minlength=DEPTH_CODES).astype("<u2").tobytes()
        if self._held:
            planes: list[Any] = [data for step in self._slots for data in self._held[step].planes]
            shapes = tuple((data.height, data.width) for data in planes[:3])
            offsets = _joined_offsets(shapes, tuple(data.line_size for data in planes), self._each)
            self._yuv = np.frombuffer(b"".join(planes), np.uint8).take(offsets)
        rgb = _RGB_FROM_YUV @ self._yuv.astype(np.float32)
        rgb += _RGB_OFFSET
        levels = rgb.clip(0, 255, out=rgb).astype(np.uint8)
        return np.array([np.bincount(channel, minlength=256) for channel in levels], "<u2").tobytes()

    def thumbnails(self) -> Array:
        """Return the luma at the key steps, as uint8 of shape (steps, 32, 32)."""
        if self._held:
            return _small_thumbnails([self._held[step] for step in self._key_steps])
        return np.array([self._thumbnails[step] for step in self._key_steps], np.uint8, order="C")
