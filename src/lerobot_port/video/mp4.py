"""Where each frame's packet lies in an mp4 file, read from its sample table (ISO/IEC 14496-12)."""

import struct
from collections.abc import Iterator
from dataclasses import dataclass
from typing import BinaryIO

import av
import numpy as np

from lerobot_port.episode import Array

MAX_TABLE_BYTES = 256 << 20
MAX_FRAMES = 20_000_000

PACKETS = np.dtype([("offset", "<i8"), ("size", "<i4"), ("packet", "<i4"), ("keyframe", "<i4")])
"""Row n gives the place of the nth stored packet, and for the nth shown frame its packet and the one to start from.

Where a file hides some frames, the last rows have the packet -1.
"""

_CODECS = {
    b"avc1": ("h264", b"avcC"),
    b"av01": ("libdav1d", b"av1C"),
    b"hvc1": ("hevc", b"hvcC"),
    b"hev1": ("hevc", b"hvcC"),
    b"mp4v": ("mpeg4", b"esds"),
}
_VISUAL_ENTRY_BYTES = 78
_JPEG_OBJECT = 0x6C
_Samples = tuple[tuple[str, str], Array, Array, Array, Array]
"""The decoder and its extradata, then each packet's offset, size, whether it is a keyframe, and its time in seconds."""


@dataclass(frozen=True)
class StreamFormat:
    """This is all that a decoder needs to know. Files of one format share a decoder."""

    decoder: str
    extradata: str  # hexadecimal
    reordered: bool  # Frames are stored in another order than they are shown.

    @property
    def codec(self) -> str:
        return "av1" if self.decoder == "libdav1d" else self.decoder

    def delay(self, packets: Array) -> int:
        """Return by how many frames decoding must run ahead of showing. Two suits all the usual encoders."""
        shown = packets["packet"][packets["packet"] >= 0] if self.reordered else None
        return 0 if shown is None else max(2, int((shown - np.sort(shown)).max()))


def closed_run(shown: Array) -> bool:
    """Tell whether these rows of PACKETS start on a keyframe, and are stored with no other frame among them."""
    numbers = shown["packet"]
    return bool(shown["keyframe"][0] == numbers[0] == numbers.min() == numbers.max() + 1 - len(numbers))


def read_packets(file: BinaryIO, fps: float | None, needed: int = 0) -> tuple[StreamFormat, Array]:
    """Raise ValueError unless the video shows `needed` frames, and frame n at n / fps.

    Give no `fps` for a file of one episode, whose nth frame is step n whatever its timestamp.
    """
    format, packets, seconds = read_index(file)
    find_frames(seconds, 0, max(needed, len(seconds)), fps)
    return format, packets


def find_frames(seconds: Array, first: int, length: int, fps: float | None) -> int:
    """Return which of the frames shown at `seconds` is the one at `first` / fps, where an episode begins."""
    start = int(np.searchsorted(seconds, (first - 0.5) / fps)) if fps else first
    if start + length > len(seconds):
        raise ValueError(f"it has {len(seconds)} frames where its episodes need {start + length}")
    if fps and (np.rint(seconds[start : start + length] * fps) != np.arange(first, first + length)).any():
        raise ValueError(f"its frames do not follow each other at {fps:g} fps")
    return start


def read_index(file: BinaryIO) -> tuple[StreamFormat, Array, Array]:
    """Return the first video track's format, its PACKETS and when each frame is shown, or raise ValueError."""
    try:
        movie = _movie(file)
        codec, offsets, sizes, is_key, seconds = _sample_table(movie) or _demuxed(file)
        if not 0 <= offsets[0] <= offsets[-1] <= file.seek(0, 2) - sizes[-1] or (np.diff(offsets) < sizes[:-1]).any():
            raise ValueError("it is cut short, or its packets are out of order")
        order = np.argsort(seconds, kind="stable")
        keyframes = np.maximum.accumulate(np.where(is_key[order], order, 0))
        shown = order[(hidden := np.count_nonzero(seconds < 0)) :]
        packets = np.full(len(order), -1, PACKETS)
        packets["offset"], packets["size"] = offsets, sizes
        packets["packet"][: len(shown)], packets["keyframe"][: len(shown)] = shown, keyframes[hidden:]
        return StreamFormat(*codec, bool((np.diff(order) < 0).any())), packets, seconds[shown] - seconds[shown[0]]
    except (LookupError, StopIteration, AttributeError, TypeError, struct.error, av.FFmpegError) as error:
        raise ValueError("its sample table is incomplete") from error


def _movie(file: BinaryIO) -> memoryview:
    while len(head := file.read(8)) == 8:
        size, kind = struct.unpack(">I4s", head)
        size = struct.unpack(">Q", file.read(8))[0] - 16 if size == 1 else size - 8
        if not 0 <= size < 2**48 or (kind == b"moov" and size > MAX_TABLE_BYTES):
            break
        if kind == b"moov":
            return memoryview(file.read(size))
        file.seek(size, 1)
    raise ValueError(f"it is no mp4 file with a sample table of up to {MAX_TABLE_BYTES >> 20} MB")


