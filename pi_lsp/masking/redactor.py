"""Masks credentials and home folders in messages and documents. It goes by shapes and names, so it can miss some."""

import os
import re
from collections import Counter
from collections.abc import Collection, Iterable
from typing import NamedTuple, Protocol, TypeVar, cast

from pi_lsp.base.escapes import split_at_escapes, strip_escapes
from pi_lsp.base.paths import home_folder_in
from pi_lsp.masking.conversation import Conversation, RequestedText
from pi_lsp.masking.known import KnownValueMatch, KnownValues, merge_overlaps
from pi_lsp.masking.rules import outputs
from pi_lsp.masking.rules.scan import credentials_in_field, credentials_in_runs, credentials_near
from pi_lsp.masking.rules.span import MASK_START, CredentialSpan, is_in_a_mask
from pi_lsp.masking.spellings import spellings
from pi_lsp.masking.texts import NamedText, map_texts, texts_in
from pi_lsp.session import Message

Value = TypeVar("Value")


class CredentialFinder(Protocol):
    """The type of `Redactor.masked` and `Redactor.count_only`."""

    def __call__(self, value: Value) -> Value: ...


class Credential(NamedTuple):
    """The kind of a credential, and a little of the text before and after its first occurrence."""

    kind: str
    before: str
    after: str
    request: str = ""
    """This is the command or path that names the credential, if the text itself does not."""


_CHARS_AROUND = 80


