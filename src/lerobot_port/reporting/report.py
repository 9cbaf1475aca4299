"""One HTML page that shows a dataset, its health and its meaning: a file to send, or served on this computer."""

import os
import sys
from collections.abc import Mapping, Sequence
from contextlib import nullcontext, suppress
from pathlib import Path
from typing import TypedDict

from lerobot_port.dataset.integrity import check_files
from lerobot_port.dataset.locating import address_of
from lerobot_port.errors import RESTORE, DatasetError, OptionError, OutputError
from lerobot_port.files import PathLike, write_text
from lerobot_port.reporting.contents import dataset_contents
from lerobot_port.reporting.matches import shown_matches
from lerobot_port.reporting.playback import Playback, open_dataset
from lerobot_port.reporting.server import ReportServer
from lerobot_port.reporting.templates import template
from lerobot_port.training.missing import names_a_recipe
from lerobot_port.training.recipe import read_recipe
from lerobot_port.writing.workspace import require_outside

_START = (
    '<!doctype html>\n<html lang="en">\n<head>\n<meta charset="utf-8">\n<meta name="generator" content="lerobot-port'
)


class ReportSummary(TypedDict):
    """What `report` wrote, or served."""

    out: str  # The file, or the URL.
    bytes: int
    episodes: list[int]  # The file can play these.
    left_out: list[str]  # What the report does not show, and why.
    licence: str
    sharing_forbidden: bool


def report(
    dataset: PathLike,
    out: PathLike | None = None,
    *,
    episodes: Sequence[int] | None = None,
    results: PathLike | Sequence[Mapping[str, object]] | None = None,
    serve: bool = False,
    port: int = 0,
) -> ReportSummary:
    """Write one HTML file that shows a dataset. It replaces an earlier report, and no other file.

    Args:
        dataset: The folder of a LeRobot dataset, of format v2.0, v2.1 or v3.0. For a recipe, the report shows what is
            drawn from each source.
        out: The file, or its folder: one that exists, or a name that ends in a slash. By default the file is named
            after the dataset and lies in the current folder.
        episodes: Up to 12 episodes to embed. By default the worst and some typical ones are.
        results: The `results` of a search, or its JSON file, to be watched. They may lie in other datasets too.
        serve: Write nothing, and serve the page on 127.0.0.1 until interrupted. Every episode then plays.
        port: The port to serve on. With 0, a free one is chosen.
    """
    if serve and out is not None:
        raise OptionError("A report that is served is not written.", "Leave out --out.")
    if port and not serve:
        raise OptionError("Only a report that is served has a port.", "Leave out --port.")
    if names_a_recipe(dataset):
        if serve or episodes is not None or results is not None:
            raise OptionError("The report of a recipe plays no episodes.", "Ask for the report of one of its datasets.")
        return _report_mixture(dataset, out)
    opened = open_dataset(address_of(dataset))
    path = None if serve else _destination(opened.folder_name, out, opened.root)
    if opened.has_receipt():
        check_files(opened, hashed=["data", "meta", "receipts"])
    if not (own := Playback(opened)).readable.any():
        raise DatasetError(f"{opened} has no table of episodes in data/.", RESTORE)
    playbacks, matches = ([own], None) if results is None else shown_matches(own, results)

    with ReportServer(port) if serve else nullcontext() as server:
        contents = dataset_contents(playbacks, matches, episodes, serve)
        page = template("report").render(contents)
        if path:
            write_text(path, page)
        if server:
            server.page, server.playbacks = page.encode(), playbacks
            with suppress(KeyboardInterrupt):
                print(f"Serving {server.url} to this computer only. Press Ctrl+C to stop.", file=sys.stderr, flush=True)
                server.serve_forever()
    return ReportSummary(
        out=server.url if server else str(path),
        bytes=len(page.encode()),
        episodes=list(dict.fromkeys(showing.episode for showing in contents["showings"] if not showing.source)),
        left_out=own.left_out,
        licence=contents["rights"].licence,
        sharing_forbidden=contents["rights"].forbids_sharing,
    )


def _report_mixture(given: PathLike, out: PathLike | None) -> ReportSummary:
    from lerobot_port.reporting.mixture import mixture_contents

    recipe = read_recipe(given)
    path = _destination(recipe.name, out)
    contents = mixture_contents(recipe)
    write_text(path, template("mixture").render(contents))
    rights = contents["receipt"].rights
    return ReportSummary(
        out=str(path),
        bytes=path.stat().st_size,
        episodes=[],
        left_out=[],
        licence=rights.licence,
        sharing_forbidden=rights.forbids_sharing,
    )


def _destination(name: str, out: PathLike | None, root: Path | None = None) -> Path:
    path = Path(out or "").expanduser()
    if path.is_dir() or str(out).endswith(("/", os.sep)):
        if blocking := next((folder for folder in (path, *path.parents) if folder.is_file()), None):
            raise OutputError(f"{blocking} is a file, not a folder.", "Name another file with --out.")
        path /= f"{name}.html"
    if root and path.resolve().is_relative_to(root.resolve() / "receipts"):
        raise OutputError(f"{path} lies among the dataset's receipts.", "Write the report elsewhere.")
    require_outside(path)
    if path.exists():
        with path.open("rb") as file:
            start = file.read(len(_START))
        if start != _START.encode():
            raise OutputError(f"{path} exists and is not a report of lerobot-port.", "Name another file with --out.")
    return path
