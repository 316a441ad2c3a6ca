"""Reads the bytes of a session as UTF-8, from a file, an archive or an editor's buffer."""

import codecs
import json
import os
import stat
import sys
import threading
import weakref
from collections.abc import Callable, Iterator
from contextlib import suppress
from io import BytesIO
from itertools import chain
from typing import Protocol

from pi_lsp.audience import command_name
from pi_lsp.base.compressed import compression_of, decompress
from pi_lsp.errors import NotFoundError, PiLspError

MAX_FILE_BYTES = 4 << 30
MAX_LINE_BYTES = 256 << 20

_FIRST_BLOCK = 8 << 10
_BLOCK = 64 << 10
_READ_AHEAD = 32 << 10
_FIRST_CHECK_BYTES = 2 << 20
_MOST_BYTES_IN_MEMORY = 32 << 20


class Source(Protocol):
    """A fixed-length run of bytes. Anything appended to the file later needs a new source."""

    size: int
    inode: int

    def read(self, offset: int, length: int) -> bytes: ...


class MemorySource:
    """A source whose bytes are held in memory."""

    def __init__(self, data: bytes | bytearray) -> None:
        self._data = data
        self.size = len(data)
        self.inode = 0

    def read(self, offset: int, length: int) -> bytes:
        return bytes(self._data[offset : min(offset + length, self.size)])


class _SpooledSource:
    """A source for unpacked or recoded bytes. They stay in memory, or go to a private temporary file if large."""

    def __init__(self) -> None:
        from tempfile import SpooledTemporaryFile  # slow to import, and few files need it

        self._file = SpooledTemporaryFile(_MOST_BYTES_IN_MEMORY)  # noqa: SIM115
        weakref.finalize(self, self._file.close).atexit = False
        self._lock = threading.Lock()
        self.size = self.inode = 0

    def append(self, chunk: bytes) -> None:
        self._file.seek(self.size)
        self.size += self._file.write(chunk)

    def read(self, offset: int, length: int) -> bytes:
        with self._lock:
            self._file.seek(offset)
            return self._file.read(max(0, min(length, self.size - offset)))


class _HeldFile:
    """A source that keeps its file open, so that it reads the same bytes after the file is replaced or deleted."""

    _descriptor = -1  # until the file is open

    def __init__(self, path: str) -> None:
        _require_regular_file(path)
        self._descriptor = _open(path)
        status = os.fstat(self._descriptor)
        self.size, self.inode = status.st_size, status.st_ino

    def read(self, offset: int, length: int) -> bytes:
        return os.pread(self._descriptor, max(0, min(length, self.size - offset)), offset)

    def __del__(self) -> None:
        if self._descriptor >= 0:
            os.close(self._descriptor)


class _ReopenedFile:
    """A source that reopens its file for each read. Windows cannot replace an open file or rename its folder."""

    def __init__(self, path: str) -> None:
        status = _require_regular_file(path)
        self._path = os.path.abspath(path)
        self.size, self.inode = status.st_size, status.st_ino
        self._buffer = 0, b""  # an offset and the bytes read ahead from it, so that short reads share one open

    def read(self, offset: int, length: int) -> bytes:
        length = max(0, min(length, self.size - offset))
        if length >= _READ_AHEAD:
            return self._reopen_and_read(offset, length)
        start, data = self._buffer
        if offset < start or offset + length > start + len(data):
            self._buffer = offset, self._reopen_and_read(offset, min(_READ_AHEAD, self.size - offset))
            start, data = self._buffer
        return data[offset - start : offset - start + length]

    def _reopen_and_read(self, offset: int, length: int) -> bytes:
        with suppress(FileNotFoundError):
            descriptor = _open(self._path)
            try:
                if os.fstat(descriptor).st_ino == self.inode:
                    return _read_at(descriptor, offset, length)
            finally:
                os.close(descriptor)
        raise PiLspError(f"{self._path} was moved, replaced or deleted while it was being read.", "Try again.")


if sys.platform == "win32":
    from pi_lsp.base.windows import open_shared as _open

    FileSource = _ReopenedFile
else:
    FileSource = _HeldFile

    def _open(path: str) -> int:
        return os.open(path, os.O_RDONLY | os.O_NONBLOCK)


def _require_regular_file(path: str) -> os.stat_result:
    status = os.stat(path)
    if not stat.S_ISREG(status.st_mode):
        raise PiLspError(f"{path} is not a regular file.", "Give the path of a session's .jsonl file.")
    return status


def _read_at(descriptor: int, offset: int, length: int) -> bytes:
    """Do as `os.pread`, which Windows lacks."""
    os.lseek(descriptor, offset, os.SEEK_SET)
    return os.read(descriptor, max(0, length))


