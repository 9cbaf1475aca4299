"""The real client against a loopback Hub."""

import json
import os
import subprocess
import sys
from itertools import count

import pytest
from click.testing import CliRunner

import lerobot_port
from lerobot_port import push
from lerobot_port.cli import commands
from lerobot_port.errors import DatasetError, OptionError, OutputError, PortError, SourceError
from tests.support.hub import TOKEN, Refusal
from tests.support.toy import ToySource, convert_toy, read_counter, toy_episode, toy_source

REPO = "lab/toy"
WRITES = ("put_blob", "commit", "create_tag", "delete_tag", "settings")


def on_disk(root):
    files = {path.relative_to(root).as_posix(): path.read_bytes() for path in root.rglob("*") if path.is_file()}
    return files | {"README.md": files["README.md"].replace(b"OWNER/NAME", REPO.encode())}


def tagged(hub):
    return {path: data for path, data in hub.repos[REPO].files("v3.0").items() if path != ".gitattributes"}


def writes(hub):
    return [name for name, _ in hub.requests if name in WRITES]


@pytest.fixture
def small_commits(monkeypatch):
    monkeypatch.setattr("lerobot_port.publishing.push.FILES_PER_COMMIT", 6)


@pytest.fixture
def waits(monkeypatch):
    monkeypatch.setattr("time.sleep", (seconds := []).append)
    return seconds


def test_a_push_is_private_sends_the_card_first_and_tags_last(hub, large, small_commits):
    before = on_disk(large)
    summary = push(large, REPO)
    repo = hub.repos[REPO]
    assert repo.private and tagged(hub) == before == on_disk(large)
    assert summary["commit"] == repo.tags["v3.0"] == repo.branches["main"]
    assert writes(hub)[-2:] == ["commit", "create_tag"]
    trees = [set(tree) for _, tree in repo.commits.values()]
    assert trees[1] == {".gitattributes", "README.md", "receipts/dataset_manifest.json"}
    assert "meta/info.json" in trees[-1] - trees[-2]
    assert not any(TOKEN.encode() in data or str(large).encode() in data for data in tagged(hub).values())


def test_stock_lerobot_and_our_loader_load_the_second_push_by_repo_id(hub, large, small, tmp_path):
    from lerobot.datasets.lerobot_dataset import LeRobotDataset

    push(large, "lab/loaded")
    push(small, "lab/loaded")
    stock = LeRobotDataset("lab/loaded", root=tmp_path / "download", video_backend="pyav")
    for dataset in (stock, lerobot_port.load("lab/loaded")):
        assert len(dataset) == 7 + 12 + 9 + 5
        assert read_counter(dataset[20]["observation.images.front"]) == 520
    lerobot_port.verify(tmp_path / "download")


def test_pushing_again_changes_nothing(hub, small):
    push(small, REPO)
    hub.requests.clear()
    assert push(small, REPO)["sent"] == writes(hub) == []


def test_a_smaller_dataset_removes_our_old_files_and_no_others(hub, large, small):
    push(large, REPO)
    theirs = {"notes.md": b"a", "videos/teaser.mp4": b"b", "receipts/invoice.json": b"{}"}
    theirs["videos/observation.images.front/chunk-000/file-002.mp4"] = b"replaced by hand"
    hub.repos[REPO].commit(theirs)
    summary = push(small, REPO)
    assert tagged(hub) == on_disk(small) | theirs
    assert "data/chunk-000/file-002.parquet" in summary["removed"]


def test_stray_files_and_receipts_that_describe_other_things_stay_at_home(hub, small):
    own = on_disk(small)
    private = ("promotion_and_rollback_receipt", "split_overlap_report", "embodiment_transform_audit")
    for stray in (".env", "notes.txt", "data/.DS_Store", *(f"receipts/{name}.json" for name in private)):
        (small / stray).write_text("{}")
    (small / "receipts/action_representation_card.json").write_text("{}")
    push(small, REPO)
    assert tagged(hub) == own | {"receipts/action_representation_card.json": b"{}"}


