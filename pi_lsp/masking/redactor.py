"""Masks credentials and home folders in messages and documents. Best effort: it knows shapes and names, not secrets."""

import os
import re
from collections import Counter
from collections.abc import Collection, Iterable
from typing import NamedTuple, Protocol, TypeVar, cast

from pi_lsp.base.escapes import visible, visible_runs
from pi_lsp.base.paths import home_in
from pi_lsp.masking.conversation import Conversation, RequestedText
from pi_lsp.masking.known import KnownValueMatch, KnownValues, apart
from pi_lsp.masking.rules import outputs
from pi_lsp.masking.rules.scan import credentials_in_field, credentials_in_runs, credentials_near
from pi_lsp.masking.rules.span import MASK_START, CredentialSpan, is_in_a_mask
from pi_lsp.masking.spellings import spellings
from pi_lsp.masking.texts import NamedText, texts_in, with_texts_changed
from pi_lsp.session.message import Message

Value = TypeVar("Value")


class CredentialFinder(Protocol):
    """`Redactor.masked` or `Redactor.examined`."""

    def __call__(self, value: Value) -> Value: ...


class Credential(NamedTuple):
    """What is known of a value from where it was first found."""

    kind: str
    before: str
    after: str
    """A little of the text on either side."""
    request: str = ""
    """The command or the path that names it, if the text does not."""


_CHARS_AROUND = 80


