import hashlib
import json
import shutil

import pytest
import yaml
from click.testing import CliRunner

import lerobot_port
from lerobot_port.audits.gates import gates
from lerobot_port.cli import commands as cli
from lerobot_port.documents import to_json
from lerobot_port.errors import PortError
from lerobot_port.meaning.spec import Spec, overlay
from tests.support.audits import NO_OFFSETS, by_name, gantry
from tests.support.inspected import Dataset
from tests.support.toy import stated, toy_dataset, toy_spec

RECEIPT = "promotion_and_rollback_receipt"
LATER = ("simulation", "shadow", "bounded_hardware")
ARTEFACTS = {
    "mixture": "none",
    "normaliser": "train/meta/stats.json",
    "model": "model",
    "controller": "controller.yaml",
    "evaluator": "evaluate.py",
}


@pytest.fixture(scope="module")
def audited(tmp_path_factory):
    folder = tmp_path_factory.mktemp("audited")
    spec = toy_spec(gripper=stated("parallel_jaw"))
    toy_dataset(folder / "train", lengths=(20, 20), spec=spec, space="eef")
    toy_dataset(folder / "val", lengths=(20, 20), spec=spec, space="eef", seed=1, first_counter=5000)
    lerobot_port.overlap(folder / "train", folder / "val")
    target = gantry(folder, tool_axes={"fingers": "-z", "opening": "-y"})
    lerobot_port.audit(folder / "train", target=target, **NO_OFFSETS)
    (folder / "model").mkdir()
    for name in ("model/weights.bin", "controller.yaml", "evaluate.py", *(f"{stage}.json" for stage in LATER)):
        (folder / name).write_text(name)
    return folder


@pytest.fixture
def folder(audited, tmp_path):
    return shutil.copytree(audited, tmp_path / "copy")


def promote(folder, to=None, check=None, **plan):
    (folder / "plan.yaml").write_text(yaml.safe_dump({"format": 1, "artefacts": ARTEFACTS} | plan))
    return lerobot_port.promote(folder / "train", plan=folder / "plan.yaml", to=to, check=check)


def approvals(folder):
    identity = promote(folder)["rollback"]["id"]
    signed = {"result": "pass", "approver": "safety-lead", "tuple": identity[:12]}
    return {stage: signed | {"evidence": [f"{stage}.json"]} for stage in LATER}


def closed(receipt, stage):
    checks = by_name(receipt["stages"])[stage]["checks"]
    return {each["name"]: each["status"] for each in checks if each["status"] != "pass"}


def test_our_own_checks_carry_a_dataset_to_replay_and_no_further(folder):
    receipt = lerobot_port.promote(folder / "train")
    assert [stage["status"] for stage in receipt["stages"]] == ["pass"] * 2 + ["not exercised"] * 3
    assert (receipt["status"], receipt["reached"], receipt["rollback"]["id"]) == ("pass", "replay", None)
    assert CliRunner().invoke(cli, ["promote", str(folder / "train")]).exit_code == 0
    assert CliRunner().invoke(cli, ["promote", str(folder / "train"), "--to", "simulation"]).exit_code == 1


def test_approved_evidence_carries_it_to_bounded_hardware(folder):
    receipt = promote(folder, stages=approvals(folder))
    assert (receipt["status"], receipt["wanted"], receipt["reached"]) == ("pass", *["bounded_hardware"] * 2)
    shadow = by_name(receipt["stages"])["shadow"]
    assert shadow["approver"] == "safety-lead"
    assert shadow["evidence"] == [{"name": "shadow.json", "sha256": hashlib.sha256(b"shadow.json").hexdigest()}]
    assert str(folder) not in json.dumps(receipt)
    lerobot_port.report(folder / "train", folder / "report.html", episodes=[0])
    page = (folder / "report.html").read_text()
    assert receipt["rollback"]["artefacts"]["model"]["sha256"][:12] in page
    assert "safety-lead" not in page


@pytest.mark.parametrize(
    ("change", "expected"),
    [
        ({"approver": " "}, {"approver": "missing"}),
        ({"approver": "Unknown"}, {"approver": "missing"}),
        ({"evidence": []}, {"evidence": "missing"}),
        ({"evidence": ["shadow.json", "absent.json"]}, {"evidence": "missing"}),
        ({"evidence": ["empty.json"]}, {"evidence": "missing"}),
        ({"result": "fail"}, {"result": "fail"}),
        ({"result": None}, {"result": "missing"}),
        ({"tuple": None}, {"tuple": "missing"}),
    ],
)
def test_a_gap_closes_its_gate_and_every_later_one(folder, change, expected):
    (folder / "empty.json").touch()
    stages = approvals(folder)
    stages["shadow"] = {key: value for key, value in (stages["shadow"] | change).items() if value is not None}
    receipt = promote(folder, stages=stages)
    assert closed(receipt, "shadow") == expected
    assert (receipt["reached"], receipt["stages"][-1]["status"]) == ("simulation", "not exercised")
    assert receipt["reason"].startswith("The shadow gate is closed.")
    assert promote(folder, to="simulation", stages=stages)["status"] == "pass"


def test_an_approval_does_not_carry_over_to_another_model(folder):
    stages = approvals(folder)
    (folder / "model/weights.bin").write_text("retrained")
    assert closed(promote(folder, stages=stages), "simulation") == {"tuple": "fail"}


