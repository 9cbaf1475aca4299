"""Kills, crashes, reruns and repairs. The measure of each is an unbroken run, byte for byte."""

import errno
import multiprocessing
import os
import random
import signal
import sys
import time
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

import psutil
import pytest

import lerobot_port
from lerobot_port.episode import Pixels
from lerobot_port.errors import DatasetError, OutputError, RunError
from lerobot_port.remote.location import Location
from tests.support.inspected import Dataset
from tests.support.stock import content
from tests.support.toy import ToySource, convert_toy, toy_episode, toy_source

FORK = multiprocessing.get_context("fork")
CAMERAS = ("front", "wrist")
FILE_SECONDS = 8  # the first unit's files are moved, and the others' are packed
LENGTHS = (9, 11, 4, 5, 3, 4, 6, 5, 2, 3)


@dataclass(frozen=True, kw_only=True)
class Watched(ToySource):
    before: object = None  # called with each episode's number, in the worker

    def read(self, shard, fields, cameras):
        for record, episode in zip(shard.records, super().read(shard, fields, cameras), strict=True):
            if self.before:
                self.before(record.address)
            yield episode


def source(broken=None, **changes):
    episodes = [toy_episode(n, length, sum(LENGTHS[:n]), CAMERAS) for n, length in enumerate(LENGTHS)]
    episodes[5].cameras["wrist"] = Pixels(0 * episodes[5].cameras["wrist"].array)
    if broken is not None:
        episodes[broken] = replace(episodes[broken], length=0, sha256="damaged")
    return toy_source(episodes, cameras=CAMERAS, kind=Watched, per_shard=2, **changes)


def run(out, given=None, **options):
    return convert_toy(given or source(), out, FILE_SECONDS, **options)


@pytest.fixture(scope="module")
def unbroken(tmp_path_factory):
    return content(run(tmp_path_factory.mktemp("unbroken") / "out").root)


def logging_to(log):
    def before(number):
        with log.open("a") as file:
            print(number, file=file)

    log.write_text("")
    return before


def logged(log):
    return sorted(map(int, log.read_text().split()))


def run_until(out, moment):
    """Kill the run and its workers just before their `moment`th change to the disk, or once it is "ready".

    Returns the changes counted.
    """
    changes = FORK.Value("i", 0)

    def count(event, arguments):
        if event in ("os.rename", "os.remove", "os.rmdir", "os.mkdir", "os.link"):
            with changes.get_lock():
                changes.value += 1
                if changes.value == moment or (moment == "ready" and (out / ".lerobot-port/run/ready").exists()):
                    os.killpg(0, signal.SIGKILL)

    def main():
        os.setsid()
        sys.addaudithook(count)
        run(out, workers=2)

    process = FORK.Process(target=main)
    process.start()
    process.join()
    return changes.get_obj().value, process.exitcode


