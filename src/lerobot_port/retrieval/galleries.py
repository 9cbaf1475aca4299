"""The windows that one index holds, and their ranking as matches."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from lerobot_port.dataset.cache import cache_folder
from lerobot_port.episode import Array
from lerobot_port.files import atomic, file_sha256, json_sha256
from lerobot_port.retrieval.vectors import VectorIndex
from lerobot_port.retrieval.windows import WEIGHTS, Aspects, Moments, WindowedDataset

if TYPE_CHECKING:
    from lerobot_port.retrieval.heads import PredictiveHeads

_LACKING = 0.25


@dataclass(frozen=True, eq=False)
class ScoredSpans:
    source: WindowedDataset
    at: Moments
    steps: Array
    scores: Array


def content_key(source: WindowedDataset, episodes: Array) -> str:
    """Encode these episodes, and return a hash of all that their vectors depend on."""
    parts, settings = source.encode(episodes), source.settings
    models = [parts and settings.images.id, bool(source.worded[episodes].any()) and settings.texts.id]
    return json_sha256([source.key, episodes.tolist(), parts, models, settings.frame_rate])


def alike_groups(source: WindowedDataset) -> Iterator[Array]:
    """Divide the episodes by whether they have instructions and video, so that each is judged by what it has."""
    kinds = (2 * source.worded + (source.camera >= 0))[source.episodes]
    return (source.episodes[kinds == kind] for kind in np.unique(kinds))


class Gallery:
    """Windows of some episodes of a dataset. `shift` is the steps from a window's moment to its first step."""

    def __init__(
        self, source: WindowedDataset, episodes: Array, key: object, vectors: Callable[[Moments], Array], shift: int = 0
    ) -> None:
        self.source, self._at, self._shift = source, source.windows(episodes), shift
        with cache_folder("search-index", [content_key(source, episodes), key]) as folder:
            self._index = VectorIndex(folder, self._at.episode, lambda rows: vectors(self._at[rows]))

    def rank(self, examples: Sequence[Array], top: int, without: Array | None) -> ScoredSpans:
        ranking = self._index.rank(examples, top, without)
        at = self._at[ranking.rows]
        starts = Moments(at.episode, np.minimum(at.step + self._shift, self.source.dataset.lengths[at.episode] - 1))
        return ScoredSpans(self.source, starts, np.full(len(at), self.source.horizon), ranking.scores)


class FrozenGallery(Gallery):
    """A window's vector is its aspects, end to end."""

    def __init__(self, source: WindowedDataset, episodes: Array) -> None:
        source.encode(episodes)
        first = source.aspects(source.windows(episodes[:1]))
        self.widths = {name: first[name].shape[1] for name in WEIGHTS if name in first}
        super().__init__(source, episodes, self.widths, self._vectors)

    def _vectors(self, at: Moments) -> Array:
        aspects = self.source.aspects(at)
        return np.hstack([aspects[name] for name in self.widths] or [np.zeros((len(at), 1), np.float32)])

    def query(self, aspects: Aspects) -> Array | None:
        """Return vectors whose product with a window's is the weighted mean cosine of the aspects that both have.

        One that only the query has counts a little against, or the less a window had, the more easily it would win.
        """
        asked = {name for name, vectors in aspects.items() if vectors.any()}
        if not (shared := {name: WEIGHTS[name] for name in self.widths if name in asked}):
            return None
        asked |= {"motion", "episode"} if "pace" in asked else set()
        lacking = sum(WEIGHTS[name] for name in asked - {*shared})
        count, total = len(aspects[next(iter(shared))]), sum(shared.values()) + _LACKING * lacking
        blocks = [
            aspects[name] * (shared[name] / total) if name in shared else np.zeros((count, width))
            for name, width in self.widths.items()
        ]
        return np.hstack(blocks, dtype=np.float32)


def future_galleries(sources: Sequence[WindowedDataset]) -> tuple["PredictiveHeads", list[Gallery]]:
    """Train the heads on these sources unless they are cached, and index each source's futures."""
    from lerobot_port.retrieval.heads import PredictiveHeads, inputs_at, train_heads

    key = [content_key(source, source.episodes) for source in sources]
    with cache_folder("search-heads", key) as folder:
        if not (path := folder / "heads.npz").exists():
            arrays = train_heads(sources, [source.episodes for source in sources]).arrays()
            with atomic(path) as draft, draft.open("wb") as file:
                np.savez(file, **arrays)  # type: ignore[arg-type, unused-ignore]
        with np.load(path) as stored:
            heads, trained = PredictiveHeads.restore(sources, stored), file_sha256(path)

    def gallery(number: int, source: WindowedDataset) -> Gallery:
        def futures(at: Moments) -> Array:
            return heads.embed(inputs_at(source, at), number, len(at), future=True)

        return Gallery(source, source.episodes, [trained, number], futures, shift=1)

    return heads, [gallery(number, source) for number, source in enumerate(sources)]
