"""Builds the model's context at an entry, by the rules of Pi's SessionManager. Other agents can also clear it."""

from collections.abc import Iterator
from typing import NamedTuple

from pi_lsp.session.entry import CallStub, Entry, Kind, Trait
from pi_lsp.session.message import Message, NewContent, Pointer
from pi_lsp.session.problems import Problem, ProblemCode
from pi_lsp.session.session import Session

_EDITABLE = frozenset({Kind.USER, Kind.ASSISTANT, Kind.RESULT, Kind.CUSTOM_MESSAGE, Kind.AGENT_MESSAGE})
_CHANGING = frozenset({Kind.COMPACTION, Kind.CONTEXT_EDIT})
_ALWAYS_SENT = _EDITABLE | {Kind.SYSTEM, Kind.COMPACTION}
_SOMETIMES_SENT = frozenset({Kind.BRANCH_SUMMARY, Kind.SHELL, Kind.OTHER_MESSAGE})
_FRESH_START = Trait.FRESH_START  # reading an enum's member is slow


class Dropped(NamedTuple):
    """A message on the path that is not sent to the model."""

    entry: Entry
    reason: str


class Context(NamedTuple):
    """The entries that are sent to the model, and the messages that are left out."""

    entries: list[Entry]
    replacements: dict[Entry, Message]
    """Context edits put these messages in place of the entries' own content."""
    dropped: list[Dropped]
    last_change: Entry | None
    """This is the latest compaction, context edit or fresh start."""

    def calls(self, entry: Entry) -> tuple[CallStub, ...]:
        """Return the calls that are sent for one of the entries."""
        if entry.kind is not Kind.ASSISTANT or entry.dropped:
            return ()
        if replacement := self.replacements.get(entry):
            return tuple((call.id, call.name) for call in replacement.calls)
        return entry.calls


def build_context(session: Session, leaf: Entry | None) -> Context:
    path = session.path_to(leaf)
    changes = list(filter(changes_context, path))
    fresh_starts = [entry for entry in changes if entry.trait is _FRESH_START]
    cleared = set(path[: path.index(fresh_starts[-1])]) if fresh_starts else set()
    kept = _after_compaction(session, path) if changes else path
    if cleared:
        kept = [entry for entry in kept if entry not in cleared]
    edits = _edits_by_target_id(session, kept) if changes else {}
    dropped = _dropped_messages(session, path, kept, cleared)
    context = Context(entries=[], replacements={}, dropped=dropped, last_change=changes[-1] if changes else None)
    for position, entry in enumerate(kept):
        edit = edits.get(entry.id)
        if edit is None and entry.kind in _EDITABLE:  # this holds for nearly every entry
            context.entries.append(entry)
        elif not _is_sent_to_model(session, entry):
            if entry.kind is Kind.SHELL:
                context.dropped.append(Dropped(entry, "excluded by the user"))
        elif entry.kind is Kind.COMPACTION and position > 0:
            context.dropped.append(Dropped(entry, "compacted"))
        elif edit is not None and edit.message is None:
            context.dropped.append(Dropped(entry, "hidden by a context edit"))
        else:
            context.entries.append(entry)
            if edit is not None and edit.message is not None and entry.kind in _EDITABLE:
                context.replacements[entry] = edit.message
    return context


def next_reply(session: Session, leaf: Entry) -> Entry | None:
    """Find the first reply after the leaf that recorded its input size. Return None if the context changes first."""
    branch = session.path_to(session.branch_end(leaf))
    for entry in branch[branch.index(leaf) + 1 :]:
        if changes_context(entry):
            break
        if entry.kind is Kind.ASSISTANT and (usage := session.message(entry).usage) and usage.context:
            return entry
    return None


def unpaired(session: Session, context: Context, leaf: Entry) -> Iterator[tuple[Entry, Problem]]:
    """Yield the calls and results that do not pair up in the context, each with the entry from which on that holds."""
    yield from (found for found in unanswered_calls(session, context.entries, leaf) if context.calls(found[0]))
    change = context.last_change
    for result, problem in stray_results(context):  # a change may have taken its call away
        yield change if change and session.tree.leads_to(result.index, change.index) else result, problem


