"""Every field of LeRobot's configuration works or is refused. test_judges.py runs this under LeRobot 0.7 too."""

import dataclasses
import re
import shutil
import typing
from fnmatch import fnmatchcase
from functools import reduce
from unittest.mock import patch

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import torch
from lerobot.configs.default import DatasetConfig
from lerobot.configs.train import TrainPipelineConfig
from lerobot.policies import make_pre_post_processors
from lerobot.policies.act.configuration_act import ACTConfig
from lerobot.scripts import lerobot_train

from lerobot_port.errors import OptionError
from lerobot_port.training.flags import REFUSED, REFUSED_FOR_RECIPES, UNUSED
from lerobot_port.training.trainer_data import make_datasets
from tests.exports.test_checkpoint import tiny_smolvla
from tests.support.training import FRONT, WRIST, column, write_recipe
from tests.training.test_trainer import NEWER, TRUSTED, train


def flags_of(kind, prefix=""):
    """A choice among classes, such as the policy, is one flag: LeRobot itself builds what it describes."""
    for field in dataclasses.fields(kind):
        hint = field.type if not isinstance(field.type, str) else typing.get_type_hints(kind)[field.name]
        inner = [
            each
            for each in (hint, *(() if typing.get_origin(hint) is dict else typing.get_args(hint)))
            if dataclasses.is_dataclass(each)
        ]
        if inner and not hasattr(inner[0], "get_known_choices"):
            yield from flags_of(inner[0], f"{prefix}{field.name}.")
        elif field.init:
            yield prefix + field.name


FLAGS = set(flags_of(TrainPipelineConfig))
# LeRobot acts on these without the dataset.
LEROBOTS = [
    *("policy", "output_dir", "job_name", "cudnn_deterministic", "tf32", "steps", "log_freq", "env", "env_eval_freq"),
    *("save_checkpoint", "save_freq", "checkpoint_format", "save_checkpoint_to_hub", "use_policy_training_preset"),
    *("optimizer", "scheduler", "ema", "ema.*", "eval.*", "wandb.*", "trackio.*", "peft.*", "job.*"),
    *("accelerator.*", "parallelism.*"),
]
# Other tests of the trainer set these, or those below do.
TESTED = [
    *("resume", "batch_size", "eval_steps", "max_eval_samples", "rename_map", "sample_weighting.*"),
    *(f"dataset.{name}" for name in ("repo_id", "root", "streaming", "eval_split", "use_imagenet_stats")),
    *("dataset.exclude_episodes", "dataset.repo_type"),
]
TOGETHER = {
    "seed": 3,
    "num_workers": 1,
    "prefetch_factor": 1,
    "persistent_workers": "false",
    "dataloader_multiprocessing_context": "fork",
    "dataset.episodes": [1],
    "dataset.revision": "v3.0",
    "dataset.return_uint8": "true",
    "dataset.depth_output_unit": "m",
    "dataset.image_transforms.enable": "true",
    "dataset.image_transforms.max_num_transforms": 1,
    "dataset.image_transforms.random_order": "true",
    "dataset.image_transforms.tfs": '{"dark": {"type": "ColorJitter", "kwargs": {"brightness": [0, 0]}}}',
}
ON_THE_DEVICE = {
    "dataset.image_transforms.backend": "gpu",
    "dataset.image_transforms.gpu_compile": "false",
    "dataset.image_transforms.gpu_chunk_size": 2,
}


def known(flags):
    return {flag: value for flag, value in flags.items() if flag in FLAGS}


@pytest.fixture
def quick(toy, tmp_path):
    return {"dataset.repo_id": toy.root, "steps": 1, "save_checkpoint": "false", "output_dir": tmp_path / "run"}


def test_every_field_is_classified():
    patterns = [*LEROBOTS, *TESTED, *TOGETHER, *ON_THE_DEVICE, *REFUSED, *(f"{start}*" for start in UNUSED)]
    assert {"dataset.image_transforms.enable", "sample_weighting.type"} < FLAGS
    assert sorted(flag for flag in FLAGS if not any(fnmatchcase(flag, each) for each in patterns)) == []


@pytest.mark.parametrize("device", [{}, ON_THE_DEVICE] if NEWER else [{}])
def test_the_flags_that_touch_the_dataset_work(device, quick, capsys):
    unused = known({"tolerance_s": 1, "dataset.video_backend": "pyav", "dataset.streaming_decode_threads": 1})
    validate = TrainPipelineConfig.validate

    def as_if_on_a_gpu(config):
        """LeRobot refuses to augment on a device that is the CPU, where its step runs all the same."""
        with patch.object(config.dataset.image_transforms, "backend", "dataloader", create=True):
            validate(config)

    with patch.object(TrainPipelineConfig, "validate", as_if_on_a_gpu):
        (batch,), _ = train(**quick, **TOGETHER, **device, **unused)
    assert set(batch["episode_index"].tolist()) == {1}
    assert batch[FRONT].std((0, 2, 3)).max() < 1e-4  # They were all made black.
    log = capsys.readouterr().err
    assert all(f"--{flag} has no effect" in log for flag in unused)


