"""`examine`: the health of every episode of any LeRobot dataset."""

from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import numpy as np

from lerobot_port import names
from lerobot_port.advice import command, some
from lerobot_port.dataset.cache import cache_folder
from lerobot_port.dataset.described import DescribedDataset, described
from lerobot_port.dataset.reader import Dataset
from lerobot_port.dataset.recognition import camera_features
from lerobot_port.documents import from_json, read_json, to_json
from lerobot_port.episode import Array
from lerobot_port.errors import DocumentError, OutputError, PortError
from lerobot_port.files import PathLike, write_json
from lerobot_port.health.checks import CHECKS
from lerobot_port.health.findings import PROBLEM, Health, HealthFinding, SkippedCheck
from lerobot_port.health.motion import judge_motion
from lerobot_port.health.scan import HealthScan, visible_cameras
from lerobot_port.health.verdicts import (
    HealthVerdict,
    judge_cameras,
    judge_copies,
    judge_files,
    judge_instructions,
    judge_lengths,
)
from lerobot_port.status import Status

_CAMERA_CHECKS = ("frozen_camera", "black_camera", "scene_cut")
_ROUNDS = 20


def examine(
    dataset: Dataset,
    *,
    spec: PathLike | None = None,
    cameras: Collection[str] | None = None,
    workers: int | None = None,
) -> Health:
    """Check every episode, with all its cameras or only `cameras`.

    Nothing is written into the dataset. The result is cached until one of its files changes.
    """
    dataset = with_meaning(dataset, spec)
    key = [_cache_key(dataset, spec), visible_cameras(dataset, cameras)]
    with suppress(OutputError, DocumentError), cache_folder("health", key) as folder:
        if (path := folder / "health.json").is_file():
            return from_json(read_json(path, ""), Health, str(path))
    scan = HealthScan.of(dataset, cameras)
    health = _health(scan, records := scan.run(workers), spec)
    if not records["unreadable"].any():  # A file may be readable the next time.
        with suppress(OutputError), cache_folder("health", key) as folder:
            write_json(folder / "health.json", to_json(health))
    return health


def with_meaning(dataset: Dataset, spec: PathLike | None) -> Dataset:
    """Return the dataset under `spec`, or under the one that recognises it. Any will do that finds the vectors."""
    if spec:
        return described(dataset, spec)
    with suppress(PortError):
        return dataset if dataset.semantics(names.ACTION) else described(dataset)
    return dataset


def _cache_key(dataset: Dataset, spec: PathLike | None) -> object:
    """The remedies name the dataset and the spec, so those are part of it, as are the checks' own files."""
    paths = [path for camera in (None, *dataset.cameras) for path in dataset.files(camera).paths]
    files = [entry and entry.stamp for entry in map(dataset.entry, paths)]
    local = [*(dataset.root / "meta").rglob("*.*"), *Path(__file__).parent.glob("*.py")]
    local += [dataset.root / path for path in paths if dataset.location.local]  # An edit can keep a stamp, not this.
    stamps = [(str(path), path.stat().st_size, path.stat().st_ctime_ns) for path in sorted(local) if path.is_file()]
    meaning = dataset.variant if isinstance(dataset, DescribedDataset) else None
    return [str(dataset), str(spec), meaning, files, stamps]


def _judge(scan: HealthScan, records: Array) -> list[HealthVerdict]:
    """Judge again without the episodes that have a problem, until none is added, so that what is left would pass."""
    sound, kept = np.ones(len(records), bool), dict[tuple[str, str, str], HealthVerdict]()

    def add(verdict: HealthVerdict, among: Array) -> None:
        hits = verdict.hits.reshape(len(records), -1) & among[:, None]
        if hits.any():
            earlier = kept.get(key := (verdict.check, verdict.severity, verdict.detail))
            kept[key] = replace(verdict, hits=hits | earlier.hits if earlier else hits)
            sound[hits.any(axis=1) & (verdict.severity == PROBLEM)] = False

    def settle(among: Array) -> None:
        """Notes are taken only in the first round, which judges every episode."""
        for _ in range(_ROUNDS):
            before = sound.copy()
            for judge in (judge_motion, judge_cameras, judge_instructions, judge_lengths):
                for verdict in judge(scan, records, before):
                    if verdict.severity == PROBLEM or among is everyone:
                        add(verdict, among)
            if (sound == before).all() or not sound.any():
                return
            among = sound.copy()

    everyone = sound.copy()
    for verdict in judge_files(scan, records, sound):
        add(verdict, everyone)
    settle(everyone)
    for verdict in judge_copies(scan, records, sound.copy()):
        add(verdict, everyone)
        if verdict.hits.any():
            settle(sound.copy())
    order = [*CHECKS]
    return sorted(kept.values(), key=lambda verdict: (verdict.severity != PROBLEM, order.index(verdict.check)))


