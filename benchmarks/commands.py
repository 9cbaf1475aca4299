"""Every command, and its Python function, on a workload and on ten times its episodes.

python -m benchmarks.commands --samples ../shared/samples

A command's time is of the whole process. A function's is of one call, in a process that has already imported it.
Each pass begins with an empty cache. `search` needs its models in the Hub's cache.
"""

import contextlib
import os
import shutil
import sys
import time
from pathlib import Path

import click
from huggingface_hub import constants

import lerobot_port
from benchmarks import workloads
from benchmarks.measuring import COMMAND, measure

RECIPE = "sources: {a: {path: delta, cameras: {exterior: image_0}}, b: {path: half, cameras: {exterior: image_0}}}\n"


def cases(src: Path) -> list[tuple[str, str, list, dict]]:
    """A label, the command, its arguments and its options. Later ones use what earlier ones wrote."""
    return [
        ("sources", "sources", [], {}),
        ("inspect", "inspect", [src], {}),
        ("convert", "convert", [src, "native"], {}),
        ("convert, finished", "convert", [src, "native"], {}),
        ("verify", "verify", ["native"], {}),
        ("verify --source", "verify", ["native"], {"source": src}),
        ("respace", "respace", ["native", "delta"], {"space": "eef-delta", "actions": "achieved"}),
        ("select", "select", ["delta", "half"], {"min_length": 36}),
        ("split", "split", ["delta", "parts"], {}),
        ("overlap", "overlap", ["parts/train", "parts/val"], {}),
        ("merge", "merge", [["parts/train", "parts/val"], "merged"], {}),
        ("mix", "mix", ["recipe.yaml"], {}),
        ("inspect --draft", "inspect", ["delta"], {"draft": "robot.yaml"}),
        ("audit", "audit", ["delta"], {}),
        ("audit, again", "audit", ["delta"], {}),
        ("select --healthy", "select", ["delta", "healthy"], {"healthy": True}),
        ("search --text", "search", ["delta"], {"text": "put the spoon in the pot"}),
        ("search --like", "search", ["delta"], {"like": "3", "camera": "none"}),
        ("audit --target", "audit", ["delta"], {"target": "widowx_250"}),
        ("promote", "promote", ["delta"], {}),
        ("lineage", "lineage", ["merged"], {}),
        ("report", "report", ["delta"], {}),
        *(
            (f"export {form}", "export", ["delta", form], {"format": form})
            for form in ("v2.1", "gr00t", "rlds", "openvla")
        ),
        ("export openpi", "export", ["delta", "openpi"], {"format": "openpi", "horizon": 16}),
        ("push --dry-run", "push", ["delta", "lab/name"], {"dry_run": True}),
        ("demo", "demo", ["demo"], {}),
    ]


def _command(name: str, arguments: list, options: dict) -> float:
    words = [word for argument in arguments for word in (argument if isinstance(argument, list) else [argument])]
    for key, value in options.items():
        words += [f"--{key.replace('_', '-')}", *([] if value is True else [value])]
    # A check that does not pass exits with 1, and takes as long.
    return measure([COMMAND, name, *words], may_fail=name in ("audit", "promote")).seconds


def _function(name: str, arguments: list, options: dict) -> float:
    function, start = getattr(lerobot_port, name), time.perf_counter()
    function(*arguments, **options)
    return time.perf_counter() - start


@click.command(help=__doc__)
@click.option("--samples", type=click.Path(path_type=Path), default="../shared/samples", help="The footage.")
@click.option("--folder", type=click.Path(path_type=Path), default="outputs/benchmarks", help="For inputs and outputs.")
def main(samples: Path, folder: Path) -> None:
    print(f"--help: {measure([COMMAND, '--help']).seconds:.2f} s")
    rows: dict[str, list[float]] = {}
    for scale in (1, 10):
        src = workloads.build("small-96x96", samples, folder, scale).absolute()
        for timed in (_command, _function):
            shutil.rmtree(scratch := folder / "commands", ignore_errors=True)
            scratch.mkdir()
            (scratch / "recipe.yaml").write_text(RECIPE)
            os.environ["HF_ASSETS_CACHE"] = constants.HF_ASSETS_CACHE = str(scratch.absolute() / "cache")
            with contextlib.chdir(scratch):
                for label, *call in cases(src):
                    rows.setdefault(label, []).append(timed(*call))
                    print(label, scale, f"{rows[label][-1]:.2f}", file=sys.stderr)
    print("| | Command | Function | Command, ×10 | Function, ×10 |\n|---|--:|--:|--:|--:|")
    for label, seconds in rows.items():
        print(f"| `{label}` |" + "".join(f" {each:.2f} |" for each in seconds))


if __name__ == "__main__":
    main()
