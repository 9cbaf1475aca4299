"""The sources of a recipe as datasets of their own, and what the trainer must be told to mix them as it does."""

from collections.abc import Iterator, Mapping
from pathlib import PurePosixPath

from lerobot_port import names
from lerobot_port.errors import IncompatibleError
from lerobot_port.exports.formats import Format
from lerobot_port.exports.rlds import VERSION
from lerobot_port.exports.stretches import KeptRows
from lerobot_port.training.weighting import Member, Weighting
from lerobot_port.writing.rlds import tfds_name


def named_members(weighting: Weighting, format: Format) -> dict[str, Member]:
    """Return the sources by the names of their folders. Refuse what the loader computes and no export stores."""
    found: dict[str, Member] = {}
    for member in weighting.members:
        if member.plan.stride > 1:
            raise IncompatibleError(
                f"The recipe lowers the rate of {member.name}, but an export holds every step.",
                "Leave `rate_hz` out of the recipe, and add `rate` to its `accept`.",
            )
        if member.plan.dataset is not member.source:
            raise IncompatibleError(
                f"The recipe aligns the state of {member.name}, which only lerobot-port's loader does.",
                "Leave `state: aligned` out of the recipe.",
            )
        name = tfds_name(member.name) if format == Format.RLDS else member.name
        path = PurePosixPath(name.lower())
        for other in found:
            if path.is_relative_to(other.lower()) or PurePosixPath(other.lower()).is_relative_to(path):
                raise IncompatibleError(
                    f"The sources {found[other].name} and {member.name} would share a folder.",
                    "Give one of them another name in the recipe, and keep its `path`.",
                )
        found[name] = member
    return found


def drawing_notes(members: Mapping[str, Member], rows: Mapping[str, KeptRows], format: Format) -> Iterator[str]:
    shares = {name: float(member.probability @ member.runs.count) for name, member in members.items()}
    listed = ", ".join(f"{name} {share:.1%}" for name, share in shares.items())
    yield f"The files hold no weights. The recipe draws {listed}."
    if format == Format.RLDS:
        weights = {name: share / rows[name].frames for name, share in shares.items()}
        most = max(weights.values())
        pairs = ", ".join(f'("{name}:{VERSION}", {weight / most:.3g})' for name, weight in weights.items())
        yield (
            f"OpenVLA multiplies each weight by its dataset's steps, so its mixture is [{pairs}]. "
            "Without the version, TFDS prefers its own dataset of that name."
        )
    for name, member in members.items():
        cameras = [(slot, own.stored) for slot, own in member.plan.cameras.items() if own.stored]
        if slots := ", ".join(f"{slot} is {key}".replace(names.CAMERA_PREFIX, "") for slot, key in cameras):
            yield f"{name}: Of its cameras, {slots}."
        if name != member.name:
            yield f"{name}: This is {member.name}, as TFDS can name it."
        if member.runs.count.sum() < rows[name].frames or len({*member.probability.round(15)}) > 1:
            yield f"{name}: The recipe skips or weights some of these steps, and the files do not say which."
