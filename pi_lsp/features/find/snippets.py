"""Formats the snippet and the speaker of a search hit."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from pi_lsp.document.blocks import Marked
from pi_lsp.search.snippets import Snippet
from pi_lsp.session import Kind
from pi_lsp.session.wrappers import without_wrapper_tags

if TYPE_CHECKING:
    from pi_lsp.search.recall.hits import RecallHit

_SPEAKERS = {Kind.USER: "prompt", Kind.ASSISTANT: "reply", Kind.RESULT: "output", Kind.SHELL: "shell"}
_SPEAKERS |= {Kind.COMPACTION: "summary", Kind.BRANCH_SUMMARY: "summary", Kind.SESSION_INFO: "name"}


def marked(snippet: Snippet) -> Iterator[str | Marked]:
    position = 0
    for start, end in snippet.marks:
        yield without_wrapper_tags(snippet.text[position:start])
        yield Marked(snippet.text[start:end])
        position = end
    yield without_wrapper_tags(snippet.text[position:])


def unmarked(snippet: Snippet) -> str:
    return "".join(piece if isinstance(piece, str) else piece.text for piece in marked(snippet))


def source_label(hit: "RecallHit") -> str:
    """Say where a hit comes from. "work" is an agent's thinking and calls, as opposed to its reply."""
    if hit.error:
        return "similar error" if hit.is_only_similar else "error"
    if hit.kind is Kind.ASSISTANT and hit.is_work:
        return "work"
    return _SPEAKERS.get(hit.kind, hit.kind.value.replace("_", " "))
