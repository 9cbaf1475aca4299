"""A dataset as converting or respacing it would give it, computed from its own files where they lie."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, replace
from functools import cached_property
from math import prod

import numpy as np

from lerobot_port import names
from lerobot_port.dataset.listing import Listing
from lerobot_port.dataset.reader import Block, Dataset
from lerobot_port.dataset.recognition import (
    camera_features,
    column_fields,
    marks_validity,
    padded_rows,
    signatures,
    spec_of,
)
from lerobot_port.dataset.records import read_records
from lerobot_port.dataset.runs import run_steps
from lerobot_port.episode import Array, Columns, Field
from lerobot_port.errors import BadEpisode, IncompatibleError, OptionError
from lerobot_port.files import PathLike, json_sha256
from lerobot_port.meaning.catalogue import corrected, get_spec
from lerobot_port.meaning.rights import Rights, source_rights, strictest
from lerobot_port.meaning.spec import UNKNOWN
from lerobot_port.meaning.user_spec import amend_spec, spec_file, with_rights_of
from lerobot_port.meaning.vectors import Feature
from lerobot_port.spaces.choice import SpaceChoice
from lerobot_port.spaces.mapping import ActionMapping, map_rows, plan_mapping

_MAPPED = (names.ACTION, names.STATE, names.VALID_ACTION)


def described(dataset: Dataset, spec: PathLike | None = None, choice: SpaceChoice | None = None) -> Dataset:
    """Return the dataset under `spec`, which is a user's file or a catalogue id, and in the space of `choice`.

    With neither, a plain dataset gets its recognised or assumed spec, and one with receipts comes back as it is.
    """
    base = dataset.base if isinstance(dataset, DescribedDataset) else dataset
    if not spec and not choice and (dataset.has_receipt() or base is not dataset):
        return dataset
    if base.has_receipt():
        if len(base.specs) > 1:
            raise IncompatibleError(
                f"{base} joins sources of different specs.", "Use each of the datasets that were merged on its own."
            )
        found, fields = corrected(base.specs[0]), base.transform.fields
        choice = choice or SpaceChoice.recorded(base.transform.choice or {})
    else:
        found, fields = spec_of(base), column_fields(base)
    if path := spec_file(spec):
        found = amend_spec(found, path)
    elif spec:
        found = with_rights_of(found, get_spec(str(spec)) if base.has_receipt() else spec_of(base, str(spec)))
    return DescribedDataset(base, plan_mapping(found, fields, choice or SpaceChoice()), fields, restated=bool(spec))


class DescribedDataset(Dataset):
    """Its action, state, validity, semantics, camera roles and rate are the mapping's. The rest is as in `base`.

    An episode that a conversion would quarantine reads as zeros with no valid action, and `faults` says why.
    """

    def __init__(self, base: Dataset, mapping: ActionMapping, fields: Mapping[str, Field], restated: bool) -> None:
        spec = mapping.spec
        if not spec.rate_hz.known:
            raise OptionError(f"No fixed rate is known for {spec.id}.", "State `rate_hz` in a spec file.")
        vars(self).update({name: value for name, value in vars(base).items() if name != "rights"})
        self.base, self.mapping, self.fields, self.spec = base, mapping, fields, spec
        self.specs, self.fps, self.cameras = [spec], spec.fps, base.cameras
        self._plain = not base.has_receipt()
        self._success = next((each.success for each in signatures(spec) if each.success in base.features), None)
        self.features = self._features(restated)
        declared = {key: base.info.document["features"].get(key) for key in self.features}
        changed = {key: own.to_json() for key, own in self.features.items() if own != base.info.features.get(key)}
        document = base.info.document | {"features": declared | changed}
        robot = spec.id if spec.embodiment == UNKNOWN else spec.embodiment
        self.info = replace(base.info, robot_type=robot, features=self.features, document=document)
        self.variant = json_sha256([spec.document, asdict(mapping.choice), [*self.features]])  # It keys the caches.

    def _features(self, restated: bool) -> dict[str, Feature]:
        base, mapping = self.base, self.mapping
        private = {key for each in signatures(self.spec) for key in each.private}
        features = {key: self._vector(key, restated) for key in mapping.features}
        features |= {names.VALID_ACTION: Feature("bool")} if names.ACTION in features else {}
        features |= {key: own for key, own in base.features.items() if key not in (*_MAPPED, *private)}
        features |= {names.OUTCOME: Feature("int64")} if self._plain and self._success else {}
        cameras = {names.camera_key(name): camera for name, camera in self.spec.cameras.items()}
        for key, own in camera_features(base).items():
            camera = cameras.get(names.camera_key(key.removeprefix(names.CAMERA_PREFIX)))
            if self._plain and camera and camera.channel_order.value == "bgr":
                raise IncompatibleError(
                    f"The colours of {key} must be swapped, which only a conversion does.",
                    f"Convert {base} with this spec, and use the result.",
                )
            role = camera.role.value if camera and camera.role.known else own.semantics.role or UNKNOWN
            features[key] = replace(own, semantics=replace(own.semantics, role=role))
        return features

    def _vector(self, key: str, restated: bool) -> Feature:
        """A vector that is the dataset's own column keeps that column's names, and what it said it meant."""
        mapped = self.mapping.features[key]
        if not self._is_own_column(key):
            return mapped
        own = self.base.features[key]
        kept = own if self._plain and own.semantics and not restated else mapped
        return replace(mapped, names=own.names or mapped.names, semantics=kept.semantics)

    def _is_own_column(self, key: str) -> bool:
        mapping, own = self.mapping, self.base.features.get(key)
        return bool(own and mapping.choice == SpaceChoice() and mapping.reads_whole_column(key, prod(own.shape)))

    @property
    def as_stored(self) -> bool:
        """Whether the action and state are the dataset's own columns, value for value."""
        return all(map(self._is_own_column, self.mapping.features))

    @property
    def rate_hz(self) -> float:
        return float(self.spec.rate_hz.value)

    @cached_property
    def listing(self) -> Listing:
        return self.base.listing

    @cached_property
    def id(self) -> str:
        return self.base.id

    @cached_property
    def rights(self) -> Rights:
        """A spec that recognises a port brings that release's restrictions, and none of its permissions."""
        ported = source_rights(self.spec, None)
        return strictest([self.base.rights, ported]) if self._plain and ported.restricted else self.base.rights

    def block(self, number: int, keys: Sequence[str], around: Array | None = None) -> Block:
        return self._computed(number, keys, around)[0]

    def faults(self, number: int) -> dict[int, str]:
        """Return why the mapping fails, for each episode of one table on which it does."""
        return self._computed(number, [*self.mapping.features])[1]

    def _computed(self, number: int, keys: Sequence[str], around: Array | None = None) -> tuple[Block, dict[int, str]]:
        mapped = [key for key in _MAPPED if key in keys and key in self.features]
        success = self._success if self._plain and names.OUTCOME in keys else None
        wanted = [success if success and key == names.OUTCOME else key for key in keys if key not in mapped]
        block = self.base.block(number, [*wanted, *(self._inputs if mapped else ())], around)
        columns = dict(block.columns)
        faults: dict[int, str] = {}
        if mapped:
            shapes = {key: self.features[key] for key in mapped}
            columns |= {key: np.zeros((block.lengths.sum(), *own.shape), own.dtype) for key, own in shapes.items()}
            for episode, rows in block.episode_rows():
                try:
                    vectors = self._mapped(episode, {key: block.columns[key][rows] for key in self._inputs})
                except BadEpisode as error:
                    faults[episode] = error.detail
                    continue
                for key in mapped:
                    columns[key][rows] = vectors[key].reshape(len(vectors[key]), -1)
            columns |= {key: columns[key][:, 0] for key, own in shapes.items() if own.shape == (1,)}
        if success:
            codes = names.OUTCOME_CODES
            columns[names.OUTCOME] = np.where(columns[success][block.stops - 1], codes["success"], codes["failure"])
        if "timestamp" in keys:
            columns["timestamp"] = (run_steps(block.lengths) / self.fps).astype(np.float32)
        return Block(block.episodes, block.lengths, {key: columns[key] for key in keys}), faults

    def _column(self, field: str) -> str:
        return field if self._plain else self.fields[field].stored_as(field)

    @cached_property
    def _inputs(self) -> list[str]:
        """The stored columns that the mapping reads. Padding is told from the default action, whichever is taken."""
        default = self.spec.default_action
        used = {*self.mapping.fields, *(part.field for part in (default.parts if default else ()))} & self.fields.keys()
        groups = [names.validity_column(group) for name in used if (group := self.fields[name].optional)]
        marked = self._plain and marks_validity(self.base, names.VALID_ACTION)
        return sorted({*map(self._column, used), *groups, *([names.VALID_ACTION] if marked else ())})

    @cached_property
    def _invalid_rows(self) -> list[Sequence[int]]:
        return [record.invalid_rows for record in read_records(self.root / names.PROVENANCE)]

    def _mapped(self, episode: int, stored: Columns) -> dict[str, Array]:
        fields = {
            name: stored[self._column(name)]
            for name, field in self.fields.items()
            if self._column(name) in stored
            and (not field.optional or stored[names.validity_column(field.optional)].all())
        }
        if not self._plain:
            return map_rows(self.mapping, fields, self._invalid_rows[episode])
        invalid = ~stored[names.VALID_ACTION] if names.VALID_ACTION in stored else padded_rows(self.spec, fields)
        return map_rows(self.mapping, fields, [] if invalid is None else np.flatnonzero(invalid).tolist())
