"""Histograms whose size, and the time to make them, do not grow with the dataset."""

from dataclasses import dataclass
from math import prod

import numpy as np

from lerobot_port import names
from lerobot_port.dataset.reader import Dataset
from lerobot_port.dataset.runs import evenly_spaced
from lerobot_port.episode import Array
from lerobot_port.errors import DatasetError

BINS = 40
EXAMPLES = 12  # episodes for each bar of a dimension's histogram
MAX_FILES = 16
MAX_ROWS = 200_000


@dataclass(frozen=True)
class HistogramBar:
    count: int
    episodes: str  # Which ones it leads to, as table.js reads that from the page's address.


@dataclass(frozen=True)
class Histogram:
    low: float
    high: float
    bars: list[HistogramBar]

    @classmethod
    def of_values(cls, values: Array, episodes: Array) -> "Histogram":
        """Count far outliers in the end bins, since they would squeeze the other values into one."""
        finite = np.isfinite(values)
        values, episodes = values[finite].astype(np.float64), episodes[finite]
        if not values.size:
            return cls(0, 0, [HistogramBar(0, "")])
        least, q01, q99, most = np.quantile(values, [0, 0.01, 0.99, 1]).tolist()
        margin = (q99 - q01) / 2 or most - least
        low, high = max(least, q01 - margin), min(most, q99 + margin)
        bins = ((values - low) / (high - low or 1) * BINS).clip(0, BINS - 1).astype(np.uint8)
        owners = (episodes[bins == number] for number in range(BINS))
        return cls(low, high, [HistogramBar(len(own), _examples(own)) for own in owners])

    @classmethod
    def of_lengths(cls, lengths: Array) -> "Histogram":
        """Every bin spans the same number of whole lengths."""
        low, high = int(lengths.min()), int(lengths.max())
        span = (high - low) // BINS + 1
        counts = zip(range(low, high + 1, span), np.bincount((lengths - low) // span).tolist(), strict=True)
        return cls(low, high, [HistogramBar(count, f"length:{first}-{first + span - 1}") for first, count in counts])


def _examples(episodes: Array) -> str:
    distinct = episodes[np.diff(episodes, prepend=-1) != 0]  # An episode's rows are neighbours.
    return "some:" + ",".join(map(str, spread(distinct, EXAMPLES)))


def spread(numbers: Array, wanted: int) -> list[int]:
    """Pick up to `wanted` of the numbers, evenly spaced and with both ends."""
    return [int(numbers[place]) for place in evenly_spaced(len(numbers), wanted)]


def sample_rows(dataset: Dataset, key: str, episodes: Array) -> tuple[Array, Array]:
    """Return a seeded sample of a feature's valid rows from some tables of `episodes`, and each `episode_index`."""
    files = dataset.files()
    tables = spread(np.unique(files.number[episodes]), MAX_FILES)
    total = dataset.lengths[np.isin(files.number, tables)].sum()
    validity = [name for name in [names.validity_column(key)] if name in dataset.features]
    random, samples, owners = np.random.default_rng(0), [], []
    for table in tables:
        try:
            block = dataset.block(table, [key, *validity])
        except DatasetError:  # The health checks name its episodes.
            continue
        columns = block.columns
        chosen = random.random(len(columns[key])) < MAX_ROWS / total
        for column in validity:
            chosen &= columns[column].ravel().astype(bool)
        samples.append(columns[key].reshape(len(chosen), -1)[chosen])
        owners.append(np.repeat(dataset.numbers[block.episodes], block.lengths)[chosen])
    if not samples:
        return np.empty((0, prod(dataset.features[key].shape))), np.empty(0, int)
    return np.concatenate(samples), np.concatenate(owners)
