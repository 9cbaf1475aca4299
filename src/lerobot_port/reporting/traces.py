"""An episode's action and state as plots, with each action beside the measurement of what it controls."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from math import isfinite

import numpy as np

from lerobot_port.episode import Array, Columns
from lerobot_port.files import Json
from lerobot_port.meaning.spec import UNKNOWN
from lerobot_port.meaning.vectors import VectorPart
from lerobot_port.names import ACTION, STATE, VALID_ACTION
from lerobot_port.writing.description import DescribedPart, in_words

_COMPARABLE = ("quantity", "side", "tracked_point", "rotation", "unit", "frame")
_ADDITIVE = ("position", "joints")  # A rotation's change is not the difference of its numbers.


@dataclass(frozen=True)
class Plot:
    """One dimension of the action, of the state, or of both on one axis."""

    title: str
    unit: str
    action: int | None = None
    state: int | None = None
    state_as_change: bool = False  # The action is a delta, so the state's change to the next step is drawn.

    def to_json(self, columns: Columns) -> Json:
        """Return an episode's values as plots.js draws them."""
        series = {}
        if self.action is not None:
            valid = np.ravel(columns.get(VALID_ACTION, True))
            series["action"] = np.where(valid, _dimension(columns[ACTION], self.action), np.nan)
        if self.state is not None:
            state = _dimension(columns[STATE], self.state)
            series |= {"change": np.diff(state, append=np.nan)} if self.state_as_change else {"state": state}
        vector = "state" if self.action is None else "action"
        title = f"{vector} {self.title}" if self.title.isdecimal() else self.title
        return {"title": title, "unit": self.unit, "series": {k: _numbers(v) for k, v in series.items()}}


def plots(meanings: Mapping[str, Sequence[DescribedPart]]) -> list[Plot]:
    """Plan a plot for each dimension of the action, then for the state's others. Grippers come before all."""
    states = list(meanings.get(STATE, ()))
    grippers = {d.name for parts in meanings.values() for p, own, _ in parts if p.quantity == "gripper" for d in own}
    planned: list[Plot] = []
    for action in meanings.get(ACTION, ()):
        unit, partners = _unit(action.part), {}
        if state := next((state for state in states if _measures(state, action)), None):
            states.remove(state)
            partners = {place: dimension.index for place, dimension in enumerate(state.dimensions)}
            if _unit(state.part) != unit:  # Two grippers may count differently.
                unit = f"action: {unit or UNKNOWN}; state: {_unit(state.part) or UNKNOWN}"
        for place, each in enumerate(action.dimensions):
            planned.append(Plot(each.name, unit, each.index, partners.get(place), _is_difference(action.part)))
    planned += [Plot(each.name, _unit(part), state=each.index) for part, own, _ in states for each in own]
    return sorted(planned, key=lambda plot: plot.title not in grippers and "grip" not in plot.title.lower())


def _measures(measured: DescribedPart, commanded: DescribedPart) -> bool:
    """Whether the two belong on one axis. That is read from their claims or names, never from their values."""
    state, action = measured.part, commanded.part
    if len(measured.dimensions) != len(commanded.dimensions):
        return False
    if action.quantity == UNKNOWN:
        labels = [each.name for each in commanded.dimensions]
        return labels == [each.name for each in measured.dimensions] and not "".join(labels).isdecimal()
    if action.quantity == "gripper":
        return (state.quantity, state.side) == ("gripper", action.side)
    comparable = action.mode == "absolute" or _is_difference(action)
    known = state.mode == "absolute" and action.quantity != "other" and action.claims.get("unit") != UNKNOWN
    return comparable and known and all(state.claims.get(name) == action.claims.get(name) for name in _COMPARABLE)


def _is_difference(action: VectorPart) -> bool:
    return action.mode == "delta" and action.quantity in _ADDITIVE


def _unit(part: VectorPart) -> str:
    if part.quantity == "gripper":
        return f"open = {in_words(part.claims.get('open', UNKNOWN))}"
    return "" if part.unit in (UNKNOWN, "none") else part.unit


def _dimension(rows: Array, index: int) -> Array:
    return rows.reshape(len(rows), -1)[:, index].astype(np.float64)


def _numbers(values: Array) -> list[float | None]:
    return [float(f"{value:.5g}") if isfinite(value) else None for value in values.tolist()]
