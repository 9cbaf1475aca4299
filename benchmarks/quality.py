"""Our picture and size against LeRobot's default AV1, for every kind of footage at many sizes.

python -m benchmarks.quality --samples ../shared/samples

Each cell is our PSNR less LeRobot's in dB, our bytes over LeRobot's, and the tuning that the probe chose. A star marks
a miss of -0.1 dB or 1.1 times. The first table's footage is scaled to each size, so above its own it is smoother than
real images are. The second table's has its own size, and the probe's margins were not set on it.
"""

import io
import json
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import islice
from multiprocessing import Pool
from pathlib import Path

import av
import click
import numpy as np
from av.video.reformatter import VideoReformatter
from PIL import Image

from benchmarks.peers import rgb_frames
from benchmarks.workloads import image_files, raw_bridge_films
from lerobot_port.converters.sketches import mp4
from lerobot_port.episode import Array, Frames, Images, Video
from lerobot_port.video.codecs import Encoder, Encoding
from lerobot_port.video.decode import FrameFormat, FrameReader
from lerobot_port.video.probe import ProbeFootage, best_tuning

FOOTAGE = {
    "DROID": ("footage/droid/*.mp4", 15),
    "Bridge": ("footage/bridge/*.mp4", 5),
    "Raw Bridge": (None, 5),
    "EgoDex": ("egodex/test/*/*.mp4", 30),
}
HELD_OUT = {
    "Bridge port": ("lerobot/bridge-v3.0/**/*.mp4", 5),
    "CR5": ("lerobot/cr5-v2.1/**/*.mp4", 10),
    "RT-1": ("lerobot/fractal-v3.0/**/*.mp4", 3),
    "GR-1": ("lerobot/gr1-v2.0/**/*.mp4", 20),
    "LIBERO": ("lerobot/libero-goal-v2.0/**/episode_00000[01].mp4", 10),
    "RoboMIND": ("lerobot/robomind-franka-v3.0/**/*camera_[lr]*/*/*.mp4", 30),
    "RoboMIND 720p": ("lerobot/robomind-franka-v3.0/**/*camera_top/*/*.mp4", 30),
    "UMI": ("lerobot/umi-v3.0/**/*.mp4", 60),
}
KINDS = ("JPEG", "PNG", "video")
SHAPES = [
    (64, 64, "JPEG"),
    (128, 128, "PNG"),
    (224, 224, "JPEG"),
    (320, 256, "PNG"),
    (640, 360, "JPEG"),
    (640, 480, "JPEG"),
    (960, 720, "JPEG"),
    (1280, 720, "JPEG"),
    (1920, 1080, "JPEG"),
    (224, 224, "video"),
    (1280, 720, "video"),
    (1920, 1080, "video"),
]
_FILMS, _FRAMES = 4, 48


def _films(samples: Path, pattern: str | None) -> Iterator[list[Image.Image]]:
    if pattern is None:
        yield from (film[:_FRAMES] for film in raw_bridge_films(samples))
        return
    for path in sorted(samples.glob(pattern))[-_FILMS:]:
        with av.open(str(path)) as container:
            yield [frame.to_image() for frame in islice(container.decode(video=0), _FRAMES)]


def _stored(samples: Path, footage: str, size: tuple[int, int] | None, kind: str) -> Iterator[ProbeFootage]:
    pattern, fps = (FOOTAGE | HELD_OUT)[footage]
    for film in _films(samples, pattern):
        scaled = [frame.resize(size or frame.size, Image.Resampling.LANCZOS) for frame in film]
        frames: Frames
        if kind == "video":
            frames = Video(partial(io.BytesIO, mp4(map(np.asarray, scaled), fps)))
        else:
            frames = Images(image_files(scaled, kind))
        yield ProbeFootage(frames, len(film), FrameFormat(scaled[0].height, scaled[0].width))


def _score(encoding: Encoding, films: Sequence[ProbeFootage]) -> list[float]:
    """Return the mean PSNR over every frame, and the mean bytes of a film. AV1 is fed RGB, as LeRobot feeds it."""
    scores, scaler = [], VideoReformatter()
    for film in films:
        sources, encoder = list(rgb_frames(film.frames)), Encoder(encoding)
        if encoding.codec == "av1":
            packets = encoder.episode(av.VideoFrame.from_ndarray(rgb, "rgb24") for rgb in sources)
        else:
            packets = encoder.episode(FrameReader(film.target).frames(film.frames, film.length))
        decoder = av.CodecContext.create({"h264": "h264", "av1": "libdav1d"}[encoding.codec], "r")
        decoder.extradata = encoder.extradata
        decoded = (frame for packet in [*packets, None] for frame in decoder.decode(packet))
        errors = [
            _squared_error(scaler.reformat(frame, format="rgb24").to_ndarray(), source)
            for frame, source in zip(decoded, sources, strict=True)
        ]
        scores.append((np.mean(10 * np.log10(255**2 / np.array(errors))), sum(packet.size for packet in packets)))
    return np.mean(scores, axis=0).tolist()


def _squared_error(ours: Array, source: Array) -> float:
    difference = np.subtract(ours, source, dtype=np.float32).ravel()
    return float(difference @ difference) / difference.size


def compare(samples: Path, cache: Path, size: tuple[int, int] | None, kind: str, footage: str) -> str:
    films, fps = list(_stored(samples, footage, size, kind)), (FOOTAGE | HELD_OUT)[footage][1]
    form = (*films[0].target.stored, fps)
    if not (kept := cache / f"{footage} {form[1]}x{form[0]} {kind} {av.__version__}.json").exists():
        kept.write_text(json.dumps(_score(Encoding("av1", *form), films)))
    tuning = best_tuning(films, fps)
    (psnr, bytes_), (av1_psnr, av1_bytes) = _score(Encoding("h264", *form, tuning), films), json.loads(kept.read_text())
    missed = psnr < av1_psnr - 0.1 or bytes_ > 1.1 * av1_bytes
    return f"{psnr - av1_psnr:+.2f}, {bytes_ / av1_bytes:.2f}{'*' * missed} {tuning}"


@click.command(help=__doc__)
@click.option("--samples", type=click.Path(path_type=Path), default="../shared/samples", help="The footage.")
@click.option("--cache", type=click.Path(path_type=Path), default="outputs/benchmarks/av1", help="For AV1's scores.")
@click.option("--only", type=click.Choice(["scaled", "held-out"]), help="Make one table. The first takes minutes.")
def main(samples: Path, cache: Path, only: str | None) -> None:
    cache.mkdir(parents=True, exist_ok=True)
    tables = {
        "scaled": (FOOTAGE, {f"{width}×{height} {kind}": ((width, height), kind) for width, height, kind in SHAPES}),
        "held-out": (HELD_OUT, {kind: (None, kind) for kind in KINDS}),
    }
    with Pool() as pool:
        for footage, rows in [tables[only]] if only else tables.values():
            print(f"\n| Source | {' | '.join(footage)} |\n|---|" + "--:|" * len(footage))
            for name, shape in rows.items():
                cells = pool.map(partial(compare, samples, cache, *shape), footage, chunksize=1)
                print(f"| {name} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
