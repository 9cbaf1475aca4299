"""Normalisers as LeRobot processor steps.

They are not registered by name, so a saved pipeline holds their class path and LeRobot imports them by itself.
"""

from collections.abc import Mapping, Sequence
from typing import Any

import torch
from lerobot.processor import ImageCropResizeProcessorStep, ProcessorStep, TransitionKey

from lerobot_port.documents import from_json, to_json
from lerobot_port.errors import OptionError
from lerobot_port.files import Json
from lerobot_port.names import ACTION, STATE
from lerobot_port.training.cameras import RobotCamera, resize_settings
from lerobot_port.training.normalizer import Normalizer, pick
from lerobot_port.training.ranges import Mode, lerobot_statistics

SOURCE_INDEX = "observation.source_index"
"""Each sample's source in a mixed batch. LeRobot's pipelines drop keys of any other prefix."""


class _SourceStep(ProcessorStep):  # type: ignore[misc]
    def __init__(self, normalizers: Mapping[str, Normalizer | Json], source: str | None = None) -> None:
        """Sources differ in their units, so if there are several, one must be named before the step is used."""
        self.normalizers = from_json(to_json(dict(normalizers)), dict[str, Normalizer], "The processor's normalizers")
        self.source = source

    def get_config(self) -> Json:
        return {"normalizers": to_json(self.normalizers), "source": self.source}

    def transform_features(self, features: Any) -> Any:
        return features


class CameraStep(_SourceStep):
    """It gives the chosen source's cameras the policy's keys and size, and black for those that the source lacks.

    It comes first in a preprocessor. `rename_map` is that of LeRobot's step after it, which leaves masks alone.
    """

    def __init__(
        self,
        normalizers: Mapping[str, Normalizer | Json],
        source: str | None = None,
        rename_map: Mapping[str, str] | None = None,
    ) -> None:
        super().__init__(normalizers, source)
        self.rename_map = dict(rename_map or {})

    def get_config(self) -> Json:
        return super().get_config() | {"rename_map": self.rename_map}

    def _fits(self, observation: Mapping[str, Any]) -> bool:
        """Images that have the policy's own keys and size need no source."""
        cameras = next(iter(self.normalizers.values())).cameras
        return all(
            key in observation and tuple(observation[key].shape[-2:]) == tuple(camera.resizes[-1].size)
            for key, camera in cameras.items()
        )

    def __call__(self, transition: Any) -> Any:
        observation = dict(transition.get(TransitionKey.OBSERVATION) or {})
        if not observation or SOURCE_INDEX in observation:  # A training batch has been through all this.
            return transition
        if self.source is None and len(self.normalizers) > 1 and self._fits(observation):
            return transition
        cameras = pick(self.normalizers, self.source).cameras
        if not (own := {key: camera.key for key, camera in cameras.items() if camera.key}):
            return transition
        given = next(
            (keys for keys in (own, {key: key for key in own}) if {*keys.values()} <= observation.keys()), None
        )
        if not given:
            raise OptionError(
                f"The observation lacks {', '.join(key for key in own.values() if key not in observation)}.",
                f"Give this source's cameras: {', '.join(own.values())}.",
            )
        images = {key: observation[name] for key, name in given.items()}
        images = {key: image / 255 if image.dtype == torch.uint8 else image for key, image in images.items()}
        sized = {key: cameras[key].given_at(tuple(image.shape[-2:])) for key, image in images.items()}
        for step in resize_steps(sized):
            flat = step.observation({key: image.reshape(-1, *image.shape[-3:]) for key, image in images.items()})
            images = {key: flat[key].reshape(*image.shape[:-2], *flat[key].shape[-2:]) for key, image in images.items()}
        first = next(iter(images.values()))
        for key in cameras.keys() - own.keys():
            images[key] = first.new_zeros((*first.shape[:-3], 3, *cameras[key].resizes[-1].size))
            mask = first.new_zeros(len(first) if first.ndim > 3 else 1, dtype=torch.bool)
            observation[f"{self.rename_map.get(key, key)}_padding_mask"] = mask
        others = {key: value for key, value in observation.items() if key not in given.values()}
        return {**transition, TransitionKey.OBSERVATION: others | images}


def resize_steps(cameras: Mapping[str, RobotCamera]) -> list[Any]:
    """Return LeRobot's own steps that resize a robot's images as training did. They fail on a training batch."""
    return [ImageCropResizeProcessorStep(**setting) for setting in resize_settings(cameras)]


