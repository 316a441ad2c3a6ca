"""Runs every rule over one text."""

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
from pi_lsp.masking.rules.cues import find_all, line_end
from pi_lsp.masking.rules.span import CredentialSpan

_SHORTEST_TEXT = 7
_FIELD_NAME_CUE = lazy_regex(f"{names.CUE_SOURCE}|cookie")

# If two rules find the same span, the earlier rule decides its kind.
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
"""For these rules, a value can be many lines away from what names it."""
_REACH = 200
_SNIPPET_MARGIN = 40


def credentials_in(text: str) -> list[CredentialSpan]:
    """Return the spans that any rule finds. They may overlap."""
    if len(text) < _SHORTEST_TEXT:
        return []
    return [span for rule in _RULES for span in rule(text)]


def credentials_near(text: str, words: Iterable[str], seen: set[str]) -> list[CredentialSpan]:
    """Find at least the credentials that contain or are named by one of the words. This is far faster on long text.

    `seen` holds the snippets already examined in any text, because a session repeats the same lines many times.
    """
    windows: list[tuple[int, int]] = []
    for position, word in find_all(text, words):
        snippet = text[max(0, position - _SNIPPET_MARGIN) : position + len(word) + _SNIPPET_MARGIN]
        if snippet not in seen:
            seen.add(snippet)
            start, end = _start_before(text, position), _end_after(text, position + len(word))
            if windows and start <= windows[-1][1]:
                start = windows.pop()[0]
            windows.append((start, end))
    found = [span.shifted(start) for start, end in windows for span in credentials_in(text[start:end])]
    if windows and windows != [(0, len(text))]:
        found += [span for rule in _FAR_REACHING_RULES for span in rule(text)]
    return found


def _start_before(text: str, position: int) -> int:
    """Return the start of a line if one is near, or else the start of a word."""
    start = max(0, position - _REACH)
    earliest = max(0, start - _REACH)
    line_start = text.rfind("\n", earliest, start) + 1
    return line_start if line_start or earliest == 0 else text.rfind(" ", 0, start) + 1


def _end_after(text: str, position: int) -> int:
    """Stop at the end of the line at the latest, because a name that follows its value is on the same line."""
    end, gap = line_end(text, position), text.find(" ", position + _REACH)
    return end if gap < 0 else min(end, gap)


def credentials_in_runs(runs: list[str]) -> list[CredentialSpan]:
    """Find credentials in the joined runs of coloured text. A colour code can be inside a key or its only delimiter."""
    found = credentials_in("".join(runs))
    if len(runs) > 1:
        found += _find_in_spaced_runs(runs, {span.start for span in found})
    return found


def credentials_in_field(name: str, value: str) -> list[CredentialSpan]:
    """Find the credentials that the field's name identifies."""
    if not _FIELD_NAME_CUE.search(name.lower()) or "\n" in value:
        return []
    quote = "'" if '"' in value else '"'
    prefix = f"{name}={quote}"
    found = credentials_in(f"{prefix}{value}{quote}")
    return [span.shifted(-len(prefix)) for span in found if span.start >= len(prefix)]


def _find_in_spaced_runs(runs: list[str], known_starts: set[int]) -> Iterator[CredentialSpan]:
    """Search with a space between the runs, and return offsets into the text without those spaces."""
    spaces = [end - 1 for end in accumulate(len(run) + 1 for run in runs)]
    for start, end, kind in credentials_in(" ".join(runs)):
        found = CredentialSpan(start - bisect_left(spaces, start), end - bisect_left(spaces, end), kind)
        if found.start not in known_starts:
            yield found
