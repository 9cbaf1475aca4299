"""One camera of one work unit: episodes go in as frames, and come out as clips of the unit's files."""

import io
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import lru_cache
from itertools import chain, count
from pathlib import Path

import av

from lerobot_port.episode import Clip, Frames, Video
from lerobot_port.errors import BadEpisode, OptionError, Reason
from lerobot_port.video.codecs import ENCODERS, Encoder, Encoding, encoded_again, format_of
from lerobot_port.video.cuts import Cut, cut_of
from lerobot_port.video.decode import FrameFormat, FrameReader, decode_cut, open_video, plane
from lerobot_port.video.sampling import PixelSampler
from lerobot_port.video.streams import StreamWriter, black_file, open_stream

_BLACK_LUMA = 17  # 16 is black; a codec may leave it one higher
COPIED_PIXEL_FORMATS = ("yuv420p", "yuvj420p", "yuv422p", "yuvj422p", "yuv444p", "yuvj444p", "yuv420p10le")


@dataclass(frozen=True)
class Take:
    """An episode's packets, held back until every camera has succeeded, so that a bad episode leaves no trace."""

    packets: list[av.Packet]
    sampler: PixelSampler
    format: str  # takes of one format can share a file
    black: bool = False  # It is kept only if there is no encoder to make black frames of its codec.

    def starts_anew(self, step: int) -> bool:
        """Tell whether the take can be cut in two before this step."""
        packet = self.packets[step]
        return packet.is_keyframe and not _leading(self.packets, step)


def _leading(packets: Sequence[av.Packet], keyframe: int) -> int:
    """Count the frames that are stored after a keyframe and shown before it. They depend on the group before."""
    return sum((packet.pts or 0) < (packets[keyframe].pts or 0) for packet in packets[keyframe + 1 : keyframe + 17])


class Track:
    """It encodes every episode."""

    def __init__(self, stem: Path, target: FrameFormat, encoding: Encoding) -> None:
        self._stem, self._target, self._encoding = stem, target, encoding
        self._pixels = target.stored[0] * target.stored[1]
        self._reader = _reader(target)
        self._writers: dict[str, StreamWriter] = {}

    def take(self, frames: Frames | None, length: int, key_steps: Sequence[int]) -> Take | None:
        """Return None if the episode lacks the camera, or every frame is black."""
        return None if frames is None else self._encode(self._reader.frames(frames, length), length, key_steps)

    def _encode(
        self, frames: Iterator[av.VideoFrame], length: int, key_steps: Sequence[int], again: bool = False
    ) -> Take | None:
        if (live := self._live(frames)) is None:
            return None
        sampler = PixelSampler(length, self._pixels, key_steps)
        encoder = _encoder(self._encoding)
        packets = encoder.episode(map(sampler.show, count(), live))
        self._prepare(format := encoded_again(encoder.format) if again else encoder.format, encoder.extradata)
        return Take(packets, sampler, format)

    def _live(self, frames: Iterator[av.VideoFrame]) -> Iterator[av.VideoFrame] | None:
        """Return the same frames, or None if all are black."""
        live = blamed(frames) if self._target.depth else _unless_all_black(blamed(frames))
        return None if (first := next(live, None)) is None else chain([first], live)

    def _prepare(self, format: str, extradata: bytes | None = None) -> None:
        """Have a file ready for packets of the track's own encoding."""
        if format not in self._writers:
            with open_stream(io.BytesIO(black_file(self._encoding)[0])) as like:
                self._writers[format] = StreamWriter(self._path(format), like, self._encoding.fps, extradata)

    def keep(self, take: Take, span: slice) -> Clip:
        writer = self._writers[take.format]
        clip = Clip(self._path(take.format), writer.count, span.stop - span.start)
        writer.write(take.packets[span])
        return clip

    def close(self) -> None:
        for writer in self._writers.values():
            writer.close()

    def _path(self, format: str) -> Path:
        return self._stem.with_name(f"{self._stem.name}.{format}.mp4")


def blamed(frames: Iterator[av.VideoFrame]) -> Iterator[av.VideoFrame]:
    with blaming_the_episode():
        yield from frames


@contextmanager
def blaming_the_episode() -> Iterator[None]:
    try:
        yield
    except (av.error.MemoryError, av.error.OSError):
        raise
    except av.FFmpegError as error:
        raise BadEpisode(Reason.BAD_IMAGE, f"cannot be decoded: {error.strerror}") from error


