"""The names of a dataset's files and columns."""

import hashlib
import re
from functools import lru_cache

INFO = "meta/info.json"
STATS = "meta/stats.json"
TASKS = "meta/tasks.parquet"
EPISODES = "meta/episodes/chunk-000/file-000.parquet"
DATA_PATH = "data/chunk-{chunk_index:03d}/file-{file_index:03d}.parquet"
VIDEO_PATH = "videos/{video_key}/chunk-{chunk_index:03d}/file-{file_index:03d}.mp4"
V2_TASKS = "meta/tasks.jsonl"
V2_EPISODES = "meta/episodes.jsonl"
V2_DATA_PATH = "data/chunk-{episode_chunk:03d}/episode_{episode_index:06d}.parquet"
V2_VIDEO_PATH = "videos/chunk-{episode_chunk:03d}/{video_key}/episode_{episode_index:06d}.mp4"
MODALITY = "meta/modality.json"
PROVENANCE = "receipts/episodes.parquet"
QUARANTINE = "receipts/quarantine.jsonl"
WORK = ".lerobot-port"
"""The folder that holds an unfinished run's parts. A finished dataset has none."""

ACTION = "action"
STATE = "observation.state"
CAMERA_PREFIX = "observation.images."
SOURCE_ID = "source_episode_id"
OUTCOME = "outcome"
OUTCOME_CODES = {"success": 1, "failure": 0, "unknown": -1}
PHASE = "phase"
VALID_PREFIX = "valid."
VALID_ACTION = "valid.action"
INDEX_COLUMNS = ("timestamp", "frame_index", "episode_index", "index", "task_index")


def receipt(name: str) -> str:
    return f"receipts/{name}.json"


@lru_cache(maxsize=4096)
def _plain(name: str) -> str:
    """Make a source's name for something safe as a feature key and as a folder name."""
    return re.sub(r"[^A-Za-z0-9_.-]", "_", name.replace("/", "."))


def source_number(source_id: str) -> int:
    """Return a source's id for an episode as the SOURCE_ID column holds it: dataset checkers reject columns of text."""
    return int.from_bytes(hashlib.sha256(source_id.encode()).digest()[:8]) >> 1


def source_column(field: str) -> str:
    return f"source.{_plain(field)}"


def camera_key(camera: str) -> str:
    return CAMERA_PREFIX + _plain(camera)


def event_column(event: str) -> str:
    return f"event.{event}"


def validity_column(key: str) -> str:
    """Name the bool column that says on which rows the action, a camera or a group of fields is real.

    Where a dataset has no such column, every row is.
    """
    return VALID_PREFIX + key.removeprefix(CAMERA_PREFIX)
