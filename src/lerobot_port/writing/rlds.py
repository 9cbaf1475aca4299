"""The files that describe an RLDS dataset to TFDS, and the names of its shards."""

import json
import re
from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np

from lerobot_port.episode import Array
from lerobot_port.files import Json

STEPS = "steps/"
ORIGIN = ("episode_metadata/origin_episode_index", "episode_metadata/origin_frame_index")
"""Where a record of an export begins in its input. No release has these keys."""


def tensor(dtype: str, *shape: int, encoding: str = "none", optional: bool = False) -> Json:
    content = {"dtype": dtype, "encoding": encoding, "shape": _shape(shape)} | ({"optional": True} if optional else {})
    return _node("tensor_feature.Tensor", tensor=content)


def image(height: int, width: int, channels: int = 3, dtype: str = "uint8", encoding: str = "jpeg") -> Json:
    content = {"dtype": dtype, "encodingFormat": encoding, "shape": _shape((height, width, channels))}
    return _node("image_feature.Image", image=content)


def text() -> Json:
    return _node("text_feature.Text", text={})


def describe(features: Mapping[str, Json]) -> Json:
    """Return features.json for these features by TFDS key, such as `steps/observation/image`."""
    children: dict[str, Json] = {}
    for name in dict.fromkeys(key.partition("/")[0] for key in features):
        below = {key.partition("/")[2]: node for key, node in features.items() if key.startswith(f"{name}/")}
        children[name] = describe(below) if below else features[name]
    if "steps" in children:
        children["steps"] = _node("dataset_feature.Dataset", sequence={"feature": children["steps"], "length": "-1"})
    return _node("features_dict.FeaturesDict", featuresDict={"features": children})


def step_flags(length: int) -> dict[str, Array]:
    """Return the reward, discount and flags of a demonstration that ends in success."""
    first, last = np.arange(length) == 0, np.arange(length) == length - 1
    values = {"is_first": first, "is_last": last, "is_terminal": last, "reward": last, "discount": np.ones(length)}
    return {STEPS + name: value for name, value in values.items()}


def step_flag_features() -> dict[str, Json]:
    return {key: tensor("bool" if "/is_" in key else "float32") for key in step_flags(0)}


def tfds_name(text: str) -> str:
    """Return the nearest name that TFDS takes for a dataset."""
    name = re.sub("[^a-z0-9]+", "_", text.lower())[:100].strip("_")
    return name if name[:1].isalpha() else f"dataset_{name}".rstrip("_")


def shard_name(name: str, split: str, number: int, count: int) -> str:
    digits = max(5, len(str(count)))
    return f"{name}-{split}.tfrecord-{number:0{digits}}-of-{count:0{digits}}"


def split_info(split: str, episodes: Sequence[int], size: int) -> Json:
    """Describe a split by the number of episodes in each shard, and the bytes of all its records."""
    return {"name": split, "numBytes": str(size), "shardLengths": list(map(str, episodes))}


def write_description(folder: Path, name: str, version: str, about: str, features: Json, splits: list[Json]) -> None:
    info = {"name": name, "version": version, "fileFormat": "tfrecord", "splits": splits, "description": about}
    (folder / "dataset_info.json").write_text(json.dumps(info, indent=2))
    (folder / "features.json").write_text(json.dumps(features, indent=2))


def _node(name: str, **content: Json) -> Json:
    return {"pythonClassName": f"tensorflow_datasets.core.features.{name}", **content}


def _shape(sizes: Sequence[int]) -> Json:
    return {"dimensions": [str(size) for size in sizes]} if sizes else {}
