"""Finds values that a pipe, a redirection or an argument passes to a command that names a credential."""

from collections.abc import Iterable, Iterator, Sequence
from typing import TYPE_CHECKING

from pi_lsp.base.patterns import lazy_regex
from pi_lsp.masking.rules import outputs, tables, values
from pi_lsp.masking.rules.cues import line_end, lines_with, lowercase
from pi_lsp.masking.rules.loose_words import reads_as_a_credential
from pi_lsp.masking.rules.named_values import ValueContext, is_a_credential
from pi_lsp.masking.rules.names import NOUNS, NameStrength, names_something_else
from pi_lsp.masking.rules.requests import path_strength, program_strength
from pi_lsp.masking.rules.span import NAMED_SECRET, CredentialSpan

if TYPE_CHECKING:
    from pi_lsp.activity.shell.commands import Command

_LONGEST_COMMAND = 4000
_CUES = (*NOUNS, "vault ", "ssm put")
_STORE_VERBS = (
    *("set", "put", "add", "create", "update", "store", "write", "insert", "change", "reset"),
    *("login", "passwd", "encrypt"),
)
_VALUE_FLAGS = ("--value", "--body", "--secret-string", "--data", "--string-value", "--from-literal", "-w", "value")
_LINE_CONTINUATIONS = ("\\\n", "|\n")
_FILTER_PROGRAMS = frozenset({"grep", "egrep", "rg", "sed", "awk", "jq", "cut", "tr", "head", "tail", "sort", "xargs"})

_COMMAND_START = lazy_regex(
    r"(?:^[ \t]*(?:\d+[\t→]\s*|[-+]\s*)?(?:run: |RUN )?|[`$] ?|\] )(?=[a-z][\w.-]* )|\b(?=(?:echo|printf) )"
)
_STORING_COMMAND = lazy_regex(rf" (?:[a-z]+[-:_])?(?:{'|'.join(_STORE_VERBS)})(?:[-_][a-z_-]+)? ")
_HERE_STRING = lazy_regex(r"""<<< ?(?:\$?'([^']+)'|"([^"]+)"|([^\s'"]+))""")
_HERE_DOCUMENT = lazy_regex(r"""(?<!<)<<-? ?['"]?(\w+)""")
_ASSIGNMENT = lazy_regex(r"[\w.-]+=(?=[^=])")


def find(text: str) -> Iterator[CredentialSpan]:
    scanned_to = 0
    for start, end in lines_with(lowercase(text), _CUES):
        if start < scanned_to:
            continue
        start, end = _with_continued_lines(text, start, end)
        line = text[start:end]
        scanned_to = end
        if len(line) > _LONGEST_COMMAND or not _may_feed_a_value(line) or not (prefix := _COMMAND_START.search(line)):
            continue
        from pi_lsp.activity.shell.following import commands_as_typed  # few lines get this far

        command = line[prefix.end() :]
        programs = commands_as_typed(command.partition("`")[0] if prefix[0].startswith("`") else command)
        for value in _input_values(programs, line):
            if (position := line.rfind(value)) >= 0:
                yield CredentialSpan(start + position, start + position + len(value), NAMED_SECRET)
        if "<<" in line and (marker := _HERE_DOCUMENT.search(line)) and (strength := _receiver_strength(programs)):
            body = text[end : end + _LONGEST_COMMAND].partition(f"\n{marker[1]}")[0]
            scanned_to += len(body)
            yield from (span.shifted(end) for span in _in_a_here_document(body, programs, strength))


def find_in_here_documents(text: str) -> Iterator[CredentialSpan]:
    """Run `find` only if the text has a here-document, the one input that can be far below its command."""
    return find(text) if "<<" in text else iter(())


def _with_continued_lines(text: str, start: int, end: int) -> tuple[int, int]:
    is_table_row = text.startswith("|", start)
    while end - start < _LONGEST_COMMAND and not is_table_row and text.endswith(_LINE_CONTINUATIONS, 0, start):
        start = text.rfind("\n", 0, start - 1) + 1
    while end - start < _LONGEST_COMMAND and text.startswith("\\\n", end - 1):
        end = line_end(text, end + 1)
    return start, end


