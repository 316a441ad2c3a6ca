"""The `blame` operation, which finds the conversation that wrote a file, some of its lines, or a commit."""

import os
from collections.abc import Iterator, Mapping
from typing import Annotated, NamedTuple

from pi_lsp.activity.edits.line_match import MAX_LINES
from pi_lsp.attribution.authorship import Attribution
from pi_lsp.attribution.file_actions import Action, ActionKey, FileAction
from pi_lsp.attribution.file_blame import FileBlame, blame_file, blame_lines
from pi_lsp.audience import worded
from pi_lsp.base.paths import file_name
from pi_lsp.base.quoting import quoted
from pi_lsp.base.values import Json
from pi_lsp.document import words
from pi_lsp.document.blocks import Block, Box, Document, Faint, Mono, Role, line
from pi_lsp.document.edits import describe_file_edit, unseen_lines
from pi_lsp.document.gaps import gap_notes, line_numbers
from pi_lsp.errors import NotFoundError, PiLspError, UsageError
from pi_lsp.features.blame import target
from pi_lsp.features.blame.commit_result import CommitBlameResult, action_data, run_commit_blame
from pi_lsp.features.blame.target import LineRange, SourceExcerpt
from pi_lsp.features.blame.turn_view import Evidence, TurnLayout
from pi_lsp.features.blame.view import (
    agent_notes,
    basis_of,
    describe_origin,
    evidence_blocks,
    marked_evidence,
)
from pi_lsp.operation.caller import Caller
from pi_lsp.operation.edit_fields import file_edit_data, unseen_data
from pi_lsp.operation.filters import SOURCE, AgentName, enabled_agent
from pi_lsp.operation.operation import Operation, Option, require_value
from pi_lsp.search.fact_lookup import read_facts
from pi_lsp.store import Listing
from pi_lsp.store.filters import Filters

_SHELL_IS_INFERRED = "Changes made through shell commands can only be inferred, and some are missed."
_FILE_HELP = "a source file; with lines, only what brought those"
_FILE = Option(_FILE_HELP, cli="[FILE[:LINE[-LINE]]]", tool="file", example="src/cart.py", tool_help="a source file")
_COMMIT = Option("in place of a file: the turns that made this commit", cli="--commit REV", tool="commit", lsp="commit")


class BlameParams(NamedTuple):
    """The parameters of `blame`."""

    file: Annotated[str, _FILE] = ""
    limit: Annotated[int, Option("edits to print", cli="--limit N", tool="limit")] = 50
    line: Annotated[int | None, Option("only the edits that brought this line, from 1", tool="line", lsp="line")] = None
    last: Annotated[int | None, Option("the last line of a range", tool="endLine", lsp="endLine")] = None
    commit: Annotated[str, _COMMIT] = ""
    source: Annotated[str, SOURCE._replace(cli="")] = ""
    agent: AgentName = ""
    text: Annotated[str | None, Option("the lines as the editor has them, which may not be saved", lsp="text")] = None
    above: Annotated[str, Option("the few lines before that text, which tell where it is", lsp="above")] = ""
    file_is_implied: bool = False
    """The file is merely open in an editor, so a commit overrides it, and git runs only in trusted folders."""
    for_page: bool = False


