import json
from dataclasses import replace

import numpy as np
import pytest

import lerobot_port
from lerobot_port.episode import Images, Origin, Outcome, Pixels, Rejected
from lerobot_port.errors import BadEpisode, DatasetError, OptionError, OutputError, Reason, RunError
from lerobot_port.remote.location import Location
from lerobot_port.source import Field
from lerobot_port.video import decode
from lerobot_port.video.streams import read_frames
from tests.support.inspected import Dataset
from tests.support.stock import content, counters, stock
from tests.support.toy import FIELDS, convert_toy, toy_dataset, toy_episode, toy_source, toy_spec

BOTH = ("front", "wrist")


def good(count, length=6, **changes):
    return [toy_episode(number, length, length * number, **changes) for number in range(count)]


def column(dataset, key):
    return np.concatenate([columns[key] for _, columns in dataset.file_columns([key])])


def damaged_episodes():
    """By the reason that each must get. Their pictures, numbers and task are like no good episode's."""

    def episode(number, length=6, **columns):
        base = toy_episode(number, length, 9000, BOTH, jpeg=True, instruction="never to be seen")
        return replace(base, columns={name: rows + 500 for name, rows in base.columns.items()} | columns)

    def with_picture(number, change):
        base = episode(number)
        files = list(base.cameras["wrist"].files)
        files[3] = change(files[3])
        return replace(base, cameras=base.cameras | {"wrist": Images(files)})

    other_size = toy_episode(0, 1, size=(32, 32), jpeg=True).cameras["front"].files[0]
    return [
        ("bad_image", with_picture(100, lambda file: b"not a picture")),
        ("bad_image", with_picture(101, lambda file: file[: len(file) - 150])),
        ("bad_image", with_picture(102, lambda file: b"")),
        ("wrong_shape", with_picture(103, lambda file: other_size)),
        ("not_finite", episode(104, pose=np.full((6, 7), np.nan, np.float32))),
        ("wrong_shape", episode(105, pose=np.zeros((6, 5), np.float32))),
        ("unequal_lengths", episode(106, pose=np.zeros((5, 7), np.float32))),
        ("empty", episode(107, length=0)),
        ("bad_checksum", Rejected(Origin("toy-0-108", "toy", 108), BadEpisode(Reason.BAD_CHECKSUM, "CRC"))),
    ]


def test_bad_episodes_are_named_and_leave_no_trace(tmp_path):
    clean, bad = good(10, cameras=BOTH, jpeg=True), damaged_episodes()
    mixed = [each for pair in zip(clean, (episode for _, episode in bad), strict=False) for each in pair] + clean[9:]
    with_bad = convert_toy(toy_source(mixed, cameras=BOTH), tmp_path / "mixed")
    without = convert_toy(toy_source(clean, cameras=BOTH), tmp_path / "clean")

    assert content(with_bad.root) == content(without.root)
    assert counters(stock(with_bad.root)) == list(range(60))
    listed = [(line["reason"], line["source_id"]) for line in with_bad.quarantine_json()]
    assert listed == [(reason, episode.origin.id) for reason, episode in bad]
    counts = with_bad.manifest_json["counts"]
    assert (counts["read"], counts["kept"], counts["quarantined"]) == (19, 10, 9)
    assert without.quarantine_json() == []
    lerobot_port.verify(with_bad.root)


def test_a_run_that_quarantines_over_half_fails_but_keeps_its_work(tmp_path):
    source = toy_source([*good(1, cameras=BOTH), *(episode for _, episode in damaged_episodes()[:2])], cameras=BOTH)
    with pytest.raises(RunError, match=r"(?s)2 of 3 episodes.*--max-quarantined"):
        convert_toy(source, tmp_path / "out")
    with pytest.raises(DatasetError, match="unfinished"):
        Dataset(tmp_path / "out")
    summary = lerobot_port.convert(source, tmp_path / "out", max_quarantined=1)
    assert (summary["kept"], summary["units_converted"]) == (1, 0)


def test_a_run_that_keeps_nothing_fails(tmp_path):
    with pytest.raises(RunError, match="1 of 1"):
        convert_toy(toy_source([toy_episode(0, 0)]), tmp_path / "a", max_quarantined=1)
    with pytest.raises(OptionError, match="--outcome all"):
        convert_toy(toy_source(good(2, outcome=Outcome.FAILURE)), tmp_path / "b")
    assert not (tmp_path / "b").exists()


@pytest.mark.parametrize(
    ("option", "kept"),
    [({}, ["success", "unknown"]), ({"outcome": "all"}, list(Outcome)), ({"outcome": "failure"}, ["failure"])],
)
def test_failures_are_filtered_by_default_and_counted(tmp_path, option, kept):
    episodes = [toy_episode(number, 1, outcome=outcome) for number, outcome in enumerate(Outcome)]
    dataset = convert_toy(toy_source(episodes), tmp_path / "out", **option)
    assert list(column(dataset, "outcome")) == [dataset.semantics_json("outcome")["codes"][name] for name in kept]
    assert dataset.provenance["outcome"].to_pylist() == kept
    assert dataset.manifest_json["counts"]["filtered"] == 3 - len(kept)


def test_limit_takes_the_first_episodes_and_each_resolves_to_its_source(tmp_path):
    dataset = convert_toy(toy_source(good(9, first_step=1)), tmp_path / "out", limit=4)
    places = dataset.provenance.select(["source_file", "source_record", "first_step"]).to_pylist()
    assert places == [{"source_file": "toy", "source_record": number, "first_step": 1} for number in range(4)]


