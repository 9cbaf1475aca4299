"""Keeps every test off the network and out of the user's caches, and provides the shared fixtures."""

import atexit
import logging
import os
import shutil
import tempfile
from pathlib import Path

import pytest
from hypothesis import settings

_home = tempfile.mkdtemp(prefix="lerobot-port-tests-")
atexit.register(shutil.rmtree, _home, ignore_errors=True)
for _name in [name for name in os.environ if name.startswith(("AWS_", "CLOUDSDK_", "GOOGLE_", "HF_TOKEN"))]:
    del os.environ[_name]
os.environ.update(
    HF_HOME=_home,
    HF_ENDPOINT="http://127.0.0.1:9",
    HF_HUB_DISABLE_TELEMETRY="1",
    HF_HUB_DISABLE_XET="1",
    HF_DATASETS_DISABLE_PROGRESS_BARS="1",
    STORAGE_EMULATOR_HOST="http://127.0.0.1:9",
    AWS_ENDPOINT_URL="http://127.0.0.1:9",
    AWS_EC2_METADATA_DISABLED="true",
    AWS_CONFIG_FILE=os.devnull,
    AWS_SHARED_CREDENTIALS_FILE=os.devnull,
    BOTO_CONFIG=os.devnull,
    CLOUDSDK_CONFIG=_home,
    GCE_METADATA_HOST="127.0.0.1:9",
    GCE_METADATA_IP="127.0.0.1:9",
    NO_GCE_CHECK="true",
    RAY_USAGE_STATS_ENABLED="0",
    WANDB_MODE="disabled",
    OMP_NUM_THREADS="1",
    OPENBLAS_NUM_THREADS="1",
)

settings.register_profile("seeded", derandomize=True, max_examples=40, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session", autouse=True)
def wide_screen():
    """No sentence is wrapped, except where a test sets a width."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("COLUMNS", "10000")
        yield


@pytest.fixture(autouse=True)
def usual_log_level():
    """LeRobot's trainer lowers it for the whole process."""
    logging.getLogger().setLevel(logging.WARNING)


@pytest.fixture(scope="session")
def samples():
    """Real third-party data, kept beside the repository."""
    folder = Path(__file__).parents[2] / "shared" / "samples"
    if not folder.is_dir():
        pytest.skip("../shared/samples is absent")
    return folder


SLOWEST = ("test_judges.py", "test_tfds.py", "test_trainer.py", "test_resuming.py", "test_any_order.py")


def pytest_collection_modifyitems(items):
    """The slowest files go first, so that no process is left alone with one at the end."""
    items.sort(key=lambda item: item.path.name not in SLOWEST)
