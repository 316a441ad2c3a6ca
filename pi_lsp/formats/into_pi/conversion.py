"""Converts one branch of another agent's log to a Pi session. It uses typed messages, so it serves every format."""

import binascii
import re
from collections.abc import Iterator

from pi_lsp.base.values import Json, iso_time
from pi_lsp.formats.assembled import derived_id
from pi_lsp.formats.decode import encode_record
from pi_lsp.formats.into_pi.calls import PI_TOOLS, calls_by_effect, edit_details
from pi_lsp.formats.into_pi.losses import Loss, Losses
from pi_lsp.formats.pi.fork import move_note, own_header_fields
from pi_lsp.formats.pi.head import CURRENT_VERSION
from pi_lsp.formats.pi.messages import TOKEN_FIELDS
from pi_lsp.session import Call, Entry, Kind, Message, Session, Status, Trait, Usage
from pi_lsp.session.answers import last_reply_text
from pi_lsp.session.format import NewSession
from pi_lsp.session.message import (
    AgentText,
    Image,
    OtherBlock,
    Result,
    Retained,
    ShellRun,
    Summary,
    Text,
    Thinking,
    UserWords,
)
from pi_lsp.session.problems import LOST_RECORD
from pi_lsp.session.repair import NO_RESULT_NOTE, UNKNOWN_TOOL

_APIS = {"anthropic": "anthropic-messages", "openai": "openai-responses"}
_STOPS = {Status.ABORTED: "aborted", Status.ERROR: "error", Status.LENGTH: "length"}
_NOTES = (Kind.CUSTOM_MESSAGE, Kind.AGENT_MESSAGE)
_SPEAKERS = {Kind.USER: "User", Kind.ASSISTANT: "Assistant"}
_IMAGE_SIGNATURES = (b"\x89PNG", b"\xff\xd8\xff", b"GIF8", b"RIFF")
_NAME_CHARS = 60  # providers allow 64 characters, from a limited set, in a call's id or a tool's name
_NO_RESULT = Message(Kind.RESULT, parts=(Text(NO_RESULT_NOTE),), status=Status.ERROR)


