"""`audit`: whether a dataset is healthy, its actions survive a policy's encoding, and a robot can follow them."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import NotRequired, TypedDict

import numpy as np
from msgspec import UNSET

from lerobot_port.audits.codecs import Codec, load_codec
from lerobot_port.audits.comparison import compare
from lerobot_port.audits.gates import audit_in_eef, current_card, how_to_state
from lerobot_port.audits.mounting import Mounting, given_offsets, known_specs, recorded_robots
from lerobot_port.audits.receipts import CARD, EMBODIMENT_AUDIT, ArmAudit, EmbodimentAudit, Finding, Replay, TargetRobot
from lerobot_port.audits.replay import Poses, position_of, replay
from lerobot_port.audits.representation import given_tolerances, is_customised, representation_card, why_no_action
from lerobot_port.audits.sample import AuditSample
from lerobot_port.audits.targets import load_target
from lerobot_port.dataset.described import DescribedDataset, described
from lerobot_port.dataset.integrity import check_files
from lerobot_port.dataset.reader import Dataset
from lerobot_port.dataset.recognition import spec_of
from lerobot_port.documents import to_json
from lerobot_port.errors import DatasetError, IncompatibleError, OptionError
from lerobot_port.files import Json, PathLike, json_sha256
from lerobot_port.health.examine import examine
from lerobot_port.health.findings import PROBLEM, Health
from lerobot_port.meaning.embodiment import Embodiment
from lerobot_port.meaning.spec import Claim
from lerobot_port.names import ACTION
from lerobot_port.spaces.choice import ACHIEVED, SIDES, SpaceChoice
from lerobot_port.status import Check, Status, combined, worst
from lerobot_port.training.describing import episode_faults

MIN_FEASIBLE = 0.95


class AuditResult(TypedDict):
    """The data's health, the receipts of an audit under their names, and the worst of their statuses."""

    status: str
    health: Json
    action_representation_card: Json
    embodiment_transform_audit: NotRequired[Json]  # It needs a target.
    not_checked: NotRequired[list[str]]  # It is given if no receipt is stored.


def audit(
    dataset: PathLike,
    *,
    spec: PathLike | None = None,
    target: PathLike | None = None,
    tool_point: str | None = None,
    base_offset: str | Sequence[float] | None = None,
    tool_offset: str | Sequence[float] | None = None,
    actions: str | None = None,
    min_feasible: float | None = None,
    horizon: int | None = None,
    tolerances: Mapping[str, float | str] | None = None,
    codecs: Mapping[str, Codec | str] | None = None,
    episodes: int = 200,
    seed: int = 0,
    workers: int | None = None,
) -> AuditResult:
    """Check every episode's health, what each action encoding loses, and whether a target robot can follow.

    The last two are also stored in the dataset's receipts, unless it has none, is read-only, or `spec` is given.

    Args:
        dataset: The folder of a LeRobot dataset of any version.
        spec: What its numbers mean, as a YAML file or a catalogue name.
        target: The name of a shipped embodiment, an embodiment's YAML file, or a URDF.
        tool_point: The target's link or frame that commands move.
        base_offset: The target's base in the dataset's frame: x,y,z in m, then perhaps roll,pitch,yaw in rad.
            For two arms it may be `LEFT/RIGHT`.
        tool_offset: The target's tool point in the tracked frame, in the same form.
        actions: Whether to replay the `commanded` or the `achieved` poses. The default is the dataset's own.
        min_feasible: The share of steps that must be feasible. The default is 0.95.
        horizon: The steps in a chunk. The default is one second.
        tolerances: The p95 error allowed for `position` (m), `rotation` (rad) and `gripper` (share of the stroke).
        codecs: Your codec, or its `FILE.py:NAME`, for `latent_actions` or `skill_calls`.
        episodes: How many episodes to draw at random for the encodings and the target.
        seed: The seed of that draw.
        workers: The processes that check the health. The default is one for each core.
    """
    if target is None and any(x is not None for x in (tool_point, base_offset, tool_offset, actions, min_feasible)):
        raise OptionError(
            "Offsets, --tool-point, --actions and --min-feasible concern a target.", "Add --target EMBODIMENT."
        )
    min_feasible = MIN_FEASIBLE if min_feasible is None else min_feasible
    if not 0 < min_feasible <= 1:
        raise OptionError(
            f"--min-feasible cannot be {min_feasible}.", "Give a share above 0 and up to 1, such as 0.95."
        )
    given = Dataset(dataset)
    opened = described(given, spec) if spec else _recognised(given)
    sample, allowed = AuditSample.draw(opened, episodes, seed), given_tolerances(tolerances or {})
    offsets = given_offsets(base_offset, "--base-offset"), given_offsets(tool_offset, "--tool-offset")
    actions = SpaceChoice(actions=actions).actions
    robot = None if target is None else load_target(target, tool_point)
    plugged = {kind: load_codec(kind, codec) for kind, codec in (codecs or {}).items()}
    health, altered = _health(given, spec, workers)
    stores = given.has_receipt() and given.takes_receipts and not spec and not altered

    # Asking about a robot must not swap the user's own tolerances for the defaults, which may be looser.
    card = current_card(opened) if robot and horizon is None and not (tolerances or plugged) else None
    if not card or not is_customised(opened, card):
        try:
            card = representation_card(opened, sample, horizon, allowed, plugged)
        except DatasetError as error:  # The health names the episodes at fault.
            if not any(found.check in ("unreadable", "not_finite") for found in health.findings):
                raise
            card = representation_card(opened, sample, horizon, allowed, plugged, error.problem)
    findings: dict[str, Finding] = {CARD: card}
    if robot:
        findings[EMBODIMENT_AUDIT] = _embodiment_audit(opened, robot, sample, offsets, actions, min_feasible)
    status = worst([health.status, *(found.status for found in findings.values())])
    result: AuditResult = to_json({"status": status, "health": health, **findings})
    if stores:
        for name, found in findings.items():
            opened.add_receipt(name, found)
    elif altered:
        result["not_checked"] = ["No receipt is stored in an altered dataset."]
    elif given.has_receipt():
        result["not_checked"] = [f"No receipt is stored {'under another spec' if spec else 'in a read-only dataset'}."]
    elif isinstance(opened, DescribedDataset):
        result["not_checked"] = [f"The files are not compared with hashes. Their meaning is from {opened.spec.id}."]
        for episode, why in episode_faults(opened, np.array(sample.episodes)).items():
            result["not_checked"] += [f"Episode {opened.numbers[episode]} is left out: {why}."]
    else:
        result["not_checked"] = ["The files are not compared with hashes, and the recorded robot is not known."]
        if not opened.semantics(ACTION):
            result["not_checked"] += ["No meaning is stated for an action, so no tolerance or replay is applied."]
    return result


