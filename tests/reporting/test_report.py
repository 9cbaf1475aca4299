import base64
import io
import json
import shutil

import av
import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from click.testing import CliRunner

import lerobot_port
from lerobot_port import names
from lerobot_port.cli import commands
from lerobot_port.dataset import reader
from lerobot_port.errors import DatasetError, OptionError, OutputError
from lerobot_port.health.findings import Health
from lerobot_port.reporting.distributions import Histogram, HistogramBar, sample_rows
from tests.reporting.pages import embedded, page_of, words
from tests.support.inspected import Dataset
from tests.support.rights import toy_under
from tests.support.toy import convert_toy, read_counter, toy_dataset, toy_episode, toy_source, toy_spec


@pytest.fixture(scope="module")
def toy(tmp_path_factory):
    return toy_dataset(tmp_path_factory.mktemp("reported") / "toy").root


def plots_of(dataset, tmp_path):
    """The first episode's plots, as the page's script gets them."""
    return embedded(page_of(dataset, tmp_path), "episode-0-0")["plots"]


def test_the_command_writes_beside_the_user_and_leaves_the_dataset_alone(toy, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    before = sorted(toy.rglob("*"))
    for _ in range(2):  # the second replaces the first
        result = CliRunner().invoke(commands, ["report", str(toy), "--episode", "2", "--episode", "0", "--json"])
        assert {"out": "toy.html", "episodes": [2, 0]}.items() <= json.loads(result.stdout).items()
    assert sorted(toy.rglob("*")) == before
    assert str(toy.parent) not in (tmp_path / "toy.html").read_text()


def test_it_overwrites_nothing_else(toy, tmp_path):
    (tmp_path / "thesis.html").write_text("<!doctype html>")
    for out in (tmp_path / "thesis.html", toy / "README.md", toy / "meta" / "report.html"):
        with pytest.raises((OptionError, OutputError)):
            lerobot_port.report(toy, out)
    assert (tmp_path / "thesis.html").read_text() == "<!doctype html>"


@pytest.mark.parametrize("episodes", [[4], [-1], []])
def test_episodes_that_do_not_exist_are_refused(toy, tmp_path, episodes):
    with pytest.raises(OptionError, match="from 0 to 3"):
        lerobot_port.report(toy, tmp_path, episodes=episodes)


def test_receipts_are_not_shown_for_metadata_that_was_edited_since(toy, tmp_path):
    edited = shutil.copytree(toy, tmp_path / "edited")
    (edited / names.INFO).write_text(json.dumps(Dataset(toy).info_json | {"fps": 30}))
    with pytest.raises(DatasetError, match=r"info\.json was altered"):
        lerobot_port.report(edited, tmp_path)


def test_a_source_without_action_or_state_has_a_report(tmp_path):
    dataset = toy_dataset(tmp_path / "toy", lengths=[3], spec=toy_spec(actions=None, states=None))
    assert plots_of(dataset.root, tmp_path) == []


def test_a_delta_is_drawn_against_the_states_change_and_invalid_rows_are_gaps(tmp_path):
    dataset = toy_dataset(tmp_path / "toy", lengths=[6], space="eef-delta", actions="achieved")
    plots = plots_of(dataset.root, tmp_path)
    kinds = [set(plot["series"]) for plot in plots]
    assert kinds == [{"action", "state"}] + [{"action", "change"}] * 3 + [{"action"}] * 3 + [{"state"}] * 6
    expected = np.diff(toy_episode(0, 6).columns["pose"][:, 0])
    for series in plots[1]["series"].values():
        assert series[:-1] == pytest.approx(expected, rel=1e-3) and series[-1] is None


def test_a_dataset_that_lerobot_wrote_opens_too(tmp_path):
    from lerobot.datasets.lerobot_dataset import LeRobotDataset

    vector = {"dtype": "float32", "shape": (2,), "names": ["shoulder", "elbow"]}
    camera = {"dtype": "video", "shape": (64, 64, 3), "names": ["height", "width", "channels"]}
    features = {"action": vector, "observation.state": vector, "observation.images.top": camera}
    stock = LeRobotDataset.create("lab/plain", 10, features, root=tmp_path / "plain")
    for step in range(3):
        values = {"action": np.float32([step, 5]), "observation.state": np.float32([step - 1, 5])}
        stock.add_frame(values | {"observation.images.top": np.full((64, 64, 3), 99, np.uint8), "task": "wave"})
    stock.save_episode()
    stock.finalize()
    assert plots_of(stock.root, tmp_path)[0]["series"] == {"action": [0, 1, 2], "state": [-1, 0, 1]}
    assert "The licence is not established" in (tmp_path / "report.html").read_text()


def test_histograms_leave_out_invalid_actions(tmp_path):
    episode = toy_episode(0, 10, invalid_actions=np.arange(10) >= 7)
    dataset = convert_toy(toy_source([episode]), tmp_path / "toy")
    np.testing.assert_array_equal(sample_rows(dataset, "action", [0])[0], episode.columns["command"][:7])


def test_an_outlier_does_not_flatten_a_histogram():
    histogram = Histogram.of_values(np.append(np.linspace(0, 1, 1000), 1e9), np.arange(1001) // 10)
    assert histogram.high < 2 and sum(bar.count for bar in histogram.bars) == 1001
    assert histogram.bars[-1] == HistogramBar(1, "some:100")
    assert Histogram.of_values(np.full(5, 3e38), np.zeros(5, int)).bars[0].count == 5


def test_95000_episodes_are_all_listed_from_a_few_files_once_their_health_is_known(toy, tmp_path, monkeypatch):
    """The toy's tables repeated: 23,750 data files of its four episodes, each episode with a task of its own."""
    root, count = shutil.copytree(toy, tmp_path / "large"), 95_000
    numbers = np.arange(count)
    table = Dataset(toy).declared.table.take(numbers % 4)
    changed = {"tasks": [[f"task {number}"] for number in numbers], "data/file_index": numbers // 4}
    changed["episode_index"] = numbers
    pq.write_table(pa.table({key: table[key] for key in table.column_names} | changed), root / names.EPISODES)
    pq.write_table(Dataset(toy).provenance.take(numbers % 4), root / names.PROVENANCE)
    totals = {"total_episodes": count, "total_frames": int(np.sum(table["length"]))}
    (root / names.INFO).write_text(json.dumps(Dataset(toy).info_json | totals))
    manifest = Dataset(toy).receipt("dataset_manifest")
    for name in (names.INFO, names.EPISODES):
        manifest["files"][name]["size"] = (root / name).stat().st_size
    (root / names.receipt("dataset_manifest")).write_text(json.dumps(manifest))
    first, *others = Dataset(root).files().paths
    for path in others:
        (root / path).hardlink_to(root / first)
    opened, file = [], Dataset.file
    monkeypatch.setattr("lerobot_port.reporting.contents.examine", lambda _: Health("pass", "", count, 0, [], []))
    monkeypatch.setattr("lerobot_port.reporting.report.check_files", lambda *_, **__: None)
    monkeypatch.setattr(reader.Dataset, "file", lambda self, path: opened.append(path) or file(self, path))

    summary = lerobot_port.report(root, tmp_path)
    assert summary["bytes"] < 50 * count and len(others) == 23_749 and 0 < len(set(opened)) <= 20
    assert "And 94,990 episodes of 94,990 other tasks" in words(page := (tmp_path / "large.html").read_text(), "tasks")
    assert embedded(page, "catalogue")["tasks"][-1] == "task 94999"


def test_a_partial_download_shows_what_is_there_by_the_numbers_in_its_files(toy, tmp_path):
    """Episodes 0 and 1 are declared to lie in a table that is absent, and the one that is there holds 2 and 3."""
    root = shutil.copytree(toy, tmp_path / "partial", ignore=shutil.ignore_patterns("receipts", "stats.json"))
    declared, rows = pq.read_table(root / names.EPISODES), pq.read_table(root / Dataset(toy).files().path(0))
    column = declared.column_names.index("data/file_index")
    pq.write_table(declared.set_column(column, "data/file_index", [[1, 1, 0, 0]]), root / names.EPISODES)
    pq.write_table(rows.filter(rows["episode_index"].to_numpy() >= 2), root / Dataset(toy).files().path(0))
    summary = lerobot_port.report(root, tmp_path)
    assert (summary["episodes"], summary["left_out"]) == ([2, 3], ["2 of the 4 episodes, whose rows are absent"])
    with pytest.raises(OptionError, match="from 2 to 3"):
        lerobot_port.report(root, tmp_path, episodes=[0])


def test_every_real_lerobot_dataset_has_a_report(samples, tmp_path):
    roots = sorted(path for path in (samples / "lerobot").iterdir() if path.is_dir())
    assert roots
    for root in roots:
        lerobot_port.report(root, tmp_path, episodes=[0])
        page = (tmp_path / f"{root.name}.html").read_text()
        in_tables = root.name == "rm75-v3.0"
        assert ("<video" in page) == (any(root.rglob("*.mp4")) or in_tables), root.name
        columns = pq.read_schema(next(root.glob("data/*/*.parquet"))).names
        assert ("<code>action</code>" in page) == any(key.startswith("action") for key in columns), root.name


def test_a_name_that_ends_in_a_slash_is_a_folder(toy, tmp_path):
    result = CliRunner().invoke(commands, ["report", str(toy), "-o", f"{tmp_path}/new/"])
    assert result.exit_code == 0 and (tmp_path / "new/toy.html").is_file()
    with pytest.raises(OutputError, match="not a folder"):
        lerobot_port.report(toy, f"{tmp_path}/new/toy.html/")


@pytest.mark.parametrize(("video", "length"), [("av1", 6), ("h264", 460)])
def test_an_episode_is_embedded_whole_in_h264(tmp_path, video, length):
    dataset = toy_dataset(tmp_path / "toy", lengths=[length], size=(64, 64), first_counter=77, video=video)
    played = embedded(page_of(dataset.root, tmp_path), "episode-0-0")
    with av.open(io.BytesIO(base64.b64decode(played["video"].partition(",")[2]))) as file:
        assert file.streams.video[0].codec.name == "h264"
        assert [read_counter(frame.to_ndarray(format="rgb24")) for frame in file.decode()] == [*range(77, 77 + length)]
    assert len(played["plots"][0]["series"]["action"]) == length


def test_the_worst_episode_is_first_and_typical_ones_have_instructions_and_a_usual_length(tmp_path):
    tasks, lengths = ["", "", "", "", "", "", "wipe", "pour", "lift", "wipe"], [30] * 6 + [31, 32, 33, 45]
    episodes = [toy_episode(n, lengths[n], cameras=(), instruction=task) for n, task in enumerate(tasks)]
    command = episodes[2].columns["command"]
    episodes[2].columns["command"] = np.hstack([command[:, :6], 1 - command[:, 6:]])
    dataset = convert_toy(toy_source(episodes, cameras=()), tmp_path / "toy")
    chosen = lerobot_port.report(dataset.root, tmp_path)["episodes"]
    assert 2 in chosen[:2] and {6, 7} <= {*chosen} and 9 not in chosen


def test_a_damaged_video_is_a_finding_and_not_the_end_of_the_report(toy, tmp_path):
    root = shutil.copytree(toy, tmp_path / "plain", ignore=shutil.ignore_patterns("receipts"))
    next(root.rglob("*.mp4")).write_bytes(b"damaged")
    page = page_of(root, tmp_path)
    assert "Unreadable in 4" in words(page, "problems", "</p>") and str(tmp_path) not in page


def test_matches_come_from_a_file_and_bring_the_rights_of_their_datasets(toy, tmp_path):
    hands = toy_under("egodex", tmp_path / "hands", release=False).root
    match = {"dataset": str(hands), "episode": 0, "start": 2, "stop": 4, "score": 0.5, "task": "wave"}
    (results := tmp_path / "found.json").write_text(json.dumps({"results": [match]}))
    page = page_of(toy, tmp_path, results=results)
    assert embedded(page, "episode-1-0")["steps"] == Dataset(hands).lengths[0] and str(tmp_path) not in page
    assert "Do not share this file" in words(page, "licence", "</p>")
    with pytest.raises(OptionError, match="no step 2 of episode 99"):
        page_of(toy, tmp_path, results=[match | {"episode": 99}])
