"""Small synthetic inputs. Each function writes the input of its name at the path that it is given."""

import json
import shutil
from functools import partial

import numpy as np
import pyarrow.parquet as pq
import yaml

import lerobot_port
from benchmarks.droid_rlds import CAMERAS as DROID_CAMERAS
from benchmarks.droid_rlds import droid_episode, droid_features
from lerobot_port.converters.bridge.rlds_synthetic import CAMERAS, bridge_episode, bridge_features
from lerobot_port.converters.droid.synthetic import SERIALS, uuid_of
from lerobot_port.converters.egodex.synthetic import hands
from lerobot_port.converters.oxe.writing import describe, tensor, write_rlds
from lerobot_port.meaning.spec import Spec, overlay
from lerobot_port.source import Field
from tests.support import raw
from tests.support.audits import gantry_urdf
from tests.support.rights import toy_under
from tests.support.rlds import FEATURES, custom_rlds, edit_json, episode, picture, shard_files, toy_rlds
from tests.support.toy import FIELDS, convert_toy, stated, toy_dataset, toy_episode, toy_source, toy_spec

_SMALL = {"lengths": (6, 7, 8), "size": (16, 16)}


def _unit(unit):
    position = {"parts": {"position": {"unit": unit}}}
    return {"actions": {"command": position}, "states": {"pose": position}}


def _toy(path, changes=None, cameras=("front",), **options):
    spec = Spec(overlay(toy_spec(cameras=cameras, gripper=stated("parallel_jaw")).document, changes or {}))
    toy_dataset(path, spec=spec, cameras=cameras, **_SMALL | options)


def _converted(write, path, **options):
    write(source := path.with_name(f"source of {path.name}"))
    lerobot_port.convert(source, path, workers=1, **options)


def _yaml(document, path):
    path.write_text(yaml.safe_dump(document))


# Sources


def rlds(path):
    """No spec knows it, so its rate is unknown."""
    toy_rlds(path)


def bridge(path, name="bridge_dataset"):
    rng = np.random.default_rng(0)
    images = dict.fromkeys(CAMERAS, [picture()] * 6)
    walks = np.cumsum(rng.uniform(-0.01, 0.01, (4, 2, 6, 7)), axis=2) + np.eye(7)[6] / 2
    episodes = [bridge_episode(images, *walk, "push", f"/synthetic/{n}/out.npy", n) for n, walk in enumerate(walks)]
    write_rlds(path, name, bridge_features(16), {"train": episodes, "val": episodes[:1]}, shards=1)


renamed_bridge = partial(bridge, name="my_copy")


def droid(path):
    raw.droid_episode(path, 0)
    raw.droid_episode(path, 1, success=False)


def failures(path):
    raw.droid_episode(path, success=False)


def early_droid(path):
    raw.droid_episode(path, r2d2_version="1.0")


def droid_without_wrist(path):
    raw.droid_episode(path, videos={"wrist": None})


def droid_with_one_gap(path):
    raw.droid_episode(path, 0)
    for number in (1, 2):
        raw.droid_episode(path, number, videos={"wrist": None})


def droid_without_serials(path):
    raw.droid_episode(path, 0)
    for number in (1, 2):
        arrays = raw.without(raw.droid_arrays(), "camera_type")
        raw.droid_episode(path, number, arrays, **{f"{place}_cam_serial": None for place in SERIALS})


def droid_without_video(path):
    raw.droid_episode(path, videos=dict.fromkeys(["ext1", "ext2", "wrist"]))


def droid_rlds(path):
    images = dict.fromkeys(DROID_CAMERAS, raw.pictures())
    columns = {"action_dict/cartesian_position": np.tile([0.4, 0, 0.3, 3, 0, 0], (raw.STEPS, 1))}
    write_rlds(
        path,
        "droid_101",
        droid_features(48, 64),
        {"train": [droid_episode(images, columns)]},
    )


def bridge_with_gaps(path, folders=None):
    """Two of its three trajectories have no folder of images."""
    raw.bridge_episode(session := path / "2023-03-08_12-45-22", 0)
    for number in (1, 2):
        raw.bridge_episode(session, number, folders=folders or {})


