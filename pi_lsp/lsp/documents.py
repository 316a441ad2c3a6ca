"""Open documents. pygls's own store also splits lines at U+2028, and does so on every access."""

import re
import threading
from bisect import bisect_right
from itertools import accumulate

from lsprotocol import types

from pi_lsp.core.session import Session
from pi_lsp.core.source import MemorySource
from pi_lsp.lsp.file_uris import path_in
from pi_lsp.store.sessions import session_in_buffer

_AGENT_LANGUAGES = {"prompt", "instructions", "chatagent", "skill"}
_AGENT_FILE = re.compile(r"[/.]prompts/|[/.](?:prompt|instructions|agents?|skill)\.(?:md|txt)$")
_PROMPT_LANGUAGES = _AGENT_LANGUAGES | {"markdown", "plaintext", "text", "git-commit", "gitcommit", "scminput"}
_PROMPT_NAMES = (".md", ".markdown", ".txt", "commit_editmsg")


def _encode(text: str) -> bytes:
    return text.encode("utf-8", "surrogatepass")


class Text:
    """One version of a document. It converts between the editor's positions and byte offsets."""

    def __init__(self, data: bytearray, starts: list[int], encoding: str) -> None:
        self.source = MemorySource(data)
        self.starts, self._encoding = starts, encoding

    def line(self, number: int) -> str:
        return self.source.read(*self._span(number)).decode("utf-8", "surrogatepass").rstrip("\r\n")

    def lines(self) -> list[str]:
        return [self.line(number) for number in range(len(self.starts))]

    def line_of(self, offset: int) -> int:
        return bisect_right(self.starts, offset) - 1

    def offset(self, position: types.Position) -> int:
        if position.line >= len(self.starts):
            return self.source.size
        return self.starts[position.line] + len(_encode(self.before(position)))

    def before(self, position: types.Position) -> str:
        """The line up to a position."""
        text = self.line(position.line) if position.character and position.line < len(self.starts) else ""
        if text.isascii() or self._encoding == "utf-32":
            return text[: position.character]
        codec, size = ("utf-8", 1) if self._encoding == "utf-8" else ("utf-16-le", 2)
        return text.encode(codec, "replace")[: position.character * size].decode(codec, "ignore")

    def position(self, offset: int) -> types.Position:
        line = self.line_of(offset)
        before = self.source.read(self.starts[line], offset - self.starts[line]).decode("utf-8", "ignore")
        return types.Position(line, units(before.rstrip("\r\n"), self._encoding))

    def end_of_line(self, line: int) -> types.Position:
        return types.Position(line, units(self.line(line), self._encoding))

    def _span(self, line: int) -> tuple[int, int]:
        end = self.starts[line + 1] if line + 1 < len(self.starts) else self.source.size
        return self.starts[line], end - self.starts[line]


def units(text: str, encoding: str) -> int:
    if text.isascii() or encoding == "utf-32":
        return len(text)
    return len(_encode(text)) if encoding == "utf-8" else len(text.encode("utf-16-le", "surrogatepass")) // 2


class Document:
    def __init__(self, item: types.TextDocumentItem, encoding: str) -> None:
        self.uri, self._encoding = item.uri, encoding
        self.path = path_in(item.uri) or item.uri
        name = self.path.lower()
        self._named_like_a_session = name.endswith(".jsonl")
        language = getattr(item.language_id, "value", item.language_id)
        self._named_like_a_prompt = language in _PROMPT_LANGUAGES or name.endswith(_PROMPT_NAMES)
        self.is_for_an_agent = language in _AGENT_LANGUAGES or bool(_AGENT_FILE.search(name.replace("\\", "/")))
        """A prompt by its kind. Any other text only may hold references."""
        self._data = bytearray()
        self.text = Text(self._data, [0], encoding)
        self._parsed: Session | None = None
        self._stale = True
        self._lock = threading.Lock()  # views are rendered in threads, and may ask for the session
        self._replace(0, 0, _encode(item.text))

    @property
    def is_prompt(self) -> bool:
        return self._named_like_a_prompt and not self._named_like_a_session and self.session is None

    @property
    def has_replaced_bytes(self) -> bool:
        return b"\xef\xbf\xbd" in self._data

    @property
    def session(self) -> Session | None:
        with self._lock:
            if self._stale:
                self._stale = False
                self._parsed = session_in_buffer(self.text.source, self.path, self._parsed)
            return self._parsed

    def apply(self, change: types.TextDocumentContentChangeEvent) -> None:
        if isinstance(change, types.TextDocumentContentChangePartial):
            start, end = self.text.offset(change.range.start), self.text.offset(change.range.end)
        else:
            start, end = 0, len(self._data)
        with self._lock:
            self._replace(start, max(start, end), _encode(change.text))

    def _replace(self, start: int, end: int, new: bytes) -> None:
        size = len(self._data)
        if end == size and new.startswith(self._data[start:]):
            # An append, though editors may resend the line before it. Earlier versions keep their own length.
            self._data += new[size - start :]
            start = size
        else:
            self._data = self._data[:start] + new + self._data[end:]
            if self._parsed and start < self._parsed.skeleton.cursor.offset:
                self._parsed = None
        line = self.text.line_of(max(0, start - 1))  # a CR before the change may have gained its LF
        starts = self.text.starts[:line]
        rest = self._data[self.text.starts[line] :].splitlines(keepends=True)  # as LSP: at LF, CRLF and CR only
        starts += accumulate(map(len, rest), initial=self.text.starts[line])
        if rest and not rest[-1].endswith((b"\n", b"\r")):
            starts.pop()
        self.text, self._stale = Text(self._data, starts, self._encoding), True
