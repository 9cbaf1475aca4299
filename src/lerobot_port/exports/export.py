"""A dataset, or its statistics, in another trainer's format, with a receipt of its origin and rights."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import TypedDict, cast

import numpy as np

from lerobot_port import names
from lerobot_port.dataset.described import DescribedDataset
from lerobot_port.dataset.integrity import damaged, file_problems
from lerobot_port.dataset.pieces import joined
from lerobot_port.dataset.reader import Dataset
from lerobot_port.dataset.receipts import CONTENT, LineageStep
from lerobot_port.dataset.trusted import column_statistics
from lerobot_port.documents import FORMAT, read_json, to_json
from lerobot_port.episode import Array
from lerobot_port.errors import DatasetError, OptionError
from lerobot_port.exports import gr00t, openpi, rlds, vla
from lerobot_port.exports.contents import ExportedFeatures, WrittenDataset
from lerobot_port.exports.formats import Format
from lerobot_port.exports.origin import RECEIPT, write_origin
from lerobot_port.exports.stretches import KeptRows
from lerobot_port.exports.v21 import ORIGINS, write_v21
from lerobot_port.files import Json, PathLike, file_sha256, json_sha256, write_json
from lerobot_port.meaning.rights import strictest
from lerobot_port.redaction import publishable
from lerobot_port.training.recipe import is_recipe, read_recipe
from lerobot_port.version import __version__
from lerobot_port.writing.joining import distinct
from lerobot_port.writing.workspace import new_folder, require_outside

_OPTIONS = {
    Format.OPENPI: ("horizon", "transform", "delta_mask", "max_frames", "keep_invalid"),
    Format.V21: ("keep_invalid",),
    Format.GR00T: ("keep_invalid",),
    Format.OPENVLA: ("name",),
    Format.OCTO: ("name",),
    Format.RLDS: ("name", "keep_invalid"),
    Format.CHECKPOINT: ("source",),
}
_TITLES = {Format.V21: "LeRobotDataset v2.1", Format.GR00T: "LeRobotDataset v2.1", Format.RLDS: "RLDS"}
"""The formats that are whole datasets."""


class ExportResult(TypedDict):
    """The content of receipts/export_receipt.json."""

    format: int
    id: str
    code_version: str
    export: str
    arguments: Json
    episodes: int
    frames: int
    frames_left_out: int
    frames_encoded_again: int
    semantics: dict[str, Json]
    notes: list[str]
    rights: Json
    lineage: list[Json]


@dataclass(frozen=True)
class _Exported:
    """What a receipt says of the files."""

    arguments: Json
    notes: list[str]
    episodes: int
    frames: int
    left_out: int = 0
    encoded: int = 0
    hashes: dict[str, str] = field(default_factory=dict)  # those that are known already


def export(
    dataset: PathLike,
    out: PathLike,
    *,
    format: str,
    horizon: int | None = None,
    transform: str | None = None,
    delta_mask: Sequence[int] | None = None,
    max_frames: int | None = None,
    name: str | None = None,
    keep_invalid: bool = False,
    source: str | None = None,
    root: PathLike | None = None,
    workers: int | None = None,
) -> ExportResult:
    """Write the new folder `out`, and return its receipt.

    The `format`s "v2.1", "gr00t" and "rlds" are whole datasets. "openpi", "openvla" and "octo" are statistics. For all
    of these `dataset` may be a recipe, whose paths start from `root`. Each source is then exported under its name, in
    the recipe's space, with the episodes that can be drawn. For "checkpoint" `dataset` is a trained checkpoint, and
    `source` names the robot among those that it was trained on.
    For openpi, `horizon` is the model's action horizon (50), `transform` is "none", "delta", "base" or "tool",
    `delta_mask` holds the arguments of its `make_bool_mask`, and about `max_frames` chunks are drawn (a million).
    `name` is the dataset's name in TFDS, or its key in OpenVLA's and Octo's file. Invalid rows are cut out of the
    datasets and of openpi's statistics, which splits episodes, unless `keep_invalid`. `workers` counts processes.
    """
    if format not in list(Format):
        raise OptionError(f"There is no format {format!r}.", f"Choose from {', '.join(Format)}.")
    chunking = {"horizon": horizon, "transform": transform, "delta_mask": delta_mask, "max_frames": max_frames}
    options = chunking | {"name": name, "keep_invalid": keep_invalid or None, "source": source}
    given: Json = {key: value for key, value in options.items() if value is not None}
    if stray := [key for key in given if key not in _OPTIONS[Format(format)]]:
        raise OptionError(f"--{stray[0].replace('_', '-')} has no effect on the format {format}.", "Leave it out.")
    chosen = Format(format)
    if chosen != Format.CHECKPOINT and is_recipe(dataset):
        return _export_recipe(dataset, root, out, chosen, given, workers)
    if root is not None:
        raise OptionError("--root belongs to a recipe.", "Leave it out.")
    if chosen == Format.CHECKPOINT:
        from lerobot_port.exports.checkpoint import export_checkpoint  # It needs torch.

        return cast(ExportResult, export_checkpoint(dataset, out, source))
    stored = joined(Dataset(dataset))
    _check_input(stored, out, chosen)
    kept = KeptRows(stored, keep_invalid or chosen in (Format.OPENVLA, Format.OCTO))
    with new_folder(out) as folder:
        return _export_rows(kept, np.arange(len(stored)), folder, folder, chosen, given, workers)


def _export_rows(
    kept: KeptRows, chosen: Array, folder: Path, home: Path, format: Format, given: Json, workers: int | None
) -> ExportResult:
    """Write the format's files into `folder`, and their receipt and card into `home`. `kept` is of `chosen`."""
    source, options = kept.dataset, {key: value for key, value in given.items() if key != "keep_invalid"}
    arguments, notes, written = _write(kept, format, options, folder, workers)
    exported = _Exported(
        arguments | ({"keep_invalid": True} if "keep_invalid" in given else {}),
        [*_changes(kept, chosen, None if format == Format.RLDS else written), *_joins(source), *notes],
        kept.episodes,
        kept.frames,
        kept.left_out,
        written.encoded if written else 0,
        written.hashes if written else {},
    )
    receipt = _write_receipt({"": source}, home, format, exported)
    if written:
        write_origin(source, home, _TITLES[format], receipt)
    return receipt


