"""A recipe resolved against its datasets: which samples and cameras there are, and how likely each sample is."""

import copy
import logging
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from lerobot_port.dataset.compatibility import AcceptedDifference, require_compatible
from lerobot_port.dataset.described import DescribedDataset, described
from lerobot_port.dataset.flags import check_flags
from lerobot_port.dataset.images import has_one_channel
from lerobot_port.dataset.locating import locate
from lerobot_port.dataset.reader import Dataset
from lerobot_port.dataset.recognition import camera_features, named_for_the_arm
from lerobot_port.dataset.selection import EpisodeFilter, episode_outcomes, present_flags
from lerobot_port.episode import Array
from lerobot_port.errors import DatasetError, DocumentError, IncompatibleError, OptionError
from lerobot_port.meaning.compatibility import difference_names
from lerobot_port.meaning.spec import UNKNOWN
from lerobot_port.names import ACTION, CAMERA_PREFIX, INFO, PHASE, STATE, event_column
from lerobot_port.spaces.choice import SIDES, SpaceChoice
from lerobot_port.training.anchors import Runs, find_runs
from lerobot_port.training.describing import choice_of, sound_plan
from lerobot_port.training.holdout import held_out_episodes
from lerobot_port.training.missing import require_sources
from lerobot_port.training.plan import LoadOptions, LoadPlan, camera_named, spare_exteriors, stride_of
from lerobot_port.training.recipe import Recipe, RecipeSource
from lerobot_port.training.sides import ArmSlot, arm_slots, is_two_armed, on_side
from lerobot_port.training.states import with_aligned_state, without_state
from lerobot_port.training.views import PolicyWindows

INTERVENTION = event_column("intervention")
OUTCOME, CLUSTER = "outcome", "cluster"
ROLES = ("exterior", "wrist", "head")
COMMON_SIZE = (224, 224)  # for cameras whose sizes differ


@dataclass(frozen=True, eq=False)
class Member:
    name: str
    plan: LoadPlan  # of the episodes that can be drawn
    runs: Runs  # labelled with phase, outcome and cluster size
    probability: Array  # of each sample of each run, in the whole mixture
    source: Dataset  # before its state is aligned


@dataclass(frozen=True, eq=False)
class Weighting:
    recipe: Recipe
    members: list[Member]
    accepted: list[AcceptedDifference]  # the differences between the sources
    slots: dict[str, dict[str, ArmSlot]]  # of the sources that have a side, by key
    held_out: "Weighting | None" = None  # It lacks the sources of which nothing is held out.


