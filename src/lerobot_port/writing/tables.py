"""One data file: its rows, and what the metadata needs to know of them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import reduce
from itertools import groupby
from operator import add
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from lerobot_port import names
from lerobot_port.dataset import language
from lerobot_port.dataset.columns import holds_images, read_columns, rows_per_group, stored_column
from lerobot_port.dataset.finite import FiniteMoments
from lerobot_port.dataset.images import blank_depth, decode_image
from lerobot_port.dataset.records import StoredEpisode
from lerobot_port.dataset.runs import run_starts, run_steps
from lerobot_port.dataset.statistics import NAMES, black_shares, pixel_shares, pixel_table, statistics_table
from lerobot_port.episode import Array, Columns
from lerobot_port.files import atomic
from lerobot_port.meaning.vectors import Feature
from lerobot_port.spaces.mapping import map_rows
from lerobot_port.writing.blueprint import MAPPED, Blueprint, ColumnOrigin
from lerobot_port.writing.layout import FileGroup

_ROW_GROUP = 8192
_SAMPLED_IMAGES = 64
_AT_ONCE = 64  # episodes' histograms; more would not fit the processor's cache


@dataclass(frozen=True)
class TableSummary:
    episodes: Mapping[str, tuple[Array, Array]]  # by feature: statistics (episodes, 9, width), and counts
    extremes: Mapping[str, Array]  # of the action and state: min and max of valid rows, (episodes, 2, width)
    pixels: Mapping[str, Array]  # by camera: the shares of each level, summed over the frames
    moments: Mapping[str, FiniteMoments]  # of the numeric columns
    measured: Sequence[Any]  # by each probe


def write_table(path: Path, columns: Columns) -> None:
    table = pa.table({key: stored_column(key, rows) for key, rows in columns.items()})
    repetitive = [key for key, rows in columns.items() if rows.dtype.kind in "OUiu" and rows.size == len(rows)]
    with atomic(path) as draft:
        pq.write_table(
            table,
            draft,
            rows_per_group(table, _ROW_GROUP),
            use_dictionary=repetitive,
            write_statistics=["episode_index", "index"],
        )


def gather_rows(group: FileGroup, blueprint: Blueprint, tasks: Mapping[str, int]) -> Columns:
    """Return every column of the group's table."""
    stored = [key for key in blueprint.columns if not (blueprint.remap and key in MAPPED)]
    stored = [key for key in stored if not (blueprint.language_columns and key == language.PERSISTENT)]
    pieces = []
    for path, entries in groupby(group.entries, lambda entry: entry.table):
        origins = {key: blueprint.origins.get(path, {}).get(key, ColumnOrigin(key)) for key in stored}
        read = list(dict.fromkeys(origin.column for origin in origins.values() if origin.column))
        table = read_columns(path, read) if read else {}
        for entry in entries:
            own = entry.rows_of(table)
            piece = {
                key: own[origin.column] if origin.column else _filled(blueprint.columns[key], origin.value, entry)
                for key, origin in origins.items()
            }
            piece = language.with_cameras(piece, blueprint.new_camera_keys.get(path, {}))
            if blueprint.language_columns:
                record, phases = entry.record, piece.get(names.PHASE)
                text = language.persistent_text(record.tasks, record.instructions, phases, blueprint.fps)
                piece[language.PERSISTENT] = np.array([text] * record.length, object)
            pieces.append(piece | remapped(blueprint, entry, piece) if blueprint.remap else piece)
    columns = {
        key: np.concatenate([_shaped(piece[key], own) for piece in pieces]) for key, own in blueprint.columns.items()
    }

    records, lengths = [entry.record for entry in group.entries], group.lengths
    for camera in blueprint.partial_cameras:
        live = [camera in record.cameras for record in records]
        columns[names.validity_column(camera)] = np.repeat(live, lengths)
    columns[names.SOURCE_ID] = np.repeat([record.source_episode_id for record in records], lengths)
    columns[names.OUTCOME] = np.repeat(np.array([names.OUTCOME_CODES[r.outcome] for r in records], np.int8), lengths)
    rows = np.arange(lengths.sum())
    frame_index = run_steps(lengths)
    return columns | {
        "timestamp": (frame_index / blueprint.fps).astype(np.float32),
        "frame_index": frame_index,
        "episode_index": np.repeat(group.first_episode + np.arange(len(records)), lengths),
        "index": group.first_row + rows,
        "task_index": np.repeat(
            [tasks[task] for record in records for task in record.tasks],
            [count for record in records for count in record.task_rows],
        ),
    }


