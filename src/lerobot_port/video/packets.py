"""The one decoder of datasets' video. It works from located packets, so it opens no container and starts no thread."""

import os
import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache, partial
from operator import itemgetter
from pathlib import Path
from typing import Any

import av
import numpy as np
from av.video.reformatter import Colorspace, VideoReformatter

from lerobot_port.episode import Array, Clip
from lerobot_port.errors import RESTORE, DatasetError
from lerobot_port.video.depth import depth_codes
from lerobot_port.video.mp4 import StreamFormat, find_frames, read_index

Size = tuple[int, int]
"""Height and width."""
Read = Callable[[int, int], bytes]
"""Return the bytes of a file from one offset to another."""

_RGB_OF_PLANE = (1, 2, 0)
_BT709, _BT2020 = 1, 9  # the same numbers in a frame's tag and in the scaler
_FULL_RANGE = 2
_JOINED_GAP = 32 << 10  # These bytes cost less than another request.


@dataclass(frozen=True, eq=False)
class Footage:
    """The frames of one camera in one episode."""

    name: object  # It names the file in messages.
    format: StreamFormat
    packets: Array  # These are the whole file's.
    first: int
    read: Read

    @classmethod
    def of(cls, clip: Clip, fps: float | None = None) -> "Footage":
        """With `fps`, an episode that does not begin its file is found by its time, as LeRobot finds it."""
        try:
            format, packets, seconds = index_of(clip.path)
            first = find_frames(seconds, clip.first, clip.length, fps if clip.first else None)
        except (ValueError, OSError) as error:
            raise DatasetError(f"Cannot read {clip.path}: {getattr(error, 'strerror', error)}.", RESTORE) from error
        return cls(clip.path, format, packets, first, partial(read_file, clip.path))

    def spans(self, steps: Sequence[int] | Array) -> list[tuple[int, int]]:
        """Return the byte ranges that decoding these steps reads, in order. Neighbouring ones are joined."""
        spans: list[tuple[int, int]] = []
        for _, _, packet, keyframe in sorted(self.packets[self.first + np.asarray(steps)].tolist(), key=itemgetter(3)):
            start, (offset, size, _, _) = self.packets[keyframe].item()[0], self.packets[packet].item()
            if spans and start <= spans[-1][1] + _JOINED_GAP:
                spans[-1] = (spans[-1][0], max(spans[-1][1], offset + size))
            else:
                spans.append((start, offset + size))
        return spans

    def frames(self, steps: Sequence[int], size: Size, out: Array | None = None) -> Array:
        """Return RGB images as uint8 of shape (len(steps), 3, height, width). Each frame is decoded once."""
        decoder = _shared_decoder(self.format, size, threading.get_ident())
        images = np.empty((len(steps), 3, *size), np.uint8) if out is None else out
        for frame, (place, *repeats) in self._decode(decoder, steps):
            decoder.to_rgb(frame, images[place])
            for repeat in repeats:
                images[repeat] = images[place]
        return images

    def depth(self, steps: Sequence[int], size: Size) -> Array:
        """Return depth codes as uint16 of shape (len(steps), 1, height, width). Scaling takes the nearest pixel."""
        images = np.empty((len(steps), 1, *size), np.uint16)
        for frame, places in self._decode(_shared_decoder(self.format, size, threading.get_ident()), steps):
            codes = depth_codes(frame)
            if codes.shape != size:
                rows, columns = (
                    (2 * np.arange(new) + 1) * old // (2 * new) for new, old in zip(size, codes.shape, strict=True)
                )
                codes = codes[rows][:, columns]
            images[places, 0] = codes
        return images

    def decoded(self, steps: Iterable[int]) -> Iterator[av.VideoFrame]:
        """Yield the frames at ascending steps one at a time, in their stored size and pixel format."""
        for frame, places in self._decode(_Decoder(self.format), list(steps)):
            yield from [frame] * len(places)

    def _decode(self, decoder: "_Decoder", steps: Sequence[int]) -> Iterator[tuple[av.VideoFrame, list[int]]]:
        """Yield each wanted frame with its places among `steps`."""
        runs: dict[int, dict[int, list[int]]] = {}  # by keyframe and packet
        try:
            for place, step in enumerate(steps):
                _, _, packet, keyframe = self.packets[self.first + step].item()
                runs.setdefault(keyframe, {}).setdefault(packet, []).append(place)
            for first, places in runs.items():
                for frame in decoder.run(self.packets[first : max(places) + 1].tolist(), first, self.read):
                    if frame.pts in places:
                        yield frame, places.pop(frame.pts)
                if places:
                    raise ValueError("a packet gave no frame")
        except (ValueError, IndexError, OSError, av.FFmpegError) as error:
            problem = f"Cannot decode frame {self.first + steps[0]} of {self.name}: {error}."
            raise DatasetError(problem, RESTORE) from error