def weigh(recipe: Recipe, options: LoadOptions) -> Weighting:
    """`options` may shape the samples; the recipe chooses the episodes, cameras and rate."""
    _refuse_overrides(options)
    require_sources(recipe)
    given = {key: value for key in ("image_fit", "holdout") if (value := getattr(options, key)) is not None}
    recipe = replace(recipe, document=recipe.document | given, **given)
    settings = {name: own for name, own in recipe.sources.items() if own.weight}
    if not settings:
        raise DocumentError(f"Every source of {recipe.name} has weight 0.", "Give one a positive weight.")
    datasets = {name: _described(recipe, name, _open(recipe, name)) for name in settings}
    cameras = _assign_cameras(recipe, datasets)
    size = options.image_size or recipe.image_size
    if not size:
        sizes = {datasets[name].features[key].image_size for name in cameras for key in cameras[name].values() if key}
        size = sizes.pop() if len(sizes) == 1 else COMMON_SIZE
    unwanted = _unwanted_flags(recipe, datasets)
    options = replace(options, rate_hz=recipe.rate_hz, image_size=size, image_fit=recipe.image_fit, valid_only=True)
    if isinstance(view := options.view, PolicyWindows):
        observed = [*view.observed, *(key for key in recipe.columns if key.startswith("observation."))]
        options = replace(options, view=replace(view, observed=observed))
    vectors = [ACTION] * (recipe.actions != "none") + [STATE] * (recipe.state != "none")
    plans = {}
    for name, dataset in datasets.items():
        columns = [key for key in vectors if key in dataset.features] + [*recipe.columns]
        times = {key: own for key, own in (options.delta_timestamps or {}).items() if key != STATE or key in columns}
        episodes = EpisodeFilter(settings[name].episodes, without_flags=unwanted[name])
        shaped = replace(options, episodes=episodes, cameras=cameras[name], columns=columns, delta_timestamps=times)
        shaped = replace(
            shaped,
            skip_idle=settings[name].skip_idle,
            skip_blank_instructions=settings[name].skip_blank_instructions,
            random_exterior=_takes_turns(recipe, name),
            random_wording=recipe.random_wording,
        )
        plans[name] = sound_plan(with_aligned_state(dataset) if recipe.state == "aligned" else dataset, shaped)
    if recipe.actions == "none" and any(plan.actions for plan in plans.values()):
        raise OptionError("The view needs actions, but the recipe has `actions: none`.", "Change one of the two.")
    slots = _arm_slots(recipe, datasets)
    heads = {name: plan.embodiments[0] if plan.actions else [] for name, plan in plans.items()}
    accepted = _check_actions(recipe, datasets, heads)
    clusters = _cluster_sizes(datasets)
    runs = {name: _labelled_runs(plan, clusters[name]) for name, plan in plans.items()}
    _check_phases(recipe, runs)

    def weighted(chosen: Mapping[str, Runs]) -> Weighting:
        members = [_member(recipe, name, plans[name], own, datasets[name]) for name, own in chosen.items() if len(own)]
        total = sum(member.probability @ member.runs.count for member in members)
        members = [replace(each, probability=each.probability / total) for each in members]
        return Weighting(recipe, members, accepted, slots)

    whole = weighted(runs)
    if not recipe.holdout:
        return whole
    episodes_held = held_out_episodes([member.plan for member in whole.members], recipe.holdout, recipe.seed)
    held = {name: np.isin(own.episode, these) for (name, own), these in zip(runs.items(), episodes_held, strict=True)}
    training = weighted({name: own.only(~held[name]) for name, own in runs.items()})
    return replace(training, held_out=weighted({name: own.only(held[name]) for name, own in runs.items()}))


def used_cameras(recipe: Recipe, datasets: Mapping[str, Dataset]) -> dict[str, list[str]]:
    """Return each source's cameras that can be drawn. Only the metadata is read."""
    used = {}
    for name, slots in _assign_cameras(recipe, datasets).items():
        spare = spare_exteriors(datasets[name], slots) if _takes_turns(recipe, name) else []
        used[name] = list(dict.fromkeys([*filter(None, slots.values()), *spare]))
    return used


def check_meanings(recipe: Recipe, datasets: Mapping[str, Dataset]) -> list[AcceptedDifference]:
    """Refuse what `weigh` would for the sources' rates, arms and actions, where each source has one spec."""
    for dataset in datasets.values():
        stride_of(dataset, recipe.rate_hz)
    _arm_slots(recipe, datasets)
    heads = {
        name: [spec.id if spec.embodiment == UNKNOWN else spec.embodiment for spec in dataset.specs]
        for name, dataset in datasets.items()
        if recipe.actions == "per_embodiment"
    }
    return _check_actions(recipe, datasets, heads)


def _takes_turns(recipe: Recipe, name: str) -> bool:
    """A camera that a source names for the slot keeps it."""
    return recipe.random_exterior and "exterior" not in recipe.sources[name].cameras


def _arm_slots(recipe: Recipe, datasets: Mapping[str, Dataset]) -> dict[str, dict[str, ArmSlot]]:
    if present := {"none": without_state, "aligned": with_aligned_state}.get(recipe.state):
        datasets = {name: present(dataset) for name, dataset in datasets.items()}
    return arm_slots(datasets, _sides(recipe))


def _refuse_overrides(options: LoadOptions) -> None:
    given = vars(options) | vars(options.episodes) | {"cameras": options.cameras}
    switches = ("flags", "without_flags", "skip_idle", "skip_blank_instructions", "random_exterior", "random_wording")
    for name in ("episodes", "cameras", "columns", "outcomes", "rate_hz", *switches):
        if given[name] if name in switches else given[name] is not None:
            raise OptionError(f"{name} cannot be given beside a recipe.", "Choose what is mixed in the recipe itself.")


def _open(recipe: Recipe, name: str) -> Dataset:
    own = recipe.sources[name]
    try:
        return locate(own.path, own.revision, base=recipe.folder)
    except DatasetError as error:
        raw = "\nIf it is a raw source, convert the recipe first, and give the folder that this makes."
        remedy = error.remedy + raw * error.problem.endswith(f"has no {INFO}.")
        raise DatasetError(f"Source {name}: {error.problem}", remedy) from error