bridge_with_empty_folders = partial(bridge_with_gaps, folders={"images0": []})


def egodex_with_gaps(path):
    for number in range(3):
        raw.egodex_episode(path / "part1" / "move_ball", number)
    for number in (1, 2):
        (path / "part1" / "move_ball" / f"{number}.mp4").unlink()


def cut_archive(path):
    egodex(path)
    (path / "part2.zip").write_bytes(b"PK\3\4" + bytes(100))


def egodex(path):
    for number in range(2):
        raw.egodex_episode(path / "part1" / "move_ball", number)


def whole_body(path):
    raw.egodex_episode(path / "part1" / "move_ball", arrays=hands(0, raw.STEPS))


def suites(path):
    toy_rlds(path / "goal")
    toy_rlds(path / "long")


def cut_shard(path):
    last = shard_files(toy_rlds(path))[-1]
    last.write_bytes(last.read_bytes()[:-50])


def absent_shard(path):
    shard_files(toy_rlds(path))[-1].unlink()


def empty_train(path):
    write_rlds(path, "toy", describe(FEATURES), {"train": [], "val": [episode(0)]})


def mostly_nan(path):
    broken = episode(0) | {"steps/action": np.full((3, 2), np.nan)}
    custom_rlds(path, FEATURES, broken, broken, episode(1))


def other_sizes(path):
    custom_rlds(path, FEATURES, episode(0) | {"steps/observation/image": [picture(size=(32, 32))] * 3})


def no_action(path):
    features = {key: value for key, value in FEATURES.items() if key != "steps/action"}
    values = {key: value for key, value in episode(0).items() if key != "steps/action"}
    reading = "steps/reading"
    custom_rlds(path, features | {reading: tensor("float32", 2)}, values | {reading: np.ones((3, 2))})


# Datasets

arm = _toy
many = partial(_toy, lengths=[4] * 10, seed=8)
arm_copy = partial(_toy, lengths=(6, 7, 9))
other_arm = partial(_toy, seed=1, first_counter=900)
top_camera = partial(_toy, cameras=("top",), seed=2)
two_cameras = partial(_toy, cameras=("front", "top"), seed=3)
larger_camera = partial(_toy, size=(32, 32), seed=4)
posed = partial(_toy, space="eef", seed=5)
deltas = partial(_toy, space="eef-delta", seed=6)
unitless = partial(_toy, changes=_unit(None), seed=7)
vague = partial(
    _toy,
    changes={"gripper": None, "cameras": {"front": {"role": None}}, "actions": {"command": {"control_mode": None}}},
)
from_bridge = partial(_converted, bridge)
from_droid = partial(_converted, droid, outcome="all")
droid_joints = partial(_converted, droid, space="joint")
from_egodex = partial(_converted, egodex)
from_rlds = partial(_converted, rlds, fps=10)
from_no_action = partial(_converted, no_action, fps=10)
shareable = partial(toy_under, "bridge", **_SMALL)
unreviewed = partial(toy_under, "bridge", release=False, **_SMALL)
restricted = partial(toy_under, "egodex", **_SMALL)


def all_invalid(path):
    convert_toy(toy_source([toy_episode(0, 4, invalid_actions=np.ones(4, bool))]), path)


def mostly_poseless(path):
    """In two of its three episodes, the commanded rotations are no quaternions."""
    episodes = [toy_episode(number, 4) for number in range(3)]
    for number, each in enumerate(episodes):
        each.columns["turn"] = np.float32([[0, 0, 0, number == 0]] * 4)
    turn = {"field": "turn", "slice": [0, 4], "rotation": stated("quaternion_xyzw"), "unit": stated("none")}
    spec = toy_spec(actions={"command": {"parts": {"rotation": turn}}})
    convert_toy(toy_source(episodes, spec=spec, fields=FIELDS | {"turn": Field("float32", (4,))}), path)


def altered(path):
    _toy(path)
    video = next(path.rglob("*.mp4"))
    video.write_bytes(video.read_bytes()[::-1])


