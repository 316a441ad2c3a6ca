"""Stores open documents. pygls's own store is not used: it splits lines at U+2028, and again on every access."""

import re
import threading
from bisect import bisect_right
from itertools import accumulate
from typing import NamedTuple

from lsprotocol import types

from pi_lsp.base.cancellation import shared_work
from pi_lsp.base.source import MemorySource
from pi_lsp.lsp.file_uris import path_in
from pi_lsp.session import Session
from pi_lsp.store.sessions import is_a_session_in_buffer, session_in_buffer

_LINE_END = re.compile(r"\r\n?|\n")
_AGENT_LANGUAGES = {"prompt", "instructions", "chatagent", "skill"}
_AGENT_FILE = re.compile(r"[/.]prompts/|[/.](?:prompt|instructions|agents?|skill)\.(?:md|txt)$")
_PROMPT_LANGUAGES = _AGENT_LANGUAGES | {"markdown", "plaintext", "text", "git-commit", "gitcommit", "scminput"}
_PROMPT_NAMES = (".md", ".markdown", ".txt", "commit_editmsg")


def _encode(text: str) -> bytes:
    return text.encode("utf-8", "surrogatepass")


class DocumentText:
    """One version of a document. It converts between the editor's positions and byte offsets."""

    def __init__(self, data: bytearray, starts: list[int], encoding: str) -> None:
        self.source = MemorySource(data)
        self.starts = starts
        self._encoding = encoding

    def line(self, number: int) -> str:
        start = self.starts[number]
        end = self.starts[number + 1] if number + 1 < len(self.starts) else self.source.size
        return self.source.read(start, end - start).decode("utf-8", "surrogatepass").rstrip("\r\n")

    def lines(self) -> list[str]:
        return _LINE_END.split(self.source.read(0, self.source.size).decode("utf-8", "surrogatepass"))

    def line_of(self, offset: int) -> int:
        return bisect_right(self.starts, offset) - 1

    def offset(self, position: types.Position) -> int:
        if position.line >= len(self.starts):
            return self.source.size
        return self.starts[position.line] + len(_encode(self.before(position)))

    def before(self, position: types.Position) -> str:
        """Return the text of the line up to the position."""
        text = self.line(position.line) if position.character and position.line < len(self.starts) else ""
        if text.isascii() or self._encoding == "utf-32":
            return text[: position.character]
        codec, size = ("utf-8", 1) if self._encoding == "utf-8" else ("utf-16-le", 2)
        return text.encode(codec, "replace")[: position.character * size].decode(codec, "ignore")

    def position(self, offset: int) -> types.Position:
        line = self.line_of(offset)
        before = self.source.read(self.starts[line], offset - self.starts[line]).decode("utf-8", "ignore")
        return types.Position(line, code_units(before.rstrip("\r\n"), self._encoding))

    def end_of_line(self, line: int) -> types.Position:
        return types.Position(line, code_units(self.line(line), self._encoding))


def code_units(text: str, encoding: str) -> int:
    """Return the length of the text in the code units of the client's position encoding."""
    if text.isascii() or encoding == "utf-32":
        return len(text)
    return len(_encode(text)) if encoding == "utf-8" else len(text.encode("utf-16-le", "surrogatepass")) // 2


class ParsedDocument(NamedTuple):
    """A parsed document is a session together with the version of the text that it was parsed from."""

    session: Session
    text: DocumentText


class OpenDocument:
    """A document that is open in the editor. The event loop edits it, and never waits for a thread that parses it."""

    def __init__(self, item: types.TextDocumentItem, encoding: str) -> None:
        self.uri = item.uri
        self._encoding = encoding
        self.path = path_in(item.uri) or item.uri
        name = self.path.lower()
        self._named_like_a_session = name.endswith(".jsonl")
        language = getattr(item.language_id, "value", item.language_id)
        self._named_like_a_prompt = language in _PROMPT_LANGUAGES or name.endswith(_PROMPT_NAMES)
        self.is_for_an_agent = language in _AGENT_LANGUAGES or bool(_AGENT_FILE.search(name.replace("\\", "/")))
        """This is true if the language or the name marks the file as a prompt, and not just as ordinary text."""
        self._data = bytearray()
        self.text = DocumentText(self._data, [0], encoding)
        self._parsed: ParsedDocument | None = None
        self._recognised: tuple[DocumentText, bool] | None = None
        self._unchanged_bytes = 0
        """This many leading bytes have not changed since the last parse began."""
        self._editing = threading.Lock()
        self._parsing = threading.Lock()
        self._replace(0, 0, _encode(item.text))

    @property
    def is_session(self) -> bool:
        """Decide from the start of the text alone, without a full parse."""
        text, recognised = self.text, self._recognised
        if recognised is None or recognised[0] is not text:
            self._recognised = recognised = text, is_a_session_in_buffer(text.source, self.path)
        return recognised[1]

    @property
    def is_prompt(self) -> bool:
        return self._named_like_a_prompt and not self._named_like_a_session and not self.is_session

    @property
    def has_replaced_bytes(self) -> bool:
        return b"\xef\xbf\xbd" in self._data

    def parsed(self) -> ParsedDocument | None:
        """Return None if the document is not a session. Parsing can take seconds."""
        with shared_work(self._parsing):
            with self._editing:
                text, unchanged_bytes = self.text, self._unchanged_bytes
                self._unchanged_bytes = text.source.size
            earlier = self._parsed
            if earlier and earlier.text is text:
                return earlier
            self._parsed = None
            is_a_prefix = earlier and earlier.session.skeleton.cursor.offset <= unchanged_bytes
            session = session_in_buffer(text.source, self.path, earlier.session if earlier and is_a_prefix else None)
            self._parsed = ParsedDocument(session, text) if session else None
            return self._parsed

    def apply(self, change: types.TextDocumentContentChangeEvent) -> None:
        if isinstance(change, types.TextDocumentContentChangePartial):
            start, end = self.text.offset(change.range.start), self.text.offset(change.range.end)
        else:
            start, end = 0, len(self._data)
        with self._editing:
            self._replace(start, max(start, end), _encode(change.text))

    def _replace(self, start: int, end: int, new: bytes) -> None:
        size = len(self._data)
        if end == size and new.startswith(self._data[start:]):
            # This is an append, though editors may resend the line before it. Earlier versions keep their length.
            self._data += new[size - start :]
            start = size
        else:
            self._data = self._data[:start] + new + self._data[end:]
        self._unchanged_bytes = min(self._unchanged_bytes, start)
        self.text = DocumentText(self._data, self._line_starts(start, end, len(self._data) - size), self._encoding)

    def _line_starts(self, start: int, end: int, growth: int) -> list[int]:
        """Return the line starts after the bytes from `start` to `end` were replaced. Only those lines are split."""
        old = self.text.starts
        first = self.text.line_of(max(0, start - 1))  # a CR before the change may have gained its LF
        later = [offset + growth for offset in old[self.text.line_of(end) + 1 :]]
        changed = self._data[old[first] : later[0] if later else None]
        lines = changed.splitlines(keepends=True)  # like LSP, this splits only at LF, CRLF and CR
        starts = list(accumulate(map(len, lines), initial=old[first]))
        if later or (lines and not lines[-1].endswith((b"\n", b"\r"))):
            starts.pop()
        return old[:first] + starts + later
