"""Writing files whole or not at all, and hashing them."""

import errno
import fcntl
import hashlib
import json
import os
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from lerobot_port.errors import OptionError
from lerobot_port.redaction import is_url

Json = dict[str, Any]
PathLike = str | os.PathLike[str]
_FICLONE = 0x40049409  # Linux's request for a reflink; Python names it from 3.12 on


def absolute(path: PathLike) -> Path:
    """Return a user's path in the form that is safe to hand on: Arrow and FFmpeg take `run: 1/x` for a URL."""
    if is_url(path):
        raise OptionError(f"{path} is a URL, and a local path is needed here.", "Give a path on this machine.")
    return Path(path).expanduser().absolute()


def sync(path: Path) -> None:
    with path.open("rb") as file:
        os.fsync(file.fileno())


def copy_file(source: Path, target: Path) -> None:
    """Make an independent copy. Where the file system has reflinks, it takes no room until either file changes."""
    try:
        with source.open("rb") as original, target.open("wb") as copy:
            fcntl.ioctl(copy, _FICLONE, original.fileno())
    except OSError:
        shutil.copyfile(source, target)


def link_or_copy(source: Path, target: Path) -> None:
    """Give a file a second name, so that a write to one changes both; where the file system cannot, copy it."""
    try:
        target.hardlink_to(source.resolve())
    except OSError:
        copy_file(source, target)


@contextmanager
def atomic(path: Path) -> Iterator[Path]:
    """Yield a name to write to; it reaches the disk and becomes `path` only if the block succeeds."""
    path = absolute(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{path.name}.{secrets.token_hex(4)}.tmp")
    try:
        yield draft
        sync(draft)
        draft.replace(path)
    except OSError as error:
        if error.errno in (errno.ENOSPC, errno.EDQUOT) or error.filename in (draft, str(draft)):
            error.filename = str(path)  # The user knows no other name.
        raise
    finally:
        with suppress(OSError):  # On a read-only disk, even an absent file cannot be removed.
            draft.unlink()


def write_text(path: Path, text: str) -> None:
    with atomic(path) as draft:
        draft.write_text(text, encoding="utf-8")


def write_json(path: Path, value: object) -> None:
    write_text(path, json.dumps(value, indent=2, allow_nan=False) + "\n")


def file_sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def json_sha256(value: object) -> str:
    """Return a hash of a JSON value that ignores the order of keys."""
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()
