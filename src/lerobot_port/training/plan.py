"""A user's options, checked against one dataset and resolved into rows, columns and cameras."""

import math
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from lerobot_port.dataset.images import DEPTH_UNITS, has_one_channel
from lerobot_port.dataset.reader import Dataset
from lerobot_port.dataset.recognition import camera_features
from lerobot_port.dataset.selection import EpisodeFilter, listed
from lerobot_port.episode import MAX_PIXELS, Array
from lerobot_port.errors import DatasetError, OptionError
from lerobot_port.health.idle import IdleRule as IdleRule
from lerobot_port.health.idle import PauseFinder
from lerobot_port.meaning.spec import UNKNOWN
from lerobot_port.meaning.vectors import Feature
from lerobot_port.names import ACTION, CAMERA_PREFIX, INDEX_COLUMNS, VALID_ACTION, validity_column
from lerobot_port.training.actions import ActionReader
from lerobot_port.training.views import View, Window
from lerobot_port.training.wordings import Wordings
from lerobot_port.video.fitting import ImageFit

TOLERANCE_S = 1e-4
EXTERIOR = CAMERA_PREFIX + "exterior"
_IMAGES = ("video", "image")


@dataclass(frozen=True)
class LoadOptions:
    """The arguments of `load` that say what is read."""

    episodes: EpisodeFilter = field(default_factory=EpisodeFilter)
    delta_timestamps: Mapping[str, Sequence[float]] | None = None
    cameras: Collection[str] | Mapping[str, str | None] | None = None  # A mapping renames; None in it is black.
    columns: Collection[str] | None = None
    valid_only: bool = False
    rate_hz: float | None = None
    image_size: Sequence[int] | None = None
    view: View = field(default_factory=View)
    drop_last: int = 0  # steps at the end of each episode that are no anchors
    depth_output_unit: str = "mm"
    scores: Collection[str] = ()
    image_fit: str | None = None  # Where this or the next is None, a recipe's own is taken.
    holdout: float | None = None
    skip_idle: bool | IdleRule = False
    skip_blank_instructions: bool = False
    random_exterior: bool = False
    random_wording: bool = False


@dataclass(frozen=True)
class LoadedCamera:
    stored: str | None  # the dataset's key
    validity: str | None  # its validity column, if it has one
    size: tuple[int, int]
    masked: bool  # the sample says whether it is live, under the new name
    fit: ImageFit = ImageFit.STRETCH
    others: tuple["LoadedCamera", ...] = ()  # Each sample shows one of these or this one, at random.


@dataclass(frozen=True, eq=False)
class LoadPlan:
    dataset: Dataset
    episodes: Array  # counted from 0
    features: dict[str, Feature]  # the columns that a sample holds
    cameras: dict[str, LoadedCamera]  # by the sample's key
    view: View
    window: Window
    actions: ActionReader | None
    valid_only: bool
    validity: list[str]  # the columns that decide which rows are valid
    stride: int
    depth_output_unit: str
    scores: Sequence[str]
    pauses: PauseFinder | None = None  # Idle rows are no anchors.
    wordings: Wordings | None = None
    skip_blank_instructions: bool = False

    @property
    def read_cameras(self) -> list[LoadedCamera]:
        return _with_others(self.cameras)

    @property
    def is_random(self) -> bool:
        """Whether two draws of one row may differ."""
        return bool(self.wordings and self.wordings.others) or any(each.others for each in self.cameras.values())

    @property
    def videos(self) -> set[str]:
        """The cameras that are read from video, by the dataset's key."""
        return {key for key in self.dataset.cameras if key in (camera.stored for camera in self.read_cameras)}

    @property
    def keys(self) -> list[str]:
        """Every column that is read."""
        images = [each.stored for each in self.read_cameras if each.stored and each.stored not in self.videos]
        actions = self.actions.keys if self.actions else ()
        return list(dict.fromkeys([*self.features, *images, *self.validity, *actions]))

    @cached_property
    def embodiments(self) -> tuple[list[str], Array]:
        """The names of the embodiments, and each episode's index among them. An unknown one is named after its spec."""
        dataset = self.dataset
        if not dataset.has_receipt():
            return [dataset.info.robot_type or UNKNOWN], np.zeros(len(dataset), np.int64)
        named = {spec.id: spec.id if spec.embodiment == UNKNOWN else spec.embodiment for spec in dataset.specs}
        specs = dataset.provenance["spec"].to_pylist()
        found, indices = np.unique([named[spec] for spec in specs], return_inverse=True)
        return found.tolist(), indices


