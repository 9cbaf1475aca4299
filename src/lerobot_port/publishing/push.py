"""Putting a finished dataset on the Hugging Face Hub."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from typing import NotRequired, TypedDict

from huggingface_hub.errors import HFValidationError
from huggingface_hub.utils import validate_repo_id  # type: ignore[attr-defined]

from lerobot_port import names
from lerobot_port.advice import some
from lerobot_port.dataset.integrity import check_files
from lerobot_port.dataset.licensing import with_statement
from lerobot_port.dataset.reader import Dataset
from lerobot_port.documents import validate
from lerobot_port.errors import DatasetError, OptionError, OutputError, PortError
from lerobot_port.files import PathLike, absolute
from lerobot_port.meaning.licences import stated_licence
from lerobot_port.progress import progress_bar
from lerobot_port.publishing.contents import Changes, Upload, changes, checked_card, differing, uploads, with_hub_edits
from lerobot_port.publishing.decision import REVIEW, RightsDecision, decide
from lerobot_port.publishing.hub import FREE_PRIVATE_BYTES, Repository
from lerobot_port.writing.card import CARD
from lerobot_port.writing.receipts import MANIFEST

TAG = "v3.0"
"""The revision that LeRobot loads."""
FILES_PER_COMMIT = 99  # the Hub recommends fewer than 100
_NEW_REPOSITORY = "push to a new repository."


class RightsError(PortError):
    """The dataset's rights do not allow this push."""


class PushSummary(TypedDict):
    """What `push` did. A dry run has none of the keys from `url` on."""

    repo_id: str
    dataset: str  # The dataset's id.
    public: bool
    dry_run: bool
    rights: RightsDecision
    files: dict[str, int]  # The size in bytes of each file, by its path.
    free_quota: int | None  # The bytes that a free account may hold in private. It is None for a public push.
    url: NotRequired[str]
    commit: NotRequired[str]
    tag: NotRequired[str]
    sent: NotRequired[list[str]]
    removed: NotRequired[list[str]]


def push(
    dataset: PathLike,
    repo_id: str,
    *,
    public: bool = False,
    dry_run: bool = False,
    overwrite: bool = False,
    licence: str | None = None,
    reviewer: str | None = None,
    reason: str | None = None,
) -> PushSummary:
    """Upload a dataset to the Hugging Face Hub and move its v3.0 tag. A push that was cut short resumes.

    Args:
        dataset: The folder of a dataset that lerobot-port wrote.
        repo_id: The repository, as OWNER/NAME.
        public: Let anyone see it. Without this, a public repository is refused.
        dry_run: Use no network and write nothing. A refusal on rights is then in the result's `rights`, not raised.
        overwrite: Allow a repository that holds files which lerobot-port did not push.
        licence: State that it is your own recording, under this licence. Only the uploaded copy records that.
        reviewer: Who decides to push despite the rights. The name is uploaded.
        reason: The reviewer's grounds, such as a written permission.
    """
    repo_id, stored = _checked_id(repo_id), _open_finished(dataset)
    opened = with_statement(stored, stated_licence(licence)) if licence else stored
    rights = decide(opened, repo_id, public, reviewer, reason)
    if not (rights["allowed"] or dry_run):
        raise RightsError(" ".join([f"{opened.root} was not pushed.", *rights["refusals"]]), str(rights["remedy"]))
    check_files(opened)
    files = uploads(opened, stored, repo_id, rights["review"])
    sizes = {path: upload.size for path, upload in files.items()}
    summary = PushSummary(
        repo_id=repo_id,
        dataset=opened.id,
        public=public,
        dry_run=dry_run,
        rights=rights,
        files=sizes,
        free_quota=None if public else FREE_PRIVATE_BYTES,
    )
    if dry_run:
        return summary
    if rights["review"] and reviewer:
        opened.add_receipt(REVIEW, rights["review"])
    repository = Repository(repo_id)
    commit, planned = _publish(repository, opened, files, public, overwrite)
    removed = [path for path in planned.delete if path not in files]
    return {**summary, "url": repository.url, "commit": commit, "tag": TAG, "sent": planned.send, "removed": removed}


def _open_finished(root: PathLike) -> Dataset:
    """Hash only the receipts, which give the rights, so that a refusal need not wait an hour for the rest."""
    dataset = Dataset(absolute(root))
    if (dataset.root / names.WORK).exists():
        raise DatasetError(f"{dataset.root} is unfinished.", "Rerun the command that was writing it; it resumes.")
    if (dataset.root / names.PROVENANCE).exists() and not dataset.has_receipt():
        raise DatasetError(f"{dataset.root / MANIFEST} is missing.", "Restore it from a good copy, or convert again.")
    validate(dataset.receipt("dataset_manifest"), "dataset_manifest", str(dataset.root / MANIFEST))
    check_files(dataset, hashed=["receipts"])
    return dataset


