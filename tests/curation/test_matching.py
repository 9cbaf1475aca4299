from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from lerobot_port.errors import DatasetError
from lerobot_port.health.matching import Identities, Identity, components, duplicate_pairs, scene_pairs
from lerobot_port.meaning.vectors import Semantics, VectorPart
from lerobot_port.measurements.fingerprints import fingerprint
from tests.support.copies import attempt, key_lumas, reencoded, resized

MEANING = Semantics(parts=(VectorPart("pose", 0, 7),))


def episode(state=None, frames=None, action=None, semantics=None, **known):
    return Identity([fingerprint(state, action, key_lumas(frames), semantics)], **known)


def clusters(*episodes):
    return components(len(episodes), duplicate_pairs(Identities.of(episodes)).values()).tolist()


def evidence(*episodes):
    return {kind for kind, pairs in duplicate_pairs(Identities.of(episodes)).items() if len(pairs)}


def walk(seed, length=200, width=7):
    return np.random.default_rng(seed).normal(0, 0.01, (length, width)).cumsum(axis=0) + 0.3


@given(st.integers(0, 2**32), st.integers(0, 60), st.integers(0, 60), st.integers(0, 60), st.integers(0, 60))
def test_two_cuts_of_one_trajectory_are_one_recording(seed, a, b, c, d):
    path = walk(seed)
    assert clusters(episode(path[a : 200 - b]), episode(walk(seed + 1)), episode(path[c : 200 - d])) == [0, 1, 0]


@pytest.mark.parametrize(
    "copy",
    [
        lambda path: path.astype(np.float32),
        lambda path: path * (1 + 1e-7),
        lambda path: path[:, ::-1],
        lambda path: np.insert(path, 6, 0, axis=1),
        lambda path: path[:, :3],
        lambda path: np.repeat(path, 1 + np.arange(len(path)) % 3, axis=0),
    ],
    ids=["float32", "other arithmetic", "reordered", "padded", "fewer dimensions", "idle steps"],
)
def test_a_trajectory_is_recognised_in_another_layout(copy):
    assert "trajectory" in evidence(episode(walk(0)), episode(copy(walk(0))))


@pytest.mark.parametrize("shared", [np.s_[:120], np.s_[80:], np.r_[:60, 140:200], np.s_[:, :4]])
def test_attempts_that_share_a_scripted_part_are_different(shared):
    paths = [walk(seed) for seed in range(1, 30)]
    for path in paths:
        path[shared] = walk(0)[shared]
    assert clusters(*map(episode, paths)) == list(range(29))


def test_attempts_with_the_same_commands_are_different():
    assert clusters(*(episode(walk(seed), action=walk(0)) for seed in (1, 2))) == [0, 1]


def test_the_action_identifies_an_episode_without_a_state():
    assert clusters(episode(action=walk(0)), episode(action=walk(0)[20:]), episode(action=walk(1))) == [0, 0, 1]


def test_actions_of_few_levels_do_not_make_episodes_alike():
    actions = np.random.default_rng(0).integers(-1, 2, (40, 100, 4))
    assert clusters(*(episode(action=action) for action in actions)) == list(range(40))


def test_attempts_before_one_camera_share_a_scene_and_no_cluster():
    attempts = [episode(*attempt(seed), semantics=MEANING) for seed in range(60)]
    assert clusters(*attempts) == list(range(60))
    assert not components(60, [scene_pairs(Identities.of(attempts))]).any()


def test_pictures_identify_a_smaller_copy_in_another_action_space():
    state, frames = attempt(1)
    copy = episode(
        walk(5, 40), reencoded(resized(frames, 32, 48), crf=25), semantics=Semantics(parts=(VectorPart("other", 0, 7),))
    )
    assert evidence(episode(state, frames, semantics=MEANING), copy) == {"pictures"}


def test_a_slightly_noisy_state_does_not_outweigh_the_pictures():
    state, frames = attempt(1)
    noisy = state + np.random.default_rng(0).normal(0, 1e-3, state.shape)
    assert evidence(episode(state, frames, semantics=MEANING), episode(noisy, frames, semantics=MEANING)) == {
        "pictures"
    }


def test_alike_pictures_do_not_outweigh_a_different_path():
    frames = attempt(1)[1]
    assert clusters(*(episode(attempt(seed)[0], frames, semantics=MEANING) for seed in (1, 2))) == [0, 1]


@pytest.mark.parametrize("meanings", [(None, None), (None, MEANING), (MEANING, replace(MEANING, spec="another name"))])
def test_a_different_path_outweighs_alike_images_where_no_equal_meaning_is_stated(meanings):
    state, frames = attempt(1)
    other = state + 0.4 * state.std(axis=0) * np.sin(np.linspace(0, 5, len(state)))[:, None]
    pair = (episode(own, frames, semantics=meaning) for own, meaning in zip((state, other), meanings, strict=True))
    assert clusters(*pair) == [0, 1]


@pytest.mark.parametrize(
    "copy",
    [lambda rows: rows * 57.3, lambda rows: rows + 5, lambda rows: np.hstack([rows[:, :4], rows[:, 4:] * 1.3])],
    ids=["other units", "another origin", "some dimensions changed"],
)
def test_a_state_in_other_numbers_does_not_outweigh_the_images(copy):
    frames, state = attempt(1)[1], walk(1, 40)
    assert clusters(episode(state, frames), episode(copy(state), frames)) == [0, 0]


def test_still_pictures_are_no_evidence():
    still = np.repeat(attempt(1)[1][:1], 200, axis=0)
    assert clusters(episode(walk(1), still), episode(walk(2), still)) == [0, 1]


def test_segments_of_one_capture_and_equal_source_bytes_join_unlike_episodes():
    known = [{"capture": "x"}, {"capture": "y"}, {"capture": "x", "source_sha256": "f"}, {"source_sha256": "f"}, {}, {}]
    assert clusters(*(episode(walk(seed), **own) for seed, own in enumerate(known))) == [0, 1, 0, 0, 2, 3]


def test_a_thousand_cuts_of_one_recording_are_linked_by_few_pairs():
    path = walk(0, 1000)
    cuts = [episode(path[start : 1000 - stop]) for start in range(40) for stop in range(25)]
    pairs = duplicate_pairs(Identities.of(cuts))["trajectory"]
    assert not components(1000, [pairs]).any()
    assert len(pairs) < 20 * 1000


@given(arrays(np.float32, st.tuples(st.integers(1, 9), st.integers(1, 3)), elements=st.floats(-1e9, 1e9, width=32)))
def test_any_episode_however_short_is_its_own_duplicate(rows):
    assert clusters(episode(rows, semantics=MEANING), episode(rows.copy(), semantics=MEANING)) == [0, 0]


def test_a_fingerprint_of_another_version_is_refused():
    with pytest.raises(DatasetError, match="Upgrade"):
        Identities.of([Identity([b"\x02" + fingerprint(walk(0), None, {}, None)[1:]])])
