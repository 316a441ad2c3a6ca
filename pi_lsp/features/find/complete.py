"""Completes a `#` reference that is being typed."""

import os
import re
from collections.abc import Iterator
from functools import lru_cache
from itertools import chain, islice
from typing import Annotated, NamedTuple

from pi_lsp.base.case_folding import fold
from pi_lsp.base.paths import file_name, file_stem
from pi_lsp.base.patterns import lazy_regex
from pi_lsp.base.values import Json
from pi_lsp.document import labels, words
from pi_lsp.document.blocks import Document, item
from pi_lsp.errors import PiLspError
from pi_lsp.family.names import reference_name, resolve
from pi_lsp.family.titles import card_title
from pi_lsp.features.find.prompt_code import ends_in_code
from pi_lsp.formats.agents import PI
from pi_lsp.operation.caller import Caller
from pi_lsp.operation.operation import Operation, Option
from pi_lsp.session import Session
from pi_lsp.session.short_id import SHORT_ID_CHARS, short_id
from pi_lsp.store import Card, Listing, Store, matching
from pi_lsp.store.project import Project
from pi_lsp.store.references import HASH, Reference

_PARTIAL_REFERENCE = lazy_regex(rf"{HASH}(?P<session>(?:[\w.-][\w./-]*)?)(?::(?P<part>[\w-]*|[Tt]?[0-9]+\.[0-9]*))?$")
_COLOUR = lazy_regex(r"[0-9a-f]{3}|[0-9a-f]{4}|[0-9a-f]{6}|[0-9a-f]{8}")
_WORD_SEPARATOR = lazy_regex(r"[-_./]")
_MAX_SESSIONS = 30
_MAX_TURNS = 200
_MIN_RANKED_CHARS = 3
_SECONDS_FOR_PROMPTS = 0.3


class CompleteParams(NamedTuple):
    """The parameters of `complete`."""

    text: Annotated[str, Option("the prompt up to the cursor", cli="TEXT")]
    no_headings: Annotated[bool, Option("also complete a # that is alone on its line", cli="--no-headings")] = False
    is_automatic: bool = False
    """The editor asked on its own, in ordinary text. Only the turns of a full id are offered then."""


class Suggestion(NamedTuple):
    """One completion item."""

    text: str
    label: str
    detail: str


class Completions(NamedTuple):
    """The result of `complete`. `partial` means that time ran out before all prompts were searched."""

    typed: str
    """This is the text from the `#` to the cursor, which a suggestion replaces."""
    suggestions: list[Suggestion]
    partial: bool = False
    preselect: bool = False
    """The user typed the start of the first suggestion's id or name. Only then may Enter take it without a choice."""

    def document(self) -> Document:
        return Document([item("  ".join(suggestion)) for suggestion in self.suggestions])

    def data(self) -> Json:
        items = [one._asdict() for one in self.suggestions]
        return {"typed": self.typed, "items": items, "partial": self.partial, "preselect": self.preselect}


def run(caller: Caller, params: CompleteParams) -> Completions:
    lines = params.text.split("\n")
    typed = _PARTIAL_REFERENCE.search(lines[-1][-300:])
    if not typed or (params.is_automatic and typed["part"] is None) or ends_in_code(lines):
        return Completions("", [])
    if lines[-1].strip() == "#" and not params.no_headings:
        return Completions("#", [])
    store = caller.store
    listing = store.listing() if typed[0] == "#" else store.recent_listing()
    if params.is_automatic and not _is_a_full_id(listing, typed["session"]):
        return Completions("", [])
    if typed["part"] is None:
        return _complete_session(store, listing, typed["session"])
    turns = list(islice(_turns(store, listing, typed["session"], typed["part"]), _MAX_TURNS))
    texts = [fold(turn.text) for turn in turns]
    if fold(typed[0]) in texts:  # The reference is whole already.
        return Completions(typed[0], [] if params.is_automatic else turns)
    may_end_a_sentence = typed[0].endswith(".")
    is_started = bool(typed["part"] and texts) and texts[0].startswith(fold(typed[0])) and not may_end_a_sentence
    return Completions(typed[0], turns, preselect=is_started)


