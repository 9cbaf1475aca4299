"""Choosing H.264's settings by trying them on a few short clips of the source, beside LeRobot's default AV1.

The aim is a PSNR at most 0.1 dB below AV1's, in at most 1.1 times its bytes. Of the settings that meet it, those that
load the quickest are taken. Nothing here depends on time or chance.
"""

from collections import deque
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from io import BytesIO
from itertools import count, islice
from math import prod
from typing import Any

import av
import numpy as np
from av.video.reformatter import VideoReformatter

from lerobot_port.episode import Array, Frames, Images, Pixels, Video
from lerobot_port.errors import BadEpisode, SourceError
from lerobot_port.video.codecs import QUANTISERS, Encoder, Encoding, tuning_of
from lerobot_port.video.cuts import cut_of
from lerobot_port.video.decode import PIXEL_FORMAT, FrameFormat, FrameReader, decode_cut, plane
from lerobot_port.video.tracks import is_black

_CLIP_STEPS = 6
_PAIR = slice(2, 4)  # Every second frame of LeRobot's is a keyframe, so two frames of a clip tell as much as all.
_WINDOW = (480, 640)  # Larger frames are sampled through a window of this height and width.
_PIXELS, _FEWEST_CLIPS, _MOST_CLIPS = 350_000, 4, 16
_MOST_SKIPPED_PIXELS = 8_000_000  # What may be decoded only to reach a clip's start.
_KEPT_FILES, _KEPT_ARRAYS = 240, 30
# The tools and the frames from one keyframe to the next, from the quickest to load to the slowest.
_LADDER = {"small": (2, 3, 4, 6, 8), "medium": (6, 8, 12), "large": (12, 16)}
_TRIED = (21, 25)  # The other quantisers are found along the line through these two.
# The least gain in dB and the most bytes. They are stricter than the aim, because the clips are only a sample.
_AIM_OF_WHOLE_FRAMES, _AIM_OF_WINDOWS = (0.15, 1.04), (0.3, 0.95)
_WORTH_A_RUNG_DB = 0.05  # Where nothing meets the aim, a slower tuning must come this much nearer.
# What spare bytes are worth in dB, and what too many cost: less, since lost quality cannot be regained.
_DB_PER_LOG_BYTES_SPARE, _DB_PER_LOG_BYTES_OVER = 5, 1


