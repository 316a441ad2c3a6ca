"""Finds the texts in a conversation that answer a request for a credential: a command, a path or a question."""

from collections import deque
from collections.abc import Iterator
from typing import NamedTuple

from pi_lsp.base.values import as_text, leaf_values
from pi_lsp.masking.rules.names import NameStrength, label_strength
from pi_lsp.masking.rules.prose import asks_for_a_credential
from pi_lsp.masking.rules.requests import call_strength, command_strength, path_strength
from pi_lsp.masking.rules.values import asks_to_be_replaced
from pi_lsp.session import Call, Kind, Message
from pi_lsp.session.message import Effect, ShellRun, Text, UserWords, WholeOutput

_LONGEST_BARE_ANSWER = 200
_LONGEST_PLACEHOLDER = 40


class RequestedText(NamedTuple):
    """A text that was requested as a credential. `request` is the command or path, and is empty for a question."""

    text: str
    strength: NameStrength
    request: str


class Conversation:
    """A tracker that pairs requests with replies. Give it messages in order, with each call before its result."""

    def __init__(self) -> None:
        self._calls: dict[str, list[Call]] = {}
        """Calls of one reply can share an id. Not every result is seen, so a result may answer any of them."""
        self._recent_texts: deque[str] = deque(maxlen=2)
        """These are the last reply and the prompt before it, which the next prompt may correct."""
        self._last_output = ""
        """The last output may end with a program's prompt, which the next call answers."""

    def requested_in(self, message: Message) -> list[RequestedText]:
        calls = message.calls
        self._calls |= {call.id: [one for one in calls if one.id == call.id] for call in calls}
        found = [candidate for candidate in self._candidates(message) if candidate.strength and candidate.text]
        if message.kind in (Kind.USER, Kind.ASSISTANT):
            self._recent_texts.append(message.stored_text)
        elif message.kind is Kind.RESULT:
            self._last_output = message.stored_text
        return found

    def _candidates(self, message: Message) -> Iterator[RequestedText]:
        texts = [part.text for part in message.parts if isinstance(part, Text | WholeOutput)]
        for answer, question in message.all(UserWords):
            if len(answer) < _LONGEST_BARE_ANSWER:
                yield RequestedText(answer, asks_for_a_credential(question), "")
        calls = [*message.calls, *message.result.nested]
        for edit in (*message.result.edits, *(edit for call in calls for edit in call.edits)):
            strength = path_strength(edit.path)
            versions = (edit.original or "", *(text for replacement in edit.replacements for text in replacement))
            yield from (RequestedText(text, strength, edit.path) for text in versions)
            for old, new in edit.replacements:
                yield RequestedText(new, _placeholder_strength(old), edit.path or old)
        for call in calls:
            if value := input_value_of(call):
                yield RequestedText(value, self._input_strength(call), call.name)
        if run := message.part(ShellRun):
            yield RequestedText(run.output, command_strength(run.command), run.command)
        elif message.kind is Kind.RESULT:
            for call in (*self._calls.get(message.result.call_id, ()), *message.result.nested):
                if call.effect is not Effect.EDITS and (strength := call_strength(call)):
                    request = call.command or call.path or " ".join(leaf_values([call.name, call.arguments]))
                    yield from (RequestedText(text, strength, request) for text in texts)
        elif message.kind is Kind.USER and len(message.request) < _LONGEST_BARE_ANSWER:
            strength = max(map(asks_for_a_credential, self._recent_texts), default=NameStrength.NONE)
            yield from (RequestedText(text, strength, "") for text in (*texts, message.request))

    def _input_strength(self, call: Call) -> NameStrength:
        """Rate a call's input by the tool's name, the field that it fills, or the prompt that was just printed."""
        field = as_text(call.arguments.get("element") or call.arguments.get("selector"))
        last_line = self._last_output[-_LONGEST_BARE_ANSWER:].rstrip().rpartition("\n")[2]
        prompted = asks_for_a_credential(last_line) if last_line.endswith((":", "?")) else NameStrength.NONE
        by_name = call_strength(call) if "value" in call.arguments else NameStrength.NONE
        return max(by_name, label_strength(field), prompted)


def input_value_of(call: Call) -> str:
    """Return the value in a call like `set_secret(name="db", value=…)`, or what it types into a page or program."""
    if call.effect not in (Effect.UNKNOWN, Effect.SHELL) or not isinstance(call.arguments, dict):
        return ""
    return as_text(call.arguments.get("value") or call.arguments.get("text") or call.arguments.get("chars"))


def _placeholder_strength(old: str) -> NameStrength:
    """Rate the text that an edit replaces. Replacing just `REPLACE_ME` or `<your-token>` shows no other name."""
    is_placeholder = 0 < len(old) < _LONGEST_PLACEHOLDER and " " not in old and asks_to_be_replaced(old)
    return max(NameStrength.LIKELY, label_strength(old)) if is_placeholder else NameStrength.NONE
