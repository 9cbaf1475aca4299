"""What is measured of one episode's action and state. It is a few numbers for each value, however long the episode."""

from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from lerobot_port.episode import Array
from lerobot_port.health.dimensions import Dimensions
from lerobot_port.health.pairing import MIN_STEPS, Pairing, summed

Fields = list[tuple[Any, ...]]


def signal_fields(dimensions: Dimensions, pairing: Pairing) -> Fields:
    each, pairs, grippers = (len(dimensions),), (len(pairing.arm),), (len(pairing.grippers),)
    return [
        ("rows", "i4"),  # those that hold a real action
        ("low", "f4", each),
        ("high", "f4", each),
        ("travel", "f4", each),  # the range, with angles unwrapped and without its few most extreme rows
        ("changing", "f2", each),  # the share of the steps at which it changes
        ("fast", "f4", each),  # a change that only a few steps exceed
        ("leap", "f4", each),  # the largest change that is far larger than those around it ...
        ("leap_at", "i4", each),  # ... and the step that it leads to
        ("first_leap", "f4", each),  # the same as the episode begins, when a robot is often still settling
        ("hold", "i4", each),  # the most successive steps without a change, while another value changes ...
        ("hold_at", "i4", each),  # ... the first of them ...
        ("hold_zero", "?", each),  # ... whether it is 0 there ...
        ("hold_partner", "f4", each),  # ... and how far its partner travels meanwhile, in the state's unit
        ("freeze", "i4"),  # the same for the whole state ...
        ("freeze_at", "i4"),
        ("freeze_commands", "f4", each),  # ... and how far each command travels meanwhile, in its partner's unit if any
        ("fit", "f2", (2 * pairing.reach + 1,)),  # the correlation of all commands with the motion, at each lag
        ("pair_fit", "f2", pairs),  # that of each pair, at the best lag
        ("effort", "f4", (2, *pairs)),  # the size of each command and of each motion, where about 1 is usual
        ("gripper_fit", "f2", grippers),
        ("gripper_level", "f4", (2, *grippers)),  # the command's and the state's median
    ]


