"""What the page's player needs of one episode. The file embeds it for a few, and the server makes it for any."""

from dataclasses import dataclass, field, replace

import numpy as np

from lerobot_port import names
from lerobot_port.dataset.described import DescribedDataset
from lerobot_port.dataset.pieces import joined
from lerobot_port.dataset.reader import Dataset
from lerobot_port.dataset.recognition import camera_features
from lerobot_port.episode import Array
from lerobot_port.errors import DatasetError
from lerobot_port.files import Json
from lerobot_port.health.examine import with_meaning
from lerobot_port.meaning.spec import UNKNOWN
from lerobot_port.remote.location import Location
from lerobot_port.reporting import traces
from lerobot_port.reporting.previews import Mosaic, data_url
from lerobot_port.reporting.wording import meanings_with_axes

MAX_CAMERAS = 9
MAX_PLOTS = 128
_SERVED_PIXELS = 1280 * 720  # in a frame, all cameras together
_EMBEDDED_PIXELS = 640 * 360
_FULL_SIZE_STEPS = 1000  # A longer episode gets smaller frames, so that it is never cut.


@dataclass(frozen=True)
class PlayedEpisode:
    """The input of player.js."""

    fps: int
    steps: int
    plots: list[Json] = field(default_factory=list)
    mosaic: Mosaic | None = None
    video: str = ""  # a URL
    trouble: str = ""  # why the video or the plots are absent


def open_dataset(location: Location) -> Dataset:
    """Open a dataset. One without receipts takes the meaning of a spec that recognises it, if that changes no value."""
    dataset = joined(Dataset(location))
    meant = with_meaning(dataset, None)
    known = any(part.quantity != UNKNOWN for part in meant.semantics(names.ACTION).parts)
    return meant if known and isinstance(meant, DescribedDataset) and meant.as_stored else dataset


class Playback:
    """Plays the episodes of one dataset. They are counted from 0, as the reader counts them."""

    def __init__(self, dataset: Dataset) -> None:
        self.dataset = dataset
        self.readable = _has_file(dataset)
        self.filmed = {
            key: _has_file(dataset, key if key in dataset.cameras else None) for key in camera_features(dataset)
        }
        self.cameras = [camera for camera, there in self.filmed.items() if there[self.readable].any()]
        self.plots = traces.plots(meanings_with_axes(dataset, {}))

    def find(self, number: int) -> int | None:
        """Return the episode with this `episode_index`, if its rows are there."""
        return next(iter(np.flatnonzero(self.readable & (self.dataset.numbers == number)).tolist()), None)

    @property
    def left_out(self) -> list[str]:
        """What the player cannot show, and why."""
        absent, unplotted = int((~self.readable).sum()), len(self.plots[MAX_PLOTS:])
        return [
            *([f"{absent:,} of the {len(self.dataset):,} episodes, whose rows are absent"] if absent else []),
            *(f"{camera}, whose video files are absent" for camera in self.filmed if camera not in self.cameras),
            *(f"{camera}, as a player has room for {MAX_CAMERAS} cameras" for camera in self.cameras[MAX_CAMERAS:]),
            *([f"{unplotted:,} plots after the first {MAX_PLOTS}"] if unplotted else []),
        ]

    def embedded(self, episode: int) -> PlayedEpisode:
        """Return an episode that holds its own video."""
        played = self._played(episode, _EMBEDDED_PIXELS)
        try:
            video = played.mosaic and played.mosaic.video(self.dataset, episode, "veryfast")
        except DatasetError:  # Its message holds a path, and the file is for sending.
            return replace(played, mosaic=None, trouble="Its video cannot be decoded.")
        return replace(played, video=data_url("video/mp4", video)) if video else played

    def served(self, episode: int) -> PlayedEpisode:
        """Return an episode whose video is to be fetched from `served_video`."""
        return self._played(episode, _SERVED_PIXELS)

    def served_video(self, episode: int) -> bytes | None:
        mosaic = self._mosaic(episode, _SERVED_PIXELS)
        return mosaic.video(self.dataset, episode, "ultrafast") if mosaic else None

    def _played(self, episode: int, pixels: int) -> PlayedEpisode:
        dataset = self.dataset
        played = PlayedEpisode(dataset.fps, int(dataset.lengths[episode]), mosaic=self._mosaic(episode, pixels))
        keys = [key for key in (names.ACTION, names.STATE, names.VALID_ACTION) if key in dataset.features]
        try:
            ((_, columns),) = dataset.episode_columns(keys, [episode])
        except DatasetError:
            return replace(played, trouble="Its rows cannot be read.")
        return replace(played, plots=[plot.to_json(columns) for plot in self.plots[:MAX_PLOTS]])

    def _mosaic(self, episode: int, pixels: int) -> Mosaic | None:
        sized = (camera for camera in self.cameras if all(self.dataset.features[camera].image_size))
        cameras = [camera for camera in sized if self.filmed[camera][episode]][:MAX_CAMERAS]
        share = min(1, _FULL_SIZE_STEPS / int(self.dataset.lengths[episode]))
        return Mosaic.of(self.dataset, cameras, pixels * share) if cameras else None


def _has_file(dataset: Dataset, camera: str | None = None) -> Array:
    """Return whether each episode's table, or its video from `camera`, is there. Partial downloads are common."""
    files = dataset.files(camera)
    return np.asarray(np.array(list(map(dataset.has_file, files.paths)))[files.number] & (dataset.lengths > 0))
