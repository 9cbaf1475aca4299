"""One camera's footage, from a cached index for random access, or fetched by episode for streaming."""

import hashlib
from concurrent.futures import Future
from dataclasses import astuple
from functools import partial
from typing import TYPE_CHECKING, BinaryIO

import numpy as np

from lerobot_port.dataset.cache import Mapped, cache_folder
from lerobot_port.dataset.declarations import reading
from lerobot_port.dataset.reader import Dataset
from lerobot_port.dataset.versions import local_versions
from lerobot_port.documents import read_json
from lerobot_port.episode import Array
from lerobot_port.files import atomic, write_json
from lerobot_port.remote.location import Location
from lerobot_port.video.mp4 import PACKETS, StreamFormat, read_packets
from lerobot_port.video.packets import Footage, read_file

if TYPE_CHECKING:
    from lerobot_port.remote.ranges import Fetched


class PacketRequests:
    """The byte ranges that a batch needs of remote videos. Sending many together spares the network's thread."""

    def __init__(self) -> None:
        self._reads: list[tuple[Location, int, int]] = []
        self.answers: list[Future[Fetched]] = []

    def add(self, location: Location, spans: list[tuple[int, int]]) -> int:
        """Return where their answers will begin."""
        self._reads += [(location, *span) for span in spans]
        return len(self._reads) - len(spans)

    def send(self, least: int = 1) -> None:
        if len(self._reads) - len(self.answers) >= least:
            from lerobot_port.remote.ranges import fetch_ranges

            self.answers += fetch_ranges(self._reads[len(self.answers) :])


class IndexedVideo:
    """The packet tables of a camera's local files, end to end in one mapped array. It keeps no video file open."""

    def __init__(self, dataset: Dataset, episodes: Array, camera: str) -> None:
        self._files, self._root = dataset.files(camera), str(dataset.root)
        versions = local_versions(dataset, episodes, camera)
        needs = hashlib.sha256(np.array([self._files.number, self._files.first, dataset.lengths]).tobytes()).hexdigest()
        with cache_folder("packet-index", [self._root, camera, dataset.info.fps, needs, versions]) as folder:
            if not (folder / "files.json").exists():
                entries = []
                with atomic(folder / "packets") as draft, draft.open("wb") as out:
                    for number in versions:
                        with dataset.file(self._files.paths[number]).open() as file:
                            format, packets = locate_packets(dataset, camera, number, file)
                        entries.append([number, out.tell() // PACKETS.itemsize, *astuple(format)])
                        out.write(packets.tobytes())
                write_json(folder / "files.json", entries)
            self._entries = {
                number: (start, StreamFormat(*rest)) for number, start, *rest in read_json(folder / "files.json")
            }
        self._packets = Mapped(folder / "packets", PACKETS)

    def footage(self, episode: int) -> Footage:
        number = int(self._files.number[episode])
        path, (start, format) = f"{self._root}/{self._files.paths[number]}", self._entries[number]
        first = int(self._files.first[episode])
        return Footage(path, format, self._packets.array[start:], first, partial(read_file, path))


class StreamedVideo:
    """It fetches an episode's packets in one read. Episodes should come file by file, as it keeps one index."""

    def __init__(self, dataset: Dataset, camera: str) -> None:
        self._dataset, self._camera = dataset, camera
        self._tables: dict[int, tuple[StreamFormat, Array]] = {}

    def footage(self, episode: int) -> Footage:
        files = self._dataset.files(self._camera)
        number, first = int(files.number[episode]), int(files.first[episode])
        location = self._dataset.location / files.paths[number]
        with location.open() as file:
            if number not in self._tables:
                self._tables = {number: locate_packets(self._dataset, self._camera, number, file)}
            format, packets = self._tables[number]
            shown = packets[first : first + self._dataset.lengths[episode]]
            start, last = int(packets["offset"][shown["keyframe"].min()]), packets[shown["packet"].max()]
            file.seek(start)
            data = file.read(int(last["offset"] + last["size"]) - start)
        return Footage(location, format, packets, first, lambda a, b: data[a - start : b - start])


def locate_packets(dataset: Dataset, camera: str, number: int, file: BinaryIO) -> tuple[StreamFormat, Array]:
    files = dataset.files(camera)
    episodes = files.episodes[number]
    shared = len(episodes) > 1 or files.first[episodes[0]] > 0
    with reading(dataset.location / files.paths[number]):
        needed = int((files.first[episodes] + dataset.lengths[episodes]).max())
        return read_packets(file, dataset.info.fps if shared else None, needed)