def _export_recipe(
    path: PathLike, root: PathLike | None, out: PathLike, format: Format, given: Json, workers: int | None
) -> ExportResult:
    from lerobot_port.exports.members import drawing_notes, named_members  # These load the whole training layer.
    from lerobot_port.exports.mixtures import mixture_statistics
    from lerobot_port.training.plan import LoadOptions
    from lerobot_port.training.weighting import weigh

    if "name" in given:
        raise OptionError("--name has no effect on a recipe, whose sources have their names.", "Leave it out.")
    weighting = weigh(read_recipe(path, root), LoadOptions())
    sources = {f"{member.name}/": member.plan.dataset for member in weighting.members}
    for source in sources.values():
        _check_input(source, out, format)
    with new_folder(out) as folder:
        if format not in _TITLES:
            found = mixture_statistics(weighting, format, given)
            for name, content in found.documents.items():
                write_json(folder / name, content)
            hashes = {name: file_sha256(folder / name) for name in found.documents}
            exported = _Exported(found.arguments, found.notes, found.episodes, found.frames, hashes=hashes)
            return _write_receipt(sources, folder, format, exported)
        members, rows, parts = named_members(weighting, format), {}, {}
        for name, member in members.items():
            rows[name] = KeptRows(member.plan.dataset, "keep_invalid" in given, member.plan.episodes)
            (home := folder / name).mkdir(parents=True)
            # TFDS finds every dataset in one data_dir, each under its name.
            place, options = (folder, given | {"name": name}) if format == Format.RLDS else (home, given)
            parts[name] = _export_rows(rows[name], member.plan.episodes, place, home, format, options, workers)
        notes = [f"{name}: {note}" for name, part in parts.items() for note in part["notes"]]
        exported = _Exported(
            {"recipe": weighting.recipe.name, **given},
            [*drawing_notes(members, rows, format), *notes],
            sum(part["episodes"] for part in parts.values()),
            sum(part["frames"] for part in parts.values()),
            sum(part["frames_left_out"] for part in parts.values()),
            sum(part["frames_encoded_again"] for part in parts.values()),
            {name: part["id"] for name, part in parts.items()},
        )
        return _write_receipt(sources, folder, format, exported)


