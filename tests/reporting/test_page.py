"""The report in headless Chromium and Firefox, on synthetic data whose frames show a counter."""

import json
import re

import numpy as np
import pytest
from selenium.webdriver import Keys

import lerobot_port
from lerobot_port.episode import Origin, Outcome, Rejected
from lerobot_port.errors import BadEpisode, Reason
from tests.support.toy import (
    PATCHES,
    convert_toy,
    read_counter,
    read_patches,
    toy_dataset,
    toy_episode,
    toy_source,
    toy_spec,
)

MARKUP = '</script><img src=x onerror="alert(1)"><b id="injected">{{ 7*7 }} &amp; $& "é'
LONG = "fold the towel and " * 12 + "stop"
CAMERAS = ("front", "wrist")
LENGTHS = (30, 40, 32, 34, 36, 38)
TASKS = (MARKUP, "stack the cups", "stack the cups", LONG, "", "open the drawer")
ROWS = "#episodes tbody td:first-child"


@pytest.fixture(scope="module")
def episodes():
    """Step t of episode n shows 100 n + t. The gripper of episode 5 is commanded the wrong way round."""
    made = [
        toy_episode(
            n, length, 100 * n, CAMERAS, instruction=task, outcome=Outcome.FAILURE if n == 1 else Outcome.SUCCESS
        )
        for n, (length, task) in enumerate(zip(LENGTHS, TASKS, strict=True))
    ]
    made[5].columns["command"] = np.hstack([made[5].columns["command"][:, :6], 1 - made[5].columns["command"][:, 6:]])
    return made


@pytest.fixture(scope="module")
def dataset(episodes, tmp_path_factory):
    gripper = {"names": [MARKUP], "open": {"value": 1, "evidence": "secondary", "source": "javascript:alert(2)"}}
    spec = toy_spec(cameras=CAMERAS, title=MARKUP, actions={"command": {"parts": {"gripper": gripper}}})
    rejected = Rejected(Origin(MARKUP, "toy", 6), BadEpisode(Reason.BAD_CHECKSUM, f"record 6 {MARKUP}"))
    root = tmp_path_factory.mktemp("report") / "toy"
    convert_toy(toy_source([*episodes, rejected], cameras=CAMERAS, spec=spec), root, outcome="all")
    lerobot_port.audit(root, target="franka_panda")
    return root


@pytest.fixture(scope="module")
def report(dataset):
    lerobot_port.report(dataset, path := dataset.with_suffix(".html"), episodes=[5, 1, 0, 3])
    return path


@pytest.fixture(scope="module")
def served(dataset, serving, tmp_path_factory):
    """The matches of a search, of which the best lies in a long episode of another dataset."""
    other = toy_dataset(tmp_path_factory.mktemp("other") / "long", [500], first_counter=1000, tasks=["wave"]).root
    results = [
        {"dataset": str(other), "episode": 0, "start": 470, "stop": 490, "score": 0.875, "task": "wave"},
        {"dataset": str(dataset), "episode": 2, "start": 5, "stop": 15, "score": 0.5, "task": TASKS[2]},
    ]
    with serving(dataset, results=results) as server:
        yield server.url


def expect_step(browser, step, counter):
    """The cursor, its label and every camera agree."""

    def look():
        places = range(1, len(browser.texts(".screen canvas")) + 1)
        counters = {read_counter(browser.pixels(f".screen :nth-child({place}) canvas")) for place in places}
        return browser.text("#player output"), counters

    browser.expect(look, (f"step {step}", {counter}))


