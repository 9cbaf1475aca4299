"""Where a one-armed source's values lie in the vectors of a two-armed mixture, which hold left and then right.

An arm is compared only with the arms on its side, and has its own statistics. Its source's normaliser takes a policy's
two-armed output, and returns the one-armed action or command.
"""

import copy
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from lerobot_port.dataset.reader import Block, Dataset
from lerobot_port.errors import DocumentError
from lerobot_port.meaning.vectors import Feature
from lerobot_port.names import ACTION, STATE
from lerobot_port.spaces.choice import SIDES

LEFT, RIGHT = SIDES


@dataclass(frozen=True)
class ArmSlot:
    """The values `start` to `stop` of a vector of `width`. Its methods take arrays and tensors."""

    start: int
    stop: int
    width: int

    def take(self, values: Any) -> Any:
        """Return the arm's values from a two-armed vector. Values that are one-armed already pass unchanged."""
        return values[..., self.start : self.stop] if np.shape(values)[-1:] >= (self.width,) else values

    def place(self, values: Any) -> Any:
        """Return the two-armed vector, with zeros for the other arm."""
        shape = (*values.shape[:-1], self.width)
        placed = values.new_zeros(shape) if hasattr(values, "new_zeros") else np.zeros(shape, values.dtype)
        placed[..., self.start : self.stop] = values
        return placed


def is_two_armed(dataset: Dataset) -> bool:
    return any({*SIDES} <= {part.side for part in dataset.semantics(key).parts} for key in (ACTION, STATE))


def arm_slots(datasets: Mapping[str, Dataset], sides: Mapping[str, str | None]) -> dict[str, dict[str, ArmSlot]]:
    """Return the slots of each source that has a side, by key. A side that no source fills is as wide as the other."""
    if not any(sides[name] for name in datasets):
        return {}
    for name, dataset in datasets.items():
        if sides[name] and is_two_armed(dataset):
            raise DocumentError(f"{name} has two arms, so it cannot have a side.", "Leave its `side` out.")
        if not sides[name] and not is_two_armed(dataset) and dataset.features.keys() & {ACTION, STATE}:
            raise DocumentError(
                f"Other sources have a side, but {name} has none, and is not known to have two arms.",
                "Give it `side: left` or `side: right`, or a `spec` that names the side of each part.",
            )
    slots: dict[str, dict[str, ArmSlot]] = {name: {} for name in datasets if sides[name]}
    arms = {side: on_side(side, datasets, sides) for side in SIDES}
    for key in (ACTION, STATE):
        widths = {
            side: {name: each.features[key].shape[0] for name, each in own.items() if key in each.features}
            for side, own in arms.items()
        }
        left, right = (max((widths[a] or widths[b]).values(), default=0) for a, b in (SIDES, SIDES[::-1]))
        if narrow := [name for name, width in widths[LEFT].items() if not sides[name] and width < left]:
            raise DocumentError(
                f"The left arm of {narrow[0]} has fewer values in {key} than another source's, which has {left}.",
                "Give the sources one `space` in which their arms are alike, such as eef.",
            )
        for name, own in slots.items():
            if width := widths[str(sides[name])].get(name):
                start = left if sides[name] == RIGHT else 0
                own[key] = ArmSlot(start, start + width, left + right)
    return slots


def on_side(side: str, datasets: Mapping[str, Dataset], sides: Mapping[str, str | None]) -> dict[str, Dataset]:
    """Return the sources that have an arm on that side, with that arm's features and rows, to be compared."""
    arms = {}
    for name, dataset in datasets.items():
        if sides[name] in (side, None):
            vectors = {key: dataset.features[key] for key in (ACTION, STATE) if key in dataset.features}
            cuts = {} if sides[name] else {key: _cut(own, side, f"{key} of {name}") for key, own in vectors.items()}
            features = {key: _alone(_within(own, cuts[key]) if cuts else own) for key, own in vectors.items()}
            arms[name] = copy.copy(dataset)
            vars(arms[name]).update(features=dataset.features | features, block=partial(_cut_block, dataset, cuts))
    return arms


def _cut_block(dataset: Dataset, cuts: Mapping[str, slice], number: int, keys: Sequence[str]) -> Block:
    block = dataset.block(number, keys)
    cut = {key: block.columns[key][:, cuts[key]] for key in keys if key in cuts}
    return replace(block, columns=block.columns | cut)


def _alone(feature: Feature) -> Feature:
    parts = tuple(
        replace(part, claims={claim: value for claim, value in part.claims.items() if claim != "side"})
        for part in feature.semantics.parts
    )
    return replace(feature, semantics=replace(feature.semantics, parts=parts))


def _cut(feature: Feature, side: str, subject: str) -> slice:
    """Return where one arm lies in a two-armed vector."""
    order = [part.side for part in feature.semantics.parts]
    if {*order} != {*SIDES} or order != sorted(order):
        raise DocumentError(
            f"The {subject} is not its left arm's values followed by its right arm's.",
            "Give that source a `space`, such as joint or eef, and `hand: both`.",
        )
    own = [part for part in feature.semantics.parts if part.side == side]
    return slice(own[0].start, own[-1].stop)


def _within(feature: Feature, cut: slice) -> Feature:
    semantics = feature.semantics
    own = [part for part in semantics.parts if cut.start <= part.start < cut.stop]
    parts = tuple(replace(part, start=part.start - cut.start, stop=part.stop - cut.start) for part in own)
    semantics = replace(semantics, parts=parts, mask=semantics.mask and semantics.mask[cut])
    return Feature(feature.dtype, (cut.stop - cut.start,), feature.names and feature.names[cut], semantics)
