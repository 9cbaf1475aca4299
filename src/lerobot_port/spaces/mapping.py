"""Compute `action` and `observation.state` in one action space from a source's fields."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from lerobot_port.episode import Array, Columns, Field
from lerobot_port.errors import BadEpisode, Reason
from lerobot_port.meaning.recorded import RecordedClaim, TransformStep
from lerobot_port.meaning.semantics import claims_of, describe
from lerobot_port.meaning.spec import Part, Spec
from lerobot_port.meaning.vectors import Feature
from lerobot_port.names import ACTION, STATE, VALID_ACTION
from lerobot_port.spaces.choice import ACHIEVED, BOTH, SIDES, Space, SpaceChoice
from lerobot_port.spaces.gaps import Gaps, repeated, still_values
from lerobot_port.spaces.layout import Layout, located, named
from lerobot_port.spaces.planning import choose_layout
from lerobot_port.spaces.steps import HEAD, REFERENCE, VALID, Channels, FirstRow, Place
from lerobot_port.spaces.two_arms import one_arm

_ROLES = {ACTION: "action.", STATE: "state."}


@dataclass(frozen=True)
class ActionMapping:
    spec: Spec
    choice: SpaceChoice
    layout: Layout

    @cached_property
    def parts(self) -> dict[str, dict[str, Part]]:
        """Each feature's parts, in order, by channel. A source may have no action, or no state."""
        features = {}
        for key, role in _ROLES.items():
            outputs = {channel: part for channel, part in self.layout.outputs.items() if channel.startswith(role)}
            if outputs:
                features[key] = dict(zip(outputs, named(list(outputs.values())), strict=True))
        return features

    @cached_property
    def features(self) -> dict[str, Feature]:
        """The action's and the state's entries in meta/info.json."""
        features = {}
        for key, parts in self.parts.items():
            names = tuple(name for part in parts.values() for name in part.names or ())
            semantics = describe(self.choice.space, self.spec, list(parts.values()), key == ACTION)
            if key == ACTION and self.choice.space == Space.EEF_DELTA_UNSCALED:
                semantics = replace(semantics, mask=self._mask(parts))
            features[key] = Feature("float32", (len(names),), names, semantics)
        return features

    def _mask(self, parts: Mapping[str, Part]) -> tuple[bool, ...]:
        """Return which of the action's values the source has."""
        slots = {step.channel: step.slots for step in self.layout.steps if isinstance(step, Place)}
        return tuple(
            not part["absent"].known and index in slots.get(channel, [index])
            for channel, part in parts.items()
            for index in range(part.width)
        )

    @property
    def fields(self) -> list[str]:
        """The source's fields that are read."""
        return list(dict.fromkeys(part.field for part in self.layout.inputs.values()))

    def steps(self) -> list[TransformStep]:
        """Return what is read and then every step, for the transform receipt."""
        reads = [
            {"channel": channel, "field": part.field, "indices": list(part.indices or ())}
            for channel, part in self.layout.inputs.items()
        ]
        return [TransformStep("map", "read", read, False) for read in reads] + [s.recorded() for s in self.layout.steps]

    def reads_whole_column(self, key: str, width: int) -> bool:
        """Whether the vector `key` is read from the source's field of that name, value for value."""
        read = [(part.field, index) for part in self.parts[key].values() for index in part.indices or ()]
        return read == [(key, index) for index in range(width)]

    def claims(self) -> list[RecordedClaim]:
        """Return every claim that bears on the output, including the unknown ones."""
        return [
            RecordedClaim.of(key, part.name, name, claim)
            for key, parts in self.parts.items()
            for part in parts.values()
            for name, claim in claims_of(part, key == ACTION).items()
        ]

    @cached_property
    def gaps(self) -> Gaps:
        return Gaps(self.spec, self.layout)

    @cached_property
    def arms(self) -> list["ActionMapping"]:
        """A mapping for each arm that the features hold, so that one arm's gaps leave the other's values alone."""
        if self.choice.hand != BOTH:
            return [self]
        return [replace(self, layout=one_arm(self.layout, side)) for side in SIDES]

    def apply(self, columns: Columns) -> dict[str, Array]:
        """Compute one episode's float32 features (steps, n) and `valid.action` from its columns by field name.

        Every row is taken as real. `map_rows` also deals with those that are not.
        """
        return self.joined(self.run(self.read(columns)))

    def read(self, columns: Columns, padding: Sequence[int] = ()) -> dict[str, Array]:
        """Return the channels before any step. A command may be NaN on the rows of `padding`, and is then read as 0."""
        channels = {}
        for channel, part in self.layout.inputs.items():
            if part.field not in columns:
                raise BadEpisode(Reason.OTHER_MEANING, f"it lacks {part.field}, from which {channel} is read")
            rows = columns[part.field]
            channels[channel] = rows.reshape(len(rows), -1)[:, part.indices].astype(np.float64)
            channels[VALID] = np.ones(len(rows), bool)
            if len(padding) and channel in self.gaps.commands:
                channels[channel][list(padding)] = np.nan_to_num(channels[channel][list(padding)], posinf=0, neginf=0)
            if not (finite := np.isfinite(channels[channel])).all():
                step = finite.all(axis=1).argmin()
                raise BadEpisode(Reason.NOT_FINITE, f"{part.field} is NaN or infinite at step {step}")
        return channels

    def run(self, inputs: Channels) -> dict[str, Array]:
        """Apply every step, and return all the channels."""
        channels = dict(inputs)
        for step in self.layout.steps:
            channels |= step.apply(channels)
        return channels

    def joined(self, channels: Channels) -> dict[str, Array]:
        """Join the output channels into the features."""
        with np.errstate(over="ignore"):
            mapped = {
                key: np.concatenate([channels[channel] for channel in parts], axis=1, dtype=np.float32)
                for key, parts in self.parts.items()
            }
        for key, rows in mapped.items():
            if not np.isfinite(rows).all():
                raise BadEpisode(Reason.NOT_FINITE, f"{key} holds a value that is not a finite 32-bit number")
        return mapped | ({VALID_ACTION: channels[VALID]} if ACTION in mapped else {})

    def head_poses(self, inputs: Channels, starts: Array) -> Channels:
        """Return the frame of `--frame head` for each row of several episodes, which begin at the rows `starts`."""
        firsts = {channel: rows[starts] for channel, rows in inputs.items() if channel.startswith(HEAD)}
        for step in self.layout.steps:
            if step.channel in firsts and not isinstance(step, FirstRow):
                firsts |= step.apply(firsts)
        lengths = np.diff(starts, append=len(inputs[VALID]))
        return {channel: rows.repeat(lengths, axis=0) for channel, rows in firsts.items()}

    def invert(self, features: Columns, head_poses: Channels | None = None) -> Channels:
        """Undo the steps on features (steps, n), recovering the channels that `read` gave as nearly as possible."""
        channels = dict(head_poses or {})
        for key in self.parts.keys() & features.keys():
            parts = self.parts[key]
            stops = np.cumsum([part.width for part in parts.values()])
            rows = np.asarray(features[key], np.float64).reshape(-1, stops[-1])
            channels |= dict(zip(parts, np.split(rows, stops[:-1], axis=1), strict=True))
        for step in self.layout.steps:
            if step.channel.startswith(REFERENCE) and STATE in features:
                channels |= step.apply(channels)
        for step in reversed(self.layout.steps):
            if step.channel not in channels:
                continue
            if (undone := step.undo(channels)) is None:
                del channels[step.channel]
            else:
                channels |= undone
        return channels


