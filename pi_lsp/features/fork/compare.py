"""The `compare` operation shows two attempts from where they diverge: branches, forks or any two sessions."""

from contextlib import suppress
from difflib import unified_diff
from typing import Annotated, NamedTuple

from pi_lsp.audience import command_name, worded
from pi_lsp.base.paths import is_same_file
from pi_lsp.base.values import Json
from pi_lsp.document import choices, words
from pi_lsp.document.blocks import (
    Block,
    Choice,
    Diff,
    Document,
    Faint,
    Section,
    SideBySide,
    Strong,
    buttons,
    line,
    link_to,
)
from pi_lsp.errors import NotFoundError, UsageError
from pi_lsp.family.titles import card_title
from pi_lsp.features.fork.attempts import Attempt, attempt_of
from pi_lsp.features.fork.attempts_view import figures, in_columns, in_full, summary
from pi_lsp.features.fork.compare_view import ComparedStep, SideSteps, in_sequence, side_by_side
from pi_lsp.features.fork.sides import AbandonedBranch, Side, abandoned_branches, as_long_as, sides_of, two_sessions
from pi_lsp.operation.caller import Caller
from pi_lsp.operation.fields import usage_data
from pi_lsp.operation.operation import Operation, Option, SessionName
from pi_lsp.render.text import to_text
from pi_lsp.session import Session
from pi_lsp.session.address import find_entry

_BRANCHES_NAMED = 8
_STEP_LINES = 120
_NAME_CHARS = 80
_ENTRY_HELP = "another session, or an entry of the abandoned branch to compare"
_STEPS = "Step by step"


class CompareParams(NamedTuple):
    """The parameters of `compare`."""

    session: SessionName
    entry: Annotated[str, Option(_ENTRY_HELP, cli="[OTHER]", lsp="entry")] = ""
    whole: Annotated[bool, Option("include the original's later turns, and every step", cli="--all", lsp="all")] = False
    other: Annotated[str, Option("another session, and never an entry", lsp="other")] = ""
    side: Annotated[str, Option("only the left or the right one, for a diff editor", lsp="side")] = ""
    in_columns: bool = False


class Comparison(NamedTuple):
    """The result of `compare`. `others` has the abandoned branches that could be compared instead."""

    session: Session
    params: CompareParams
    left: Side
    right: Side
    others: list[AbandonedBranch]
    caller: Caller

    def document(self) -> Document:
        if self.params.side:
            side = self.right if self.params.side == "right" else self.left
            attempt = self._attempt(side)
            blocks = [summary(attempt), *in_full(attempt), Section(_STEPS, in_sequence(self._steps(side)))]
            return Document(blocks, side.title, side.session.ref())
        title = f"The {self.left.title} against the {self.right.title}, from where they diverge"
        left, right = self._attempt(self.left), self._attempt(self.right)
        if self.params.in_columns:
            return Document(self._columns(left, right), title, self.session.ref(), "Comparison")
        sections = (Section(words.capitalised(one.side.title), list(in_full(one))) for one in (left, right))
        return Document([figures(left, right), *sections, self._steps_as_a_diff()], title, self.session.ref())

    def data(self) -> Json:
        others = [self.session.ref(branch.end).address for branch in self.others]
        left, right = (_side_data(self._attempt(side)) for side in (self.left, self.right))
        return {"left": left, "right": right, "diff": self._diff(), "others": others}

    def _attempt(self, side: Side) -> Attempt:
        return attempt_of(self.caller, side)

    def _steps_as_a_diff(self) -> Section:
        diff = self._diff()
        if (count := words.line_count(diff)) > _STEP_LINES and not self.params.whole:
            advice = worded(terminal="Add --all to see it.", editor="Open the two sides in the diff editor.")
            return Section(_STEPS, [line(f"The diff of their steps has {count:,} lines. {advice}")])
        return Section(_STEPS, [Diff(diff) if diff else line("Their dialogues are the same.")])

    def _steps(self, side: Side) -> list[ComparedStep]:
        return list(SideSteps(side, self.caller.tool_summaries(), in_columns=self.params.in_columns))

    def _diff(self) -> str:
        sides = (Document(in_sequence(self._steps(side))) for side in (self.left, self.right))
        left, right = (to_text(side).split("\n") for side in sides)
        context = len(left) + len(right)
        return "\n".join(unified_diff(left, right, self.left.title, self.right.title, lineterm="", n=context))

    def _columns(self, left: Attempt, right: Attempt) -> list[Block]:
        session, params = self.session, self.params
        chosen = {"entry": params.entry, "other": params.other}
        actions = [Choice("Open in the diff editor", "compare", chosen | {"all": params.whole})]
        if self.left.later_turns or self.right.later_turns:
            actions.append(choices.view("With the later turns", "compare", "", all=True, inPlace=True, **chosen))
        for branch in self.others[:_BRANCHES_NAMED]:
            name = f"Instead: {words.gist(branch.name(session), 40)}"
            actions.append(choices.view(name, "compare", entry=session.ref(branch.end).address))
        steps = side_by_side(self._steps(self.left), self._steps(self.right))
        headings = SideBySide(self._heading(self.left), self._heading(self.right))
        return [buttons(*actions), headings, *in_columns(left, right), Section(_STEPS, list(steps))]

    def _heading(self, side: Side) -> list[Block]:
        listing = self.caller.store.listing()
        card = self.left.session is not self.right.session and listing.by_path.get(side.session.path)
        name = Faint(f" {words.gist(card_title(listing, card), _NAME_CHARS)}" if card else "")
        if not side.entries:
            return [line(Strong(words.capitalised(side.title)), name), *in_sequence([])]
        return [line(Strong(words.capitalised(side.title)), " ", link_to(side.session.ref(side.entries[0])), name)]


