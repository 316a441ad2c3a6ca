"""Provides document colours. Without a provider, VS Code shows the first eight digits of a reference as a colour."""

import re

from attrs import astuple
from lsprotocol import types

from pi_lsp.lsp import places, to_proto
from pi_lsp.lsp.state import Server

_HEX = re.compile(r"(?<![\w&#/])#(?![0-9]{3,4}\b)([0-9A-Fa-f]{3,4}|[0-9A-Fa-f]{6}|[0-9A-Fa-f]{8})(?![\w-])")


def register(server: Server) -> None:
    @server.threaded_handler(types.TEXT_DOCUMENT_DOCUMENT_COLOR)
    def colours(params: types.DocumentColorParams) -> list[types.ColorInformation]:
        """Return the real colours to VS Code, where any answer disables its own swatches. Other editors have none."""
        document = places.prompt_document(server, params.text_document.uri)
        if document is None or not server.client.hosts_pages:
            return []
        text = document.text
        found = [
            types.ColorInformation(to_proto.span(server, number, line, *match.span()), _colour(match[1]))
            for number, line in enumerate(text.lines())
            if "#" in line
            for match in _HEX.finditer(line)
        ]
        references = places.resolved_references(server, text) if found else ()
        starts = {astuple(where.start) for where, _ in references}
        return [colour for colour in found if astuple(colour.range.start) not in starts]

    @server.handler(types.TEXT_DOCUMENT_COLOR_PRESENTATION)
    async def presentations(params: types.ColorPresentationParams) -> list[types.ColorPresentation]:
        colour = params.color
        channels = (colour.red, colour.green, colour.blue, *([colour.alpha] if colour.alpha < 1 else []))
        return [types.ColorPresentation("#" + bytes(round(channel * 255) for channel in channels).hex())]


def _colour(digits: str) -> types.Color:
    if len(digits) <= 4:
        digits = "".join(digit * 2 for digit in digits)
    return types.Color(*(byte / 255 for byte in bytes.fromhex(digits.ljust(8, "f"))))
