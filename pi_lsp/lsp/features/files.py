"""Files as they were: one as a document, and where a worktree of them all could go."""

from lsprotocol import types

from pi_lsp.base.cancellation import in_thread
from pi_lsp.base.values import Json
from pi_lsp.editor.view_requests import FILE, view_request
from pi_lsp.errors import NoRepositoryError, NotFoundError, PiLspError
from pi_lsp.features.fork.fork_files import propose_worktree
from pi_lsp.lsp import from_proto, places, to_proto
from pi_lsp.lsp.features.views import show
from pi_lsp.lsp.file_uris import file_uri
from pi_lsp.lsp.state import Server, notification_text
from pi_lsp.store.walk import stamp_of


def register(server: Server) -> None:
    @server.object_command("pi-lsp.file")
    async def file_command(arguments: Json) -> Json:
        """With `diff`, a client that has a diff editor shows `uri` beside `today`."""
        path = await in_thread(places.path_of, server, from_proto.required(arguments, "uri"))
        opened = await in_thread(server.views.open, view_request(arguments | {"view": FILE}, path))
        assert opened.past_file
        name, caption, today, _ = opened.past_file
        is_there = stamp_of(today) is not None
        wants_a_diff = from_proto.optional(arguments, "diff", bool)
        if wants_a_diff and not is_there:
            raise NotFoundError(f"There is no file {today} today.", "Open the file as it was, or open its repository.")
        if not (wants_a_diff and server.client.own_prompts):
            await show(server, types.Location(opened.uri, to_proto.line_start(0)))
        if not server.client.own_prompts:
            server.tell(caption)
        return {"uri": opened.uri, "today": file_uri(today) if is_there else None, "title": f"{name} ↔ today"}

    @server.handler("pi-lsp/worktree")
    async def worktree(params: object) -> Json:
        try:
            return await proposed_worktree(server, from_proto.fields_of(params))
        except NoRepositoryError as lack:
            return {"lack": notification_text(lack.cause), "candidate": lack.candidate or None}


async def agreed_worktree(server: Server, arguments: Json) -> Json:
    """For a client that asks no questions of its own."""
    proposal = await proposed_worktree(server, arguments)
    if await server.ask(f"Make a git worktree in {proposal['worktree']}?", "Make it", "Cancel") != "Make it":
        raise PiLspError("No worktree was made.", "To choose its folder, give the command `worktree`.")
    return proposal


async def proposed_worktree(server: Server, arguments: Json) -> Json:
    """As arguments of a fork."""
    path = await in_thread(places.path_of, server, from_proto.required(arguments, "uri"))
    entry, repo = from_proto.required(arguments, "entry"), from_proto.optional(arguments, "repo", str) or ""
    proposal = await in_thread(lambda: propose_worktree(server.store, server.session_at(path), entry, repo))
    return {"worktree": proposal.folder, "repo": proposal.repo}
