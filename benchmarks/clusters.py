"""Time to fingerprint and to cluster generated episodes, with the accuracy on them.

    python -m benchmarks.clusters [--episodes 100000]

The episodes are synthetic: random walks that start alike, each filmed as a spot before three cameras in one of 100
scenes. One in twenty has a trimmed copy, and one in twenty a noisy copy whose state is in other units.
"""

import argparse
import json
import resource
import time

import numpy as np

from lerobot_port.health.matching import Identities, Identity, components, duplicate_pairs, scene_pairs
from lerobot_port.meaning.vectors import Semantics
from lerobot_port.measurements.fingerprints import LUMA_SIZE, fingerprint, key_steps

STEPS, SCENES, CAMERAS = 300, 100, 3


def generate(count):
    """Yield each episode's recording number, state, thumbnails and semantics."""
    rng = np.random.default_rng(0)
    backgrounds = rng.uniform(40, 140, (SCENES, CAMERAS, 1, 8, 8)).repeat(4, axis=3).repeat(4, axis=4)
    pixels = np.arange(LUMA_SIZE)
    homing = rng.normal(0, 0.01, (20, 7))
    for number in range(count):
        kind = number % 20
        if kind not in (1, 11):
            recording = number
            path = np.concatenate([homing, rng.normal(0, 0.02, (STEPS - 20, 7))]).cumsum(axis=0)
        state = path[50:220] if kind == 1 else path
        places = 16 + 14 * np.sin(5 * state[key_steps(state, len(state)), :6].T.reshape(CAMERAS, 2, -1, 1))
        across = np.exp(-((pixels - places) ** 2) / 18)
        lumas = backgrounds[recording % SCENES] + 100 * across[:, 0, :, :, None] * across[:, 1, :, None, :]
        if kind == 11:
            state, lumas = state * 1000, lumas + rng.normal(0, 2, lumas.shape)
        yield recording, state, dict(enumerate(lumas.astype(np.uint8))), Semantics(spec="mm" if kind == 11 else "m")


def pairs_within(labels):
    sizes = np.unique(labels, axis=0, return_counts=True)[1]
    return int((sizes * (sizes - 1) // 2).sum())


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--episodes", type=int, default=100_000)
    count = parser.parse_args().episodes

    truth, episodes, fingerprint_s = [], [], 0.0
    for recording, state, lumas, semantics in generate(count):
        start = time.perf_counter()
        episodes.append(Identity([fingerprint(state, state, lumas, semantics)], f"{len(episodes):064x}"))
        fingerprint_s += time.perf_counter() - start
        truth.append(recording)

    start = time.perf_counter()
    identities = Identities.of(episodes)
    labels = components(count, duplicate_pairs(identities).values())
    clustered = time.perf_counter()
    scenes = components(count, [scene_pairs(identities)])
    end = time.perf_counter()

    right = pairs_within(np.column_stack([truth, labels]))
    result = {
        "episodes": count,
        "fingerprint_ms_each": round(1000 * fingerprint_s / count, 3),
        "cluster_s": round(clustered - start, 2),
        "scenes_s": round(end - clustered, 2),
        "precision": round(right / pairs_within(labels), 4),
        "recall": round(right / pairs_within(truth), 4),
        "scenes": int(scenes.max() + 1),
        "peak_mb": resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // 1024,
    }
    print(json.dumps(result, indent=2))


if __name__ == "__main__":
    main()
