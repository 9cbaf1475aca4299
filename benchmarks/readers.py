"""Each HDF5 layout and CALVIN, converted by our command and by a bare loop that only reads, decodes and encodes.

python -m benchmarks.readers --samples ../shared/samples
The files are synthetic, with real footage. The bare loop reads with h5py or NumPy alone, and uses our codec settings.
"""

import multiprocessing
import shutil
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path

import av
import click
import h5py
import numpy as np

from benchmarks.measuring import COMMAND, measure
from lerobot_port.conversion.tuning import formats_used
from lerobot_port.episode import Frames, Images, Pixels
from lerobot_port.video.codecs import Encoder, Encoding
from lerobot_port.video.decode import FrameFormat, FrameReader
from lerobot_port.workers import available_cores

# Each one's image size, episodes and steps. CALVIN's episodes are 64 steps long.
WORKLOADS = {
    "libero": ((128, 128), 200, 150),
    "aloha": ((480, 640), 8, 300),
    "aloha-jpeg": ((480, 640), 8, 300),
    "robomind": ((720, 1280), 8, 90),
    "calvin": ((200, 200), 120, 64),
}


def build(name: str, samples: Path, folder: Path, scale: int) -> None:
    from tests.support import formats

    (height, width), episodes, steps = WORKLOADS[name]
    episodes *= scale
    with av.open(min((samples / "footage/droid").glob("*.mp4"))) as video:
        decoded = zip(range(steps), video.decode(video=0), strict=False)
        frames = np.stack([frame.to_ndarray(format="rgb24", height=height, width=width) for _, frame in decoded])
    if name == "calvin":
        formats.calvin(folder, [(steps * n, steps * (n + 1) - 1) for n in range(episodes)], frames)
        return
    if name == "libero":
        contents = {key: value for key, value in formats.libero().items() if "@" in key}
        arrays = {key: value for key, value in formats.libero().items() if "@" not in key}
        arrays = {key: frames if "rgb" in key else np.resize(old, (steps, old.shape[1])) for key, old in arrays.items()}
        for number in range(episodes):
            contents |= {key.replace("demo_0", f"demo_{number}"): value for key, value in arrays.items()}
        formats.write(folder / "task_demo.hdf5", contents)
        return
    if name == "robomind":
        widths = {"master/joint_position": 8, "puppet/joint_position": 8, "puppet/end_effector": 6}
        contents = formats.robomind(widths, formats.jpegs(frames))
    else:
        contents = formats.aloha(frames, compressed=name == "aloha-jpeg")
    for number in range(episodes):
        formats.write(folder / f"episode_{number}.hdf5", contents)


def cameras(name: str, src: Path, share: int, shares: int) -> Iterator[tuple[Frames, tuple[int, int]]]:
    """Yield the frames and size of each camera of each episode in one process's share."""
    size, _, steps = WORKLOADS[name]
    if name == "calvin":
        files = sorted(src.glob("*.npz"))
        for start in range(0, len(files), steps)[share::shares]:
            loaded = [np.load(file) for file in files[start : start + steps]]
            for key in ("rgb_static", "rgb_gripper"):
                frames = [step[key] for step in loaded]
                yield Pixels(frames), frames[0].shape[:2]
    elif name == "libero":
        with h5py.File(src / "task_demo.hdf5") as file:
            for demo in list(file["data"])[share::shares]:
                yield from (
                    (Pixels(file[f"data/{demo}/obs/{key}_rgb"][()]), size) for key in ("agentview", "eye_in_hand")
                )
    else:
        for path in sorted(src.glob("*.hdf5"))[share::shares]:
            with h5py.File(path) as file:
                rows = file["observations/" + ("rgb_images/camera_top" if name == "robomind" else "images/cam_high")][
                    ()
                ]
            yield Pixels(rows) if name == "aloha" else Images([row.tobytes() for row in rows]), size


def bare(name: str, src: Path, out: Path, format: str, share: int, shares: int) -> None:
    codecs, turned = {}, "upside_down" if name == "libero" else None
    with (out / f"{share}.h264").open("wb") as file:
        for frames, size in cameras(name, src, share, shares):
            if size not in codecs:
                target = FrameFormat(*size, swap_red_blue=name == "aloha-jpeg", turned_from=turned)
                codecs[size] = FrameReader(target), Encoder(Encoding.of_format(format, *size, 30))
            reader, encoder = codecs[size]
            file.writelines(encoder.episode(reader.frames(frames, WORKLOADS[name][2])))


@click.command(help=__doc__)
@click.argument("names", type=click.Choice(list(WORKLOADS)), nargs=-1)
@click.option("--samples", type=click.Path(path_type=Path), default="../shared/samples", help="The footage.")
@click.option("--folder", type=click.Path(path_type=Path), default="outputs/benchmarks", help="For inputs and outputs.")
@click.option("--scale", default=1, help="Multiplies the episodes.")
@click.option("--repeat", default=1, help="Each time is the least of this many runs.")
@click.option("--bare", "only_bare", hidden=True)
def main(names: Sequence[str], samples: Path, folder: Path, scale: int, repeat: int, only_bare: str | None) -> None:
    out, cores = folder / "out" / "readers", available_cores()
    if only_bare:
        out.mkdir(parents=True)
        with multiprocessing.get_context("fork").Pool(cores) as pool:
            pool.starmap(
                bare, [(names[0], folder / f"{names[0]}-{scale}", out, only_bare, n, cores) for n in range(cores)]
            )
        return
    print("| Layout | Ours, s | Bare, s | Ratio | Ratio of CPU time | Our peak MB |\n" + "|---" * 6 + "|")
    for name in names or WORKLOADS:
        if not (src := folder / f"{name}-{scale}").exists():
            build(name, samples, src, scale)
        costs = []
        for _ in range(repeat):
            shutil.rmtree(out, ignore_errors=True)
            costs.append(measure([COMMAND, "convert", src, out, "--fps", 30]))
            format = next(iter(formats_used(out, out / "no parts").values()))  # as the probe chose it
            shutil.rmtree(out)
            loop_command = [sys.executable, "-m", "benchmarks.readers", name, "--bare", format]
            costs.append(measure([*loop_command, "--folder", folder, "--scale", scale]))
        ours, loop = (min(costs[side::2], key=lambda cost: cost.seconds) for side in (0, 1))
        ratio = ours.seconds / loop.seconds
        cells = f"{ours.seconds:.2f} | {loop.seconds:.2f} | {ratio:.2f} | {ratio * ours.busy / loop.busy:.2f}"
        print(f"| {name} | {cells} | {ours.peak_mb:.0f} |", flush=True)


if __name__ == "__main__":
    main()
