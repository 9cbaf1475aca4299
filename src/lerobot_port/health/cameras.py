"""What is measured of one camera in one episode, from a sample of its frames."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from lerobot_port.dataset.images import table_images
from lerobot_port.dataset.reader import Dataset
from lerobot_port.dataset.runs import evenly_spaced
from lerobot_port.episode import Array
from lerobot_port.health.signals import Fields
from lerobot_port.measurements.fingerprints import key_steps
from lerobot_port.video.decode import PIXEL_FORMAT, plane
from lerobot_port.video.packets import Footage
from lerobot_port.video.sampling import thumbnail

CUT_FLOOR = 0.05
"""Two images that differ by less than this share of their contrast show one scene."""
STILL_FLOOR = 0.15
"""A camera may miss this share of the robot's motion."""
_DARK = 28  # In video, black is a luma of 16.
_SAME_MEAN, _SAME_MOST = 1.0, 8  # Images that differ by no more grey levels are one image, encoded twice.


def camera_fields(count: int) -> Fields:
    each = (count,)
    return [
        ("seen", "?", each),
        ("black", "f2", each),  # the share of the sampled frames that are black ...
        ("black_at", "i4", each),  # ... and the first of them
        ("still", "f2", each),  # the largest share of the robot's motion that goes by in one image ...
        ("still_at", "i4", each),  # ... its first step ...
        ("stalled", "?", each),  # ... and whether it lasts to the end, or the camera then catches up at once
        ("cut", "f2", each),  # the largest difference between two successive frames that stands out ...
        ("cut_at", "i4", each),
    ]


@dataclass
class EpisodeThumbnails:
    """The frames of one episode and camera that have been decoded, as 32 x 32 luma."""

    decode: Callable[[Sequence[int]], Iterable[Array]]
    length: int
    keyframes: Array  # the steps that need no other frame decoded
    seen: dict[int, Array] = field(default_factory=dict)

    @classmethod
    def of_video(cls, dataset: Dataset, camera: str, episode: int) -> "EpisodeThumbnails":
        clip = dataset.clip(camera, episode)
        footage = Footage.of(clip, dataset.info.fps)
        packets = footage.packets[footage.first : footage.first + clip.length]

        def decode(steps: Sequence[int]) -> Iterable[Array]:
            for frame in footage.decoded(steps):
                yield plane(frame if frame.format.name == PIXEL_FORMAT else frame.reformat(format=PIXEL_FORMAT), 0)

        return cls(decode, clip.length, np.flatnonzero(packets["packet"] == packets["keyframe"]))

    @classmethod
    def of_cells(cls, dataset: Dataset, camera: str, cells: Array) -> "EpisodeThumbnails":
        def decode(steps: Sequence[int]) -> Iterable[Array]:
            for step in steps:
                (pixels,) = table_images(dataset.location, camera, dataset.features[camera], cells[step : step + 1])
                yield (pixels @ np.array([0.257, 0.504, 0.098], np.float32) + 16).astype(np.uint8)

        return cls(decode, len(cells), np.arange(len(cells)))

    def at(self, steps: Sequence[int]) -> Array:
        if new := sorted({*steps} - self.seen.keys()):
            self.seen.update(zip(new, map(thumbnail, self.decode(new)), strict=True))
        return np.array([self.seen[step] for step in steps], np.float32)

    def sample(self, count: int) -> list[int]:
        """Return about `count` keyframes and both ends. Where keyframes are few, all the frames are decoded anyway."""
        if len(self.keyframes) < min(count, 8) or self.length <= count:
            return list(range(self.length))
        chosen = self.keyframes[evenly_spaced(len(self.keyframes), count)]
        return sorted({0, *chosen[chosen < self.length * (1 - 0.5 / count)].tolist(), self.length - 1})


