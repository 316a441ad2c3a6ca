"""Finds values in text copied from a terminal, in the lines below a command that names a credential."""

from collections.abc import Iterator

from pi_lsp.base.patterns import lazy_regex
from pi_lsp.masking.rules import outputs
from pi_lsp.masking.rules.cues import find_all, line_end
from pi_lsp.masking.rules.requests import command_strength
from pi_lsp.masking.rules.span import CredentialSpan

_PROMPT_ENDS = ("$ ", "% ", "❯ ", "➜ ", ">>> ", "PS ", ":~# ", ":/# ")
_LONGEST_PROMPT = 120
_LONGEST_OUTPUT = 4000

_SHELL_PROMPT = r"""(?:\(\S+\) )?(?:[^\s"'`]{1,80}(?: [\w~/.-]{1,40}\]?)? ?)?[$%#❯]"""
_COMMAND = lazy_regex(rf"[ \t]*(?:{_SHELL_PROMPT}|➜ +\S+|>>>|PS [^>\n]*>) +(\S.*)")
_END_OF_OUTPUT = lazy_regex(r"\n[ \t]*(?:\r?\n|```|(?:\S{1,80} ){0,2}\S{0,80}?(?:[$%❯➜]|>>>) )|\Z")


def find(text: str) -> Iterator[CredentialSpan]:
    scanned_to = 0
    for position, _ in find_all(text, _PROMPT_ENDS):
        start = text.rfind("\n", max(0, position - _LONGEST_PROMPT), position) + 1
        if position < scanned_to or position - start > _LONGEST_PROMPT:
            continue
        scanned_to = end = line_end(text, position)
        command = _COMMAND.match(text[start:end][:_LONGEST_OUTPUT])
        if command and (strength := command_strength(command[1])):
            below = text[end : end + _LONGEST_OUTPUT]
            output = _END_OF_OUTPUT.split(below, 1)[0]
            scanned_to += len(output)
            yield from (span.shifted(end) for span in outputs.find(output, strength, command[1]))
