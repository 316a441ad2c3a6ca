import random
import tracemalloc

import pytest

from pi_lsp.base import long_text
from pi_lsp.document.words import one_line
from pi_lsp.search.recall.tokenizing import indexable
from pi_lsp.search.tokens import Vocabulary


def tokens(text):
    return set(Vocabulary([]).tokens([text]).split())


def recalled(text):
    return sorted(indexable(text).split())


@pytest.mark.parametrize("work", [one_line, tokens, recalled])
def test_slicing_changes_no_result(work, monkeypatch):
    rng = random.Random(1)
    pieces = ["word", "aB", "camelCase", "_", "9f3", " ", "\n", "\u3000", "\x1f", ",", "你好", "é"]
    texts = ["".join(rng.choices(pieces, k=60)) for _ in range(200)]
    whole = list(map(work, texts))
    monkeypatch.setattr(long_text, "SLICE_CHARS", 5)
    assert list(map(work, texts)) == whole


@pytest.mark.parametrize("word", ["word ", "ab,", "aName ", "你好，"])  # noqa: RUF001
@pytest.mark.parametrize("work", [one_line, tokens, indexable])
def test_a_huge_text_takes_a_small_multiple_of_its_size(work, word, monkeypatch):
    monkeypatch.setattr(long_text, "SLICE_CHARS", 1000)
    text = (word * 20 + " ") * 2000
    work(word)  # compiles its patterns
    tracemalloc.start()
    try:
        work(text)
        _, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert peak < 5 * len(text.encode())
