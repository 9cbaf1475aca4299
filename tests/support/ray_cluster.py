"""Converts on a real cluster of two Ray nodes on loopback, and kills the second while it holds a unit."""

import os
import sys
import threading
import time
from dataclasses import dataclass
from pathlib import Path
from unittest.mock import patch

import pytest

import lerobot_port
from tests.support.rlds import toy_rlds
from tests.support.servers import serving
from tests.support.toy import ToySource, toy_episode, toy_source

TOKEN = "a-made-up-token"


@dataclass(frozen=True, kw_only=True)
class Choreographed(ToySource):
    folder: Path

    def read(self, shard, fields, cameras):
        node, log = os.environ["NODE_NAME"], self.folder / "log"
        for record, episode in zip(shard.records, super().read(shard, fields, cameras), strict=True):
            with log.open("a") as file:
                print(node, record.address, file=file)
            if node == "second" and log.read_text().count("second") == 3:
                (self.folder / "stalled").touch()
            if node == "head" or (self.folder / "stalled").exists():
                wait_for(self.folder / ("killed" if node == "head" else "never"))
            yield episode


def wait_for(path):
    for _ in range(3000):
        if path.exists():
            return
        time.sleep(0.1)
    raise TimeoutError(path)


def main(folder):
    from ray.cluster_utils import Cluster

    episodes = [toy_episode(number, 8, 8 * number) for number in range(16)]
    lerobot_port.convert(toy_source(episodes, per_shard=2), folder / "local")
    small = {"num_cpus": 1, "object_store_memory": 80 << 20, "node_ip_address": "127.0.0.1"}
    quick = {"health_check_initial_delay_ms": 0, "health_check_period_ms": 500, "health_check_failure_threshold": 4}
    cluster = Cluster()
    try:
        # Ray's API server asks the clouds' metadata addresses where it runs, even with usage statistics off.
        with patch("ray._private.node.Node.start_api_server"):
            os.environ["NODE_NAME"] = "head"
            cluster.add_node(include_dashboard=False, _system_config=quick, **small)
            os.environ["NODE_NAME"] = "second"
            second = cluster.add_node(**small)

        def kill():
            wait_for(folder / "stalled")
            second.kill_all_processes(check_alive=False, allow_graceful=False, wait=True)
            (folder / "killed").touch()

        threading.Thread(target=kill, daemon=True).start()
        os.environ["RAY_ADDRESS"] = cluster.address
        source = toy_source(episodes, kind=Choreographed, per_shard=2, folder=folder)
        lerobot_port.convert(source, folder / "ray", executor="ray")
        toy_rlds(folder / "raw/toy", count=2)
        recipe = "sources: {a: {from: raw/toy}, b: {from: 'gs://raw/toy'}}\nconvert: --fps 5\ncameras: []\n"
        (folder / "two.yaml").write_text(recipe)
        with pytest.MonkeyPatch.context() as driver, serving(folder, driver) as server:  # the nodes know nothing of it
            driver.setenv("CLOUDSDK_AUTH_ACCESS_TOKEN", TOKEN)
            server.fault = lambda path, headers: None if headers["Authorization"] == f"Bearer {TOKEN}" else 401
            lerobot_port.convert(folder / "two.yaml", folder / "built", executor="ray")
        logs = Path(cluster.head_node.get_logs_dir_path())
        files = [path for path in (*logs.rglob("*"), *folder.rglob("*")) if path.is_file()]
        assert not [path for path in files if TOKEN.encode() in path.read_bytes()]
    finally:
        for node in cluster.list_all_nodes():
            node.kill_all_processes(check_alive=False, allow_graceful=False, wait=True)


if __name__ == "__main__":
    from tests.support import ray_cluster  # the nodes find the class under this name

    ray_cluster.main(Path(sys.argv[1]))
    os._exit(0)  # Ray's native threads can hang the interpreter's exit once their cluster has been killed.
