"""The encoders and their settings.

Our H.264 is limited-range BT.601 without B-frames. By default a LeRobot dataset's video is copied only if it is H.264,
HEVC or AV1 with even sides, in 8-bit YUV or 10-bit 4:2:0. Depth that cannot be copied becomes lossless HEVC.
"""

import hashlib
import os
from collections.abc import Iterable
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

import av
import numpy as np
from av.video.frame import PictureType

from lerobot_port.files import Json
from lerobot_port.video.decode import PIXEL_FORMAT
from lerobot_port.video.depth import DEPTH_FORMAT

ENCODERS = {"h264": "libx264", "hevc": "libx265", "av1": "libsvtav1"}
"""The codecs that LeRobot writes, and that a dataset keeps."""
MJPEG = "mjpeg"
"""The codec of JPEG files that were copied."""
MJPEG_LIMITS = (
    "MJPEG video loads in LeRobot, but it does not play in browsers, so not in the Hub's dataset viewer, "
    "and LeRobot's own delete and split reject it."
)
DEPTH = "depth"
"""The tuning of depth video, which is lossless HEVC."""
ENCODED_AGAIN = "encoded_again"
"""The flag, and the step, of episodes that could not be copied like the rest of their camera."""
_SMPTE_170M = 6  # AVColorSpace: BT.601
_LIMITED_RANGE, _FULL_RANGE = 1, 2  # AVColorRange
_JPEG_FORMATS = ("yuvj420p", "yuvj422p", "yuvj444p")

_TOOLS = "deblock=0,0:cabac=1:8x8dct=1"
_IN_ORDER = "bframes=0:scenecut=0:weightp=0:psy=0:rc-lookahead=0:sync-lookahead=0"

# Frames from one keyframe to the next, quantiser, x264's preset, and what is changed in it. The quantiser is constant
# because the quality that CRF gives depends on the frame rate. Longer groups slow random reads.
# Datasets store these names, alone or as `tuning_of` extends them. Only stored datasets have the last two.
TUNINGS = {
    "small": (6, 22, "ultrafast", "ipratio=1.6:cabac=0"),
    "medium": (8, 22, "ultrafast", f"ipratio=1.8:{_TOOLS}:subme=1:partitions=i8x8"),
    "large": (12, 22, "veryfast", f"ipratio=1.8:{_IN_ORDER}"),
    "video": (8, 23, "ultrafast", f"ipratio=1.6:{_TOOLS}"),
    "large_video": (4, 27, "ultrafast", "cabac=0"),
}
QUANTISERS = range(17, 29)
"""Those that a probe chooses from. Past the last, blocks show in smooth areas whatever the PSNR."""


def tuning_of(name: str, gop: int, quantiser: int) -> str:
    """Name one of TUNINGS with another distance between keyframes and another quantiser."""
    return f"{name}.{gop}.{quantiser}"


@dataclass(frozen=True)
class Encoding:
    """These are the settings of one camera's stream."""

    codec: str  # one of ENCODERS, or MJPEG
    height: int
    width: int
    fps: int
    tuning: str = ""  # of H.264, or DEPTH, or MJPEG's pixel format

    @classmethod
    def usual(cls, codec: str, height: int, width: int, fps: int) -> "Encoding":
        """Return the settings for frames that no probe has seen."""
        return cls(codec, height, width, fps, "small" if codec == "h264" else "")

    @classmethod
    def of_depth(cls, height: int, width: int, fps: int) -> "Encoding":
        return cls("hevc", height, width, fps, DEPTH)

    @classmethod
    def of_format(cls, format: str, height: int, width: int, fps: int) -> "Encoding":
        """Return the encoding that made a stream of that format or, for a copied stream, the usual one."""
        (codec, pixel_format), tuning = codec_of(format), format.rpartition("-")[2]
        if codec == MJPEG and pixel_format in _JPEG_FORMATS:
            return cls(codec, height, width, fps, pixel_format)
        if tuning.partition(".")[0] in TUNINGS:
            return cls(codec, height, width, fps, tuning)
        return cls.usual(codec, height, width, fps)

    @property
    def encoder(self) -> str:
        return MJPEG if self.codec == MJPEG else ENCODERS[self.codec]

    @property
    def pixel_format(self) -> str:
        if self.codec == MJPEG:
            return self.tuning or _JPEG_FORMATS[0]
        return DEPTH_FORMAT if self.tuning == DEPTH else PIXEL_FORMAT

    @property
    def reusable(self) -> bool:
        """Tell whether an encoder can go on to another episode and give the bytes that a new one would.

        SVT-AV1 holds frames back, and x264's CABAC ends each frame with a bit that depends on the frames so far.
        """
        return "cabac=0" in self.options.get("x264-params", "")

    @property
    def gop(self) -> int:
        return int(self.options["g"])

    @property
    def options(self) -> dict[str, str]:
        if self.codec == "av1":  # LeRobot's defaults
            return {"g": "2", "crf": "30", "preset": "12", "svtav1-params": "lp=1"}
        if self.codec == MJPEG:  # Only black frames are encoded.
            return {"g": "1", "b": "1000000"}
        if self.codec == "hevc":
            tools = "bframes=0:open-gop=0:scenecut=0:info=0:pools=none:frame-threads=1:log-level=none"
            quality = "lossless=1" if self.tuning == DEPTH else "qp=22"
            return {"g": "2" if self.tuning else "8", "preset": "ultrafast", "x265-params": f"{tools}:{quality}"}
        name, *chosen = self.tuning.split(".")
        preset, tools = TUNINGS[name][2:]
        gop, quantiser = chosen or TUNINGS[name][:2]
        at_once = "force-cfr=1"  # or x264 holds one frame back to learn its duration
        return {"g": str(gop), "qp": str(quantiser), "preset": preset, "x264-params": f"{tools}:{at_once}"}

    def configure(self, context: Any) -> None:
        os.environ.setdefault("SVT_LOG", "1")  # errors only; it prints its settings at every start
        context.width, context.height, context.pix_fmt = self.width, self.height, self.pixel_format
        context.time_base, context.framerate = Fraction(1, self.fps), Fraction(self.fps)
        if self.tuning != DEPTH:
            context.colorspace = _SMPTE_170M
            context.color_range = _FULL_RANGE if self.codec == MJPEG else _LIMITED_RANGE
        context.bit_rate = 0
        context.thread_count = 1
        context.flags |= av.codec.context.Flags.global_header
        context.options = self.options | ({"forced-idr": "1"} if self.codec == "h264" else {})


