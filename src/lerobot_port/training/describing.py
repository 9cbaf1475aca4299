"""What the loader does with a dataset that it reads under a spec or in a space, without converting it."""

import logging
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

import numpy as np

from lerobot_port.dataset.cache import cache_folder
from lerobot_port.dataset.described import DescribedDataset, described
from lerobot_port.dataset.parquet import read_ahead
from lerobot_port.dataset.reader import Dataset
from lerobot_port.dataset.selection import EpisodeFilter
from lerobot_port.dataset.versions import table_versions
from lerobot_port.documents import read_json
from lerobot_port.episode import Array
from lerobot_port.errors import DatasetError, OutputError
from lerobot_port.files import PathLike, write_json
from lerobot_port.names import ACTION
from lerobot_port.spaces.choice import Space, SpaceChoice
from lerobot_port.training.plan import LoadOptions, LoadPlan, make_plan


def choice_of(
    space: str | None,
    actions: str | None,
    action_field: str | None,
    hand: str | None,
    pinch: str | Sequence[float] | None,
    frame: str | None = None,
) -> SpaceChoice | None:
    """Return the space that these options ask for, or None if none of them is given."""
    if all(option is None for option in (space, actions, action_field, hand, pinch, frame)):
        return None
    return SpaceChoice(space or Space.NATIVE, actions, action_field, hand, pinch, frame=frame)  # type: ignore[arg-type]


def described_plan(
    dataset: Dataset, options: LoadOptions, spec: PathLike | None = None, choice: SpaceChoice | None = None
) -> LoadPlan:
    """Plan what `load` reads. A plain dataset's samples stay LeRobot's own, unless the options need their meaning."""
    if spec or choice or (not dataset.semantics(ACTION) and _needs_meaning(dataset, options)):
        dataset = described(dataset, spec, choice)
    return sound_plan(dataset, options)


def _needs_meaning(dataset: Dataset, options: LoadOptions) -> bool:
    lowered = 0 < (options.rate_hz or 0) < 0.99 * dataset.rate_hz
    window = None if lowered else options.view.window([], 1, dataset.rate_hz)
    return options.random_exterior or not window or window.span > 1 or bool(window.frame)


def sound_plan(dataset: Dataset, options: LoadOptions) -> LoadPlan:
    """Plan as `make_plan` does, but leave out the episodes that converting first would have quarantined."""
    if not isinstance(dataset, DescribedDataset):
        return make_plan(dataset, options)
    episodes = options.episodes.apply(dataset)
    faults = episode_faults(dataset, episodes)
    kept = np.setdiff1d(episodes, list(faults))
    if faults:
        episode, why = min(faults.items())
        found = f"{len(faults):,} of {len(episodes):,} episodes of {dataset}"
        example = f"in episode {dataset.numbers[episode]}, {why}"
        if not len(kept):
            raise DatasetError(f"{found} cannot be used: {example}.", "Choose other episodes, or another space.")
        logging.getLogger(__name__).warning("%s are left out: %s.", found, example)
    return make_plan(dataset, replace(options, episodes=EpisodeFilter(dataset.numbers[kept].tolist())))


def episode_faults(dataset: DescribedDataset, episodes: Array) -> dict[int, str]:
    """Return why converting would quarantine an episode, for each of `episodes` that it would."""
    chosen = {*episodes.tolist()}
    return {episode: why for episode, why in _faults(dataset, episodes) if episode in chosen}


def _faults(dataset: DescribedDataset, episodes: Array) -> list[tuple[int, str]]:
    """Finding them takes a pass over the tables, so they are remembered."""
    tables = table_versions(dataset, episodes)

    def find() -> list[tuple[int, str]]:
        numbers = np.unique(dataset.files().number[episodes]).tolist()
        return [fault for own in read_ahead(dataset.faults, numbers, dataset.tables_at_once) for fault in own.items()]

    if tables:
        with suppress(OutputError), cache_folder("faults", [tables, dataset.lengths.tolist()]) as folder:
            if not (path := folder / "faults.json").exists():
                write_json(path, find())
            return [(episode, why) for episode, why in read_json(path)]
    return find()
