"""Task phases, events and outcomes: those that a source records, and those in a user's file of step ranges.

A file may be YAML 1.2 or JSON of up to 64 MB with its aliases expanded, or a UTF-8 table with commas, semicolons or
tabs. In a table, an `event` row with no name says that none happened. A range past the end of its episode stops the
run.
"""

import csv
import io
import unicodedata
from collections.abc import Iterable
from itertools import pairwise
from pathlib import Path

import numpy as np

from lerobot_port.documents import FORMAT, read_yaml, validate
from lerobot_port.episode import Array, Episode, Outcome
from lerobot_port.errors import BadEpisode, DocumentError, Reason
from lerobot_port.files import Json, PathLike, absolute, json_sha256
from lerobot_port.meaning.spec import Evidence, SignalSpec, Spec
from lerobot_port.meaning.vectors import Feature
from lerobot_port.names import PHASE, event_column, validity_column

CSV_HEADER = ["episode", "kind", "name", "start", "stop"]
_RANGES = "A range runs from `start` up to, but not including, `stop`. The first step is 0."


class Annotator:
    """Makes the columns `phase` and `event.<name>`.

    An event that only the user's file gives also has `valid.event.<name>`, since an episode that nobody annotated
    is not one in which nothing happened.
    """

    def __init__(self, spec: Spec, path: PathLike | None = None) -> None:
        self._signals = spec.events
        self._path = path
        self._episodes = read_annotations(path) if path else {}
        self._phases, self._events = (
            sorted({span["name"] for episode in self._episodes.values() for span in episode.get(kind, ())})
            for kind in ("phases", "events")
        )
        self.fields = [signal.field for signal in self._signals.values()]  # These are read from the source.

    @property
    def features(self) -> dict[str, Feature]:
        flags = [event_column(name) for name in dict.fromkeys([*self._signals, *self._events])]
        flags += [validity_column(event_column(name)) for name in self._events if name not in self._signals]
        return ({PHASE: Feature("string")} if self._phases else {}) | dict.fromkeys(flags, Feature("bool"))

    def outcome(self, episode: Episode) -> Outcome:
        return Outcome(self._given(episode).get("outcome", episode.outcome))

    def columns(self, episode: Episode) -> dict[str, Array]:
        """Return each of `features` for one episode, of shape (steps,). `phase` is empty where none is given."""
        given = self._given(episode)
        columns = {event_column(name): _marked(episode, signal) for name, signal in self._signals.items()}
        for name in (name for name in self._events if name not in self._signals):
            columns[event_column(name)] = np.zeros(episode.length, bool)
            columns[validity_column(event_column(name))] = np.full(episode.length, "events" in given)
        for span in given.get("events", ()):
            columns[event_column(span["name"])][self._rows(episode, span)] = True
        if self._phases:
            columns[PHASE] = np.full(episode.length, "", object)
            for span in given.get("phases", ()):
                columns[PHASE][self._rows(episode, span)] = span["name"]
        return columns

    def _given(self, episode: Episode) -> Json:
        return self._episodes.get(_composed(episode.origin.id), {})

    def _rows(self, episode: Episode, span: Json) -> slice:
        if span["stop"] > episode.length:
            raise DocumentError(
                f"{self._path}: {span['name']} of episode {episode.origin.id} stops at {span['stop']}, "
                f"but the episode has {episode.length} steps.",
                _RANGES,
            )
        return slice(int(span["start"]), int(span["stop"]))

    def receipt(self) -> Json:
        if not self._path:
            return {}
        return {
            "evidence": Evidence.USER.value,
            "sha256": json_sha256(self._episodes),
            "episodes": len(self._episodes),
            "outcomes": sum("outcome" in episode for episode in self._episodes.values()),
            "phases": self._phases,
            "events": self._events,
        }

    def unmatched(self, ids: Iterable[str]) -> list[str]:
        """Return the file's episodes that are not among `ids`."""
        return sorted(self._episodes.keys() - set(map(_composed, ids)))


def _marked(episode: Episode, signal: SignalSpec) -> Array:
    if signal.field not in episode.columns:
        raise BadEpisode(Reason.OTHER_MEANING, f"it lacks {signal.field}, which marks an event")
    rows = np.asarray(episode.columns[signal.field]).reshape(episode.length, -1)
    if signal.equals is None:
        return np.asarray((rows.astype(bool) & (rows == rows)).any(axis=1))  # NaN, unequal to itself, marks nothing
    if isinstance(signal.equals, str) != (rows.dtype.kind in "OSUT"):
        raise DocumentError(
            f"The spec looks for {signal.equals!r} in {signal.field}, which holds {rows.dtype.name} values.",
            "Write `equals` as true, false or a number for a numeric field, and in quotes for a text field.",
        )
    return np.asarray((rows == signal.equals).any(axis=1))


