"""Values in a text that was asked for as a credential: a command's output, a file, or the answer to a question."""

from collections.abc import Iterator

from pi_lsp.base.patterns import lazy_regex
from pi_lsp.masking.rules import values
from pi_lsp.masking.rules.loose_words import reads_as_a_credential
from pi_lsp.masking.rules.named_values import ValuePosition, is_a_credential, is_code
from pi_lsp.masking.rules.names import NameStrength, names_something_else
from pi_lsp.masking.rules.span import NAMED_SECRET, CredentialSpan

_FEW_LINES = 3
_LONGEST_LABEL = 40

_LINE = lazy_regex(r"(?m)^(?: *\d+[\t→])?[ \t]*([^\r\n]*[^\s])")  # a listing numbers its lines
_WORD = lazy_regex(r"""(?<![\w\\])\\?(["'`])(?P<quoted>[^\s"'`\\]+)\\?\1|\\[nrt]|(?P<bare>[^\s"'`|,;\\]+)""")
_ASSIGNED = lazy_regex(r"[A-Za-z_][\w.-]*[=:](?=[^=])")
_LABEL = lazy_regex(r"""([\w.-]+)\\?["']?(?: is)?[\s:=|]*\\?["']?\Z""")
_LIST_OF_NAMES = lazy_regex(r"(?:NAMESPACE +)?NAME(?: +(?!VALUE|SECRET)[A-Z]+)+ *\r?\n")
_OFFERS = lazy_regex(r"""(?i)(?:^|[,:/=-]|\b(?:it'?s|(?:it|one|mine) is|is it|try|use|here|ok|sure|and))[\s"'`]*\Z""")
"""What stands before the value in the answer to a question."""
_HOLDS_THE_VALUE = ("value", "data", "plaintext", "result", "payload", "output", "stdout")
_STATUS_WORDS = frozenset({"done", "found", "present", "exists", "error", "success", "failed", "denied", "created"})


def find(text: str, sign: NameStrength, asked: str) -> Iterator[CredentialSpan]:
    """`asked` is the command or the path, and `sign` how surely it names a credential. For a question it is empty."""
    if _LIST_OF_NAMES.match(text):  # the rule for tables takes any column whose heading tells
        return
    lines = list(_LINE.finditer(text))
    is_only_values = len(lines) <= _FEW_LINES and all(" " not in line[1] for line in lines)
    for line in lines:
        alone = line[1][1:-1] if line[1][0] + line[1][-1] == "[]" else line[1].strip("\"'`")
        if not _is_one_value(alone):
            others = _among_other_words(text, *line.span(1), min(sign, NameStrength.PARTIAL), takes_ids=len(lines) == 1)
            if asked:
                yield from (one for one in others if text[one.start : one.end] not in asked)
            else:
                yield from (one for one in others if _OFFERS.search(text[line.start(1) : one.start]))
            continue
        may_be_plain = asked and is_only_values and (len(lines) == 1 or "_" not in alone)
        if reads_as_a_credential(alone, sign) or (may_be_plain and _is_a_plain_value(alone, sign, asked)):
            start = text.index(alone, line.start(1))
            yield CredentialSpan(start, start + len(alone), NAMED_SECRET)


def _is_one_value(line: str) -> bool:
    if " " in line or '"' in line or "\t" in line or line.count("|") > 1 or line.endswith(","):
        return False
    assigned = _ASSIGNED.match(line)
    return not assigned or not values.is_only_words(assigned[0][:-1].replace("_", " "))


def _is_a_plain_value(word: str, sign: NameStrength, asked: str) -> bool:
    """Nothing else was printed, so it need not look like a credential."""
    if word.lower() in _STATUS_WORDS or word in asked or (word.isdigit() and len(word) < values.SHORTEST_DISTINCTIVE):
        return False
    return not is_code(word) and is_a_credential(
        word, NameStrength.SURE if sign >= NameStrength.PARTIAL else sign, ValuePosition.LITERAL
    )


def _among_other_words(
    text: str, start: int, end: int, sign: NameStrength, *, takes_ids: bool
) -> Iterator[CredentialSpan]:
    """A key can look like a hash or a UUID. But in a longer text, those are what they look like."""
    for match in _WORD.finditer(text, start, end):
        first, last = match.span(match.lastgroup or 0)
        if match["bare"]:
            assigned = _ASSIGNED.match(text, first, last)
            first = assigned.end() if assigned else first
            last = first + len(text[first:last].rstrip(".:)]}"))
        word = text[first:last]
        if len(word) < values.SHORTEST_DISTINCTIVE or text.startswith((":", '":'), last):
            continue
        labelled = _LABEL.search(text, max(start, first - _LONGEST_LABEL), first)
        label = labelled[1] if labelled else ""
        if label.lower().endswith(_HOLDS_THE_VALUE):
            is_one = reads_as_a_credential(word, sign) or _is_a_plain_value(word, sign, "")
        else:
            is_another_thing = names_something_else(label) or is_code(word) or (values.is_an_id(word) and not takes_ids)
            is_one = not is_another_thing and reads_as_a_credential(word, sign)
        if is_one:
            yield CredentialSpan(first, last, NAMED_SECRET)
