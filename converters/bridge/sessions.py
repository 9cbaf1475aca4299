"""A dated folder of the raw release: its groups of trajectories, and the settings that they were recorded with."""

import re
from dataclasses import dataclass, field
from typing import Any

from lerobot_port.meaning.spec import Evidence
from lerobot_port.source import BadEpisode, Entry, Location, Reason, Spec

from ..folders import Folder
from ..losses import Archive
from ..records import Intake, parts_of
from ..trees import Tree

OBSERVATIONS = "obs_dict.pkl"
ACTIONS = "policy_out.pkl"
_TRAJECTORY = r"traj\d+"
_IMAGES = r"images\d{1,2}"
DATED = re.compile(r"\d{4}-\d\d-\d\d_\d\d-\d\d-\d\d", re.ASCII)
_IN_TRAJECTORY = re.compile(rf"(^|/)({OBSERVATIONS}$|{ACTIONS}$|{_TRAJECTORY}/{_IMAGES}/im_)", re.IGNORECASE)
# The topics and their roles are those of the later RLDS builder, which the spec cites.
_ROLES = {
    "fixed": r"/(cam0|camera0/color|D435/color)/image_raw",
    "wrist": r"/wrist/image_raw",
    "movable": r"/(cam[1-4]|camera[1-4]/color|blue|yellow)/image_raw",
}
_MAX_MOVABLE = 4


def is_trajectory(folder: Folder) -> bool:
    return OBSERVATIONS in folder.files or ACTIONS in folder.files


def holds_trajectories(archive: Archive, or_named: bool = True) -> bool:
    """Return whether a zip file shows a trajectory early on, or is damaged and named like one of the release's."""
    if (names := archive.first_names()) is None:
        return or_named and bool(re.match(r"(demos|scripted)_\d+_\d+\.zip", archive.entry.name))
    return any(_IN_TRAJECTORY.search(name) for name in names)


def _is_episode(folder: Folder) -> bool:
    has_images = bool(folder.path and folder.folders(_IMAGES))
    return is_trajectory(folder) or has_images or bool(folder.path and re.fullmatch(_TRAJECTORY, folder.name, re.I))


def is_lmdb(folder: Folder) -> bool:
    """Return whether this is an LMDB folder, which the authors' converters pass over."""
    return "lmdb" in folder.name


def _is_searched(folder: Folder) -> bool:
    return not is_lmdb(folder) and not re.fullmatch(f"(depth_)?{_IMAGES}", folder.name, re.IGNORECASE)


TREE = Tree(_is_episode, _is_searched, marks=(OBSERVATIONS, ACTIONS), telling_levels=4)


def session_folder(group: Location) -> Location:
    return group.parent.parent if group.parent.name.lower() == "raw" else group.parent


def config_entry(group: Location) -> Entry | None:
    return (session_folder(group) / "config.json").stat()


@dataclass(frozen=True)
class Session:
    date: str | None = None  # the folder's name, which sorts by time
    settings: dict[str, Any] = field(default_factory=dict)  # the environment's, from config.json

    @classmethod
    def of(cls, group: Location, intake: Intake) -> "Session":
        folder = session_folder(group)
        date = found[0] if (found := DATED.search(folder.name)) else None
        entry = config_entry(group)
        match entry and intake.json_object(folder, entry, "config.json"):
            case {"agent": {"env": [_, dict() as settings, *_]}}:
                return cls(date, settings)
        return cls(date)

    @property
    def roles(self) -> dict[str, str]:
        """Return camera names by folder, for topics whose role is known. A folder's number is its topic's position."""
        topics = self.settings.get("camera_topics")
        names: dict[str, str] = {}
        for number, topic in enumerate(topics[:100] if isinstance(topics, list) else ()):
            role = next((role for role, pattern in _ROLES.items() if re.fullmatch(pattern, str(topic))), None)
            choices = [f"{role}_{n + 1}" for n in range(_MAX_MOVABLE)] if role == "movable" else [role]
            if free := [name for name in choices if name and name not in names.values()]:
                names[f"images{number}"] = free[0]
        return names

    def cameras(self, trajectory: Folder) -> dict[str, Folder]:
        """Return the folders of images by camera name. A camera whose role is unknown keeps its folder's name."""
        roles = self.roles
        return {roles.get(f.name.lower(), f.name.lower()): f for f in trajectory.folders(_IMAGES)}

    def check_meaning(self, spec: Spec) -> None:
        if self.settings.get("resetqpos_after_every_step") and relies_on(spec, "relative_to"):
            raise BadEpisode(
                Reason.OTHER_MEANING,
                "config.json sets resetqpos_after_every_step, so its actions are not relative to the previous target",
            )
        if self.settings.get("workspace_rotation_angle_z") and relies_on(spec, "tool_axes"):
            raise BadEpisode(
                Reason.OTHER_MEANING, "config.json sets workspace_rotation_angle_z, so its angles have another zero"
            )


def relies_on(spec: Spec, claim: str) -> bool:
    """Return whether the spec still makes the shipped claim. A user who restates or removes it turns the check off."""
    claims = [part[claim] for part in parts_of(spec)]
    return any(each.known for each in claims) and all(each.evidence is not Evidence.USER for each in claims)
