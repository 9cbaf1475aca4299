"""Judging the records of all episodes at once: their files, images, instructions, lengths and copies."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from lerobot_port.episode import Array
from lerobot_port.health.cameras import STILL_FLOOR
from lerobot_port.health.findings import NOTE, PROBLEM
from lerobot_port.health.matching import Identities, Identity, components, duplicate_pairs
from lerobot_port.health.scan import HealthScan
from lerobot_port.measurements.fingerprints import HEAD


@dataclass(frozen=True, eq=False)
class HealthVerdict:
    check: str
    severity: str
    detail: str  # Its {} stands for the subjects that are hit.
    hits: Array  # bool, of shape (episodes,) or (episodes, subjects)
    subjects: Sequence[object] = ("",)
    steps: Array | None = None  # in the shape of `hits`


def usual(values: Array, among: Array, share: float = 0.5) -> Array:
    """Return a quantile over some episodes, or 0 if there are none."""
    found = np.quantile(values[among].astype(np.float32), share, axis=0) if among.any() else np.zeros(values.shape[1:])
    return np.asarray(found)


def judge_files(scan: HealthScan, records: Array, sound: Array) -> Iterator[HealthVerdict]:
    subjects = ["the rows", *scan.cameras]
    yield HealthVerdict("unreadable", PROBLEM, "Cannot read {}", records["unreadable"], subjects)
    yield HealthVerdict("not_finite", PROBLEM, "The action or state is not finite", records["not_finite"])


def judge_cameras(scan: HealthScan, records: Array, sound: Array) -> Iterator[HealthVerdict]:
    cameras, lengths = scan.cameras, scan.dataset.lengths[:, None]
    black, still, cut, cut_at = (records[key] for key in ("black", "still", "cut", "cut_at"))
    yield HealthVerdict("black_camera", PROBLEM, "{} is black", black > 0.06, cameras, records["black_at"])
    absent = ~records["seen"] & ~records["unreadable"][:, 1:] & records["fingerprint"][:, :1].astype(bool)
    yield HealthVerdict("black_camera", NOTE, "{} is marked as absent, so training can mask it", absent, cameras)
    # A camera on an arm that waits for the other, or one that the robot often leaves, is still in most episodes.
    travel = records["travel"] @ scan.dimensions.seen_by("")
    still = still * (travel >= 0.2 * usual(travel, sound))[:, None]
    habitual = usual(still, sound, 0.4) * (len(records) > 2)
    frozen = (still > 0.95) | (still > np.where(records["stalled"], STILL_FLOOR, 0.5) + 2 * habitual)
    detail = "{} shows one image while the robot moves"
    yield HealthVerdict("frozen_camera", PROBLEM, detail, frozen, cameras, records["still_at"])
    yield HealthVerdict("frozen_camera", NOTE, detail, ~frozen & (still > 0.2), cameras, records["still_at"])
    inside = (cut_at > 1) & (cut_at < lengths - 1)
    sure = inside & ((cut > 0.18) | (np.count_nonzero(cut, axis=1) > 1)[:, None] & (cut > 0))
    yield HealthVerdict("scene_cut", PROBLEM, "{} cuts to another scene", sure, cameras, cut_at)
    yield HealthVerdict("scene_cut", NOTE, "{} changes abruptly", inside & ~sure & (cut > 0), cameras, cut_at)
    detail = "The first or last frame of {} is of another scene"
    yield HealthVerdict("scene_cut", NOTE, detail, ~inside & (cut > 0.3), cameras, cut_at)


def judge_instructions(scan: HealthScan, records: Array, sound: Array) -> Iterator[HealthVerdict]:
    """A dataset with no instruction at all suits a policy without language, and dropping episodes would not help."""
    read = records["fingerprint"][:, 0] > 0
    severity = PROBLEM if (read & ~records["blank"] & ~records["junk"]).any() else NOTE
    yield HealthVerdict("blank_instruction", severity, "The instruction is blank", records["blank"])
    tasks = np.unique(records["task"][records["junk"]])
    texts = [repr(scan.dataset.tasks[task][:30]) for task in tasks[:3]] + ["others"] * (len(tasks) > 3)
    hits = records["junk"][:, None] & (
        np.searchsorted(tasks, records["task"]).clip(max=3)[:, None] == range(len(texts))
    )
    yield HealthVerdict("junk_instruction", severity, "The instruction is {}", hits, texts)


def judge_lengths(scan: HealthScan, records: Array, sound: Array) -> Iterator[HealthVerdict]:
    """An episode is compared with those of its own task where there are enough, and else with all."""
    lengths = np.log(np.maximum(scan.dataset.lengths, 0.5))
    expected = np.full(len(lengths), usual(lengths, sound))
    order = np.argsort(records["task"], kind="stable")
    for own in np.split(order, np.flatnonzero(np.diff(records["task"][order])) + 1):
        if len(own) >= 5 and sound[own].sum() >= 5:
            expected[own] = np.median(lengths[own[sound[own]]])
    excess = (lengths - expected) * (sound.sum() >= 3)
    odd = np.abs(excess) > 8 * usual(np.abs(excess), sound, 0.25)  # That is about 2.5 standard deviations.
    short, long = odd & (excess < np.log(0.4)) | (scan.dataset.lengths == 0), odd & (excess > np.log(3.5))
    yield HealthVerdict("odd_length", PROBLEM, "The episode is under 0.4 times the usual length", short)
    yield HealthVerdict("odd_length", PROBLEM, "The episode is over 3.5 times the usual length", long)
    noted = (
        (odd & (np.abs(excess) > np.log(1.8)) | (np.abs(excess) > np.log(3)) | (scan.dataset.lengths < 3))
        & ~short
        & ~long
    )
    yield HealthVerdict("odd_length", NOTE, "The episode is unusually short or long", noted)


def judge_copies(scan: HealthScan, records: Array, sound: Array) -> Iterator[HealthVerdict]:
    """Of each set of copies, the longest that has no other problem stays."""
    prints = [[row.tobytes()] if row[0] else [] for row in records["fingerprint"]]
    identities = Identities.of(map(Identity, prints))
    pairs = duplicate_pairs(identities)
    heads = np.ascontiguousarray(records["fingerprint"][:, : HEAD.itemsize]).view(HEAD)[:, 0]
    # Episodes in which nothing moves are equal without being copies.
    equal = pairs["content"][heads["sketch"][pairs["content"][:, 0]].any(axis=1)]
    lengths = scan.dataset.lengths
    linked = [equal, pairs["trajectory"], pairs["pictures"], _nearly_equal(heads, lengths)]
    labels = components(len(records), linked)
    order = np.lexsort((-lengths, ~sound))
    copies = np.ones(len(records), bool)
    copies[order[np.unique(labels[order], return_index=True)[1]]] = False
    yield HealthVerdict("duplicate", PROBLEM, "The episode is a copy of another, which is kept", copies)


def _nearly_equal(heads: Array, lengths: Array) -> Array:
    """Pair the episodes of one length whose states differ by no more than rounding or a little noise."""
    order = np.lexsort((heads["outline"][:, 4], lengths))
    a, b = (np.concatenate(each) for each in zip(*((order[:-gap], order[gap:]) for gap in (1, 2, 3)), strict=True))
    apart = np.abs(heads["outline"][a] - heads["outline"][b]).max(axis=1)
    return np.asarray(np.stack([a, b], axis=1)[(lengths[a] == lengths[b]) & (apart < 0.01 * heads["spread"][a])])
