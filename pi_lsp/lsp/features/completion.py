"""Completes `#` references as they are typed in a prompt."""

from lsprotocol import types

from pi_lsp.base.cancellation import in_thread
from pi_lsp.features.find import complete
from pi_lsp.lsp import places, to_proto
from pi_lsp.lsp.state import Server


def register(server: Server) -> None:
    last_requested: tuple[str, int, int] | None = None
    """This is the URI, line and column of the `#` that the user last asked to complete. Typing narrows that list."""

    def is_requested(params: types.CompletionParams, before: str) -> bool:
        nonlocal last_requested
        place = (params.text_document.uri, params.position.line, before.rfind("#"))
        context = params.context
        if context is None or context.trigger_kind == types.CompletionTriggerKind.Invoked:
            last_requested = place
        elif context.trigger_kind == types.CompletionTriggerKind.TriggerCharacter and before.endswith("#"):
            last_requested = None
        return place == last_requested

    @server.handler(types.TEXT_DOCUMENT_COMPLETION, types.CompletionOptions(trigger_characters=["#", ":", "-"]))
    async def completion(params: types.CompletionParams) -> types.CompletionList | None:
        document = places.prompt_document(server, params.text_document.uri)
        if document is None:
            return None
        before = document.text.before(params.position)
        is_unasked = not is_requested(params, before) and not document.is_for_an_agent
        request = complete.CompleteParams(before, is_automatic=is_unasked)
        typed, suggestions, partial = await in_thread(complete.run, server.caller(), request)
        where = to_proto.span(server, params.position.line, before, len(before) - len(typed), len(before))
        note = " · partial: still reading prompts" if partial else ""
        items = [
            types.CompletionItem(
                label=label,
                kind=types.CompletionItemKind.Reference,
                detail=detail + note,
                # The server filters and sorts. Equal filter texts keep the editor from doing so again.
                filter_text=typed,
                sort_text=f"{rank:04d}",
                text_edit=types.TextEdit(where, text),
            )
            for rank, (text, label, detail) in enumerate(suggestions)
        ]
        return types.CompletionList(is_incomplete=True, items=items)
