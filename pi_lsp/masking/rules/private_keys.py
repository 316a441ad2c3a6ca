"""Finds private keys: whole, truncated at either end, or in base64. A BEGIN or END marker alone is not a key."""

import base64
from collections.abc import Iterator
from itertools import zip_longest

from pi_lsp.base.patterns import lazy_regex
from pi_lsp.masking.rules.span import PRIVATE_KEY, CredentialSpan
from pi_lsp.masking.rules.values import looks_random

KEY_LINE = lazy_regex(r"[A-Za-z0-9+/=]{20,}")

_LONGEST_KEY = 20_000
_MARKER = lazy_regex(r"(?:-{4,5} ?)?(?:(?P<begins>BEGIN)|END) [A-Z0-9 ]{0,30}PRIVATE KEY(?: BLOCK)?(?: ?-{4,5})?")
_SHORT_LINE = lazy_regex(r"[A-Za-z0-9+/=]{8,}")
# The lines of a key can be separated by newlines (escaped or not), quotes, line numbers and diff markers.
_BETWEEN = r"(?>[^A-Za-z]|(?<=\\)[nr]|[nr](?=\\))"
_NEXT_LINE = lazy_regex(_BETWEEN + r"{0,40}?[A-Za-z0-9+/=]{20,}")
_LAST_LINE_BACKWARDS = lazy_regex("(?>" + _BETWEEN + r"{0,40})[A-Za-z0-9+/=]{0,19}(?![A-Za-z0-9+/=])")
_LAST_LINE = lazy_regex(r"(?:\s{1,40}|\\n)[A-Za-z0-9+/=]{1,19}(?=\s{0,2}\Z|\r?\n)")
_HEADERS = lazy_regex(r"(?:\s{1,40}(?:Proc-Type|DEK-Info|Version|Comment): [^\n]{0,100}){0,4}")
_PUTTY = lazy_regex(r"Private-Lines: \d+")
_ENCODED = lazy_regex(r"LS0tLS1CRUdJTi[A-Za-z0-9+/]{34,}=*")  # starts with -----BEGIN


def find(text: str) -> Iterator[CredentialSpan]:
    if "PRIVATE KEY" in text:
        yield from _between_markers(text)
    for putty in _PUTTY.finditer(text) if "Private-Lines" in text else ():
        if (end := _end_of_lines(text, putty.end())) > putty.end():
            yield CredentialSpan(putty.start(), end, PRIVATE_KEY)
    for encoded in _ENCODED.finditer(text) if "LS0tLS1" in text else ():
        if b"PRIVATE" in base64.b64decode(encoded[0][:48]):
            yield CredentialSpan(*encoded.span(), PRIVATE_KEY)


def _between_markers(text: str) -> Iterator[CredentialSpan]:
    markers = list(_MARKER.finditer(text))
    scanned_to = 0
    for marker, following in zip_longest(markers, markers[1:]):
        if marker.start() < scanned_to:
            continue
        start, end = marker.span()
        if not marker["begins"]:
            start -= _end_of_lines_backwards(text[scanned_to:start][::-1])
        elif following and not following["begins"] and _holds_a_key(text[end : following.start()]):
            end = following.end()
        else:
            headers = _HEADERS.match(text, end)
            end = _end_of_lines(text, headers.end() if headers else end)
        if (start, end) != marker.span():
            yield CredentialSpan(start, end, PRIVATE_KEY)
        scanned_to = end


def _holds_a_key(body: str) -> bool:
    random_chars = sum(len(line) for line in _SHORT_LINE.findall(body[:_LONGEST_KEY]) if looks_random(line))
    is_one_word = len(body.split()) == 1 and bool(_SHORT_LINE.search(body)) and "{" not in body
    return is_one_word or 4 * random_chars > len(body)


def _end_of_lines(text: str, start: int) -> int:
    end = start
    while line := _NEXT_LINE.match(text, end):
        end = line.end()
    last = _LAST_LINE.match(text, end) if end > start else None
    return last.end() if last else end


def _end_of_lines_backwards(reversed_text: str) -> int:
    """Return the length of the key lines that start the reversed text. A key's last line may be short."""
    last = _LAST_LINE_BACKWARDS.match(reversed_text)
    start = last.end() if last else 0
    end = _end_of_lines(reversed_text, start)
    return end if end > start else 0
