"""Parses time periods as people write them: `yesterday`, `7d`, a date, a month or an ISO time."""

from datetime import date, datetime, time, timedelta
from math import inf
from typing import NamedTuple

from pi_lsp.base.patterns import lazy_regex
from pi_lsp.errors import UsageError

WHEN_HELP = "a date such as 2026-03-14, a month such as 2026-03, an ISO time, today, yesterday, 12h, 7d or 2w"

_AGO = lazy_regex(r"([0-9]{1,6})([hdw])")
_DAY = lazy_regex(r"[0-9]{4}-[0-9]{2}-[0-9]{2}")
_MONTH = lazy_regex(r"[0-9]{4}-[0-9]{2}")
_UNIT_SECONDS = {"h": 3600, "d": 86400, "w": 7 * 86400}
_DAYS_BACK = {"today": 0, "yesterday": 1}
_INSTANT = 0.0005  # records have whole milliseconds


class Period(NamedTuple):
    """A range of time in epoch seconds, which includes `start` and excludes `end`."""

    start: float = -inf
    end: float = inf

    @property
    def is_bounded(self) -> bool:
        return self != ALL_TIME

    def contains(self, moment: float | None) -> bool:
        """Test whether the moment is in the period. An unknown moment is in no bounded period."""
        return self.overlaps(moment, moment)

    def overlaps(self, first: float | None, last: float | None) -> bool:
        if first is None or last is None:
            return not self.is_bounded
        return first < self.end and last >= self.start


ALL_TIME = Period()


def period_between(since: str, until: str, now: float) -> Period:
    """Parse both ends, either of which may be empty. Both are inclusive, so a date or a month counts whole."""
    period = Period(_parse(since, now).start if since else -inf, _parse(until, now).end if until else inf)
    if period.start >= period.end:
        raise UsageError(f"The period is reversed: {since} comes after {until}.", "Swap its two ends.")
    return period


def describe_time(when: str) -> str:
    return f"{when} ago" if _AGO.fullmatch(when.strip().lower()) else when


def _parse(when: str, now: float) -> Period:
    text = when.strip().lower()
    if ago := _AGO.fullmatch(text):
        return _instant(max(0, now - int(ago[1]) * _UNIT_SECONDS[ago[2]]))
    if text in _DAYS_BACK:
        return _whole_day(date.fromtimestamp(now) - timedelta(_DAYS_BACK[text]))
    try:
        if _MONTH.fullmatch(text):
            return _whole_month(date.fromisoformat(f"{text}-01"))
        if _DAY.fullmatch(text):
            return _whole_day(date.fromisoformat(text))
        if _DAY.match(text):
            return _instant(datetime.fromisoformat(text.upper()).timestamp())
    except (ValueError, OverflowError, OSError):
        pass
    raise UsageError(f"'{when}' is not a time.", f"Use {WHEN_HELP}.")


def _instant(moment: float) -> Period:
    return Period(moment, moment + _INSTANT)


def _whole_day(day: date) -> Period:
    """Return the period from one local midnight to the next, which is not always 24 hours."""
    return Period(_midnight(day), _midnight(day + timedelta(1)))


def _whole_month(first_day: date) -> Period:
    next_month = (first_day + timedelta(31)).replace(day=1)
    return Period(_midnight(first_day), _midnight(next_month))


def _midnight(day: date) -> float:
    return datetime.combine(day, time()).timestamp()
