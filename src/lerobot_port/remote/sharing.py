"""Signed addresses, in memory that forked workers share and that has no name by which others could open it."""

import mmap
import struct
import zlib

from .location import Location

_SLOTS, _SLOT_BYTES = 1 << 16, 2048
_HEAD = struct.Struct("II")  # a checksum of the file's name and its address, and the address's length


class SharedAddresses:
    """A file has one slot, which another may take over. No lock is needed, since a torn entry counts as none."""

    def __init__(self) -> None:
        self._memory = mmap.mmap(-1, _SLOTS * _SLOT_BYTES)  # a page takes room only once it is used
        self._used = mmap.mmap(-1, _SLOTS)  # even reading an empty slot would use its page

    def put(self, location: Location, url: str) -> None:
        key, text = str(location).encode(), zlib.compress(url.encode(), 1)
        entry, slot = _HEAD.pack(zlib.crc32(key + text), len(text)) + text, zlib.crc32(key) % _SLOTS
        if len(entry) <= _SLOT_BYTES:
            self._memory[slot * _SLOT_BYTES : slot * _SLOT_BYTES + len(entry)] = entry
            self._used[slot] = 1

    def get(self, location: Location) -> str:
        key = str(location).encode()
        if not self._used[slot := zlib.crc32(key) % _SLOTS]:
            return ""
        entry = self._memory[slot * _SLOT_BYTES : (slot + 1) * _SLOT_BYTES]
        check, length = _HEAD.unpack_from(entry)
        text = entry[_HEAD.size :][:length]
        return zlib.decompress(text).decode() if zlib.crc32(key + text) == check else ""
