"""Our loader beside LeRobot 0.7's default reader and its Lance reader, from disk and from a bucket.

python -m benchmarks.loader out/droid out/bridge out/egodex

It needs `lerobot[lancedb-convert]` 0.7. Each dataset is read in shuffled batches of 32 through a DataLoader, with every
camera as uint8: with a 50-step action window, then with six frames of history as well, then with the window from a
loopback S3 server that delays each request by 30 ms. With several datasets a mixture follows; LeRobot has none, so it
reads them concatenated and resized. `open` and `files` repeat an episode of the first dataset into a large one.
"""

import json
import multiprocessing
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from statistics import median
from typing import Any

import click
import psutil

from benchmarks.bucket import serving
from benchmarks.generated import repeat_dataset
from lerobot_port.cli.printing import print_table
from lerobot_port.dataset.reader import Dataset

BATCH = 32
WARM_BATCHES = 2
MIXED_SIZE = [224, 224]
CASES = ("window", "history", "remote", "mixture", "open", "files")


@dataclass(frozen=True)
class LoaderRun:
    samples_per_second: float
    first_batch_s: float  # from the call that opens the dataset
    memory_mb: tuple[float, float]  # of the largest worker, after a fifth of the batches and at the end


def open_ours(source: object, **options):
    from lerobot_port import load

    return load(str(source), return_uint8=True, **options)


def open_lerobot(source: object, **options):
    from lerobot.datasets.lerobot_dataset import LeRobotDataset

    return LeRobotDataset("local/dataset", root=source, return_uint8=True, **options)


class LeRobotMixture:
    """Datasets end to end. Each gets its part of a batch in one call, which the Lance reader needs to be quick."""

    def __init__(self, roots: list[Path]) -> None:
        from torchvision.transforms.v2 import Resize

        self.parts = [open_lerobot(root, image_transforms=Resize(MIXED_SIZE)) for root in roots]

    def __len__(self) -> int:
        return sum(map(len, self.parts))

    def __getitems__(self, indices: list[int]) -> list:
        """Return the first camera of each sample, the one thing that samples of unlike datasets have in common."""
        samples, start = [], 0
        for part in self.parts:
            if own := [index - start for index in indices if 0 <= index - start < len(part)]:
                samples += part.__getitems__(own)
            start += len(part)
        return [next(value for key, value in each.items() if ".images." in key) for each in samples]