def _described(recipe: Recipe, name: str, dataset: Dataset) -> Dataset:
    own = recipe.sources[name]
    try:
        return described(dataset, recipe.spec_for(name), _choice(own))
    except (IncompatibleError, OptionError) as error:
        keys = "\nIn a recipe, each option is a key of the source, such as `space: joint` or `spec: robot.yaml`."
        raise type(error)(f"Source {name}: {error.problem}", error.remedy + keys * ("--" in error.remedy)) from error


def _choice(own: RecipeSource) -> SpaceChoice | None:
    return choice_of(own.space, own.actions, own.action_field, own.hand, own.pinch, own.frame)


def _sides(recipe: Recipe) -> dict[str, str | None]:
    return {name: own.side for name, own in recipe.sources.items()}


def _assign_cameras(recipe: Recipe, datasets: Mapping[str, Dataset]) -> dict[str, dict[str, str | None]]:
    """Return each source's camera for each slot. `exterior` is its first exterior camera, `exterior_2` its second."""
    slots = {name: _slots(dataset, recipe.sources[name].cameras) for name, dataset in datasets.items()}
    named = [slot for name in datasets for slot in recipe.sources[name].cameras]
    by_name = _slots_by_name(datasets, slots, recipe.cameras)
    slots |= by_name
    usual = [role for role in ROLES if any(role in own for own in slots.values())]
    usual += [slot for own in by_name.values() for slot in own]
    wanted = list(dict.fromkeys([*usual, *named])) if recipe.cameras is None else recipe.cameras
    for slot in {*wanted, *named}:
        if slot not in wanted or not (recipe.fixed_slots or any(own.get(slot) for own in slots.values())):
            raise DocumentError(
                f"The camera {slot} is filled by no source, or is not among the recipe's cameras.",
                f"The sources can fill: {', '.join(sorted({slot for own in slots.values() for slot in own}))}.",
            )
    for name, dataset in datasets.items():
        cameras = [key.removeprefix(CAMERA_PREFIX) for key in camera_features(dataset)]
        asked = recipe.sources[name].cameras or recipe.cameras == []
        if cameras and not asked and not slots[name].keys() & set(wanted):
            raise DocumentError(
                f"No camera of {name} has a role among: {', '.join(wanted or ROLES)}.",
                f"Say which camera is which, as with `cameras: {_proposed(wanted or ROLES, cameras)}` on that source. "
                f"It has: {', '.join(cameras)}. To mix no video, give the recipe `cameras: []`.",
            )
        empty = [slot for slot in wanted if slot not in slots[name]]
        unplaced = [key for key in _colour_cameras(dataset) if dataset.semantics(key).role not in ROLES]
        spare = [key.removeprefix(CAMERA_PREFIX) for key in unplaced if key not in slots[name].values()]
        if asked and empty and spare:
            logging.getLogger(__name__).warning(
                f"The {empty[0]} image of {name} is black, while it has unused cameras: {', '.join(spare)}. "
                f"In its `cameras`, give {empty[0]} one of them, or null."
            )
    return {name: {CAMERA_PREFIX + slot: own.get(slot) for slot in wanted} for name, own in slots.items()}


def _proposed(slots: Sequence[str], cameras: Sequence[str]) -> str:
    """Return a source's `cameras` that fill as many slots as they can. The names only hint, so the user confirms it."""
    free, chosen = list(cameras), {}
    for fits in (str.__eq__, lambda slot, camera: named_for_the_arm(slot) == named_for_the_arm(camera)):
        for slot in slots:
            if slot not in chosen and (camera := next((each for each in free if fits(slot, each)), None)):
                chosen[slot] = free.pop(free.index(camera))
    pairs = [f"{slot}: {chosen[slot]}" for slot in slots if slot in chosen] or [f"{slots[0]}: {cameras[0]}"]
    return f"{{{', '.join(pairs)}}}"


def _colour_cameras(dataset: Dataset) -> list[str]:
    """Depth fills a slot only where a recipe names it."""
    return [key for key, feature in camera_features(dataset).items() if not has_one_channel(feature)]