def _complete_session(store: Store, listing: Listing, typed: str) -> Completions:
    query = fold(typed)
    has_words = matching.WordMatcher(listing, _WORD_SEPARATOR.split(query), seconds=_SECONDS_FOR_PROMPTS)
    named = matching.by_start_of_name(listing, listing.shown, query if _may_be_words(query) else "")
    has_several_words = len(list(filter(None, _WORD_SEPARATOR.split(query)))) > 1
    leading = [*named.exact, *named.longer] if has_several_words else named.exact
    matches = chain(leading, _sessions(store, listing, query, named.longer, has_words))
    cards = list(islice(matching.merge_matches([], matches, query), _MAX_SESSIONS))
    suggestions = [_suggestion(listing, card) for card in cards]
    # Other agents make up their sessions' names, so one word of those, such as `#debug`, can match by chance.
    by_name = named.only_one if named.only_one and (has_several_words or named.only_one.agent == PI.name) else None
    is_meant = bool(cards) and cards[0] in (by_name, _only_id_that_starts_with(listing, query))
    preselect = is_meant and suggestions[0].text != f"#{typed}"
    return Completions(f"#{typed}", suggestions, has_words.is_partial, preselect)


def _only_id_that_starts_with(listing: Listing, query: str) -> Card | None:
    """A short id counts too, since that is what lists show."""
    if not matching.looks_like_an_id(query):
        return None
    holders = matching.by_id(listing.shown, query)
    cards = [card for card in holders if any(one.lower().startswith(query) for one in (card.id, short_id(card.id)))]
    return cards[0] if len(cards) == 1 else None


def _is_a_full_id(listing: Listing, name: str) -> bool:
    """Return True for a full id or file name. `#review:` is ordinary text, even if a session has that name."""
    has_a_digit = any(map(str.isdigit, name))
    return has_a_digit and any(name in (card.id, file_stem(card.path)) for card in listing.files)


def _sessions(
    store: Store, listing: Listing, query: str, named: list[Card], has_words: matching.WordMatcher
) -> Iterator[Card]:
    """Yield this project's sessions first. In each group: the `named`, recall's hits, the newest, and marked ones."""
    ranked_paths = dict.fromkeys(card.path for card in named) | _ranked_paths(store, listing, query)
    for group in _split_by_project(listing, tuple(store.folders), listing.catalog.verdict_writes):
        ranked = {path: group[path] for path in ranked_paths if path in group}
        cards = list((ranked | group).values())
        by_id = [card for card in matching.by_id(cards, query) if _is_id_match(card.id.lower(), query)]
        by_words = (card for card in cards if card.path in ranked_paths or has_words(card))
        yield from matching.merge_matches(by_id, by_words if _may_be_words(query) else (), query)


@lru_cache(1)
def _split_by_project(
    listing: Listing, folders: tuple[str, ...], _verdict_writes: int
) -> tuple[dict[str, Card], dict[str, Card]]:
    """Return the sessions inside and outside the project, by path. The cache saves doing so on each keystroke."""

    def is_marked(card: Card) -> bool:
        return card.is_subagent or card.is_automated or listing.in_subagent_root(card)  # `Listing.mark` is slower.

    project = Project(folders, listing.members_elsewhere)
    in_workspace = tuple(os.path.join(folder, "") for folder in folders)
    inside: dict[str, Card] = {}
    outside: dict[str, Card] = {}
    own = {card for card in listing.shown if project.holds(card) or card.path.startswith(in_workspace)}
    sources = {listing.parent(card) for card in own if card.parent_session}  # A fork may have moved here without it.
    for card in sorted(listing.shown, key=is_marked):
        (inside if card in own or card in sources else outside)[card.path] = card
    return inside, outside