def index_of(path: Path) -> tuple[StreamFormat, Array, Array]:
    """Return `read_index` of a local file, which is read once while it stays the same."""
    status = path.stat()
    return _index(path, (status.st_ino, status.st_size, status.st_ctime_ns))


@lru_cache(maxsize=16)
def _index(path: Path, version: object) -> tuple[StreamFormat, Array, Array]:
    with path.open("rb") as file:
        return read_index(file)


def read_file(path: str | Path, start: int, stop: int) -> bytes:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        return os.pread(descriptor, stop - start, start)
    finally:
        os.close(descriptor)


class _Decoder:
    def __init__(self, format: StreamFormat) -> None:
        self._context: Any = av.CodecContext.create(format.decoder, "r")
        self._context.thread_count = 1  # Worker processes are the parallelism, and threads do not survive a fork.
        self._context.extradata = bytes.fromhex(format.extradata)
        # A reset costs as much as a small frame. Elsewhere a keyframe alone makes the decoder forget the past.
        self._always_reset = format.reordered or format.decoder == "hevc"
        self._scaler = VideoReformatter()

    def run(self, packets: list[tuple[int, ...]], first: int, read: Read) -> Iterator[av.VideoFrame]:
        """Yield the frames of consecutive packets from a keyframe on. Each `pts` is its packet's number."""
        start = packets[0][0]
        data = memoryview(read(start, packets[-1][0] + packets[-1][1]))
        waiting = len(packets)
        try:
            for number, (offset, size, _, _) in enumerate(packets, first):
                packet = av.Packet(data[offset - start : offset - start + size])  # type: ignore[arg-type]
                packet.pts = number
                for frame in self._context.decode(packet):
                    waiting -= 1
                    yield frame
            if waiting:
                yield from self._context.decode(None)
        finally:
            if waiting or self._always_reset:
                self._context.flush_buffers()

    def to_rgb(self, frame: av.VideoFrame, out: Array) -> None:
        """Planar RGB is the layout that torch wants, so the one copy here is of whole rows."""
        _, height, width = out.shape
        tagged = frame.colorspace in (_BT709, _BT2020)
        rgb = self._scaler.reformat(
            frame,
            width,
            height,
            "gbrp",
            dst_colorspace=Colorspace.ITU601 if tagged else None,  # PyAV heeds a tag only if the two sides differ
            interpolation="BILINEAR" if (frame.height, frame.width) == (height, width) else "AREA",
            src_color_range=_FULL_RANGE if frame.color_range == _FULL_RANGE else None,
        )
        for channel, plane in zip(_RGB_OF_PLANE, rgb.planes, strict=True):
            out[channel] = np.frombuffer(plane, np.uint8).reshape(height, -1)[:, :width]


@lru_cache(maxsize=32)
def _shared_decoder(format: StreamFormat, size: Size, thread: int) -> _Decoder:
    """Each size has its own, because a scaler is slow to set up again."""
    return _Decoder(format)
