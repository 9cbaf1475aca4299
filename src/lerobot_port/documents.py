"""Reading YAML and JSON documents, and checking them against the schema registry."""

import difflib
import json
import math
import re
from collections.abc import Hashable
from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

import msgspec
import yaml
from yamlcore import CCoreLoader

from lerobot_port.errors import RESTORE, DocumentError
from lerobot_port.files import Json, PathLike, absolute

if TYPE_CHECKING:
    from jsonschema import ValidationError

Parsed = TypeVar("Parsed")

FORMAT = 1
"""The version that this release writes into the `format` key of every document."""

MAX_YAML_BYTES = 64 << 20
MAX_YAML_DEPTH = 32
MAX_YAML_ALIASED_VALUES = 1_000_000


_PASTED = {
    rb"^```": "is a Markdown fence; remove the fences",
    rb"(?:^ *|[:-])\xc2\xa0": "has a no-break space; type an ordinary one",
    rb"^ *\t": "is indented with a tab; use spaces",
}
_OLD_BOOLEANS = {"yes": "true", "on": "true", "no": "false", "off": "false"}


class _Loader(CCoreLoader):  # type: ignore[misc]
    """YAML 1.2's core schema with `<<` merges, held to what JSON can store: keys are text, and numbers are finite."""

    def construct_mapping(self, node: yaml.Node, deep: bool = False) -> dict[Hashable, Any]:
        if not isinstance(node, yaml.MappingNode):
            raise _refusal("keys and values are needed here", node)
        own: dict[Hashable, Any] = {}
        merged: dict[Hashable, Any] = {}
        for key, value in node.value:
            if not isinstance(key, yaml.ScalarNode):
                raise _refusal("a key must be text", key)
            if key.value in own:
                raise _refusal(f"{key.value!r} is given twice", key)
            own[key.value] = value
        if "<<" in own:
            parents = own.pop("<<")
            for parent in reversed(parents.value) if isinstance(parents, yaml.SequenceNode) else [parents]:
                merged |= self.construct_mapping(parent, deep)
        return merged | {key: self.construct_object(value, deep) for key, value in own.items()}

    def construct_finite(self, node: yaml.ScalarNode) -> float:
        number: float = self.construct_yaml_float_core(node)
        if not math.isfinite(number):
            raise _refusal(f"{node.value} is not a finite number", node)
        return number


_Loader.add_constructor("tag:yaml.org,2002:float", _Loader.construct_finite)


def _refusal(problem: str, node: yaml.Node) -> yaml.YAMLError:
    return yaml.MarkedYAMLError(problem=problem, problem_mark=node.start_mark)


def read_shipped(path: Path) -> Json:
    """Read a YAML file of this package. The tests validate those, which spares every command the time."""
    document: Json = yaml.load(path.read_bytes(), _Loader)
    return document


def read_yaml(path: PathLike, schema: str | None = None) -> Any:
    """Read a user's YAML (or JSON) file, and check it against `schema` if one is named."""
    data = b""
    try:
        with absolute(path).open("rb") as file:
            data = file.read(MAX_YAML_BYTES + 1)
        _check_limits(data)
        document = yaml.load(data, _Loader)
    except OSError as error:
        raise DocumentError(f"Cannot read {path}: {error.strerror}.", "Check the path.") from error
    except (yaml.YAMLError, ValueError, LookupError) as error:
        cause = " ".join(str(error).replace('in "<byte string>", ', "at ").split())
        raise DocumentError(f"{path} is not valid YAML: {cause}.", _yaml_remedy(data)) from error
    if schema:
        validate(document, schema, str(path))
    return document


def _yaml_remedy(data: bytes) -> str:
    """Name what pasting from a web page leaves in a file, since an editor hardly shows it."""
    for pattern, cause in _PASTED.items():
        if found := re.search(pattern, data, re.MULTILINE):
            return f"Line {len(data[: found.end()].splitlines())} {cause}."
    return "Correct the file; save it as UTF-8 and indent with spaces."


@dataclass(frozen=True)
class _Extent:
    """How large a YAML value is once its aliases are expanded."""

    values: int = 1
    characters: int = 0
    depth: int = 0

    def holding(self, item: "_Extent") -> "_Extent":
        return _Extent(self.values + item.values, self.characters + item.characters, max(self.depth, item.depth + 1))


