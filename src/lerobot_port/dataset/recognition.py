"""A LeRobot dataset seen as a source: its fields, its cameras, and the spec that describes them."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache
from math import prod

import numpy as np

from lerobot_port import names
from lerobot_port.dataset.found import holds_pixels
from lerobot_port.dataset.reader import Dataset
from lerobot_port.documents import FORMAT, from_json, load_schema
from lerobot_port.episode import Array, Columns, Field
from lerobot_port.errors import OptionError
from lerobot_port.files import Json, json_sha256
from lerobot_port.meaning.catalogue import all_specs, get_spec, spec_files
from lerobot_port.meaning.rights import source_rights
from lerobot_port.meaning.spec import MIXED, UNKNOWN, Spec
from lerobot_port.meaning.vectors import Feature, Semantics, VectorPart

# Where a dataset has no column for a whole vector, these are the names of its pieces. The first kind found is taken.
_PIECES = {
    names.ACTION: ("actions", r"actions?\..+"),
    names.STATE: ("state", r"observation\.states?\..+", r"states?\..+"),
}
_MADE_ANEW = {names.ACTION, names.STATE, names.OUTCOME, names.SOURCE_ID, *names.INDEX_COLUMNS}


@dataclass(frozen=True)
class Signature:
    """One entry of a spec's `lerobot` section: what a dataset must declare to be recognised."""

    features: Mapping[str, Sequence[str] | int | str]  # Each has these dimension names, this width, or is "video".
    robot_types: Sequence[str] = ()
    info: Mapping[str, str | int] = field(default_factory=dict)  # Values in meta/info.json, by their dotted path.
    port: bool = False  # The dataset is someone's copy of another, so its card is no evidence of a licence.
    success: str | None = None  # The bool column that says whether an episode succeeded.
    padding: int = 0  # So many of an episode's last actions are no real ones, if they command no motion.
    private: Sequence[str] = ()  # The columns that name a person or a place.

    def fits(self, dataset: Dataset) -> bool:
        cameras = camera_features(dataset)
        for key, wanted in self.features.items():
            found = dataset.features.get(key)
            if found is None or wanted not in (
                "video" if key in cameras else prod(found.shape),
                [*(found.names or ())],
            ):
                return False
        for path, wanted in self.info.items():
            value: object = dataset.info.document
            for key in path.split("."):
                value = value.get(key) if isinstance(value, dict) else None
            if value != wanted:
                return False
        robot = (dataset.info.robot_type or "").strip().lower()
        return not self.robot_types or robot in map(str.lower, self.robot_types)


def signatures(spec: Spec) -> list[Signature]:
    return from_json(spec.document.get("lerobot", []), list[Signature], spec.id)


def padded_rows(spec: Spec, columns: Columns) -> Array | None:
    """Return one bool for each row of an episode, whose fields are `columns`, or None if the spec knows no padding."""
    count = max((each.get("padding", 0) for each in spec.document.get("lerobot", ())), default=0)
    parts = [part for part in spec.default_action.parts if part.quantity != "gripper"] if spec.default_action else []
    if not count or not parts or any(part.field not in columns for part in parts):
        return None
    length, still = len(columns[parts[0].field]), []
    for part in parts:
        rows = columns[part.field].reshape(length, -1)[-count:]
        still.append(~rows[:, np.isin(range(rows.shape[1]), part.indices) if part.indices else slice(None)].any(axis=1))
    return np.asarray(np.arange(length) >= length - np.cumprod(np.all(still, axis=0)[::-1]).sum())


def camera_features(dataset: Dataset) -> dict[str, Feature]:
    """Return the cameras: videos, image files in the tables, and arrays of 8-bit colour in the tables."""
    features = dataset.features.items()
    return {key: feature for key, feature in features if feature.dtype in ("video", "image") or holds_pixels(feature)}


def marks_validity(dataset: Dataset, key: str) -> bool:
    """Whether a column says, as ours do, on which rows the action or a camera is real."""
    marked = map(names.validity_column, [names.ACTION, *camera_features(dataset)])
    return key in marked and dataset.features.get(key) == Feature("bool")


def column_fields(dataset: Dataset) -> dict[str, Field]:
    """Return the columns as fields. Each keeps its name, unless a conversion makes a column of that name anew."""
    cameras, fields = camera_features(dataset), {}
    taken = {*dataset.features}
    counted = {*names.INDEX_COLUMNS} - ({"timestamp"} & {*dataset.stored_columns})  # These say nothing of their own.
    for key, feature in dataset.features.items():
        if key in cameras or marks_validity(dataset, key) or key in counted:
            continue
        column = key.replace("/", ".")
        while column in _MADE_ANEW or (column != key and column in taken):
            column = f"source.{column}"
        taken.add(column)
        shape = () if feature.shape == (1,) else feature.shape
        fields[key] = Field(feature.dtype, shape, column=column)
    return fields


def vector_pieces(dataset: Dataset, key: str) -> list[str]:
    """Return the columns that make up the action or the state, in the order of their declaration."""
    numeric = [
        name
        for name, feature in dataset.features.items()
        if re.match("u?int|float|bool", feature.dtype) and name not in camera_features(dataset)
    ]
    found = ([name for name in numeric if re.fullmatch(kind, name)] for kind in (re.escape(key), *_PIECES[key]))
    return next(filter(None, found), [])


