"""Our datasets, with the attributes that LeRobot's trainer expects of its own."""

import logging
import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import numpy as np
import torch

from lerobot_port.dataset import language
from lerobot_port.dataset.locating import locate
from lerobot_port.dataset.pieces import joined
from lerobot_port.dataset.reader import Dataset
from lerobot_port.dataset.recognition import camera_features, vector_pieces
from lerobot_port.dataset.selection import EpisodeFilter
from lerobot_port.errors import OptionError
from lerobot_port.files import Json
from lerobot_port.names import ACTION, CAMERA_PREFIX, STATE, validity_column
from lerobot_port.training.assembly import Assembler, Transform
from lerobot_port.training.batches import Sample
from lerobot_port.training.describing import sound_plan
from lerobot_port.training.flags import REFUSED, REFUSED_FOR_RECIPES, DatasetFlags, refuse
from lerobot_port.training.holdout import split_plan
from lerobot_port.training.layouts import PolicyLayout, Pretraining, recipe_of_one
from lerobot_port.training.losses import LOSS_SOURCE, REAL_ACTIONS, is_elementwise, unmaskable
from lerobot_port.training.mixture import Mixture
from lerobot_port.training.normalizer import Normalizer, pick
from lerobot_port.training.plan import LoadOptions, LoadPlan, camera_named
from lerobot_port.training.processors import SOURCE_INDEX, lerobot_statistics_of
from lerobot_port.training.ranges import Mode
from lerobot_port.training.recipe import Recipe, is_recipe, read_recipe
from lerobot_port.training.samples import Samples
from lerobot_port.training.statistics import image_statistics, normalizable
from lerobot_port.training.stream import Stream
from lerobot_port.training.views import PolicyWindows
from lerobot_port.training.weighting import weigh
from lerobot_port.video.fitting import ImageFit

_KINDS = {ACTION: "ACTION", "observation.environment_state": "ENV"}
_MODES = {"MEAN_STD": Mode.MEAN_STD, "MIN_MAX": Mode.MIN_MAX, "QUANTILES": Mode.Q01_Q99, "QUANTILE10": Mode.Q10_Q90}


@dataclass(frozen=True)
class _EpisodeRows:
    """LeRobot's episodes table, by column or by `episode_index`, as far as it says where the rows lie."""

    dataset: Dataset

    def __getitem__(self, key: str | int) -> object:
        starts = self.dataset.starts
        columns = {"dataset_from_index": starts, "dataset_to_index": starts + self.dataset.lengths}
        if isinstance(key, str):
            return columns[key]
        return {name: rows[self.dataset.numbers.searchsorted(key)] for name, rows in columns.items()}