def run_loader(opener: Callable, start: str, batches: int, workers: int) -> LoaderRun:
    """The cache is empty, and imports are not counted. Every page of every batch is touched, as a trainer would."""
    with tempfile.TemporaryDirectory() as cache:
        os.environ.update(HF_HOME=cache, HF_HUB_OFFLINE="1", HF_HUB_DISABLE_TELEMETRY="1")
        import lerobot.datasets.lerobot_dataset  # noqa: F401
        import torch

        began = time.perf_counter()
        dataset, count = opener(), (batches + WARM_BATCHES) * BATCH
        order = torch.randint(len(dataset), (count,), generator=torch.Generator().manual_seed(0)).tolist()
        loader = torch.utils.data.DataLoader(
            dataset, BATCH, sampler=order, num_workers=workers, multiprocessing_context=start
        )
        times, memory = [], []
        for number, batch in enumerate(loader):
            for value in batch.values() if isinstance(batch, dict) else [batch]:
                if isinstance(value, torch.Tensor):
                    value.numpy().ravel()[::4096].sum()
            times.append(time.perf_counter())
            if number in (batches // 5, batches - 1):
                memory.append(max(child.memory_info().rss for child in psutil.Process().children()) / 1e6)
        return LoaderRun(batches * BATCH / (times[-1] - times[WARM_BATCHES - 1]), times[0] - began, (*memory,))


def apart(function: Callable, *arguments: object) -> Any:
    """In a new process, so that no case inherits another's decoders or memory."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(function, *arguments).result()


def lance_copy(root: Path) -> Path:
    if not (out := root.with_name(f"{root.name}-lance")).exists():
        command = [sys.executable, "-c", "from lerobot_lancedb.convert import main; main()"]
        subprocess.run([*command, "--root", root, "--out", out], check=True, env=os.environ | {"HF_HUB_OFFLINE": "1"})
    return out


def mixture_recipe(roots: tuple[Path, ...], folder: str) -> Path:
    """Every camera of every source is read, as LeRobot reads them, and sources are drawn by their frames."""
    cameras = [{f"camera_{n}": key for n, key in enumerate(Dataset(root).cameras)} for root in roots]
    sources = {f"source_{n}": {"path": str(root), "cameras": cameras[n]} for n, root in enumerate(roots)}
    slots = sorted({slot for own in cameras for slot in own})
    settings = {"cameras": slots, "image_size": MIXED_SIZE, "actions": "none", "balance": "frames"}
    (recipe := Path(folder, "recipe.yaml")).write_text(json.dumps({"sources": sources, **settings}))
    return recipe


def windows(root: Path, history: bool = False) -> dict:
    dataset = Dataset(root)
    times = {"action": [step / dataset.fps for step in range(50)]}
    past = {key: [step / dataset.fps for step in range(-5, 1)] for key in dataset.cameras}
    return {"delta_timestamps": times | (past if history else {})}


@click.command(help=__doc__)
@click.argument("roots", nargs=-1, required=True, type=click.Path(exists=True, path_type=Path, resolve_path=True))
@click.option("--batches", default=100, show_default=True)
@click.option("--workers", default=2, show_default=True)
@click.option("--repeat", default=1, show_default=True, help="Take the median of so many runs, in turns.")
@click.option("--only", type=click.Choice(CASES), multiple=True)
@click.option("--readers", default="ours,lance,default", show_default=True)
def main(roots: tuple[Path, ...], batches: int, workers: int, repeat: int, only: tuple[str, ...], readers: str) -> None:
    only = only or CASES
    rows = [("case", "reader", "samples/s", "ours ÷ it", "first batch, s", "worker MB", "requests", "kB a sample")]

    def race(case: str, counts: Any = None, batches: int = batches, **openers: Callable) -> None:
        runs: dict[str, list[LoaderRun]] = {name: [] for name in openers if name in readers}
        traffic = dict.fromkeys(runs, ("", ""))
        for name in [*runs] * repeat:
            before = list(counts or ())
            runs[name].append(
                apart(run_loader, openers[name], "spawn" if name == "lance" else "fork", batches, workers)
            )
            if counts:
                requests, sent = (
                    (new - old) / (batches + WARM_BATCHES) / BATCH for new, old in zip(counts, before, strict=True)
                )
                traffic[name] = (f"{requests:.2f}", f"{sent / 1000:.0f}")
        speeds = {name: median(run.samples_per_second for run in own) for name, own in runs.items()}
        for name, own in runs.items():
            figures = (
                f"{speeds[name]:.0f}",
                f"{speeds.get('ours', 0) / speeds[name]:.2f}",
                f"{own[-1].first_batch_s:.1f}",
            )
            rows.append((case, name, *figures, "{:.0f} to {:.0f}".format(*own[-1].memory_mb), *traffic[name]))

    with tempfile.TemporaryDirectory() as scratch:
        lance = {root: lance_copy(root) if "lance" in readers else root for root in roots}
        for root in roots:
            for case in (case for case in ("window", "history") if case in only):
                options = windows(root, case == "history")
                race(
                    f"{root.name}: {case}",
                    ours=partial(open_ours, root, **options),
                    lance=partial(open_lerobot, lance[root], **options),
                    default=partial(open_lerobot, root, **options),
                )
            if "remote" in only:
                with tempfile.TemporaryDirectory() as service:
                    for name, folder in (("ours", root), ("lance", lance[root])):
                        Path(service, name).symlink_to(folder.parent)
                    with serving(Path(service)) as counts:
                        ours = partial(open_ours, f"s3://ours/{root.name}", **windows(root))
                        peer = partial(open_lerobot, f"s3://lance/{lance[root].name}", **windows(root))
                        race(f"{root.name}: remote", counts, ours=ours, lance=peer)
        if "mixture" in only and len(roots) > 1:
            ours, peer = partial(open_ours, mixture_recipe(roots, scratch)), partial(LeRobotMixture, [*lance.values()])
            race("mixture", ours=ours, lance=peer, default=partial(LeRobotMixture, list(roots)))
        if "open" in only:
            large = repeat_dataset(Dataset(roots[0]), Path(scratch, "large"), 95_000, episodes_per_video=50)
            race("95,000 episodes", None, 10, ours=partial(open_ours, large), default=partial(open_lerobot, large))
        if "files" in only:
            episodes = 20_000 // (1 + len(Dataset(roots[0]).cameras))
            repeat_dataset(Dataset(roots[0]), Path(scratch, "service/bucket/many"), episodes, 1, episodes_per_table=1)
            with serving(Path(scratch, "service")) as counts:
                race("20,000 remote files", counts, ours=partial(open_ours, "s3://bucket/many", **windows(roots[0])))
    print_table(rows)


if __name__ == "__main__":
    main()
