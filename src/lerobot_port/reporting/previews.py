"""Thumbnails and previews of a dataset's video, in forms that every browser shows."""

import base64
import io
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from fractions import Fraction
from math import ceil, sqrt

import av
import numpy as np
from av.video.reformatter import VideoReformatter

from lerobot_port.dataset.images import table_images
from lerobot_port.dataset.reader import Dataset
from lerobot_port.episode import Columns
from lerobot_port.errors import DatasetError
from lerobot_port.video.packets import Footage

THUMBNAIL_WIDTH = 200
_NARROWEST = 96
_BLACK = 8  # of 255
_SMPTE_170M = 6  # AVColorSpace: BT.601. Browsers guess differently where a video does not say.


@dataclass(frozen=True)
class Mosaic:
    """The cameras as tiles of one video, since separate players would drift apart. cameras.js cuts them out again."""

    cameras: Sequence[str]
    columns: int
    tile_height: int
    tile_width: int

    @classmethod
    def of(cls, dataset: Dataset, cameras: Sequence[str], pixels: float) -> "Mosaic":
        """Give each frame about that many `pixels`, or fewer if the cameras have fewer."""
        sizes = [dataset.features[camera].image_size for camera in cameras]
        aspect = min(2, max(height / width for height, width in sizes))
        width = min(max(_NARROWEST, sqrt(pixels / len(cameras) / aspect)), max(width for _, width in sizes))
        return cls(cameras, ceil(sqrt(len(cameras))) if cameras[3:] else 1, _even(width * aspect), _even(width))

    @property
    def rows(self) -> int:
        return ceil(len(self.cameras) / self.columns)

    def video(self, dataset: Dataset, episode: int, preset: str) -> bytes:
        """Encode a whole episode in H.264, whatever the dataset's codec. Frame n lies at n / fps."""
        steps = int(dataset.lengths[episode])
        canvas = np.zeros((self.rows * self.tile_height, self.columns * self.tile_width, 3), np.uint8)
        file = io.BytesIO()
        with av.open(file, "w", format="mp4") as container:
            options = {"crf": "24", "preset": preset, "bf": "0", "g": "30"}
            stream = container.add_stream("libx264", rate=dataset.fps, options=options)
            assert isinstance(stream, av.VideoStream)
            encoder = stream.codec_context
            encoder.height, encoder.width = canvas.shape[:2]
            encoder.pix_fmt, encoder.colorspace, encoder.thread_count = "yuv420p", _SMPTE_170M, 1
            ((_, stored),) = _cells(dataset, self.cameras, [episode])
            decoders = (_decoded(dataset, camera, episode, stored, range(steps)) for camera in self.cameras)
            scalers = [VideoReformatter() for _ in self.cameras]  # Each is slow to set up.
            for frames in zip(*decoders, strict=True):
                for number, frame in enumerate(frames):
                    tile = _fitted(scalers[number], frame, self.tile_height, self.tile_width).to_ndarray()
                    row, column = divmod(number, self.columns)
                    corner = canvas[row * self.tile_height :, column * self.tile_width :]
                    corner[: tile.shape[0], : tile.shape[1]] = tile
                container.mux(stream.encode(av.VideoFrame.from_ndarray(canvas, "rgb24")))
            container.mux(stream.encode(None))
        return file.getvalue()


def thumbnails(dataset: Dataset, cameras: Sequence[str], episodes: Sequence[int]) -> dict[int, str]:
    """Return the middle frame of each episode that can be decoded."""
    found = {}
    with suppress(DatasetError):
        for episode, stored in _cells(dataset, cameras, episodes):
            with suppress(DatasetError):
                found[episode] = _thumbnail(dataset, cameras, episode, stored)
    return dict(sorted(found.items()))


def _cells(dataset: Dataset, cameras: Sequence[str], episodes: Sequence[int]) -> Iterator[tuple[int, Columns]]:
    """Yield each episode with its images of the cameras that lie in the tables."""
    tabled = [camera for camera in cameras if camera not in dataset.cameras]
    return dataset.episode_columns(tabled, episodes) if tabled else ((episode, {}) for episode in episodes)


def _thumbnail(dataset: Dataset, cameras: Sequence[str], episode: int, stored: Columns) -> str:
    """Return the episode's middle frame from the first camera that is not black, wrists and depth last."""
    features = dataset.features
    for camera in sorted(cameras, key=lambda key: (features[key].is_depth, features[key].semantics.role == "wrist")):
        (frame,) = _decoded(dataset, camera, episode, stored, [int(dataset.lengths[episode]) // 2])
        image = _fitted(VideoReformatter(), frame, THUMBNAIL_WIDTH, THUMBNAIL_WIDTH)
        if image.to_ndarray().max() > _BLACK:
            break
    encoder = av.CodecContext.create("mjpeg", "w")
    assert isinstance(encoder, av.VideoCodecContext)
    encoder.width, encoder.height, encoder.pix_fmt = image.width, image.height, "yuvj420p"
    encoder.time_base = Fraction(1)
    encoder.options = {"qmin": "4", "qmax": "4"}
    return data_url("image/jpeg", b"".join(map(bytes, encoder.encode(image) + encoder.encode(None))))


def _decoded(
    dataset: Dataset, camera: str, episode: int, stored: Columns, steps: Sequence[int]
) -> Iterator[av.VideoFrame]:
    if camera in dataset.cameras:
        yield from Footage.of(dataset.clip(camera, episode), dataset.info.fps).decoded(steps)
        return
    for step in steps:
        (pixels,) = table_images(dataset.location, camera, dataset.features[camera], [stored[camera][step]])
        if pixels.shape[2] == 1:  # The farthest reading is white.
            depth = np.nan_to_num(pixels.astype(np.float32), posinf=0).clip(0)
            pixels = np.repeat(depth * (255 / (depth.max() or 1)), 3, axis=2).astype(np.uint8)
        yield av.VideoFrame.from_ndarray(np.ascontiguousarray(pixels), "rgb24")


def _fitted(scaler: VideoReformatter, frame: av.VideoFrame, height: int, width: int) -> av.VideoFrame:
    scale = min(height / frame.height, width / frame.width)
    return scaler.reformat(
        frame, _even(frame.width * scale), _even(frame.height * scale), "rgb24", interpolation="AREA"
    )


def _even(length: float) -> int:
    return max(2, round(length) // 2 * 2)


def data_url(kind: str, data: bytes) -> str:
    return f"data:{kind};base64,{base64.b64encode(data).decode()}"