def lerobot_statistics_of(normalizer: Normalizer, key: str, inverse: bool = False) -> Json:
    """Return statistics under which LeRobot's normaliser, or else its unnormaliser, computes what ours would."""
    return lerobot_statistics({mode: normalizer.features[key].range(mode, inverse) for mode in Mode})


class NormalizeStep(_SourceStep):
    """It normalises the action and the observations, and pads them with zeros to the widest source's width.

    `robots` holds, by source, values that are appended to the state to tell the policy which robot it is.
    """

    def __init__(
        self,
        normalizers: Mapping[str, Normalizer | Json],
        source: str | None = None,
        robots: Mapping[str, Sequence[float]] | None = None,
    ) -> None:
        super().__init__(normalizers, source)
        self.robots = {name: list(values) for name, values in (robots or {}).items()}

    def get_config(self) -> Json:
        return super().get_config() | ({"robots": self.robots} if self.robots else {})

    def __call__(self, transition: Any) -> Any:
        transition = transition.copy()
        observation = dict(transition.get(TransitionKey.OBSERVATION) or {})
        sources = observation.pop(SOURCE_INDEX, None)
        for key in observation.keys() & {key for each in self.normalizers.values() for key in each.features}:
            observation[key] = self._normalize(observation[key], key, sources)
        if self.robots and observation:
            observation[STATE] = self._with_robot(observation, sources)
        transition[TransitionKey.OBSERVATION] = observation
        if transition.get(TransitionKey.ACTION) is not None:
            transition[TransitionKey.ACTION] = self._normalize(transition[TransitionKey.ACTION], ACTION, sources)
        return transition

    def _with_robot(self, observation: Mapping[str, torch.Tensor], sources: torch.Tensor | None) -> torch.Tensor:
        """The robot's values are the whole state if no source has one."""
        first = observation.get(STATE, next(iter(observation.values())))
        rows = first.shape[:-1] if STATE in observation else first.shape[:1]
        table = torch.tensor([self.robots[name] for name in self.normalizers], dtype=torch.float32, device=first.device)
        if sources is None:
            chosen = pick(self.normalizers, self.source)
            robot = table[[each is chosen for each in self.normalizers.values()].index(True)]
        else:
            robot = table[sources].reshape(len(sources), *[1] * (len(rows) - 1), -1)
        width = max(
            (padded_width(each, STATE) for each in self.normalizers.values() if STATE in each.features), default=0
        )
        state = first if width and STATE in observation else table.new_zeros((*rows, width))
        return torch.cat([state, robot.expand(*rows, -1).to(state.dtype)], -1)

    def _normalize(self, values: torch.Tensor, key: str, sources: torch.Tensor | None) -> torch.Tensor:
        width = max(padded_width(each, key) for each in self.normalizers.values() if key in each.features)
        width = max(width, values.shape[-1]) if key == ACTION else width  # A pretrained policy may be wider.
        result = values.new_zeros((*values.shape[:-1], width))
        if sources is None:
            chosen = pick(self.normalizers, self.source)
            if chosen.is_aligned(key) and values.shape[-1] not in (width, chosen.width(key)):
                raise OptionError(
                    f"The policy takes an aligned {key} of {chosen.width(key)} values, not {values.shape[-1]}.",
                    "Give the end effector's position, rotation and gripper, as in the space eef.",
                )
            groups: list[tuple[Any, Normalizer]] = [(..., chosen)]
        else:
            groups = [(sources == number, each) for number, each in enumerate(self.normalizers.values())]
        for rows, normalizer in groups:
            if key in normalizer.features:
                own = normalizer.normalize(values[rows][..., : padded_width(normalizer, key)], key).to(values.dtype)
                result[rows] = torch.nn.functional.pad(own, (0, width - own.shape[-1]))
        return result


def padded_width(normalizer: Normalizer, key: str) -> int:
    return normalizer.slots[key].width if key in normalizer.slots else normalizer.width(key)


class UnnormalizeStep(_SourceStep):
    """It turns a policy's output into the chosen source's units."""

    def __call__(self, transition: Any) -> Any:
        action = pick(self.normalizers, self.source).unnormalize(transition[TransitionKey.ACTION])
        return {**transition, TransitionKey.ACTION: action}


def choose_source(source: str, *pipelines: Any) -> None:
    """Make loaded pre- and postprocessors take one source's cameras and state, and give its units.

    A checkpoint whose normalizers.json has no `cameras` takes the recipe's camera slots and size instead.
    """
    for step in (step for pipeline in pipelines for step in pipeline.steps):
        if isinstance(step, _SourceStep):
            pick(step.normalizers, source)
            step.source = source
