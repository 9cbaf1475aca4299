"""Which steps of an RLDS episode hold padding in place of an action.

RLDS calls the action of an `is_last` step invalid, and EnvLogger writes zeros there. Yet most builders store a real
action on that step, so the flag decides nothing alone: the values must show padding too.

Leaving out any `terminate` flag, an action is padding if:
- it is all zeros, on or after an `is_last` step at the episode's end;
- the episode ends in two `is_last` steps, or in more that share one action;
- smooth targets jump to zero on the `is_last` step;
- no step is `is_last`, and the last has zeros for both action and discount; or
- there is no `is_last` field, and only the last action is all zeros.
"""

import re
from collections.abc import Callable

import numpy as np

from lerobot_port.source import Array, Spec

_JUMP = 5  # times the largest change between two real steps

Lookup = Callable[[str], Array | None]


def padding_steps(spec: Spec, lookup: Lookup, length: int) -> Array | None:
    """Return one bool a step, or None if every action is real."""
    if spec.last_action_is_padding is False:
        return None
    count = int(bool(spec.last_action_is_padding))
    if (actions := _actions(spec, lookup, length)) is not None:
        ended, discount = (_scalars(lookup(name), length) for name in ("is_last", "discount"))
        count = max(count, _padded(actions, None if ended is None else ended != 0, discount))
    return np.arange(length) >= length - count if count else None


def _padded(actions: Array, ended: Array | None, discount: Array | None) -> int:
    """Return how many steps at the end are padding."""
    blank = ((actions == 0) | np.isnan(actions)).all(axis=1)
    if ended is None or not ended.any():
        # A logger that is closed within an episode sets no is_last, but pads the discount as well.
        if ended is not None and discount is not None and discount[-1] == 0:
            return int(blank[-1])
        return int(ended is None and len(blank) > 1 and blank[-1] and not blank[:-1].any())
    end, repeated = int(ended.argmax()), _tail(ended)
    # Google's converters append two is_last steps. A longer run with changing actions is a simulator's `done` flag.
    if 1 < repeated < len(ended) and (repeated == 2 or (actions[-repeated:] == actions[-1]).all()):
        return repeated
    if blank[-1]:
        return min(_tail(blank), len(blank) - end if end else 1)
    return int(ended[-1] and _drops_to_zero(actions))


def _drops_to_zero(actions: Array) -> bool:
    """Return whether smooth targets end in a jump to zero, whatever switches such as a gripper do."""
    moving = actions[:, [len(np.unique(values)) > 2 for values in actions[:-1].T]]
    if not moving.size or moving[-1].any():
        return False
    changes = np.abs(np.diff(moving, axis=0)).max(axis=1)
    return bool(changes[-1] > _JUMP * changes[:-1].max())


def _tail(flags: Array) -> int:
    return len(flags) if flags.all() else int(flags[::-1].argmin())


def _scalars(rows: Array | None, length: int) -> Array | None:
    return rows.reshape(length) if rows is not None and rows.size == length and rows.dtype != object else None


def _actions(spec: Spec, lookup: Lookup, length: int) -> Array | None:
    """Return the default action as (steps, values), without the flag that ends an episode."""
    vector = next(iter(spec.actions.values()), None)
    if vector is None or vector.next_row:
        return None
    pieces = []
    for part in vector.parts:
        if part.quantity != "terminate" and not re.search("terminate", part.field, re.IGNORECASE):
            rows = lookup(part.field)
            if rows is None or len(rows) != length or rows.dtype == object:
                return None
            rows = rows.reshape(length, -1)
            pieces.append(rows if part.indices is None else rows[:, list(part.indices)])
    return np.hstack(pieces).astype(np.float64) if pieces else None
