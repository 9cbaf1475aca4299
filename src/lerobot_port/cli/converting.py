"""The `convert`, `respace`, `verify` and `demo` commands."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

import click

import lerobot_port
from lerobot_port.advice import command
from lerobot_port.cli.arguments import (
    PATH,
    cameras_option,
    dataset_argument,
    deriving_options,
    licence_option,
    max_quarantined_option,
    one_of,
    option_group,
    skip_frame_check_option,
    workers_option,
)
from lerobot_port.cli.printing import print_table, say, some, subcommand, verbose
from lerobot_port.cli.refusals import fitted
from lerobot_port.cli.wrapping import SCREEN_LINES
from lerobot_port.spaces.choice import ACHIEVED, COMMANDED, FRAMES, HANDS, Space

join_option = click.option("--join", multiple=True, metavar="FILE", help="A side file from the source's publishers.")
source_options = option_group(
    click.option("--split", help="Which split of the source. [default: train, or the only one]"),
    click.option("--spec", metavar="FILE|NAME", help="Your own claims as YAML, or the catalogue's spec to use."),
    click.option("--fps", type=float, help="Steps per second, where the spec has no rate or a wrong one."),
    cameras_option,
    click.option("--fields", multiple=True, metavar="A,B", help="Bulky fields to keep too: names, globs or `all`."),
    join_option,
    click.option(
        "--skip-damaged", is_flag=True, help="Take the rest of a source with missing or cut files, and record the loss."
    ),
)
space_options = option_group(
    click.option(
        "--space",
        type=one_of(*Space),
        default=Space.NATIVE.value,
        show_default=True,
        help="The action space. `lerobot-port inspect` says which ones a source can reach.",
    ),
    click.option(
        "--actions",
        type=one_of(COMMANDED, ACHIEVED),
        help="What the robot was told (the default), or the motion that its measured states show.",
    ),
    click.option("--action-field", metavar="NAME", help="Which of the source's actions to take, where it has several."),
    click.option("--hand", type=one_of(*HANDS), help="Which arm or hand, of two. `both` is left, then right."),
    click.option(
        "--pinch",
        metavar="CLOSED,OPEN",
        help="For human hands: the thumb-to-index distances in m that count as a closed and an open gripper.",
    ),
    click.option(
        "--frame", type=one_of(*FRAMES), help="Give poses from the head at each episode's start: z up, x ahead."
    ),
)


@subcommand(exit_status=lambda result: int(bool(result.get("problems"))))
@click.argument("src")
@click.argument("out")
@source_options
@space_options
@click.option(
    "--outcome",
    type=one_of("not-failure", "all", "success", "failure"),
    help="Which episodes to keep, by their label. [default: not-failure; all for a dataset that lerobot-port wrote]",
)
@click.option("--limit", type=int, metavar="N", help="Read only the first N episodes.")
@click.option("--annotations", metavar="FILE", help="Your task phases, events and outcomes, as step ranges.")
@click.option("--rename-camera", "rename_cameras", metavar="OLD=NEW", multiple=True, help="Store it under this name.")
@click.option("--resize", metavar="WxH", help="Scale every camera to this size.")
@click.option("--image-fit", type=one_of("stretch", "pad", "crop"), help="How --resize fits. [default: stretch]")
@click.option(
    "--video",
    type=one_of("h264", "av1", "copy"),
    help="copy keeps video or JPEG files as they are. By default LeRobot video is copied, else h264.",
)
@skip_frame_check_option
@click.option("--channel-order", type=one_of("rgb", "bgr"), help="How an altered copy stores the BGR cameras.")
@click.option("--release", is_flag=True, help="State that SRC is the published release, so that its licence applies.")
@licence_option
@click.option("--language-columns", is_flag=True, help="Also write phases and other wordings as a language column.")
@click.option("--prune", is_flag=True, help="Let a rerun drop finished episodes that the source has lost.")
@click.option("--repair", is_flag=True, help="Let a rerun write OUT's damaged or edited files again.")
@max_quarantined_option
@workers_option
@click.option("--executor", type=one_of("local", "ray"), default="local", show_default=True, help="Where units run.")
@click.option("--rank", type=int, help="Run only this share of the units, from 0, as one job of an array.")
@click.option("--world-size", type=int, help="The number of shares.")
@click.option("--finalize", is_flag=True, help="After all ranks: check that they are done, and write the dataset.")
@click.option("--leave-out", multiple=True, metavar="A,B", help="For a recipe: sources not to convert or mix.")
@click.option("--dry-run", is_flag=True, help="For a recipe: check it and give its sizes, from metadata alone.")
def convert(summary: lerobot_port.ConvertResult, **_: object) -> None:
    """Convert SRC (a path, URL or catalogue name) into the LeRobotDataset OUT. Rerun it to resume.

    SRC may be a recipe, as a YAML file or by a shipped one's name. Each of its sources is then converted into OUT/NAME,
    and OUT can be trained on. A small recipe is `sources: {a: {path: raw/a}, b: {path: s3://lab/b, weight: 2}}`.

    \b
    Example:
      lerobot-port convert ~/data/bridge_dataset out/bridge
      lerobot-port convert droid_100 out/droid --space eef --limit 20
      lerobot-port convert openvla out/openvla --leave-out droid,kuka --dry-run
    """
    if summary.get("dry_run"):
        _print_sizes(summary)
    elif summary["finished"] and "datasets" in summary:
        _print_build(summary)
    elif summary["finished"]:
        _print_summary(summary)
    else:
        say(f"This rank's {summary['units']:,} units are done. When all ranks are, rerun with --finalize.")


def _size(count: int) -> str:
    power = min((len(str(count)) - 1) // 3, 4)
    return f"{count / 1000**power:,.{min(power, 1)}f} {('B', 'kB', 'MB', 'GB', 'TB')[power]}"


def _print_sizes(result: lerobot_port.ConvertResult) -> None:
    problems, datasets = result["problems"], result["datasets"]
    say(f"{'It cannot be built as it is' if problems else 'The sources are compatible'}. Nothing was written.")
    if problems:
        texts = (f"{each['source'] or 'The recipe'}: {each['problem']}\n{each['remedy']}" for each in problems)
        say(fitted("\n".join("  - " + text.replace("\n", "\n    ") for text in texts), "", room=SCREEN_LINES - 4))
    download, disk = _size(result["download_bytes"]), _size(result["estimated_disk_bytes"])
    say(f"In total {sum(each['episodes'] for each in datasets):,} episodes: {download} to download, {disk} on disk.")
    if not problems or verbose():
        say(result["estimate"])
        _print_choices(result)
    rows = []
    for each in sorted(datasets, key=lambda each: -each["source_bytes"]):
        sizes = map(_size, (each["download_bytes"], each["estimated_disk_bytes"]))
        rows.append((each["name"], f"{each['episodes']:,}", *sizes, some(each["cameras"]) or "none"))
    print_table(rows, header=("source", "episodes", "download", "disk", "cameras"), spare=0)


def _print_build(result: lerobot_port.ConvertResult) -> None:
    say(f"Wrote {result['recipe']}. Next: {command('mix', result['out'])}, or give it to lerobot-port-train.")
    if reused := result["units"] - result["units_converted"]:
        say(f"Resumed: {reused:,} of {result['units']:,} units were already done.")
    _print_choices(result)
    done = {each["name"]: summary for each in result["datasets"] if (summary := each["summary"])}
    warnings = (("Warning:", f"{name}: {text}") for name, own in done.items() for text in own["warnings"])
    print_table(warnings, spare=4)
    _print_counts(done)


def _print_counts(summaries: Mapping[str, Mapping[str, Any]], spare: int = 0) -> None:
    rows = []
    for name, own in sorted(summaries.items(), key=lambda item: -item[1]["quarantined"]):
        counts = f"{own['kept']:,} of {own['read']:,}", f"{own['frames']:,}", f"{own['quarantined']:,}"
        rows.append((name, *counts, some(key.rpartition(".")[2] for key in own["cameras"]) or "none"))
    print_table(rows, header=("source", "kept", "frames", "quarantined", "cameras"), spare=spare)


def _print_choices(result: lerobot_port.ConvertResult) -> None:
    lists = {
        "Datasets already, and used where they lie": result["in_place"],
        "Left out": list(result["left_out"]),
        "Accepted differences": result["accepted"],
    }
    for title, names in lists.items():
        if names:
            say(f"{title}: {some(names, 8)}.")


def _counted(counts: Mapping[str, int]) -> str:
    return ", ".join(f"{count:,} {name}" for name, count in counts.items())


def in_brief(unknowns: Sequence[str]) -> str:
    """Gather texts such as "action position: unit" by their first word."""
    claims: dict[str, list[str]] = {}
    for place, _, claim in (text.rpartition(": ") for text in unknowns):
        claims.setdefault(place.partition(" ")[0].removeprefix("observation.images."), []).append(claim)
    texts = ((owner, "meaning" if "quantity" in own else some(dict.fromkeys(own))) for owner, own in claims.items())
    return ", ".join(f"{owner} ({text})" if owner else text for owner, text in texts)


def by_reason(dropped: Mapping[str, str]) -> list[str]:
    reasons = dict.fromkeys(dropped.values())
    return [f"{some(name for name in dropped if dropped[name] == reason)}: {reason}" for reason in reasons]


def _print_summary(summary: Mapping[str, Any]) -> None:
    source = summary["sources"][0]
    say(f"{summary['out']}: {source['title']}, split {source['split']}, {summary['space']} space, {summary['fps']} fps")
    rows = [("kept", f"{summary['kept']:,} of {summary['read']:,} episodes, {summary['frames']:,} frames")]
    if summary["quarantined"]:
        rows.append(("quarantined", f"{_counted(summary['quarantined_by_reason'])}; see receipts/quarantine.jsonl"))
    if summary["filtered"]:
        rows.append(("filtered", f"{summary['filtered']:,} by their outcome; --outcome all keeps them"))
    if reused := summary["units"] - summary["units_converted"]:
        rows.append(("resumed", f"{reused:,} of {summary['units']:,} units were already done"))
    rows += [
        *(("warning", text) for text in summary["warnings"]),
        ("unmatched annotations", some(summary["unmatched_annotations"])),
        ("action", ", ".join(summary["action_fields"]) and f"from {some(summary['action_fields'])}"),
        ("cameras", some(summary["cameras"], 8) or "none: this dataset has no images"),
        *(("advice", text) for text in summary["advice"]),
        ("flags", _counted(summary["flags"])),
        ("unknown", in_brief(summary["unknowns"])),
        ("other splits", some(source["other_splits"], 8)),
        *(("dropped", line) for line in by_reason(summary["dropped"])),
    ]
    print_table([row for row in rows if row[1]], indent=2, spare=0)


@subcommand()
@dataset_argument
@click.argument("out", type=PATH)
@space_options
@click.option("--spec", type=PATH, help="A YAML file that supplies or overrides claims.")
@deriving_options
def respace(summary: lerobot_port.DatasetSummary, **_: object) -> None:
    """Put a dataset in another action space, without encoding its video again.

    \b
    Example:
      lerobot-port respace out/droid out/droid-delta --space eef-delta --actions achieved
    """
    say(f"Wrote {summary['kept']:,} episodes in the space {summary['space']} to {summary['out']}.")
    if summary["action_fields"]:
        say(f"The action is read from {some(summary['action_fields'])}.")
    if summary["quarantined"]:
        say(f"{summary['quarantined']:,} are quarantined, the conversion's included; see receipts/quarantine.jsonl.")
    print_table((("Warning:", text) for text in summary["warnings"]), spare=0)


@subcommand()
@click.argument("out")
@click.option("--source", metavar="SRC", help="The source, to replay the conversion and compare.")
@join_option
@workers_option
def verify(result: lerobot_port.VerifyResult, out: str, **_: object) -> None:
    """Check the hashes, receipts and frames of OUT. If it has no receipts, compare its files with its declarations.

    \b
    Example:
      lerobot-port verify out/bridge --source ~/data/bridge_dataset
    """
    if result["not_checked"]:
        say(f"{out} is as it declares: {result['files']:,} files, {result['episodes']:,} episodes.")
        print_table(([text] for text in result["not_checked"]), indent=2, spare=0)
        return
    replayed = "all replayed from the source" if result["replayed"] else "not compared with the source"
    say(f"{out} is intact: {result['files']:,} files, {result['episodes']:,} episodes, {replayed}.")


@subcommand()
@click.argument("out", default="demo-output")
def demo(summaries: Mapping[str, lerobot_port.DemoResult], out: str) -> None:
    """Generate a small synthetic source in each real format, then convert and verify it. Offline.

    \b
    Example:
      lerobot-port demo demo-output
    """
    say(f"All {len(summaries)} datasets in {out} verify against their synthetic sources in {out}/sources.")
    if not any(summary["units_converted"] for summary in summaries.values()):
        say("They were already done.")
    if verbose():
        for summary in summaries.values():
            _print_summary(summary)
    else:
        _print_counts(summaries, spare=1)
    say(f"Next: {command('report', next(iter(summaries.values()))['out'])}")
