"""Implements the commands to fork, export, resume, copy a reference and enable agents. A write is never cancelled."""

import asyncio
import json
import os

from lsprotocol import types

from pi_lsp.base.cancellation import in_thread
from pi_lsp.base.paths import is_inside_folder
from pi_lsp.base.values import Json
from pi_lsp.editor.mentions import reference_to
from pi_lsp.editor.view_requests import checked_arguments, parameter_values, view_request
from pi_lsp.features.export import export
from pi_lsp.features.fork import fork
from pi_lsp.features.fork.resume import (
    fork_to_go_on_in,
    forks_here,
    has_lost_its_worktree,
    lost_worktree_warning,
    needs_a_fork_here,
    terminal_resume_command,
)
from pi_lsp.features.setup import agents
from pi_lsp.lsp import places, to_proto
from pi_lsp.lsp.features.files import confirm_worktree, proposed_worktree
from pi_lsp.lsp.features.views import show
from pi_lsp.lsp.file_uris import file_uri
from pi_lsp.lsp.from_proto import optional, required
from pi_lsp.lsp.progress import with_progress
from pi_lsp.lsp.state import Server, notification_text
from pi_lsp.operation.caller import Caller
from pi_lsp.operation.operation import Operation
from pi_lsp.session import Session
from pi_lsp.store import Card

_DOUBLE_CLICK_SECONDS = 2
_NEW_WORKTREE, _OWN_FILES = "Make a New Worktree", "Use My Own Files"


