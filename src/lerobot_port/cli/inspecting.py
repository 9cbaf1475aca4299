"""The `sources` and `inspect` commands."""

from __future__ import annotations

import re
import shlex
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import click

import lerobot_port
from lerobot_port.advice import command
from lerobot_port.cli.converting import by_reason, in_brief, source_options
from lerobot_port.cli.printing import print_table, say, some, subcommand, verbose

_Json = Mapping[str, Any]

_LONG_ENDING = re.compile(r"(_dataset)?_converted_externally_to_rlds$")  # A name may be given without it.
_REACH = {
    "eef-delta": "Reach eef and eef-delta",
    "joint": "Reach joint",
    "eef-delta-unscaled": "Reach eef-delta-unscaled",
    "native": "The rest",
}
# The claims that say most of a part, and how each reads in a phrase.
_PHRASES = {
    "mode": "{}",
    "unit": "{}",
    "rotation": "{}",
    "frame": "{} frame",
    "tracked_point": "at the {}",
    "open": "open {}",
    "closed": "closed {}",
}


@subcommand()
def sources(rows: list[lerobot_port.CatalogueEntry]) -> None:
    """List the catalogue, with the action spaces that each source can reach.

    \b
    Example:
      lerobot-port sources
    """
    say(f"{len(rows)} sources. Any converts as it is stored; inspect says what each means.")
    if verbose():
        cells = ((r["id"], r["embodiment"], r["rate_hz"], r["unknowns"], " ".join(r["spaces"])) for r in rows)
        print_table(cells, header=("name", "robot", "Hz", "unknowns", "spaces"))
        return
    best = {row["id"]: next((space for space in _REACH if space in row["spaces"]), "native") for row in rows}
    for space, title in _REACH.items():
        say(f"- {title}: {' '.join(_LONG_ENDING.sub('', name) for name in best if best[name] == space)}")


@subcommand()
@click.argument("src")
@source_options
@click.option(
    "--draft", metavar="FILE", help="Write a first spec, with the open questions, to edit and pass as --spec."
)
def inspect(found: lerobot_port.Inspection, src: str, **options: object) -> None:
    """Show what SRC means, what is unknown, which spaces it reaches and what would be dropped.

    SRC is a source, a dataset, a catalogue name or a recipe. With --json, every claim comes with its citation.

    \b
    Example:
      lerobot-port inspect droid
      lerobot-port inspect ~/data/bridge_dataset
      lerobot-port inspect ~/data/my_robot --draft robot.yaml
    """
    if "recipe" in found:
        _print_recipe(found, src)
        return
    rate = f"{found['rate_hz']['value']} Hz" if _known(found["rate_hz"]) else "an unknown rate"
    robot = "" if found["embodiment"] in found["title"].split() else f", robot {found['embodiment']}"
    say(f"{found['title']} (spec {found['spec']}){robot}, at {rate}.")
    if draft := found["draft"]:
        say(f"Wrote {draft['path']}. Open questions: {draft['questions']}. Suggestions: {draft['suggestions']}.")
        say(f"Edit it, then pass --spec {shlex.quote(draft['path'])}.")
    elif found["unknowns"]:
        say(f"Unknown: {in_brief(found['unknowns'])}.")
        if not any(options.values()) and not (found["source"] and found["source"]["advice"]):
            say(f"To describe it: {command('inspect', src, '--draft', 'robot.yaml')}")
    else:
        say("Nothing is unknown about its action and state.")
    if verbose():
        _print_everything(found)
    else:
        print_table(_labelled(_overview(found)), indent=2, spare=0)


def _overview(found: _Json) -> Iterator[tuple[str, Sequence[str]]]:
    """Yield each label with its lines, the most important first, since the last may not fit."""
    source: _Json = found["source"] or {}
    actions, states = found["actions"], found["states"]
    default: Sequence[_Json] = next(iter(actions.values()), [])
    yield "advice", source.get("advice", ())
    yield "action", _meanings(default) or ["none is described"]
    if others := list(actions)[1:]:
        yield "or", [f"--action-field {others[0]}" + (f"; also {some(others[1:])}" if others[1:] else "")]
    yield "states", [some((f"{name} ({some((p['name'] for p in states[name]), 3)})" for name in states), 2)]
    cameras = (" ".join(filter(None, _camera(name, found))) for name in source.get("cameras", found["cameras"]))
    yield "cameras", [some(cameras) or "none"]
    reached: dict[str, list[str]] = {row["space"]: [] for row in found["spaces"]}
    for row in found["spaces"]:
        reached[row["space"]] += filter(None, [row["flags"]])
    yield "spaces", [flags[0] for flags in reached.values() if flags]
    yield "cannot", [some((space for space, flags in reached.items() if not flags), 5)]
    yield "repairs", [some(name.removeprefix("repair_") for name in source.get("rules", ()) if _is_repair(name))]
    yield "drops", [some(source.get("dropped", ()), 3)]
    if len(source.get("splits", ())) > 1:
        yield "split", [f"{source['split']}, of {some(source['splits'])}"]
    yield "release", [source["release"] or "not identified"] if source else []
    evidence = Counter(claim["evidence"] for part in default for claim in part["claims"].values())
    yield "evidence", [", ".join(f"{count} {kind}" for kind, count in evidence.most_common())]
    yield "location", [] if source else [found["location"]]


def _labelled(groups: Iterator[tuple[str, Sequence[str]]]) -> list[tuple[str, str]]:
    return [("" if n else label, line) for label, lines in groups for n, line in enumerate(filter(None, lines))]


