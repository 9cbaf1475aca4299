"""Where each source of a recipe comes from, which folder it gets, and the options that it is converted with.

If the recipe names no image size, or one with an odd side, images keep theirs until they are loaded.
"""

import re
import shlex
from dataclasses import fields, replace
from pathlib import Path
from typing import Any

from lerobot_port import names
from lerobot_port.conversion.options import ConvertOptions
from lerobot_port.conversion.units import RECEIPT, WorkUnits
from lerobot_port.dataset.locating import repo_id_of
from lerobot_port.dataset.reader import Dataset
from lerobot_port.errors import DocumentError, OptionError
from lerobot_port.files import PathLike
from lerobot_port.meaning.catalogue import did_you_mean, find_spec
from lerobot_port.meaning.spec import Spec
from lerobot_port.redaction import is_url
from lerobot_port.remote.location import Location
from lerobot_port.training.missing import is_present, origin_of, source_folder
from lerobot_port.training.recipe import BUILT, SHIPPED, Recipe

SPACE_KEYS = ("space", "actions", "action_field", "hand", "pinch", "frame")
_FOR_ALL_SOURCES = ("limit", "video", "skip_damaged", "language_columns")
_DEFAULT = ConvertOptions()
_NAMES = {option.name for option in fields(ConvertOptions)} | {"max_quarantined"}
_SPELLINGS = {"rename_camera": "rename_cameras", "license": "licence"}
_NUMBERS = {"limit": int, "fps": float, "max_quarantined": float}
_LISTS = ("cameras", "fields", "join", "rename_cameras")
_CHOICES = ("space", "actions", "hand", "frame", "outcome", "video", "image_fit", "channel_order")


def shared_options(given: ConvertOptions) -> dict[str, Any]:
    """Return the options that were given beside a recipe. Most can suit only one source, and are refused."""
    chosen = {name: value for name, value in vars(given).items() if value and value != getattr(_DEFAULT, name)}
    if stray := [name for name in chosen if name not in _FOR_ALL_SOURCES]:
        raise OptionError(
            f"{flag(stray[0])} cannot be given beside a recipe, since it may not suit every source.",
            f"Leave out {flag(stray[0])}. It belongs in the `convert` key of the recipe, or of one of its sources.",
        )
    return chosen


def flag(name: str) -> str:
    return "--" + name.replace("rename_cameras", "rename_camera").replace("_", "-")


def folder_names(recipe: Recipe) -> dict[str, str]:
    """Return the name of each source's folder, which is never a path."""
    folders = {name: re.sub(r"[/\\\x00-\x1f]", "_", name).lstrip(". ") or "dataset" for name in recipe.sources}
    taken = {BUILT: BUILT}
    for name, folder in folders.items():
        if folder.casefold() in taken:  # Some file systems ignore letter case.
            raise DocumentError(
                f"The source {name!r} would be written where {taken[folder.casefold()]!r} is.",
                "Give it another name in the recipe.",
            )
        taken[folder.casefold()] = name
    return folders


def find_origin(recipe: Recipe, name: str, target: Path) -> PathLike | Spec | None:
    """Return what a source is converted from, or None if it is a dataset already."""
    own, origin = recipe.sources[name], origin_of(recipe, name)
    shipped = recipe.file.parent == SHIPPED
    if not (own.origin or shipped) and (raw := _raw_source(recipe, name, target)):
        return raw
    if not own.origin and is_present(recipe, name) and not (origin and _is_built(source_folder(recipe, name), target)):
        return None
    if not origin:
        raise DocumentError(
            f"{source_folder(recipe, name)} is no dataset, and the catalogue has no {name!r}.",
            f"{did_you_mean(name)}Say where it lies with `from` in the recipe.",
        )
    if is_url(origin):
        return origin
    path = recipe.file.parent / Path(origin).expanduser()
    if not shipped and path.exists() and path.resolve() != target.resolve():
        return path
    return find_spec(origin) or repo_id_of(origin, recipe.file.parent) or path.absolute()


def _raw_source(recipe: Recipe, name: str, target: Path) -> PathLike | None:
    """Return a source's `path` if it leads to something that is no LeRobot dataset, and so is to be converted."""
    path, folder = recipe.sources[name].path, source_folder(recipe, name)
    if is_url(path):
        return None if (Location.parse(path) / names.INFO).stat() else path
    converted = folder.resolve() == target.resolve() or (folder / names.INFO).exists() or (folder / names.WORK).exists()
    return folder if path != name and folder.exists() and not converted else None


def _is_built(folder: Path, target: Path) -> bool:
    """Tell an earlier run's dataset, which is brought up to date, from one that was converted by hand."""
    receipt = folder / names.receipt(RECEIPT)
    if folder.resolve() != target.resolve() or not receipt.is_file():
        return False
    return "image_fit" in Dataset(folder).parsed_receipt(RECEIPT, WorkUnits).settings.options


def source_options(recipe: Recipe, name: str, shared: dict[str, Any]) -> tuple[ConvertOptions, float | None]:
    """Return a source's options and its --max-quarantined. Its keys outrank its `convert` text."""
    own, folder = recipe.sources[name], recipe.file.parent
    stated = _parse(own.convert)
    if keys := {key: value for key in SPACE_KEYS if (value := getattr(own, key)) is not None}:
        stated = {key: value for key, value in stated.items() if key not in SPACE_KEYS} | keys
    if spec := own.spec or stated.get("spec"):
        stated["spec"] = replace(recipe, sources={name: replace(own, spec=spec)}).spec_for(name)
    if "annotations" in stated:
        stated["annotations"] = folder / Path(stated["annotations"]).expanduser()
    stated["join"] = [folder / Path(path).expanduser() for path in stated.get("join", ())]
    if own.outcomes["failure"]:
        stated.setdefault("outcome", "all")
    if recipe.cameras == []:
        stated.setdefault("cameras", "none")
    most = stated.pop("max_quarantined", None)
    return ConvertOptions(**stated | shared), most


def _parse(text: str) -> dict[str, Any]:
    """Read a `convert` text. It is only ever split into options that say what a dataset holds; no shell sees it."""

    def refusal(cause: str) -> DocumentError:
        allowed = ", ".join(sorted(flag(name).removeprefix("--") for name in _NAMES))
        return DocumentError(f"Its `convert` text {cause}.", f"Correct the recipe. The options there are: {allowed}.")

    try:
        words = shlex.split(text)[::-1]
    except ValueError:
        raise refusal("has a quote that is not closed") from None
    options: dict[str, Any] = {}
    while words:
        word, joined, value = words.pop().partition("=")
        name = word.removeprefix("--").replace("-", "_")
        if (name := _SPELLINGS.get(name, name)) not in _NAMES or not word.startswith("--"):
            raise refusal(f"holds {word!r}, which is no option that a recipe may give")
        is_switch = getattr(_DEFAULT, name, None) is False
        if not (joined or is_switch) and words and not words[-1].startswith("--"):
            value = words.pop()
        if is_switch == bool(value):
            raise refusal(f"gives {word} {'a value, and it takes none' if is_switch else 'no value'}")
        if name in _LISTS:
            options.setdefault(name, []).append(value)
        elif name in options:
            raise refusal(f"gives {word} twice")
        else:
            try:
                options[name] = is_switch or _NUMBERS.get(name, str.lower if name in _CHOICES else str)(value)
            except ValueError:
                raise refusal(f"gives {word} {value!r}, which is not the number that it takes") from None
    return options
