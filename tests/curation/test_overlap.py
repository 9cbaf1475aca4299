import json
import os
import shlex
import shutil
import sys
from dataclasses import replace

import numpy as np
import pytest
from click.testing import CliRunner

import lerobot_port
from lerobot_port.cli import commands
from lerobot_port.curation.clusters import cluster_sizes
from lerobot_port.documents import validate
from lerobot_port.episode import Images, Origin, Pixels
from lerobot_port.errors import DatasetError, OutputError
from tests.support.copies import attempt, resized
from tests.support.inspected import Dataset
from tests.support.toy import convert_toy, image_files, toy_dataset, toy_episode, toy_source

REPORT = "split_overlap_report"


def run(*arguments):
    return CliRunner().invoke(commands, ["overlap", *map(str, arguments), "--workers", "1"])


def filmed(number, **changes):
    return replace(toy_episode(number, 40), cameras={"front": Pixels(attempt(number)[1])}, **changes)


def rereleased(episode):
    """Trimmed, resized, stored as JPEG and renamed."""
    return replace(
        episode,
        origin=Origin(f"other-{episode.origin.record}", "other"),
        sha256=episode.sha256[::-1],
        length=28,
        columns={name: rows[7:35] for name, rows in episode.columns.items()},
        cameras={"front": Images(image_files(resized(episode.cameras["front"].array[7:35], 32, 32), quality=50))},
    )


@pytest.fixture(scope="module")
def made(tmp_path_factory):
    root = tmp_path_factory.mktemp("overlap")
    convert_toy(toy_source([filmed(n) for n in range(6)], size=(64, 64)), root / "train")
    convert_toy(toy_source([filmed(n, instruction="Task 1. ") for n in range(6, 9)], size=(64, 64)), root / "val")
    convert_toy(toy_source([rereleased(filmed(n)) for n in (9, 4, 1)], size=(32, 32)), root / "release", space="eef")
    return root


@pytest.fixture
def root(made, tmp_path, monkeypatch):
    shutil.copytree(made, tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)
    return tmp_path


def stored(folder):
    report = json.loads((folder / "receipts" / f"{REPORT}.json").read_text())
    validate(report, REPORT, REPORT)
    return report


def test_another_release_in_another_space_is_a_leak(root):
    result = run("train", "release", "--json")
    report = json.loads(result.stdout)
    assert (result.exit_code, report["status"], report["shared_clusters"]) == (1, "fail", 2)
    assert [(cluster["a"], cluster["b"]) for cluster in report["clusters"]] == [([1], [2]), ([4], [1])]
    assert stored(root / "train") == stored(root / "release") == report | {"earlier": []}
    assert str(root) not in result.stdout


def test_other_attempts_in_the_same_scene_are_only_weaker_overlap(root):
    result = run("train", "val")
    report = stored(root / "val")
    assert (result.exit_code, report["status"], report["shared_clusters"]) == (0, "pass", 0)
    assert report["weaker"]["scenes"]["episodes"] == [6, 3]
    assert report["weaker"]["instructions"]["episodes"] == [3, 3]
    assert report["weaker"]["paraphrases"]["status"] == "not exercised"


def test_cluster_sizes_count_across_datasets(root):
    sizes = cluster_sizes([Dataset("train"), Dataset("release")])
    assert [own.tolist() for own in sizes] == [[1, 2, 1, 1, 2, 1], [1, 2, 2]]


def test_a_later_report_keeps_the_verdicts_that_it_replaces(root):
    for other in ("val", "release", "mistyped", "val"):
        run("train", other)
    assert [(old["name"], old["status"]) for old in stored(root / "train")["earlier"]] == [("release", "fail")]


def test_a_dataset_without_receipts_is_fingerprinted_and_not_written_to(root):
    shutil.rmtree(root / "release/receipts")
    report = lerobot_port.overlap("train", "release", workers=1)
    assert (report["shared_clusters"], report["datasets"][1]["fingerprints"]) == (2, "computed")
    assert not (root / "release/receipts").exists()


@pytest.mark.parametrize("storage", ["video", "image"])
def test_a_dataset_that_lerobot_recorded_is_recognised_by_pictures_or_by_any_column(root, storage):
    from lerobot.datasets.lerobot_dataset import LeRobotDataset

    features = {
        "observation.images.top": {"dtype": storage, "shape": (96, 96, 3), "names": ["height", "width", "channels"]},
        "observation.state": {"dtype": "float32", "shape": (2,), "names": None},
        "observation.pose": {"dtype": "float32", "shape": (7,), "names": None},
    }
    recorder = LeRobotDataset.create("local/stock", 10, root=root / "stock", features=features)
    # A new attempt, the film of episode 3, and a few steps of the motion of episode 5.
    for film, motion, steps in ((20, 20, range(9)), (3, 21, range(40)), (22, 5, range(10, 30))):
        frames, poses = resized(attempt(film)[1], 96, 96), filmed(motion).columns["pose"]
        for step in steps:
            values = (frames[step], 1000 * poses[step, :2], poses[step])
            recorder.add_frame(dict(zip(features, values, strict=True)) | {"task": "move"})
        recorder.save_episode()
    recorder.finalize()
    assert lerobot_port.overlap("train", "stock", workers=1)["clusters"] == [
        {"a": [3], "b": [1], "evidence": ["pictures"]},
        {"a": [5], "b": [2], "evidence": ["trajectory"]},
    ]


def test_a_v21_dataset_is_compared_by_its_pictures_alone(root):
    lerobot_port.export("train", "old", format="v2.1", workers=1)
    shutil.rmtree(root / "old/data")
    report = lerobot_port.overlap("old", "train", workers=1)
    assert [(cluster["a"], cluster["b"], cluster["evidence"]) for cluster in report["clusters"]] == [
        ([n], [n], ["pictures"]) for n in range(6)
    ]


