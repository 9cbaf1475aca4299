"""Small episodes and frames are measured together. Each must come out as it does alone."""

import av
import numpy as np
import pytest

from lerobot_port.measurements.fingerprints import Content, fingerprint, fingerprints, key_steps
from lerobot_port.video import sampling


def test_a_fingerprint_does_not_depend_on_its_neighbours():
    rng, episodes = np.random.default_rng(0), []
    for length in rng.choice([1, 2, 5, 40], 80).tolist():
        state, action = ([None, np.zeros((length, 3)), rng.normal(size=(length, 3))][n] for n in rng.integers(0, 3, 2))
        shape = (len(key_steps(None, length)), 32, 32)
        lumas = {str(camera): rng.integers(0, 255, shape, np.uint8) for camera in range(rng.integers(3))}
        episodes.append(Content(state, action, lumas))
    assert fingerprints(episodes, None) == [fingerprint(*episode, None) for episode in episodes]
    assert fingerprints([], None) == []


@pytest.mark.parametrize(("height", "width", "length"), [(64, 64, 5), (2, 6, 1), (90, 122, 130)])
def test_small_frames_give_the_samples_that_large_ones_would(monkeypatch, height, width, length):
    pixels = np.random.default_rng(0).integers(0, 255, (length, height, width, 3), np.uint8)
    frames = [av.VideoFrame.from_ndarray(each, "rgb24").reformat(format="yuv420p") for each in pixels]

    def sampled():
        sampler = sampling.PixelSampler(length, height * width, key_steps(None, length))
        for step, frame in enumerate(frames):
            sampler.show(step, frame)
        return sampler.histogram(), sampler.thumbnails().tobytes()

    together = sampled()
    monkeypatch.setattr(sampling, "_HELD_PIXELS", 0)
    assert together == sampled()
