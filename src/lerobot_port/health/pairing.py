"""Which value of the state measures what a value of the action commands: by their meaning, or else by a sample."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from lerobot_port.episode import Array
from lerobot_port.health.dimensions import RATES, Dimension, Dimensions
from lerobot_port.meaning.spec import UNKNOWN
from lerobot_port.spaces.grippers import opening_sign

MIN_STEPS, SURE_STEPS = 8, 16
"""In an episode shorter than the first, any two motions may look alike. Below the second, that is still no rarity."""
_FOLLOWS, _FOLLOWS_ELSEWHERE = 0.6, 0.85  # The correlations that pair values at the same index, and at another.


@dataclass(frozen=True)
class CommandPair:
    command: int  # places among the dimensions
    state: int
    rate: bool  # The command is a change or a speed, and not a target.
    sign: int  # It is 1 if they rise together, -1 if not, and 0 if the episodes must tell.
    certain: bool  # The meaning says that they belong together, whatever the episodes show.
    turn: bool = False  # It is, or may be, a rotation, whose command and measurement are often about different axes.
    weight: float = 1.0  # It brings the command's motion to the size of the state's, and `unit` that to about 1.
    unit: float = 1.0


@dataclass(frozen=True)
class Pairing:
    arm: Sequence[CommandPair]
    grippers: Sequence[CommandPair]
    span: int  # Motion is taken over so many steps, which averages out a fast sensor's noise.
    reach: int  # Lags are tried up to so many steps either way.

    @classmethod
    def of(cls, dimensions: Dimensions, sample: Sequence[tuple[Array, Array]], rate_hz: float) -> "Pairing":
        """`sample` holds the values and the changes of some episodes."""
        span, reach = max(1, round(rate_hz / 10)), int(np.clip(rate_hz, 10, 60))
        usable, short = ([own for own in sample if len(own[0]) >= least + span] for least in (SURE_STEPS, MIN_STEPS))
        usable = usable or short * (len(short) >= 10)
        both = dimensions.commanded.any() and not dimensions.commanded.all()
        if not both or not sample:
            return cls([], [], span, reach)
        rows = np.vstack([values for values, _ in sample])
        arm = _arm_pairs(dimensions, rows, usable, span, reach)
        return cls(arm, _gripper_pairs(dimensions, rows, arm, sample), span, reach)


def summed(rows: Array, span: int) -> Array:
    """Return the sums of every `span` successive rows, less their mean."""
    totals = np.cumsum(np.vstack([np.zeros_like(rows[:1]), rows]), axis=0)
    sums = totals[span:] - totals[:-span]
    centred = sums - sums.mean(axis=0)
    return np.asarray(centred * (np.abs(centred).max(axis=0) > 1e-9 * np.abs(totals).max(axis=0)))


def _unit_length(rows: Array) -> Array:
    return np.asarray(rows / np.maximum(np.linalg.norm(rows, axis=0), 1e-30))


def _correlations(
    sample: Sequence[tuple[Array, Array]], commands: Array, states: Array, span: int, reach: int
) -> tuple[Array, Array]:
    """Return the usual correlation of each command, as a target and as a rate, with each state's motion.

    Its shape is (2, commands, states). The second array is the usual size of each value's motion, in both readings.
    """
    readings = [np.stack([summed(changes, span), summed(values[:-1], span)]) for values, changes in sample]
    units = [
        (np.stack([_unit_length(own[:, commands]) for own in each]), _unit_length(each[0][:, states]))
        for each in readings
    ]

    def at(lag: int) -> Array:
        """Return the median over the episodes in which both values move, so that a faulty few do not count."""
        found = np.array(
            [x[:, max(-lag, 0) : len(y) - max(lag, 0)].mT @ y[max(lag, 0) : len(y) - max(-lag, 0)] for x, y in units]
        )
        ranked = np.sort(np.where(found != 0, found, np.inf), axis=0)
        middle = np.take_along_axis(ranked, np.count_nonzero(found, axis=0, keepdims=True) // 2 % len(found), axis=0)
        return np.asarray(np.nan_to_num(middle[0], posinf=0))

    most = min(reach, min(len(y) for _, y in units) // 2) // span * span
    found = np.array([at(lag) for lag in range(-most, most + 1, span)])
    best = np.abs(found).max(axis=3).sum(axis=2).argmax(axis=0)
    return found[best, [0, 1]], np.quantile([each.std(axis=1) for each in readings], 0.75, axis=0)


def _stated_partner(dimensions: Dimensions, command: Dimension) -> int | None:
    """Return the state's value that the meaning pairs with a commanded position or joint."""
    part = command.part
    for place, other in enumerate(dimensions.each):
        own = other.part
        same = (own.quantity, own.side, own.stop - own.start) == (part.quantity, part.side, part.stop - part.start)
        agreed = part.quantity == "joints" or part.frame == own.frame != UNKNOWN
        if same and agreed and other.is_arm and other.key != command.key:
            rivals = {each.part.name for each in dimensions.each if each.part.quantity == part.quantity}
            if other.index - own.start == command.index - part.start and (own.name == part.name or len(rivals) <= 2):
                return place if part.quantity in ("position", "joints") and part.mode in ("absolute", *RATES) else None
    return None


