"""Overlap short of a leak: the same scenes, or the same instructions. It is reported, and fails no command."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace

import numpy as np

from lerobot_port.advice import first_line
from lerobot_port.curation.clusters import Collection
from lerobot_port.curation.report import WeakerOverlap
from lerobot_port.dataset.selection import plain_wording
from lerobot_port.episode import Array
from lerobot_port.errors import OptionError
from lerobot_port.health.matching import Identities, components, on_both_sides, scene_pairs
from lerobot_port.status import Status

TextEncoder = Callable[[list[str]], Array]
"""It turns n texts into their embeddings, of shape (n, width)."""

PARAPHRASE_COSINE = 0.8
_BATCH = 1024
_EXAMPLES = 20


def shared_scenes(a: Collection, b: Collection, identities: Identities) -> WeakerOverlap:
    """`identities` holds the episodes of `a`, then those of `b`."""
    shared = on_both_sides(components(len(identities), [scene_pairs(identities)]), len(a))
    seen = identities.head_episodes[identities.view_heads[identities.views["scene"].any(axis=1)]]
    named = [any(identity.scene for identity in side.identities) for side in (a, b)]
    if not (all(named) or ((seen < len(a)).any() and (seen >= len(a)).any())):
        return WeakerOverlap(Status.MISSING, "A dataset has neither images nor names of scenes to compare.")
    return _finding([int(side.sum()) for side in np.split(shared, [len(a)])], "a scene")


def shared_instructions(a: Collection, b: Collection, encode: TextEncoder | None) -> dict[str, WeakerOverlap]:
    episodes = [[wordings(texts) for texts in side.instructions] for side in (a, b)]
    first, second = (set().union(*side) for side in episodes)
    if not (first and second):
        missing = WeakerOverlap(Status.MISSING, "A dataset has no instructions.")
        return {"instructions": missing, "paraphrases": missing}
    common = first & second
    counts = [sum(not common.isdisjoint(texts) for texts in side) for side in episodes]
    found = {"instructions": replace(_finding(counts, "an instruction"), examples=sorted(common)[:_EXAMPLES])}
    if encode is None:
        return found | {"paraphrases": WeakerOverlap(Status.NOT_EXERCISED, "No --text-model was given.")}
    pairs = [pair for pair in _paraphrases(sorted(first), sorted(second), encode) if pair[0] != pair[1]]
    reworded = [{pair[side] for pair in pairs} - common for side in (0, 1)]
    counts = [sum(not own.isdisjoint(texts) for texts in side) for own, side in zip(reworded, episodes, strict=True)]
    finding = _finding(counts, "an instruction in other words")
    return found | {"paraphrases": replace(finding, examples=pairs[:_EXAMPLES])}


def _finding(counts: list[int], what: str) -> WeakerOverlap:
    if not any(counts):
        return WeakerOverlap(Status.PASS, f"No episodes share {what}.", counts)
    reason = f"{counts[0]:,} and {counts[1]:,} episodes share {what} with the other dataset."
    return WeakerOverlap(Status.FAIL, reason, counts)


def wordings(texts: Iterable[str]) -> set[str]:
    return set(map(plain_wording, texts)) - {""}


def load_encoder(model: str) -> TextEncoder:
    """Load a sentence-transformers model, by its name on the Hub or its folder."""
    try:
        from sentence_transformers import SentenceTransformer
    except ImportError as error:
        raise OptionError(
            f"--text-model needs sentence-transformers: {error}.",
            'Run `pip install ".[text]"` in the clone of lerobot-port.',
        ) from error
    from lerobot_port.remote.hub_client import prepare_hub_client

    prepare_hub_client()
    try:
        encoder: TextEncoder = SentenceTransformer(model, trust_remote_code=False).encode
    except (OSError, ValueError) as error:
        raise OptionError(
            f"Cannot load the text model {model}: {first_line(error)}",
            "Give a folder, or a name on the Hub such as sentence-transformers/all-MiniLM-L6-v2.",
        ) from error
    return encoder


def _paraphrases(a: Sequence[str], b: Sequence[str], encode: TextEncoder) -> list[tuple[str, str, float]]:
    """Pair each text with the most similar of the other list, if their cosine is high. The closest come first."""
    vectors = np.asarray(encode([*a, *b]), np.float32)
    vectors = vectors / np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1e-12)
    first, second = vectors[: len(a)], vectors[len(a) :]
    found = {(a[row], b[other]): cosine for row, other, cosine in _most_similar(first, second)}
    found |= {(a[other], b[row]): cosine for row, other, cosine in _most_similar(second, first)}
    return sorted(((*texts, cosine) for texts, cosine in found.items()), key=lambda pair: -pair[2])


def _most_similar(rows: Array, others: Array) -> Iterable[tuple[int, int, float]]:
    for start in range(0, len(rows), _BATCH):
        cosines = rows[start : start + _BATCH] @ others.T
        best, highest = cosines.argmax(axis=1), cosines.max(axis=1)
        for row in np.flatnonzero(highest >= PARAPHRASE_COSINE):
            yield start + int(row), int(best[row]), round(float(highest[row]), 3)
