"""Counts each request of a Codex thread once. Its tokens can be in an event, in a usage record, or in both."""

from pi_lsp.base.values import Json, as_int, as_object, as_text
from pi_lsp.formats.parts import unpriced_usage
from pi_lsp.session import Usage

_COUNTS = ("input_tokens", "output_tokens", "cached_input_tokens", "cache_write_input_tokens")


class Requests:
    """This tells a new request from a second report of the last one."""

    def __init__(self) -> None:
        self.running_total: object = None
        self._last_report: tuple[object, ...] = ()
        self._last_response = ""

    def has_moved(self, event: Json) -> bool:
        """Test a `token_count` event. One whose running total is unchanged only repeats the previous one."""
        running_total = as_object(event.get("info")).get("total_token_usage")
        if running_total is None or running_total == self.running_total:
            return False
        self.running_total = running_total
        return True

    def is_new(self, report: Json) -> bool:
        if response := as_text(report.get("response_id")):
            if response == self._last_response:
                return False
            self._last_response = response
        counts = _counts_in(report)
        request = counts.get("input_tokens"), counts.get("output_tokens")
        is_event = "info" in report
        if self._last_report == (not is_event, request):
            self._last_report = ()
            return False
        self._last_report = is_event, request
        return True


def usage_in(payloads: list[Json], tier: str) -> Usage | None:
    """Return the usage of the entry's request. Codex's input count includes cached tokens, so those are subtracted."""
    counts = next(filter(None, map(_counts_in, payloads)), None)
    if counts is None:
        return None
    all_input, output, cached, written = (as_int(counts.get(field)) or 0 for field in _COUNTS)
    return unpriced_usage(max(0, all_input - cached - written), output, cached, written, tier=tier)


def _counts_in(report: Json) -> Json:
    return as_object(report.get("usage") or as_object(report.get("info")).get("last_token_usage"))
