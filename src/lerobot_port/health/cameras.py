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
_FRAMES, _FIRST_FRAMES = 24, 3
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
    noise: float = 1.0  # Less of a codec's noise averages out of a small frame.
    sizes: Array | None = None  # each frame's bytes in the video
    seen: dict[int, Array] = field(default_factory=dict)

    @classmethod
    def of_video(cls, dataset: Dataset, camera: str, episode: int) -> "EpisodeThumbnails":
        clip = dataset.clip(camera, episode)
        footage = Footage.of(clip, dataset.info.fps)
        packets = footage.packets[footage.first : footage.first + clip.length]

        def decode(steps: Sequence[int]) -> Iterable[Array]:
            for frame in footage.decoded(steps):
                yield plane(frame if frame.format.name == PIXEL_FORMAT else frame.reformat(format=PIXEL_FORMAT), 0)

        keyframes = np.flatnonzero(packets["packet"] == packets["keyframe"])
        noise = 2.0 if min(dataset.features[camera].image_size) < 100 else 1.0
        return cls(decode, clip.length, keyframes, noise, footage.packets["size"][packets["packet"]])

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

    def sample(self) -> Array:
        """Return some keyframes and both ends. Where keyframes are few, all the frames are decoded anyway."""
        if len(self.keyframes) < 8 or self.length <= _FRAMES:
            return np.arange(self.length)
        chosen = self.keyframes[evenly_spaced(len(self.keyframes), _FRAMES)]
        return np.array(sorted({0, *chosen[chosen < self.length * (1 - 0.5 / _FRAMES)].tolist(), self.length - 1}))

    def nearest(self, steps: Array) -> Array:
        """Return the frames among `steps` that stand for those of a fingerprint."""
        nearest = np.abs(steps[:, None] - key_steps(None, self.length)).argmin(axis=0)
        return self.at(steps[nearest].tolist()).astype(np.uint8)


def measure_camera(record: Any, place: int, thumbnails: EpisodeThumbnails, progress: Array, brief: bool) -> Array:
    """Fill in a camera's place in an episode's record, and return the frames for its fingerprint.

    `progress` is the share of the robot's motion that is done at each step. If `brief`, the whole sample is decoded
    only where three keyframes, or the sizes of all the frames, give a reason to.
    """
    keyframes, sizes = thumbnails.keyframes, thumbnails.sizes
    if brief and sizes is not None and len(keyframes) >= _FIRST_FRAMES:
        steps = keyframes[evenly_spaced(len(keyframes), _FIRST_FRAMES)]
        if _is_suspect(thumbnails, sizes, steps, progress):
            _measure(record, place, thumbnails, thumbnails.sample(), progress)
    else:
        _measure(record, place, thumbnails, steps := thumbnails.sample(), progress)
    record["seen"][place] = True
    return thumbnails.nearest(steps)


