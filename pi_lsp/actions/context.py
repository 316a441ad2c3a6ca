"""What the model was given at an entry."""

from pi_lsp.actions.report import Report, about, place, problem_warnings
from pi_lsp.core.address import find_entry
from pi_lsp.core.context import build_context
from pi_lsp.core.health import find_problems
from pi_lsp.core.session import Session
from pi_lsp.views.context import context_items, context_page
from pi_lsp.views.page import Page, line


def context(session: Session, name: str | None, in_full: int = 0) -> Report:
    leaf = find_entry(session, name) if name else session.leaf
    built = build_context(session, leaf)
    items = context_items(session, built)
    data = about(session) | {
        "entries": [
            {
                "id": entry.id,
                **place(session, entry),
                "kind": entry.kind.value,
                "chars": len(text),
                "replaced": replaced,
            }
            for entry, _, text, replaced in items
        ],
        "dropped": [{"id": entry.id, "reason": reason} for entry, reason in built.dropped],
    }
    page: Page = (
        context_page(session, leaf, built, items, in_full) if leaf else [line("The session has no entries yet.")]
    )
    return Report(page, data, problem_warnings(find_problems(session)))
