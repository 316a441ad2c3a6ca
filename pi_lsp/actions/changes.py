"""The files that turns changed, as diffs."""

from collections.abc import Iterable, Iterator

from pi_lsp.actions.report import Report, about, chosen_turns, place
from pi_lsp.core.entry import Entry
from pi_lsp.core.paths import resolve_path
from pi_lsp.core.session import Session
from pi_lsp.core.values import Json
from pi_lsp.formats.raw import payload
from pi_lsp.formats.raw_edits import WRITING_TOOLS, diff_of, path_of
from pi_lsp.formats.raw_invocations import Invocation, invocations
from pi_lsp.views import words
from pi_lsp.views.page import Code, Heading, Link, Page, Target, line

UNSEEN = "Changes made through shell commands are not seen."


def changes(session: Session, part: str | None = None) -> Report:
    entries = [entry for turn in chosen_turns(session, part) for entry in turn.entries]
    files: dict[str, list[Json]] = {}
    unrecorded = 0
    for made in successful_writes(session, entries):
        if path_of(made.call):
            edit = edit_data(session, made)
            files.setdefault(edit["file"], []).append(edit)
        else:
            unrecorded += 1
    title = Heading(f"Changes in {f'{part} of ' if part else ''}{session.id}", 1, Target(session.path))
    page: Page = [title, line(f"{words.count(len(files), 'file')} changed. {UNSEEN}")]
    if unrecorded:
        page.append(line(f"Not shown: {words.count(unrecorded, 'nested edit')} whose arguments Pi did not record."))
    for path, edits in files.items():
        page.append(Heading(path.removeprefix(f"{session.head.cwd}/"), 2))
        for edit in edits:
            target = Target(session.path, edit["entry"])
            page.append(line(f"{edit['turn']} ", Link(edit["entry"], target), f" {how_made(edit)}", target=target))
            page.append(Code(edit["diff"], "diff"))
    return Report(
        page, about(session) | {"files": [{"file": path, "edits": e} for path, e in files.items()], "note": UNSEEN}
    )


def successful_writes(session: Session, entries: Iterable[Entry]) -> Iterator[Invocation]:
    return (made for made in invocations(session, entries, WRITING_TOOLS) if made.status == "ok")


def result_of(session: Session, made: Invocation) -> Json:
    return payload(session.record(made.result)) if made.result else {}


def edit_data(session: Session, made: Invocation) -> Json:
    call = made.call
    file, diff = resolve_path(path_of(call), session.head.cwd), diff_of(call, result_of(session, made))
    return place(session, made.entry) | {"file": file, "tool": call.name, "nested": bool(call.status), "diff": diff}


def how_made(edit: Json) -> str:
    tool = "write of the whole file" if edit["tool"] == "write" else "edit"
    return words.joined("nested " * edit["nested"] + tool, not edit["active"] and "on an abandoned branch")
