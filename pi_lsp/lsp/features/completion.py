import asyncio

from lsprotocol import types

from pi_lsp.actions import complete
from pi_lsp.lsp import places, to_proto
from pi_lsp.lsp.state import Server


def register(server: Server) -> None:
    @server.handler(types.TEXT_DOCUMENT_COMPLETION, types.CompletionOptions(trigger_characters=["#", ":"]))
    async def completion(params: types.CompletionParams) -> types.CompletionList | None:
        document = places.prompt_document(server, params.text_document.uri)
        if document is None:
            return None
        before = document.text.before(params.position)
        typed, suggestions, partial = await asyncio.to_thread(complete.run, server.caller(), complete.Given(before))
        where = to_proto.span(server, params.position.line, before, len(before) - len(typed), len(before))
        note = " · partial: still reading prompts" if partial else ""
        items = [
            types.CompletionItem(
                label=label,
                kind=types.CompletionItemKind.Reference,
                detail=detail + note,
                # The filtering and the order are ours: equal filter texts keep the editor from redoing them.
                filter_text=typed,
                sort_text=f"{rank:04d}",
                text_edit=types.TextEdit(where, text),
            )
            for rank, (text, label, detail) in enumerate(suggestions)
        ]
        return types.CompletionList(is_incomplete=True, items=items)
