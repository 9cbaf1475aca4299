"""The command that finds episodes."""

from __future__ import annotations

import click

import lerobot_port
from lerobot_port.cli.arguments import PATH, one_of, workers_option
from lerobot_port.cli.printing import print_table, say, subcommand


@subcommand(run=lambda **given: lerobot_port.search(**{name: v for name, v in given.items() if v is not None}))
@click.argument("datasets", metavar="DATASET...", nargs=-1, required=True)
@click.option("--text", metavar="WORDS", help="What the robot does.")
@click.option("--like", metavar="EPISODE[:STEP]", help="An example, several such as 0-49, or all.")
@click.option(
    "--from", "like_from", metavar="DATASET", help="Where the examples are. Alone, it means all its episodes."
)
@click.option("--video", metavar="FILE", type=PATH, help="A video of the task.")
@click.option("--top", metavar="N", type=click.IntRange(min=1), default=10, show_default=True, help="How many results.")
@click.option("--per-episode", metavar="N", type=click.IntRange(min=1), help="The most from one episode. [default: 1]")
@click.option("--predictive", is_flag=True, help="Find what follows the example, with heads trained on the datasets.")
@click.option("--out", metavar="FOLDER", type=PATH, help="Write the matching episodes as a dataset.")
@click.option("--report", metavar="FILE", type=PATH, help="Write a page that plays the matches.")
@click.option("--camera", metavar="NAME|none", help="The one to look through. [default: the first not on the arm]")
@click.option("--image-model", metavar="NAME", help="A name on the Hub, or a folder. [default: SigLIP 2]")
@click.option("--text-model", metavar="NAME", help="The same, for instructions. [default: all-MiniLM-L6-v2]")
@click.option("--frame-rate", metavar="HZ", type=click.IntRange(1, 30), help="Frames to encode. [default: 1]")
@click.option("--executor", type=one_of("local", "ray"), help="Where frames are encoded. [default: local]")
@workers_option
def search(found: lerobot_port.SearchResult, **_: object) -> None:
    """Find the episodes that match words, example episodes or a video, in datasets or a recipe.

    \b
    Examples:
      lerobot-port search out/droid --text "fold the towel"
      lerobot-port search out/droid --from my_demos --top 2000 --out out/similar
    """
    results = found["results"]
    say(f"The best {len(results):,} among {found['episodes']:,} episodes:")
    rows = [
        [f"{n['score']:.3f}", n["dataset"], n["episode"], f"{n['start']}-{n['stop'] - 1}", " ".join(n["task"].split())]
        for n in results
    ]
    print_table(rows, header=["score", "dataset", "episode", "steps", "task"], spare=2 if len(rows) > 10 else None)
    for path in filter(None, (found["out"], found["report"])):
        say(f"Wrote {path}.")
