"""How to provoke each message that suggests a command or an option. No case spells the suggestion: it is read."""

import shutil
from importlib import import_module
from pathlib import Path
from unittest.mock import patch

import yaml

from lerobot_port.dataset.reader import Dataset
from tests.remedies.desk import Case
from tests.support.hub import loopback_hub


def recipe(*names, **keys):
    def write(desk):
        sources = {name: {"path": str(desk.path(name))} for name in names}
        Path("recipe.yaml").write_text(yaml.safe_dump({"format": 1, "sources": sources} | keys))

    return write


def unbuilt_recipe(desk):
    Path("recipe.yaml").write_text(yaml.safe_dump({"sources": {"arm": {"from": str(desk.path("bridge"))}}}))


def remove(name, pattern):
    def step(desk):
        for path in list(desk.path(name).rglob(pattern)):
            shutil.rmtree(path) if path.is_dir() else path.unlink()

    return step


def spoil_the_output(desk):
    video = next(Path("out").rglob("*.mp4"))
    video.write_bytes(video.read_bytes()[::-1])


def read_only(desk):
    """By a patch, as permissions do not bind root."""
    locked = desk.path("arm")
    desk.stack.enter_context(patch.object(Dataset, "takes_receipts", property(lambda each: each.root != locked)))


def unmade(desk):
    """The recipe names its source `bridge`, and says how to convert it."""
    shutil.copytree(desk.path("bridge"), "bridge")
    source = {"path": "my data/converted", "from": "bridge", "convert": "--space eef-delta-unscaled"}
    Path("recipe.yaml").write_text(yaml.safe_dump({"format": 1, "sources": {"bridge": source}, "cameras": []}))


def serials_beside(desk):
    shutil.copy(desk.path("serials_json"), "camera_serials.json")


def repository(private, files=None):
    def step(desk):
        made = desk.stack.enter_context(loopback_hub()).create("lab/arm")
        made.private = private
        if files:
            made.commit(files)

    return step


PANDA = "--target franka_panda"
REVIEW = {"NAME": "safety-lead", "TEXT": "written permission"}

