"""Finding an episode's packets in a source's video file, and reading those alone.

In a file of several episodes, each is found by its `from_timestamp`. If they overlap or do not end with the file, an
episode is kept only where the keyframes confirm its place. A surplus frame is dropped, and a missing one quarantines
the episode.
"""

import os
import struct
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from typing import IO

import av
import numpy as np

from lerobot_port.episode import Array, SharedFile, Video
from lerobot_port.errors import BadEpisode, Reason
from lerobot_port.video.mp4 import closed_run, read_index

_OPEN_FILES = 16
_SHORT_GROUP = 12
"""Where keyframes lie this close, a wrong start may fall on one by chance."""


@dataclass(frozen=True, eq=False)
class Cut:
    """The packets that an episode's frames need, in stored order from a keyframe on."""

    file: "SourceFile"
    packets: Sequence[av.Packet]  # Each `pts` is the step that it shows, or negative if it is only referred to.
    length: int  # steps
    closed: bool  # They are the episode's own, and decode alike whatever comes before them.


class SourceFile:
    def __init__(self, file: IO[bytes]) -> None:
        self._file = file
        try:
            self.format, self._packets, self._seconds = read_index(file)  # type: ignore[arg-type]
        except ValueError as error:
            raise BadEpisode(Reason.BAD_IMAGE, f"the video cannot be read: {error}") from error
        self.frames = len(self._seconds)
        shown = self._packets[: self.frames]
        self._keyframes = np.flatnonzero(shown["packet"] == shown["keyframe"])
        self.delay = self.format.delay(self._packets)
        self._starts: dict[tuple[int, int], int] | None = None

    def start_of(self, video: Video, length: int) -> int:
        """Return the episode's first frame in the file, or raise BadEpisode if the file leaves that in doubt."""
        if video.first is None:
            if self.frames != length + video.surplus:
                raise BadEpisode(Reason.UNEQUAL_LENGTHS, f"{self.frames} frames for {length} steps")
            return 0
        if not video.shared:
            start = int(self._by_time(np.array([video.first]), video.fps)[0])
            found = start >= 0 and start + length <= self.frames and self._even(start, length, video.fps)
            self._starts = {(video.first, length): start} if found else {}
        elif self._starts is None:
            self._starts = self._sure_starts(video.shared, video.fps)
        if (video.first, length) not in self._starts:
            raise BadEpisode(
                Reason.UNEQUAL_LENGTHS,
                f"its {length} steps are declared to start at frame {video.first} of a video of {self.frames} frames, "
                "which does not fit that file's frames and its other episodes",
            )
        return self._starts[video.first, length]

    def _by_time(self, firsts: Array, fps: float | None) -> Array:
        """A time outside the file gives a frame outside it."""
        if not fps:
            return firsts
        outside = np.minimum(firsts, 0) + np.maximum(firsts - round(self._seconds[-1] * fps) - 1, 0)
        return np.asarray(np.searchsorted(self._seconds, (firsts - 0.5) / fps) + outside)

    def _even(self, start: int, length: int, fps: float | None) -> bool:
        seconds = self._seconds[start : start + length]
        return not fps or bool((np.rint((seconds - seconds[0]) * fps) == np.arange(length)).all())

    def _sure_starts(self, shared: SharedFile, fps: float | None) -> dict[tuple[int, int], int]:
        """Episodes that reach the file's end without overlapping are where they say. Otherwise each must prove it."""
        order = np.flatnonzero(shared.lengths)
        order = order[np.argsort(shared.firsts[order], kind="stable")]
        firsts, lengths = shared.firsts[order], shared.lengths[order]
        counted = np.array_equal(np.append(firsts, self.frames), np.append(0, np.cumsum(lengths)))
        starts = firsts if counted else self._by_time(firsts, fps)  # Counts that fit the file outrank its timestamps.
        # These are the frames between each episode and the one before, and then those after the last.
        gaps = np.append(starts, self.frames) - np.append(0, starts + lengths)
        sure = range(len(starts)) if gaps.min() >= 0 and not gaps[-1] else self._proven(starts, lengths, gaps, fps)
        return {(int(firsts[number]), int(lengths[number])): int(starts[number]) for number in sure}

    def _proven(self, starts: Array, lengths: Array, gaps: Array, fps: float | None) -> Iterator[int]:
        """Yield the episodes whose declared place has the keyframes of a video that was encoded by itself."""
        usual = int(np.bincount(np.diff(self._keyframes, prepend=0, append=self.frames)).argmax())
        period = usual if usual <= _SHORT_GROUP and len(self._keyframes) > 2 * len(starts) else None
        for run in np.split(np.arange(len(starts)), np.flatnonzero(gaps[1:-1]) + 1):  # These touch each other.
            before, after = gaps[run[0]], gaps[run[-1] + 1]
            begins_file, ends_file = not starts[run[0]] and not before, run[-1] + 1 == len(starts) and not after
            if not (begins_file or ends_file) and min(before, after) < -1:
                continue  # More than a missing last frame would be needed to explain the overlap.
            for number in run.tolist():
                start, length, gap = int(starts[number]), int(lengths[number]), int(gaps[number + 1])
                if not (0 <= start <= self.frames - length and self._even(start, length, fps)):
                    continue
                whole = self._begins(start, length, period) and (ends_file or self._ends(start, length, gap, period))
                if whole or (len(starts) == 1 and not start):
                    yield number

    def _begins(self, start: int, length: int, period: int | None) -> bool:
        own = self._keyframes[slice(*self._keyframes.searchsorted([start, start + length]))] - start
        return self._is_edge(start) and (not period or np.array_equal(own, np.arange(0, length, period)))

    def _ends(self, start: int, length: int, gap: int, period: int | None) -> bool:
        """Tell whether the last frame is the episode's own, where the next is declared to start `gap` frames on."""
        stop = start + length
        if period == 1:  # Keyframes prove nothing where every frame is one.
            return False
        if gap > 0:
            return self._is_edge(stop) or self._is_edge(stop + gap)
        # Another episode's first frame is a keyframe, so a last frame that is one may be that.
        return self._is_edge(stop) and not (gap and self._is_edge(stop + gap))

    def _is_edge(self, frame: int) -> bool:
        return frame == self.frames or frame in self._keyframes[self._keyframes.searchsorted(frame) :][:1]

    def cut(self, start: int, length: int) -> Cut:
        shown = self._packets[start : start + length]
        first, stop = int(shown["keyframe"].min()), int(shown["packet"].max()) + 1
        steps = np.full(stop - first, -1)
        steps[shown["packet"] - first] = np.arange(length)
        keys = set(shown["keyframe"].tolist())
        places = self._packets[first:stop][["offset", "size"]].tolist()
        self._file.seek(origin := places[0][0])
        data = memoryview(self._file.read(sum(places[-1]) - origin))
        packets = [
            new_packet(data[offset - origin : offset - origin + size], number in keys, step)
            for number, ((offset, size), step) in enumerate(zip(places, steps.tolist(), strict=True), first)
        ]
        return Cut(self, packets, length, closed_run(shown) and self._resets(bytes(packets[0])))

    def _resets(self, packet: bytes) -> bool:
        """Of the keyframes of H.264 and HEVC, only an IDR frame makes a decoder forget those before it."""
        if self.format.codec == "mpeg4":
            return packet.partition(b"\0\0\1\xb6")[2][:1] < b"\x40"  # The frame's type is I.
        if self.format.codec not in ("h264", "hevc"):
            return True
        position = 0
        while position + 5 <= len(packet):
            size, header = struct.unpack_from(">IB", packet, position)
            if header & 0x1F == 5 if self.format.codec == "h264" else header >> 1 in (19, 20):
                return True
            position += 4 + size
        return False


def new_packet(data: bytes | memoryview, is_keyframe: bool, step: int | None = None) -> av.Packet:
    packet = av.Packet(len(data))
    packet.update(data)  # type: ignore[arg-type, unused-ignore]
    packet.is_keyframe, packet.pts = is_keyframe, step
    return packet


_held: dict[tuple[int, str], tuple[SourceFile, ExitStack]] = {}  # by process and file, the last used at the end


@contextmanager
def _opened(video: Video) -> Iterator[SourceFile]:
    """A shared file stays open for its other episodes."""
    if not video.shared:
        with video.open() as file:
            yield SourceFile(file)
        return
    key = os.getpid(), video.shared.id
    if key not in _held:
        with ExitStack() as stack:
            _held[key] = SourceFile(stack.enter_context(video.open())), stack.pop_all()
    _held[key] = _held.pop(key)
    if len(own := [each for each in _held if each[0] == key[0]]) > _OPEN_FILES:
        _held.pop(own[0])[1].close()
    yield _held[key][0]


def cut_of(video: Video, length: int) -> Cut:
    with _opened(video) as file:
        return file.cut(file.start_of(video, length), length)