def test_quirks_are_kept_and_flagged(tmp_path):
    episodes = good(30, length=8)
    episodes[1] = replace(episodes[1], instruction=" ")
    episodes[2] = replace(episodes[2], instruction=["reach"] * 3 + ["grasp"] * 5)
    episodes[3].columns["pose"][0, 6] = 1.02
    episodes[4].columns["pose"][0, 0] = 50
    dataset = convert_toy(toy_source(episodes, per_shard=30), tmp_path / "out")
    flags = [[], ["blank_instruction"], ["instruction_changes"], ["gripper_out_of_range"], ["outlier"], []]
    assert dataset.provenance["flags"].to_pylist()[:6] == flags
    assert [dataset.tasks[index] for index in column(dataset, "task_index")[16:24]] == episodes[2].instruction


def test_a_camera_that_is_always_black_is_left_out_and_a_patchy_one_is_marked(tmp_path):
    cameras = ("front", "image_1", "spare")
    episodes, black = good(4, cameras=cameras), np.zeros((6, 48, 64, 3), np.uint8)
    for episode in episodes:
        episode.cameras["spare"] = Pixels(black)
    episodes[0].cameras["image_1"] = Pixels(black)
    del episodes[2].cameras["image_1"]
    late = episodes[3].cameras["image_1"].array.copy()
    late[:2] = 0
    episodes[3].cameras["image_1"] = Pixels(late)
    dataset = convert_toy(toy_source(episodes, cameras=cameras), tmp_path / "out")

    assert dataset.cameras == ["observation.images.front", "observation.images.image_1"]
    assert "observation.images.spare" in dataset.receipt("transform_receipt")["dropped"]
    assert list(column(dataset, "valid.image_1")[::6]) == [False, True, False, True]
    assert "valid.front" not in dataset.features
    expected = [*[0] * 6, *range(6, 12), *[0] * 8, *range(20, 24)]
    assert counters(stock(dataset.root), camera=dataset.cameras[1]) == expected
    assert read_frames(dataset.clip(dataset.cameras[1], 2), range(6)).max() == 0


def test_bulky_fields_wait_for_fields_and_absent_ones_are_marked(tmp_path):
    fields = FIELDS | {
        "depth/raw": Field("uint16", (2, 3), bulky=True),
        "sure": Field("float32", optional="sure", absent=-1),
    }
    episodes = good(2)
    for episode in episodes:
        episode.columns["depth/raw"] = np.arange(36, dtype=np.uint16).reshape(6, 2, 3) * 1800
    episodes[1].columns["sure"] = np.full(6, 0.5, np.float32)
    plain = convert_toy(toy_source(episodes, fields=fields), tmp_path / "plain")
    assert "source.depth.raw" not in plain.features
    assert "depth/raw" in plain.receipt("transform_receipt")["dropped"]
    assert list(column(plain, "valid.sure")[::6]) == [False, True]
    assert plain.stats["source.sure"]["min"] == [0.5]
    full = convert_toy(toy_source(episodes, fields=fields), tmp_path / "full", fields="Depth")
    np.testing.assert_array_equal(stock(full.root)[5]["source.depth.raw"], np.arange(30, 36) * 1800)
    with pytest.raises(OptionError, match="Choose from"):
        convert_toy(toy_source(episodes, fields=fields), tmp_path / "none", fields="dpeth")


def test_an_unknown_rate_asks_for_fps_and_a_fractional_one_is_kept_in_the_semantics(tmp_path):
    source = toy_source(good(1), spec=toy_spec(rate_hz=None))
    with pytest.raises(OptionError, match="--fps"):
        convert_toy(source, tmp_path / "out")
    dataset = convert_toy(source, tmp_path / "out", fps=12.5)
    assert (dataset.fps, dataset.rate_hz) == (13, 12.5)


def test_each_picture_is_decoded_once_and_no_image_file_is_written(tmp_path, monkeypatch):
    log, conform = tmp_path / "log", decode.FrameReader.conform

    def watched(self, *arguments):
        with log.open("a") as file:
            print(json.dumps(sorted({path.suffix for path in (tmp_path / "out").rglob("*")})), file=file)
        return conform(self, *arguments)

    monkeypatch.setattr(decode.FrameReader, "conform", watched)
    convert_toy(toy_source(good(5, jpeg=True)), tmp_path / "out")
    seen = [json.loads(line) for line in log.read_text().splitlines()]
    assert len(seen) == 30
    assert {suffix for suffixes in seen for suffix in suffixes} <= {
        "",
        ".draft",
        ".json",
        ".mp4",
        ".msgpack",
        ".parquet",
    }


def test_folders_that_are_not_ours_are_left_alone(tmp_path):
    (tmp_path / "thesis").mkdir()
    (tmp_path / "thesis" / "draft.tex").write_text("four years")
    for out in (tmp_path / "thesis", tmp_path / "thesis" / "draft.tex"):
        with pytest.raises(OutputError, match="already exists"):
            toy_dataset(out)
    with pytest.raises(OptionError, match="inside the input"):
        convert_toy(toy_source(good(1), location=Location.parse(tmp_path / "thesis")), tmp_path / "thesis" / "out")
    assert [path.read_text() for path in (tmp_path / "thesis").iterdir()] == ["four years"]


def test_a_relative_path_with_spaces_colons_and_accents_works(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    dataset = toy_dataset("run: café [1]/out put")
    assert lerobot_port.verify(dataset.root)["episodes"] == 4
