"""Which texts of a conversation were asked for as a credential: by a command, a path or a question."""

from collections import deque
from collections.abc import Iterator
from typing import NamedTuple

from pi_lsp.base.values import as_text, leaves
from pi_lsp.masking.rules.names import NameStrength, sign_of_any_word
from pi_lsp.masking.rules.prose import asks_for_a_credential
from pi_lsp.masking.rules.requests import sign_of_call, sign_of_command, sign_of_path
from pi_lsp.masking.rules.values import is_a_placeholder
from pi_lsp.session.entry import Kind
from pi_lsp.session.message import Call, Effect, Message, ShellRun, Text

_LONGEST_BARE_ANSWER = 200
_LONGEST_PLACEHOLDER = 40


class RequestedText(NamedTuple):
    text: str
    sign: NameStrength
    request: str
    """The command or the path. Empty for a question."""


class Conversation:
    """It is given messages in their order, and needs no more than each call before its result."""

    def __init__(self) -> None:
        self._calls: dict[str, Call] = {}
        self._last_said: deque[str] = deque(maxlen=2)
        """The reply that a prompt follows, and the prompt before that, which it may correct."""
        self._last_output = ""
        """It may end with a program's prompt, which the next call answers."""

    def requested_in(self, message: Message) -> list[RequestedText]:
        self._calls |= {call.id: call for call in message.calls}
        found = [one for one in self._candidates(message) if one.sign and one.text]
        if message.kind in (Kind.USER, Kind.ASSISTANT):
            self._last_said.append(message.stored_text)
        elif message.kind is Kind.RESULT:
            self._last_output = message.stored_text
        return found

    def _candidates(self, message: Message) -> Iterator[RequestedText]:
        texts = [part.text for part in message.all(Text)]
        calls = [*message.calls, *message.result.nested]
        for edit in (*message.result.edits, *(edit for call in calls for edit in call.edits)):
            sign = sign_of_path(edit.path)
            versions = (edit.original or "", *(text for replacement in edit.replacements for text in replacement))
            yield from (RequestedText(text, sign, edit.path) for text in versions)
            yield from (
                RequestedText(new, _sign_of_placeholder(old), edit.path or old) for old, new in edit.replacements
            )
        for call in calls:
            if value := value_given_to(call):
                yield RequestedText(value, self._sign_of_input(call), call.name)
        if run := message.part(ShellRun):
            yield RequestedText(run.output, sign_of_command(run.command), run.command)
        elif message.kind is Kind.RESULT:
            answered = self._calls.get(message.result.call_id)
            for call in filter(None, (answered, *message.result.nested)):
                if call.effect is not Effect.EDITS and (sign := sign_of_call(call)):
                    request = call.command or call.path or " ".join(leaves([call.name, call.arguments]))
                    yield from (RequestedText(text, sign, request) for text in texts)
        elif message.kind is Kind.USER and len(message.request) < _LONGEST_BARE_ANSWER:
            sign = max(map(asks_for_a_credential, self._last_said), default=NameStrength.NONE)
            yield from (RequestedText(text, sign, "") for text in (*texts, message.request))

    def _sign_of_input(self, call: Call) -> NameStrength:
        """By the tool's name, by the field that it fills, or by the prompt that a program has just printed."""
        field = as_text(call.arguments.get("element") or call.arguments.get("selector"))
        last_line = self._last_output[-_LONGEST_BARE_ANSWER:].rstrip().rpartition("\n")[2]
        prompted = asks_for_a_credential(last_line) if last_line.endswith((":", "?")) else NameStrength.NONE
        by_name = sign_of_call(call) if "value" in call.arguments else NameStrength.NONE
        return max(by_name, sign_of_any_word(field), prompted)


def value_given_to(call: Call) -> str:
    """As in `set_secret(name="db", value=…)`, or what a call types into a page or a running program."""
    if call.effect not in (Effect.UNKNOWN, Effect.SHELL) or not isinstance(call.arguments, dict):
        return ""
    return as_text(call.arguments.get("value") or call.arguments.get("text") or call.arguments.get("chars"))


def _sign_of_placeholder(old: str) -> NameStrength:
    """An edit that replaces only `REPLACE_ME` or `<your-token>` shows no name beside the value."""
    is_one = 0 < len(old) < _LONGEST_PLACEHOLDER and " " not in old and is_a_placeholder(old)
    return max(NameStrength.LIKELY, sign_of_any_word(old)) if is_one else NameStrength.NONE
