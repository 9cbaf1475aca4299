"""Writing a first spec for a source. Until it is edited, it changes no meaning and no value."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import groupby
from pathlib import Path
from typing import Any

from lerobot_port.conversion.options import ConvertOptions
from lerobot_port.documents import read_yaml
from lerobot_port.drafting.findings import Findings
from lerobot_port.drafting.grouping import (
    Outline,
    distinctly_named,
    is_blank,
    may_regroup,
    outline,
    part_name,
    piece,
    spare_parts,
)
from lerobot_port.drafting.motion import MotionTest
from lerobot_port.drafting.poses import fit_poses
from lerobot_port.drafting.questions import Questionnaire
from lerobot_port.drafting.sample import EpisodeSample, take_sample
from lerobot_port.drafting.text import Question, Remark, comment, inline, lines, questions_in
from lerobot_port.errors import OutputError
from lerobot_port.files import Json, PathLike, absolute
from lerobot_port.meaning.spec import UNKNOWN, Part, Spec
from lerobot_port.meaning.user_spec import spec_file
from lerobot_port.redaction import publishable
from lerobot_port.source import Source

_GUIDE = (
    "Replace `unknown` wherever you know the answer, and pass this file as --spec. The rest may stay as it is.",
    "A line that is commented out is a suggestion. To accept it, remove the `# ` before it.",
)


def write_draft(path: PathLike, spec: Spec, source: Source | None, options: ConvertOptions) -> list[Question]:
    """Write a draft into a new file, and return its questions. Without a source, it is made from the spec alone."""
    target = absolute(path)
    _require_free(target, source)
    outlines = [outline("states", vector, source) for vector in spec.states.values()]
    outlines += [outline("actions", vector, source) for vector in spec.actions.values()]
    found, sample = Findings(), None
    if source:
        spare = spare_parts(source)
        fields = {part.field for part in spare} | {part.field for each in outlines for part in each.parts}
        measured = {part.field for state in spec.states.values() for part in state.parts}
        commands = {part.field for action in spec.actions.values() for part in action.parts} - measured
        if sample := take_sample(source, fields, commands):
            outlines = _tested(outlines, spare, spec, sample, found)
    tree = _general(spec, source, options, found)
    tree = _merged(_merged(tree, _carried_over(options)), Questionnaire(outlines, found, sample).tree())
    for each in outlines:
        if each.regrouped:
            _keep_claims(tree, each)
    header = [f"A draft spec: {publishable(spec.title, 'title')}.", *_GUIDE, *_tested_on(sample, source)]
    text = "\n".join([*map(comment, header), "", "format: 1", *lines(tree), ""])
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        with target.open("x", encoding="utf-8") as file:
            file.write(text)
    except OSError as error:
        raise OutputError(
            f"Cannot write {target}: {error.strerror}.", "Pass --draft a path that you can write to."
        ) from error
    return list(questions_in(tree))


def _require_free(target: Path, source: Source | None) -> None:
    try:
        taken = target.exists() or target.is_symlink()
    except OSError:  # Writing it will say why.
        taken = False
    if taken:
        raise OutputError(f"{target} exists, and a draft overwrites nothing.", "Pass --draft a new name.")
    if source and source.location.local and target.resolve().is_relative_to(source.location.local.resolve()):
        raise OutputError(f"{target} lies in the source, which is never written to.", "Pass --draft a file outside it.")


def _tested(
    outlines: Sequence[Outline], spare: Sequence[Part], spec: Spec, sample: EpisodeSample, found: Findings
) -> list[Outline]:
    """Test the states and then the actions, and cut each part wherever something is found within it."""

    def states(among: Sequence[Outline]) -> list[Part]:
        parts = (part for each in among if not each.is_action for part in each.parts if sample.holds(part))
        return list({(part.field, part.indices): part for part in parts}.values())

    fit_poses(sample, states(outlines), list(filter(sample.holds, spare)), spec.embodiment, found)
    outlines = [_cut(each, found) for each in outlines]
    measured = states(outlines)
    for each in outlines:
        if each.is_action:
            commands = [
                part for part in each.parts if sample.holds(part) and part.field not in {p.field for p in measured}
            ]
            MotionTest(sample, commands, measured, found, spec.rate_hz.value if spec.rate_hz.known else None).run()
    return [_cut(each, found) for each in outlines]


def _cut(whole: Outline, found: Findings) -> Outline:
    if not may_regroup(whole.vector):
        return whole
    return replace(whole, parts=distinctly_named([each for part in whole.parts for each in _pieces(part, found)]))


def _pieces(part: Part, found: Findings) -> Iterator[Part]:
    indices = part.indices or ()
    runs = [run for field, run in found.runs if field == part.field and run and set(run) <= set(indices)]
    if not runs or not is_blank(part):
        yield part
        return
    for _, places in groupby(range(part.width), lambda place: next((run for run in runs if indices[place] in run), ())):
        start, *others = places
        cut = piece(part, start, start + len(others) + 1, "rest")
        quantity = found.believed(cut, "quantity")
        if cut.indices == indices and quantity in (UNKNOWN, part.quantity):
            yield part
        else:
            yield cut if quantity == UNKNOWN else replace(cut, name=part_name(quantity, part.side))


def _general(spec: Spec, source: Source | None, options: ConvertOptions, found: Findings) -> Json:
    """Return what the draft says and asks of the source as a whole."""
    tree: Json = {"extends": spec.id} if options.spec and not spec_file(options.spec) else {}
    if found.embodiment:
        fit = found.embodiment
        tree["embodiment"] = (
            Question(f"fits: {fit.note}", fit.value) if fit.value else Remark(f"embodiment: {fit.note}")
        )
    if options.fps:
        tree["rate_hz"] = spec.rate_hz.value
    elif not spec.rate_hz.known:
        tree["rate_hz"] = Question("the steps per second")
    proposed = spec.document.get("assumed") and "hdf5" in spec.document
    if proposed:
        tree["hdf5"] = {key: value for key, value in spec.document["hdf5"].items() if key != "match"}
    cameras: Json = {}
    # A camera's entry must name its field, which only the spec tells, unless the source stores cameras by name.
    for name in source.cameras if source and source.features else spec.cameras:
        camera = spec.cameras.get(name)
        if not (camera and camera.role.known):
            layout = {"field": camera.field} if camera and proposed else {}
            cameras[name] = layout | {"role": Question("wrist, exterior or head")}
    if source and not (spec.actions and spec.states):
        numeric = [name for name, field in source.fields.items() if field.shape and field.dtype != "string"]
        for section in ("actions", "states"):
            if numeric and not spec.document.get(section):
                line = inline({section[:-1]: {"parts": {"all": {"field": "NAME"}}}})
                tree[f"no {section}"] = Remark(f"{section}: {line}  # NAME is one of {inline(numeric)}")
    return tree | ({"cameras": cameras} if cameras else {})


def _carried_over(options: ConvertOptions) -> Json:
    """Return the answers in the user's own --spec file, so that the draft can take its place."""

    def answered(value: Any) -> Any:
        if not isinstance(value, dict):
            return value
        kept = {key: answered(item) for key, item in value.items() if item != UNKNOWN or key in ("evidence", "epoch")}
        return {key: item for key, item in kept.items() if item != {}}

    given: Json = publishable(answered(read_yaml(path))) if (path := spec_file(options.spec)) else {}
    if isinstance(shared := given.get("parts"), dict):
        given["parts"] = {name: claims for name, claims in shared.items() if claims}
    return {key: value for key, value in given.items() if key != "format" and not (key == "rate_hz" and options.fps)}