def _health(scan: HealthScan, records: Array, spec: PathLike | None) -> Health:
    with np.errstate(all="ignore"):
        verdicts = _judge(scan, records)
    problems = [verdict for verdict in verdicts if verdict.severity == PROBLEM]
    count = int(np.any([verdict.hits.any(axis=1) for verdict in problems], axis=0).sum())
    remedy = _remedy(scan, problems, count, spec) if problems else ""
    findings = [_finding(scan.dataset, verdict, remedy) for verdict in verdicts]
    total = f"{len(records):,} episode{'s' * (len(records) > 1)}"
    titles = ", ".join(dict.fromkeys(CHECKS[verdict.check].title.lower() for verdict in problems))
    summary = f"{count:,} of {total} {'has' if count == 1 else 'have'} a problem: {titles}."
    summary = summary if count else f"No problem was found in {total}."
    status = Status.FAIL if count else Status.PASS
    return Health(str(status), summary, len(records), count, findings, [*_not_run(scan, records)], remedy)


def _finding(dataset: Dataset, verdict: HealthVerdict, remedy: str) -> HealthFinding:
    hits = verdict.hits
    episodes = np.flatnonzero(hits.any(axis=1))
    named = [str(verdict.subjects[place]) for place in np.flatnonzero(hits.any(axis=0))]
    detail = verdict.detail.replace("{}", some([name.removeprefix(names.CAMERA_PREFIX) for name in named]))
    steps: list[int | None] = [None] * len(episodes)
    if verdict.steps is not None:
        steps = verdict.steps.reshape(len(hits), -1)[episodes, hits[episodes].argmax(axis=1)].tolist()
        detail += f" (episode {dataset.numbers[episodes[0]]}, step {steps[0]})"
    advice = CHECKS[verdict.check].advice
    advice = f"{advice} {remedy}" if verdict.severity == PROBLEM else advice
    numbers = dataset.numbers[episodes].tolist()
    return HealthFinding(verdict.check, verdict.severity, numbers, steps, f"{detail}.", advice)


def _remedy(scan: HealthScan, problems: Sequence[HealthVerdict], count: int, spec: PathLike | None) -> str:
    """Return a command that works on this dataset, even if every episode has a problem."""
    dataset = scan.dataset
    cameras = [key for key in camera_features(dataset) if key not in dataset.absent_cameras]
    if count == len(dataset):
        filmed = [verdict for verdict in problems if verdict.check in _CAMERA_CHECKS]
        others = [verdict.hits.any(axis=1) for verdict in problems if verdict.check not in _CAMERA_CHECKS]
        if np.any(others, axis=0).all():
            return f"No episode is free of problems. To look at them: {command('report', dataset)}."
        spoilt = np.any([verdict.hits for verdict in filmed], axis=0).mean(axis=0)
        limit = min(0.5, spoilt.max())
        cameras = [key for key in cameras if key not in scan.cameras or spoilt[scan.cameras.index(key)] < limit]
    options = ["--spec", str(spec)] if spec else []
    if len(cameras) < len(camera_features(dataset)):
        options += ["--cameras", ",".join(key.removeprefix(names.CAMERA_PREFIX) for key in cameras) or "none"]
    return f"To keep only what is healthy: {command('select', dataset, 'OUT', '--healthy', *options)}."


def _not_run(scan: HealthScan, records: Array) -> Iterator[SkippedCheck]:
    dataset, dimensions, pairing = scan.dataset, scan.dimensions, scan.pairing
    reasons: dict[str, str] = {}
    lacking = "action" if not dimensions.commanded.any() else "state" if dimensions.commanded.all() else ""
    if not len(dimensions):
        reasons = dict.fromkeys(("dead_dimension", "stuck_dimension", "jump"), "The dataset has no action or state.")
    if dimensions.commanded.all():
        reasons["frozen_state"] = "The dataset has no state."
    if not records["effort"].any():
        why = "The episodes are too short." if pairing.arm else "No value of the state is seen to follow a command."
        reasons |= dict.fromkeys(("not_following", "unusual_lag"), f"The dataset has no {lacking}." if lacking else why)
    if not records["gripper_fit"].any():
        why = "The gripper is never worked." if pairing.grippers else "No gripper is both commanded and measured."
        reasons["reversed_gripper"] = why
    elif not all(pair.certain for pair in pairing.grippers):
        reasons["reversed_gripper"] = "No spec says which way the gripper opens, so episodes are only compared."
    if not scan.pauses:
        reasons["idle"] = "No action or state moves."
    if unseen := [key for key in dataset.cameras if key not in scan.cameras and not dataset.features[key].is_depth]:
        why = "has no video files" if dataset.location.local else "is not on this machine"
        listed = ", ".join(key.removeprefix(names.CAMERA_PREFIX) for key in unseen)
        reasons |= dict.fromkeys(_CAMERA_CHECKS, f"The dataset {why} for {listed}.")
    elif not scan.cameras:
        reasons |= dict.fromkeys(_CAMERA_CHECKS, "The dataset has no colour camera.")
    if len(dataset) < 3:
        reasons["odd_length"] = "It needs 3 episodes to compare."
    return (SkippedCheck(check, reasons[check]) for check in CHECKS if check in reasons)
