"""The statistics of a whole dataset, from the summaries of its tables."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np

from lerobot_port import names
from lerobot_port.dataset.columns import read_columns
from lerobot_port.dataset.finite import FiniteMoments
from lerobot_port.dataset.quantiles import Counts, Tally, select
from lerobot_port.dataset.receipts import FileHash
from lerobot_port.dataset.statistics import (
    black_shares,
    exact_statistics,
    interpolated,
    pixel_table,
    quantile_ranks,
    to_json,
)
from lerobot_port.episode import Array
from lerobot_port.files import Json
from lerobot_port.resources import default_workers
from lerobot_port.workers import run_tasks
from lerobot_port.writing.blueprint import Blueprint
from lerobot_port.writing.layout import FileGroup
from lerobot_port.writing.tables import TableSummary

_WIDEST_WITH_QUANTILES = 256
_VALUES_FOR_A_WORKER = 1 << 20
"""Fewer are sorted sooner than a worker starts."""


class Totals:
    """What is kept of the written files. Summaries are added in file order, so every run gives the same sums."""

    def __init__(self) -> None:
        self.files: dict[str, FileHash] = {}
        self.extremes: dict[str, list[Array]] = defaultdict(list)
        self.pixels: dict[str, Array] = {}
        self.moments: dict[str, FiniteMoments] = {}
        self.measured: list[Sequence[object]] = []

    def add(self, summary: TableSummary) -> None:
        for key, extremes in summary.extremes.items():
            self.extremes[key].append(extremes)
        for camera, shares in summary.pixels.items():
            self.pixels[camera] = self.pixels.get(camera, 0) + shares
        for key, moments in summary.moments.items():
            self.moments[key] = self.moments[key] + moments if key in self.moments else moments
        self.measured.append(summary.measured)

    def statistics(self, root: Path, groups: Sequence[FileGroup], blueprint: Blueprint, workers: int | None) -> Json:
        """Return the contents of meta/stats.json."""
        tables = [root / group.path(None) for group in groups]

        def exact(key: str) -> Json:
            validity = [name for name in [names.validity_column(key)] if name in blueprint.columns]
            return _ValidRows(tables, key, validity).statistics(self.moments[key], workers)

        stats = {}
        for key, shares in self.pixels.items():
            camera = blueprint.cameras[key]
            table = pixel_table(shares if shares.any() else black_shares(camera), camera)
            stats[key] = to_json(table[..., None, None], round(shares[0].sum()))
        stats |= {key: exact(key) for key in self.extremes if key in self.moments}
        rows = groups[-1].first_row + groups[-1].lengths.sum()
        for key, moments in self.moments.items():
            # A policy may normalise any observation or action by its quantiles.
            finite_vector = moments.counts.min() == rows and len(moments.counts) <= _WIDEST_WITH_QUANTILES
            if key in self.extremes:
                continue
            if key in blueprint.columns and blueprint.columns[key].dtype == "image":
                stats[key] = to_json(moments.table[..., None, None], int(rows))
            elif key in blueprint.columns and len(shape := blueprint.columns[key].shape) > 1 and moments.count:
                stats[key] = to_json(moments.table.reshape(-1, *shape), moments.count)
            elif key.startswith(("observation", names.ACTION)) and finite_vector:
                stats[key] = exact(key)
            elif moments.count:
                stats[key] = to_json(moments.table, moments.count)
        return stats


@dataclass(frozen=True)
class _ValidRows:
    tables: Sequence[Path]
    key: str
    validity: Sequence[str]  # the column that says which rows count, if there is one

    def batches(self, share: slice = slice(None)) -> Iterator[Array]:
        for path in self.tables[share]:
            columns = read_columns(path, [self.key, *self.validity])
            yield columns[self.key][columns[self.validity[0]]] if self.validity else columns[self.key]

    def statistics(self, moments: FiniteMoments, workers: int | None) -> Json:
        if not (worth := int(moments.counts.sum()) // _VALUES_FOR_A_WORKER):
            return exact_statistics(self.batches)
        shares = min(worth, len(self.tables), workers or default_workers())

        def over_shares(tally: Tally) -> Iterator[Counts]:
            tasks = (slice(first, None, shares) for first in range(shares))
            return (counts for _, counts in run_tasks(partial(self._count, tally), tasks, shares))

        ranks, weights = quantile_ranks(moments.count)
        neighbours = select(over_shares, ranks.ravel(), len(moments.counts)).reshape(*ranks.shape, -1)
        return to_json(np.concatenate([moments.table, interpolated(neighbours, weights)]), moments.count)

    def _count(self, tally: Tally, share: slice) -> Counts:
        return tally(self.batches(share))