def measure_camera(record: Any, place: int, thumbnails: EpisodeThumbnails, count: int, progress: Array) -> Array:
    """Fill in a camera's place in an episode's record, and return the frames for its fingerprint.

    `progress` is the share of the robot's motion that is done at each step.
    """
    steps = np.array(thumbnails.sample(count))
    images = thumbnails.at(steps.tolist())
    flat = images.reshape(len(images), -1)
    black = np.count_nonzero(flat > _DARK, axis=1) < 0.01 * flat.shape[1]
    record["seen"][place], record["black_at"][place] = True, steps[black.argmax()]
    record["black"][place] = black[1:].mean() if len(black) > 1 else black[0]  # A camera may still be starting.
    if len(steps) > 2:
        share, first, last = _longest_still(flat, steps, progress, black)
        record["still"][place], record["still_at"][place] = share, steps[first]
        record["stalled"][place] = share > STILL_FLOOR and _catches_up(thumbnails, steps[last : last + 2].tolist())
        gaps = _difference(images[:-1], images[1:]) * ~(black[:-1] | black[1:])
        if len(steps) == thumbnails.length:  # With every frame at hand, a cut is what most exceeds its neighbours.
            padded = np.pad(gaps, 2)
            gaps = gaps * (gaps > 2 * np.maximum(padded[:-4], padded[4:]))
        # Bisecting costs more than a sparse sample does, so there it is kept for a gap that stands out.
        floor = CUT_FLOOR if count > 8 else max(0.18, 1.5 * float(np.median(gaps)))
        widest = np.argsort(-gaps)[: max(1, count // 8)]
        cuts = [_find_cut(thumbnails, int(steps[n]), int(steps[n + 1])) for n in widest if gaps[n] > floor]
        record["cut"][place], record["cut_at"][place] = max(cuts, default=(0, 0))
    nearest = np.abs(steps[:, None] - key_steps(None, thumbnails.length)).argmin(axis=0)
    return np.asarray(images[nearest], np.uint8)


def _are_same(a: Array, b: Array) -> Array:
    apart = np.abs(a - b)
    return np.asarray((apart.mean(axis=-1) <= _SAME_MEAN) & (apart.max(axis=-1) <= _SAME_MOST))


def _longest_still(flat: Array, steps: Array, progress: Array, black: Array) -> tuple[float, int, int]:
    """Return the most motion that goes by in one image, and the first and last of the samples that show it."""
    best, first, last = (0.0, 0, 0), 0, -1
    for n in np.flatnonzero(_are_same(flat[:-1], flat[1:]) & ~black[1:]).tolist():
        # Each image is also compared with the first of its run, so that a slow change adds up.
        first, last = first if last == n and _are_same(flat[first], flat[n + 1]) else n, n + 1
        if steps[last] - steps[first] >= 5:
            best = max(best, (float(progress[steps[last]] - progress[steps[first]]), first, last))
    return best


def _catches_up(thumbnails: EpisodeThumbnails, ends: Sequence[int]) -> bool:
    """A view in which nothing happened starts to change gradually. `ends` are the samples around the still's end."""
    if len(ends) < 2:
        return True
    images = thumbnails.at(range(ends[0], min(ends[1] + 3, thumbnails.length)))
    gaps = _difference(images[:-1], images[1:])
    resumed = int((gaps > gaps.max() / 4).argmax())
    return bool(gaps[resumed] > 1.5 * gaps[resumed + 1 : resumed + 3].max(initial=0))


def _difference(a: Array, b: Array) -> Array:
    """Return the mean difference of images as a share of their contrast. A change of exposure makes none."""
    x, y = (each - each.mean(axis=(-2, -1), keepdims=True) for each in (a, b))
    x, y = (each / (each.std(axis=(-2, -1), keepdims=True) + 4) for each in (x, y))
    return np.asarray(np.abs(x - y).mean(axis=(-2, -1)))


def _find_cut(thumbnails: EpisodeThumbnails, before: int, after: int) -> tuple[float, int]:
    """Halve the stretch towards its larger change. Motion fades as the stretch shrinks, and a cut does not."""
    gap = float(_difference(*thumbnails.at([before, after])))
    while after - before > 1:
        inside = thumbnails.keyframes[(thumbnails.keyframes > before) & (thumbnails.keyframes < after)]
        middle = int(inside[len(inside) // 2]) if len(inside) else (before + after) // 2
        thumbnails.at([middle] if len(inside) else range(before, after))  # Between keyframes, one run decodes all.
        images = thumbnails.at([before, middle, after])
        early, late = _difference(images[:2], images[1:]).tolist()
        if max(early, late) < max(CUT_FLOOR, 0.65 * gap):
            return 0, 0
        before, after, gap = (before, middle, early) if early > late else (middle, after, late)
    # A slow camera repeats frames, so three to each side are looked at. One may hold the way back from a stray frame.
    around = range(max(before - 3, 0), min(after + 4, thumbnails.length))
    images = thumbnails.at(around)
    others = np.sort(np.delete(_difference(images[:-1], images[1:]), before - around[0]))
    usual = others[-2] if len(others) > 3 and others[-1] > 0.8 * gap else others[-1]
    return (gap, after) if gap > 3 * usual else (0, 0)
