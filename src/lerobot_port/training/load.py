"""`lerobot_port.load`: a dataset or a recipe as a torch dataset."""

import logging
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import replace
from importlib.util import find_spec
from typing import TYPE_CHECKING

import numpy as np

from lerobot_port.dataset.locating import locate
from lerobot_port.dataset.pieces import joined
from lerobot_port.dataset.selection import EpisodeFilter, listed
from lerobot_port.errors import OptionError
from lerobot_port.files import PathLike
from lerobot_port.health.idle import IdleRule
from lerobot_port.training.anchors import find_runs
from lerobot_port.training.describing import choice_of, described_plan
from lerobot_port.training.holdout import split_plan
from lerobot_port.training.normalizer import Normalize, normalizer_for
from lerobot_port.training.plan import LoadOptions
from lerobot_port.training.recipe import is_recipe, read_recipe
from lerobot_port.training.views import View
from lerobot_port.training.weighting import weigh

if TYPE_CHECKING:
    from lerobot_port.training.assembly import Transform
    from lerobot_port.training.mixture import Mixture
    from lerobot_port.training.samples import Samples
    from lerobot_port.training.stream import Stream


def load(
    source: PathLike,
    *,
    root: PathLike | None = None,
    revision: str | None = None,
    spec: PathLike | None = None,
    space: str | None = None,
    actions: str | None = None,
    action_field: str | None = None,
    hand: str | None = None,
    pinch: str | Sequence[float] | None = None,
    frame: str | None = None,
    episodes: Iterable[int] | None = None,
    delta_timestamps: Mapping[str, Sequence[float]] | None = None,
    image_transforms: "Transform | None" = None,
    return_uint8: bool = False,
    depth_output_unit: str = "mm",
    cameras: Collection[str] | None = None,
    columns: Collection[str] | None = None,
    scores: Collection[str] = (),
    outcomes: Collection[str] | None = None,
    flags: Collection[str] = (),
    without_flags: Collection[str] = (),
    valid_only: bool = False,
    rate_hz: float | None = None,
    image_size: Sequence[int] | None = None,
    image_fit: str | None = None,
    skip_idle: bool | IdleRule = False,
    skip_blank_instructions: bool = False,
    random_exterior: bool = False,
    random_wording: bool = False,
    holdout: float | None = None,
    view: View | None = None,
    normalize: Normalize = None,
    streaming: bool = False,
    seed: int | None = None,
) -> "Samples | Stream | Mixture":
    """Return a torch dataset: a `Mixture` for a recipe, a `Stream` with `streaming` or `seed`, else `Samples`.

    With only LeRobot's arguments, the samples are those of `LeRobotDataset`. docs/training.md says more.

    Images in the tables are a camera like any other. Arrays of 8-bit colour are a column, unless `cameras` names them.
    Depth is float32 of shape (1, height, width); it is not transformed, and is resized by the nearest pixel. A language
    column is a list of dicts. An action or a state that is stored in pieces also comes joined, as `convert` joins it.

    Args:
        source: a folder, a Hub repo id, a URL (read where it lies), a recipe's file or a shipped recipe's name.
        root: for a repo id, the folder that already holds it; for a recipe, the folder that its paths start from.
        revision: a repo's branch, tag or commit. The default is the tag of its newest LeRobot format.
        spec, space, actions, action_field, hand, pinch, frame: as in `convert`. The action and state are computed
            from the dataset where it lies, with no copy.
        episodes: the `episode_index` values to read. Of a repo, only the chosen episodes and cameras are downloaded.
        delta_timestamps, image_transforms, return_uint8, depth_output_unit: as in `LeRobotDataset`.
        cameras, columns: the only ones to read. `cameras=[]` needs no video. The index columns and `task` always come.
        scores: names in the dataset's `scores/`, whose numbers come as `scores.NAME.COLUMN`; NaN where there is none.
        outcomes, flags, without_flags: keep episodes with one of the outcomes, all of `flags` and none of the others.
        valid_only: skip rows with an invalid action or no live camera, and pad over invalid actions in a window.
        rate_hz: a rate that divides the dataset's. Delta actions are composed, and `delta_timestamps` is at this rate.
        image_size: height and width to which images are brought.
        image_fit: `stretch` (the default, unless a recipe says otherwise), `pad` with black, or `crop` the middle.
        skip_idle: take no sample where the robot stands still. An `IdleRule` says what counts as that.
        skip_blank_instructions: take no sample that has no instruction.
        random_exterior: `observation.images.exterior` shows one of the exterior cameras, in place of them all.
        random_wording: `task` is one of the episode's wordings.
        holdout: the share of episodes, in whole duplicate clusters, that goes to the result's `held_out` instead.
        view: a ready-made shape of the sample, such as `RelativeChunks`.
        normalize: `mean_std`, `min_max`, `q01_q99` or `q10_q90`, those by key, or saved normalisers. The default is
            off for a dataset and the recipe's for a mixture.
        streaming: read episode after episode, and keep only the metadata on disk.
        seed: shuffles a stream. With a URL, it implies `streaming`.
    """
    if not find_spec("torch"):
        raise OptionError(
            "Training needs torch, which is not installed.", "Install lerobot-port with its `train` extra."
        )
    from lerobot_port.training.assembly import Assembler
    from lerobot_port.training.mixture import Mixture
    from lerobot_port.training.sampler import WINDOW_FILES, hub_files
    from lerobot_port.training.samples import Samples
    from lerobot_port.training.stream import Stream

    chosen = EpisodeFilter(episodes, outcomes=outcomes, flags=listed(flags), without_flags=listed(without_flags))
    options = LoadOptions(chosen, delta_timestamps, cameras, columns, valid_only, rate_hz, image_size, view or View())
    options = replace(options, depth_output_unit=depth_output_unit, scores=scores, image_fit=image_fit)
    options = replace(options, skip_idle=skip_idle, skip_blank_instructions=skip_blank_instructions, holdout=holdout)
    options = replace(options, random_exterior=random_exterior, random_wording=random_wording)
    choice = choice_of(space, actions, action_field, hand, pinch, frame)
    if is_recipe(source):
        if streaming or revision or seed is not None or spec or choice:
            raise OptionError(
                "A recipe is not streamed, and gives its own revisions, specs, spaces and seed.",
                "Leave those arguments out.",
            )
        return Mixture(weigh(read_recipe(source, root), options), normalize, image_transforms, return_uint8)
    plan = described_plan(joined(locate(root or source, revision, streaming)), options, spec, choice)
    if skip_idle or skip_blank_instructions:  # An episode with no sample is not measured, and not held out.
        plan = replace(plan, episodes=np.unique(find_runs(plan).episode))
    plan, held = split_plan(plan, holdout)
    normalizer = normalizer_for(plan, normalize)
    assembler = Assembler(plan, normalizer, image_transforms, return_uint8)
    other = held and Assembler(held, normalizer and normalizer.for_other_data(), None, return_uint8)
    if streaming or (seed is not None and not plan.dataset.location.local):
        stream = Stream(assembler, seed)
        stream.held_out = Stream(other, None) if other else None
        return stream
    if seed is not None:
        raise OptionError("seed= shuffles a stream only.", "Use DataLoader(dataset, sampler=dataset.sampler(seed)).")
    samples = Samples(assembler)
    if (count := hub_files([plan])) > WINDOW_FILES:
        logging.getLogger(__name__).warning(
            "Shuffle with sampler=dataset.sampler(seed). With shuffle=True, these %s files would meet the Hub's rate "
            "limit, and the loader would wait.",
            f"{count:,}",
        )
    samples.held_out = Samples(other) if other else None
    return samples
