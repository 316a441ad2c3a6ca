"""Every rule, run over one text."""

from bisect import bisect_left
from collections.abc import Iterable, Iterator
from itertools import accumulate

from pi_lsp.base.patterns import lazy_regex
from pi_lsp.masking.rules import (
    commands,
    files,
    inputs,
    names,
    private_keys,
    prose,
    settings,
    tables,
    terminals,
    tokens,
    typed,
    web,
)
from pi_lsp.masking.rules.cues import line_end, places
from pi_lsp.masking.rules.span import CredentialSpan

_SHORTEST_TEXT = 7
_TELLING_FIELD = lazy_regex(f"{names.CUE_SOURCE}|cookie")

# Of two rules that find the same stretch, the earlier names its kind.
_RULES = (
    private_keys.find,
    tokens.find,
    tokens.find_aws_secrets,
    web.find_in_urls,
    web.find_in_headers,
    commands.find,
    files.find,
    settings.find,
    prose.find,
    inputs.find,
    tables.find,
    terminals.find,
    typed.find,
)
_FAR_REACHING_RULES = (
    private_keys.find,
    tokens.find_aws_secrets,
    files.find,
    tables.find,
    inputs.find_in_here_documents,
)
"""What names their values can stand many lines away."""
_REACH = 200
_ALIKE_CHARS = 40


def credentials_in(text: str) -> list[CredentialSpan]:
    """They may overlap."""
    if len(text) < _SHORTEST_TEXT:
        return []
    return [found for rule in _RULES for found in rule(text)]


def credentials_near(text: str, words: Iterable[str], seen: set[str]) -> list[CredentialSpan]:
    """At least those that hold one of the words, or that one names. In a long text that takes far less time.

    `seen` has the places that were examined before, in any text: a session shows the same lines again and again.
    """
    stretches: list[tuple[int, int]] = []
    for position, word in places(text, words):
        place = text[max(0, position - _ALIKE_CHARS) : position + len(word) + _ALIKE_CHARS]
        if place not in seen:
            seen.add(place)
            start, end = _start_before(text, position), _end_after(text, position + len(word))
            if stretches and start <= stretches[-1][1]:
                start = stretches.pop()[0]
            stretches.append((start, end))
    found = [one.moved(start) for start, end in stretches for one in credentials_in(text[start:end])]
    if stretches and stretches != [(0, len(text))]:
        found += [one for rule in _FAR_REACHING_RULES for one in rule(text)]
    return found


def _start_before(text: str, position: int) -> int:
    """A line's start if one is near, and else a word's."""
    start = max(0, position - _REACH)
    earliest = max(0, start - _REACH)
    return text.rfind("\n", earliest, start) + 1 or (earliest and text.rfind(" ", 0, start) + 1)


def _end_after(text: str, position: int) -> int:
    """A name that follows its value does so on the same line."""
    end, gap = line_end(text, position), text.find(" ", position + _REACH)
    return end if gap < 0 else min(end, gap)


def credentials_in_runs(runs: list[str]) -> list[CredentialSpan]:
    """In the joined runs of coloured text. A colour code can stand within a key, or alone part it from a word."""
    found = credentials_in("".join(runs))
    if len(runs) > 1:
        found += _set_apart(runs, {one.start for one in found})
    return found


def credentials_in_field(name: str, value: str) -> list[CredentialSpan]:
    """Those that the field's name gives away."""
    if not _TELLING_FIELD.search(name.lower()) or "\n" in value:
        return []
    quote = "'" if '"' in value else '"'
    start = f"{name}={quote}"
    found = credentials_in(f"{start}{value}{quote}")
    return [one.moved(-len(start)) for one in found if one.start >= len(start)]


def _set_apart(runs: list[str], taken: set[int]) -> Iterator[CredentialSpan]:
    """Sought with a space between the runs, and placed as if without."""
    spaces = [end - 1 for end in accumulate(len(run) + 1 for run in runs)]
    for start, end, kind in credentials_in(" ".join(runs)):
        found = CredentialSpan(start - bisect_left(spaces, start), end - bisect_left(spaces, end), kind)
        if found.start not in taken:
            yield found
