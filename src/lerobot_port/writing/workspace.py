"""Checking where output may go, locking its folder, and making the result appear there whole."""

import errno
import fcntl
import filecmp
import json
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import filterfalse
from pathlib import Path

from lerobot_port import names
from lerobot_port.errors import OptionError, OutputError
from lerobot_port.files import PathLike, absolute
from lerobot_port.redaction import is_url
from lerobot_port.resources import default_workers
from lerobot_port.workers import run_tasks

_CLUTTER = (".DS_Store", "lost+found", names.WORK)
_PROTECTED = ("data", "videos", "images", "meta", "scores", "readme.md", names.WORK)
_FILES_FOR_A_WORKER = 1000
CONVERTED = "converted"
"""Beside the folder that `new_folder` yields, this one holds what is converted of inputs without receipts."""


def _contents(out: Path) -> list[Path]:
    return [path for path in out.iterdir() if path.name not in _CLUTTER] if out.is_dir() else []


def require_empty(out: Path) -> None:
    if (os.path.lexists(out) and not out.is_dir()) or _contents(out):
        raise OutputError(
            f"{out} already exists and is not an empty folder.", "Name a new folder; nothing was changed."
        )


def require_outside(out: PathLike, *inputs: PathLike) -> None:
    """Refuse a file or folder to be written that lies in one of `inputs`, or in what any dataset is made of.

    Every command calls this before it writes at a path that the user gave. A dataset is made of its data/, videos/,
    meta/, card and hashed receipts; other files, such as a report, may lie beside those.
    """
    for path in _spellings(absolute(out)):
        for given in filterfalse(is_url, inputs):
            if path.is_relative_to(os.path.realpath(absolute(given))):
                raise OptionError(
                    f"{out} lies inside the input {given}, which is never written to.", "Name a path elsewhere."
                )
        for root in path.parents:
            if _belongs_to_dataset(root, path.relative_to(root)):
                raise OptionError(
                    f"{out} lies among the files of the dataset {root}, and writing there would damage it.",
                    "Name a path outside that dataset; nothing was changed.",
                )


def _spellings(path: Path) -> set[Path]:
    """Return the path with its links followed up to each depth, since a dataset's videos/ may itself be a link."""
    parts = path.parts
    depths = (depth for depth in range(1, len(parts) + 1) if ".." not in parts[depth:])
    return {Path(os.path.realpath(Path(*parts[:depth])), *parts[depth:]) for depth in depths}


def _belongs_to_dataset(root: Path, relative: Path) -> bool:
    first = relative.parts[0].lower()  # Some file systems ignore letter case.
    if first not in (*_PROTECTED, "receipts"):
        return False
    if not ((root / names.INFO).is_file() or (root / names.WORK / "run").is_dir()):
        return False
    if first in _PROTECTED:
        return True
    manifest = names.receipt("dataset_manifest")
    try:
        hashed = [manifest, *json.loads((root / manifest).read_bytes())["files"]]
    except (OSError, ValueError, LookupError, TypeError):  # Without a manifest, every receipt is protected.
        return (root / relative).is_file()
    return relative.as_posix().lower() in hashed


@contextmanager
def locked(out: Path, rank: int | None = None) -> Iterator[Path]:
    """Yield the folder's work area, held against every other run but the other ranks of this one.

    The lock is the kernel's, so it ends with its process however that ends.
    """
    work = out / names.WORK
    made = not out.exists()
    work.mkdir(parents=True, exist_ok=True)
    with (work / "lock").open("a") as file:
        try:
            fcntl.lockf(file, fcntl.LOCK_EX | fcntl.LOCK_NB, 0 if rank is None else 1, rank or 0)
            if not os.fstat(file.fileno()).st_nlink:  # Its holder has just finished and removed it.
                raise BlockingIOError(errno.EAGAIN, "")
        except OSError as error:
            if error.errno not in (errno.EAGAIN, errno.EACCES):
                raise OutputError(
                    f"The file system of {out} cannot lock files: {error.strerror}.",
                    "Write to another one, or have it mounted with locks (on Lustre, `flock`).",
                ) from error
            raise OutputError(
                f"Another lerobot-port is writing to {out} now.", "Wait for it to end, or name another folder."
            ) from error
        try:
            yield work
        except OSError as error:
            if error.errno in (errno.ENOSPC, errno.EDQUOT):
                raise OutputError(
                    f"The disk that holds {out} is full.", "Free some space and rerun the same command; it resumes."
                ) from error
            raise
        finally:
            if rank is None and [path.name for path in work.iterdir()] == ["lock"]:
                (work / "lock").unlink()
                file.close()  # NFS keeps a deleted file in its folder while it is open.
                with suppress(OSError):
                    work.rmdir()
                    if made:
                        out.rmdir()  # This succeeds only if the run wrote nothing.


def discard(folder: Path, workers: int | None = 1) -> None:
    """Delete a folder of the work area so that, if this is interrupted, no half of it is left under its name."""
    trash = folder.with_name("trash")
    shutil.rmtree(trash, ignore_errors=True)
    if folder.exists():
        folder.rename(trash)
        inside = list(trash.glob("*/*")) if workers != 1 else []
        if (shares := min(len(inside) // _FILES_FOR_A_WORKER, workers or default_workers())) > 1:
            list(run_tasks(_delete, [[*map(str, inside[first::shares])] for first in range(shares)], shares))
        shutil.rmtree(trash)


def _delete(paths: list[str]) -> None:
    for path in map(Path, paths):
        (shutil.rmtree if path.is_dir() else os.unlink)(path)


def publish(staging: Path, out: Path) -> None:
    """Move what was staged into place, meta/ last: without it, no loader takes the folder for a dataset."""
    for path in sorted(staging.iterdir(), key=lambda path: path.name == "meta"):
        if path.is_dir() and (out / path.name).is_dir():
            publish(path, out / path.name)
        else:
            path.replace(out / path.name)


@contextmanager
def new_folder(out: PathLike) -> Iterator[Path]:
    """Yield a folder to fill. Its contents appear in `out`, which must be new or empty, if the block succeeds.

    A run that is stopped while it moves them leaves its work area beside a part of them. Its rerun, which must write
    the same bytes, finds that part equal to its own and adds the rest. Nothing in `out` is ever replaced.
    """
    target = absolute(out)
    require_outside(out)
    if not (target / names.WORK).is_dir():
        require_empty(target)
    with locked(target) as work:
        if (work / "run").exists():
            raise OutputError(f"{target} holds an unfinished conversion.", "Name a new folder; nothing was changed.")
        staging, unfinished = work / "staging", work / "unfinished"
        temporary = (staging, work / CONVERTED, work / "hashes")
        for folder in temporary:
            discard(folder)
        staging.mkdir()
        try:
            unfinished.touch()
            yield staging
            present = _contents(target)
            if not all(_same(path, staging / path.name) for path in present):
                raise OutputError(
                    f"{target} already exists, and holds files that this command does not write.",
                    "Name a new folder, or rerun the command that was stopped there; nothing was changed.",
                )
            for path in present:
                (shutil.rmtree if path.is_dir() else os.unlink)(staging / path.name)
            publish(staging, target)
            unfinished.unlink()
        finally:
            for folder in temporary:
                discard(folder)
            if not _contents(target):
                unfinished.unlink(missing_ok=True)


def _same(a: Path, b: Path) -> bool:
    if a.is_dir() and b.is_dir():
        return all(_same(a / name, b / name) for name in {path.name for path in (*_contents(a), *_contents(b))})
    return a.is_file() and b.is_file() and filecmp.cmp(a, b, shallow=False)