def make_plan(dataset: Dataset, options: LoadOptions) -> LoadPlan:
    if options.depth_output_unit not in DEPTH_UNITS:
        raise OptionError(f"depth_output_unit cannot be {options.depth_output_unit!r}.", "Choose mm or m.")
    episodes = options.episodes.apply(dataset)
    dataset.fetch(episodes[:1])  # A table shows which features there really are.
    cameras = _cameras(dataset, episodes, options)
    stride = stride_of(dataset, options.rate_hz)
    window = options.view.window(list(cameras), stride, dataset.rate_hz)
    features = _columns(dataset, options.columns, window, {camera.stored for camera in _with_others(cameras)})
    offsets = {key: rows for key, rows in window.offsets.items() if key in features or key in cameras}
    for key, seconds in (options.delta_timestamps or {}).items():
        if key in offsets or (key not in features and key not in cameras):
            raise OptionError(
                f"delta_timestamps names {key}, which " + ("the view sets." if key in offsets else "is not loaded."),
                f"Choose from: {', '.join(key for key in [*cameras, *features] if key not in offsets)}.",
            )
        offsets[key] = stride * _steps(key, seconds, dataset.rate_hz / stride, options.rate_hz or dataset.fps)
    window = replace(window, offsets=offsets, ahead=max(window.ahead, options.drop_last * stride))
    actions = ActionReader.of(dataset, window) if ACTION in features else None
    validity = [camera.validity for camera in _with_others(cameras) if camera.validity]
    validity += [VALID_ACTION] if actions and VALID_ACTION in dataset.features else []
    # A view or a lower rate promises real actions; LeRobot's sample does not.
    valid_only = options.valid_only or stride > 1 or type(options.view) is not View
    view, unit, scores = options.view, options.depth_output_unit, listed(options.scores)
    plan = LoadPlan(
        dataset, episodes, features, cameras, view, window, actions, valid_only, validity, stride, unit, scores
    )
    rule = options.skip_idle if isinstance(options.skip_idle, IdleRule) else IdleRule()
    wordings = Wordings(dataset.tasks, {}) if options.skip_blank_instructions else None
    return replace(
        plan,
        pauses=PauseFinder.of(dataset, episodes, rule) if options.skip_idle else None,
        wordings=Wordings.of(dataset, episodes) if options.random_wording else wordings,
        skip_blank_instructions=options.skip_blank_instructions,
    )


def _with_others(cameras: Mapping[str, LoadedCamera]) -> list[LoadedCamera]:
    return [each for camera in cameras.values() for each in (camera, *camera.others)]


def stride_of(dataset: Dataset, rate_hz: float | None) -> int:
    """Frames are never repeated or interpolated, so a rate must divide the dataset's."""
    own = dataset.rate_hz
    if rate_hz is None:
        return 1
    stride = round(own / rate_hz) if 1e-3 < rate_hz < math.inf else 0
    if not math.isclose(stride * rate_hz, own, rel_tol=1e-3):
        rates = ", ".join(f"{own / n:.4g}" for n in range(1, 7))
        raise OptionError(
            f"{dataset} is at {own:g} Hz, of which {rate_hz:g} Hz is no whole step.",
            f"Choose rate_hz from {rates} and so on.",
        )
    return stride


def _steps(key: str, seconds: Sequence[float], rate_hz: float, rounded_hz: float) -> Array:
    """Return each time's step at the nominal rate. A multiple of the rounded rate passes if it names that step."""
    times = np.asarray(seconds, np.float64)
    steps = np.rint(times * rate_hz)
    fits = np.any([np.abs(steps / rate - times) <= TOLERANCE_S for rate in (rate_hz, rounded_hz)], axis=0)
    if times.ndim != 1 or not times.size or not fits.all():
        raise OptionError(
            f"delta_timestamps for {key} is not a list of multiples of 1/{rate_hz:.10g} s.",
            f"Give seconds, such as [step / {rate_hz:.10g} for step in range(8)].",
        )
    return steps.astype(np.int64)


