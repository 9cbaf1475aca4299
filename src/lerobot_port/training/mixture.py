"""A recipe as a torch dataset."""

import random
from dataclasses import replace

import numpy as np
import torch

from lerobot_port.names import ACTION, STATE
from lerobot_port.training.assembly import Assembler, Transform
from lerobot_port.training.batches import Sample
from lerobot_port.training.mix import stored_receipt
from lerobot_port.training.normalizer import Normalize, Normalizer, normalizer_for
from lerobot_port.training.sampler import Sampler, shuffle_windows
from lerobot_port.training.samples import Draw, RandomAccess, Samples
from lerobot_port.training.views import TOKENS
from lerobot_port.training.weighting import Weighting

_LAID_OUT_LIKE = {
    ACTION: (ACTION, f"{ACTION}_mask", f"future.{ACTION}", TOKENS),
    STATE: (STATE, f"{STATE}_mask"),
}


class Mixture(RandomAccess):
    """The weights are in the indices, so no sampler can lose them.

    All samples lie end to end on [0, 1), each as wide as its probability. Index i is a random point in the ith of
    `len` equal strata. An index beyond `len` is a fresh point in the same stratum, as `sampler` gives after epoch 0.
    """

    def __init__(
        self, weighting: Weighting, normalize: Normalize, image_transforms: Transform | None, return_uint8: bool
    ) -> None:
        super().__init__()
        members, recipe = weighting.members, weighting.recipe
        self.receipt = stored_receipt(weighting)
        self.sources: dict[str, Samples] = {}
        self._slots = weighting.slots
        normalize = recipe.normalize if normalize is None else normalize
        for member in members:
            normalizer = normalizer_for(member.plan, normalize, member.name, self._slots.get(member.name, {}))
            assembler = Assembler(member.plan, normalizer, image_transforms, return_uint8)
            self.sources[member.name] = Samples(assembler, member.runs)
        self.normalizers = {
            name: self.placed(name, each.normalizer) for name, each in self.sources.items() if each.normalizer
        }
        self.num_frames = sum(map(len, self.sources.values()))
        self.num_episodes = sum(each.num_episodes for each in self.sources.values())
        self.embodiments = sorted({name for each in self.sources.values() for name in each.embodiments})
        self._seed = recipe.seed
        self._names = list(self.sources)
        self._indices = {name: index for index, name in enumerate(self._names)}
        self._member = np.repeat(np.arange(len(members)), [len(member.runs.count) for member in members])
        self._count = np.concatenate([member.runs.count for member in members])
        self._first = np.concatenate([member.runs.ends - member.runs.count for member in members])
        self._edges = np.concatenate([[0], np.cumsum(np.concatenate([m.probability for m in members]) * self._count)])
        self._real = {name: _real_dimensions(each) for name, each in self.sources.items()}
        self._shapes: dict[str, tuple[torch.Size, torch.dtype]] = {}
        self._name_of = {source: name for name, source in self.sources.items()}
        for sample in list(self.samples([self.draw_of(name, 0) for name in self._names])):
            for key, value in sample.items():
                if isinstance(value, torch.Tensor):
                    shape = self._shapes.get(key, (value.shape,))[0]
                    self._shapes[key] = (torch.Size(map(max, shape, value.shape)), value.dtype)
        self.held_out = self._other_side(weighting.held_out, return_uint8) if weighting.held_out else None

    def _other_side(self, weighting: Weighting, return_uint8: bool) -> "Mixture":
        """The held-out samples have this side's statistics, shapes and ids, and no augmentation."""
        saved = {name: normalizer.for_other_data() for name, normalizer in self.normalizers.items()}
        other = Mixture(weighting, saved or False, None, return_uint8)
        other._shapes, other._indices, other.embodiments = self._shapes, self._indices, self.embodiments
        return other

    @property
    def widths(self) -> dict[str, int]:
        """The number of values in a sample's action and state."""
        return {key: self._shapes[f"{key}_mask"][0][0] for key in (ACTION, STATE) if f"{key}_mask" in self._shapes}

    def placed(self, source: str, normalizer: Normalizer) -> Normalizer:
        """Return a source's own normaliser as one that takes and gives the mixture's vectors."""
        return replace(normalizer, slots=self._slots.get(source, {}))

    def draw(self, index: int) -> tuple[str, int]:
        """Return the source that an index stands for, and the sample's index in it. Nothing is decoded."""
        index = self._in_epoch(index)
        point = (index % len(self) + random.Random(index << 32 | self._seed).random()) / len(self) * self._edges[-1]
        run = min(int(self._edges.searchsorted(point, "right")), len(self._count)) - 1
        along = (point - self._edges[run]) / (self._edges[run + 1] - self._edges[run])
        within = min(along * self._count[run], self._count[run] - 1)
        return self._names[self._member[run]], int(self._first[run] + within)

    def _draw(self, index: int) -> Draw:
        return self.draw_of(*self.draw(index), self._in_epoch(index) << 32 | self._seed)

    def draw_of(self, source: str, index: int, number: int = 0) -> Draw:
        return Draw(self.sources[source], *self.sources[source].runs.locate(index), number)

    def _completed(self, draw: Draw, sample: Sample) -> Sample:
        """Pad a source's sample to the widest source's vectors and windows. The masks say what is real."""
        name, (names, indices) = self._name_of[draw.source], draw.source.plan.embodiments
        embodiment = names[indices[draw.episode]]
        sample.update(
            {key: mask.clone() for key, mask in self._real[name].items()},
            source=name,
            source_index=torch.tensor(self._indices[name]),
            embodiment=embodiment,
            embodiment_id=torch.tensor(self.embodiments.index(embodiment)),
        )
        for key, slot in self._slots.get(name, {}).items():
            sample.update({own: slot.place(sample[own]) for own in _LAID_OUT_LIKE[key] if own in sample})
        for key, (shape, dtype) in self._shapes.items():
            value = sample.get(key)
            if value is None or value.shape != shape:
                sample[key] = torch.full(shape, key.endswith("_is_pad"), dtype=dtype)
                if value is not None:
                    sample[key][tuple(map(slice, value.shape))] = value
        return sample

    def sampler(self, seed: int | None = None, rank: int | None = None, world_size: int | None = None) -> Sampler:
        ends = np.rint(self._edges[1:] / self._edges[-1] * len(self)).astype(np.int64)
        windows = shuffle_windows([(each.plan, each.runs) for each in self.sources.values()], ends, world_size)
        return Sampler(len(self), self._seed if seed is None else seed, rank, world_size, True, windows)


def _real_dimensions(source: Samples) -> dict[str, torch.Tensor]:
    features = {key: feature for key in (ACTION, STATE) if (feature := source.plan.features.get(key))}
    return {f"{key}_mask": torch.tensor(own.semantics.mask or [True] * own.shape[0]) for key, own in features.items()}
