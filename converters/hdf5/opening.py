"""Opening HDF5 files: which spec describes them, and what they hold."""

import difflib
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import islice
from typing import TypeVar

from lerobot_port.advice import command
from lerobot_port.documents import FORMAT
from lerobot_port.errors import RESTORE, PortError
from lerobot_port.files import Json, json_sha256
from lerobot_port.meaning.spec import overlay
from lerobot_port.source import (
    BadEpisode,
    Calibration,
    Field,
    Location,
    OptionError,
    Request,
    SourceError,
    Spec,
    converters,
    get_spec,
)

from ..losses import ignoring_unreadable
from ..records import SEARCH_RULE, parts_of, refuse_side_files, release_at
from .files import Hdf5, open_in_ranges
from .finding import DROIDS_FILE, FoundFile, search
from .groups import episode_groups
from .layout import Hdf5Section, first_episodes, misfit, named_like, propose, recognise, shipped
from .reader import EVERY_SPLIT, TRAIN, Hdf5Source
from .survey import Hdf5Survey

_Result = TypeVar("_Result")
_LOCAL_FILES = 5000, 16  # how many are listed, and how many of those are looked into
_REMOTE_FILES = 16, 4
_UNIT_BYTES, _UNIT_BYTES_OF_PIXELS = 8 << 20, 256 << 20
_MAX_RATE = 10_000
_RULES = {
    "links": "No link, virtual dataset or externally stored array is followed.",
    "checksum": "An episode's checksum covers its converted arrays and the first image of each camera.",
}


