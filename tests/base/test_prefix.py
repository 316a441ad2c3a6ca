"""An append is told from a rewrite."""

import pytest

from pi_lsp.base.prefix import NO_PREFIX, Prefix
from pi_lsp.base.source import MemorySource


@pytest.mark.parametrize("lines", [3, 2_000_000])
def test_only_the_same_bytes_and_more_continue_a_prefix(lines):
    data = b"a line\n" * lines
    prefix = Prefix.of(MemorySource(data), len(data))
    assert prefix.is_continued_by(MemorySource(data + b"more"))
    for other in (data, data[:-1], b"A" + data[1:] + b"more", data[:-1] + b"!more"):
        assert not prefix.is_continued_by(MemorySource(other))
    assert not NO_PREFIX.is_continued_by(MemorySource(data))


def test_one_changed_byte_anywhere_in_a_few_megabytes_is_a_rewrite():
    data = b"a line\n" * 500_000
    prefix = Prefix.of(MemorySource(data), len(data))
    for place in range(0, len(data), 100_003):
        assert not prefix.is_continued_by(MemorySource(data[:place] + b"!" + data[place + 1 :] + b"more"))
