"""A source's images as frames ready for the encoder: limited-range BT.601 4:2:0 of one size."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import chain
from typing import Any

import av
import av.filter
import numpy as np
from av.container import InputContainer

from lerobot_port.episode import MAX_PIXELS, Array, Frames, Images, Pixels, Video
from lerobot_port.errors import BadEpisode, Reason
from lerobot_port.video.cuts import Cut, cut_of
from lerobot_port.video.depth import DEPTH_FORMAT
from lerobot_port.video.fitting import ImageFit, ImagePlacement

PIXEL_FORMAT = "yuv420p"
# Without `explode`, FFmpeg paints over damage and says nothing.
STRICT = {"err_detect": "crccheck+explode", "max_pixels": str(MAX_PIXELS)}
# Even so, the newer codecs decode a stretch of zeros to a wrong image without an error. Their encoders write none.
_HOLE, _NEVER_HOLED = bytes(256), ("h264", "hevc", "av1")
JPEG_START = b"\xff\xd8"
_IMAGE_CODECS = {JPEG_START: "mjpeg", b"\x89P": "png"}
_BT601_OR_UNTAGGED = (2, 5, 6)  # AVColorSpace
_FULL_RANGE = 2  # AVColorRange
# Before version 19, PyAV refuses a file whose tags are not UTF-8 unless it is told otherwise.
ANY_TAGS: dict[str, Any] = {"metadata_errors": "replace"} if int(av.__version__.split(".")[0]) < 19 else {}
TURNS = {"upside_down": ("vflip",), "mirrored": ("hflip",), "rotated_180": ("vflip", "hflip")}
"""The filters that make an image of each orientation upright."""


@dataclass(frozen=True)
class FrameFormat:
    """The size and channel order that one camera's frames are brought to."""

    height: int
    width: int
    resized: bool = False  # to that size, from any other
    swap_red_blue: bool = False
    turned_from: str | None = None  # the orientation that is undone
    depth: bool = False  # Its codes are never changed.
    fit: str | None = None  # An image of another shape is stretched unless this says otherwise.

    @property
    def stored(self) -> tuple[int, int]:
        """4:2:0 needs even sides, so an odd one gets its last row or column twice."""
        if self.depth:
            return self.height, self.width
        return self.height + self.height % 2, self.width + self.width % 2


def plane(frame: av.VideoFrame, number: int) -> Array:
    """Return a view of one 8-bit plane, of shape (height, width)."""
    data = frame.planes[number]
    return np.frombuffer(data, np.uint8).reshape(data.height, data.line_size)[:, : data.width]  # type: ignore[call-overload, no-any-return, unused-ignore]


@contextmanager
def open_video(video: Video) -> Iterator[InputContainer]:
    # The format is named because FFmpeg would otherwise follow a playlist in disguise to other files or hosts.
    with video.open() as file, av.open(file, "r", format="mp4", **ANY_TAGS) as container:
        if not container.streams.video:
            raise BadEpisode(Reason.BAD_IMAGE, "the video file has no video stream")
        decoder = container.streams.video[0].codec_context
        if decoder is None:
            raise BadEpisode(Reason.BAD_IMAGE, "the video's codec is unknown")
        decoder.thread_count = 1
        decoder.options = dict(STRICT)
        yield container


def decode_packets(decoder: Any, packets: Iterable[av.Packet]) -> Iterator[av.VideoFrame]:
    """Yield the frames of a whole stream, and raise BadEpisode at one that is damaged."""
    holes_show = decoder.codec.canonical_name in _NEVER_HOLED
    for number, packet in enumerate(chain((packet for packet in packets if packet.size), [None])):
        if holes_show and packet is not None and _HOLE in bytes(packet).rstrip(b"\0"):
            raise BadEpisode(Reason.BAD_IMAGE, f"part of frame {number} was overwritten with zeros")
        for frame in decoder.decode(packet):
            if frame.is_corrupt:
                raise BadEpisode(Reason.BAD_IMAGE, f"the video is damaged near frame {number}")
            yield frame


def decode_cut(cut: Cut, steps: Sequence[int]) -> Iterator[av.VideoFrame]:
    """Yield the frames at all the episode's steps, or at some that are keyframes."""
    decoder: Any = av.CodecContext.create(cut.file.format.decoder, "r")
    decoder.thread_count, decoder.options = 1, dict(STRICT)
    decoder.extradata = bytes.fromhex(cut.file.format.extradata)
    runs = [cut.packets] if len(steps) == cut.length else [[cut.packets[step]] for step in steps]
    wanted = iter(steps)
    for run in runs:
        for frame in decode_packets(decoder, run):
            if frame.pts is not None and frame.pts >= 0:
                if frame.pts != (step := next(wanted, None)):
                    raise BadEpisode(Reason.BAD_IMAGE, f"frame {step} is incomplete or out of order")
                yield frame
        decoder.flush_buffers()
    if (step := next(wanted, None)) is not None:
        raise BadEpisode(Reason.BAD_IMAGE, f"frame {step} is incomplete")


def check_count(found: int, frames: Frames, length: int) -> None:
    if found != length + (frames.surplus if isinstance(frames, Video) else 0):
        raise BadEpisode(Reason.UNEQUAL_LENGTHS, f"{found} frames for {length} steps")


