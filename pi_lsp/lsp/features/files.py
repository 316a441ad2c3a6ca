"""Opens a file as it was at an entry, and proposes a worktree for a fork with files."""

from lsprotocol import types

from pi_lsp.base.cancellation import in_thread
from pi_lsp.base.values import Json
from pi_lsp.editor.view_requests import FILE, view_request
from pi_lsp.errors import NoRepositoryError, NotFoundError, PiLspError
from pi_lsp.features.fork.fork_worktree import propose_worktree
from pi_lsp.lsp import from_proto, places, to_proto
from pi_lsp.lsp.features.views import show
from pi_lsp.lsp.file_uris import file_uri
from pi_lsp.lsp.state import Server, notification_text
from pi_lsp.store.walk import stamp_of


def register(server: Server) -> None:
    @server.object_command("pi-lsp.file")
    async def file_command(arguments: Json) -> Json:
        """Open the past file. With `diff`, a client that has a diff editor compares `uri` with `today` itself."""
        path = await in_thread(places.path_of, server, from_proto.required(arguments, "uri"))
        view = await in_thread(server.views.open, view_request(arguments | {"view": FILE}, path))
        assert view.past_file
        name, caption, today, _ = view.past_file
        exists_today = stamp_of(today) is not None
        wants_a_diff = from_proto.optional(arguments, "diff", bool)
        if wants_a_diff and not exists_today:
            raise NotFoundError(f"There is no file {today} today.", "Open the file as it was, or open its repository.")
        if not (wants_a_diff and server.client.own_prompts):
            await show(server, types.Location(view.uri, to_proto.line_start(0)))
        if not server.client.own_prompts:
            server.show_message(caption)
        return {"uri": view.uri, "today": file_uri(today) if exists_today else None, "title": f"{name} ↔ today"}

    @server.handler("pi-lsp/worktree")
    async def worktree(params: Json) -> Json:
        try:
            return await proposed_worktree(server, params)
        except NoRepositoryError as error:
            return {"lack": notification_text(error.cause), "candidate": error.candidate or None}


async def confirm_worktree(server: Server, arguments: Json) -> Json:
    """Ask the user to confirm the proposed worktree, for a client that has no dialogs of its own."""
    proposal = await proposed_worktree(server, arguments)
    if await server.ask(f"Make a git worktree in {proposal['worktree']}?", "Make it", "Cancel") != "Make it":
        raise PiLspError("No worktree was made.", "Retry without the files, or choose this again.")
    return proposal


async def proposed_worktree(server: Server, arguments: Json) -> Json:
    """Return the `worktree` and `repo` arguments for a fork."""
    path = await in_thread(places.path_of, server, from_proto.required(arguments, "uri"))
    entry = from_proto.required(arguments, "entry")
    repo = from_proto.optional(arguments, "repo", str) or ""
    proposal = await in_thread(lambda: propose_worktree(server.store, server.session_at(path), entry, repo))
    return {"worktree": proposal.folder, "repo": proposal.repo}