# A worker keeps these from unit to unit: for small images they take longer to set up than a unit to encode.
_reader = lru_cache(maxsize=8)(FrameReader)
_encoder = lru_cache(maxsize=8)(Encoder)


def is_black(frame: av.VideoFrame) -> bool:
    return bool(plane(frame, 0).max() <= _BLACK_LUMA)


def _unless_all_black(frames: Iterator[av.VideoFrame]) -> Iterator[av.VideoFrame]:
    black = None
    for step, frame in enumerate(frames):
        if frame is black or is_black(frame):
            black = frame
            continue
        if black:
            yield from [black] * step
        yield frame
        yield from frames


class CopiedTrack(Track):
    """It keeps the source's packets. Unless they are `checked`, only two keyframes are decoded, for statistics.

    An episode that cannot be cut out, or is not of the camera's `codec`, is encoded. With no `codec`, it is refused.
    """

    def __init__(self, stem: Path, target: FrameFormat, encoding: Encoding, checked: bool, codec: str | None) -> None:
        super().__init__(stem, target, encoding)
        self._checked, self._codec = checked, codec

    def take(self, frames: Frames | None, length: int, key_steps: Sequence[int]) -> Take | None:
        if frames is None:
            if self._codec:
                return None
            raise BadEpisode(Reason.MISSING_FILE, "it is absent, and a copied stream has no black frames to stand in")
        if not isinstance(frames, Video) or frames.left_half:
            raise cannot_copy("its images are not single-lens video")
        cut = cut_of(frames, length)
        stream = cut.file.format
        if not self._codec and not (cut.closed and (stream.codec in ENCODERS or not stream.reordered)):
            if not stream.reordered and frames.first is None:
                raise BadEpisode(Reason.BAD_IMAGE, "the video does not start on a keyframe")
            raise cannot_copy("its B-frames or keyframes do not let episodes be cut apart")
        if cut.closed and self._codec in (None, stream.codec):
            sampler, pixel_format, black = self._sample(cut, key_steps, self._checked)
            if black and not self._checked:  # A camera that is only dark at times must not be lost.
                sampler, pixel_format, black = self._sample(cut, key_steps, every_frame=True)
            if black and stream.codec in ENCODERS:
                return None
            if not self._codec or self._target.depth or pixel_format in COPIED_PIXEL_FORMATS:
                return Take(self._seekable(cut), sampler, self._format(cut, frames, pixel_format), black)
        return self._encode(map(self._reader.conform, decode_cut(cut, range(length))), length, key_steps, again=True)

    def _sample(self, cut: Cut, key_steps: Sequence[int], every_frame: bool) -> tuple[PixelSampler, str, bool]:
        """Return what was seen, the stream's pixel format, and whether all that was seen is black."""
        steps: Sequence[int] = range(cut.length)
        if not every_frame:
            keys = [step for step, packet in enumerate(cut.packets) if packet.is_keyframe and packet.pts == step]
            steps = sorted({0, keys[len(keys) * 2 // 3]})
        sampler, black = PixelSampler(cut.length, self._pixels, key_steps, steps), not self._target.depth
        for step, frame in zip(steps, blamed(decode_cut(cut, steps)), strict=True):
            if black or sampler.wants(step):
                shown = sampler.show(step, self._reader.conform(frame))
                black = black and is_black(shown)
        return sampler, frame.format.name, black

    def _seekable(self, cut: Cut) -> list[av.Packet]:
        """Unmark the keyframes from which LeRobot, which seeks by stored order, would miss the frames just before."""
        missed = 1 if self._target.depth else 0  # Depth is read only with PyAV, which seeks a little early.
        for number, packet in enumerate(cut.packets if cut.file.delay else ()):
            if packet.is_keyframe and _leading(cut.packets, number) > missed:
                packet.is_keyframe = False
        return list(cut.packets)

    def _format(self, cut: Cut, video: Video, pixel_format: str) -> str:
        """Name the cut's format, and have a file ready for it."""
        stream, delay = cut.file.format, cut.file.delay
        format = format_of(stream.codec, pixel_format, bytes.fromhex(stream.extradata), f"b{delay}" if delay else "")
        if format not in self._writers:
            with blaming_the_episode(), open_video(video) as container:
                like = container.streams.video[0]
                self._writers[format] = StreamWriter(self._path(format), like, self._encoding.fps, delay=delay)
        return format


def cannot_copy(reason: str) -> OptionError:
    return OptionError(f"--video copy cannot be used on this source: {reason}.", "Leave --video out.")
