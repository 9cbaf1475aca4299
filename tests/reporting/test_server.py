"""`report --serve`, asked only on the loopback port that the test itself opens."""

import io
import json
import re
import signal
import subprocess
import sys
from contextlib import closing
from http.client import HTTPConnection

import av
import pytest

import lerobot_port
from lerobot_port.errors import OptionError
from tests.support.toy import convert_toy, read_counter, toy_episode, toy_source


@pytest.fixture(scope="module")
def dataset(tmp_path_factory):
    """Its video is MJPEG, which no browser plays."""
    episodes = [toy_episode(number, 9, 100 * number, jpeg=True) for number in range(2)]
    made = convert_toy(toy_source(episodes), tmp_path_factory.mktemp("served") / "toy", video="copy")
    assert made.features["observation.images.front"].info["video.codec"] == "mjpeg"
    return made.root


@pytest.fixture(scope="module")
def server(dataset, serving):
    with serving(dataset) as server:
        yield server


def get(port, path, **headers):
    with closing(HTTPConnection("127.0.0.1", port, timeout=60)) as connection:
        connection.request("GET", path, headers=headers)
        response = connection.getresponse()
        return response.status, response.read(), response.headers["Content-Range"]


def test_any_episode_comes_whole_in_h264(server):
    played = json.loads(get(server.server_port, "/episodes/0/1.json")[1])
    with av.open(io.BytesIO(get(server.server_port, f"/{played['video']}")[1])) as video:
        assert video.streams.video[0].codec.name == "h264"
        assert [read_counter(frame.to_ndarray(format="rgb24")) for frame in video.decode()] == [*range(100, 109)]


def test_ranges(server):
    path = "/episodes/0/0.mp4"
    size = len(whole := get(server.server_port, path)[1])
    for asked, first, last in [
        ("0-9", 0, 9),
        ("10-", 10, size - 1),
        ("-5", size - 5, size - 1),
        ("3-9999999", 3, size - 1),
    ]:
        wanted = (206, whole[first : last + 1], f"bytes {first}-{last}/{size}")
        assert get(server.server_port, path, Range=f"bytes={asked}") == wanted
    assert get(server.server_port, path, Range=f"bytes={size}-") == (416, b"", f"bytes */{size}")


def test_it_serves_no_file_and_answers_only_to_its_own_name(server, dataset):
    (dataset.parent / "notes.txt").write_text("private")
    for path in ("/meta/info.json", "/../notes.txt", "/episodes/0/2.mp4", "/episodes/1/0.json", "/episodes/0/-1.json"):
        assert get(server.server_port, path)[0] == 404
    assert server.server_address[0] == "127.0.0.1"
    for host, status in {"localhost:8000": 200, "lab.example": 403, "127.0.0.1.lab.example": 403}.items():
        assert get(server.server_port, "/", Host=host)[0] == status


def test_a_taken_port_and_a_file_to_write_are_refused(server, dataset, tmp_path):
    with pytest.raises(OptionError, match="Leave out --port"):
        lerobot_port.report(dataset, serve=True, port=server.server_port)
    with pytest.raises(OptionError, match="Leave out --out"):
        lerobot_port.report(dataset, tmp_path, serve=True)


def test_the_command_prints_its_address_and_stops_on_ctrl_c(dataset, tmp_path):
    start = "import signal; signal.signal(2, signal.default_int_handler); from lerobot_port.cli import main; main()"
    command = [sys.executable, "-c", start, "report", dataset, "--serve"]
    with subprocess.Popen(
        command, cwd=tmp_path, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True
    ) as process:
        try:
            port = next(found[1] for line in process.stdout if (found := re.search(r"http://127.0.0.1:(\d+)/", line)))
            assert b"Synthetic toy arm" in get(int(port), "/")[1]
            process.send_signal(signal.SIGINT)
            assert process.wait(60) == 0
        finally:
            process.kill()
    assert not any(tmp_path.iterdir())
