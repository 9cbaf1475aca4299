"""A conversion's work units, and the settings that must stay the same for two runs to share them.

Units depend on the source alone, never on the number of workers.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass
from itertools import pairwise
from pathlib import Path

from lerobot_port.conversion.options import parse_renames
from lerobot_port.conversion.plan import ConversionPlan
from lerobot_port.documents import FORMAT, to_json
from lerobot_port.errors import OutputError, SourceError
from lerobot_port.files import Json, file_sha256, json_sha256
from lerobot_port.source import Shard, Source
from lerobot_port.version import __version__
from lerobot_port.video.decode import FrameFormat

RECEIPT = "work_units"
UNITS_WANTED = 256
LEAST_BYTES = 16 << 20
LEAST_RECORD_BYTES = 1 << 20
"""Episodes with files of their own are often video, of which a byte is ten times the work."""
LEAST_UNCHECKED_BYTES = 128 << 20
"""Copying is quick, and the video of a unit this large is moved into the dataset, not packed again."""
MOST_BYTES = 256 << 20
_VERSION = "the version of lerobot-port"


@dataclass(frozen=True)
class RunSettings:
    options: Json  # By their names on the command line.
    hashes: Mapping[str, str]  # Settings are published, so paths appear only here.


@dataclass(frozen=True)
class Unit:
    shard: Shard
    key: str  # It changes with the unit's source files or the settings, so that no outdated part is used.
    crashes: tuple[int, ...] = ()  # the episode at which each earlier attempt crashed
    deaths: int = 0  # attempts that were killed from outside


@dataclass(frozen=True)
class UnitRecord:
    """A unit's place in the source, and what came of its episodes."""

    key: str
    shard: str
    start: int
    stop: int
    kept: int
    quarantined: int
    filtered: Sequence[str]  # source ids


@dataclass(frozen=True, kw_only=True)
class WorkUnits:
    """receipts/work_units.json, by which a rerun tells what must be done again."""

    format: int = FORMAT
    settings: RunSettings
    units: Sequence[UnitRecord]
    unmatched_annotations: Sequence[str] = ()  # It stays empty, since it would publish what the user typed.


def list_units(source: Source, limit: int | None, settings: RunSettings) -> list[Unit]:
    shards = list(_first(source, limit))
    if not shards:
        raise SourceError(f"{source.location} has no episodes in split {source.split}.", "Check the path and --split.")
    # The target size is a power of two, so that repairing one shard does not move the others' boundaries.
    share = sum(shard.size for shard in shards) // UNITS_WANTED
    least = source.unit_bytes or (LEAST_RECORD_BYTES if shards[0].records else LEAST_BYTES)
    if settings.options["video"] == "copy" and not source.from_video:  # These are JPEG files, which stay as large.
        least = max(least, LEAST_UNCHECKED_BYTES // 2)
    if settings.options["skip_frame_check"]:
        least = LEAST_UNCHECKED_BYTES
    target = min(max(1 << share.bit_length(), least), MOST_BYTES)
    pieces = (shard.cut(*span) for shard in shards for span in pairwise(_boundaries(shard, target)))
    digest = json_sha256(vars(settings))
    return [Unit(piece, _key(piece, digest)) for piece in pieces]


def _key(shard: Shard, settings: str) -> str:
    stamps = [record.stamp for record in shard.records]
    return json_sha256([settings, shard.name, shard.start, shard.stop, shard.stamp, stamps])[:20]


def _first(source: Source, limit: int | None) -> Iterator[Shard]:
    for shard in source.shards():
        if limit is not None and shard.count >= limit:
            yield shard.cut(shard.start, shard.start + limit)
            return
        if shard.count:
            yield shard
        limit = limit and limit - shard.count


def _boundaries(shard: Shard, target: int) -> list[int]:
    pieces = min(shard.size // target + 1, shard.count) if shard.divisible else 1
    return [shard.start + shard.count * piece // pieces for piece in range(pieces)] + [shard.stop]


def settings_of(plan: ConversionPlan) -> RunSettings:
    source, options = plan.source, plan.options
    place = source.location.local.resolve() if source.location.local else source.location.public
    chosen = {
        "split": source.split,
        **asdict(plan.mapping.choice),
        "outcome": options.outcome,
        "limit": options.limit,
        "fps": source.spec.rate_hz.value,
        "cameras": list(plan.images),
        "rename_camera": parse_renames(options.rename_cameras or {}),
        "fields": [name for name, field in plan.fields.items() if field.bulky or field.dtype == "string"],
        "resize": options.size and f"{options.size[1]}x{options.size[0]}",
        "video": options.video or ("copy where possible" if any(map(plan.copies, plan.images)) else "h264"),
        "skip_frame_check": options.skip_frame_check,
        "channel_order": options.channel_order,
        "join": sorted(map(file_sha256, options.joined)),
        "annotations": options.annotations and file_sha256(Path(options.annotations).expanduser()),
        "release": options.release,
        **({"image_fit": options.image_fit} if options.image_fit else {}),
        **({"language_columns": True} if options.language_columns else {}),
        **({"licence": options.licence} if options.licence else {}),
    }
    hashed = {
        "the source's location": str(place),
        "the source's fields": [
            list(plan.fields),
            to_json([*plan.fields.values(), *map(_stated, plan.images.values())]),
        ],
        "the spec": source.spec.document,
        _VERSION: __version__,
    }
    return RunSettings(to_json(chosen), {name: json_sha256(value) for name, value in hashed.items()})


def _stated(image: FrameFormat) -> Json:
    """Leave out what most cameras do not use, so that it does not keep an earlier run from being resumed."""
    return {
        name: value for name, value in asdict(image).items() if value or name not in ("turned_from", "depth", "fit")
    }


def require_same(out: Path, before: RunSettings, now: RunSettings) -> None:
    if before.hashes.get(_VERSION) != now.hashes[_VERSION]:
        raise OutputError(
            f"{out} holds a conversion by another version of lerobot-port, whose rules may differ.",
            "Go on with that version, or name a new folder; nothing was changed.",
        )
    changes = [
        f"--{name.replace('_', '-')} was {before.options.get(name)} and is now {value}"
        for name, value in now.options.items()
        if before.options.get(name) != value
    ] or [f"{name} differs" for name, value in now.hashes.items() if before.hashes.get(name) != value]
    if changes:
        raise OutputError(
            f"{out} holds a conversion with other settings: {'; '.join(changes)}.",
            "Use the earlier settings to resume it, or name a new folder; nothing was changed.",
        )
