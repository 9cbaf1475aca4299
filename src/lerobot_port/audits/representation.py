"""The action representation card: what each way of encoding the actions loses, saves and costs."""

import math
import time
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace

import numpy as np

from lerobot_port.audits.action_errors import STROKE, part_errors
from lerobot_port.audits.chunking import Chunks, read_chunks
from lerobot_port.audits.codecs import LEARNED, BinTokens, Codec, Continuous, RelativeChunkCodec
from lerobot_port.audits.dct_tokens import DctTokens
from lerobot_port.audits.gates import audit_in_eef
from lerobot_port.audits.receipts import (
    ErrorsByScope,
    ErrorSummary,
    RepresentationCard,
    RepresentationCheck,
    Tolerances,
)
from lerobot_port.audits.sample import AuditSample
from lerobot_port.dataset.reader import Dataset
from lerobot_port.episode import Array
from lerobot_port.errors import IncompatibleError, OptionError
from lerobot_port.meaning.spec import UNKNOWN
from lerobot_port.meaning.vectors import VectorPart
from lerobot_port.names import ACTION, STATE
from lerobot_port.status import Status
from lerobot_port.training.chunks import ChunkTransform
from lerobot_port.training.ranges import Mode, centre_and_scale
from lerobot_port.training.tokens import ActionTokens

BUILT_IN = ("continuous", "relative_chunks", "bin_tokens", "dct_tokens")
MAX_HORIZON = 1000


def given_tolerances(given: Mapping[str, float | str]) -> Tolerances:
    with suppress(TypeError, ValueError):
        tolerances = Tolerances(**{name: float(value) for name, value in given.items()})
        if all(0 < value < math.inf for value in vars(tolerances).values()):
            return tolerances
    raise OptionError(
        f"The tolerances cannot be {dict(given)}.",
        "Give position (m), rotation (rad) or gripper (share of the stroke) above 0, such as position=0.002.",
    )


def representation_card(
    dataset: Dataset,
    sample: AuditSample,
    horizon: int | None,
    tolerances: Tolerances,
    plugged: Mapping[str, Codec],
    unreadable: str = "",
) -> RepresentationCard:
    """Measure every representation. The card passes if one of them does, since a policy needs only one."""
    horizon = _one_second(dataset) if horizon is None else horizon
    if not 1 <= horizon <= MAX_HORIZON:
        raise OptionError(f"--horizon cannot be {horizon}.", f"Give 1 to {MAX_HORIZON} steps.")
    absent = unreadable or why_no_action(dataset)
    chunks = None if absent else read_chunks(dataset, sample, horizon)
    rows = [
        _representation(name, dataset, chunks, tolerances, plugged.get(name))
        if chunks
        else RepresentationCheck(name, Status.MISSING, absent or "There is no valid action to encode.")
        for name in (*BUILT_IN, *LEARNED)
    ]
    passed = [row.name for row in rows if row.status == Status.PASS]
    return RepresentationCard(
        dataset=dataset.id,
        status=Status.PASS if passed else rows[0].status,
        reason=f"Within tolerance on {sample}: {', '.join(passed)}." if passed else rows[0].reason,
        sample=sample.size(int(chunks.real.sum()) if chunks else 0),
        horizon=horizon,
        tolerances=tolerances,
        representations=rows,
    )


def why_no_action(dataset: Dataset) -> str | None:
    """Return why the dataset has no action to audit, or None if it has one."""
    if action := dataset.features.get(ACTION):
        numeric = action.dtype.startswith(("float", "int", "uint", "bool"))
        return None if numeric else f"The feature `{ACTION}` holds {action.dtype}, not numbers."
    similar = ", ".join(key for key in dataset.features if key.startswith(ACTION))
    return f"The dataset has no `{ACTION}` feature." + (
        f" Only that name is audited, not {similar}." if similar else ""
    )


def _one_second(dataset: Dataset) -> int:
    return min(max(1, round(dataset.rate_hz)), MAX_HORIZON)


def is_customised(dataset: Dataset, card: RepresentationCard) -> bool:
    """Return whether a card was made with the user's own horizon, tolerances or codecs."""
    plugged = any(row.status != Status.NOT_EXERCISED for row in card.representations if row.name in LEARNED)
    return plugged or card.horizon != _one_second(dataset) or card.tolerances != Tolerances()


def _built_in(name: str, dataset: Dataset, chunks: Chunks) -> Codec:
    if name == "continuous":
        return Continuous(*centre_and_scale(chunks.statistics, Mode.MEAN_STD))
    if name == "relative_chunks":
        return RelativeChunkCodec(ChunkTransform.of(dataset.semantics(ACTION), dataset.semantics(STATE)))
    tokens = ActionTokens.from_statistics(chunks.statistics)
    return BinTokens(tokens) if name == "bin_tokens" else DctTokens(tokens, chunks.actions[: _held_out(chunks)])


