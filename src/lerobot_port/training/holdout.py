"""Holding out a share of the episodes, so that no recording lies on both sides, within a source or across them.

A source with one recording gives none. A dataset without receipts is fingerprinted first. The held-out side has the
training side's statistics and no `image_transforms`. A recipe's `seed` chooses the episodes, and its receipt lists
them.
"""

from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

import numpy as np

from lerobot_port.dataset.cache import cache_folder
from lerobot_port.dataset.versions import local_versions
from lerobot_port.documents import read_json
from lerobot_port.episode import Array
from lerobot_port.errors import OptionError, OutputError
from lerobot_port.files import write_json
from lerobot_port.training.plan import LoadPlan


def split_plan(plan: LoadPlan, share: float | None) -> tuple[LoadPlan, LoadPlan | None]:
    """Return the plans of the training side and of the held-out one, if there is a share."""
    if not share:
        return plan, None
    (held,) = held_out_episodes([plan], share, 0)
    return replace(plan, episodes=np.setdiff1d(plan.episodes, held)), replace(plan, episodes=held)


def held_out_episodes(plans: Sequence[LoadPlan], share: float, seed: int) -> list[Array]:
    """Return about that share of each plan's episodes, in whole clusters. Each keeps some to train on."""
    if not (isinstance(share, int | float) and 0 < share < 1):
        raise OptionError(f"holdout cannot be {share!r}.", "Give a share between 0 and 1, such as 0.05.")
    labels = [own[plan.episodes] for plan, own in zip(plans, _cluster_labels(plans), strict=True)]
    clusters: dict[int, Counter[int]] = {}  # how many episodes each has in each source
    for source, own in enumerate(labels):
        for label in own.tolist():
            clusters.setdefault(label, Counter())[source] += 1
    order = np.random.default_rng(seed).permutation(list(clusters)).tolist()
    held: set[int] = set()
    counts: Counter[int] = Counter()

    def hold(label: int, most: Sequence[int]) -> None:
        if all(counts[source] + size <= most[source] for source, size in clusters[label].items()):
            held.add(label)
            counts.update(clusters[label])

    spare = [len(own) - 1 for own in labels]
    wanted = [min(max(round(share * len(own)), 1), len(own) - 1) for own in labels]
    for label in order:
        hold(label, wanted)
    # A source whose clusters are all larger than its share gives its smallest.
    for label in sorted(order, key=lambda label: clusters[label].total()):
        if not all(counts[source] for source in clusters[label]):
            hold(label, spare)
    if not held:
        raise OptionError(
            f"Nothing can be held out, since {plans[0].dataset} would have no recording left to train on.",
            "Leave holdout out, or use more episodes.",
        )
    return [plan.episodes[np.isin(own, list(held))] for plan, own in zip(plans, labels, strict=True)]


def _cluster_labels(plans: Sequence[LoadPlan]) -> list[Array]:
    """A dataset without receipts must be fingerprinted, which takes a pass over its files, so they are remembered."""
    from lerobot_port.curation.clusters import Collection, cluster_labels

    datasets = [plan.dataset for plan in plans]
    ends = np.cumsum([len(dataset) for dataset in datasets])[:-1]

    def find() -> Array:
        return cluster_labels([Collection.at(dataset.location, 1) for dataset in datasets])

    if all(each.location.local for each in datasets) and not all(each.vouched_for for each in datasets):
        versions = [
            [plan.dataset.id, plan.dataset.lengths.tolist(), local_versions(plan.dataset, plan.episodes)]
            + [local_versions(plan.dataset, plan.episodes[:0], camera) for camera in plan.dataset.cameras]
            for plan in plans
        ]
        with suppress(OutputError), cache_folder("clusters", versions) as folder:
            if not (path := folder / "clusters.json").exists():
                write_json(path, find().tolist())
            return np.split(np.array(read_json(path)), ends)
    return np.split(find(), ends)
