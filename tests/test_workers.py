"""How many workers start, and what they need of the user's script."""

import os
import subprocess
import sys

import pytest

from lerobot_port import resources
from tests.support.raw import bridge_episode

GB = 1 << 30


@pytest.mark.parametrize(
    ("membership", "files", "cores", "workers"),
    [
        ("0::/", {"cpu.max": "400000 100000", "memory.max": "max"}, 4, 4),
        ("0::/", {"cpu.max": "max 100000", "memory.max": 2 * GB}, 128, 3),
        ("0::/job/step", {"job/cpu.max": "150000 100000", "job/step/cpu.max": "max 100000"}, 2, 2),
        ("0::/job/step", {"job/memory.high": GB // 4}, 128, 1),
        ("3:cpu,cpuacct:/docker/ab", {"cpu/cpu.cfs_quota_us": 50000, "cpu/cpu.cfs_period_us": 100000}, 1, 1),
        ("4:memory:/slurm/job\n1:cpu:/", {"memory/slurm/job/memory.limit_in_bytes": 4 * GB}, 128, 7),
        ("1:cpu:/", {"cpu/cpu.cfs_quota_us": -1, "cpu/cpu.cfs_period_us": 100000}, 128, 128),
        ("4:memory:/", {"memory/memory.limit_in_bytes": 9223372036854771712}, 128, 128),
        ("", {}, 128, 128),
    ],
)
def test_workers_follow_the_limits_of_a_cgroup(tmp_path, monkeypatch, membership, files, cores, workers):
    for name, value in {"membership": membership, **files}.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(f"{value}\n")
    monkeypatch.setattr(resources, "_MEMBERSHIP", tmp_path / "membership")
    monkeypatch.setattr(resources, "_CGROUPS", tmp_path)
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: range(128), raising=False)
    assert (resources.available_cores(), resources.default_workers()) == (cores, workers)


UNGUARDED = """
import dataclasses, multiprocessing, sys
import lerobot_port
from lerobot_port import workers

workers._CONTEXT = multiprocessing.get_context(sys.argv[1])

@dataclasses.dataclass
class Own:
    number: int

def double(own):
    workers.advance()
    return Own(2 * own.number)

steps = []
print(list(workers.run_tasks(double, [Own(2)], 1, steps.append)) == [(Own(2), Own(4))], steps)
if sys.argv[1] == "spawn":
    print(lerobot_port.convert("source", "out", workers=1)["kept"])
"""


@pytest.mark.parametrize("method", ["spawn", "forkserver"])
def test_a_script_needs_no_main_guard(tmp_path, method):
    bridge_episode(tmp_path / "source")
    (tmp_path / "script.py").write_text(UNGUARDED)
    printed = subprocess.check_output([sys.executable, "script.py", method], cwd=tmp_path, text=True)
    assert printed.splitlines() == ["True [1]", "1"][: 1 + (method == "spawn")]
