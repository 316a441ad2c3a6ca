"""Finds values that a script types into a form or an `expect` prompt, or substitutes for a placeholder with `sed`."""

from collections.abc import Iterator

from pi_lsp.base.patterns import lazy_regex
from pi_lsp.masking.rules.cues import find_all
from pi_lsp.masking.rules.loose_words import reads_as_a_credential
from pi_lsp.masking.rules.names import label_strength
from pi_lsp.masking.rules.span import NAMED_SECRET, CredentialSpan

_TYPING_CALLS = (".fill(", ".type(", ".send_keys(", ".sendKeys(", ".sendline(", ".setValue(", 'send "', 'send -- "')
_LABEL_REACH = 80

_TYPED = lazy_regex(r"""[^"'\n]{5,11}["']([^\s"'\\]+)(?:\\[rn])?["']""")
_LAST_LABEL = lazy_regex(r"""([^"'\n]{2,60})["'][^"']{0,20}\Z""")
_SUBSTITUTION = lazy_regex(
    r"""["' ]s(?P<sign>[/|#])(?P<label>[\w<>{}$-]{5,60})(?P=sign)(?P<value>\S+?)(?P=sign)g?["' ]"""
)


def find(text: str) -> Iterator[CredentialSpan]:
    for start, _ in find_all(text, _TYPING_CALLS):
        typed = _TYPED.match(text, start)
        label = _LAST_LABEL.search(text, max(0, start - _LABEL_REACH), start) if typed else None
        if typed and label and _is_credential_for(label[1], typed[1]):
            yield CredentialSpan(*typed.span(1), NAMED_SECRET)
    for change in _SUBSTITUTION.finditer(text) if "sed -" in text or "sed '" in text or 'sed "' in text else ():
        if _is_credential_for(change["label"], change["value"]):
            yield CredentialSpan(*change.span("value"), NAMED_SECRET)


def _is_credential_for(label: str, value: str) -> bool:
    strength = label_strength(label)
    return bool(strength) and reads_as_a_credential(value, strength)
