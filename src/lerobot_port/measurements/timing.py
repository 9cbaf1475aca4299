"""Jitter, gaps and the age of observations, from a source's own clocks.

Intervals lie within episodes, and leave out a first one that the spec expects to be long. Jitter is an interval's
distance from the nominal period, and a gap is an interval of over 1.5 periods.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import ClassVar

import numpy as np
from msgspec import UNSET, UnsetType

from lerobot_port.documents import to_json
from lerobot_port.episode import Array, Columns, Field
from lerobot_port.files import Json
from lerobot_port.meaning.spec import UNKNOWN, ClockSpec, Spec
from lerobot_port.measurements.clocks import GAP_PERIODS, MISSING, nanoseconds
from lerobot_port.measurements.distribution import Distribution, Figures, rounded, summarise
from lerobot_port.names import source_column, validity_column

_SPANS = {
    "observation_age": ("capture", "execution"),
    "transport": ("capture", "arrival"),
    "age_since_arrival": ("arrival", "execution"),
}
_Distributions = dict[tuple[str, str], Distribution]


@dataclass(frozen=True)
class StepTiming:
    clock: str
    nominal_hz: float | str
    measured_hz: float | None
    first_interval_ms: Figures | UnsetType = UNSET
    interval_ms: Figures | UnsetType = UNSET
    jitter_ms: Figures | UnsetType = UNSET
    gaps_ms: Figures | UnsetType = UNSET


@dataclass(frozen=True)
class TimingReport:
    """What the source has no clock for is `missing`. A span's row is JSON, because one of its keys is `from`."""

    clocks: Mapping[str, list[str] | str]
    steps: list[StepTiming] | str
    observation_age: list[Json] | str
    transport: list[Json] | str
    age_since_arrival: list[Json] | str


@dataclass(frozen=True)
class Timing:
    spec: Spec
    fields: Mapping[str, Field]
    name: ClassVar[str] = "timing"

    def _clocks(self, moment: str) -> dict[str, ClockSpec]:
        return {
            field: clock
            for field, clock in self.spec.clocks.items()
            if clock.moment == moment and field in self.fields and self.fields[field].width == 1
        }

    def _pairs(self, span: str) -> Iterator[tuple[str, str, bool]]:
        """Yield the clocks at a span's two ends, and whether they count from one epoch."""
        starts, ends = map(self._clocks, _SPANS[span])
        for start, first in starts.items():
            for end, last in ends.items():
                if last.moment == "execution" or first.of == last.of:
                    yield start, end, first.epoch == last.epoch != UNKNOWN

    def _read(self, columns: Columns, field: str) -> tuple[Array, Array]:
        """Return a clock's readings in ns, and the rows that have it."""
        times, real = nanoseconds(columns[source_column(field)], self.spec.clocks[field].unit)
        group = self.fields[field].optional
        return times, real & columns[validity_column(group)].reshape(-1) if group else real

    def measure(self, columns: Columns, starts: Array) -> _Distributions:
        measured = {}
        for field, clock in self._clocks("step").items():
            times, real = self._read(columns, field)
            # Row t has the interval that ends at it.
            real = real & np.roll(real, 1)
            intervals = np.diff(times, prepend=times[:1]) / 1e6
            steps = np.arange(len(times)) - np.repeat(starts, np.diff(starts, append=len(times)))
            apart = 1 if clock.long_first_interval else 0
            measured[field, "first_interval_ms"] = intervals[real & (steps == 1)]
            measured[field, "interval_ms"] = intervals = intervals[real & (steps > apart)]
            if self.spec.rate_hz.known:
                period = 1000 / self.spec.rate_hz.value
                measured[field, "jitter_ms"] = abs(intervals - period)
                measured[field, "gaps_ms"] = intervals[intervals > GAP_PERIODS * period]
        for start, end, comparable in (pair for span in _SPANS for pair in self._pairs(span)):
            if comparable:
                (early, has_early), (late, has_late) = self._read(columns, start), self._read(columns, end)
                measured[start, end] = (late - early)[has_early & has_late] / 1e6
        return {key: Distribution.of(values) for key, values in measured.items()}

    def report(self, partials: Sequence[_Distributions]) -> TimingReport:
        figures = {key: summarise(each[key] for each in partials) for key in (partials[0] if partials else ())}
        moments = ("step", "capture", "arrival", "execution")
        clocks = {moment: list(self._clocks(moment)) or MISSING for moment in moments}
        steps = [self._steps(field, figures) for field in self._clocks("step")]
        spans = {span: [self._span(*pair, figures) for pair in self._pairs(span)] or MISSING for span in _SPANS}
        return TimingReport(clocks, steps or MISSING, **spans)

    def _steps(self, field: str, figures: Mapping[tuple[str, str], Figures]) -> StepTiming:
        own = {name: value for (clock, name), value in figures.items() if clock == field}
        mean = own.get("interval_ms", Figures()).mean
        return StepTiming(field, self.spec.rate_hz.value, rounded(1000 / mean) if mean else None, **own)

    def _span(self, start: str, end: str, comparable: bool, figures: Mapping[tuple[str, str], Figures]) -> Json:
        first, last = self.spec.clocks[start], self.spec.clocks[end]
        row = {"of": first.of, "from": start, "to": end}
        if not comparable:
            return row | {"not_measured": f"The clocks' epochs are {first.epoch} and {last.epoch}."}
        notes = {} if first.note is None else {"note": first.note}
        return {**row, "unit": "ms", **to_json(figures.get((start, end), Figures())), **notes}