def black_frame(encoding: Encoding) -> av.VideoFrame:
    if encoding.tuning == DEPTH:
        return av.VideoFrame.from_ndarray(np.zeros((encoding.height, encoding.width), np.uint16), DEPTH_FORMAT)
    if encoding.codec == MJPEG:
        black = np.zeros((encoding.height, encoding.width, 3), np.uint8)
        return av.VideoFrame.from_ndarray(black, "rgb24").reformat(format=encoding.pixel_format)
    yuv = np.full((encoding.height * 3 // 2, encoding.width), 128, np.uint8)
    yuv[: encoding.height] = 16
    return av.VideoFrame.from_ndarray(yuv, PIXEL_FORMAT)


class Encoder:
    """It encodes episode after episode, so that each starts on a keyframe and its bytes depend on no other.

    It stays open where it can, because opening it costs as much as ten small frames.
    """

    def __init__(self, encoding: Encoding) -> None:
        self._encoding = encoding
        self._open()
        self.extradata: bytes = self._context.extradata
        tuning = "" if encoding.codec == MJPEG else encoding.tuning
        self.format = format_of(encoding.codec, encoding.pixel_format, self.extradata, tuning)

    def _open(self) -> None:
        self._context: Any = av.CodecContext.create(self._encoding.encoder, "w")
        self._encoding.configure(self._context)
        self._context.open()
        self._time_base = self._context.time_base
        self._frames = self._keyframes = 0

    def episode(self, frames: Iterable[av.VideoFrame]) -> list[av.Packet]:
        reusable = self._encoding.reusable
        if not reusable and self._frames:
            self._open()
        # x264's keyframes alternate between two ids, and its very first carries 600 bytes of text about itself.
        # Frames that are thrown away put it in one state for every episode, even after one that broke off.
        while reusable and (not self._keyframes or self._keyframes % 2):
            self._encode(black_frame(self._encoding), first=True)
        packets = [packet for step, frame in enumerate(frames) for packet in self._encode(frame, first=not step)]
        return packets if reusable else packets + self._context.encode(None)

    def _encode(self, frame: av.VideoFrame, first: bool) -> list[av.Packet]:
        frame.pts, frame.time_base = self._frames, self._time_base
        frame.pict_type = PictureType.I if first else PictureType.NONE
        packets: list[av.Packet] = self._context.encode(frame)
        self._frames += 1
        self._keyframes += sum(packet.is_keyframe for packet in packets)
        return packets


def format_of(codec: str, pixel_format: str, header: bytes | None, tuning: str = "") -> str:
    """Streams of one format can be joined. An encoder's header may change with its version, so that is part of it."""
    return "-".join(filter(None, (codec, pixel_format, hashlib.sha256(header or b"").hexdigest()[:12], tuning)))


def encoded_again(format: str) -> str:
    """Return the format of an episode that had to be encoded, although its camera is copied."""
    parts = format.split("-")
    return "-".join([*parts[:3], ENCODED_AGAIN, *parts[3:]])


def is_encoded_again(format: str) -> bool:
    return ENCODED_AGAIN in format.split("-")


def codec_of(format: str) -> tuple[str, str]:
    """Return the codec and pixel format that a format names."""
    codec, pixel_format, *_ = [*format.split("-"), PIXEL_FORMAT]
    return codec, pixel_format


def stream_info(format: str, height: int, width: int, fps: int, depth: bool = False) -> Json:
    """Return what a camera's `info` in info.json says of the stream itself."""
    codec, pixel_format = codec_of(format)
    return {
        "video.height": height,
        "video.width": width,
        "video.codec": codec,
        "video.pix_fmt": pixel_format,
        "video.fps": fps,
        "video.channels": 1 if depth else 3,
        "has_audio": False,
        "is_depth_map": depth,
    }


def video_info(format: str, height: int, width: int, fps: int) -> Json:
    """Return a camera's whole `info`. LeRobot's edits encode again with the settings named here."""
    codec, info = codec_of(format)[0], stream_info(format, height, width, fps)
    if codec in ("h264", "av1"):
        options = Encoding.of_format(format, height, width, fps).options
        info |= {
            "video.g": int(options.pop("g")),
            "video.crf": int(options.pop("crf", 18)),
            "video.preset": int(options["preset"]) if codec == "av1" else options["preset"],
            "video.fast_decode": 0,
            "video.video_backend": "pyav",
            "video.extra_options": {},
        }
    return info
