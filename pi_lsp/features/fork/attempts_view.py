"""Shows what two attempts came to: their figures, prompts, last checks, net changes and answers."""

from collections.abc import Callable, Iterator

from pi_lsp.activity.findings.code_edits import edits_since
from pi_lsp.audience import worded
from pi_lsp.base.escapes import caret_escaped
from pi_lsp.document import blocks as doc
from pi_lsp.document import words
from pi_lsp.document.blocks import Block, Faint, Mono, Section, SideBySide, Strong, item, line
from pi_lsp.document.findings import RESULT_BADGES
from pi_lsp.document.tool_summaries import shorten_paths
from pi_lsp.features.files.patch.net_patch import NetChange
from pi_lsp.features.files.replay.replay import Certainty
from pi_lsp.features.fork.attempts import Attempt

_TEXT_CHARS = 1000
_DIFF_CHARS = 3000
_CHARS_OF_ALL_DIFFS = 8000
_COMMAND_CHARS = 100


def figures(left: Attempt, right: Attempt) -> doc.Table:
    rows = [[name, figure(left), figure(right)] for name, figure in _FIGURES.items()]
    return doc.Table(["", left.side.title, right.side.title], rows)


def summary(attempt: Attempt) -> Block:
    return line(words.joined(*(figure(attempt) for figure in _FIGURES.values())))


def in_full(attempt: Attempt) -> Iterator[Block]:
    """Show one attempt after the other, for text."""
    for title, part in _parts(for_page=False).items():
        if blocks := list(part(attempt)):
            yield from (line(Strong(f"{title}:")), *blocks)


def in_columns(left: Attempt, right: Attempt) -> Iterator[Block]:
    yield SideBySide([summary(left)], [summary(right)])
    for title, part in _parts(for_page=True).items():
        sides = SideBySide(list(part(left)), list(part(right)))
        if sides.left or sides.right:
            yield Section(title, [sides])


def _parts(*, for_page: bool) -> dict[str, Callable[[Attempt], Iterator[Block]]]:
    return {
        "Prompts": _prompts,
        "Last checks": _checks,
        "Net changes": lambda attempt: _changes(attempt, for_page=for_page),
        "Last answer": _answer,
    }


def _prompts(attempt: Attempt) -> Iterator[Block]:
    yield from (doc.Box(doc.Role.PROMPT, [doc.Prose(text, _TEXT_CHARS, as_typed=True)]) for text in attempt.prompts)
    if later := attempt.side.later_turns:
        advice = worded(terminal=" Add --all to include them.", editor="")
        yield line(Faint(f"Left out: its {words.count(later, 'later turn')}.{advice}"))


def _checks(attempt: Attempt) -> Iterator[Block]:
    session = attempt.side.session
    for entry, check, _ in attempt.checks:
        edits = len(edits_since(attempt.code_edits, entry, check))
        command = Mono(words.gist(shorten_paths(check.command, session.head.cwd), _COMMAND_CHARS))
        notes = words.joined(
            words.gist("".join(check.lines[-1:]), _COMMAND_CHARS), edits and f"{words.count(edits, 'edit')} since"
        )
        yield item(RESULT_BADGES[check.passed], " ", command, Faint(notes and f" · {notes}"), target=session.ref(entry))


def _changes(attempt: Attempt, *, for_page: bool) -> Iterator[Block]:
    """A page folds the diffs that do not fit. Text names only their files."""
    room = _CHARS_OF_ALL_DIFFS
    for change in attempt.changes:
        spans: list[doc.Span] = [
            Mono(change.path),
            Faint(f" {words.joined(change.patch and _size([change]), change.remark)}"),
        ]
        diff = doc.Diff(caret_escaped(change.diff.rstrip("\n")), None if for_page else _DIFF_CHARS)
        room -= len(diff.text[:_DIFF_CHARS])
        if for_page and change.hunks and (room < 0 or len(diff.text) > _DIFF_CHARS):
            yield doc.Fold(doc.Role.PLAIN, f"{attempt.side.title} {change.path}", spans, doc.lazy_body(diff))
        else:
            yield from (doc.Line(spans), diff) if change.hunks and room >= 0 else [doc.Line(spans)]


def _answer(attempt: Attempt) -> Iterator[Block]:
    if attempt.answer:
        yield doc.Prose(attempt.answer, _TEXT_CHARS)


def _size(changes: list[NetChange]) -> str:
    added, removed = (sum(change.count(sign) for change in changes) for sign in "+-")
    return f"+{added:,} −{removed:,}"


def _net_change(attempt: Attempt) -> str:
    changed = [change for change in attempt.changes if change.patch]
    known = changed and f"{words.count(len(changed), 'file')}, {_size(changed)}"
    unknown = sum(change.certainty is Certainty.UNKNOWN for change in attempt.changes)
    others = unknown and f"{words.count(unknown, 'file')} edited, size unknown"
    return words.joined(known or "", others) or "no change by an edit tool"


def _check_results(attempt: Attempt) -> str:
    results = [run.check.passed for run in attempt.checks]
    names = {False: "failed", True: "passed", None: "without a result"}
    counts = (
        f"{words.count(results.count(result), 'check')} {name}" for result, name in names.items() if result in results
    )
    return ", ".join(counts) or "no check"


_FIGURES: dict[str, Callable[[Attempt], str]] = {
    "prompts": lambda attempt: words.count(len(attempt.prompts), "prompt"),
    "net change": _net_change,
    "last checks": _check_results,
    "time": lambda attempt: words.duration(attempt.seconds),
    "cost": lambda attempt: words.joined(
        words.short_cost(attempt.usage), f"{words.rounded(attempt.usage.tokens)} tokens"
    ),
}
