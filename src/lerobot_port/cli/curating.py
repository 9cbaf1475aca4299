"""The commands that subset, divide, join, compare and mix datasets."""

from __future__ import annotations

from pathlib import Path
from typing import Any

import click

import lerobot_port
from lerobot_port.advice import command
from lerobot_port.cli.arguments import PATH, dataset_argument, deriving_options, one_of, option_group, workers_option
from lerobot_port.cli.printing import print_table, say, some, subcommand

_OVERLAP_EXITS = {"pass": 0, "fail": 1, "missing": 3, "not measured": 3}
joining_options = option_group(
    click.option("--accept", metavar="NAME", multiple=True, help="A difference to accept, by the name in the refusal."),
    click.option(
        "--rename-camera", "rename_cameras", metavar="OLD=NEW", multiple=True, help="In each input that has it."
    ),
)


def _joined(context: click.Context, option: click.Parameter, lists: tuple[str, ...]) -> str | None:
    """Read an option that is given several times as one list."""
    return ",".join(text.strip().strip("[]") for text in lists) if lists else None


def _select(**options: Any) -> lerobot_port.SelectResult:
    """Treat an option that is absent as no condition, and keep the strictest of repeated lengths."""
    options |= {name: options[name] or None for name in ("task", "outcome")}
    options["min_length"] = max(options["min_length"], default=None)
    options["max_length"] = min(options["max_length"], default=None)
    return lerobot_port.select(**options)


def _wrote(summary: lerobot_port.DatasetSummary) -> None:
    say(f"Wrote {summary['kept']:,} episodes ({summary['frames']:,} frames) to {summary['out']}.")
    if summary["quarantined"]:
        say(f"{summary['quarantined']:,} of the source's are quarantined; see receipts/quarantine.jsonl.")


@subcommand(run=_select)
@click.argument("dataset", metavar="IN...", nargs=-1, required=True, type=PATH)
@click.argument("out", type=PATH)
@click.option("--healthy", is_flag=True, help="Not the episodes in which `audit` finds a problem.")
@click.option("--spec", metavar="FILE|NAME", help="What the inputs mean, as given to `audit`.")
@click.option(
    "--episodes", metavar="LIST", multiple=True, callback=_joined, help="Only these: 0-9,20, or search results' .json."
)
@click.option("--exclude", metavar="LIST", multiple=True, callback=_joined, help="Not these.")
@click.option("--task", metavar="TEXT", multiple=True, help="Only if an instruction contains this, in any case.")
@click.option("--outcome", type=one_of("success", "failure", "unknown"), multiple=True, help="Only with this outcome.")
@click.option("--without-flag", "without_flags", metavar="FLAG", multiple=True, help="Such as blank_instruction.")
@click.option("--min-length", type=click.IntRange(min=1), multiple=True, help="In frames.")
@click.option("--max-length", type=click.IntRange(min=1), multiple=True, help="In frames.")
@click.option("--with-camera", "with_cameras", metavar="NAME", multiple=True, help="Only if it has this camera.")
@click.option("--not-in", metavar="DATASET", type=PATH, multiple=True, help="Not the episodes that leak into this.")
@click.option("--unique", is_flag=True, help="Keep only the longest copy of each episode.")
@joining_options
@deriving_options
def select(summary: lerobot_port.SelectResult, **_: object) -> None:
    """Copy the episodes of one or more datasets that meet every condition to a new one, without re-encoding.

    Options may be repeated: with several --episodes, --task or --outcome, an episode needs to match only one.

    \b
    Example:
      lerobot-port select out/train out/train-clean --not-in out/val --unique
    """
    _wrote(summary)
    say(f"Left out {summary['left_out']:,}.")
    if rows := [(each["dataset"], some(each["episodes"]), each["detail"]) for each in summary["unhealthy"]]:
        print_table(rows, 2, header=("from", "episodes", "problem"), spare=0)


@subcommand(exit_status=lambda summary: int(any(check["status"] == "fail" for check in summary["overlap"])))
@dataset_argument
@click.argument("out", type=PATH)
@click.option(
    "--fractions",
    default=["train=0.9,val=0.1"],
    multiple=True,
    callback=_joined,
    show_default=True,
    help="Names and shares of the episodes.",
)
@click.option(
    "--by",
    type=one_of("cluster", "scene", "instruction"),
    default="cluster",
    show_default=True,
    help="What stays on one side. A cluster of duplicates always does.",
)
@click.option("--seed", type=click.IntRange(min=0), default=0, show_default=True, help="The seed of the draw.")
@deriving_options
def split(summary: lerobot_port.SplitResult, **_: object) -> None:
    """Divide a dataset into OUT/train, OUT/val and so on, with no recording on two sides.

    \b
    Example:
      lerobot-port split out/droid out/droid-splits --fractions train=0.8,val=0.1,test=0.1
    """
    for part in summary["splits"].values():
        _wrote(part)
    say(f"Kept {summary['groups']:,} groups whole; the size of the largest is {summary['largest_group']:,}.")
    checks = sorted(summary["overlap"], key=lambda check: check["status"] == "pass")
    print_table(([check["status"], check["reason"]] for check in checks), spare=0)


