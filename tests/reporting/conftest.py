import os
import threading
from contextlib import contextmanager
from queue import Queue
from unittest.mock import patch

import pytest

import lerobot_port
from lerobot_port.reporting.server import ReportServer
from tests.reporting.browsers import PROGRAMS, Browser, programs


@pytest.fixture(scope="module", params=PROGRAMS)
def running_browser(request):
    if not all(programs(request.param)):
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"needs {' and '.join(PROGRAMS[request.param])}")
    browser = Browser(request.param)
    yield browser
    browser.driver.quit()


@pytest.fixture
def browser(running_browser):
    yield running_browser
    running_browser.leave()


@pytest.fixture(scope="session")
def serving():
    """Runs `report(..., serve=True)` in a thread, and gives its server."""

    @contextmanager
    def serving(dataset, **options):
        started, serve = Queue(), ReportServer.serve_forever
        with patch.object(ReportServer, "serve_forever", lambda server: (started.put(server), serve(server, 0.02))):
            thread = threading.Thread(target=lerobot_port.report, args=[dataset], kwargs=options | {"serve": True})
            thread.start()
            server = started.get(timeout=120)
        try:
            yield server
        finally:
            server.shutdown()
            thread.join()

    return serving
