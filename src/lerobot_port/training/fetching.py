"""Random access to a remote dataset. Rows and packet indexes are cached as samples need them; video never is."""

import hashlib
import os
import secrets
import shutil
import weakref
from collections.abc import Callable, Iterable, Sequence
from dataclasses import astuple, replace
from functools import lru_cache, partial
from pathlib import Path

import numpy as np

from lerobot_port.dataset.cache import cache_folder, mapped_arrays, store_arrays
from lerobot_port.dataset.versions import remote_versions
from lerobot_port.episode import Array
from lerobot_port.remote.location import Location
from lerobot_port.remote.partial import PartialFile
from lerobot_port.remote.ranges import changed
from lerobot_port.training.plan import LoadPlan
from lerobot_port.training.tables import Column, Vocabularies, as_float32, flattened, supplied_columns, unflattened
from lerobot_port.training.videos import PacketRequests, locate_packets
from lerobot_port.video.mp4 import PACKETS, StreamFormat
from lerobot_port.video.packets import Footage

_PIECE_BYTES = 4 << 20
"""A larger table is fetched in pieces of about this size, as far as its row groups allow."""
_INDEX_BYTES = 64 << 10
_MAPPED_FILES = 1024
Fetch = Callable[[], None]


class RemoteFiles:
    """It holds no connection and no thread, so it may be forked or pickled at any time."""

    def __init__(self, plan: LoadPlan) -> None:
        dataset = self._dataset = plan.dataset
        self._keys, self._cameras = plan.keys, sorted(plan.videos)
        self._folders = {key: self._folder(plan, key) for key in [None, *self._cameras]}
        tables = dataset.files()
        sizes = np.array([entry.size if (entry := dataset.listed.get(path)) else 0 for path in tables.paths])
        pieces, rows = np.maximum(sizes // _PIECE_BYTES, 1), np.bincount(tables.number, dataset.lengths).astype(int)
        self._piece = tables.first * pieces[tables.number] // np.maximum(rows, 1)[tables.number]

    def _folder(self, plan: LoadPlan, camera: str | None) -> str:
        dataset, files = plan.dataset, plan.dataset.files(camera)
        versions = remote_versions(dataset, plan.episodes, camera)
        layout = hashlib.sha256(np.array([files.number, files.first, dataset.lengths]).tobytes()).hexdigest()
        content = dataset.info.fps if camera else [self._keys, supplied_columns(dataset)]
        key = [str(dataset.location), camera, layout, content, versions or secrets.token_hex()]
        with cache_folder("fetched", key) as folder:
            if not versions:  # Nothing would show that the files have changed, so no later run may use it.
                weakref.finalize(self, _remove, folder, os.getpid())
            return str(folder)

    def missing(self, episodes: Iterable[int]) -> Sequence[Fetch]:
        """Return the fetches that must come before these episodes are read. They may run at once, in threads."""
        tables: dict[int, list[int]] = {}
        videos = set()
        for episode in set(episodes):
            if not os.path.exists(self._rows_path(episode)):  # noqa: PTH110  (a Path would cost more than the call)
                tables.setdefault(int(self._dataset.files().number[episode]), []).append(episode)
            videos |= {(camera, int(self._dataset.files(camera).number[episode])) for camera in self._cameras}
        return [partial(self._fetch_rows, *each) for each in tables.items()] + [
            partial(self._fetch_index, *each)
            for each in videos
            if not os.path.exists(self._index_path(*each))  # noqa: PTH110
        ]

    def _rows_path(self, episode: int) -> str:
        number = int(self._dataset.files().number[episode])
        return f"{self._folders[None]}/{number // 1000}/{number}-{self._piece[episode]}"

    def _index_path(self, camera: str, number: int) -> str:
        return f"{self._folders[camera]}/{number // 1000}/{number}"

    def _fetch_rows(self, number: int, wanted: list[int]) -> None:
        """Store the pieces that hold `wanted`, and any others that came along in the same row groups."""
        dataset, piece = self._dataset, self._piece
        episodes = dataset.files().episodes[number]
        block = as_float32(dataset.block(number, self._keys, episodes[np.isin(piece[episodes], piece[wanted])]))
        for own in np.setdiff1d(piece[block.episodes], piece[np.setdiff1d(episodes, block.episodes)]):
            members = piece[block.episodes] == own
            rows, lengths = np.repeat(members, block.lengths), block.lengths[members]
            words: Vocabularies = {}
            arrays = flattened(dataset, {key: values[rows] for key, values in block.columns.items()}, words)
            starts = list(zip(block.episodes[members].tolist(), (np.cumsum(lengths) - lengths).tolist(), strict=True))
            header = [{key: list(own) for key, own in words.items()}, starts]
            store_arrays(Path(self._rows_path(block.episodes[members][0])), arrays, header)

    def _fetch_index(self, camera: str, number: int) -> None:
        with PartialFile(self._video(camera, number), _INDEX_BYTES) as file:
            format, packets = locate_packets(self._dataset, camera, number, file)  # type: ignore[arg-type]
        header = [astuple(format), file.size, file.stamp]
        store_arrays(Path(self._index_path(camera, number)), {"packets": packets.view(np.uint8)}, header)

    def _video(self, camera: str, number: int) -> Location:
        return self._dataset.location / self._dataset.files(camera).paths[number]

    def rows(self, episode: int) -> tuple[int, dict[str, Column]]:
        """Return an episode's first row, and the columns in which it counts."""
        starts, columns = _rows(self._rows_path(episode))
        return starts[episode], columns

    def footage(self, episode: int, requests: PacketRequests, camera: str, steps: Array) -> Footage:
        """Add the packets of these steps to `requests`. Decoding waits for them."""
        files = self._dataset.files(camera)
        number = int(files.number[episode])
        index = _index(path := self._index_path(camera, number), self._dataset.location, files.paths[number])
        location, format, packets, version = index
        footage = Footage(location, format, packets, int(files.first[episode]), lambda start, stop: b"")
        spans = footage.spans(steps)
        first = requests.add(location, spans)

        def read(start: int, stop: int) -> bytes:
            fetched = requests.answers[next(n for n, span in enumerate(spans, first) if start < span[1])].result()
            if (fetched.size, fetched.stamp) != version:
                Path(path).unlink(missing_ok=True)
                _index.cache_clear()
                raise changed(location)
            return fetched.data[start - fetched.start : stop - fetched.start]

        return replace(footage, read=read)


@lru_cache(maxsize=_MAPPED_FILES)
def _rows(path: str) -> tuple[dict[int, int], dict[str, Column]]:
    arrays, (words, starts) = mapped_arrays(path)
    return dict(starts), unflattened(arrays, words)


@lru_cache(maxsize=_MAPPED_FILES)
def _index(path: str, root: Location, video: str) -> tuple[Location, StreamFormat, Array, tuple[int, str]]:
    arrays, (format, size, stamp) = mapped_arrays(path)
    return root / video, StreamFormat(*format), arrays["packets"].view(PACKETS), (size, stamp)


def _remove(folder: Path, owner: int) -> None:
    if os.getpid() == owner:
        shutil.rmtree(folder, ignore_errors=True)