class BlameResult(NamedTuple):
    """The blame of a file or of some lines. The limit applies to the document only, and not to the data."""

    place: LineRange
    found: FileBlame
    listing: Listing
    limit: int
    filters: Filters
    shift: int
    """Adding this to an index of the blamed lines gives the line number that the user sees."""
    without_git: str
    for_page: bool
    marks_lines: bool

    def document(self) -> Document:
        edits, likely = self._edits(), self._likely()
        numbers = self._numbers_by_edit()
        is_one_line = self.place.numbers is not None and len(self.place.numbers) == 1
        blocks = list(self._summary(len(edits), len(likely)))
        layout = TurnLayout(self.listing, self.for_page)
        recorded = []
        for action in edits[: self.limit]:
            added = None if is_one_line or self.place.numbers is None else line_numbers(numbers[action.key])
            change = describe_file_edit(action.edit, action.log.card.cwd, is_nested=action.is_nested, is_active=True)
            shown = self._evidence(action, numbers.get(action.key, []))
            recorded.append(Evidence(action, words.joined(change, added), shown))
        blocks += layout.turns(recorded, folded=self.place.numbers is None)
        inferred = []
        for guess, lines in list(likely.items())[: self.limit]:
            note = words.joined(not is_one_line and line_numbers(lines), basis_of(guess))
            inferred.append(Evidence(guess.action, note, self._evidence(guess.action, lines)))
        blocks += layout.turns(inferred, "Likely", folded=self.place.numbers is None)
        for count, noun in ((len(edits), "older edit"), (len(likely), "more likely turn")):
            if count > self.limit:
                left_out = words.count(count - self.limit, noun)
                raising = "raise the limit, or name a line"
                advice = worded(terminal=raising, editor="blame a line to see its own", agent=raising)
                blocks.append(line(f"{left_out} not shown; {advice}."))
        return Document(blocks, f"Blame of {self.place}", subject=f"Blame of {file_name(str(self.place))}")

    def data(self) -> Json:
        numbers = self._numbers_by_edit()
        edits = [_edit_data(action) | {"lines": numbers.get(action.key, [])} for action in self._edits()]
        likely = [
            action_data(guess.action) | {"basis": basis_of(guess), "rule": guess.rule.value, "lines": lines}
            for guess, lines in self._likely().items()
        ]
        unseen = unseen_data(self.found.unseen)
        note = words.spaced(_SHELL_IS_INFERRED, *self._gap_notes(), self.without_git)
        return {"file": self.place.path, "edits": edits, "likely": likely, "note": note, "unseen": unseen}

    def files_shown(self) -> dict[str, str]:
        return {self.place.path: "\n".join(self.found.subject.text.lines)} if self.place.numbers else {}

    def _evidence(self, action: Action, numbers: list[int]) -> list[Block]:
        if not (self.marks_lines and self.place.numbers and numbers):
            return evidence_blocks(action)
        by_index = {number - self.shift: number for number in numbers}
        return marked_evidence(action, self.found.subject.text.lines, by_index)

    def _summary(self, edits: int, likely: int) -> Iterator[Block]:
        subject, numbers = self.found.subject, self.place.numbers
        verb = "touched this file" if numbers is None else "introduced these lines"
        if numbers is not None and len(numbers) == 1:
            ((index, origin),) = subject.origins.items()
            verb = "introduced this line"
            yield Box(Role.QUOTE, [line(Mono(subject.text.lines[index].strip()))])
            if subject.paths:
                yield line(describe_origin(origin))
        recorded = f"{words.count(edits, 'recorded edit')} {verb}{', newest first' if edits > 1 else ''}."
        if likely:
            inferred = "An answer marked likely is inferred, not taken from a recorded edit."
            yield line(words.spaced(recorded if edits else "", inferred))
        elif numbers is None:
            yield line(words.spaced(recorded if edits else f"No recorded edit {verb}.", _SHELL_IS_INFERRED))
        elif edits:
            yield line(recorded)
        unknown = [index + self.shift for index, one in self.found.lines.items() if not (one.edits or one.likely)]
        if numbers and unknown:
            is_sure = not (self._gap_notes() or self.without_git or self.found.unseen or self.found.left_out)
            verdict = "No session accounts for" if is_sure else "The logs do not show who wrote"
            yield line(f"{verdict} {line_numbers(unknown) if len(numbers) > 1 else 'this line'}.")
        elif numbers and not (edits or likely):  # the sessions that wrote them are filtered out
            yield line("Only sessions that you left out account for it.")
        yield from agent_notes(self.filters.agent)
        yield from (line(Faint(note)) for note in (*self._gap_notes(), self.without_git) if note)
        yield from unseen_lines(self.found.unseen)
        if self.found.left_out:
            yield line(f"Not read: {words.count(self.found.left_out, 'session')} of other folders with such a file.")

    def _gap_notes(self) -> list[str]:
        """A list of a file's edits claims nothing about its other lines, unless it is empty."""
        is_a_list = self.place.numbers is None and (self._edits() or self._likely())
        return [] if is_a_list else gap_notes(self.found.gaps, self.listing, self.filters.agent)

    def _edits(self) -> list[FileAction]:
        return list(filter(self._is_wanted, self.found.edits))

    def _likely(self) -> dict[Attribution, list[int]]:
        """Map each likely turn to its line numbers. If several lines are blamed, each gets only its likeliest turn."""
        found: dict[Attribution, list[int]] = {}
        for index, blamed in self.found.lines.items():
            for guess in blamed.likely if len(self.found.lines) == 1 else blamed.likely[:1]:
                if self._is_wanted(guess.action):
                    found.setdefault(guess, []).append(index + self.shift)
        return found

    def _numbers_by_edit(self) -> dict[ActionKey, list[int]]:
        numbers: dict[ActionKey, list[int]] = {}
        for index, blamed in self.found.lines.items():
            for action in blamed.edits:
                numbers.setdefault(action.key, []).append(index + self.shift)
        return numbers

    def _is_wanted(self, action: Action) -> bool:
        return self.filters.keeps(self.listing, action.log.card)


