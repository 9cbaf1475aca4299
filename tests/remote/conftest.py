import pytest

from tests.support.servers import DATA, serving


@pytest.fixture
def server(tmp_path, monkeypatch):
    (tmp_path / "served/lab/data").mkdir(parents=True)
    (tmp_path / "served/lab/data/a file").write_bytes(DATA)
    with serving(tmp_path / "served", monkeypatch) as server:
        yield server
