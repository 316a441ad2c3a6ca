"""Groups Claude Code's records into entries, and decides the kind of each."""

from functools import cached_property
from sys import intern

from pi_lsp.base.patterns import lazy_regex
from pi_lsp.base.source import Source, blocks
from pi_lsp.base.values import Json, as_object, as_objects, as_text, first_text
from pi_lsp.formats.assembled import derived_id
from pi_lsp.formats.assembler import Assembler, EntryDraft
from pi_lsp.formats.claude_code.links import Links
from pi_lsp.formats.claude_code.locations import subagent_file
from pi_lsp.formats.claude_code.queue import PromptQueue
from pi_lsp.formats.claude_code.results import result_status, user_words_in, whole_output_file
from pi_lsp.formats.claude_code.user_text import UserRecordKind, blocks_of, element_text, text_in, user_record_kind
from pi_lsp.session import Kind, Status, Trait
from pi_lsp.session.entry import Piece
from pi_lsp.session.format import SessionHead

SYNTHETIC_MODEL = "<synthetic>"
"""Claude Code gives this model to its errors, to its filler, and to a real reply that the user cut short."""
QUEUED_PROMPT = "queued prompt"

_FILLERS = ("No response requested.", "(no content)", "")
_KNOWN_BLOCKS = ("text", "thinking", "redacted_thinking", "image", "tool_use", "advisor_tool_result")
_UUID_FIELD = lazy_regex(rb'"uuid": ?"([\w-]+)"')
_SIDE_REQUESTS = ("advisor_message", "compaction")
_SKIPPED_NOTES = frozenset({"turn_duration", "stop_hook_summary", "bridge_status"})
_NOTES = frozenset({"api_error", "away_summary", "microcompact_boundary", "stop_hook_summary", "informational"})
_SKIPPED_ATTACHMENTS = frozenset({"task_reminder", "todo_reminder", "command_permissions", "hook_system_message"})
_LISTINGS = frozenset({"skill_listing", "deferred_tools_delta", "agent_listing_delta", "mcp_instructions_delta"})
_SET_UP = frozenset(
    {"prompt_snapshot", "environment", "model", "session_context", "date", "remote_session_change", "auto_mode"}
    | {"deferred_tools_record", "instructions", "total_tokens_reminder", "companion_intro"}
)
"""Every session is told these things, so a search must not find them."""