def open_source(location: Location, request: Request) -> Hdf5Source | None:
    count, looked_into = _LOCAL_FILES if location.local else _REMOTE_FILES
    every = (item for item in search(location, archives=False) if isinstance(item, FoundFile))
    listed = list(islice(every, 2))
    if not listed or _are_droids_or_egodexs(listed):
        return None
    listed += islice(every, count)
    files = listed[:: -(-len(listed) // looked_into)]
    kinds = _each(files, lambda file, found: recognise(file, found.entry.name))
    examples = {spec.id: found for found, spec in reversed(kinds.items()) if spec}
    if not examples and _is_of_another_kind(location):
        return None
    if not kinds:
        raise _unreadable(files[0])
    if len(examples) > 1:
        named = ", ".join(f"{name} ({found.name})" for name, found in sorted(examples.items()))
        raise SourceError(
            f"{location} holds HDF5 files of several kinds: {named}.", "Give one file, or a folder of one kind."
        )
    detected = get_spec(next(iter(examples))) if examples else None
    files = [found for found, spec in kinds.items() if spec or not detected]
    base = get_spec(request.spec) if request.spec else detected or _proposed(files)
    if "hdf5" not in base.document:
        raise OptionError(f"The spec {base.id} is not for HDF5 files.", "Leave out --spec.")
    spec = request.amend(base)
    refuse_side_files(request.join, spec)
    section = Hdf5Section.of(spec)
    survey, masks = _survey(location, files, spec, section, request.spec is not None)
    fields = survey.fields()
    if problem := next(_lacks(spec, fields, survey.dropped()), None):
        remedy = f"Correct or leave out --spec. {command('inspect', location, '--verbose')} lists the arrays."
        raise OptionError(f"The spec {spec.id} does not fit {location}: {problem}.", remedy)
    settings = max(survey.settings, key=survey.settings.count)
    stated = overlay(spec.document, {"rate_hz": None}) if spec.rate_hz.source == "--fps" else spec.document
    described = detected or request.spec or stated != base.document
    by_path = {section.path_says(file.location).get("split", TRAIN) for file in listed}
    splits = sorted(by_path | masks, key=lambda split: (split != TRAIN, split))
    splits += [EVERY_SPLIT] if len(splits) > 1 and EVERY_SPLIT not in splits else []
    spec = _completed(spec, section, survey, settings)
    advice = [] if described else list(_advice(location, files[0], fields))
    refusal = OptionError(f"No spec describes the HDF5 files in {location}.", " ".join(advice))
    return Hdf5Source(
        location=location,
        spec=spec,
        split=request.choose_split(splits),
        splits=tuple(splits),
        fields=fields,
        cameras=survey.cameras(),
        calibrations={name: Calibration((own.intrinsics,)) for name, own in spec.cameras.items() if own.intrinsics},
        dropped=survey.dropped() | {"attributes, and whatever lies outside the episodes": "they may hold anything"},
        advice=advice,
        rules=SEARCH_RULE | _RULES | dict(_rules(section)),
        lossy=("extra_rows",),
        release=release_at(location, spec),
        skip_damaged=request.skip_damaged,
        unit_bytes=_UNIT_BYTES_OF_PIXELS if survey.has_pixels else _UNIT_BYTES,
        section=section,
        recognised=Hdf5Section.of(detected) if detected and _keeps_layout(detected, section) else Hdf5Section(),
        settings=settings,
        camera_arrays=survey.camera_arrays(),
        known_arrays=frozenset(survey.names),
        refusal=None if described else refusal,
    )


def _each(files: Sequence[FoundFile], look: Callable[[Hdf5, FoundFile], _Result]) -> dict[FoundFile, _Result]:
    """Look into the files that can be read. The others are named when their episodes are."""
    results = {}
    for found in files:
        with ignoring_unreadable(), open_in_ranges(found.location) as file:
            results[found] = look(file, found)
    return results


def _are_droids_or_egodexs(files: Sequence[FoundFile]) -> bool:
    if any(file.entry.name.lower() == DROIDS_FILE for file in files):
        return True
    return any(_each(files, lambda file, _: "leftIndexFingerTip" in file.names("transforms")).values())


def _is_of_another_kind(location: Location) -> bool:
    """An HDF5 file that no spec recognises, such as a model's weights, may lie within any other source."""
    try:
        return any(other.open(location, Request()) for name, other in converters().items() if name != "hdf5")
    except PortError:
        return True


def _unreadable(found: FoundFile) -> SourceError:
    try:
        with open_in_ranges(found.location) as file:
            recognise(file, found.entry.name)
    except BadEpisode as error:
        return SourceError(f"Cannot read {found.location}: {error.detail}.", RESTORE)
    return SourceError(f"{found.location} changed while it was read.", "Rerun the same command.")


def _keeps_layout(detected: Spec, section: Hdf5Section) -> bool:
    return Hdf5Section.of(detected).episodes == section.episodes


def _proposed(files: Sequence[FoundFile]) -> Spec:
    """Return a spec with nothing but the layout that most of the files seem to have."""
    sections = list(_each(files, lambda file, _: propose(file)).values()) or [{}]
    usual = Counter(section.get("episodes") for section in sections).most_common(1)[0][0]
    section = next(section for section in sections if section.get("episodes") == usual)
    return Spec({"format": FORMAT, "id": "hdf5", "title": "HDF5 files", "hdf5": section})


def _survey(
    location: Location, files: Sequence[FoundFile], spec: Spec, section: Hdf5Section, chosen: bool
) -> tuple[Hdf5Survey, set[str]]:
    """Return what the first episodes of the files hold, and the names of the splits that the files list."""
    survey = Hdf5Survey(spec, section)

    def look(file: Hdf5, found: FoundFile) -> list[str]:
        groups = first_episodes(file, section.episodes, found.entry.name)
        misfits = [misfit(group, section, lenient=True) for group in groups if chosen]
        if misfits and all(misfits):
            problem = f"The spec {spec.id} does not fit {found.location}, which differs in {misfits[0]}."
            raise OptionError(problem, "Leave out --spec.")
        for group in groups:
            with suppress(BadEpisode):
                survey.add(group)
        return file.names(section.splits.strip("/")) if section.splits and not section.one_per_file else []

    masks = {name for names in _each(files, look).values() for name in names}
    if not survey.episodes:
        if any(_each(files, lambda file, _: episode_groups(file, section.episodes)).values()):
            raise SourceError(f"The first episodes in {location} hold no array that can be read.", RESTORE)
        raise OptionError(
            f"No group in {files[0].location} fits the spec's hdf5.episodes, {section.episodes}.",
            f"Its tree suggests: {_proposed(files).document['hdf5'].get('episodes')}",
        )
    return survey, masks


def _lacks(spec: Spec, fields: Mapping[str, Field], dropped: Mapping[str, str]) -> Iterator[str]:
    for part in parts_of(spec):
        if part.field not in fields:
            near = difflib.get_close_matches(part.field, fields, n=1)
            why = dropped.get(part.field) or (near and f"did you mean {near[0]}?")
            yield f"it has no numeric array {part.field}" + (f" ({why})" if why else "")
        elif max(part.indices or [0]) >= fields[part.field].width:
            yield f"{part.field} has {fields[part.field].width} values"


def _completed(spec: Spec, section: Hdf5Section, survey: Hdf5Survey, settings: Sequence[object]) -> Spec:
    """Add what the files say and the spec does not: the rate, the cameras, and where the action and state are."""
    cameras, fields = spec.document.get("cameras", {}), survey.fields()
    shared = {"channel_order": section.channel_order} if section.channel_order else {}
    found = {name: shared | cameras.get(name, {}) | {"field": path} for name, path in survey.camera_arrays().items()}
    document: Json = spec.document | {"cameras": found}
    rate = settings[0]
    if isinstance(rate, int | float) and 0 < rate <= _MAX_RATE and spec.rate_hz.evidence != "user":
        document["rate_hz"] = {"value": rate, "evidence": "stated", "source": f"the files' {section.rate}"}
    numeric = [name for name, field in fields.items() if field.dtype != "string" and not field.bulky]
    if not spec.vectors:
        action, state = (
            {name.replace("/", "_"): {"field": name} for name in named_like(vectors, numeric)}
            for vectors in ("actions", "states")
        )
        document |= {"states": {"state": {"parts": state}}} if state else {}
        document |= {"actions": {"action": {"parts": action} | ({"state": "state"} if state else {})}} if action else {}
        document["assumed"] = True
    if spec.id == "hdf5" or section.settings:
        # Unknown claims match only within one spec, which thus must not span unlike robots or controllers.
        shapes = [(part.field, fields[part.field].shape) for part in parts_of(Spec(document))]
        document["id"] = f"{spec.id}_{json_sha256([shapes, settings])[:8]}"
    return Spec(document)


def _rules(section: Hdf5Section) -> Iterator[tuple[str, str]]:
    if section.extra_rows:
        yield "extra_rows", f"An array with up to {section.extra_rows} rows more than the action loses its last ones."
    if section.splits:
        yield "splits", f"A split holds the episodes that {section.splits}/ lists for it and that the file has."
    if section.path:
        yield "path", "A file's path gives its split, outcome or task, as far as the spec's hdf5.path says."


def _advice(location: Location, found: FoundFile, fields: Mapping[str, Field]) -> Iterator[str]:
    """Suggest a draft, and the plainest spec whose arrays the file has and which nothing in the file contradicts."""
    draft = command("inspect", location, "--draft", "robot.yaml")
    yield f"To describe it, run {draft}, answer the questions in that file, and give it as the spec."

    def look(file: Hdf5, _: FoundFile) -> list[str]:
        return [
            spec.id
            for spec, section in reversed(shipped())
            if spec.vectors and not any(_lacks(spec, fields, {}))
            if any(not misfit(group, section, True) for group in first_episodes(file, section.episodes, ""))
        ]

    for name in _each([found], look).get(found, [])[:1]:
        yield f"It has the arrays of {name}. If it was recorded in the same way, pass --spec {name}."