@pytest.mark.parametrize("flag", sorted(FLAGS & {*REFUSED, *REFUSED_FOR_RECIPES}))
def test_a_flag_that_cannot_work_is_refused_by_name(flag, toy, tmp_path):
    """Parsing a command line takes a second, so the flags are set in the configuration."""
    source = toy.root if flag in REFUSED else write_recipe(tmp_path, {"toy": toy})
    config = TrainPipelineConfig(DatasetConfig(str(source)), policy=ACTConfig(device="cpu"))
    *owners, name = flag.split(".")
    setattr(reduce(getattr, owners, config), name, [0] if "episodes" in name else "something")
    with pytest.raises(OptionError, match=f"--{flag} is not supported"):
        make_datasets(config)


def test_sample_weighting_is_refused_for_a_policy_with_one_loss_for_the_batch(quick):
    with pytest.raises(SystemExit, match=r"sample_weighting needs .*policy\.type=act"):
        train(**quick, **{"sample_weighting.type": "rabc"})


def test_progress_scores_weight_the_samples(toy, quick, tmp_path):
    """Episode 0 makes progress and episode 1 loses it, so half of the frames have no weight."""
    root = shutil.copytree(toy.root, tmp_path / "scored")
    episodes, steps = column(toy, "episode_index"), column(toy, "frame_index")
    progress = np.where(episodes == 0, steps, -steps) / 20
    flags = quick | {"dataset.repo_id": "lab/toy", "dataset.root": root, "dataset.episodes": [0, 1], "batch_size": 19}
    if NEWER:
        from lerobot.datasets import LeRobotDataset
        from lerobot.datasets.scores import add_scores

        def scored(episode):
            return steps[episodes == episode], {"value": progress[episodes == episode]}

        info = {"signals": {"value": {"greater_is_better": True, "description": "Progress."}}}
        add_scores(LeRobotDataset("lab/toy", root=root, video_backend="pyav"), "progress", scored, info=info)
        flags |= {"sample_weighting.score_name": "progress", "sample_weighting.signal_name": "value"}
    else:
        table = {"index": column(toy, "index"), "episode_index": episodes, "progress_sparse": progress}
        pq.write_table(pa.table(table), root / "sarm_progress.parquet")
    weighters, update = [], lerobot_train.update_policy

    def watched(*arguments, **options):
        weighters.append(options["sample_weighter"])
        return update(*arguments, **options)

    with patch.object(lerobot_train, "update_policy", watched):
        (batch,), _ = train(tiny_smolvla(tmp_path / "vlm"), **flags, **{"sample_weighting.type": "rabc"})
    weights, _ = weighters[0].compute_batch_weights(batch)
    assert weights[batch["index"] < 6].min() > 0 == weights[(batch["index"] > 6) & (batch["index"] < 18)].max()


def test_cameras_and_their_size_are_chosen_and_kept_on_resuming_and_on_the_robot(quick, tmp_path):
    chosen = {"dataset.cameras": "[wrist]", "dataset.image_size": [24, 32], "save_checkpoint": "true"}
    (first,), _ = train(**quick | chosen)
    folder, trusted = tmp_path / "run/checkpoints/last/pretrained_model", dict.fromkeys(TRUSTED, "true")
    (resumed,), _ = train(trusted, config_path=folder, resume="true", steps=2, save_checkpoint="false")
    for batch in (first, resumed):
        assert batch[WRIST].shape == (8, 3, 24, 32) and FRONT not in batch
    before, _ = make_pre_post_processors(ACTConfig(device="cpu"), folder)
    assert before({WRIST: torch.rand(3, 48, 64)})[WRIST].shape == (1, 3, 24, 32)

    renamed = {"dataset.cameras": "front", "rename_map": f'{{"{FRONT}": "{WRIST}"}}', "output_dir": tmp_path / "next"}
    (batch,), _ = train(
        {"path": folder}, **quick | renamed, **{"dataset.image_size": "32,32", "dataset.image_fit": "pad"}
    )
    assert batch[WRIST].shape == (8, 3, 32, 32)
    assert batch[WRIST][:, :, :4].std((0, 2, 3)).max() < 1e-4 < batch[WRIST][:, :, 4:].std((0, 2, 3)).min()


@pytest.mark.parametrize(("flag", "value"), [("image_size", 224), ("image_fit", "zoom"), ("cameras", "[a,[b]]")])
def test_a_wrong_choice_of_images_is_named(flag, value, quick):
    with pytest.raises(SystemExit, match=re.escape(str(value))):
        train(**quick, **{f"dataset.{flag}": value})
