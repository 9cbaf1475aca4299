"""The file that `search --json` writes, as a choice of episodes."""

from dataclasses import dataclass
from pathlib import Path

from lerobot_port.documents import from_json, read_json
from lerobot_port.files import PathLike

SEARCH_AGAIN = "Give the results of a search of these datasets, as it prints them in JSON."


@dataclass(frozen=True)
class _MatchedEpisode:
    dataset: str
    episode: int


@dataclass(frozen=True)
class _ResultsFile:
    results: list[_MatchedEpisode]


def names_results(episodes: object) -> bool:
    return isinstance(episodes, str) and episodes.lower().endswith(".json")


def matched_episodes(file: Path, *names: PathLike) -> list[int]:
    """Return the episodes that the file lists for the dataset with one of these paths, URLs or repo ids.

    A relative path in the file starts from the file's folder or from the current one.
    """
    results = from_json(read_json(file, SEARCH_AGAIN), _ResultsFile, str(file), SEARCH_AGAIN).results
    wanted = {Path(name).expanduser().resolve() for name in names}
    own = {
        name
        for name in {match.dataset for match in results}
        if wanted & {(base / Path(name).expanduser()).resolve() for base in (file.expanduser().parent, Path())}
    }
    return sorted({match.episode for match in results if match.dataset in own})
