"""Plan how a source's gripper becomes one number, which is 0 when closed and 1 when open."""

from lerobot_port.meaning.spec import Claim, Evidence, Vector
from lerobot_port.spaces.choice import ACHIEVED, Space
from lerobot_port.spaces.gripper_steps import FingerDistance, LatchGripper, Pinch, ScaleGripper
from lerobot_port.spaces.steps import Copy, Scale
from lerobot_port.spaces.survey import FoundPart, Survey, achieved, carried, defined, origin_of, restated

_DIRECTIONS = {"high": 1, "low": -1}
_MODES = ("absolute", "change_command")


def has_gripper(survey: Survey, vector: Vector) -> bool:
    return survey.trial().find(vector, "gripper", _MODES) is not None


def action_gripper(survey: Survey, action: Vector | None, state: Vector) -> None:
    """Output the commanded gripper or, if `action` is None, the achieved one."""
    return commanded_gripper(survey, action) if action else measured_gripper(survey, "action", state)


def commanded_gripper(survey: Survey, action: Vector) -> None:
    """Output the action's gripper command. If it is unusable, take that of another of the source's actions."""
    others = [other for other in survey.spec.actions.values() if other.parts[0]["origin"].value != ACHIEVED]
    for candidate in (action, *others):
        _output_command(trial := survey.trial(), candidate)
        if not trial.missing:
            return _output_command(survey, candidate)
    return _output_command(survey, action)


def _output_command(survey: Survey, action: Vector) -> None:
    if found := survey.require_part(action, "gripper", _MODES):
        _output_gripper(survey, "action.gripper", found)


def measured_gripper(survey: Survey, role: str, state: Vector) -> None:
    """Output the measured gripper, either in the `state` or, from one row later, as the achieved `action`."""
    thumb, index = (survey.trial().find(state, "position", ["absolute"], tip) for tip in ("thumb_tip", "index_tip"))
    if thumb and index and not has_gripper(survey, state):
        _output_pinch(survey, role, *((achieved(thumb), achieved(index)) if role == "action" else (thumb, index)))
    elif found := survey.require_part(state, "gripper", ["absolute"]):
        _output_gripper(survey, f"{role}.gripper", achieved(found) if role == "action" else found)


def gripper_from_state(survey: Survey, state: Vector | None) -> bool:
    """Fill in an action's missing gripper from the same step's state. Return False if that is not possible."""
    trial = survey.trial()
    if not state or not (found := trial.find(state, "gripper", ["absolute"])):
        return False
    _output_gripper(trial, "action.gripper", found)
    if trial.missing or any(found[end].value in _DIRECTIONS for end in ("open", "closed")):
        return False
    part = trial.outputs["action.gripper"]
    survey.add(Copy("action.gripper", f"state.{found.name}"), *trial.steps)
    survey.output("action.gripper", part.names or (), {**part.claims, "origin": defined("measured")})
    return True


def _output_gripper(survey: Survey, channel: str, found: FoundPart) -> None:
    survey.read(channel, found)
    if found["fingers"].known:
        survey.require_width(found, 2)
        survey.add(FingerDistance(channel, survey.require(found, "fingers")))
    elif survey.width(found) == 2:
        survey.report_missing(f"{found.path} has 2 values, not 1, and .fingers does not say how they give a distance")
    else:
        survey.require_width(found, 1)
    opened, closed = survey.require(found, "open"), survey.require(found, "closed")
    if opened is None or closed is None:
        return
    ends: tuple[float | str, float | str] = (0, 1)
    sign = opening_sign(opened, closed)
    numeric = opened not in _DIRECTIONS and closed not in _DIRECTIONS
    latched = found.mode == "change_command"
    unscaled = survey.choice.space == Space.EEF_DELTA_UNSCALED
    if not sign:
        survey.report_missing(f"{found.path} is open at {opened} and closed at {closed}, which gives no direction")
    elif not numeric and (latched or not unscaled):
        survey.report_missing(f"{found.path}.open and .closed give a direction, but not the values")
    elif latched:
        hold = survey.require(found, "hold")
        if hold is not None and not min(opened, closed) < hold < max(opened, closed):
            survey.report_missing(f"{found.path}.hold does not lie between open and closed")
        survey.add(LatchGripper(channel, closed, opened, hold, None if unscaled else "state.gripper"))
    elif not numeric:
        ends = ("low", "high")
        if sign < 0:
            survey.add(Scale(channel, -1))
    elif (closed, opened) != ends:
        survey.add(ScaleGripper(channel, closed, opened))
    claims = {
        "mode": restated(found["mode"], "absolute"),
        "closed": restated(found["closed"], ends[0]),
        "open": restated(found["open"], ends[1]),
    }
    survey.output(channel, ["gripper"], claims | carried(found, "quantity") | origin_of(found, channel))


def opening_sign(opened: float | str, closed: float | str) -> int:
    """Return +1 if a gripper's value rises as it opens, -1 if it falls, and 0 if the claims do not say."""
    if isinstance(opened, str) or isinstance(closed, str):
        lean = _DIRECTIONS.get(str(opened), 0) - _DIRECTIONS.get(str(closed), 0)
        return (lean > 0) - (lean < 0)
    return (opened > closed) - (opened < closed)


def _output_pinch(survey: Survey, role: str, thumb: FoundPart, index: FoundPart) -> None:
    channel, other = f"{role}.gripper", f"{role}.index_tip"
    for name, found in ((channel, thumb), (other, index)):
        survey.require_width(found, 3)
        survey.read(name, found)
        survey.to_unit(name, found, "m")
    if not survey.choice.pinch:
        survey.report_missing("a hand has no gripper, and --pinch gives no rule that makes one")
        return
    closed_m, open_m = survey.choice.pinch
    survey.add(Pinch(channel, other, closed_m, open_m))
    rule = {"closed": 0, "open": 1, "pinch_m": [closed_m, open_m]}
    claims = {name: Claim(value, Evidence.USER, "--pinch") for name, value in rule.items()}
    claims |= {"quantity": defined("gripper"), "mode": defined("absolute")}
    survey.output(channel, ["gripper"], claims | carried(thumb) | origin_of(thumb, channel))