def _checked_id(repo_id: str) -> str:
    repo_id = repo_id.strip()
    with suppress(HFValidationError):
        validate_repo_id(repo_id)
        if "/" in repo_id:
            return repo_id
    raise OptionError(
        f"{repo_id!r} is not a repository's id.", "Give OWNER/NAME, in letters, digits, '-', '_' and '.'."
    )


def _publish(
    repository: Repository, dataset: Dataset, files: Mapping[str, Upload], public: bool, overwrite: bool
) -> tuple[str, Changes]:
    """Make the repository hold `files`, and return its last commit and what was changed."""
    mark = f"lerobot-port {dataset.id[:16]}"  # It starts each commit's title, and tells which dataset was pushed.
    repository.create(private=not public)
    commit, private = repository.head()
    _check_refs_and_visibility(repository, private, public)
    if card := with_hub_edits(repository, files[CARD].read().decode()):
        checked_card(card.encode(), dataset.rights, f"The card as edited at {repository.url}", "Correct it there.")
        files = {**files, CARD: Upload.of_text(card)}
    planned = changes(repository, commit, files, card_is_ours=card is not None)
    if private and public:
        _check_history(repository, mark, planned)
    _check_other_files(repository, planned, overwrite)

    for batch in _batches(planned.delete):
        repository.delete(batch, f"{mark}: remove {len(batch)} old files")
    # The card goes first, so that no data is ever there without its licence; info.json last, since it makes a dataset.
    first = [path for path in planned.send if path in (MANIFEST, CARD)]
    rest = sorted((path for path in planned.send if path not in first), key=lambda path: path == names.INFO)
    with progress_bar("Pushing", len(files), "files", len(files) - len(planned.send)) as bar:
        for batch in (*_batches(first), *_batches(rest)):
            repository.add({path: files[path].content for path in batch}, f"{mark}: add {len(batch)} files")
            bar.update(len(batch))

    commit, _ = repository.head()
    if wrong := differing(repository.files(commit), files):
        raise OutputError(
            f"{repository.id} does not hold {some(wrong)} as sent, so its {TAG} tag was not moved.",
            "Check that no .gitignore there excludes them and that nobody else is pushing, then rerun the command.",
        )
    repository.move_tag(TAG, commit)
    if public and private:
        repository.make_public()
    return commit, planned


def _check_refs_and_visibility(repository: Repository, private: bool, public: bool) -> None:
    if not (private or public):
        raise OptionError(
            f"{repository.id} is public, and nothing was pushed.",
            f"Pass --public, make the repository private in its settings, or {_NEW_REPOSITORY}",
        )
    if any(branch.name == TAG for branch in repository.refs().branches):
        raise OutputError(
            f"{repository.id} has a branch named {TAG}, which LeRobot might load in place of the tag.",
            f"Delete that branch, or {_NEW_REPOSITORY}",
        )


def _check_history(repository: Repository, mark: str, planned: Changes) -> None:
    """Refuse to make a repository public if any commit, branch or pull request may hold other data."""
    harmless = (f"{mark}: add", "initial commit")
    unchecked = [commit for commit in repository.commits() if not commit.title.startswith(harmless)]
    refs = repository.refs(with_pull_requests=True)
    if unchecked or planned.delete or len(refs.branches) > 1 or refs.pull_requests:
        raise OptionError(
            f"{repository.id} is private and its history holds more than this dataset. All of it would be public.",
            f"Make it public in its settings if that is right, or {_NEW_REPOSITORY}",
        )


def _check_other_files(repository: Repository, planned: Changes, overwrite: bool) -> None:
    if planned.intruders:
        raise OutputError(
            f"{repository.id} holds {some(planned.intruders)}, which LeRobot would read as part of this dataset. "
            "lerobot-port did not push them, so it does not delete them.",
            f"Delete them there, or {_NEW_REPOSITORY}",
        )
    at_risk = [path for path in planned.others if path in planned.send or not planned.is_ours]
    if at_risk and not overwrite:
        raise OptionError(
            f"{repository.id} holds {some(at_risk)}, which lerobot-port did not push.",
            f"Pass --overwrite to replace files of the same names and keep the rest, or {_NEW_REPOSITORY}",
        )


def _batches(paths: Sequence[str]) -> Iterator[Sequence[str]]:
    return (paths[start : start + FILES_PER_COMMIT] for start in range(0, len(paths), FILES_PER_COMMIT))
