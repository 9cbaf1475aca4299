"""Plan the frame that `--frame head` asks for: z-up, with the head's position and heading at the episode's start.

The frame is named `head_at_start`. Its x is the level direction of the gaze, and y is left, as in a robot's base.
"""

from lerobot_port.meaning.spec import Claim, Spec, Vector
from lerobot_port.spaces.pose_steps import Heading, IntoFrame, TurnZUp
from lerobot_port.spaces.steps import HEAD, FirstRow
from lerobot_port.spaces.survey import FoundPart, Survey, defined

_POSITION, _ROTATION = HEAD + "position", HEAD + "rotation"


def into_head_frame(survey: Survey, position: FoundPart, up: str) -> dict[str, Claim]:
    """Add the steps that move both z-up poses into the head's frame, and return that frame's claims."""
    if not (state := _head_state(survey.spec)):
        survey.report_missing("there is no state whose tracked_point is the head", fixable=False)
    elif head := survey.require_pose(state, ["absolute"]):
        for channel, found in zip((_POSITION, _ROTATION), head, strict=True):
            survey.require_same(found, position, "frame")
            survey.read(channel, found)
            survey.add(FirstRow(channel))
        survey.require_width(head.position, 3)
        survey.to_unit(_POSITION, head.position, "m")
        survey.to_matrices(_ROTATION, head.rotation)
        if up != "+z":
            survey.add(TurnZUp(_POSITION, up), TurnZUp(_ROTATION, up))
        survey.add(Heading(_ROTATION, survey.require(head.rotation, "camera_axes")))
        for channel in ("state.position", "state.rotation", "action.position", "action.rotation"):
            survey.add(IntoFrame(channel, _POSITION, _ROTATION))
    return {"frame": defined("head_at_start"), "up_axis": defined("+z")}


def _head_state(spec: Spec) -> Vector | None:
    """Return the state that tracks the head. A camera's pose is the head's if every camera is worn there."""
    worn = {camera.role.value for camera in spec.cameras.values()} == {"head"}
    points = ("head", "camera") if worn else ("head",)
    states = (state for state in spec.states.values() if any(p["tracked_point"].value in points for p in state.parts))
    return next(states, None)
