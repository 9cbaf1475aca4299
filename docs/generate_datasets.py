"""Rewrites what follows the marker in datasets.md, commands.md and spec.md. Run it after changing their sources."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import groupby
from pathlib import Path

import click

from lerobot_port.cli import commands
from lerobot_port.cli.helping import JOBS
from lerobot_port.documents import load_schema
from lerobot_port.meaning.catalogue import all_specs, get_spec
from lerobot_port.meaning.spec import Spec
from lerobot_port.spaces.planning import reachable
from lerobot_port.training.recipe import DEFAULTS, Recipe

DOCS = Path(__file__).parent
MARKER = "<!-- The rest is written by docs/generate_datasets.py. -->\n"
SPACES = ("joint", "eef", "eef-delta", "eef-delta-unscaled")
KINDS = {("commanded", "achieved"): "both", ("commanded",): "commanded", ("achieved",): "achieved", (): "–"}
TYPES = {"string": "text", "array": "list", "object": "mapping", "boolean": "true/false"}
# OpenVLA's weight and the number of steps of each dataset in its first stage, with the three that the recipe leaves
# out. The steps are the num_transitions of OpenVLA's statistics. Those of droid and language_table are rounded.
OPENVLA = {
    "fractal20220817_data": (0.54087122203, 3_786_400),
    "kuka": (0.8341046294, 2_455_879),
    "bridge_dataset": (1.0, 2_135_463),
    "taco_play": (2.0, 237_798),
    "jaco_play": (1.0, 77_965),
    "berkeley_cable_routing": (1.0, 42_328),
    "roboturk": (2.0, 187_507),
    "viola": (2.0, 76_324),
    "berkeley_autolab_ur5": (2.0, 97_939),
    "language_table": (0.1, 7_050_000),
    "stanford_hydra_dataset_converted_externally_to_rlds": (2.0, 358_234),
    "austin_buds_dataset_converted_externally_to_rlds": (1.0, 34_112),
    "nyu_franka_play_dataset_converted_externally_to_rlds": (3.0, 44_875),
    "furniture_bench_dataset_converted_externally_to_rlds": (0.1, 3_948_057),
    "austin_sailor_dataset_converted_externally_to_rlds": (1.0, 353_094),
    "austin_sirius_dataset_converted_externally_to_rlds": (1.0, 279_939),
    "dlr_edan_shared_control_converted_externally_to_rlds": (1.0, 8_928),
    "utaustin_mutex": (1.0, 361_883),
    "berkeley_fanuc_manipulation": (2.0, 62_613),
    "cmu_stretch": (1.0, 25_016),
    "bc_z": (0.2, 6_015_535),
    "fmb": (1.0, 1_137_459),
    "dobbe": (0.2, 1_139_911),
    "droid": (0.06, 27_000_000),
    "toto": (1.0, 325_699),
    "ucsd_kitchen_dataset_converted_externally_to_rlds": (2.0, 3_970),
    "iamlab_cmu_pickup_insert_converted_externally_to_rlds": (1.0, 146_241),
}


def share(spaces: tuple[str, ...], actions: tuple[str, ...] = ("commanded", "achieved")) -> float:
    """The share of the samples in OpenVLA's mixture whose dataset reaches one of `spaces` with such actions."""
    samples = {name: weight * steps for name, (weight, steps) in OPENVLA.items()}
    routes = ((name, route) for name in samples for route in reachable(get_spec(name)))
    reached = {name for name, route in routes if route.flags and route.space in spaces and route.actions in actions}
    return sum(samples[name] for name in reached) / sum(samples.values())


def table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    lines = [header, ["---"] * len(header), *rows]
    return "".join("|" + "|".join(cell.replace("|", "\\|") for cell in cells) + "|\n" for cells in lines)


def dataset_row(spec: Spec) -> list[str]:
    reached = [route for route in reachable(spec) if route.flags]
    short = spec.aliases[0] if spec.id.endswith("_converted_externally_to_rlds") else spec.id
    kinds = (KINDS[tuple(route.actions for route in reached if route.space == space)] for space in SPACES)
    return [f"`{short}`", spec.embodiment, f"{spec.rate_hz.value:g}" if spec.rate_hz.known else "?", *kinds]


def datasets() -> str:
    poses = ("eef", "eef-delta")
    return (
        f"Of the samples in OpenVLA's mixture, {share(poses):.0%} reach metres and radians in `eef` or `eef-delta`, "
        f"and {share(poses, ('commanded',)):.0%} do so\nwith commanded actions. "
        "A dataset's share is its weight times its steps.\n\n"
    ) + table(["Dataset", "Robot", "Hz", *(f"`{space}`" for space in SPACES)], map(dataset_row, all_specs()))


