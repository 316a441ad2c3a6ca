"""Searches sessions for exact text or a regular expression."""

from collections.abc import Mapping
from itertools import groupby
from typing import Annotated, NamedTuple

from pi_lsp.audience import worded
from pi_lsp.base.patterns import lazy_regex
from pi_lsp.base.quoting import command_line, quoted
from pi_lsp.base.values import Json
from pi_lsp.document import words
from pi_lsp.document.blocks import Block, Document, Item, Section, item, line
from pi_lsp.errors import PiLspError, UsageError
from pi_lsp.family.titles import card_title
from pi_lsp.features.find.snippets import marked
from pi_lsp.operation import filters
from pi_lsp.operation.caller import Caller
from pi_lsp.operation.fields import hit_fields, source_fields
from pi_lsp.operation.filters import AgentName, BranchName, Folder, Since, Source, Until, Within
from pi_lsp.operation.operation import Operation, Option
from pi_lsp.search.exact import SCOPES, ExactSearchResult, search
from pi_lsp.search.needle import Mode, has_regex_syntax, parse_search_box, regex_error
from pi_lsp.search.scan import SearchHit
from pi_lsp.search.scanning import DEFAULT_LIMIT, Query
from pi_lsp.store import Card, Listing
from pi_lsp.store.references import MAX_BATCH, split_names

_JAVASCRIPT_LITERAL = lazy_regex(r"/.+/[dgimsuvy]*")
_PATTERN_HELP = "text in any case; put -- before one that starts with a dash"
_TOOL_PATTERN_HELP = "a case-insensitive regex, taken literally if it is invalid"


class SearchParams(NamedTuple):
    """The parameters of `search`.

    With `any_order`, each word or quoted phrase must be in the entry. `session_reader_rules` follows
    pi-session-reader: a valid regex is treated as one, and the default limit applies to each session named.
    """

    pattern: Annotated[str, Option(_PATTERN_HELP, "PATTERN", "pattern", example="login", tool_help=_TOOL_PATTERN_HELP)]
    within: Within = ""
    regex: Annotated[bool, Option("PATTERN is a Python regular expression", cli="--regex")] = False
    scope: Annotated[str, Option("the role to look in", cli="--scope", tool="scope", choices=SCOPES)] = "all"
    cwd: Folder = ""
    since: Since = ""
    until: Until = ""
    source: Source = ""
    agent: AgentName = ""
    branch: BranchName = ""
    limit: Annotated[int | None, Option(f"how many hits ({DEFAULT_LIMIT})", cli="--limit N", tool="limit")] = None
    seconds: Annotated[float | None, Option("end after this long (a regex: 10)", cli="--timeout SECONDS")] = None
    any_order: bool = False
    session_reader_rules: bool = False


class SearchResult(NamedTuple):
    """The result of `search`. `partial` says what was not searched in time, and is empty if everything was."""

    found: ExactSearchResult
    titles: dict[Card, str]
    listing: Listing
    remarks: list[str]
    partial: str

    @property
    def truncated(self) -> bool:
        return self.found.truncated or bool(self.partial)

    def document(self) -> Document:
        blocks: list[Block] = []
        for card, hits in groupby(self.found.hits, key=lambda hit: hit.card):
            agent, mark = self.listing.agent_label(card), self.listing.mark(card)
            title = words.joined(card.id, agent, mark, words.local_time(card.last_active), card.cwd)
            blocks.append(Section(title, list(map(_hit_item, hits))))
        return Document([*blocks, *map(line, self.remarks)])

    def data(self) -> Json:
        return {
            "hits": [_hit_data(self.listing, hit, self.titles[hit.card]) for hit in self.found.hits],
            "truncated": self.truncated,
            "partial": self.partial or None,
            "unindexedBytes": self.found.backlog,
        }


def run(caller: Caller, params: SearchParams) -> SearchResult:
    store = caller.store
    listing = store.listing()
    criteria = filters.filters_in(store, params)
    query = _query(caller, params, len(split_names(listing, params.within)))._replace(period=criteria.period)
    files = filters.conversations_to_search(store, listing, params.within, criteria)
    found = search(store.cache_dir, listing, files, query)
    total = filters.session_count(listing, files)
    unsearched = filters.session_count(listing, found.unsearched)
    partial = ""
    if unsearched:
        left = f"{unsearched} of {words.count(total, 'session')}"
        partial = f"The search ended at its time limit of {query.seconds:g} s, with {left} not searched."
        if query.mode is Mode.REGEX and not found.hits:
            advice = worded(
                terminal="Simplify the regex, search fewer sessions, or raise the limit (--timeout).",
                editor="Simplify the regex, or search fewer sessions.",
            )
            raise PiLspError(partial, advice)
    caller.warnings += filter(None, (*listing.warnings(), *found.warnings, partial, _recall_hint(params, query, found)))
    if not params.within:
        caller.unindexed_bytes = found.backlog
    titles = {card: words.gist(card_title(listing, card), 60) for card in {hit.card for hit in found.hits}}
    notes = filters.coverage_notes(listing, params, params.within, len(found.hits), is_cut=found.truncated)
    return SearchResult(found, titles, listing, _remarks(params, query, found, total - unsearched) + notes, partial)


