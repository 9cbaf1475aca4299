import json
import shutil
import subprocess
import sys
from unittest.mock import patch

import lerobot
import numpy as np
import pytest
import torch
from lerobot.policies import make_pre_post_processors
from lerobot.policies.act.configuration_act import ACTConfig
from lerobot.scripts import lerobot_train

from benchmarks import droid_rlds as droid
from lerobot_port import convert, load, mix
from lerobot_port.cli.train import main
from lerobot_port.converters.oxe.writing import write_rlds
from lerobot_port.errors import OptionError
from lerobot_port.training import Normalizer, choose_source
from tests.support.copies import decoded
from tests.support.inspected import Dataset
from tests.support.servers import serving
from tests.support.toy import convert_toy, image_files, toy_dataset, toy_episode, toy_source
from tests.support.training import column, write_recipe

SMALL_ACT = {
    "type": "act",
    "device": "cpu",
    "push_to_hub": "false",
    "pretrained_backbone_weights": "null",
    "chunk_size": 4,
    "n_action_steps": 4,
    "dim_model": 32,
    "dim_feedforward": 64,
    "n_heads": 2,
    "n_encoder_layers": 1,
    "use_vae": "false",
    "dropout": 0,
    "pre_norm": "true",
    "optimizer_lr": 3e-3,
}
ACHIEVED = {"space": "eef-delta", "actions": "achieved", "workers": 1}
# tests/judges runs this file under LeRobot 0.7 too.
NEWER = not lerobot.__version__.startswith("0.6")
TRUSTED = {"trust_remote_code": True} if NEWER else {}


def train(policy=SMALL_ACT, **flags):
    """Runs the command. Returns each batch as the policy got it, and each loss."""
    batches, losses, update = [], [], lerobot_train.update_policy

    def watched(tracker, model, batch, *arguments, **options):
        batches.append(dict(batch))
        result = update(tracker, model, batch, *arguments, **options)
        losses.append(tracker.loss.val)
        return result

    flags = {"num_workers": 0, "batch_size": 8, **{f"policy.{key}": value for key, value in policy.items()}, **flags}
    flags |= {"trackio.enable": "false"} if NEWER else {}
    argv = ["lerobot-port-train", *(f"--{key.replace('dataset_', 'dataset.')}={value}" for key, value in flags.items())]
    with patch.object(sys, "argv", argv), patch.object(lerobot_train, "update_policy", watched):
        main()
    return batches, losses


def test_one_dataset_is_normalised_once_and_its_checkpoint_needs_only_lerobot(delta, tmp_path):
    flags = {"dataset_repo_id": delta.root, "dataset_eval_split": 0.0, "batch_size": 101}
    (batch,), _ = train(steps=1, output_dir=tmp_path / "run", **flags)
    valid, actions = column(delta, "valid.action"), column(delta, "action")
    assert sorted(batch["index"].tolist()) == np.flatnonzero(valid).tolist()
    expected = (actions[batch["index"]] - actions[valid].mean(0)) / actions[valid].std(0)
    expected[:, -1] = 2 * actions[batch["index"], -1] - 1  # A gripper is -1 when closed and 1 when open.
    np.testing.assert_allclose(batch["action"][:, 0], expected, atol=1e-3)
    assert batch["action_is_pad"][batch["index"] == 27].tolist() == [[False, False, True, True]]
    folder = tmp_path / "run/checkpoints/last/pretrained_model"
    assert "lerobot_port" not in (folder / "policy_postprocessor.json").read_text()
    _, after = make_pre_post_processors(ACTConfig(device="cpu"), folder)
    for physical in (after(batch["action"][:, 0]), Normalizer.load(folder).to_physical(batch["action"][:, 0])):
        np.testing.assert_allclose(physical, actions[batch["index"]], atol=1e-6)


def test_a_camera_that_an_episode_lacks_reaches_the_policy_masked(tmp_path):
    episodes = [toy_episode(0, 4, cameras=("front", "wrist")), toy_episode(1, 4)]
    dataset = convert_toy(toy_source(episodes, cameras=("front", "wrist")), tmp_path / "out")
    (batch,), _ = train(dataset_repo_id=dataset.root, steps=1, save_checkpoint="false", output_dir=tmp_path / "run")
    assert torch.equal(batch["observation.images.wrist_padding_mask"], batch["episode_index"] == 0)


def test_held_out_episodes_are_not_trained_on_and_a_stream_trains_too(delta, tmp_path):
    flags = {"dataset_repo_id": "lab/any", "dataset_root": delta.root, "save_checkpoint": "false", "steps": 1}
    (batch,), _ = train(output_dir=tmp_path / "a", dataset_eval_split=0.3, eval_steps=1, max_eval_samples=2, **flags)
    assert set(batch["episode_index"].tolist()) == {0, 1, 2} - {*load(delta.root, holdout=0.3).held_out.episodes}
    (batch,), _ = train(output_dir=tmp_path / "b", dataset_streaming="true", **flags)
    assert column(delta, "valid.action")[batch["index"]].all()


