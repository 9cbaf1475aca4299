"""The list of units that the first rank makes for all, so that a job array lists its source once.

Finalize lists the source itself, so a list that has become outdated cannot leave anything out of the dataset.
"""

import fcntl
import io
import pickle
import shutil
import sys
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import is_dataclass
from pathlib import Path
from typing import Any

from lerobot_port import names
from lerobot_port.conversion.units import Unit
from lerobot_port.files import atomic
from lerobot_port.source import Source

_FOLDER = f"{names.WORK}/units"
_RECORD_MODULES = ("lerobot_port.converters.", "lerobot_port.source", "lerobot_port.remote.location", Unit.__module__)


class _Writer(pickle.Pickler):
    """A URL's login and signature stay off the disk. Each rank puts in its own."""

    secrets: Sequence[str]

    def persistent_id(self, value: object) -> int | None:
        return self.secrets.index(value) if isinstance(value, str) and value and value in self.secrets else None


class _Reader(pickle.Unpickler):
    """It builds only paths and a converter's plain records, so the file cannot make it run code."""

    source: Source

    def persistent_load(self, number: int) -> str:
        return _secrets(self.source)[number]

    def find_class(self, module: str, name: str) -> Any:
        kind = getattr(sys.modules.get(module), name, None)
        if isinstance(kind, type):
            is_record = (is_dataclass(kind) and not hasattr(kind, "__post_init__")) or issubclass(kind, tuple)
            is_ours = kind.__module__.startswith(_RECORD_MODULES) or kind.__module__ == type(self.source).__module__
            if (is_record and is_ours) or issubclass(kind, Path):
                return kind
        raise pickle.UnpicklingError(name)


def _secrets(source: Source) -> tuple[str, str]:
    return source.location.host, source.location.query


def shared_units(out: Path, source: Source, key: str, make: Callable[[], list[Unit]]) -> list[Unit]:
    """Return the units that are stored under `key`, or else make and store them while the other ranks wait."""
    path = out / _FOLDER / key
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.with_suffix(".lock").open("a") as lock:
        with suppress(OSError):  # A file system without locks is refused when the run begins.
            fcntl.lockf(lock, fcntl.LOCK_EX)
        try:
            (reader := _Reader(io.BytesIO(path.read_bytes()))).source = source
        except FileNotFoundError:
            units = make()
            with suppress(FileNotFoundError), atomic(path) as draft, draft.open("wb") as file:
                (writer := _Writer(file)).secrets = _secrets(source)
                writer.dump(units)
            return units
    with suppress(Exception):  # The file is damaged, or the converter's addresses are not plain records.
        return list(reader.load())
    return make()


def forget_units(out: Path) -> None:
    """Make the next rank list the source again."""
    shutil.rmtree(out / _FOLDER, ignore_errors=True)
