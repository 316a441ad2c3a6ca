"""Which of Claude Code's records make an entry, and of what kind."""

from collections.abc import Callable, Sequence
from functools import cached_property
from sys import intern

from pi_lsp.base.patterns import lazy_regex
from pi_lsp.base.source import Source, blocks
from pi_lsp.base.values import Json, as_object, as_text, first_text
from pi_lsp.formats.assembled import Assembler, EntryDraft, derived_id
from pi_lsp.formats.claude_code.links import Links
from pi_lsp.formats.claude_code.places import subagent_file
from pi_lsp.formats.claude_code.speech import UserRecordKind, blocks_of, element, sort_of, text_in
from pi_lsp.formats.claude_code.tools import result_status
from pi_lsp.session.entry import Kind, Piece, Status, Trait
from pi_lsp.session.format import SessionHead

MADE_UP_MODEL = "<synthetic>"

_KNOWN_BLOCKS = ("text", "thinking", "redacted_thinking", "image", "tool_use")
_UUID_FIELD = lazy_regex(rb'"uuid": ?"([\w-]+)"')
# They repeat other records, or hold the program's own state.
_BOOKKEEPING = frozenset(
    {"progress", "file-history-snapshot", "file-history-delta", "queue-operation", "last-prompt", "permission-mode"}
    | {"mode", "bridge-session", "agent-name", "pr-link"}
)
_DULL_NOTES = frozenset({"turn_duration", "stop_hook_summary", "bridge_status"})
_NOTES = frozenset({"api_error", "away_summary", "microcompact_boundary", "stop_hook_summary", "informational"})
_DULL_ATTACHMENTS = frozenset({"task_reminder", "todo_reminder", "command_permissions", "hook_system_message"})
_LISTINGS = frozenset({"skill_listing", "deferred_tools_delta", "agent_listing_delta", "mcp_instructions_delta"})


