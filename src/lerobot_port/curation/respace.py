"""`respace`: putting a dataset in another action space. Only its tables are written anew.

The new columns are computed from the `source.*` columns, so data/ and meta/ equal a fresh conversion's byte for byte.
Both quarantine an episode that breaks a claim which only the new space relies on, such as a quaternion of length 0. The
files after such an episode may be cut at other places, with the same rows and frames.

Claims of `secondary` evidence are taken from the shipped spec, so that a correction reaches converted datasets.
"""

from collections.abc import Sequence
from dataclasses import asdict

from lerobot_port.conversion.options import ConvertOptions
from lerobot_port.curation.cameras import choose_cameras
from lerobot_port.curation.inputs import Input
from lerobot_port.dataset.reader import Dataset
from lerobot_port.errors import MAX_QUARANTINED, IncompatibleError, OptionError
from lerobot_port.files import PathLike, json_sha256
from lerobot_port.meaning.catalogue import corrected
from lerobot_port.meaning.user_spec import amend_spec
from lerobot_port.spaces.choice import SpaceChoice
from lerobot_port.spaces.mapping import ActionMapping, plan_mapping
from lerobot_port.writing.derive import derive
from lerobot_port.writing.summary import DatasetSummary, summary_at
from lerobot_port.writing.workspace import new_folder


def respace(
    dataset: PathLike,
    out: PathLike,
    space: str = "native",
    *,
    actions: str | None = None,
    action_field: str | None = None,
    hand: str | None = None,
    pinch: str | Sequence[float] | None = None,
    frame: str | None = None,
    spec: PathLike | None = None,
    cameras: str | Sequence[str] | None = None,
    skip_frame_check: bool = False,
    link: bool = False,
    max_quarantined: float = MAX_QUARANTINED,
    workers: int | None = None,
) -> DatasetSummary:
    """Write `dataset` to `out` in another space, from its source's own columns. No stored video is encoded again.

    Args:
        space: native, joint, eef, eef-delta or eef-delta-unscaled.
        actions: commanded for what the robot was told, or achieved for the motion that its states show.
        action_field: Which of the source's actions to take, where it has several.
        hand: Which hand or arm to take, left, right or both.
        pinch: For human hands, the thumb-to-index distances in m that count as a closed and an open gripper.
        frame: `head` gives poses in a z-up frame taken from the head at each episode's start.
        spec: A YAML file of claims to lay over the dataset's spec.
        cameras, skip_frame_check: As `merge` describes them.
        link: Share video files with the input by hard links, in place of copying them.
        max_quarantined: Fail if the space cannot hold a larger share of the episodes. The others are quarantined.
        workers: How many processes to use, one per core by default.
    """
    options = ConvertOptions(
        space=space, actions=actions, action_field=action_field, hand=hand, pinch=pinch, frame=frame, spec=spec
    )
    (source,) = Input.open_all([dataset], out, skip_frame_check, options)
    (kept,) = choose_cameras([source], cameras)
    remap = None if source.source else _mapping(source.dataset, options.choice, spec)  # Else its conversion maps it.
    with new_folder(out) as staging:
        stored = source.store(staging, kept, bool(kept), None, max_quarantined, workers)
        used = remap.spec if remap else stored.blueprint.specs[0]
        arguments = asdict(options.choice) | {"spec": json_sha256(used.document) if spec else None}
        arguments |= {"cameras": [kept]} if cameras else {}
        derive(
            staging,
            [stored],
            "respace",
            arguments,
            remap=remap,
            link=link,
            max_quarantined=max_quarantined,
            workers=workers,
        )
    return summary_at(out)


def _mapping(source: Dataset, choice: SpaceChoice, spec: PathLike | None) -> ActionMapping:
    if len(source.specs) > 1:
        raise IncompatibleError(
            f"{source.root} joins sources of different specs.",
            "Respace each of the datasets that were merged, then merge again.",
        )
    amended = amend_spec(corrected(source.specs[0]), spec) if spec else corrected(source.specs[0])
    if amended.rate_hz.known and amended.fps != source.fps:
        raise OptionError(
            f"The video of {source.root} is timed for {source.fps} fps.", "Convert the source again for another rate."
        )
    return plan_mapping(amended, source.transform.fields, choice)
