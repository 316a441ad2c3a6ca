"""Builds the text and blocks of blame's answers: who wrote something, and on what evidence."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby

from pi_lsp.base.paths import relative_path
from pi_lsp.document import words
from pi_lsp.document.blocks import Block, Code, Link, Section, line
from pi_lsp.document.edits import abbreviated_list, diff_blocks
from pi_lsp.document.labels import turn_gist
from pi_lsp.family.titles import card_title
from pi_lsp.features.blame.authorship import Attribution, AttributionRule
from pi_lsp.features.blame.commit_blame import TurnContribution
from pi_lsp.features.blame.file_actions import CommandAction, EditAction, FileAction
from pi_lsp.features.blame.origins import LineOrigin
from pi_lsp.formats.agents import CLAUDE_CODE, agent_named
from pi_lsp.store import Listing
from pi_lsp.store.cards import is_substantive
from pi_lsp.store.references import Reference
from pi_lsp.store.retention import short_retention

_DIFF_CHARS = 4000
_COMMAND_CHARS = 600
_RANGES_NAMED = 8
_FILES_NAMED = 5
_TURNS_LOOKED_BACK = 5


def prompt_gist_of(action: FileAction, limit: int = 200) -> str:
    session = action.session
    return turn_gist(session, session.turn_of(session.opener(action.entry)), limit)


def earlier_prompt_of(action: FileAction, limit: int) -> str:
    """If the prompt is just "yes" or the like, return the last earlier one that says more. Otherwise return ""."""
    session = action.session
    opener = own = session.opener(action.entry)
    for _ in range(_TURNS_LOOKED_BACK):
        request = turn_gist(session, session.turn_of(opener), limit)
        if is_substantive(request):
            return "" if opener is own else request
        if (before := session.parent(opener)) is None:
            break
        opener = session.opener(before)
    return ""


def basis_of(attribution: Attribution) -> str:
    action, rule = attribution
    match rule:
        case AttributionRule.OTHER_FILE if isinstance(action, EditAction):
            return f"it wrote the same text to {relative_path(action.edit.file, action.session.head.cwd)}"
        case AttributionRule.REFORMATTED:
            return "it wrote the same words to this file, which was reformatted since"
        case AttributionRule.COMMAND if isinstance(action, CommandAction):
            return f"its command could have written the file at that time: {words.gist(action.command, 100)}"
        case AttributionRule.COMMIT:
            return "it ran the commit"
    return "a recorded edit"


def basis_of_contribution(turn: TurnContribution) -> str:
    files = abbreviated_list(turn.files, _FILES_NAMED)
    amount = f"{words.count(turn.lines, 'line')} of {files}" if turn.lines else f"changes to {files}"
    if turn.rule is AttributionRule.EDIT:
        further = f", and it likely made {turn.further_lines:,} more" if turn.further_lines else ""
        return f"its edits made {amount}{further}"
    basis = basis_of(Attribution(turn.action, turn.rule))
    return basis if turn.rule is AttributionRule.COMMIT else f"likely {amount}; {basis}"


def section(listing: Listing, action: FileAction, note: str, blocks: Iterable[Block] = (), label: str = "") -> Section:
    session, card = action.session, action.opened_session.card
    ref = session.ref(action.entry)
    turn = f"{session.turn_name(action.entry)} {prompt_gist_of(action)}"
    title = words.gist(card_title(listing, card), 60)
    link = Link(str(Reference(listing.reference_name(card), ref.address)), ref, title)
    heading = words.joined(label, words.local_time(action.time), listing.agent_label(card), listing.mark(card), turn)
    return Section(heading, [line(link, f" · {note}", target=ref), *blocks], ref)


def agent_notes(listing: Listing, only: str, *, is_empty: bool) -> Iterator[Block]:
    if only:
        yield line(f"Only the turns of {agent_named(only).title} are counted.")
    elif is_empty and listing.skipped_logs:
        yield line(listing.skipped_logs_notice())


def retention_notice(listing: Listing, only: str, written: Iterable[float]) -> str:
    """Explain an empty answer, if Claude Code would by now have deleted the log of a session at one of these times."""
    retention = short_retention(listing.exclusion.agents) if only in ("", CLAUDE_CODE.name) else None
    return retention.notice if retention and any(map(retention.has_passed_since, written)) else ""


def evidence_blocks(action: FileAction) -> Iterator[Block]:
    if isinstance(action, EditAction):
        yield from diff_blocks(action.edit, _DIFF_CHARS)
    elif isinstance(action, CommandAction) and words.gist(action.command, 100) != action.command:
        yield Code(action.command, "sh", _COMMAND_CHARS)


def line_numbers(numbers: Sequence[int]) -> str:
    """Format line numbers, as in `lines 3-5, 9`."""
    runs = ([number for _, number in run] for _, run in groupby(enumerate(numbers), lambda pair: pair[1] - pair[0]))
    ranges = [str(run[0]) if len(run) == 1 else f"{run[0]}-{run[-1]}" for run in runs]
    named = ", ".join(ranges[:_RANGES_NAMED]) + (", …" if len(ranges) > _RANGES_NAMED else "")
    return f"line {named}" if len(numbers) == 1 else f"lines {named}"


def describe_origin(origin: LineOrigin) -> str:
    if not origin.commit:
        return "It is not committed."
    return f"Commit {origin.commit[:8]} added it on {words.local_time(origin.authored)}."