def _is_suspect(thumbnails: EpisodeThumbnails, sizes: Array, steps: Array, progress: Array) -> bool:
    """A repeated image takes almost no bytes, or as many again. Another scene takes a very different number."""
    images, keyframes = thumbnails.at(steps.tolist()), thumbnails.keyframes
    flat, gaps = images.reshape(len(images), -1), _difference(images[:-1], images[1:])
    if _are_black(flat).any() or _are_same(flat[:-1], flat[1:]).any() or gaps.max() > 0.2 + 2 * gaps.min():
        return True
    whole, between = sizes[keyframes], np.delete(np.arange(len(sizes)), keyframes)
    usual = np.sort(whole)[len(whole) // 2]
    if whole.min() < usual / 4:  # A black image takes few.
        return True
    least = min(28 + usual / 400, 12 + sizes.min())
    changed = between[sizes[between] > least] if len(between) else np.flatnonzero(np.diff(sizes)) + 1
    ends = np.concatenate([[0], changed, [len(sizes) - 1]])
    missed = np.diff(progress[ends]) * (np.diff(ends) >= _least_still(len(sizes)))
    if missed[run := int(missed.argmax())] > STILL_FLOOR:
        inside = keyframes[(keyframes >= ends[run]) & (keyframes < ends[run + 1])]
        inside = inside[evenly_spaced(len(inside), 1 + int(missed[run] / STILL_FLOOR))]
        if len(inside) < 2:
            return True
        quiet = thumbnails.at(inside.tolist()).reshape(len(inside), -1) / thumbnails.noise
        if _are_same(quiet[:-1], quiet[1:]).any():
            return True
    # Encoders give the first and the last keyframe another quality.
    pairs = [keyframes[n + 1 : n + 3].tolist() for n in _outstanding(np.abs(np.diff(np.log1p(whole[1:-1]))), 0.1)]
    pairs += [[max(int(between[n]) - 1, 0), int(between[n])] for n in _outstanding(sizes[between], 0.4 * usual)]
    return any(_difference(*thumbnails.at(pair)) > 2 * CUT_FLOOR for pair in pairs)


def _outstanding(values: Array, floor: float) -> list[int]:
    """Return the largest value's place if it is over `floor` and far above its neighbours, but for the way back."""
    if not len(values) or values[place := int(values.argmax())] <= floor:
        return []
    near = np.sort(values[max(place - 4, 0) : place + 5])
    return [place] if len(near) < 3 or near[-1] > 2.5 * near[-3 if len(near) > 5 else -2] else []


def _least_still(length: int) -> int:
    """Return for how many steps an image must last to be frozen, since a slow camera repeats frames."""
    return min(5, max(3, length // 2 - 1))


def _measure(record: Any, place: int, thumbnails: EpisodeThumbnails, steps: Array, progress: Array) -> None:
    images = thumbnails.at(steps.tolist())
    flat = images.reshape(len(images), -1)
    black = _are_black(flat)
    record["black_at"][place] = steps[black.argmax()]
    record["black"][place] = black[1:].mean() if len(black) > 1 else black[0]  # A camera may still be starting.
    if len(steps) > 2:
        share, first, last = _longest_still(flat / thumbnails.noise, steps, progress, black)
        record["still"][place], record["still_at"][place] = share, steps[first]
        record["stalled"][place] = share > STILL_FLOOR and _catches_up(thumbnails, steps[last : last + 2].tolist())
        gaps = _difference(images[:-1], images[1:]) * ~(black[:-1] | black[1:])
        if len(steps) == thumbnails.length:  # With every frame at hand, a cut is what most exceeds its neighbours.
            padded = np.pad(gaps, 2)
            gaps = gaps * (gaps > 2 * np.maximum(padded[:-4], padded[4:]))
        widest = np.argsort(-gaps)[:3]
        cuts = [_find_cut(thumbnails, int(steps[n]), int(steps[n + 1])) for n in widest if gaps[n] > CUT_FLOOR]
        record["cut"][place], record["cut_at"][place] = max(cuts, default=(0, 0))


def _are_black(flat: Array) -> Array:
    return np.asarray(np.count_nonzero(flat > _DARK, axis=1) < 0.01 * flat.shape[1])


def _are_same(a: Array, b: Array) -> Array:
    apart = np.abs(a - b)
    return np.asarray((apart.mean(axis=-1) <= _SAME_MEAN) & (apart.max(axis=-1) <= _SAME_MOST))


def _longest_still(flat: Array, steps: Array, progress: Array, black: Array) -> tuple[float, int, int]:
    """Return the most motion that goes by in one image, and the first and last of the samples that show it."""
    best, first, last = (0.0, 0, 0), 0, -1
    for n in np.flatnonzero(_are_same(flat[:-1], flat[1:]) & ~black[1:]).tolist():
        # Each image is also compared with the first of its run, so that a slow change adds up.
        first, last = first if last == n and _are_same(flat[first], flat[n + 1]) else n, n + 1
        if steps[last] - steps[first] >= _least_still(steps[-1] + 1):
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
