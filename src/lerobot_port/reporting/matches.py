"""The results of a search, as clips that the page plays."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from lerobot_port.dataset.locating import address_of
from lerobot_port.dataset.matches import SEARCH_AGAIN
from lerobot_port.documents import from_json, read_json
from lerobot_port.errors import OptionError
from lerobot_port.files import PathLike, absolute
from lerobot_port.remote.location import Location
from lerobot_port.reporting.playback import Playback, open_dataset


@dataclass(frozen=True)
class _Result:
    dataset: str
    episode: int
    start: int
    stop: int
    score: float
    task: str | None = None


@dataclass(frozen=True)
class ShownMatch:
    source: int  # Its dataset's place among the page's.
    name: str  # The dataset's last name, since the page holds no path.
    episode: int
    start: int
    stop: int
    score: float
    task: str


def shown_matches(
    own: Playback, results: PathLike | Sequence[Mapping[str, object]]
) -> tuple[list[Playback], list[ShownMatch]]:
    """Return the datasets that the page plays, its own first, and the matches in the order given."""
    name, document, folder = "The results", results, Path()
    if isinstance(results, str | os.PathLike):
        name, document, folder = str(results), read_json(results, SEARCH_AGAIN), absolute(results).parent
    listed = document.get("results") if isinstance(document, Mapping) else document
    playbacks, sources, matches = [own], {_place(own.dataset.location): 0}, []
    for result in from_json(listed, list[_Result], name, SEARCH_AGAIN):
        beside = not Path(result.dataset).is_dir() and (folder / result.dataset).is_dir()
        location = address_of(result.dataset, base=folder if beside else Path())
        source = sources.setdefault(_place(location), len(playbacks))
        if source == len(playbacks):
            playbacks.append(Playback(open_dataset(location)))
        dataset, row = playbacks[source].dataset, playbacks[source].find(result.episode)
        if row is None or not 0 <= result.start < dataset.lengths[row]:
            raise OptionError(f"{dataset} has no step {result.start} of episode {result.episode}.", SEARCH_AGAIN)
        clip = (result.episode, result.start, result.stop, result.score, result.task or "")
        matches.append(ShownMatch(source, dataset.folder_name, *clip))
    return playbacks, matches


def _place(location: Location) -> str:
    return str(location.local.resolve() if location.local else location)
