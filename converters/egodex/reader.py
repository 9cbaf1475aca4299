"""EgoDex as a source."""

import io
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import islice
from typing import Any

from lerobot_port.source import (
    BadEpisode,
    Calibration,
    Camera,
    Episode,
    Location,
    Origin,
    Reason,
    Request,
    Shard,
    SourceError,
    Video,
    get_spec,
)

from ..copies import EpisodeCopy, read_copies
from ..losses import Loss, ignoring_unreadable
from ..records import LFS_POINTER, SEARCH_RULE, Intake, RecordSource, refuse_cameras, refuse_side_files, release_at
from .skeleton import FIELDS, INTRINSICS
from .volumes import EpisodeFiles, TaskFolder, Volume, find_volumes, records_of

CAMERA = "camera"
_PUBLISHED_SIZE = Camera(1080, 1920)
_EPISODES_PROBED = 8

_RULES = {
    "instruction": "A reversible episode gets the one of its two descriptions that which_llm_description names. "
    "The placeholders 'None' and 'Description unavailable.' become blank.",
    "intrinsics": "Where camera/intrinsic is empty, the constant matrix of the authors' loader stands in, and the "
    "episode is flagged default_intrinsics.",
    "other_videos": "A video such as 7_overlay.mp4 beside episode 7 is no episode, nor is one without a number in a "
    "folder without poses. Any other video without its .hdf5 file is quarantined.",
    "confidences": "Where a file has none they are stored as -1, and valid.confidences is false.",
}
_DROPPED = {"other attributes and arrays": "not documented, so they may hold anything"}


@dataclass(frozen=True, kw_only=True)
class EgoDex(RecordSource):
    volumes: tuple[Volume, ...]

    def search(self) -> Iterator[Shard | Loss]:
        for volume in self.volumes:
            yield from volume.shards()

    def check_cameras(self, chosen: Collection[str]) -> None:
        if not any(address.video for address in _addresses(self.volumes) if chosen):
            refuse_cameras(self.location, chosen, ())

    def episode(self, address: Any, origin: Origin, fields: Collection[str], cameras: Collection[str]) -> Episode:
        from .poses import read_poses  # it imports h5py

        if not address.poses:
            raise BadEpisode(Reason.MISSING_FILE, "its .hdf5 file is missing")
        if CAMERA in cameras and not address.video:
            raise BadEpisode(Reason.MISSING_FILE, "its .mp4 file is missing; --cameras none converts it without video")
        intake, flags = Intake(), set[str]()
        poses = intake.take(read_copies(address.poses, "the .hdf5 file", flags), "the .hdf5 file")
        episode = read_poses(poses, origin, fields)
        if CAMERA in cameras:
            video = intake.take(read_copies(address.video, "the .mp4 file", flags), "the .mp4 file")
            episode = replace(episode, cameras={CAMERA: Video(lambda: io.BytesIO(video))})
        return replace(episode, sha256=intake.sha256, flags=episode.flags | flags)


def open_egodex(location: Location, request: Request) -> EgoDex | None:
    volumes = find_volumes(location)
    splits = tuple(sorted({volume.split for volume in volumes}, key=("train", "test", "extra").index))
    # Any split proves the format, and an unknown one is refused only once that is done.
    wanted = (request.split or "train").strip().lower()
    ordered = sorted(volumes, key=lambda volume: volume.split != wanted)
    poses = (address.poses[0] for address in _addresses(ordered) if address.poses)
    if not any(map(_names_a_hand, islice(poses, _EPISODES_PROBED))):
        _refuse_damaged_volumes(ordered)
        return None
    spec = request.amend(get_spec(request.spec or "egodex"))
    refuse_side_files(request.join, spec)
    split = request.choose_split(splits)
    chosen = tuple(volume for volume in volumes if volume.split == split)
    names = ", ".join(volume.name for volume in chosen if volume.name)
    return EgoDex(
        location=location,
        spec=spec,
        split=split,
        splits=splits,
        fields=FIELDS,
        cameras={CAMERA: _image_size(chosen if request.cameras else ())},
        calibrations={CAMERA: Calibration((INTRINSICS,), _PUBLISHED_SIZE)},
        dropped=_DROPPED,
        rules=SEARCH_RULE | _RULES | ({"volumes": f"The split is read from {names}."} if names else {}),
        from_video=True,
        release=release_at(location, spec),
        skip_damaged=request.skip_damaged,
        suffix=".hdf5",
        volumes=chosen,
    )


def _addresses(volumes: Iterable[Volume]) -> Iterator[EpisodeFiles]:
    """Yield episodes for a first look. The copies of a task are not joined, so only what is asked for is listed."""
    tasks = (task for volume in volumes for task in volume.tasks() if isinstance(task, TaskFolder))
    return (record.address for task in tasks for record in records_of([task]))


def _refuse_damaged_volumes(volumes: Iterable[Volume]) -> None:
    """Raise for an unfinished part1.zip or the like, which is the likely reason that nothing could be read."""
    for volume in volumes:
        for loss in volume.tasks() if volume.name else ():
            if isinstance(loss, Loss) and loss.where.name.lower() == f"{volume.name}.zip":
                raise loss.error()


def _names_a_hand(poses: EpisodeCopy) -> bool:
    """Return whether the file is EgoDex's. HDF5 stores names as plain text, so the library need not parse it."""
    data = b""
    with ignoring_unreadable():
        data = poses.read("")
    if data.startswith(LFS_POINTER):
        raise SourceError(f"The files in {poses.location} are Git LFS pointers.", "Run `git lfs pull` there.")
    return b"leftIndexFingerTip" in data


def _image_size(volumes: Iterable[Volume]) -> Camera:
    from ..media import read_header, usual_size  # PyAV is slow to import

    def measure(video: EpisodeCopy) -> Camera:
        return read_header(Video(lambda: io.BytesIO(video.read(""))), "").size

    videos = (address.video[-1] for address in _addresses(volumes) if address.video and address.poses)
    return usual_size(measure, islice(videos, _EPISODES_PROBED)) or _PUBLISHED_SIZE
