"""Refuse to combine datasets whose numbers mean different things, and say what would remove each difference."""

import json
import re
import shlex
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from itertools import combinations, count, takewhile

from lerobot_port.dataset.advice import restating_command, routes
from lerobot_port.dataset.described import described
from lerobot_port.dataset.ranges import contradictions
from lerobot_port.dataset.reader import Dataset
from lerobot_port.errors import IncompatibleError, OptionError
from lerobot_port.meaning.compatibility import NOT_APPLICABLE, Difference, difference_names, differences
from lerobot_port.meaning.spec import MIXED, UNKNOWN
from lerobot_port.names import ACTION, STATE
from lerobot_port.redaction import redact
from lerobot_port.spaces.choice import ACHIEVED, COMMANDED, REVISION, Space, SpaceChoice
from lerobot_port.spaces.planning import SpaceRoute

MAX_ADVISED = 12
_EXCERPT = 3

_OUT = re.compile(r" OUT(?= --)")
_BEST_SPACES = (Space.EEF_DELTA, Space.EEF, Space.JOINT, Space.EEF_DELTA_UNSCALED)
_SETTLED_BY_A_SPACE = {"space", "layout", "state_layout", "mode", "unit", "scale", "rotation", "tool_axes", "gripper"}
_SETTLED_BY_ACHIEVED = {"origin", "control_mode", "relative_to"}


@dataclass(frozen=True)
class AcceptedDifference:
    name: str
    a: str
    b: str
    datasets: Sequence[str | None]  # Their ids; a dataset without receipts has None.

    @classmethod
    def between(cls, first: Dataset, second: Dataset, name: str, a: str, b: str) -> "AcceptedDifference":
        return cls(name, a, b, [each.id if each.has_receipt() else None for each in (first, second)])


def require_compatible(datasets: Sequence[Dataset], accept: Collection[str] = ()) -> list[AcceptedDifference]:
    """Raise unless `accept` names every difference between any two datasets. Return the differences, for a receipt."""
    accepted = _accepted_names(accept)
    if len(datasets) < 2:
        return []
    datasets = list(map(described, datasets))
    # Datasets with equal semantics are compared only once, so a long list costs few comparisons.
    distinct = {_semantics_key(dataset): dataset for dataset in datasets}
    pairs = [(a, b, found) for a, b in combinations(distinct.values(), 2) for found in differences(a, b)]
    pairs += [found for group in _sharing_a_spec(datasets) for found in contradictions(group)]
    if refused := [(a, b, found) for a, b, found in pairs if found.name not in accepted]:
        raise _refusal(refused)
    return [AcceptedDifference.between(a, b, found.name, found.a, found.b) for a, b, found in pairs]


def _refusal(refused: Sequence[tuple[Dataset, Dataset, Difference]]) -> IncompatibleError:
    """Return an error with a short line for each difference. Its note has every place where they differ."""
    by_name: dict[str, tuple[Dataset, Dataset, Difference]] = {}
    for entry in refused:
        by_name.setdefault(entry[2].name, entry)
    shown = list(by_name.values())
    involved = list(dict.fromkeys(str(each) for a, b, _ in refused for each in (a, b)))
    folders = {text: text.rstrip("/").rpartition("/")[2] for text in involved}
    short = folders if len(set(folders.values())) == len(folders) else dict(zip(involved, involved, strict=True))
    lines = (
        f"\n  - {found.name}: {short[str(a)]} has {ours}, but {short[str(b)]} has {theirs}"
        for a, b, found in shown
        for ours, theirs in [_contrast(found)]
    )
    remedies: dict[str, dict[str, None]] = {}  # each sentence, with the commands that follow it
    for a, b, found in [*shown, *refused[:MAX_ADVISED]]:
        if advice := _remedy(found, a, b):
            sentence, *commands = advice.split("\n")
            remedies.setdefault(sentence, {}).update(dict.fromkeys(commands))
    advice = "".join(f"{line}\n" for sentence, commands in remedies.items() for line in (sentence, *commands))
    accepting = f"merge `--accept {','.join(by_name)}`, or a recipe `accept: [{','.join(by_name)}]`"
    subjects = (" and " if len(involved) == 2 else ", ").join(involved)
    error = IncompatibleError(
        f"The numbers of {subjects} do not mean the same:{''.join(lines)}",
        _number_outputs(f"{advice}To use them together as they are, give {accepting}."),
    )
    places = (f"\n  - {found.name}: {a} has {found.a}, but {b} has {found.b}" for a, b, found in refused)
    error.add_note(redact(f"In full:{''.join(places)}"))
    return error