class Redactor:
    """It first learns the credentials of a session, so that it can mask each also where nothing gives it away."""

    def __init__(self, home_of: str | None = None, harmless: Collection[str] = ()) -> None:
        """With `home_of`, a project's folder, the user's home folder is masked too."""
        self.credentials: dict[str, Credential] = {}
        """By value."""
        self.home_masked = False
        self._home = None if home_of is None else _home_pattern(home_of)
        self._harmless = harmless
        self._value_by_spelling: dict[str, str] = {}
        self._known: KnownValues | None = None
        self._found: dict[int, list[CredentialSpan]] = {}
        """By the hash of a text. Most are met several times: when learning, in a message and in a document."""
        self._requested: dict[int, list[CredentialSpan]] = {}
        """Likewise, those that only another text gives away."""
        self._places_seen: set[str] = set()
        self._masked: dict[str, None] = {}

    def learn(self, messages: Iterable[Message], near: Collection[str] | None = None) -> None:
        """With `near`, it may pass over all that is far from those words."""
        conversation = Conversation()
        for message in messages:
            self.learn_from(message, near)
            for requested in conversation.requested_in(message):
                self.learn_requested(requested)

    def learn_from(self, value: object, near: Collection[str] | None = None) -> None:
        """From any value that `masked` takes."""
        for one in texts_in(value):
            if near is None:
                self._found_in(one)
            else:
                text, words = visible(one.text), [word for word in near if word not in self.credentials]
                found = credentials_near(text, words, self._places_seen) + credentials_in_field(one.name, text)
                self._remember(text, found)
        self._known = None

    def learn_requested(self, requested: RequestedText) -> None:
        text = visible(requested.text)
        if found := list(outputs.find(text, requested.sign, requested.request)):
            self._requested[hash(requested.text)] = found
            self._remember(text, found, requested.request)
            self._known = None

    def add(self, credentials: dict[str, Credential]) -> None:
        """Those that another redactor has learned."""
        for value, credential in credentials.items():
            if value not in self.credentials:
                self.credentials[value] = credential
                for spelling in spellings(value, credential.kind):
                    self._value_by_spelling.setdefault(spelling, value)

    def start_again(self) -> bool:
        """Whether masking met credentials that were not learned. What it masked before may then show them."""
        is_behind = self._known is not None and len(self._known) < len(self._value_by_spelling)
        if is_behind:
            self._known = None
        return is_behind

    def counts(self) -> dict[str, int]:
        """How many different credentials of each kind were masked."""
        return dict(Counter(self.credentials[value].kind for value in self._masked))

    def weak_count(self) -> int:
        """How many of them are so ordinary that they were masked only where something gave them away."""
        return sum(map(self.is_weak, self._masked))

    def is_weak(self, value: str) -> bool:
        return not spellings(value, self.credentials[value].kind)

    def mask(self, text: str, name: str = "") -> str:
        """Gives the visible text. `name` is that of the field which holds it."""
        masked = self.with_masks(visible(text), self.occurrences(text, name))
        if self._home:
            masked, homes = self._home.subn("~", masked)
            self.home_masked |= homes > 0
        return masked

    def occurrences(self, text: str, name: str = "") -> list[KnownValueMatch]:
        """In the visible text. They may overlap."""
        return self.known_occurrences(visible(text)) + self.named_occurrences(text, name)

    def named_occurrences(self, text: str, name: str = "") -> list[KnownValueMatch]:
        """Only those that their shape, their name or a request gives away."""
        shown = visible(text)
        found = [*self._found_in(NamedText(text, name)), *self._requested.get(hash(text), ())]
        here = (KnownValueMatch(start, end, shown[start:end]) for start, end, _ in found)
        return [one for one in here if one.value in self.credentials]

    def known_occurrences(self, text: str) -> list[KnownValueMatch]:
        """Only of the values that were learned before."""
        if self._known is None:
            self._known = KnownValues(self._value_by_spelling)
        return list(self._known.occurrences(text))

    def with_masks(self, text: str, occurrences: Iterable[KnownValueMatch]) -> str:
        pieces, position = [], 0
        for start, end, value in apart(occurrences):
            self._masked[value] = None
            pieces += [text[position:start], f"{MASK_START}{self.credentials[value].kind}]"]
            position = end
        return "".join(pieces) + text[position:]

    def message(self, message: Message) -> Message:
        """Views shorten what they show, and half a credential no longer looks like one: so this comes first."""
        try:
            return self.masked(message)
        except RecursionError:
            return Message(message.kind, message.time)

    def masked(self, value: Value) -> Value:
        """A message, a document, or any other value made of tuples and JSON, with every text in it masked."""
        return cast(Value, with_texts_changed(value, self.mask, keeps_images=False))

    def examined(self, value: Value) -> Value:
        """The value as it is. Its credentials are counted as if they were masked."""
        return cast(Value, with_texts_changed(value, self._counted, keeps_images=True))

    def _counted(self, text: str, name: str) -> str:
        self.mask(text, name)
        return text

    def _found_in(self, one: NamedText) -> list[CredentialSpan]:
        if hash(one) not in self._found:
            runs = visible_runs(one.text)
            shown = "".join(runs)
            self._found[hash(one)] = found = credentials_in_runs(runs) + credentials_in_field(one.name, shown)
            self._remember(shown, found)
        return self._found[hash(one)]

    def _remember(self, text: str, found: Iterable[CredentialSpan], request: str = "") -> None:
        for start, end, kind in found:
            if text[start:end] not in self._harmless and not is_in_a_mask(text, start):
                around = text[max(0, start - _CHARS_AROUND) : start], text[end : end + _CHARS_AROUND]
                self.add({text[start:end]: Credential(kind, *around, request)})


def _home_pattern(cwd: str) -> re.Pattern[str]:
    homes = {os.path.expanduser("~"), home_in(cwd)} - {"/", "~", ""}
    homes |= {home.replace("\\", separator) for home in homes for separator in ("\\\\", "/")}
    longest_first = sorted(homes, key=len, reverse=True)
    patterns = [rf"{re.escape(home)}(?![\w-])" for home in longest_first]
    # Agents name a project's folder by its path with dashes. `-root` alone would be too common a text.
    dashed = {re.sub(r"[/\\:]", "-", home) for home in homes}
    patterns += [rf"(?<!\w){re.escape(name)}(?=-)" for name in dashed if name.count("-") > 1]
    return re.compile("|".join(patterns) or "(?!)")