def _held_out(chunks: Chunks) -> int:
    """Return the first chunk that lengths are counted on. Vocabularies are learnt from those before it."""
    return len(chunks.actions) // 2


def _representation(
    name: str, dataset: Dataset, chunks: Chunks, tolerances: Tolerances, plugged: Codec | None
) -> RepresentationCheck:
    if name in LEARNED and plugged is None:
        return RepresentationCheck(name, Status.NOT_EXERCISED, f"No codec was given; add --codec {name}=FILE.py:NAME.")
    try:
        codec = _built_in(name, dataset, chunks) if plugged is None else plugged
    except IncompatibleError as error:
        if not dataset.semantics(ACTION):
            return RepresentationCheck(name, Status.MISSING, "The dataset does not say what its action means.")
        return RepresentationCheck(name, Status.INCOMPATIBLE, error.problem + audit_in_eef(dataset))
    try:
        decoded, row = _round_trip(name, codec, chunks)
    except Exception as error:
        if plugged is None:
            raise
        raise OptionError(f"The codec for {name} raised {error!r}.", "Correct the codec.") from error
    if not (np.abs(decoded) <= np.finfo(np.float32).max).all():
        return replace(row, reason="It decodes to values that are not finite.")
    try:
        errors = _errors(dataset, chunks, decoded)
    except ValueError as error:
        return replace(row, reason=f"It decodes to values that are not a rotation: {error}.")
    status, reason = _verdict(errors, tolerances)
    return replace(row, status=status, reason=reason, errors=errors)


def _round_trip(name: str, codec: Codec, chunks: Chunks) -> tuple[Array, RepresentationCheck]:
    """Return the decoded real rows, and a failed check with the costs. Chunks go one at a time, as on a robot."""
    decoded = np.empty_like(chunks.actions)
    sizes, bits, seconds = [], [], []
    for index, (actions, context) in enumerate(zip(chunks.actions, chunks.contexts, strict=True)):
        codes = np.asarray(codec.encode(actions.copy(), context))
        start = time.perf_counter()
        chunk = np.asarray(codec.decode(codes, context))
        seconds.append(time.perf_counter() - start)
        if chunk.shape != context.shape:
            raise ValueError(f"decode returned shape {chunk.shape}, not {context.shape}")
        decoded[index] = chunk
        sizes.append(codes.size)
        bits.append(codes.size * getattr(codec, "bits_per_code", 8 * codes.itemsize))
    held_out = slice(_held_out(chunks), None)
    clipped = getattr(codec, "clipped", None)
    return decoded[chunks.real], replace(
        RepresentationCheck(name, Status.FAIL, ""),
        clipping_rate=float(np.mean(clipped(chunks.actions[chunks.real]))) if clipped else None,
        values_per_chunk=float(np.mean(sizes[held_out])),
        compression=32 * decoded[0].size / max(float(np.mean(bits[held_out])), 1),
        decode_ms=1000 * float(np.median(seconds)),
    )


def _errors(dataset: Dataset, chunks: Chunks, decoded: Array) -> ErrorsByScope:
    true = chunks.actions[chunks.real]
    parts = dataset.semantics(ACTION).parts or [VectorPart(ACTION, 0, true.shape[1])]
    errors = [error for part in parts for error in part_errors(part, true, decoded, dataset.rate_hz)]

    def summaries(where: Array) -> list[ErrorSummary]:
        return [error.summary(where) for error in errors] if where.any() else []

    phases = {str(phase): summaries(chunks.phases == phase) for phase in np.unique(chunks.phases) if phase}
    return ErrorsByScope(summaries(np.ones(len(true), bool)), summaries(chunks.transitions), phases)


def _verdict(errors: ErrorsByScope, tolerances: Tolerances) -> tuple[Status, str]:
    """Judge all steps together, and each scope alone as well, because the steps that decide a task are few."""
    scopes = {"over all steps": errors.all, "around gripper transitions": errors.gripper_transitions}
    scopes |= {f"in phase {phase}": entries for phase, entries in errors.phases.items()}
    allowed = {"m": tolerances.position, "rad": tolerances.rotation, STROKE: tolerances.gripper}
    judged = [(scope, entry) for scope, entries in scopes.items() for entry in entries if entry.unit != UNKNOWN]
    if over := [(scope, entry) for scope, entry in judged if entry.p95 > allowed[entry.unit]]:
        scope, entry = max(over, key=lambda found: found[1].p95 / allowed[found[1].unit])
        found = f"The p95 error of {entry.part} {scope} is {entry.p95:.3g} {entry.unit}"
        return Status.FAIL, f"{found}; the tolerance is {allowed[entry.unit]:g}."
    unjudged = [entry.part for entry in errors.all if entry.unit == UNKNOWN and entry.quantity != "terminate"]
    if unjudged or not judged:
        return Status.NOT_MEASURED, f"No physical unit is known for {', '.join(unjudged) or 'the action'}."
    return Status.PASS, "Every p95 error is within tolerance."