class FrameReader:
    """It reads one camera, episode after episode."""

    def __init__(self, target: FrameFormat) -> None:
        self._target = target
        self._form: tuple[Any, ...] = ()
        self._graph: av.filter.Graph | None = None

    def frames(self, frames: Frames, length: int) -> Iterator[av.VideoFrame]:
        """Yield exactly `length` frames. An image that equals the one before gives the same object again."""
        if isinstance(frames, Images):
            check_count(len(frames.files), frames, length)
            yield from self._images(frames.files)
        elif isinstance(frames, Pixels):
            check_count(len(frames.array), frames, length)
            for pixels in frames.array:
                yield self.conform(av.VideoFrame.from_ndarray(np.ascontiguousarray(pixels), "rgb24"))
        elif frames.first is not None:
            for frame in decode_cut(cut_of(frames, length), range(length)):
                yield self.conform(frame, frames.left_half)
        else:
            count = 0
            with open_video(frames) as container:
                stream = container.streams.video[0]
                for count, frame in enumerate(decode_packets(stream.codec_context, container.demux(stream)), 1):
                    if count <= length:
                        yield self.conform(frame, frames.left_half)
            check_count(count, frames, length)

    def _images(self, files: Sequence[bytes]) -> Iterator[av.VideoFrame]:
        decoders: dict[bytes, Any] = {}
        previous = None
        for step, file in enumerate(files):
            if file != previous:
                magic = bytes(file[:2])
                if magic not in decoders:
                    decoders[magic] = image_decoder(magic, step)
                packet = av.Packet(file)
                packet.is_keyframe = True  # or the PNG decoder adds the image to the one before
                decoded = decoders[magic].decode(packet)
                if len(decoded) != 1:
                    raise BadEpisode(Reason.BAD_IMAGE, f"the image of step {step} is incomplete")
                frame, previous = self.conform(decoded[0]), file
            yield frame

    def conform(self, frame: av.VideoFrame, left_half: bool = False) -> av.VideoFrame:
        if self._target.depth:
            if (frame.height, frame.width) != self._target.stored:
                raise BadEpisode(Reason.WRONG_SHAPE, f"depth images of {frame.width}x{frame.height}")
            return frame.reformat(format=DEPTH_FORMAT)
        form = (frame.width, frame.height, frame.format.name, frame.colorspace, frame.color_range, left_half)
        if form != self._form:
            self._graph, self._form = _filters(self._target, *form), form
        if self._graph is None:
            return frame
        self._graph.vpush(frame)
        return self._graph.vpull()


def image_decoder(magic: bytes, step: int) -> Any:
    if magic not in _IMAGE_CODECS:
        raise BadEpisode(Reason.BAD_IMAGE, f"the image of step {step} is neither JPEG nor PNG")
    decoder = av.CodecContext.create(_IMAGE_CODECS[magic], "r")
    decoder.thread_count = 1
    decoder.options = dict(STRICT)
    return decoder


def _filters(
    target: FrameFormat, width: int, height: int, layout: str, colorspace: int, color_range: int, left_half: bool
) -> av.filter.Graph | None:
    """Return the filters that make such frames conform, or None if they already do."""
    used_width = width // 2 if left_half else width
    same_size = (height, used_width) == (target.height, target.width)
    if not same_size and not target.resized:
        raise BadEpisode(Reason.WRONG_SHAPE, f"images of {used_width}x{height}, not {target.width}x{target.height}")
    links: list[tuple[str, ...]] = [("crop", f"{used_width}:{height}:0:0")] if left_half else []
    if target.turned_from:
        # `vflip` only negates the stride, and `copy` gives a frame whose rows can be viewed as an array.
        links += [*((name,) for name in TURNS[target.turned_from]), ("copy",)]
    if target.swap_red_blue:
        links += [("format", "gbrp"), ("shuffleplanes", "0:2:1")]
    stored_height, stored_width = target.stored
    padded = target.stored != (target.height, target.width)
    fits = same_size and not padded and not target.swap_red_blue and colorspace in _BT601_OR_UNTAGGED
    if fits and layout == "yuvj420p":  # most JPEGs. This filter narrows the range in a third of the time of `scale`.
        links.append(
            ("colorspace", f"all=bt470bg:iall=bt470bg:irange=pc:range=tv:fast=1:format={PIXEL_FORMAT}:threads=1")
        )
    elif not fits or layout != PIXEL_FORMAT or color_range == _FULL_RANGE:
        flags = "bilinear" if same_size else "bicubic"
        placed = ImagePlacement.of((height, used_width), (target.height, target.width), target.fit or ImageFit.STRETCH)
        scale = f"{placed.scaled[1]}:{placed.scaled[0]}:flags={flags}:out_color_matrix=bt601:out_range=tv:threads=1"
        links.append(("scale", scale))
        if placed.scaled != placed.size:  # In 4:2:0, FFmpeg would round the offset to an even one.
            top, left = map(abs, placed.offset)
            links += [("format", "yuv444p"), (str(target.fit), f"{target.width}:{target.height}:{left}:{top}")]
        if padded:
            borders = f"right={stored_width - target.width}:bottom={stored_height - target.height}"
            links += [("format", "yuv444p"), ("pad", f"{stored_width}:{stored_height}"), ("fillborders", borders)]
        links.append(("format", PIXEL_FORMAT))
    if not links:
        return None
    graph = av.filter.Graph()
    source = f"video_size={width}x{height}:pix_fmt={layout}:time_base=1/1:colorspace={colorspace}:range={color_range}"
    graph.link_nodes(graph.add("buffer", source), *(graph.add(*link) for link in links), graph.add("buffersink"))
    graph.configure()
    return graph