def _slots(dataset: Dataset, named: Mapping[str, str | None]) -> dict[str, str | None]:
    chosen = {slot: camera and camera_named(dataset, camera) for slot, camera in named.items()}
    for role in ROLES:
        cameras = [key for key in _colour_cameras(dataset) if dataset.semantics(key).role == role]
        free = [slot for slot in (role, *(f"{role}_{n + 2}" for n in range(len(cameras)))) if slot not in chosen]
        chosen |= dict(zip(free, [key for key in cameras if key not in chosen.values()], strict=False))
    return chosen


def _slots_by_name(
    datasets: Mapping[str, Dataset], slots: Mapping[str, Mapping[str, str | None]], wanted: Sequence[str] | None
) -> dict[str, dict[str, str | None]]:
    """Where no role is known, a camera's name is its slot, if the recipe or the other sources use those names too."""
    own: dict[str, dict[str, str | None]] = {
        name: {key.removeprefix(CAMERA_PREFIX).removeprefix("observation."): key for key in cameras}
        for name, dataset in datasets.items()
        if not slots[name] and (cameras := _colour_cameras(dataset))
    }

    def agree(cameras: set[str]) -> bool:
        if wanted is not None:
            return not cameras.isdisjoint(wanted)
        filled = [{*other} for other in slots.values() if other]
        alike = all(cameras <= other or cameras >= other for other in filled)
        return alike and not any(map(cameras.isdisjoint, own.values()))

    return {name: cameras for name, cameras in own.items() if agree({*cameras})}


def _unwanted_flags(recipe: Recipe, datasets: Mapping[str, Dataset]) -> dict[str, list[str]]:
    """Return those of each source's `without_flags` that it has. A flag that another source has is no mistake."""
    asked = {name: recipe.sources[name].without_flags for name in datasets}
    present = {name: present_flags(dataset) if asked[name] else set() for name, dataset in datasets.items()}
    check_flags([flag for own in asked.values() for flag in own], {flag for own in present.values() for flag in own})
    return {name: [flag for flag in asked[name] if flag in present[name]] for name in datasets}


def _check_actions(
    recipe: Recipe, datasets: Mapping[str, Dataset], embodiments: Mapping[str, Sequence[str]]
) -> list[AcceptedDifference]:
    """Sources that share an action head must pass the compatibility test. States count only if they are padded."""
    mode = recipe.actions
    heads: dict[str, dict[str, Dataset]] = {}
    for name, dataset in datasets.items():
        if mode != "none" and ACTION not in dataset.features:
            raise DocumentError(f"{name} has no action.", "Leave it out, or write `actions: none` in the recipe.")
        for head in [""] if mode == "shared" else embodiments.get(name, ()):
            heads.setdefault(head, {})[name] = dataset if recipe.state == "padded" else without_state(dataset)
    try:
        return [difference for own in heads.values() for difference in _check_head(recipe, own)]
    except IncompatibleError as error:
        if flags := re.search(r"respace .* OUT\d* (--space .*)", error.remedy):
            keys = re.sub(r" ?--([\w-]+)", lambda option: f", {option[1].replace('-', '_')}:", flags[1])[2:]
            error = _advised(error, f"Give each source `{keys}`, which copies nothing.")
        robots = [robot for own in embodiments.values() for robot in own]
        if mode == "shared" and len({*robots}) == len(robots) > 1:
            error = _advised(error, "To let one policy learn each robot's actions, write `actions: per_embodiment`.")
        raise error from None


def _advised(error: IncompatibleError, advice: str) -> IncompatibleError:
    advised = IncompatibleError(error.problem, f"{advice}\n{error.remedy}")
    advised.__notes__ = getattr(error, "__notes__", [])
    return advised


