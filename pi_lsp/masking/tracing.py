"""Learns the credentials that an answer may show, from the logs that it quotes.

Learning all of a session's takes longer than most answers do. But an answer has few words that could be one, and
seeking a word in a log is quick. So only the entries that hold such a word are examined, and those that it names.
"""

import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from itertools import islice
from typing import NamedTuple

from pi_lsp.core.entry import Kind
from pi_lsp.core.format import Head
from pi_lsp.core.message import Message
from pi_lsp.core.patterns import lazy_regex
from pi_lsp.core.session import Session
from pi_lsp.core.source import Source, blocks
from pi_lsp.errors import PiLspError
from pi_lsp.masking.conversation import Requested
from pi_lsp.masking.redactor import Redactor
from pi_lsp.masking.rules.cues import lowered, places
from pi_lsp.masking.rules.loose_words import is_worth_tracing
from pi_lsp.masking.rules.requests import sign_of_path
from pi_lsp.masking.rules.values import looks_random
from pi_lsp.masking.texts import texts_in
from pi_lsp.search.entry_map import EntryMap
from pi_lsp.store.store import Store

BYTES_LEARNED_WHOLE = 200_000
"""So much takes about as long as tracing."""

_MOST_WORDS_TRACED = 200
_FIRST_PLACES = 4
_SHORTEST_SURELY_RANDOM = 12
_NAMING_REACH = 60
_ENTRIES_TO_A_CALL = 100
_BEFORE_A_VALUE = (b'"', b"'", b"`", b"\\n", b"\\t", b",", b";", b"|", "│".encode(), "→".encode())
_WEAKLY_NAMED = lazy_regex(r"""\w{2,20}["']?(?: ?[:=]| is)[ "'`]{0,3}([^\s"'`,;]{4,})""")
_PASSWORD_COLUMN = lazy_regex(
    r"passw(?:or)?d(?:[,;\t]\w| *[|│]|(?<=[,;\t|]password)\r?\n|(?<=[ |] password) *\n|   \w)"
)

_NAME = lazy_regex(rb"pass|pw|secret|token(?!s)|key|cred|authorization|cookie")
_WORD = lazy_regex(r"[A-Za-z0-9][A-Za-z0-9-]{4,}[A-Za-z0-9]")
_WORD_WITH_SIGNS = lazy_regex(r"(?<![\w!@#$%^&*+~.])[!@#$%^&*+~]?\w++[!@#$%^&*+~][\w!@#$%^&*+~.]*", re.ASCII)
_LONGEST_PART_SOUGHT = 40


class Quotation(NamedTuple):
    """What an answer shows of one log."""

    text: str
    entry_ids: frozenset[str] = frozenset()


class _Log(NamedTuple):
    source: Source
    head: Head
    entries: EntryMap

    def message(self, index: int) -> Message:
        return self.entries.message(self.source, self.head, index)


def learn_behind(
    redactor: Redactor, store: Store, quotations: Mapping[str, Quotation], opened: Iterable[Session]
) -> None:
    """`quotations` are by path. `opened` are those of the sessions that are read already."""
    sessions = {session.path: session for session in opened}
    room = BYTES_LEARNED_WHOLE
    for path, quotation in quotations.items():
        with suppress(PiLspError, OSError):  # its file went away just now
            if log := _log_at(store, path, sessions.get(path)):
                is_small = log.source.size <= room
                room -= log.source.size if is_small else 0
                own_names = f"{log.head.id} {log.head.cwd}"
                words = {one for one in _words_to_trace(quotation.text, set(log.entries.ids)) if one not in own_names}
                redactor.learn_from(log.head.title)
                if is_small or len(words) > _MOST_WORDS_TRACED:
                    redactor.learn(map(log.message, range(len(log.entries.ids))))
                else:
                    _learn_around(redactor, log, words, quotation)


def learn_from_files(redactor: Redactor, text: str, files: Mapping[str, str]) -> None:
    """`files` are by path, and the text shows a part of each."""
    words = _words_to_trace(text, set())
    for path, content in files.items():
        near = [*words, *_weak_values_shown([content], text)]
        redactor.learn_from(content, near if len(near) < _MOST_WORDS_TRACED else None)
        if sign := sign_of_path(path):
            redactor.learn_requested(Requested(content, sign, path))


