"""The receipt of a mixture, which says what it draws from each source.

It also holds the recipe, the accepted differences and the strictest rights of the sources. `effective_samples` is 1 /
Σp², the number of equally likely samples that would be as varied.
"""

from dataclasses import asdict, dataclass, replace

import numpy as np
from msgspec import UNSET, UnsetType

from lerobot_port.dataset.compatibility import AcceptedDifference
from lerobot_port.dataset.described import DescribedDataset
from lerobot_port.dataset.receipts import LineageStep
from lerobot_port.dataset.versions import as_written, file_hashes, table_versions
from lerobot_port.documents import FORMAT
from lerobot_port.episode import Array
from lerobot_port.files import Json, json_sha256
from lerobot_port.meaning.rights import Rights, strictest
from lerobot_port.meaning.spec import UNKNOWN
from lerobot_port.names import ACTION, CAMERA_PREFIX, INFO, PHASE
from lerobot_port.redaction import publishable
from lerobot_port.training.weighting import CLUSTER, OUTCOME, Member, Weighting
from lerobot_port.version import __version__


@dataclass(frozen=True)
class Contribution:
    probability: float
    episodes: int
    samples: int
    hours: float


@dataclass(frozen=True)
class AppliedSpec:
    """The spec and the space in which a source is read where it lies."""

    id: str
    assumed: bool  # Nothing says what its numbers mean. Sources of one robot type, dimension names and rate share it.
    choice: Json
    document: Json


@dataclass(frozen=True)
class MixtureSource(Contribution):
    name: str
    id: str | None  # It is None unless the dataset's receipts vouch for what is drawn.
    lineage: list[LineageStep]
    embodiments: list[str]
    space: str
    rate_hz: float
    stride: int
    cameras: dict[str, str | None]
    weight: int | float
    effective_samples: float
    episodes_left_out: int
    rows_left_out: int
    duplicated_episodes: int | None
    outcomes: dict[str, Contribution]
    phases: dict[str, Contribution]
    spec: AppliedSpec | UnsetType = UNSET
    held_out: list[int] | UnsetType = UNSET  # These `episode_index` values count as left out too.


@dataclass(frozen=True, kw_only=True)
class MixtureReceipt:
    format: int = FORMAT
    id: str
    name: str
    code_version: str = __version__
    recipe: Json
    samples: int
    effective_samples: float
    accepted: list[AcceptedDifference]
    rights: Rights
    sources: list[MixtureSource]


def mixture_receipt(weighting: Weighting) -> MixtureReceipt:
    recipe, members = weighting.recipe, weighting.members
    sources, ids = zip(*(_source(member, recipe.sources[member.name].weight) for member in members), strict=True)
    if weighting.held_out:
        plans = {member.name: member.plan for member in weighting.held_out.members}
        held = {name: plan.dataset.numbers[plan.episodes].tolist() for name, plan in plans.items()}
        sources = tuple(replace(source, held_out=held.get(source.name, [])) for source in sources)
    # Paths say nothing of the data, and may hold a home folder.
    settings = {
        name: {key: own[key] for key in own if key not in ("path", "convert", "spec")}
        for name, own in recipe.document["sources"].items()
    }
    reasons = {name: publishable(reason, "note") for name, reason in recipe.left_out.items()}
    document = publishable(recipe.document | {"sources": settings, "convert": "", "left_out": reasons})
    return MixtureReceipt(
        id=json_sha256([document, ids]),
        name=recipe.name,
        recipe=document,
        samples=sum(source.samples for source in sources),
        effective_samples=1 / sum(float(member.probability**2 @ member.runs.count) for member in members),
        accepted=weighting.accepted,
        rights=strictest([member.plan.dataset.rights for member in members]),
        sources=list(sources),
    )


def _source(member: Member, weight: float) -> tuple[MixtureSource, str]:
    """Also return an id of the data, which follows its tables where its receipts do not vouch for them."""
    plan, runs, dataset = member.plan, member.runs, member.source
    mass = member.probability * runs.count

    def contribution(keep: Array) -> Contribution:
        samples, episodes = int(runs.count[keep].sum()), len(np.unique(runs.episode[keep]))
        return Contribution(float(mass[keep].sum()), episodes, samples, samples / dataset.rate_hz / 3600)

    def by(label: str) -> dict[str, Contribution]:
        return {str(value): contribution(runs.labels[label] == value) for value in sorted(set(runs.labels[label]))}

    view = dataset if isinstance(dataset, DescribedDataset) else None
    tables = table_versions(view.base if view else dataset, plan.episodes)
    source = MixtureSource(
        **vars(contribution(mass > 0)),
        name=member.name,
        id=dataset.id if tables and as_written(dataset, tables | file_hashes(dataset.root, [INFO])) else None,
        lineage=list(dataset.manifest.lineage) if dataset.has_receipt() else [],
        embodiments=plan.embodiments[0],
        space=dataset.semantics(ACTION).space or UNKNOWN,
        rate_hz=dataset.rate_hz,
        stride=plan.stride,
        cameras={key.removeprefix(CAMERA_PREFIX): camera.stored for key, camera in plan.cameras.items()},
        weight=weight,
        effective_samples=float(mass.sum() ** 2 / (member.probability @ mass)),
        episodes_left_out=len(dataset) - len(plan.episodes),
        rows_left_out=int(dataset.lengths.sum()) - len(runs),
        duplicated_episodes=len(np.unique(runs.episode[runs.labels[CLUSTER] > 1])) if dataset.has_receipt() else None,
        outcomes=by(OUTCOME),
        phases=by(PHASE),
        spec=_applied(view) if view else UNSET,
    )
    identity = source.id or json_sha256([dataset.info.document, tables])
    return source, json_sha256([identity, view.variant]) if view else identity


def _applied(view: DescribedDataset) -> AppliedSpec:
    document = view.spec.document
    return AppliedSpec(view.spec.id, bool(document.get("assumed")), asdict(view.mapping.choice), document)
