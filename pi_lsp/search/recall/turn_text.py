"""Extracts the text that recall ranks for each turn: the prompt, the reply and the work in between."""

from collections.abc import Callable, Iterator
from operator import itemgetter
from typing import NamedTuple

from pi_lsp.base.escapes import strip_escapes
from pi_lsp.base.values import leaf_values
from pi_lsp.search.entry_map import EntryMap
from pi_lsp.search.recall.tokenizing import LETTERS_AND_DIGITS, composed, indexable
from pi_lsp.search.text import searchable_text
from pi_lsp.session import Call, Kind, Message
from pi_lsp.session.message import Request, ShellRun, UserWords

OPENING_CHARS = 400

_ARGUMENT_CHARS = 300


class MessageText(NamedTuple):
    """The text of one entry, split by its role in the turn."""

    time: float | None
    prompt: str = ""
    reply: str = ""
    work: str = ""
    """This holds thinking, the start of each call's arguments, and summaries, which repeat other turns."""


class TurnText(NamedTuple):
    """The text of one turn, in the form that SQLite indexes. `opener` is the index of the turn's first entry."""

    opener: int
    previous: int | None
    """This is the opener of the turn that it continues."""
    first_time: float | None
    last_time: float | None
    opening: str
    """This repeats the prompt's start so that it counts twice. The rest of a long prompt is mostly pasted text."""
    closing: str
    """This repeats the start of the last reply, which says what the turn came to."""
    prompt: str
    reply: str
    work: str


def message_text(message: Message) -> MessageText:
    if message.kind is Kind.ASSISTANT:
        work = "\n".join(filter(None, (message.thinking, *map(_start_of, message.calls), strip_escapes(message.error))))
        return MessageText(message.time, reply=composed(message.text), work=composed(work))
    if request := message.part(Request):
        attached = [one.text if one.kind == "pasted" else one.name for one in request.attachments]
        return MessageText(message.time, prompt=composed(strip_escapes("\n".join([request.text, *attached]))))
    if message.part(UserWords):
        return MessageText(message.time, prompt=composed(strip_escapes(message.request)))
    if run := message.part(ShellRun):
        return MessageText(message.time, work=composed(strip_escapes(run.command)))
    text = composed(searchable_text(message))
    is_typed = message.kind in (Kind.SESSION_INFO, Kind.LABEL)
    return MessageText(message.time, prompt=text) if is_typed else MessageText(message.time, work=text)


def turn_texts(entries: EntryMap, text_at: Callable[[int], MessageText]) -> Iterator[TurnText]:
    """Yield the whole text of every turn that the map's last reading added to or changed."""
    spoken = [index for index, is_spoken in enumerate(entries.is_conversation) if is_spoken]
    members: dict[int, list[int]] = {entries.openers[index]: [] for index in spoken if index >= entries.first_read}
    if entries.has_reread and entries.first_read:  # An entry may have left that turn, by becoming a prompt.
        members.setdefault(entries.openers[entries.first_read - 1], [])
    for index in spoken:
        if (turn := members.get(entries.openers[index])) is not None:
            turn.append(index)
    for opener, indexes in filter(itemgetter(1), members.items()):
        all_times, *columns = zip(*map(text_at, indexes), strict=True)
        times = [time for time in all_times if time is not None]
        prompt, reply, work = ("\n".join(filter(None, column)) for column in columns)
        last_reply = next(filter(None, reversed(columns[1])), "")
        starts = (_whole_words(text, OPENING_CHARS) for text in (prompt, last_reply))
        texts = map(indexable, (*starts, prompt, reply, work))
        first_time, last_time = min(times, default=None), max(times, default=None)
        yield TurnText(opener, entries.opener_before(opener), first_time, last_time, *texts)


def _start_of(call: Call) -> str:
    """Keep only the start of a call, as a whole written file would drown out the rest. Exact search still finds it."""
    values = (value[:_ARGUMENT_CHARS] for value in leaf_values(call.arguments) if value != call.path)
    return strip_escapes(_whole_words(" ".join([call.name, call.path, *values]), _ARGUMENT_CHARS))


def _whole_words(text: str, limit: int) -> str:
    """Cut the text at a word boundary, since half a word would be found as if it were a whole one."""
    return text if len(text) <= limit else text[:limit].rstrip(LETTERS_AND_DIGITS)