class Conversion:
    """One branch, converted. Entries keep their ids and times, so that totals and searches recognise them as copies."""

    def __init__(self, session: Session, last: Entry | None) -> None:
        self._session = session
        self._path = session.path_to(last)
        self._unused_results = {entry for entry in self._path if entry.kind is Kind.RESULT}
        self._records: list[Json] = []
        self._call_ids: set[str] = set()
        self._time = session.head.created or 0.0
        self._model = ""
        self.losses = Losses()
        for position, entry in enumerate(self._path):
            if entry.trait is Trait.FRESH_START:
                self._add_compaction(derived_id(entry.id), "The context was cleared here.", self.losses.context_tokens)
            if entry.kind is not Kind.RESULT:
                self._convert(position, entry, session.message(entry))
            # What comes before the first prompt stays a turn, so that the later ones keep their numbers.
            if not self._records:
                self._add("custom", entry.id, {"customType": "pi-lsp-start"})
        self.losses.left_out[Loss.STRAY_RESULT] = len(self._unused_results)
        damaged = (problem for problem in session.line_problems if problem.code in LOST_RECORD)
        self.losses.left_out[Loss.DAMAGE] = sum(1 for problem in damaged if last and problem.offset < last.offset)
        self.losses.missing_history = [problem.message for problem in session.missing_history]

    def lines(self, new: NewSession) -> Iterator[bytes]:
        cwd = new.move.to.folder if new.move else self._session.head.cwd
        header = {"type": "session", "version": CURRENT_VERSION, "id": new.id, "timestamp": iso_time(new.time)}
        records = [header | {"cwd": cwd} | own_header_fields(self._session, new), *self._records]
        if new.move:
            records.append(move_note(new, new.move, self._last_id))
        return (encode_record(record) + b"\n" for record in records)

    @property
    def _last_id(self) -> str | None:
        return self._records[-1]["id"] if self._records else None

    def _add(self, record_type: str, entry_id: str, fields: Json) -> None:
        link = {"type": record_type, "id": entry_id, "parentId": self._last_id, "timestamp": iso_time(self._time)}
        self._records.append(link | fields)

    def _add_message(self, entry_id: str, role: str, fields: Json) -> None:
        self._add("message", entry_id, {"message": {"role": role} | fields | {"timestamp": round(self._time * 1000)}})

    def _add_compaction(self, entry_id: str, summary: str, tokens_before: int) -> None:
        """Add a compaction that keeps no earlier entry, by naming itself as the first kept one."""
        self.losses.context_tokens = 0
        fields = {"summary": summary, "firstKeptEntryId": entry_id, "tokensBefore": tokens_before}
        self._add("compaction", entry_id, fields)

    def _convert(self, position: int, entry: Entry, message: Message) -> None:
        self._time = message.time or self._time
        if entry.kind is Kind.USER:
            self._add_message(entry.id, "user", {"content": self._content(message, "(empty prompt)")})
        elif entry.kind is Kind.ASSISTANT:
            self._add_reply(entry, message)
        elif summary := message.part(Summary):
            text = self._summary_text(summary, message, self._path[:position])
            self._add_compaction(entry.id, text, summary.tokens_before or self.losses.context_tokens)
        elif run := message.part(ShellRun):
            fields = {"command": run.command, "output": run.output, "cancelled": run.cancelled, "truncated": False}
            self._add_message(entry.id, "bashExecution", fields | {"exitCode": run.exit_code or 0})
        elif entry.kind is Kind.SESSION_INFO:
            self._add("session_info", entry.id, {"name": message.setting})
        elif entry.kind in _NOTES and message.reaches_model and message.stored_text.strip():
            is_shown = bool(message.part(AgentText) or message.part(UserWords))
            fields = {"customType": message.name, "content": self._content(message, ""), "display": is_shown}
            self._add("custom_message", entry.id, fields)
        elif entry.kind is not Kind.USAGE:
            losses = {Kind.SYSTEM: Loss.INSTRUCTIONS, Kind.UNKNOWN: Loss.UNKNOWN}
            self.losses.left_out[losses.get(entry.kind, Loss.NOTE)] += 1

    def _summary_text(self, summary: Summary, message: Message, before: list[Entry]) -> str:
        """Quote the messages that the agent kept in the summary, because Pi can keep only an unbroken range."""
        kept = (message.part(Retained) or Retained(())).messages
        quotes = [f"{_SPEAKERS[item.kind]}: {item.stored_text}" for item in kept if item.stored_text != summary.text]
        if summary.text.strip():
            return "\n\n".join([*quotes, summary.text])
        self.losses.unreadable_summaries += 1
        if (remark := last_reply_text(self._session, before)) and not any(remark[1] in text for text in quotes):
            quotes.append(f"{_SPEAKERS[Kind.ASSISTANT]}: {remark[1]}")
        notice = "The summary of the earlier conversation could not be carried over. Of it, these remain:"
        return "\n\n".join([notice, *quotes])

    def _content(self, message: Message, if_empty: str) -> list[Json]:
        blocks = [block for part in message.parts if (block := self._block(part))]
        return blocks or [{"type": "text", "text": if_empty}]

    def _block(self, part: object) -> Json | None:
        match part:
            case Text(text) if text.strip():  # providers reject a blank text block
                return {"type": "text", "text": text}
            case Image(media_type, data) if _is_valid_image(data):
                return {"type": "image", "data": data, "mimeType": media_type}
            case OtherBlock("encrypted_content"):
                self.losses.left_out[Loss.ENCRYPTED] += 1
            case Image() | Thinking() | OtherBlock():
                losses = {Image: Loss.IMAGE, Thinking: Loss.REASONING, OtherBlock: Loss.UNKNOWN}
                self.losses.left_out[losses[type(part)]] += 1
        return None

    def _add_reply(self, entry: Entry, message: Message) -> None:
        """Add a reply and then its results, even if other entries came between them in the log."""
        content: list[Json] = []
        answers: list[tuple[Entry | None, Message, list[Json]]] = []
        for part in message.parts:
            if isinstance(part, Call):
                result = self._take_result(entry, part.id)
                answer = self._session.message(result) if result else _NO_RESULT
                calls = self._call_blocks(part, answer.result)
                answers.append((result, answer, calls))
                content += calls
            elif block := self._block(part):
                content.append(block)
        self._model = message.model or self._model
        self.losses.context_tokens = message.usage.context if message.usage else self.losses.context_tokens
        if content or entry.failed:
            stop = "toolUse" if answers else _STOPS.get(entry.status, "stop")
            self._add_message(entry.id, "assistant", {"content": content} | self._reply_metadata(message, stop))
        for result, answer, calls in answers:
            self._add_results(result, answer, calls)

    def _reply_metadata(self, message: Message, stop: str) -> Json:
        provider, _, model = self._model.partition("/")
        source = {"api": _APIS.get(provider, provider), "provider": provider, "model": model}
        error = {"errorMessage": message.error} if message.error else {}
        return source | {"usage": _usage(message.usage or Usage()), "stopReason": stop} | error

    def _take_result(self, reply: Entry, call_id: str) -> Entry | None:
        for result in self._session.pairing.results(reply):
            if result.call_id == call_id and result in self._unused_results:
                self._unused_results.remove(result)
                return result
        self.losses.unanswered += 1
        return None

    def _call_blocks(self, call: Call, result: Result) -> list[Json]:
        override = self._session.format.call_for_pi(call, result)
        blocks = []
        for name, arguments in [override] if override else calls_by_effect(call):
            call_id = self._unique_call_id(call.id)
            blocks.append({"type": "toolCall", "id": call_id, "name": _safe_name(name), "arguments": arguments})
            if name not in PI_TOOLS:
                self.losses.foreign_tools[_safe_name(name)] += 1
        return blocks

    def _unique_call_id(self, call_id: str) -> str:
        name = _safe_name(call_id)
        unique = name if name not in self._call_ids else f"{name[:40]}_{len(self._call_ids)}"
        self._call_ids.add(unique)
        return unique

    def _add_results(self, result: Entry | None, answer: Message, calls: list[Json]) -> None:
        self._time = answer.time or self._time
        content = self._content(answer, "(no output)")
        if code := answer.result.exit_code:
            content.append({"type": "text", "text": f"Command exited with code {code}"})
        elif answer.status is Status.UNFINISHED:
            content.append({"type": "text", "text": "It was still running at this point."})
        if answer.status is Status.ABORTED:  # Pi has no flag for it, only these words
            content.append({"type": "text", "text": "Operation aborted"})
        for number, call in enumerate(calls):
            fields = {"toolCallId": call["id"], "toolName": call["name"], "content": content}
            fields |= {"isError": answer.status in (Status.ERROR, Status.ABORTED)}
            if call["name"] == "edit" and (details := edit_details(call["arguments"], answer.result)):
                fields["details"] = details
            if number == 0 and (nested := list(_nested_calls(answer.result))):
                fields["nestedCalls"] = {"complete": True, "calls": nested}
            entry_id = result.id if result and number == 0 else derived_id(call["id"])
            self._add_message(entry_id, "toolResult", fields)


def _safe_name(name: str) -> str:
    return re.sub(r"[^A-Za-z0-9_-]", "_", name)[:_NAME_CHARS] if name.strip("? ") else UNKNOWN_TOOL


def _is_valid_image(data: str) -> bool:
    """Check the data, because published logs often mask images, and providers reject any request with a broken one."""
    try:
        return binascii.a2b_base64(data, strict_mode=True).startswith(_IMAGE_SIGNATURES)
    except ValueError:
        return False


def _usage(usage: Usage) -> Json:
    counts = dict(zip(TOKEN_FIELDS, usage, strict=False))
    return counts | {"totalTokens": usage.tokens, "cost": dict.fromkeys(counts, 0) | {"total": usage.cost}}


def _nested_calls(result: Result) -> Iterator[Json]:
    for call in result.nested:
        for number, (name, arguments) in enumerate(calls_by_effect(call)):
            if call.status in (Status.OK, Status.ERROR):
                yield {"id": f"{call.id}/{number}", "name": name, "status": call.status.value, "arguments": arguments}