class Redactor:
    """A masker that first learns a session's credentials, so that it can mask them where no rule would match."""

    def __init__(self, home_of: str | None = None, harmless: Collection[str] = ()) -> None:
        """If `home_of` is given, it is a project's folder, and the user's home folder is masked too."""
        self.credentials: dict[str, Credential] = {}
        """The keys are the secret values."""
        self.home_masked = False
        self._home = None if home_of is None else _home_pattern(home_of)
        self._harmless = harmless
        self._value_by_spelling: dict[str, str] = {}
        self._known: KnownValues | None = None
        self._spans_by_hash: dict[int, list[CredentialSpan]] = {}
        """This caches spans by a text's hash. Most texts are scanned when learning, in a message and in a document."""
        self._mask_results: dict[tuple[str, str], str] = {}
        """This caches `mask`, for as long as the index of known values stays the same."""
        self._requested: dict[int, list[CredentialSpan]] = {}
        """This holds, also by hash, the spans that only a request in another text identifies."""
        self._snippets_seen: set[str] = set()
        self._masked: dict[str, None] = {}

    def learn(self, messages: Iterable[Message], near: Collection[str] | None = None) -> None:
        """Learn the credentials in the messages. With `near`, text far from those words may be skipped."""
        conversation = Conversation()
        for message in messages:
            self.learn_from(message, near)
            for requested in conversation.requested_in(message):
                self.learn_requested(requested)

    def learn_from(self, value: object, near: Collection[str] | None = None) -> None:
        """Learn the credentials in any value that `masked` accepts."""
        for field in texts_in(value):
            if near is None:
                self._spans_in(field)
            else:
                text, words = strip_escapes(field.text), [word for word in near if word not in self.credentials]
                found = credentials_near(text, words, self._snippets_seen) + credentials_in_field(field.name, text)
                self._remember(text, found)
        self._known = None

    def learn_requested(self, requested: RequestedText) -> None:
        text = strip_escapes(requested.text)
        if found := list(outputs.find(text, requested.strength, requested.request)):
            self._requested[hash(requested.text)] = found
            self._remember(text, found, requested.request)
            self._known = None

    def add(self, credentials: dict[str, Credential]) -> None:
        for value, credential in credentials.items():
            if value not in self.credentials:
                self.credentials[value] = credential
                for spelling in spellings(value, credential.kind):
                    self._value_by_spelling.setdefault(spelling, value)

    def refresh_if_stale(self) -> bool:
        """Refresh the index and return True if masking found new credentials, which earlier output may still show."""
        is_stale = self._known is not None and len(self._known) < len(self._value_by_spelling)
        if is_stale:
            self._known = None
        return is_stale

    def counts(self) -> dict[str, int]:
        """Count the distinct masked credentials of each kind."""
        return dict(Counter(self.credentials[value].kind for value in self._masked))

    def weak_count(self) -> int:
        """Count the masked credentials that are so ordinary that they were masked only where a rule matched."""
        return sum(map(self.is_weak, self._masked))

    def is_weak(self, value: str) -> bool:
        return not spellings(value, self.credentials[value].kind)

    def mask(self, text: str, name: str = "") -> str:
        """Return the visible text, masked. `name` is the name of the field that holds the text."""
        if self._known is None or (masked := self._mask_results.get((text, name))) is None:
            masked = self.apply_masks(strip_escapes(text), self.occurrences(text, name))
            if self._home:
                masked, homes = self._home.subn("~", masked)
                self.home_masked |= homes > 0
            self._mask_results[text, name] = masked
            self._mask_results.setdefault((masked, ""), masked)  # A document that shows it need not scan it again.
        return masked

    def occurrences(self, text: str, name: str = "") -> list[KnownValueMatch]:
        """Return all matches, which may overlap. Offsets refer to the visible text."""
        return self.known_occurrences(strip_escapes(text)) + self.named_occurrences(text, name)

    def named_occurrences(self, text: str, name: str = "") -> list[KnownValueMatch]:
        """Return only the matches that a shape, a name or a request identifies."""
        found = [*self._spans_in(NamedText(text, name)), *self._requested.get(hash(text), ())]
        if not found:
            return []
        shown = strip_escapes(text)
        matches = (KnownValueMatch(start, end, shown[start:end]) for start, end, _ in found)
        return [match for match in matches if match.value in self.credentials]

    def known_occurrences(self, text: str) -> list[KnownValueMatch]:
        """Return only the matches of values that were learned earlier."""
        if self._known is None:
            self._known = KnownValues(self._value_by_spelling)
            self._mask_results.clear()
        return list(self._known.occurrences(text))

    def apply_masks(self, text: str, occurrences: Iterable[KnownValueMatch]) -> str:
        pieces, position = [], 0
        for start, end, value in merge_overlaps(occurrences):
            self._masked[value] = None
            pieces += [text[position:start], f"{MASK_START}{self.credentials[value].kind}]"]
            position = end
        return "".join(pieces) + text[position:]

    def mask_message(self, message: Message) -> Message:
        """Mask a message. Do this before a view shortens it, because half a credential no longer looks like one."""
        try:
            return self.masked(message)
        except RecursionError:
            return Message(message.kind, message.time)

    def masked(self, value: Value) -> Value:
        """Mask every text in a message, a document, or any other value made of tuples and JSON."""
        return cast(Value, map_texts(value, self.mask, keep_images=False))

    def count_only(self, value: Value) -> Value:
        """Return the value unmasked, but count its credentials as if they were masked."""
        return cast(Value, map_texts(value, self._count_in, keep_images=True))

    def _count_in(self, text: str, name: str) -> str:
        self.mask(text, name)
        return text

    def _spans_in(self, field: NamedText) -> list[CredentialSpan]:
        if hash(field) not in self._spans_by_hash:
            runs = split_at_escapes(field.text)
            shown = "".join(runs)
            found = credentials_in_runs(runs) + credentials_in_field(field.name, shown)
            self._spans_by_hash[hash(field)] = found
            self._remember(shown, found)
        return self._spans_by_hash[hash(field)]

    def _remember(self, text: str, found: Iterable[CredentialSpan], request: str = "") -> None:
        for start, end, kind in found:
            if text[start:end] not in self._harmless and not is_in_a_mask(text, start):
                around = text[max(0, start - _CHARS_AROUND) : start], text[end : end + _CHARS_AROUND]
                self.add({text[start:end]: Credential(kind, *around, request)})


def _home_pattern(cwd: str) -> re.Pattern[str]:
    homes = {os.path.expanduser("~"), home_folder_in(cwd)} - {"/", "~", ""}
    homes |= {home.replace("\\", separator) for home in homes for separator in ("\\\\", "/")}
    longest_first = sorted(homes, key=len, reverse=True)
    patterns = [rf"{re.escape(home)}(?![\w-])" for home in longest_first]
    # Agents name a project's folder after its path, with dashes for separators. `-root` alone is too common to mask.
    dashed = {re.sub(r"[/\\:]", "-", home) for home in homes}
    patterns += [rf"{name}(?<!\w{name})(?=-)" for name in map(re.escape, dashed) if name.count("-") > 1]
    return re.compile("|".join(patterns) or "(?!)")