def _contrast(difference: Difference) -> tuple[str, str]:
    """Put the two sides of a difference briefly: each claim once, and a long value from where the two part."""
    if not difference.values:
        return difference.a, difference.b
    pairs: dict[str, tuple[object, object]] = {}
    for claim, pair in zip(difference.claims, difference.values, strict=True):
        if claim not in pairs or (NOT_APPLICABLE in pairs[claim] and NOT_APPLICABLE not in pair):
            pairs[claim] = pair
    sides = [
        [f"{claim} {text}".strip() for text in _excerpts(*map(_items, pair))] for claim, pair in list(pairs.items())[:2]
    ]
    where = ", in the state" if all(text.startswith(STATE) for text in difference.a.split("; ")) else ""
    return " and ".join(side[0] for side in sides), " and ".join(side[1] for side in sides) + where


def _items(value: object) -> list[str]:
    if isinstance(value, dict):
        return [f"{key} {each}" for key, each in value.items()]
    if isinstance(value, list | tuple):
        return list(map(str, value))
    return re.split(r"(?<=\]), ", str(value))


def _excerpts(ours: list[str], theirs: list[str]) -> list[str]:
    alike = sum(1 for _ in takewhile(lambda pair: pair[0] == pair[1], zip(ours, theirs, strict=False)))
    start = max(min(alike, len(ours) - 1, len(theirs) - 1), 0) if max(len(ours), len(theirs)) > _EXCERPT else 0
    return [
        ", ".join(["…"] * (start > 0) + items[start : start + _EXCERPT] + ["…"] * (len(items) > start + _EXCERPT))
        for items in (ours, theirs)
    ]


def assumptions(datasets: Sequence[Dataset]) -> list[str]:
    """Say, for a receipt, which datasets pass the test only because nothing is known of any of them."""
    return [
        f"{len(group)} datasets have no spec. They are assumed to mean the same, since their robot type, "
        f"dimensions and rate are equal ({group[0].specs[0].id})."
        for group in _sharing_a_spec(list(map(described, datasets)))
        if group[0].specs[0].document.get("assumed")
    ]


def _sharing_a_spec(datasets: Sequence[Dataset]) -> list[list[Dataset]]:
    """Group the datasets whose common spec was assumed or recognised, and so may not fit them all."""
    groups: dict[tuple[str, str | None], list[Dataset]] = {}
    for dataset in datasets:
        if len(specs := dataset.specs) == 1 and (specs[0].document.get("assumed") or "lerobot" in specs[0].document):
            groups.setdefault((specs[0].id, dataset.semantics(ACTION).space), []).append(dataset)
    return [group for group in groups.values() if len(group) > 1]


def _accepted_names(accept: Collection[str]) -> set[str]:
    given = [accept] if isinstance(accept, str) else accept
    names = {name.strip().lower().replace("-", "_").replace(" ", "_") for text in given for name in text.split(",")}
    if strange := sorted(names - {"", *difference_names()}):
        known = ", ".join(difference_names())
        raise OptionError(f"No difference is named {strange[0]!r}.", f"The names are: {known}; merge adds cameras.")
    return names


def _semantics_key(dataset: Dataset) -> str:
    """Return text that is equal for two datasets only if nothing can differ between them."""
    text = json.dumps([dataset.semantics(key).to_json() for key in (ACTION, STATE)] + [dataset.fps], sort_keys=True)
    return text if dataset.semantics(ACTION) and MIXED not in text else f"{dataset.root} {text}"


