"""Show relatives and workflow runs, with a link to each session."""

from contextlib import suppress
from typing import NamedTuple

from pi_lsp.document import words
from pi_lsp.document.blocks import Badge, Faint, Item, Link, Mono, Section, Span, Strong, TextOnly, Tone, item, line
from pi_lsp.errors import PiLspError
from pi_lsp.family.titles import card_title
from pi_lsp.family.tree import Family, Member
from pi_lsp.session import EntryRef
from pi_lsp.session.answers import final_answer
from pi_lsp.session.delegation import SubagentNote
from pi_lsp.session.workflow import Budget, WorkflowRun, WorkflowStep

NOT_AN_ANSWER = "last remark, not an answer"

_TONES = {
    **dict.fromkeys(("completed", "done"), Tone.GOOD),
    **dict.fromkeys(("failed", "interrupted", "aborted", "cancelled", "budget_limited", "time_limited"), Tone.BAD),
    **dict.fromkeys(("running", "paused", "retrying"), Tone.WAITING),
}
_BEFORE_A_BADGE = (TextOnly(" ·"), " ")


class Relative(NamedTuple):
    """A relative holds what is shown of one member of a session's family."""

    relation: str
    id: str
    name: str = ""
    path: str = ""
    status: str = ""
    reason: str = ""
    subagent: SubagentNote | None = None
    depth: int = 0
    answer: str = ""

    @property
    def file_is_gone(self) -> bool:
        return self.relation != "run" and not self.path and (self.subagent is None or self.subagent.runs_pi)


def relative_of(family: Family, member: Member, depth: int = 0) -> Relative:
    relative = Relative(member.relation, member.id, depth=depth)
    if run := member.run:
        return relative._replace(name=run.name, status=run.status, reason=run.reason)
    if member.card:
        relative = relative._replace(name=card_title(family.listing, member.card), path=member.card.path)
    if member.subagent:
        status, error = family.outcome(member.subagent)
        relative = relative._replace(status=status, reason=error, subagent=member.subagent.facts)
        with suppress(PiLspError):  # Its file may have just been deleted.
            relative = relative._replace(answer=family.answer(member, final_answer).strip())
    return relative


def relative_item(relative: Relative, subject: Relative | None = None) -> Item:
    """Return a relative's list item. It is marked "(this one)" if the relative is `subject`."""
    target = EntryRef(relative.path) if relative.path else None
    subagent = relative.subagent or SubagentNote()
    title = words.gist(subagent.task or relative.name, 60)
    is_described = " " in subagent.slug  # a description says more than a task's start, which siblings often share
    label = words.gist(subagent.slug, 60) if is_described else title
    spans: list[Span] = [Badge(relative.relation), " ", Link(relative.id, target, label)]
    if subject and (subject.id, subject.path) == (relative.id, relative.path):
        spans += [" ", Strong("(this one)")]
    if relative.status:
        why = words.gist(relative.reason, 120)
        spans += [*_BEFORE_A_BADGE, *status_spans(relative.status, why)]
    facts = words.joined(
        relative.file_is_gone and "file gone",
        not subagent.runs_pi and f"engine {subagent.engine}, no session file",
        subagent.agent,
    )
    if facts:
        spans.append(Faint(f" · {facts}"))
    if names := words.joined(title, subagent.record_id != relative.id and subagent.record_id):
        spans.append(TextOnly(f" · {names}"))
    caveat = "" if has_answered(relative.status) else NOT_AN_ANSWER
    return Item(spans, target, relative.depth, relative.answer, caveat)


def has_answered(status: str) -> bool:
    return status.endswith("completed")


def status_spans(status: str, reason: str = "") -> list[Span]:
    badge = Badge(status, _TONES.get(status, Tone.NEUTRAL))
    return [badge, TextOnly(":"), f" {reason}"] if reason else [badge]


def _status_of_work(status: str, reason: str) -> list[Span]:
    return [*status_spans(status), f" ({reason})" if reason else ""]


def run_section(run: WorkflowRun) -> Section:
    status = _status_of_work(run.status, words.gist(run.reason, 200))
    budget = Faint(f" · {spent}" if (spent := _budget(run.budget)) else "")
    gone = "The steps are unknown, because the state file is gone: "
    notes = [line(gone, Mono(run.missing_file))] if run.missing_file else []
    steps = map(_step_item, run.steps_in_order)
    return Section(words.joined(run.name, run.id), [line(*status, budget), *steps, *notes])


def _budget(budget: Budget) -> str:
    tokens = _usage_against_limit(budget.used_tokens, budget.max_tokens, "{:.0f}")
    return words.joined(
        tokens and f"{tokens} tokens",
        (budget.used_cost or budget.max_cost is not None)
        and _usage_against_limit(budget.used_cost, budget.max_cost, "${:g}"),
        budget.calls is not None and words.count(budget.calls, "call"),
        budget.max_time_ms is not None and f"time limit {words.duration(budget.max_time_ms / 1000)}",
    )


def _usage_against_limit(used: float | None, limit: float | None, pattern: str) -> str:
    if used is None:
        return "" if limit is None else f"limit {pattern.format(limit)}"
    return pattern.format(used) if limit is None else f"{pattern.format(used)} of {pattern.format(limit)}"


def _step_item(step: WorkflowStep) -> Item:
    facts = words.joined(
        step.model,
        step.duration_ms and words.duration(step.duration_ms / 1000),
        step.attempts and words.count(step.attempts, "attempt"),
    )
    target = EntryRef(step.path) if step.path else None
    session: list[Span] = []
    if target:
        session = [" · ", Link(step.session_id, target, "Read its session")]
    elif step.session_id:
        session = [" · ", Mono(step.session_id), " (file gone)"]
    name = words.joined(f"step {step.index}", step.name)
    status = _status_of_work(step.status, words.gist(step.error, 120))
    return item(name, *_BEFORE_A_BADGE, *status, Faint(facts and f" · {facts}"), *session, target=target)
