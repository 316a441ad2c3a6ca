"""What goes into an export: the turns that were asked for and no more, masked or examined."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import NamedTuple

from pi_lsp.document import words
from pi_lsp.document.blocks import Document
from pi_lsp.errors import PiLspError
from pi_lsp.family.titles import session_title
from pi_lsp.features.read import outline
from pi_lsp.features.read.detail_view import Include, detail
from pi_lsp.features.relatives import family
from pi_lsp.masking.redactor import CredentialFinder, Redactor
from pi_lsp.masking.report import MaskedReport, Report, UnmaskedReport
from pi_lsp.operation.caller import Caller
from pi_lsp.render.markdown import Markdown
from pi_lsp.session.address import chosen_turns
from pi_lsp.session.entry import Entry, Kind
from pi_lsp.session.message import Message, Thinking
from pi_lsp.session.session import Session
from pi_lsp.session.short_id import short_id
from pi_lsp.session.turns import Turn

_BYTES_READ_FOR_A_WARNING = 16 << 20
"""Of a larger session, an export without masking examines only what it holds."""


class ExportOptions(NamedTuple):
    format: str
    part: str
    """The turns that were named, if any."""
    all_branches: bool
    tool_results: bool
    thinking: bool
    redact: bool

    def turns_of(self, session: Session) -> list[Turn]:
        return chosen_turns(session, self.part, all_branches=self.all_branches)


class ExportContent(NamedTuple):
    text: str
    credentials: Report


def content_of(caller: Caller, session: Session, wanted: ExportOptions, redactor: Redactor) -> ExportContent:
    narrowed = _narrowed(session, wanted)
    if wanted.redact or session.source.size <= _BYTES_READ_FOR_A_WARNING:
        _learn(caller, session, redactor)
    if not wanted.redact:
        return ExportContent(_text(caller, narrowed, wanted, redactor.examined), UnmaskedReport(redactor.counts()))
    _learn_from_relatives(caller, session, redactor, wanted)

    def masked_text() -> str:
        shown = narrowed.mapped(lambda _, message: redactor.message(message))
        # Views shorten the paths that lie in the project's folder, so it has to be spelled as they are.
        shown.head = narrowed.head._replace(cwd=redactor.mask(session.head.cwd))
        return _text(caller, shown, wanted, redactor.masked)

    text = masked_text()
    if redactor.start_again():
        text = masked_text()
    shows_the_home = redactor.home_masked and "~" in text
    return ExportContent(text, MaskedReport(redactor.counts(), shows_the_home, redactor.weak_count()))


def described(session: Session, wanted: ExportOptions) -> str:
    """What the file holds, as a sentence."""
    if wanted.format == "family":
        return "The file holds the titles of its parents, forks and subagents, and the start of each subagent's answer."
    turns = _turns_in_words(wanted.turns_of(session), wanted)
    if wanted.format == "outline":
        return f"The file holds an outline of {turns}: the start of each prompt and answer."
    outputs = "whole tool outputs" if wanted.tool_results else "a few lines of each tool output"
    parts = ["prompts", "replies", *(["thinking"] if wanted.thinking else []), "tool calls"]
    kinds = {entry.kind for turn in wanted.turns_of(session) for entry in turn.entries}
    if wanted.format == "html" and Kind.SYSTEM in kinds:
        parts.insert(0, "the system prompt")
    return f"The file holds {turns}: {', '.join(parts)} and {outputs}."


def _turns_in_words(turns: Sequence[Turn], wanted: ExportOptions) -> str:
    if wanted.part:
        return f"turn {turns[0].name}" if len(turns) == 1 else f"turns {turns[0].name}-{turns[-1].name}"
    return f"{words.count(len(turns), 'turn')} of {'every branch' if wanted.all_branches else 'the active branch'}"


def _narrowed(session: Session, wanted: ExportOptions) -> Session:
    """Every other message is empty, so that no view can show it: as a title, or as a result on another branch."""
    entries = {entry for turn in wanted.turns_of(session) for entry in turn.entries}
    file_wide = (Kind.LABEL,) if wanted.part else (Kind.LABEL, Kind.SESSION_INFO)

    def narrow(entry: Entry, message: Message) -> Message:
        if entry not in entries and entry.kind not in file_wide:
            return Message(message.kind, message.time)
        if wanted.thinking:
            return message
        return message._replace(parts=tuple(part for part in message.parts if not isinstance(part, Thinking)))

    narrowed = session.mapped(narrow)
    if wanted.part:
        narrowed.head = session.head._replace(title="")
    return narrowed


def _learn(caller: Caller, session: Session, redactor: Redactor) -> None:
    """From all of the session: a value may be named only in a turn that is left out."""

    def messages() -> Iterator[Message]:
        for entry in session.entries:
            caller.progress(f"Seeking credentials: {entry.index * 100 // len(session.entries)}%")
            yield session.message(entry)

    redactor.learn_from(session.head.title)
    redactor.learn(messages())


def _learn_from_relatives(caller: Caller, session: Session, redactor: Redactor, wanted: ExportOptions) -> None:
    """A subagent or a fork can repeat a value that only its parent names. A family also shows each relative's title."""
    if wanted.format == "family":
        paths = [relative.path for relative in family.whole_tree(Caller(caller.store, session), session.path).members]
    else:
        parent = caller.store.parent_of(session.head)
        paths = [parent.path] if parent else []
    for path in paths:
        if path and path != session.path:
            with suppress(PiLspError):  # its file went away just now
                _learn(caller, caller.store.sessions.load(path), redactor)


def _text(caller: Caller, shown: Session, wanted: ExportOptions, screen: CredentialFinder) -> str:
    """`screen` is given all that a view shows, which is more than its messages say."""
    if wanted.format == "html":
        return _page(caller, shown, wanted, screen)
    return Markdown(screen(_document(Caller(caller.store, shown), shown, wanted, screen))).text


def _page(caller: Caller, shown: Session, wanted: ExportOptions, screen: CredentialFinder) -> str:
    from pi_lsp.features.read.reader.reader import offline_page  # its libraries are slow to import

    turns = wanted.turns_of(shown)
    title = session_title(caller.store, shown)
    if wanted.part:
        title = f"{_turns_in_words(turns, wanted).replace('turn', 'Turn', 1)} of session {short_id(shown.id)}"
    notes = ["credentials masked, images left out"] if wanted.redact else []
    return offline_page(caller, shown, turns, screen, title=title, notes=notes, whole_outputs=wanted.tool_results)


def _document(caller: Caller, shown: Session, wanted: ExportOptions, screen: CredentialFinder) -> Document:
    if wanted.format == "family":
        tree = family.whole_tree(caller, shown.path)
        return (screen(tree) if wanted.redact else tree).document()  # its titles are masked before they are cut
    if wanted.format == "full":
        return detail(shown, wanted.turns_of(shown), caller.summaries(), Include(wanted.tool_results, wanted.thinking))
    whole = outline.OutlineParams(shown.path, wanted.part, all_branches=wanted.all_branches, budget=None)
    return outline.run(caller, whole).document()
