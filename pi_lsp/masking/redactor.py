"""Masks credentials and home folders in messages and documents. Best effort: it knows shapes and names, not secrets."""

import os
import re
from collections import Counter
from collections.abc import Callable, Iterator
from enum import Enum
from typing import Any, NamedTuple, Protocol, TypeVar, cast

from pi_lsp.core.escapes import visible_runs
from pi_lsp.core.message import Image, Message
from pi_lsp.core.paths import home_in
from pi_lsp.core.session import Session
from pi_lsp.masking.known import Known
from pi_lsp.masking.rules.found import MASK_START, Found
from pi_lsp.masking.rules.scan import credentials_in_field, credentials_in_runs
from pi_lsp.masking.rules.values import is_distinctive
from pi_lsp.masking.spellings import spellings
from pi_lsp.views.document import Picture

Value = TypeVar("Value")

_TITLE_WORDS = 20
_ALPHANUMERIC = re.compile("[A-Za-z0-9]+")
_MASK = re.compile(rf"{re.escape(MASK_START)}[\w ]+\]")


class Screen(Protocol):
    """`Redactor.masked` or `Redactor.examined`."""

    def __call__(self, value: Value) -> Value: ...


class _Text(NamedTuple):
    text: str
    name: str = ""
    """Of the field that holds it, which can be what gives it away."""


class _Masked(NamedTuple):
    start: int
    end: int
    credential: str


class Redactor:
    """It first learns the credentials of a session, so that it can mask each also where nothing gives it away."""

    def __init__(self, cwd: str) -> None:
        self._home = _home_pattern(cwd)
        self._kinds: dict[str, str] = {}
        self._credential_by_spelling: dict[str, str] = {}
        self._known: Known | None = None
        self._without_credentials: set[int] = set()
        """Hashes of texts. Most are met several times: when learning, in a message and in a document."""
        self._masked: dict[str, None] = {}
        self.home_masked = False

    def learn_from(self, session: Session) -> None:
        self._learn(session.head.title)
        for entry in session.entries:
            self._learn(session.message(entry))

    def learn_about(self, title: str, session: Session) -> None:
        """Enough to mask this one short text: it reads only the entries that share an unusual word with it."""
        self._learn(title)
        unusual = filter(is_distinctive, title.split()[:_TITLE_WORDS])
        pieces = {max(_ALPHANUMERIC.findall(word), key=len, default="").encode() for word in unusual} - {b""}
        for entry in session.entries if pieces else ():
            if any(map(session.raw(entry).__contains__, pieces)):
                self._learn(session.message(entry))

    def _learn(self, value: object) -> None:
        for one in _texts_in(value):
            self._found_in(one, visible_runs(one.text))
        self._known = None

    def start_again(self) -> bool:
        """Whether masking met credentials that were not learned. What it masked before may then show them."""
        is_behind = self._known is not None and len(self._known) < len(self._credential_by_spelling)
        if is_behind:
            self._known = None
        return is_behind

    def counts(self) -> dict[str, int]:
        """How many different credentials of each kind were masked."""
        return dict(Counter(self._kinds[credential] for credential in self._masked))

    def weak_count(self) -> int:
        """How many of them are so ordinary that they were masked only where something gave them away."""
        return sum(not spellings(credential, self._kinds[credential]) for credential in self._masked)

    def mask(self, text: str, name: str = "") -> str:
        """Gives the visible text. `name` is that of the field which holds it."""
        runs = visible_runs(text)
        visible = "".join(runs)
        pieces, position = [], 0
        for start, end, credential in self._to_mask(_Text(text, name), runs):
            if start >= position:
                self._masked[credential] = None
                pieces += [visible[position:start], f"{MASK_START}{self._kinds[credential]}]"]
            position = max(position, end)
        masked, homes = self._home.subn("~", "".join(pieces) + visible[position:])
        self.home_masked |= homes > 0
        return masked

    def message(self, message: Message) -> Message:
        """Views shorten what they show, and half a credential no longer looks like one: so this comes first."""
        try:
            return self.masked(message)
        except RecursionError:
            return Message(message.kind, message.time)

    def masked(self, value: Value) -> Value:
        """A message, a document, or any other value made of tuples and JSON, with every text in it masked."""
        return cast(Value, _mapped(value, self.mask, keeps_images=False))

    def examined(self, value: Value) -> Value:
        """The value as it is. Its credentials are counted as if they were masked."""
        return cast(Value, _mapped(value, self._counted, keeps_images=True))

    def without_credentials(self, name: str) -> str:
        """For a file's name, in which a mask would only be in the way."""
        return _MASK.sub("", self.mask(name))

    def _counted(self, text: str, name: str) -> str:
        self.mask(text, name)
        return text

    def _to_mask(self, one: _Text, runs: list[str]) -> list[_Masked]:
        """In order, and of those that start together the longest first."""
        if self._known is None:
            self._known = Known(self._credential_by_spelling)
        visible = "".join(runs)
        stretches = [_Masked(*occurrence) for occurrence in self._known.occurrences(visible)]
        stretches += [_Masked(start, end, visible[start:end]) for start, end, _ in self._found_in(one, runs)]
        return sorted(stretches, key=lambda stretch: (stretch.start, -stretch.end))

    def _found_in(self, one: _Text, runs: list[str]) -> list[Found]:
        if hash(one) in self._without_credentials:
            return []
        visible = "".join(runs)
        found = credentials_in_runs(runs) + credentials_in_field(one.name, visible)
        for start, end, kind in found:
            self._remember(visible[start:end], kind)
        if not found:
            self._without_credentials.add(hash(one))
        return found

    def _remember(self, credential: str, kind: str) -> None:
        if credential not in self._kinds:
            self._kinds[credential] = kind
            for spelling in spellings(credential, kind):
                self._credential_by_spelling.setdefault(spelling, credential)


