"""Each camera's pinhole matrix in pixels of the images that the dataset stores.

Resizing by s turns fx into s·fx, and cx into s·(cx + 0.5) − 0.5. A matrix is for the size that the source states beside
it. Otherwise it is for the episode's own images or for the size at which the release was recorded, whichever has its
centre nearer the principal point. If that point is over a fifth of a side away, the episode is flagged
`intrinsics_do_not_fit`, and the values are 0.
"""

from collections.abc import Collection, Iterator, Mapping
from contextlib import suppress

import av
import numpy as np

from lerobot_port import names
from lerobot_port.episode import Array, Episode, Frames, Pixels, Video
from lerobot_port.errors import BadEpisode, OptionError
from lerobot_port.meaning.recorded import TransformStep
from lerobot_port.meaning.vectors import Feature
from lerobot_port.source import Calibration, Camera, Source
from lerobot_port.video.decode import image_decoder, open_video
from lerobot_port.video.fitting import ImageFit, ImagePlacement

MISFIT = "intrinsics_do_not_fit"
MAX_OFF_CENTRE = 0.2
"""A principal point farther from the centre than this share of a side belongs to images of another size."""


def intrinsics_column(camera: str) -> str:
    """Name the column. It lies outside `observation.*`, all of which LeRobot feeds to a policy."""
    return f"intrinsics.{names.camera_key(camera).removeprefix(names.CAMERA_PREFIX)}"


class Intrinsics:
    """Makes the columns `intrinsics.<camera>` and `valid.intrinsics.<camera>`.

    A row is a 3×3 matrix in row-major order. As in OpenCV, the centre of the top left pixel is (0, 0).
    """

    def __init__(self, source: Source, sizes: Mapping[str, Camera], resized: bool, fit: str | None) -> None:
        """`sizes` are those of the chosen cameras after any resizing, and before an odd side is padded."""
        self._sizes, self._resized, self._fit = sizes, resized, fit or ImageFit.STRETCH
        self._declared = source.cameras
        self._calibrations = {camera: found for camera in sizes if (found := _calibration(source, camera))}
        self.fields = [name for each in self._calibrations.values() for name in each.fields]  # These are read.

    @property
    def features(self) -> dict[str, Feature]:
        features: dict[str, Feature] = {}
        for key in map(intrinsics_column, self._calibrations):
            features |= {key: Feature("float64", (9,)), names.validity_column(key): Feature("bool")}
        return features

    @property
    def steps(self) -> Iterator[TransformStep]:
        for camera, calibration in self._calibrations.items():
            arguments = {
                "camera": names.camera_key(camera),
                "from": [names.source_column(name) for name in calibration.fields],
                "to": intrinsics_column(camera),
                "top_left_pixel_centre": [0, 0],
            }
            yield TransformStep("video", "scale_intrinsics", arguments, lossy=False)

    def columns(self, episode: Episode, present: Collection[str]) -> tuple[dict[str, Array], set[str]]:
        """Return each of `features` for one episode, and its flags. `present` are the cameras that are stored."""
        columns: dict[str, Array] = {}
        flags = set()
        for camera, calibration in self._calibrations.items():
            matrices, valid = np.zeros((episode.length, 3, 3)), np.zeros(episode.length, bool)
            given = [name for name in calibration.fields if name in episode.columns and camera in present]
            stored = self._sizes[camera]
            own = _size_of(episode.cameras[camera]) if given and self._resized else stored
            shown = own or self._declared[camera]
            placed = ImagePlacement.of((shown.height, shown.width), (stored.height, stored.width), self._fit)
            for name in given:
                rows = np.asarray(episode.columns[name], np.float64).reshape(-1, 3, 3)
                stated = episode.calibrated_sizes.get(name)
                sizes = [Camera(*stated)] if stated else [size for size in (own, calibration.recorded) if size]
                if sizes:
                    offsets = np.array([_off_centre(rows, size) for size in sizes])
                    fitting = ~valid & (offsets.min(axis=0) <= MAX_OFF_CENTRE)
                    for number, size in enumerate(sizes):
                        chosen = fitting & (offsets.argmin(axis=0) == number)
                        matrices[chosen] = _scaling(size, placed) @ rows[chosen]
                    valid |= fitting
            if given and not valid.all():
                flags.add(MISFIT)
            key = intrinsics_column(camera)
            columns |= {key: matrices.reshape(-1, 9), names.validity_column(key): valid}
        return columns, flags


def _calibration(source: Source, camera: str) -> Calibration | None:
    """Return the field that the spec names for a camera's intrinsics, or else the reader's."""
    name = source.spec.cameras[camera].intrinsics if camera in source.spec.cameras else None
    if name is None:
        return source.calibrations.get(camera)
    matrices = [key for key, field in source.fields.items() if field.width == 9 and field.dtype != "string"]
    if name not in matrices:
        raise OptionError(
            f"The spec takes the intrinsics of {camera} from {name}, which is no field of 3×3 numbers.",
            f"Name one of these under `intrinsics`: {', '.join(matrices)}." if matrices else "Remove `intrinsics`.",
        )
    return Calibration((name,), source.calibrations.get(camera, Calibration(())).recorded)


def _scaling(old: Camera, new: ImagePlacement) -> Array:
    """Resizing keeps the image's outer edges, which lie half a pixel outside the first and last centres."""
    x, y = new.scaled[1] / old.width, new.scaled[0] / old.height
    top, left = new.offset
    return np.array([[x, 0, (x - 1) / 2 + left], [0, y, (y - 1) / 2 + top], [0, 0, 1]])


def _off_centre(matrices: Array, size: Camera) -> Array:
    """Return each principal point's distance from the centre as a share of the side; infinity if not a pinhole."""
    pinhole = np.isfinite(matrices).all(axis=(1, 2)) & np.isclose(matrices[:, 2], [0, 0, 1]).all(axis=1)
    pinhole &= (matrices[:, 0, 0] != 0) & (matrices[:, 1, 1] != 0)
    offsets = np.abs((matrices[:, :2, 2] + 0.5) / [size.width, size.height] - 0.5).max(axis=1)
    return np.where(pinhole, offsets, np.inf)


def _size_of(frames: Frames) -> Camera | None:
    """Read an episode's image size, since with --resize the episodes of one source may differ in it."""
    if isinstance(frames, Pixels):
        return Camera(*frames.array[0].shape[:2])
    with suppress(av.FFmpegError, BadEpisode, ValueError):
        if isinstance(frames, Video):
            with open_video(frames) as container:
                stream = container.streams.video[0].codec_context
                return Camera(stream.height, stream.width // (2 if frames.left_half else 1))
        (frame,) = image_decoder(bytes(frames.files[0][:2]), 0).decode(av.Packet(frames.files[0]))
        return Camera(frame.height, frame.width)
    return None
