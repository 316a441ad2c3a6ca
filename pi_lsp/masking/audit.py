"""Finds the credentials in many logs, and every entry in which each occurs."""

from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

from pi_lsp.base.cancellation import stop_if_cancelled
from pi_lsp.base.escapes import strip_escapes
from pi_lsp.errors import PiLspError
from pi_lsp.formats import read_session
from pi_lsp.formats.opening import open_log
from pi_lsp.masking.conversation import Conversation
from pi_lsp.masking.known import merge_overlaps
from pi_lsp.masking.redactor import Credential, Redactor
from pi_lsp.masking.texts import texts_in
from pi_lsp.search.spread import spread
from pi_lsp.session import Entry, EntryRef, Message, Session
from pi_lsp.session.format import piece_bytes
from pi_lsp.store import Card

_ENTRIES_BETWEEN_REPORTS = 2000


class SecretLocation(NamedTuple):
    """The place of one credential in a log."""

    value: str
    card: Card
    ref: EntryRef
    turn: str
    line: int
    time: float | None


class Audit(NamedTuple):
    """The result of an audit: a redactor that knows every credential, where each is, and any read errors."""

    redactor: Redactor
    locations: list[SecretLocation]
    unreadable: list[str]


class _Progress(NamedTuple):
    new_bytes: int


def audit(cards: Sequence[Card], report: Callable[[float], None]) -> Audit:
    """Learn the credentials of each log, then search every log for all of them. `report` gets the fraction done."""
    sizes = [card.size for card in cards]
    redactor = Redactor()
    places: dict[SecretLocation, None] = {}
    unreadable: dict[str, None] = {}
    done = 0
    for is_second_pass in (False, True):
        if is_second_pass and not redactor.credentials:
            break
        reader = _ValueFinder(redactor.credentials) if is_second_pass else _learn
        for item in spread(reader, cards, sizes):
            if isinstance(item, _Progress):
                done += item.new_bytes
                report(done / max(1, 2 * sum(sizes)))
            elif isinstance(item, SecretLocation):
                places[item] = None
            elif isinstance(item, PiLspError):
                unreadable[item.cause] = None
            else:
                redactor.add(item)
    return Audit(redactor, list(places), list(unreadable))


_Item = _Progress | SecretLocation | PiLspError | dict[str, Credential]


def _learn(card: Card) -> Iterator[_Item]:
    """Yield the locations at which a rule finds a value, and finally all of the log's credentials."""
    redactor, conversation = Redactor(), Conversation()

    def values_in(session: Session, entry: Entry, message: Message) -> Iterator[str]:
        content = _entry_content(session, entry, message)
        redactor.learn_from(content)  # this comes first: a token's shape gives its kind, and a request does not
        for requested in conversation.requested_in(message):
            redactor.learn_requested(requested)
        for text, name in texts_in(content):
            yield from (match.value for match in merge_overlaps(redactor.named_occurrences(text, name)))

    yield from _locations_in(card, values_in)
    yield redactor.credentials


class _ValueFinder:
    """A callable that yields the locations of known values in a log. It can be sent to another process."""

    def __init__(self, credentials: dict[str, Credential]) -> None:
        self._credentials = credentials

    def __call__(self, card: Card) -> Iterator[_Item]:
        return _locations_in(card, self._values_in)

    def _values_in(self, session: Session, entry: Entry, message: Message) -> Iterator[str]:
        texts = {text for text, _ in texts_in(_entry_content(session, entry, message))}
        return (
            match.value for match in merge_overlaps(self._redactor.known_occurrences(strip_escapes("\n".join(texts))))
        )

    @cached_property
    def _redactor(self) -> Redactor:
        redactor = Redactor()
        redactor.add(self._credentials)
        return redactor


def _entry_content(session: Session, entry: Entry, message: Message) -> object:
    return message, session.format.other_fields(session.raw(entry), brief=False)


def _locations_in(card: Card, values_in: Callable[[Session, Entry, Message], Iterator[str]]) -> Iterator[_Item]:
    try:
        session = read_session(open_log(card.path), card.path)
    except PiLspError as error:
        yield error
        return
    if session is None:
        return
    reported = 0
    for entry in session.entries:
        stop_if_cancelled()
        message = session.message(entry)
        for value in dict.fromkeys(values_in(session, entry, message)):
            line = _line_of(value, session, entry)
            yield SecretLocation(value, card, session.ref(entry), session.turn_name(entry), line, message.time)
        if entry.index % _ENTRIES_BETWEEN_REPORTS == 0:
            bytes_read = card.size * entry.index // len(session.entries)
            yield _Progress(bytes_read - reported)
            reported = bytes_read
    yield _Progress(card.size - reported)


def _line_of(value: str, session: Session, entry: Entry) -> int:
    """Return the line that holds the value. An entry in another agent's log can span several lines."""
    start = value.encode("utf-8", "replace")[:20]
    pieces = entry.assembly.pieces if entry.assembly else ()
    own = (piece for piece in pieces if not piece.file)
    return next((piece.line for piece in own if start in piece_bytes(session.source, piece)), entry.line)
