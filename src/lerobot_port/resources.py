"""How much of this machine the process may use. A container or a SLURM job sees every core, but gets only some."""

import math
import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

WORKER_BYTES = 512 << 20
"""The memory that is allowed for each worker, and for the process that starts them."""
_MEMBERSHIP, _CGROUPS = Path("/proc/self/cgroup"), Path("/sys/fs/cgroup")


def available_cores() -> int:
    """Return the cores that this process may run on, or fewer if its cgroup has a CPU quota."""
    limits = [len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1]
    for group in _groups("cpu"):
        match _numbers(group / "cpu.max") or _numbers(group / "cpu.cfs_quota_us", group / "cpu.cfs_period_us"):
            case [quota, period] if quota > 0 and period > 0:
                limits.append(math.ceil(quota / period))
    return min(limits)


def default_workers() -> int:
    """Return one worker for each core, or as many as fit in the cgroup's memory."""
    files = (
        group / name for group in _groups("memory") for name in ("memory.max", "memory.high", "memory.limit_in_bytes")
    )
    return max(1, min([available_cores(), *(limit // WORKER_BYTES - 1 for file in files for limit in _numbers(file))]))


def _groups(controller: str) -> Iterator[Path]:
    """Yield the folders of this process's cgroup and of those above it, in both versions. Each one's limit holds."""
    with suppress(OSError, ValueError):
        for line in _MEMBERSHIP.read_text().splitlines():
            _, controllers, name = line.split(":", 2)
            if not controllers or controller in controllers.split(","):
                own = Path(name.lstrip("/"))
                yield from (_CGROUPS / (controllers and controller) / level for level in (own, *own.parents))


def _numbers(*files: Path) -> list[int]:
    """Return nothing if a file is absent, or says `max`."""
    try:
        return [int(word) for file in files for word in file.read_text().split()]
    except (OSError, ValueError):
        return []
