"""What subagents answered."""

from collections.abc import Sequence

from pi_lsp.actions.report import Report
from pi_lsp.core.delegation import NO_END
from pi_lsp.core.entry import Kind
from pi_lsp.core.session import Session
from pi_lsp.core.values import Json
from pi_lsp.errors import PiLspError, UsageError
from pi_lsp.family.tree import Family, Member
from pi_lsp.formats.raw import payload, text_of
from pi_lsp.store.store import Store
from pi_lsp.views import words
from pi_lsp.views.page import Heading, Link, Mono, Page, Prose, Strong, Target, line

DEFAULT_LIMIT = 8000
MAX_BATCH = 10


def result(store: Store, names: Sequence[str], limit: int | None = DEFAULT_LIMIT) -> Report:
    """One bad name does not spoil a batch."""
    if not 0 < len(names) <= MAX_BATCH:
        raise UsageError(f"{len(names)} ids were given.", f"Give 1 to {MAX_BATCH}, separated by commas.")
    listing = store.listing()
    relatives = Family(store, listing)
    page: Page = []
    results = []
    for number, name in enumerate(names, 1):
        page += [Prose("---")] * (number > 1)
        page.append(Heading(f"[{number}/{len(names)}] {name}" if len(names) > 1 else f"Result of {name}"))
        try:
            data = _result_data(store, relatives, relatives.named(name), limit)
        except PiLspError as error:
            if len(names) == 1:
                raise
            data = {"session": None, "error": str(error)}
        page += _result_page(data) if data["session"] else [Prose(data["error"])]
        results.append({"asked": name} | data)
    return Report(page, {"results": results}, failed=not any(data["session"] for data in results))


def _result_data(store: Store, relatives: Family, member: Member, limit: int | None) -> Json:
    card, subagent = member.card, member.subagent
    if subagent:
        status, error = relatives.outcome(subagent)
    else:
        verdict, error = relatives.subagents.last_reply(card) if card else ("", "")
        status = f"no subagent; its last reply {verdict}" if verdict else NO_END
    text = _answer(store.sessions.load(card.path)) if card else subagent.facts.result if subagent else ""
    return {
        "session": member.id,
        "recordId": subagent.facts.record_id or None if subagent else None,
        "path": card.path if card else None,
        "fileGone": card is None,
        "status": status,
        "error": error or None,
        "text": text[:limit],
        "length": len(text),
        "truncated": limit is not None and len(text) > limit,
    }


def _answer(session: Session) -> str:
    """Every remark of the replies since the last prompt."""
    texts = []
    for entry in reversed(session.path_to(session.leaf)):
        if entry.kind is Kind.USER:
            break
        if entry.kind is Kind.ASSISTANT:
            texts.append(text_of(payload(session.record(entry)), ""))
    return "\n\n".join(text for text in reversed(texts) if text.strip())


def _result_page(data: Json) -> Page:
    session = Link(data["session"], Target(data["path"])) if data["path"] else Mono(data["session"])
    error = f": {words.cut(data['error'], 1000)}" if data["error"] else ""
    page: Page = [line(Strong(data["status"]), f"{error} · ", session)]
    if data["fileGone"]:
        page.append(line("The session file is gone; this is what its launcher recorded."))
    if not data["text"]:
        return [*page, line("No text was recorded.")]
    if not data["status"].endswith("completed"):
        page.append(line("Its last remarks, which are not a final answer:"))
    page.append(Prose(data["text"]))
    if data["truncated"]:
        rest = f"Cut at {len(data['text'])} of {data['length']} characters. Raise the limit for the rest"
        page.append(line(f"{rest}, or read ", Mono(data["path"])) if data["path"] else line(f"{rest}."))
    return page
