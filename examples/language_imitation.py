"""Language-conditioned imitation in the manner of BC-Z and RT-1, small enough for one CPU core.

A frozen sentence embedding scales and shifts the features of six frames (FiLM), and each action dimension is predicted
as one of 256 bins. Held-out episodes are then scored with the true instruction, a rewording and a wrong instruction.
It shows how to use the loader; it is far too small to control a robot. See docs/examples.md.

    python examples/language_imitation.py LIBERO_GOAL
"""

import argparse
import itertools
import json
import random
from functools import cache
from pathlib import Path

import numpy as np
import torch
import yaml
from torch import nn
from torch.nn import functional
from torch.utils.data import DataLoader
from transformers import AutoModel, AutoTokenizer

import lerobot_port
from lerobot_port.training import TokenHistory

FRAMES, BINS, IMAGE_SIZE = 6, 256, 48
EARLY_STEPS = 20  # Later on, the frames themselves show which task is under way.


def sentence_encoder(name, instructions):
    """Return a function from sentences to unit vectors, measured from the mean of the dataset's instructions."""
    tokenizer, model = AutoTokenizer.from_pretrained(name), AutoModel.from_pretrained(name).eval()

    @cache
    @torch.no_grad()
    def embed(sentence):
        words = model(**tokenizer(sentence, return_tensors="pt", truncation=True)).last_hidden_state[0]
        return functional.normalize(words.mean(0), dim=0)

    # The instructions of one dataset are much alike, and only their differences can tell a policy anything.
    centre = torch.stack([embed(sentence) for sentence in instructions]).mean(0)
    return lambda sentences: functional.normalize(torch.stack([embed(each) for each in sentences]) - centre, dim=1)


class FilmBlock(nn.Module):
    """A convolution whose channels the instruction scales and shifts. At first the instruction changes nothing."""

    def __init__(self, convolution, language_width):
        super().__init__()
        self.features = nn.Sequential(convolution, nn.BatchNorm2d(convolution.out_channels))
        self.film = nn.Linear(language_width, 2 * convolution.out_channels, bias=False)
        nn.init.zeros_(self.film.weight)

    def forward(self, images, language):
        scale, shift = self.film(language).repeat_interleave(FRAMES, 0)[..., None, None].chunk(2, dim=1)
        return torch.addcmul(shift, self.features(images), 1 + scale).relu()


