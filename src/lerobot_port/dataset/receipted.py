"""The part of `Dataset` that reads and adds receipts."""

import os
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from functools import cached_property
from pathlib import Path
from typing import TypeVar

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from lerobot_port import names
from lerobot_port.advice import command
from lerobot_port.dataset.columns import to_numpy
from lerobot_port.dataset.declarations import reading
from lerobot_port.dataset.mistakes import unfit_dataset
from lerobot_port.dataset.receipts import Manifest, QuarantineLine, Registry, TransformReceipt
from lerobot_port.documents import FORMAT, from_json, parse_json, read_json, to_json, validate
from lerobot_port.episode import Array
from lerobot_port.errors import RESTORE, DatasetError, OutputError
from lerobot_port.files import Json, write_json
from lerobot_port.meaning.spec import Spec
from lerobot_port.remote.location import Location

Receipt = TypeVar("Receipt")


class DatasetReceipts(ABC):
    """Asking for a receipt of a dataset that has none raises an error that says how to convert it."""

    # `Dataset` supplies these.
    location: Location
    root: Path
    _download: Callable[[Sequence[str]], None] | None

    @property
    @abstractmethod
    def lengths(self) -> Array: ...

    def has_receipt(self, name: str = "dataset_manifest") -> bool:
        return self.receipt_path(name).is_file()

    def receipt_path(self, name: str) -> Path:
        return self.root / names.receipt(name)

    def receipt(self, name: str) -> Json:
        """Return a receipt as it is stored."""
        if not self.has_receipt():
            raise unfit_dataset(self.location)
        document = read_json(path := self.receipt_path(name), RESTORE)
        if not isinstance(document, dict) or document.get("format") != FORMAT:
            validate(document, name, str(path))
        return dict(document)

    def parsed_receipt(self, name: str, kind: type[Receipt]) -> Receipt:
        return from_json(self.receipt(name), kind, str(self.receipt_path(name)))

    @property
    def takes_receipts(self) -> bool:
        return bool(self.location.local) and not self._download and os.access(self.root / "receipts", os.W_OK)

    def require_writable(self) -> None:
        if self.has_receipt() and not self.takes_receipts:
            copy = command("select", self.location, "COPY", "--episodes", f"0-{len(self.lengths) - 1}")
            raise OutputError(f"{self} is read-only, so no receipt can be stored in it.", f"Use a copy: {copy}.")

    def add_receipt(self, name: str, receipt: object) -> Path:
        """Store the result of a later check. It is no part of the dataset's identity."""
        validate(document := to_json(receipt), name, name)
        self.require_writable()
        write_json(self.receipt_path(name), document)
        return self.receipt_path(name)

    @cached_property
    def manifest(self) -> Manifest:
        return self.parsed_receipt("dataset_manifest", Manifest)

    @cached_property
    def transform(self) -> TransformReceipt:
        return self.parsed_receipt("transform_receipt", TransformReceipt)

    @cached_property
    def registry(self) -> Registry:
        return self.parsed_receipt("schema_registry", Registry)

    @cached_property
    def specs(self) -> list[Spec]:
        """The specs that it was converted with; a merged dataset may have several."""
        return list(map(Spec, self.registry.specs))

    @cached_property
    def provenance(self) -> pa.Table:
        """The columns of receipts/episodes.parquet that are not the engine's own. Row n is episode n."""
        _ = self.manifest  # This raises if there are no receipts.
        with reading(path := self.root / names.PROVENANCE), pq.ParquetFile(path) as file:
            table = file.read([key for key in file.schema_arrow.names if not key.startswith("engine.")])
            if not np.array_equal(to_numpy(table["length"]), self.lengths):
                raise DatasetError(
                    f"The receipts of {self} describe other episodes than it holds.",
                    "Restore the dataset from a good copy, or move its receipts/ folder away to use it as a plain one.",
                )
            return table

    @cached_property
    def quarantined(self) -> list[QuarantineLine]:
        with reading(path := self.root / names.QUARANTINE):
            lines = path.read_bytes().splitlines()
        return [from_json(parse_json(line, str(path), RESTORE), QuarantineLine, str(path)) for line in lines]
