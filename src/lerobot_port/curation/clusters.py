"""The episodes of folders, and the clusters of them that are, or are cut from, one recording."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from lerobot_port import names
from lerobot_port.curation.foreign import compute_identities
from lerobot_port.curation.report import Fingerprints
from lerobot_port.dataset.reader import Dataset
from lerobot_port.dataset.records import EpisodeRecord
from lerobot_port.episode import Array
from lerobot_port.files import PathLike
from lerobot_port.health.matching import Identities, Identity, components, duplicate_pairs
from lerobot_port.remote.location import Location


@dataclass(frozen=True)
class Collection:
    """It holds a folder's episodes, as far as they can be compared with another's."""

    name: str  # This is the folder's last name, which may be published.
    fingerprints: Fingerprints
    identities: Sequence[Identity] = ()
    numbers: Sequence[int] = ()  # These are the `episode_index` values.
    instructions: Sequence[Sequence[str]] = ()  # Each episode has all its wordings.
    ours: Dataset | None = None  # It is given if it has our receipts.
    absent_files: int = 0

    @classmethod
    def at(cls, folder: PathLike | Location, workers: int | None = None) -> "Collection":
        dataset = Dataset(folder)
        name, numbers, tasks = dataset.folder_name, dataset.numbers.tolist(), dataset.episode_tasks
        stored = dataset.has_receipt() and (dataset.root / names.PROVENANCE).is_file()
        # Receipts do not describe a dataset into which LeRobot has since recorded more episodes.
        if not stored or dataset.manifest.counts.kept != len(dataset):
            paths = (path for camera in (None, *dataset.cameras) for path in dataset.files(camera).paths)
            absent = sum(not dataset.has_file(path) for path in paths)
            return cls(name, Fingerprints.COMPUTED, compute_identities(dataset, workers), numbers, tasks, None, absent)
        keys = ("instructions", "fingerprint", "source_sha256", "capture", "scene")
        wordings, *columns = (dataset.provenance[key].to_pylist() for key in keys)
        identities = [Identity([data], *rest) for data, *rest in zip(*columns, strict=True)]
        instructions = [own + other for own, other in zip(tasks, wordings, strict=True)]
        return cls(name, Fingerprints.STORED, identities, numbers, instructions, dataset)

    @classmethod
    def of(cls, name: str, records: Sequence[EpisodeRecord]) -> "Collection":
        identities = [Identity([each.fingerprint], each.source_sha256, each.capture, each.scene) for each in records]
        instructions = [[*each.tasks, *each.instructions] for each in records]
        return cls(name, Fingerprints.STORED, identities, range(len(records)), instructions)

    def __len__(self) -> int:
        return len(self.identities)


def folder_name(dataset: Dataset) -> str:
    return dataset.folder_name


def cluster_labels(collections: Sequence[Collection]) -> Array:
    """Return the cluster of each episode of the collections, one after another."""
    identities = Identities.of(identity for collection in collections for identity in collection.identities)
    return components(len(identities), duplicate_pairs(identities).values())


def cluster_sizes(datasets: Sequence[Dataset]) -> list[Array]:
    """Count, for each episode, the episodes of all the datasets that are in its cluster, itself included."""
    labels = cluster_labels([Collection.at(dataset.location) for dataset in datasets])
    return np.split(np.bincount(labels)[labels], np.cumsum([len(dataset) for dataset in datasets])[:-1])
