"""Defines Pi's format."""

from collections.abc import Iterator

from pi_lsp.base.source import Source
from pi_lsp.base.values import Json
from pi_lsp.formats.agents import PI
from pi_lsp.formats.json_lines import JsonLinesFormat
from pi_lsp.formats.pi import entries, messages, skimming, tools
from pi_lsp.formats.pi.head import read_head, read_provenance
from pi_lsp.session import Call
from pi_lsp.session.format import SessionHead, SkimmedMessage, Topic
from pi_lsp.session.message import Excerpt


class PiFormat(JsonLinesFormat):
    """The log format of Pi and of the agents derived from it."""

    agent = PI.name
    needs_conversion = False
    skeleton_fields = entries.SkeletonFields
    entry_of = staticmethod(entries.entry_of)
    message_of = staticmethod(messages.message_of)
    message_time = staticmethod(messages.message_time)
    last_active_bound = staticmethod(skimming.last_active_bound)
    provenance = staticmethod(read_provenance)
    effect_of = staticmethod(tools.effect_of)

    def read_head(self, source: Source, path: str) -> SessionHead | None:
        return read_head(self, source, path)

    def skim(self, source: Source, head: SessionHead, topic: Topic, start: int = 0) -> Iterator[SkimmedMessage]:
        if head.is_linear:  # a linear log's ids come from counting every record
            return super().skim(source, head, topic, start)
        return skimming.skim(source, topic, start)

    def excerpt(self, call: Call, raw_result: bytes) -> Excerpt | None:
        from pi_lsp.formats.pi.reads import excerpt_in

        return excerpt_in(call, self.record(raw_result))

    def is_parent_key(self, key: str) -> bool:
        return key == "parentId"

    def other_fields(self, raw: bytes, *, brief: bool) -> Json:
        return messages.other_fields(self.record(raw), brief=brief)
