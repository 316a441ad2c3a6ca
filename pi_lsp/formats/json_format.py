"""Defines what the formats of JSON records share."""

from abc import abstractmethod

from pi_lsp.base.source import Source, lines_backwards
from pi_lsp.base.values import Json
from pi_lsp.formats.parts import has_reply_in_blocks
from pi_lsp.formats.records import record_in, records_in
from pi_lsp.session.format import Format


class JsonFormat(Format):
    """The base class of formats whose records are JSON, as all are today."""

    needs_conversion = True
    skeleton_fields: type = dict
    """This is a TypedDict of the fields that the skeleton needs, so that decoding can skip the others."""

    @abstractmethod
    def message_time(self, record: Json) -> float | None:
        """Return the time of a prompt or a reply, or None for any other record."""

    def last_active(self, source: Source) -> float | None:
        records = (record for line in lines_backwards(source) for _, record in reversed(records_in(line)))
        return next(filter(None, map(self.message_time, records)), None)

    def may_hide_text(self, raw: bytes) -> bool:
        return has_reply_in_blocks(raw)

    def record(self, raw: bytes) -> Json:
        return record_in(raw)
