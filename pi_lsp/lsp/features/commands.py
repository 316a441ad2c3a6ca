"""The commands that write or hand over something: fork, export, resume, copy a reference, turn agents on.

What writes is not cancelled half-way.
"""

import asyncio
import json
import os

from lsprotocol import types

from pi_lsp.base.cancellation import in_thread
from pi_lsp.base.paths import is_beneath
from pi_lsp.base.values import Json
from pi_lsp.editor.mentions import reference_to
from pi_lsp.editor.view_requests import checked_arguments, values_of
from pi_lsp.features.export import export
from pi_lsp.features.fork import fork
from pi_lsp.features.fork.resume import about_a_lost_worktree, for_a_terminal, has_lost_its_worktree
from pi_lsp.features.setup import agents
from pi_lsp.lsp import places
from pi_lsp.lsp.features.files import agreed_worktree, proposed_worktree
from pi_lsp.lsp.file_uris import file_uri
from pi_lsp.lsp.from_proto import optional, required
from pi_lsp.lsp.progress import with_progress
from pi_lsp.lsp.state import Server, notification_text
from pi_lsp.operation.caller import Caller
from pi_lsp.operation.operation import Operation
from pi_lsp.session.session import Session
from pi_lsp.store.cards import Card

_DOUBLE_CLICK_SECONDS = 2
_NEW_WORKTREE, _OWN_FILES = "Make a New Worktree", "Use My Own Files"


def register(server: Server) -> None:
    just_forked: dict[str, asyncio.Future[Json]] = {}
    writing_settings = asyncio.Lock()

    def saved_session(arguments: Json) -> Session:
        """A fork copies bytes, and only the disk has them as Pi wrote them."""
        path = places.path_of(server, required(arguments, "uri"))
        return server.store.sessions.load(path) if os.path.exists(path) else server.session_at(path)

    async def prepared(operation: Operation, arguments: Json) -> tuple[Caller, Json]:
        checked = checked_arguments(operation, arguments)
        session = await in_thread(saved_session, arguments)
        checked |= _absolute_paths(checked, _project_folder(server, session))
        return Caller(server.store, session), values_of(operation, session.path, checked)

    async def make_fork(arguments: Json) -> Json:
        required(arguments, "entry")
        if optional(arguments, "withFiles", bool) and not arguments.get("worktree"):
            arguments = arguments | await agreed_worktree(server, arguments)
        caller, values = await prepared(fork.OPERATION, arguments)
        made = await server.write(fork.run, caller, fork.ForkParams(**values))
        server.store.opened.update((values["session"], made.path))  # listed, wherever they lie
        message = " ".join(made.notes).replace("`", "")  # a notification has no code spans
        if not server.client.own_prompts:
            server.tell(f"{message} {made.how_to_resume}")
        return made.data() | {"uri": file_uri(made.path), "message": notification_text(message)}

    @server.object_command("pi-lsp.fork")
    async def fork_command(arguments: Json) -> Json:
        """Every button and menu passes `once`. A program that asks twice means it."""
        if not optional(arguments, "once", bool):
            return await asyncio.shield(make_fork(arguments))
        key = json.dumps(arguments, sort_keys=True)
        if key in just_forked:
            return await asyncio.shield(just_forked[key]) | {"repeated": True}
        just_forked[key] = making = asyncio.ensure_future(make_fork(arguments))
        try:
            return await asyncio.shield(making)
        finally:
            asyncio.get_running_loop().call_later(_DOUBLE_CLICK_SECONDS, just_forked.pop, key)

    @server.object_command("pi-lsp.export")
    async def export_command(arguments: Json) -> Json:
        caller, values = await prepared(export.OPERATION, arguments)
        made = await with_progress(server, server.write(export.run, caller, export.ExportParams(**values)))
        message = " ".join([f"Exported to {made.path}.", *made.notes])
        data = made.data()
        if not server.client.hosts_pages:
            server.tell(message, types.MessageType.Warning if data.get("unmasked") else types.MessageType.Info)
        return data | {"uri": file_uri(made.path), "message": notification_text(message)}

    async def in_a_new_worktree(card: Card) -> Card:
        """A fork of all of the session, with its files."""
        session = await in_thread(server.store.sessions.load, card.path)
        arguments = {"uri": file_uri(card.path), "entry": session.ref(session.leaf).address}
        made = await make_fork(arguments | await proposed_worktree(server, arguments))
        if server.client.own_prompts:
            server.tell(made["message"])
        return await in_thread(places.card_at, server, made["uri"])

    @server.object_command("pi-lsp.resume")
    async def resume(arguments: Json) -> Json | None:
        card = await in_thread(places.card_at, server, required(arguments, "uri"))
        if await in_thread(has_lost_its_worktree, server.store, card):
            answer = await server.ask(about_a_lost_worktree(card), _NEW_WORKTREE, _OWN_FILES)
            if answer is None:
                return None
            if answer == _NEW_WORKTREE:
                card = await in_a_new_worktree(card)
        how = await in_thread(for_a_terminal, server.store, card)
        if not server.client.own_prompts:
            server.tell(how.advice)
        elif how.caveat:
            server.tell(how.caveat, types.MessageType.Warning)
        return {"command": how.command, "folder": how.folder or None, "title": how.agent.title}

    @server.object_command("pi-lsp.agents")
    async def switch_agents(arguments: Json) -> Json:
        given = agents.AgentsParams(**checked_arguments(agents.OPERATION, arguments))
        async with writing_settings:
            return (await server.write(agents.run, server.caller(), given)).data()

    @server.object_command("pi-lsp.copyReference")
    async def copy_reference(arguments: Json) -> Json:
        part = optional(arguments, "part", str) or ""
        reference = await in_thread(lambda: reference_to(server.store, saved_session(arguments), part))
        if not server.client.own_prompts:
            server.tell(reference)  # the protocol has no clipboard
        return {"reference": reference}


def _project_folder(server: Server, session: Session) -> str:
    """Not the server's own folder, which in VS Code is the extension's, and goes with the next update."""
    folders = [files.folder for files in server.store.workspace]
    own = session.head.cwd
    holding = [folder for folder in folders if folder == own or is_beneath(own, folder)]
    return next(filter(os.path.isdir, [*holding, *folders, own]), os.path.expanduser("~"))


def _absolute_paths(arguments: Json, project: str) -> Json:
    """A worktree counts from its repository, if that is named."""
    paths: Json = {}
    for key in ("destination", "repo", "worktree"):
        if arguments.get(key):
            start = paths.get("repo", project)
            paths[key] = os.path.join(start, os.path.expanduser(arguments[key]))
    return paths
