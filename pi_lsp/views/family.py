"""Relatives and workflow runs, as data and as pages whose sessions are links."""

from collections.abc import Sequence

from pi_lsp.core.values import Json
from pi_lsp.core.workflow import Run, Step
from pi_lsp.family.titles import card_title
from pi_lsp.family.tree import Family, Member
from pi_lsp.views import words
from pi_lsp.views.page import Heading, Line, Link, Mono, Page, Span, Strong, Target, item, line


def member_data(family: Family, member: Member) -> Json:
    if run := member.run:
        return {"relation": "run", "id": run.id, "name": run.name, "status": run.status, "reason": run.reason}
    card, subagent = member.card, member.subagent
    data: Json = {"relation": member.relation, "id": member.id, "path": card.path if card else None}
    data["name"] = card_title(family.listing, card) if card else ""
    data["fileGone"] = card is None and (subagent is None or subagent.facts.runs_pi)
    if subagent:
        status, error = family.outcome(subagent)
        data |= {
            "recordId": subagent.facts.record_id or None,
            "agent": subagent.facts.agent,
            "task": subagent.facts.task,
        }
        data |= {"status": status, "error": error or None, "engine": subagent.facts.engine or "pi"}
    return data


def member_line(data: Json, depth: int = 0) -> Line:
    target = Target(data["path"]) if data.get("path") else None
    why = words.gist(data.get("error") or data.get("reason") or "", 120)
    facts = words.joined(
        data.get("status", "") + (why and f": {why}"),
        data.get("fileGone") and "file gone",
        data.get("engine", "pi") != "pi" and f"engine {data['engine']}, no session file",
        data.get("agent"),
        words.gist(data.get("task") or data["name"], 60),
        data.get("recordId") != data["id"] and data.get("recordId"),
    )
    name = Link(data["id"], target) if target else Mono(data["id"])
    return item(f"{data['relation']} ", name, f" · {facts}", depth=depth, target=target)


def run_data(run: Run) -> Json:
    steps = [
        {
            "index": step.index,
            "name": step.name or None,
            "status": step.status,
            "error": step.error or None,
            "model": step.model or None,
            "attempts": step.attempts,
            "durationMs": step.duration_ms,
            "session": step.session_id or None,
            "path": step.path or None,
        }
        for step in _steps(run)
    ]
    verdict = {"status": run.status, "reason": run.reason or None, "budget": _amounts(run)}
    return {"id": run.id, "name": run.name, **verdict, "steps": steps, "missingFile": run.missing_file or None}


def runs_page(runs: Sequence[Run]) -> Page:
    page: Page = []
    for run in runs:
        verdict: list[Span] = [Strong(run.status), run.reason and f" ({words.gist(run.reason, 200)})"]
        page += [Heading(words.joined(run.name, run.id), 2), line(*verdict, _budget(_amounts(run)))]
        page += map(_step_line, _steps(run))
        if run.missing_file:
            page.append(line("The steps are unknown, because the state file is gone: ", Mono(run.missing_file)))
    return page


def _amounts(run: Run) -> dict[str, float]:
    names = ("usedTokens", "maxTokens", "usedCost", "maxCost", "totalCallCount", "maxTimeMs")
    return {name: value for name, value in zip(names, vars(run.budget).values(), strict=True) if value is not None}


def _steps(run: Run) -> list[Step]:
    return [run.steps[index] for index in sorted(run.steps)]


def _budget(budget: dict[str, float]) -> str:
    def spent(used: str, limit: str, pattern: str) -> str:
        amounts = [pattern.format(budget[key]) for key in (used, limit) if key in budget]
        return " of ".join(amounts) if used in budget else "".join(f"limit {amount}" for amount in amounts)

    tokens = spent("usedTokens", "maxTokens", "{:.0f}")
    text = words.joined(
        tokens and f"{tokens} tokens",
        spent("usedCost", "maxCost", "${:g}") if budget.get("usedCost") or "maxCost" in budget else "",
        "totalCallCount" in budget and words.count(budget["totalCallCount"], "call"),
        "maxTimeMs" in budget and f"time limit {words.duration(budget['maxTimeMs'] / 1000)}",
    )
    return text and f" · {text}"


def _step_line(step: Step) -> Line:
    facts = words.joined(
        step.name,
        step.status + (step.error and f" ({words.gist(step.error, 120)})"),
        step.model,
        step.duration_ms and words.duration(step.duration_ms / 1000),
        step.attempts and words.count(step.attempts, "attempt"),
    )
    target = Target(step.path) if step.path else None
    session: list[Span] = [" · ", Link(step.session_id, target)] if target else []
    if step.session_id and not target:
        session = [" · ", Mono(step.session_id), " (file gone)"]
    return item(f"step {step.index} · {facts}", *session, target=target)
