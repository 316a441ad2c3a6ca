"""Defines Claude Code's format. Most of its modules are imported only when such a file is read."""

from typing import TYPE_CHECKING

from pi_lsp.base.paths import is_inside_folder
from pi_lsp.base.patterns import lazy_regex
from pi_lsp.base.source import Source
from pi_lsp.base.values import Json, as_object, as_text, as_time
from pi_lsp.formats.agents import CLAUDE_CODE
from pi_lsp.formats.assembled import AssembledFormat
from pi_lsp.formats.claude_code.ending import current_folder, is_automated
from pi_lsp.formats.claude_code.fields import ClaudeCodeRecord
from pi_lsp.formats.claude_code.locations import parent_file, session_file, session_id_in
from pi_lsp.formats.leading import has_signature, leading_records
from pi_lsp.session import Call, Message
from pi_lsp.session.entry import Assembly
from pi_lsp.session.format import PiCall, Provenance, SessionHead
from pi_lsp.session.message import Effect, Excerpt, Result

if TYPE_CHECKING:
    from pi_lsp.formats.assembler import Assembler

_SIGNATURE = lazy_regex(b'"parentUuid"')
_SHOWN_FIELDS = ("version", "gitBranch", "permissionMode", "requestId", "agentId", "compactMetadata")


class ClaudeCodeFormat(AssembledFormat):
    """The log format of Claude Code."""

    agent = CLAUDE_CODE.name
    skeleton_fields = ClaudeCodeRecord

    def read_head(self, source: Source, path: str) -> SessionHead | None:
        """Build the head from the first record of the tree, because the log has no header."""
        first = _start_of(source)[1] if has_signature(source, _SIGNATURE) else None
        return self._head_of(source, first, path) if first else None

    def provenance(self, source: Source, head: SessionHead) -> Provenance:
        before, first = _start_of(source)
        # In a fork, its own first prompt is queued before the copied records.
        queued = next((as_time(one.get("timestamp")) for one in before if one.get("operation") == "enqueue"), None)
        # A copy of a compacted conversation starts at its last compaction.
        starts_midway = bool(first.get("parentUuid")) or first.get("subtype") == "compact_boundary"
        origin = as_text(as_object(first.get("forkedFrom")).get("messageUuid"))
        return Provenance(
            written=max(filter(None, (head.created, queued)), default=None),
            opening=origin or head.first_entry,
            is_inherited=starts_midway or bool(origin),
            branch=as_text(first.get("gitBranch")),
            has_new_ids=origin not in ("", head.first_entry),
        )

    def _head_of(self, source: Source, first: Json, path: str) -> SessionHead:
        cwd, created = as_text(first.get("cwd")), as_time(first.get("timestamp"))
        head = SessionHead(self, first["sessionId"], cwd, created, offset=0, first_entry=first["uuid"], path=path)
        if first.get("isSidechain") is True and (agent_id := as_text(first.get("agentId"))):
            return head._replace(id=agent_id, parent_session=parent_file(path, head.id), is_subagent=True)
        if source_id := as_text(as_object(first.get("forkedFrom")).get("sessionId")):
            head = head._replace(parent_session=session_file(path, source_id))
        # A resumed session can start with the records of an older one. Claude Code itself goes by the file's name.
        session_id = session_id_in(path) or head.id
        return head._replace(
            id=session_id, cwd=current_folder(source, path, cwd), is_automated=is_automated(source, first)
        )

    def assembler(self, source: Source, head: SessionHead) -> "Assembler":
        from pi_lsp.formats.claude_code.entries import ClaudeCodeAssembler

        return ClaudeCodeAssembler(source, head)

    def message_from(self, records: list[Json], assembly: Assembly) -> Message:
        from pi_lsp.formats.claude_code.messages import message_from

        return message_from(records, assembly)

    def message_time(self, record: Json) -> float | None:
        return as_time(record.get("timestamp")) if record.get("type") in ("user", "assistant") else None

    def may_hide_text(self, raw: bytes) -> bool:
        """Detect an output that was moved to another file, or text that tags or the ends of lines interrupt."""
        if b"<persisted-output>" in raw or b"<pasted_content" in raw:
            return True
        return raw.count(b'"text"') > 3 and b'"assistant"' in raw

    def folder_at(self, source: Source, head: SessionHead, raw: bytes) -> str:
        first = as_text(_start_of(source)[1].get("cwd"))
        shell = as_text(self.record(raw).get("cwd"))
        if not shell or first in ("", head.cwd):
            return head.cwd
        holding = [folder for folder in (first, head.cwd) if folder == shell or is_inside_folder(shell, folder)]
        return max(holding, key=len, default=shell)

    def effect_of(self, tool: str) -> Effect:
        from pi_lsp.formats.claude_code.tools import effect_of

        return effect_of(tool)

    def excerpt(self, call: Call, raw_result: bytes) -> Excerpt | None:
        from pi_lsp.formats.claude_code.tools import excerpt_in

        return excerpt_in(self.record(raw_result))

    def is_parent_key(self, key: str) -> bool:
        return key in ("parentUuid", "logicalParentUuid")

    def other_fields(self, raw: bytes, *, brief: bool) -> Json:
        record = self.record(raw)
        return {} if brief else {key: record[key] for key in _SHOWN_FIELDS if key in record}

    def call_for_pi(self, call: Call, result: Result) -> PiCall | None:
        from pi_lsp.formats.claude_code.tools import call_for_pi

        return call_for_pi(call, result)


def _start_of(source: Source) -> tuple[list[Json], Json]:
    """Return the records before the tree, and the first one in it, which is empty if there is none."""
    before: list[Json] = []
    for _, _, record in leading_records(source):
        if as_text(record.get("uuid")) and as_text(record.get("sessionId")) and "parentUuid" in record:
            return before, record
        before.append(record)
    return before, {}
