"""A result of a search."""

from functools import cached_property
from typing import Any

import numpy as np

from lerobot_port.episode import Array
from lerobot_port.redaction import is_url, without_logins
from lerobot_port.retrieval.frames import read_images
from lerobot_port.retrieval.windows import WINDOW_S, Moments, WindowedDataset

CLIP_FRAMES = 4 * WINDOW_S


class Match(dict[str, Any]):
    """Its keys are `dataset`, `episode`, `start`, `stop`, `score` and `task`. `stop` is the step after the last.

    `clip` and `actions` are read when they are first used, so thousands of matches take little memory.
    """

    def __init__(self, source: WindowedDataset, episode: int, start: int, steps: int, score: float) -> None:
        self._source, self._at, dataset = source, Moments(np.array([episode]), np.array([start])), source.dataset
        self.address = source.name  # Unlike `dataset`, it keeps the login of a URL.
        super().__init__(
            dataset=without_logins(source.name) if is_url(source.name) else source.name,
            episode=int(dataset.numbers[episode]),
            start=start,
            stop=min(start + steps, int(dataset.lengths[episode])),
            score=round(score, 4),
            task=dataset.tasks[source.tasks(self._at)[0]],
        )

    @cached_property
    def clip(self) -> Array | None:
        """16 frames, evenly spaced from `start` to `stop`, as uint8 (16, 3, height, width). None without video."""
        source, episode = self._source, int(self._at.episode[0])
        if source.camera[episode] < 0:
            return None
        camera = source.cameras[source.camera[episode]]
        steps = np.linspace(self["start"], self["stop"] - 1, CLIP_FRAMES).round().astype(np.int64)
        size = source.dataset.features[camera].image_size
        return next(read_images(source.dataset, camera, {episode: steps}, size))[1]

    @cached_property
    def actions(self) -> Array:
        """The action of every step from `start` to `stop`, as it is stored, in float32 of shape (steps, width)."""
        rows = self._source.values(self._at, np.arange(self["stop"] - self["start"]))
        return rows[0, :, : self._source.action_width]
