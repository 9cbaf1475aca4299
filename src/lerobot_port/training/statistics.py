"""The statistics of the numbers that a plan's samples hold."""

from collections.abc import Iterator, Mapping
from functools import partial, reduce
from operator import add

import numpy as np

from lerobot_port.dataset.finite import FiniteMoments
from lerobot_port.dataset.images import has_one_channel
from lerobot_port.dataset.runs import evenly_spaced
from lerobot_port.dataset.statistics import pixel_levels, pixel_table, to_json
from lerobot_port.dataset.trusted import Statistics, column_statistics, row_statistics
from lerobot_port.dataset.versions import table_versions
from lerobot_port.episode import Array
from lerobot_port.files import Json
from lerobot_port.meaning.vectors import Feature
from lerobot_port.names import ACTION, validity_column
from lerobot_port.training.actions import ActionReader
from lerobot_port.training.images import table_frames, video_frames
from lerobot_port.training.plan import LoadPlan
from lerobot_port.training.tables import as_float32
from lerobot_port.training.videos import StreamedVideo

MAX_CHUNK_ROWS = 4_000_000
"""Relative chunks are horizon times as many as rows. Past this many, anchors are thinned evenly."""
_ROWS_AT_ONCE = 200_000
_SAMPLED_EPISODES, _SAMPLED_FRAMES = 64, 256


def normalizable(features: Mapping[str, Feature]) -> list[str]:
    floats = (key for key, feature in features.items() if feature.dtype.startswith("float"))
    return [key for key in floats if key == ACTION or key.startswith("observation.")]


def sample_statistics(plan: LoadPlan, key: str) -> Statistics:
    """Measure the valid rows of the plan's episodes, with actions composed or relative if its samples are."""
    dataset, window, reader = plan.dataset, plan.window, plan.actions
    if key != ACTION or not reader or not (reader.composer or reader.chunk):
        return column_statistics(dataset, key, plan.episodes, float32=True)
    offsets = window.offsets[ACTION] if reader.chunk else np.zeros(1, np.int64)
    shaping = [window.span, window.frame, reader.origin, offsets.tolist(), dataset.info.document["features"]]
    tables = table_versions(dataset, plan.episodes)
    identity = tables and [shaping, plan.episodes.tolist(), dataset.lengths.tolist(), tables]
    return row_statistics(partial(_changed_actions, plan, reader, offsets), f"{key} of {dataset}", identity)


def image_statistics(plan: LoadPlan, camera: str) -> Json:
    """Measure frames spread evenly over the plan's episodes, since meta/stats.json may describe other video."""
    dataset, episodes = plan.dataset, plan.episodes
    if (validity := validity_column(camera)) in dataset.features:
        rows = dataset.episode_columns([validity], episodes.tolist())
        episodes = np.sort([episode for episode, columns in rows if columns[validity][-1]] or episodes)
    episodes = episodes[evenly_spaced(len(episodes), _SAMPLED_EPISODES)]
    feature, count = dataset.features[camera], int(dataset.lengths[plan.episodes].sum())
    samples = _sampled_frames(plan, camera, episodes.tolist())
    if has_one_channel(feature):
        moments = reduce(add, (FiniteMoments.of(frames.ravel()) for _, frames in samples))
        return to_json(moments.table[..., None, None], count)
    levels = sum(pixel_levels(np.moveaxis(frames, 1, -1)) * dataset.lengths[episode] for episode, frames in samples)
    return to_json(pixel_table(np.asarray(levels))[..., None, None], count)


def _sampled_frames(plan: LoadPlan, camera: str, episodes: list[int]) -> Iterator[tuple[int, Array]]:
    dataset, size = plan.dataset, plan.dataset.features[camera].image_size
    steps = {n: evenly_spaced(int(dataset.lengths[n]), _SAMPLED_FRAMES // len(episodes)) for n in episodes}
    if camera in dataset.cameras:
        video = StreamedVideo(dataset, camera)
        for episode in episodes:
            yield episode, video_frames(plan, camera, video.footage(episode), steps[episode], size)
    else:
        for episode, columns in dataset.episode_columns([camera], episodes):
            yield episode, table_frames(plan, camera, columns[camera][steps[episode]], size)


def _changed_actions(plan: LoadPlan, reader: ActionReader, offsets: Array) -> Iterator[Array]:
    steps = int(plan.dataset.lengths[plan.episodes].sum()) * len(offsets)
    thinning = -(-steps // MAX_CHUNK_ROWS) if reader.chunk else 1
    for block in map(as_float32, plan.dataset.blocks([*reader.keys, *plan.validity], plan.episodes)):
        chosen = block.rows_among(plan.episodes)
        chosen &= reader.real(block.columns, np.arange(len(chosen)), block.stops)
        every = np.flatnonzero(chosen)[::thinning]
        at_once = max(_ROWS_AT_ONCE // (len(offsets) * reader.span), 1)
        for start in range(0, len(every), at_once):
            anchors = every[start : start + at_once]
            rows, stops = anchors[:, None] + offsets, block.stops[anchors, None]
            actions = reader.read(block.columns, anchors, np.minimum(rows, stops - 1), stops)
            yield actions[reader.real(block.columns, rows, stops)]
