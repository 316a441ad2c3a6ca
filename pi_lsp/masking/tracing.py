"""Learns the credentials that an answer may show, from the logs that it quotes.

Learning all of a session's credentials takes longer than most answers do. But few words of an answer could be one,
and searching a log for a word is fast. So only entries that hold such a word, or that the answer names, are examined.
"""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from itertools import islice
from typing import NamedTuple

from pi_lsp.base.patterns import lazy_regex
from pi_lsp.base.source import Source, blocks
from pi_lsp.errors import PiLspError
from pi_lsp.masking.conversation import RequestedText, input_value_of
from pi_lsp.masking.known import SHORTEST_PIECE
from pi_lsp.masking.redactor import Redactor
from pi_lsp.masking.rules.requests import path_strength
from pi_lsp.masking.rules.values import is_distinctive, looks_random
from pi_lsp.masking.suspects import truncated_words_to_trace, weak_values_shown, words_to_trace
from pi_lsp.masking.texts import texts_in
from pi_lsp.search.entry_map import EntryMap
from pi_lsp.session import Kind, Message, Session
from pi_lsp.session.format import SessionHead
from pi_lsp.store import Card, Store

BYTES_LEARNED_WHOLE = 200_000
"""Scanning this many bytes in full takes about as long as tracing."""

_MAX_WORDS_TRACED = 200
_FIRST_HITS = 4
_SHORTEST_SURELY_RANDOM = 12
_NAMING_REACH = 60
_END_CHARS = 9
"""Only this many characters at either end of a value are compared, as an answer may have cut off the rest."""
_MAX_ENTRIES_TO_CALL = 100
_BEFORE_A_VALUE = (b'"', b"'", b"`", b"\\n", b"\\t", b",", b";", b"|", "│".encode(), "→".encode())

_NAME = lazy_regex(rb"pass|pw|secret|token(?!s)|key|cred|authorization|cookie")
_PASSWORD_CUES = (b"assword", b"ASSWORD", b"assphrase", b"ASSPHRASE")
_PASSWORD_IN_A_RECORD = lazy_regex(
    rb"""\w{7,30}(?: for [\w -]{1,40}?)?\\?["']?(?: ?[:=]| is) ?"""
    rb"""(?:\\?["'`]([^"'`\\]{6,80})|([a-z]{4}(?: [a-z]{4}){3}|[^\s"'`\\,;]{6,80}))"""
)


class Quotation(NamedTuple):
    """The text and the entries that an answer shows from one log."""

    text: str
    entry_ids: frozenset[str] = frozenset()

    def may_hold_a_credential(self, session_id: str) -> bool:
        """A list of sessions shows a title for each, and most titles give no reason to open their log."""
        return bool(self.entry_ids) or any(word not in session_id for word in words_to_trace(self.text, set()))


class _Log(NamedTuple):
    source: Source
    head: SessionHead
    entries: EntryMap

    def message(self, index: int) -> Message:
        return self.entries.message(self.source, self.head, index)

    def without_own_names(self, words: set[str]) -> set[str]:
        """Drop words from the session's id and folder, which can occur in every record."""
        return {word for word in words if word not in self.head.id and word not in self.head.cwd}


def learn_from_logs(
    redactor: Redactor, store: Store, quotations: Mapping[str, Quotation], opened: Iterable[Session]
) -> None:
    """Learn from each quoted log and its ancestors. `quotations` is keyed by path; `opened` sessions are reused."""
    sessions = {session.path: session for session in opened}
    bytes_left = BYTES_LEARNED_WHOLE
    pending, queued = list(quotations.items()), set(quotations)
    for path, quotation in pending:
        with suppress(PiLspError, OSError):  # the file may have just been deleted
            card = None if path in sessions else store.card(path)
            if card and card.size > bytes_left and not quotation.may_hold_a_credential(card.id):
                continue
            if log := _log_of(store, sessions.get(path), card):
                is_small = log.source.size <= bytes_left
                bytes_left -= log.source.size if is_small else 0
                _learn_from_log(redactor, log, quotation, is_small=is_small)
                # A subagent or a fork can repeat a value that only its parent names.
                parent = store.parent_of(path, log.head)
                if parent and parent.path not in queued:
                    queued.add(parent.path)
                    pending.append((parent.path, Quotation(quotation.text)))


def _learn_from_log(redactor: Redactor, log: _Log, quotation: Quotation, *, is_small: bool) -> None:
    words = log.without_own_names(words_to_trace(quotation.text, set(log.entries.ids)))
    redactor.learn_from(log.head.title)
    if is_small or len(words) > _MAX_WORDS_TRACED:
        redactor.learn(map(log.message, range(len(log.entries.ids))))
    else:
        _learn_around(redactor, log, words, quotation)


