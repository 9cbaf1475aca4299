"""Which of a spec's actions and states reach a space, and what to tell the user when none does."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from itertools import product

from lerobot_port.episode import Field
from lerobot_port.errors import IncompatibleError, OptionError
from lerobot_port.meaning.semantics import MOTION_MODES
from lerobot_port.meaning.spec import Spec, Vector
from lerobot_port.spaces.choice import ACHIEVED, BOTH, COMMANDED, SIDES, Space, SpaceChoice
from lerobot_port.spaces.eef import plan_eef
from lerobot_port.spaces.gripper_steps import Pinch
from lerobot_port.spaces.joint import plan_joint
from lerobot_port.spaces.layout import Layout
from lerobot_port.spaces.survey import Survey
from lerobot_port.spaces.two_arms import side_by_side
from lerobot_port.spaces.unscaled import in_step_first, plan_unscaled

_POSES = (Space.EEF, Space.EEF_DELTA)
_TWO_ARMED = (Space.JOINT, *_POSES)
_EXAMPLE_PINCH = (0.02, 0.08)


@dataclass(frozen=True)
class SpaceRoute:
    """Whether a source can reach one space with one kind of action."""

    space: str
    actions: str  # commanded or achieved
    missing: list[str]  # what is lacking without --hand and --pinch
    flags: str | None  # the command-line options that reach it, if any do


def choose_layout(spec: Spec, fields: Mapping[str, Field] | None, choice: SpaceChoice) -> Layout:
    """Return the layout of the first action and state that support this space, or raise with what is missing."""
    if choice.frame and choice.space not in _POSES:
        raise OptionError(f"--frame does not act on the space {choice.space}.", "Leave it out.")
    if choice.hand == BOTH and choice.space == Space.EEF_DELTA_UNSCALED and _has_sides(spec):
        raise OptionError(f"The space {choice.space} holds one arm.", "Pass --hand right or --hand left.")
    survey = _best_survey(spec, fields, choice)
    if survey.missing:
        reached = [route.flags for route in reachable(spec, fields) if route.flags]
        raise IncompatibleError(
            f"{spec.id} cannot reach the space {choice.space} with {choice.actions or COMMANDED} actions:"
            + "".join(f"\n  - {text}" for text in survey.missing),
            "It can reach:"
            + "".join(f"\n  {flags}" for flags in reached)
            + "\nIf you know a missing claim, state it in a file and pass --spec FILE. "
            "To start that file, run `lerobot-port inspect SRC --draft robot.yaml`.",
        )
    sided = any(part["side"].known for part in survey.outputs.values() if not part.field)
    if choice.hand and not sided:
        raise OptionError(f"--hand has nothing to choose for {spec.id} in the space {choice.space}.", "Leave it out.")
    if choice.pinch and not any(isinstance(step, Pinch) for step in survey.steps):
        raise OptionError(f"--pinch has no hand to act on for {spec.id} in the space {choice.space}.", "Leave it out.")
    return Layout(survey.inputs, tuple(survey.steps), survey.outputs, survey.action)


def reachable(spec: Spec, fields: Mapping[str, Field] | None = None) -> list[SpaceRoute]:
    """Return a route for each space and kind of action. If `fields` are given, a route may read only those."""
    return [_route(spec, fields, space, actions) for space in Space for actions in (COMMANDED, ACHIEVED)]


def _route(spec: Spec, fields: Mapping[str, Field] | None, space: Space, actions: str) -> SpaceRoute:
    choice = SpaceChoice(space, actions)
    missing = list(_best_survey(spec, fields, choice).missing)
    flags = f"--space {space}" + (f" --actions {actions}" if actions == ACHIEVED else "")
    if missing and _has_sides(spec):
        for hand, pinch in product((BOTH, "right") if space in _TWO_ARMED else ("right",), (None, _EXAMPLE_PINCH)):
            if not _best_survey(spec, fields, replace(choice, hand=hand, pinch=pinch)).missing:
                options = f"--hand {hand}" + (f" --pinch {pinch[0]},{pinch[1]}" if pinch else "")
                return SpaceRoute(space.value, actions, missing, f"{flags} {options}")
    return SpaceRoute(space.value, actions, missing, None if missing else flags)


def _has_sides(spec: Spec) -> bool:
    return any(part["side"].known for vector in spec.vectors for part in vector.parts)


def _best_survey(spec: Spec, fields: Mapping[str, Field] | None, choice: SpaceChoice) -> Survey:
    """Return the first survey that finds nothing missing, or else the one that comes closest."""
    if choice.hand == BOTH and choice.space in _TWO_ARMED and _has_sides(spec):
        return side_by_side({side: _best_survey(spec, fields, replace(choice, hand=side)) for side in SIDES})
    tried = []
    for from_joints, (action, state) in product((False, True), _candidates(spec, choice)):
        if from_joints and not (choice.space in _POSES and state and any(p.quantity == "joints" for p in state.parts)):
            continue
        survey = Survey(spec, fields, choice, action, from_joints)
        if choice.space == Space.NATIVE:
            survey.pass_through("state", state)
            survey.pass_through("action", action)
        elif choice.space == Space.EEF_DELTA_UNSCALED:
            plan_unscaled(survey, action, state)
        elif state:
            (plan_joint if choice.space == Space.JOINT else plan_eef)(survey, action, state)
        else:
            survey.report_missing("the source has no measured state", fixable=False)
        if not survey.missing:
            return survey
        tried.append(survey)
    if not tried:
        subject = f"the action {choice.action_field} is not" if choice.action_field else "no action of the source is"
        return Survey(spec, fields, choice, missing={f"{subject} {choice.actions or COMMANDED}": False})
    return min(tried, key=_shortfall)


def _shortfall(survey: Survey) -> tuple[bool, bool, int, int]:
    """Rank a failed survey. One that lacks a whole part stops early and lists few problems, but is the furthest off."""
    reads_action = any(channel.startswith("action.") for channel in survey.inputs)
    second_best = reads_action and survey.from_joints
    return not reads_action, second_best, [*survey.missing.values()].count(False), len(survey.missing)


def _candidates(spec: Spec, choice: SpaceChoice) -> Iterator[tuple[Vector | None, Vector | None]]:
    """Yield the actions and states to try, best first. Outside `native`, an action of None means achieved motion."""
    offered = spec.candidate_actions(choice.action_field)
    achieved = choice.actions == ACHIEVED
    actions = [action for action in offered if _is_achieved(action) == achieved]
    if choice.space == Space.NATIVE:
        if not offered and not achieved:
            yield None, spec.state_of(None)
        yield from ((action, spec.state_of(action)) for action in (actions if choice.actions else offered))
        return
    if achieved:
        yield from ((None, state) for state in _measured_states(spec, next(iter(offered), None)))
    if choice.space == Space.EEF_DELTA_UNSCALED:
        actions = in_step_first(actions, choice)
        actions.sort(key=lambda action: not any(part.mode in MOTION_MODES for part in action.parts))
        yield from ((action, spec.state_of(action)) for action in actions)
    else:
        yield from ((action, state) for action in actions for state in _measured_states(spec, action) or [None])


def _is_achieved(action: Vector) -> bool:
    return any(part["origin"].value == ACHIEVED for part in action.parts if part.quantity != "gripper")


def _measured_states(spec: Spec, action: Vector | None) -> list[Vector | None]:
    """Return the spec's states with the action's own first, leaving out echoes of commands and the head's pose."""
    own = spec.state_of(action)
    return [
        state
        for state in sorted(spec.states.values(), key=lambda state: state is not own)
        if state is own
        or not any(
            p["origin"].value == COMMANDED or p["tracked_point"].value in ("camera", "head") for p in state.parts
        )
    ]