@dataclass(eq=False)
class TrainerData(torch.utils.data.Dataset[Sample]):
    """Samples are in their source's units: the policy's preprocessor is the one place that normalises."""

    data: Any  # Samples, Stream or Mixture
    normalizers: dict[str, Normalizer]
    repo_id: str
    use_imagenet_stats: bool
    rename_map: Mapping[str, str]
    only: Sequence[Any] | None = None  # a sample's index, or in a mixture its source and its index there
    revision: str | None = None
    layout: PolicyLayout | None = None  # of a mixture
    state_steps: Sequence[int] | None = None  # the policy's history of states
    absolute_to_relative_idx = None
    image_transforms = None  # LeRobot asks, so that it does not augment on the device what the workers have.

    def __len__(self) -> int:
        return len(self.only or self.data)

    def __getitem__(self, index: int) -> Sample:
        return Sample(self.__getitems__([index])[0])

    def __getitems__(self, indices: Sequence[int]) -> Any:
        chosen: Sequence[Any] = [self.only[index] for index in indices] if self.only else indices
        if self.only and self.layout:
            return self.data.batch([self.data.draw_of(*each) for each in chosen], self._with_lerobot_keys)
        return self.data.__getitems__(chosen, self._with_lerobot_keys)

    @property
    def lacks_dimensions(self) -> bool:
        """Whether a part of the policy's action is absent from some source."""
        parts = self.data.sources.values() if self.layout else [self.data]
        real = [_real_actions(part.plan) for part in parts if ACTION in part.plan.features]
        return any(sum(mask) < self.meta.features[ACTION]["shape"][0] for mask in real)

    def _with_lerobot_keys(self, sample: Sample) -> Sample:
        if self.layout:
            sample[SOURCE_INDEX] = sample[LOSS_SOURCE] = sample["source_index"]
            wider = (0, self.layout.action - len(sample[f"{ACTION}_mask"]))
            sample[ACTION] = torch.nn.functional.pad(sample[ACTION], wider)
            sample[REAL_ACTIONS] = torch.nn.functional.pad(sample[f"{ACTION}_mask"], wider)
            if STATE not in sample:
                sample[STATE] = torch.zeros((len(self.state_steps), 1) if self.state_steps else 1)
        elif ACTION in sample:
            sample[LOSS_SOURCE], sample[REAL_ACTIONS] = torch.tensor(0), torch.tensor(_real_actions(self.data.plan))
        for key in [key for key in sample if key.startswith("observation.") and validity_column(key) in sample]:
            # LeRobot's name for the mask, which is true where the image is real.
            sample[f"{self.rename_map.get(key, key)}_padding_mask"] = sample[validity_column(key)]
        return sample

    # LeRobot's sample weighting reads a dataset's scores by its root, episodes and repo_id.
    @property
    def root(self) -> Path:
        return Path(self.meta.root)

    @property
    def episodes(self) -> list[int] | None:
        return None if isinstance(self.data, Mixture) else list(self.data.episodes)

    @property
    def num_frames(self) -> int:
        return int(self.data.num_frames)

    @property
    def num_episodes(self) -> int:
        return int(self.data.num_episodes)

    @cached_property
    def meta(self) -> SimpleNamespace:
        """What the trainer, the policy factory and the model card read of LeRobotDatasetMetadata."""
        mixed = isinstance(self.data, Mixture)
        parts = list(self.data.sources.values()) if mixed else [self.data]
        datasets = [part.plan.dataset for part in parts]
        features: dict[str, Json] = {}
        for key, feature in (item for part in parts for item in part.features.items()):
            if key not in features or feature["shape"] > list(features[key]["shape"]):
                features[key] = feature | {"shape": tuple(feature["shape"])}
        for key, width in self.layout.widths.items() if self.layout else ():
            if (width,) != features.setdefault(key, {"dtype": "float32"}).get("shape"):
                features[key] |= {"shape": (width,), "names": None}
        cameras = list(parts[0].plan.cameras)
        stats = {key: self._image_statistics(key, parts) for key in cameras}
        normalized = {key for each in self.normalizers.values() for key in each.features}
        for key in normalized | {STATE} if mixed else normalized:
            # A mixture's own step has normalised by then, so LeRobot's is given statistics that change nothing.
            stats[key] = (
                _unit(features[key]["shape"]) if mixed else lerobot_statistics_of(pick(self.normalizers, None), key)
            )
        return SimpleNamespace(
            repo_id=self.repo_id,
            root=datasets[0].root,
            fps=parts[0].fps,
            robot_type=", ".join(self.data.embodiments),
            features=features,
            stats=stats,
            camera_keys=cameras,
            depth_keys=[key for key in cameras if features[key]["shape"][-1] == 1],
            has_language_columns=not features.keys().isdisjoint(language.COLUMNS),
            total_episodes=self.num_episodes if mixed else int(datasets[0].numbers[-1]) + 1,
            total_frames=self.num_frames if mixed else int(datasets[0].lengths.sum()),
            subfolder=None,
            tasks=SimpleNamespace(index=list(dict.fromkeys(task for each in datasets for task in each.tasks))),
            episodes=_EpisodeRows(datasets[0]),
        )

    def _image_statistics(self, key: str, parts: list[Samples]) -> Json:
        from lerobot.utils.constants import IMAGENET_STATS

        if self.use_imagenet_stats and all(part.features[key]["shape"][-1] == 3 for part in parts):
            found = [{"min": np.zeros((3, 1, 1)), "max": np.ones((3, 1, 1))} | IMAGENET_STATS]
        else:
            found = [image_statistics(part.plan, camera) for part in parts if (camera := part.plan.cameras[key].stored)]
        means, stds = (np.array([each[name] for each in found]) for name in ("mean", "std"))
        pooled = {"mean": means.mean(0), "std": np.sqrt((stds**2).mean(0) + means.var(0))}
        return {name: np.array(value, np.float32) for name, value in (found[0] | pooled).items()}


