"""Finding and grouping similar episodes by sorting, so that the work grows as n log n however similar they all are.

Pairs are int arrays of shape (n, 2). A group of similar episodes is connected by them; not every pair is listed.
"""

from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from lerobot_port.episode import Array
from lerobot_port.errors import DatasetError
from lerobot_port.measurements.fingerprints import HEAD, SKETCH_SIZE, VERSION, VIEW, WIDEST

_NEIGHBOURS = 4  # how many followers in a sorted order each entry is compared with
_LEAST_SHARED = 5  # shingles
_MOST_MISSED = 0.125  # of the shared shingles
_MOTION_BITS = 26  # of 256, which is a correlation of 0.95
_SCENE_BITS = 24  # of 128
_OUTLINE_TOLERANCE = 0.05  # of the state's spread
_SAME_RANGE = 3.0  # spreads between the outlines of two states of one width that hold the same quantities
_SAME_RANGE_ANY_WIDTH = 1.0  # the same, where a width is not known
_SAME_SCALE = 2.0  # the ratio of their spreads
_BATCH = 4096


@dataclass(frozen=True)
class Identity:
    """It identifies one episode. What its dataset does not record is None."""

    fingerprints: Sequence[bytes]  # There are several if it is not known which column holds the source's state.
    source_sha256: str | None = None
    capture: str | None = None
    scene: str | None = None