@subcommand()
@click.argument("datasets", metavar="A B...", nargs=-1, required=True, type=PATH)
@click.argument("out", type=PATH)
@joining_options
@deriving_options
def merge(summary: lerobot_port.MergeResult, out: Path, **_: object) -> None:
    """Join datasets whose numbers mean the same, without re-encoding.

    \b
    Example:
      lerobot-port merge out/monday out/tuesday out/week
    """
    _wrote(summary)
    if summary["accepted"]:
        say(f"Accepted differences in {', '.join(dict.fromkeys(each['name'] for each in summary['accepted']))}.")
    for text in summary["assumed"]:
        say(text)
    if summary["duplicated_episodes"]:
        unique = command("select", out, "OUT", "--unique")
        say(f"{summary['duplicated_episodes']:,} episodes share a recording; {unique} leaves out the copies.")


@subcommand(exit_status=lambda report: _OVERLAP_EXITS[report["status"]])
@click.argument("a", type=PATH)
@click.argument("b", type=PATH)
@click.option("--out", metavar="FOLDER", type=PATH, help="Where to write the report. [default: each one's receipts/]")
@click.option("--text-model", metavar="NAME", help="A sentence-transformers model or its folder, to find paraphrases.")
@workers_option
def overlap(report: lerobot_port.OverlapResult, a: Path, b: Path, **_: object) -> None:
    """Look for recordings that two LeRobot datasets share, and write split_overlap_report.json.

    Exits with 0 if there are none, 1 on a leak, and 3 if there was not enough data to tell.

    \b
    Example:
      lerobot-port overlap out/train out/val
    """
    say(f"{report['status']}: {report['reason']}")
    if report["shared_clusters"]:
        say(f"Shared clusters: {report['shared_clusters']:,}.")
        own, other = (b, a) if report["datasets"][1]["id"] and not report["datasets"][0]["id"] else (a, b)
        say(f"To remove them from {own}: {command('select', own, 'OUT', '--not-in', other)}")
        rows = [[some(each["a"]), some(each["b"]), ", ".join(each["evidence"])] for each in report["clusters"]]
        print_table(rows, indent=2, header=("episodes of A", "episodes of B", "evidence"), most=10, spare=7)
    say("Weaker overlap, which is no leak:")
    print_table(([name, found["status"], found["reason"]] for name, found in report["weaker"].items()), indent=2)


@subcommand()
@click.argument("recipe")
@click.option("--out", default="mixture_receipt.json", show_default=True, help="The receipt's file, or its folder.")
@click.option("--root", help="The folder that the recipe's paths start from. Default: the recipe's own.")
def mix(receipt: lerobot_port.MixResult, out: str, **_: object) -> None:
    """Check a mixture's recipe, and write what it draws from each source.

    RECIPE is a YAML file, the folder that `convert` made of one, or the name of a shipped one, whose datasets are
    looked for in --root or the current folder.

    \b
    Example:
      lerobot-port mix recipe.yaml
    """
    say(f"The sources fit together. Licence: {receipt['rights']['licence']}. Receipt: {out}")
    if accepted := dict.fromkeys(difference["name"] for difference in receipt["accepted"]):
        say(f"Accepted differences: {some(accepted, 8)}")
    print_table((("Left out:", f"{name}: {why}") for name, why in receipt["recipe"]["left_out"].items()), spare=14)
    rows = []
    for source in sorted(receipt["sources"], key=lambda source: -source["probability"]):
        left_out = f" (+{source['episodes_left_out']:,} left out)" if source["episodes_left_out"] else ""
        outcomes = ", ".join(f"{name} {each['probability']:.1%}" for name, each in source["outcomes"].items())
        counts = (f"{source['hours']:.3g}", f"{source['samples']:,}", f"{source['effective_samples']:,.0f}")
        rows.append(
            (source["name"], f"{source['probability']:.1%}", f"{source['episodes']:,}{left_out}", *counts, outcomes)
        )
    print_table(rows, header=("source", "share", "episodes", "hours", "samples", "effective", "outcomes"), spare=0)
