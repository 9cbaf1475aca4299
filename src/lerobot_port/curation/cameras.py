"""Which cameras a command keeps of its inputs, under which names, and whether the inputs' cameras are alike."""

import shlex
import sys
from collections import Counter, defaultdict
from collections.abc import Collection, Mapping, Sequence

from lerobot_port import names
from lerobot_port.conversion.options import as_names, named_camera, parse_renames
from lerobot_port.curation.inputs import Input
from lerobot_port.dataset.compatibility import AcceptedDifference
from lerobot_port.errors import IncompatibleError, OptionError
from lerobot_port.meaning.spec import MIXED, UNKNOWN
from lerobot_port.meaning.vectors import Feature
from lerobot_port.video.codecs import ENCODERS

DIFFERENCE = "cameras"
"""What `--accept` calls a difference in cameras."""

_DEPTH_SCALE = ("video.depth_min", "video.depth_max", "video.shift", "video.use_log", "depth_unit")

Kept = Mapping[str, str]
"""For one dataset, the new key of each camera that is kept, by its present key."""


def _short(key: str) -> str:
    return key.removeprefix(names.CAMERA_PREFIX)


def _listed(keys: Collection[str]) -> str:
    return ", ".join(map(_short, keys)) or "no camera"


def _matches(name: str, keys: Collection[str]) -> list[str]:
    """Return the keys that a user means by a whole key, by a camera's name, or else by the last part of a key."""
    wanted = named_camera(name)
    exact = [key for key in keys if named_camera(key) == wanted]
    return exact or [key for key in keys if key.endswith(f".{_short(wanted)}")]


def find_cameras(name: str, inputs: Sequence[Input]) -> list[str]:
    present = list(dict.fromkeys(key for each in inputs for key in each.cameras))
    if not (found := _matches(name, present)):
        raise OptionError(f"No dataset has the camera {_short(name)!r}.", f"They have: {_listed(present)}.")
    return found


def choose_cameras(
    inputs: Sequence[Input],
    cameras: str | Sequence[str] | None,
    renames: Mapping[str, str] | Sequence[str] | None = None,
) -> Sequence[Kept]:
    """Apply `--rename-camera`, and then `--cameras`, which takes a camera's new name or its old one."""
    present = list(dict.fromkeys(key for each in inputs for key in each.cameras))
    new: dict[str, str] = {}
    for old, name in parse_renames(renames or {}).items():
        keys = find_cameras(old, inputs)
        # A camera that is given another input's name for it gets that very key, whatever its prefix.
        others = _matches(name, [key for key in present if key not in keys])
        fitting = [key for key in others if named_camera(key) == name or not key.startswith(names.CAMERA_PREFIX)]
        new |= dict.fromkeys(keys, fitting[0] if len(fitting) == 1 else name)
    asked = as_names(cameras)
    wanted = [] if [name.lower() for name in asked] == ["none"] else asked
    renamed = {new.get(key, key) for key in present}
    found = (_matches(name, renamed) or [new[key] for key in find_cameras(name, inputs)] for name in wanted)
    chosen = {key for keys in found for key in keys} if asked else renamed
    columns = {key for each in inputs for key in each.dataset.features} - {
        *map(names.validity_column, present),
        *present,
    }
    for key in new.values():
        if names.validity_column(key) in columns or _short(key) in columns:
            raise OptionError(f"{_short(key)!r} names a column already.", "Give the camera another name.")
    kept = [{key: new.get(key, key) for key in each.cameras if new.get(key, key) in chosen} for each in inputs]
    for each, own in zip(inputs, kept, strict=True):
        if len({key.lower() for key in own.values()}) < len(own):  # Each names a folder.
            raise OptionError(
                f"Two cameras of {each.dataset} would get one name; it has {_listed(each.cameras)}.",
                "Give each a name of its own with --rename-camera.",
            )
    return kept


def _features(inputs: Sequence[Input], kept: Sequence[Kept]) -> list[dict[str, Feature]]:
    return [{new: each.cameras[old] for old, new in own.items()} for each, own in zip(inputs, kept, strict=True)]


def _codec(feature: Feature) -> str:
    return str((feature.info or {}).get("video.codec"))


def common_codecs(inputs: Sequence[Input], kept: Sequence[Kept]) -> dict[str, str]:
    """Return the codec that plain inputs must encode to, for each camera whose streams could not be joined."""
    frames: dict[str, Counter[str]] = defaultdict(Counter)
    for each, own in zip(inputs, kept, strict=True):
        for old, key in own.items():
            copied = int(each.dataset.lengths.sum()) if each.plan and each.plan.copies(each.names[old]) else 0
            # Frames of ours may have been encoded once already, so their codec stays. Else that of most frames does.
            frames[key][_codec(each.cameras[old])] += copied if each.plan else sys.maxsize
    commonest = {key: counts.most_common(1)[0][0] for key, counts in frames.items() if len(counts) > 1}
    return {key: codec for key, codec in commonest.items() if codec in ENCODERS}