@dataclass(frozen=True)
class Identities:
    """It holds all that identifies a list of episodes, as arrays that can be compared in bulk."""

    episodes: Sequence[Identity]
    heads: Array  # of dtype HEAD
    head_episodes: Array  # the episode of each head
    views: Array  # of dtype VIEW
    view_heads: Array  # the head of each view

    @classmethod
    def of(cls, episodes: Iterable[Identity]) -> "Identities":
        listed = list(episodes)
        prints = [data for episode in listed for data in episode.fingerprints]
        sizes = np.array([len(data) - HEAD.itemsize for data in prints], np.int64)
        if (sizes < 0).any() or (sizes % VIEW.itemsize).any() or any(data[0] != VERSION for data in prints):
            raise DatasetError(
                f"receipts/episodes.parquet holds a fingerprint that is not of version {VERSION}.",
                "Upgrade lerobot-port, or run `lerobot-port verify` to see whether the file was altered.",
            )
        return cls(
            listed,
            np.frombuffer(b"".join(data[: HEAD.itemsize] for data in prints), HEAD),
            np.repeat(np.arange(len(listed)), [len(episode.fingerprints) for episode in listed]),
            np.frombuffer(b"".join(data[HEAD.itemsize :] for data in prints), VIEW),
            np.repeat(np.arange(len(prints)), sizes // VIEW.itemsize),
        )

    def __len__(self) -> int:
        return len(self.episodes)


def duplicate_pairs(identities: Identities) -> dict[str, Array]:
    """Return the pairs of episodes that are, or are cut from, one recording, by the evidence for it."""
    episodes, heads, owners = identities.episodes, identities.heads, identities.head_episodes
    views = _near(identities.views["motion"], _MOTION_BITS)
    scenes = identities.views["scene"][views]
    images = identities.view_heads[views[_bits_apart(scenes[:, 0], scenes[:, 1]) <= _SCENE_BITS]]
    return {
        "source_bytes": equal_pairs(episode.source_sha256 for episode in episodes),
        "content": owners[equal_pairs(heads["content"].tolist())],
        "capture": equal_pairs(episode.capture for episode in episodes),
        "trajectory": owners[_overlapping(heads)],
        "pictures": owners[images[~_moved_differently(heads[images[:, 0]], heads[images[:, 1]])]],
    }


def comparable(identities: Identities) -> Array:
    """Return whether each episode's state and video move enough to recognise a copy, in shape (episodes, 2)."""
    moving = np.zeros((len(identities), 2), bool)
    moving[identities.head_episodes[np.count_nonzero(identities.heads["sketch"], axis=1) >= _LEAST_SHARED], 0] = True
    moving[identities.head_episodes[identities.view_heads[identities.views["motion"].any(axis=1)]], 1] = True
    return moving


def scene_pairs(identities: Identities) -> Array:
    """Return the pairs of episodes that their source puts in one scene, or that begin with similar frames."""
    similar = identities.head_episodes[identities.view_heads[_near(identities.views["scene"], _SCENE_BITS)]]
    return np.concatenate([similar, equal_pairs(episode.scene for episode in identities.episodes)])


def components(count: int, pairs: Iterable[Array]) -> Array:
    """Return the connected component of each of `count` episodes."""
    a, b = np.concatenate(list(pairs)).T
    if (a == b).all():  # Importing SciPy would take an eighth of a small merge.
        return np.arange(count)
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    graph = coo_array((np.ones(len(a), bool), (a, b)), shape=(count, count))
    return np.asarray(connected_components(graph, directed=False)[1])


def on_both_sides(labels: Array, first: int) -> Array:
    """Return whether each episode's cluster has members both among the `first` episodes and among the rest."""
    return np.isin(labels, np.intersect1d(labels[:first], labels[first:]))


def equal_pairs(keys: Iterable[Hashable]) -> Array:
    """Pair each key's position with that of the first equal key. An empty key matches nothing."""
    first: dict[Hashable, int] = {}
    pairs = [(earlier, n) for n, key in enumerate(keys) if key and (earlier := first.setdefault(key, n)) != n]
    return np.array(pairs, np.int64).reshape(-1, 2)


def _near(hashes: Array, most_bits: int) -> Array:
    """Return the pairs of rows of uint64 words that differ in few bits. Rows of zeros match nothing.

    Near rows agree on some stretch of their bits, and so are neighbours when sorted from that stretch on.
    """
    rows = np.flatnonzero(hashes.any(axis=1))
    words = np.ascontiguousarray(hashes[rows])
    found: Array = np.empty(0, np.int64)
    for start in range(words.shape[1] * 8):
        order = np.argsort(np.roll(words.view(np.uint8), -start, axis=1).view(">u8")[:, 0].astype(np.uint64))
        ranked, codes = words[order], [found]
        for gap in range(1, _NEIGHBOURS + 1):
            close = np.flatnonzero(_bits_apart(ranked[gap:], ranked[:-gap]) <= most_bits)
            codes.append(_code(order[close], order[close + gap]))
        found = np.unique(np.concatenate(codes))
    return np.asarray(rows[_decode(found)])


def _bits_apart(a: Array, b: Array) -> Array:
    return np.asarray(np.bitwise_count(a ^ b).sum(axis=1))


def _overlapping(heads: Array) -> Array:
    """Return the pairs of heads whose sketches show one trajectory."""
    rows, places = np.nonzero(heads["sketch"])
    entries = np.sort(heads["sketch"][rows, places].astype(np.uint64) << 32 | rows.astype(np.uint64))
    shingles, rows = entries >> 32, (entries & 0xFFFFFFFF).astype(np.int64)
    codes = []
    for gap in range(1, _NEIGHBOURS + 1):
        same = np.flatnonzero(shingles[gap:] == shingles[:-gap])
        codes.append(_code(rows[same], rows[same + gap]))
    ranked = np.sort(np.concatenate(codes))
    pairs = _decode(np.unique(ranked[1:][ranked[1:] == ranked[:-1]]))  # one shingle in common is chance
    batches = np.array_split(pairs, len(pairs) // _BATCH + 1)
    return np.concatenate([batch[_aligned(heads[batch[:, 0]], heads[batch[:, 1]])] for batch in batches])


def _aligned(a: Array, b: Array) -> Array:
    """Return whether two sketches agree wherever both episodes have steps.

    Before, within and after the stretch that they share, only one of two copies can have shingles that the other
    lacks. Two attempts that share a scripted start, or a scripted dimension, both have some.
    """
    ceiling = np.minimum(a["ceiling"], b["ceiling"])[:, None]
    equal = a["sketch"][:, :, None] == b["sketch"][:, None, :]
    places = np.arange(SKETCH_SIZE)
    misses = []
    for sketch, found in ((a["sketch"], equal.any(axis=2)), (b["sketch"], equal.any(axis=1))):
        comparable = (sketch > 0) & (sketch <= ceiling)
        shared, missed = comparable & found, comparable & ~found
        before = places < shared.argmax(axis=1)[:, None]
        after = places >= SKETCH_SIZE - shared[:, ::-1].argmax(axis=1)[:, None]
        misses.append([(missed & stretch).sum(axis=1) for stretch in (before, ~before & ~after, after)])
    count = shared.sum(axis=1)
    return np.asarray((count >= _LEAST_SHARED) & (np.min(misses, axis=0).sum(axis=0) <= _MOST_MISSED * count))


def _moved_differently(a: Array, b: Array) -> Array:
    """Return whether two states of the same quantities took different paths, which outweighs similar images.

    Where no equal meaning is stated, the numbers tell: attempts that look similar lie in one range and share no values.
    A copy in other units or another space lies elsewhere, and one with some dimensions changed shares the rest.
    """
    distance = np.abs(a["outline"] - b["outline"]).mean(axis=1)
    small, large = np.minimum(a["spread"], b["spread"]), np.maximum(a["spread"], b["spread"])
    equal, widths = a["layout"] == b["layout"], (a["layout"] < WIDEST) & (b["layout"] < WIDEST)
    near = distance <= np.where(widths, _SAME_RANGE * equal, _SAME_RANGE_ANY_WIDTH) * large
    shingles = np.sort(np.hstack([a["sketch"], b["sketch"]]), axis=1)
    shared = ((shingles[:, 1:] == shingles[:, :-1]) & (shingles[:, 1:] > 0)).sum(axis=1)
    comparable = (equal & ~widths) | (near & (large <= _SAME_SCALE * small) & (shared < _LEAST_SHARED))
    return np.asarray(comparable & (distance > _OUTLINE_TOLERANCE * a["spread"]))


def _code(a: Array, b: Array) -> Array:
    """Return one int64 for each unordered pair, which sorts far quicker than rows do."""
    return np.asarray(np.minimum(a, b) << 32 | np.maximum(a, b))


def _decode(codes: Array) -> Array:
    return np.stack([codes >> 32, codes & 0xFFFFFFFF], axis=1)
