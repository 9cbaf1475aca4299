"""Latent states from frame pairs, then actions from those states, small enough for one CPU core.

Stage one reads no action. An encoder splits a frame into static and dynamic features, and a residual quantiser makes
the dynamic ones discrete (16 codes, depth 8). A decoder, told the robot, rebuilds two frames with their static features
swapped. Stage two freezes the codes, and trains a head for each robot to recover the action between the frames. Last,
the whole is audited as the `latent_actions` codec. It shows how to use the loader, and is far too small for a robot.

The datasets must be converted with `--space eef-delta --actions achieved`, and have one arm. See docs/examples.md.

    python examples/latent_states.py out/libero out/bridge --out runs/latent
"""

import argparse
import itertools
import json
from pathlib import Path

import numpy as np
import torch
import yaml
from scipy.spatial.transform import Rotation
from torch import nn
from torch.nn import functional
from torch.utils.data import DataLoader

import lerobot_port
from lerobot_port.training import FramePairs

CODES, DEPTH, STATIC, DYNAMIC, IMAGE_SIZE = 16, 8, 8, 12, 32
CAMERA = "observation.images.exterior"
POSITION, ROTATION, MOTION, GRIPPER = slice(0, 3), slice(3, 6), slice(0, 6), 6  # the layout of `eef-delta`


class ResidualQuantiser(nn.Module):
    """Each of 8 codebooks encodes what those before it left over. An entry drifts to the mean of what it encodes."""

    def __init__(self):
        super().__init__()
        self.register_buffer("books", torch.zeros(DEPTH, CODES, DYNAMIC))
        self.register_buffer("use", torch.zeros(DEPTH, CODES))

    @torch.no_grad()
    def forward(self, rest):
        codes = []
        for book, use in zip(self.books, self.use, strict=True):
            if self.training:  # An entry that nothing chooses starts again, at one of the inputs.
                unused = use < 0.05 / CODES
                book[unused], use[unused] = rest[torch.randint(len(rest), (CODES,))][unused], 0.5 / CODES
            codes.append(torch.cdist(rest, book).argmin(1))
            inputs, rest = rest, rest - book[codes[-1]]
            if self.training:
                chosen = functional.one_hot(codes[-1], CODES).T / len(inputs)
                use.lerp_(chosen.sum(1), 0.05)
                book += 0.05 * (chosen @ inputs - chosen.sum(1, keepdim=True) * book) / use[:, None]
        return torch.stack(codes, 1)

    def vectors(self, codes):
        return self.books[torch.arange(DEPTH), codes].sum(-2)


