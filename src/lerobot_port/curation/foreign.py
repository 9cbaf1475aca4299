"""Fingerprinting a LeRobot dataset that has no fingerprints, from its tables and a few frames of each episode."""

import io
from collections.abc import Iterator, Sequence
from functools import partial
from math import prod

import av
import numpy as np
import pyarrow as pa

from lerobot_port import names
from lerobot_port.dataset.images import has_one_channel
from lerobot_port.dataset.reader import Dataset
from lerobot_port.episode import Array
from lerobot_port.errors import RESTORE, DatasetError
from lerobot_port.health.matching import Identity
from lerobot_port.meaning.vectors import Feature
from lerobot_port.measurements.fingerprints import fingerprint, key_steps, trajectory_fingerprint
from lerobot_port.progress import progress_bar
from lerobot_port.video.decode import PIXEL_FORMAT
from lerobot_port.video.packets import Footage
from lerobot_port.video.sampling import PixelSampler
from lerobot_port.workers import advance, run_tasks

_STATES = (names.STATE, "state")  # The second is openpi's name.


def compute_identities(dataset: Dataset, workers: int | None) -> list[Identity]:
    """Identify each episode by those of its files that are present."""
    work = partial(_identify, dataset, [key for key, each in dataset.features.items() if _may_be_state(key, each)])
    with progress_bar("Fingerprinting", len(dataset), "episodes") as bar:
        tables = run_tasks(work, range(len(dataset.files().paths)), workers, bar.update)
        found = {episode: identity for _, own in tables for episode, identity in own.items()}
    return [found[episode] for episode in range(len(dataset))]


def _may_be_state(key: str, feature: Feature) -> bool:
    """Another converter may have taken any vector for the state, but no single value, depth map or embedding."""
    vector = key.startswith(("observation.", "source.")) and 2 < prod(feature.shape) <= 64
    return "float" in feature.dtype and (vector or key in (*_STATES, names.ACTION))


def _identify(dataset: Dataset, vectors: Sequence[str], number: int) -> dict[int, Identity]:
    """Identify the episodes of one table."""
    episodes, path = dataset.files().episodes[number], dataset.files().paths[number]
    embedded = [
        key for key, feature in dataset.features.items() if feature.dtype == "image" and not has_one_channel(feature)
    ]
    columns = dataset.block(number, vectors).columns if dataset.has_file(path) else {}
    images = dataset.table(number, embedded) if embedded and dataset.has_file(path) else pa.table({})
    identities, lengths = {}, dataset.lengths[episodes]
    for episode, length, stop in zip(episodes.tolist(), lengths.tolist(), np.cumsum(lengths).tolist(), strict=True):
        advance()
        if not length:
            identities[episode] = Identity([])
            continue
        start, steps = stop - length, key_steps(None, length)
        frames = {
            camera: Footage.of(dataset.clip(camera, episode), dataset.info.fps).decoded(steps)
            for camera in dataset.cameras
            if dataset.has_file(dataset.files(camera).path(episode))
        }
        for key in images.column_names:
            frames[key] = _decode_images(dataset.location / path, images[key].take(np.add(start, steps)))
        rows = {key: column[start:stop] for key, column in columns.items()}
        observed = sorted(key for key in rows if key.startswith("observation."))
        state = next((rows.pop(key) for key in (*_STATES, *observed) if key in rows), None)
        # Without that column a converter may have gone by the action, which then keeps a fingerprint of its own.
        action = rows.pop(names.ACTION, None) if names.STATE in columns else rows.get(names.ACTION)
        lumas = {key: lumas_of(list(own)) for key, own in frames.items()}
        main = fingerprint(state, action, lumas, dataset.semantics(names.STATE))
        identities[episode] = Identity([main, *map(trajectory_fingerprint, rows.values())])
    return identities


def _decode_images(table: object, images: pa.ChunkedArray) -> Iterator[av.VideoFrame]:
    """LeRobot's `image` features are PNG files inside the table."""
    for image in images.to_pylist():
        try:
            with av.open(io.BytesIO(image["bytes"]), "r", format="image2pipe") as container:
                yield next(container.decode(video=0))
        except (av.FFmpegError, StopIteration, TypeError) as error:
            raise DatasetError(f"Cannot decode an image in {table}.", RESTORE) from error


def lumas_of(frames: Sequence[av.VideoFrame]) -> Array:
    """Return the thumbnails that a conversion would have made."""
    sampler = PixelSampler(len(frames), 1, range(len(frames)))
    for step, frame in enumerate(frames):
        sampler.show(step, frame.reformat(format=PIXEL_FORMAT))
    return sampler.thumbnails()
