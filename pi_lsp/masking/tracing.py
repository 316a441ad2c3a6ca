"""Learns the credentials that an answer may show, from the logs that it quotes.

Learning all of a session's takes longer than most answers do. But an answer has few words that could be one, and
seeking a word in a log is quick. So only the entries that hold such a word are examined, and those that it names.
"""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from itertools import islice
from typing import NamedTuple

from pi_lsp.base.patterns import lazy_regex
from pi_lsp.base.source import Source, blocks
from pi_lsp.errors import PiLspError
from pi_lsp.masking.conversation import RequestedText, value_given_to
from pi_lsp.masking.redactor import Redactor
from pi_lsp.masking.rules.requests import sign_of_path
from pi_lsp.masking.rules.values import is_distinctive, looks_random
from pi_lsp.masking.suspects import cut_words_to_trace, weak_values_shown, words_to_trace
from pi_lsp.masking.texts import texts_in
from pi_lsp.search.entry_map import EntryMap
from pi_lsp.session.entry import Kind
from pi_lsp.session.format import SessionHead
from pi_lsp.session.message import Message
from pi_lsp.session.session import Session
from pi_lsp.store.cards import Card
from pi_lsp.store.store import Store

BYTES_LEARNED_WHOLE = 200_000
"""So much takes about as long as tracing."""

_MOST_WORDS_TRACED = 200
_FIRST_PLACES = 4
_SHORTEST_SURELY_RANDOM = 12
_NAMING_REACH = 60
_TELLING_END = 9
"""An answer may have cut off the rest of a value."""
_ENTRIES_TO_A_CALL = 100
_BEFORE_A_VALUE = (b'"', b"'", b"`", b"\\n", b"\\t", b",", b";", b"|", "│".encode(), "→".encode())

_NAME = lazy_regex(rb"pass|pw|secret|token(?!s)|key|cred|authorization|cookie")
_PASSWORD_CUES = (b"assword", b"ASSWORD", b"assphrase", b"ASSPHRASE")
_PASSWORD_IN_A_RECORD = lazy_regex(
    rb"""\w{7,30}(?: for [\w -]{1,40}?)?\\?["']?(?: ?[:=]| is) ?"""
    rb"""(?:\\?["'`]([^"'`\\]{6,80})|([a-z]{4}(?: [a-z]{4}){3}|[^\s"'`\\,;]{6,80}))"""
)


class Quotation(NamedTuple):
    """What an answer shows of one log."""

    text: str
    entry_ids: frozenset[str] = frozenset()

    def may_hold_a_credential(self, session_id: str) -> bool:
        """A list of sessions has a title of each, and most titles are no reason to open their log."""
        return bool(self.entry_ids) or any(word not in session_id for word in words_to_trace(self.text, set()))


class _Log(NamedTuple):
    source: Source
    head: SessionHead
    entries: EntryMap

    def message(self, index: int) -> Message:
        return self.entries.message(self.source, self.head, index)

    def without_own_names(self, words: set[str]) -> set[str]:
        """Its id and its folder can stand in every record."""
        return {word for word in words if word not in self.head.id and word not in self.head.cwd}


def learn_behind(
    redactor: Redactor, store: Store, quotations: Mapping[str, Quotation], opened: Iterable[Session]
) -> None:
    """`quotations` are by path. `opened` are those of the sessions that are read already."""
    sessions = {session.path: session for session in opened}
    room = BYTES_LEARNED_WHOLE
    pending, done = list(quotations.items()), set(quotations)
    for path, quotation in pending:
        with suppress(PiLspError, OSError):  # its file went away just now
            card = None if path in sessions else store.card(path)
            if card and card.size > room and not quotation.may_hold_a_credential(card.id):
                continue
            if log := _log_of(store, sessions.get(path), card):
                is_small = log.source.size <= room
                room -= log.source.size if is_small else 0
                _learn_from_log(redactor, log, quotation, is_small=is_small)
                # A subagent or a fork can repeat a value that only its parent names.
                parent = store.parent_of(log.head)
                if parent and parent.path not in done:
                    done.add(parent.path)
                    pending.append((parent.path, Quotation(quotation.text)))


