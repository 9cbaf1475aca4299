"""Searching synthetic datasets with tiny random encoders, which know only that equal things are alike."""

import json
import pickle
import shutil
from dataclasses import replace

import numpy as np
import pytest
from click.testing import CliRunner

import lerobot_port
from lerobot_port.cli import commands
from lerobot_port.dataset.reader import Dataset
from lerobot_port.errors import OptionError
from lerobot_port.retrieval import frames
from lerobot_port.retrieval.encoders import PretrainedEncoder
from lerobot_port.retrieval.heads import inputs_at
from lerobot_port.retrieval.search import Searcher, search
from lerobot_port.retrieval.windows import Moments
from tests.support import recordings
from tests.support.encoders import tiny_encoders
from tests.support.servers import serving
from tests.support.toy import convert_toy, read_counter, toy_episode, toy_source

TASKS = ["wipe the table", "open the drawer", "fold a towel", "", "pour 2 cups", ""]
LENGTH, FPS = 48, 5
EPISODES = [toy_episode(n, LENGTH, 7919 * n, instruction=task) for n, task in enumerate(TASKS)]


def write(out, episodes, cameras=("front",)):
    episodes = episodes if cameras else [replace(episode, cameras={}) for episode in episodes]
    return convert_toy(toy_source(episodes, FPS, cameras), out).root


@pytest.fixture(scope="module")
def large(tmp_path_factory):
    return write(tmp_path_factory.mktemp("search") / "large", EPISODES)


@pytest.fixture(scope="module")
def mine(tmp_path_factory):
    """Episodes 4 and 1 of `large`, with no instructions."""
    return write(tmp_path_factory.mktemp("search") / "mine", [replace(EPISODES[n], instruction="") for n in (4, 1)])


@pytest.fixture
def encoded(monkeypatch, tmp_path):
    """The counters of the frames that are encoded, starting from an empty cache."""
    seen, images = [], PretrainedEncoder.images
    monkeypatch.setattr("huggingface_hub.constants.HF_ASSETS_CACHE", tmp_path / "cache")
    monkeypatch.setattr(frames, "UNIT_FRAMES", 11)
    monkeypatch.setattr(
        PretrainedEncoder, "images", lambda self, own: seen.extend(map(read_counter, own)) or images(self, own)
    )
    return seen


def episodes(found):
    return [match["episode"] for match in found["results"]]


def run(models, *words):
    options = [word for name, folder in models.items() for word in (f"--{name.replace('_', '-')}", folder)]
    done = CliRunner().invoke(commands, ["search", *map(str, [*words, *options])], catch_exceptions=False)
    assert done.exit_code == 0, done.output
    return done.stdout


