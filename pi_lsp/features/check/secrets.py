"""List which credentials are in the logs, and where, without ever showing a value."""

import re
from collections.abc import Iterator
from itertools import groupby
from typing import NamedTuple

from pi_lsp.base.paths import file_name
from pi_lsp.base.values import Json
from pi_lsp.document import words
from pi_lsp.document.blocks import Block, Document, Faint, Link, Section, Span, item, line
from pi_lsp.family.names import shortest_name
from pi_lsp.masking.audit import SecretLocation, audit
from pi_lsp.masking.redactor import Credential, Redactor
from pi_lsp.masking.rules import values
from pi_lsp.masking.rules.names import NameStrength, name_strength
from pi_lsp.masking.rules.span import NAMED_SECRET, PASSWORD, without_masks
from pi_lsp.operation import filters
from pi_lsp.operation.caller import Caller
from pi_lsp.store import Listing
from pi_lsp.store.agents import agent_titles, how_to_turn_on, installed_agents_off

_SESSIONS_SHOWN = 5
_PLACES_SHOWN = 4
_NAMING_WORDS = 6
_DEFAULT_OF_A_PROMPT = re.compile(r" \[[^][]*\](?=:)")
_ADVICE = "Replace any that is real, because the model's provider has seen it. Values are not shown."


class Secret(NamedTuple):
    """One credential, without its value. `named_by` has the words before it, or the command that printed it."""

    kind: str
    named_by: str
    is_weak: bool
    places: list[SecretLocation]


class Secrets(NamedTuple):
    """The result of `check --secrets`. `scope` says in words which sessions were read."""

    secrets: list[Secret]
    listing: Listing
    scope: str
    remark: str

    def document(self) -> Document:
        """List only the first places of each credential. `data` has them all."""
        found = f"{words.count(len(self.secrets), 'credential')} in {self.scope}. {_ADVICE}"
        blocks: list[Block] = [line(found if self.secrets else f"No credential was found in {self.scope}.")]
        if self.remark:
            blocks.append(line(self.remark))
        blocks += (Section(_title(secret), list(self._places(secret))) for secret in self.secrets)
        return Document(blocks, "Credentials in the logs")

    def data(self) -> Json:
        return {"secrets": list(map(_secret_data, self.secrets)), "note": self.remark or None}

    def _places(self, secret: Secret) -> Iterator[Block]:
        by_log = [(card, list(places)) for card, places in groupby(secret.places, key=lambda place: place.card)]
        for card, places in by_log[:_SESSIONS_SHOWN]:
            about = words.joined(words.local_time(places[0].time, "%Y-%m-%d"), file_name(card.cwd))
            spans: list[Span] = [shortest_name(self.listing, card), Faint(f" · {about}: ")]
            for place in places[:_PLACES_SHOWN]:
                label = f"{place.turn} line {place.line}"
                spans += [Link(label, place.ref, label), ", "]
            more = [f" and {len(places) - _PLACES_SHOWN:,} more"] if len(places) > _PLACES_SHOWN else []
            yield item(*spans[:-1], *more, target=places[0].ref)
        if len(by_log) > _SESSIONS_SHOWN:
            yield item(f"and {words.count(len(by_log) - _SESSIONS_SHOWN, 'more log')}")


def find_secrets(caller: Caller, session: str, params: filters.FilterParams) -> Secrets:
    store = caller.store
    listing = store.listing()
    selection = filters.filters_in(store, params)
    cards = filters.files_to_search(store, listing, session, selection)
    found = audit(cards, lambda share: caller.progress(f"Looking for credentials: {share:.0%}"))
    caller.warnings += [*listing.warnings(), *found.unreadable]
    order = {card: position for position, card in enumerate(cards)}
    by_value: dict[str, list[SecretLocation]] = {}
    for place in sorted(found.locations, key=lambda place: (order[place.card], place.line)):
        if selection.period.contains(place.time):
            by_value.setdefault(place.value, []).append(place._replace(value=""))
    secrets = []
    for value, places in by_value.items():
        credential = found.redactor.credentials[value]
        named_by = _named_by(found.redactor, credential)
        secrets.append(Secret(credential.kind, named_by, found.redactor.is_weak(value), places))
    secrets.sort(key=lambda secret: (secret.is_weak, secret.kind in (NAMED_SECRET, PASSWORD)))
    sessions = words.count(filters.session_count(listing, cards), "session")
    unread = [] if session else installed_agents_off(store.config.agents_off)
    remark = f"The logs of {agent_titles(unread)} were not read. {how_to_turn_on(unread)}" if unread else ""
    return Secrets(secrets, listing, words.spaced(sessions, filters.describe_filters(params)), remark)


def _named_by(redactor: Redactor, credential: Credential) -> str:
    """Return only the nearest name and the ordinary words after it, since anything else could be a credential."""
    lead = credential.request or credential.before.replace("\\n", "\n").rpartition("\n")[2]
    lead = _DEFAULT_OF_A_PROMPT.sub("", without_masks(redactor.mask(lead)))
    tokens = re.findall(r"[^\s\"'`=:,;|(){}\[\]<>]+", lead)
    plain = [token for token in tokens if values.is_only_words(token.lstrip("$-./~"))]
    names = [position for position, token in enumerate(plain) if name_strength(token)]
    if credential.request:
        end = names[-1] + 1 if names else 2
        return " ".join(plain[:end][-_NAMING_WORDS:])
    if not names:
        return ""
    is_a_bare_noun = name_strength(plain[names[-1]]) < NameStrength.SURE and plain[names[-1]].isalpha()
    start = max(0, names[-1] - 1) if is_a_bare_noun else names[-1]  # A bare noun needs the word before it: "API key".
    return " ".join(plain[start:][:_NAMING_WORDS])


def _title(secret: Secret) -> str:
    kind = "Named value" if secret.kind == NAMED_SECRET else secret.kind
    return words.joined(kind, secret.named_by and f"“{secret.named_by}”", secret.is_weak and "short or ordinary")


def _secret_data(secret: Secret) -> Json:
    places = []
    for place in secret.places:
        log: Json = {"session": place.card.id, "path": place.card.path}
        places.append(log | {"turn": place.turn, "entry": place.ref.address, "line": place.line})
    return {"kind": secret.kind, "namedBy": secret.named_by or None, "places": places}
