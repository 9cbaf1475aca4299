"""Building a sample from an episode's rows and video, for random access and streaming."""

import random
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch

from lerobot_port.dataset import language
from lerobot_port.dataset.images import has_one_channel
from lerobot_port.dataset.scores import score_columns
from lerobot_port.episode import Array
from lerobot_port.names import ACTION, validity_column
from lerobot_port.training.batches import BatchImages, Sample
from lerobot_port.training.images import table_frames, video_frames
from lerobot_port.training.normalizer import Normalizer
from lerobot_port.training.plan import LoadedCamera, LoadPlan
from lerobot_port.training.views import TOKENS
from lerobot_port.video.packets import Footage

_HERE = np.zeros(1, np.int64)
Transform = Callable[[torch.Tensor], torch.Tensor]


@dataclass(frozen=True, eq=False, slots=True)
class _Shot:
    """What one camera shows in one sample. With neither footage nor cells, it is black."""

    camera: LoadedCamera
    steps: Array
    timed: bool  # The result has an axis of time.
    footage: Footage | None = None
    cells: Any = None  # of a table


@dataclass(frozen=True, eq=False, slots=True)
class BegunSample:
    """A sample that lacks only its images. Those of a remote dataset are on their way."""

    assembler: "Assembler"
    sample: Sample
    shots: dict[str, _Shot]

    def finish(self, images: BatchImages | None = None) -> Sample:
        for key, shot in self.shots.items():
            self.sample[key] = self.assembler.images(key, shot, images or BatchImages(1))
        self.assembler.plan.view.finish(self.sample, list(self.shots))
        return self.sample