def test_a_killed_push_resumes_without_sending_a_finished_file_again(hub, large):
    uploads = count(1)

    def kill_at_the_eighth(name, _):
        if name == "put_blob" and next(uploads) >= 8:
            process.kill()
            raise Refusal(500)

    hub.before = kill_at_the_eighth
    process = subprocess.Popen([sys.executable, "-c", "from lerobot_port.cli import main; main()", "push", large, REPO])
    assert process.wait(60) < 0
    finished = set(hub.blobs)
    assert finished and not hub.repos[REPO].tags
    hub.before = lambda name, path: None
    hub.requests.clear()
    push(large, REPO)
    assert tagged(hub) == on_disk(large)
    assert hub.paths("put_blob") and not finished & {path.removeprefix("/lfs/") for path in hub.paths("put_blob")}


@pytest.mark.parametrize("cut", range(8))
def test_wherever_a_push_stops_the_tag_is_whole_and_the_next_one_cleans_up(
    hub, large, small, unreviewed, small_commits, cut
):
    push(small, REPO)
    commits = count()

    def stop(name, _):
        if name in ("commit", "delete_tag") and next(commits) == cut:
            raise Refusal(403)

    hub.before = stop
    with pytest.raises(OutputError):
        push(large, REPO)
    assert tagged(hub) == on_disk(small)
    push(unreviewed, REPO)
    assert tagged(hub) == on_disk(unreviewed)


def test_a_429_on_every_endpoint_is_waited_out(hub, large, small, waits):
    push(small, REPO)
    hub.requests.clear()
    limited = set()

    def limit_once(name, _):
        if name not in limited:
            limited.add(name)
            raise Refusal(429, headers={"RateLimit": '"api";r=0;t=55'} if name == "commit" else {"Retry-After": "7"})

    hub.before = limit_once
    push(large, REPO)
    assert tagged(hub) == on_disk(large)
    assert {"create", "tree", "download", "validate_card", "put_blob", "commit", "delete_tag", "create_tag"} <= limited
    assert {7, 56} <= set(waits)
    assert len(hub.paths("put_blob")) == len(set(hub.paths("put_blob")))


def test_a_hub_that_stays_busy_ends_in_advice(hub, small, waits):
    def busy(name, _):
        raise Refusal(503)

    hub.before = busy
    with pytest.raises(OutputError, match=r"(?s)503.*Rerun"):
        push(small, REPO)
    assert waits[:3] == [1, 2, 4]


def test_a_missing_token_or_network_is_explained(hub, small, monkeypatch):
    monkeypatch.delitem(os.environ, "HF_TOKEN")
    with pytest.raises(OutputError, match="hf auth login"):
        push(small, REPO)
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)
    with pytest.raises(OutputError, match="offline"):
        push(small, REPO)


def test_an_existing_public_repository_needs_public(hub, small):
    hub.create(REPO, private=False)
    with pytest.raises(OptionError, match="is public"):
        push(small, REPO)
    assert writes(hub) == []
    push(small, REPO, public=True)
    assert tagged(hub) == on_disk(small)


def test_public_opens_a_private_repository_that_only_ever_held_this_dataset(hub, small):
    push(small, REPO)
    push(small, REPO, public=True)
    assert not hub.repos[REPO].private


def test_public_does_not_expose_an_earlier_private_push(hub, small, unreviewed):
    push(unreviewed, REPO)
    with pytest.raises(OptionError, match="history"):
        push(small, REPO, public=True)
    assert hub.repos[REPO].private and tagged(hub) == on_disk(unreviewed)


def test_an_unrelated_repository_is_overwritten_only_when_asked(hub, small):
    theirs = {"README.md": b"Mine", "table.csv": b"1", "receipts/dataset_manifest.json": b"[1]"}
    hub.create(REPO).commit(theirs)
    with pytest.raises(OptionError, match=r"(?s)table\.csv.*--overwrite"):
        push(small, REPO)
    assert writes(hub) == []
    push(small, REPO, overwrite=True)
    assert tagged(hub) == theirs | on_disk(small)


def test_another_writers_tables_would_spoil_the_dataset_so_they_stop_the_push(hub, small):
    hub.create(REPO).commit({"data/chunk-000/episode_000000.parquet": b"version 2.1"})
    with pytest.raises(OutputError, match="episode_000000"):
        push(small, REPO, overwrite=True)
    assert writes(hub) == []


def test_a_branch_that_would_shadow_the_tag_stops_the_push(hub, small):
    repo = hub.create(REPO)
    repo.branches["v3.0"] = repo.branches["main"]
    with pytest.raises(OutputError, match="branch"):
        push(small, REPO)