def plan_mapping(spec: Spec, fields: Mapping[str, Field] | None, choice: SpaceChoice) -> ActionMapping:
    """Plan a space without reading any episode. Raises IncompatibleError if the source lacks what it needs."""
    layout = choose_layout(spec, fields, choice)
    if fields is None:  # Only the spec is at hand, so the mapping can describe its features but not read them.
        return ActionMapping(spec, choice, layout)
    inputs = {channel: located(spec, part, fields) for channel, part in layout.inputs.items()}
    outputs = {
        channel: inputs[channel] if part is layout.inputs.get(channel) else part
        for channel, part in layout.outputs.items()
    }
    return ActionMapping(spec, choice, replace(layout, inputs=inputs, outputs=outputs))


def map_rows(mapping: ActionMapping, columns: Columns, invalid_rows: Sequence[int]) -> dict[str, Array]:
    """Compute one episode's action, state and validity. The source says that `invalid_rows` hold no real command."""
    if ACTION not in mapping.parts:
        return mapping.apply(columns)
    inputs = mapping.read(columns, invalid_rows)
    invalid = np.zeros(len(inputs[VALID]), bool)
    invalid[np.array(invalid_rows, int)] = True
    channels = dict(inputs)
    for arm in mapping.arms:
        own = {channel: inputs[channel] for channel in (*arm.layout.inputs, VALID)}
        mapped = _run_over_gaps(arm, own, columns, invalid) if mapping.choice.revision > 1 else arm.run(own)
        channels |= mapped | {VALID: channels[VALID] & mapped[VALID]}
    # Achieved motion is real even on a step whose command is not.
    if mapping.choice.actions != ACHIEVED:
        channels[VALID] = channels[VALID] & ~invalid
    return mapping.joined(channels)