class Assembler:
    def __init__(
        self, plan: LoadPlan, normalizer: Normalizer | None, image_transforms: Transform | None, return_uint8: bool
    ) -> None:
        self.plan = plan
        self.normalizer = normalizer
        self._transform = image_transforms
        self._uint8 = return_uint8
        self._videos = plan.videos
        stored = {key: plan.dataset.features[each.stored] for key, each in plan.cameras.items() if each.stored}
        self._depth = {key for key, feature in stored.items() if has_one_channel(feature)}
        # A renamed camera may be mixed with another source's video, so it is shaped as video is.
        self._tabled = {each.stored for each in plan.read_cameras if not each.masked} - self._videos
        self._language = [key for key in language.COLUMNS if key in plan.features]
        self._scores = score_columns(plan.dataset, plan.scores)
        self._tasks = plan.dataset.tasks
        self.is_random = plan.is_random
        self._embodiments = plan.embodiments if plan.window.embodiment else None

    def begin(
        self,
        episode: int,
        step: int,
        start: int,
        columns: Mapping[str, Any],
        footage: Callable[[str, Array], Footage],
        draw: int = 0,
    ) -> BegunSample:
        """The episode begins at row `start` of `columns`. `footage` takes the dataset's camera key and the steps.

        A random camera or wording follows from the row and `draw` alone, so that a run resumes exactly.
        """
        chance = random.Random(f"{draw} {episode} {step}") if self.is_random else None
        plan, row = self.plan, start + step
        stop = start + int(plan.dataset.lengths[episode])
        values: dict[str, Any] = {}
        windows = {}
        for key, offsets in plan.window.offsets.items():
            wanted = row + offsets
            windows[key] = np.minimum(np.maximum(wanted, start), stop - 1)
            values[f"{key}_is_pad"] = windows[key] != wanted
        shots = {}
        for key, camera in plan.cameras.items():
            rows = windows.get(key, row + _HERE)
            if chance and camera.others:
                filming = [each for each in (camera, *camera.others) if _is_live(each, columns, rows)]
                camera = chance.choice(filming or [camera])
            # LeRobot drops the time axis of a one-frame window of video too.
            steps, timed = rows - start, len(rows) > 1 or (key in windows and camera.stored in self._tabled)
            if not (live := _is_live(camera, columns, rows)):
                shots[key] = _Shot(camera, steps, timed)
            elif (stored := str(camera.stored)) in self._videos:
                shots[key] = _Shot(camera, steps, timed, footage(stored, steps))
            else:
                shots[key] = _Shot(camera, steps, timed, cells=columns[stored][rows])
            if camera.masked:
                values[validity_column(key)] = live
        for key in plan.features:
            if key not in values:
                values[key] = columns[key][windows.get(key, row)]
        if plan.actions and plan.valid_only:
            self._real_actions(values, columns, row, windows.get(ACTION), stop)
        if self.normalizer:
            if plan.window.tokens:
                values[TOKENS] = self.normalizer.tokens.encode(values[ACTION])
            for key in self.normalizer.ranges.keys() & values.keys():
                values[key] = self.normalizer.normalize(values[key], key).astype(np.float32)
        sample = Sample({key: _tensor(value) for key, value in values.items()})
        for key in self._language:
            sample[key] = list(map(language.loaded, sample[key])) if key in windows else language.loaded(sample[key])
        for key, scores in self._scores.items():
            sample[key] = _tensor(scores[plan.dataset.starts[episode] + step])
        sample["task"] = self._tasks[columns["task_index"][row]]
        if chance and plan.wordings:
            sample["task"] = chance.choice(plan.wordings.choices(episode, sample["task"]))
        if self._embodiments:
            names, numbers = self._embodiments
            sample["embodiment"], sample["embodiment_id"] = names[numbers[episode]], torch.tensor(int(numbers[episode]))
        return BegunSample(self, sample, shots)

    def images(self, key: str, shot: _Shot, batch: BatchImages) -> torch.Tensor:
        """Decode one camera, straight into the batch unless a transform follows."""
        camera, is_depth = shot.camera, key in self._depth
        shape = (len(shot.steps), 1 if is_depth else 3, *camera.size)
        dtype = np.uint8 if self._uint8 and not is_depth else np.float32
        transform = None if is_depth else self._transform
        out = np.empty(shape, dtype) if transform else batch.place(key, shape, dtype)
        if shot.footage:
            direct = out if dtype is np.uint8 else None
            stored, size = str(camera.stored), camera.size
            frames = video_frames(self.plan, stored, shot.footage, shot.steps, size, camera.fit, direct)
        elif shot.cells is not None:
            frames = table_frames(self.plan, str(camera.stored), shot.cells, camera.size, camera.fit)
        else:
            frames = np.zeros((), np.uint8)
        if not self._uint8 and not is_depth:
            np.divide(frames, np.float32(255), out=out)
        elif frames is not out:
            out[...] = frames
        images = torch.from_numpy(out if shot.timed else out[0])
        return transform(images) if transform else images

    def _real_actions(
        self, values: dict[str, Any], columns: Mapping[str, Any], row: int, rows: Array | None, stop: int
    ) -> None:
        """An invalid action becomes padding, and repeats the real one before it, as padding does in LeRobot."""
        reader = self.plan.actions
        assert reader
        if rows is None:
            values[ACTION] = reader.read(columns, row, row + _HERE, stop)[0]
            return
        real = reader.real(columns, rows, stop)
        if not real.all():
            values[f"{ACTION}_is_pad"] |= ~real
            latest = np.maximum.accumulate(np.where(real, np.arange(len(rows)), -1))
            rows = np.where(latest < 0, row, rows[latest])
        values[ACTION] = reader.read(columns, row, rows, stop)


def _is_live(camera: LoadedCamera, columns: Mapping[str, Any], rows: Array) -> bool:
    return camera.stored is not None and (camera.validity is None or bool(columns[camera.validity][rows].any()))


def _tensor(value: Any) -> Any:
    """Give integers as int64 and strings as they are, as LeRobot does."""
    array = np.asarray(value)
    if array.dtype.kind in "OU":
        return array.tolist()
    return torch.from_numpy(np.array(array, np.int64 if array.dtype.kind in "iu" else None))
