"""The audits, gates, lineage and report show nothing stale as current, and leave nothing out in silence."""

import json
import shutil

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import yaml
from click.testing import CliRunner

import lerobot_port
from lerobot_port.cli import commands
from lerobot_port.errors import PortError
from tests.remedies import inputs
from tests.support.audits import NO_OFFSETS, by_name, gantry
from tests.support.toy import toy_dataset

CARD = "action_representation_card"


@pytest.fixture(scope="module")
def originals(tmp_path_factory):
    folder = tmp_path_factory.mktemp("unseen")
    for name in ("arm", "other_arm", "plain"):
        getattr(inputs, name)(folder / name)
    return folder


@pytest.fixture
def folder(originals, tmp_path):
    return shutil.copytree(originals, tmp_path / "ada-lovelace")


def page(dataset, **options):
    lerobot_port.report(dataset, out := dataset.with_suffix(".html"), **{"episodes": [0]} | options)
    return out.read_text()


def test_a_report_is_not_written_into_another_dataset(folder):
    for inside in ("meta", "meta/report.html", "videos/report.html"):
        with pytest.raises(PortError):
            lerobot_port.report(folder / "arm", folder / "other_arm" / inside, episodes=[0])
    lerobot_port.verify(folder / "other_arm", workers=1)


def test_a_report_shows_no_receipts_for_a_table_that_was_altered_but_kept_its_size(folder):
    table = next(folder.glob("arm/data/*/*.parquet"))
    table.write_bytes(table.read_bytes().replace(b"parquet-cpp", b"PARQUET-CPP"))
    with pytest.raises(PortError, match=r"\.parquet was altered"):
        page(folder / "arm")


def test_a_report_measures_the_statistics_of_a_dataset_without_receipts(folder):
    path = next(folder.glob("plain/data/*/*.parquet"))
    table = pq.read_table(path)
    edited = pa.array([[123.0] * 7] * len(table), table["action"].type)
    pq.write_table(table.set_column(table.column_names.index("action"), "action", edited), path)
    assert page(folder / "plain").count('">123</td>') == 3 * 7  # the min, mean and max
    (folder / "plain/meta/stats.json").unlink()
    assert 'data-label="mean">123</td>' in page(folder / "plain")


def test_a_report_names_the_cameras_that_it_does_not_show(folder):
    toy_dataset(folder / "ten", lengths=[2], cameras=tuple("abcdefghij"), size=(16, 16))
    assert "Not shown: observation.images.j" in page(folder / "ten")
    shutil.rmtree(folder / "plain/videos")
    assert "observation.images.front, whose video files are absent" in page(folder / "plain")


def test_a_report_shows_no_promotion_that_a_later_check_has_overtaken(folder):
    lerobot_port.promote(folder / "arm")
    assert 'id="promotion"' in page(folder / "arm")
    lerobot_port.audit(folder / "arm")
    assert 'id="promotion"' not in page(folder / "arm")


def test_auditing_a_target_does_not_swap_the_users_tolerances_for_looser_ones(folder):
    assert lerobot_port.audit(folder / "arm", tolerances={"position": 1e-30})[CARD]["status"] == "fail"
    assert lerobot_port.audit(folder / "arm", target="franka_panda")[CARD]["status"] == "fail"
    assert lerobot_port.audit(folder / "arm")[CARD]["status"] == "pass"


def test_commands_that_give_no_poses_are_not_called_incompatible_if_the_motion_can_be_replayed(tmp_path):
    inputs.from_bridge(tmp_path / "bridge")
    replay = lerobot_port.audit(tmp_path / "bridge", target="widowx_250")["embodiment_transform_audit"]["replay"]
    assert (replay.get("actions"), "achieved motion was replayed" in replay["reason"]) == ("achieved", True)


def test_a_held_out_dataset_that_changed_since_the_comparison_closes_the_gate(folder):
    lerobot_port.overlap(folder / "arm", folder / "other_arm", workers=1)
    (folder / "plan.yaml").write_text("format: 1\nheld_out: other_arm\n")

    def overlap():
        stages = lerobot_port.promote(folder / "arm", plan=folder / "plan.yaml")["stages"]
        return by_name(stages[0]["checks"])["overlap"]["status"]

    assert overlap() == "pass"
    shutil.copytree(folder / "arm/data", folder / "other_arm/data", dirs_exist_ok=True)
    assert overlap() == "missing"


def test_a_model_whose_weights_are_a_broken_link_gets_no_hash(folder):
    (folder / "model").mkdir()
    (folder / "model/config.json").write_text("{}")
    (folder / "model/weights.bin").symlink_to("../blobs/3fa94c01")
    with pytest.raises(PortError, match=r"weights\.bin"):
        lerobot_port.promote(folder / "arm", artefacts={"model": folder / "model"})


def mixture(folder, out, *names):
    sources = {name: {"path": str(folder / name)} for name in names}
    (folder / "recipe.yaml").write_text(yaml.safe_dump({"format": 1, "sources": sources, "cameras": []}))
    return lerobot_port.mix(folder / "recipe.yaml", out)


def test_lineage_passes_over_no_dataset(folder):
    mixture(folder, folder / "arm", "plain")
    labels = [node["label"] for node in lerobot_port.lineage(folder / "arm")["nodes"]]
    assert "convert" in labels
    assert any(label.endswith("without receipts: plain") for label in labels)


@pytest.mark.parametrize(
    "arguments",
    [
        ["audit", "--target", "widowx_250", "--target", "franka_panda"],
        ["promote", "--to", "shadow", "--to=offline"],
        ["lineage", "--of", "3fa94c01", "--of", "d7e23fa9"],
        ["report", "-o", "a.html", "--out", "b.html"],
    ],
)
def test_an_option_that_takes_one_value_is_not_given_two_in_silence(folder, monkeypatch, arguments):
    monkeypatch.chdir(folder)
    result = CliRunner().invoke(commands, [*arguments, "arm"])
    assert (result.exit_code, "takes one value" in result.output) == (2, True)


def test_no_path_that_the_user_gives_reaches_a_receipt_or_the_report(folder):
    inputs.codec_py(folder / "codec.py")
    mixture(folder, folder / "mixture.json", "arm")
    lerobot_port.overlap(folder / "arm", folder / "other_arm", workers=1)
    codecs = {"latent_actions": f"{folder}/codec.py:Same"}
    lerobot_port.audit(folder / "arm", target=gantry(folder), codecs=codecs, **NO_OFFSETS)
    artefacts = dict.fromkeys(["normaliser", "model", "controller", "evaluator"], f"{folder}/codec.py")
    plan = {
        "format": 1,
        "held_out": f"{folder}/other_arm",
        "artefacts": artefacts | {"mixture": f"{folder}/mixture.json"},
        "stages": {"simulation": {"evidence": [f"{folder}/codec.py", f"{folder}/absent.json"], "result": "pass"}},
    }
    (folder / "plan.yaml").write_text(json.dumps(plan))
    lerobot_port.promote(folder / "arm", plan=folder / "plan.yaml")
    texts = [page(folder / "arm"), *(path.read_text() for path in folder.glob("arm/receipts/**/*.json"))]
    assert len(texts) > 8 and not [text for text in texts if folder.name in text]