def _meanings(parts: Sequence[_Json]) -> list[str]:
    """Return a line for each kind of part, such as both arms' joints."""
    kinds: dict[str, list[str]] = {}
    for part in parts:
        known = {name: claim["value"] for name, claim in part["claims"].items() if _known(claim)}
        known = {name: value for name, value in known.items() if value != "none"}
        if str(known.get("tracked_point")).endswith("_tip"):
            known["tracked_point"] = "finger's tip"
        phrase = ", ".join(form.format(known[name]) for name, form in _PHRASES.items() if name in known)
        kinds.setdefault(phrase or "meaning unknown", []).append(part["name"])
    lines = [f"{some(names, 2)}: {phrase}" for phrase, names in kinds.items()]
    return lines if len(lines) <= 5 else [*lines[:4], f"and {sum(map(len, list(kinds.values())[4:]))} more parts"]


def _known(claim: _Json) -> _Json:
    return {} if claim["evidence"] == "unknown" else claim


def _is_repair(rule: str) -> bool:
    return rule.startswith("repair_")


def _camera(name: str, found: _Json) -> tuple[str, str]:
    size, claims = (found["source"] or {}).get("cameras", {}).get(name), found["cameras"].get(name)
    facts = [
        claims and _known(claims["role"]).get("value"),
        size and f"{size['width']}x{size['height']}",
        claims and claims["channel_order"]["value"] == "bgr" and "stored as BGR",
    ]
    return name, f"({', '.join(filter(None, facts))})" if any(facts) else ""


def _print_everything(found: _Json) -> None:
    source: _Json = found["source"] or {}
    facts = [
        ("rate in Hz", _claim(found["rate_hz"])),
        ("location", source.get("location", found["location"])),
        ("split", source and f"{source['split']} (of {', '.join(source['splits'])})"),
        ("release", source and (source["release"] or "not identified, so its rights are review_required")),
    ]
    print_table([fact for fact in facts if fact[1]], indent=2)
    for number, (name, parts) in enumerate(found["actions"].items()):
        _section(f"Action {name}" + (f" (--action-field {name})" if number else " (default)"), _parts(parts))
    for name, parts in found["states"].items():
        _section(f"State {name}", _parts(parts))
    roles = {name: f"role {_claim(claims['role'])}" for name, claims in found["cameras"].items()}
    cameras = source.get("cameras", found["cameras"])
    _section("Cameras", [(*_camera(name, found), roles.get(name, "role unknown")) for name in cameras])
    _section("Fields", [(name, each["dtype"], each["shape"]) for name, each in source.get("fields", {}).items()])
    _section("Unknown", [(text,) for text in found["unknowns"]])
    _section("Spaces", [(row["space"], row["actions"], _route(row)) for row in found["spaces"]])
    rules = source.get("rules", {})
    _section("Would be repaired", [(name.removeprefix("repair_"), rules[name]) for name in filter(_is_repair, rules)])
    _section("The reader's rules", [rule for rule in rules.items() if not _is_repair(rule[0])])
    _section("Would be dropped", [(line,) for line in by_reason(source.get("dropped", {}))])
    _section("Advice", [(line,) for line in source.get("advice", ())])


def _claim(claim: _Json) -> str:
    return f"{_in_words(claim['value'])} ({claim['evidence']})" if _known(claim) else "unknown"


def _in_words(value: object) -> str:
    if isinstance(value, dict):
        return ", ".join(f"{key} {each}" for key, each in value.items())
    return ", ".join(map(str, value)) if isinstance(value, list) else str(value)


def _route(row: _Json) -> str:
    return f"yes: {row['flags']}" if row["flags"] else f"no: {'; '.join(row['missing'])}"


def _parts(parts: Sequence[_Json]) -> list[tuple[str, str]]:
    claims = ("; ".join(f"{name} {_claim(claim)}" for name, claim in part["claims"].items()) for part in parts)
    return [(part["name"], f"from {part['field']}: {text}") for part, text in zip(parts, claims, strict=True)]


def _section(title: str, rows: Sequence[Sequence[object]]) -> None:
    if rows:
        say(f"\n{title}")
        print_table(rows, indent=2)


def _print_recipe(found: lerobot_port.Inspection, src: str) -> None:
    count = len(found["sources"])
    absent = [each for each in found["sources"] if each["weight"] and not each["present"]]
    say(f"{found['title']}: a recipe, with {count - len(absent):,} of {count:,} sources ready.")
    if not absent:
        say(f"To check that they fit together: {command('mix', src)}")
    elif all(each["origin"] for each in absent):
        say(f"To check them and see their sizes: {command('convert', src, 'OUT', '--dry-run')}")
    wanted = ("balance", "actions", "normalize", "rate_hz", "cameras", "image_size", "convert", "accept")
    settings = [(key, _in_words(value)) for key, value in found["settings"].items() if key in wanted or verbose()]
    print_table([row for row in [*settings, ("left_out", some(found["left_out"], 2))] if row[1]], indent=2)
    rows = ((each["name"], f"{each['weight']:.3g}", _whereabouts(each)) for each in found["sources"])
    print_table(rows, header=("source", "weight", "where"), spare=0)


def _whereabouts(member: _Json) -> str:
    if member["present"]:
        return str(member["path"])
    if member["origin"]:
        return "in the catalogue" if member["origin"] == member["name"] else f"from {member['origin']}"
    return f"missing: {member['path']}"
