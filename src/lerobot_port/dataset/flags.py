"""The flags that an episode can have: what each means, and what to do about it."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass
from difflib import get_close_matches

from lerobot_port.errors import OptionError


@dataclass(frozen=True)
class FlagHelp:
    means: str
    advice: str = "Nothing needs doing."
    rule: str = ""  # The reader's rule that changes just the episodes with this flag.


_WATCH = "Watch a few, and leave them out if they look wrong."
_TIMING = "Leave them out if your method relies on even timing."
_LANGUAGE = "Leave them out when you train on language."
_GEOMETRY = "Leave them out if you project between the image and 3-D."

BLACK_CAMERAS = "black_cameras"
KNOWN = {
    BLACK_CAMERAS: FlagHelp("Every camera is absent or black.", "Leave them out if your policy needs images."),
    "blank_instruction": FlagHelp("The episode has no instruction.", _LANGUAGE),
    "clock_gap": FlagHelp("Two steps lie over 1.5 periods apart.", _TIMING),
    "clock_repeat": FlagHelp("Two steps have the same time.", _TIMING),
    "gripper_out_of_range": FlagHelp("A gripper value lies beyond its open or closed value.", _WATCH),
    "instruction_changes": FlagHelp("The instruction changes within the episode. Each step has its own."),
    "long_first_interval": FlagHelp("The second step comes late, as is usual for this source."),
    "not_finite_field": FlagHelp(
        "A field other than the action and the state holds NaN or infinity.", "Leave them out if you use that field."
    ),
    "outlier": FlagHelp("A value lies far outside the range of the dataset's others.", _WATCH),
    "segment": FlagHelp("It is one piece of a recording of over 2,000 s.", "Keep the pieces in the same split."),
    # Raised by the readers that come with the package.
    "arrays_left_out": FlagHelp("The source's episode has further arrays, which were not converted."),
    "camera_left_out": FlagHelp("The recording has further cameras, which were not converted.", rule="cameras"),
    "default_intrinsics": FlagHelp("The authors' usual camera matrix replaces an empty one.", _GEOMETRY, "intrinsics"),
    "differs_from_zip": FlagHelp("An unpacked file was used, and differs from its copy in the zip file.", _WATCH),
    "encoded_again": FlagHelp("A camera's video could not be cut from its file, so it was encoded again."),
    "intrinsics_do_not_fit": FlagHelp("The camera matrix does not fit the size of the images.", _GEOMETRY),
    "last_step_without_frame": FlagHelp(
        "A video was one frame short, so the last step was dropped.", rule="missing_last_frame"
    ),
    "missing_video": FlagHelp("A camera's video is absent.", "Leave them out if your policy needs every camera."),
    "no_joined_cam2base": FlagHelp("The joined file has no camera-to-base pose for it.", _GEOMETRY),
    "no_joined_cam2cam": FlagHelp("The joined file has no camera-to-camera pose for it.", _GEOMETRY),
    "no_joined_intrinsics": FlagHelp("The joined file has no camera matrix for it.", _GEOMETRY),
    "no_joined_keep_ranges": FlagHelp("The joined file does not say which of its steps are idle.", _WATCH),
    "no_joined_language": FlagHelp("The joined annotations have no instruction for it.", _LANGUAGE),
    "no_metadata_file": FlagHelp(
        "It has no metadata file, so the trajectory named its cameras.",
        "Check that the wrist camera is the right one.",
        "no_metadata_file",
    ),
    "operator_target_incomplete": FlagHelp(
        "The operator's target pose is missing on some steps.", "Leave them out if you use that field."
    ),
    "outcome_relabelled": FlagHelp("The source's records disagree on whether it succeeded.", _WATCH),
    "paused": FlagHelp("The operator let go for a while. The zero actions were kept.", _WATCH),
    "repeated_first_pose": FlagHelp("The first two steps have the same pose."),
    "scripted": FlagHelp("A script drove the robot.", "Leave them out to imitate only people."),
    "shifted": FlagHelp("Each action was paired with the next observation, as the authors do.", rule="latency_shift"),
    "skipped_steps": FlagHelp(
        "On some steps no command was sent. Those actions are marked invalid.",
        "Nothing needs doing if your trainer respects valid.action, as this package's loader does.",
        "skipped_steps",
    ),
    "stereo_video": FlagHelp("The left half of a side-by-side video was taken.", rule="stereo"),
    "typed_task": FlagHelp("The instruction is what the collector typed.", "Check that it describes the episode."),
    "undated": FlagHelp("No folder gives the recording's date, which decides how actions are paired.", _WATCH),
    "unknown_direction": FlagHelp("The source does not say which way this reversible task was done.", _LANGUAGE),
    "unknown_software_version": FlagHelp("Unfamiliar software recorded it, and may scale commands otherwise.", _WATCH),
    "unreadable_agent_data": FlagHelp("The recorder's side file could not be read.", _WATCH),
    "untracked_hand": FlagHelp(
        "A wrist was not tracked on some steps. Its pose there was kept.", "Leave them out if you need exact poses."
    ),
}
OTHER_FLAG = FlagHelp("The source's converter raised this flag, and its documentation says why.", _WATCH)


def check_flags(asked: Iterable[str], present: Collection[str]) -> None:
    """Refuse a flag that is neither known nor among the dataset's own, since it would filter nothing."""
    known = sorted({*KNOWN, *present})
    for flag in asked:
        if flag not in known:
            near = [name for name in known if name.startswith(flag.lower())] or get_close_matches(flag.lower(), known)
            guess = f"Did you mean {near[0]}? " if near else ""
            raise OptionError(
                f"There is no flag {flag!r}.", f"{guess}The dataset's flags: {', '.join(sorted(present)) or 'none'}."
            )