def _shaped(rows: Array, feature: Feature) -> Array:
    """Parts hold every row flat, also that of a matrix."""
    return rows.reshape(len(rows), *feature.shape) if len(feature.shape) > 1 and feature.dtype != "image" else rows


def _filled(feature: Feature, value: float, entry: StoredEpisode) -> Array:
    shape = (entry.record.length,) if feature.shape == (1,) else (entry.record.length, *feature.shape)
    if feature.dtype == "image":
        return np.array([blank_depth(feature)] * entry.record.length, object)
    is_text = feature.dtype in ("string", "language")
    return np.full(shape, "", object) if is_text else np.full(shape, value, feature.dtype)


def remapped(blueprint: Blueprint, entry: StoredEpisode, rows: Columns) -> dict[str, Array]:
    """Compute an episode's action, state and validity from its `source.*` columns. Raises BadEpisode."""
    assert blueprint.remap
    fields = {
        name: rows[field.stored_as(name)].reshape(entry.record.length, *field.shape)
        for name, field in blueprint.transform.fields.items()
        if not field.optional or rows[names.validity_column(field.optional)].all()
    }
    return map_rows(blueprint.remap, fields, entry.record.invalid_rows)


def summarise(group: FileGroup, blueprint: Blueprint, columns: Columns) -> TableSummary:
    lengths = group.lengths
    starts = run_starts(lengths)
    episodes, extremes, pixels = {}, {}, {}
    for key in (names.ACTION, names.STATE):
        if key in columns:
            rows = columns[key].reshape(lengths.sum(), -1)
            # An episode's own statistics are of all its rows, as LeRobot defines them and its checkers demand.
            episodes[key] = _episode_statistics(rows, starts, lengths), lengths
            real = np.where(columns.get(names.validity_column(key), np.ones(len(rows), bool))[:, None], rows, np.nan)
            extremes[key] = np.stack([np.fmin.reduceat(real, starts), np.fmax.reduceat(real, starts)], axis=1)
    for camera, feature in blueprint.cameras.items():
        records = (entry.record for entry in group.entries)
        live = {
            n: each.histograms[each.cameras.index(camera)] for n, each in enumerate(records) if camera in each.cameras
        }
        shares, counts = np.tile(black_shares(feature), (len(lengths), 1, 1)), np.zeros_like(lengths)
        if live:
            shares[[*live]], counts[[*live]] = pixel_shares(*live.values()), lengths[[*live]]
        tables = [pixel_table(shares[at : at + _AT_ONCE], feature) for at in range(0, len(shares), _AT_ONCE)]
        episodes[camera] = np.concatenate(tables, axis=1).swapaxes(0, 1), counts
        pixels[camera] = np.einsum("ecl,e->cl", shares, counts)
    # The probes know each field by its `source.*` name.
    fields = {
        names.source_column(name): columns[f.column] for name, f in blueprint.transform.fields.items() if f.column
    }
    measured = [probe.measure({**columns, **fields}, starts) for probe in blueprint.probes]
    return TableSummary(episodes, extremes, pixels, _moments(blueprint, columns), measured)


def _episode_statistics(rows: Array, starts: Array, lengths: Array) -> Array:
    """Return a table of statistics for each episode. Those of one length are measured side by side."""
    tables = np.empty((len(lengths), len(NAMES), rows.shape[1]))
    for length in np.unique(lengths):
        alike = np.flatnonzero(lengths == length)
        table = statistics_table(rows[starts[alike] + np.arange(length)[:, None]])
        tables[alike] = table.reshape(len(NAMES), len(alike), -1).swapaxes(0, 1)
    return tables


def _moments(blueprint: Blueprint, columns: Columns) -> dict[str, FiniteMoments]:
    fields = {field.stored_as(name): field for name, field in blueprint.transform.fields.items()}
    moments = {}
    for key, rows in columns.items():
        field = fields.get(key)
        validity = names.validity_column(field.optional if field and field.optional else key)
        real = rows[columns[validity]] if validity in blueprint.columns else rows
        if holds_images(real):
            sampled = real[:: -(-len(real) // _SAMPLED_IMAGES)]
            moments[key] = reduce(add, (FiniteMoments.of(decode_image(file, True).ravel()) for file in sampled))
        # LeRobot demands an image's shape of the statistics of any key with "image" in it.
        if "image" in key or rows.dtype.kind in "OU" or (field and field.bulky):
            continue
        if len(real):
            moments[key] = FiniteMoments.of(real)
    return moments