def _check_head(recipe: Recipe, datasets: Mapping[str, Dataset]) -> list[AcceptedDifference]:
    """With sides, each arm is compared with the others on its side, and all must agree in space and rate."""
    sides = _sides(recipe)
    presented = {name: _at_rate(dataset, recipe.rate_hz) for name, dataset in datasets.items()}
    if any(sides[name] for name in datasets):
        arms = [[*on_side(side, presented, sides).values()] for side in SIDES]
        found = [difference for own in arms for difference in require_compatible(own, recipe.accept)]
        common = {"space", "rate"}
        across = require_compatible([*presented.values()], [*recipe.accept, *({*difference_names()} - common)])
        found += [difference for difference in across if difference.name in common]
        return [difference for number, difference in enumerate(found) if difference not in found[:number]]
    # A recipe that accepts the space of a source that states nothing need not also name each claim of a spec that
    # was only recognised or assumed for it.
    stated = [own for name, own in presented.items() if not _states_nothing(recipe.sources[name], own)]
    try:
        if "space" in recipe.accept and len(stated) < len(presented):
            require_compatible(stated, recipe.accept)
            widths = {own.features[ACTION].shape for own in presented.values()}
            named = {"rate", "layout"} if len(widths) > 1 else {"rate"}
            return require_compatible([*presented.values()], [*recipe.accept, *({*difference_names()} - named)])
        return require_compatible([*presented.values()], recipe.accept)
    except IncompatibleError as error:
        if len({*map(is_two_armed, datasets.values())}) > 1:
            placing = "To mix one arm with two, give each one-armed source `side: left` or `side: right`."
            raise _advised(error, placing) from error
        raise


def _states_nothing(own: RecipeSource, dataset: Dataset) -> bool:
    return isinstance(dataset, DescribedDataset) and not (own.spec or _choice(own) or dataset.base.semantics(ACTION))


def _at_rate(dataset: Dataset, rate_hz: float | None) -> Dataset:
    """Return the dataset as the mixture presents it."""
    if rate_hz is None:
        return dataset
    presented = copy.copy(dataset)
    presented.fps = round(rate_hz)
    presented.info = replace(dataset.info, fps=rate_hz)
    presented.features = {
        key: replace(feature, semantics=replace(feature.semantics, rate_hz=feature.semantics.rate_hz and rate_hz))
        for key, feature in dataset.features.items()
    }
    return presented


def _cluster_sizes(datasets: Mapping[str, Dataset]) -> dict[str, Array]:
    """Duplicates are found from the receipts. An episode of a dataset without them counts as unique."""
    from lerobot_port.curation.clusters import cluster_sizes

    known = {name: dataset for name, dataset in datasets.items() if dataset.has_receipt()}
    sizes = dict(zip(known, cluster_sizes(list(known.values())), strict=True)) if known else {}
    return {name: np.ones(len(dataset), np.int64) for name, dataset in datasets.items()} | sizes


def _labelled_runs(plan: LoadPlan, cluster_sizes: Array) -> Runs:
    runs = find_runs(plan, [key for key in (PHASE, INTERVENTION) if key in plan.dataset.features])
    outcomes = episode_outcomes(plan.dataset, runs.episode)
    phases = runs.labels.get(PHASE, np.full(len(outcomes), UNKNOWN, object))
    labels = {
        PHASE: np.where(phases == "", UNKNOWN, phases),
        OUTCOME: np.where(runs.labels.get(INTERVENTION, False), "intervention", outcomes),
        CLUSTER: cluster_sizes[runs.episode],
    }
    return replace(runs, labels=labels)


def _check_phases(recipe: Recipe, runs: Mapping[str, Runs]) -> None:
    found = {phase for own in runs.values() for phase in own.labels[PHASE]}
    if strange := {phase for name in runs for phase in recipe.sources[name].phases} - found - {UNKNOWN}:
        raise DocumentError(
            f"No source has the phase {min(strange)!r}.",
            f"They have: {', '.join(sorted(found))}. Phases come from the annotations of a conversion.",
        )


def _member(recipe: Recipe, name: str, plan: LoadPlan, runs: Runs, source: Dataset) -> Member:
    """Return a member whose probabilities are in proportion to the others', but do not sum to 1 with them."""
    own = recipe.sources[name]
    phases = np.array([own.phases.get(phase, 1) for phase in runs.labels[PHASE]], np.float64)
    weights = phases * [own.outcomes[outcome] for outcome in runs.labels[OUTCOME]] / runs.labels[CLUSTER]
    if not weights.any():
        raise DocumentError(
            f"Every sample of {name} has weight 0.",
            f"Give a weight to one of its outcomes ({', '.join(sorted(set(runs.labels[OUTCOME])))}) and phases.",
        )
    runs, weights = runs.only(weights > 0), weights[weights > 0]
    per = {"equal": float(weights @ runs.count), "hours": plan.dataset.rate_hz, "frames": 1.0}[recipe.balance]
    drawn = replace(plan, episodes=np.unique(runs.episode))
    return Member(name, drawn, runs, own.weight * weights / per, source)
