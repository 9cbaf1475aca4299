"""Datasets of given poses, and bodies whose reach can be worked out by hand."""

from dataclasses import replace

import numpy as np
import yaml

from lerobot_port.episode import Pixels
from tests.support.toy import convert_toy, stated, toy_episode, toy_source, toy_spec

NO_OFFSETS = {"base_offset": "0,0,0", "tool_offset": "0,0,0"}


def commands(x, y=0.0, z=0.3, roll=0.0, pitch=0.0, yaw=0.0, gripper=1.0):
    """(steps, 7) rows of the toy arm."""
    return np.stack(np.broadcast_arrays(x, y, z, roll, pitch, yaw, gripper), axis=1).astype(np.float32)


def posed_dataset(out, episodes, spec=None, invalid=(), **options):
    """A 10 Hz toy dataset whose commands and measured poses are `episodes`, with the `invalid` steps in each."""
    made = []
    for number, rows in enumerate(episodes):
        values = {"columns": {"command": rows, "pose": rows}, "invalid_actions": np.isin(range(len(rows)), invalid)}
        episode = toy_episode(number, len(rows), size=(16, 16), **values)
        # Drifting stripes are healthy, where the toy's stamped counter would be taken for cuts.
        stripes = 128 + 100 * np.sin(np.arange(16) / 2 + np.arange(len(rows))[:, None] / 3)
        frames = np.tile(stripes.astype(np.uint8)[:, None, :, None], (1, 16, 1, 3))
        made.append(replace(episode, cameras={"front": Pixels(frames)}))
    spec = spec or toy_spec(gripper=stated("parallel_jaw"))
    return convert_toy(toy_source(made, size=(16, 16), spec=spec), out, **options)


def gantry_urdf(speed=1):
    """Slides of ±1 m along x, y and z, then a yaw of ±1 rad, an endless pitch and a roll. `tool` is at the wrist."""
    joints = [
        ("x", "prismatic", "1 0 0"),
        ("y", "prismatic", "0 1 0"),
        ("z", "prismatic", "0 0 1"),
        ("yaw", "revolute", "0 0 1"),
        ("pitch", "continuous", "0 1 0"),
        ("roll", "revolute", "1 0 0"),
    ]
    links = ["base", "l1", "l2", "l3", "l4", "l5", "tool"]
    body = "".join(f'<link name="{link}"/>\n' for link in links)
    for (name, kind, axis), parent, child in zip(joints, links, links[1:], strict=False):
        body += (
            f'<joint name="{name}" type="{kind}"><parent link="{parent}"/><child link="{child}"/><axis xyz="{axis}"/>'
            f'<limit lower="-1" upper="1" velocity="{speed}" effort="1"/></joint>\n'
        )
    return f'<?xml version="1.0"?>\n<robot name="gantry">\n{body}</robot>\n'


def gantry(folder, **claims):
    """An embodiment file that matches the toy arm in every row. A claim given as None is left out."""
    (folder / "gantry.urdf").write_text(gantry_urdf())
    values = {
        "kind": "arm",
        "gripper": "parallel_jaw",
        "cameras": ["exterior"],
        "control_modes": ["cartesian_position"],
        "max_rate_hz": 100,
    }
    document = {name: stated(value) for name, value in (values | claims).items() if value is not None}
    path = folder / "gantry.yaml"
    path.write_text(yaml.safe_dump({"format": 1, "id": "gantry", "urdf": "gantry.urdf"} | document))
    return path


def by_name(rows):
    return {row["name"]: row for row in rows}
