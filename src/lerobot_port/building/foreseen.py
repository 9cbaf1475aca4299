"""What can be said of a dataset before it is converted: its features, its fit to a recipe and its size.

The size is a rough estimate: the source's bytes, times the share of its pixels that is kept, times a third where single
images become video, plus a hundredth for the tables. What only the rows can show, such as two scales under one spec, is
left to `mix`.
"""

import copy
from collections.abc import Collection, Mapping
from dataclasses import replace
from pathlib import Path

from lerobot_port.conversion.plan import ConversionPlan
from lerobot_port.dataset.declarations import Info
from lerobot_port.dataset.listing import FileMap
from lerobot_port.dataset.reader import Dataset
from lerobot_port.errors import DocumentError, IncompatibleError, OptionError
from lerobot_port.training.recipe import Recipe
from lerobot_port.training.weighting import check_meanings, used_cameras

ESTIMATE = (
    "Disk sizes are rough estimates: a source's bytes, times the share of its pixels that is kept, times a third where "
    "single images become video, plus a hundredth for the tables."
)


class ForeseenDataset(Dataset):
    """It has a conversion's features and no rows, so that a recipe's cameras and meanings can be checked on it."""

    def __init__(self, name: str, root: Path, plan: ConversionPlan) -> None:
        blueprint = plan.blueprint
        self.name, self.root, self.fps, self.specs = name, root, plan.fps, list(blueprint.specs)
        self.features, self.cameras = {**blueprint.cameras, **blueprint.columns}, list(blueprint.cameras)
        self.info = Info("v3.0", plan.fps, blueprint.robot_type, self.features, {})
        self.transform, self.id = blueprint.transform, name

    def __str__(self) -> str:
        return self.name

    def only(self, cameras: Collection[str]) -> "ForeseenDataset":
        fewer = copy.copy(self)
        fewer.features = {key: own for key, own in self.features.items() if key in cameras or key not in self.cameras}
        fewer.cameras = [key for key in self.cameras if key in cameras]
        return fewer

    def has_receipt(self, name: str = "dataset_manifest") -> bool:
        return name == "dataset_manifest"

    def files(self, camera: str | None = None) -> FileMap:
        return FileMap.of([], [])


def with_filled_slots(recipe: Recipe, datasets: Mapping[str, Dataset]) -> Recipe:
    """Return the recipe without the camera slots that only an absent source would have filled."""
    try:
        used_cameras(recipe, datasets)
    except DocumentError as error:
        slots = [slot for slot in recipe.cameras or () if not error.problem.startswith(f"The camera {slot} is filled")]
        if slots and slots != recipe.cameras:
            return with_filled_slots(replace(recipe, cameras=slots), datasets)
    return recipe


def check_recipe(recipe: Recipe, datasets: Mapping[str, Dataset]) -> tuple[dict[str, list[str]], list[str]]:
    """Return the cameras that each source needs and the differences that are accepted, or raise as `mix` would."""
    cameras = used_cameras(recipe, datasets)
    try:
        accepted = check_meanings(recipe, datasets)
    except IncompatibleError as error:
        advice = "A source's `space` and `actions` in the recipe choose what it is converted to."
        raise IncompatibleError(error.problem, f"{advice}\n{error.remedy}") from error
    fewer = {
        name: own.only(cameras[name]) if isinstance(own, ForeseenDataset) else own for name, own in datasets.items()
    }
    try:
        alike = used_cameras(recipe, fewer) == cameras
    except (DocumentError, OptionError):
        alike = False
    # A slot such as `exterior_2` is filled by counting, which needs the cameras before it too.
    return cameras if alike else {}, list(dict.fromkeys(difference.name for difference in accepted))


def estimated_bytes(plan: ConversionPlan, source_bytes: int) -> int:
    source = plan.source
    pixels = sum(camera.height * camera.width for camera in source.cameras.values())
    if not pixels:
        return source_bytes
    kept = sum(image.height * image.width for image in plan.images.values()) / pixels
    as_large = source.from_video or plan.options.video == "copy"
    return round(source_bytes * (kept / (1 if as_large else 3) + 0.01))
