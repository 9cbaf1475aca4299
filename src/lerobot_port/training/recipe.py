"""A recipe: which datasets are mixed, with what weights, and which of their differences are accepted."""

import os
from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path

from lerobot_port.dataset.locating import repo_id_of
from lerobot_port.dataset.matches import matched_episodes
from lerobot_port.dataset.mistakes import not_a_recipe
from lerobot_port.documents import from_json, read_yaml
from lerobot_port.errors import DocumentError, OptionError
from lerobot_port.files import Json, PathLike
from lerobot_port.health.idle import IdleRule
from lerobot_port.names import INFO
from lerobot_port.redaction import is_url, without_logins

BUILT = "recipe.yaml"
SHIPPED = Path(__file__).with_name("recipes")
DEFAULTS: Json = {
    "balance": "equal",
    "actions": "shared",
    "normalize": "q01_q99",
    "seed": 0,
    "accept": [],
    "left_out": {},
    "phases": {},
    "without_flags": [],
    "convert": "",
}
# A policy imitates what it is shown, so failures are drawn only if the recipe gives them a weight.
OUTCOMES = {"success": 1, "failure": 0, "intervention": 1, "unknown": 1}
_INHERITED = ("convert", "without_flags", "skip_idle", "skip_blank_instructions")


@dataclass(frozen=True)
class RecipeSource:
    """One source's settings, with the recipe's own filled in where it gives none."""

    path: str
    weight: int | float
    cameras: dict[str, str | None]
    phases: dict[str, float]
    outcomes: dict[str, float]
    without_flags: list[str]
    convert: str
    revision: str | None = None
    episodes: list[int] | None = None
    spec: str | None = None  # a catalogue id, or a file
    space: str | None = None
    actions: str | None = None
    action_field: str | None = None
    hand: str | None = None
    pinch: str | list[float] | None = None
    frame: str | None = None
    side: str | None = None
    origin: str | None = None  # This is its `from`. The document leaves it out, since a receipt holds no location.
    skip_idle: bool | IdleRule = False
    skip_blank_instructions: bool = False


@dataclass(frozen=True)
class Recipe:
    """The fields after `document` are its keys. schema_registry/recipe.v1.json describes them."""

    name: str
    folder: Path  # where the sources' relative paths start
    file: Path
    document: Json  # The receipt records this, which has the defaults filled in.
    sources: dict[str, RecipeSource]
    balance: str
    actions: str
    normalize: str
    seed: int
    accept: list[str]
    left_out: dict[str, str]
    rate_hz: int | float | None = None
    cameras: list[str] | None = None
    image_size: list[int] | None = None
    columns: tuple[str, ...] = ()
    image_fit: str = "stretch"
    state: str = "padded"
    holdout: float = 0.0
    random_exterior: bool = False
    random_wording: bool = False
    fixed_slots: bool = False  # This is no key: `cameras` are a pretrained policy's, so some may stay black.

    def without(self, names: Iterable[str]) -> "Recipe":
        """Return the recipe with these sources moved to `left_out`."""
        dropped = dict.fromkeys(names, "It was left out by name.")
        if strange := [name for name in dropped if name not in self.sources and name not in self.left_out]:
            raise OptionError(f"{self.name} has no source {strange[0]!r}.", f"It has: {', '.join(self.sources)}.")
        if not (sources := {name: own for name, own in self.sources.items() if name not in dropped}):
            raise OptionError(f"No source of {self.name} is left.", "Leave fewer out.")
        left_out = dropped | self.left_out
        kept = {"sources": {name: self.document["sources"][name] for name in sources}, "left_out": left_out}
        return replace(self, sources=sources, left_out=left_out, document=self.document | kept)

    def spec_for(self, source: str) -> PathLike | None:
        """Return a source's `spec`: a file's path, which starts from the recipe's folder, or else a catalogue id."""
        if not (spec := self.sources[source].spec):
            return None
        path = self.file.parent / Path(spec).expanduser()
        return path if path.is_file() or path.suffix or len(Path(spec).parts) > 1 else spec