def run(caller: Caller, params: CompareParams) -> Comparison:
    session, part = caller.open(params.session)
    name = params.entry or part
    if other := _other_session(caller, session, params):
        return _comparison(caller, session, params, two_sessions(caller.store, session, other), [])
    sides = sides_of(caller.store, session, name)
    others = [branch for branch in abandoned_branches(session) if branch.end not in sides[0].entries[-1:]]
    if others and not name:
        listed = others[:_BRANCHES_NAMED]
        named = (f"\n  {session.ref(branch.end).address}  {branch.name(session)}" for branch in listed)
        caller.warnings.append(f"To compare another branch, add its entry:{''.join(named)}")
    return _comparison(caller, session, params, sides, others)


def _comparison(
    caller: Caller, session: Session, params: CompareParams, sides: tuple[Side, Side], others: list[AbandonedBranch]
) -> Comparison:
    left, right = sides if params.whole else map(as_long_as, sides, reversed(sides))
    return Comparison(session, params, left, right, others, caller)


def _other_session(caller: Caller, session: Session, params: CompareParams) -> Session | None:
    """Return the session that the second argument names. An entry of the first session wins."""
    if not (name := params.other or params.entry):
        return None
    if not params.other:
        with suppress(NotFoundError, UsageError):
            find_entry(session, name)
            return None
    try:
        other, _ = caller.open(name)
    except NotFoundError as error:
        cause = (
            error.cause if params.other else f"'{name}' names no entry of session {session.id}, and no other session."
        )
        raise NotFoundError(cause, f"{command_name('family')} lists its forks.") from None
    if is_same_file(other.path, session.path):
        raise UsageError("Both names mean the same session.", "Name another one, or only this one for its branches.")
    return other


def _side_data(attempt: Attempt) -> Json:
    side = attempt.side
    return {
        "title": side.title,
        "session": side.session.id,
        "entries": [side.session.ref(entry).address for entry in side.entries],
        "laterTurns": side.later_turns,
        "prompts": attempt.prompts,
        "patch": "".join(change.patch for change in attempt.changes),
        "checks": [
            {"command": run.check.command, "passed": run.check.passed, "line": run.entry.line} for run in attempt.checks
        ],
        "seconds": round(attempt.seconds, 3),
        **usage_data(attempt.usage),
    }


OPERATION = Operation(CompareParams, run)