def plain(path, **options):
    """As LeRobot's own recorder leaves one: no receipts, no semantics and no columns of ours."""
    _toy(path, **options)
    shutil.rmtree(path / "receipts")
    info = json.loads((path / "meta/info.json").read_text())
    features = {key: value for key, value in info["features"].items() if not key.startswith(("source", "outcome"))}
    bare = {key: {name: value for name, value in own.items() if name != "semantics"} for key, own in features.items()}
    (path / "meta/info.json").write_text(json.dumps(info | {"features": bare}))
    for table in path.glob("data/*/*.parquet"):
        pq.write_table(pq.read_table(table, columns=[key for key in bare if "images" not in key]), table)


def still(path):
    """It has no camera and never moves, so no recording can be recognised in it."""
    plain(path, cameras=(), lengths=[1])


def plain_without_pointers(path):
    """Some publishers leave them out of the table of episodes."""
    plain(path)
    table = next(path.glob("meta/episodes/*/*.parquet"))
    pq.write_table(pq.read_table(table).drop_columns(["data/chunk_index"]), table)


def plain_without_tasks(path):
    plain(path)
    table = next(path.glob("meta/episodes/*/*.parquet"))
    pq.write_table(pq.read_table(table).drop_columns(["tasks"]), table)


def plain_without_video(path):
    plain(path)
    shutil.rmtree(path / "videos")


def exported(path):
    _toy(source := path.with_name(f"source of {path.name}"))
    lerobot_port.export(source, path, format="v2.1", workers=1)


def plain_v21(path):
    exported(path)
    shutil.rmtree(path / "receipts")


def plain_v20(path):
    plain_v21(path)
    edit_json(path / "meta/info.json", lambda info: info.update(codebase_version="v2.0"))


def splits(path):
    _toy(source := path.with_name(f"source of {path.name}"))
    lerobot_port.split(source, path, fractions="train=0.6,val=0.4", workers=1)


def unfinished(path):
    _converted(bridge, path, rank=0, world_size=2)


def empty_folder(path):
    path.mkdir()


# Files. A name's last word is its suffix.

recipe_yaml = partial(_yaml, {"format": 1, "sources": {"arm": {}}})
unit_yaml = partial(_yaml, _unit("m"))
claims_yaml = partial(
    _yaml,
    {
        "gripper": "parallel_jaw",
        "cameras": {"front": {"role": "exterior"}},
        "actions": {"command": {"control_mode": "cartesian_position"}},
    },
)
rig_yaml = partial(
    _yaml,
    {"format": 1, "id": "rig", "extends": "franka_panda"}
    | {"gripper": stated("parallel_jaw"), "cameras": stated(["exterior"])},
)
bgr_yaml = partial(_yaml, {"cameras": {"image": {"channel_order": "bgr"}}})
rate_yaml = partial(_yaml, {"rate_hz": 10})
misfit_yaml = partial(_yaml, {"actions": {"action": {"parts": {"all": {"field": "absent"}}}}, "rate_hz": 10})
reading_yaml = partial(_yaml, {"actions": {"reading": {"parts": {"all": {"field": "reading"}}}}, "rate_hz": 10})


def calibration_json(path):
    path.write_text(
        json.dumps({uuid_of(0): {SERIALS["ext2"]: [0, 0.5, 0.5, 1, 0, 2], "source": "GT", "quality_metric": 1}})
    )


def serials_json(path):
    path.write_text(json.dumps({uuid_of(0): {f"{place}_cam_serial": serial for place, serial in SERIALS.items()}}))


def notes_json(path):
    path.write_text("[]")


def notes_txt(path):
    path.write_text("Notes on Monday's recordings.")


def codec_py(path):
    path.write_text("class Same:\n    def encode(self, actions, context): return actions\n    decode = encode\n")


def _urdf(path, more):
    path.write_text(gantry_urdf().replace("</robot>", f"{more}</robot>"))


def _joint(name, kind, parent):
    ends = f'<parent link="{parent}"/><child link="{name}"/>'
    return f'<link name="{name}"/><joint name="to_{name}" type="{kind}">{ends}</joint>'


forked_urdf = partial(_urdf, more=_joint("camera", "fixed", "l5") + _joint("stand", "fixed", "base"))
floating_urdf = partial(_urdf, more=_joint("balloon", "floating", "tool"))