def _merged(base: Json, more: Json) -> Json:
    """Unlike `overlay`, this keeps null, and leaves a stated value in place of a question about it."""
    merged = dict(base)
    for key, value in more.items():
        if isinstance(value, Mapping) and isinstance(base.get(key), Mapping):
            merged[key] = _merged(base[key], dict(value))
        elif isinstance(value, Question | Remark) and not isinstance(base.get(key), Question | Remark | None):
            if isinstance(value, Question) and value.fit is not None:
                merged[f"or {key}"] = Remark(f"Or {inline(value.fit)}? {value.note}")
        else:
            merged[key] = value
    return merged


def _keep_claims(tree: Json, regrouped: Outline) -> None:
    """Regrouping replaces every part, so put them in order, and repeat the user's claims on those that stay."""
    vector = tree[regrouped.section][regrouped.vector.name]
    vector["parts"] = {part.name: vector["parts"][part.name] for part in regrouped.parts}
    for part in regrouped.parts:
        elsewhere = {*vector, *tree.get("parts", {}).get(part.name, ())}
        known = {key: claim.value for key, claim in part.claims.items() if claim.known and key not in elsewhere}
        vector["parts"][part.name] = known | vector["parts"][part.name]


def _tested_on(sample: EpisodeSample | None, source: Source | None) -> Iterator[str]:
    if sample:
        rows = f"{len(sample.episode):,} steps of {len(set(sample.episode.tolist()))} episodes"
        yield f"Hypotheses were tested on {rows}. The top-level `parts` holds for every action and state."
    elif source:
        yield "No episode could be read, so nothing was tested."