def _log_at(store: Store, path: str, session: Session | None) -> _Log | None:
    if session:
        return _Log(session.source, session.head, EntryMap.of(session.entries))
    from pi_lsp.search.index import read_index  # an answer about one session has no use for the index
    from pi_lsp.search.mapped_file import MappedFile

    card = store.card(path)
    if card is None:
        return None
    with read_index(store.cache_dir) as index:
        file = MappedFile(card, index).mapped()
        return _Log(file.source, file.head, file.entries)


def _words_to_trace(text: str, ids: set[str]) -> set[str]:
    """Each is as the log stores it, whatever is escaped there."""
    starts = (word[:_LONGEST_PART_SOUGHT] for word in set(_WORD.findall(text)) - ids)
    words = {word for word in starts if is_worth_tracing(word) and not _only_names_a_file(word, text)}
    with_signs = (word.rstrip(".") for word in set(_WORD_WITH_SIGNS.findall(text)))
    return words | {
        word for word in with_signs if len(word) > 6 and word not in (word.lower(), word.upper()) and looks_random(word)
    }


def _only_names_a_file(word: str, text: str) -> bool:
    """As `full-plan-v2` does in a path. Such a word is like a passphrase, and can stand in every record."""
    if "-" not in word or not word.islower() or looks_random(word):
        return False
    return text.count(word) == text.count(f"/{word}") + text.count(f"{word}/") - text.count(f"/{word}/")


def _learn_around(redactor: Redactor, log: _Log, words: set[str], quotation: Quotation) -> None:
    holders = log.entries.indexes_holding(_places_of(words, log.source)) if words else set()
    named = {index for index, entry_id in enumerate(log.entries.ids) if entry_id in quotation.entry_ids}
    messages = {index: log.message(index) for index in holders | named}
    for index, message in list(messages.items()):
        messages |= {one: log.message(one) for one in _what_asked_for(log, index, message) if one not in messages}
    shown_texts = (text for index in named for text, _ in texts_in(messages[index]))
    near = [*words, *_weak_values_shown(shown_texts, quotation.text)]
    redactor.learn((messages[index] for index in sorted(messages)), near)


def _weak_values_shown(sources: Iterable[str], text: str) -> set[str]:
    """Each with its name, as its source has it. The heading of a column of passwords counts too."""
    found = set()
    for source in sources:
        lower = lowered(source)
        for position, _ in places(lower, ("pass", "secret", "pw")):
            named = _WEAKLY_NAMED.match(lower, position)
            if named and source[named.start(1) : named.end(1)] in text:
                found.add(source[position : named.end()])
            elif heading := _PASSWORD_COLUMN.match(lower, position):
                found.add(source[position : heading.end()])
    return found


def _places_of(words: set[str], source: Source) -> Iterator[int]:
    """A word such as a folder's name can stand in every record, and is followed up only where it may be named."""
    counts = dict.fromkeys(map(str.encode, words), 0)
    random = {word.encode() for word in words if looks_random(word) and len(word) >= _SHORTEST_SURELY_RANDOM}
    for offset, block in blocks(source):
        block = block or b""
        for word in counts:
            position = block.find(word)
            while position >= 0:
                counts[word] += 1
                end = position + len(word)
                if word in random or counts[word] <= _FIRST_PLACES or _may_be_named(block, position, end):
                    yield offset + position
                position = block.find(word, end)


def _may_be_named(raw: bytes, start: int, end: int) -> bool:
    """By a name beside it; or by a command or a heading, if it starts a line or a cell."""
    before, after = raw[max(0, start - _NAMING_REACH) : start], raw[end : end + _NAMING_REACH]
    return before.rstrip(b" ").endswith(_BEFORE_A_VALUE) or bool(_NAME.search((before + b" " + after).lower()))


def _what_asked_for(log: _Log, index: int, message: Message) -> Iterator[int]:
    """The reply that has a result's call, or what was said just before a prompt."""
    earlier = (one for one in range(index - 1, max(-1, index - _ENTRIES_TO_A_CALL), -1) if log.entries.is_spoken[one])
    if message.kind is Kind.USER:
        yield from islice(earlier, 2)
    elif call_id := message.result.call_id.encode("utf-8", "replace"):
        yield from islice((one for one in earlier if call_id in log.entries.raw(log.source, one)), 1)