def learn_from_files(redactor: Redactor, text: str, files: Mapping[str, str]) -> None:
    """Learn from files, given as contents by path, of which the text shows a part."""
    words = words_to_trace(text, set())
    for path, content in files.items():
        near = [*words, *weak_values_shown([content], text)]
        redactor.learn_from(content, near if len(near) < _MAX_WORDS_TRACED else None)
        if strength := path_strength(path):
            redactor.learn_requested(RequestedText(content, strength, path))


def _log_of(store: Store, session: Session | None, card: Card | None) -> _Log | None:
    if session:
        return _Log(session.source, session.head, EntryMap.of(session.entries))
    from pi_lsp.search.index import read_index  # an answer about one session has no use for the index
    from pi_lsp.search.mapped_file import MappedFile

    if card is None:
        return None
    with read_index(store.cache_dir) as index:
        file = MappedFile(card, index).mapped()
        return _Log(file.source, file.head, file.entries)


def _learn_around(redactor: Redactor, log: _Log, words: set[str], quotation: Quotation) -> None:
    named = {index for index, entry_id in enumerate(log.entries.ids) if entry_id in quotation.entry_ids}
    messages = {index: log.message(index) for index in named}
    shown_texts = [text for message in messages.values() for text, _ in texts_in(message)]
    words = words | log.without_own_names(truncated_words_to_trace(quotation.text, "\n".join(shown_texts)))
    found = dict(_occurrences_of(words, quotation.text, log.source))
    containing = log.entries.indexes_holding(found) if found else set()
    messages |= {index: log.message(index) for index in containing - named}
    for index, message in list(messages.items()):
        messages |= {i: log.message(i) for i in _request_indexes(log, index, message) if i not in messages}
    near = {*words, *found.values(), *weak_values_shown(shown_texts, quotation.text)}
    redactor.learn((messages[index] for index in sorted(messages)), near)


def _occurrences_of(words: set[str], text: str, source: Source) -> Iterator[tuple[int, str]]:
    """Yield the offset of each word, and of each named password that the text shows, whatever it looks like.

    A word such as a branch name can be in every record, so its later occurrences count only if they may be named.
    """
    counts = dict.fromkeys(words, 0)
    random = {word for word in words if looks_random(word) and len(word) >= _SHORTEST_SURELY_RANDOM}
    for offset, block in blocks(source):
        block = block or b""
        for word in words:
            for start in _starts_of(word.encode(), block):
                counts[word] += 1
                if word in random or counts[word] <= _FIRST_HITS or _may_be_named(block, start, start + len(word)):
                    yield offset + start, word
        for start in [start for cue in _PASSWORD_CUES for start in _starts_of(cue, block)]:
            if named := _PASSWORD_IN_A_RECORD.match(block, start):
                value = named[named.lastindex or 0].decode("utf-8", "replace")
                if is_distinctive(value) and _shows_an_end(text, value):
                    yield offset + start, value


def _shows_an_end(text: str, value: str) -> bool:
    lengths = range(SHORTEST_PIECE, _END_CHARS)
    cut = (piece for length in lengths for piece in (f"{value[:length].rstrip()}…", f"…{value[-length:].lstrip()}"))
    return any(piece in text for piece in (value[:_END_CHARS], value[-_END_CHARS:], *(cut if "…" in text else ())))


def _starts_of(word: bytes, block: bytes) -> list[int]:
    """Return every offset of the word in order. Python searches backwards up to twice as fast as forwards."""
    starts, end = [], len(block)
    while (end := block.rfind(word, 0, end)) >= 0:
        starts.append(end)
    return starts[::-1]


def _may_be_named(raw: bytes, start: int, end: int) -> bool:
    """Return True if a credential's name is nearby, or the word starts a line or a cell under a command or heading."""
    before, after = raw[max(0, start - _NAMING_REACH) : start], raw[end : end + _NAMING_REACH]
    return before.rstrip(b" ").endswith(_BEFORE_A_VALUE) or bool(_NAME.search((before + b" " + after).lower()))


def _request_indexes(log: _Log, index: int, message: Message) -> Iterator[int]:
    """Yield the index of the reply that made a result's call, or of the entries before a prompt or a typing call."""
    earlier = (i for i in range(index - 1, max(-1, index - _MAX_ENTRIES_TO_CALL), -1) if log.entries.is_conversation[i])
    if message.kind is Kind.USER:
        yield from islice(earlier, 2)
    elif any(map(input_value_of, message.calls)):
        yield from range(max(0, index - 2), index)
    elif call_id := message.result.call_id.encode("utf-8", "replace"):
        yield from islice((i for i in earlier if call_id in log.entries.raw(log.source, i)), 1)