def _run_over_gaps(mapping: ActionMapping, inputs: Channels, columns: Columns, invalid: Array) -> dict[str, Array]:
    """Run the steps so that a blank state repeats the last reading, and a row with no action holds still."""
    gaps = mapping.gaps
    if mapping.choice.space in (Space.JOINT, Space.EEF, Space.EEF_DELTA):
        for channel, part in mapping.layout.inputs.items():
            if channel.startswith("state.") and part.quantity == "joints" and not inputs[channel].any():
                raise BadEpisode(Reason.OTHER_MEANING, f"{channel} is all zeros at every step")
    padding = gaps.padding(columns, invalid) if gaps.commands else np.zeros_like(invalid)
    blank = gaps.blank_states(inputs, len(invalid))
    measured = [name for name in mapping.layout.inputs if name not in gaps.commands and not name.startswith(HEAD)]
    channels = mapping.run({**inputs, **repeated(inputs, gaps.commands, padding), **repeated(inputs, measured, blank)})

    unmeasured = ~channels[VALID]
    if any(channel.startswith("action.") for channel in measured):
        unmeasured = unmeasured | blank | np.append(blank[1:], False)
    channels[VALID] = ~(padding | blank | unmeasured)
    for channel, part in mapping.parts[ACTION].items():
        commanded = (read_as := gaps.input_of(channel)) in gaps.commands
        rows = padding if commanded else unmeasured
        if commanded and read_as in gaps.shifted:  # No command follows the last row.
            rows = np.append(padding[1:], True)
            channels[VALID] = channels[VALID] & ~np.append(invalid[1:], True)
        if not rows.any():
            continue
        if part.quantity == "terminate":  # padding is where an episode ends
            channels[channel] = inputs[channel]
        elif (still := still_values(part)) is not None:
            channels[channel] = np.where(rows[:, None], still, channels[channel])
        elif commanded:
            channels |= repeated(channels, [channel], rows)
    return channels


def action_fields(steps: Sequence[TransformStep]) -> list[str]:
    """Return the source's fields from which a dataset's action is read, given the steps of its transform receipt."""
    reads = [step.arguments for step in steps if (step.stage, step.name) == ("map", "read")]
    return list(dict.fromkeys(read["field"] for read in reads if read["channel"].startswith("action.")))
