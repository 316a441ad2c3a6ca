"""Groups Codex's records into entries. The records have no parent links, so file order gives the chain."""

from collections import Counter
from collections.abc import Callable, Sequence

from pi_lsp.base.values import Json, as_int, as_object, as_text, first_text
from pi_lsp.formats.assembled import Assembler, EntryDraft, derived_id
from pi_lsp.formats.codex import subagents, tools, user_text
from pi_lsp.formats.codex.calls import CallCollector
from pi_lsp.formats.codex.inheritance import Inheritance
from pi_lsp.formats.codex.locations import find_log
from pi_lsp.session import Kind, Status, Trait
from pi_lsp.session.entry import Piece
from pi_lsp.session.format import SessionHead

# These records repeat what the model read or wrote, or hold Codex's own state.
_SKIPPED_TYPES = frozenset({"session_meta", "world_state", "inter_agent_communication_metadata", "token_usage_record"})
_SKIPPED_EVENTS = frozenset(
    """agent_message agent_reasoning agent_reasoning_raw_content context_compacted thread_settings_applied
    web_search_end mcp_tool_call_end view_image_tool_call dynamic_tool_call_request dynamic_tool_call_response
    collab_agent_spawn_end collab_waiting_end collab_agent_interaction_end collab_close_end collab_resume_end
    entered_review_mode exited_review_mode item_started AgentMessage Reasoning ContextCompaction WebSearch McpToolCall
    ImageView DynamicToolCall CollabAgentToolCall EnteredReviewMode ExitedReviewMode Plan""".split()  # noqa: SIM905
)
_SKIPPED_PAYLOADS = {"event_msg": _SKIPPED_EVENTS, "response_item": frozenset({"ghost_snapshot"})}