def unanswered_calls(session: Session, entries: list[Entry], leaf: Entry) -> Iterator[tuple[Entry, Problem]]:
    """Yield the calls that have no result on the path to the leaf. Those of the newest reply may still be running."""
    answers = session.pairing.answers
    for entry in entries:
        if not entry.calls or all(results := answers(entry, leaf)) or entry.dropped:
            continue
        for (call_id, name), result in zip(entry.calls, results, strict=True):
            if result is None:
                message = f"no result recorded for the {name[:80]} call {call_id[:80]}"
                is_newest = entry is _newest_message(session, leaf)
                yield entry, Problem.at(entry, ProblemCode.NO_RESULT, message)._replace(pending=is_newest)


def _newest_message(session: Session, entry: Entry | None) -> Entry | None:
    return next((one for one in session.backwards(entry) if one.kind in (Kind.USER, Kind.ASSISTANT)), None)


def stray_results(context: Context) -> Iterator[tuple[Entry, Problem]]:
    """Yield the misplaced tool results that Pi would send unchanged, and that providers reject."""
    waiting: list[str] = []  # two calls of one reply can have the same id
    is_answered: dict[str, bool] = {}
    result_kind, system_kind = Kind.RESULT, Kind.SYSTEM
    for entry in context.entries:
        if entry.kind is result_kind:
            if entry.call_id in waiting:
                waiting.remove(entry.call_id)
            else:
                yield entry, _stray_problem(entry, is_answered)
            if entry.call_id in is_answered:
                is_answered[entry.call_id] = True
        elif entry.kind is not system_kind:
            waiting.clear()
            is_as_recorded = not entry.status and entry not in context.replacements
            for call_id, _ in entry.calls if is_as_recorded else context.calls(entry):
                waiting.append(call_id)
                is_answered[call_id] = False


def _stray_problem(result: Entry, is_answered: dict[str, bool]) -> Problem:
    if result.call_id not in is_answered:
        code, message = ProblemCode.ORPHAN_RESULT, "tool result without a call in the model's context"
    elif is_answered[result.call_id]:
        code, message = ProblemCode.REPEATED_RESULT, "repeated tool result: its call was already answered"
    else:
        code, message = ProblemCode.LATE_RESULT, "late tool result: another message came between it and its call"
    return Problem.at(result, code, f"{message} (call id {result.call_id[:80]})")


def changes_context(entry: Entry) -> bool:
    return entry.kind in _CHANGING or entry.trait is _FRESH_START


def _after_compaction(session: Session, path: list[Entry]) -> list[Entry]:
    cut = next((index for index in reversed(range(len(path))) if path[index].kind is Kind.COMPACTION), None)
    if cut is None:
        return path
    first_kept, before = session.target(path[cut]), path[:cut]
    kept = before[before.index(first_kept) :] if first_kept and first_kept in before else []
    return [path[cut], *(entry for entry in kept if entry.kind is not Kind.SYSTEM), *path[cut + 1 :]]


def _dropped_messages(session: Session, path: list[Entry], kept: list[Entry], cleared: set[Entry]) -> list[Dropped]:
    if kept is path:
        return []
    removed = set(path).difference(kept)
    messages = (entry for entry in path if entry in removed and _is_sent_to_model(session, entry))
    return [Dropped(entry, "cleared" if entry in cleared else "compacted") for entry in messages]


def _edits_by_target_id(session: Session, entries: list[Entry]) -> dict[str, NewContent]:
    messages = (session.message(entry) for entry in entries if entry.kind is Kind.CONTEXT_EDIT)
    edits = ((message.part(Pointer), message.part(NewContent)) for message in messages)
    return {target.entry_id: content for target, content in edits if target and content}


def _is_sent_to_model(session: Session, entry: Entry) -> bool:
    return entry.kind in _ALWAYS_SENT or (entry.kind in _SOMETIMES_SENT and session.message(entry).reaches_model)
