"""Builds the text and blocks of blame's answers: who wrote something, and on what evidence."""

from collections.abc import Iterator, Mapping, Sequence

from pi_lsp.activity.edits.edits import diff_of
from pi_lsp.attribution.authorship import Attribution, AttributionRule
from pi_lsp.attribution.commit_blame import TurnContribution
from pi_lsp.attribution.file_actions import Action, FileAction
from pi_lsp.attribution.origins import LineOrigin
from pi_lsp.base.escapes import caret_escaped
from pi_lsp.base.paths import relative_path
from pi_lsp.document import words
from pi_lsp.document.blocks import Block, Code, line
from pi_lsp.document.edits import abbreviated_list, file_edit_blocks
from pi_lsp.document.labels import SET_UP, opener_gist
from pi_lsp.features.blame.excerpt import marked_excerpt
from pi_lsp.formats.agents import agent_named
from pi_lsp.session import TURN_OPENERS
from pi_lsp.store.cards import is_substantive

_DIFF_CHARS = 4000
_EXCERPT_CHARS = 40_000
_COMMAND_CHARS = 600
_FILES_NAMED = 5
_TURNS_LOOKED_BACK = 5


def prompt_gist_of(action: Action, limit: int = 200) -> str:
    return _gist_of_turn(action, action.opener, limit)


def earlier_prompt_of(action: Action, limit: int) -> str:
    """If the prompt is just "yes" or the like, return the last earlier one that says more. Otherwise return ""."""
    opener: int | None = action.opener
    for _ in range(_TURNS_LOOKED_BACK):
        if opener is None:
            break
        request = _gist_of_turn(action, opener, limit)
        if is_substantive(request):
            return "" if opener == action.opener else request
        opener = action.log.facts.entries.opener_before(opener)
    return ""


def _gist_of_turn(action: Action, opener: int, limit: int) -> str:
    message = action.log.facts.message(opener)
    return opener_gist(message, limit) if message.kind in TURN_OPENERS else SET_UP


def basis_of(attribution: Attribution) -> str:
    action, rule = attribution
    match rule:
        case AttributionRule.OTHER_FILE if isinstance(action, FileAction):
            return f"it wrote the same text to {relative_path(action.event.path, action.log.card.cwd)}"
        case AttributionRule.REFORMATTED:
            return "it wrote the same words to this file, which was reformatted since"
        case AttributionRule.COMMAND:
            return f"its command could have written the file at that time: {words.gist(action.command, 100)}"
        case AttributionRule.COMMIT:
            return "it ran the commit"
    return "a recorded edit"


def basis_of_contribution(turn: TurnContribution) -> str:
    files = abbreviated_list(turn.files, _FILES_NAMED)
    amount = f"{words.count(turn.lines, 'line')} of {files}" if turn.lines else f"changes to {files}"
    if turn.rule is AttributionRule.EDIT:
        further = f", and it likely made {turn.further_lines:,} more" if turn.further_lines else ""
        return f"it wrote {amount}{further}" if turn.lines else f"it edited {files}{further}"
    basis = basis_of(Attribution(turn.action, turn.rule))
    return basis if turn.rule is AttributionRule.COMMIT else f"likely {amount}; {basis}"


def agent_notes(only: str) -> Iterator[Block]:
    if only:
        yield line(f"Only the turns of {agent_named(only).title} are counted.")


def evidence_blocks(action: Action) -> list[Block]:
    if isinstance(action, FileAction) and action.is_an_edit:
        return [*file_edit_blocks(action.edit, _DIFF_CHARS)]
    return [Code(action.command, "sh", _COMMAND_CHARS)] if words.gist(action.command, 100) != action.command else []


def marked_evidence(action: Action, file_lines: Sequence[str], numbers: Mapping[int, int]) -> list[Block]:
    """Return the evidence, with the lines that were asked about marked if its diff has them."""
    if isinstance(action, FileAction) and action.is_an_edit:
        diff = words.printable(caret_escaped(diff_of(action.edit)))
        if excerpt := marked_excerpt(diff, file_lines, numbers):
            return [excerpt._replace(limit=_EXCERPT_CHARS)]
    return evidence_blocks(action)


def describe_origin(origin: LineOrigin) -> str:
    if not origin.commit:
        return "It is not committed."
    if origin.may_be_older:
        return f"Commit {origin.commit[:8]} of {words.local_time(origin.authored)} or an earlier one added it."
    return f"Commit {origin.commit[:8]} added it on {words.local_time(origin.authored)}."
