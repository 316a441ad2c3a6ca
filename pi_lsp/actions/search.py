"""Searches the text of sessions."""

from itertools import groupby
from typing import Annotated, NamedTuple

from pi_lsp.actions.caller import Caller
from pi_lsp.actions.operation import Folder, Operation, Option
from pi_lsp.core.values import Json
from pi_lsp.errors import PiLspError, UsageError
from pi_lsp.family.names import card_of
from pi_lsp.family.titles import card_title
from pi_lsp.search.exact import DEFAULT_LIMIT, SCOPES, Found, Query, search
from pi_lsp.search.needle import Mode, is_regex, typed_query
from pi_lsp.search.scan import Hit
from pi_lsp.store.cards import Card
from pi_lsp.store.listing import Listing, newest_first
from pi_lsp.store.project import of_folder
from pi_lsp.store.references import MAX_BATCH, looks_like_a_path, parse_reference, split_names
from pi_lsp.store.store import Store
from pi_lsp.views import words
from pi_lsp.views.document import Block, Document, Item, Section, item, line

_PATTERN_HELP = "text in any case; put -- before one that starts with a dash"
_TOOL_PATTERN_HELP = "a case-insensitive regex, taken literally if it is invalid"
_WITHIN_HELP = "only these sessions, separated by commas"


class Given(NamedTuple):
    pattern: Annotated[str, Option(_PATTERN_HELP, "PATTERN", "pattern", example="login", tool_help=_TOOL_PATTERN_HELP)]
    within: Annotated[str, Option(_WITHIN_HELP, cli="--in SESSION,…", tool="session")] = ""
    regex: Annotated[bool, Option("PATTERN is a Python regular expression", cli="--regex")] = False
    scope: Annotated[str, Option("the role to look in", cli="--scope", tool="scope", choices=SCOPES)] = "all"
    cwd: Folder = ""
    limit: Annotated[int | None, Option(f"how many hits ({DEFAULT_LIMIT})", cli="--limit N", tool="limit")] = None
    seconds: Annotated[float | None, Option("end after this long (a regex: 10)", cli="--timeout SECONDS")] = None
    any_order: bool = False
    """Each word or quoted phrase must be in the entry."""
    as_session_reader: bool = False
    """That tool's rules: a valid regex is one, and the default limit is for each session named."""


class Hits(NamedTuple):
    found: Found
    titles: dict[Card, str]
    remarks: list[str]
    partial: str
    """Says how much the time did not reach, if any."""

    @property
    def truncated(self) -> bool:
        return self.found.truncated or bool(self.partial)

    def document(self) -> Document:
        blocks: list[Block] = []
        for card, hits in groupby(self.found.hits, key=lambda hit: hit.card):
            title = words.joined(card.id, words.local_time(card.last_active), card.cwd)
            blocks.append(Section(title, list(map(_hit_item, hits))))
        return Document([*blocks, *map(line, self.remarks)])

    def data(self) -> Json:
        return {
            "hits": [_hit_data(hit, self.titles[hit.card]) for hit in self.found.hits],
            "truncated": self.truncated,
            "partial": self.partial or None,
            "unindexedBytes": self.found.backlog,
        }


def run(caller: Caller, given: Given) -> Hits:
    store, listing = caller.store, caller.store.listing()
    names = split_names(listing, given.within)
    query = _query(caller, given, len(names))
    files = newest_first(_files_named(store, listing, names)) if names else listing.files
    if given.cwd:
        files = of_folder(files, given.cwd)
    found = search(store.cache_dir, listing, files, query, caller.stop)
    total, unsearched = _session_count(listing, files), _session_count(listing, found.unsearched)
    partial = ""
    if unsearched:
        left = f"{unsearched} of {words.count(total, 'session')}"
        partial = f"The search ended at its time limit of {query.seconds:g} s, with {left} not searched."
        if query.mode is Mode.REGEX and not found.hits:
            raise PiLspError(partial, "Simplify the regex, search fewer sessions, or raise the limit (--timeout).")
    caller.warnings += filter(None, (*listing.warnings(), *found.warnings, partial))
    if not names:
        caller.unindexed_bytes = found.backlog
    titles = {card: words.gist(card_title(listing, card), 60) for card in {hit.card for hit in found.hits}}
    return Hits(found, titles, _remarks(query, found, names, total - unsearched), partial)


def as_typed(text: str, seconds: float | None) -> Given:
    """In a search box. A regex has its own time limit."""
    pattern, mode = typed_query(text)
    return Given(pattern, regex=True) if mode is Mode.REGEX else Given(pattern, any_order=True, seconds=seconds)


def kind_of_hit(hit: Hit) -> str:
    return "thinking" if hit.in_thinking else hit.kind.value


def _query(caller: Caller, given: Given, session_count: int) -> Query:
    limit = given.limit or DEFAULT_LIMIT
    if given.as_session_reader:
        if session_count > MAX_BATCH:
            advice = f'Give at most {MAX_BATCH}, or leave "session" out to search all.'
            raise UsageError(f"{session_count} sessions were given.", advice)
        limit = given.limit or DEFAULT_LIMIT * max(1, session_count)
    if given.regex or (given.as_session_reader and is_regex(given.pattern)):
        return Query(given.pattern, Mode.REGEX, given.scope, limit, given.seconds or caller.store.config.regex_seconds)
    return Query(given.pattern, Mode.WORDS if given.any_order else Mode.LITERAL, given.scope, limit, given.seconds)


def _files_named(store: Store, listing: Listing, names: list[str]) -> set[Card]:
    """A path means that file alone."""
    files: set[Card] = set()
    for name in names:
        card = card_of(store, listing, name)
        files.update([card] if looks_like_a_path(name) else listing.with_copies(card))
    return files


def _session_count(listing: Listing, files: list[Card]) -> int:
    if files is listing.files:
        return len(listing.sessions)
    return len({listing.original(card).path for card in files})


def _remarks(query: Query, found: Found, names: list[str], searched: int) -> list[str]:
    remarks = []
    if not found.hits:
        remarks.append(f"No match in {words.count(searched, 'session')}.")
    if not found.hits and query.mode is Mode.REGEX:
        remarks.append("The pattern was read as a regex; put a backslash before ( [ . * + ? to find those.")
    if any(parse_reference(name).part for name in names):
        remarks.append("Whole sessions were searched, not only the turns named.")
    if found.truncated:
        remarks.append(f"There are more than these {query.limit} hits; raise the limit or narrow the search.")
    return remarks


def _hit_item(hit: Hit) -> Item:
    copies = f" (also in {', '.join(card.id for card in hit.copies)})" if hit.copies else ""
    return item(f"{hit.turn} {hit.ref.address} {kind_of_hit(hit)}: {hit.snippet}{copies}", target=hit.ref)


def _hit_data(hit: Hit, title: str) -> Json:
    return {
        "session": hit.card.id,
        "path": hit.card.path,
        "turn": hit.turn,
        "entry": hit.ref.address,
        "line": hit.line,
        "snippet": hit.snippet,
        "kind": hit.kind.value,
        "title": title,
        "cwd": hit.card.cwd,
        "copies": [{"session": card.id, "path": card.path} for card in hit.copies],
        "label": kind_of_hit(hit),
    }


OPERATION = Operation(Given, run, in_tool={"as_session_reader": True})
