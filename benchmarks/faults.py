"""Recordings held in memory, the faults that can be planted in them, and writing them as a LeRobot v2.1 dataset.

Each fault takes a recording, its dataset and a random generator, and returns the damaged recording. Its strength and
position are drawn at random, but always where the robot moves: a still joint that is stuck is no different.
"""

import io
import json
from dataclasses import dataclass, field, replace
from functools import cached_property

import av
import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

JUNK = ["asdf", "test", "N/A", "???", "xxxxx", "12345", "TODO", "task 1", "sdkjfhskjdf", ".", "qwerty 123", "none"]


@dataclass(frozen=True, eq=False)
class Film:
    frames: np.ndarray  # (steps, height, width, 3)
    fps: int

    @cached_property
    def mp4(self):
        """Encode it as LeRobot does, with a keyframe every other frame and a CRF of 30, but in the quicker H.264."""
        with av.open(file := io.BytesIO(), "w", format="mp4") as container:
            options = {"g": "2", "crf": "30", "preset": "veryfast", "threads": "1"}
            stream = container.add_stream("libx264", self.fps, options=options)
            stream.height, stream.width = self.frames.shape[1:3]
            for frame in self.frames:
                container.mux(stream.encode(av.VideoFrame.from_ndarray(frame, "rgb24")))
            container.mux(stream.encode())
        return file.getvalue()


@dataclass(frozen=True, eq=False)
class Take:
    action: np.ndarray
    state: np.ndarray
    task: str
    films: dict = field(default_factory=dict)

    def __len__(self):
        return len(self.action)

    def rows(self, steps):
        films = {key: replace(film, frames=film.frames[steps]) for key, film in self.films.items()}
        return Take(self.action[steps], self.state[steps], self.task, films)

    def changed(self, key, where, values):
        rows = getattr(self, key).copy()
        rows[where] = values
        return replace(self, **{key: rows})


