"""Lists sessions, or finds them by id, name, words of their prompts, a branch or a commit."""

import os
from collections.abc import Iterable
from itertools import chain, islice
from typing import Annotated, NamedTuple

from pi_lsp.audience import command_name
from pi_lsp.base.paths import file_name
from pi_lsp.base.patterns import lazy_regex
from pi_lsp.base.values import Json, iso_time
from pi_lsp.document import words
from pi_lsp.document.agents import AGENT_COLUMN, without_an_empty_agent_column
from pi_lsp.document.blocks import Block, Document, Link, Mono, Table, line
from pi_lsp.family.titles import USUAL_BRANCHES, card_title, telling_branch, with_mark
from pi_lsp.operation.caller import Caller
from pi_lsp.operation.fields import source_fields
from pi_lsp.operation.filters import (
    AgentName,
    BranchName,
    Folder,
    Since,
    Source,
    Until,
    describe_filters,
    filters_in,
    note_on_thin_answer,
)
from pi_lsp.operation.operation import Operation, Option
from pi_lsp.operation.typed_filters import split_filters
from pi_lsp.session import EntryRef
from pi_lsp.store import Card, Listing, Store, matching
from pi_lsp.store.cards import SessionOverview
from pi_lsp.store.references import parse_reference

_QUERY_HELP = (
    "words of a name or of any prompts, in any order, a part of an id, a branch or a commit; left out, the newest"
)
_MAY_BE_A_GIT_NAME = lazy_regex(r"\w[\w./@+-]{2,}")


class FindParams(NamedTuple):
    """The parameters of `find`."""

    query: Annotated[str, Option(_QUERY_HELP, cli="[QUERY...]", tool="query")] = ""
    cwd: Folder = ""
    since: Since = ""
    until: Until = ""
    source: Source = ""
    agent: AgentName = ""
    branch: BranchName = ""
    limit: Annotated[int, Option("how many sessions", cli="--limit N", tool="limit")] = 20


class FoundSession(NamedTuple):
    """A session that `find` lists, with the details that it shows."""

    card: Card
    overview: SessionOverview
    title: str
    mark: str
    agent_label: str
    reason: str = ""
    """This names the branch or the commit that it was found by."""


class FindResult(NamedTuple):
    """The result of `find`."""

    found: list[FoundSession]
    truncated: bool
    remark: str
    listing: Listing
    skipped_note: str = ""
    """This says that agents are off, if little was found."""

    def document(self) -> Document:
        rows = [
            (
                words.local_time(card.last_active),
                agent_label,
                Link(card.id, EntryRef(card.path)),
                Mono(card.cwd, is_a_path=True),
                with_mark(words.gist(title, 60), mark),
            )
            for card, _, title, mark, agent_label, _ in self.found
        ]
        table = Table(("last active", AGENT_COLUMN, "session", "folder", "title"), rows)
        blocks: list[Block] = [without_an_empty_agent_column(table)] if rows else []
        return Document([*blocks, *map(line, filter(None, (self.remark, self.skipped_note)))])

    def data(self) -> Json:
        sessions = [_session_data(self.listing, one) for one in self.found]
        return {"sessions": sessions, "truncated": self.truncated, "note": self.skipped_note or None}


def run(caller: Caller, params: FindParams) -> FindResult:
    typed = split_filters(params.query, caller.store.folders[0])
    params = params._replace(query=typed.words, **typed.filters)
    listing = caller.store.listing()
    by_git = {one.card: one for one in behind_git_name(caller.store, listing, params)}
    others = (card for card in _matching(caller.store, listing, params) if card not in by_git)
    cards = list(islice(chain(by_git, others), params.limit + 1))
    found = [by_git.get(card) or _found_session(listing, card) for card in cards[: params.limit]]
    caller.warnings += listing.warnings()
    if len(cards) > params.limit:
        remark = f"More sessions match; raise the limit of {params.limit} or narrow the query."
        return FindResult(found, True, remark, listing)
    remark = "" if found else _no_match_message(listing, params)
    return FindResult(found, False, remark, listing, note_on_thin_answer(listing, params, len(found)))