CONVERTING = {
    "no such source": Case("convert absent out"),
    "no such spec": Case("convert {bridge} out --spec absent"),
    "no such split": Case("convert {bridge} out --split tset"),
    "empty split": Case("convert {empty_train} out --fps 10", fill={"--split": "val"}),
    "shard of another split": Case("convert {bridge}/bridge_dataset-val.tfrecord-00000-of-00001 out --split train"),
    "spec that does not fit": Case("convert {rlds} out --fps 10 --spec bridge_dataset"),
    "spec that names an absent field": Case("convert {rlds} out --spec {misfit_yaml}", fill={"FILE": "{rate_yaml}"}),
    "no rate": Case("convert {rlds} out", fill={"--fps": "10"}),
    "known fields under another name": Case("convert {renamed_bridge} out", about="--spec"),
    "known fields in an inspection": Case("inspect {renamed_bridge}", about="--spec"),
    "cut shard": Case("convert {cut_shard} out --fps 10"),
    "absent shard": Case("convert {absent_shard} out --fps 10"),
    "side file for a source without any": Case("convert {egodex} out --join {notes_txt}"),
    "all failures": Case("convert {failures} out"),
    "some failures": Case("convert {droid} out", about="--outcome", instead="convert {droid} again"),
    "early software": Case("convert {early_droid} out", about="--spec", fill={"--spec": "droid_raw_1_0"}),
    "absent video": Case("convert {droid_without_wrist} out"),
    "no video at all": Case("convert {droid_without_video} out"),
    "absent video in some episodes": Case("convert {droid_with_one_gap} out", about="--cameras", in_problem=True),
    "absent video of hands": Case("convert {egodex_with_gaps} out", about="--cameras", in_problem=True),
    "absent images": Case("convert {bridge_with_gaps} out", about="--cameras", in_problem=True),
    "empty folders of images": Case("convert {bridge_with_empty_folders} out", about="--cameras", in_problem=True),
    "no camera named": Case("convert {droid_without_serials} out", about="--cameras", in_problem=True),
    "cut archive": Case("convert {cut_archive} out"),
    "calibration without serials": Case(
        "convert {droid_rlds} out --join {calibration_json}",
        before=[serials_beside],
        instead="convert {droid_rlds} out",
    ),
    "absent side file": Case("convert {droid} out --join absent.json", fill={"--join": "{serials_json}"}),
    "no field for the action": Case(
        "convert {no_action} out --fps 10", about="--spec", instead="convert {no_action} again --fps 10"
    ),
    "cameras left out": Case(
        "convert {droid} out --cameras none",
        about="--cameras",
        fill={"--cameras": "wrist_image_left"},
        instead="convert {droid} again",
    ),
    "mostly damaged": Case("convert {mostly_nan} out --fps 10"),
    "images of another size": Case("convert {other_sizes} out --fps 10", fill={"--resize": "16x16"}),
    "copy with resize": Case("convert {droid} out --video copy --resize 32x32"),
    "copy of swapped colours": Case("convert {rlds} out --fps 10 --video copy --spec {bgr_yaml}"),
    "frame check while encoding": Case("convert {bridge} out --skip-frame-check"),
    "no swapped camera": Case("convert {rlds} out --fps 10 --channel-order bgr", fill={"--spec": "{bgr_yaml}"}),
    "no such action": Case("convert {bridge} out --action-field absent"),
    "no action at all": Case("convert {no_action} out --fps 10 --action-field absent"),
    "unreachable space": Case("convert {bridge} out --space joint", about="--space"),
    "hands without a gripper": Case("convert {egodex} out --space eef --actions achieved", about="--pinch"),
    "bad pinch": Case("convert {egodex} out --space eef --actions achieved --hand right --pinch wide"),
    "bulky fields": Case(
        "convert {whole_body} out", about="--fields", fill={"--fields": "all"}, instead="convert {whole_body} again"
    ),
    "one rank done": Case("convert {bridge} out --rank 0 --world-size 1", instead="convert {bridge} out"),
    "finalize too early": Case("convert {bridge} out --finalize"),
    "source that shrank": Case("convert {egodex} out", before=["convert {egodex} out", remove("egodex", "1.*")]),
    "damaged output": Case(
        "verify out",
        before=["convert {bridge} out", spoil_the_output],
        instead="convert {bridge} out",
        then="verify out",
    ),
    "spaces of a source": Case("inspect {bridge}", about="--space", instead="convert {bridge} out"),
    "all spaces of a source": Case("inspect {bridge} --verbose", about="--space", instead="convert {bridge} out"),
    "spaces of hands": Case("inspect {egodex}", about="--space", instead="convert {egodex} out"),
    "actions of a source": Case(
        "inspect {droid}", about="--action-field", instead="convert {droid} out --cameras none"
    ),
    "all actions of a source": Case(
        "inspect {droid} --verbose", about="--action-field", instead="convert {droid} out --cameras none"
    ),
    "what is unknown in an inspection": Case("inspect kuka", about="--draft"),
    "a recipe that is inspected": Case("inspect recipe.yaml", before=[recipe("arm")]),
    "a recipe that is inspected before it is built": Case("inspect recipe.yaml", before=[unbuilt_recipe]),
    "after the demo": Case("demo 'my demo'", about="report"),
}

