"""From finished episodes to a dataset. Every command that writes a dataset ends here."""

from bisect import insort
from collections import Counter
from collections.abc import Container, Mapping, Sequence
from contextlib import closing
from dataclasses import replace
from pathlib import Path

import numpy as np

from lerobot_port import documents, names
from lerobot_port.allocator import without_garbage_collection
from lerobot_port.dataset.reader import Dataset
from lerobot_port.dataset.receipts import FileHash
from lerobot_port.dataset.records import StoredEpisode
from lerobot_port.files import write_json, write_text
from lerobot_port.meaning.recorded import TransformStep
from lerobot_port.video.codecs import ENCODED_AGAIN, Encoder, Encoding, codec_of, is_encoded_again, video_info
from lerobot_port.writing import meta
from lerobot_port.writing.blueprint import Blueprint
from lerobot_port.writing.card import CARD, render_card
from lerobot_port.writing.layout import filler_files, lay_out
from lerobot_port.writing.packing import FileWriter, write_files
from lerobot_port.writing.quirks import find_quirks
from lerobot_port.writing.receipts import History, write_receipts
from lerobot_port.writing.sidecars import Sidecars, carry
from lerobot_port.writing.totals import Totals


@without_garbage_collection()
def finalize(
    root: Path,
    blueprint: Blueprint,
    history: History,
    entries: Sequence[StoredEpisode],
    workers: int | None,
    known: Mapping[Path, FileHash],
    consume: bool = False,
    link: bool = False,
    borrowed: Container[Path] = (),
    sidecars: Sequence[Sidecars] = (),
) -> None:
    """Write the dataset of `entries`, in their order, into `root`, a folder of the work area.

    `known` holds the hashes that input files must still have. With `consume` the inputs are a run's own, and each is
    deleted once it has been used, so that the output never exists twice. With `link`, a video file that is needed
    whole becomes a hard link and not a copy. `borrowed` inputs belong to another dataset, and are never consumed.
    """
    entries = _without_black_files(entries)
    blueprint = blueprint.with_language(any(entry.record.instructions for entry in entries))
    formats: dict[str, str] = {}
    live: Counter[str] = Counter()
    uses: Counter[tuple[str, str]] = Counter()  # of each format by each camera
    kinds = Counter((tuple(entry.record.cameras), tuple(entry.record.formats)) for entry in entries)
    for (own_cameras, own_formats), count in kinds.items():
        for key, format in zip(own_cameras, own_formats, strict=True):
            formats.setdefault(key, format)
            live[key] += count
            uses[key, format] += count
    texts = dict.fromkeys(task for entry in entries for task in entry.record.tasks)
    tasks = {task: number for number, task in enumerate(texts)}
    # A finished dataset's camera stays in all that is derived from it, so that its subsets have the same features.
    formats = {key: camera.info["video.codec"] for key, camera in blueprint.cameras.items() if camera.info} | formats
    blueprint = blueprint.without_cameras(blueprint.cameras.keys() - formats.keys(), "black or absent in every episode")
    cameras, fillers = {}, {}
    for key, camera in blueprint.cameras.items():
        form = (formats[key], *camera.image_size, blueprint.fps)
        info = camera.info or video_info(*form)
        if len(streams := {codec_of(format) for own, format in uses if own == key}) == 1:
            info = info | dict(zip(("video.codec", "video.pix_fmt"), streams.pop(), strict=True))
        cameras[key] = replace(camera, info=info)
        if any(key not in entry.clips for entry in entries):
            fillers[key] = Encoding.of_depth(*form[1:]) if camera.is_depth else Encoding.of_format(*form)
    partial_cameras = [key for key in cameras if key in blueprint.partial_cameras or live[key] < len(entries)]
    blueprint = replace(blueprint, cameras=cameras, partial_cameras=partial_cameras)
    blueprint = _with_encoded_episodes(blueprint, uses)
    groups = lay_out(entries, blueprint.fps, {key: Encoder(filler).format for key, filler in fillers.items()})

    writer, totals = FileWriter(root, blueprint, fillers, tasks, known, consume, link, borrowed), Totals()
    with closing(write_files(writer, groups, workers, totals)) as written:
        meta.write_episodes(root / names.EPISODES, blueprint, written)
    stats = totals.statistics(root, groups, blueprint, workers)
    write_json(root / names.STATS, stats)
    meta.write_tasks(root / names.TASKS, list(tasks))
    carried = carry(root, entries, sidecars)
    write_json(root / names.INFO, meta.info(blueprint, groups[-1], len(tasks)) | carried.info)
    dropped = {**blueprint.transform.dropped, **carried.dropped}
    blueprint = replace(blueprint, transform=replace(blueprint.transform, dropped=dropped))
    totals.files |= carried.files
    totals.files |= {name: FileHash.of(root / name) for name in (names.INFO, names.STATS, names.TASKS, names.EPISODES)}

    quirks = find_quirks(blueprint.columns, stats, {key: np.concatenate(each) for key, each in totals.extremes.items()})
    records = [entry.record for entry in entries]
    flags = [sorted(set(record.flags).difference(quirks)) if record.flags else [] for record in records]
    for flag, found in quirks.items():
        for number in np.flatnonzero(found).tolist():
            insort(flags[number], flag)
    measurements = {
        probe.name: documents.to_json(probe.report([measured[number] for measured in totals.measured]))
        for number, probe in enumerate(blueprint.probes)
    }
    write_receipts(root, blueprint, history, records, flags, totals.files, measurements)
    write_text(root / CARD, render_card(Dataset(root)))


def _without_black_files(entries: Sequence[StoredEpisode]) -> Sequence[StoredEpisode]:
    """No record says how a file of black clips alone was encoded, so those are made anew."""
    if not (black := {path for path, format in filler_files(entries).items() if not format}):
        return entries
    kept = ({camera: clip for camera, clip in entry.clips.items() if clip.path not in black} for entry in entries)
    return [replace(entry, clips=clips) for entry, clips in zip(entries, kept, strict=True)]


def _with_encoded_episodes(blueprint: Blueprint, uses: Mapping[tuple[str, str], int]) -> Blueprint:
    """Record how many episodes of each copied camera had to be encoded."""
    steps = [step for step in blueprint.transform.steps if step.name != ENCODED_AGAIN]
    for key, camera in blueprint.cameras.items():
        if count := sum(n for (own, format), n in uses.items() if own == key and is_encoded_again(format)):
            steps.append(TransformStep("video", ENCODED_AGAIN, {"camera": key, "episodes": count}, not camera.is_depth))
    return replace(blueprint, transform=replace(blueprint.transform, steps=steps))