class ClaudeCodeAssembler(Assembler):
    def __init__(self, source: Source, head: SessionHead) -> None:
        self._source = source
        self._head = head
        self._links = Links(is_subagent=head.is_subagent)
        self._count = 0
        self._replies: dict[str, EntryDraft] = {}
        self._callers: dict[str, tuple[EntryDraft, str]] = {}
        """By a call's id, its reply and its tool."""
        self._early_results: dict[str, EntryDraft] = {}
        """A quick tool's result can be written before its call."""
        self._subagents: set[str] = set()
        self._command: EntryDraft | None = None
        """The last slash command, while a reply would show that it was a request to the model."""
        self._is_command_answered_locally = False
        self._title = ""
        self._is_title_chosen = False
        self._handlers: dict[str, Callable[[Piece, Json], EntryDraft | None]] = {
            "assistant": self._reply,
            "user": self._user,
            "system": self._system,
            "attachment": self._attachment,
            "custom-title": self._name,
            "ai-title": self._name,
            "summary": self._summary,
        }

    def take(self, piece: Piece, record: Json) -> None:
        self._count += 1
        if self._links.knows(as_text(record.get("uuid"))):
            return
        record_type = as_text(record.get("type"))
        handler = self._handlers.get(record_type, self._unknown)
        if record_type in _BOOKKEEPING or handler(piece, record) is None:
            self._links.pass_over(record)

    def finish(self) -> Sequence[EntryDraft]:
        return self._links.drafts

    def _id_of(self, record: Json) -> str:
        return as_text(record.get("uuid")) or derived_id(self._head.first_entry, self._count)

    def _add(self, kind: Kind, piece: Piece, record: Json, name: str = "") -> EntryDraft:
        draft = self._links.add(kind, self._id_of(record), piece, record)
        if name:
            draft.facts["name"] = str(name)
        return draft

    def _join_the_tip(self, kind: Kind, piece: Piece, record: Json, name: str = "") -> EntryDraft | None:
        tip = self._links.tip
        if tip is None or tip.kind is not kind or tip.facts.get("name", "") != name:
            return None
        self._links.join(tip, piece, record)
        return tip

    def _unknown(self, piece: Piece, record: Json) -> EntryDraft:
        return self._add(Kind.UNKNOWN, piece, record)

    def _reply(self, piece: Piece, record: Json) -> EntryDraft | None:
        message, failed = as_object(record.get("message")), record.get("isApiErrorMessage") is True
        if message.get("model") == MADE_UP_MODEL and not failed:
            return None
        reply_id = as_text(message.get("id"))
        if reply := self._replies.get(reply_id):
            self._links.join(reply, piece, record)
        else:
            reply = self._new_reply(piece, record)
            reply.facts["cwd"] = self._head.cwd
            if reply_id:
                self._replies[reply_id] = reply
        for block in blocks_of(record):
            if block.get("type") not in _KNOWN_BLOCKS:
                reply.trait = reply.trait or Trait.UNKNOWN_CONTENT
            elif block.get("type") == "tool_use":
                call_id, tool = as_text(block.get("id")), intern(as_text(block.get("name")) or "?")
                reply.calls.append((call_id, tool))
                self._callers[call_id] = reply, tool
                if early := self._early_results.pop(call_id, None):
                    early.facts["tool"] = tool
                    self._links.settle(early, self._links.newest_after(reply))
        if failed or message.get("stop_reason") == "max_tokens":
            reply.status = Status.ERROR if failed else Status.LENGTH
        return reply

    def _new_reply(self, piece: Piece, record: Json) -> EntryDraft:
        if self._command and not self._is_command_answered_locally:
            self._command.kind = Kind.USER
        self._command = None
        return self._add(Kind.ASSISTANT, piece, record)

    def _user(self, piece: Piece, record: Json) -> EntryDraft | None:
        results = [block for block in blocks_of(record) if block.get("type") == "tool_result"]
        if results:
            return [self._result(piece, record, block, number) for number, block in enumerate(results)][-1]
        if record.get("isCompactSummary"):
            return self._join_the_tip(Kind.COMPACTION, piece, record) or self._compaction(piece, record)
        if self._links.is_a_guest(record):
            return self._add(Kind.CUSTOM_MESSAGE, piece, record, "subagent's task")
        return self._speech(sort_of(record), piece, record)

    def _result(self, piece: Piece, record: Json, block: Json, number: int) -> EntryDraft:
        call_id, outcome = as_text(block.get("tool_use_id")), as_object(record.get("toolUseResult"))
        reply, tool = self._callers.get(call_id, (None, ""))
        entry_id = derived_id(self._id_of(record), number) if number else self._id_of(record)
        if reply:
            result = self._links.add_under(self._links.newest_after(reply), Kind.RESULT, entry_id, piece, record)
        else:
            result = self._early_results[call_id] = self._links.add_early(Kind.RESULT, entry_id, piece, record)
        result.call_id, result.status = call_id, result_status(block, outcome)
        result.facts = {"tool": tool, "number": number}
        if agent_id := as_text(outcome.get("agentId")):
            self._subagents.add(agent_id)
            self._tells_of(result, agent_id)
        return result

    def _tells_of(self, draft: EntryDraft, agent_id: str) -> None:
        draft.trait = Trait.LAUNCH
        draft.facts |= {"subagent": agent_id, "file": subagent_file(self._head.path, agent_id)}

    def _speech(self, sort: UserRecordKind, piece: Piece, record: Json) -> EntryDraft | None:
        match sort:
            case UserRecordKind.CAVEAT:
                return None
            case UserRecordKind.COMMAND:
                self._command = self._add(Kind.CUSTOM_MESSAGE, piece, record, sort)
                self._is_command_answered_locally = False
                return self._command
            case UserRecordKind.COMMAND_OUTPUT:
                self._is_command_answered_locally = True
                joined = self._join_the_tip(Kind.CUSTOM_MESSAGE, piece, record, UserRecordKind.COMMAND)
                return joined or self._add(Kind.CUSTOM_MESSAGE, piece, record, UserRecordKind.COMMAND)
            case UserRecordKind.CONTEXT:
                self._is_command_answered_locally = False  # the command has something for the model too
                return self._add(Kind.CUSTOM_MESSAGE, piece, record, sort)
            case UserRecordKind.INTERRUPTION:
                marker = self._new_reply(piece, record)
                marker.status = Status.ABORTED
                return marker
        self._command = None
        if sort is UserRecordKind.PROMPT:
            return self._add(Kind.USER, piece, record)
        if sort is UserRecordKind.SHELL_OUTPUT and (joined := self._join_the_tip(Kind.SHELL, piece, record)):
            return joined
        if sort in (UserRecordKind.SHELL, UserRecordKind.SHELL_OUTPUT):
            return self._add(Kind.SHELL, piece, record)
        note = self._add(Kind.CUSTOM_MESSAGE, piece, record, sort)
        if (task_id := element("task-id", text_in(blocks_of(record)))) in self._subagents:
            self._tells_of(note, task_id)
        return note

    def _compaction(self, piece: Piece, record: Json) -> EntryDraft:
        """The earlier entry that it names is often not in the file."""
        self._command = None
        return self._links.add_under(self._links.tip, Kind.COMPACTION, self._id_of(record), piece, record)

    def _system(self, piece: Piece, record: Json) -> EntryDraft | None:
        subtype = as_text(record.get("subtype"))
        if subtype == "compact_boundary":
            return self._compaction(piece, record)
        if subtype == "local_command":
            sort = sort_of(record)
            return self._speech(
                sort if sort is UserRecordKind.COMMAND else UserRecordKind.COMMAND_OUTPUT, piece, record
            )
        if subtype in _DULL_NOTES and not record.get("hookErrors"):
            return None
        is_known = subtype in _NOTES or not subtype
        return self._add(Kind.CUSTOM if is_known else Kind.UNKNOWN, piece, record, subtype)

    def _attachment(self, piece: Piece, record: Json) -> EntryDraft | None:
        attachment = as_object(record.get("attachment"))
        name = as_text(attachment.get("type"))
        if name == "queued_command":
            is_typed = attachment.get("commandMode", "prompt") == "prompt"
            return self._speech(sort_of(record) if is_typed else UserRecordKind.NOTIFICATION, piece, record)
        if name in _DULL_ATTACHMENTS or (name == "hook_success" and not attachment.get("content")):
            return None
        if name in _LISTINGS:
            return self._join_the_tip(Kind.SYSTEM, piece, record) or self._add(Kind.SYSTEM, piece, record)
        return self._add(Kind.CUSTOM_MESSAGE, piece, record, name)

    def _name(self, piece: Piece, record: Json) -> EntryDraft | None:
        """The title that the program makes up is repeated throughout, also after the user has chosen one."""
        title, is_chosen = first_text(record, ("customTitle", "aiTitle")), "customTitle" in record
        if not title or title == self._title or (self._is_title_chosen and not is_chosen):
            self._is_title_chosen = self._is_title_chosen or is_chosen
            return None
        self._title, self._is_title_chosen = title, is_chosen
        return self._add(Kind.SESSION_INFO, piece, record)

    def _summary(self, piece: Piece, record: Json) -> EntryDraft | None:
        """A title in older versions, and most often another session's."""
        if self._title or as_text(record.get("leafUuid")) not in self._all_uuids:
            return None
        return self._add(Kind.SESSION_INFO, piece, record)

    @cached_property
    def _all_uuids(self) -> set[str]:
        """A summary stands before the record that it names."""
        return {found.decode() for _, block in blocks(self._source) for found in _UUID_FIELD.findall(block or b"")}
