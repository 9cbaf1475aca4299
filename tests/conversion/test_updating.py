"""Reruns over a finished dataset whose source, or whose own files, have changed."""

import multiprocessing
import shutil

import pyarrow.parquet as pq
import pytest

import lerobot_port
from lerobot_port import PortError
from tests.support.raw import egodex_episode, video
from tests.support.rlds import FEATURES, custom_rlds, episode
from tests.support.stock import content
from tests.support.toy import toy_episode, toy_source


def ids(out):
    return pq.read_table(out / "receipts/episodes.parquet")["source_id"].to_pylist()


def every_file(out):
    return {path: path.read_bytes() for path in out.rglob("*") if path.is_file()}


def zero(path, count=300):
    data = path.read_bytes()
    path.write_bytes(data[: -count - 20] + bytes(count) + data[-20:])


@pytest.fixture
def task(tmp_path):
    for number in range(5):
        egodex_episode(tmp_path / "source/part1/pour", number)
    return tmp_path / "source/part1/pour"


def convert(task, **options):
    out = task.parents[2] / "out"
    lerobot_port.convert(task.parents[1], out, workers=1, **options)
    return out


def remove(task, *names):
    for path in (path for name in names for path in task.glob(name)):
        path.unlink()


@pytest.mark.parametrize(
    ("change", "options", "lost"),
    [
        (lambda task: (remove(task, "1.*"), egodex_episode(task, 7)), {}, [1]),
        (lambda task: remove(task, "1.*", "3.*"), {"limit": 100}, [1, 3]),
        (lambda task: remove(task, "2.mp4"), {}, [2]),
        (lambda task: (task / "4.mp4").write_bytes(video(3)), {}, [4]),
        (lambda task: egodex_episode(task.with_name("fold"), 0), {"limit": 5}, [4]),
    ],
    ids=["swapped", "removed under a limit", "video deleted", "video cut", "pushed past the limit"],
)
def test_a_rerun_that_would_lose_episodes_names_them_and_changes_nothing(task, change, options, lost):
    out = convert(task, **options)
    before, held = every_file(out), ids(out)
    change(task)
    with pytest.raises(PortError, match="--prune") as refusal:
        convert(task, **options)
    assert [number for number, name in enumerate(held) if name in refusal.value.problem] == lost
    assert every_file(out) == before

    convert(task, prune=True, **options)
    assert [number for number, name in enumerate(held) if name not in ids(out)] == lost
    lerobot_port.verify(out, task.parents[1], workers=1)


def test_a_shard_that_is_rewritten_with_another_episode_in_one_place_is_refused(tmp_path):
    source, out = tmp_path / "source", tmp_path / "out"

    def write(*numbers):
        shutil.rmtree(source, ignore_errors=True)
        custom_rlds(source, FEATURES, *map(episode, numbers))

    write(0, 1, 2)
    lerobot_port.convert(source, out, fps=5, workers=1)
    write(0, 9, 2)
    with pytest.raises(PortError, match=r"would lose them: [^,]*#1\."):
        lerobot_port.convert(source, out, fps=5, workers=1)
    write(9, 0, 1, 2)
    assert lerobot_port.convert(source, out, fps=5, workers=1)["kept"] == 4


def test_a_dataset_still_verifies_against_a_source_that_has_grown(task):
    remove(task, "0.*")
    out = convert(task)
    egodex_episode(task, 0, llm_description="Another.")
    assert lerobot_port.verify(out, task.parents[1], workers=1)["replayed"] == 4


@pytest.mark.parametrize("grown", [True, False])
@pytest.mark.parametrize("pattern", ["videos/*/*/*.mp4", "data/*/*.parquet"])
def test_a_damaged_file_never_gets_a_new_hash_and_can_be_repaired(task, tmp_path, pattern, grown):
    out = convert(task)
    zero(next(out.glob(pattern)))
    if grown:
        egodex_episode(task.with_name("wipe"), 0)
    with pytest.raises(PortError, match=r"(?s)was altered.*--repair"):
        convert(task)
    with pytest.raises(PortError, match="was altered"):
        lerobot_port.verify(out, workers=1)

    convert(task, repair=True)
    lerobot_port.convert(task.parents[1], tmp_path / "fresh", workers=1)
    assert content(out) == content(tmp_path / "fresh")


def test_a_repair_loses_no_episode_that_the_source_cannot_give_again(task):
    out = convert(task)
    zero(next(out.glob("videos/*/*/*.mp4")))
    remove(task, "2.mp4")
    with pytest.raises(PortError, match=r"would lose them: [^,]*pour/2"):
        convert(task, repair=True)


@pytest.mark.parametrize("name", ["*.mp4", "rows.parquet", "records.msgpack", "part.json"])
def test_a_part_that_was_damaged_while_the_run_was_stopped_is_made_again(task, tmp_path, name):
    out = convert(task, rank=0, world_size=1)
    zero(next(out.glob(f".lerobot-port/run/parts/*/{name}")), 100)
    lerobot_port.convert(task.parents[1], tmp_path / "fresh", workers=1)
    assert content(convert(task)) == content(tmp_path / "fresh")


def test_of_two_ranks_that_start_together_with_other_settings_one_is_refused(tmp_path):
    """Each stops as it begins its first unit, until the other has got that far or has been refused."""
    fork = multiprocessing.get_context("fork")
    source, together = toy_source([toy_episode(number, 4) for number in range(6)]), fork.Barrier(2)

    def main(rank, actions):
        from lerobot_port.conversion import convert as module

        def wait(*arguments, bar=module.progress_bar):
            together.wait(120)
            return bar(*arguments)

        module.progress_bar = wait
        try:
            lerobot_port.convert(source, tmp_path / "out", space="eef", actions=actions, rank=rank, world_size=2)
        except PortError as error:
            (tmp_path / f"refused-{rank}").write_text(str(error))
            together.wait(120)

    ranks = [fork.Process(target=main, args=each) for each in enumerate(("achieved", "commanded"))]
    for step in (fork.Process.start, fork.Process.join):
        list(map(step, ranks))
    (refusal,) = tmp_path.glob("refused-*")
    assert "--actions was" in refusal.read_text()
    assert [rank.exitcode for rank in ranks] == [0, 0]