def _alike(rows: Array, commands: Array, states: Array) -> Array:
    """Return whether each command lies where the state of its place does, as a target would."""
    low, middle, high = np.quantile(rows, [0.1, 0.5, 0.9], axis=0)
    a, b = (high - low)[commands], (high - low)[states]
    return np.asarray((np.abs(middle[commands] - middle[states]) < 0.3 * b) & (a < 1.5 * b) & (b < 1.5 * a))


def _arm_pairs(
    dimensions: Dimensions, rows: Array, sample: Sequence[tuple[Array, Array]], span: int, reach: int
) -> list[CommandPair]:
    each, width = dimensions.each, int(dimensions.commanded.sum())
    commands, states = (np.flatnonzero(dimensions.arm & own) for own in (dimensions.commanded, ~dimensions.commanded))
    if not len(commands) or not len(states):
        return []
    unknown: tuple[Array, Array] = np.zeros((2, len(commands), len(states))), np.ones((2, len(each)))
    found, sizes = _correlations(sample, commands, states, span, reach) if sample else unknown
    # Of unknown values, an action that mostly lies where the state does is a target for it, place by place.
    facing = commands[np.isin(commands + width, states)]
    spread, centre = rows.std(axis=0)[facing + width], np.abs(rows.mean(axis=0))[facing + width]
    moving = spread > 0.05 * spread.max(initial=0)
    alike = _alike(rows, facing, facing + width)
    as_target, as_rate = found[:, np.searchsorted(commands, facing), np.searchsorted(states, facing + width)]
    named = np.array([each[n].name == each[n + width].name and "pos" in each[n].name for n in facing], bool)
    shown = (centre > 0.3 * spread) | (as_target > np.maximum(0.8, as_rate)) | named  # A speed lies around 0 too.
    targets = alike[moving].sum() >= max(2, moving.sum() / 2) and shown[alike].any()
    followed = facing[as_rate > 0.8]
    fixed = ~np.any([changes.any(axis=0) for _, changes in sample], axis=0) if sample else np.ptp(rows, axis=0) == 0
    speeds = [span * np.sqrt(np.square(changes[1:]).mean(axis=0)) for _, changes in sample]
    pairs, usual = [], dimensions.scales(np.quantile(speeds or sizes, 0.75, axis=0))
    for row, place in enumerate(commands.tolist()):
        part, strengths = each[place].part, np.abs(found[:, row])
        strengths[0] *= np.where(
            (found[0, row] < 0) & (not targets), 0.8, 1
        )  # A fading speed looks like such a target.
        state, rate = _stated_partner(dimensions, each[place]), part.mode in RATES
        if state is None and targets and part.quantity == UNKNOWN and place in facing:
            command, measured = rows[:, place], rows[:, place + width]
            reached = not command[0] or measured.min() <= command[0] <= measured.max()
            silent = fixed[place + width] or (fixed[place] and reached)
            state = place + width if alike[facing == place][0] or silent else None
        elif state is None and part.quantity == UNKNOWN and place in facing[:3] and place not in followed:
            # Where the other values are changes of the state, place by place, so is one that never varies.
            silent = fixed[place] or fixed[place + width]
            state, rate = place + width if silent and len(followed) >= 2 and followed.max() > place else None, True
        sign, certain = 1, state is not None
        if state is None:
            fitting = [UNKNOWN in (part.quantity, q := each[n].part.quantity) or q == part.quantity for n in states]
            readings = [[part.mode not in RATES], [part.mode != "absolute"]]
            margins = (strengths - np.where(states == place + width, _FOLLOWS, _FOLLOWS_ELSEWHERE)) * fitting * readings
            if margins.max() <= 0:
                continue
            reading, column = np.unravel_index(margins.argmax(), margins.shape)
            state, rate, sign = int(states[column]), bool(reading), int(np.sign(found[reading, row, column]))
            if targets and state == place + width and not rate and sign < 0 and len(np.unique(rows[:, place])) > 2:
                sign, certain = 1, True  # Among targets, one that goes the other way is reversed.
        turn = part.quantity == "rotation" or (part.quantity == UNKNOWN and rate and place % 7 >= 3)
        size = usual[state] * (4 if turn else 1)
        weight = sizes[0, state] / sizes[int(rate), place] if rate and sizes[1, place] else 1.0
        pairs.append(CommandPair(place, state, rate, sign, certain, turn, weight, 1 / size))
    # A value of the state that never moves shows no gain of its own.
    gain = float(np.median([pair.weight for pair in pairs if pair.rate and pair.weight and not pair.turn] or 0))
    return [replace(pair, weight=pair.weight or gain) for pair in pairs]