def _may_feed_a_value(line: str) -> bool:
    if "<<" in line or (("echo " in line or "printf " in line) and ("|" in line or ">" in line)):
        return True
    is_code_or_prose = line.rstrip().endswith(("{", ")", ",", ".", ":"))
    return not is_code_or_prose and bool(_STORING_COMMAND.search(line))


def _input_values(programs: Sequence["Command"], line: str) -> Iterator[str]:
    for position, program in enumerate(programs):
        if program.name in ("echo", "printf"):
            yield from _in_printed_tables(program)
            receivers = _piped_into(programs, position)
            if strength := max(_receiver_strength(receivers), path_strength(program.output_file)):
                printed = (part for word in program.operands for part in word.split("\\n"))
                yield from _credentials_among(printed, receivers, strength)
        elif strength := _receiver_strength([program]):
            if "<<<" in line and (here_string := _HERE_STRING.search(line)):
                yield from _credentials_among(here_string[here_string.lastindex or 0].split("\\n"), [program], strength)
            if _has_store_verb(program):
                yield from _stored_by(program, strength)


def _in_printed_tables(program: "Command") -> Iterator[str]:
    for table in (word.replace("\\n", "\n") for word in program.operands if "\\n" in word):
        yield from (table[start:end] for start, end, _ in tables.find(table))


def _piped_into(programs: Sequence["Command"], position: int) -> Sequence["Command"]:
    end = position
    while end + 1 < len(programs) and programs[end].after == "|":
        end += 1
    return programs[position + 1 : end + 1]


def _receiver_strength(programs: Sequence["Command"]) -> NameStrength:
    named = [program_strength(program) for program in programs if program.name not in _FILTER_PROGRAMS]
    return max([*named, *(path_strength(program.output_file) for program in programs)], default=NameStrength.NONE)


def _credentials_among(lines: Iterable[str], receivers: Sequence["Command"], strength: NameStrength) -> Iterator[str]:
    """Yield the credentials among the lines. A line is the receiver's whole input, so it need not look like one."""
    for line in lines:
        value = line.partition(":")[2] if any("chpasswd" in program.words for program in receivers) else line
        assignment = _ASSIGNMENT.match(value)
        if assignment and values.is_only_words(assignment[0][:-1]):
            value = value[assignment.end() :]
            if not names_something_else(assignment[0]) and reads_as_a_credential(value, strength):
                yield value
        elif reads_as_a_credential(value, strength) or _is_literal_value(value):
            yield value


def _is_literal_value(word: str) -> bool:
    """Return True for a literal value, as opposed to a variable or a placeholder."""
    return " " not in word and is_a_credential(word, NameStrength.SURE, ValueContext.LITERAL)


def _has_store_verb(program: "Command") -> bool:
    verbs = (part for word in program.words[:4] for part in values.words_of(word))
    return any(verb in _STORE_VERBS for verb in verbs)


def _stored_by(program: "Command", strength: NameStrength) -> Iterator[str]:
    """Yield the X of `aws ssm put-parameter --name /db/password --value X` or `vault kv put secret/db url=X`."""
    for flag, word in zip(program.words, program.words[1:], strict=False):
        label = flag if flag.startswith("-") and "=" not in flag else ""
        while (assignment := _ASSIGNMENT.match(word)) and values.is_only_words(assignment[0].strip("-=")):
            label = assignment[0][:-1]
            word = word[assignment.end() :]
        is_the_name = path_strength(word) and not values.looks_random(word)
        if " " in word or word.startswith("-") or is_the_name or names_something_else(label):
            continue
        is_given_as_the_value = label in _VALUE_FLAGS and _is_literal_value(word)
        word_strength = strength if label else min(strength, NameStrength.PARTIAL)
        if is_given_as_the_value or reads_as_a_credential(word, word_strength):
            yield word


def _in_a_here_document(body: str, programs: Sequence["Command"], strength: NameStrength) -> Iterator[CredentialSpan]:
    if not any("chpasswd" in program.words for program in programs):
        yield from outputs.find(body, strength, programs[0].text)
        return
    for value in _credentials_among(body.split("\n"), programs, strength):
        start = body.rindex(value)
        yield CredentialSpan(start, start + len(value), NAMED_SECRET)