@pytest.mark.parametrize("role", ARTEFACTS)
def test_later_stages_need_the_whole_tuple(folder, role):
    receipt = promote(folder, stages=approvals(folder), artefacts={k: v for k, v in ARTEFACTS.items() if k != role})
    assert closed(receipt, "simulation") == {"rollback": "missing"}
    assert role in receipt["reason"]


def test_absent_receipts_and_those_of_another_dataset_are_no_evidence(folder):
    other = toy_dataset(folder / "other", seed=2)
    for _ in range(2):
        receipt = lerobot_port.promote(other.root)
        assert closed(receipt, "offline") == {"overlap": "missing", "representation": "missing"}
        assert closed(receipt, "replay") == {"embodiment": "missing"}
        assert receipt["reached"] is None
        for name in ("split_overlap_report", "action_representation_card", "embodiment_transform_audit"):
            shutil.copy(folder / f"train/receipts/{name}.json", other.root / "receipts")
    assert "is of another dataset" in receipt["reason"]


def test_an_unknown_claim_closes_the_first_gate_and_is_named(tmp_path):
    spec = Spec(overlay(toy_spec().document, {"actions": {"command": {"parts": {"position": {"unit": None}}}}}))
    receipt = lerobot_port.promote(toy_dataset(tmp_path / "out", spec=spec).root)
    assert closed(receipt, "offline")["meaning"] == "missing"
    assert "action position: unit" in receipt["reason"]


def test_a_leak_is_not_undone_by_comparing_with_something_else(folder):
    lerobot_port.select(folder / "train", folder / "leaky", episodes=[0])
    lerobot_port.overlap(folder / "train", folder / "leaky")
    lerobot_port.overlap(folder / "train", folder / "val")
    assert closed(promote(folder), "offline") == {"overlap": "fail"}
    assert closed(promote(folder, held_out="leaky"), "offline") == {"overlap": "fail"}
    assert closed(promote(folder, held_out="val"), "offline") == {}
    toy_dataset(folder / "test", seed=3)
    assert closed(promote(folder, held_out="test"), "offline") == {"overlap": "missing"}


def test_the_plans_representation_and_target_must_be_those_audited(folder):
    receipt = promote(folder, representation="latent_actions", target="widowx_250")
    assert closed(receipt, "offline") == {"representation": "not exercised"}
    assert closed(receipt, "replay") == {"embodiment": "missing"}
    assert promote(folder, representation="relative_chunks", target="gantry")["status"] == "pass"


def test_an_altered_video_closes_the_first_gate(folder):
    video = next((folder / "train/videos").rglob("*.mp4"))
    video.write_bytes(video.read_bytes()[::-1])
    assert closed(promote(folder), "offline") == {"files": "fail"}


def test_the_gates_shown_in_a_report_go_stale_when_a_check_runs_again(folder):
    dataset = Dataset(folder / "train")
    promote(folder)
    assert by_name(to_json(gates(dataset)))["replay"]["status"] == "pass"
    lerobot_port.audit(dataset.root, target="widowx_250")
    assert by_name(to_json(gates(dataset)))["replay"]["status"] == "missing"


def test_an_old_tuple_is_kept_and_artefacts_can_be_checked_against_it(folder):
    old = promote(folder)["rollback"]
    kept = folder / f"train/receipts/promotions/{old['id'][:12]}.json"
    assert old["artefacts"]["controller"]["sha256"] == hashlib.sha256(b"controller.yaml").hexdigest()
    shutil.copytree(folder / "model", folder / "backup")
    (folder / "backup/.DS_Store").write_text("no part of the model")
    (folder / "model/weights.bin").write_text("retrained")
    new = promote(folder)["rollback"]["id"]

    def differing(**artefacts):
        given = {role: path for role, path in (ARTEFACTS | artefacts).items() if path}
        checks = promote(folder, check=kept, artefacts=given)["checks"]
        return {each["name"]: each["status"] for each in checks if each["status"] != "pass"}

    assert differing() == {"model": "fail"}
    assert differing(model="backup") == {}
    assert differing(model="backup", evaluator=None) == {"evaluator": "missing"}
    assert differing(model="backup", tokenizer="evaluate.py") == {"tokenizer": "fail"}
    promote(folder, check=kept)
    arguments = ["--plan", str(folder / "plan.yaml"), "--check", str(kept), "--artefact", f"model={folder}/backup"]
    assert CliRunner().invoke(cli, ["promote", str(folder / "train"), *arguments]).exit_code == 0
    assert CliRunner().invoke(cli, ["promote", str(folder / "val"), *arguments]).exit_code == 1
    assert Dataset(folder / "train").receipt(RECEIPT)["rollback"]["id"] == new != old["id"]


def test_an_incomplete_tuple_matches_nothing(folder):
    lerobot_port.promote(folder / "train")
    assert (
        lerobot_port.promote(folder / "train", check=folder / f"train/receipts/{RECEIPT}.json")["status"] == "missing"
    )


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"artefacts": {"model": "absent"}}, "does not exist"),
        ({"artefacts": {"normalizer": "evaluate.py"}}, "Did you mean 'normaliser'"),
        ({"artefacts": {"mixture": "controller.yaml"}}, "not valid JSON"),
        ({"stages": {"offline": {"result": "pass"}}}, "offline"),
        ({"to": "production"}, "No stage"),
    ],
)
def test_a_bad_plan_is_refused(folder, options, message):
    with pytest.raises(PortError, match=message):
        promote(folder, **options)
