"""One work unit, from the source to a draft of its part: read, check, encode, map.

Small episodes are held back after encoding and then finished together, which costs much less than one by one.
"""

import json
import shutil
import signal
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, closing
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path

import numpy as np

from lerobot_port import names
from lerobot_port.conversion.checks import all_finite, source_columns, task_runs
from lerobot_port.conversion.options import OUTCOMES
from lerobot_port.conversion.parts import PartWriter
from lerobot_port.conversion.plan import ConversionPlan
from lerobot_port.conversion.segments import segment, segment_spans
from lerobot_port.conversion.units import Unit
from lerobot_port.dataset import language
from lerobot_port.dataset.columns import object_bytes
from lerobot_port.dataset.flags import BLACK_CAMERAS
from lerobot_port.dataset.receipts import QuarantineLine
from lerobot_port.dataset.records import EpisodeRecord
from lerobot_port.episode import Columns, Episode, Images, Outcome, Rejected
from lerobot_port.errors import BadEpisode, Reason
from lerobot_port.measurements.clocks import check_clock
from lerobot_port.measurements.fingerprints import Content, fingerprints, key_steps
from lerobot_port.spaces.mapping import map_rows
from lerobot_port.video.codecs import ENCODED_AGAIN, MJPEG, is_encoded_again
from lerobot_port.video.jpeg import JpegTrack
from lerobot_port.video.tracks import CopiedTrack, Take, Track
from lerobot_port.workers import advance

CRASHES_TO_QUARANTINE = 2
EPISODE_CPU_SECONDS = 3600
"""Past this, SIGVTALRM ends the process like a crash: damaged files can make a native library loop for ever."""
_HELD_BYTES = 16 << 20  # of frames and columns, as if neither were compressed
_HELD_EPISODES = 128
_Segment = tuple[slice, Episode, Columns]
"""Some steps of an episode, their rows, and the action and state that those map to."""


@dataclass(frozen=True)
class _Encoded:
    """An episode that has passed the checks of its source's fields. Nothing of it is written yet."""

    episode: Episode
    index: int  # within its shard
    outcome: Outcome
    columns: Columns
    flags: frozenset[str]
    takes: Mapping[str, Take]


def convert_unit(plan: ConversionPlan, parts: Path, unit: Unit) -> Path:
    part = PartWriter(parts, unit.key)
    signal.setitimer(signal.ITIMER_VIRTUAL, EPISODE_CPU_SECONDS)
    try:
        with ExitStack() as stack:
            tracks = {
                camera: stack.enter_context(closing(_track(plan, camera, part.folder / str(number))))
                for number, camera in enumerate(plan.images)
            }
            black: dict[str, bytes] = {}
            held: list[_Encoded | Rejected] = []
            held_bytes, step_bytes = 0, sum(3 * image.height * image.width for image in plan.images.values())
            for index, item in enumerate(_read(plan, unit), unit.shard.start):
                if isinstance(item, Rejected):
                    held.append(item)
                elif (outcome := plan.annotator.outcome(item)) not in OUTCOMES[plan.options.outcome or "all"]:
                    part.index.filtered.append(item.origin.id)
                else:
                    held_bytes += item.length * step_bytes + sum(rows.nbytes for rows in item.columns.values())
                    try:
                        held.append(_encode(plan, item, index, outcome, tracks, black))
                    except BadEpisode as error:
                        held.append(Rejected(item.origin, error))
                if held_bytes > _HELD_BYTES or len(held) == _HELD_EPISODES:
                    _finish(plan, held, tracks, part, unit.shard.name)
                    held, held_bytes = [], 0
                advance()
                signal.setitimer(signal.ITIMER_VIRTUAL, EPISODE_CPU_SECONDS)
            _finish(plan, held, tracks, part, unit.shard.name)
        return part.finish(unit.shard.count)
    except BaseException:
        shutil.rmtree(part.folder, ignore_errors=True)
        raise


def _track(plan: ConversionPlan, camera: str, stem: Path) -> Track:
    image, encoding = plan.images[camera], plan.encoding(camera)
    if encoding.codec == MJPEG:
        return JpegTrack(stem, image, encoding, not plan.options.skip_frame_check)
    if plan.copies(camera):
        return CopiedTrack(stem, image, encoding, not plan.options.skip_frame_check, plan.kept_codec(camera))
    return Track(stem, image, encoding)


def _read(plan: ConversionPlan, unit: Unit) -> Iterator[Episode | Rejected]:
    """Yield the unit's episodes, and reject without reading them those that crash the process."""
    shard = unit.shard
    spans = groupby(range(shard.start, shard.stop), lambda index: unit.crashes.count(index) >= CRASHES_TO_QUARANTINE)
    for fatal, members in spans:
        indices = list(members)
        if fatal:
            detail = f"reading it crashed or hung the process {CRASHES_TO_QUARANTINE} times"
            error = BadEpisode(Reason.DECODER_CRASH, detail)
            yield from (Rejected(plan.source.origin(shard, index), error) for index in indices)
        else:
            yield from plan.source.read(shard.cut(indices[0], indices[-1] + 1), plan.fields, plan.images)


def _encode(
    plan: ConversionPlan,
    episode: Episode,
    index: int,
    outcome: Outcome,
    tracks: Mapping[str, Track],
    black: dict[str, bytes],
) -> _Encoded:
    columns = source_columns(episode, plan.fields) | plan.annotator.columns(episode)
    task_runs(episode)
    flags = episode.flags | check_clock(plan.source.spec, episode.columns)
    takes = _takes(episode, tracks, black)
    intrinsics, misfits = plan.intrinsics.columns(episode, takes)
    return _Encoded(episode, index, outcome, columns | intrinsics, flags | misfits, takes)