class Policy(nn.Module):
    """The instruction reaches the action only through FiLM, and the robot's state is not used."""

    def __init__(self, language_width, action_width):
        super().__init__()
        convolutions = [nn.Conv2d(3, 24, 4, 4), nn.Conv2d(24, 48, 3, 2, 1), nn.Conv2d(48, 64, 3, 2, 1)]
        self.blocks = nn.ModuleList(FilmBlock(convolution, language_width) for convolution in convolutions)
        self.frame = nn.Sequential(nn.Flatten(), nn.Linear(64 * (IMAGE_SIZE // 16) ** 2, 96), nn.ReLU())
        self.head = nn.Sequential(
            nn.Linear(FRAMES * 96, 256), nn.LayerNorm(256), nn.ReLU(), nn.Linear(256, action_width * BINS)
        )

    def forward(self, frames, language):
        """Turn uint8 frames, (batch, 6, 3, height, width), into logits, (batch, action width, 256)."""
        features = frames.flatten(0, 1).contiguous(memory_format=torch.channels_last) / 255 - 0.5
        for block in self.blocks:
            features = block(features, language)
        return self.head(self.frame(features).view(len(frames), -1)).view(len(frames), -1, BINS)


def token_loss(logits, tokens):
    """Cross-entropy in which nearby bins share the label, because a short run seldom sees any one bin."""
    targets = (-0.5 * ((torch.arange(BINS) - tokens[..., None]) / 6) ** 2).clamp(min=-30).softmax(-1)
    return functional.cross_entropy(logits.flatten(0, 1), targets.flatten(0, 1))


def train(policy, dataset, camera, encode, options):
    loader = DataLoader(dataset, options.batch_size, sampler=dataset.sampler(options.seed))
    batches = itertools.chain.from_iterable(itertools.repeat(loader))  # Each epoch has a new order.
    optimizer = torch.optim.AdamW(policy.parameters(), weight_decay=0.05, fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimizer, 3e-3, total_steps=options.steps)
    for step, batch in enumerate(itertools.islice(batches, options.steps), 1):
        loss = token_loss(policy(batch[camera], encode(batch["task"])), batch["action_tokens"][:, 0])
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
        schedule.step()
        if step % 200 == 0:
            print(f"step {step}: loss {loss.item():.3f}", flush=True)


def read_rewordings(path, instructions):
    """Return each instruction's rewordings. Some ports end an instruction with "demo", from its file's name."""
    written = yaml.safe_load(path.read_text(encoding="utf-8"))
    rewordings = {task: written.get(task) or written.get(task.removesuffix(" demo")) for task in instructions}
    if missing := [task for task, found in rewordings.items() if not isinstance(found, list) or not found]:
        raise SystemExit(f"{path} has no list of rewordings for {missing[0]!r}. Give your own with --rewordings.")
    return rewordings


@torch.no_grad()
def evaluate(policy, dataset, camera, encode, rewordings, seed):
    """Return root-mean-square errors on the held-out episodes, in standard deviations of the training actions."""
    policy.eval()
    chance, tokens = random.Random(seed), dataset.normalizer.tokens
    statistics = dataset.normalizer.features["action"].statistics
    wordings = {
        "true instruction": lambda task: task,
        "rewording": lambda task: chance.choice(rewordings[task]),
        "wrong instruction": lambda task: chance.choice([other for other in rewordings if other != task]),
    }
    errors, early = {name: [] for name in [*wordings, "training mean"]}, []
    for batch in DataLoader(dataset.held_out, 128):
        actions = batch["action"][:, 0].numpy()
        for name, wording in wordings.items():
            logits = policy(batch[camera], encode([wording(task) for task in batch["task"]]))
            expected = logits.softmax(-1) @ torch.arange(BINS, dtype=torch.float32)  # the best guess for this error
            errors[name].append(tokens.decode(expected) - actions)
        errors["training mean"].append(statistics.mean - actions)
        early += (batch["frame_index"] < EARLY_STEPS).tolist()
    spread = np.maximum(statistics.std, 1e-6)
    squares = {name: (np.concatenate(parts) / spread) ** 2 for name, parts in errors.items()}
    return {name: {"all": own.mean() ** 0.5, "early": own[early].mean() ** 0.5} for name, own in squares.items()}


def parse(arguments):
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("dataset", help="a LeRobot dataset with at least two instructions")
    parser.add_argument("--camera", help="the camera that the policy sees; the default is the first")
    parser.add_argument("--text-model", default="sentence-transformers/all-MiniLM-L6-v2", help="a name or a folder")
    parser.add_argument(
        "--rewordings",
        type=Path,
        default=Path(__file__).with_name("libero_goal_rewordings.yaml"),
        help="a YAML file with a list of rewordings for each instruction; the default's are model-written",
    )
    parser.add_argument("--holdout", type=float, default=0.2, help="the share of episodes that is held out")
    parser.add_argument("--steps", type=int, default=3000)
    parser.add_argument("--batch-size", type=int, default=32)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--json", type=Path, help="a file for the results")
    return parser.parse_args(arguments)


def main(arguments=None):
    options = parse(arguments)
    torch.manual_seed(options.seed)

    dataset = lerobot_port.load(
        options.dataset,
        view=TokenHistory(frames=FRAMES),
        cameras=[options.camera] if options.camera else lerobot_port.load(options.dataset).cameras[:1],
        columns=["action"],
        image_size=(IMAGE_SIZE, IMAGE_SIZE),
        return_uint8=True,
        skip_blank_instructions=True,
        holdout=options.holdout,
    )
    (camera,) = dataset.cameras
    instructions = [task for task in dataset.tasks if task.strip()]
    if len(instructions) < 2:
        raise SystemExit(f"{options.dataset} has one instruction, so none is wrong. Give a dataset with several.")
    rewordings = read_rewordings(options.rewordings, instructions)
    encode = sentence_encoder(options.text_model, instructions)
    policy = Policy(encode(instructions).shape[1], dataset.normalizer.width("action"))

    train(policy, dataset, camera, encode, options)
    errors = evaluate(policy, dataset, camera, encode, rewordings, options.seed)

    held_out, size = dataset.held_out, sum(weights.numel() for weights in policy.parameters())
    print(f"\nA small policy ({size:,} weights), after {options.steps} steps on {dataset.num_episodes} episodes.")
    print(f"Error on {held_out.num_episodes} held-out episodes ({len(held_out):,} steps), in standard deviations:")
    print(f"{'':20}{'all steps':>12}{f'first {EARLY_STEPS}':>12}")
    for name, error in errors.items():
        print(f"{name:20}{error['all']:12.3f}{error['early']:12.3f}")
    results = {"trained_on": dataset.episodes, "held_out": held_out.episodes, "errors": errors}
    if options.json:
        options.json.write_text(json.dumps(results, indent=2))
    return results


if __name__ == "__main__":
    main()