def test_files_that_the_hub_ignored_keep_the_tag_from_moving(hub, small):
    hub.create(REPO).commit({".gitignore": b"*.mp4"})
    with pytest.raises(OutputError, match=r"file-000\.mp4"):
        push(small, REPO, overwrite=True)
    assert not hub.repos[REPO].tags


class Interrupted(ToySource):
    def read(self, shard, fields, cameras):
        raise SourceError("The disk went away.", "Mount it.")


def test_an_unfinished_dataset_is_refused(hub, small, tmp_path):
    with pytest.raises(SourceError):
        convert_toy(toy_source([toy_episode(0, 5)], kind=Interrupted), tmp_path / "out")
    with pytest.raises(DatasetError, match="unfinished"):
        push(tmp_path / "out", REPO)
    (small / ".lerobot-port").mkdir()  # as a kill during the last step leaves it
    with pytest.raises(DatasetError, match="unfinished"):
        push(small, REPO)
    assert hub.requests == []


@pytest.mark.parametrize(
    ("path", "change"),
    [
        ("data/chunk-000/file-000.parquet", lambda path: path.write_bytes(path.read_bytes()[::-1])),
        ("videos/observation.images.front/chunk-000/file-000.mp4", lambda path: path.unlink()),
        ("data/chunk-000/file-001.parquet", lambda path: path.touch()),
        ("receipts/dataset_manifest.json", lambda path: path.unlink()),
        ("receipts/dataset_manifest.json", lambda path: path.write_text('{"format": 1}')),
        ("receipts/schema_registry.json", lambda path: path.write_text('{"format": 1}')),
        ("README.md", lambda path: path.write_text("---\nlicense: apache-2.0\n---\n")),
        ("README.md", lambda path: path.write_text("---\nlicense: [\n---\n")),
    ],
)
def test_an_altered_dataset_is_refused_whoever_reviews_it(hub, small, path, change):
    change(small / path)
    with pytest.raises(PortError, match=path):
        push(small, REPO, reviewer="Reviewer", reason="It looks fine.")
    assert hub.requests == []


def test_additions_to_the_card_go_up_even_if_saved_on_windows(hub, small):
    card = (small / "README.md").read_text() + "\nOur note.\n"
    (small / "README.md").write_text(card, encoding="utf-8-sig", newline="\r\n")
    push(small, REPO)
    assert tagged(hub)["README.md"].decode() == card.replace("OWNER/NAME", REPO)


@pytest.mark.parametrize("repo_id", ["toy", "lab/to y", "https://huggingface.co/datasets/lab/toy", "lab/../toy", ""])
def test_a_malformed_repo_id_is_refused(hub, small, repo_id):
    with pytest.raises(OptionError, match="OWNER/NAME"):
        push(small, repo_id)


def test_a_dry_run_lists_the_files_and_the_decision_without_the_network(hub, small):
    result = CliRunner().invoke(commands, ["push", str(small), REPO, "--dry-run", "--public", "--json"])
    summary = json.loads(result.stdout)
    assert summary["files"] == {path: len(data) for path, data in on_disk(small).items()}
    assert (summary["rights"]["allowed"], summary["rights"]["licence"]) == (True, "CC-BY-4.0")
    assert (result.exit_code, hub.requests) == (0, [])


def test_the_command_says_where_the_dataset_is(hub, small):
    result = CliRunner().invoke(commands, ["push", str(small), REPO])
    assert f"{hub.url}/datasets/{REPO} (private)" in result.stdout and "consent, privacy" in result.stdout


@pytest.mark.parametrize("endpoint", ["lfs_batch", "commit"])
def test_a_full_quota_is_named_and_the_push_resumes_once_there_is_room(hub, small, endpoint):
    def full(name, _):
        if name == endpoint:
            raise Refusal(403, "Private repository storage limit reached, please upgrade your plan")

    hub.before = full
    with pytest.raises(OutputError, match=r"(?s)storage quota.*limit reached.*100 GB") as refusal:
        push(small, REPO)
    assert "Log in" not in str(refusal.value)
    hub.before = lambda name, path: None
    push(small, REPO)
    assert tagged(hub) == on_disk(small)


def test_a_dry_run_gives_the_size_beside_the_quota(small):
    assert "quota of 100 GB" in CliRunner().invoke(commands, ["push", str(small), REPO, "--dry-run"]).output
    assert push(small, REPO, public=True, dry_run=True)["free_quota"] is None