def _finish(
    plan: ConversionPlan, held: Sequence[_Encoded | Rejected], tracks: Mapping[str, Track], part: PartWriter, shard: str
) -> None:
    kept: list[tuple[_Encoded, list[_Segment]]] = []
    for item in held:
        try:
            if isinstance(item, Rejected):
                raise item.error
            kept.append((item, _segments(plan, item)))
        except BadEpisode as error:
            origin = item.origin if isinstance(item, Rejected) else item.episode.origin
            part.index.quarantine.append(QuarantineLine.of(origin, error))
    # Nothing has been written so far, and from here on nothing is an episode's fault.
    # A fingerprint is taken in the source's own space, so that it is the same in every other.
    natives = [_native(plan, item.episode) for item, _ in kept]
    lumas = [{camera: take.sampler.thumbnails() for camera, take in item.takes.items()} for item, _ in kept]
    contents = [
        Content(own.get(names.STATE), own.get(names.ACTION), seen) for own, seen in zip(natives, lumas, strict=True)
    ]
    semantics = state.semantics if (state := plan.native.features.get(names.STATE)) else None
    histograms = [[take.sampler.histogram() for take in item.takes.values()] for item, _ in kept]
    for (item, segments), fingerprint, pixels in zip(kept, fingerprints(contents, semantics), histograms, strict=True):
        _write(plan, item, segments, fingerprint, pixels, tracks, part, shard)


def _segments(plan: ConversionPlan, item: _Encoded) -> list[_Segment]:
    spans = segment_spans(item.takes.values(), item.episode.length, plan.fps)
    pieces = [(span, segment(item.episode, span)) for span in spans]
    return [(span, piece, map_rows(plan.mapping, piece.columns, _invalid_rows(piece))) for span, piece in pieces]


def _write(
    plan: ConversionPlan,
    item: _Encoded,
    segments: Sequence[_Segment],
    fingerprint: bytes,
    histograms: Sequence[bytes],
    tracks: Mapping[str, Track],
    part: PartWriter,
    shard: str,
) -> None:
    episode, takes, flags = item.episode, item.takes, item.flags
    if not all_finite(episode, plan.fields):
        flags |= {"not_finite_field"}
    if tracks and all(take.black for take in takes.values()):
        flags |= {BLACK_CAMERAS}
    if any(is_encoded_again(take.format) for take in takes.values()):
        flags |= {ENCODED_AGAIN}
    for span, piece, vectors in segments:
        rows = item.columns if piece is episode else {key: values[span] for key, values in item.columns.items()}
        rows = language.on_frame_times(rows, piece.columns.get("timestamp"), plan.fps)
        rows = language.with_cameras(
            rows, {plan.source.cameras[name].key or "": key for name, key in plan.keys.items()}
        )
        tasks, task_rows = task_runs(piece)
        quirks = {"blank_instruction": not any(map(str.strip, tasks)), "instruction_changes": len(tasks) > 1}
        record = EpisodeRecord(
            episode_index=-1,  # Episodes are numbered when the dataset is written.
            spec=plan.source.spec.id,
            split=plan.source.split,
            source_id=episode.origin.id,
            source_episode_id=episode.source_number or names.source_number(episode.origin.id),
            source_file=episode.origin.file,
            source_record=episode.origin.record,
            first_step=piece.first_step,
            length=piece.length,
            source_sha256=episode.sha256,
            outcome=item.outcome.value,
            flags=sorted(flags | piece.flags | {flag for flag, found in quirks.items() if found}),
            instructions=list(episode.alternatives),
            capture=piece.capture,
            scene=episode.scene,
            metadata=json.dumps(episode.metadata),
            fingerprint=fingerprint,
            shard=shard,
            index=item.index,
            tasks=tasks,
            task_rows=task_rows,
            invalid_rows=_invalid_rows(piece),
            cameras=[plan.keys[camera] for camera in takes],
            histograms=histograms,
            formats=[take.format for take in takes.values()],
            video_bytes=max((sum(packet.size for packet in take.packets[span]) for take in takes.values()), default=0),
            table_bytes=sum(values.nbytes for values in rows.values()) + object_bytes(rows),
        )
        clips = {plan.keys[camera]: tracks[camera].keep(take, span) for camera, take in takes.items()}
        part.add(record, {**vectors, **rows}, clips)


def _invalid_rows(episode: Episode) -> list[int]:
    return [] if episode.invalid_actions is None else np.flatnonzero(episode.invalid_actions).tolist()


def _native(plan: ConversionPlan, episode: Episode) -> Columns:
    try:
        return plan.native.apply(episode.columns)
    except BadEpisode:  # A field that the chosen space does not need costs no episode.
        return {}


def _takes(episode: Episode, tracks: Mapping[str, Track], black: dict[str, bytes]) -> dict[str, Take]:
    """Encode or copy each camera, skipping absent or black ones.

    `black` holds each camera's last image file that was black. Sources fill whole episodes with one such file.
    """
    takes, steps = {}, key_steps(None, episode.length)
    for camera, track in tracks.items():
        files = frames.files if isinstance(frames := episode.cameras.get(camera), Images) else ()
        if len(files) == episode.length and all(file == black.get(camera) for file in files):
            continue
        try:
            if take := track.take(frames, episode.length, steps):
                takes[camera] = take
            elif files:
                black[camera] = bytes(files[0])
        except BadEpisode as error:
            raise BadEpisode(error.reason, f"camera {camera}: {error.detail}") from error
    return takes