class TrainerStream(TrainerData, torch.utils.data.IterableDataset[Sample]):
    def __iter__(self) -> Iterator[Sample]:
        return map(self._with_lerobot_keys, iter(self.data))

    def set_epoch(self, epoch: int) -> None:
        self.data.set_epoch(epoch)

    # From 0.7 on, LeRobot has the stream divide itself among the ranks. Ours does so by samples, not by episodes.
    def set_data_parallel_shard(self, rank: int, world_size: int) -> None:
        self.data.set_rank(rank, world_size)

    def num_episodes_for_rank(self, rank: int, world_size: int) -> int:
        return -(-self.num_episodes // world_size)

    def num_frames_for_rank(self, rank: int, world_size: int, num_workers: int) -> int:
        return self.num_frames // world_size

    def load_state_dict(self, state: Mapping[str, int]) -> None:
        """Resume with the next epoch's order: finding the place in this one would mean fetching all before it."""
        self.set_epoch(-(-state["offset"] // len(self.data)))


def _real_actions(plan: LoadPlan) -> Sequence[bool]:
    action = plan.features[ACTION]
    return action.semantics.mask or [True] * action.shape[0]


def _unit(shape: tuple[int, ...]) -> Json:
    values = {"mean": 0, "std": 1, "min": -1, "max": 1, "q01": -1, "q99": 1, "q10": -1, "q90": 1}
    return {name: np.full(shape, value, np.float32) for name, value in values.items()}


def make_datasets(
    cfg: Any, flags: DatasetFlags | None = None, earlier: Pretraining | None = None
) -> tuple[TrainerData, TrainerData | None]:
    """Return the training and held-out data, in place of LeRobot's `make_train_eval_datasets`."""
    from lerobot.transforms import ImageTransforms

    refuse(cfg, REFUSED)
    # What is read with getattr is new in LeRobot 0.7, or belongs to some policies only.
    policy, chosen = cfg.trainable_config, cfg.dataset
    flags = flags or DatasetFlags()
    in_workers = getattr(chosen.image_transforms, "backend", "dataloader") == "dataloader"
    transforms = ImageTransforms(chosen.image_transforms) if chosen.image_transforms.enable and in_workers else None
    view = PolicyWindows(
        policy.observation_delta_indices,
        policy.action_delta_indices,
        policy.reward_delta_indices,
        images=getattr(policy, "image_observation_delta_indices", None),
        states=getattr(policy, "state_observation_delta_indices", None),
    )
    options = LoadOptions(EpisodeFilter(chosen.episodes), view=view, drop_last=getattr(policy, "drop_n_last_frames", 0))
    options = replace(options, depth_output_unit=chosen.depth_output_unit, image_size=flags.image_size)
    options = replace(options, image_fit=ImageFit.named(flags.image_fit) if flags.image_fit else None)
    if is_recipe(chosen.repo_id):
        refuse(cfg, REFUSED_FOR_RECIPES, "for a recipe")
        recipe = read_recipe(chosen.repo_id, chosen.root)
        if flags.cameras is not None:
            recipe = replace(recipe, cameras=flags.cameras, document=recipe.document | {"cameras": flags.cameras})
        return _mixture(cfg, recipe, options, transforms, earlier)
    plan = _plan(chosen, options, view, flags.cameras)
    widths = {key: plan.features[key].shape[0] for key in (ACTION, STATE) if key in plan.features}
    if earlier and (cfg.resume or not earlier.takes({cfg.rename_map.get(key, key) for key in plan.cameras}, widths)):
        refuse(cfg, {"dataset.streaming": "Leave it out."}, "for data that must be fitted to the checkpoint")
        recipe = _fitting_recipe(cfg, plan, flags.cameras is not None, earlier)
        return _mixture(cfg, recipe, replace(options, episodes=EpisodeFilter()), transforms, earlier)
    plan, held_out = (_split_by_task if flags.split_by_task else split_plan)(plan, chosen.eval_split)
    assembler = Assembler(plan, None, transforms, True)
    name = chosen.repo_id if getattr(cfg, "sample_weighting", None) else plan.dataset.name
    shared = ({"dataset": _fit(plan, policy)}, name, chosen.use_imagenet_stats, cfg.rename_map)
    if chosen.streaming:
        # Before LeRobot 0.7, one process reads a stream and deals its batches out, so it is not divided here.
        train: TrainerData = TrainerStream(Stream(assembler, cfg.seed or 0, 0, 1), *shared)
    else:
        train = TrainerData(Samples(assembler), *shared)
    train.revision = chosen.revision or plan.dataset.info.version
    if not held_out:
        return train, None
    evaluation = Samples(Assembler(held_out, None, None, True))
    return train, TrainerData(evaluation, *shared, _evenly(len(evaluation), cfg.max_eval_samples))


def _evenly(count: int, most: int) -> list[int]:
    return list(map(int, np.linspace(0, count - 1, min(most or count, count))))


def _fit(plan: LoadPlan, policy: Any) -> Normalizer:
    """Fit a normaliser in the modes that the policy asks for."""
    kinds = {key: _KINDS.get(key, "STATE") for key in normalizable(plan.features)}
    return Normalizer.fit(plan, {key: _MODES.get(policy.normalization_mapping.get(k)) for key, k in kinds.items()})


def _mixture(
    cfg: Any, recipe: Recipe, options: LoadOptions, transforms: Transform | None, earlier: Pretraining | None
) -> tuple[TrainerData, TrainerData | None]:
    chosen, policy = cfg.dataset, cfg.trainable_config
    if recipe.actions == "none":
        raise OptionError(f"{recipe.name} has `actions: none`, and a policy needs actions.", "Use lerobot_port.load.")
    if cfg.sample_weighting and cfg.sample_weighting.type != "uniform":
        raise OptionError(
            "--sample_weighting reads one dataset's scores, and this run draws from a recipe.",
            "Leave it out. A recipe weights samples by `outcomes` and `phases`.",
        )
    recipe = earlier.shaping(recipe) if earlier else recipe
    holdout = None if chosen.eval_split == recipe.holdout else chosen.eval_split
    mixture = Mixture(weigh(recipe, replace(options, holdout=holdout)), False, transforms, True)
    normalizers = {name: mixture.placed(name, _fit(own.plan, policy)) for name, own in mixture.sources.items()}
    layout = PolicyLayout.of(mixture, recipe.actions == "per_embodiment")
    if earlier:
        layout = earlier.holding(layout, policy)
        if STATE in policy.input_features:
            policy.input_features[STATE].shape = (layout.widths[STATE],)
    for key, flag in ((STATE, "max_state_dim"), (ACTION, "max_action_dim")):
        if (width := layout.widths[key]) > getattr(policy, flag, width):
            raise OptionError(f"{key} has {width} values, more than the policy takes.", f"Add --policy.{flag}={width}.")
    if recipe.actions == "per_embodiment" and not is_elementwise(policy):
        raise unmaskable(policy)
    if layout.robots:
        logging.info("The state ends in one value for each robot: %s", layout.robots)
    steps = getattr(policy, "state_observation_delta_indices", None) or policy.observation_delta_indices
    train = TrainerData(mixture, normalizers, recipe.name, chosen.use_imagenet_stats, cfg.rename_map)
    train.layout, train.state_steps = layout, steps
    if not (held := mixture.held_out):
        return train, None
    most = -(-cfg.max_eval_samples // len(held.sources))
    only = [(name, index) for name, own in held.sources.items() for index in _evenly(len(own), most)]
    return train, replace(train, data=held, only=only)


def _fitting_recipe(cfg: Any, plan: LoadPlan, named: bool, earlier: Pretraining) -> Recipe:
    """Return a recipe that gives one dataset a pretrained policy's cameras and state."""
    chosen, dataset = cfg.dataset, plan.dataset
    slots = dict(zip(earlier.cameras, plan.cameras, strict=False)) if named else {}
    slots |= {slot: camera for camera, slot in cfg.rename_map.items() if slot in earlier.cameras}
    cameras = (dict.fromkeys(earlier.cameras) if named else {}) | slots
    cfg.rename_map = {camera: slot for camera, slot in cfg.rename_map.items() if slot not in slots}
    source = {
        "path": _source(chosen),
        "episodes": dataset.numbers[plan.episodes].tolist(),
        "cameras": {slot.removeprefix(CAMERA_PREFIX): camera for slot, camera in cameras.items()},
    }
    if cfg.resume:
        source["cameras"] = next(iter(earlier.recipe["sources"].values()))["cameras"]
    return recipe_of_one(Path(dataset.name).name, source | ({"revision": chosen.revision} if chosen.revision else {}))


def _source(chosen: Any) -> str:
    in_bucket = getattr(chosen, "repo_type", None) == "bucket" and "://" not in chosen.repo_id
    return str(chosen.root or (f"hf://buckets/{chosen.repo_id}" if in_bucket else chosen.repo_id))


def _plan(chosen: Any, options: LoadOptions, view: PolicyWindows, wanted: Sequence[str] | None) -> LoadPlan:
    """Plan to read the columns that LeRobot's preprocessor would keep, and each wanted camera with its mask."""
    dataset = joined(locate(_source(chosen), chosen.revision, chosen.streaming))
    excluded = np.intersect1d(getattr(chosen, "exclude_episodes", None) or [], dataset.numbers).astype(int).tolist()
    episodes = EpisodeFilter(chosen.episodes, exclude=excluded or None)
    dataset.fetch(episodes.apply(dataset)[:1])  # A table shows which features there really are.
    cameras = {key: key for key in camera_features(dataset)}
    # LeRobot takes every key that begins with "action" for the policy's output, so joined pieces are left out.
    pieces = {piece for key in (ACTION, STATE) for piece in vector_pieces(getattr(dataset, "base", dataset), key)}
    kept = (key for key in dataset.features if key.startswith((ACTION, "observation.", "next.", *language.COLUMNS)))
    columns = [key for key in kept if key not in cameras and key not in pieces - {ACTION, STATE}]
    view = replace(view, observed=[key for key in columns if key.startswith("observation.")])
    if wanted is not None:
        cameras = {key: key for key in (camera_named(dataset, name) for name in wanted)}
    return sound_plan(dataset, replace(options, episodes=episodes, columns=columns, view=view, cameras=cameras))


def _split_by_task(plan: LoadPlan, share: float) -> tuple[LoadPlan, LoadPlan | None]:
    """Hold out the last episodes of each task, rounding up, as LeRobot does."""
    if not share:
        return plan, None
    tasks, by_task = plan.dataset.episode_tasks, dict[str, list[int]]()
    for episode in plan.episodes.tolist():
        by_task.setdefault(next(iter(tasks[episode]), ""), []).append(episode)
    held = np.isin(plan.episodes, [e for own in by_task.values() for e in own[-math.ceil(len(own) * share) :]])
    return replace(plan, episodes=plan.episodes[~held]), replace(plan, episodes=plan.episodes[held])