def _boxes(data: memoryview) -> Iterator[tuple[bytes, memoryview]]:
    while len(data) >= 8:
        size, kind = struct.unpack_from(">I4s", data)
        if size < 8:
            return
        yield kind, data[8:size]
        data = data[size:]


def _entries(box: memoryview, width: int = 1, dtype: str = ">u4", skip: int = 4) -> Array:
    (count,) = struct.unpack_from(">I", box, skip)
    return np.frombuffer(box, dtype, count * width, skip + 4).astype(np.int64).reshape(count, width).T


def _expand(runs: Array, count: int) -> Array:
    if runs[0].sum() != count:
        raise ValueError("its sample table contradicts itself")
    return np.repeat(runs[1], runs[0])


def _sample_table(movie: memoryview) -> _Samples | None:
    """Return None for a fragmented file or an unusual codec."""
    tracks = (dict(_boxes(box)) for kind, box in _boxes(movie) if kind == b"trak")
    track = next(track for track in tracks if bytes(dict(_boxes(track[b"mdia"]))[b"hdlr"][8:12]) == b"vide")
    media = dict(_boxes(track[b"mdia"]))
    table = dict(_boxes(dict(_boxes(media[b"minf"]))[b"stbl"]))
    kind, entry = next(_boxes(table[b"stsd"][8:]))
    if kind not in _CODECS or b"mvex" in dict(_boxes(movie)):
        return None
    uniform, count = struct.unpack_from(">II", table[b"stsz"], 4)
    if not 0 < count <= MAX_FRAMES:
        raise ValueError(f"its sample table lists {count:,} frames, not 1 to {MAX_FRAMES:,}")
    sizes = np.full(count, uniform) if uniform else _entries(table[b"stsz"], skip=8)[0]

    chunks = (_entries(table[b"stco"]) if b"stco" in table else _entries(table[b"co64"], dtype=">u8"))[0]
    first_chunks, per_chunk, _ = _entries(table[b"stsc"], 3)
    per_chunk = _expand(np.array([np.diff(first_chunks, append=len(chunks) + 1), per_chunk]), len(chunks))
    before = np.cumsum(sizes) - sizes
    offsets = before + _expand(np.array([per_chunk, chunks - before[np.cumsum(per_chunk) - per_chunk]]), count)

    durations = _expand(_entries(table[b"stts"], 2), count)
    ticks = np.cumsum(durations) - durations
    if b"ctts" in table:
        ticks += _expand(_entries(table[b"ctts"], 2, ">i4"), count)
    if edits := dict(_boxes(track.get(b"edts", movie[:0]))).get(b"elst"):
        # A file that was cut without re-encoding hides the frames between its first keyframe and the cut.
        layout = ">8xq4x" if edits[0] else ">4xi4x"
        ticks -= next((start for (start,) in struct.iter_unpack(layout, edits[8:]) if start >= 0), 0)
    else:
        ticks -= ticks.min()
    (timescale,) = struct.unpack_from(">I", media[b"mdhd"], 20 if media[b"mdhd"][0] else 12)
    if not timescale:
        raise ValueError("its sample table has no time scale")
    is_key = np.full(count, b"stss" not in table)
    if b"stss" in table:
        is_key[_entries(table[b"stss"])[0] - 1] = True
    return _codec(kind, entry), offsets, sizes, is_key, ticks / timescale


def _demuxed(file: BinaryIO) -> _Samples:
    """Let FFmpeg find the packets, which takes a pass over the whole file."""
    file.seek(0)
    with av.open(file, "r", format="mp4") as container:
        stream = container.streams.video[0]
        rows = [(each.pos, each.size, each.is_keyframe, each.pts) for each in container.demux(stream) if each.size]
        offsets, sizes, is_key, ticks = np.array(rows, np.int64).reshape(-1, 4).T
        codec = stream.codec_context.name, (stream.codec_context.extradata or b"").hex()
        seconds = ticks * float(stream.time_base or 1)
    return codec, offsets, sizes, is_key, seconds


def _codec(kind: bytes, entry: memoryview) -> tuple[str, str]:
    decoder, name = _CODECS[kind]
    setup = dict(_boxes(entry[_VISUAL_ENTRY_BYTES:]))[name]
    if name == b"esds":
        # Three nested descriptors, each a tag and a 7-bit-a-byte length; the innermost holds the stream's headers.
        setup = _descriptor(_descriptor(setup[4:])[3:])
        if setup[0] == _JPEG_OBJECT:  # Each packet is a whole JPEG file.
            return "mjpeg", ""
        setup = _descriptor(setup[13:])
    return decoder, setup.hex()


def _descriptor(data: memoryview) -> memoryview:
    length = 0
    for position in range(1, 5):
        length = length << 7 | data[position] & 0x7F
        if data[position] < 0x80:
            break
    return data[position + 1 : position + 1 + length]
