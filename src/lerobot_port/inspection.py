"""`sources` and `inspect`: what can be converted, and what it means."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import TypedDict, cast

from lerobot_port.conversion.opening import amended, catalogue_entry, open_source
from lerobot_port.conversion.options import ConvertOptions, choose_cameras, choose_fields, what_is_dropped
from lerobot_port.documents import to_json
from lerobot_port.drafting.draft import write_draft
from lerobot_port.episode import Field
from lerobot_port.errors import OptionError
from lerobot_port.files import Json, PathLike
from lerobot_port.meaning.catalogue import all_specs, spec_files
from lerobot_port.meaning.semantics import claims_of
from lerobot_port.meaning.spec import Spec, Vector
from lerobot_port.measurements.clocks import stages_and_events
from lerobot_port.redaction import without_logins
from lerobot_port.source import Source
from lerobot_port.spaces.planning import reachable
from lerobot_port.training.missing import is_present, names_a_recipe, origin_of
from lerobot_port.training.recipe import Recipe, read_recipe

_NO_SETTINGS = ("format", "title", "sources", "left_out")


class CatalogueEntry(TypedDict):
    id: str
    title: str
    converter: str
    embodiment: str
    rate_hz: float | str  # or "unknown"
    location: str | None  # where it can be streamed from
    spaces: list[str]
    unknowns: int


class InspectedPart(TypedDict):
    name: str
    field: str
    indices: list[int] | None
    claims: dict[str, Json]  # Each has `value` and `evidence`, and may have `source` and `note`.


class InspectedSpace(TypedDict):
    space: str
    actions: str
    missing: list[str]
    flags: str | None  # the options that reach it, if any do


class InspectedSource(TypedDict):
    location: str
    split: str
    splits: list[str]
    release: str | None
    cameras: dict[str, dict[str, int]]  # height and width
    fields: dict[str, Json]  # dtype and shape
    advice: list[str]
    rules: dict[str, str]
    dropped: dict[str, str]


class InspectedDraft(TypedDict):
    path: str
    questions: int  # the claims that are left `unknown`
    suggestions: int  # the claims that fit the episodes, which are commented out


class SourceInspection(TypedDict):
    spec: str
    title: str
    embodiment: str
    location: str | None
    rate_hz: Json  # a claim
    actions: dict[str, list[InspectedPart]]
    states: dict[str, list[InspectedPart]]
    cameras: dict[str, dict[str, Json]]  # the claims `role` and `channel_order`
    stages_and_events: Json
    unknowns: list[str]  # of the rate, the default action and its state
    notes: list[dict[str, str]]
    spaces: list[InspectedSpace]
    source: InspectedSource | None  # It is None for a name in the catalogue.
    draft: InspectedDraft | None


class InspectedMember(TypedDict):
    name: str
    weight: float
    path: str
    present: bool  # whether `path` holds a dataset, or is remote
    origin: str | None  # what `convert` would read


class RecipeInspection(TypedDict):
    recipe: str
    title: str
    sources: list[InspectedMember]
    left_out: dict[str, str]  # with the reasons
    settings: Json  # the recipe's other keys, with their defaults


class Inspection(SourceInspection, RecipeInspection):
    """It has the keys of a `SourceInspection` for one source, and those of a `RecipeInspection` for a recipe."""


def sources() -> list[CatalogueEntry]:
    """Return every spec in the catalogue, with the action spaces that it can reach."""
    return [
        {
            "id": spec.id,
            "title": spec.title,
            "converter": spec_files()[spec.id][0],
            "embodiment": spec.embodiment,
            "rate_hz": spec.rate_hz.value,
            "location": spec.location,
            "spaces": list(dict.fromkeys(route.space for route in reachable(spec) if not route.missing)),
            "unknowns": len(_unknowns(spec)),
        }
        for spec in all_specs()
    ]


def inspect(
    src: PathLike,
    *,
    split: str | None = None,
    spec: PathLike | None = None,
    fps: float | None = None,
    cameras: str | Sequence[str] | None = None,
    fields: str | Sequence[str] | None = None,
    join: PathLike | Sequence[PathLike] = (),
    release: bool = False,
    skip_damaged: bool = False,
    draft: PathLike | None = None,
) -> Inspection:
    """Return what a source means, what is unknown, which spaces it reaches and what a conversion would drop.

    Args:
        src: A folder, an archive or a URL. A name in the catalogue is answered from its spec, without the network.
            For a recipe, the result lists its sources and settings.
        split: The source's split. By default it is `train`, or the only one.
        spec: A YAML file of your own claims, or the name of the catalogue's spec to use.
        fps: The steps per second, where the spec has no rate or a wrong one.
        cameras: The cameras to keep, or `none`. By default all are kept.
        fields: The bulky fields to keep too, as names, globs or `all`.
        join: Side files from the source's publishers.
        release: State that `src` is the published release.
        skip_damaged: Open a source that has missing or cut files.
        draft: A new YAML file to write a first spec into, with the open questions and what the episodes suggest.
    """
    options = ConvertOptions(split=split, spec=spec, fps=fps, cameras=cameras, fields=fields, join=join)
    options = replace(options, release=release, skip_damaged=skip_damaged)
    if not isinstance(src, Source) and names_a_recipe(src):
        if any((split, spec, fps, cameras, fields, join, release, skip_damaged, draft)):
            raise OptionError(f"{src} is a recipe, and the options are for one source.", "Give one of its sources.")
        return cast(Inspection, _recipe(read_recipe(src)))
    return cast(Inspection, _source(src, options, draft))


def _recipe(recipe: Recipe) -> RecipeInspection:
    return {
        "recipe": recipe.name,
        "title": recipe.document.get("title", recipe.name),
        "sources": [
            {
                "name": name,
                "weight": own.weight,
                "path": without_logins(own.path),
                "present": is_present(recipe, name),
                "origin": (origin := origin_of(recipe, name)) and without_logins(origin),
            }
            for name, own in recipe.sources.items()
        ],
        "left_out": recipe.left_out,
        "settings": {key: value for key, value in recipe.document.items() if key not in _NO_SETTINGS},
    }


def _source(src: PathLike, options: ConvertOptions, draft: PathLike | None) -> SourceInspection:
    if named := catalogue_entry(src):
        described = amended(named, options)
        return _inspection(described, None, None, _draft(draft, described, None, options))
    source = open_source(src, options)
    kept_cameras = choose_cameras(source, options)
    found: InspectedSource = {
        "location": str(source.location),
        "split": source.split,
        "splits": list(source.splits),
        "release": source.release,
        "cameras": to_json(dict(source.cameras)),
        "fields": {name: {"dtype": field.dtype, "shape": list(field.shape)} for name, field in source.fields.items()},
        "advice": list(source.advice),
        "rules": dict(source.rules),
        "dropped": what_is_dropped(source, choose_fields(source, options), kept_cameras),
    }
    return _inspection(source.spec, source.fields, found, _draft(draft, source.spec, source, options))


def _draft(path: PathLike | None, spec: Spec, source: Source | None, options: ConvertOptions) -> InspectedDraft | None:
    if path is None:
        return None
    answers = [question.fit for question in write_draft(path, spec, source, options)]
    return {"path": str(path), "questions": answers.count(None), "suggestions": len(answers) - answers.count(None)}


def _inspection(
    spec: Spec, fields: Mapping[str, Field] | None, source: InspectedSource | None, draft: InspectedDraft | None
) -> SourceInspection:
    return {
        "spec": spec.id,
        "title": spec.title,
        "embodiment": spec.embodiment,
        "location": spec.location,
        "rate_hz": spec.rate_hz.to_json(),
        "actions": {name: _parts(vector, True) for name, vector in spec.actions.items()},
        "states": {name: _parts(vector, False) for name, vector in spec.states.items()},
        "cameras": {
            name: {"role": camera.role.to_json(), "channel_order": camera.channel_order.to_json()}
            for name, camera in spec.cameras.items()
        },
        "stages_and_events": stages_and_events(spec),
        "unknowns": _unknowns(spec),
        "notes": spec.document.get("notes", []),
        "spaces": to_json(reachable(spec, fields)),
        "source": source,
        "draft": draft,
    }


def _parts(vector: Vector, is_action: bool) -> list[InspectedPart]:
    return [
        {
            "name": part.name,
            "field": part.field,
            "indices": None if part.indices is None else list(part.indices),
            "claims": {name: claim.to_json() for name, claim in claims_of(part, is_action).items()},
        }
        for part in vector.parts
    ]


def _unknowns(spec: Spec) -> list[str]:
    vectors = {"action": spec.default_action, "state": spec.state_of(spec.default_action)}
    return ([] if spec.rate_hz.known else ["rate_hz"]) + [
        f"{role} {part.name}: {name}"
        for role, vector in vectors.items()
        for part in (vector.parts if vector else ())
        for name, claim in claims_of(part, role == "action").items()
        if not claim.known
    ]
