"""Finds values in the reply to a request for a credential: a command's output, a file, or a user's answer."""

from collections.abc import Iterator

from pi_lsp.base.patterns import lazy_regex
from pi_lsp.masking.rules import values
from pi_lsp.masking.rules.loose_words import reads_as_a_credential
from pi_lsp.masking.rules.named_values import ValueContext, is_a_credential, is_code
from pi_lsp.masking.rules.names import NameStrength, names_something_else
from pi_lsp.masking.rules.span import NAMED_SECRET, CredentialSpan

_FEW_LINES = 3
_LONGEST_LABEL = 40

_LINE = lazy_regex(r"(?m)^(?: *\d+[\t→])?[ \t]*([^\r\n]*[^\s])")  # skips a line number
_WORD = lazy_regex(r"""(?<![\w\\])\\?(["'`])(?P<quoted>[^\s"'`\\]+)\\?\1|\\[nrt]|(?P<bare>[^\s"'`|,;\\]+)""")
_ASSIGNED = lazy_regex(r"[A-Za-z_][\w.-]*[=:](?=[^=])")
_LABEL = lazy_regex(r"""([\w.-]+)\\?["']?(?: is)?[\s:=|]*\\?["']?\Z""")
_LIST_OF_NAMES = lazy_regex(r"(?:NAMESPACE +)?NAME(?: +(?!VALUE|SECRET)[A-Z]+)+ *\r?\n")
_LEAD_IN = lazy_regex(r"""(?i)(?:^|[,:/=-]|\b(?:it'?s|(?:it|one|mine) is|is it|try|use|here|ok|sure|and))[\s"'`]*\Z""")
"""This matches the words that introduce the value in a user's answer."""
_VALUE_LABELS = ("value", "data", "plaintext", "result", "payload", "output", "stdout")
_STATUS_WORDS = frozenset({"done", "found", "present", "exists", "error", "success", "failed", "denied", "created"})


def find(text: str, strength: NameStrength, request: str) -> Iterator[CredentialSpan]:
    """`request` is the command or path, or empty for a question. `strength` rates how clearly it names a credential."""
    if _LIST_OF_NAMES.match(text):  # `tables.py` handles any column whose heading names a credential
        return
    lines = list(_LINE.finditer(text))
    is_only_values = len(lines) <= _FEW_LINES and all(" " not in line[1] for line in lines)
    for line in lines:
        is_bracketed = line[1].startswith("[") and line[1].endswith("]")
        content = line[1][1:-1] if is_bracketed else line[1].strip("\"'`")
        if not _is_one_value(content):
            capped = min(strength, NameStrength.PARTIAL)
            spans = _among_other_words(text, *line.span(1), capped, allow_ids=len(lines) == 1)
            if request:
                yield from (span for span in spans if text[span.start : span.end] not in request)
            else:
                yield from (span for span in spans if _LEAD_IN.search(text[line.start(1) : span.start]))
            continue
        may_be_plain = request and is_only_values and (len(lines) == 1 or "_" not in content)
        if reads_as_a_credential(content, strength) or (may_be_plain and _is_a_plain_value(content, strength, request)):
            start = text.index(content, line.start(1))
            yield CredentialSpan(start, start + len(content), NAMED_SECRET)


def _is_one_value(line: str) -> bool:
    if " " in line or '"' in line or "\t" in line or line.count("|") > 1 or line.endswith(","):
        return False
    assigned = _ASSIGNED.match(line)
    return not assigned or not values.is_only_words(assigned[0][:-1].replace("_", " "))


def _is_a_plain_value(word: str, strength: NameStrength, request: str) -> bool:
    """Judge a word that is the whole output, and so need not look like a credential."""
    if word.lower() in _STATUS_WORDS or word in request or (word.isdigit() and len(word) < values.SHORTEST_DISTINCTIVE):
        return False
    raised = NameStrength.SURE if strength >= NameStrength.PARTIAL else strength
    return not is_code(word) and is_a_credential(word, raised, ValueContext.LITERAL)


def _among_other_words(
    text: str, start: int, end: int, strength: NameStrength, *, allow_ids: bool
) -> Iterator[CredentialSpan]:
    """A key can look like a hash or a UUID. In a longer text it usually is just that, so `allow_ids` is False."""
    for match in _WORD.finditer(text, start, end):
        word_start, word_end = match.span(match.lastgroup or 0)
        if match["bare"]:
            assigned = _ASSIGNED.match(text, word_start, word_end)
            word_start = assigned.end() if assigned else word_start
            word_end = word_start + len(text[word_start:word_end].rstrip(".:)]}"))
        word = text[word_start:word_end]
        if len(word) < values.SHORTEST_DISTINCTIVE or text.startswith((":", '":'), word_end):
            continue
        labelled = _LABEL.search(text, max(start, word_start - _LONGEST_LABEL), word_start)
        label = labelled[1] if labelled else ""
        if label.lower().endswith(_VALUE_LABELS):
            is_credential = reads_as_a_credential(word, strength) or _is_a_plain_value(word, strength, "")
        else:
            is_another_thing = names_something_else(label) or is_code(word) or (values.is_an_id(word) and not allow_ids)
            is_credential = not is_another_thing and reads_as_a_credential(word, strength)
        if is_credential:
            yield CredentialSpan(word_start, word_end, NAMED_SECRET)
