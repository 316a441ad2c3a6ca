"""Every rule, run over one text."""

from bisect import bisect_left
from collections.abc import Iterator
from itertools import accumulate

from pi_lsp.core.patterns import lazy_regex
from pi_lsp.masking.rules import commands, files, names, private_keys, settings, tokens, web
from pi_lsp.masking.rules.found import Found

_SHORTEST_TEXT = 7
_TELLING_FIELD = lazy_regex(f"{names.CUE_SOURCE}|cookie")

# Of two rules that find the same stretch, the earlier names its kind.
_RULES = (
    private_keys.find,
    tokens.find,
    web.find_in_urls,
    web.find_in_headers,
    commands.find,
    files.find,
    settings.find,
)


def credentials_in(text: str) -> list[Found]:
    """They may overlap."""
    if len(text) < _SHORTEST_TEXT:
        return []
    return [found for rule in _RULES for found in rule(text)]


def credentials_in_runs(runs: list[str]) -> list[Found]:
    """In the joined runs of coloured text. A colour code can stand within a key, or alone part it from a word."""
    found = credentials_in("".join(runs))
    if len(runs) > 1:
        found += _set_apart(runs, {one.start for one in found})
    return found


def credentials_in_field(name: str, value: str) -> list[Found]:
    """Those that the field's name gives away."""
    if not _TELLING_FIELD.search(name.lower()) or "\n" in value:
        return []
    quote = "'" if '"' in value else '"'
    start = f"{name}={quote}"
    found = credentials_in(f"{start}{value}{quote}")
    return [Found(one.start - len(start), one.end - len(start), one.kind) for one in found if one.start >= len(start)]


def _set_apart(runs: list[str], taken: set[int]) -> Iterator[Found]:
    """Sought with a space between the runs, and placed as if without."""
    spaces = [end - 1 for end in accumulate(len(run) + 1 for run in runs)]
    for start, end, kind in credentials_in(" ".join(runs)):
        found = Found(start - bisect_left(spaces, start), end - bisect_left(spaces, end), kind)
        if found.start not in taken:
            yield found
