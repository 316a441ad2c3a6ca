"""Values in what was copied from a terminal: the lines under a command that names a credential."""

from collections.abc import Iterator

from pi_lsp.base.patterns import lazy_regex
from pi_lsp.masking.rules import outputs
from pi_lsp.masking.rules.cues import line_end, places
from pi_lsp.masking.rules.requests import sign_of_command
from pi_lsp.masking.rules.span import CredentialSpan

_PROMPT_ENDS = ("$ ", "% ", "❯ ", "➜ ", ">>> ", "PS ", ":~# ", ":/# ")
_LONGEST_PROMPT = 120
_LONGEST_OUTPUT = 4000

_SHELL_PROMPT = r"""(?:\(\S+\) )?(?:[^\s"'`]{1,80}(?: [\w~/.-]{1,40}\]?)? ?)?[$%#❯]"""
_COMMAND = lazy_regex(rf"[ \t]*(?:{_SHELL_PROMPT}|➜ +\S+|>>>|PS [^>\n]*>) +(\S.*)")
_END_OF_OUTPUT = lazy_regex(r"\n[ \t]*(?:\r?\n|```|(?:\S{1,80} ){0,2}\S{0,80}?(?:[$%❯➜]|>>>) )|\Z")


def find(text: str) -> Iterator[CredentialSpan]:
    done = 0
    for position, _ in places(text, _PROMPT_ENDS):
        start = text.rfind("\n", max(0, position - _LONGEST_PROMPT), position) + 1
        if position < done or position - start > _LONGEST_PROMPT:
            continue
        done = end = line_end(text, position)
        command = _COMMAND.match(text[start:end][:_LONGEST_OUTPUT])
        if command and (sign := sign_of_command(command[1])):
            below = text[end : end + _LONGEST_OUTPUT]
            output = _END_OF_OUTPUT.split(below, 1)[0]
            done += len(output)
            yield from (one.moved(end) for one in outputs.find(output, sign, command[1]))