def open_source(path: str, should_continue: Callable[[Source], bool] = lambda start: True) -> Source:
    """Open a file. Unpacking or recoding stops early if `should_continue` rejects the bytes produced so far."""
    try:
        file = FileSource(path)
        if file.size > MAX_FILE_BYTES:
            cause = f"{path} is over the limit of 4 GiB."
            raise PiLspError(cause, "Read a copy of its first lines (`head -n`) instead.")
        start = file.read(0, 4)
        if compression := compression_of(start):
            return _converted(decompress(path, compression, MAX_FILE_BYTES), should_continue)
        if _utf16_encoding(start):
            return _converted((file.read(offset, _BLOCK) for offset in range(0, file.size, _BLOCK)), should_continue)
        return file
    except (FileNotFoundError, NotADirectoryError, ValueError):
        advice = f"Check the path, or list sessions with {command_name('find')}."
        raise NotFoundError(f"There is no file {path}.", advice) from None
    except OSError as error:
        raise PiLspError(f"Cannot read {path}: {error.strerror}.", "Check the path and its permissions.") from None


def _converted(chunks: Iterator[bytes], should_continue: Callable[[Source], bool]) -> Source:
    first = next(chunks, b"")
    chunks = chain([first], chunks)
    if encoding := _utf16_encoding(first):
        chunks = (text.encode() for text in codecs.iterdecode(chunks, encoding, "replace"))
    source = _SpooledSource()
    next_check = _FIRST_CHECK_BYTES
    for chunk in chunks:
        source.append(chunk)
        if source.size >= next_check:
            if not should_continue(source):
                break
            next_check *= 2
    return source


def _utf16_encoding(start: bytes) -> str:
    """Return the UTF-16 variant, or "" for any other encoding. Apparent UTF-32 is only NUL bytes left by a crash."""
    encoding = json.detect_encoding(start[:4])
    return encoding if encoding.startswith("utf-16") else ""


def text_of(source: Source) -> str:
    return source.read(0, MAX_LINE_BYTES).decode("utf-8-sig", "replace")


def read_text(path: str) -> str | None:
    """Return the text of a small file, or None if it is not a readable regular file."""
    try:
        return text_of(open_source(path, lambda start: start.size < MAX_LINE_BYTES))
    except (PiLspError, OSError):
        return None


def last_bytes(path: str, size: int, count: int) -> bytes:
    """Read the end of a regular file of known size, far more cheaply than a source. Return b"" if it is unreadable."""
    try:
        descriptor = _open(path)
    except OSError:
        return b""
    try:
        return _read_at(descriptor, max(0, size - count), count)
    finally:
        os.close(descriptor)


def blocks(source: Source, start: int = 0, end: int | None = None) -> Iterator[tuple[int, bytes | None]]:
    """Yield blocks of whole lines with their offsets. None stands for one line over `MAX_LINE_BYTES`."""
    end = source.size if end is None else end
    wanted = _FIRST_BLOCK if start == 0 else _BLOCK  # many readers stop after the first records
    while start < end and (block := source.read(start, min(wanted, end - start))):
        wanted = _BLOCK
        if start + len(block) < end:
            block = block[: block.rfind(b"\n") + 1]
        length = len(block)
        if not block:  # one line is longer than the block
            newline = find_bytes(source, b"\n", start, end)
            length = (end if newline is None else min(end, newline + 1)) - start
        yield start, (block or source.read(start, length)) if length <= MAX_LINE_BYTES else None
        start += length


def lines_backwards(source: Source) -> Iterator[bytes]:
    """Yield the lines from last to first, skipping any over `MAX_LINE_BYTES`."""
    end = source.size
    while end > 0:
        start = max(0, end - _FIRST_BLOCK)
        block = source.read(start, end - start)
        whole_lines = block.find(b"\n") + 1 if start else 0
        if start and whole_lines in (0, len(block)):  # one line fills the block
            end = start + len(block)
            start = line_start(source, start, 0)
            if end - start <= MAX_LINE_BYTES:
                yield source.read(start, end - start)
        else:
            yield from reversed(BytesIO(block[whole_lines:]).readlines())
            start += whole_lines
        end = start


def find_bytes(source: Source, wanted: bytes, start: int, end: int | None = None) -> int | None:
    for offset in range(start, source.size if end is None else end, _BLOCK):
        if (found := source.read(offset, _BLOCK + len(wanted) - 1).find(wanted)) >= 0:
            return offset + found
    return None


def line_start(source: Source, offset: int, floor: int) -> int:
    while offset > floor:
        start = max(floor, offset - _FIRST_BLOCK)
        if (found := source.read(start, offset - start).rfind(b"\n")) >= 0:
            return start + found + 1
        offset = start
    return floor