def _write(
    kept: KeptRows, format: Format, options: Json, folder: Path, workers: int | None
) -> tuple[Json, list[str], WrittenDataset | None]:
    """Write the format's files. Return the settings that they are for, notes for the user, and any whole dataset."""
    source = kept.dataset
    match format:
        case Format.V21:
            held = ExportedFeatures.of(source, only_video=False)
            exact = {key: to_json(kept.statistics(key)) for key in (names.ACTION, names.STATE) if key in held.features}
            written = write_v21(kept, held, folder, workers)
            unchanged = source.has_receipt() and not kept.left_out and not isinstance(source, DescribedDataset)
            write_json(folder / names.STATS, source.stats if unchanged else written.statistics | exact)
            return {}, [*held.notes], written
        case Format.GR00T:
            held = gr00t.with_poses(kept, ExportedFeatures.of(source, only_video=True))
            modality, notes = gr00t.modality(source, held)
            statistics = gr00t.statistics(kept, held)
            written = write_v21(kept, held, folder, workers)
            write_json(folder / gr00t.MODALITY, modality)
            write_json(folder / names.STATS, gr00t.fingerprinted(statistics, read_json(folder / names.INFO)))
            return {}, [*held.notes, *notes], written
        case Format.RLDS:
            contents = rlds.RldsContents.of(kept, options.get("name"))
            return {"name": contents.name}, [*contents.notes], rlds.write_rlds_export(kept, contents, folder, workers)
        case Format.OPENPI:
            statistics, arguments, notes = openpi.norm_stats(kept, openpi.Chunking(**options))
            write_json(folder / openpi.FILE, statistics)
            return arguments, notes, None
        case _:
            statistics = vla.statistics(source, format, partial(column_statistics, source), kept.episodes, kept.frames)
            # Octo nests the statistics under a name only in a checkpoint of several datasets.
            name = options.get("name") or (source.folder_name if format == Format.OPENVLA else None)
            write_json(folder / vla.FILE, {name: statistics} if name else statistics)
            return {"name": name} if name else {}, vla.layout_notes(source), None


def _joins(source: Dataset) -> Iterator[str]:
    for key in (names.ACTION, names.STATE):
        if isinstance(source, DescribedDataset) and key in source.features and key not in source.base.features:
            pieces = dict.fromkeys(part.field for part in source.mapping.parts[key].values())
            yield f"The dataset has no column {key}. It is joined from {', '.join(pieces)}."


def _check_input(source: Dataset, out: PathLike, format: Format) -> None:
    """An export names its input by hash, so what it reads must be what was hashed."""
    require_outside(out, source.root)
    videos = format in _TITLES
    for camera in (None, *(source.cameras if videos else ())):
        source.fetch(range(len(source)), camera)
    if source.has_receipt():
        for name in (name for name in source.manifest.files if not (name.startswith(CONTENT) or ".." in name)):
            with suppress(DatasetError):  # A copy from the Hub lacks some until they are asked for.
                source.file(name)
        problems = file_problems(source, ("data", "meta", "receipts", *(["videos"] if videos else [])))
        if problems := [problem for problem in problems if videos or not problem.startswith("videos/")]:
            raise damaged(source, problems)


def _write_receipt(sources: dict[str, Dataset], folder: Path, format: Format, exported: _Exported) -> ExportResult:
    """Write and return the receipt. Its id is a hash of every file but the card and the receipts.

    Each source's key goes before the names of its features.
    """
    hashes, arguments = exported.hashes, exported.arguments
    others = [path for path in (*folder.glob("*"), *folder.glob("meta/*")) if path.is_file()]
    identity = json_sha256({**hashes, **{path.relative_to(folder).as_posix(): file_sha256(path) for path in others}})
    ours = [source for source in sources.values() if source.has_receipt()]
    inputs = list(dict.fromkeys(source.id for source in ours))
    lineage = distinct(step for source in ours for step in source.manifest.lineage)
    features = {name + key: own for name, source in sources.items() for key, own in source.features.items()}
    rights = [source.rights for source in sources.values()]
    step = LineageStep(identity, "export", {"format": str(format)} | arguments, inputs)
    receipt: ExportResult = {
        "format": FORMAT,
        "id": identity,
        "code_version": __version__,
        "export": str(format),
        "arguments": arguments,
        "episodes": exported.episodes,
        "frames": exported.frames,
        "frames_left_out": exported.left_out,
        "frames_encoded_again": exported.encoded,
        "semantics": {key: own.semantics.to_json() for key, own in features.items() if own.semantics},
        "notes": exported.notes,
        "rights": to_json(strictest(rights) if rights[1:] else rights[0]),
        "lineage": to_json([*lineage, step]),
    }
    public: ExportResult = publishable(receipt)
    write_json(folder / RECEIPT, public)
    return public


def _changes(kept: KeptRows, episodes: Array, written: WrittenDataset | None) -> Iterator[str]:
    lengths, chosen = kept.dataset.lengths, kept.dataset.lengths[episodes]
    if len(chosen) < len(lengths):
        yield f"The recipe draws from {len(chosen):,} of the {len(lengths):,} episodes, and the others are left out."
    if invalid := int(chosen.sum()) - kept.frames:
        yield (
            f"Invalid rows were cut out: {invalid:,} of {invalid + kept.frames:,}. That made "
            f"{kept.episodes:,} episodes of {len(chosen):,}." + (f" {ORIGINS} traces each." if written else "")
        )
    if written and written.encoded:
        yield f"Frames that could not be copied were encoded again, finely: {written.encoded:,} of {written.frames:,}."
