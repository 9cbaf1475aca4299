"""A camera's JPEG files, stored as they are: each is one packet of an MJPEG stream.

The files keep their bytes and any odd side. A camera of PNG files, arrays or BGR images is encoded instead.
"""

import io
from collections.abc import Sequence
from pathlib import Path

import av
import numpy as np

from lerobot_port.episode import Array, Frames, Images, Video
from lerobot_port.errors import BadEpisode, Reason
from lerobot_port.video.codecs import MJPEG, Encoding, encoded_again, format_of
from lerobot_port.video.decode import JPEG_START, FrameFormat, check_count, image_decoder
from lerobot_port.video.sampling import PixelSampler
from lerobot_port.video.tracks import Take, Track, blamed, blaming_the_episode, cannot_copy, is_black

_DAMAGE = ("Corrupt JPEG data", "Premature end")  # libjpeg's other complaints are of unusual files.
_JPEG_END = b"\xff\xd9"
_SAMPLED_FRAMES = 8


def is_jpeg(file: bytes) -> bool:
    return file[:2] == JPEG_START


class JpegTrack(Track):
    """Unless they are `checked`, only the headers are read, and a few files for the statistics and the fingerprint."""

    def __init__(self, stem: Path, target: FrameFormat, encoding: Encoding, checked: bool) -> None:
        super().__init__(stem, target, encoding)
        self._checked = checked

    def take(self, frames: Frames | None, length: int, key_steps: Sequence[int]) -> Take | None:
        if frames is None:
            return None
        if isinstance(frames, Video):
            raise cannot_copy("a camera has JPEG files in some episodes and video in others")
        check_count(len(frames.files if isinstance(frames, Images) else frames.array), frames, length)
        as_they_are = isinstance(frames, Images) and all(map(is_jpeg, frames.files))
        files = frames.files if isinstance(frames, Images) and as_they_are else self._as_jpeg(frames, length)
        with blaming_the_episode():
            for step, file in enumerate(files):
                if not step or file != files[step - 1]:
                    self._check(file, step)
            pixel_format = image_decoder(JPEG_START, 0).decode(av.Packet(files[0]))[0].format.name
        evenly = ((np.arange(_SAMPLED_FRAMES) + 0.5) * length / _SAMPLED_FRAMES).astype(int).tolist()
        steps = sorted({*key_steps, *evenly})
        sampler = PixelSampler(length, self._pixels, key_steps, steps)
        sampled = blamed(self._reader.frames(Images([files[step] for step in steps]), len(steps)))
        shown = list(map(sampler.show, steps, sampled))
        # A camera that is only dark at times must not be lost.
        if all(map(is_black, shown)) and self._live(self._reader.frames(Images(files), length)) is None:
            return None
        format = format_of(MJPEG, pixel_format, None)
        format = format if as_they_are else encoded_again(format)
        self._prepare(format)
        packets = [av.Packet(file) for file in files]
        for packet in packets:
            packet.is_keyframe = True
        return Take(packets, sampler, format)

    def _check(self, file: bytes, step: int) -> None:
        """libjpeg finds more damage than FFmpeg does, and at an eighth of the size it only reads the codes."""
        import simplejpeg

        try:
            size = simplejpeg.decode_jpeg_header(file, strict=False)[:2]
            if self._checked:
                simplejpeg.decode_jpeg(file, "GRAY", min_height=1, min_width=1)
        except (ValueError, KeyError) as error:
            if str(error).startswith(_DAMAGE) and not _is_only_padded(file):
                raise BadEpisode(Reason.BAD_IMAGE, f"the image of step {step} is damaged: {error}") from error
            if not (decoded := image_decoder(JPEG_START, step).decode(av.Packet(file))):
                raise BadEpisode(Reason.BAD_IMAGE, f"the image of step {step} is incomplete") from error
            size = decoded[0].height, decoded[0].width
        if size != (self._target.height, self._target.width):
            expected = f"{self._target.width}x{self._target.height}"
            raise BadEpisode(Reason.WRONG_SHAPE, f"images of {size[1]}x{size[0]}, not {expected}")

    def _as_jpeg(self, frames: Frames, length: int) -> list[bytes]:
        """A camera has one codec, so an image of another kind among its JPEG files becomes the finest JPEG."""
        for _ in blamed(self._reader.frames(frames, length)):
            pass
        if not isinstance(frames, Images):
            return [_finest_jpeg(pixels) for pixels in frames.array]  # type: ignore[union-attr]
        return [file if is_jpeg(file) else _finest_jpeg(_rgb(file, step)) for step, file in enumerate(frames.files)]


def _is_only_padded(file: bytes) -> bool:
    """Some cameras write zeros before the last marker, or leave that marker out. The image itself is whole."""
    import simplejpeg

    body = bytes(file).rstrip(b"\0").removesuffix(_JPEG_END)
    for ending in (_JPEG_END, b"\0" + _JPEG_END):  # The last byte of the codes may be a zero.
        try:
            simplejpeg.decode_jpeg(body.rstrip(b"\0") + ending, "GRAY", min_height=1, min_width=1)
        except ValueError:
            continue
        return True
    return False


def _rgb(file: bytes, step: int) -> Array:
    pixels: Array = image_decoder(bytes(file[:2]), step).decode(av.Packet(file))[0].to_ndarray(format="rgb24")
    return pixels


def _finest_jpeg(pixels: Array) -> bytes:
    from PIL import Image

    Image.fromarray(pixels).save(file := io.BytesIO(), "JPEG", quality=100, subsampling=0)
    return file.getvalue()