def _check_limits(data: bytes) -> None:
    """Refuse, before anything is built, what would overflow the stack or expand without bound through aliases."""
    if len(data) > MAX_YAML_BYTES:
        raise ValueError(f"it is larger than {MAX_YAML_BYTES >> 20} MB")
    opened: list[tuple[str | None, _Extent]] = [(None, _Extent())]
    anchored: dict[str | None, _Extent] = {}
    aliased = 0
    for event in yaml.parse(data, _Loader):
        if isinstance(event, yaml.CollectionStartEvent):
            opened.append((event.anchor, item := _Extent()))
            anchored[event.anchor] = _Extent(MAX_YAML_ALIASED_VALUES + 1)  # an alias to an open collection is endless
        else:
            if isinstance(event, yaml.CollectionEndEvent):
                anchor, item = opened.pop()
                anchored[anchor] = item
            elif isinstance(event, yaml.ScalarEvent):
                anchored[event.anchor] = item = _Extent(characters=len(event.value))
            elif isinstance(event, yaml.AliasEvent):
                item = anchored.get(event.anchor, _Extent())
                aliased += item.values
            else:
                continue
            opened[-1] = opened[-1][0], opened[-1][1].holding(item)
        if len(opened) - 1 + item.depth > MAX_YAML_DEPTH:
            raise ValueError(f"it nests deeper than {MAX_YAML_DEPTH} levels")
        if aliased > MAX_YAML_ALIASED_VALUES:
            raise ValueError(f"its aliases expand to over {MAX_YAML_ALIASED_VALUES:,} values")
        if opened[-1][1].characters > MAX_YAML_BYTES:
            raise ValueError(f"its aliases expand to over {MAX_YAML_BYTES >> 20} MB")


def parse_json(data: bytes, name: str, remedy: str) -> Any:
    try:
        return json.loads(data)
    except (ValueError, RecursionError) as error:
        raise DocumentError(f"{name} is not valid JSON: {error}.", remedy) from error


def read_json(path: PathLike, remedy: str = "Check the path, or restore the file from a good copy.") -> Any:
    try:
        return parse_json(absolute(path).read_bytes(), str(path), remedy)
    except OSError as error:
        raise DocumentError(f"Cannot read {path}: {error.strerror}.", remedy) from error


def from_json(document: object, kind: type[Parsed], name: str, remedy: str = RESTORE) -> Parsed:
    """Turn a JSON value, which the user knows as `name`, into the dataclass `kind`."""
    try:
        return msgspec.convert(document, kind)
    except msgspec.ValidationError as error:
        raise DocumentError(f"{name} is not of the expected form: {error}.", remedy) from error


def to_json(value: object) -> Any:
    """Turn dataclasses, wherever they are in `value`, into what `json.loads` would give. Unset fields are left out."""
    return json.loads(json.dumps(msgspec.to_builtins(value, enc_hook=lambda other: other.tolist())))


@cache
def load_schema(schema: str) -> Json:
    document: Json = json.loads((files("lerobot_port.schema_registry") / f"{schema}.v{FORMAT}.json").read_bytes())
    return document


def validate(document: object, schema: str, name: str) -> None:
    """Raise unless `document`, which the user knows as `name`, fits `schema_registry/<schema>.v1.json`."""
    from jsonschema import Draft202012Validator
    from jsonschema.exceptions import best_match

    if isinstance(document, dict) and isinstance(version := document.get("format"), int) and version > FORMAT:
        raise DocumentError(f"{name} has format {version}; this release reads {FORMAT}.", "Upgrade lerobot-port.")
    error = best_match(Draft202012Validator(load_schema(schema)).iter_errors(document))
    if error:
        place = ".".join(map(str, error.absolute_path)) or "the top level"
        raise DocumentError(
            f"{name}, at {place}: {error.message[:400]}.",
            f"{_suggestion(error)}The allowed form is in schema_registry/{schema}.v{FORMAT}.json.",
        )


def _respelled(found: object, wanted: str) -> str | None:
    """Say how to write a value so that YAML 1.2 reads it as one of the `wanted` types."""
    if isinstance(found, int | float):
        return "it in quotes" if "string" in wanted else None
    if isinstance(found, str) and "boolean" in wanted and found.lower() in _OLD_BOOLEANS:
        return _OLD_BOOLEANS[found.lower()]
    if isinstance(found, str) and ("number" in wanted or "integer" in wanted) and re.match(r"[-+]?\d", found):
        return "the number in plain digits, with a point for decimals and no quotes"
    return None


def _suggestion(error: "ValidationError") -> str:
    """Suggest the nearest allowed spelling of a mistyped key or value."""
    rule: Any = error.schema
    found: Any = error.instance
    if error.validator == "type" and (spelling := _respelled(found, str(error.validator_value))):
        return f"Write {spelling}. "
    if error.validator == "additionalProperties":
        allowed = list(rule.get("properties", ()))
        typed = [key for key in found if key not in allowed]
    else:
        allowed, typed = rule.get("enum", []), [found]
    near = difflib.get_close_matches(str(typed[0]).strip().lower(), map(str, allowed), n=1)
    return f"Did you mean {near[0]!r}? " if near else ""
