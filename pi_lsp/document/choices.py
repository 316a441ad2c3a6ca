"""Defines each button once, so that it has the same wording in the reader, in menus and in code lenses."""

from collections.abc import Sequence

from pi_lsp.activity.findings.outcomes import FindingKind
from pi_lsp.activity.findings.retry_points import first_to_leave_out
from pi_lsp.base.paths import file_name
from pi_lsp.base.quoting import quoted
from pi_lsp.base.values import Json
from pi_lsp.document import words
from pi_lsp.document.agents import agent_of
from pi_lsp.document.blocks import Choice, Line, Mono, line
from pi_lsp.session import CONVERSATION, Entry, Kind, Session, Turn
from pi_lsp.session.fork import RepairOffer, end_of_turn, repair_offer
from pi_lsp.session.rejections import explain_rejection

EXPORT = Choice("Export", "export", {"ask": True}, "Save this session as one HTML or Markdown file")
ORIGIN = Choice("About this fork", "view", {"view": "origin"}, "Where it comes from, and how to go on with it")
RAW_FILE = Choice("Raw file", "open", {}, "Open the .jsonl file")
EDIT_AND_RETRY = "Edit the prompt and retry this turn"
WITH_FILES = "Retry with the files as they were"
_STAYS = "This one stays as it is"


def resume(session: Session) -> Choice:
    agent = agent_of(session)
    if session.head.is_subagent and agent.resume_command:
        return Choice("Resume", "resume", {}, f"This is a subagent's log: {agent.title} resumes only its parent")
    return Choice("Resume", "resume", {}, f"Continue this session in {agent.title}, in a terminal")


def fork_at(text: str, session: Session, entry: Entry, hint: str = "", **arguments: bool) -> Choice:
    return Choice(text, "fork", {"entry": session.ref(entry).address, "once": True, **arguments}, hint)


def retry_turn(session: Session, turn: Turn, text: str = "Retry from here") -> list[Choice]:
    """Return the button that retries the turn, or an empty list if the turn has no prompt."""
    prompt = session.opener(turn.first)
    hint = f"A new session that ends before {turn.name}, with its prompt in Pi's input to edit. {_STAYS}"
    return [fork_at(text, session, prompt, hint, before=True)] if prompt.kind is Kind.USER else []


def retry_turn_options(session: Session, turn: Turn, *, short_label: bool = False) -> list[Choice]:
    """Return two buttons that retry the turn: one that leaves the files alone, and one that restores them."""
    plain = retry_turn(session, turn) if short_label else retry_turn(session, turn, EDIT_AND_RETRY)
    return [*plain, *(with_files(choice, "Retry with files" if short_label else "") for choice in plain)]


def retry_before(
    session: Session, entry: Entry, kind: FindingKind | None = None, *, short_label: bool = True
) -> list[Choice]:
    """Return buttons that retry from before what made the entry fail, and the repair if it was rejected for a flaw."""
    rejection = explain_rejection(session, entry)
    offer = repair_offer(session, entry) if rejection and rejection.causes else None
    repairs = [repair(session, offer)] if offer else []
    left_out = first_to_leave_out(session, entry)
    before = session.parent(left_out)
    if _opens_its_turn(session, left_out):  # The prompt is then better in Pi's input than unanswered in the history.
        plain = retry_turn(session, session.turn_of(left_out), EDIT_AND_RETRY)
    elif before:
        what = "the unchecked work" if kind is FindingKind.UNCHECKED else "the cause" if rejection else "this step"
        hint = f"A new session that keeps the work up to line {before.line:,}, on today's files. {_STAYS}"
        plain = [fork_at(f"Retry from before {what}", session, before, hint)]
    else:
        plain = []
    return [*repairs, *plain, *(with_files(choice, WITH_FILES if short_label else "") for choice in plain)]