@pytest.mark.parametrize("repairing", [False, True])
def test_a_run_killed_at_20_seeded_moments_resumes_to_the_same_bytes(tmp_path, unbroken, repairing):
    def prepared(name):
        return run(tmp_path / name, source(broken=6)).root if repairing else tmp_path / name

    total, status = run_until(prepared("counted"), -1)
    assert status == 0
    rng, log, states = random.Random(4), tmp_path / "log", set()
    for moment in [*(rng.randrange(n * total // 21, (n + 1) * total // 21) + 1 for n in range(20)), "ready"]:
        out = prepared(str(moment))
        assert run_until(out, moment)[1] == -signal.SIGKILL
        work = out / ".lerobot-port" / "run"
        states |= {path.name for path in work.glob("*")}
        done = len(list(work.glob("parts/" + "?" * 20)))
        if (out / "meta" / "info.json").exists():
            lerobot_port.verify(out, workers=1)  # what looks like a dataset is a whole one
        else:
            with pytest.raises(DatasetError):
                Dataset(out)
        run(out, source(before=logging_to(log)))
        assert content(out) == unbroken
        assert len(logged(log)) <= (2 if repairing else 10) - 2 * done
        assert sorted(path.name for path in out.iterdir()) == ["README.md", "data", "meta", "receipts", "videos"]
    assert states >= {"parts", "staging", "ready"}


@pytest.mark.parametrize("workers", [2, 5])
def test_the_bytes_do_not_depend_on_the_workers(tmp_path, unbroken, workers):
    assert content(run(tmp_path / "out", workers=workers).root) == unbroken


def test_ranks_share_the_units_and_finalize_waits_for_all(tmp_path, unbroken):
    out, log = tmp_path / "out", tmp_path / "log"
    watched = source(before=logging_to(log))
    for rank in (2, 0):
        assert not lerobot_port.convert(watched, out, rank=rank, world_size=3)["finished"]
    with pytest.raises(RunError, match="2 of 5 units"):
        run(out, watched, finalize=True)
    lerobot_port.convert(watched, out, rank=1, world_size=3)
    assert content(run(out, watched, finalize=True).root) == unbroken
    assert logged(log) == list(range(10))


def test_rerunning_a_finished_conversion_reads_and_writes_nothing(tmp_path):
    out, log = run(tmp_path / "out").root, tmp_path / "log"
    times = {path: path.stat().st_mtime_ns for path in out.rglob("*")}
    run(out, source(before=logging_to(log)))
    assert logged(log) == []
    assert {path: path.stat().st_mtime_ns for path in out.rglob("*")} == times


def test_a_repaired_shard_redoes_only_its_own_unit(tmp_path, unbroken):
    out, log = tmp_path / "out", tmp_path / "log"
    assert len(run(out, source(broken=6)).quarantine_json()) == 1
    (out / "notes.txt").write_text("mine")
    repaired = run(out, source(before=logging_to(log)))
    assert (logged(log), repaired.quarantine_json(), content(out)) == ([6, 7], [], unbroken)
    assert (out / "notes.txt").read_text() == "mine"


def test_a_finished_dataset_is_not_replaced_by_another_or_a_smaller_source(tmp_path, unbroken):
    out = run(tmp_path / "out").root
    with pytest.raises(OutputError, match="location differs"):
        run(out, source(location=Location.parse("/elsewhere/toy")))
    with pytest.raises(OutputError, match="no longer has"):
        run(out, replace(source(), episodes=source().episodes[:7]))
    assert content(out) == unbroken


def test_changed_options_are_explained(tmp_path):
    lerobot_port.convert(source(), tmp_path / "unfinished", rank=0, world_size=2)
    for out in (tmp_path / "unfinished", run(tmp_path / "finished").root):
        with pytest.raises(OutputError, match="--resize was None and is now 32x32"):
            run(out, resize="32x32")


@contextmanager
def stalled(out, **options):
    """A run in another process, whose worker has reached episode 4 and stays there."""
    reached = FORK.Event()

    def stall(number):
        if number == 4:
            reached.set()
            time.sleep(600)

    def main():
        try:
            lerobot_port.convert(source(before=stall), out, workers=1, **options)
        except KeyboardInterrupt:
            sys.exit(130)

    process = FORK.Process(target=main)
    process.start()
    try:
        assert reached.wait(120)
        yield process, psutil.Process(process.pid).children()
    finally:
        process.kill()
        process.join()


def test_a_second_live_run_is_refused_but_another_rank_is_not(tmp_path, unbroken):
    out = tmp_path / "out"
    with stalled(out, rank=0, world_size=2):
        for options in ({}, {"rank": 0, "world_size": 2}):
            with pytest.raises(OutputError, match="Another lerobot-port"):
                lerobot_port.convert(source(), out, **options)
        assert lerobot_port.convert(source(), out, rank=1, world_size=2)["units_converted"] == 2
    assert content(run(out).root) == unbroken


@pytest.mark.parametrize(("sent", "status"), [(signal.SIGINT, 130), (signal.SIGKILL, -signal.SIGKILL)])
def test_stopping_the_run_stops_its_workers(tmp_path, unbroken, sent, status):
    with stalled(tmp_path / "out") as (process, workers):
        os.kill(process.pid, sent)
        process.join(120)
        assert (process.exitcode, len(workers)) == (status, 1)
        for _ in range(1200):
            if not workers[0].is_running() or workers[0].status() == psutil.STATUS_ZOMBIE:
                break
            time.sleep(0.1)
        else:
            pytest.fail("the worker outlived the run")
    assert content(run(tmp_path / "out").root) == unbroken


def dying(sent, marks=None):
    """Ends the worker at episode 7: always, or with `marks` only the first time."""

    def before(number):
        if number == 7 and not (marks and marks.exists()):
            if marks:
                marks.touch()
            signal.signal(signal.SIGSEGV, signal.SIG_DFL)
            os.kill(os.getpid(), sent)

    return source(before=before)


@pytest.mark.parametrize("sent", [signal.SIGSEGV, signal.SIGKILL])
def test_a_worker_that_dies_once_costs_nothing(tmp_path, unbroken, sent):
    assert content(run(tmp_path / "out", dying(sent, tmp_path / "died")).root) == unbroken
    assert (tmp_path / "died").exists()


def test_an_episode_that_always_crashes_is_quarantined(tmp_path):
    dataset = run(tmp_path / "out", dying(signal.SIGSEGV))
    assert [(line["reason"], line["source_id"]) for line in dataset.quarantine_json()] == [
        ("decoder_crash", "shard-3#1")
    ]
    assert content(dataset.root) == content(run(tmp_path / "without", source(broken=7)).root)


def test_an_episode_that_never_ends_is_quarantined(tmp_path):
    def spin(number):
        for _ in range(3 * (number == 7)):  # the hour is cut short, if its clock is running
            signal.setitimer(signal.ITIMER_VIRTUAL, min(signal.getitimer(signal.ITIMER_VIRTUAL)[0], 0.001))
            sum(range(10**7))

    assert [line["reason"] for line in run(tmp_path / "out", source(before=spin)).quarantine_json()] == [
        "decoder_crash"
    ]


def test_a_worker_that_is_always_killed_fails_the_run_and_blames_no_episode(tmp_path, unbroken):
    with pytest.raises(RunError, match=r"(?s)SIGKILL.*--workers"):
        run(tmp_path / "out", dying(signal.SIGKILL))
    assert content(run(tmp_path / "out").root) == unbroken


@pytest.mark.parametrize("name", ["part.json", "stats.json"])
def test_a_full_disk_is_explained_and_the_run_resumes(tmp_path, unbroken, monkeypatch, name):
    write_text = Path.write_text

    def full(path, *arguments, **options):
        if name in path.name:
            raise OSError(errno.ENOSPC, "No space left on device")
        return write_text(path, *arguments, **options)

    with monkeypatch.context() as patched, pytest.raises(OutputError, match="is full"):
        patched.setattr(Path, "write_text", full)
        run(tmp_path / "out")
    assert content(run(tmp_path / "out").root) == unbroken