def public_name(text: str) -> str:
    """Shorten a URL, or a path outside the current folder, to its last part, which is safe in a checkpoint."""
    if is_url(text) or text.startswith("~") or Path(text).is_absolute() or ".." in Path(text).parts:
        return Path(without_logins(text)).name.lstrip("~.") or "dataset"
    return text


def public_names(given: Iterable[str]) -> dict[str, str]:
    """Return the public name of each, with a number where two would be alike."""
    names = {text: public_name(text) for text in given}
    taken = {text for text, name in names.items() if name == text}
    for text, name in names.items():
        if name != text:
            choices = (name, *(f"{name}_{number + 2}" for number in range(len(names))))
            names[text] = next(choice for choice in choices if choice not in taken)
            taken.add(names[text])
    return names


def _shipped_recipes() -> dict[str, Path]:
    return {path.stem: path for path in sorted(SHIPPED.glob("*.yaml"))}


def _shipped(source: PathLike) -> Path | None:
    return None if Path(source).exists() else _shipped_recipes().get(os.fspath(source).strip().lower())


def is_recipe(source: PathLike) -> bool:
    path = Path(source).expanduser()
    return path.suffix.lower() in (".yaml", ".yml") or path.is_file() or bool(_shipped(source) or _built(path))


def _built(folder: Path) -> Path | None:
    """A folder that holds a recipe.yaml, and is no dataset, stands for that recipe."""
    return folder / BUILT if (folder / BUILT).is_file() and not (folder / INFO).exists() else None


def read_recipe(source: PathLike, root: PathLike | None = None) -> Recipe:
    """Paths start from `root`, or else from the recipe's folder; a shipped recipe's start from the current one."""
    shipped = _shipped(source)
    built = _built(Path(source).expanduser())
    path = shipped or built or Path(source).expanduser()
    if path.is_file() and path.suffix.lower() not in (".yaml", ".yml"):
        try:
            read_yaml(path, "recipe")
        except DocumentError as error:
            raise not_a_recipe(path) or error from None
    if not path.is_file():
        raise not_a_recipe(path) or DocumentError(
            f"There is no recipe at {path}.", f"Give a YAML file, or one of: {', '.join(_shipped_recipes())}."
        )
    document = DEFAULTS | read_yaml(path, "recipe")
    document["outcomes"] = OUTCOMES | document.get("outcomes", {})
    sources, left_out = document["sources"], document["left_out"]
    document["sources"] = {
        name: _settings(document, given, sources[given] or {}) for given, name in public_names(sources).items()
    }
    document["left_out"] = {name: left_out[given] for given, name in public_names(left_out).items()}
    folder = Path(root).expanduser() if root else Path() if shipped else path.parent
    for name, own in document["sources"].items():
        if isinstance(file := own.get("episodes"), str):  # Receipts then hold the numbers, and no path.
            elsewhere = is_url(own["path"]) or repo_id_of(own["path"], folder)
            dataset = own["path"] if elsewhere else folder / Path(own["path"]).expanduser()
            own["episodes"] = matched_episodes(path.parent / Path(file).expanduser(), dataset)
            if not own["episodes"]:
                raise DocumentError(f"{file} lists no episode of {name}.", f"Take {name} out of {path}, or search it.")
    place = {"name": path.resolve().parent.name if built else path.stem, "folder": folder, "file": path}
    origins = {name: own.pop("from", None) for name, own in document["sources"].items()}
    sources = {name: own | {"origin": origins[name]} for name, own in document["sources"].items()}
    return from_json(document | place | {"document": document, "sources": sources}, Recipe, str(path))


def _settings(recipe: Json, path: str, own: Json) -> Json:
    inherited = {key: recipe[key] for key in _INHERITED if key in recipe}
    weights = {key: recipe[key] | own.get(key, {}) for key in ("phases", "outcomes")}
    return {"path": path, "weight": 1, "cameras": {}} | inherited | own | weights