def test_words_match_instructions_and_only_blank_episodes_are_watched(large, models, encoded):
    results = json.loads(run(models, large, "--text", "Open the drawer.", "--json", "--workers", 1))["results"]
    best = {"dataset": str(large), "episode": 1, "start": 0, "stop": LENGTH, "score": 1.0, "task": "open the drawer"}
    assert results[0] == best
    assert sorted(match["episode"] for match in results) == [0, 1, 2, 3, 4, 5]
    assert {counter // 7919 for counter in encoded} == {3, 5}


@pytest.mark.parametrize("apart", [False, True])
def test_words_find_a_blank_episode_that_moves_like_one_with_the_instruction(large, models, encoded, tmp_path, apart):
    blanks = [replace(EPISODES[n], instruction="") for n in (4, 1, 0)]
    root = write(tmp_path / "a", blanks if apart else [*blanks, *EPISODES[:3]], cameras=())
    found = search([root, large] if apart else root, text=TASKS[1], top=99, camera="none", **models)["results"]
    assert [match["task"] for match in found[:2]] == [TASKS[1], ""]
    assert (found[1]["dataset"], found[1]["episode"], found[1]["stop"]) == (str(root), 1, LENGTH)
    assert found[1]["score"] == pytest.approx(found[0]["score"], abs=0.01)
    assert len(found) == (9 if apart else 6) and not encoded


def test_the_rest_of_its_episode_decides_between_equal_moments(models, tmp_path):
    def ending_as(other):
        ends = {key: np.concatenate([own[:25], other.columns[key][25:]]) for key, own in EPISODES[0].columns.items()}
        return replace(EPISODES[0], columns=ends)

    root = write(tmp_path / "a", [ending_as(EPISODES[1]), ending_as(EPISODES[2])], cameras=())
    for n in (0, 1):
        query = write(tmp_path / f"query{n}", [ending_as(EPISODES[n + 1])], cameras=())
        assert episodes(search(root, like="0:0", like_from=query, top=1, **models)) == [n]


def test_a_result_is_the_stretch_that_has_the_instruction(tmp_path, models):
    root = write(tmp_path / "a", [toy_episode(0, 30, instruction=["reach"] * 12 + ["lift"] * 18)], cameras=())
    found = search(root, text="lift", per_episode=5, **models)["results"]
    assert [(n["task"], n["start"], n["stop"]) for n in found] == [("lift", 12, 30), ("reach", 0, 12)]
    assert found[0].clip is None


def test_all_of_ones_own_episodes_find_their_likes_and_are_written_and_shown(large, mine, models, tmp_path):
    out, page = tmp_path / "out", tmp_path / "page.html"
    shown = run(models, large, "--like", "all", "--from", mine, "--top", 2, "--out", out, "--report", page)
    assert "pour 2 cups" in shown and "pour 2 cups" in page.read_text()
    assert Dataset(out).episode_tasks == [["open the drawer"], ["pour 2 cups"]]


def test_a_moment_finds_its_twin_with_its_frames_and_actions(large, mine, models):
    (match,) = search(large, like="0:15", like_from=mine, top=1, **models)["results"]
    assert (match["episode"], match["start"], match["stop"]) == (4, 15, 35)
    assert match["score"] == pytest.approx(1, abs=0.02)
    counters = [read_counter(image) - 4 * 7919 for image in match.clip]
    assert (len(counters), counters[0], counters[-1]) == (16, 15, 34)
    np.testing.assert_array_equal(match.actions, EPISODES[4].columns["command"][15:35])


def test_motion_alone_is_enough(large, models, tmp_path):
    blind = write(tmp_path / "blind", [replace(episode, instruction="") for episode in EPISODES], cameras=())
    assert episodes(search(blind, like=2, like_from=large, top=1, **models)) == [2]
    with pytest.raises(OptionError, match="No episode has instructions or video"):
        search(blind, text="fold", **models)


def test_an_example_is_no_result_and_one_episodes_results_do_not_overlap(large, models):
    results = search([large, large], like=2, top=100, per_episode=3, **models)["results"]
    assert {match["episode"] for match in results} == {0, 1, 3, 4, 5} and len(results) > 5
    steps = [(match["episode"], step) for match in results for step in range(match["start"], match["stop"])]
    assert len(steps) == len({*steps})
    assert [n["score"] for n in results] == sorted((n["score"] for n in results), reverse=True)


def test_a_video_file_finds_the_episode_that_it_shows(large, models, tmp_path):
    (file := tmp_path / "clip.mp4").write_bytes(recordings.video(tuple(range(2 * 7919, 2 * 7919 + LENGTH)), FPS))
    assert episodes(search(large, video=file, top=1, **models)) == [2]
    file.write_text("ffconcat version 1.0\nfile clip.mp4\n")
    with pytest.raises(OptionError, match=r"Cannot read .*clip\.mp4 as a video"):
        search(large, video=file, **models)


@pytest.mark.parametrize(("version", "images"), [("v2.1", "video"), ("v3.0", "video"), ("v3.0", "image")])
def test_another_robots_plain_dataset_is_searched_and_left_as_it_was(large, models, tmp_path, version, images):
    plain = recordings.recording(tmp_path / "plain", version, (recordings.SIDE, recordings.FRONT), images)
    before = sorted(plain.rglob("*"))
    results = search([plain, large], like=1, like_from=large, top=20, **models)["results"]
    assert len(results) == 4 + 5 and sorted(plain.rglob("*")) == before
    match = next(match for match in results if (match["dataset"], match["episode"]) == (str(plain), 2))
    assert {read_counter(image) - recordings.WRIST for image in match.clip} == {*recordings.rows_of(2)}


def test_an_episode_with_damaged_or_absent_video_is_searched_without_it(models, tmp_path):
    plain = recordings.recording(tmp_path / "plain", "v2.1")
    *_, damaged, absent = sorted(plain.rglob("*.mp4"))
    damaged.write_bytes(b"damaged")
    absent.unlink()
    assert sorted(episodes(search(plain, like=0, workers=1, **models))) == [1, 2, 3]


def test_a_recipe_is_searched_and_takes_results_as_its_episodes(large, mine, models, tmp_path):
    (recipe := tmp_path / "all.yaml").write_text(f"sources:\n  {large}: {{episodes: [0, 1, 2]}}\n")
    (tmp_path / "results.json").write_text(run(models, recipe, "--from", mine, "--top", 1, "--json"))
    recipe.write_text(f"sources:\n  {large}: {{episodes: results.json}}\n")
    assert {sample["task"] for sample in map(lerobot_port.load(recipe).__getitem__, (0, 20, 40))} == {TASKS[1]}


def test_a_stopped_index_resumes_and_follows_the_content_and_the_model(large, models, encoded, tmp_path, monkeypatch):
    copy, options = shutil.copytree(large, tmp_path / "copy"), models | {"like": 0, "workers": 1}
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        counting = PretrainedEncoder.images

        def stopping(self, images):
            if len(encoded) == 33:
                raise KeyboardInterrupt
            return counting(self, images)

        patch.setattr(PretrainedEncoder, "images", stopping)
        search(large, **options)
    first = search(large, **options)
    assert len(encoded) == len({*encoded}) == 6 * 11
    assert episodes(search(copy, **options)) == episodes(first) and len(encoded) == 66

    other = write(tmp_path / "other", [toy_episode(n, LENGTH, 100 * n) for n in range(6)])
    shutil.copytree(other / "videos", copy / "videos", dirs_exist_ok=True)
    search(copy, **options)
    assert len(encoded) == 2 * 66
    search(large, **options | {"image_model": tiny_encoders(tmp_path, seed=1)[0]})
    assert len(encoded) == 3 * 66


@pytest.mark.parametrize("where", [{"workers": 2}, {"executor": "ray"}])
def test_other_processes_give_the_same_index(large, models, encoded, tmp_path, monkeypatch, where):
    def elsewhere(functions, tasks, workers, gpu):
        return ((n, pickle.loads(pickle.dumps(functions[n]))(task)) for n, task in tasks)

    monkeypatch.setattr(frames.executors, "run_tasks_on_ray", elsewhere)
    here = search(large, like=0, workers=1, **models)
    shutil.rmtree(tmp_path / "cache")
    assert search(large, like=0, **where, **models) == here


def test_the_future_is_strictly_after_the_present(large, models):
    (source,) = Searcher(large, **models).sources
    source.encode(source.episodes)
    before, at, after = (inputs_at(source, Moments(np.array([1]), np.array([step]))) for step in (9, 10, 14))
    np.testing.assert_array_equal(before["vision"][0, 1], at["vision"][0, 0])  # the frame of step 10
    np.testing.assert_array_equal(after["vision"], at["vision"])
    np.testing.assert_allclose(at["actions"][0], source.standardised(EPISODES[1].columns["command"][10:31]))


def test_predictive_heads_find_what_follows_the_present(large, mine, models, tmp_path):
    searcher = Searcher([large, recordings.recording(tmp_path / "other_robot")], predictive=True, **models)
    for step in (0, 10, 20):
        (match,) = searcher.like(f"1:{step}", mine, top=1)
        assert (match["episode"], match["start"], match["stop"]) == (1, step + 1, step + 21)
    episode = EPISODES[2]
    (match,) = searcher.following(episode.cameras["front"].array[10], TASKS[2], episode.columns["command"][10], top=1)
    np.testing.assert_array_equal(match.actions, episode.columns["command"][11:31])


@pytest.mark.parametrize(
    ("options", "problem"),
    [
        ({}, "exactly one query"),
        ({"text": "a", "like": 0}, "exactly one query"),
        ({"text": " "}, "no words"),
        ({"text": "a", "predictive": True}, "no present"),
        ({"text": "a", "top": 0}, "No result"),
        ({"like": 6}, "no episode 6"),
        ({"like": "1:48"}, "no step 48"),
        ({"like": "first"}, "not an episode"),
        ({"like": "all"}, "other than the example"),
        ({"like": 0, "camera": "side"}, "no camera side"),
        ({"like": 0, "image_model": "no/such/folder"}, "is no folder here"),
        ({"video": "absent.mp4"}, "No such file"),
    ],
)
def test_a_wrong_query_is_explained(large, models, options, problem):
    with pytest.raises(OptionError, match=problem):
        search(large, **models | options)


def test_a_models_own_code_is_not_run(large, models, tmp_path):
    folder = shutil.copytree(models["text_model"], tmp_path / "model")
    (folder / "own.py").write_text(f"open({str(tmp_path / 'ran')!r}, 'w')")
    classes = {"AutoConfig": "own.Config", "AutoModel": "own.Model"}
    (folder / "config.json").write_text(json.dumps({"model_type": "own", "auto_map": classes}))
    with pytest.raises(OptionError, match="Cannot load the model"):
        search(large, text="wipe", **models | {"text_model": folder})
    assert not (tmp_path / "ran").exists()


def test_a_window_does_not_win_by_having_little_to_compare(large, models, tmp_path):
    plain = recordings.recording(tmp_path / "plain", "v2.1", cameras=())
    recordings.edit(plain / "meta/tasks.jsonl", lambda rows: [row | {"task": ""} for row in rows])
    results = search([plain, large], like=0, like_from=large, top=20, **models)["results"]
    assert [match["dataset"] for match in results] == [str(large)] * 5 + [str(plain)] * 4


def test_a_dataset_on_a_server_gives_the_same_results(large, models, monkeypatch):
    with serving(large.parent, monkeypatch) as server:
        found = search(f"{server.url}/{large.name}", like=1, workers=1, **models)
        assert read_counter(found["results"][0].clip[0]) // 7919 == episodes(found)[0]
    assert episodes(found) == episodes(search(large, like=1, workers=1, **models))


def test_the_password_of_a_url_opens_the_dataset_and_is_in_no_result(mine, models, monkeypatch, tmp_path):
    with serving(mine.parent, monkeypatch) as server:
        server.fault = lambda path, headers: None if "Authorization" in headers else 401
        url = f"{server.url}/{mine.name}".replace("//", "//me:marker@")
        printed = run(models, url, "--like", 0, "--out", tmp_path / "out", "--report", tmp_path, "--json")
    assert "marker" not in printed and len(Dataset(tmp_path / "out")) == 1