def _ranked_paths(store: Store, listing: Listing, query: str) -> dict[str, None]:
    """Return the paths of the sessions that recall finds, best first."""
    if (len(query) < _MIN_RANKED_CHARS and query.isascii()) or not _may_be_words(query):
        return {}
    from pi_lsp.search.recall.sessions import sessions_about  # A bare `#` does not need this import.

    paths = sessions_about(store.cache_dir, listing.shown, _WORD_SEPARATOR.sub(" ", query), _SECONDS_FOR_PROMPTS)
    return _parents_first(listing, paths)


def _parents_first(listing: Listing, paths: list[str]) -> dict[str, None]:
    """Move each session before its forks. A fork matches by what it copied, and scores higher for being shorter."""
    found = set(paths)
    ordered: dict[str, None] = {}
    for path in paths:
        chain = {path: None}
        card = listing.by_path[path]
        while (parent := listing.parent(card)) and parent.path in found and parent.path not in chain:
            chain[parent.path] = None
            card = parent
        ordered |= dict.fromkeys(reversed(chain))
    return ordered


def _is_id_match(session_id: str, query: str) -> bool:
    """Decide whether a query that occurs in the id is meant as an id. Issue numbers and colours follow a `#` too."""
    is_the_start, is_short = session_id.startswith(query), len(query) < SHORT_ID_CHARS
    if query.isdigit() and is_short:
        return is_the_start and query.startswith("0")  # `#123` is an issue, and `#019` is not.
    if _COLOUR.fullmatch(query) and is_short:
        last_group = session_id[-12:]
        return is_the_start or (len(query) > 3 and query in last_group)  # `#fff` occurs in many ids by chance.
    return is_the_start or len(query) > 4


def _may_be_words(query: str) -> bool:
    is_colour = _COLOUR.fullmatch(query) and (not query.isalpha() or len(set(query)) == 1)
    return not query.isdigit() and not is_colour


def _suggestion(listing: Listing, card: Card) -> Suggestion:
    when = words.local_time(card.last_active)
    detail = words.joined(listing.mark(card), listing.agent_label(card), when, file_name(card.cwd), short_id(card.id))
    title = words.gist(card_title(listing, card), 60)
    return Suggestion(str(Reference(listing.reference_name(card))), title, words.one_line(detail))


def _turns(store: Store, listing: Listing, name: str, typed: str) -> Iterator[Suggestion]:
    """Yield the matching turns, newest first. After `T013-`, yield the turns that can end the range, from T014 on."""
    if len(name) <= 3 and not listing.with_id(name):  # So few characters would match some session by chance.
        return
    try:
        session = store.sessions.load(resolve(store, name, listing))
    except PiLspError:
        return
    name = reference_name(store, session, listing)
    if "." in typed:
        yield from _stretches(session, name, *typed.lstrip("Tt").split("."))
        return
    start = re.match(r"([Tt]?([0-9]{1,7}))-", typed)
    query = fold(typed[start.end() :] if start else typed)
    digits = re.fullmatch(r"t?([0-9]*)", query)
    for turn in session.active_turns[int(start[2]) + 1 :] if start else reversed(session.active_turns):
        if digits and not (turn.name[1:].startswith(digits[1]) or str(turn.number).startswith(digits[1])):
            continue
        gist = labels.turn_gist(session, turn, 60)
        text = fold(f"{gist} {session.message(turn.first).request}")
        if digits or turn.first.id.startswith(query) or all(word in text for word in _WORD_SEPARATOR.split(query)):
            part = f"{start[1]}-{turn.name}" if start else turn.name
            detail = words.joined(labels.turn_time(session, turn), labels.turn_tools(turn))
            yield Suggestion(str(Reference(name, part)), f"{turn.name} {gist}", detail)


def _stretches(session: Session, name: str, turn_number: str, typed: str) -> Iterator[Suggestion]:
    turns = (turn for turn in session.active_turns if turn.number == int(turn_number) and turn.has_stretches)
    for stretch in (one for turn in turns for one in turn.stretches() if str(one.stretch).startswith(typed)):
        label = f"{stretch.name} {labels.turn_gist(session, stretch, 60)}"
        yield Suggestion(str(Reference(name, stretch.name)), label, labels.turn_time(session, stretch))


OPERATION = Operation(CompleteParams, run)
