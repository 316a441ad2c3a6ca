"""Completes `#` references as they are typed in a prompt.

Many editors select a list's first row by themselves, and Enter takes it. So a list that opened by itself starts with
the text as it was typed, unless that is the start of one session's id or name.
"""

from lsprotocol import types

from pi_lsp.base.cancellation import in_thread
from pi_lsp.features.find import complete
from pi_lsp.lsp import places, to_proto
from pi_lsp.lsp.state import Server

_KEEP = "Keep as typed"
_KEEP_A_LONE_HASH = "Keep as typed, or type words to find a session"


def register(server: Server) -> None:
    last_requested: tuple[str, int, int] | None = None
    """This is the URI, line and column of the `#` that the user last asked to complete. Typing narrows that list."""

    def is_requested(params: types.CompletionParams, before: str) -> bool:
        nonlocal last_requested
        place = (params.text_document.uri, params.position.line, before.rfind("#"))
        context = params.context
        if _is_invoked(params):
            last_requested = place
        elif context and context.trigger_kind == types.CompletionTriggerKind.TriggerCharacter and before.endswith("#"):
            last_requested = None
        return place == last_requested

    @server.handler(types.TEXT_DOCUMENT_COMPLETION, types.CompletionOptions(trigger_characters=["#", ":", "-"]))
    async def completion(params: types.CompletionParams) -> types.CompletionList | None:
        document = places.prompt_document(server, params.text_document.uri)
        if document is None:
            return None
        before = document.text.before(params.position)
        is_unasked = not is_requested(params, before) and not document.is_for_an_agent
        earlier_lines = document.text.lines()[: params.position.line] if "#" in before else []
        request = complete.CompleteParams("\n".join([*earlier_lines, before]), is_automatic=is_unasked)
        found = await in_thread(complete.run, server.caller(), request)
        rows = found.suggestions if _is_invoked(params) else _with_a_harmless_first_row(found)
        typed = found.typed
        where = to_proto.span(server, params.position.line, before, len(before) - len(typed), len(before))
        note = " · partial: still reading prompts" if found.partial else ""
        items = [
            types.CompletionItem(
                label=label,
                kind=types.CompletionItemKind.Reference,
                detail=detail + note,
                # The server filters and sorts. Equal filter texts keep the editor from doing so again.
                filter_text=typed,
                sort_text=f"{rank:04d}",
                preselect=rank == 0 or None,  # or else an editor may select the row that was taken last time
                text_edit=types.TextEdit(where, text),
            )
            for rank, (text, label, detail) in enumerate(rows)
        ]
        return types.CompletionList(is_incomplete=True, items=items)


def _is_invoked(params: types.CompletionParams) -> bool:
    return params.context is None or params.context.trigger_kind == types.CompletionTriggerKind.Invoked


def _with_a_harmless_first_row(found: complete.Completions) -> list[complete.Suggestion]:
    if found.typed == "#" and not found.suggestions:
        # This may become a heading. After an empty list, VS Code would not ask again when a word follows.
        return [complete.Suggestion("#", "#", _KEEP_A_LONE_HASH)]
    if found.preselect or not found.suggestions:
        return found.suggestions
    as_typed = complete.Suggestion(found.typed, found.typed, _KEEP)
    first = next((row for row in found.suggestions if row.text == found.typed), as_typed)
    return [first, *(row for row in found.suggestions if row is not first)]