def behind_git_name(store: Store, listing: Listing, params: FindParams) -> list[FoundSession]:
    """If the query is a commit's hash or a branch's name, return the sessions that made it or were on it."""
    name = params.query.strip()
    if not _MAY_BE_A_GIT_NAME.fullmatch(name) or name in USUAL_BRANCHES or matching.is_an_id(listing, name):
        return []
    from pi_lsp.attribution.named_commits import sessions_behind  # other queries need neither git nor the index

    if not (found := sessions_behind(store, listing, name).items()):
        return []
    filters = filters_in(store, params)
    wanted = set(filters.shown(filters.sessions(listing)))
    return [_found_session(listing, card)._replace(reason=reason) for card, reason in found if card in wanted]


def _found_session(listing: Listing, card: Card) -> FoundSession:
    overview = listing.catalog.overview(card)
    return FoundSession(card, overview, card_title(listing, card), listing.mark(card), listing.agent_label(card))


def _matching(store: Store, listing: Listing, params: FindParams) -> Iterable[Card]:
    query = params.query.strip()
    wants_all = query in ("", "recent")
    filters = filters_in(store, params)
    if wants_all and not filters.narrows:
        return listing.newest_sessions(params.limit + 1)
    cards = filters.sessions(listing)
    if wants_all:
        return filters.shown(cards)
    if query.startswith("#") and len(query) > 1:
        query = parse_reference(query).session
    if matching.looks_like_an_id(query) and (exact := [card for card in cards if card.id == query]):
        return exact
    has_words = matching.WordMatcher(listing, query.split(), _extra_text_by_path(store, listing, query))
    shown = filters.shown(cards)
    by_id = matching.by_id_or_file(shown, query) or matching.by_id_or_file(cards, query)
    named = matching.by_start_of_name(listing, shown, query)
    return matching.merge_matches(by_id, chain(named.exact, named.longer, filter(has_words, shown)), query)


def _extra_text_by_path(store: Store, listing: Listing, query: str) -> dict[str, str]:
    """Return more text to match for each session: its folder, project and branch, and the details of a subagent."""
    texts = {}
    for card in listing.sessions:
        folders = dict.fromkeys((card.cwd, listing.project_of(card)))
        names = folders if os.sep in query else map(file_name, folders)
        texts[card.path] = " ".join([*names, telling_branch(card)])
    if any(map(listing.in_subagent_root, listing.sessions)):
        from pi_lsp.family.subagents import Subagents

        for subagent in Subagents(store, listing).all:
            if subagent.key in texts:
                facts = subagent.facts
                texts[subagent.key] += f" {facts.record_id} {facts.task} {facts.slug} {facts.agent}"
    return texts


def _no_match_message(listing: Listing, params: FindParams) -> str:
    if not listing.sessions:
        return f"No sessions were found. {command_name('doctor')} shows where pi-lsp looks for them."
    total = len(listing.sessions)
    none = f"None of {words.count(total, 'session')}" if total > 1 else "No session"
    if not (query := params.query.strip()):
        filter_text = describe_filters(params)
        if params.since or params.until:
            return f"{none} was active {filter_text}. Widen the period, or drop a filter."
        if params.agent or params.branch:
            advice = f"Drop a filter, or see where {command_name('doctor')} looks for them."
            return f"There is no session {filter_text}. {advice}"
        return f"{none} matches that folder or source. Without the filter, {command_name('find')} shows their folders."
    advice = "Drop the folder or source filter" if params.cwd or params.source else "Try fewer words"
    if params.agent or params.branch:
        advice = f"Drop the {'agent' if params.agent else 'branch'} filter"
    if params.since or params.until:
        advice = "Widen the period"
    return f"{none} matches '{query}'. {advice}, or look in their whole text with {command_name('search')}."


def _session_data(listing: Listing, found: FoundSession) -> Json:
    card, overview, title, *_ = found
    return {
        "id": card.id,
        "path": card.path,
        "name": overview.name or None,
        "cwd": card.cwd,
        "size": card.size,
        **source_fields(listing, card),
        "title": words.gist(title, 80),
        "lastActive": iso_time(card.last_active),
        "agent": card.agent,
    }


OPERATION = Operation(FindParams, run)
