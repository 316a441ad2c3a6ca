"""Sends the prompt behind each line of a source file to a client that shows it beside the line."""

from functools import cache
from typing import TYPE_CHECKING

from pi_lsp.base.values import Json
from pi_lsp.lsp import from_proto, places, to_proto
from pi_lsp.lsp.state import Server, notification_text

if TYPE_CHECKING:
    from pi_lsp.editor.line_prompts import LinePrompts


def register(server: Server) -> None:
    @cache
    def prompts() -> "LinePrompts":
        from pi_lsp.editor.line_prompts import LinePrompts

        return LinePrompts(server.store)

    @server.threaded_handler("pi-lsp/linePrompts")
    def line_prompts(params: Json) -> Json:
        """The request includes the text, since clients do not sync source files to this server. Lines are 0-based."""
        path = places.path_of(server, from_proto.required(params, "uri"))
        notes, remark = prompts().notes(path, from_proto.optional(params, "text", str) or "")
        groups: dict[tuple[object, str], Json] = {}
        for index, note in sorted(notes.items()):
            if (key := (note.target, note.label)) not in groups:
                hover = to_proto.record_markup(server, note.hover, note.target, note.line).value
                groups[key] = {
                    "label": note.label,
                    "likely": note.is_likely,
                    "turn": note.turn,
                    "hover": hover,
                    "lines": [],
                }
            groups[key]["lines"].append(index)
        return {"prompts": list(groups.values()), "remark": notification_text(remark)}
