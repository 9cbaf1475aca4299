"""Precision and recall on real recordings. docs/curation.md quotes what `pytest -s` prints here.

Of the 62 recordings, 31 have a state and video: 25 Bridge episodes of 10 steps, two WidowX attempts before one camera,
and four EgoDex episodes. 11 are DROID states without video. 20 are video without a state: ten Bridge clips, and five
successive stretches of each of two fixed DROID cameras. A pair is wrong unless it is a recording and its own copy.
"""

import json
from itertools import combinations

import numpy as np
import pytest

import lerobot_port
from lerobot_port.health.matching import Identities, Identity, components, duplicate_pairs
from lerobot_port.measurements.fingerprints import fingerprint
from lerobot_port.video.streams import read_frames
from tests.support.copies import decoded, key_lumas, reencoded, resized
from tests.support.inspected import Dataset

DROID_STATE = ("observation.state.cartesian_position", "observation.state.gripper_position")


@pytest.fixture(scope="module")
def recordings(samples, tmp_path_factory):
    """(state, frames) of every real sample; either may be None."""
    found = []
    for name, resize in (("bridge-rlds", None), ("bridge-raw", "128x96"), ("egodex", "160x90")):
        out = tmp_path_factory.mktemp(name)
        lerobot_port.convert(samples / name, out, resize=resize, workers=1)
        dataset = Dataset(out)
        for episode, columns in dataset.episode_columns(["observation.state"]):
            state = columns["observation.state"]
            found.append((state, read_frames(dataset.clip(dataset.cameras[0], episode), range(len(state)))))
    for path in sorted(samples.glob("droid-kinematics/*.json")):
        episode = json.loads(path.read_text())
        found.append((np.column_stack([episode[key] for key in DROID_STATE]), None))
    found += [(None, decoded(path, width=128, height=128)) for path in sorted(samples.glob("footage/bridge/*.mp4"))]
    # Stretches of one recording that share no frame are as alike as attempts before a fixed camera can be.
    for path in sorted(samples.glob("footage/droid/exterior*.mp4")):
        found += [(None, frames) for frames in np.array_split(decoded(path, width=160, height=90), 5)]
    return found


def smaller(state, frames):
    return state, None if frames is None else resized(frames, 48, 48)


def recoded(state, frames):
    return state, None if frames is None else reencoded(frames)


def trimmed(*arrays):
    return tuple(None if rows is None else rows[len(rows) // 5 : -len(rows) // 5] for rows in arrays)


def in_other_numbers(state, frames):
    return None if state is None else state[:, ::-1] * 1000 + 5, frames


COPIES = {
    "resized": [smaller],
    "re-encoded": [recoded],
    "trimmed": [trimmed],
    "trimmed, resized and re-encoded": [trimmed, smaller, recoded],
    "resized, with the state in other units": [smaller, in_other_numbers],
}


def identity(state, frames):
    """No hash of the source, name of a recording or meaning of the state helps or hinders."""
    return Identity([fingerprint(state, None, key_lumas(frames), None)])


@pytest.mark.parametrize("kind", COPIES)
def test_copies_are_found_and_nothing_else_is(recordings, kind):
    copies = recordings
    for change in COPIES[kind]:
        copies = [change(*recording) for recording in copies]
    identities = Identities.of(identity(*recording) for recording in (*recordings, *copies))
    labels = components(len(identities), duplicate_pairs(identities).values())

    count = len(recordings)
    joined = [(a, b) for a, b in combinations(range(2 * count), 2) if labels[a] == labels[b]]
    wrong = [(a, b) for a, b in joined if b != a + count]
    found = labels[:count] == labels[count:]
    has_state, has_video = np.array([[part is not None for part in recording] for recording in recordings]).T
    both, state_only, video_only = (found[own] for own in (has_state & has_video, ~has_video, ~has_state))
    recalls = ", ".join(f"{own.sum()}/{len(own)}" for own in (both, state_only, video_only))
    print(f"\n{kind}: {len(wrong)} of {len(joined)} pairs wrong; found with both, state only, video only: {recalls}")

    assert not wrong
    assert both.mean() >= 0.95
    assert state_only.all() or "other units" in kind
    assert video_only.mean() >= 0.9 or "trimmed" in kind
