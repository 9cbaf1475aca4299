"""How many planted faults `audit` finds in the real samples, and how many sound episodes it accuses.

    python -m benchmarks.health accuracy ../shared/samples            # beside lerobot-doctor and robovet
    python -m benchmarks.health accuracy ../shared/samples --tuning   # the datasets and seed that set the thresholds
    python -m benchmarks.health scale ../shared/samples --episodes 95000

docs/audits.md says how the tools' output is scored. The other tools are in .envs/checkers, which `make test` installs.
"""

import json
import os
import re
import shutil
import sys
import tempfile
from collections import Counter, defaultdict
from dataclasses import replace
from pathlib import Path

import av
import click
import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

import lerobot_port
from benchmarks import faults
from benchmarks.faults import Film, Take, Takes
from benchmarks.generated import repeat_dataset
from benchmarks.measuring import COMMAND, measure
from lerobot_port.dataset.described import described
from lerobot_port.dataset.reader import Dataset
from lerobot_port.health.examine import examine
from lerobot_port.video.packets import Footage

LIBERO = {"folder": "libero-goal-v2.0", "arm": [0, 1, 2], "gripper": 6, "rates": True}
SO101 = {"folder": "so101-v3.0", "arm": [*range(5)], "gripper": 5}
# lerobot-doctor lists at most 20 episodes, so LIBERO is taken in sets of 19.
TUNING = {
    "libero 0": LIBERO | {"only": slice(0, None, 8)},
    "libero 1, no meaning": LIBERO | {"only": slice(1, None, 8), "known": False},
    "libero 2": LIBERO | {"only": slice(2, None, 8)},
    "so101": SO101,
    "so101, no meaning": SO101 | {"known": False},
    "gr1": {"folder": "gr1-v2.0", "arm": [*range(22, 29)]},
    "bridge": {"folder": "bridge-v3.0", "arm": [0, 1, 2], "gripper": 6, "rates": True},
}
REPORTED = {
    "libero 5": LIBERO | {"only": slice(5, None, 8)},
    "libero 4, no meaning": LIBERO | {"only": slice(4, None, 8), "known": False},
    "koch": {"folder": "koch-v2.1", "arm": [*range(5)]},
    "aloha": {"folder": "aloha-sim-v3.0", "arm": [*range(6), *range(7, 13)], "gripper": 6},
    "cr5": {"folder": "cr5-v2.1", "arm": [3], "rates": True},
    "fractal": {"folder": "fractal-v3.0", "arm": [0, 1, 2], "gripper": 6, "rates": True},
    "droid": {"folder": "droid-kinematics"},
}
FILMED = (faults.frozen_camera, faults.black_camera, faults.scene_cut)