def test_it_opens_with_the_problems_and_with_play_and_the_gripper_above_the_fold(browser, report):
    browser.open(report)
    problems, unchecked, licence = browser.texts("#verdict p")
    assert "Reversed gripper in 1" in problems and "1 other episode could not be converted" in problems
    assert "overlap with held-out data" in unchecked and "target robot" not in unchecked
    assert "do not share" in licence and "gate" not in browser.text("body").lower()
    assert browser.text(".plots figcaption") == f"{MARKUP} open = 1"
    assert all(map(browser.in_view, ["#verdict", ".play", ".area", ".screen"]))

    small = browser.box(".screen canvas")["width"]
    browser.one(".play").send_keys(Keys.TAB)
    browser.press(Keys.TAB, Keys.ENTER)
    assert browser.box(".screen canvas")["width"] > 2 * small
    browser.press(Keys.ESCAPE)
    assert browser.box(".screen canvas")["width"] == small

    browser.click(".tabs a:nth-child(3)")
    for place in ("h1", "#player h3", ".thumbnails", "#tasks", "#episodes", "#meaning", "#quarantine"):
        assert MARKUP in browser.text(place)
    assert not browser.texts("#injected, img[src=x], a[href^=javascript]")


def test_the_address_the_video_and_the_plots_show_the_same_step(browser, report, episodes):
    browser.open(report, "#episode=1&step=33")
    expect_step(browser, 33, 133)
    shown = list(map(float, browser.texts(".plots figure:nth-child(2) span")))
    assert shown == [float(f"{episodes[1].columns[field][33, 0]:.3g}") for field in ("command", "pose")]
    assert np.abs(read_patches(browser.pixels(".screen canvas")) - PATCHES).max() < 12
    browser.drag(".area", 10 / 39)
    expect_step(browser, 10, 110)
    assert browser.fragment == "#episode=1&step=10"
    browser.one("#player input").send_keys(Keys.ARROW_RIGHT)
    expect_step(browser, 11, 111)
    browser.click("nav a[href='#rights']")
    assert browser.fragment == "#episode=1&step=11" and browser.in_view("#rights h2")
    browser.click(".tabs a:nth-child(4)")
    expect_step(browser, 0, 300)
    browser.driver.back()
    expect_step(browser, 11, 111)

    browser.click(".thumbnails a:nth-child(3)")  # It is not embedded.
    assert browser.text("#player h3") == "Episode 2 stack the cups" and browser.in_view(".absent")
    assert "--serve" in browser.text(".absent")


def test_pausing_as_the_video_loops_leaves_the_image_at_the_cursor(browser, report):
    browser.open(report, "#episode=1&step=36")
    expect_step(browser, 36, 136)
    browser.run("""const [video, button] = ["video", ".play"].map((each) => document.querySelector(each));
        video.addEventListener("seeking", () => button.click(), {once: true})""")
    browser.click(".play")
    browser.expect(lambda: browser.text(".play"), "Play")
    step = int(browser.fragment.rpartition("=")[2])
    expect_step(browser, step, 100 + step)


def test_every_count_and_bar_leads_to_its_episodes(browser, report):
    browser.open(report)
    assert browser.text(".figures a:nth-child(3)") == "4 tasks"  # The blank instruction is none.
    for link, rows in {
        "#problems a[href$=reversed_gripper]": ["5"],
        "#tasks li a": ["1", "2"],
        "#tasks p a": ["4"],
        "#lengths a:last-child": ["1"],
        "#outcomes a[href$=failure]": ["1"],
        ".figures a:nth-child(2)": ["1", "5", "4", "3", "2", "0"],
        "#flags td a": ["4"],
    }.items():
        browser.click(link)
        assert browser.texts(ROWS) == rows and browser.in_view("#episodes input"), link
    assert "The episode has no instruction. Leave them out when you train on language." in browser.text(".chosen")
    browser.click(".chosen a")
    browser.one("#episodes input").send_keys("reversed DRAWER")
    assert browser.texts(ROWS) == ["5"]
    browser.click("#left-out .bars a")
    assert browser.in_view("#quarantined-bad_checksum")


