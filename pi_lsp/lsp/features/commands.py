"""The commands that write or hand over something: fork, export, copy a reference."""

import asyncio
import os

from pi_lsp.actions.export import export
from pi_lsp.actions.fork import fork
from pi_lsp.core.session import Session
from pi_lsp.core.values import Json
from pi_lsp.lsp import places, to_proto
from pi_lsp.lsp.from_proto import optional, required
from pi_lsp.lsp.state import Server, notification_text
from pi_lsp.store.references import Reference


def register(server: Server) -> None:
    def saved_session(arguments: Json) -> Session:
        """A fork copies bytes, and only the disk has them as Pi wrote them."""
        path = places.path_of(server, required(arguments, "uri"))
        return server.store.sessions.load(path) if os.path.exists(path) else server.session_at(path)

    @server.object_command("pi-lsp.fork")
    async def fork_command(arguments: Json) -> Json:
        entry, destination = required(arguments, "entry"), optional(arguments, "destination", str)
        anyway = bool(optional(arguments, "anyway", bool))
        report = await asyncio.to_thread(lambda: fork(saved_session(arguments), entry, destination, anyway=anyway))
        *notes, resume = report.warnings
        message = " ".join([f"Forked to {report.data['path']}.", *notes])
        if not server.client.own_prompts:
            server.tell(f"{message} {resume}")
        return report.data | {"uri": to_proto.file_uri(report.data["path"]), "message": notification_text(message)}

    @server.object_command("pi-lsp.export")
    async def export_command(arguments: Json) -> Json:
        form, output = optional(arguments, "format", str) or "outline", optional(arguments, "destination", str)
        redact = bool(optional(arguments, "redact", bool))
        report = await asyncio.to_thread(
            lambda: export(server.store, saved_session(arguments), form=form, output=output, redact=redact)
        )
        server.tell(" ".join([f"Exported to {report.data['path']}.", *report.warnings]))
        return report.data | {"uri": to_proto.file_uri(report.data["path"])}

    @server.object_command("pi-lsp.copyReference")
    async def copy_reference(arguments: Json) -> Json:
        session = await asyncio.to_thread(saved_session, arguments)
        reference = str(Reference(session.id, optional(arguments, "part", str) or ""))
        if not server.client.own_prompts:
            server.tell(reference)  # the protocol has no clipboard
        return {"reference": reference}
