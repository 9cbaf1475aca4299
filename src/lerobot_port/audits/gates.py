"""What a dataset's receipts attest. A receipt that is absent, or is of another dataset, attests nothing."""

from typing import TypeVar

from lerobot_port.audits.receipts import (
    CARD,
    EMBODIMENT_AUDIT,
    PROMOTION,
    EmbodimentAudit,
    Finding,
    PromotionReceipt,
    RepresentationCard,
)
from lerobot_port.curation.report import REPORT, OverlapReport
from lerobot_port.dataset.advice import respace_command, restating_command
from lerobot_port.dataset.reader import Dataset
from lerobot_port.documents import from_json, validate
from lerobot_port.files import file_sha256
from lerobot_port.meaning.spec import MIXED
from lerobot_port.names import ACTION, STATE
from lerobot_port.spaces.choice import Space
from lerobot_port.status import Check, Status, worst

Found = TypeVar("Found", bound=Finding)

STAGES = ("offline", "replay", "simulation", "shadow", "bounded_hardware")
_COMPARE = "`lerobot-port overlap IN HELD_OUT`"


def gates(dataset: Dataset) -> list[Check]:
    """Return each check, and then each stage as `promote` left it."""
    checks = [meaning(dataset), overlap(dataset), representation(dataset), round_trip(dataset), embodiment(dataset)]
    if promotion := current_promotion(dataset):
        return [*checks, *promotion.stages]
    if _finding(dataset, PROMOTION, PromotionReceipt):
        stale = "A check has run since the last promotion; run `lerobot-port promote IN` again."
        return checks + [Check(name, Status.MISSING, stale) for name in STAGES]
    return checks


def current_card(dataset: Dataset) -> RepresentationCard | None:
    return _finding(dataset, CARD, RepresentationCard)


def current_embodiment_audit(dataset: Dataset) -> EmbodimentAudit | None:
    return _finding(dataset, EMBODIMENT_AUDIT, EmbodimentAudit)


def current_overlap(dataset: Dataset) -> OverlapReport | None:
    report = OverlapReport.stored_in(dataset)
    return report if report and any(side.id == dataset.id for side in report.datasets) else None


def current_promotion(dataset: Dataset) -> PromotionReceipt | None:
    """Return the promotion receipt, unless a check has run since it was written."""
    promotion = _finding(dataset, PROMOTION, PromotionReceipt)
    return promotion if promotion and promotion.receipts == receipt_hashes(dataset) else None


def _finding(dataset: Dataset, name: str, kind: type[Found]) -> Found | None:
    """Return a receipt, if it is there and is of this very dataset."""
    if not (dataset.has_receipt() and dataset.has_receipt(name)):
        return None
    validate(document := dataset.receipt(name), name, path := str(dataset.receipt_path(name)))
    return found if (found := from_json(document, kind, path)).dataset == dataset.id else None


def receipt_hashes(dataset: Dataset) -> dict[str, str]:
    """Return the hash of each receipt that the gates are read from."""
    names = (REPORT, CARD, EMBODIMENT_AUDIT)
    return {name: file_sha256(dataset.receipt_path(name)) for name in names if dataset.has_receipt(name)}


def how_to_state(dataset: Dataset) -> str:
    """Return the remedy for a claim that is unknown."""
    if not dataset.has_receipt():
        return "The dataset has no receipts that state it."
    if way := restating_command(dataset, named=False, spec="FILE"):
        return f"State what you know in a file, and run {way}."
    return "State what you know of each dataset before they are merged."


def audit_after(command: str | None) -> str:
    """Return a sentence to add to a reason, if there is a command that removes the obstacle."""
    return f" Run {command}, and audit OUT." if command else ""


def audit_in_eef(dataset: Dataset) -> str:
    return audit_after(respace_command(dataset, Space.EEF, named=False))


def _absent(gate: str, dataset: Dataset, receipt: str, command: str) -> Check:
    state = "is of another dataset" if dataset.has_receipt(receipt) else "is absent"
    return Check(gate, Status.MISSING, f"{receipt}.json {state}; run {command}.")


def meaning(dataset: Dataset) -> Check:
    if ACTION not in dataset.features:
        return Check("meaning", Status.MISSING, "The dataset has no action.")
    if unknowns := dataset.registry.unknowns:
        return Check("meaning", Status.MISSING, f"Unknown: {'; '.join(unknowns)}. {how_to_state(dataset)}")
    mixed = set()
    for feature in (dataset.features[key] for key in (ACTION, STATE) if key in dataset.features):
        parts = feature.semantics.parts
        mixed |= {claim for part in parts for claim, value in part.claims.items() if value == MIXED}
        if feature.semantics.mixed_layout and sum(part.stop - part.start for part in parts) < feature.shape[0]:
            mixed.add("layout")
    if mixed:
        return Check("meaning", Status.INCOMPATIBLE, f"The merged datasets differ in {', '.join(sorted(mixed))}.")
    return Check("meaning", Status.PASS, "Every claim that the action, state, rate and cameras need is known.")


def overlap(dataset: Dataset, held_out: Dataset | None = None) -> Check:
    """Judge the comparison with `held_out`, or else the worst of all, since a later one does not undo a leak."""
    if (report := current_overlap(dataset)) is None:
        return _absent("overlap", dataset, REPORT, _COMPARE)
    compared = [report.verdict(dataset.id), *(report.earlier or ())]
    if held_out is not None:
        compared = [each for each in compared if each.id == held_out.id][:1]
    if not compared:
        return Check("overlap", Status.MISSING, f"It was not compared with `held_out`; run {_COMPARE}.")
    status = worst(each.status for each in compared)
    names = ", ".join(each.name for each in compared if each.status == status)
    reasons = {Status.PASS: "No episode is shared with", Status.FAIL: "Episodes are shared with"}
    return Check("overlap", status, f"{reasons.get(status, 'Overlap is possible with')} {names}.")


def representation(dataset: Dataset, name: str | None = None) -> Check:
    """Judge the representation `name`, or else the card as a whole."""
    if (card := current_card(dataset)) is None:
        return _absent("representation", dataset, CARD, "`lerobot-port audit IN`")
    if name is None:
        return Check("representation", card.status, card.reason)
    row = next(row for row in card.representations if row.name == name)
    sample = f"{card.sample.episodes:,} of {card.sample.of:,} episodes"
    return Check("representation", row.status, f"{name}, on {sample}: {row.reason}")


def round_trip(dataset: Dataset) -> Check:
    measured = dataset.transform.measurements.get("round_trip")
    if not measured:
        return Check("round trip", Status.NOT_MEASURED, "The transform receipt holds no round trip.")
    return Check("round trip", Status(measured["status"]), measured["reason"])


def embodiment(dataset: Dataset, target: str | None = None) -> Check:
    """Judge the embodiment audit, which must be of the robot `target` if that is given."""
    if (audit := current_embodiment_audit(dataset)) is None:
        return _absent("embodiment", dataset, EMBODIMENT_AUDIT, "`lerobot-port audit IN --target EMBODIMENT`")
    if target not in (None, audit.target.id):
        return Check("embodiment", Status.MISSING, f"The audit is of another robot, {audit.target.id}.")
    return Check("embodiment", audit.status, audit.reason)
