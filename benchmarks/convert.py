"""Our command, the stock writer and a bare codec loop, side by side.

python -m benchmarks.convert --samples ../shared/samples droid bridge egodex
python -m benchmarks.convert /data/some_real_dataset
"""

import shutil
import sys
from collections.abc import Sequence
from pathlib import Path

import click
import numpy as np
from skimage.metrics import structural_similarity

from benchmarks import peers, workloads
from benchmarks.measuring import COMMAND, Cost, measure, size_mb
from lerobot_port.dataset.reader import Dataset
from lerobot_port.names import camera_key
from lerobot_port.video.streams import read_frames

OURS = ("ours", "copy")
RUNNERS = (*OURS, "bare", "tuned", "lean", "av1")
_FRAMES_COMPARED = 400


def picture_quality(src: Path, fps: float | None, roots: Sequence[Path]) -> tuple[float, float]:
    """Mean PSNR in dB and SSIM of RGB frames against the source's, over the same seeded frames of live cameras."""
    plan, rng = peers.plan_of(src, fps), np.random.default_rng(0)
    written = [(dataset, number) for dataset in map(Dataset, roots) for number in range(len(dataset))]
    share = _FRAMES_COMPARED / sum(dataset.lengths[number] * len(plan.images) for dataset, number in written)
    scores = []
    for episode, (dataset, number) in zip(peers.episodes(plan), written, strict=True):
        for camera, frames in episode.cameras.items():
            if not (steps := np.flatnonzero(rng.random(episode.length) < share).tolist()):
                continue
            sources = [
                rgb for step, rgb in zip(range(steps[-1] + 1), peers.rgb_frames(frames), strict=False) if step in steps
            ]
            if sources[0].any():
                for source, ours in zip(
                    sources, read_frames(dataset.clip(camera_key(camera), number), steps), strict=True
                ):
                    error = max(np.square(ours.astype(np.float32) - source).mean(), 255**2 / 1e10)
                    grey = (rgb.mean(2, dtype=np.float32) for rgb in (ours, source))
                    scores.append((10 * np.log10(255**2 / error), structural_similarity(*grey, data_range=255)))
    psnr, ssim = np.mean(scores, axis=0)
    return psnr, ssim


def run(runner: str, src: Path, out: Path, fps: float | None) -> Cost:
    shutil.rmtree(out, ignore_errors=True)
    if runner not in OURS:
        return measure([sys.executable, "-m", "benchmarks.peers", runner, src, out, *([fps] if fps else [])])
    video = ["--video", "copy"] if runner == "copy" else []
    return measure([COMMAND, "convert", src, out, *video, *(["--fps", fps] if fps else [])])


@click.command(help=__doc__)
@click.argument("names", metavar=f"[{'|'.join(workloads.WORKLOADS)}|PATH]...", nargs=-1, required=True)
@click.option("--samples", type=click.Path(path_type=Path), default="../shared/samples", help="The footage.")
@click.option("--folder", type=click.Path(path_type=Path), default="outputs/benchmarks", help="For inputs and outputs.")
@click.option("--run", "runners", default="ours,bare,tuned,av1", show_default=True, help=f"Of {', '.join(RUNNERS)}.")
@click.option("--scale", default=1, help="Multiplies the episodes.")
@click.option("--repeat", default=3, help="Each time is the median of this many runs.")
@click.option("--quality/--no-quality", default=True, help="Compare the pictures with the source's.")
def main(
    names: Sequence[str], samples: Path, folder: Path, runners: str, scale: int, repeat: int, quality: bool
) -> None:
    print("| Workload | Run | Seconds | Cores busy | Peak MB | Video MB | PSNR dB | SSIM |\n" + "|---" * 8 + "|")
    for name in names:
        src = workloads.build(name, samples, folder, scale) if name in workloads.WORKLOADS else Path(name)
        fps = workloads.FPS.get(name)
        outs = {runner: folder / "out" / f"{src.name}-{runner}" for runner in runners.split(",")}
        if name.startswith("png"):
            outs.pop("copy", None)
        # They take turns, because a shared machine's speed drifts.
        rounds = [{runner: run(runner, src, out, fps) for runner, out in outs.items()} for _ in range(repeat)]
        for runner, out in outs.items():
            cost = sorted((costs[runner] for costs in rounds), key=lambda cost: cost.seconds)[repeat // 2]
            row = f"| {name} | {runner} | {cost.seconds:.2f} | {cost.busy:.0%} | {cost.peak_mb:.0f} |"
            row += f" {size_mb(out, '*' if runner == 'bare' else '*.mp4'):.1f} |"
            if quality and runner != "bare":
                roots = [out] if runner in OURS else sorted(out.iterdir(), key=lambda root: int(root.name))
                row += " {:.2f} | {:.4f} |".format(*picture_quality(src, fps, roots))
            print(row, flush=True)


if __name__ == "__main__":
    main()