def spec_of(dataset: Dataset, chosen: str | None = None) -> Spec:
    """Return the spec `chosen`, or else what the dataset says of itself, a spec that recognises it, or a bare one."""
    if chosen:
        spec = get_spec(chosen)
        if misfit := next(_misfits(spec, dataset), None):
            raise OptionError(f"The spec {spec.id} does not fit {dataset}: {misfit}.", "Leave out --spec.")
    elif any(dataset.semantics(key).parts for key in _PIECES):
        spec = _stated(dataset)
    else:
        fitting = (spec for spec in _shipped() if any(each.fits(dataset) for each in signatures(spec)))
        spec = next((spec for spec in fitting if not any(_misfits(spec, dataset))), None) or _bare(dataset)
    rate = _declared(int(dataset.rate_hz) if dataset.rate_hz % 1 == 0 else dataset.rate_hz)
    # A camera keeps the name that the dataset gives it, whatever the spec calls it.
    cameras = spec.document.get("cameras", {}).items()
    renamed = {camera.get("field", name).removeprefix(names.CAMERA_PREFIX): camera for name, camera in cameras}
    return Spec({"rate_hz": rate} | spec.document | {"cameras": renamed})


@cache
def _shipped() -> list[Spec]:
    """Reading every spec would double the time to start, so only the files with a `lerobot` section are read."""
    return [get_spec(name) for name, (_, path) in spec_files().items() if b"\nlerobot:" in path.read_bytes()]


def _misfits(spec: Spec, dataset: Dataset) -> Iterator[str]:
    for part in (part for vector in spec.vectors for part in vector.parts):
        if part.field not in dataset.features:
            yield f"it has no column {part.field}"
        elif max(part.indices or [0]) >= (width := prod(dataset.features[part.field].shape)):
            yield f"{part.field} has {width} values"


def _declared(value: object) -> Json:
    return {"value": value, "evidence": "stated", "source": f"the dataset's {names.INFO}"}


def _document(dataset: Dataset, identity: object, vectors: Mapping[str, Json]) -> Json:
    robot = dataset.info.robot_type or UNKNOWN
    word = re.sub(r"[^a-z0-9_]", "_", robot.lower())[:60]
    document: Json = {"format": FORMAT, "id": f"lerobot_{word}_{json_sha256(identity)[:8]}", "embodiment": robot}
    document["title"] = f"LeRobot dataset of the robot {robot[:60]}"
    if state := vectors.get(names.STATE):
        document["states"] = {"state": {"parts": state}}
    if action := vectors.get(names.ACTION):
        document["actions"] = {"action": {"parts": action} | ({"state": "state"} if state else {})}
    return document


def _bare(dataset: Dataset) -> Spec:
    """Say where the action and state are, and nothing of what they mean.

    Unknown claims match only within one spec, which datasets of one robot type, dimension names and rate thus share.
    """
    vectors = {key: vector_pieces(dataset, key) for key in _PIECES}
    features = dataset.features
    layout = [(piece, features[piece].shape, features[piece].names) for own in vectors.values() for piece in own]
    parts = {key: {_part_name(piece): {"field": piece} for piece in own} for key, own in vectors.items()}
    document = _document(dataset, [dataset.info.robot_type, layout, dataset.rate_hz], parts)
    return Spec(document | {"assumed": True})


def _part_name(piece: str) -> str:
    return re.sub(r"^(observation\.)?((action|state)s?\.(?=.))?", "", piece)


def _stated(dataset: Dataset) -> Spec:
    """Turn the `semantics` that lerobot-port once wrote back into a spec."""
    claims = load_schema("spec")["$defs"]["part"]["properties"]

    def described(key: str, part: VectorPart) -> Json:
        known = {name: value for name, value in part.claims.items() if name in claims and value not in (UNKNOWN, MIXED)}
        return {"field": key, "slice": [part.start, part.stop]} | {name: _declared(v) for name, v in known.items()}

    def parts(key: str, semantics: Semantics) -> Json:
        return {part.name: described(key, part) for part in semantics.parts} or {_part_name(key): {"field": key}}

    stated = {key: dataset.semantics(key) for key in _PIECES if key in dataset.features}
    identity = [semantics.to_json() for semantics in stated.values()]
    document = _document(dataset, identity, {key: parts(key, semantics) for key, semantics in stated.items()})
    document["cameras"] = {
        key.removeprefix(names.CAMERA_PREFIX): {"field": key, "role": _declared(role)}
        for key in dataset.cameras
        if (role := dataset.semantics(key).role) in ("wrist", "exterior", "head")
    }
    return Spec(document | _rights_by_fields(dataset))


def _rights_by_fields(dataset: Dataset) -> Json:
    """LeRobot's tools drop the receipts. A restriction still attaches, to the fields that the first source left."""
    for spec in all_specs():
        columns = {names.source_column(part.field) for vector in spec.vectors for part in vector.parts}
        own = {names.source_column(part.field) for part in spec.default_action.parts} if spec.default_action else None
        same_robot = spec.embodiment == dataset.info.robot_type and not columns.isdisjoint(dataset.features)
        if (same_robot or (own and own <= dataset.features.keys())) and source_rights(spec, None).restricted:
            return {"rights": spec.rights}
    return {}


def named_for_the_arm(camera: str) -> bool:
    """Whether a camera's name suggests that the arm carries it. This is a hint, and never gives it a role."""
    return any(word in camera.lower() for word in ("wrist", "hand", "gripper"))