def _opens_its_turn(session: Session, entry: Entry) -> bool:
    """Return True for a prompt, and for the first reply to one."""
    earlier = session.backwards(entry if entry.kind is Kind.USER else session.parent(entry))
    spoken = next((one for one in earlier if one.kind in CONVERSATION), None)
    return spoken is not None and spoken.kind is Kind.USER and spoken is session.opener(entry)


def repair(session: Session, offer: RepairOffer) -> Choice:
    more = f" and {len(offer.problems) - 1:,} more" if offer.problems[1:] else ""
    hint = f"A new session with all the work, but for {offer.problems[0]}{more}. {_STAYS}"
    anyway = {"anyway": True} if offer.anyway else {}
    return fork_at("Repair in a fork", session, offer.last, words.one_line(hint), repair=True, **anyway)


def repair_advice(quoted_name: str, session: Session, offer: RepairOffer) -> Line:
    flags = "--repair --anyway" if offer.anyway else "--repair"
    command = f"pi-lsp fork {quoted_name} {quoted(session.ref(offer.last).address)} {flags}"
    return line("To keep the later work, repair it in a fork: ", Mono(command))


def with_files(fork: Choice, text: str) -> Choice:
    """Return the same fork in a worktree. Without a `text`, it repeats the fork's, as a row of a menu has to."""
    hint = "The same, in a new git worktree that has the files of that moment. Your checkout stays as it is"
    return Choice(
        text or f"{fork.text}, with the files as they were", "fork", fork.arguments | {"withFiles": True}, hint
    )


def fork_after(session: Session, turn: Turn) -> Choice:
    hint = f"A new session that holds everything up to the end of {turn.name}. {_STAYS}"
    text = "Fork into Pi after this turn" if session.format.needs_conversion else "Fork after this turn"
    return fork_at(text, session, end_of_turn(turn), hint)


def file_as_it_was(session: Session, entry: Entry, file: str, repo: str = "") -> list[Choice]:
    arguments = {"entry": session.ref(entry).address, "file": file} | ({"repo": repo} if repo else {})
    return [
        Choice("Open file as it was here", "file", arguments, f"{file}, as it was at line {entry.line:,}"),
        compare_with_today(arguments),
    ]


def files_as_they_were(session: Session, files: Sequence[tuple[Entry, str]]) -> list[Choice]:
    """Return the buttons for each file. If there are several files, each button names its own."""
    return [
        choice._replace(text=f"{choice.text}: {words.one_line(file_name(file))}") if len(files) > 1 else choice
        for entry, file in files
        for choice in file_as_it_was(session, entry, file)
    ]


def compare_with_today(arguments: Json) -> Choice:
    return Choice("Compare with today's", "file", arguments | {"diff": True}, "That text beside the file as it is now")


def view(text: str, name: str, hint: str = "", **arguments: str | bool) -> Choice:
    """Return a button that opens a view as a web page, or as Markdown if the editor has no web pages."""
    return Choice(text, "view", {"view": name, **arguments}, hint)


def fact(text: str, name: str, hint: str = "", **arguments: str) -> Choice:
    """Return a figure that links to the view that explains it."""
    return view(text, name, hint, **arguments)._replace(is_informative=True)


def read(text: str, address: str = "") -> Choice:
    return Choice(text, "page", {"entry": address} if address else {}, "Open the reader")


def seen_before(session: Session, entry: Entry) -> Choice:
    like = f"{session.path}:{session.ref(entry).address}"
    return view("Seen before?", "recall", "Find this error in all sessions, with what overcame it", like=like)


def raw_record(session: Session, entry: Entry, text: str = "Raw") -> Choice:
    return Choice(text, "open", {"entry": session.ref(entry).address}, f"Open line {entry.line:,} of the .jsonl file")


def copy_reference(text: str, part: str = "") -> Choice:
    return Choice(text, "copyReference", {"part": part} if part else {}, "Copy a # reference, for a prompt")


def reference_part(session: Session, turn: Turn) -> str:
    """Return the turn's name for a reference. An abandoned turn goes by its address, as turn numbers repeat there."""
    return turn.name if turn.active else session.ref(turn.first).address
