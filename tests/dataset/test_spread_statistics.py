"""Large datasets have their quantiles counted, and their parts deleted, by several workers."""

import json

import numpy as np

from lerobot_port.writing import totals, workspace
from tests.support.stock import content
from tests.support.toy import convert_toy, toy_episode, toy_source


def test_workers_find_the_statistics_that_one_process_does(tmp_path, monkeypatch):
    source = toy_source([toy_episode(number, 5 + number) for number in range(8)], per_shard=2)
    alone = convert_toy(source, tmp_path / "alone", 3, workers=1)
    monkeypatch.setattr(totals, "_VALUES_FOR_A_WORKER", 1)
    monkeypatch.setattr(workspace, "_FILES_FOR_A_WORKER", 1)
    shared = convert_toy(source, tmp_path / "shared", 3, workers=3)
    assert len(list(shared.root.glob("data/*/*"))) > 2
    assert content(shared.root) == content(alone.root)
    assert not (shared.root / ".lerobot-port").exists()
    states = np.concatenate([rows["observation.state"] for _, rows in shared.episode_columns(["observation.state"])])
    stored = json.loads((shared.root / "meta/stats.json").read_text())["observation.state"]
    np.testing.assert_allclose(stored["q10"], np.quantile(states, 0.1, axis=0), rtol=1e-5, atol=1e-7)