def _form(feature: Feature) -> str:
    height, width = feature.image_size
    scale = [f"{key}={value}" for key in _DEPTH_SCALE if (value := (feature.info or {}).get(key)) is not None]
    depth = ["depth", *scale] if feature.is_depth else []
    return " ".join([f"{width}x{height}", _codec(feature), *depth])


def _role(feature: Feature) -> str | None:
    return None if feature.semantics.role in (UNKNOWN, MIXED) else feature.semantics.role


def _orientation(feature: Feature) -> str | None:
    return feature.semantics.others.get("orientation")


def _described(key: str, feature: Feature) -> str:
    said = ", ".join(filter(None, (_role(feature), _orientation(feature))))
    return f"{_short(key)} ({said})" if said else _short(key)


def _alike(features: Sequence[Feature]) -> bool:
    seen_alike = len({*map(_role, features)} - {None}) <= 1 and len({*map(_orientation, features)}) == 1
    return seen_alike and len({*map(_form, features)}) == 1


def _shared(features: Sequence[Mapping[str, Feature]]) -> list[str]:
    """Return the cameras which all the inputs have alike."""
    everywhere = [key for key in features[0] if all(key in own for own in features)]
    return [key for key in everywhere if _alike([own[key] for own in features])]


def _drop_option(features: Sequence[Mapping[str, Feature]]) -> str:
    return f"--cameras {shlex.quote(','.join(map(_short, _shared(features))) or 'none')}"


def require_one_video_form(inputs: Sequence[Input], kept: Sequence[Kept]) -> None:
    """Streams are copied, so they cannot be given another rate, size or codec."""
    if len({each.fps for each in inputs}) > 1:
        rates = ", ".join(f"{each.dataset} has {each.fps}" for each in inputs)
        raise IncompatibleError(f"One dataset has one fps, but {rates}.", "Mix them by a recipe with a common rate.")
    features = _features(inputs, kept)
    for key in dict.fromkeys(key for own in features for key in own):
        if len(forms := sorted({_form(own[key]) for own in features if key in own})) > 1:
            raise IncompatibleError(
                f"{key} is not stored alike in all the datasets ({', '.join(forms)}).",
                f"Leave it out with `{_drop_option(features)}`, mix the datasets by a recipe, or convert them again "
                f"with --resize {forms[0].split()[0]} --video h264.",
            )


def require_same_cameras(inputs: Sequence[Input], kept: Sequence[Kept], accepted: bool) -> list[AcceptedDifference]:
    """Raise if the inputs differ in their cameras' names or roles, unless that is accepted. Return the differences."""
    features, datasets = _features(inputs, kept), [each.dataset for each in inputs]
    if set().union(*features) == set(_shared(features)):
        return []
    described = [", ".join(_described(key, own[key]) for key in sorted(own)) or "no camera" for own in features]
    kinds = dict(zip(described, datasets, strict=True))
    others = [(text, dataset) for text, dataset in kinds.items() if text != described[0]]
    if accepted:
        return [AcceptedDifference.between(datasets[0], d, DIFFERENCE, described[0], b) for b, d in others]
    lines = [f"\n  - {dataset} has {text}" for text, dataset in [(described[0], datasets[0]), *others[:11]]]
    fewer = "only the cameras that all share" if _shared(features) else "no video"
    remedies = [
        f"To keep {fewer}, give `{_drop_option(features)}`.",
        f"To keep them all, with black frames where a dataset lacks one, give `--accept {DIFFERENCE}`.",
    ]
    if renames := _suggested_renames(features, kept):
        remedies.insert(0, f"If they are the same cameras under other names, give `{renames}`.")
    raise IncompatibleError(f"The datasets' {DIFFERENCE} differ:{''.join(lines)}", "\n".join(remedies))


def _suggested_renames(features: Sequence[Mapping[str, Feature]], kept: Sequence[Kept]) -> str:
    """Return options that give every input the first one's camera names, if that would leave no difference."""
    first, new = features[0], dict[str, str]()
    for own in features[1:]:
        free = [key for key in first if key not in own]
        for key in (key for key in own if key not in first):
            if match := next((other for other in free if _alike([own[key], first[other]])), None):
                new.setdefault(key, match)
                free.remove(match)
    for own in features:
        if sorted(new.get(key, key) for key in own) != sorted(first):
            return ""
        if not all(_alike([feature, first[new.get(key, key)]]) for key, feature in own.items()):
            return ""
    pairs = {old: new[key] for own in kept for old, key in own.items() if key in new}
    return " ".join(f"--rename-camera {shlex.quote(f'{_short(old)}={_short(key)}')}" for old, key in pairs.items())
