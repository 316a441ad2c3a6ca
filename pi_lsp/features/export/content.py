"""Build the text of an export from only the chosen turns, with credentials masked or at least counted."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import NamedTuple

from pi_lsp.document import words
from pi_lsp.errors import PiLspError
from pi_lsp.family.titles import session_title
from pi_lsp.features.read import outline
from pi_lsp.features.read.detail_view import DetailOptions, detail
from pi_lsp.features.relatives import family
from pi_lsp.masking.redactor import CredentialFinder, Redactor
from pi_lsp.masking.report import MaskedReport, Report, UnmaskedReport
from pi_lsp.operation.caller import Caller
from pi_lsp.render.markdown import Markdown
from pi_lsp.session import Entry, Kind, Message, Session, Turn
from pi_lsp.session.address import chosen_turns
from pi_lsp.session.message import Thinking
from pi_lsp.session.short_id import short_id

_BYTES_READ_FOR_A_WARNING = 16 << 20
"""Above this session size, an export without masking looks for credentials only in the exported text."""


class ExportOptions(NamedTuple):
    """The options say what an export includes. `part` names the chosen turns, and is empty for all."""

    format: str
    part: str
    all_branches: bool
    tool_results: bool
    thinking: bool
    redact: bool

    def turns_of(self, session: Session) -> list[Turn]:
        return chosen_turns(session, self.part, all_branches=self.all_branches)


def content_of(caller: Caller, session: Session, options: ExportOptions, redactor: Redactor) -> tuple[str, Report]:
    """Return the text of the export, and a report on the credentials that were found."""
    narrowed = _only_exported_turns(session, options)
    if options.redact or session.source.size <= _BYTES_READ_FOR_A_WARNING:
        _learn(caller, session, redactor)
    if not options.redact:
        return _render(caller, narrowed, options, redactor.count_only), UnmaskedReport(redactor.counts())
    _learn_from_relatives(caller, session, redactor, options)

    def masked_text() -> str:
        shown = narrowed.mapped(lambda _, message: redactor.mask_message(message))
        # Views shorten the paths that lie in the project's folder, so that folder has to be masked like them.
        shown.head = narrowed.head._replace(cwd=redactor.mask(session.head.cwd))
        return _render(caller, shown, options, redactor.masked)

    text = masked_text()
    if redactor.refresh_if_stale():
        text = masked_text()
    shows_the_home = redactor.home_masked and "~" in text
    return text, MaskedReport(redactor.counts(), shows_the_home, redactor.weak_count())


def describe_contents(session: Session, options: ExportOptions) -> str:
    """Return a sentence that says what the exported file holds."""
    if options.format == "family":
        return "The file holds the titles of its parents, forks and subagents, and the start of each subagent's answer."
    turns = _turns_in_words(options.turns_of(session), options)
    if options.format == "outline":
        return f"The file holds an outline of {turns}: the start of each prompt and answer."
    outputs = "whole tool outputs" if options.tool_results else "a few lines of each tool output"
    parts = ["prompts", "replies", *(["thinking"] if options.thinking else []), "tool calls"]
    kinds = {entry.kind for turn in options.turns_of(session) for entry in turn.entries}
    if options.format == "html" and Kind.SYSTEM in kinds:
        parts.insert(0, "the system prompt")
    return f"The file holds {turns}: {', '.join(parts)} and {outputs}."


def _turns_in_words(turns: Sequence[Turn], options: ExportOptions) -> str:
    if options.part:
        return f"turn {turns[0].name}" if len(turns) == 1 else f"turns {turns[0].name}-{turns[-1].name}"
    return f"{words.count(len(turns), 'turn')} of {'every branch' if options.all_branches else 'the active branch'}"


def _only_exported_turns(session: Session, options: ExportOptions) -> Session:
    """Empty the messages that are not exported, so that none can show up as a title or as another branch's result."""
    entries = {entry for turn in options.turns_of(session) for entry in turn.entries}
    file_wide = (Kind.LABEL,) if options.part else (Kind.LABEL, Kind.SESSION_INFO)

    def narrow(entry: Entry, message: Message) -> Message:
        if entry not in entries and entry.kind not in file_wide:
            return Message(message.kind, message.time)
        if options.thinking:
            return message
        return message._replace(parts=tuple(part for part in message.parts if not isinstance(part, Thinking)))

    narrowed = session.mapped(narrow)
    if options.part:
        narrowed.head = session.head._replace(title="")
    return narrowed


def _learn(caller: Caller, session: Session, redactor: Redactor) -> None:
    """Learn credentials from the whole session, since a value may be named only in a turn that is left out."""

    def messages() -> Iterator[Message]:
        for entry in session.entries:
            caller.progress(f"Looking for credentials: {entry.index * 100 // len(session.entries)}%")
            yield session.message(entry)

    redactor.learn_from(session.head.title)
    redactor.learn(messages())


def _learn_from_relatives(caller: Caller, session: Session, redactor: Redactor, options: ExportOptions) -> None:
    """Learn from the parent, whose values a fork or subagent can repeat, or from all relatives if they are shown."""
    if options.format == "family":
        paths = [relative.path for relative in family.whole_tree(Caller(caller.store, session), session.path).members]
    else:
        parent = caller.store.parent_of(session.path, session.head)
        paths = [parent.path] if parent else []
    for path in paths:
        if path and path != session.path:
            with suppress(PiLspError):  # Its file may have just been deleted.
                _learn(caller, caller.store.sessions.load(path), redactor)


def _render(caller: Caller, shown: Session, options: ExportOptions, screen: CredentialFinder) -> str:
    """Render the export. Everything shown goes through `screen`, since a view shows more than the messages' text."""
    if options.format == "html":
        return _html_page(caller, shown, options, screen)
    caller = Caller(caller.store, shown)
    if options.format == "family":
        tree = family.whole_tree(caller, shown.path)
        document = (screen(tree) if options.redact else tree).document()  # Titles are masked before they are cut.
    elif options.format == "full":
        include = DetailOptions(options.tool_results, options.thinking)
        document = detail(shown, options.turns_of(shown), caller.tool_summaries(), include)
    else:
        whole = outline.OutlineParams(shown.path, options.part, all_branches=options.all_branches, budget=None)
        document = outline.run(caller, whole).document()
    return Markdown(screen(document)).text


def _html_page(caller: Caller, shown: Session, options: ExportOptions, screen: CredentialFinder) -> str:
    from pi_lsp.features.read.reader.reader import offline_page  # Its libraries are slow to import.

    turns = options.turns_of(shown)
    title = session_title(caller.store, shown)
    if options.part:
        title = f"{_turns_in_words(turns, options).replace('turn', 'Turn', 1)} of session {short_id(shown.id)}"
    notes = ["credentials masked, images left out"] if options.redact else []
    return offline_page(caller, shown, turns, screen, title=title, notes=notes, whole_outputs=options.tool_results)
