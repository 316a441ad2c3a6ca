"""Groups Codex's records into entries. The records have no parent links, so file order gives the chain."""

from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from pi_lsp.base.source import Source
from pi_lsp.base.values import Json, as_int, as_object, as_text, first_text
from pi_lsp.formats.assembled import derived_id
from pi_lsp.formats.assembler import Assembler, EntryDraft
from pi_lsp.formats.codex import subagents, tools, user_text
from pi_lsp.formats.codex.calls import CallCollector
from pi_lsp.formats.codex.fields import CodexRecord
from pi_lsp.formats.codex.history import Base, EarlierFile, base_of, earlier_files, name_patterns
from pi_lsp.formats.codex.inheritance import Inheritance
from pi_lsp.formats.codex.locations import find_log
from pi_lsp.formats.codex.usage import Requests
from pi_lsp.formats.records import RecordScanner
from pi_lsp.session import Kind, Problem, Status, Trait
from pi_lsp.session.delegation import AGENT_MESSAGE, TASK
from pi_lsp.session.entry import Piece
from pi_lsp.session.format import SessionHead
from pi_lsp.session.other_files import bytes_matching, size_of
from pi_lsp.session.problems import ProblemCode

# These records repeat what the model read or wrote, or hold Codex's own state.
_SKIPPED_TYPES = frozenset({"session_meta", "world_state", "inter_agent_communication_metadata", "retained_context"})
_SKIPPED_EVENTS = frozenset(
    """agent_message agent_reasoning agent_reasoning_raw_content context_compacted
    web_search_end mcp_tool_call_end view_image_tool_call dynamic_tool_call_request dynamic_tool_call_response
    collab_agent_spawn_end collab_waiting_end collab_agent_interaction_end collab_close_end collab_resume_end
    entered_review_mode exited_review_mode item_started AgentMessage Reasoning ContextCompaction WebSearch McpToolCall
    ImageView DynamicToolCall CollabAgentToolCall EnteredReviewMode ExitedReviewMode Plan""".split()  # noqa: SIM905
)
_SKIPPED_ITEMS = frozenset({"ghost_snapshot", "additional_tools"})


class _Position(NamedTuple):
    """A point in an earlier file, from which a later file goes on."""

    tip: EntryDraft | None = None
    running_total: object = None