def test_a_mixture_trains_resumes_and_refuses_to_act_for_no_source(delta, tmp_path):
    other = toy_dataset(tmp_path / "other", (9, 13), 5, seed=1, **ACHIEVED)
    recipe = write_recipe(tmp_path, {"fast": delta, "slow": other}, rate_hz=5)
    batches, _ = train(dataset_repo_id=recipe, steps=3, save_freq=2, output_dir=tmp_path / "run")
    mixture = load(recipe, normalize="mean_std")
    expected = [mixture[index] for index in list(mixture.sampler(1000))[:8]]
    assert {sample["source"] for sample in expected} == {"fast", "slow"}
    np.testing.assert_allclose(batches[0]["action"][:, 0], [sample["action"] for sample in expected], atol=1e-5)
    assert batches[0]["observation.images.exterior_padding_mask"].all()

    folder = tmp_path / "run/checkpoints/000002/pretrained_model"
    assert json.loads((folder / "mixture_receipt.json").read_text()) == mixture.receipt
    (resumed,), _ = train(dict.fromkeys(TRUSTED, "true"), config_path=folder, resume="true", save_checkpoint="false")
    assert torch.equal(resumed["action"], batches[2]["action"])

    before, after = make_pre_post_processors(ACTConfig(device="cpu"), folder, **TRUSTED)
    with pytest.raises(OptionError, match="fast, slow"):
        after(torch.zeros(1, 7))
    choose_source("slow", before, after)
    real = column(other, "action")[column(other, "valid.action")]
    np.testing.assert_allclose(after(torch.ones(1, 7))[0], real.mean(0) + real.std(0), atol=1e-6)

    write_recipe(tmp_path, {"fast": (delta, {"episodes": [0]}), "slow": other}, rate_hz=5)
    with pytest.raises(SystemExit, match="do not describe this data"):
        train({}, config_path=folder, resume="true")


def test_a_checkpoint_holds_no_home_path_and_resumes_in_its_own_folder(delta, tmp_path, monkeypatch):
    home = tmp_path / "home/MARKER"
    monkeypatch.chdir(tmp_path)
    train(dataset_repo_id=shutil.copytree(delta.root, home / "arm"), steps=1, output_dir=home / "run")
    folder = home / "run/checkpoints/last/pretrained_model"
    train(dict.fromkeys(TRUSTED, "true"), config_path=folder, resume="true", steps=2)
    files = [path for path in home.glob("run/checkpoints/0*/**/*") if path.is_file()]
    assert home / "run/checkpoints/000002/pretrained_model/train_config.json" in files
    assert [path.name for path in files if b"MARKER" in path.read_bytes()] == []


def test_a_bucket_trains_and_resumes_as_its_local_copy_does(delta, tmp_path, monkeypatch):
    local, _ = train(dataset_repo_id=delta.root, steps=2, save_checkpoint="false", output_dir=tmp_path / "local")
    name = f"{delta.root.parent.name}/{delta.root.name}"
    source = {"dataset_repo_id": name, "dataset_repo_type": "bucket"} if NEWER else {"dataset_repo_id": f"s3://{name}"}
    with serving(delta.root.parents[1], monkeypatch):
        (first,), _ = train(steps=1, output_dir=tmp_path / "run", **source)
        folder = tmp_path / "run/checkpoints/last/pretrained_model"
        (second,), _ = train({}, config_path=folder, resume="true", steps=2, save_checkpoint="false")
    for ours, theirs in zip((first, second), local, strict=True):
        assert all(torch.equal(ours[key], theirs[key]) for key in ("index", "action", "observation.images.front"))


def test_a_checkpoint_of_a_recipe_with_a_remote_source_holds_no_login(delta, tmp_path, monkeypatch):
    with serving(delta.root.parent, monkeypatch) as server:
        url = f"{server.url.replace('//', '//ada:MARKER@')}/{delta.root.name}?token=MARKER"
        recipe = write_recipe(tmp_path, {"far": (delta, {"path": url}), "near": delta})
        train(dataset_repo_id=recipe, steps=1, output_dir=tmp_path / "run")
    files = [path for path in (tmp_path / "run").rglob("*") if path.is_file()]
    assert files and [path.name for path in files if b"MARKER" in path.read_bytes()] == []


def test_a_checkpoint_of_a_stream_holds_no_login(delta, tmp_path, monkeypatch):
    with serving(delta.root.parent, monkeypatch) as server:
        url = f"{server.url.replace('//', '//ada:MARKER@')}/{delta.root.name}?token=MARKER"
        train(dataset_repo_id=url, dataset_streaming="true", steps=1, output_dir=tmp_path / "run")
    assert [path.name for path in tmp_path.rglob("*") if path.is_file() and b"MARKER" in path.read_bytes()] == []