def _mapped(whole: object, change: Callable[[str, str], str], *, keeps_images: bool) -> object:
    """A copy in which each text is changed. `change` is also given the name of the field that holds the text."""

    def copy(value: Any, name: str = "") -> Any:
        if isinstance(value, Enum):
            return value
        if isinstance(value, str):
            return change(value, name)
        if isinstance(value, Image | Picture):
            return value if keeps_images else value._replace(base64="")
        if callable(value):
            return lambda: copy(value())
        if isinstance(value, dict):
            return {copy(key): copy(item, _name_of(key, value)) for key, item in value.items()}
        if hasattr(value, "_make"):
            return value._make(map(copy, value))
        if isinstance(value, list | tuple):
            return type(value)(copy(item, name) for item in value)
        return value

    return copy(whole)


def _texts_in(value: object) -> Iterator[_Text]:
    pending: list[tuple[Any, str]] = [(value, "")]
    while pending:
        item, name = pending.pop()
        if isinstance(item, str):
            yield _Text(item, name)
        elif isinstance(item, dict):
            pending += [(inner, _name_of(key, item)) for key, inner in item.items()]
        elif isinstance(item, list | tuple) and not isinstance(item, Image):
            pending += [(inner, name) for inner in item]
            if isinstance(item, list) and all(isinstance(inner, str) for inner in item):
                yield _Text(" ".join(item))  # it may be a command, word by word


def _name_of(key: str, fields: dict[str, Any]) -> str:
    """A list of headers or variables has pairs such as `{"name": "TOKEN", "value": ...}`."""
    name = fields.get("name") or fields.get("key")
    return name if key == "value" and isinstance(name, str) else key


def _home_pattern(cwd: str) -> re.Pattern[str]:
    homes = {os.path.expanduser("~"), home_in(cwd)} - {"/", "~", ""}
    homes |= {home.replace("\\", separator) for home in homes for separator in ("\\\\", "/")}
    longest_first = sorted(homes, key=len, reverse=True)
    patterns = [rf"{re.escape(home)}(?![\w-])" for home in longest_first]
    # Agents name a project's folder by its path with dashes. `-root` alone would be too common a text.
    dashed = {re.sub(r"[/\\:]", "-", home) for home in homes}
    patterns += [rf"(?<!\w){re.escape(name)}(?=-)" for name in dashed if name.count("-") > 1]
    return re.compile("|".join(patterns) or "(?!)")
