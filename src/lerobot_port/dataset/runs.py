"""Positions in arrays that hold runs of rows, such as episodes, one after another."""

import numpy as np

from lerobot_port.episode import Array


def run_starts(lengths: Array) -> Array:
    """Return each run's first row: [2, 3] gives [0, 2]."""
    return np.asarray(np.cumsum(lengths) - lengths)


def run_steps(lengths: Array) -> Array:
    """Return each row's place in its run: [2, 3] gives [0, 1, 0, 1, 2]."""
    return np.asarray(np.arange(lengths.sum()) - np.repeat(run_starts(lengths), lengths))


def evenly_spaced(count: int, most: int) -> Array:
    """Pick up to `most` of the positions below `count`, evenly spaced from the first to the last."""
    return np.linspace(0, count - 1, min(count, most)).round().astype(np.int64)
