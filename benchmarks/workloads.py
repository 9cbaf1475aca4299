"""Sources to time, assembled from real footage in the real formats. Apart from EgoDex, the episodes are synthetic."""

import io
import json
import shutil
from collections.abc import Callable, Sequence
from functools import partial
from itertools import cycle, islice
from pathlib import Path

import av
import numpy as np
from PIL import Image

from benchmarks import droid_rlds as droid
from lerobot_port.converters.bridge import rlds_synthetic as bridge
from lerobot_port.converters.droid import synthetic as raw_droid
from lerobot_port.converters.oxe.writing import describe, image, tensor, text, write_rlds
from lerobot_port.converters.sketches import mp4

_KINEMATICS = {"observation": "observation.state", "action_dict": "action"}


def _footage(path: Path, size: tuple[int, int] | None = None) -> list[Image.Image]:
    with av.open(str(path)) as container:
        frames = [frame.to_image() for frame in container.decode(video=0)]
    return [frame.resize(size, Image.Resampling.LANCZOS) for frame in frames] if size else frames


def raw_bridge_films(samples: Path) -> list[list[Image.Image]]:
    folders = sorted(samples.glob("bridge-raw/raw/*/traj*/images0"))
    paths = [sorted(folder.glob("*.jpg"), key=lambda path: int(path.stem[3:])) for folder in folders]
    return [[Image.open(path).convert("RGB") for path in film] for film in paths]


def image_files(frames: Sequence[Image.Image], kind: str = "JPEG") -> list[bytes]:
    files = []
    for frame in frames:
        frame.save(file := io.BytesIO(), kind, quality=95)  # TFDS's quality
        files.append(file.getvalue())
    return files


def _window(items: Sequence, start: int, length: int) -> list:
    """Played forwards and backwards, so that there is no cut and no frame follows itself."""
    return list(islice(cycle([*items, *items[-2:0:-1]]), start, start + length))


def _droid(samples: Path, out: Path, scale: int, shards: int = 8) -> None:
    films = {camera: image_files(_footage(samples / "footage/droid" / f"{camera}.mp4")) for camera in droid.CAMERAS}
    motions = [json.loads(path.read_bytes()) for path in sorted(samples.glob("droid-kinematics/*.json"))]
    episodes = []
    for number, motion in zip(range(32 * scale), cycle(motions)):
        columns = {
            f"{group}/{name}_position": np.array(motion[f"{prefix}.{name}_position"])
            for group, prefix in _KINEMATICS.items()
            for name in ("cartesian", "joint", "gripper")
        }
        images = {camera: _window(film, 37 * number, motion["raw_length"]) for camera, film in films.items()}
        episodes.append(droid.droid_episode(images, columns, f"task {number % 9}"))
    write_rlds(out, "droid", droid.droid_features(), {"train": episodes}, shards=shards)


def _bridge(samples: Path, out: Path, scale: int, count: int = 160, size: int = 256, length: int = 0) -> None:
    clips = [image_files(_footage(path, (size, size))) for path in sorted(samples.glob("footage/bridge/*.mp4"))]
    black, rng = image_files([Image.new("RGB", (size, size))]), np.random.default_rng(0)
    episodes = []
    for number in range(count * scale):
        steps = length or 26 + number % 20
        images = {
            camera: _window(clips[(number + place) % len(clips)], number % 7, steps)
            if place < (3 if number % 3 == 0 else 1)
            else black * steps
            for place, camera in enumerate(bridge.CAMERAS)
        }
        action = rng.normal(0, 0.01, (steps, 7))
        episodes.append(bridge.bridge_episode(images, action.cumsum(0), action, f"task {number % 40}", number=number))
    write_rlds(out, "bridge_dataset", bridge.bridge_features(size), {"train": episodes}, shards=8)


def _egodex(samples: Path, out: Path, scale: int) -> None:
    for copy in range(2 * scale):
        for video in sorted(samples.glob("egodex/test/*/*.mp4")):
            (task := out / "test" / video.parent.name).mkdir(parents=True, exist_ok=True)
            for suffix in (".mp4", ".hdf5"):
                shutil.copyfile(video.with_suffix(suffix), task / f"{copy}{suffix}")


def _raw_bridge(samples: Path, out: Path, scale: int) -> None:
    for number, folder in zip(range(8 * scale), cycle(sorted(samples.glob("bridge-raw/raw/*/traj*")))):
        for file in (path for path in folder.rglob("*") if path.is_file()):
            (copy := out / f"raw/traj_group0/traj{number}" / file.relative_to(folder)).parent.mkdir(0o755, True, True)
            shutil.copyfile(file, copy)


def _png(samples: Path, out: Path, scale: int) -> None:
    films = [image_files([frame.resize((320, 256)) for frame in film], "PNG") for film in raw_bridge_films(samples)]
    features = {"steps/observation/image": image(256, 320, encoding="png"), "steps/action": tensor("float32", 7)}
    episodes = [
        {
            "steps/observation/image": _window(films[number % len(films)], 11 * number, 43),
            "steps/action": np.random.default_rng(number).normal(size=(43, 7)),
            "steps/language_instruction": ["task"] * 43,
        }
        for number in range(48 * scale)
    ]
    write_rlds(out, "png", describe(features | {"steps/language_instruction": text()}), {"train": episodes}, shards=4)


def _raw_droid(samples: Path, out: Path, scale: int) -> None:
    """The footage is 320 x 180, so these pictures are enlarged, and smoother than real ones."""
    footage = sorted(samples.glob("footage/droid/*.mp4"))
    films = {place: _footage(path) for place, path in zip(("ext1", "ext2", "wrist"), footage, strict=True)}
    for number in range(4 * scale):
        videos = {
            place: mp4((np.asarray(frame.resize((1280, 720))) for frame in _window(film, 100 * number, 99)), 60)
            for place, film in films.items()
        }
        raw_droid.write_episode(out, number, raw_droid.trajectory(raw_droid.reaching(number, 100)), videos)


WORKLOADS: dict[str, Callable[[Path, Path, int], None]] = {
    "droid": _droid,
    "bridge": _bridge,
    "egodex": _egodex,
    "raw-bridge-480p": _raw_bridge,
    "png-320x256": _png,
    "raw-droid-720p": _raw_droid,
    "small-64x64": partial(_bridge, size=64),
    "small-96x96": partial(_bridge, count=200, size=96),
    "one-shard": partial(_droid, shards=1),
    "tiny-episodes": partial(_bridge, count=4000, size=64, length=5),
}
FPS = {"png-320x256": 3}


def build(name: str, samples: Path, folder: Path, scale: int = 1) -> Path:
    """The workload's folder, made if it is not there yet. `scale` multiplies its episodes."""
    out = folder / f"{name}-x{scale}"
    if not out.exists():
        draft = out.with_suffix(".draft")
        shutil.rmtree(draft, ignore_errors=True)
        WORKLOADS[name](samples, draft, scale)
        draft.rename(out)
    return out
