"""Formats sizes, times, costs and shortened text, so that they read the same everywhere."""

import re
import time
from collections import Counter
from collections.abc import Iterable

from pi_lsp.base.escapes import strip_escapes
from pi_lsp.base.long_text import collapse_whitespace
from pi_lsp.base.patterns import lazy_regex
from pi_lsp.session import Usage

# Control characters, line separators, direction overrides and lone surrogates must not reach a terminal or an editor.
UNPRINTABLE = lazy_regex("[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def printable(text: str) -> str:
    return UNPRINTABLE.sub(_replacement, strip_escapes(text).replace("\r\n", "\n"))


def _replacement(match: re.Match[str]) -> str:
    if match[0] in "\r\x85\u2028\u2029":
        return "\n"
    return chr(0x2400 + ord(match[0])) if match[0] < " " else "\ufffd"


def one_line(text: str) -> str:
    return printable(collapse_whitespace(strip_escapes(text)))


def gist(text: str, limit: int) -> str:
    """Shorten the text to one line of `limit` characters. Only an ellipsis marks the cut, as suits a label."""
    text = strip_escapes(text)
    short = one_line(text.lstrip()[: limit * 8])
    return short if len(short) <= limit and len(text) <= limit * 8 else short[:limit].rstrip(" .…") + "…"


def cut(text: str, limit: int | None) -> str:
    text = strip_escapes(text)
    return text if limit is None or len(text) <= limit else f"{text[:limit]}…(+{chars(len(text) - limit)})"


def cut_start(text: str, limit: int) -> str:
    """Keep the last `limit` characters, as suits the output of a command."""
    text = strip_escapes(text)
    left_out = len(text) - limit
    return text if left_out <= 0 else f"(+{chars(left_out)})…{text[left_out:]}"


def cut_middle(text: str, limit: int) -> str:
    """Keep both ends, as suits a path. Each end touches an ellipsis, which is how masking finds a cut credential."""
    start = limit // 3
    left_out = len(text) - limit
    return text if left_out <= 0 else f"{text[:start]}…(+{chars(left_out)})…{text[start + left_out :]}"


def capitalised(text: str) -> str:
    """Unlike `str.capitalize`, leave the other letters as they are."""
    return text[:1].upper() + text[1:]


def joined(*parts: object) -> str:
    """Join the parts with middle dots, skipping any that are empty, None, False or zero."""
    return " · ".join(str(part) for part in parts if part)


def spaced(*parts: str) -> str:
    return " ".join(filter(None, parts))


def title_with_part(title: str, part: str) -> str:
    return f"{title} of {part}" if part else title


def line_count(text: str) -> int:
    newlines = text.count("\n")
    return newlines + 1 if text and not text.endswith("\n") else newlines


def count(number: float, noun: str, plural: str = "") -> str:
    return f"{number:,.0f} {noun if number == 1 else plural or noun + 's'}"


def tally(names: Iterable[str]) -> str:
    return ",".join(name if times == 1 else f"{name}×{times}" for name, times in Counter(names).most_common())


def chars(number: int) -> str:
    return count(number, "character")


def byte_size(number: int) -> str:
    return f"{number} B" if number < 1000 else f"{_scaled(number, ' ')}B"


def _scaled(number: float, space: str = "") -> str:
    if number < 999_950:
        return f"{number / 1e3:.1f}{space}K"
    if number < 999_950_000:
        return f"{number / 1e6:.1f}{space}M"
    return f"{number / 1e9:.1f}{space}G"


def rounded(number: int) -> str:
    """Round a number whose last digits do not matter, as in "61k"."""
    if number < 1000:
        return str(number)
    return f"{number / 1000:.0f}k" if 9950 <= number < 999_500 else _scaled(number).replace("K", "k")


def duration(seconds: float) -> str:
    whole = round(seconds)
    if seconds < 9.95:
        return f"{seconds:.1f}s"
    if whole < 60:
        return f"{whole}s"
    if whole < 3600:
        return f"{whole // 60}m{whole % 60:02d}s"
    if whole < 86400:
        return f"{whole // 3600}h{whole % 3600 // 60:02d}m"
    return f"{whole // 86400}d{whole % 86400 // 3600}h"


def fine_duration(seconds: float) -> str:
    return f"{seconds * 1000:.0f}ms" if seconds < 0.1 else duration(seconds)


def local_time(seconds: float | None, pattern: str = "%Y-%m-%d %H:%M") -> str:
    return "" if seconds is None else time.strftime(pattern, time.localtime(seconds))


def date(seconds: float | None) -> str:
    """Format a date as in "Sat 20 Jun 2026"."""
    return local_time(seconds, "%a %d %b %Y").replace(" 0", " ", 1)


def dates(first: float, last: float) -> str:
    """Format a range of dates as in "20 – 21 Jun 2026"."""
    start, end = (date(seconds).split()[1:] for seconds in (first, last))
    if start == end:
        return date(first)
    differing = max(position for position, word in enumerate(start) if word != end[position])
    return f"{' '.join(start[: differing + 1])} – {' '.join(end)}"


def age(seconds: float) -> str:
    for unit, size in (("y", 365 * 86400), ("mo", 30 * 86400), ("d", 86400), ("h", 3600), ("m", 60)):
        if seconds >= size:
            return f"{seconds // size:.0f}{unit} ago"
    return "now"


def clock(seconds: float | None) -> str:
    return local_time(seconds, "%H:%M:%S") or "time unknown"


def cost(usage: Usage) -> str:
    """Format a cost, as in "$1.20 + $3.40 estimated + 5 unpriced tokens"."""
    parts = [dollars(usage.cost)] if usage.cost else []
    if usage.estimated:
        parts.append(f"{dollars(usage.estimate)} estimated")
    if not parts:
        return "unpriced" if usage.unpriced else "$0"
    if usage.without_any_price:
        parts.append(count(usage.without_any_price, "unpriced token"))
    return " + ".join(parts)


def short_cost(usage: Usage) -> str:
    """Format a cost for a narrow space. A plus sign at the end means that some tokens have no price."""
    parts = [cents(usage.cost)] if usage.cost else []
    if usage.estimated:
        parts.append(f"est. {cents(usage.estimate)}")
    if not parts:
        return cost(usage)
    return " + ".join(parts) + ("+" if usage.without_any_price else "")


def dollars(amount: float) -> str:
    return f"${amount:.4f}" if 0 < amount < 1 else cents(amount)


def cents(amount: float) -> str:
    if not amount:
        return "$0"
    return f"${amount:,.2f}" if amount >= 0.005 else "<$0.01"


def file_safe(text: str) -> str:
    return re.sub(r"[^\w.-]+", "-", text, flags=re.ASCII).strip(".-")[:80] or "session"