def _remedy(difference: Difference, *datasets: Dataset) -> str | None:
    """Return advice that removes a difference, if there is any."""
    name, spaces = difference.name, [dataset.semantics(ACTION).space for dataset in datasets]
    if not difference.values:  # It is one of ranges, which no space removes.
        return None
    if commands := _respacing(name, *datasets):
        return f"Put them in one space:{commands}"
    if name == "rate":
        return "A recipe's `rate_hz` presents every source at one rate."
    if commands := _restating(datasets, difference, lambda value: value == UNKNOWN):
        return f"If you know what is unknown, state it in FILE, which `inspect` can draft, and run:{commands}"
    if any(UNKNOWN in pair for pair in difference.values) and all(each.semantics(ACTION) for each in datasets):
        return "If you know what is unknown, state it in a file, and convert that source again with --spec FILE."
    if name == "tracked_point" and {*spaces} <= {Space.EEF, Space.EEF_DELTA}:
        commands = _restating(datasets, difference, lambda value: value != "fingertips")
        return commands and f"To track the fingertips, state `fingertip_offset` in FILE and run:{commands}"
    return None


def _common_route(a: Dataset, b: Dataset) -> tuple[SpaceRoute, SpaceRoute] | None:
    """Return each dataset's route to the best space that both can reach."""
    both = [(ours, theirs) for ours, theirs in zip(routes(a), routes(b), strict=False) if ours.flags and theirs.flags]
    shared = [pair for space in _BEST_SPACES for pair in both if pair[0].space == space]
    # Commands that were given in different ways stay different in any space; the motion that followed does not.
    unlike = [pair for found in differences(a, b) if found.name in _SETTLED_BY_ACHIEVED for pair in found.values]
    if any(NOT_APPLICABLE not in pair for pair in unlike):
        shared = [pair for pair in shared if pair[0].actions == ACHIEVED] or shared
    # If one of them is in a shared space already, only the other needs respacing.
    current = a.semantics(ACTION).space, b.semantics(ACTION).space
    return min(shared, key=lambda pair: pair[0].space not in current, default=None)


def _respacing(name: str, a: Dataset, b: Dataset) -> str:
    """Return a `respace` line for each dataset that must change, if a common space settles this difference."""
    if not (pair := _common_route(a, b)):
        return ""
    settled = _SETTLED_BY_A_SPACE | (_SETTLED_BY_ACHIEVED if pair[0].actions == ACHIEVED else set())
    if name not in settled or (pair[0].space == Space.EEF_DELTA_UNSCALED and name in ("unit", "scale")):
        return ""
    return "".join(
        f"\n  lerobot-port respace {shlex.quote(str(dataset.location))} OUT {route.flags}"
        for dataset, route in zip((a, b), pair, strict=True)
        if not _has_taken(dataset, route) or (name == "layout" and _is_outdated(dataset))
    )


def _restating(datasets: Sequence[Dataset], difference: Difference, lacking: Callable[[object], bool]) -> str:
    """Return a `respace --spec FILE` line for each dataset that has a `lacking` value and can be given claims."""
    chosen = [each for n, each in enumerate(datasets) if any(lacking(pair[n]) for pair in difference.values)]
    commands = (restating_command(dataset, spec="FILE") for dataset in chosen if routes(dataset))
    return "".join(f"\n  {text.strip('`')}" for text in commands if text)


def _has_taken(dataset: Dataset, route: SpaceRoute) -> bool:
    semantics = dataset.semantics(ACTION)
    actions = ACHIEVED if any(part.origin == ACHIEVED for part in semantics.parts) else COMMANDED
    return (semantics.space, actions) == (route.space, route.actions)


def _is_outdated(dataset: Dataset) -> bool:
    choice = dataset.transform.choice if dataset.has_receipt() else None
    return choice is not None and SpaceChoice.recorded(choice).revision < REVISION


def _number_outputs(advice: str) -> str:
    """Give each of several commands an output folder of its own."""
    numbers = count(1)
    return _OUT.sub(lambda _: f" OUT{next(numbers)}", advice) if len(_OUT.findall(advice)) > 1 else advice
