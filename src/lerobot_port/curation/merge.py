"""`merge`: joining several datasets into one."""

import os
from collections.abc import Collection, Mapping, Sequence
from functools import partial
from typing import TypedDict

from lerobot_port.conversion.options import as_names
from lerobot_port.curation.cameras import (
    DIFFERENCE,
    Kept,
    choose_cameras,
    common_codecs,
    require_one_video_form,
    require_same_cameras,
)
from lerobot_port.curation.clusters import cluster_sizes
from lerobot_port.curation.inputs import Input
from lerobot_port.dataset.compatibility import assumptions, require_compatible
from lerobot_port.dataset.reader import Dataset
from lerobot_port.documents import to_json
from lerobot_port.errors import MAX_QUARANTINED, IncompatibleError, OptionError
from lerobot_port.files import Json, PathLike
from lerobot_port.writing.derive import derive
from lerobot_port.writing.summary import DatasetSummary, summary_of
from lerobot_port.writing.workspace import new_folder


class DifferenceSummary(TypedDict):
    name: str
    a: str
    b: str
    datasets: list[str]  # The ids of the two that differ.


class MergeResult(DatasetSummary):
    accepted: list[DifferenceSummary]
    assumed: list[str]  # What is taken to be the same, with nothing to say so.
    duplicated_episodes: int  # They are kept.


def merge(
    datasets: Sequence[PathLike],
    out: PathLike,
    *,
    accept: Collection[str] = (),
    cameras: str | Sequence[str] | None = None,
    rename_cameras: Mapping[str, str] | Sequence[str] | None = None,
    skip_frame_check: bool = False,
    max_quarantined: float = MAX_QUARANTINED,
    link: bool = False,
    workers: int | None = None,
) -> MergeResult:
    """Join `datasets`, in the order given, into the new folder `out`. Those without receipts are converted on the way.

    Args:
        accept: The differences in meaning, or "cameras", that are allowed. Any other is refused.
        cameras: Keep only these cameras, or "none".
        rename_cameras: New camera names by old ones, or texts of the form OLD=NEW.
        skip_frame_check: Do not decode every frame of a dataset without receipts to find damage.
        max_quarantined: Fail if a larger share of the episodes of such a dataset is quarantined.
        link: Share video files with inputs that have receipts by hard links, in place of copying them.
        workers: How many processes to use, one per core by default.
    """
    if isinstance(datasets, str | os.PathLike) or len(datasets) < 2:
        raise OptionError("A merge needs two datasets or more.", "Give them, and then the new folder: merge A B OUT.")
    inputs = Input.open_all(datasets, out, skip_frame_check)
    kept = choose_cameras(inputs, cameras, rename_cameras)
    inputs, arguments = join_inputs(inputs, kept, accept)
    if cameras or rename_cameras:
        arguments["cameras"] = kept
    with new_folder(out) as staging:
        stored = [
            each.store(staging, own, any(kept), None, max_quarantined, workers)
            for each, own in zip(inputs, kept, strict=True)
        ]
        derive(staging, stored, "merge", arguments, link=link, workers=workers)
    result = Dataset(out)
    return {
        **summary_of(result),
        "accepted": arguments["accepted"],
        "assumed": arguments.get("assumed", []),
        "duplicated_episodes": int((cluster_sizes([result])[0] > 1).sum()),
    }


def join_inputs(inputs: Sequence[Input], kept: Sequence[Kept], accept: Collection[str]) -> tuple[list[Input], Json]:
    """Raise unless the inputs can form one dataset. Return them with common codecs, and what the lineage records."""
    inputs = [each.planned(own) for each, own in zip(inputs, kept, strict=True)]
    if codecs := common_codecs(inputs, kept):
        wanted = [{old: codecs[new] for old, new in own.items() if new in codecs} for own in kept]
        inputs = list(map(Input.planned, inputs, kept, wanted))
    require_one_video_form(inputs, kept)  # This comes first, since no --accept can lift it.
    named, datasets = {name.lower() for name in as_names(accept)}, [each.dataset for each in inputs]
    accepted: list[DifferenceSummary] = []
    refusals = []
    for check in (
        partial(require_same_cameras, inputs, kept, DIFFERENCE in named),
        partial(require_compatible, datasets, sorted(named - {DIFFERENCE})),
    ):
        try:
            accepted += to_json(check())
        except IncompatibleError as refusal:
            refusals.append(refusal)
    if refusals:  # They are reported together, so that one more try is enough.
        both = IncompatibleError("\n".join(r.problem for r in refusals), "\n".join(r.remedy for r in refusals))
        both.__notes__ = [note for each in refusals for note in getattr(each, "__notes__", ())]
        raise both
    assumed = assumptions(datasets)
    return inputs, {"accepted": accepted} | ({"assumed": assumed} if assumed else {})