@pytest.mark.parametrize(
    ("removed", "status"),
    [(["val"], "missing"), (["val/data", "val/videos"], "missing"), (["val/videos"], "not measured")],
)
def test_without_all_the_data_overlap_is_possible(root, removed, status):
    for folder in ("val/receipts", *removed):
        shutil.rmtree(root / folder)
    result = run("train", "val")
    assert result.exit_code == 3
    assert "Overlap is possible" in result.output
    assert (stored(root / "train")["status"], stored(root / "train")["shared_clusters"]) == (status, None)


def test_a_state_cannot_be_compared_with_a_video(root):
    convert_toy(toy_source([toy_episode(0, 40, cameras=())], cameras=()), root / "blind")
    still = {"pose": np.zeros((40, 7), np.float32), "command": np.zeros((40, 7), np.float32)}
    convert_toy(toy_source([filmed(1, columns=still)], size=(64, 64)), root / "film")
    assert lerobot_port.overlap("blind", "film")["status"] == "missing"


def test_stored_fingerprints_need_no_data(root):
    for folder in ("release/data", "release/videos"):
        shutil.rmtree(root / folder)
    assert lerobot_port.overlap("train", "release")["shared_clusters"] == 2


def test_the_report_can_go_elsewhere(root):
    assert run("train", "val", "--out", "reports").exit_code == 0
    assert json.loads((root / f"reports/{REPORT}.json").read_text())["status"] == "pass"
    assert not list(root.glob(f"*/receipts/{REPORT}.json"))


@pytest.mark.parametrize("out", ["train/meta", "val/data/chunk-000", "release/videos"])
def test_the_report_never_goes_among_a_datasets_files(root, out):
    result = run("train", "val", "--out", out)
    assert result.exit_code and "would damage it" in result.output
    lerobot_port.verify(out.partition("/")[0])


def test_real_attempts_in_one_simulated_scene_are_no_leak(samples, tmp_path):
    folder = samples / "libero-lookalikes"
    assert lerobot_port.overlap(folder / "a", folder / "b", out=tmp_path, workers=1)["status"] == "pass"
    assert lerobot_port.overlap(folder / "a", folder / "a", out=tmp_path, workers=1)["shared_clusters"] == 3


def test_a_damaged_table_is_named(root):
    shutil.rmtree(root / "val/receipts")
    (root / "val/data/chunk-000/file-000.parquet").write_bytes(b"version https://git-lfs")
    with pytest.raises(DatasetError, match=r"file-000\.parquet"):
        lerobot_port.overlap("train", "val", workers=1)


def test_paraphrases_are_found_by_the_text_model(tmp_path):
    meanings = {"lift the cup": [1, 0, 0], "pick up the mug": [5, 1, 0], "wipe": [0, 1, 0], "open the door": [0, 0, 1]}
    toy_dataset(tmp_path / "a", tasks=["Lift the cup", "wipe", "wipe", "wipe"])
    toy_dataset(tmp_path / "b", tasks=["pick up the mug", "open the door"], seed=1)
    report = lerobot_port.overlap(
        tmp_path / "a", tmp_path / "b", text_model=lambda texts: np.array([meanings[text] for text in texts])
    )
    assert (report["status"], report["weaker"]["instructions"]["status"]) == ("pass", "pass")
    assert report["weaker"]["paraphrases"]["episodes"] == [1, 2]
    assert report["weaker"]["paraphrases"]["examples"] == [["lift the cup", "pick up the mug", round(5 / 26**0.5, 3)]]


def test_a_text_model_without_its_library_names_the_extra(root, monkeypatch):
    monkeypatch.setitem(sys.modules, "sentence_transformers", None)
    assert '".[text]"' in run("train", "val", "--text-model", "any").output


def test_the_real_bridge_sample_leaks_from_train_to_val(samples, tmp_path):
    lerobot_port.convert(samples / "bridge-rlds", tmp_path / "train", workers=1)
    lerobot_port.convert(samples / "bridge-rlds", tmp_path / "val", split="val", space="eef-delta-unscaled", workers=1)
    result = run(tmp_path / "train", tmp_path / "val", "--json")
    assert result.exit_code == 1
    train, val = (dict(Dataset(tmp_path / name).episode_columns(["source.action"])) for name in ("train", "val"))
    same = [([a], [b]) for a in train for b in val if (train[a]["source.action"] == val[b]["source.action"]).all()]
    assert len(same) == 25
    assert [(each["a"], each["b"]) for each in json.loads(result.stdout)["clusters"]] == same


def test_a_read_only_dataset_is_compared_and_its_promotion_says_how_to_copy_it(tmp_path, monkeypatch):
    ours, shared = (toy_dataset(tmp_path / name, lengths=[20, 20], seed=seed) for seed, name in enumerate(["a", "b c"]))
    # Permissions do not bind root, as whom CI runs.
    monkeypatch.setattr(os, "access", lambda path, mode: mode != os.W_OK or path != shared.root / "receipts")
    assert lerobot_port.overlap(ours.root, shared.root)["status"] == "pass"
    assert (ours.has_receipt(REPORT), shared.has_receipt(REPORT)) == (True, False)
    assert "read-only" in lerobot_port.audit(shared.root)["not_checked"][0]
    assert not shared.has_receipt("action_representation_card")
    with pytest.raises(OutputError, match="read-only") as refusal:
        lerobot_port.promote(shared.root)
    monkeypatch.chdir(tmp_path)
    assert CliRunner().invoke(commands, shlex.split(refusal.value.remedy.split("`")[1])[1:]).exit_code == 0
    assert lerobot_port.audit("COPY")["action_representation_card"]["status"] == "pass"
