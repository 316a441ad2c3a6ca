"""Lay out a brief from quotes of the log. Each section is shortened to its room, which counts characters."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import accumulate
from typing import NamedTuple

from pi_lsp.activity.record import CommitAt
from pi_lsp.base.paths import relative_path
from pi_lsp.document import labels, words
from pi_lsp.document.blocks import Block, Document, Faint, Prose, Section, item, line
from pi_lsp.document.budget import allocate, cut_to_fit
from pi_lsp.document.entry_text import main_text, short_text, words_of_user
from pi_lsp.document.tool_summaries import ToolSummaries, shorten_paths, with_short_paths
from pi_lsp.features.brief.handoff import CheckCall, Handoff
from pi_lsp.session import CONVERSATION, Entry, Kind, Session, Status
from pi_lsp.session.answers import last_reply_text

_SHORTEST_PROMPT = 90
_LONGEST_PROMPT = 600
_COMMAND_CHARS = 60
_VERDICT_CHARS = 160
_NOTE_CHARS = 28
_MIN_SECTION_ROOM = 48
_MIN_ROOM_FOR_HEADER_AND_FOOTER = 600
_EXCHANGES = CONVERSATION - {Kind.COMPACTION}
_MORE = "More"
_UNLIMITED = 1 << 30


class BriefSection(NamedTuple):
    """A section of a brief. `texts` returns its lines for a given room, and `weight` sets its share of the room."""

    title: str
    weight: float
    texts: Callable[[int], list[str]]
    block: Callable[[str], Block] = item


def brief(session: Session, facts: Handoff, reference: str, summaries: ToolSummaries, room: int) -> Document:
    heading = f"Brief of {reference}"
    opening: list[Block] = []
    closing: list[Block] = []
    if room >= _MIN_ROOM_FOR_HEADER_AND_FOOTER:
        about = _overview_line(session, facts)
        more = _how_to_read_more(session, facts, reference)
        opening = [line(Faint(about))]
        closing = [Section(_MORE, [line(more)])]
        room -= _size([about, "", _MORE, more])
    sections = _fit_sections(list(_sections(session, facts, summaries)), room - len(heading))
    return Document([*opening, *sections, *closing], heading, session.ref(), "Brief")


def _fit_sections(parts: list[BriefSection], room: int) -> list[Section]:
    """Share out the room, and drop the section of least weight until each of the others can say something."""
    while parts:
        titles = [_size(["", part.title]) for part in parts]
        needs = [_size(part.texts(_UNLIMITED)) for part in parts]
        rooms = allocate(room - sum(titles), needs, [part.weight for part in parts])
        if all(share >= min(need, _MIN_SECTION_ROOM) for share, need in zip(rooms, needs, strict=True)):
            return [
                Section(part.title, list(map(part.block, part.texts(share))))
                for part, share in zip(parts, rooms, strict=True)
            ]
        parts.remove(min(parts, key=lambda part: part.weight))
    return []


def _sections(session: Session, facts: Handoff, summaries: ToolSummaries) -> Iterator[BriefSection]:
    def quoted(title: str, weight: float, entry: Entry, text: str) -> BriefSection:
        block = partial(Prose, as_typed=entry.kind is Kind.USER)
        heading = f"{title} ({session.turn_name(entry)})"
        return BriefSection(heading, weight, lambda room: [cut_to_fit(text, room - 1)], block)

    if facts.goal:
        yield quoted("Goal", 4.5, facts.goal, short_text(session.message(facts.goal)).strip())
    if facts.summary:
        what = "Last summary" if facts.summary.kind is Kind.COMPACTION else "Summary of an abandoned branch"
        yield quoted(what, 4.2, facts.summary, main_text(session.message(facts.summary)).strip())
    if facts.later_prompts:
        prompts = [(session.turn_name(entry), words_of_user(session.message(entry))) for entry in facts.later_prompts]
        yield BriefSection("Later prompts", 3.5, partial(_prompts, prompts))
    if facts.files:
        cwd = session.head.cwd
        files = [words.spaced(relative_path(file, cwd), f"×{n}" if n > 1 else "") for file, n in facts.files.items()]
        yield BriefSection("Files changed by tools, newest first", 2.5, partial(_first_of, files))
    if facts.commits:
        newest_first = [_commit(session, *commit) for commit in reversed(facts.commits_now())]
        yield BriefSection("Commits made", 2, lambda room: _first_of(newest_first, room)[::-1])
    if facts.checks:
        lines = [_check(session, check) for check in facts.checks]
        if facts.unchecked_edits:
            lines.append(f"{words.count(facts.unchecked_edits, 'edit')} since.")
        has_a_test = any(check.is_a_test for check in facts.checks)
        title = "Last test result" if has_a_test else "Last check (no test run is recorded)"
        yield BriefSection(title, 3, partial(_all_of, lines))
    if last := next((entry for entry in reversed(facts.path) if entry.kind in _EXCHANGES), None):
        lines = [_final_state(session, last, summaries)]
        if remark := last_reply_text(session, facts.path):
            lines.append(f"Last words, in {session.turn_name(remark[0])}: {remark[1]}")
        title = f"Where it stopped ({session.turn_name(last)})"
        yield BriefSection(title, 4, partial(_all_of, lines), Prose)


def _overview_line(session: Session, facts: Handoff) -> str:
    times = [time for entry in (*facts.path[:1], *facts.path[-1:]) if (time := session.message(entry).time)]
    prompts = words.count(sum(entry.kind is Kind.USER for entry in facts.path), "prompt")
    when = times and words.dates(times[0], times[-1])
    gap = session.missing_history and "earlier turns are missing"
    return words.joined(words.gist(session.name, 60), when, session.head.cwd, prompts, gap, "quoted from the record")


def _how_to_read_more(session: Session, facts: Handoff, reference: str) -> str:
    if not facts.path:
        return "Nothing has been said in it yet."
    last = facts.path[-1]
    part = session.turn_name(last) if session.is_active(last) else session.ref(last).address
    return f"Use session_read or pi-lsp: detail of {reference}:{part} or any turn, outline, changes, recall."


def _commit(session: Session, made: CommitAt, name: str, subject: str) -> str:
    return words.spaced(session.turn_name(made.entry), name[:10], words.gist(subject, 100))


def _check(session: Session, check: CheckCall) -> str:
    command = words.gist(shorten_paths(check.command, session.head.cwd), _COMMAND_CHARS)
    outcome = " / ".join(words.gist(text, _VERDICT_CHARS) for text in check.verdict)
    if check.entry.failed:
        outcome = words.joined(outcome, "the command as a whole failed")
    has_passed = all(one.passed for one in check.checks)
    outcome = outcome or ("exit 0, and no verdict in its output" if has_passed else "its result is not shown")
    if not check.checks:
        outcome = "stopped, with no result"
    return f"{session.turn_name(check.entry)} {outcome} (`{command}`)"  # The command is last, so it is cut first.


def _final_state(session: Session, last: Entry, summaries: ToolSummaries) -> str:
    message = session.message(last)
    if last.kind is Kind.USER:
        return f"No reply is recorded to: {words.gist(short_text(message), 200)}"
    if last.kind is not Kind.ASSISTANT:
        return f"No reply is recorded after {labels.describe(session, last, summaries, 100)}"
    if last.status is Status.ABORTED:
        return "The last reply was interrupted."
    if last.failed:
        return words.joined(f"The last reply ended with: {last.status}", words.gist(message.error, 200))
    if calls := [with_short_paths(call, session.head.cwd) for call in message.calls]:
        return f"No result is recorded for: {'; '.join(f'{call.name} {summaries.brief(call)}' for call in calls)}"
    return "The last reply was finished."


def _size(texts: Sequence[str]) -> int:
    return sum(map(len, texts)) + len(texts)


def _prompts(prompts: Sequence[tuple[str, str]], room: int) -> list[str]:
    """Return the newest prompts that fit, each as long as the room allows."""
    lines = [f"{turn} {words.gist(text, _LONGEST_PROMPT)}" for turn, text in prompts]
    count = _count_fitting([text[:_SHORTEST_PROMPT] for text in reversed(lines)], room)
    left_out = [f"… {len(lines) - count} earlier, from {prompts[0][0]}"] if count < len(lines) else []
    return left_out + _all_of(lines[len(lines) - count :], room - _size(left_out))


def _first_of(lines: Sequence[str], room: int) -> list[str]:
    count = _count_fitting(lines, room)
    return [*lines[:count], *([f"… {len(lines) - count} more"] if count < len(lines) else [])]


def _all_of(lines: Sequence[str], room: int) -> list[str]:
    rooms = allocate(room - len(lines), list(map(len, lines)))
    return [text if len(text) <= own else f"{text[: max(0, own - 1)]}…" for text, own in zip(lines, rooms, strict=True)]


def _count_fitting(lines: Sequence[str], room: int) -> int:
    """Count how many lines fit from the start, leaving room for a note that counts the rest."""
    if _size(lines) <= room:
        return len(lines)
    return sum(size <= room - _NOTE_CHARS for size in accumulate(len(text) + 1 for text in lines))