def run(caller: Caller, params: BlameParams) -> BlameResult | CommitBlameResult:
    if params.commit and params.file and not params.file_is_implied:
        raise UsageError("Blame takes a file or a commit, not both.", "Leave one of them out.")
    filters = Filters(source=params.source, agent=enabled_agent(caller.store, params.agent))
    if params.commit:
        return run_commit_blame(caller, params.commit, filters, params.limit, for_page=params.for_page)
    place = target.parse_line_range(require_value(params.file, "file"), params.line, params.last)
    may_read = caller.may_read(place.path)
    if may_read:
        place, (lines, asked) = _asked_about(place, params)
        git_folders = caller.store.folders_for_git if params.file_is_implied else None
        subject, repository, without_git = target.blame_target(place.path, lines, asked, git_folders)
    else:
        asked = range(0)
        subject, repository, without_git = target.unreadable_target(place)
    if place.numbers and not subject.origins:
        verb = "is" if len(asked) == 1 else "are"
        cause = f"{line_numbers(place.numbers).capitalize()} of {place.path} {verb} blank."
        raise PiLspError(cause, "Choose a line with text, or the whole file.")
    listing = caller.store.listing()
    blame = blame_lines if place.numbers else blame_file
    with read_facts(caller.store) as facts:
        found = blame(facts, listing, repository, subject)
        caller.unindexed_bytes = facts.backlog(listing.files)
    if not (may_read or found.edits or found.unseen):
        raise NotFoundError(f"No session edited {place.path}, which is outside the project.", "Check the path.")
    if not (place.numbers or found.edits or found.unseen or os.path.exists(place.path)):
        advice = "Check the path. Lines go after it, as in src/cart.py:40 or src/cart.py:40-60."
        raise NotFoundError(f"There is no file {place.path}, and no session edited one.", advice)
    caller.warnings += listing.warnings()
    shift = place.numbers.start - asked.start if place.numbers else 1
    is_masked = caller.readable_folders is not None  # masking must see a credential of several lines unbroken
    return BlameResult(
        place, found, listing, params.limit, filters, shift, without_git, params.for_page, marks_lines=not is_masked
    )


def _edit_data(action: FileAction) -> Json:
    tool = action.step.call.name if action.step else ""
    return action_data(action) | file_edit_data(action.edit, action.event.path, tool, is_nested=action.is_nested)


def _asked_about(place: LineRange, params: BlameParams) -> tuple[LineRange, SourceExcerpt]:
    if params.text is not None:
        first = place.numbers.start if place.numbers else 1
        excerpt = target.unsaved_excerpt(place.path, first, params.text, params.above)
        return place._replace(numbers=range(first, first + len(excerpt.asked))), excerpt
    if place.numbers:
        return place, target.saved_excerpt(place.path, place.numbers)
    lines = target.saved_lines(place.path) or []
    is_plain_text = len(lines) <= MAX_LINES and not any("\0" in one for one in lines)
    return place, SourceExcerpt(lines, range(len(lines) if is_plain_text else 0))


def _advice_on_stray_words(values: Mapping[str, object], stray: list[str]) -> str:
    if stray[0].replace("-", "").isdecimal():
        lines = f"{values['file']}:{'-'.join(stray[:2])}"
        return f"Join the lines to the file: pi-lsp blame {quoted(lines)}"
    return "Blame takes one file, or a commit: pi-lsp blame --commit REV"


OPERATION = Operation(BlameParams, run, extra_arguments_hint=_advice_on_stray_words)
