"""norm_stats.json, which openpi takes over action chunks after its data transforms."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import groupby

import numpy as np

from lerobot_port import names
from lerobot_port.dataset.advice import respace_command
from lerobot_port.dataset.reader import Dataset
from lerobot_port.dataset.trusted import Statistics, row_statistics
from lerobot_port.episode import Array
from lerobot_port.errors import IncompatibleError, OptionError
from lerobot_port.exports.formats import Transform
from lerobot_port.exports.stretches import KeptRows, require_columns
from lerobot_port.files import Json
from lerobot_port.meaning.spec import UNKNOWN
from lerobot_port.meaning.vectors import VectorPart
from lerobot_port.spaces.choice import Space
from lerobot_port.training.actions import advising
from lerobot_port.training.chunks import ChunkTransform
from lerobot_port.training.ranges import rarely_active

FILE = "norm_stats.json"
MAX_HORIZON = 1000
_BATCH_ROWS = 1 << 16


@dataclass(frozen=True)
class Chunking:
    """How openpi is configured to see the actions. The default horizon is that of its pi0 models."""

    horizon: int = 50
    transform: str = Transform.NONE
    delta_mask: Sequence[int] | None = None  # the arguments of openpi's make_bool_mask: (6, -1) is six, then not one
    max_frames: int = 1_000_000  # In a larger dataset, about this many chunks are drawn.

    def __post_init__(self) -> None:
        if not 1 <= self.horizon <= MAX_HORIZON or self.max_frames < 1:
            raise OptionError(
                f"A horizon of {self.horizon} with {self.max_frames} frames at most is out of range.",
                f"Give a --horizon from 1 to {MAX_HORIZON}, and a --max-frames of 1 or more.",
            )
        if self.transform not in list(Transform):
            raise OptionError(f"There is no transform {self.transform!r}.", f"Choose from {', '.join(Transform)}.")
        if self.delta_mask is not None and self.transform != Transform.DELTA:
            raise OptionError("--delta-mask belongs to --transform delta.", "Add that option, or leave the mask out.")


def norm_stats(kept: KeptRows, chunking: Chunking) -> tuple[Json, Json, list[str]]:
    """Return the file's content, its settings, and notes for the user. It describes the rows of the v2.1 export.

    A chunk that runs past its episode repeats the last action, as LeRobot's loader does. The state's statistics cover
    every row, even where the chunks are a sample.
    """
    dataset = kept.dataset
    require_columns(dataset, "openpi", names.ACTION, names.STATE)
    share = min(1.0, chunking.max_frames / kept.frames)
    described: Json = {"horizon": chunking.horizon, "transform": str(chunking.transform), "share_of_frames": share}
    notes = [f"The action statistics are of a random {share:.1%} of the chunks; see --max-frames."] if share < 1 else []
    transform: Callable[[Array, Array], Array] | None = None
    if chunking.transform == Transform.DELTA:
        mask = _delta_mask(dataset, chunking.delta_mask)
        described["delta_mask"] = [len(list(run)) * (1 if delta else -1) for delta, run in groupby(mask)]
        transform = partial(_subtract, np.flatnonzero(mask))
    elif chunking.transform != Transform.NONE:
        meanings = dataset.semantics(names.ACTION), dataset.semantics(names.STATE)
        with advising(dataset, Space.EEF, None, "Leave out --transform."):
            transform = ChunkTransform.of(*meanings, chunking.transform).relative
    actions = row_statistics(partial(_chunk_rows, kept, chunking.horizon, share, transform), f"The action of {dataset}")
    if chunking.transform == Transform.DELTA and (wrapped := _wrapped_angles(dataset, mask, actions)):
        way = respace_command(dataset, Space.JOINT, Space.EEF, named=False)
        notes.append(
            f"Values {wrapped} of the action are angles that wrap, so openpi's DeltaActions jumps by a whole turn, "
            "and so do these statistics. "
            + (f"To avoid it, run {way} and export OUT." if way else "To avoid it, train without DeltaActions.")
        )
    content = {}
    for label, statistics in (("state", kept.statistics(names.STATE)), ("actions", actions)):
        content[label] = statistics.pick("mean", "std", "q01", "q99")
        # openpi divides by q99 - q01 and clips nothing.
        if (rare := rarely_active(statistics)).any():
            content[label]["q01"] = np.where(rare, statistics.min, statistics.q01).tolist()
            content[label]["q99"] = np.where(rare, statistics.max, statistics.q99).tolist()
            notes.append(
                f"Dimensions {np.flatnonzero(rare).tolist()} of {label} seldom move. To keep them bounded, "
                "their q01 and q99 hold their minimum and maximum."
            )
    return {"norm_stats": content}, described, notes


def _chunk_rows(
    kept: KeptRows, horizon: int, share: float, transform: Callable[[Array, Array], Array] | None
) -> Iterator[Array]:
    """Yield the valid actions of every chunk as (rows, width). As in LeRobot, a chunk repeats an episode's last row."""
    generator = np.random.default_rng(0)
    keys = [names.ACTION, names.STATE, *kept.validity(names.ACTION)]
    for stretches, columns in kept.columns(keys):
        last = np.repeat(np.cumsum(stretches.length) - 1, stretches.length)
        actions, states = (columns[key].reshape(len(last), -1) for key in (names.ACTION, names.STATE))
        valid = columns.get(names.VALID_ACTION, np.ones(len(last), bool))
        drawn = np.flatnonzero(generator.random(len(last)) < share)
        for starts in np.array_split(drawn, len(drawn) * horizon // _BATCH_ROWS + 1):
            if len(starts):
                rows = np.minimum(starts[:, None] + np.arange(horizon), last[starts, None])
                chunks = transform(actions[rows], states[starts]) if transform else actions[rows]
                yield chunks[valid[rows]]


def _wrapped_angles(dataset: Dataset, mask: Array, differences: Statistics) -> list[int]:
    """Return the subtracted values of a rotation in radians that differ from the state by more than half a turn."""
    angles = np.zeros_like(mask)
    for part in dataset.semantics(names.ACTION).parts:
        angles[part.values] = part.quantity == "rotation" and part.unit == "rad"
    jumps = np.maximum(np.abs(differences.min), np.abs(differences.max)) > np.pi
    return list(np.flatnonzero(angles & mask & jumps).tolist())


def _subtract(dimensions: Array, chunks: Array, states: Array) -> Array:
    chunks[..., dimensions] -= states[:, None, dimensions]
    return chunks


def _delta_mask(dataset: Dataset, runs: Sequence[int] | None) -> Array:
    """Return which values of the action have the state subtracted. The default is all but the grippers."""
    width, state_width = (dataset.features[key].shape[0] for key in (names.ACTION, names.STATE))
    action, state = (dataset.semantics(key).parts for key in (names.ACTION, names.STATE))
    mask = np.zeros(width, bool)
    if runs is None:
        for part in action:
            mask[part.values] = part.quantity not in ("gripper", "terminate", "other")
    elif sum(map(abs, runs)) <= min(width, state_width):
        mask[: sum(map(abs, runs))] = [run > 0 for run in runs for _ in range(abs(run))]
    else:
        raise OptionError(
            f"--delta-mask is longer than the action's {width} values or the state's {state_width}.",
            "Give runs such as 6,-1: six values that become deltas, then one that does not.",
        )
    for part in (part for part in action if mask[part.values].any()):
        if part.mode not in ("absolute", UNKNOWN):
            raise IncompatibleError(
                f"The action's {part.name} in {dataset.root} has mode {part.mode}, "
                "so subtracting the state from it is wrong.",
                "Use --transform none, and no DeltaActions in openpi.",
            )
    measured = [_layout(part) for part in state if part.mode == "absolute"]
    lined_up = all(_layout(part) in measured for part in action if mask[part.values].any())
    if runs is None and not (mask.any() and lined_up):
        raise IncompatibleError(
            f"It is not known that the action of {dataset.root} holds absolute values laid out as the state's are.",
            "Give the mask of your openpi configuration, as in --delta-mask 6,-1.",
        )
    return mask


def _layout(part: VectorPart) -> tuple[object, ...]:
    return part.start, part.stop, part.side, part.quantity, part.mode, part.unit, part.frame, part.rotation