def search_box_params(text: str) -> SearchParams:
    """Return the parameters for the text in a search box."""
    pattern, mode = parse_search_box(text)
    return SearchParams(pattern, regex=True) if mode is Mode.REGEX else SearchParams(pattern, any_order=True)


def kind_of_hit(hit: SearchHit) -> str:
    return "thinking" if hit.in_thinking else hit.kind.value


def _query(caller: Caller, params: SearchParams, session_count: int) -> Query:
    limit = params.limit or DEFAULT_LIMIT
    if params.session_reader_rules:
        if session_count > MAX_BATCH:
            advice = f'Give at most {MAX_BATCH}, or leave "session" out to search all.'
            raise UsageError(f"{session_count} sessions were given.", advice)
        limit = params.limit or DEFAULT_LIMIT * max(1, session_count)
    if params.regex or (_may_be_a_regex(params) and not regex_error(params.pattern)):
        seconds = params.seconds or caller.store.config.regex_seconds
        return Query(params.pattern, Mode.REGEX, params.scope, limit, seconds)
    return Query(params.pattern, Mode.WORDS if params.any_order else Mode.LITERAL, params.scope, limit, params.seconds)


def _may_be_a_regex(params: SearchParams) -> bool:
    return params.session_reader_rules and has_regex_syntax(params.pattern)


def _recall_hint(params: SearchParams, query: Query, found: ExactSearchResult) -> str:
    typed = params.pattern.split()
    has_words = query.mode is Mode.LITERAL and any(map(str.isalnum, params.pattern))
    if not has_words or (found.hits and len(typed) == 1):
        return ""
    how = 'the action "recall"' if params.session_reader_rules else _recall_command(typed)
    return f"That was an exact search. For these words in any order or form, use: {how}"


def _advice_on_stray_words(values: Mapping[str, object], stray: list[str]) -> str:
    typed = [str(values["pattern"]), *stray]
    return (
        f"For these words in any order or form, use: {_recall_command(typed)}\n"
        f"For exactly this text, put it in quotes: {quoted(' '.join(typed))}"
    )


def _recall_command(typed: list[str]) -> str:
    has_a_dash = any(word.startswith("-") for word in typed)
    return command_line(["pi-lsp", "recall", *(["--"] if has_a_dash else []), *typed])


def _remarks(params: SearchParams, query: Query, found: ExactSearchResult, searched: int) -> list[str]:
    remarks = []
    if not found.hits:
        remarks.append(filters.no_match_message(params, searched))
        if query.mode is Mode.REGEX:
            remarks.append("The pattern was read as a regex; put a backslash before ( [ . * + ? to find those.")
        if params.session_reader_rules and _JAVASCRIPT_LITERAL.fullmatch(params.pattern):
            remarks.append("The slashes were taken literally. Give a regex without the slashes and flags around it.")
    if _may_be_a_regex(params) and query.mode is not Mode.REGEX:
        error = regex_error(params.pattern)
        remarks.append(f"The pattern was taken literally. It is not a valid Python regex: {error}.")
    if found.truncated:
        remarks.append(f"More matches follow the first {query.limit}; raise the limit or narrow the search.")
    return remarks


def _hit_item(hit: SearchHit) -> Item:
    copies = f" (also in {', '.join(card.id for card in hit.copies)})" if hit.copies else ""
    return item(f"{hit.turn} {hit.ref.address} {kind_of_hit(hit)}: ", *marked(hit.snippet), copies, target=hit.ref)


def _hit_data(listing: Listing, hit: SearchHit, title: str) -> Json:
    return {
        **hit_fields(hit.card, hit.turn, hit.ref, hit.line, hit.snippet.text),
        "title": title,
        "cwd": hit.card.cwd,
        "copies": [{"session": card.id, "path": card.path} for card in hit.copies],
        "label": kind_of_hit(hit),
        "agent": hit.card.agent,
        **source_fields(listing, hit.card),
    }


OPERATION = Operation(SearchParams, run, extra_arguments_hint=_advice_on_stray_words)