def read_annotations(path: PathLike) -> dict[str, Json]:
    """Return a YAML, JSON or CSV annotation file's `outcome`, `phases` and `events`, by source episode id."""
    document = _read_csv(path) if Path(path).suffix.lower() in (".csv", ".tsv") else read_yaml(path)
    validate(document, "annotations", str(path))
    episodes: dict[str, Json] = {}
    for entry in document["episodes"]:
        episode = _composed(entry.pop("id").strip())
        if episode in episodes:
            raise DocumentError(f"{path} lists the episode {episode} twice.", "Join the two entries.")
        for kind in entry.keys() & {"phases", "events"}:
            spans = [{"stop": span["start"] + 1} | span | {"name": _name(span["name"], kind)} for span in entry[kind]]
            entry[kind] = sorted(spans, key=lambda span: (span["start"], span["name"]))
            if empty := [span["name"] for span in spans if span["stop"] <= span["start"]]:
                raise DocumentError(f"{path}: {empty[0]} of episode {episode} covers no step.", _RANGES)
        for early, late in pairwise(entry.get("phases", ())):
            if late["start"] < early["stop"]:
                raise DocumentError(
                    f"{path}: {early['name']} and {late['name']} of episode {episode} overlap.", _RANGES
                )
        episodes[episode] = entry
    return episodes


def _composed(text: str) -> str:
    """macOS stores an accent apart from its letter, and a keyboard types them as one."""
    return unicodedata.normalize("NFC", text)


def _name(text: str, kind: str) -> str:
    """A phase is free text. An event names a column, so `E-stop` and `e_stop` are one."""
    return " ".join(_composed(text).split()) if kind == "phases" else "_".join(text.lower().replace("-", " ").split())


def _read_csv(path: PathLike) -> Json:
    """Turn a table with a row for each phase, event or outcome into the document that a YAML file would hold."""
    (_, names), *rows = _table(path)
    header = [name.lower() for name in names]
    episodes: dict[str, Json] = {}
    for line, row in rows:
        if row == names:  # Files that were joined end to end repeat the header.
            continue
        try:
            if any(row[len(header) :]):
                raise ValueError("it has more cells than the header")
            cells = dict(zip(header, row, strict=False))
            _add_row(episodes, *(cells.get(column, "") for column in CSV_HEADER))
        except ValueError as error:
            raise DocumentError(f"{path}, line {line}: {error}.", "Correct that row.") from error
    if not episodes:
        raise DocumentError(f"{path} has a header and no rows.", "Add a row for each phase, event or outcome.")
    return {"format": FORMAT, "episodes": list(episodes.values())}


def _table(path: PathLike) -> list[tuple[int, list[str]]]:
    """Return the line number and cells of the header and of each row that is not empty. A title is skipped."""
    remedy = f"Save it as CSV in UTF-8, with the header {','.join(CSV_HEADER)} above the rows."
    try:
        lines = io.StringIO(absolute(path).read_text("utf-8-sig")).readlines()
        for above, line in enumerate(lines):
            # Spreadsheets use a semicolon where the comma is the decimal mark.
            delimiter = max(",;\t|", key=line.count)
            cells = [cell.strip().strip('"').strip().lower() for cell in line.split(delimiter)]
            if all(cells.count(column) == 1 for column in CSV_HEADER):
                reader = csv.reader(lines[above:], delimiter=delimiter, skipinitialspace=True, strict=True)
                rows = ((above + reader.line_num, [cell.strip() for cell in row]) for row in reader)
                return [(number, row) for number, row in rows if any(row)]
            if {"phase", "event", "outcome"} & {*cells} and len(cells) > 2:
                break  # A row of labels is no title, and must not be dropped.
    except (OSError, UnicodeError, csv.Error) as error:
        raise DocumentError(f"Cannot read {path}: {error}.", remedy) from error
    first = "".join(lines[:1]).strip()[:80]
    raise DocumentError(f"{path} has no header above its rows; it begins with {first!r}.", remedy)


def _add_row(episodes: dict[str, Json], episode: str, kind: str, name: str, start: str, stop: str) -> None:
    if not episode:
        raise ValueError("it names no episode")
    entry, kind = episodes.setdefault(episode, {"id": episode}), kind.lower()
    if kind == "outcome":
        if name.lower() not in list(Outcome):
            raise ValueError(f"the outcome is {name!r}, not {' or '.join(Outcome)}")
        if entry.setdefault("outcome", name.lower()) != name.lower():
            raise ValueError(f"episode {episode} already has the outcome {entry['outcome']}")
    elif kind == "event" and not name + start + stop:
        entry.setdefault("events", [])
    elif kind in ("phase", "event"):
        steps = {"start": start} | ({"stop": stop} if stop else {})
        if wrong := [text for text in steps.values() if not text.removesuffix(".0").isdecimal()]:
            raise ValueError(f"{wrong[0]!r} is not a step number")
        entry.setdefault(f"{kind}s", []).append(
            {"name": name} | {key: int(text.removesuffix(".0")) for key, text in steps.items()}
        )
    else:
        raise ValueError(f"the kind is {kind!r}, not phase, event or outcome")
