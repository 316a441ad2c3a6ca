"""Detects whether a file was appended to or rewritten, so that only the new part has to be read."""

import zlib
from typing import NamedTuple

from pi_lsp.base.source import Source

_BYTES_CHECKED_WHOLE = 8 << 20  # This takes about 5 ms, and is done at each append.
_SAMPLE_BYTES = 4096
_SAMPLES = 64


class Prefix(NamedTuple):
    """A prefix stands for the first bytes of a file, which were read earlier."""

    size: int = 0
    checksum: int = 0

    @classmethod
    def of(cls, source: Source, size: int) -> "Prefix":
        return cls(size, _checksum(source, size))

    def is_continued_by(self, source: Source) -> bool:
        """Test whether the source starts with these bytes and is longer. This is always False for the empty prefix."""
        return 0 < self.size < source.size and _checksum(source, self.size) == self.checksum


NO_PREFIX = Prefix()


def _checksum(source: Source, end: int) -> int:
    """Checksum the first `end` bytes. Beyond 8 MiB, only evenly spaced samples are read."""
    if end <= _BYTES_CHECKED_WHOLE:
        return zlib.crc32(source.read(0, end))
    total = source.inode & 0xFFFFFFFF  # editors and `sed -i` write a new file, whatever they change
    for sample in range(_SAMPLES):
        total = zlib.crc32(source.read((end - _SAMPLE_BYTES) * sample // (_SAMPLES - 1), _SAMPLE_BYTES), total)
    return total
