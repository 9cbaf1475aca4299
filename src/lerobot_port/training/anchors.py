"""Anchors are the rows at which samples are taken. They are kept as runs, which take no memory for each row."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from lerobot_port.dataset.reader import Block
from lerobot_port.episode import Array
from lerobot_port.errors import OptionError
from lerobot_port.training.plan import LoadPlan


@dataclass(frozen=True, eq=False)
class Runs:
    """Consecutive anchors of one episode that agree in every label."""

    episode: Array
    first: Array  # step within the episode
    count: Array
    labels: dict[str, Array] = field(default_factory=dict)

    @cached_property
    def ends(self) -> Array:
        return np.cumsum(self.count)

    def __len__(self) -> int:
        """Return the number of anchors."""
        return int(self.ends[-1]) if len(self.ends) else 0

    def locate(self, index: int) -> tuple[int, int]:
        """Return an anchor's episode and step."""
        run = self.ends.searchsorted(index, "right")
        return int(self.episode[run]), int(self.first[run] + index - self.ends[run] + self.count[run])

    def only(self, keep: Array) -> "Runs":
        labels = {key: values[keep] for key, values in self.labels.items()}
        return Runs(self.episode[keep], self.first[keep], self.count[keep], labels)


def _anchor_mask(plan: LoadPlan, block: Block) -> Array:
    """A valid row has a real action and at least one live camera. `block` needs the plan's validity columns."""
    rows = np.arange(len(block.stops))
    mask = block.rows_among(plan.episodes) & (rows + plan.window.ahead < block.stops)
    if plan.valid_only and plan.actions:
        mask &= plan.actions.real(block.columns, rows, block.stops)
    validity = [camera.validity for camera in plan.read_cameras if camera.stored]
    if plan.valid_only and validity and all(validity):
        mask &= np.any([block.columns[str(key)] for key in validity], axis=0)
    if plan.pauses:
        mask &= plan.pauses.kept(block)
    if plan.skip_blank_instructions and plan.wordings:
        mask &= plan.wordings.worded(block)
    return np.asarray(mask)


def find_runs(plan: LoadPlan, labels: Sequence[str] = ()) -> Runs:
    """`labels` are columns at whose every change a new run starts."""
    skipping = [*(plan.pauses.keys if plan.pauses else ()), *["task_index"] * plan.skip_blank_instructions]
    if plan.valid_only or labels or skipping:
        blocks = plan.dataset.blocks([*plan.validity, *labels, *skipping], plan.episodes)
        parts = [_runs(plan, block, labels) for block in blocks]
        episode, first, count, *values = map(np.concatenate, zip(*parts, strict=True))
        runs = Runs(episode, first, count, dict(zip(labels, values, strict=True)))
        runs = runs.only(np.argsort(episode, kind="stable"))  # A table's episodes need not be neighbours.
    else:
        count = plan.dataset.lengths[plan.episodes] - plan.window.ahead
        runs = Runs(plan.episodes, np.zeros_like(count), count).only(count > 0)
    if not len(runs) and skipping:
        find_runs(replace(plan, pauses=None, skip_blank_instructions=False))  # This raises if the cause is another.
        asked = ["skip_idle"] * bool(plan.pauses) + ["skip_blank_instructions"] * plan.skip_blank_instructions
        raise OptionError(
            f"No row of {plan.dataset} is left after {' and '.join(asked)}.",
            f"Leave out {' or '.join(asked)}. A recipe can set either to false for one source.",
        )
    if not len(runs):
        raise OptionError(
            f"{plan.dataset} has no valid row with the {max(plan.window.ahead, plan.window.span - 1)} further rows "
            f"that a sample needs; its longest episode has {plan.dataset.lengths[plan.episodes].max()}.",
            "Choose a shorter window, a higher rate or other cameras.",
        )
    return runs


def _runs(plan: LoadPlan, block: Block, labels: Sequence[str]) -> list[Array]:
    mask = _anchor_mask(plan, block)
    changes = np.zeros(len(mask), bool)
    changes[:1] = True
    for values in (mask, block.stops, *(block.columns[key] for key in labels)):
        changes[1:] |= values[1:] != values[:-1]
    starts = np.flatnonzero(changes)
    starts, count = starts[mask[starts]], np.diff(starts, append=len(mask))[mask[starts]]
    episode = np.repeat(block.episodes, block.lengths)[starts]
    first = starts - block.stops[starts] + plan.dataset.lengths[episode]
    return [episode, first, count, *(block.columns[key][starts] for key in labels)]