class CodexAssembler(Assembler):
    """The assembler for Codex's logs."""

    def __init__(self, head: SessionHead, meta: Json) -> None:
        self._head = head
        self._provider = as_text(meta.get("model_provider")) or "openai"
        self._inheritance = Inheritance(head, meta)
        self._calls = CallCollector(head.cwd)
        self._drafts: list[EntryDraft] = []
        self._model = ""
        self._folder = head.cwd
        self._turn_id = ""
        self._counts: Counter[tuple[str, str]] = Counter()
        self._id_values: tuple[object, ...] = ()  # these identify the current record, and its copy in a fork too
        self._open_reply: EntryDraft | None = None
        self._last_reply: EntryDraft | None = None
        self._running_total: object = None
        self._unconfirmed: list[EntryDraft] = []
        """These are untagged user messages for which no event has yet shown that a person typed them."""
        self._last_user_message: EntryDraft | None = None
        self._has_prompt_events = False
        self._spawns: dict[str, Json] = {}
        self._spawn_results: dict[str, EntryDraft] = {}
        self._spawned_by_call: dict[str, str] = {}
        self._threads_by_task: dict[str, str] = {}
        self._subagent_files: Json = {}
        self._item_handlers: dict[str, Callable[[Piece, Json], object]] = {
            "message": self._message,
            "reasoning": self._add_to_reply,
            "agent_message": self._agent_message,
            "web_search_call": lambda piece, _: self._add(Kind.CUSTOM_MESSAGE, piece, "web search"),
            **dict.fromkeys(("function_call", "custom_tool_call", "local_shell_call", "tool_search_call"), self._call),
            **dict.fromkeys(("function_call_output", "custom_tool_call_output", "tool_search_output"), self._output),
        }
        self._event_handlers: dict[str, Callable[[Piece, Json], object]] = {
            "token_count": self._token_count,
            "turn_aborted": lambda piece, _: self._add_failed_reply(piece, Status.ABORTED),
            "error": lambda piece, _: self._add_failed_reply(piece, Status.ERROR),
            "thread_rolled_back": self._rolled_back,
            "thread_name_updated": lambda piece, _: self._add(Kind.SESSION_INFO, piece),
            **dict.fromkeys(("task_started", "turn_started", "task_complete", "turn_complete"), self._turn_boundary),
            **dict.fromkeys(("user_message", "UserMessage"), self._prompt_event),
            **dict.fromkeys(("patch_apply_end", "FileChange"), self._calls.patch_event),
            **dict.fromkeys(("exec_command_end", "CommandExecution"), self._calls.command_event),
            **dict.fromkeys(("sub_agent_activity", "SubAgentActivity"), self._activity),
        }

    def take(self, piece: Piece, record: Json) -> None:
        record_type, payload = as_text(record.get("type")), as_object(record.get("payload"))
        if payload.get("type") == "item_completed":
            payload = as_object(payload.get("item"))
        name = as_text(payload.get("type"))
        self._count_record(record, f"{record_type} {name} {as_text(payload.get('role'))}", payload)
        if record_type == "response_item" and name in self._item_handlers:
            self._item_handlers[name](piece, payload)
        elif record_type == "event_msg" and name in self._event_handlers:
            self._event_handlers[name](piece, payload)
        elif record_type == "turn_context":
            self._model = f"{self._provider}/{model}" if (model := as_text(payload.get("model"))) else self._model
            self._folder = as_text(payload.get("cwd")) or self._folder
        elif record_type == "compacted":
            self._add(Kind.COMPACTION, piece)
        elif record_type not in _SKIPPED_TYPES and name not in _SKIPPED_PAYLOADS.get(record_type, ()):
            self._add_unknown(piece, name or record_type)

    def finish(self) -> Sequence[EntryDraft]:
        self._calls.flush_script_events()
        if not self._has_prompt_events:
            for draft in self._unconfirmed:
                draft.kind = Kind.USER
        return self._drafts

    def _count_record(self, record: Json, category: str, payload: Json) -> None:
        starts_turn = payload.get("type") in ("task_started", "turn_started")
        new_turn = as_text(payload.get("turn_id")) if starts_turn else ""
        if self._inheritance.is_copying:
            self._inheritance.observe(record, new_turn)
        self._turn_id = new_turn or self._turn_id
        key = self._turn_id or as_text(record.get("timestamp")), category
        self._counts[key] += 1
        self._id_values = (*key, self._counts[key])

    def _add(self, kind: Kind, piece: Piece, name: str = "") -> EntryDraft:
        draft = EntryDraft(kind, derived_id(*self._id_values), self._drafts[-1] if self._drafts else None, piece)
        if name:
            draft.facts["name"] = name
        if self._inheritance.is_copying and self._inheritance.time:
            draft.facts["time"] = self._inheritance.time
        self._drafts.append(draft)
        self._open_reply = self._last_user_message = None
        return draft

    def _add_unknown(self, piece: Piece, name: str) -> None:
        """Add an unknown record without splitting a reply, or separating a prompt from its event."""
        reply, user_message = self._open_reply, self._last_user_message
        self._add(Kind.UNKNOWN, piece, name)
        self._open_reply, self._last_user_message = reply, user_message

    def _add_to_reply(self, piece: Piece, item: Json) -> EntryDraft:
        if reply := self._open_reply:
            reply.pieces.append(piece)
            return reply
        self._open_reply = self._last_reply = reply = self._add(Kind.ASSISTANT, piece)
        reply.facts |= {"model": self._model, "folder": self._folder, "cwd": self._head.cwd}
        return reply

    def _message(self, piece: Piece, item: Json) -> None:
        role, tip = item.get("role"), self._drafts[-1] if self._drafts else None
        if role == "assistant":
            self._add_to_reply(piece, item)
            return
        tag = user_text.tag_of(item)
        if role != "user" or tag in user_text.INSTRUCTIONS:
            if tip and tip.kind is Kind.SYSTEM:
                tip.pieces.append(piece)
            else:
                self._add(Kind.SYSTEM, piece)
        elif not tag and tip and tip.facts.pop("awaits_its_message", False):
            tip.pieces.append(piece)
        else:
            self._last_user_message = self._add_user_message(piece, item, tag)

    def _add_user_message(self, piece: Piece, item: Json, tag: str) -> EntryDraft:
        if user_text.is_marked_as_typed(item):
            return self._add(Kind.USER, piece)
        draft = self._add(Kind.CUSTOM_MESSAGE, piece, tag or "context")
        if tag == subagents.NOTIFICATION:
            self._note_outcomes(draft, user_text.text_in(item.get("content")))
        elif not tag:
            self._unconfirmed.append(draft)
        return draft

    def _prompt_event(self, piece: Piece, event: Json) -> None:
        """Handle a prompt's event, which follows the message that the model got, or stands alone, as in a review."""
        self._has_prompt_events = True
        user_message, self._last_user_message = self._last_user_message, None
        if user_message and user_message.facts.get("name") not in ("turn_aborted", subagents.NOTIFICATION):
            user_message.kind = Kind.USER
            user_message.facts.pop("name", None)
            user_message.pieces.append(piece)
        else:
            self._add(Kind.USER, piece).facts["awaits_its_message"] = True

    def _call(self, piece: Piece, item: Json) -> None:
        self._calls.call(self._add_to_reply(piece, item), item, self._folder)
        if item.get("name") == subagents.SPAWN:
            self._spawns[as_text(item.get("call_id"))] = as_object(tools.arguments_of(item))

    def _output(self, piece: Piece, item: Json) -> None:
        result = self._add(Kind.RESULT, piece)
        text = self._calls.output(result, item).text
        if result.call_id in self._spawns:
            self._spawn_results[result.call_id] = result
            thread_id = as_text(subagents.fields_in(text).get("agent_id"))
            self._note_spawn(result, thread_id or self._spawned_by_call.get(result.call_id, ""))
        elif result.facts["tool"] == subagents.WAIT:
            self._note_outcomes(result, text)

    def _activity(self, piece: Piece, event: Json) -> None:
        call_id, thread_id = first_text(event, ("event_id", "id")), as_text(event.get("agent_thread_id"))
        self._spawned_by_call[call_id] = self._threads_by_task[as_text(event.get("agent_path"))] = thread_id
        if result := self._spawn_results.get(call_id):
            self._note_spawn(result, thread_id)

    def _agent_message(self, piece: Piece, item: Json) -> None:
        draft = self._add(Kind.CUSTOM_MESSAGE, piece, "agent message")
        thread_id = self._threads_by_task.get(as_text(item.get("author")))
        if thread_id in self._subagent_files:
            draft.facts["sender"] = thread_id, self._subagent_files[thread_id]
            draft.trait = Trait.LAUNCH

    def _note_spawn(self, result: EntryDraft, thread_id: str) -> None:
        if thread_id and not self._inheritance.is_copying:
            self._subagent_files[thread_id] = file = find_log(thread_id, self._head.path)
            result.facts["spawned"] = thread_id, file, self._spawns[result.call_id]
            result.trait = Trait.LAUNCH

    def _note_outcomes(self, draft: EntryDraft, text: str) -> None:
        known = self._subagent_files
        if files := {thread_id: known[thread_id] for thread_id in subagents.statuses_in(text) if thread_id in known}:
            draft.facts["files"] = files
            draft.trait = Trait.LAUNCH

    def _token_count(self, piece: Piece, event: Json) -> None:
        """Record usage. An event whose running total is unchanged only repeats the previous one."""
        total = as_object(event.get("info")).get("total_token_usage")
        if total is None or total == self._running_total:
            return
        self._running_total = total
        self._open_reply = None
        if self._inheritance.is_copying:
            return
        if self._last_reply:
            self._last_reply.pieces.append(piece)
        else:
            self._add(Kind.USAGE, piece).facts["model"] = self._model

    def _turn_boundary(self, piece: Piece, event: Json) -> None:
        self._open_reply = None
        self._calls.flush_script_events()
        if event.get("error"):
            self._add_failed_reply(piece, Status.ERROR)

    def _add_failed_reply(self, piece: Piece, status: Status) -> None:
        self._add(Kind.ASSISTANT, piece).status = status

    def _rolled_back(self, piece: Piece, event: Json) -> None:
        """Branch off before the turns that were rolled back, which stay in the file."""
        marker = self._add(Kind.CUSTOM, piece, "rollback")
        remaining = as_int(event.get("num_turns")) or 0
        earlier = marker.parent
        while earlier and remaining > 0:
            if earlier.kind is Kind.USER:
                remaining -= 1
                marker.parent = earlier.parent
            earlier = earlier.parent
