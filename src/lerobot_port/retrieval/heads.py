"""Predictive retrieval: small heads on frozen features, which bring the present near to its own future.

The present is a frame, the instruction and the action at a step. The future is the frames and actions of the four
seconds strictly after it, and the same instruction. Each source's actions have a projector of their own.
"""

from collections.abc import Collection, Mapping, Sequence

import numpy as np
import torch
from torch import Tensor, nn

from lerobot_port.dataset.runs import run_starts
from lerobot_port.episode import Array
from lerobot_port.progress import progress_bar
from lerobot_port.retrieval.encoders import unit
from lerobot_port.retrieval.windows import WINDOW_S, Moments, WindowedDataset

MODALITIES = ("vision", "language", "actions")
Inputs = Mapping[str, Array]
"""Some of MODALITIES, each of shape (moments, times, width). The first time is the present, and any others follow."""

_COMPONENTS = 48  # The frozen vectors are whitened and cut to this, or the heads learn a small dataset by heart.
_HIDDEN, _WIDTH = 256, 128
_PAIRS, _STEPS = 128, 1500
_CHUNK = 1024
_MOMENTS = 30_000  # of each source that are trained on
_TEMPERATURE, _DROPPED = 0.07, 0.1


def inputs_at(source: WindowedDataset, at: Moments, beside: WindowedDataset | None = None) -> dict[str, Array]:
    """Return the inputs at some moments, with the actions scaled as those of `beside` or as the source's own."""
    found = {}
    if (frames := source.frames(at)) is not None:
        found["vision"] = frames
    if source.worded[at.episode].any():
        found["language"] = source.task_vectors[source.tasks(at)][:, None]
    if source.action_width:
        actions = source.values(at, np.arange(source.horizon + 1))[..., : source.action_width]
        found["actions"] = (beside or source).standardised(actions)
    return found


class PredictiveHeads(nn.Module):
    """A source is known by its place in `sources`. Of any other, the actions are left out."""

    def __init__(self, sources: Sequence[WindowedDataset], whitening: Mapping[str, Array]) -> None:
        super().__init__()
        self.whitening = dict(whitening)  # for vision and language: the mean, and below it the components
        shapes = {"vision": (WINDOW_S * sources[0].settings.frame_rate, _COMPONENTS), "language": (1, _COMPONENTS)}
        shapes |= {f"actions{n}": (own.horizon, own.action_width) for n, own in enumerate(sources) if own.action_width}
        self.present = nn.ModuleDict({name: nn.Linear(width, _HIDDEN) for name, (_, width) in shapes.items()})
        self.future = nn.ModuleDict({name: nn.Linear(n * width, _HIDDEN) for name, (n, width) in shapes.items()})
        self.tops = nn.ModuleList(
            nn.Sequential(nn.GELU(), nn.Linear(_HIDDEN, _HIDDEN), nn.GELU(), nn.Linear(_HIDDEN, _WIDTH)) for _ in "pf"
        )

    def reduced(self, inputs: Inputs, source: int | None) -> dict[str, Tensor]:
        found = {f"actions{source}": inputs["actions"]} if "actions" in inputs and source is not None else {}
        for name in self.whitening.keys() & inputs.keys():
            matrix = self.whitening[name]
            found[name] = (inputs[name] - matrix[0]) @ matrix[1:].T * inputs[name].any(-1, keepdims=True)
        return {name: torch.tensor(found[name], dtype=torch.float32) for name in sorted(found)}

    def forward(self, reduced: Mapping[str, Tensor], count: int, future: bool) -> Tensor:
        hidden = torch.zeros(count, _HIDDEN)
        for name, values in reduced.items():
            seen = values[:, 1:].flatten(1) if future and name != "language" else values[:, 0]
            if self.training:  # So a query may lack a modality, as a video file does.
                seen = seen * (torch.rand(count, 1) > _DROPPED)
            hidden = hidden + (self.future if future else self.present)[name](seen)
        return nn.functional.normalize(self.tops[future](hidden), dim=1)

    def embed(self, inputs: Inputs, source: int | None, count: int, future: bool) -> Array:
        """Return unit vectors of the present or of the future."""
        with torch.inference_mode():
            return unit(self.eval()(self.reduced(inputs, source), count, future).numpy())

    def arrays(self) -> dict[str, Array]:
        return {name: values.numpy() for name, values in self.state_dict().items()} | self.whitening

    @classmethod
    def restore(cls, sources: Sequence[WindowedDataset], arrays: Mapping[str, Array]) -> "PredictiveHeads":
        heads = cls(sources, {name: arrays[name] for name in MODALITIES if name in arrays})
        heads.load_state_dict({name: torch.tensor(arrays[name]) for name in heads.state_dict()})
        return heads