@pytest.mark.parametrize("width", [640, 390])
def test_on_a_narrow_screen_the_video_stays_in_view_and_nothing_is_cut(browser, report, width):
    browser.open(report, "#episode=3&step=0", width)
    browser.centre(last := ".plots figure:last-child .area")
    browser.drag(last, 11 / 33)
    expect_step(browser, 11, 311)
    assert all(map(browser.in_view, [last, ".screen", ".play"]))

    texts = "html, figcaption, #player h3, .bars a, .stacked td, #quarantine p, #findings, #flags, #embodiment"
    cut = """const edge = document.documentElement.clientWidth;
        return [...document.querySelectorAll(arguments[0])]
            .filter((each) => each.scrollWidth > each.clientWidth + 1 || each.getBoundingClientRect().right > edge)
            .map((each) => each.outerHTML.slice(0, 99))"""
    assert browser.run(cut, texts) == []
    assert f"3 {LONG}" in browser.texts(".thumbnails figcaption")


def test_the_embodiment_card_gives_each_comparison_of_the_audit(browser, report, dataset):
    audit = json.loads((dataset / "receipts/embodiment_transform_audit.json").read_text())
    browser.open(report)
    assert browser.text("#embodiment h3") == f"On {audit['target']['title']} {audit['status']}"
    rows = [*audit["rows"], audit["replay"] | {"name": "replay"}]
    assert browser.texts("#embodiment tbody th") == [row["name"].replace("_", " ") for row in rows]
    assert browser.texts("#embodiment tbody .pill") == [row["status"] for row in rows]
    assert browser.texts("#embodiment tbody td:last-child") == [row["reason"].replace("`", "") for row in rows]


def test_a_served_report_plays_matches_and_any_episode_whole(browser, served):
    browser.open(served)
    expect_step(browser, 470, 1470)
    assert browser.text("#player h3") == "long, episode 0 wave"
    assert browser.text("#matches tbody tr") == "1 long, episode 0, steps 470 to 489 0.875 wave"
    browser.one("#player input").send_keys(Keys.END)
    expect_step(browser, 499, 1499)
    browser.click("#matches tr:nth-child(2) a")
    expect_step(browser, 5, 205)
    browser.click(".thumbnails a:nth-child(5)")
    expect_step(browser, 18, 418)
    assert "no instruction" in browser.text("#player h3")


def test_a_table_of_95000_episodes_is_searched_and_sorted_with_one_page_in_the_document(browser, report, tmp_path):
    """The report's own list is replaced by a generated one, in which episode n is n % 1000 + 1 steps long."""
    numbers = list(range(95_000))
    flagged = {
        "kind": "flag",
        "name": "paused",
        "title": "paused",
        "rows": [777],
        "means": "",
        "advice": "",
        "steps": [],
    }
    catalogue = {"numbers": numbers, "lengths": [n % 1000 + 1 for n in numbers], "task_numbers": numbers}
    catalogue |= {"tasks": [f"move block{95_000 - n:05}" for n in numbers], "groups": [flagged]}
    page = re.sub(r'(?<=id="catalogue">).*(?=</script>)', json.dumps(catalogue), report.read_text())
    (tmp_path / "large.html").write_text(page)
    browser.open(tmp_path / "large.html", "#q=block00100")
    assert browser.texts(ROWS) == ["94900"]
    browser.click(".figures a")
    browser.click(".next")
    assert browser.text("#episodes output") == "16–30 of 95,000" and len(browser.texts(ROWS)) == 15
    for column, first in [("instruction", "94999"), ("length", "0"), ("length", "999"), ("'-flags'", "777")]:
        browser.one(f"th button[value={column}]").send_keys(Keys.ENTER)
        assert browser.text(ROWS) == first


def test_a_dataset_without_video_still_has_its_plots(browser, tmp_path):
    lerobot_port.report(toy_dataset(tmp_path / "toy", lengths=[1, 3], cameras=()).root, tmp_path)
    browser.open(tmp_path / "toy.html", "#episode=1&step=99")
    assert (len(browser.texts("video")), len(browser.texts(".area")), browser.text("#player output")) == (
        0,
        7,
        "step 2",
    )