def test_image_statistics_are_of_the_video_whatever_stats_json_says(delta, tmp_path):
    root = shutil.copytree(delta.root, tmp_path / "arm")
    stats = json.loads((root / "meta/stats.json").read_text())
    stats["observation.images.front"]["mean"] = [[[5.0]]] * 3
    (root / "meta/stats.json").write_text(json.dumps(stats))
    flags = {"dataset_use_imagenet_stats": "false", "batch_size": 101, "save_checkpoint": "false"}
    (batch,), _ = train(dataset_repo_id=root, steps=1, output_dir=tmp_path / "run", **flags)
    np.testing.assert_allclose(batch["observation.images.front"].mean((0, 2, 3)), 0, atol=0.02)


RELOAD = """
import json, sys, torch
from lerobot.policies import make_pre_post_processors
from lerobot.policies.act.modeling_act import ACTPolicy

folder, exchange, trusted = sys.argv[1:]
policy, actions = ACTPolicy.from_pretrained(folder), {}
for source, observations in torch.load(exchange).items():
    chosen = {"preprocessor_overrides": {"NormalizeStep": {"source": source}}}
    chosen["postprocessor_overrides"] = {"UnnormalizeStep": {"source": source}}
    before, after = make_pre_post_processors(policy.config, folder, **chosen, **json.loads(trusted))
    policy.reset()
    output = policy.select_action(before(observations))
    actions[source] = (output, after(output))
torch.save(actions, exchange)
"""


def real_droid(samples, folder):
    """Real motion beside real footage, which are not of the same episodes."""
    films = {c: image_files(decoded(samples / f"footage/droid/{c}.mp4", width=64, height=36)) for c in droid.CAMERAS}
    episodes = []
    for number, path in enumerate(sorted(samples.glob("droid-kinematics/*.json"))[:4]):
        motion = json.loads(path.read_bytes())
        columns = {
            f"{group}/{name}_position": np.array(motion[f"{prefix}.{name}_position"])[:100]
            for group, prefix in (("observation", "observation.state"), ("action_dict", "action"))
            for name in ("cartesian", "joint", "gripper")
        }
        steps = min(motion["raw_length"], 100)
        images = {camera: film[100 * number :][:steps] for camera, film in films.items()}
        episodes.append(droid.droid_episode(images, columns, f"task {number}"))
    write_rlds(folder, "droid", droid.droid_features(), {"train": episodes})
    return folder


def test_a_policy_learns_from_droid_and_bridge_and_acts_in_the_units_of_each(samples, tmp_path):
    convert(real_droid(samples, tmp_path / "rlds"), tmp_path / "droid", resize="64x36", **ACHIEVED)
    convert(samples / "bridge-rlds", tmp_path / "bridge", **ACHIEVED)
    sources = {
        "droid": (Dataset(tmp_path / "droid"), {"weight": 2}),
        "bridge": (Dataset(tmp_path / "bridge"), {"cameras": {"exterior": "image_0"}}),
    }
    recipe = write_recipe(
        tmp_path, sources, rate_hz=5, cameras=["exterior"], image_size=[32, 32], accept=["tracked_point"]
    )
    batches, losses = train(dataset_repo_id=recipe, steps=90, batch_size=16, output_dir=tmp_path / "run")
    assert np.mean(losses[-30:]) < 0.92 * np.mean(losses[:20])
    is_droid = [task.startswith("task ") for batch in batches for task in batch["task"]]
    assert np.mean(is_droid) == pytest.approx(mix(recipe, tmp_path)["sources"][0]["probability"], abs=0.02)

    stored = {name: list(source) for name, source in load(recipe, normalize=False).sources.items()}
    keys = [key for key in stored["droid"][0] if key.startswith("observation.")]
    exchange = tmp_path / "exchange.pt"
    torch.save(
        {name: {key: torch.stack([s[key] for s in own]) for key in keys} for name, own in stored.items()}, exchange
    )
    subprocess.run(
        [
            sys.executable,
            "-c",
            RELOAD,
            tmp_path / "run/checkpoints/last/pretrained_model",
            exchange,
            json.dumps(TRUSTED),
        ],
        check=True,
    )
    for name, (output, physical) in torch.load(exchange).items():
        true = torch.stack([sample["action"] for sample in stored[name]])
        expected = output * true.std(0, correction=0) + true.mean(0)
        expected[:, -1] = (output[:, -1] + 1) / 2
        np.testing.assert_allclose(physical, expected, atol=1e-5)
        assert physical[:, :3].abs().max() < 0.1  # metres in 0.2 s
