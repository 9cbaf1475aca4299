"""A user's --spec file: claims that are laid over a source's spec and marked as the user's."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from lerobot_port.documents import FORMAT, load_schema, read_yaml, validate
from lerobot_port.errors import DocumentError
from lerobot_port.files import Json, PathLike
from lerobot_port.meaning.catalogue import get_spec
from lerobot_port.meaning.spec import UNKNOWN, Evidence, Spec, overlay


def user_claim(value: object, source: str) -> Json:
    return {"value": value, "evidence": Evidence.USER.value, "source": source}


def spec_file(spec: PathLike | None) -> Path | None:
    """Return the file that --spec names, or None if it names a spec of the catalogue."""
    path = Path(spec or "").expanduser()
    return path if path.is_file() or path.suffix.lower() in (".yaml", ".yml", ".json") else None


def amend_spec(spec: Spec, path: PathLike) -> Spec:
    """Lay a user's file over `spec`, or over the spec that it `extends`. A claim may be given as its bare value.

    The file has two shorthands. A top-level `parts` gives claims for the parts of those names in every action and
    state. `regroup: true` in an action or a state makes its `parts` replace those of the spec.
    """
    changes = read_yaml(path)
    if not isinstance(changes, dict):
        raise DocumentError(f"{path} is not a spec.", "Write keys and values, such as `rate_hz: 10`.")
    parent, shared = changes.pop("extends", None), changes.pop("parts", None)
    document = (get_spec(str(parent)) if parent else spec).document
    for section, name, vector in _vectors(changes):
        if isinstance(vector.get("regroup"), bool) and vector.pop("regroup"):
            document = overlay(document, {section: {name: {"parts": None}}})
    own = {"format": FORMAT} | _as_users(changes, load_schema("spec"), "--spec")
    document = overlay(document, own)
    validate(document, "spec", str(path))
    if shared:
        document = overlay(document, _spread(shared, document, own, path))
        validate(document, "spec", f"The top-level `parts` of {path}")
    return with_rights_of(spec, Spec(document))


def _vectors(document: Json) -> Iterator[tuple[str, str, Json]]:
    for section in ("actions", "states"):
        if isinstance(vectors := document.get(section), dict):
            yield from ((section, name, vector) for name, vector in vectors.items() if isinstance(vector, dict))


def _spread(shared: object, document: Json, own: Json, path: PathLike) -> Json:
    """Spell out the top-level `parts`. It gives way to what the same file, `own`, states of one action or state."""
    if not isinstance(shared, dict) or not all(isinstance(claims, dict | None) for claims in shared.values()):
        raise DocumentError(f"{path}, at parts: each part needs its claims.", "Write `parts: {joints: {unit: deg}}`.")
    present = dict.fromkeys(part for *_, vector in _vectors(document) for part in vector["parts"])
    if absent := [part for part in shared if part not in present]:
        remedy = f"Name one of: {', '.join(present)}." if present else "Define it under `actions` or `states`."
        raise DocumentError(f"{path}, at parts: no action or state has a part named {absent[0]!r}.", remedy)
    changes: Json = {}
    for section, name, vector in _vectors(document):
        for part in vector["parts"].keys() & shared.keys():
            stated = own.get(section, {}).get(name, {}).get("parts", {}).get(part, {})
            claims = _as_users(shared[part] or {}, load_schema("spec")["$defs"]["part"], "--spec")
            kept = {key: claim for key, claim in claims.items() if stated.get(key) in (None, {"evidence": UNKNOWN})}
            changes = overlay(changes, {section: {name: {"parts": {part: kept}}}})
    return changes


def with_rights_of(detected: Spec, chosen: Spec) -> Spec:
    """Give the chosen spec the rights of the detected one, since choosing a spec does not change what the data is."""
    return Spec(overlay(chosen.document, {"rights": detected.rights}))


def _as_users(value: Any, schema: Json, source: str) -> Any:
    """Attribute every claim in `value` to the user. The schema says which values are claims."""
    reference = schema.get("$ref", "").rpartition("/")[2]
    if reference == "claim" and value is not None:
        given = value if isinstance(value, dict) and value.keys() & {"value", "evidence"} else {"value": value}
        if str(given.get("value", UNKNOWN)).rstrip(".").lower() == UNKNOWN:
            return {"evidence": UNKNOWN}
        return {"source": source} | given | {"evidence": Evidence.USER.value}
    if not isinstance(value, dict):
        return value
    schema = load_schema("spec")["$defs"][reference] if reference else schema
    known, others = schema.get("properties", {}), schema.get("additionalProperties") or {}
    marked = {key: _as_users(item, known.get(key, others), source) for key, item in value.items()}
    return {"source": source} | marked | {"evidence": Evidence.USER.value} if "evidence" in known else marked
