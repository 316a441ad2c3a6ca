"""What the model is given at an entry, by the rules of Pi's SessionManager."""

from collections.abc import Iterator
from typing import NamedTuple

from pi_lsp.core.content import calls_of, payload
from pi_lsp.core.entry import Entry, Kind
from pi_lsp.core.problems import Code, Problem
from pi_lsp.core.session import Session
from pi_lsp.core.values import Json, as_object

_EDITABLE = frozenset({Kind.USER, Kind.ASSISTANT, Kind.RESULT, Kind.CUSTOM_MESSAGE})
_CHANGING = frozenset({Kind.COMPACTION, Kind.CONTEXT_EDIT})
_ALWAYS_SPEAKS = _EDITABLE | {Kind.SYSTEM, Kind.COMPACTION}


class Context(NamedTuple):
    entries: list[Entry]
    replacements: dict[str, Json]
    """Entry id to the `{content}` that a context edit put in place of its own."""
    dropped: list[tuple[Entry, str]]
    """Messages of the path that the model does not get, each with the reason."""
    last_change: Entry | None
    """The latest compaction or context edit."""


def build_context(session: Session, leaf: Entry | None) -> Context:
    path = session.path_to(leaf)
    changes = [entry for entry in path if entry.kind in _CHANGING]
    kept = _after_compaction(session, path) if changes else path
    records = (session.record(entry) for entry in kept if changes and entry.kind is Kind.CONTEXT_EDIT)
    edits = {record["targetId"]: record for record in records if isinstance(record.get("targetId"), str)}
    compacted = set(path).difference(kept) if kept is not path else ()
    dropped = [(entry, "compacted") for entry in path if entry in compacted and _gives_message(session, entry)]
    entries, replacements = [], {}
    for position, entry in enumerate(kept):
        edit = edits.get(entry.id)
        if edit is None and entry.kind in _EDITABLE:  # nearly every entry
            entries.append(entry)
        elif not _gives_message(session, entry):
            if entry.kind is Kind.SHELL:
                dropped.append((entry, "excluded by the user"))
        elif entry.kind is Kind.COMPACTION and position > 0:
            dropped.append((entry, "compacted"))
        elif edit and edit.get("replacement") is None:
            dropped.append((entry, "hidden by a context edit"))
        else:
            entries.append(entry)
            if edit and entry.kind in _EDITABLE:
                replacements[entry.id] = {"content": as_object(edit["replacement"]).get("content")}
    return Context(entries, replacements, dropped, changes[-1] if changes else None)


def stray_results(context: Context) -> Iterator[tuple[Entry, Problem]]:
    """Results that Pi would send as they are, and that providers reject."""
    waiting: set[str] = set()
    answered: dict[str, bool] = {}
    result_kind, system_kind, replacements = Kind.RESULT, Kind.SYSTEM, context.replacements
    for entry in context.entries:
        if entry.kind is result_kind:
            if entry.tag not in waiting:
                code, what = _STRAYS[answered.get(entry.tag)]
                yield entry, Problem(entry.line, entry.offset, code, f"{what} (call id {entry.tag[:80]})")
            waiting.discard(entry.tag)
            if entry.tag in answered:
                answered[entry.tag] = True
        elif entry.kind is not system_kind:
            waiting.clear()
            calls = entry.calls if entry.id not in replacements else _replaced_calls(entry, replacements[entry.id])
            for call_id, _ in () if entry.status and entry.dropped else calls:
                waiting.add(call_id)
                answered[call_id] = False


_STRAYS = {
    None: (Code.ORPHAN_RESULT, "tool result without a call in the model's context"),
    True: (Code.REPEATED_RESULT, "repeated tool result: its call was already answered"),
    False: (Code.LATE_RESULT, "late tool result: another message came between it and its call"),
}


def _replaced_calls(entry: Entry, replacement: Json) -> tuple[tuple[str, str], ...]:
    return tuple((call.id, call.name) for call in calls_of(replacement) if entry.kind is Kind.ASSISTANT)


def _after_compaction(session: Session, path: list[Entry]) -> list[Entry]:
    cut = next((at for at in reversed(range(len(path))) if path[at].kind is Kind.COMPACTION), None)
    if cut is None:
        return path
    first_kept, before = session.target(path[cut]), path[:cut]
    kept = before[before.index(first_kept) :] if first_kept and first_kept in before else []
    return [path[cut], *(entry for entry in kept if entry.kind is not Kind.SYSTEM), *path[cut + 1 :]]


def _gives_message(session: Session, entry: Entry) -> bool:
    if entry.kind in _ALWAYS_SPEAKS:
        return True
    if entry.kind is Kind.BRANCH_SUMMARY:
        return bool(session.record(entry).get("summary"))
    if entry.kind is Kind.SHELL:
        return not payload(session.record(entry)).get("excludeFromContext")
    if entry.kind is Kind.OTHER_MESSAGE:
        return payload(session.record(entry)).get("role") in ("branchSummary", "compactionSummary")
    return False
