"""The flags that lerobot-port-train adds to LeRobot's, and those of LeRobot's that it refuses or has no use for."""

import argparse
import logging
from dataclasses import dataclass, replace
from functools import reduce
from pathlib import Path
from typing import Any

import yaml

from lerobot_port.documents import from_json, read_json, to_json
from lerobot_port.errors import OptionError
from lerobot_port.files import write_json
from lerobot_port.video.fitting import ImageFit

REFUSED = {
    "reward_model": "Train reward models with lerobot-train.",
    "job.target": "Start lerobot-port-train on that machine.",
    "dataset.subfolder": "Give that folder itself, as a path or an hf:// URL.",
    "dataset.storage_options": "Give a bucket's credentials and endpoint in the environment.",
    "policy.use_relative_actions": "It would meet statistics of the stored actions. Use the view RelativeChunks.",
    "policy.drop_n_first_frames": "Train a policy that leaves out each episode's first frames with lerobot-train.",
}
REFUSED_FOR_RECIPES = {
    "dataset.streaming": "Leave it out: a recipe reads sources that are URLs where they lie.",
    "dataset.revision": "Give each source a `revision`.",
    "dataset.episodes": "Give each source its `episodes`.",
    "dataset.exclude_episodes": "Give each source its `episodes`.",
}
UNUSED = ("tolerance_s", "dataset.video_", "dataset.streaming_")
"""The beginnings of flags that tune LeRobot's own decoder and stream."""
_ALLOWED = {"job.target": "local"}
_FILE = "dataset_flags.json"


def refuse(cfg: Any, remedies: dict[str, str], where: str = "by lerobot-port-train") -> None:
    """Raise for the first of these flags that is set. One that this LeRobot or policy lacks is not."""
    for flag, remedy in remedies.items():
        value = reduce(lambda owner, name: getattr(owner, name, None), flag.split("."), cfg)
        if value and value != _ALLOWED.get(flag):
            raise OptionError(f"--{flag} is not supported {where}.", remedy)


def warn_of_unused(arguments: list[str]) -> None:
    for flag in (argument.partition("=")[0] for argument in arguments):
        if flag.startswith(tuple(f"--{start}" for start in UNUSED)):
            logging.warning("%s has no effect: it tunes LeRobot's own loader.", flag)


@dataclass(frozen=True)
class DatasetFlags:
    """They are saved beside LeRobot's configuration, since LeRobot refuses one with keys that it does not know."""

    cameras: list[str] | None = None
    image_size: list[int] | None = None
    image_fit: str | None = None
    split_by_task: bool | None = None  # A checkpoint without these flags resumes with the split that it had.

    @classmethod
    def parse(cls, arguments: list[str]) -> tuple["DatasetFlags", list[str]]:
        """Return these flags, and the arguments that are LeRobot's."""
        parser = argparse.ArgumentParser("lerobot-port-train", add_help=False, allow_abbrev=False)
        for name in ("cameras", "image_size", "image_fit"):
            parser.add_argument(f"--dataset.{name}", dest=name)
        given, others = parser.parse_known_args(arguments)
        size = _listed("image_size", given.image_size)
        if size is not None and (len(size) != 2 or not all(side.isdecimal() and int(side) for side in size)):
            raise OptionError(
                f"--dataset.image_size={given.image_size} is not a height and a width.",
                "Write it as --dataset.image_size=[224,224].",
            )
        fit = None if given.image_fit is None else str(ImageFit.named(given.image_fit))
        return cls(_listed("cameras", given.cameras), [*map(int, size)] if size else None, fit), others

    def save(self, folder: Path) -> None:
        write_json(folder / _FILE, to_json(self))

    def resumed(self, folder: Path) -> "DatasetFlags":
        """Return the flags that a checkpoint was trained with, but for those given again."""
        if not (folder / _FILE).is_file():
            return replace(self, split_by_task=True)
        saved = from_json(read_json(folder / _FILE), DatasetFlags, str(folder / _FILE))
        return replace(saved, **{name: value for name, value in vars(self).items() if value is not None})


def _listed(flag: str, text: str | None) -> list[str] | None:
    """Read a list as LeRobot writes one, or without the brackets."""
    if text is None:
        return None
    try:
        items = yaml.load(text if text.lstrip().startswith("[") else f"[{text}]", yaml.BaseLoader)
    except yaml.YAMLError:
        items = None
    if not isinstance(items, list) or not all(isinstance(item, str) for item in items):
        raise OptionError(f"--dataset.{flag}={text} is not a list.", "Separate its items with commas, in brackets.")
    return items
