"""An index of windows' vectors, which ranks episodes by their likeness to examples."""

import os
import sys
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from lerobot_port.dataset.runs import run_starts, run_steps
from lerobot_port.episode import Array
from lerobot_port.files import atomic
from lerobot_port.progress import progress_bar
from lerobot_port.retrieval.encoders import library

EXACT_WINDOWS = 10_000
"""Up to this many windows are all compared. More are reduced to WIDTH numbers, and FAISS finds the candidates."""
WIDTH = 256
_CHUNK = 2048
_SAMPLE = 20_000
_PROBES = 12
_PROBING_WINDOWS = 6  # of each example


@dataclass(frozen=True, eq=False)
class Ranking:
    """Every window of the best episodes, in no order. An episode's best window has the episode's score."""

    rows: Array
    scores: Array


class VectorIndex:
    """`episodes` gives each window's episode, in ascending order. `vectors` returns the vectors of some rows."""

    def __init__(self, folder: Path, episodes: Array, vectors: Callable[[Array], Array]) -> None:
        if not (folder / "basis.npz").exists():
            _build(folder, len(episodes), vectors)
        with np.load(folder / "basis.npz") as stored:
            self._mean, self._basis = stored["mean"], stored["basis"]
        self._vectors = np.load(folder / "vectors.npy", "r")
        self._lists = library("faiss").read_index(str(folder / "lists.faiss")) if self._basis.size else None
        self._episodes, self._firsts, self._counts = np.unique(episodes, return_index=True, return_counts=True)
        self._owner = np.repeat(np.arange(len(self._counts)), self._counts)

    def rank(self, examples: Sequence[Array], top: int, without: Array | None = None) -> Ranking:
        """Return the `top` episodes. An example is the vectors of its windows.

        An episode's score is the mean, over an example's windows, of the best product with a window of its own.
        Of several examples, the one that it resembles most counts.
        """
        allowed = ~np.isin(self._episodes, [] if without is None else without)
        reduced = [own @ self._basis for own in examples] if self._lists else examples
        chosen = self._candidates(reduced, top, allowed)
        counts = self._counts[chosen]
        firsts = run_starts(counts)
        rows = np.repeat(self._firsts[chosen], counts) + run_steps(counts)
        if not len(rows):
            return Ranking(rows, np.zeros(0))
        gallery = self._vectors[rows]
        best: Array = np.full(len(chosen), -np.inf)
        scores: Array = np.zeros(len(rows))
        for whole, own in zip(examples, reduced, strict=True):
            products = own @ gallery.T + (whole @ self._mean)[:, None]
            means, peaks = np.maximum.reduceat(products, firsts, axis=1).mean(0), products.max(0)
            shifted = peaks + np.repeat(means - np.maximum.reduceat(peaks, firsts), counts)
            best, scores = np.maximum(best, means), np.where(np.repeat(means > best, counts), shifted, scores)
        kept = np.repeat(np.isin(np.arange(len(chosen)), np.argsort(-best, kind="stable")[:top]), counts)
        return Ranking(rows[kept], scores[kept])

    def _candidates(self, examples: Sequence[Array], top: int, allowed: Array) -> Array:
        wanted = 2 * top + 50
        if self._lists:
            spread = [own[np.unique(np.linspace(0, len(own) - 1, _PROBING_WINDOWS).astype(int))] for own in examples]
            queries = np.ascontiguousarray(np.concatenate(spread), np.float32)
            neighbours, self._lists.nprobe = max(100, 8 * wanted // len(queries)), _PROBES
            while neighbours < len(self._owner) // 4:
                rows = self._lists.search(queries, neighbours)[1]
                found = np.unique(self._owner[rows[rows >= 0]])
                if allowed[found].sum() >= wanted:
                    return np.asarray(found[allowed[found]])
                neighbours, self._lists.nprobe = 3 * neighbours, 2 * self._lists.nprobe
        return np.flatnonzero(allowed)


def new_array(path: Path, dtype: type, shape: tuple[int, ...]) -> Any:
    """Return a new .npy file as an array to fill."""
    array = np.lib.format.open_memmap(path, "w+", dtype, shape)  # type: ignore[no-untyped-call, unused-ignore]
    if sys.platform == "linux":  # Without its room set aside, a full disk would end the process with SIGBUS.
        with path.open("r+b") as file:
            os.posix_fallocate(file.fileno(), 0, path.stat().st_size)
    return array


def _build(folder: Path, count: int, vectors: Callable[[Array], Array]) -> None:
    """The vectors are stored less their mean, which changes no query's ranking and makes the lists even."""

    def chunks(rows: Array) -> list[Array]:
        return np.split(rows, range(_CHUNK, len(rows), _CHUNK))

    drawn = np.sort(np.random.default_rng(0).permutation(count)[:_SAMPLE])
    sample = np.concatenate([vectors(rows) for rows in chunks(drawn)])
    sample -= (mean := sample.mean(0))
    if count <= EXACT_WINDOWS:
        basis: Array = np.zeros(0)
        np.save(folder / "vectors.npy", sample)
    else:
        faiss = library("faiss")
        basis = np.ascontiguousarray(np.linalg.eigh(sample.T @ sample)[1][:, -WIDTH:])
        stored = new_array(folder / "vectors.npy", np.float32, (count, basis.shape[1]))
        lists = faiss.index_factory(basis.shape[1], f"IVF{int(count**0.5)},SQ8", faiss.METRIC_INNER_PRODUCT)
        lists.cp.min_points_per_centroid = 1  # or it prints a warning
        lists.train(sample @ basis)
        with progress_bar("Building the index", count, "windows") as bar:
            for rows in chunks(np.arange(count)):
                stored[rows] = reduced = (vectors(rows) - mean) @ basis
                lists.add(reduced)
                bar.update(len(rows))
        stored.flush()
        (folder / "lists.faiss").write_bytes(faiss.serialize_index(lists))  # Its own writer misses a full disk.
    with atomic(folder / "basis.npz") as draft, draft.open("wb") as file:
        np.savez(file, mean=mean, basis=basis)
