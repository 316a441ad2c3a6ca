"""Provides the default behaviour of formats."""

from abc import ABC, abstractmethod

from pi_lsp.base.source import Source, lines_backwards
from pi_lsp.base.values import Json
from pi_lsp.formats.records import record_in, records_in
from pi_lsp.session.format import PiCall, SessionHead
from pi_lsp.session.message import Call, Effect, Excerpt, Result


class FormatDefaults(ABC):
    """The base class of all formats. `pi_lsp.session.format.Format` documents its methods."""

    agent: str
    is_converted = True
    skeleton_fields: type = dict
    """This is a TypedDict of the fields that the skeleton needs, so that decoding can skip the others."""

    @abstractmethod
    def read_head(self, source: Source, path: str) -> SessionHead | None: ...

    @abstractmethod
    def message_time(self, record: Json) -> float | None:
        """Return the time of a prompt or a reply, or None for any other record."""

    def last_active(self, source: Source) -> float | None:
        for line in lines_backwards(source):
            for _, record in reversed(records_in(line)):
                if time := self.message_time(record):
                    return time
        return None

    def active_at_most(self, ending: bytes) -> float | None:
        return None

    def effect_of(self, tool: str) -> Effect:
        return Effect.UNKNOWN

    def excerpt(self, call: Call, raw_result: bytes) -> Excerpt | None:
        return None

    def is_parent_key(self, key: str) -> bool:
        return False

    def record(self, raw: bytes) -> Json:
        return record_in(raw)

    def other_fields(self, raw: bytes, *, brief: bool) -> Json:
        return {}

    def call_for_pi(self, call: Call, result: Result) -> PiCall | None:
        return None