def _whitening(vectors: Array) -> Array:
    vectors = vectors[vectors.any(1)] if vectors.any() else vectors
    centred = vectors - (mean := vectors.mean(0))
    variances, axes = (
        each[..., ::-1][..., :_COMPONENTS] for each in np.linalg.eigh(centred.T @ centred / len(vectors))
    )
    components = (axes / np.sqrt(variances.clip(0) + 0.01 * variances[0] + 1e-6)).T
    return np.pad(np.vstack([mean, components]), ((0, _COMPONENTS - len(components)), (0, 0)))


def _moments(source: WindowedDataset, episodes: Array, random: np.random.Generator) -> Moments:
    """Return every step that has a whole future, or the first of a short episode, in as many episodes as will fit."""
    episodes = random.permutation(episodes)
    counts = np.maximum(source.dataset.lengths[episodes] - source.horizon, 1)
    steps = np.arange(min(counts.sum(), _MOMENTS))
    owners = np.searchsorted(np.cumsum(counts), steps, "right")
    return Moments(episodes[owners], steps - run_starts(counts)[owners])


def train_heads(
    sources: Sequence[WindowedDataset], episodes: Sequence[Array], used: Collection[str] = MODALITIES, seed: int = 0
) -> PredictiveHeads:
    """Train on these episodes of each source, whose frames must have been encoded. Sources are drawn equally."""
    random = np.random.default_rng(seed)
    moments = [_moments(source, own, random) for source, own in zip(sources, episodes, strict=True)]

    def inputs(number: int, rows: Array | slice) -> Inputs:
        return {name: own for name, own in inputs_at(sources[number], moments[number][rows]).items() if name in used}

    samples = [inputs(number, random.integers(len(at), size=1000)) for number, at in enumerate(moments)]
    frozen = {name: [own[name][:, -1] for own in samples if name in own] for name in ("vision", "language")}
    with torch.random.fork_rng([]), torch.enable_grad():
        torch.manual_seed(seed)
        heads = PredictiveHeads(sources, {name: _whitening(np.concatenate(own)) for name, own in frozen.items() if own})
        pools = []
        for number, at in enumerate(moments):
            pools.append(pool := dict[str, Tensor]())
            for rows in (slice(start, start + _CHUNK) for start in range(0, len(at), _CHUNK)):
                for name, values in heads.reduced(inputs(number, rows), number).items():
                    if name not in pool:
                        pool[name] = torch.zeros(len(at), *values.shape[1:])
                    pool[name][rows] = values
        _fit(heads, pools, moments, [source.fps for source in sources], random)
    return heads


def _fit(
    heads: PredictiveHeads,
    pools: Sequence[Mapping[str, Tensor]],
    moments: Sequence[Moments],
    rates: Sequence[float],
    random: np.random.Generator,
) -> None:
    steps = min(_STEPS, 50 + sum(map(len, moments)) // 8)
    optimiser = torch.optim.AdamW(heads.parameters(), weight_decay=0.1)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, 3e-3, total_steps=steps, pct_start=0.1)
    with progress_bar("Training the heads", steps, "steps") as bar:
        for _ in range(steps):
            presents, futures, places = [], [], []
            for number, pairs in enumerate(random.multinomial(_PAIRS, np.full(len(pools), 1 / len(pools)))):
                at, rate = moments[number], rates[number]
                # Each moment comes with a hard negative: another, half a second to two seconds away.
                drawn = random.integers(len(at), size=pairs)
                shifts = np.ceil(random.uniform(0.5, 2, pairs) * rate).astype(int) * random.choice([-1, 1], pairs)
                rows = np.unique([drawn, (drawn + shifts).clip(0, len(at) - 1)])
                batch = {name: values[rows] for name, values in pools[number].items()}
                presents.append(heads(batch, len(rows), False))
                futures.append(heads(batch, len(rows), True))
                places.append(np.stack([np.full(len(rows), number), at.episode[rows], at.step[rows] / rate], 1))
            # Moments of one episode within half a second have nearly the same future, so they are no negatives.
            place = torch.tensor(np.concatenate(places))
            twins = (torch.cdist(place, place, torch.inf) < 0.49).fill_diagonal_(False)
            logits = (torch.cat(presents) @ torch.cat(futures).T / _TEMPERATURE).masked_fill(twins, -torch.inf)
            labels = torch.arange(len(logits))
            loss = nn.functional.cross_entropy(logits, labels) + nn.functional.cross_entropy(logits.T, labels)
            optimiser.zero_grad()
            torch.autograd.backward(loss)
            optimiser.step()
            schedule.step()
            bar.update()