class CodexAssembler(Assembler):
    """The assembler for Codex's logs."""

    def __init__(self, source: Source, head: SessionHead, meta: Json) -> None:
        super().__init__(source, head)
        self._provider = as_text(meta.get("model_provider")) or "openai"
        self._calls = CallCollector(head.cwd)
        self._requests = Requests()
        self._tip: EntryDraft | None = None
        self._model = ""
        self._tier = ""
        self._folder = head.cwd
        self._turn_id = ""
        self._counts: Counter[tuple[str, str]] = Counter()
        self._id_values: tuple[object, ...] = ()  # these identify the current record, and its copy in a fork too
        self._open_reply: EntryDraft | None = None
        self._last_reply: EntryDraft | None = None
        self._is_last_reply_counted = False
        self._last_said = ""
        self._unconfirmed: list[EntryDraft] = []
        """These are untagged user messages that count as prompts only as long as the log has no events for prompts."""
        self._last_user_message: EntryDraft | None = None
        self._has_prompt_events = False
        self._spawns: dict[str, Json] = {}
        self._spawn_results: dict[str, EntryDraft] = {}
        self._spawned_by_call: dict[str, str] = {}
        self._threads_by_task: dict[str, str] = {}
        self._subagent_files: Json = {}
        self._read_history(meta)

    def _read_history(self, meta: Json) -> None:
        files = earlier_files(self.head.path, meta)
        bases = set(filter(None, map(base_of, [meta, *(file.meta for file in files)])))
        found = {file.file_id for file in files}
        gone = [base for base in bases if base.file_id not in found]
        positions: dict[Base, _Position] = {}
        for file in files:
            self._start_file(file.meta, positions)
            positions |= self._read_earlier(file, sorted(base for base in bases if base.file_id == file.file_id))
            if file.is_same_thread:
                # A later file that is gone probably went on from here. To withdraw these turns would be a guess too.
                positions |= {base: self._position for base in gone if base.file_id > file.file_id}
        self._start_file(meta, positions)
        for file_id in sorted({base.file_id for base in gone}):
            self._report_missing(file_id, "was not found")
        self.other_files = self.other_files._replace(found=tuple((file.path, size_of(file.path)) for file in files))

    def _report_missing(self, file_id: str, reason: str) -> None:
        message = f"earlier turns are missing: they are in rollout-*{file_id}.jsonl, which {reason}"
        self.problems.append(Problem(1, self.head.offset, ProblemCode.MISSING_PARENT, message))
        awaited = [(pattern, bytes_matching(pattern)) for pattern in name_patterns(self.head.path, file_id)]
        self.other_files = self.other_files._replace(awaited=(*self.other_files.awaited, *awaited))

    @property
    def _position(self) -> _Position:
        return _Position(self._tip, self._requests.running_total)

    def _start_file(self, meta: Json, positions: dict[Base, _Position]) -> None:
        base = base_of(meta)
        start = positions.get(base, _Position()) if base else _Position()
        self._has_gone_back = start.tip is not self._tip
        self._tip, self._requests.running_total = start
        self._open_reply = self._last_reply = self._last_user_message = None
        self._turn_id = ""
        self._inheritance = Inheritance(self.head, meta)
        self._is_other_thread = meta.get("id") != self.head.id

    def _read_earlier(self, file: EarlierFile, bases: list[Base]) -> Iterator[tuple[Base, _Position]]:
        """Take a file's records, and yield the position at which each of the bases ends."""
        ordinal = -1
        for line, offset, length, record in RecordScanner(file.source, CodexRecord):
            ordinal = as_int(record.get("ordinal")) or ordinal + 1
            while bases and bases[0].end <= ordinal:
                yield bases.pop(0), self._position
            if not bases and not file.is_same_thread:
                return
            self.take(Piece(line, offset, length, file.path), record)
        if bases and bases[-1].end > ordinal + 1:
            self._report_missing(file.file_id, "ends too early")
        yield from ((base, self._position) for base in bases)

    @property
    def _is_inherited(self) -> bool:
        """Test whether the current record is another thread's, which has its tokens and its subagents."""
        return self._is_other_thread or self._inheritance.is_copying

    def take(self, piece: Piece, record: Json) -> None:
        record_type, payload = as_text(record.get("type")), as_object(record.get("payload"))
        if payload.get("type") == "item_completed":
            payload = as_object(payload.get("item"))
        name = as_text(payload.get("type"))
        self._count_record(record, f"{record_type} {name} {as_text(payload.get('role'))}", payload)
        match record_type, name:
            case "response_item", "message":
                self._message(piece, payload)
            case "response_item", "reasoning":
                self._add_to_reply(piece)
            case "response_item", "function_call" | "custom_tool_call" | "local_shell_call" | "tool_search_call":
                self._call(piece, payload)
            case "response_item", "function_call_output" | "custom_tool_call_output" | "tool_search_output":
                self._output(piece, payload)
            case "response_item", "agent_message":
                self._agent_message(piece, payload)
            case "response_item", "web_search_call":
                self._add(Kind.CUSTOM_MESSAGE, piece, "web search")
            case "event_msg", _:
                self._event(piece, name, payload)
            case "token_usage_record", _:
                self._request(piece, payload)
            case "turn_context", _:
                model = as_text(payload.get("model"))
                self._model = f"{self._provider}/{model}" if model else self._model
                self._folder = as_text(payload.get("cwd")) or self._folder
            case "compacted", _:
                self._compaction(piece, payload)
            case "session_meta", _ if self._has_gone_back:
                self._has_gone_back = False
                self._add(Kind.CUSTOM, piece, "rollback")  # the withdrawn turns end here, even if nothing follows
            case _ if record_type not in _SKIPPED_TYPES and name not in _SKIPPED_ITEMS:
                self._add_aside(Kind.UNKNOWN, piece, name or record_type)

    def _event(self, piece: Piece, name: str, event: Json) -> None:
        match name:
            case "token_count":
                if self._requests.has_moved(event):
                    self._open_reply = None
                    self._request(piece, event)
            case "user_message" | "UserMessage":
                self._prompt_event(piece, event)
            case "task_started" | "turn_started" | "task_complete" | "turn_complete":
                self._turn_boundary(piece, event)
            case "patch_apply_end" | "FileChange":
                self._calls.patch_event(piece, event)
            case "exec_command_end" | "CommandExecution":
                self._calls.command_event(piece, event)
            case "AgentMessage" if event.get("delivery") == "async":  # no item repeats what a tool sent to the user
                self._add_to_reply(piece)
            case "sub_agent_activity" | "SubAgentActivity":
                self._activity(event)
            case "turn_aborted" if self._inheritance.is_copying and self._is_spawning:
                self._end_copied_calls(piece)
            case "turn_aborted" | "error":
                self._add_failed_reply(piece, Status.ERROR if name == "error" else Status.ABORTED)
            case "thread_rolled_back":
                self._rolled_back(piece, event)
            case "thread_settings_applied":
                self._tier = as_text(as_object(event.get("thread_settings")).get("service_tier"))
            case "thread_name_updated":
                self._add(Kind.SESSION_INFO, piece)
            case _ if name not in _SKIPPED_EVENTS:
                self._add_aside(Kind.UNKNOWN, piece, name or "event_msg")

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
        self._tip = draft = self.drafts.add(kind, derived_id(*self._id_values), self._tip, piece)
        if name:
            draft.facts["name"] = name
        if self._inheritance.is_copying and self._inheritance.time:
            draft.facts["time"] = self._inheritance.time
        self._open_reply = self._last_user_message = None
        return draft

    def _add_aside(self, kind: Kind, piece: Piece, name: str = "") -> EntryDraft:
        """Add an entry without splitting a reply, or separating a prompt from its event."""
        reply, user_message = self._open_reply, self._last_user_message
        draft = self._add(kind, piece, name)
        self._open_reply, self._last_user_message = reply, user_message
        return draft

    def _add_to_reply(self, piece: Piece) -> EntryDraft:
        self._is_last_reply_counted = False
        if reply := self._open_reply:
            reply.pieces.append(piece)
            return reply
        self._open_reply = self._last_reply = reply = self._add(Kind.ASSISTANT, piece)
        reply.facts |= {"model": self._model, "tier": self._tier, "folder": self._folder, "cwd": self.head.cwd}
        return reply

    def _message(self, piece: Piece, item: Json) -> None:
        role, tip = item.get("role"), self._tip
        if role == "assistant":
            self._add_to_reply(piece)
            self._last_said = user_text.text_in(item.get("content"))
            return
        tag = user_text.tag_of(item)
        if role != "user" or tag in user_text.INSTRUCTIONS:
            if tip and tip.kind is Kind.SYSTEM:
                tip.pieces.append(piece)
            else:
                self._add(Kind.SYSTEM, piece)
        elif tag == user_text.SHELL_COMMAND and not user_text.is_marked_as_typed(item):
            run = user_text.shell_run_in(user_text.text_in(item.get("content")))
            self._add(Kind.SHELL, piece).status = Status.ERROR if run.exit_code or run.cancelled else Status.NONE
        elif not tag and tip and tip.facts.pop("awaits_its_message", False):
            tip.pieces.append(piece)
        else:
            self._last_user_message = self._add_user_message(piece, item, tag)

    def _add_user_message(self, piece: Piece, item: Json, tag: str) -> EntryDraft:
        if user_text.is_marked_as_typed(item):
            return self._add(Kind.USER, piece)
        if not tag and not self._has_prompt_events:
            self._unconfirmed.append(draft := self._add(Kind.USER, piece))
            return draft
        draft = self._add(Kind.CUSTOM_MESSAGE, piece, tag or "context")
        if tag == subagents.NOTIFICATION:
            self._note_outcomes(draft, user_text.text_in(item.get("content")))
        return draft

    def _prompt_event(self, piece: Piece, event: Json) -> None:
        """Handle a prompt's event, which follows the message that the model got, or stands alone, as in a review."""
        self._has_prompt_events = True
        for draft in self._unconfirmed:
            draft.kind, draft.facts["name"] = Kind.CUSTOM_MESSAGE, "context"
        self._unconfirmed.clear()
        user_message, self._last_user_message = self._last_user_message, None
        if user_message and user_message.facts.get("name") not in ("turn_aborted", subagents.NOTIFICATION):
            user_message.kind = Kind.USER
            user_message.facts.pop("name", None)
            user_message.pieces.append(piece)
        else:
            self._add(Kind.USER, piece).facts["awaits_its_message"] = True

    def _call(self, piece: Piece, item: Json) -> None:
        self._calls.call(self._add_to_reply(piece), item, self._folder)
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

    @property
    def _is_spawning(self) -> bool:
        return any(call_id in self._spawns for call_id in self._calls.unanswered(self._last_reply))

    def _end_copied_calls(self, piece: Piece) -> None:
        """Close the calls that were running when a subagent copied its parent. Codex records that as an abort."""
        for call_id in self._calls.unanswered(self._last_reply):
            result = self._add(Kind.RESULT, piece)
            self._calls.output(result, {"call_id": call_id})
            result.facts["call_id"], result.status = call_id, Status.OK
            self._id_values += (call_id,)

    def _compaction(self, piece: Piece, compacted: Json) -> None:
        """Add a compaction. If the thread's own model wrote the summary, that was recorded as a reply too."""
        reply, summary = self._last_reply, user_text.summary_in(compacted)
        if reply and reply is self._tip and not reply.calls and summary and summary == self._last_said:
            reply.kind = Kind.USAGE
        self._add(Kind.COMPACTION, piece)

    def _activity(self, event: Json) -> None:
        call_id, thread_id = first_text(event, ("event_id", "id")), as_text(event.get("agent_thread_id"))
        self._spawned_by_call[call_id] = self._threads_by_task[as_text(event.get("agent_path"))] = thread_id
        if result := self._spawn_results.get(call_id):
            self._note_spawn(result, thread_id)

    def _agent_message(self, piece: Piece, item: Json) -> None:
        if subagents.is_a_task(item):
            tells_the_goal = not self._is_inherited and subagents.agent_text(item).text != subagents.ENCRYPTED
            self._add(Kind.AGENT_MESSAGE, piece, TASK if tells_the_goal else AGENT_MESSAGE)
            return
        draft = self._add(Kind.CUSTOM_MESSAGE, piece, AGENT_MESSAGE)
        thread_id = self._threads_by_task.get(as_text(item.get("author")))
        if thread_id in self._subagent_files:
            draft.facts["sender"] = thread_id, self._subagent_files[thread_id]
            draft.trait = Trait.LAUNCH
        elif not self._is_inherited:
            draft.trait = Trait.SPOKEN

    def _note_spawn(self, result: EntryDraft, thread_id: str) -> None:
        if thread_id and not self._is_inherited:
            self._subagent_files[thread_id] = file = find_log(thread_id, self.head.path)
            result.facts["spawned"] = thread_id, file, self._spawns[result.call_id]
            result.trait = Trait.LAUNCH

    def _note_outcomes(self, draft: EntryDraft, text: str) -> None:
        known = self._subagent_files
        if files := {thread_id: known[thread_id] for thread_id in subagents.statuses_in(text) if thread_id in known}:
            draft.facts["files"] = files
            draft.trait = Trait.LAUNCH

    def _request(self, piece: Piece, report: Json) -> None:
        """Credit a request to the last reply. One that gave no reply, as for a compaction, gets its own entry."""
        if not self._requests.is_new(report) or self._is_inherited:
            return
        if self._last_reply and not self._is_last_reply_counted:
            self._last_reply.pieces.append(piece)
            self._is_last_reply_counted = True
        else:
            self._add_aside(Kind.USAGE, piece).facts |= {"model": self._model, "tier": self._tier}

    def _turn_boundary(self, piece: Piece, event: Json) -> None:
        self._open_reply = None
        self._calls.end_turn()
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
                marker.move_under(earlier.parent)
            earlier = earlier.parent
