"""Joining the published side files to episodes of the raw or the RLDS release.

Episodes are matched by lab and start time. One is flagged if a file does not cover it, if another shares its lab and
second, or if its ranges run past its end. An episode without a metadata file matches nothing.
"""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np

from lerobot_port.source import Array, Calibration, Episode, Field, OptionError

from .fields import CAMERAS, RECORDED_SIZE
from .side_files import Kind, SideFile

KEEP = "joined/keep"


def _calibration(kind: Kind, cameras: Collection[str], *shape: int) -> dict[str, Field]:
    return {f"joined/{kind}/{camera}": Field("float64", shape, optional=f"{kind}_{camera}") for camera in cameras}


_FIELDS = {
    Kind.KEEP_RANGES: {KEEP: Field("bool", optional="keep_ranges")},
    Kind.CAM2BASE: _calibration(Kind.CAM2BASE, ("ext1", "ext2"), 6),
    Kind.CAM2CAM: _calibration(Kind.CAM2CAM, ("left_cam", "right_cam"), 4, 4),
    Kind.INTRINSICS: _calibration(Kind.INTRINSICS, CAMERAS, 3, 3),
}
_RULES = {
    Kind.LANGUAGE: "The first wording is the task. The others, and any that the episode had, are kept beside it.",
    Kind.KEEP_RANGES: f"{KEEP} is true within the ranges. No step is dropped; actions outside them are marked invalid.",
    Kind.CAM2BASE: "The authors' later calibration: the camera's pose in the base frame, in m and extrinsic xyz rad.",
    Kind.CAM2CAM: "The exterior cameras' poses in a frame of their own, under the file's names for them.",
    Kind.INTRINSICS: "Pinhole matrices in pixels of the recording's own size, not of a resized copy.",
    Kind.SERIALS: "Says which serial number each camera has.",
    Kind.PATHS: "Says which path each episode id has.",
}


@dataclass(frozen=True)
class Joins:
    """The files given to --join. Where two of one kind cover an episode, the later one wins."""

    files: tuple[tuple[Kind, SideFile], ...] = ()

    @classmethod
    def of(cls, paths: Sequence[Path], *, knows_serials: bool = False) -> "Joins":
        """Open the side files. Set `knows_serials` if `apply` will get each episode's cameras, as from raw data."""
        joins = cls(tuple((file.kind, file) for file in map(SideFile.at, paths)))
        kinds = {kind for kind, _ in joins.files}
        if kinds & {Kind.CAM2BASE, Kind.INTRINSICS} and not knows_serials and Kind.SERIALS not in kinds:
            raise OptionError(
                "The calibration files name cameras by serial number, which the RLDS release does not record.",
                "Also pass --join camera_serials.json, which is published beside them.",
            )
        return joins

    @property
    def fields(self) -> dict[str, Field]:
        return {name: field for kind, _ in self.files for name, field in _FIELDS.get(kind, {}).items()}

    @property
    def rules(self) -> dict[str, str]:
        return {
            f"join_{number}_{kind}": f"From the file with sha256 {file.sha256}. {_RULES[kind]}"
            for number, (kind, file) in enumerate(self.files, 1)
        }

    def calibrations(self, recorded: str = "") -> dict[str, Calibration]:
        """Return each camera's calibration. `recorded` is the pattern of the release's own field, which comes first."""
        joined = f"joined/{Kind.INTRINSICS}/{{place}}" if any(kind is Kind.INTRINSICS for kind, _ in self.files) else ""
        patterns = [pattern for pattern in (recorded, joined) if pattern]
        return {
            camera: Calibration(tuple(pattern.format(place=place) for pattern in patterns), RECORDED_SIZE)
            for place, camera in CAMERAS.items()
            if patterns
        }

    def apply(self, episode: Episode, fields: Collection[str], serials: Mapping[str, str] | None = None) -> Episode:
        """Add what the files say of the episode, or flag it `no_joined_<kind>`. `serials` are by camera place."""
        if not self.files:
            return episode
        found = self._entries(episode.capture) if episode.capture else {}
        columns: dict[str, Array] = {}
        if texts := found.get(Kind.LANGUAGE):
            own = [episode.instruction] if isinstance(episode.instruction, str) else episode.instruction
            task, *others = dict.fromkeys(filter(None, [*texts, *own, *episode.alternatives]))
            episode = replace(episode, instruction=task, alternatives=others)
        if any(steps.stop > episode.length for steps in found.get(Kind.KEEP_RANGES, ())):
            del found[Kind.KEEP_RANGES]  # made for another cut of the recording
        if Kind.KEEP_RANGES in found:
            columns[KEEP] = keep = np.zeros(episode.length, bool)
            for steps in found[Kind.KEEP_RANGES]:
                keep[steps.start : steps.stop] = True
            before = episode.invalid_actions
            episode = replace(episode, invalid_actions=~keep if before is None else ~keep | before)
        places = {serial: place for place, serial in (serials or found.get(Kind.SERIALS, {})).items()}
        sizes = dict(episode.calibrated_sizes)
        for kind in (Kind.CAM2BASE, Kind.CAM2CAM, Kind.INTRINSICS):
            for camera, entry in found.get(kind, {}).items():
                name = f"joined/{kind}/{places.get(camera, camera)}"
                values, size = entry if kind is Kind.INTRINSICS else (entry, None)
                if np.isfinite(values).all():
                    columns[name] = np.repeat(values[None], episode.length, 0)
                    sizes |= {name: size} if size else {}
        uncovered = {kind for kind, _ in self.files} - found.keys() - {Kind.SERIALS, Kind.PATHS}
        return replace(
            episode,
            columns={**episode.columns, **{name: values for name, values in columns.items() if name in fields}},
            calibrated_sizes=sizes,
            flags=episode.flags | {f"no_joined_{kind}" for kind in uncovered},
        )

    def _entries(self, capture: str) -> dict[Kind, Any]:
        names = [capture, *(_by_path(file).get(capture) for kind, file in self.files if kind is Kind.PATHS)]
        merged: dict[Kind, Any] = {}
        for kind, file in self.files:
            entry = next((file.entries[name] for name in names if name in file.entries), None)
            if entry is not None:
                merged[kind] = merged.get(kind, {}) | entry if isinstance(entry, dict) else entry
        return merged


@lru_cache(maxsize=4)
def _by_path(paths: SideFile) -> dict[str, str]:
    """Map the name from an episode's folder to the name from its id, where they disagree about the lab or the time."""
    return {by_path: by_id for by_id, by_path in paths.entries.items() if by_path and by_path != by_id}
