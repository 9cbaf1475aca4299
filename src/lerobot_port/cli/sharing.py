"""The commands that hand a dataset on: `report`, `export` and `push`."""

from __future__ import annotations

from pathlib import Path

import click

import lerobot_port
from lerobot_port.advice import naming
from lerobot_port.cli.arguments import PATH, dataset_argument, licence_option, one_of, workers_option
from lerobot_port.cli.printing import print_table, say, subcommand
from lerobot_port.exports.formats import Format, Transform


@subcommand()
@dataset_argument
@click.option("-o", "--out", metavar="PATH", help="The file, or a folder/. [default: IN's name, .html]")
@click.option(
    "--episode",
    "episodes",
    type=int,
    multiple=True,
    callback=lambda context, option, episodes: episodes or None,
    help="An episode to embed; repeatable. [default: worst and typical]",
)
@click.option("--results", metavar="FILE", type=PATH, help="A search's JSON, to watch its matches.")
@click.option("--serve", is_flag=True, help="Serve it on 127.0.0.1, where every episode plays.")
@click.option("--port", type=click.IntRange(0, 65535), default=0, help="[default: a free one]")
def report(summary: lerobot_port.ReportSummary, serve: bool, **_: object) -> None:
    """Write one HTML file that shows a dataset: its problems, episodes, meaning and rights.

    IN may be a recipe. The file then shows what is drawn from each source.

    \b
    Example:
      lerobot-port report out/droid --out droid.html
    """
    if serve:
        return
    say(f"Wrote {summary['out']} ({summary['bytes'] / 1e6:.1f} MB).")
    if summary["left_out"]:
        say(f"Not shown: {'; '.join(summary['left_out'])}.")
    warning = " Do not share it." if summary["sharing_forbidden"] else ""
    say(f"It holds some of the dataset's video and numbers, so it has the same licence: {summary['licence']}.{warning}")


def _runs(context: click.Context, option: click.Parameter, text: str | None) -> list[int] | None:
    try:
        return None if text is None else [int(run) for run in text.strip("()[] ").split(",")]
    except ValueError:
        raise click.BadParameter("give whole numbers with commas between them, as in 6,-1") from None


@subcommand()
@dataset_argument
@click.argument("out", type=PATH)
@click.option("--format", required=True, type=one_of(*Format))
@click.option("--horizon", type=int, help="openpi: the model's action_horizon. [default: 50]")
@click.option(
    "--transform",
    type=one_of(*Transform),
    help="openpi: delta is its DeltaActions; base and tool make poses relative to the current one. [default: none]",
)
@click.option(
    "--delta-mask",
    metavar="RUNS",
    callback=_runs,
    help="openpi: the arguments of its make_bool_mask, as in 6,-1. [default: all but the grippers]",
)
@click.option("--max-frames", type=int, help="openpi: draw this many chunks of a larger dataset. [default: 1000000]")
@click.option("--name", help="rlds, openvla, octo: the dataset's name. [default: IN's last name; for octo, none]")
@click.option("--keep-invalid", is_flag=True, help="v2.1, gr00t, rlds, openpi: keep invalid rows, to be imitated.")
@click.option("--source", metavar="NAME", help="checkpoint: the robot, as the recipe names its source.")
@click.option("--root", help="The folder that a recipe's paths start from. [default: the recipe's own]")
@workers_option
def export(receipt: lerobot_port.ExportResult, dataset: Path, out: Path, **_: object) -> None:
    """Write a dataset, or its statistics, to the new folder OUT as another trainer reads it.

    IN may be a recipe. For --format checkpoint it is a trained checkpoint, and OUT needs only LeRobot.

    \b
    Examples:
      lerobot-port export out/droid out/droid-v21 --format v2.1
      lerobot-port export out/droid assets/droid --format openpi --horizon 16 --transform delta
      lerobot-port export out/droid tensorflow_datasets --format rlds
    """
    episodes = f"{receipt['episodes']:,} episodes as {receipt['export']}"
    say(f"Exported {'a checkpoint' if receipt['export'] == Format.CHECKPOINT else episodes} to {out}.")
    for name, value in receipt["arguments"].items():
        for label, own in value.items() if name == "sources" else [(name, value)]:
            text = ", ".join(f"{key} {each}" for key, each in own.items()) if name == "sources" else own
            say(f"  {label}: {text}")
    say(f"Licence: {receipt['rights']['licence']}.")
    print_table((("Note:", naming(note, dataset)) for note in receipt["notes"]), spare=2)
    if receipt["export"] == Format.RLDS and (named := receipt["arguments"].get("name")):
        from lerobot_port.exports.rlds import VERSION

        say(f"Ask TFDS for {named}:{VERSION}. Without the version, it prefers its own dataset of that name.")
    if receipt["export"] in (Format.OPENVLA, Format.OCTO) and "recipe" not in receipt["arguments"]:
        from lerobot_port.dataset.reader import Dataset
        from lerobot_port.exports.vla import layout_advice

        if advice := layout_advice(Dataset(dataset)):
            say(advice)


@subcommand(exit_status=lambda summary: int(not summary["rights"]["allowed"]))
@dataset_argument
@click.argument("repo_id")
@click.option("--public", is_flag=True, help="Let anyone see it. Without this, a public repository is refused.")
@click.option("--dry-run", is_flag=True, help="Show the files and the rights decision. Needs no network.")
@click.option("--overwrite", is_flag=True, help="Allow a repository that holds files which lerobot-port did not push.")
@licence_option
@click.option("--reviewer", metavar="NAME", help="Who decides to push despite the rights. The name is uploaded.")
@click.option("--reason", metavar="TEXT", help="The reviewer's grounds, such as a written permission.")
def push(summary: lerobot_port.PushSummary, licence: str | None, **_: object) -> None:
    """Upload a dataset to the Hugging Face Hub, privately unless told otherwise.

    If it is cut short, run it again: it sends only what is missing.

    \b
    Example:
      lerobot-port push out/droid my-lab/droid --dry-run
    """
    files, rights = summary["files"], summary["rights"]
    whole = f"{len(files):,} files, {sum(files.values()) / 1e6:,.1f} MB"
    visibility = "public" if summary["public"] else "private"
    if not summary["dry_run"]:
        say(f"{summary['url']} ({visibility}) holds {whole}, tagged {summary['tag']}.")
        say(f"Sent {len(summary['sent']):,} and removed {len(summary['removed']):,}.")
    say(f"Licence: {rights['licence']}. The push is {'allowed' if rights['allowed'] else 'REFUSED'}.")
    if licence and rights["licence"].lower() != licence.lower():
        say("  Your statement covers only what is no published release, and what no other licence restricts.")
    for refusal in rights["refusals"]:
        say(f"  {refusal}")
    if review := rights["review"]:
        say(f"  Lifted by {review['reviewer']} on {review['date']}: {review['reason']}")
    elif rights["refusals"]:
        say(f"  {rights['remedy']}")
    if rights["open_questions"]:
        say(f"Open questions, stated on the card: {', '.join(rights['open_questions'])}.")
    if summary["dry_run"]:
        say(f"Dry run: {whole}, for {summary['repo_id']} ({visibility}). The repository was not looked at.")
        if quota := summary["free_quota"]:
            size = sum(files.values())
            fits = "more than" if size > quota else f"{size / quota:.0%} of"
            say(f"That is {size / 1e9:,.2f} GB, {fits} a free account's private storage quota of {quota / 1e9:.0f} GB.")
        print_table(((f"{size:>13,} bytes", path) for path, size in files.items()), indent=2, spare=0)