def load(samples, folder, only=slice(None), known=True, **layout):
    """Read a sample, with its frames at most 160 pixels wide."""
    if folder == "droid-kinematics":
        return droid(samples)
    dataset = Dataset(samples / "lerobot" / folder)
    cameras, takes = [key for key in dataset.cameras if key not in dataset.absent_cameras], []
    keys = ["action", "observation.state", "task_index"]
    for episode, rows in described(dataset).episode_columns(keys, range(len(dataset))[only]):
        films = {}
        for key in cameras:
            height, width = dataset.features[key].image_size
            size = (height, width) if width <= 160 else (160 * height // width // 2 * 2, 160)
            frames = Footage.of(dataset.clip(key, episode), dataset.info.fps).frames(range(len(rows["action"])), size)
            films[key] = Film(np.ascontiguousarray(frames.transpose(0, 2, 3, 1)), dataset.fps)
        takes.append(Take(rows["action"], rows["observation.state"], dataset.tasks[rows["task_index"][0]], films))
    return Takes(takes, dataset.fps, info=dataset.info.document if known else {}, **layout)


def droid(samples):
    takes = []
    for path in sorted((samples / "droid-kinematics").glob("*.json")):
        real = json.loads(path.read_text())
        vectors = (
            np.column_stack([real[f"{key}.cartesian_position"], real[f"{key}.gripper_position"]])
            for key in ("action", "observation.state")
        )
        takes.append(Take(*vectors, real["texts"][0] or "move the object"))
    return Takes(takes, 15, [0, 1, 2], 6)


def ours(root):
    """Each tool returns (episode or None, kind of message, whether it fails the dataset)."""
    findings = examine(Dataset(root), workers=1).findings
    return {(n, found.check, found.severity == "problem") for found in findings for n in found.episodes}


def doctor(root):
    from lerobot_doctor.dataset_loader import load_local
    from lerobot_doctor.runner import run_checks

    said = set()
    for message in (message for check in run_checks(load_local(root)).results for message in check.messages):
        if message.severity.name != "PASS":
            text, fails = message.message, message.severity.name == "FAIL"
            named = re.findall(r"[Ee]pisode (\d+)", text)
            if listed := re.search(r"(?:episode\(s\)|pair\(s\)).*: (\[.*)", text):
                named = re.findall(r"(?<![\d.])\d+(?![\d.])", listed[1])
                named = re.findall(r"\((\d+),", listed[1]) or named if "pair" not in text else named
            kinds = re.sub(r"[-\d.]+|\[.*\]$", "", text).split(";")
            said |= {(n and int(n), kind, fails) for n in named or [None] for kind in kinds}
    return said


def robovet(root):
    from robovet.checks import run_doctor
    from robovet.dataset import load_dataset
    from robovet.scoring import score_dataset

    report = run_doctor(dataset := load_dataset(root))
    # Videos that a sample declares and lacks are no accusation of its episodes.
    warned = [
        each for each in report.results if each.severity.name in ("WARN", "FAIL") and "missing" not in each.summary
    ]
    said = {(n, each.check_id, each.severity.name == "FAIL") for each in warned for n in each.episodes or [None]}
    return said | {
        (each.index, flag, False) for each in score_dataset(dataset, report.scan).episodes for flag in each.flags
    }


def trials(takes, random):
    """Yield each fault in one episode and in a third of them, and two of them also in all."""
    count = len(takes.takes)
    for fault in faults.FAULTS:
        # Where no meaning or common scale says which way a gripper opens, to reverse it everywhere is no fault.
        everywhere = fault is faults.zero_commands or (
            fault is faults.reversed_gripper and (takes.info or not takes.rates)
        )
        sizes = {1, max(1, count // 3), count if everywhere else 1}
        for size in sorted(sizes) if faults.can_plant(fault, takes) else ():
            yield fault, random.choice(count, size, replace=False).tolist()


@click.group(help=__doc__)
def main():
    pass


@main.command()
@click.argument("samples", type=Path)
@click.option("--tuning", is_flag=True, help="Use the tuning datasets, run only our checks, and list the mistakes.")
@click.option("--seed", type=int, help="[default: 0 for tuning, and else 1]")
def accuracy(samples, tuning, seed):
    sys.path.append(str(Path(__file__).parents[1] / ".envs" / "checkers"))
    tools = {"audit": ours} | ({} if tuning else {"lerobot-doctor": doctor, "robovet": robovet})
    random, counts = np.random.default_rng(int(not tuning) if seed is None else seed), defaultdict(Counter)
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["HF_ASSETS_CACHE"] = scratch
        for name, sample in (TUNING if tuning else REPORTED).items():
            filmed = load(samples, **sample)
            plain = replace(filmed, takes=[replace(take, films={}) for take in filmed.takes])  # It saves time.
            clean = filmed.write(Path(scratch, name))
            before = {tool: run(clean) for tool, run in tools.items()}
            clean = plain.write(Path(scratch, name + " plain"))
            before = {tool: before[tool] | run(clean) for tool, run in tools.items()}
            for fault, episodes in trials(filmed, random):
                damaged, shown = faults.planted(filmed if fault in FILMED else plain, fault, episodes, random)
                root = damaged.write(Path(scratch, "damaged"))
                sound = {*range(len(damaged.takes))}.difference(*shown)
                for tool, run in tools.items():
                    mistakes = score(counts, tool, fault.__name__, run(root), before[tool], shown, sound)
                    if tool == "audit" and mistakes:
                        print(f"{name}, {fault.__name__} in {len(episodes)}: {mistakes}", file=sys.stderr)
                shutil.rmtree(root)
    print("| | Cases | " + " | ".join(tools) + " |\n|---|--:|" + "--:|" * len(tools))
    for row in sorted(counts, key=lambda row: row[0].isupper()):
        shares = " | ".join(f"{counts[row][tool] / counts[row]['of', tool]:.1%}" for tool in tools)
        print(f"| {row.replace('_', ' ').capitalize()} | {counts[row]['of', 'audit']:,.0f} | {shares} |")


def score(counts, tool, fault, said, before, shown, sound):
    """Count one tool's answer, and return its mistakes. Whatever it newly says of a damaged episode finds the fault."""
    new, mistakes = said - before, []

    def count(row, hit):
        weight = 1 if sound else 1 / len(shown)  # A fault in every episode counts once.
        counts[row].update({tool: hit * weight, ("of", tool): weight})

    for own in shown:
        fails = [fails for episode, _, fails in new if episode in own or (episode is None and not sound)]
        count(fault, bool(fails))
        count("All found", bool(fails))
        count("Found, and the dataset fails", any(fails))
        mistakes += [] if any(fails) else [f"{'noted' if fails else 'missed'} {min(own)}"]
    for episode in sound:
        kinds = {kind: fails for other, kind, fails in sorted(said, key=lambda each: each[2]) if other == episode}
        count("Sound, and said to fail", any(kinds.values()))
        count("Sound, and named at all", bool(kinds))
        mistakes += [f"accused {episode} of {kind}" for kind, fails in kinds.items() if fails]
    return mistakes


@main.command()
@click.argument("samples", type=Path)
@click.option("--episodes", default=95_000, show_default=True)
@click.option("--cameras", default=3, show_default=True, help="How many of DROID's three, at 320 x 180.")
def scale(samples, episodes, cameras):
    """Time `audit` of a generated dataset: one DROID episode, with another gain and offset each time."""
    takes = droid(samples)
    take, films = takes.takes[0], {}
    for path in sorted((samples / "footage" / "droid").glob("*.mp4"))[:cameras]:
        with av.open(path) as file:
            frames = [frame.to_ndarray(format="rgb24") for frame in file.decode(video=0)]
        films[f"observation.images.{path.stem}"] = Film(np.array(frames[: len(take)]), takes.fps)
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["HF_ASSETS_CACHE"] = scratch
        one = replace(takes, takes=[replace(take, films=films)]).write(Path(scratch, "one"))
        lerobot_port.convert(one, Path(scratch, "converted"))
        root = repeat_dataset(Dataset(Path(scratch, "converted")), Path(scratch, "many"), episodes, 100)
        random = np.random.default_rng(0)
        for path in sorted(root.glob("data/*/*.parquet")):
            table = pq.read_table(path)
            gain, offset = random.uniform(0.8, 1.2, (2, len(table) // len(take), 7)).repeat(len(take), axis=1)
            for key in ("action", "observation.state"):
                rows = np.tile(getattr(take, key.rpartition(".")[2]), (len(table) // len(take), 1))
                rows[:, :3] = (rows * gain + offset)[:, :3]
                column = pa.FixedSizeListArray.from_arrays(rows.astype("f4").ravel(), 7)
                table = table.set_column(table.column_names.index(key), key, column)
            pq.write_table(table, path)
        for run in ("first", "cached"):
            cost = measure([COMMAND, "audit", root], may_fail=True)
            print(f"{episodes:,} episodes, {run}: {cost.seconds:.0f} s, {cost.busy:.0%} busy, {cost.peak_mb:.0f} MB")


if __name__ == "__main__":
    main()
