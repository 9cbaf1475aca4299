"""What the report says."""

import shutil

import numpy as np
import pytest

import lerobot_port
from lerobot_port.documents import load_schema
from lerobot_port.meaning.vectors import VectorPart
from lerobot_port.reporting import wording
from lerobot_port.source import Field
from tests.reporting.pages import page_of, words
from tests.support.rights import toy_under
from tests.support.toy import FIELDS, convert_toy, toy_dataset, toy_episode, toy_source, toy_spec


@pytest.mark.parametrize(
    ("claims", "sentence"),
    [
        (
            {"quantity": "position", "mode": "delta", "unit": "m", "frame": "unknown", "origin": "commanded"},
            "The command gives the change in the position of the hand or gripper, in metres; "
            "nothing establishes its axes.",
        ),
        (
            {"quantity": "gripper", "mode": "absolute", "side": "left", "open": 0, "closed": 1},
            "This is the opening of the left gripper, where 0 means open and 1 means closed.",
        ),
    ],
)
def test_a_sentence_says_what_is_known_and_what_is_not(claims, sentence):
    assert wording.sentence(VectorPart("part", 0, 1, claims)) == sentence


def test_every_kind_of_evidence_and_every_quantity_of_the_schema_has_words():
    schema = load_schema("spec")["$defs"]
    assert set(schema["evidence"]["enum"]) <= wording.EVIDENCE.keys()
    for quantity in schema["part"]["properties"]["quantity"]["properties"]["value"]["enum"]:
        assert "not known" not in wording.sentence(VectorPart("part", 0, 1, {"quantity": quantity}))


def test_the_key_explains_the_terms_that_the_dataset_uses(tmp_path):
    key = words(page_of(toy_dataset(tmp_path / "toy", cameras=(), space="eef").root, tmp_path), "key")
    assert "columns_6d Six numbers" in key and "derived It was read from the authors' code" in key
    assert "flange" not in key


def test_only_rules_that_changed_an_episode_are_changes(tmp_path):
    rules = {"stereo": "Halved.", "missing_last_frame": "Shortened.", "search": "Searched."}
    episodes = [toy_episode(0, 9, flags=frozenset({"last_step_without_frame"})), toy_episode(1, 9)]
    page = page_of(convert_toy(toy_source(episodes, rules=rules), tmp_path / "toy").root, tmp_path)
    changes = words(page, "changes", "</table>")
    assert "Shortened. It changed 1 episode." in changes and "Searched." not in changes and "Halved." not in page
    assert "Searched." in words(page, "rules")


def test_timing_gives_the_sources_real_rate_and_the_lag(tmp_path):
    """A clock that ticks every 125 ms, and an arm that takes two steps longer than one to arrive."""
    path = np.random.default_rng(0).uniform(0, 0.1, (63, 7)).astype(np.float32)
    columns = {"command": path[3:], "pose": path[:-3], "clock": np.arange(60) * 125}
    clock = {"moment": "step", "unit": "ms", "epoch": "unix", "evidence": "stated"}
    fields, spec = FIELDS | {"clock": Field("int64")}, toy_spec(clocks={"clock": clock})
    convert_toy(toy_source([toy_episode(0, 60, columns=columns)], fields=fields, spec=spec), tmp_path / "toy")
    shown = words(page_of(tmp_path / "toy", tmp_path), "timing")
    assert "10 Hz stated" in shown and "it is 8 Hz" in shown and "jitter 59 25 25 25 25 25" in shown
    assert "position change of target 2 1 1 + + +" in shown


def test_it_says_whether_it_may_be_shared_and_what_to_do_next(tmp_path):
    page = page_of(toy_under("egodex", tmp_path / "hands", release=False).root, tmp_path)
    assert "Do not share this file" in (said := words(page, "licence", "</p>")) and "CC-BY-NC-ND" in said
    page = page_of(toy_under("bridge", tmp_path / "arm").root, tmp_path)
    assert "may be shared" in (said := words(page, "licence", "</p>")) and "BridgeData V2, under CC-BY-4.0" in said
    assert "Walke" in words(page, "rights")
    rights = words(page_of(toy_dataset(tmp_path / "mine", cameras=()).root, tmp_path), "rights")
    assert rights.count("review_required") == 1 and "--licence cc-by-4.0" in rights


def test_later_checks_appear_and_gates_only_after_promote(tmp_path):
    ours, other = (toy_dataset(tmp_path / name, lengths=[20, 20], seed=seed).root for seed, name in enumerate("ab"))
    lerobot_port.overlap(ours, other)
    lerobot_port.audit(ours)
    page = page_of(ours, tmp_path)
    assert "Shared instructions" in words(page, "overlap") and "p95" in words(page, "representation")
    assert 'id="gates"' not in page
    lerobot_port.promote(ours)
    page = page_of(ours, tmp_path)
    assert "meaning pass open" in words(page, "gates") and "dataset" in words(page, "promotion")
    for name in ("action_representation_card", "promotion_and_rollback_receipt"):
        shutil.copy(ours / f"receipts/{name}.json", other / "receipts")
    page = page_of(other, tmp_path)
    assert 'id="representation"' not in page and 'id="gates"' not in page


def test_a_recognised_dataset_without_receipts_has_its_specs_meaning(samples, tmp_path):
    meaning = words(page_of(samples / "lerobot/bridge-v3.0", tmp_path, episodes=[0]), "meaning")
    assert "the opening of the gripper" in meaning and "Evidence" in meaning
