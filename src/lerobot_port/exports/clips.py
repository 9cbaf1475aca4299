"""A run of frames as a video file of its own, with as few of them encoded again as can be."""

from contextlib import closing
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

import numpy as np

from lerobot_port.video.codecs import ENCODERS, QUANTISERS, TUNINGS, Encoding, black_frame, tuning_of
from lerobot_port.video.decode import FrameFormat, FrameReader
from lerobot_port.video.mp4 import closed_run
from lerobot_port.video.packets import Footage
from lerobot_port.video.streams import StreamWriter, encoded_file, open_stream, stored_packets

_FINE_QUANTISER = 8


@dataclass(frozen=True)
class _FineEncoding(Encoding):
    """It loses next to nothing, yet has the usual encoding's header, so that packets of both can share a file."""

    @property
    def reusable(self) -> bool:
        return False

    @property
    def options(self) -> dict[str, str]:
        usual = super().options
        if self.codec == "av1":
            return usual | {"crf": str(_FINE_QUANTISER)}
        if self.codec == "hevc":
            return usual | {"x265-params": f"{usual['x265-params']}:qp={_FINE_QUANTISER}"}
        # `qp` is written in the header, and a zone is not. x264 goes no lower in a zone than `ipratio` takes keyframes.
        ratio = 2 ** ((int(usual["qp"]) - _FINE_QUANTISER) / 6)
        return usual | {
            "x264-params": f"{usual['x264-params']}:ipratio={ratio:.3f}:zones=0,99999999,q={_FINE_QUANTISER}"
        }


def write_clip(source: Path, footage: Footage, steps: range, path: Path, fps: int, depth: bool = False) -> int:
    """Write these steps of the footage in the file `source` from time 0, and return how many were encoded again.

    Frames before the clip's first keyframe depend on frames that it lacks. Only those are encoded, if the rest can be
    joined to them; video from another encoder, or cut among its B-frames, is encoded whole. Depth loses nothing.
    """
    shown, stream_format = footage.packets[footage.first :][steps.start : steps.stop], footage.format
    with open_stream(source) as stream:
        if closed_run(shown) and (stream_format.codec in ENCODERS or not stream_format.reordered):
            with closing(StreamWriter(path, stream, fps, delay=stream_format.delay(footage.packets))) as writer:
                writer.write(stored_packets(footage, steps))
            return 0
        size, header = (stream.codec_context.height, stream.codec_context.width), stream.codec_context.extradata
    codec = stream_format.codec if stream_format.codec in ENCODERS else "h264"
    lead = next(iter(np.flatnonzero(shown["packet"] == shown["keyframe"]).tolist()), len(steps))
    encoding = None if stream_format.reordered or codec == "hevc" else _matching(codec, *size, fps, header)
    if depth or not encoding:
        lead = len(steps)
        encoding = Encoding.of_depth(*size, fps) if depth else _FineEncoding.usual(codec, *size, fps)
    frames = map(FrameReader(FrameFormat(*size, depth=depth)).conform, footage.decoded(steps[:lead]))
    with open_stream(encoded_file(frames, encoding)) as head, closing(StreamWriter(path, head, fps)) as writer:
        writer.write(packet for packet in head.container.demux(head) if packet.size)
        writer.write(stored_packets(footage, steps[lead:]))
    return lead


@lru_cache(maxsize=16)
def _matching(codec: str, height: int, width: int, fps: int, header: bytes) -> Encoding | None:
    """Return the encoding whose packets can be joined to those of a stream with this header."""
    tunings = [tuning_of(name, gop, quantiser) for name, (gop, *_) in TUNINGS.items() for quantiser in QUANTISERS]
    for tuning in tunings if codec == "h264" else [""]:
        encoding = _FineEncoding(codec, height, width, fps, tuning)
        with open_stream(encoded_file([black_frame(encoding)], encoding)) as stream:
            if stream.codec_context.extradata == header:
                return encoding
    return None
