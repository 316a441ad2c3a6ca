"""Extracts each kind of item from a session's entries, on every branch and in file order."""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from pi_lsp.activity.commits import CommitRole
from pi_lsp.activity.edits.edits import edits_made
from pi_lsp.activity.record import Record
from pi_lsp.base.paths import path_key, resolve_path
from pi_lsp.base.values import Json
from pi_lsp.document import words
from pi_lsp.document.entry_text import short_text
from pi_lsp.document.tool_summaries import ToolSummaries, status_word
from pi_lsp.formats.pi.spellings import path_used
from pi_lsp.session import Entry, Kind, Session, Status, Trait
from pi_lsp.session.invocations import Invocation, invocations
from pi_lsp.session.message import MAY_EDIT, Attachment, Effect, Request

_RESULT_CHARS = 500


class ExtractedItem(NamedTuple):
    """One item of an extracted list. `text` is its line in the document, and `fields` its JSON."""

    entry: Entry
    text: str
    fields: Json
    tool: str = ""
    is_prose: bool = False


class _FileUse(NamedTuple):
    entry: Entry
    path: str
    tools: set[str]
    turns: dict[str, None]


def _user_messages(session: Session, entries: Sequence[Entry], _: ToolSummaries) -> Iterator[ExtractedItem]:
    for entry in entries:
        if entry.trait is Trait.USER_WORDS:
            typed = session.message(entry).request
            yield ExtractedItem(entry, typed, {"text": typed, "attachments": []}, is_prose=True)
        elif entry.kind is Kind.USER:
            message = session.message(entry)
            typed, attachments = message.part(Request) or Request("")
            named = list(map(_attachment_fields, attachments))
            fields = {"text": typed if attachments else message.stored_text, "attachments": named}
            yield ExtractedItem(entry, short_text(message) if attachments else typed, fields, is_prose=True)


def _attachment_fields(attachment: Attachment) -> Json:
    pasted = {"text": attachment.text} if attachment.kind == "pasted" else {}  # the user gave it, and no file has it
    return {"kind": attachment.kind, "name": attachment.name or None} | pasted


def _commands(session: Session, entries: Sequence[Entry], summaries: ToolSummaries) -> Iterator[ExtractedItem]:
    numbers = {entry: number for turn in session.turns for number, entry in enumerate(turn.entries)}
    for invocation in invocations(session, entries):
        tool = invocation.call.name
        summary = summaries.brief(invocation.call)
        number = numbers[invocation.entry]
        status = invocation.status.value or None
        fields = {"index": number, "tool": tool, "summary": summary, "status": status, "nested": invocation.is_nested}
        name = f"nested {tool}" if invocation.is_nested else tool
        outcome = "" if invocation.status is Status.OK else f" → {status_word(invocation.status)}"
        yield ExtractedItem(invocation.entry, f"#{number} {name} {summary}{outcome}", fields, tool)


def _files(session: Session, entries: Sequence[Entry], _: ToolSummaries) -> Iterator[ExtractedItem]:
    """Yield each file once, with its path as it was first spelled."""
    uses: dict[str, _FileUse] = {}
    for invocation in invocations(session, entries, (Effect.READS, *MAY_EDIT)):
        for path in filter(None, _paths_used(session, invocation)):
            key = path_key(resolve_path(path, session.head.cwd))
            use = uses.setdefault(key, _FileUse(invocation.entry, path, set(), {}))
            use.tools.add(invocation.call.name)
            use.turns[session.turn_name(invocation.entry)] = None
    for entry, path, tools, turns in uses.values():
        fields = {"path": path, "operations": sorted(tools), "turns": list(turns)}
        yield ExtractedItem(entry, f"{path} · {'+'.join(sorted(tools))} · {','.join(turns)}", fields)


def _paths_used(session: Session, invocation: Invocation) -> list[str]:
    if invocation.call.effect is Effect.READS:
        return [path_used(session, invocation)]
    edits = [edit.file_edit for edit in edits_made(session, invocation)] or invocation.call.edits
    return [path for edit in edits for path in (edit.moved_from, edit.path)]


def _commits(session: Session, entries: Sequence[Entry], _: ToolSummaries) -> Iterator[ExtractedItem]:
    for entry, commit in Record(session).commit_hashes(entries):
        name, context = commit.hash, words.one_line(commit.context)
        rule = "keyword" if commit.role is CommitRole.MENTIONED else "git command"
        made = commit.role is CommitRole.MADE
        text = words.joined(name, "made" if made else f"mentioned ({rule})", context)
        yield ExtractedItem(entry, text, {"hash": name, "rule": rule, "context": context, "made": made})


def _tool_results(session: Session, entries: Sequence[Entry], _: ToolSummaries) -> Iterator[ExtractedItem]:
    for entry in entries:
        if entry.kind is Kind.RESULT:
            message = session.message(entry)
            tool = message.result.tool or "?"
            text = words.cut(message.text, _RESULT_CHARS)
            fields = {"tool": tool, "status": entry.status.value, "text": text}
            yield ExtractedItem(entry, f"{tool} {status_word(entry.status)}: {text}", fields, tool, is_prose=True)


EXTRACTORS: dict[str, Callable[[Session, Sequence[Entry], ToolSummaries], Iterator[ExtractedItem]]] = {
    "user-messages": _user_messages,
    "commands": _commands,
    "files": _files,
    "commits": _commits,
    "tool-results": _tool_results,
}
