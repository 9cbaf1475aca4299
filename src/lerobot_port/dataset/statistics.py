"""Exact statistics in bounded memory."""

from collections.abc import Callable, Iterable

import numpy as np

from lerobot_port.dataset.finite import FiniteMoments
from lerobot_port.dataset.quantiles import select
from lerobot_port.episode import Array
from lerobot_port.files import Json
from lerobot_port.meaning.vectors import Feature
from lerobot_port.video.depth import DEPTH_CODES, depth_levels

QUANTILES = {"q01": 0.01, "q10": 0.10, "q50": 0.50, "q90": 0.90, "q99": 0.99}
NAMES = ("min", "max", "mean", "std", *QUANTILES)
_LEVELS = np.array(list(QUANTILES.values()))
SORTED_BYTES = 128 << 20
"""Values up to this size are sorted in memory; more are counted in two passes."""


def to_json(table: Array, count: int) -> Json:
    """Turn a table whose rows follow NAMES into LeRobot's form."""
    return dict(zip(NAMES, table.tolist(), strict=False)) | {"count": [count]}


def quantile_ranks(count: int) -> tuple[Array, Array]:
    """Return the sorted positions below and above each quantile, of shape (2, 5), and the upper ones' weights."""
    positions = _LEVELS * (count - 1)
    return np.array([np.floor(positions), np.ceil(positions)], np.int64), (positions % 1)[:, None]


def interpolated(neighbours: Array, weights: Array) -> Array:
    below, above = neighbours.astype(np.float64)
    return np.asarray(below + (above - below) * weights)


def statistics_table(rows: Array) -> Array:
    """Return the statistics of rows that fit in memory, of shape (9, width) in the order of NAMES."""
    values = np.sort(rows.reshape(len(rows), -1).T)
    ranks, weights = quantile_ranks(len(rows))
    return np.concatenate([FiniteMoments.of(rows).table, interpolated(values.T[ranks], weights)])


def exact_statistics(batches: Callable[[], Iterable[Array]]) -> Json:
    """Measure all rows of `batches()`, which yields arrays of shape (rows, width). No rows give an empty result.

    Quantiles equal NumPy's of the values as float32. `batches` is called up to three times.
    """
    total: FiniteMoments | None = None
    held: list[Array] = []
    size = 0
    for rows in filter(len, batches()):
        total = total + FiniteMoments.of(rows) if total else FiniteMoments.of(rows)
        size += 4 * rows.size
        if size <= SORTED_BYTES:
            held.append(rows.reshape(len(rows), -1).astype(np.float32))
        else:
            held.clear()
    if total is None:
        return {}
    ranks, weights = quantile_ranks(total.count)
    if held:
        neighbours = np.sort(np.concatenate(held).T).T[ranks]
    else:
        neighbours = select(lambda tally: [tally(batches())], ranks.ravel(), len(total.mean)).reshape(*ranks.shape, -1)
    return to_json(np.concatenate([total.table, interpolated(neighbours, weights)]), total.count)


def pixel_shares(*histograms: bytes) -> Array:
    """Return the share of each episode's pixels at each level: (episodes, 3, 256), or (episodes, 1, 4096) for depth."""
    shape = (1, DEPTH_CODES) if len(histograms[0]) == 2 * DEPTH_CODES else (3, 256)
    counts = np.frombuffer(b"".join(histograms), "<u2").reshape(-1, *shape)
    return np.asarray(counts / counts.sum(2, keepdims=True))


def pixel_levels(images: Array) -> Array:
    """Return the same shares for uint8 images whose last axis is RGB."""
    pixels = images.reshape(-1, 3)
    return np.array([np.bincount(pixels[:, channel], minlength=256) for channel in range(3)]) / len(pixels)


def depth_shares(codes: Array) -> Array:
    """Return the same shares for depth codes."""
    return np.bincount(codes.ravel(), minlength=DEPTH_CODES)[None] / codes.size


def black_shares(camera: Feature) -> Array:
    """LeRobot needs statistics even of a camera that an episode lacks."""
    return depth_shares(np.zeros(1, int)) if camera.is_depth else pixel_levels(np.zeros(3, int))


def pixel_table(shares: Array, camera: Feature | None = None) -> Array:
    """Turn histograms of shape (..., channels, levels) into statistics of shape (9, ..., channels).

    Colours lie in [0, 1], and a depth `camera`'s values are in its `depth_unit`.
    """
    info = camera.info if camera and camera.is_depth else None
    levels = depth_levels(info, info.get("depth_unit", "mm")) if info else np.arange(256) / 255
    shares = shares / shares.sum(-1, keepdims=True)
    mean = shares @ levels
    std = np.sqrt(np.maximum(shares @ levels**2 - mean**2, 0))
    cumulative = np.cumsum(shares, -1)
    quantiles = [levels[(cumulative >= level).argmax(-1)] for level in _LEVELS]
    used = shares > 0
    return np.array([levels[used.argmax(-1)], levels[-1 - used[..., ::-1].argmax(-1)], mean, std, *quantiles])
