"""The index against a plain loop over generated vectors."""

import numpy as np
import pytest

from lerobot_port.retrieval import vectors
from lerobot_port.retrieval.frames import frame_steps


def generated(seed, episodes):
    """Episodes of unequal lengths lie around 20 centres in 8 of 24 dimensions, away from the origin."""
    random = np.random.default_rng(seed)
    owners = np.repeat(np.arange(episodes) * 3, random.integers(1, 9, episodes))
    centres = random.normal(size=(20, 8))[random.integers(20, size=3 * episodes)]
    points = (centres[owners] + 0.3 * random.normal(size=(len(owners), 8))) @ random.normal(size=(8, 24)) + 2
    return owners, (points / np.linalg.norm(points, axis=1, keepdims=True)).astype(np.float32)


@pytest.mark.parametrize(("seed", "episodes", "top"), [(0, 5, 9), (1, 60, 7), (2, 1500, 10), (3, 1500, 1400)])
def test_the_best_episodes_and_scores_are_those_of_a_plain_loop(tmp_path, monkeypatch, seed, episodes, top):
    monkeypatch.setattr(vectors, "EXACT_WINDOWS", 1000)
    monkeypatch.setattr(vectors, "WIDTH", 12)
    owners, points = generated(seed, episodes)
    vectors.VectorIndex(tmp_path, owners, points.__getitem__)
    assert (tmp_path / "lists.faiss").exists() == (episodes > 1000)
    examples = [points[owners == 0], points[owners == 3]]
    ranking = vectors.VectorIndex(tmp_path, owners, None).rank(examples, top, without=np.array([0, 3]))

    scores = {n: max((own @ points[owners == n].T).max(1).mean() for own in examples) for n in {*owners} - {0, 3}}
    found = {n: ranking.scores[owners[ranking.rows] == n].max() for n in {*owners[ranking.rows]}}
    assert sorted(found.values()) == pytest.approx(sorted(scores.values())[-top:], abs=1e-4)
    assert found == pytest.approx({n: scores[n] for n in found}, abs=1e-4)


@pytest.mark.parametrize(
    ("length", "period", "steps"),
    [(1, 10, [0]), (11, 10, [0, 10]), (13, 10, [0, 10, 12]), (9, 2.5, [0, 2, 5, 7, 8]), (3, 0.75, [0, 0, 1, 2])],
)
def test_frames_are_evenly_spaced_and_include_the_last(length, period, steps):
    assert frame_steps(length, period).tolist() == steps
