"""The statistics of each source of a recipe, laid out as the trainer reads those of a mixture."""

from dataclasses import dataclass
from functools import partial

from lerobot_port import names
from lerobot_port.errors import IncompatibleError
from lerobot_port.exports import openpi, vla
from lerobot_port.exports.formats import Format
from lerobot_port.exports.stretches import KeptRows
from lerobot_port.files import Json
from lerobot_port.training.statistics import sample_statistics
from lerobot_port.training.weighting import Member, Weighting


@dataclass(frozen=True)
class MixtureStatistics:
    documents: Json  # by path
    arguments: Json
    notes: list[str]
    episodes: int
    frames: int


def mixture_statistics(weighting: Weighting, format: Format, options: Json) -> MixtureStatistics:
    """They describe the episodes that the recipe can draw, in its space and at its rate. Weights play no part."""
    recipe = weighting.recipe
    if recipe.actions == "none":
        raise IncompatibleError(f"{recipe.name} mixes no actions.", "Give a recipe without `actions: none`.")
    documents: Json = {}
    arguments: Json = {"recipe": recipe.name}
    notes, episodes, frames = [], 0, 0
    for member in weighting.members:
        plan = member.plan
        if format == Format.OPENPI:
            chunking = {key: value for key, value in options.items() if key != "keep_invalid"}
            kept = _openpi_rows(member, options.get("keep_invalid", False))
            content, settings, own = openpi.norm_stats(kept, openpi.Chunking(**chunking))
            documents[f"{member.name}/{openpi.FILE}"] = content
            arguments.setdefault("sources", {})[member.name] = settings
            counts = kept.episodes, kept.frames
        else:
            counts = len(plan.episodes), int(plan.dataset.lengths[plan.episodes].sum())
            content = vla.statistics(plan.dataset, format, partial(sample_statistics, plan), *counts)
            documents.setdefault(vla.FILE, {})[member.name] = content
            own = vla.layout_notes(plan.dataset)
        if member.name in weighting.slots:
            own.append("Its statistics are of its own vectors, which are not placed on the recipe's `side`.")
        notes += [f"{member.name}: {note}" for note in own]
        episodes, frames = episodes + counts[0], frames + counts[1]
    return MixtureStatistics(documents, arguments, notes, episodes, frames)


def _openpi_rows(member: Member, keep_invalid: bool) -> KeptRows:
    plan = member.plan
    if plan.stride > 1:
        raise IncompatibleError(
            f"The recipe lowers the rate of {member.name}, but openpi reads each {names.ACTION} as it is stored.",
            "Leave `rate_hz` out of the recipe, and add `rate` to its `accept`.",
        )
    return KeptRows(plan.dataset, keep_invalid, plan.episodes)
