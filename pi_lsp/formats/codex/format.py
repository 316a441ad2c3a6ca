"""Defines Codex's format. Most of its modules are imported only when such a file is read."""

from typing import TYPE_CHECKING

from pi_lsp.base.patterns import lazy_regex
from pi_lsp.base.source import Source
from pi_lsp.base.values import Json, as_commit, as_object, as_text, as_time, earliest
from pi_lsp.formats.agents import CODEX
from pi_lsp.formats.assembled import AssembledFormat
from pi_lsp.formats.codex.fields import CodexRecord
from pi_lsp.formats.codex.locations import creation_time, find_log, find_log_quickly, segment_time, thread_name
from pi_lsp.formats.leading import leading_records
from pi_lsp.session import Call, Message
from pi_lsp.session.entry import Assembly
from pi_lsp.session.format import PiCall, Provenance, SessionHead
from pi_lsp.session.message import Effect, Result
from pi_lsp.session.short_id import UUID

if TYPE_CHECKING:
    from pi_lsp.formats.assembler import Assembler

_PEEK_BYTES = 4096
_BYTES_TO_THE_FIRST_TURN = 256 << 10  # A fork repeats its ancestors' headers, each with a system prompt.
_TURN_ID = lazy_regex(rb'"turn_id": ?"([^"]*)"')


class CodexFormat(AssembledFormat):
    """The log format of Codex."""

    agent = CODEX.name
    skeleton_fields = CodexRecord

    def read_head(self, source: Source, path: str) -> SessionHead | None:
        if b'"session_meta"' not in source.read(0, _PEEK_BYTES):
            return None
        offset, length, record = next(leading_records(source), (0, 0, Json()))
        meta = as_object(record.get("payload"))
        thread_id = as_text(meta.get("id"))
        if record.get("type") != "session_meta" or not thread_id:
            return None
        started_by = meta.get("source")
        spawned, internal = as_object(started_by).get("subagent"), as_object(started_by).get("internal")
        purposes = (as_object(spawned).get("other"), internal, meta.get("thread_source"))
        is_approval_review = any(purpose in ("guardian", "guardian_review") for purpose in purposes)
        is_subagent = spawned is not None or is_approval_review
        is_automated = started_by == "exec" or internal is not None or meta.get("thread_source") == "automation"
        launcher = as_object(as_object(spawned).get("thread_spawn")) or meta
        parent_id = as_text(launcher.get("parent_thread_id")) or as_text(meta.get("forked_from_id"))
        return SessionHead(
            self,
            thread_id,
            as_text(meta.get("cwd")),
            earliest(_time_of(record), _inherited_start(source, offset + length, meta)),
            parent_session=parent_id and find_log_quickly(parent_id, path),
            title=thread_name(thread_id, path) or as_text(launcher.get("agent_path")).rpartition("/")[2],
            offset=offset,
            length=length,
            is_subagent=is_subagent,
            is_automated=is_automated and not is_subagent,
            is_approval_review=is_approval_review,
            path=path,
            commit=as_commit(as_object(meta.get("git")).get("commit_hash")),
        )

    def provenance(self, source: Source, head: SessionHead) -> Provenance:
        """Identify the first entry by its turn's id, which a fork keeps. Some versions merely number the turns."""
        record = self.record(source.read(head.offset, head.length))
        meta = as_object(record.get("payload"))
        turn_id = _first_turn_id(source, head.offset + head.length)
        return Provenance(
            written=_time_of(record),
            opening=turn_id if UUID.fullmatch(turn_id) else "",
            is_inherited=bool(meta.get("history_base")),
            branch=as_text(as_object(meta.get("git")).get("branch")),
            remote=as_text(as_object(meta.get("git")).get("repository_url")),
        )

    def assembler(self, source: Source, head: SessionHead) -> "Assembler":
        from pi_lsp.formats.codex.entries import CodexAssembler

        header = self.record(source.read(head.offset, head.length))
        return CodexAssembler(source, head, as_object(header.get("payload")))

    def message_from(self, records: list[Json], assembly: Assembly) -> Message:
        from pi_lsp.formats.codex.messages import message_from

        return message_from(records, assembly)

    def message_time(self, record: Json) -> float | None:
        if record.get("type") != "response_item" or as_object(record.get("payload")).get("role") == "developer":
            return None
        return as_time(record.get("timestamp"))

    def may_hide_text(self, raw: bytes) -> bool:
        return raw.count(b'"output_text"') > 1

    def continuation(self, head: SessionHead) -> str:
        newest = find_log(head.id, head.path)
        return newest if segment_time(newest) > segment_time(head.path) else ""

    def effect_of(self, tool: str) -> Effect:
        from pi_lsp.formats.codex.tools import effect_of

        return effect_of(tool)

    def call_for_pi(self, call: Call, result: Result) -> PiCall | None:
        from pi_lsp.formats.codex.tools import call_for_pi

        return call_for_pi(call)


def _time_of(header: Json) -> float | None:
    return as_time(as_object(header.get("payload")).get("timestamp")) or as_time(header.get("timestamp"))


def _inherited_start(source: Source, after_header: int, meta: Json) -> float | None:
    """Return when the history that a thread took over began. Only ids tell, as a fork gives every record a new time."""
    if base := as_object(meta.get("history_base")):
        return earliest(creation_time(as_text(base.get("thread_id"))), creation_time(as_text(meta.get("id"))))
    return creation_time(_first_turn_id(source, after_header)) if meta.get("forked_from_id") else None


def _first_turn_id(source: Source, start: int) -> str:
    matches = (_TURN_ID.search(source.read(start, size)) for size in (_PEEK_BYTES, _BYTES_TO_THE_FIRST_TURN))
    return next((found[1].decode("utf-8", "replace") for found in matches if found), "")
