"""What we are timed against, one process per core: `python -m benchmarks.peers {tuned,lean,av1,bare} SRC OUT [FPS]`.

Both read the source with our reader, which spares the stock writer TensorFlow's start-up. The stock writer's
datasets are left unmerged. `tuned` writes the source's numeric fields too, as we do; `lean` has its encoder settings
but, like `av1`, writes only the action, state and cameras.
"""

import io
import multiprocessing
import sys
from collections.abc import Iterator
from pathlib import Path

import av
import numpy as np

from lerobot_port.conversion.checks import source_columns
from lerobot_port.conversion.opening import open_source
from lerobot_port.conversion.options import ConvertOptions
from lerobot_port.conversion.plan import ConversionPlan, make_plan
from lerobot_port.conversion.tuning import tuned
from lerobot_port.episode import Array, Episode, Frames, Images, Pixels
from lerobot_port.names import ACTION, STATE, camera_key
from lerobot_port.video.codecs import Encoder
from lerobot_port.video.decode import FrameReader
from lerobot_port.workers import available_cores


def plan_of(src: Path, fps: float | None) -> ConversionPlan:
    options = ConvertOptions(fps=fps)
    return make_plan(open_source(src, options), options)


def episodes(plan: ConversionPlan, share: int = 0, shares: int = 1) -> Iterator[Episode]:
    """Those that a default conversion keeps, from one of `shares` consecutive stretches of the source."""
    places = [(shard, index) for shard in plan.source.shards() for index in range(shard.start, shard.stop)]
    for shard, index in places[share * len(places) // shares : (share + 1) * len(places) // shares]:
        for episode in plan.source.read(shard.cut(index, index + 1), plan.fields, plan.images):
            if isinstance(episode, Episode) and episode.outcome != "failure":
                yield episode


def rgb_frames(frames: Frames) -> Iterator[Array]:
    """As converters usually decode them: Pillow for pictures, PyAV for video."""
    from PIL import Image

    if isinstance(frames, Images):
        yield from (np.asarray(Image.open(io.BytesIO(file)).convert("RGB")) for file in frames.files)
    elif isinstance(frames, Pixels):
        yield from frames.array
    else:
        with frames.open() as file, av.open(file) as container:
            yield from (frame.to_ndarray(format="rgb24") for frame in container.decode(video=0))


def _stock(plan: ConversionPlan, out: Path, share: int, shares: int, kind: str) -> None:
    from lerobot.configs.video import RGBEncoderConfig
    from lerobot.datasets.lerobot_dataset import LeRobotDataset

    features = {
        key: {"dtype": feature.dtype, "shape": feature.shape, "names": None}
        for key, feature in plan.blueprint.columns.items()
        if key in (ACTION, STATE) or (kind == "tuned" and key.startswith("source.") and "image" not in key)
    }
    numeric = list(features)
    for name, picture in plan.images.items():
        shape, axes = (picture.height, picture.width, 3), ["height", "width", "channels"]
        features[camera_key(name)] = {"dtype": "video", "shape": shape, "names": axes}
    x264 = RGBEncoderConfig(vcodec="h264", preset="veryfast", crf=23, extra_options={"tune": "psnr"})
    dataset = LeRobotDataset.create(
        "local/benchmark",
        plan.fps,
        features,
        root=out / str(share),
        streaming_encoding=True,
        encoder_queue_maxsize=10_000,  # a full queue drops frames
        **({"rgb_encoder": x264, "encoder_threads": 1} if kind != "av1" else {}),
    )
    for episode in episodes(plan, share, shares):
        columns = plan.mapping.apply(episode.columns) | source_columns(episode, plan.fields)
        rows = {key: iter(columns[key]) for key in numeric}
        rows |= {camera_key(name): rgb_frames(frames) for name, frames in episode.cameras.items()}
        for step in range(episode.length):
            task = episode.instruction if isinstance(episode.instruction, str) else episode.instruction[step]
            dataset.add_frame({key: next(values) for key, values in rows.items()} | {"task": task})
        dataset.save_episode()
    dataset.finalize()


def _bare(plan: ConversionPlan, out: Path, share: int, shares: int) -> None:
    """Read, decode and encode with our settings: no checks, tables, statistics or container."""
    out.mkdir(parents=True, exist_ok=True)
    codecs = {name: (FrameReader(picture), Encoder(plan.encoding(name))) for name, picture in plan.images.items()}
    with (out / f"{share}.h264").open("wb") as file:
        for episode in episodes(plan, share, shares):
            for name, frames in episode.cameras.items():
                reader, encoder = codecs[name]
                file.writelines(encoder.episode(reader.frames(frames, episode.length)))


def main(kind: str, src: str, out: str, fps: str | None = None) -> None:
    plan, cores = plan_of(Path(src), float(fps) if fps else None), available_cores()
    plan = tuned(plan) if kind == "bare" else plan
    target, extra = (_bare, ()) if kind == "bare" else (_stock, (kind,))
    context = multiprocessing.get_context("fork")
    processes = [context.Process(target=target, args=(plan, Path(out), n, cores, *extra)) for n in range(cores)]
    for process in processes:
        process.start()
    for process in processes:
        process.join()
    sys.exit(any(process.exitcode for process in processes))


if __name__ == "__main__":
    main(*sys.argv[1:])
