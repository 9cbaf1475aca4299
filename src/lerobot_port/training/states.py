"""A recipe's `state`: leaving the state out, or laying every source's out as the `eef` space does."""

import copy
from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from lerobot_port.dataset.described import DescribedDataset
from lerobot_port.dataset.reader import Block, Dataset
from lerobot_port.episode import Array
from lerobot_port.files import Json
from lerobot_port.meaning import rotations
from lerobot_port.meaning.vectors import Feature, VectorPart
from lerobot_port.names import STATE
from lerobot_port.spaces.choice import SIDES, Space
from lerobot_port.training.sides import is_two_armed

_NAMES = {"position": ("x", "y", "z"), "rotation": rotations.COLUMNS_6D_NAMES, "gripper": ("gripper",)}
_RESTATED: dict[str, Json] = {
    "position": {},
    "rotation": {"rotation": "columns_6d"},
    "gripper": {"closed": 0, "open": 1, "unit": "normalized"},
}
_Origins = Sequence[tuple[str, VectorPart | None]]
"""Each quantity of the aligned state, with the stored part that it comes from."""


def without_state(dataset: Dataset) -> Dataset:
    """Return a dataset to be compared with others. Its rows still hold the state."""
    stateless = copy.copy(dataset)
    stateless.features = {key: feature for key, feature in dataset.features.items() if key != STATE}
    vars(stateless).update(block=dataset.block)
    return stateless


def with_aligned_state(dataset: Dataset) -> Dataset:
    """Return the dataset with a position, a 6D rotation and a gripper's opening for each arm as its state.

    What the source does not record, or does not explain, is 0 and masked. Units and axes stay the source's.
    """
    if STATE not in dataset.features or dataset.semantics(STATE).space in (Space.EEF, Space.EEF_DELTA):
        return dataset
    origins, parts, mask = [], [], []
    names: list[str] = []
    for side in SIDES if is_two_armed(dataset) else [None]:
        for quantity, own in _NAMES.items():
            found = _origin(dataset.features[STATE], quantity, side)
            claims = {**(found.claims if found else {}), **_RESTATED[quantity], "quantity": quantity}
            start, prefix = len(names), f"{side}_" if side else ""
            parts.append(
                VectorPart(prefix + quantity, start, start + len(own), claims | ({"side": side} if side else {}))
            )
            origins.append((quantity, found))
            names += [prefix + name for name in own]
            mask += [found is not None] * len(own)
    semantics = replace(dataset.semantics(STATE), parts=tuple(parts), mask=tuple(mask), others={"aligned": True})
    feature = Feature("float32", (len(names),), tuple(names), semantics)
    aligned = copy.copy(dataset)
    aligned.features = dataset.features | {STATE: feature}
    declared = dataset.info.document["features"] | {STATE: feature.to_json()}
    document = dataset.info.document | {"features": declared}
    vars(aligned).update(
        info=replace(dataset.info, features={**dataset.info.features, STATE: feature}, document=document),
        listing=dataset.listing,
        block=partial(_aligned_block, dataset, origins),
        variant=f"{getattr(dataset, 'variant', '')} aligned {origins}",
    )
    if isinstance(dataset, DescribedDataset):
        vars(aligned).update(faults=dataset.faults)
    return aligned


def _origin(state: Feature, quantity: str, side: str | None) -> VectorPart | None:
    for part in state.semantics.parts:
        width, pose = part.stop - part.start, part.quantity == "pose" and part.readable_rotation
        usable = {
            "position": pose or (part.quantity == "position" and width == 3),
            "rotation": part.has_rotation and part.readable_rotation,
            "gripper": part.quantity == "gripper" and width == 1 and part.ends is not None,
        }[quantity]
        recorded = all((state.semantics.mask or ())[part.values])
        if usable and recorded and part.mode == "absolute" and side in (None, part.side):
            return part
    return None


def _aligned_block(
    dataset: Dataset, origins: _Origins, number: int, keys: Sequence[str], around: Array | None = None
) -> Block:
    block = dataset.block(number, keys, around)
    if STATE not in keys:
        return block
    states = block.columns[STATE].reshape(len(block.stops), -1).astype(np.float64)
    aligned = np.hstack([_values(quantity, part, states) for quantity, part in origins]).astype(np.float32)
    return replace(block, columns=block.columns | {STATE: aligned})


def _values(quantity: str, part: VectorPart | None, states: Array) -> Array:
    values = np.zeros((len(states), len(_NAMES[quantity])))
    if not part:
        return values
    if part.quantity == "pose":
        poses = part.matrices(states)
        return poses[:, :3, 3] if quantity == "position" else rotations.to_6d(poses[:, :3, :3])
    if quantity == "rotation":
        real = rotations.is_rotation(states[:, part.values], part.rotation)  # A blank row holds none.
        if real.any():
            values[real] = rotations.to_6d(part.matrices(states[real]))
        return values
    closed, opened = part.ends or (0, 1)
    return (states[:, part.values] - closed) / (opened - closed)