CURATING = {
    "select everything": Case("select {many} out"),
    "bad fractions": Case("split {many} out --fractions train=2"),
    "duplicates merged": Case("merge {arm} {arm_copy} out"),
    "leak": Case("overlap {arm} {arm_copy}", about="select"),
    "leak of a plain dataset": Case("overlap {plain} {arm_copy}", about="select"),
    "other camera names": Case("merge {arm} {top_camera} out"),
    "other camera sizes": Case("merge {arm} {larger_camera} out", about="--cameras"),
    "bad camera name": Case("merge {arm} {top_camera} out --rename-camera top", fill={"OLD": "top", "NEW": "front"}),
    "two cameras with one name": Case(
        "merge {two_cameras} {two_cameras} out --rename-camera top=front", fill={"--rename-camera": "top=above"}
    ),
    "other spaces": Case("merge {posed} {deltas} out", about="respace", then="merge {deltas} OUT1 joined"),
    "other spaces accepted": Case("merge {arm} {unitless} out", about="--accept"),
    "unknown claim in a merge": Case(
        "merge {arm} {unitless} out", about="respace", fill={"FILE": "{unit_yaml}"}, then="merge {arm} OUT1 joined"
    ),
    "no poses in most episodes": Case("respace {mostly_poseless} out --space eef", about="--max-quarantined"),
    "nothing to compare with": Case(
        "select {arm} out --not-in {still}", fill={"--exclude": "0"}, instead="select {arm} out"
    ),
    "unknown claim in a respace": Case(
        "respace {unitless} out --space eef", about="--spec", fill={"FILE": "{unit_yaml}"}
    ),
    "unreachable space in a respace": Case("respace {from_bridge} out --space joint", about="--space"),
}

TRAINING = {
    "mixture of two spaces": Case(
        "mix recipe.yaml", before=[recipe("from_bridge", "from_droid", cameras=[])], about="respace"
    ),
    "dataset of a recipe not made yet": Case("mix recipe.yaml", before=[unmade], then="mix recipe-data"),
    "relative chunks of a plain dataset": Case("export {plain} out --format openpi --transform base"),
    "receipt over another file": Case(
        "mix recipe.yaml --out {notes_json}", before=[recipe("arm")], fill={"--out": "new.json"}
    ),
    "statistics for OpenVLA": Case("export {arm} out --format openvla", then="export OUT1 again --format openvla"),
    "statistics of hands for OpenVLA": Case("export {from_egodex} out --format openvla"),
    "relative chunks of deltas": Case(
        "export {deltas} out --format openpi --transform base",
        about="respace",
        then="export OUT1 again --format openpi --transform base",
    ),
    "relative chunks of Bridge": Case("export {from_bridge} out --format openpi --transform base"),
    "deltas of deltas": Case("export {deltas} out --format openpi --transform delta"),
    "deltas of unknown values": Case("export {plain} out --format openpi --transform delta"),
    "bad horizon": Case(
        "export {arm} out --format openpi --horizon 0", fill={"--horizon": "4", "--max-frames": "1000"}
    ),
    "sampled statistics": Case(
        "export {arm} out --format openpi --max-frames 5",
        fill={"--max-frames": "1000"},
        instead="export {arm} again --format openpi",
    ),
    "no valid row": Case("export {all_invalid} out --format v2.1"),
    "no action to export": Case(
        "export {from_no_action} out --format openvla",
        fill={"--spec": "{reading_yaml}"},
        instead="convert {no_action} stated",
        then="export stated out --format openvla",
    ),
}

