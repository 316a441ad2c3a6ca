"""Shows the context that the model was given at an entry."""

from typing import Annotated, NamedTuple

from pi_lsp.base.values import Json
from pi_lsp.document.blocks import Document, line
from pi_lsp.features.read import context_view
from pi_lsp.operation.caller import Caller
from pi_lsp.operation.fields import entry_fields, session_fields
from pi_lsp.operation.operation import ENTRY_HELP, Operation, Option, SessionName
from pi_lsp.session import Entry, Session
from pi_lsp.session.address import find_entry
from pi_lsp.session.context import Context, build_context
from pi_lsp.session.health import find_problems


class ContextParams(NamedTuple):
    """The parameters of `context`."""

    session: SessionName
    entry: Annotated[str, Option(f"{ENTRY_HELP}; default: the last one", cli="[ENTRY]", lsp="entry")] = ""
    full: Annotated[bool, Option("the whole text of every item", cli="--full")] = False
    newest_in_full: int = 0


class ModelContext(NamedTuple):
    """The result of `context`. The newest `in_full` items are shown with their whole text."""

    session: Session
    leaf: Entry | None
    context: Context
    items: list[context_view.ContextItem]
    in_full: int

    def document(self) -> Document:
        if self.leaf is None:
            return Document([line("The session has no entries yet.")])
        return context_view.context_document(self.session, self.leaf, self.context, self.items, self.in_full)

    def data(self) -> Json:
        dropped = [{"id": entry.id, "reason": reason} for entry, reason in self.context.dropped]
        recorded = context_view.recorded_tokens(self.session, self.leaf, self.context) if self.leaf else None
        return session_fields(self.session) | {
            "entries": list(map(self._item_data, self.items)),
            "dropped": dropped,
            "estimatedTokens": context_view.estimated_tokens(self.items),
            "recordedTokens": recorded.tokens if recorded else None,
            "recordedBy": self.session.ref(recorded.reply).address if recorded else None,
        }

    def _item_data(self, item: context_view.ContextItem) -> Json:
        facts = {"kind": item.entry.kind.value, "chars": len(item.text), "replaced": item.replaced}
        return {"id": item.entry.id} | entry_fields(self.session, item.entry) | facts


def run(caller: Caller, params: ContextParams) -> ModelContext:
    session, part = caller.open(params.session)
    name = params.entry or part
    leaf = find_entry(session, name) if name else session.leaf
    context = build_context(session, leaf)
    items = context_view.context_items(session, context)
    caller.warn_about(find_problems(session))
    return ModelContext(session, leaf, context, items, len(items) if params.full else params.newest_in_full)


OPERATION = Operation(ContextParams, run)