def option_row(option: click.Option) -> tuple[str, str, str]:
    choices = getattr(option.type, "choices", None)
    value = ", ".join(choices) if choices else "" if option.is_flag else option.metavar or option.type.name.split()[0]
    default = option.default[0] if isinstance(option.default, list) else option.default
    text = f"{option.help or ''} [default: {default}]" if option.show_default else option.help or ""
    name = next(each for each in option.opts if each.startswith("--"))
    return f"`{name}`", value, re.sub(r"\[default: (.*)\]", r"Default: \1.", text).strip()


def command_reference() -> str:
    context = click.Context(commands)
    order = dict.fromkeys([*(name for job in JOBS.values() for name in job), *commands.list_commands(context)])
    found = {name: command for name in order if (command := commands.get_command(context, name))}
    rows = {
        name: [option_row(each) for each in command.params if isinstance(each, click.Option)]
        for name, command in found.items()
    }
    counts = Counter(row for own in rows.values() for row in own)
    common = [row for row, count in counts.items() if count == len(found)]
    shared = [row for row, count in counts.items() if 1 < count < len(found)]
    header = ("Option", "Takes", "Meaning")
    sections = [f"Every command takes these:\n\n{table(header, common)}"]
    for name, command in found.items():
        arguments = " ".join(each.make_metavar(context) for each in command.params if isinstance(each, click.Argument))
        about = " ".join(command.help.partition("\b")[0].split())
        also = ", ".join(row[0] for row in rows[name] if row in shared)
        own = [row for row in rows[name] if counts[row] == 1]
        parts = [f"## {name}\n", f"`{f'{name} {arguments}'.strip()}`: {about}\n", own and table(header, own)]
        sections += filter(None, [*parts, also and f"[Shared](#shared-options): {also}.\n"])
    return "\n".join([*sections, "## Shared options\n", table(header, shared)])


def key_table(properties: dict, schema: dict, defaults: dict | None = None) -> str:
    """Keys that the schema describes in the same words share a row."""

    def values(key: str) -> str:
        rule = properties[key]
        if rule.get("$ref") == "#/$defs/claim":
            rule = rule["properties"]["value"]
        elif "$ref" in rule:
            rule = schema["$defs"][rule["$ref"].rpartition("/")[2]]
        if choices := rule.get("enum", [rule["const"]] if "const" in rule else []):
            return ", ".join(f"**{each}**" if each == (defaults or {}).get(key) else str(each) for each in choices)
        kind = rule.get("type", "number")
        kind = kind[0] if isinstance(kind, list) else kind
        return TYPES.get(kind, kind)

    texts = [each["description"] for each in properties.values()]
    described = sorted(zip(texts, properties, strict=True), key=lambda pair: texts.index(pair[0]))
    rows = []
    for text, group in groupby(described, lambda pair: pair[0]):
        keys = [key for _, key in group]
        rows.append((", ".join(f"`{key}`" for key in keys), values(keys[0]) if len(keys) == 1 else "", text))
    return table(("Key", "Takes", "Meaning"), rows)


def key_reference() -> str:
    spec, recipe = load_schema("spec"), load_schema("recipe")

    def inner(schema: dict, key: str) -> dict:
        return schema["properties"][key]["additionalProperties"]["properties"]

    defaults = DEFAULTS | {"image_fit": Recipe.image_fit, "state": Recipe.state}
    part = spec["$defs"]["part"]["properties"]
    tables = {
        "Spec": key_table(spec["properties"], spec),
        "Camera": key_table(inner(spec, "cameras"), spec),
        "Action": key_table({key: rule for key, rule in inner(spec, "actions").items() if key not in part}, spec),
        "Part": key_table(part, spec),
        "Recipe": key_table(recipe["properties"], recipe, defaults),
        "Source": key_table(inner(recipe, "sources"), recipe),
    }
    return "\n".join(f"## {title}\n\n{text}" for title, text in tables.items())


PAGES = {"datasets.md": datasets, "commands.md": command_reference, "spec.md": key_reference}


def page(name: str = "datasets.md") -> str:
    """The page as it should be: its own text up to the marker, then what is generated."""
    text, _ = (DOCS / name).read_text(encoding="utf-8").split(MARKER)
    return f"{text}{MARKER}\n{PAGES[name]()}"


if __name__ == "__main__":
    for name in PAGES:
        (DOCS / name).write_text(page(name), encoding="utf-8")