JUDGING = {
    "offsets without a target": Case("audit {arm} --base-offset 0,0,0", fill={"EMBODIMENT": "franka_panda"}),
    "bad sample": Case("audit {arm} --episodes 0", fill={"--episodes": "1", "--seed": "0"}),
    "no codec": Case("audit {arm} --verbose", about="--codec", fill={"FILE.py:NAME": "{codec_py}:Same"}),
    "deltas have no relative chunks": Case("audit {deltas}", about="respace", then="audit OUT1"),
    "commands give no poses": Case(f"audit {{from_bridge}} {PANDA} --actions commanded", about="--actions"),
    "unknown offsets": Case(
        f"audit {{arm}} {PANDA}",
        about="-offset",
        instead=f"audit {{arm}} {PANDA}",
        fill=dict.fromkeys(["--base-offset", "--tool-offset"], "0,0,0"),
    ),
    "two hands": Case(f"audit {{from_egodex}} {PANDA}", about="--hand right", then=f"audit OUT1 {PANDA}"),
    "joints of another arm": Case(
        "audit {droid_joints} --target widowx_250", about="respace", then="audit OUT1 --target widowx_250"
    ),
    "unknown claims in an audit": Case(
        "audit {vague} --target {rig_yaml}",
        about="respace",
        fill={"FILE": "{claims_yaml}"},
        then="audit OUT1 --target {rig_yaml}",
    ),
    "which link is the tool": Case("audit {arm} --target {forked_urdf}", about="--tool-point"),
    "tool that never moves": Case(
        "audit {arm} --target {forked_urdf} --tool-point stand", fill={"--tool-point": "tool"}
    ),
    "floating joint": Case("audit {arm} --target {floating_urdf}", fill={"--tool-point": "tool"}),
    "no check has run": Case(
        "promote {arm}", fill={"HELD_OUT": "{other_arm}", "EMBODIMENT": "franka_panda"}, then="promote {arm}"
    ),
    "unknown claim at a gate": Case(
        "promote {unitless}", about="respace", fill={"FILE": "{unit_yaml}"}, then="promote OUT1"
    ),
    "altered file at a gate": Case("promote {altered}", about="verify", answer=".mp4 was altered"),
    "check with a stage": Case(
        "promote {arm} --to replay --check {arm}/receipts/promotion_and_rollback_receipt.json", before=["promote {arm}"]
    ),
    "stale gates in a report": Case(
        "report {arm}", before=["promote {arm}", "audit {arm}"], page="arm.html", about="promote", fill={"IN": "{arm}"}
    ),
    "a recipe for a dataset": Case("verify {recipe_yaml}", before=[lambda desk: desk.path("arm")]),
    "a mixture's receipt for a dataset": Case("report mixture_receipt.json", before=[recipe("arm"), "mix recipe.yaml"]),
    "a source for a dataset": Case("audit {bridge}", then="audit OUT1"),
    "a source without a rate for a dataset": Case("audit {rlds}", fill={"RATE": "10"}, then="audit OUT1"),
    "read-only dataset": Case("promote {arm}", before=[read_only], then="audit OUT1"),
    "report over another file": Case("report {arm} --out {notes_txt}", fill={"--out": "new.html"}),
    "restricted licence": Case("push {restricted} lab/arm --dry-run", fill=REVIEW),
    "unreviewed rights in public": Case("push {unreviewed} lab/arm --dry-run --public", about="--public"),
    "reviewer without a reason": Case("push {restricted} lab/arm --dry-run --reviewer someone", fill=REVIEW),
    "public repository": Case("push {shareable} lab/arm", before=[repository(private=False)]),
    "another's repository": Case("push {shareable} lab/arm", before=[repository(True, {"table.csv": b"1"})]),
}

CASES = CONVERTING | CURATING | TRAINING | JUDGING
# Messages that name a command or an option and have no case: a pattern in each, and why.
NOT_RUN = {
    "lerobot-port demo|pass this file as --spec": "a notice in a generated file",
    "pip install": "it needs an environment without the extra",
    r"^respace \.\* OUT": "it is the pattern by which a recipe reads that remedy, and no message",
    "--workers": "it needs a worker that runs out of memory",
    "(?i)unreadable|readable": "it needs a user who is not root",
    "--channel-order rgb": "it needs an altered copy of a release; tests/video/test_pictures.py passes both values",
    "--finalize in place": "it needs a run that is killed while it finalizes",
    "--finalize.$|`lerobot-port push`": "it explains a way of working, and no change to this command",
    "(?i)give the source|that source again|and --split": "it asks for another input",
    "To leave it out, pass --cameras": "the readers drop a camera of an impossible size before it is planned",
    "^--verbose shows": "any case may print it; tests/cli/test_screens.py follows it",
    "Upgrade lerobot-port": "it needs a dataset of a later release",
}
for _path in sorted(Path(__file__).parent.glob("cases_*.py")):
    _module = import_module(f"tests.remedies.{_path.stem}")
    CASES |= _module.CASES
    NOT_RUN |= getattr(_module, "NOT_RUN", {})