def register(server: Server) -> None:
    recent_forks: dict[str, asyncio.Future[Json]] = {}
    settings_lock = asyncio.Lock()
    moving_lock = asyncio.Lock()

    def saved_session(arguments: Json) -> Session:
        """Prefer the file on disk, because a fork copies bytes and only the disk has them as Pi wrote them."""
        path = places.path_of(server, required(arguments, "uri"))
        return server.store.sessions.load(path) if os.path.exists(path) else server.session_at(path)

    async def prepare(operation: Operation, arguments: Json) -> tuple[Caller, Json]:
        checked = checked_arguments(operation, arguments)
        session = await in_thread(saved_session, arguments)
        checked |= _absolute_paths(checked, _project_folder(server, session))
        return Caller(server.store, session), parameter_values(operation, session.path, checked)

    async def make_fork(arguments: Json) -> Json:
        if not optional(arguments, "repair", bool):
            required(arguments, "entry")
        if optional(arguments, "withFiles", bool) and not arguments.get("worktree"):
            arguments = arguments | await confirm_worktree(server, arguments)
        caller, values = await prepare(fork.OPERATION, arguments)
        result = await server.write(fork.run, caller, fork.ForkParams(**values, here=_users_folder(server)))
        server.store.opened.update((values["session"], result.path))  # list both, even outside the usual folders
        uri = file_uri(result.path)
        origin = {"view": "origin", "uri": uri} | ({"repo": values["repo"]} if values.get("repo") else {})
        if not server.client.own_prompts:
            server.show_message(f"{result.summary} {result.how_to_resume}")
            if arguments.get("once"):  # a person chose it, and the view says the rest
                server.spawn(show_origin(origin))
        return result.data() | {"uri": uri, "message": notification_text(result.summary), "origin": origin}

    async def show_origin(arguments: Json) -> None:
        view = await in_thread(server.views.open, view_request(arguments, places.path_of(server, arguments["uri"])))
        await show(server, types.Location(view.uri, to_proto.line_start(0)))

    @server.object_command("pi-lsp.fork")
    async def fork_command(arguments: Json) -> Json:
        """Fork. Buttons and menus pass `once`, so that a double click forks once. A program may fork twice."""
        if not optional(arguments, "once", bool):
            return await asyncio.shield(make_fork(arguments))
        key = json.dumps(arguments, sort_keys=True)
        if key in recent_forks:
            return await asyncio.shield(recent_forks[key]) | {"repeated": True}
        recent_forks[key] = task = asyncio.ensure_future(make_fork(arguments))
        try:
            return await asyncio.shield(task)
        finally:
            asyncio.get_running_loop().call_later(_DOUBLE_CLICK_SECONDS, recent_forks.pop, key)

    @server.object_command("pi-lsp.export")
    async def export_command(arguments: Json) -> Json:
        caller, values = await prepare(export.OPERATION, arguments)
        result = await with_progress(server, server.write(export.run, caller, export.ExportParams(**values)))
        message = " ".join([f"Exported to {result.path}.", *result.notes])
        data = result.data()
        if not server.client.hosts_pages:
            server.show_message(message, types.MessageType.Warning if data.get("unmasked") else types.MessageType.Info)
        return data | {"uri": file_uri(result.path), "message": notification_text(message)}

    async def in_a_new_worktree(card: Card) -> Card:
        """Fork the whole session with its files, and return the fork's card."""
        session = await in_thread(server.store.sessions.load, card.path)
        arguments = {"uri": file_uri(card.path), "entry": session.ref(session.leaf).address}
        result = await make_fork(arguments | await proposed_worktree(server, arguments))
        return await in_thread(places.card_at, server, result["uri"])

    async def card_to_resume(card: Card) -> Card | None:
        """Return the session itself, or its fork if its folder is not here. Return None if the user backs out."""
        if not needs_a_fork_here(card):
            return card
        if await in_thread(has_lost_its_worktree, server.store, card):
            if earlier := await in_thread(forks_here, server.store, card):
                return earlier[0]
            answer = await server.ask(lost_worktree_warning(card), _NEW_WORKTREE, _OWN_FILES)
            if answer != _OWN_FILES:
                return await in_a_new_worktree(card) if answer else None
        async with moving_lock:  # the second of two clicks finds the first one's fork
            return await server.write(fork_to_go_on_in, server.store, card, _users_folder(server))

    @server.object_command("pi-lsp.resume")
    async def resume(arguments: Json) -> Json | None:
        asked = await in_thread(places.card_at, server, required(arguments, "uri"))
        if (card := await card_to_resume(asked)) is None:
            return None
        launch = await in_thread(terminal_resume_command, server.store, card)
        if card is not asked and not server.client.hosts_pages:  # the fork's page says so
            launch = launch._replace(caveat=f"Its folder is not here, so Pi goes on in a fork, in {launch.folder}.")
        if not server.client.own_prompts:
            server.show_message(launch.advice)
        elif launch.caveat:
            server.show_message(launch.caveat, types.MessageType.Warning)
        how = {"command": launch.command, "folder": launch.folder or None, "title": launch.agent.title}
        how["path"] = card.path
        return how if card is asked else how | {"origin": {"view": "origin", "uri": file_uri(card.path)}}

    @server.object_command("pi-lsp.agents")
    async def switch_agents(arguments: Json) -> Json:
        params = agents.AgentsParams(**checked_arguments(agents.OPERATION, arguments))
        async with settings_lock:
            return (await server.write(agents.run, server.caller(), params)).data()

    @server.object_command("pi-lsp.copyReference")
    async def copy_reference(arguments: Json) -> Json:
        part = optional(arguments, "part", str) or ""
        reference = await in_thread(lambda: reference_to(server.store, saved_session(arguments), part))
        if not server.client.own_prompts:
            server.show_message(reference)  # the protocol has no clipboard
        return {"reference": reference}


def _users_folder(server: Server) -> str:
    folders = (files.folder for files in server.store.workspace)
    return next(filter(os.path.isdir, folders), os.path.expanduser("~"))


def _project_folder(server: Server, session: Session) -> str:
    """Return the base for relative paths. The server's own folder won't do: VS Code deletes it on an update."""
    folders = [files.folder for files in server.store.workspace]
    cwd = session.head.cwd
    containing = [folder for folder in folders if folder == cwd or is_inside_folder(cwd, folder)]
    return next(filter(os.path.isdir, [*containing, *folders, cwd]), os.path.expanduser("~"))


def _absolute_paths(arguments: Json, project: str) -> Json:
    """Resolve paths against the project. A worktree is resolved against `repo` if that is given."""
    paths: Json = {}
    for key in ("destination", "repo", "worktree"):
        if arguments.get(key):
            start = paths.get("repo", project)
            paths[key] = os.path.join(start, os.path.expanduser(arguments[key]))
    return paths