class LatentStates(nn.Module):
    def __init__(self, robots):
        super().__init__()
        grid = (32, IMAGE_SIZE // 8, IMAGE_SIZE // 8)
        self.encoder = nn.Sequential(
            *(nn.Conv2d(3, 32, 4, 4), nn.BatchNorm2d(32), nn.ReLU()),
            *(nn.Conv2d(32, 32, 3, 2, 1), nn.BatchNorm2d(32), nn.ReLU()),
            *(nn.Flatten(), nn.Linear(np.prod(grid), 128), nn.ReLU()),
            *(nn.Linear(128, STATIC + DYNAMIC), nn.BatchNorm1d(STATIC + DYNAMIC, affine=False)),
        )
        self.quantiser = ResidualQuantiser()
        self.robot = nn.Embedding(robots, 4)
        self.decoder = nn.Sequential(
            *(nn.Linear(STATIC + DYNAMIC + 4, 128), nn.ReLU(), nn.Linear(128, np.prod(grid)), nn.ReLU()),
            *(nn.Unflatten(1, grid), nn.Upsample(scale_factor=2), nn.Conv2d(32, 32, 3, 1, 1), nn.ReLU()),
            *(nn.Conv2d(32, 3 * 16, 1), nn.PixelShuffle(4)),
        )

    def encode(self, pairs):
        """Turn (batch, 2, 3, height, width) into each frame's static features, dynamic features and codes."""
        static, dynamic = self.encoder(pairs.flatten(0, 1) - 0.5).split([STATIC, DYNAMIC], 1)
        return [each.unflatten(0, (-1, 2)) for each in (static, dynamic, self.quantiser(dynamic))]

    def loss(self, pairs, robots):
        static, dynamic, codes = self.encode(pairs)
        quantised = self.quantiser.vectors(codes)
        passed = dynamic + (quantised - dynamic).detach()  # The gradient goes straight through the quantiser.
        # With the static features swapped, whatever differs between the two frames has to be in the codes.
        features = torch.cat([static.flip(1), passed, self.robot(robots)[:, None].expand(-1, 2, -1)], 2)
        rebuilt = self.decoder(features.flatten(0, 1)).reshape(pairs.shape) + 0.5
        return functional.mse_loss(rebuilt, pairs) + 1e-3 * functional.mse_loss(dynamic, quantised)


class ActionHead(nn.Module):
    """It turns two frames' codes into a normalised action. As a control, it can be shown only the first frame's."""

    def __init__(self, quantiser, frames=2):
        super().__init__()
        self.quantiser, self.frames = quantiser, frames
        self.layers = nn.Sequential(
            nn.Linear(frames * DYNAMIC, 128), nn.GELU(), nn.Linear(128, 128), nn.GELU(), nn.Linear(128, 7)
        )

    def forward(self, codes):
        return self.layers(self.quantiser.vectors(codes[:, : self.frames]).flatten(1))

    def loss(self, codes, actions):
        output, opening = self(codes), (actions[:, GRIPPER].clamp(-1, 1) + 1) / 2  # The loader's -1 is closed.
        motion = functional.smooth_l1_loss(output[:, MOTION], actions[:, MOTION], beta=0.1)
        return motion + 0.3 * functional.binary_cross_entropy_with_logits(output[:, GRIPPER], opening)

    @torch.no_grad()
    def predict(self, codes):
        output = self(codes)
        output[:, GRIPPER] = 2 * output[:, GRIPPER].sigmoid() - 1
        return output


class LatentCodec:
    """For `audit`. A chunk's codes are those of the frames at its two ends, so `encode` never reads its actions."""

    bits_per_code = np.log2(CODES)

    def __init__(self, pairs, model, head, normalizer):
        self.head, self.normalizer = head, normalizer
        encoded = encode_all(model, pairs)
        starts = zip(encoded["episode_index"].tolist(), encoded["frame_index"].tolist(), strict=True)
        self.codes = dict(zip(starts, encoded["codes"].numpy(), strict=True))

    def encode(self, actions, context):
        """An episode's last chunk has no frame at its end, and takes the latest pair that there is."""
        starts = ((context.episode, step) for step in range(context.step, -1, -1))
        return next(self.codes[start] for start in starts if start in self.codes)

    def decode(self, codes, context):
        """The head gives one motion for the whole chunk, which is spread evenly over its steps."""
        action = self.normalizer.to_physical(self.head.predict(torch.from_numpy(codes)[None])[0])
        action[MOTION] /= context.shape[0]
        return np.broadcast_to(action, context.shape)


def fit(module, batches, steps):
    optimizer = torch.optim.AdamW(module.parameters(), weight_decay=0.05, fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimizer, 4e-3, total_steps=steps)
    for batch in itertools.islice(batches, steps):
        optimizer.zero_grad()
        module.loss(*batch).backward()
        optimizer.step()
        schedule.step()
    return module.eval()


def fit_head(head, encoded, steps):
    codes, actions = (torch.cat([each[key] for each in encoded]) for key in ("codes", "action"))
    draws = (torch.randint(len(codes), (128,)) for _ in itertools.count())
    return fit(head, ((codes[rows], actions[rows]) for rows in draws), steps)


@torch.no_grad()
def encode_all(model, pairs):
    """Return the codes of every pair, with its action and its place."""
    batches = [batch | {"codes": model.encode(batch.pop(CAMERA))[2]} for batch in DataLoader(pairs, 256)]
    return {
        key: torch.cat([each[key] for each in batches]) for key in ("codes", "action", "episode_index", "frame_index")
    }


def rms_errors(guess, true):
    turn = Rotation.from_rotvec(guess[:, ROTATION]) * Rotation.from_rotvec(true[:, ROTATION]).inv()
    errors = {
        "position_mm": 1000 * np.linalg.norm((guess - true)[:, POSITION], axis=1),
        "rotation_deg": np.degrees(turn.magnitude()),
        "gripper_percent": 100 * (guess - true)[:, GRIPPER],  # of the way from closed to open
    }
    return {part: float(np.mean(error**2) ** 0.5) for part, error in errors.items()}


def load_pairs(recipe_file, datasets, **settings):
    """Mix each dataset's first camera into pairs one second apart. Square roots give a small dataset a useful share."""
    sources = {}
    for path in datasets:
        dataset = lerobot_port.load(path)
        meaning = dataset.features.get("action", {})
        if meaning.get("semantics", {}).get("space") != "eef-delta" or list(meaning["shape"]) != [7]:
            raise SystemExit(
                f"{path} is not one arm's eef-delta. Convert it with --space eef-delta --actions achieved."
            )
        cameras = {"exterior": dataset.cameras[0]}
        sources[path.name] = {"path": str(path.resolve()), "weight": len(dataset) ** 0.5, "cameras": cameras}
    recipe = {"format": 1, "sources": sources, "cameras": ["exterior"], "image_size": [IMAGE_SIZE] * 2, "rate_hz": 1}
    recipe_file.parent.mkdir(parents=True, exist_ok=True)
    recipe_file.write_text(yaml.safe_dump(recipe | {"actions": "per_embodiment", "state": "none"} | settings))
    return lerobot_port.load(recipe_file, view=FramePairs(gap=1))


def audit_codec(path, episodes, folder, model, head, normalizer):
    """Audit a copy of the held-out episodes, so that the codec has seen none of them."""
    lerobot_port.select(path, folder, episodes=episodes, workers=1)
    pairs = load_pairs(folder.with_name(f"{folder.name}.yaml"), [folder]).sources[folder.name]
    result = lerobot_port.audit(folder, codecs={"latent_actions": LatentCodec(pairs, model, head, normalizer)})
    return next(
        row for row in result["action_representation_card"]["representations"] if row["name"] == "latent_actions"
    )


def main(arguments=None):
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("datasets", type=Path, nargs="+", help="folders with different names")
    parser.add_argument("--out", type=Path, required=True, help="a new folder for the recipe, audits and results")
    parser.add_argument("--holdout", type=float, default=0.2, help="the share of episodes that is held out")
    parser.add_argument("--steps", type=int, default=2000, help="of stage one")
    parser.add_argument("--head-steps", type=int, default=2000, help="of stage two")
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args(arguments)
    paths = {path.name: path for path in options.datasets}
    if options.out.exists() or len(paths) < len(options.datasets):
        parser.error("--out must be a new folder, and the datasets' folders must have different names.")
    torch.manual_seed(options.seed)
    mixture = load_pairs(options.out / "recipe.yaml", options.datasets, holdout=options.holdout)

    print(f"Stage one: a small model learns from the frames of {', '.join(mixture.embodiments)}.", flush=True)
    loader = DataLoader(mixture, 32, sampler=mixture.sampler(options.seed))
    batches = ((batch[CAMERA], batch["embodiment_id"]) for _ in itertools.count() for batch in loader)
    model = fit(LatentStates(len(mixture.embodiments)), batches, options.steps)

    print("Stage two: a head for each robot learns from the frozen codes.", flush=True)
    by_robot = {}
    for source in mixture.sources.values():
        by_robot.setdefault(source.embodiments[0], []).append(encode_all(model, source))
    heads = {
        (robot, frames): fit_head(ActionHead(model.quantiser, frames), encoded, options.head_steps)
        for robot, encoded in by_robot.items()
        for frames in (2, 1)
    }

    results = {}
    for name, source in mixture.held_out.sources.items():
        robot, normalizer, encoded = source.embodiments[0], mixture.normalizers[name], encode_all(model, source)
        true = normalizer.to_physical(encoded["action"])
        guesses = {
            "both frames' codes": normalizer.to_physical(heads[robot, 2].predict(encoded["codes"])),
            "first frame's codes": normalizer.to_physical(heads[robot, 1].predict(encoded["codes"])),
            "training mean": np.tile(normalizer.features["action"].statistics.mean, (len(true), 1)),
        }
        errors = {way: rms_errors(guess, true) for way, guess in guesses.items()}
        folder = options.out / "held_out" / name
        audit = audit_codec(paths[name], source.episodes, folder, model, heads[robot, 2], normalizer)
        results[name] = {"robot": robot, "held_out": source.episodes, "errors": errors, "audit": audit}
        print(f"\n{name} ({robot}): RMS error on {len(source):,} pairs of {source.num_episodes} held-out episodes")
        print(f"{'':22}{'position, mm':>16}{'rotation, deg':>16}{'gripper, %':>16}")
        for way, error in errors.items():
            print(f"{way:22}" + "".join(f"{value:16.1f}" for value in error.values()))
        print(f"audit: {audit['status']}, at {audit['compression']:.1f} times compression. {audit['reason']}")
    (options.out / "results.json").write_text(json.dumps(results, indent=2))
    return results


if __name__ == "__main__":
    main()
