"""`select --healthy` on several sessions."""

import numpy as np

from tests.health.test_health import run, takes


def test_it_names_the_episodes_that_it_left_out_of_each_session(tmp_path):
    sound = takes(rates=True).write(tmp_path / "monday")
    spoilt = takes(rates=True)
    spoilt.takes[4].action[10, 2] = np.nan
    result = run("select", sound, spoilt.write(tmp_path / "tuesday"), tmp_path / "out", "--healthy", "--workers", 1)
    assert "Left out 1." in result.stdout
    assert result.stdout.splitlines()[-1].split()[:2] == [str(tmp_path / "tuesday"), "4"]
    assert "not finite" in result.stdout
