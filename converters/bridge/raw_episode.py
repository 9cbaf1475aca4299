"""One trajectory's folder of the raw release."""

import re
from collections.abc import Collection, Mapping
from datetime import UTC, datetime
from typing import Any

import numpy as np

from lerobot_port.source import Array, BadEpisode, Entry, Episode, Field, Images, Origin, Outcome, Reason, Spec

from .. import pickles
from ..folders import Folder, each
from ..media import decode_image
from ..records import MAX_TEXT_BYTES, Intake, check_size, check_steps
from .logs import CLOCK, Logs, outcome_of
from .sessions import ACTIONS, OBSERVATIONS, Session, relies_on
from .zipped import ZippedLocation

DEPTH = "depth_images0"
UNSHIFTED_FROM = "2021-07-23"
_EARLIEST_UNIX_NS = 10**18  # in 2001. A simulated ROS clock starts at zero.


def read_trajectory(
    folder: Folder, origin: Origin, spec: Spec, fields: Mapping[str, Field], cameras: Collection[str]
) -> Episode:
    intake = Intake()
    session = Session.of(folder.location.parent, intake)
    session.check_meaning(spec)
    logs = Logs.parse(_unpickled(folder, OBSERVATIONS, intake), _unpickled(folder, ACTIONS, intake))
    if relies_on(spec, "tool_axes"):
        logs.check_default_rotation()
    date = session.date or _date_by_clock(logs)
    shift = int(date is not None and date < UNSHIFTED_FROM)
    steps = range(shift, logs.observations - 1)
    check_steps(len(steps))
    flags = {flag for flag, holds in {"shifted": shift, "undated": not date, "paused": logs.paused}.items() if holds}

    columns = {name: rows for name, rows in logs.columns(shift).items() if name in fields}
    if DEPTH in fields and (depth := folder.folders(DEPTH)):
        check_size(len(steps) * fields[DEPTH].width * 2, "the unpacked depth")
        columns[DEPTH] = _depth(_files(depth[0], steps, logs.observations, intake), fields[DEPTH])
    present = session.cameras(folder)
    if cameras and not present:
        raise BadEpisode(Reason.MISSING_FILE, "it has no folder of images; --cameras none converts it without video")
    frames = {
        name: Images(_files(images, steps, logs.observations, intake))
        for name, images in present.items()
        if name in cameras
    }
    text = intake.required(folder, "lang.txt", MAX_TEXT_BYTES) if "lang.txt" in folder.files else b""
    task, *others = instructions_in(text) or [""]
    outcome = _outcome(folder, intake, flags)
    flags |= folder.location.flags if isinstance(folder.location, ZippedLocation) else set()
    return Episode(
        origin=origin,
        length=len(steps),
        columns=columns,
        cameras=frames,
        sha256=intake.sha256,
        instruction=task,
        alternatives=others,
        outcome=outcome,
        first_step=shift,
        flags=frozenset(flags),
        capture=session.date and f"bridge/{session.date}/{'/'.join(_numbers_in(folder))}",
        scene=session.date and f"bridge/{session.date}",
    )


def _numbers_in(trajectory: Folder) -> list[str]:
    """Return the group's and the trajectory's numbers. The rest of a renamed folder's name stays out of the output."""
    return [re.sub(r"[^0-9]", "", name) for name in (trajectory.location.parent.name, trajectory.name)]


def _unpickled(folder: Folder, name: str, intake: Intake) -> Any:
    return pickles.load(intake.required(folder, name, pickles.MAX_BYTES), name)


def _date_by_clock(logs: Logs) -> str | None:
    """Return the date of the first timestamp, for a trajectory that was copied out of its dated folder."""
    if CLOCK not in logs.observed or logs.observed[CLOCK][0] < _EARLIEST_UNIX_NS:
        return None
    return datetime.fromtimestamp(int(logs.observed[CLOCK][0]) // 10**9, UTC).date().isoformat()


def _outcome(folder: Folder, intake: Intake, flags: set[str]) -> Outcome:
    """Read the outcome from agent_data.pkl. The authors' converters never open it, so damage there is only flagged."""
    try:
        if "agent_data.pkl" in folder.files:
            return outcome_of(_unpickled(folder, "agent_data.pkl", intake))
    except BadEpisode:
        flags.add("unreadable_agent_data")
    return Outcome.UNKNOWN


def instructions_in(data: bytes) -> list[str]:
    """Return the distinct lines of lang.txt, without the annotators' `confidence: 1`."""
    try:
        text = data.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        raise BadEpisode(Reason.BAD_RECORD, "lang.txt is not saved as UTF-8") from error
    if "\0" in text:
        raise BadEpisode(Reason.BAD_RECORD, "lang.txt is not saved as UTF-8 text: it holds NUL bytes")
    lines = (" ".join(line.split()) for line in text.splitlines())
    return list(dict.fromkeys(line for line in lines if line and not re.match(r"confidence ?[:=]", line, re.I)))


def images_in(folder: Folder) -> dict[int, Entry]:
    """Return the image files by the number in im_<n>.jpg, which is not padded."""
    named = ((re.fullmatch(r"im_([0-9]{1,9})\.(jpe?g|png)", name), entry) for name, entry in folder.files.items())
    numbered = [(int(found[1]), entry) for found, entry in named if found]
    if len(images := dict(numbered)) < len(numbered):
        raise BadEpisode(Reason.BAD_RECORD, f"{folder.name} has two images of one number, such as a JPEG and a PNG")
    return images


def _files(folder: Folder, steps: range, observations: int, intake: Intake) -> list[bytes]:
    images = images_in(folder)
    if not images:
        raise BadEpisode(Reason.MISSING_FILE, f"{folder.name} is empty; --cameras none converts it without video")
    if (missing := next((step for step in steps if step not in images), None)) is not None:
        raise BadEpisode(Reason.MISSING_FILE, f"{folder.name} lacks image {missing}")
    if len(images) != observations or max(images) >= observations:
        raise BadEpisode(
            Reason.UNEQUAL_LENGTHS, f"{folder.name} has {len(images)} images for {observations} observations"
        )
    entries = [images[step] for step in steps]
    check_size(sum(entry.size for entry in entries), folder.name)
    place, label = folder.location, f"an image of {folder.name}"
    if isinstance(place, ZippedLocation):
        return [intake.take(file, label) for file in place.read_files([entry.name for entry in entries], label)]
    return [intake.take(file, label) for file in each(lambda entry: (place / entry.name).read_bytes(), entries, place)]


def _depth(files: list[bytes], field: Field) -> Array:
    depth = np.empty((len(files), *field.shape), np.uint16)
    for step, file in enumerate(files):
        frame = decode_image(file, f"the depth of step {step}")
        if frame.format.name != "gray16be" or (frame.height, frame.width) != field.shape:
            raise BadEpisode(Reason.WRONG_SHAPE, f"the depth of step {step} is no 16-bit image of shape {field.shape}")
        depth[step] = frame.to_ndarray()
    return depth
