"""What the report of a dataset shows."""

import re
from collections.abc import Sequence
from contextlib import suppress
from functools import partial

import numpy as np

from lerobot_port.audits.receipts import PROMOTION
from lerobot_port.dataset.described import DescribedDataset
from lerobot_port.dataset.reader import Dataset
from lerobot_port.dataset.trusted import column_statistics
from lerobot_port.documents import from_json, to_json
from lerobot_port.episode import Array
from lerobot_port.errors import DatasetError, OptionError
from lerobot_port.files import Json
from lerobot_port.health.examine import examine
from lerobot_port.health.findings import Health
from lerobot_port.meaning.rights import strictest
from lerobot_port.measurements.motion import MotionReport
from lerobot_port.measurements.timing import TimingReport
from lerobot_port.reporting.catalogue import Catalogue, Showing, worst_and_typical
from lerobot_port.reporting.distributions import Histogram, sample_rows, spread
from lerobot_port.reporting.matches import ShownMatch
from lerobot_port.reporting.playback import Playback, PlayedEpisode
from lerobot_port.reporting.previews import thumbnails
from lerobot_port.reporting.wording import meanings_with_axes
from lerobot_port.workers import run_tasks
from lerobot_port.writing.description import VECTORS, changes_and_rules

MAX_EMBEDDED = 12
THUMBNAILS = 24


def dataset_contents(
    playbacks: Sequence[Playback], matches: Sequence[ShownMatch] | None, episodes: Sequence[int] | None, served: bool
) -> Json:
    """Return the variables of the page of the first dataset. The others are those that `matches` lie in."""
    own, dataset = playbacks[0], playbacks[0].dataset
    showings = [] if episodes is None else _named(own, episodes)
    best = enumerate((matches or [])[:MAX_EMBEDDED], 1)
    showings = [Showing(match.episode, f"match {rank}", match.start, match.source) for rank, match in best] + showings
    health = examine(dataset.base if isinstance(dataset, DescribedDataset) else dataset)  # as `audit` does
    catalogue = Catalogue.of(own, health.findings)
    showings = showings or worst_and_typical(own, catalogue)
    embedded = [] if served else sorted({(showing.source, showing.episode) for showing in showings})

    complete = readable = np.flatnonzero(own.readable)
    for filmed in map(own.filmed.__getitem__, own.cameras):  # Episodes whose video is there are preferred.
        complete = complete[filmed[complete]] if filmed[complete].any() else complete
    cameras = [camera for camera in own.cameras if own.filmed[camera][complete].all()]
    return {
        "dataset": dataset,
        "served": served,
        "rights": strictest([each.dataset.rights for each in playbacks]) if playbacks[1:] else dataset.rights,
        "health": health,
        "healthy_options": _healthy_options(health),
        "catalogue": catalogue,
        "matches": matches,
        "showings": showings,
        "embedded": dict(sorted(run_tasks(partial(_embedded, playbacks), embedded, None))) if embedded else {},
        "has_video": any(each.cameras for each in playbacks),
        "cameras": list(own.filmed),
        "left_out": own.left_out,
        "thumbnails": thumbnails(dataset, cameras, spread(complete, THUMBNAILS)) if cameras else {},
        "lengths": Histogram.of_lengths(dataset.lengths),
        **_distributions(dataset, readable),
        **(_receipts(dataset) if dataset.has_receipt() else {}),
    }


def _healthy_options(health: Health) -> str:
    """Return the options of the `select` that a problem's remedy gives. The rest of that holds the dataset's path."""
    found = re.search(r" OUT (--healthy[^`]*)`\.$", health.findings[0].remedy) if health.findings else None
    return found[1] if found else ""


def _named(playback: Playback, episodes: Sequence[int]) -> list[Showing]:
    chosen, numbers = list(dict.fromkeys(map(int, episodes))), playback.dataset.numbers[playback.readable].tolist()
    if not 0 < len(chosen) <= MAX_EMBEDDED or not set(chosen) <= set(numbers):
        raise OptionError(
            f"Cannot show episodes {chosen[: MAX_EMBEDDED + 1]} of {playback.dataset}.",
            f"Name 1 to {MAX_EMBEDDED} of the episodes in its tables, which run from {numbers[0]} to {numbers[-1]}.",
        )
    return list(map(Showing, chosen))


def _embedded(playbacks: Sequence[Playback], place: tuple[int, int]) -> PlayedEpisode:
    source, number = place
    episode = playbacks[source].find(number)
    assert episode is not None
    return playbacks[source].embedded(episode)


def _distributions(dataset: Dataset, readable: Array) -> Json:
    statistics = dataset.stats if dataset.has_receipt() else {}  # Only receipts show that meta/stats.json is true.
    for key in dataset.features.keys() & VECTORS - statistics.keys():
        with suppress(DatasetError):  # A column with NaN has no statistics, but can still be plotted.
            statistics = statistics | {key: to_json(column_statistics(dataset, key, readable))}
    meanings = meanings_with_axes(dataset, statistics)
    samples = {key: sample_rows(dataset, key, readable) for key in meanings}
    return {
        "meanings": meanings,
        "histograms": {key: [Histogram.of_values(v, own) for v in rows.T] for key, (rows, own) in samples.items()},
        "sampled_rows": {key: len(rows) for key, (rows, _) in samples.items()},
    }


def _receipts(dataset: Dataset) -> Json:
    measured, path = dataset.transform.measurements, str(dataset.receipt_path("transform_receipt"))
    changes, rules = changes_and_rules(dataset)
    return {
        "timing": measured.get("timing") and from_json(measured["timing"], TimingReport, path),
        "motion": measured.get("motion") and from_json(measured["motion"], MotionReport, path),
        "promoted": dataset.has_receipt(PROMOTION) and dataset.receipt(PROMOTION).get("dataset") == dataset.id,
        "changes": changes,
        "rules": rules,
    }
