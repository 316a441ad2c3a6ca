"""An append is told from a rewrite."""

import pytest

from pi_lsp.base.prefix import NO_PREFIX, Prefix
from pi_lsp.base.source import MemorySource


@pytest.mark.parametrize("lines", [3, 100_000])
def test_only_the_same_bytes_and_more_continue_a_prefix(lines):
    data = b"a line\n" * lines
    prefix = Prefix.of(MemorySource(data), len(data))
    assert prefix.is_continued_by(MemorySource(data + b"more"))
    for other in (data, data[:-1], b"A" + data[1:] + b"more", data[:-1] + b"!more"):
        assert not prefix.is_continued_by(MemorySource(other))
    assert not NO_PREFIX.is_continued_by(MemorySource(data))
