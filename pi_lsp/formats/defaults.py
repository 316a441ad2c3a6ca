"""What a format has unless it says otherwise. `pi_lsp.session.format.Format` says what each method is for."""

from abc import ABC, abstractmethod

from pi_lsp.base.cancellation import stop_if_cancelled
from pi_lsp.base.source import Source, lines_backwards
from pi_lsp.base.values import Json
from pi_lsp.formats.decode import Decode, decode_record
from pi_lsp.formats.records import records_in
from pi_lsp.formats.recover import repair
from pi_lsp.session.format import Head, PiCall
from pi_lsp.session.message import Call, Effect, Excerpt, Result


class FormatDefaults(ABC):
    agent: str
    is_converted = True
    decode_skeleton: Decode = staticmethod(decode_record)
    """It may leave out whatever the skeleton does not need."""

    @abstractmethod
    def read_head(self, source: Source, path: str) -> Head | None: ...

    @abstractmethod
    def spoken_at(self, record: Json) -> float | None:
        """The time of a prompt or a reply; None for any other record."""

    def last_active(self, source: Source) -> float | None:
        for line in lines_backwards(source):
            for _, record in reversed(records_in(line)):
                if time := self.spoken_at(record):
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
        stop_if_cancelled()
        return decode_record(raw) or repair(raw) or {}

    def other_fields(self, raw: bytes, *, brief: bool) -> Json:
        return {}

    def call_for_pi(self, call: Call, result: Result) -> PiCall | None:
        return None