def camera_named(dataset: Dataset, name: str) -> str:
    """A camera may be named by its whole key or by the last part of it."""
    cameras = camera_features(dataset)
    for key in (name, CAMERA_PREFIX + name):
        if key in cameras:
            return key
    known = ", ".join(key.removeprefix(CAMERA_PREFIX) for key in cameras)
    raise OptionError(f"{dataset} has no camera {name!r}.", f"It has: {known or 'none'}.")


def _cameras(dataset: Dataset, episodes: Array, options: LoadOptions) -> dict[str, LoadedCamera]:
    features, renamed = dataset.features, isinstance(options.cameras, Mapping)
    if isinstance(options.cameras, Mapping):
        chosen = dict(options.cameras)
    else:
        # As in LeRobot, an array of pixels is a column, unless it is named as a camera.
        usual = [key for key, feature in features.items() if feature.dtype in _IMAGES]
        names = usual if options.cameras is None else listed(options.cameras)
        chosen = {key: key for key in (camera_named(dataset, name) for name in names)}
    size = options.image_size
    if size is not None and not (np.shape(size) == (2,) and min(size) > 0 and math.prod(size) <= MAX_PIXELS):
        raise OptionError(f"image_size cannot be {size!r}.", "Give a height and a width, such as (224, 224).")
    fit = ImageFit.named(options.image_fit or ImageFit.STRETCH)
    others: list[str] = []
    if options.random_exterior and renamed:
        others = spare_exteriors(dataset, chosen)
    elif options.random_exterior:
        if not (pool := [key for key in _exteriors(dataset) if key in chosen]):
            raise OptionError(
                f"No chosen camera of {dataset} is known to be an exterior one.",
                "Leave random_exterior out, or give a spec that states the cameras' roles.",
            )
        chosen, others = {EXTERIOR: pool[0]} | {key: key for key in chosen if key not in pool}, pool[1:]

    def loaded(stored: str | None, like: str | None) -> LoadedCamera:
        height, width = size if size is not None else features[str(like)].image_size
        validity = validity_column(stored) if stored and validity_column(stored) in features else None
        return LoadedCamera(stored, validity, (int(height), int(width)), renamed, fit)

    cameras = {key: loaded(stored, stored) for key, stored in chosen.items()}
    if others:
        cameras[EXTERIOR] = replace(cameras[EXTERIOR], others=tuple(loaded(key, chosen[EXTERIOR]) for key in others))
    _require_videos(dataset, episodes, [*filter(None, chosen.values()), *others], renamed)
    return cameras


def _exteriors(dataset: Dataset) -> list[str]:
    cameras = camera_features(dataset).items()
    return [key for key, feature in cameras if feature.semantics.role == "exterior" and not has_one_channel(feature)]


def spare_exteriors(dataset: Dataset, slots: Mapping[str, str | None]) -> list[str]:
    """Return the exterior cameras that fill no slot, and so can take turns in the slot `exterior`."""
    return [key for key in _exteriors(dataset) if key not in slots.values()] if slots.get(EXTERIOR) else []


def _require_videos(dataset: Dataset, episodes: Array, cameras: Sequence[str], renamed: bool) -> None:
    """Refuse cameras that have no file at all for these episodes, and say how to do without them."""
    absent = []
    for camera in filter(dataset.cameras.__contains__, cameras):
        dataset.fetch(episodes, camera)
        if not any(dataset.has_file(path) for path in set(map(dataset.files(camera).path, episodes))):
            absent.append(camera)
    if absent:
        others = [camera.removeprefix(CAMERA_PREFIX) for camera in cameras if camera not in absent]
        way = "use a recipe whose `cameras:` leave them out" if renamed else f"pass cameras={others}"
        problem = f"The video of {', '.join(absent)} is missing from {dataset}."
        raise DatasetError(problem, f"Restore the files, or {way}.")


def _columns(
    dataset: Dataset, wanted: Collection[str] | None, window: Window, cameras: Collection[str | None]
) -> dict[str, Feature]:
    stored = {key: own for key, own in dataset.features.items() if own.dtype not in _IMAGES and key not in cameras}
    needs_action = ACTION in window.offsets or (window.embodiment and window.actions)
    keys = [*(stored if wanted is None else listed(wanted)), *INDEX_COLUMNS, *([ACTION] * needs_action)]
    for key in keys:
        if key not in stored:
            raise OptionError(f"{dataset} has no column {key!r}.", f"It has: {', '.join(stored)}.")
    return {key: stored[key] for key in keys if window.actions or key not in (ACTION, VALID_ACTION)}
