"""Deciding which episodes share a file. One file number serves the data and every camera."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import groupby
from operator import add, gt
from pathlib import Path

import numpy as np

from lerobot_port import names
from lerobot_port.dataset.records import StoredEpisode
from lerobot_port.episode import Array

FILES_PER_CHUNK = 1000
DATA_FILE_MB = 100
VIDEO_FILE_MB = 200
FILE_SECONDS = 1000
"""LeRobot compares times as float32 to within 0.1 ms, which starts to fail at 1,024 s."""

_LARGE_BATCH = 0.2
"""A batch that fills this share of a file with all its cameras keeps the file, so its video is moved, not copied."""


@dataclass
class FileGroup:
    """The episodes of one file."""

    number: int
    first_episode: int
    first_row: int
    entries: list[StoredEpisode] = field(default_factory=list)

    @property
    def pointer(self) -> dict[str, int]:
        return {"chunk_index": self.number // FILES_PER_CHUNK, "file_index": self.number % FILES_PER_CHUNK}

    @cached_property
    def lengths(self) -> Array:
        """Ask for these only once the group is full."""
        return np.array([entry.record.length for entry in self.entries])

    def path(self, camera: str | None) -> str:
        return (names.VIDEO_PATH if camera else names.DATA_PATH).format(video_key=camera, **self.pointer)


def filler_files(entries: Sequence[StoredEpisode]) -> dict[Path, str]:
    """Return the video files that hold black clips. Each has the format of another episode in it, or else ""."""
    black = {clip.path: "" for e in entries for camera, clip in e.clips.items() if camera not in e.record.cameras}
    return black | {
        clip.path: format
        for entry in (entries if black else ())
        for camera, format in zip(entry.record.cameras, entry.record.formats, strict=True)
        if (clip := entry.clips.get(camera)) and clip.path in black
    }


def lay_out(entries: Sequence[StoredEpisode], fps: int, filler_formats: Mapping[str, str]) -> list[FileGroup]:
    """Fill files in order. `filler_formats` describes the black frames that stand in for a missing clip."""
    limits = (FILE_SECONDS * fps, VIDEO_FILE_MB << 20, DATA_FILE_MB << 20)
    groups: list[FileGroup] = []
    formats: dict[str, str] = {}
    used, episode, row = [0, 0, 0], 0, 0
    previous_group, previous_large = "", True
    stored = filler_files(entries)
    for (file_group, _), members in groupby(entries, lambda entry: (entry.file_group, entry.batch)):
        batch = list(members)
        sizes = [(entry.record.length, entry.record.video_bytes, entry.record.table_bytes) for entry in batch]
        rows, _, table_bytes = map(sum, zip(*sizes, strict=True))
        video_bytes = sum(entry.record.video_bytes * len(entry.record.cameras) for entry in batch)
        large = any(
            own >= _LARGE_BATCH * most for own, most in zip((rows, video_bytes, table_bytes), limits, strict=True)
        )
        apart = large or previous_large or file_group != previous_group
        for entry, size in zip(batch, sizes, strict=True):
            own = dict(filler_formats)
            for camera, clip in entry.clips.items() if stored else ():
                own[camera] = stored.get(clip.path, "")
            own.update(zip(entry.record.cameras, entry.record.formats, strict=True))
            used = list(map(add, used, size))
            if apart or any(map(gt, used, limits)) or formats | own != own | formats:
                groups.append(FileGroup(len(groups), episode, row))
                used, formats, apart = list(size), {}, False
            groups[-1].entries.append(entry)
            formats |= own
            episode, row = episode + 1, row + entry.record.length
        previous_group, previous_large = file_group, large
    return groups
