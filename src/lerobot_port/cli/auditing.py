"""The `audit`, `promote` and `lineage` commands."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path

import click

import lerobot_port
from lerobot_port.advice import naming
from lerobot_port.cli.arguments import PATH, dataset_argument, workers_option
from lerobot_port.cli.printing import print_table, say, some, subcommand, verbose
from lerobot_port.files import Json
from lerobot_port.health.checks import CHECKS

_SHOWN_REJECTIONS = 5


def _pairs(context: click.Context, option: click.Parameter, given: tuple[str, ...]) -> dict[str, str]:
    pairs = [pair.partition("=") for pair in given]
    named = {name.strip().lower().replace("-", "_"): value.strip() for name, _, value in pairs}
    if len(named) < len(pairs) or not all(named.values()):
        raise click.BadParameter(f"write it as {option.metavar}, once for each name.")
    return named


@subcommand(exit_status=lambda result: int(result["status"] in ("fail", "incompatible")))
@dataset_argument
@click.option("--spec", metavar="FILE|NAME", help="Your own claims as YAML, or the catalogue's spec to use.")
@click.option("--target", metavar="EMBODIMENT", help="franka_panda, widowx_250, an embodiment's YAML file, or a URDF.")
@click.option("--tool-point", metavar="LINK", help="The target's link or frame that commands move.")
@click.option("--base-offset", metavar="X,Y,Z[,R,P,Y]", help="The target's base in the dataset's frame; m and rad.")
@click.option("--tool-offset", metavar="X,Y,Z[,R,P,Y]", help="The target's tool point in the tracked frame; m and rad.")
@click.option("--actions", metavar="commanded|achieved", help="Which poses to replay. [default: the dataset's]")
@click.option("--min-feasible", type=float, help="The share of steps that must be feasible. [default: 0.95]")
@click.option("--horizon", type=int, help="Steps in a chunk. [default: one second]")
@click.option(
    "--tolerance",
    "tolerances",
    metavar="NAME=VALUE",
    multiple=True,
    callback=_pairs,
    help="The p95 error allowed. [default: position=0.005 (m), rotation=0.02 (rad), gripper=0.05 (of the stroke)]",
)
@click.option(
    "--codec",
    "codecs",
    metavar="KIND=FILE.py:NAME",
    multiple=True,
    callback=_pairs,
    help="Your codec for latent_actions or skill_calls. The file is run.",
)
@click.option("--episodes", default=200, show_default=True, help="How many to draw for the encodings and the target.")
@click.option("--seed", default=0, show_default=True, help="The seed of that draw.")
@workers_option
def audit(result: lerobot_port.AuditResult, dataset: Path, **_: object) -> None:
    """Say whether a dataset is fit to train on, and which episodes are not.

    It also measures what action encodings lose, and whether a target robot can follow the actions. Exits with 1 on a
    problem in the data, or if a receipt says `fail` or `incompatible`.

    \b
    Example:
      lerobot-port audit out/droid --target franka_panda
    """
    _print_health(result["health"])
    _print_card(result["action_representation_card"], dataset)
    if "embodiment_transform_audit" in result:
        _print_embodiment(result["embodiment_transform_audit"], dataset)
    stored = "Nothing was written." if "not_checked" in result else f"The receipts are in {dataset / 'receipts'}."
    health = result["health"]["status"]
    say(f"\nStatus: {result['status']}{f' (health: {health})' * (health != result['status'])}. {stored}")
    if "not_checked" in result and verbose():
        say(" ".join(result["not_checked"]))


def _print_health(health: Json) -> None:
    say(f"Health: {health['status']}. {health['summary']}")
    rows = [(each["severity"], each["check"], some(each["episodes"], 3), each["detail"]) for each in health["findings"]]
    print_table(rows, 2, header=("", "check", "episodes", "what"), spare=12)
    if health["remedy"]:
        say(health["remedy"])
    if skipped := health["not_run"]:
        say(f"Not checked, or only in part: {some(each['check'] for each in skipped)}.")
    if (skipped or rows) and verbose():
        checks = (CHECKS[each["check"]] for each in health["findings"])
        print_table({check.title: f"{check.means} {check.advice}" for check in checks}.items(), 2)
        print_table(((each["check"], each["reason"]) for each in skipped), 2)


def _print_card(card: Json, dataset: Path) -> None:
    sample = card["sample"]
    say(f"\nRepresentations: {card['status']}. {naming(card['reason'], dataset)}")
    if not sample["steps"]:
        return
    if not verbose():
        others = (row for row in card["representations"] if row["status"] not in (card["status"], "not exercised"))
        print_table(((row["name"], f"{row['status']}: {naming(row['reason'], dataset)}") for row in others), 2, spare=6)
        return
    say(f"They are in chunks of {card['horizon']} steps, on {sample['episodes']:,} of {sample['of']:,} episodes.")
    for row in card["representations"]:
        say(f"\n{row['name']}: {row['status']}. {naming(row['reason'], dataset)}")
        if "errors" in row:
            clipped = "clipping not measured" if row["clipping_rate"] is None else f"{row['clipping_rate']:.1%} clipped"
            say(f"{clipped}, {row['compression']:.1f}× smaller than float32, {row['decode_ms']:.2g} ms to decode", 2)
            print_table(_errors(row), 2, header=("part", "unit", "mean", "p95", "max", "p95 at gripper transitions"))


def _errors(row: Json) -> Iterator[tuple[str, ...]]:
    near = [f"{entry['p95']:.2g}" for entry in row["errors"]["gripper_transitions"]]
    for index, entry in enumerate(row["errors"]["all"]):
        figures = (f"{entry[name]:.2g}" for name in ("mean", "p95", "max"))
        yield entry["part"], entry["unit"], *figures, near[index] if near else "not measured"


def _print_embodiment(receipt: Json, dataset: Path) -> None:
    say(f"\n{receipt['source']} against {receipt['target']['title']}: {receipt['status']}.")
    replay = receipt["replay"]
    rows = [row for row in receipt["rows"] if row["status"] != "pass" or verbose()]
    rows = sorted([{"name": "replay"} | replay, *rows], key=lambda row: row["status"] == "missing")
    print_table(((row["name"], f"{row['status']}: {naming(row['reason'], dataset)}") for row in rows), 2, spare=4)
    if rejections := replay.get("rejections"):
        say("Rejected steps: " + ", ".join(f"{n:,} {reason}" for reason, n in replay["rejected_by_reason"].items()))
    if rejections and verbose():
        longest = sorted(rejections, key=lambda run: -run["steps"])[:_SHOWN_REJECTIONS]
        keys = ("episode", "first_step", "steps", "reason", "detail")
        print_table([keys, *([run[key] for key in keys] for run in longest)], indent=2)


@subcommand(exit_status=lambda result: int(result["status"] != "pass"))
@dataset_argument
@click.option("--plan", type=PATH, help="A YAML file of artefacts, evidence and approvers.")
@click.option(
    "--artefact",
    "artefacts",
    metavar="ROLE=PATH",
    multiple=True,
    callback=_pairs,
    help="The mixture, normaliser, tokenizer, model, controller or evaluator, in place of the plan's.",
)
@click.option(
    "--to",
    metavar="STAGE",
    help="offline, replay, simulation, shadow or bounded_hardware. [default: the plan's last, or replay]",
)
@click.option(
    "--check",
    metavar="RECEIPT",
    type=PATH,
    help="Only check that the dataset and artefacts are this receipt's rollback tuple.",
)
def promote(result: lerobot_port.PromoteResult, dataset: Path, **_: object) -> None:
    """Walk the gates from offline checks to bounded hardware, and record the rollback tuple.

    Exits with 0 only if every gate up to the stage is open. It never commands a robot.

    \b
    Example:
      lerobot-port promote out/droid --plan release.yaml --to simulation
    """
    if "checks" in result:
        say(result["reason"] if result["status"] == "pass" else "The artefacts are not shown to be that tuple.")
        _print_checks(result["checks"], dataset)
        return
    say(f"Wanted {result['wanted']}, reached {result['reached'] or 'no stage'}: {result['status']}.")
    say(f"Rollback tuple: {result['rollback']['id'] or 'incomplete'}")
    rows = (
        (f"{stage['name']}: {each['name']}", f"{each['status']}: {naming(each['reason'], dataset)}")
        for stage in result["stages"]
        for each in stage["checks"]
        if each["status"] != "pass" or verbose()
    )
    print_table(rows, indent=2, spare=0)


def _print_checks(checks: list[Json], dataset: Path, indent: int = 2) -> None:
    print_table(((each["name"], each["status"], naming(each["reason"], dataset)) for each in checks), indent)


@subcommand(run=lambda paths, of: lerobot_port.lineage(*paths, of=of))
@click.argument("paths", metavar="DATASET_OR_MIXTURE...", nargs=-1, required=True, type=PATH)
@click.option("--of", metavar="HASH", help="Show only what this came from and went into. Its first digits will do.")
def lineage(result: lerobot_port.LineageResult, **_: object) -> None:
    """Follow hashes from raw sources to mixtures, and back.

    \b
    Example:
      lerobot-port lineage out/train mixture_receipt.json --of 3fa94c01
    """
    nodes = {node["id"]: node for node in result["nodes"]}
    shown = [*reversed(result["ancestors"]), result["of"], *result["descendants"]] if "of" in result else list(nodes)
    rows = []
    for node in map(nodes.__getitem__, shown):
        edges = (some(each[:12] for each in node[way] if each in shown) for way in ("inputs", "outputs"))
        rows.append((node["id"][:12], node["kind"], node["label"], *edges))
    print_table(rows, header=("hash", "kind", "what", "from", "into"), spare=0)
