"""The serial share of a conversion: plan and finalize, on a generated source of a full dataset's episodes and rows.

python -m benchmarks.finalize droid bridge
python -m benchmarks.finalize egodex --steps 27

One unit is converted for real, and its files and its part are given thousands of names. Images are tiny, since large
video files are moved and not read. Serial is the main process's CPU time, from its start, even where workers run beside
it. The projection adds the rest, and the core-hours of docs/performance.md, spread over 64 cores.
"""

import json
import os
import resource
import shutil
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path

import click
import numpy as np

from benchmarks.measuring import size_mb

CORES = 64


@dataclass(frozen=True)
class FullSize:
    episodes: int
    steps: int  # in an episode
    in_unit: int  # episodes
    core_hours: float


FULL = {
    "droid": FullSize(95_658, 290, 14, 12),
    "bridge": FullSize(60_064, 38, 59, 0.6),
    "egodex": FullSize(338_000, 266, 42, 130),
}


def _write_source(name: str, folder: Path, count: int, steps: int) -> None:
    from benchmarks.droid_rlds import CAMERAS, droid_episode, droid_features
    from lerobot_port.converters.bridge import rlds_synthetic as bridge
    from lerobot_port.converters.egodex import synthetic as egodex
    from lerobot_port.converters.oxe.writing import write_rlds
    from lerobot_port.converters.sketches import jpegs, mp4

    rng = np.random.default_rng(0)
    frames = np.array(np.broadcast_to(rng.integers(0, 255, (1, 32, 32, 3), np.uint8), (steps, 32, 32, 3)))
    if name == "egodex":
        video = mp4(frames, 30)
        for number in range(count):
            arrays = egodex.hands(number, steps)
            noisy = {key: rows + rng.normal(0, 1e-4, rows.shape).astype(rows.dtype) for key, rows in arrays.items()}
            egodex.write_episode(folder / "test" / "task", number, noisy, video)
    elif name == "bridge":
        live, black, made = jpegs(frames), jpegs(frames * 0), []
        for number in range(count):
            images = {
                camera: black if n >= (1 if number % 3 else 3) else live for n, camera in enumerate(bridge.CAMERAS)
            }
            action = rng.normal(0, 0.01, (steps, 7))
            made.append(bridge.bridge_episode(images, action.cumsum(0), action, f"task {number}", number=number))
        write_rlds(folder, "bridge_dataset", bridge.bridge_features(32), {"train": made})
    else:
        images = dict.fromkeys(CAMERAS, jpegs(frames))
        sizes = {key[6:]: rows.shape for key, rows in droid_episode(images, {}).items() if np.ndim(rows) == 2}
        made = [
            droid_episode(images, {key: rng.normal(size=size) for key, size in sizes.items()}) for _ in range(count)
        ]
        write_rlds(folder, "droid", droid_features(32, 32), {"train": made})


def _multiply(source: Path, units: int) -> None:
    """Repeat the source's only shard, or its only task."""
    if not (info := source / "dataset_info.json").exists():
        for number in range(1, units):
            shutil.copytree(source / "test" / "task", source / "test" / f"task{number}", copy_function=os.link)
        return
    document, (shard,) = json.loads(info.read_bytes()), source.glob("*.tfrecord-*")
    for number in range(units):
        os.link(shard, shard.with_suffix(f".tfrecord-{number:05}-of-{units:05}"))
    shard.unlink()
    (split,) = document["splits"]
    split |= {"shardLengths": split["shardLengths"] * units, "numBytes": str(int(split["numBytes"]) * units)}
    info.write_text(json.dumps(document))


def _cpu_seconds() -> np.ndarray:
    """Return those of this process, and of the workers that have ended."""
    return np.array([sum(resource.getrusage(who)[:2]) for who in (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN)])


def _convert(folder: Path) -> None:
    """Run a conversion in which each unit's part is a copy of the first, and print the cost of all else."""
    from lerobot_port.conversion import units
    from lerobot_port.conversion.convert import Conversion, RunOptions
    from lerobot_port.conversion.opening import open_source
    from lerobot_port.conversion.options import ConvertOptions
    from lerobot_port.conversion.worker import convert_unit

    units.LEAST_BYTES = units.LEAST_RECORD_BYTES = units.MOST_BYTES = 1 << 40  # Each shard is one unit.
    options = ConvertOptions()
    conversion = Conversion(open_source(folder / "source", options), folder / "out", options, RunOptions())
    with conversion.begun():
        planned, parts = _cpu_seconds(), conversion.batch.parts
        template = convert_unit(conversion.plan, folder, conversion.units[0])
        for unit in conversion.units:
            shutil.copytree(template, parts / unit.key, copy_function=os.link)
        before, start = _cpu_seconds(), time.perf_counter()
        conversion.finish()
    finalized, peak = _cpu_seconds() - before, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e3
    print(planned.sum(), *finalized, time.perf_counter() - start, peak)


@click.command(help=__doc__)
@click.argument("names", type=click.Choice(list(FULL)), nargs=-1)
@click.option("--share", default=1.0, help="Of the full episode count. Start-up then weighs more.")
@click.option("--steps", type=int, help="Rows in an episode, if the disk cannot hold the real number.")
@click.option("--folder", type=click.Path(path_type=Path), default="outputs/benchmarks/finalize")
@click.option("--child", is_flag=True, hidden=True)
def main(names: tuple[str, ...], share: float, steps: int | None, folder: Path, child: bool) -> None:
    if child:
        return _convert(folder)
    heads = "Shape | Episodes | Rows | Files | GB | Plan, s | Finalize, serial s | Parallel CPU s | Finalize here, s"
    print(f"| {heads} | Main process, MB | On {CORES} cores, s | Serial share |\n" + "|---" * 12 + "|")
    for name in names:
        full, own = FULL[name], folder.absolute() / name
        rows = steps or full.steps
        in_unit = full.in_unit * full.steps // rows
        units = max(2, round(full.episodes * share / in_unit))
        shutil.rmtree(own, ignore_errors=True)
        _write_source(name, own / "source", in_unit, rows)
        _multiply(own / "source", units)
        printed = subprocess.check_output([sys.executable, "-m", "benchmarks.finalize", "--child", "--folder", own])
        plan, serial, parallel, seconds, peak = map(float, printed.split())
        projected = plan + serial + (parallel + full.core_hours * 3600 * share) / CORES
        files = sum(path.is_file() for path in (own / "out").rglob("*"))
        counts = f"{units * in_unit:,} | {units * in_unit * rows:,} | {files:,} | {size_mb(own / 'out') / 1e3:.1f}"
        costs = f"{plan:.1f} | {serial:.1f} | {parallel:.0f} | {seconds:.0f} | {peak:.0f} | {projected:.0f}"
        print(f"| {name} | {counts} | {costs} | {(plan + serial) / projected:.1%} |", flush=True)
        shutil.rmtree(own)
    return None


if __name__ == "__main__":
    main()
