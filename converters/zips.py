"""Listing a zip file piece by piece, and reading its files by their positions.

`zipfile` holds the whole directory, which takes gigabytes for millions of images, and each worker would parse it again.
"""

import struct
import zlib
from collections.abc import Iterator
from typing import BinaryIO, NamedTuple
from zipfile import ZIP_DEFLATED, ZIP_STORED, BadZipFile

from lerobot_port.source import BadEpisode, Location, Reason

# The layouts are those of PKWARE's APPNOTE.TXT, section 4.3. Each begins with a signature.
_END = struct.Struct("<4sH6xII2x")  # the disk's number; the directory's size and offset
_END_64 = struct.Struct("<4s36xQQ4s16x")  # that size and offset again; the locator that follows
_ENTRY = struct.Struct("<4s4xHH4xIIIHHH8xI")
_LOCAL_HEADER = struct.Struct("<4s22xHH")  # the lengths of the name and of the extra field
_LONGEST_ENTRY = _ENTRY.size + 3 * 0xFFFF
_SEE_ZIP64 = 0xFFFFFFFF
_ENCRYPTED, _UTF_8 = 1, 0x800


class ZipMember(NamedTuple):
    size: int
    crc: int
    offset: int
    packed_size: int
    method: int  # -1 if it is encrypted

    @property
    def readable(self) -> bool:
        return self.method in (ZIP_STORED, ZIP_DEFLATED)

    def read(self, archive: BinaryIO, label: str) -> bytes:
        try:
            archive.seek(self.offset)
            signature, name_length, extra_length = _LOCAL_HEADER.unpack(archive.read(_LOCAL_HEADER.size))
            archive.read(name_length + extra_length)
            data = archive.read(self.packed_size)
            if self.method == ZIP_DEFLATED:
                data = zlib.decompressobj(-zlib.MAX_WBITS).decompress(data, self.size + 1)
        except (struct.error, zlib.error, OSError, ValueError, OverflowError) as error:
            raise BadEpisode(Reason.BAD_CHECKSUM, f"{label} is damaged in its zip file") from error
        if signature != b"PK\x03\x04" or len(data) != self.size or zlib.crc32(data) != self.crc:
            raise BadEpisode(Reason.BAD_CHECKSUM, f"{label} does not match its checksum in the zip file")
        return data


def zipped_files(location: Location, size: int) -> Iterator[tuple[str, ZipMember]]:
    """Yield the files of an archive of `size` bytes by their paths. Raises BadZipFile where it is damaged."""
    with location.open() as file:
        try:
            yield from _entries(file, *_find_directory(file, size))
        except (struct.error, ValueError, OSError, OverflowError) as error:
            raise BadZipFile from error


def _find_directory(file: BinaryIO, size: int) -> tuple[int, int]:
    """Seek to the directory. Return its length, and that of anything that was put before the archive."""
    for longest_comment in (0, 0xFFFF):
        file.seek(start := max(0, size - _END_64.size - _END.size - longest_comment))
        tail = file.read()
        if (end := tail.rfind(b"PK\x05\x06", 0, len(tail) - _END.size + 4)) >= (_END_64.size if start else 0):
            break
    _, disk, length, offset = _END.unpack_from(tail, end if end >= 0 else len(tail))
    if end >= _END_64.size and (wide := _END_64.unpack_from(tail, end - _END_64.size))[3] == b"PK\x06\x07":
        end, length, offset = end - _END_64.size, wide[1], wide[2]
    if disk or start + end < length + offset:
        raise BadZipFile
    return length, file.seek(start + end - length) - offset


def _entries(file: BinaryIO, unread: int, shift: int) -> Iterator[tuple[str, ZipMember]]:
    block, at = b"", 0
    while unread or at < len(block):
        if unread and len(block) - at < _LONGEST_ENTRY:
            wanted = min(unread, 2 * _LONGEST_ENTRY)
            block, at, unread = block[at:] + file.read(wanted), 0, unread - wanted
        signature, flags, method, crc, packed, size, named, extra, comment, offset = _ENTRY.unpack_from(block, at)
        extra_at = at + _ENTRY.size + named
        name, at = block[extra_at - named : extra_at], extra_at + extra + comment
        if signature != b"PK\x01\x02" or at > len(block):
            raise BadZipFile
        if _SEE_ZIP64 in (size, packed, offset):
            wide = _zip64_numbers(block[extra_at : extra_at + extra])
            size, packed, offset = [next(wide) if n == _SEE_ZIP64 else n for n in (size, packed, offset)]
        path = name.decode("utf-8" if flags & _UTF_8 or name.isascii() else "cp437").replace("\\", "/")
        if not path.endswith("/"):
            yield path, ZipMember(size, crc, offset + shift, packed, -1 if flags & _ENCRYPTED else method)


def _zip64_numbers(extra: bytes) -> Iterator[int]:
    """Yield the numbers that were too large for their entry. Asking for one too many raises."""
    while (field := struct.unpack_from("<HH", extra))[0] != 1:
        extra = extra[4 + field[1] :]
    yield from struct.unpack_from(f"<{field[1] // 8}Q", extra, 4)
    raise BadZipFile
