"""A camera's frames as (frames, channels, height, width): colour as uint8, and depth as float32 in the plan's unit."""

from collections.abc import Sequence

import numpy as np

from lerobot_port.dataset.images import as_loaded, has_one_channel, resized, table_images
from lerobot_port.episode import Array
from lerobot_port.training.plan import LoadPlan
from lerobot_port.video.depth import depth_levels
from lerobot_port.video.fitting import ImageFit, ImagePlacement
from lerobot_port.video.packets import Footage, Size


def video_frames(
    plan: LoadPlan,
    camera: str,
    footage: Footage,
    steps: Array,
    size: Size,
    fit: ImageFit = ImageFit.STRETCH,
    out: Array | None = None,
) -> Array:
    """The result is `out` where the frames can be decoded straight into it."""
    feature = plan.dataset.features[camera]
    if fit is not ImageFit.STRETCH:
        placement = ImagePlacement.of(feature.image_size, size, fit)
        return np.asarray(placement.place(video_frames(plan, camera, footage, steps, placement.scaled)))
    if not feature.is_depth:
        return footage.frames(steps.tolist(), size, out)
    levels = depth_levels(feature.info, plan.depth_output_unit).astype(np.float32)
    return np.asarray(levels[footage.depth(steps.tolist(), size)])


def table_frames(
    plan: LoadPlan, camera: str, cells: Sequence[object] | Array, size: Size, fit: ImageFit = ImageFit.STRETCH
) -> Array:
    feature = plan.dataset.features[camera]
    stored = table_images(plan.dataset.location, camera, feature, cells)
    placement = ImagePlacement.of((stored[0].shape[0], stored[0].shape[1]), size, fit)
    images = [resized(pixels, placement.scaled) for pixels in stored]
    if has_one_channel(feature):
        images = [as_loaded(pixels, feature, plan.depth_output_unit) for pixels in images]
    return np.ascontiguousarray(placement.place(np.moveaxis(np.stack(images), 3, 1)))