def _health(dataset: Dataset, spec: PathLike | None, workers: int | None) -> tuple[Health, bool]:
    """Return the health, and whether files differ from their receipts. Then only the harm that was done is reported."""
    try:
        if dataset.has_receipt():
            check_files(dataset, hashed=("data", "meta", "receipts"))  # The new receipts will vouch for this id.
    except DatasetError as altered:
        with suppress(DatasetError):
            health, remedy = examine(dataset, spec=spec, workers=workers), f"{altered.problem} {altered.remedy}"
            if any(found.severity == PROBLEM and found.check != "unreadable" for found in health.findings):
                findings = [
                    replace(each, remedy=each.remedy.replace(health.remedy, remedy)) for each in health.findings
                ]
                return replace(health, findings=findings, remedy=remedy), True
        raise
    return examine(dataset, spec=spec, workers=workers), False


def _recognised(dataset: Dataset) -> Dataset:
    """Return a dataset that states no meaning under the spec that recognises it, if one does."""
    if dataset.has_receipt() or dataset.semantics(ACTION) or spec_of(dataset).document.get("assumed"):
        return dataset
    return described(dataset)


def _poses(dataset: Dataset, actions: str | None, side: str | None) -> Poses | Replay:
    """Return the poses to replay, or the verdict if there are none."""
    try:
        return Poses.of(dataset, actions, side)
    except IncompatibleError as error:
        problem = " ".join(error.problem.split()).rstrip(".")
    if not known_specs(dataset):
        return Replay(Status.MISSING, why_no_action(dataset) or f"{problem}.")
    with suppress(IncompatibleError):
        achieved = Poses.of(dataset, ACHIEVED, side)
        if actions is None:
            return replace(achieved, remark=" The commands give no poses, so the achieved motion was replayed.")
        return Replay(Status.INCOMPATIBLE, f"{problem}. To replay the measured poses, pass --actions achieved.")
    return Replay(Status.INCOMPATIBLE, f"{problem}.{audit_in_eef(dataset) or ' ' + how_to_state(dataset)}")


def _embodiment_audit(
    dataset: Dataset,
    target: Embodiment,
    sample: AuditSample,
    offsets: tuple[Sequence[Claim], Sequence[Claim]],
    actions: str | None,
    min_feasible: float,
) -> EmbodimentAudit:
    """Two arms are replayed one at a time, each as it would be alone, on the target's chain."""
    action = dataset.semantics(ACTION)
    two = {*SIDES} <= {part.side for part in action.parts}
    if not two and any(len(given) > 1 for given in offsets):
        raise OptionError(f"The actions of {dataset} are not for two arms.", "Give each offset once, with no slash.")
    arms, mounted = {}, []
    for side, end in zip(SIDES if two else [None], (0, -1), strict=False):
        found = _poses(dataset, actions, side)
        position = position_of(action, side) if isinstance(found, Replay) else found.position
        mounting = Mounting.of(dataset, position, target, *(given[end] for given in offsets))
        replayed = found if isinstance(found, Replay) else replay(found, target, mounting, sample, min_feasible)
        arms[str(side)] = ArmAudit({"base": mounting.base.to_json(), "tool": mounting.tool.to_json()}, replayed)
        mounted.append((position, mounting))
    least = worst(arm.replay.status for arm in arms.values())
    shown = min(
        (arm for arm in arms.values() if arm.replay.status == least), key=lambda a: a.replay.feasible_share or 0
    )
    reasons = " ".join(f"{side.capitalize()} arm: {arm.replay.reason}" for side, arm in arms.items())
    replayed = replace(shown.replay, reason=reasons) if two else shown.replay
    rows = compare(dataset, target, mounted)
    checks = [Check("replay", replayed.status, replayed.reason), *rows]
    status, reason = combined(checks, f"{target.id} matches, and {replayed.reason}")
    return EmbodimentAudit(
        dataset=dataset.id,
        status=status,
        reason=reason,
        source=", ".join(robot.id for robot in recorded_robots(dataset)),
        target=TargetRobot(target.id, target.title, json_sha256(target.document)),
        offsets=shown.offsets,
        rows=rows,
        replay=replayed,
        arms=arms if two else UNSET,
    )
