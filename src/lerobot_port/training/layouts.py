"""How a mixture's vectors lie in a policy's, and what a fine-tuned policy keeps of its pretraining."""

import json
import tempfile
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from lerobot_port.documents import from_json, read_json, to_json
from lerobot_port.errors import IncompatibleError
from lerobot_port.files import Json, write_json
from lerobot_port.names import ACTION, CAMERA_PREFIX, STATE
from lerobot_port.training.mix import RECEIPT
from lerobot_port.training.mixture import Mixture
from lerobot_port.training.recipe import Recipe, read_recipe

_FILE = "policy_layout.json"


@dataclass(frozen=True)
class PolicyLayout:
    """A policy's state is a source's, padded with zeros to `state`, and then a one-hot vector over `robots`.

    A robot that the policy has not seen gets only zeros in that vector. With `state: none` the vector, or else a single
    0, is the whole state, since LeRobot's policies all read one.
    """

    action: int
    state: int
    robots: list[str]

    @classmethod
    def of(cls, mixture: Mixture, per_embodiment: bool) -> "PolicyLayout":
        robots = sorted(set(_robots(mixture).values())) if per_embodiment else []
        return cls(mixture.widths[ACTION], mixture.widths.get(STATE, 0), robots if len(robots) > 1 else [])

    @property
    def widths(self) -> dict[str, int]:
        """LeRobot's policies all read a state, so one that would be empty is a single 0."""
        return {ACTION: self.action, STATE: self.state + len(self.robots) or 1}

    def codes(self, mixture: Mixture) -> dict[str, list[float]]:
        """Return what follows each source's state. A robot that the policy does not know gets only zeros."""
        padding = [0.0] * (self.widths[STATE] - mixture.widths.get(STATE, 0) - len(self.robots))
        codes = {name: padding + [float(own == each) for each in self.robots] for name, own in _robots(mixture).items()}
        return codes if padding or self.robots else {}

    def save(self, folder: Path) -> None:
        write_json(folder / _FILE, to_json(self))


def _robots(mixture: Mixture) -> dict[str, str]:
    return {name: ", ".join(source.embodiments) for name, source in mixture.sources.items()}


@dataclass(frozen=True)
class Pretraining:
    """What a checkpoint that was trained on a recipe expects of its data."""

    recipe: Json
    layout: PolicyLayout
    cameras: dict[str, list[int]]  # the height and width of each, by key

    @classmethod
    def read(cls, folder: Path, policy: Any) -> "Pretraining | None":
        if not (folder / RECEIPT).is_file():
            return None
        if (folder / _FILE).is_file():
            layout = from_json(read_json(folder / _FILE), PolicyLayout, str(folder / _FILE))
        else:
            state = policy.robot_state_feature
            layout = PolicyLayout(policy.action_feature.shape[0], state.shape[0] if state else 0, [])
        cameras = {key: list(own.shape[1:]) for key, own in policy.image_features.items() if "empty_camera" not in key}
        return cls(read_json(folder / RECEIPT)["recipe"], layout, cameras)

    def takes(self, cameras: set[str], widths: Mapping[str, int]) -> bool:
        """Say whether a dataset with these cameras and vectors fits the policy as it is."""
        plain = self.recipe.get("state", "padded") == "padded" and not self.layout.robots
        return plain and widths == self.layout.widths and (cameras >= {*self.cameras} or cameras <= {*self.cameras})

    def shaping(self, recipe: Recipe) -> Recipe:
        """Return the recipe with the pretraining's cameras, images and state, wherever it names none."""
        kept: Json = {key: self.recipe[key] for key in ("state", "image_fit") if key in self.recipe}
        kept["cameras"] = [key.removeprefix(CAMERA_PREFIX) for key in self.cameras]
        if self.cameras:
            kept["image_size"] = next(iter(self.cameras.values()))
        kept = {key: value for key, value in kept.items() if key not in recipe.document}
        return replace(recipe, document=recipe.document | kept, fixed_slots="cameras" in kept, **kept)

    def holding(self, own: PolicyLayout, policy: Any) -> PolicyLayout:
        """Return the layout in which the pretrained weights can take this data."""
        layout = self.layout
        unknown = [robot for robot in own.robots if robot not in layout.robots]
        if own.action <= layout.action and own.state <= layout.state and len(unknown) <= 1:
            return layout
        if hasattr(policy, "max_state_dim"):  # Its weights are as wide as that, whatever the data.
            return own
        raise IncompatibleError(
            f"The pretrained policy has a state of {layout.state} values and an action of {layout.action}, "
            f"for {len(layout.robots) or 1} robot(s). This data has {own.state} and {own.action}, "
            f"for {len(own.robots) or 1}.",
            "Give the data in the pretraining's space, or pretrain with `state: none` or `state: aligned`.",
        )


def recipe_of_one(name: str, source: Json) -> Recipe:
    """Return a recipe that draws every sample of one dataset, whatever its outcome."""
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "recipe.yaml")
        path.write_text(json.dumps({"sources": {name: source}, "outcomes": {"failure": 1}}))
        return replace(read_recipe(path, "."), name=name)