def measure_signals(record: Any, dimensions: Dimensions, pairing: Pairing, values: Array, steps: Array) -> Array:
    """Fill in an episode's record, and return the path of each value, of shape (rows, len(dimensions))."""
    record["rows"], record["low"], record["high"] = len(values), values.min(axis=0), values.max(axis=0)
    changes = dimensions.changes(values, steps)
    paths = np.vstack([np.zeros_like(values[:1]), np.cumsum(changes, axis=0)])
    if len(changes) < 2:
        return paths
    ranked, few = np.sort(paths, axis=0), min(3, len(changes) // 12)
    record["travel"] = ranked[-1 - few] - ranked[few]
    _leaps(record, np.abs(changes), steps, min(4 * pairing.span, len(changes) // 12) or 1)
    implied = paths.copy()  # A paired command's path becomes the one that it asks of the state.
    partners = np.full(len(dimensions), -1)
    for pair in pairing.arm:
        partners[[pair.command, pair.state]] = pair.state, pair.command
        if pair.rate:
            implied[:, pair.command] = (np.cumsum(values[:, pair.command]) - values[:, pair.command]) * pair.weight
    _holds(record, dimensions, values, steps, implied, partners)
    if pairing.arm and len(values) >= MIN_STEPS + pairing.span:
        _following(record, pairing, values, changes)
    for place, pair in enumerate(pairing.grippers):
        command, state = values[:, pair.command], values[:, pair.state]
        record["gripper_level"][:, place] = np.sort(values[:, [pair.command, pair.state]], axis=0)[len(values) // 2]
        x, y = (command[:-1], np.diff(state)) if pair.rate else (command, state)
        x, y = x - x.mean(), y - y.mean()
        lags = np.correlate(np.pad(y, (0, min(pairing.reach // 2, len(y) // 8))), x)
        record["gripper_fit"][place] = lags[np.abs(lags).argmax()] / max(np.sqrt((x @ x) * (y @ y)), 1e-20)
    return paths


def _leaps(record: Any, sizes: Array, steps: Array, settling: int) -> None:
    count = len(sizes)
    record["changing"] = np.count_nonzero(sizes, axis=0) / count
    record["fast"] = np.sort(sizes, axis=0)[-min(max(3, count // 30), count)]
    # A glitch leaves and comes back, so the largest change nearby is passed over.
    padded = np.pad(sizes, ((3, 3), (0, 0)), "reflect")
    largest = second = np.zeros_like(sizes)
    for shift in (0, 1, 2, 4, 5, 6):
        near = padded[shift : shift + count]
        largest, second = np.maximum(largest, near), np.maximum(second, np.minimum(largest, near))
    abrupt = sizes * (sizes > 3 * second)
    record["first_leap"], abrupt[:settling] = abrupt[:settling].max(axis=0), 0
    record["leap"], record["leap_at"] = abrupt.max(axis=0), steps[abrupt.argmax(axis=0) + 1]


def _longest_runs(same: Array, counted: Array) -> tuple[Array, Array, Array]:
    """Return the first row, the end and the `counted` steps of each column's run of true with most such steps."""
    places, totals = np.arange(1, len(same) + 1)[:, None], np.concatenate([[0], np.cumsum(counted)])
    starts = np.maximum.accumulate(np.where(same, 0, places), axis=0)
    lengths = totals[1:, None] - totals[starts]
    ends, columns = lengths.argmax(axis=0), np.arange(same.shape[1])
    return starts[ends, columns], ends + 1, lengths[ends, columns]


def _holds(record: Any, dimensions: Dimensions, values: Array, steps: Array, implied: Array, partners: Array) -> None:
    same = values[1:] == values[:-1]
    whole = same[:, ~dimensions.commanded & dimensions.arm].all(axis=1)
    first, end, _ = _longest_runs(whole[:, None], np.ones(len(same)))
    record["freeze"], record["freeze_at"] = end[0] - first[0], steps[min(first[0], len(same))]
    record["freeze_commands"] = np.ptp(implied[first[0] : end[0] + 1], axis=0)
    first, end, record["hold"] = _longest_runs(same, ~same[:, dimensions.arm].all(axis=1))
    record["hold_at"], record["hold_zero"] = steps[first], values[first, np.arange(len(first))] == 0
    for place in np.flatnonzero((partners >= 0) & (record["hold"] > 4)).tolist():
        # The state is still catching up as a command's hold begins, and a command leads as the state's ends.
        margin = (end[place] - first[place]) // 4
        own = slice(first[place] + margin, end[place] + 1) if dimensions.commanded[place] else None
        record["hold_partner"][place] = np.ptp(
            implied[own or slice(first[place], end[place] - margin), partners[place]]
        )


def _following(record: Any, pairing: Pairing, values: Array, changes: Array) -> None:
    """At lag 0, the action of step t goes with the motion from step t to t + 1."""
    pairs, reach = pairing.arm, pairing.reach
    # The first row may be left from before the episode, so its change is passed over.
    values, earlier, changes = values[2:-1], changes[1:-1], changes[2:]
    commands = np.stack([(values if pair.rate else earlier)[:, pair.command] for pair in pairs], axis=1)
    x = summed(commands, pairing.span) * [pair.sign * pair.weight * pair.unit for pair in pairs]
    y = summed(changes[:, [pair.state for pair in pairs]], pairing.span) * [pair.unit for pair in pairs]
    shifted = sliding_window_view(np.pad(y, ((reach, reach), (0, 0))), len(x), axis=0)
    products = np.einsum("lpt,pt->lp", shifted, np.ascontiguousarray(x.T))
    sizes = np.sqrt([np.vecdot(x.T, x.T), np.vecdot(y.T, y.T)])
    # A value that this episode uses far more than most do must not outweigh the others.
    effort = sizes / np.sqrt(len(x))
    excess = np.maximum(effort.max(axis=0), 1)
    products, sizes = products / excess**2, sizes / excess
    record["fit"], record["effort"] = products.sum(axis=1) / max(sizes[0] @ sizes[1], 1e-20), effort / excess
    record["pair_fit"] = products[np.abs(products).sum(axis=1).argmax()] / np.maximum(sizes[0] * sizes[1], 1e-20)