def _opening(dimension: Dimension) -> int:
    claims = dimension.part.claims
    return opening_sign(claims.get("open", UNKNOWN), claims.get("closed", UNKNOWN))


def _gripper_pairs(
    dimensions: Dimensions, rows: Array, arm: Sequence[CommandPair], sample: Sequence[tuple[Array, Array]]
) -> list[CommandPair]:
    """Pair the grippers in order. One that has no name is a command of two values, or else the last."""
    each, width = dimensions.each, int(dimensions.commanded.sum())
    unknown, paired = dimensions.of_quantity(UNKNOWN) & dimensions.arm, {pair.command for pair in arm}
    commands = [n for n in range(width) if each[n].is_gripper]
    unnamed = [n for n in range(width) if unknown[n] and n not in paired]
    commands = commands or [n for n in unnamed if len(np.unique(rows[:, n])) == 2 or n == width - 1]
    # Of two fingers, the first rises as the gripper opens.
    firsts = [
        n for n in range(width, len(each)) if each[n].part.quantity == UNKNOWN or each[n].index == each[n].part.start
    ]
    states = [n for n in firsts if each[n].is_gripper and each[n].part.mode not in RATES]
    pairs = []
    for order, place in enumerate(commands):
        command, rate = each[place], each[place].part.mode in RATES
        own = [n for n in states if each[n].part.side == command.part.side]
        state = own[0] if len(own) == 1 else states[order] if len(states) == len(commands) else None
        if state is None:
            free = own or sorted({*np.flatnonzero(unknown[width:]) + width} - {pair.state for pair in arm})
            found = [
                _unit_length(v[:, [place]] - v[:, place].mean()).T @ _unit_length(summed(v[:, free], 1))
                for v, _ in sample
            ]
            strengths = np.abs(found).sum(axis=0)[0] / max(1, np.any(found, axis=2).sum())
            if strengths.max(initial=0) < 0.75:
                continue
            state = int(free[strengths.argmax()])
        sign = _opening(command) * _opening(each[state]) * (command.part.mode != UNKNOWN)
        if not sign and state == place + width and command.name == each[state].name:
            sign = int(any(pair.certain and not pair.rate for pair in arm) and command.part.quantity == UNKNOWN)
        pairs.append(CommandPair(place, state, rate, sign, bool(sign)))
    return pairs