@dataclass(frozen=True, eq=False)
class Takes:
    """A dataset. `arm` are the places of the arm's values in both vectors, and `gripper` is that of its command."""

    takes: list
    fps: int
    arm: list
    gripper: int | None = None
    rates: bool = False  # The arm's commands are changes or speeds.
    info: dict = field(default_factory=dict)  # It is kept of the original's, so that its meaning is recognised.

    def write(self, root):
        first, tasks, start = self.takes[0], list(dict.fromkeys(take.task for take in self.takes)), 0
        declared = self.info.get("features", {})
        features = {
            key: {"dtype": "float32", "shape": [rows.shape[1]], "names": declared.get(key, {}).get("names")}
            for key, rows in (("action", first.action), ("observation.state", first.state))
        }
        features |= {key: own for key, own in declared.items() if own["dtype"] == "video"}
        for key, film in first.films.items():
            features[key] = {"dtype": "video", "shape": film.frames.shape[1:], "names": ["height", "width", "channels"]}
        for key in ("timestamp", "frame_index", "episode_index", "index", "task_index"):
            features[key] = {"dtype": "float32" if key == "timestamp" else "int64", "shape": [1], "names": None}
        info = self.info | {
            "codebase_version": "v2.1",
            "fps": self.fps,
            "total_episodes": len(self.takes),
            "total_frames": sum(map(len, self.takes)),
            "total_tasks": len(tasks),
            "chunks_size": 1000,
            "splits": {"train": f"0:{len(self.takes)}"},
            "data_path": "data/chunk-{episode_chunk:03d}/episode_{episode_index:06d}.parquet",
            "video_path": "videos/chunk-{episode_chunk:03d}/{video_key}/episode_{episode_index:06d}.mp4",
            "features": features,
        }
        episodes = [{"episode_index": n, "tasks": [t.task], "length": len(t)} for n, t in enumerate(self.takes)]
        files = {
            "meta/info.json": json.dumps(info),
            "meta/episodes.jsonl": "\n".join(map(json.dumps, episodes)),
            "meta/tasks.jsonl": "\n".join(json.dumps({"task_index": n, "task": t}) for n, t in enumerate(tasks)),
        }
        files = {path: text.encode() for path, text in files.items()}
        for number, take in enumerate(self.takes):
            steps, place = np.arange(len(take)), {"episode_chunk": number // 1000, "episode_index": number}
            vectors = {"action": take.action, "observation.state": take.state}
            columns = {
                key: pa.FixedSizeListArray.from_arrays(rows.astype("f4").ravel(), rows.shape[1])
                for key, rows in vectors.items()
            }
            columns |= {"timestamp": (steps / self.fps).astype("f4"), "frame_index": steps, "index": start + steps}
            columns |= {"episode_index": 0 * steps + number, "task_index": 0 * steps + tasks.index(take.task)}
            pq.write_table(pa.table(columns), table := io.BytesIO())
            files[info["data_path"].format(**place)] = table.getvalue()
            files |= {info["video_path"].format(video_key=key, **place): film.mp4 for key, film in take.films.items()}
            start += len(take)
        for path, content in files.items():
            (root / path).parent.mkdir(parents=True, exist_ok=True)
            (root / path).write_bytes(content)
        return root


def _moving(take, takes, random):
    """Draw one of the arm's values that travels at least a third as far as any. An angle that wraps is left out."""
    steps = np.abs(np.diff(take.state[1:, takes.arm], axis=0)).max(axis=0)
    travel = np.ptp(take.state[1:, takes.arm], axis=0) * ((steps < 5.5) | (steps > 6.3) | (steps.max() > 6.3))
    return int(random.choice(np.array(takes.arm)[travel >= travel.max() / 3]))


def _stretch(take, places, random, least=0.25):
    """Draw a stretch that holds from `least` to all of these values' motion. Half of them last to the end."""
    done = np.cumsum(np.abs(np.diff(take.state[1:, places], axis=0)).reshape(len(take) - 2, -1).sum(axis=1))
    share = random.uniform(least, 1)
    first = 1 - share if random.random() < 0.5 else random.uniform(0, 1 - share)
    start, stop = np.searchsorted(done, np.array([first, first + share]) * done[-1]).tolist()
    return slice(start, len(take) if first + share > 0.999 else stop + 2)


def _inside(take, random):
    return int(random.uniform(0.15, 0.85) * len(take))


def _other(take, takes, random):
    return random.choice(np.array([other for other in takes.takes if other is not take] + [None], object)[:-1])


def zero_commands(take, takes, random):
    return take.changed("action", np.s_[:, [n for n in range(take.action.shape[1]) if n != takes.gripper]], 0)


def dead_dimension(take, takes, random):
    return take.changed(str(random.choice(["action", "state"])), np.s_[:, _moving(take, takes, random)], 0)


def stuck_dimension(take, takes, random):
    key, place = "state" if takes.rates or random.random() < 0.5 else "action", _moving(take, takes, random)
    steps = _stretch(take, [place], random, 0.4)
    return take.changed(key, np.s_[steps, place], getattr(take, key)[steps.start, place])


def frozen_state(take, takes, random):
    steps = _stretch(take, takes.arm, random)
    return take.changed("state", steps, take.state[steps.start])


def jump(take, takes, random):
    """Add a spike or a lasting shift of 0.5 to 3 times a value's range. A speed gets a spike of 3 to 10 times."""
    key, place, step = str(random.choice(["action", "state"])), _moving(take, takes, random), _inside(take, random)
    rows, speed = getattr(take, key), key == "action" and takes.rates
    where = np.s_[step : step + 1 if speed or random.random() < 0.5 else None, place]
    size = random.uniform(*((3, 10) if speed else (0.5, 3))) * np.ptp(rows[:, place]) * random.choice([-1, 1])
    return take.changed(key, where, rows[where] + size)


def not_following(take, takes, random):
    """Give it another episode's commands, its own in reverse order, or its own mirrored about their mean."""
    kind, arm = random.integers(len(takes.takes) == 1, 3), take.action[:, takes.arm]
    if kind == 0:
        other = _other(take, takes, random).action[:, takes.arm]
        commands = other[np.minimum(np.arange(len(take)), len(other) - 1)]
    else:
        commands = arm[::-1] if kind == 1 else -arm if takes.rates else 2 * arm.mean(axis=0) - arm
    return take.changed("action", np.s_[:, takes.arm], commands)


def unusual_lag(take, takes, random):
    """Shift the actions either way by 0.2 to 0.8 s, and by at least 3 steps."""
    shift = max(3, round(random.uniform(0.2, 0.8) * takes.fps)) * random.choice([-1, 1])
    return replace(take, action=take.action[np.clip(np.arange(len(take)) + shift, 0, len(take) - 1)])


def reversed_gripper(take, takes, random):
    commands = np.concatenate([other.action[:, takes.gripper] for other in takes.takes])
    return take.changed(
        "action", np.s_[:, takes.gripper], commands.min() + commands.max() - take.action[:, takes.gripper]
    )


def idle(take, takes, random):
    """Stand still for 0.5 to 1.5 times the episode's length, at its start, middle or end, with a sensor's noise."""
    step, count = random.choice([0, _inside(take, random), len(take) - 1]), int(random.uniform(0.5, 1.5) * len(take))
    take = take.rows(np.sort(np.append(np.arange(len(take)), np.full(count, step))))
    pause = slice(step, step + count)
    noise = random.normal(0, 2e-4, take.state[pause].shape) * np.ptp(take.state, axis=0) * random.integers(2)
    take = take.changed("state", pause, take.state[pause] + noise)
    return take.changed("action", np.s_[pause, takes.arm], 0) if takes.rates else take


def _refilmed(take, keys, steps, frames_of):
    films = {key: replace(take.films[key], frames=take.films[key].frames.copy()) for key in keys}
    for key, film in films.items():
        film.frames[steps] = frames_of(key, film.frames[steps])
    return replace(take, films=take.films | films)


def frozen_camera(take, takes, random):
    return _refilmed(take, [random.choice([*take.films])], _stretch(take, takes.arm, random), lambda _, own: own[0])


def black_camera(take, takes, random):
    key, steps, level = random.choice([*take.films]), _stretch(take, takes.arm, random), random.choice([1, 8])
    return _refilmed(take, [key], steps, lambda _, own: random.integers(0, level, own.shape))


def scene_cut(take, takes, random):
    """From some step on, one camera or all show another episode, which is in the same room."""
    other, keys = _other(take, takes, random), [*take.films][: random.choice([1, len(take.films)])]
    shown = np.arange(len(take)).clip(max=len(other) - 1)
    return _refilmed(
        take, keys, slice(_inside(take, random), None), lambda k, own: other.films[k].frames[shown[: len(own)]]
    )


def blank_instruction(take, takes, random):
    return replace(take, task=str(random.choice(["", " "])))


def junk_instruction(take, takes, random):
    return replace(take, task=str(random.choice(JUNK)))


def odd_length(take, takes, random):
    """Keep its first 5% to 30%, or play it back and forth for 4 to 6 times as long."""
    if random.random() < 0.7:
        return take.rows(np.arange(max(2, int(random.uniform(0.05, 0.3) * len(take)))))
    turns = np.arange(int(random.uniform(4, 6) * len(take))) % (2 * len(take) - 2)
    longer = take.rows(np.minimum(turns, 2 * len(take) - 2 - turns))
    back = np.ix_(turns >= len(take), takes.arm)
    return longer.changed("action", back, -longer.action[back]) if takes.rates else longer


def duplicate(take, takes, random):
    """Return a copy to add: exact, trimmed by a tenth at each end, or with a little noise."""
    kind = random.integers(3)
    if kind == 2:
        noisy = (rows + random.normal(0, 1e-4, rows.shape) * np.ptp(rows, axis=0) for rows in (take.action, take.state))
        return Take(*noisy, take.task, take.films)
    return take.rows(np.arange(len(take) // 10, len(take) - len(take) // 10)) if kind else replace(take)


FAULTS = [
    *(zero_commands, dead_dimension, stuck_dimension, frozen_state, jump, not_following, unusual_lag, reversed_gripper),
    *(idle, frozen_camera, black_camera, scene_cut, blank_instruction, junk_instruction, odd_length, duplicate),
]


def can_plant(fault, takes):
    """Whether the dataset has what the fault damages, and the episodes to compare with that it needs."""
    first, count = takes.takes[0], len(takes.takes)
    needs = {
        reversed_gripper: takes.gripper is not None,
        frozen_camera: first.films,
        black_camera: first.films,
        scene_cut: first.films and count > 1,
        blank_instruction: first.task,
        odd_length: count > 3,
    }
    return bool(needs.get(fault, True))


def planted(takes, fault, episodes, random):
    """Return the dataset with the fault in these episodes, and for each fault the episodes that show it."""
    damaged = {number: fault(takes.takes[number], takes, random) for number in episodes}
    if fault is duplicate:
        added = replace(takes, takes=[*takes.takes, *damaged.values()])
        return added, [{number, len(takes.takes) + n} for n, number in enumerate(damaged)]
    changed = replace(takes, takes=[damaged.get(number, take) for number, take in enumerate(takes.takes)])
    return changed, [{number} for number in damaged]