@dataclass(frozen=True, eq=False)
class ProbeFootage:
    """One camera of one episode."""

    frames: Frames
    length: int
    target: FrameFormat

    @classmethod
    def of(cls, frames: Frames, length: int, target: FrameFormat) -> "ProbeFootage":
        """Take a stretch of frames that are read lazily, since their file closes when the next episode is asked for."""
        rows = frames.files if isinstance(frames, Images) else frames.array if isinstance(frames, Pixels) else []
        if isinstance(rows, list | np.ndarray):
            return cls(frames, length, target)
        count = min(length, _KEPT_FILES if isinstance(frames, Images) else _KEPT_ARRAYS)
        start = min((length - count) // 2, 4 * _MOST_SKIPPED_PIXELS // (target.height * target.width)) & ~1
        kept: list[Any] = list(islice(rows, start, start + count))
        return cls(type(frames)(kept), len(kept), target)  # type: ignore[call-arg, arg-type, unused-ignore]


@dataclass(frozen=True, eq=False)
class _ProbeClip:
    originals: Sequence[Array]  # RGB, against which both encoders are scored
    ours: Sequence[av.VideoFrame]
    lerobots: Sequence[av.VideoFrame]  # the pair of frames that AV1 is given
    length: int  # of its episode


def _clips(footage: Sequence[ProbeFootage]) -> list[_ProbeClip]:
    """Take clips from each in turn, passing over what is black or damaged."""
    waiting, clips, numbers = deque(footage), list[_ProbeClip](), count()
    while waiting and len(clips) < _clips_wanted(waiting[0].target):
        with suppress(BadEpisode, SourceError, av.FFmpegError, OSError):
            clip = _clip(each := waiting.popleft(), next(numbers))
            if not all(map(is_black, clip.ours)):
                clips.append(clip)
                waiting.append(each)
    return clips


def _clips_wanted(target: FrameFormat) -> int:
    return min(max(_PIXELS // prod(map(min, target.stored, _WINDOW)), _FEWEST_CLIPS), _MOST_CLIPS)


def _clip(footage: ProbeFootage, number: int) -> _ProbeClip:
    """Clips of successive numbers spread evenly over time and over the image."""
    frames, length, target = footage.frames, footage.length, footage.target
    when, down, across = ((0.5 + number * step) % 1 for step in (0.618034, 0.754878, 0.569840))
    start = int(when * max(length - _CLIP_STEPS, 0)) & ~1  # LeRobot's keyframes lie at the even steps.
    conformed, originals = _read(frames, length, target, start)
    height, width = map(min, target.stored, _WINDOW)
    top, left = int(down * (target.stored[0] - height)) & ~15, int(across * (target.stored[1] - width)) & ~15
    ours, scaler = [_window(frame, top, left, height, width) for frame in _filled(conformed)], VideoReformatter()
    through_rgb = bool(originals) or isinstance(frames, Video)
    originals = [rgb[top : top + height, left : left + width].copy() for rgb in _filled(originals)]
    originals = originals or [_rgb(scaler, frame) for frame in ours]
    if through_rgb:
        pair = [av.VideoFrame.from_ndarray(rgb, "rgb24") for rgb in originals[_PAIR]]
    else:  # No RGB images of this size and orientation exist, so both encoders get the same frames.
        pair = [_window(frame, 0, 0, height, width) for frame in ours[_PAIR]]
    return _ProbeClip(originals, ours, pair, length)


def _read(frames: Frames, length: int, target: FrameFormat, start: int) -> tuple[list[av.VideoFrame], list[Array]]:
    """Return a clip from about `start` on and, if they are images that are stored as they are, their RGB."""
    reader, reach = FrameReader(target), _MOST_SKIPPED_PIXELS // (target.height * target.width)
    if isinstance(frames, Video):
        cut = cut_of(frames, length)
        key = max(
            (n for n, packet in enumerate(cut.packets[: start + 1]) if packet.is_keyframe and packet.pts == n),
            default=0,
        )
        decoded = decode_cut(replace(cut, packets=cut.packets[key:], length=length - key), range(key, length))
        skipped = min(start - key, reach)
        return [reader.conform(each, frames.left_half) for each in islice(decoded, skipped, skipped + _CLIP_STEPS)], []
    as_they_are = target == FrameFormat(*target.stored)
    if isinstance(frames, Pixels):
        arrays = list(frames.array[start : start + _CLIP_STEPS])
        return list(reader.frames(Pixels(arrays), min(length, _CLIP_STEPS))), arrays if as_they_are else []
    from PIL import Image

    files = frames.files[start : start + _CLIP_STEPS]
    conformed = list(reader.frames(Images(files), min(length, _CLIP_STEPS)))
    return conformed, [np.asarray(Image.open(BytesIO(file)).convert("RGB")) for file in files if as_they_are]


def _filled(steps: list[Any]) -> list[Any]:
    return steps + steps[-1:] * (_CLIP_STEPS - len(steps))


def _window(frame: av.VideoFrame, top: int, left: int, height: int, width: int) -> av.VideoFrame:
    planes = [
        plane(frame, number)[top // scale :, left // scale :][: height // scale, : width // scale].ravel()
        for number, scale in enumerate((1, 2, 2))
    ]
    return av.VideoFrame.from_ndarray(np.concatenate(planes).reshape(-1, width), PIXEL_FORMAT)


def _rgb(scaler: VideoReformatter, frame: av.VideoFrame) -> Array:
    return scaler.reformat(frame, format="rgb24").to_ndarray()


def _measured(
    encoding: Encoding, frames: Sequence[Sequence[av.VideoFrame]], originals: Sequence[Sequence[Array]]
) -> Array:
    """Encode clips of one group each, and return the PSNR and the bytes at each place in a group, over all clips."""
    encoder, scaler = Encoder(encoding), VideoReformatter()
    packets = encoder.episode(frame for clip in frames for frame in clip)
    decoder: Any = av.CodecContext.create("libdav1d" if encoding.codec == "av1" else "h264", "r")
    decoder.extradata, decoder.thread_count = encoder.extradata, 1
    decoded = (frame for packet in [*packets, None] for frame in decoder.decode(packet))
    errors = []
    for frame, original in zip(decoded, (rgb for clip in originals for rgb in clip), strict=True):
        difference = np.subtract(_rgb(scaler, frame), original, dtype=np.int16).ravel()
        errors.append(np.einsum("i,i", difference, difference, dtype=np.int64) / difference.size)
    error, size = np.reshape([errors, [packet.size for packet in packets]], (2, len(frames), -1)).mean(axis=1)
    return np.array([10 * np.log10(255**2 / (error + 0.01)), size])


def _foreseen(measured: Array, gop: int, length: int) -> Array:
    """Return the PSNR and the logarithm of the bytes of an episode's mean frame. Later places are like the last two."""
    places = np.minimum(np.arange(length) % gop, measured.shape[1])
    psnr, size = np.column_stack([measured, measured[:, -2:].mean(axis=1)])[:, places].mean(axis=1)
    return np.array([psnr, np.log(size)])


def best_tuning(footage: Sequence[ProbeFootage], fps: int) -> str | None:
    """Return the first tuning of the ladder that meets the aim with a margin, or else the one that comes nearest.

    All the footage is stored at one size. If none of it shows anything, there is no answer.
    """
    if not (clips := _clips(footage)):
        return None
    size, originals = (clips[0].ours[0].height, clips[0].ours[0].width), [clip.originals for clip in clips]
    length = round(np.mean([clip.length for clip in clips]))

    def measured(tools: str, quantiser: int) -> Array:
        encoding = Encoding("h264", *size, fps, tuning_of(tools, _CLIP_STEPS, quantiser))
        return _measured(encoding, [clip.ours for clip in clips], originals)

    least_gain, most_bytes = _AIM_OF_WHOLE_FRAMES if size == footage[0].target.stored else _AIM_OF_WINDOWS
    nearest = -np.inf, ""
    with ThreadPoolExecutor(1 + len(_TRIED)) as pool:
        pairs = [clip.lerobots for clip in clips], [each[_PAIR] for each in originals]
        av1 = pool.submit(_measured, Encoding("av1", *size, fps), *pairs)
        for tools, gops in _LADDER.items():
            trials = list(pool.map(partial(measured, tools), _TRIED))
            aim = _foreseen(av1.result(), 2, length) + np.array([least_gain, np.log(most_bytes)])
            for gop in gops:
                fine, coarse = (_foreseen(trial, gop, length) - aim for trial in trials)
                shares = (np.array(QUANTISERS) - _TRIED[0]) / (_TRIED[1] - _TRIED[0])
                gain, growth = fine[:, None] + np.outer(coarse - fine, shares)
                margins = np.minimum(
                    gain, -growth * np.where(growth > 0, _DB_PER_LOG_BYTES_OVER, _DB_PER_LOG_BYTES_SPARE)
                )
                tuning = tuning_of(tools, gop, QUANTISERS[margins.argmax()])
                if margins.max() >= 0:
                    return tuning
                if margins.max() > nearest[0] + _WORTH_A_RUNG_DB:
                    nearest = margins.max(), tuning
    return nearest[1]