class ClaudeCodeAssembler(Assembler):
    """The assembler for Claude Code's logs."""

    def __init__(self, source: Source, head: SessionHead) -> None:
        super().__init__(source, head)
        self._links = Links(self.drafts, is_subagent=head.is_subagent)
        self._queue = PromptQueue()
        self._count = 0
        self._replies: dict[str, EntryDraft] = {}
        self._callers: dict[str, tuple[EntryDraft, list[str]]] = {}
        """This maps a call's id to its reply, and to the tools of the calls with that id that await a result."""
        self._early_results: dict[str, EntryDraft] = {}  # a quick tool's result can be written before its call
        self._subagents: set[str] = set()
        self._command: EntryDraft | None = None
        """This is the last slash command. If a reply follows, the command was really a prompt to the model."""
        self._is_command_answered_locally = False
        self._title = ""
        self._is_title_chosen = False

    def take(self, piece: Piece, record: Json) -> None:
        self._count += 1
        if not self._links.knows(as_text(record.get("uuid"))) and self._entry_for(piece, record) is None:
            self._links.skip(record)

    def _entry_for(self, piece: Piece, record: Json) -> EntryDraft | None:
        match record.get("type"):
            case "assistant":
                return self._reply(piece, record)
            case "user":
                return self._user(piece, record)
            case "system":
                return self._system(piece, record)
            case "attachment":
                return self._attachment(piece, record)
            case "custom-title" | "ai-title":
                return self._title_record(piece, record)
            case "summary":
                return self._summary(piece, record)
            case "queue-operation":
                self._queue.apply(piece, record)
            case "progress":
                self._note_subagent_request(record)
                return None
            case "file-history-snapshot" | "file-history-delta" | "permission-mode":
                return None
        # Claude Code keeps its own state in records about the session as a whole, and each version has new kinds.
        is_state = "sessionId" in record and "uuid" not in record
        return None if is_state else self._add(Kind.UNKNOWN, piece, record)

    def _id_of(self, record: Json) -> str:
        return as_text(record.get("uuid")) or derived_id(self.head.first_entry, self._count)

    def _add(self, kind: Kind, piece: Piece, record: Json, name: str = "", *, is_typed: bool = False) -> EntryDraft:
        draft = self._links.add(kind, self._id_of(record), piece, record, is_typed=is_typed)
        if name:
            draft.facts["name"] = str(name)
        return draft

    def _join_tip(self, kind: Kind, piece: Piece, record: Json, name: str = "") -> EntryDraft | None:
        tip = self._links.tip
        if tip is None or tip.kind is not kind or tip.facts.get("name", "") != name:
            return None
        self._links.join(tip, piece, record)
        return tip

    def _reply(self, piece: Piece, record: Json) -> EntryDraft | None:
        message, failed = as_object(record.get("message")), record.get("isApiErrorMessage") is True
        if message.get("model") == SYNTHETIC_MODEL and not failed and text_in(blocks_of(record)) in _FILLERS:
            return None
        reply_id = as_text(message.get("id"))
        if reply := self._replies.get(reply_id):
            self._links.join(reply, piece, record)
        else:
            reply = self._new_reply(piece, record)
            reply.facts["cwd"] = self.head.cwd
            if reply_id:
                self._replies[reply_id] = reply
        for block in blocks_of(record):
            if block.get("type") not in _KNOWN_BLOCKS and not asks_the_advisor(block):
                reply.trait = reply.trait or Trait.UNKNOWN_CONTENT
            elif block.get("type") == "tool_use":
                call_id, tool = as_text(block.get("id")), intern(as_text(block.get("name")) or "?")
                reply.calls.append((call_id, tool))
                caller, tools = self._callers.get(call_id, (None, []))
                self._callers[call_id] = reply, [*tools, tool] if caller is reply else [tool]
                if early := self._early_results.pop(call_id, None):
                    early.facts["tool"] = tool
                    self._links.reparent(early, self._links.newest_descendant(reply))
        if failed or message.get("stop_reason") == "max_tokens":
            reply.status = Status.ERROR if failed else Status.LENGTH
        self._add_side_requests(reply, piece, message)
        return reply

    def _add_side_requests(self, reply: EntryDraft, piece: Piece, message: Json) -> None:
        """Give an entry to each request that the reply's totals leave out. Every line of the reply may list them."""
        known = reply.facts.get("side_requests", 0)
        for number in range(known, len(side_requests(message))):
            entry_id = derived_id(as_text(message.get("id")) or reply.id, "request", number)
            request = self._links.add_under(self._links.newest_descendant(reply), Kind.USAGE, entry_id, piece, {})
            request.facts["number"] = number
            reply.facts["side_requests"] = number + 1

    def _note_subagent_request(self, record: Json) -> None:
        """Some versions repeat a subagent's replies as the progress of its call. Every line of one has its usage."""
        progress = as_object(record.get("data"))
        message = as_object(as_object(progress.get("message")).get("message"))
        subagent, usage = as_text(progress.get("agentId")), as_object(message.get("usage"))
        reply, tools = self._callers.get(as_text(record.get("parentToolUseID")), (None, []))
        if reply and subagent and usage:
            request = subagent, tools[0], as_text(message.get("model")), as_text(record.get("timestamp")), usage
            reply.facts.setdefault("subagent_requests", {})[as_text(message.get("id"))] = request

    def _new_reply(self, piece: Piece, record: Json) -> EntryDraft:
        if self._command and not self._is_command_answered_locally:
            self._command.kind = Kind.USER
        self._command = None
        for number, queued in enumerate(self._queue.take_seen_by(record)):
            # The prompt stands at the reply that first saw it, as entries must be in the order of their lines.
            entry_id = derived_id(self._id_of(record), "queued", number)
            prompt = self._links.add_under(self._links.tip, Kind.CUSTOM_MESSAGE, entry_id, piece, {})
            prompt.pieces.append(queued)
            prompt.facts["name"] = QUEUED_PROMPT
            prompt.trait = Trait.USER_WORDS
        return self._add(Kind.ASSISTANT, piece, record)

    def _user(self, piece: Piece, record: Json) -> EntryDraft | None:
        if results := [block for block in blocks_of(record) if block.get("type") == "tool_result"]:
            drafts = [self._result(piece, record, block, number) for number, block in enumerate(results)]
            return drafts[-1]
        if record.get("isCompactSummary"):
            return self._join_tip(Kind.COMPACTION, piece, record) or self._compaction(piece, record)
        if self._links.is_inline_subagent(record):
            return self._add(Kind.CUSTOM_MESSAGE, piece, record, "subagent's task")
        return self._user_text(user_record_kind(record), piece, record)

    def _result(self, piece: Piece, record: Json, block: Json, number: int) -> EntryDraft:
        call_id, outcome = as_text(block.get("tool_use_id")), as_object(record.get("toolUseResult"))
        reply, tools = self._callers.get(call_id, (None, [""]))
        tool = tools.pop(0) if len(tools) > 1 else tools[0]
        entry_id = derived_id(self._id_of(record), number) if number else self._id_of(record)
        if reply:
            result = self._links.add_under(self._links.newest_descendant(reply), Kind.RESULT, entry_id, piece, record)
        else:
            result = self._early_results[call_id] = self._links.add_early(Kind.RESULT, entry_id, piece, record)
        result.call_id = call_id
        result.status = result_status(block, record)
        result.facts = {"tool": tool, "number": number}
        if file := whole_output_file(block, self.head.path):
            result.facts["whole_output"] = file
        if user_words_in(block, record, is_first=number == 0):
            result.trait = Trait.USER_WORDS
        if agent_id := as_text(outcome.get("agentId")):
            self._subagents.add(agent_id)
            self._mark_subagent(result, agent_id)
        return result

    def _mark_subagent(self, draft: EntryDraft, agent_id: str) -> None:
        draft.trait = Trait.LAUNCH
        draft.facts |= {"subagent": agent_id, "file": subagent_file(self.head.path, agent_id)}

    def _user_text(self, record_kind: UserRecordKind, piece: Piece, record: Json) -> EntryDraft | None:
        if record_kind in (UserRecordKind.PROMPT, UserRecordKind.COMMAND, UserRecordKind.AGENT_MESSAGE):
            self._queue.note_record(record)
        match record_kind:
            case UserRecordKind.CAVEAT:
                return None
            case UserRecordKind.COMMAND:
                self._command = self._add(Kind.CUSTOM_MESSAGE, piece, record, record_kind, is_typed=True)
                self._is_command_answered_locally = False
                if element_text("command-args", text_in(blocks_of(record))).strip():
                    self._command.trait = self._command.trait or Trait.SPOKEN
                return self._command
            case UserRecordKind.COMMAND_OUTPUT:
                self._is_command_answered_locally = True
                joined = self._join_tip(Kind.CUSTOM_MESSAGE, piece, record, UserRecordKind.COMMAND)
                return joined or self._add(Kind.CUSTOM_MESSAGE, piece, record, UserRecordKind.COMMAND)
            case UserRecordKind.CONTEXT:
                self._is_command_answered_locally = False  # the command also has input for the model
                return self._add(Kind.CUSTOM_MESSAGE, piece, record, record_kind)
            case UserRecordKind.INTERRUPTION:
                marker = self._new_reply(piece, record)
                marker.status = Status.ABORTED
                return marker
        self._command = None
        if record_kind is UserRecordKind.PROMPT:
            return self._add(Kind.USER, piece, record, is_typed=True)
        if record_kind is UserRecordKind.AGENT_MESSAGE:
            return self._agent_message(piece, record)
        if record_kind is UserRecordKind.SHELL:
            run = self._add(Kind.SHELL, piece, record, is_typed=True)
            run.facts["cwd"] = self.head.cwd
            return run
        if record_kind is UserRecordKind.SHELL_OUTPUT:
            return self._join_tip(Kind.SHELL, piece, record) or self._add(Kind.SHELL, piece, record)
        note = self._add(Kind.CUSTOM_MESSAGE, piece, record, record_kind)
        if (task_id := element_text("task-id", text_in(blocks_of(record)))) in self._subagents:
            self._mark_subagent(note, task_id)
        return note

    def _agent_message(self, piece: Piece, record: Json) -> EntryDraft:
        """Add another agent's message. It opens a turn, unless Claude Code passes it on as context."""
        if not record.get("isMeta"):
            return self._add(Kind.AGENT_MESSAGE, piece, record, UserRecordKind.AGENT_MESSAGE)
        note = self._add(Kind.CUSTOM_MESSAGE, piece, record, UserRecordKind.AGENT_MESSAGE)
        note.trait = note.trait or Trait.SPOKEN
        return note

    def _compaction(self, piece: Piece, record: Json) -> EntryDraft:
        """Attach a compaction to the tip, because the parent that it names is often not in the file."""
        self._command = None
        return self._links.add_under(self._links.tip, Kind.COMPACTION, self._id_of(record), piece, record)

    def _system(self, piece: Piece, record: Json) -> EntryDraft | None:
        subtype = as_text(record.get("subtype"))
        if subtype == "compact_boundary":
            return self._compaction(piece, record)
        if subtype == "local_command":
            is_command = user_record_kind(record) is UserRecordKind.COMMAND
            record_kind = UserRecordKind.COMMAND if is_command else UserRecordKind.COMMAND_OUTPUT
            return self._user_text(record_kind, piece, record)
        if subtype in _SKIPPED_NOTES and not record.get("hookErrors"):
            return None
        is_known = subtype in _NOTES or not subtype
        return self._add(Kind.CUSTOM if is_known else Kind.UNKNOWN, piece, record, subtype)

    def _attachment(self, piece: Piece, record: Json) -> EntryDraft | None:
        attachment = as_object(record.get("attachment"))
        name = as_text(attachment.get("type"))
        if name == "queued_command":
            is_typed = attachment.get("commandMode", "prompt") == "prompt"
            return self._user_text(user_record_kind(record) if is_typed else UserRecordKind.NOTIFICATION, piece, record)
        if name in _SKIPPED_ATTACHMENTS or (name == "hook_success" and not attachment.get("content")):
            return None
        if name in _LISTINGS:
            return self._join_tip(Kind.SYSTEM, piece, record) or self._add(Kind.SYSTEM, piece, record)
        return self._add(Kind.CUSTOM if name in _SET_UP else Kind.CUSTOM_MESSAGE, piece, record, name)

    def _title_record(self, piece: Piece, record: Json) -> EntryDraft | None:
        """Add a new title. Claude Code repeats its generated title throughout, even after the user has chosen one."""
        title, is_chosen = first_text(record, ("customTitle", "aiTitle")), "customTitle" in record
        if not title or title == self._title or (self._is_title_chosen and not is_chosen):
            self._is_title_chosen = self._is_title_chosen or is_chosen
            return None
        self._title, self._is_title_chosen = title, is_chosen
        return self._add(Kind.SESSION_INFO, piece, record)

    def _summary(self, piece: Piece, record: Json) -> EntryDraft | None:
        """Add a title in the form that older versions use. Most of these belong to other sessions, and are skipped."""
        leaf = as_text(record.get("leafUuid"))
        if self._title or not leaf or not (self._links.knows(leaf) or leaf in self._all_uuids):
            return None
        return self._add(Kind.SESSION_INFO, piece, record)

    @cached_property
    def _all_uuids(self) -> set[str]:
        """Scan the whole file for uuids, because a summary comes before the record that it names."""
        return {found.decode() for _, block in blocks(self.source) for found in _UUID_FIELD.findall(block or b"")}


def side_requests(message: Json) -> list[Json]:
    iterations = as_object(message.get("usage")).get("iterations")
    return [request for request in as_objects(iterations) if request.get("type") in _SIDE_REQUESTS]


def asks_the_advisor(block: Json) -> bool:
    return block.get("type") == "server_tool_use" and block.get("name") == "advisor"