def _learn_from_log(redactor: Redactor, log: _Log, quotation: Quotation, *, is_small: bool) -> None:
    words = log.without_own_names(words_to_trace(quotation.text, set(log.entries.ids)))
    redactor.learn_from(log.head.title)
    if is_small or len(words) > _MOST_WORDS_TRACED:
        redactor.learn(map(log.message, range(len(log.entries.ids))))
    else:
        _learn_around(redactor, log, words, quotation)


def learn_from_files(redactor: Redactor, text: str, files: Mapping[str, str]) -> None:
    """`files` are by path, and the text shows a part of each."""
    words = words_to_trace(text, set())
    for path, content in files.items():
        near = [*words, *weak_values_shown([content], text)]
        redactor.learn_from(content, near if len(near) < _MOST_WORDS_TRACED else None)
        if sign := sign_of_path(path):
            redactor.learn_requested(RequestedText(content, sign, path))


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
    words = words | log.without_own_names(cut_words_to_trace(quotation.text, "\n".join(shown_texts)))
    found = dict(_places_of(words, quotation.text, log.source))
    holders = log.entries.indexes_holding(found) if found else set()
    messages |= {index: log.message(index) for index in holders - named}
    for index, message in list(messages.items()):
        messages |= {one: log.message(one) for one in _what_asked_for(log, index, message) if one not in messages}
    near = {*words, *found.values(), *weak_values_shown(shown_texts, quotation.text)}
    redactor.learn((messages[index] for index in sorted(messages)), near)


def _places_of(words: set[str], text: str, source: Source) -> Iterator[tuple[int, str]]:
    """The offset of each word, and of each named password that the text shows, whatever it looks like.

    A word such as a branch's name can stand in every record, and is followed up only where it may be named.
    """
    counts = dict.fromkeys(words, 0)
    random = {word for word in words if looks_random(word) and len(word) >= _SHORTEST_SURELY_RANDOM}
    for offset, block in blocks(source):
        block = block or b""
        for word in words:
            for start in _starts_of(word.encode(), block):
                counts[word] += 1
                if word in random or counts[word] <= _FIRST_PLACES or _may_be_named(block, start, start + len(word)):
                    yield offset + start, word
        for start in [start for cue in _PASSWORD_CUES for start in _starts_of(cue, block)]:
            if named := _PASSWORD_IN_A_RECORD.match(block, start):
                value = named[named.lastindex or 0].decode("utf-8", "replace")
                if is_distinctive(value) and (value[:_TELLING_END] in text or value[-_TELLING_END:] in text):
                    yield offset + start, value


def _starts_of(word: bytes, block: bytes) -> list[int]:
    """Python seeks backwards up to twice as fast."""
    starts, end = [], len(block)
    while (end := block.rfind(word, 0, end)) >= 0:
        starts.append(end)
    return starts[::-1]


def _may_be_named(raw: bytes, start: int, end: int) -> bool:
    """By a name beside it; or by a command or a heading, if it starts a line or a cell."""
    before, after = raw[max(0, start - _NAMING_REACH) : start], raw[end : end + _NAMING_REACH]
    return before.rstrip(b" ").endswith(_BEFORE_A_VALUE) or bool(_NAME.search((before + b" " + after).lower()))


def _what_asked_for(log: _Log, index: int, message: Message) -> Iterator[int]:
    """The reply that has a result's call, or what came just before a prompt or before a call that types."""
    earlier = (one for one in range(index - 1, max(-1, index - _ENTRIES_TO_A_CALL), -1) if log.entries.is_spoken[one])
    if message.kind is Kind.USER:
        yield from islice(earlier, 2)
    elif any(map(value_given_to, message.calls)):
        yield from range(max(0, index - 2), index)
    elif call_id := message.result.call_id.encode("utf-8", "replace"):
        yield from islice((one for one in earlier if call_id in log.entries.raw(log.source, one)), 1)
