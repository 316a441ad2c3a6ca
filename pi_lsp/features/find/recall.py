"""Finds the turns that best match a few half-remembered words."""

import os
from itertools import chain
from math import inf
from typing import TYPE_CHECKING, Annotated, NamedTuple

from pi_lsp.audience import command_name, worded
from pi_lsp.base.paths import file_name
from pi_lsp.base.values import Json
from pi_lsp.document import words
from pi_lsp.document.blocks import Block, Box, Code, Document, Faint, Link, Role, Span, Strong, item, line
from pi_lsp.errors import MissingParameterError, UsageError
from pi_lsp.family.names import shortest_name
from pi_lsp.family.titles import card_title, with_mark
from pi_lsp.features.find.snippets import marked, source_label
from pi_lsp.operation import filters
from pi_lsp.operation.caller import Caller
from pi_lsp.operation.fields import fix_fields, hit_fields, source_fields, time_or_null
from pi_lsp.operation.filters import AgentName, BranchName, Folder, Since, Source, Until, Within
from pi_lsp.operation.operation import Operation, Option
from pi_lsp.operation.typed_filters import split_filters
from pi_lsp.search.exact import SCOPES
from pi_lsp.search.recall.answer import RecallAnswer, RecallRequest, recall
from pi_lsp.search.recall.hits import RecallHit
from pi_lsp.search.recall.pasted import is_pasted
from pi_lsp.search.recall.query import parse_question
from pi_lsp.store import Listing
from pi_lsp.store.references import Reference

if TYPE_CHECKING:
    from pi_lsp.search.incidents.incident import Occurrence

_WORDS_HELP = 'what you remember, in any order and form, or a pasted error; a "phrase" must be there'
_LIKE = Option("in place of words, the error that this entry shows", cli="--like SESSION:ENTRY", lsp="like")
_TITLE_CHARS = 50
_QUERY_CHARS_SHOWN = 600
_RANKING_SECONDS = 2
_SCANNING_SECONDS = 5
_QUICK_SECONDS = 0.4


class RecallParams(NamedTuple):
    """The parameters of `recall`. `is_quick` asks for a fast first answer while the user is typing."""

    query: Annotated[
        str,
        Option(
            _WORDS_HELP, "[WORDS...]", "query pattern", "query", example="theme crash on startup", may_be_piped=True
        ),
    ] = ""
    like: Annotated[str, _LIKE] = ""
    within: Within = ""
    scope: Annotated[str, Option("the role to look in", cli="--scope", tool="scope", choices=SCOPES)] = "all"
    cwd: Folder = ""
    since: Since = ""
    until: Until = ""
    source: Source = ""
    agent: AgentName = ""
    branch: BranchName = ""
    limit: Annotated[int, Option("how many turns", cli="--limit N", tool="limit")] = 10
    is_quick: bool = False
    for_page: bool = False


class RecallResult(NamedTuple):
    """The result of `recall`. `partial` says what was not searched in time, and is empty if everything was."""

    answer: RecallAnswer
    listing: Listing
    remarks: list[str]
    partial: str
    query_to_show: str = ""
    """A page repeats what was asked."""

    def document(self) -> Document:
        if not self.query_to_show:
            hits = list(chain.from_iterable(map(self._hit_blocks, self.answer.hits)))
            remarks = list(map(line, self.remarks))
            return Document([*remarks, *hits] if self.answer.is_a_new_error else [*hits, *remarks])
        last_line = self.query_to_show.strip().rpartition("\n")[2]
        asked = Code(words.cut_start(self.query_to_show.strip(), _QUERY_CHARS_SHOWN))
        cards = [Box(Role.SETTLED_FINDING, self._hit_blocks(hit)) for hit in self.answer.hits]
        notes = map(line, filter(None, (*self.remarks, self.partial)))
        return Document([asked, *notes, *cards], subject=f"Seen before? {words.gist(last_line, _TITLE_CHARS)}")

    def _hit_blocks(self, hit: RecallHit) -> list[Block]:
        reference = Reference(shortest_name(self.listing, hit.card), _reference_part(hit))
        day = words.local_time(hit.time, "%Y-%m-%d")
        facts = words.joined(day, file_name(hit.card.cwd), self.listing.agent_label(hit.card))
        title = with_mark(self.title(hit), self.listing.mark(hit.card))
        heading = line(Link(reference.as_typed, hit.ref), " ", Strong(title), Faint(f" · {facts}"), target=hit.ref)
        address = "" if self.query_to_show else hit.ref.address
        origin = Faint(f"{words.spaced(source_label(hit), address)}: ")
        fix = [item(*_fix_spans(hit.error), depth=1)] if hit.error else []
        return [heading, item(origin, *marked(hit.snippet), depth=1), *fix]

    def data(self) -> Json:
        return {
            "hits": list(map(self._hit_data, self.answer.hits)),
            "corrections": self.answer.corrections,
            "truncated": self.answer.truncated,
            "partial": self.partial or None,
            "unindexedBytes": self.answer.backlog,
            "note": " ".join(self.remarks) or None,
        }

    def title(self, hit: RecallHit) -> str:
        return words.gist(card_title(self.listing, hit.card), _TITLE_CHARS)

    def _hit_data(self, hit: RecallHit) -> Json:
        return {
            **hit_fields(hit.card, hit.turn, hit.ref, hit.line, hit.snippet.text),
            "score": round(hit.score, 4),
            "marks": hit.snippet.marks,
            "kind": hit.kind.value,
            "title": self.title(hit),
            "time": time_or_null(hit.time),
            "cwd": hit.card.cwd,
            "reference": str(Reference(self.listing.reference_name(hit.card), _reference_part(hit))),
            "last": hit.last.address,
            "agent": hit.card.agent,
            **source_fields(self.listing, hit.card),
            **_error_data(hit),
        }


def run(caller: Caller, params: RecallParams) -> RecallResult:
    typed = split_filters(params.query, caller.store.folders[0])
    params = params._replace(query=typed.words, **typed.filters)
    failed_entry = ""
    if params.like:
        from pi_lsp.features.find.failed_step import error_at  # other queries read no session whole

        failed_entry, error = error_at(caller, params.like)
        params = params._replace(query=error)
    if not params.query.strip():
        raise MissingParameterError("query")
    question = parse_question(params.query, is_output=bool(failed_entry))
    if not question.words:
        advice = f"Give some words, or use {command_name('search')} for symbols."
        raise UsageError(f"'{params.query}' has no word to look for.", advice)
    listing = caller.store.listing()
    criteria = filters.filters_in(caller.store, params)
    files = filters.conversations_to_search(caller.store, listing, params.within, criteria)
    request = RecallRequest(question, params.limit, params.scope, criteria.period, *_seconds(params))
    request = request._replace(asking_session=os.environ.get("PI_LSP_ASKING_SESSION", ""), failed_entry=failed_entry)
    answer = recall(caller.store, listing, files, request)
    total = filters.session_count(listing, files)
    partial = _partial_note(listing, answer, total)
    caller.warnings += filter(None, (*listing.warnings(), partial))
    if not params.within:
        caller.unindexed_bytes = answer.backlog
    notes = filters.coverage_notes(listing, params, params.within, len(answer.hits), is_cut=answer.truncated)
    remarks = _remarks(params, answer, total) + notes
    return RecallResult(answer, listing, remarks, partial, query_to_show=params.query if params.for_page else "")


def _seconds(params: RecallParams) -> tuple[float, float | None]:
    """Return the time limits for ranking unindexed sessions and for scanning. Named sessions are read in full."""
    if params.is_quick:
        return _QUICK_SECONDS, _QUICK_SECONDS
    return (inf, None) if params.within else (_RANKING_SECONDS, _SCANNING_SECONDS)


def _error_data(hit: RecallHit) -> Json:
    if hit.error is None:
        return {}
    return {"fix": fix_fields(hit.error.card, hit.error.incident.fix), "sameError": not hit.is_only_similar}


def _fix_spans(error: "Occurrence") -> list[Span]:
    fix = error.incident.fix
    if fix is None:
        return [Faint("No later step is seen to overcome it.")]
    spot = fix.spot
    return [Faint(f"fix {spot.turn} "), Link(spot.address, error.ref(spot), f"line {spot.line:,}"), ": ", fix.summary]


def _reference_part(hit: RecallHit) -> str:
    return hit.turn if hit.is_active else hit.ref.address


def _partial_note(listing: Listing, answer: RecallAnswer, total: int) -> str:
    unranked, unsearched = (filters.session_count(listing, files) for files in (answer.unranked, answer.unsearched))
    sessions = words.count(total, "session")
    if unranked:
        advice = worded(terminal="`pi-lsp index` completes the index.", editor="Indexing goes on in the background.")
        return f"Partial: {unranked:,} of {sessions} are not ranked yet. {advice}"
    return f"Partial: the tool output of {unsearched:,} of {sessions} was not searched in time." if unsearched else ""


def _remarks(params: RecallParams, answer: RecallAnswer, total: int) -> list[str]:
    filter_text = filters.describe_filters(params)
    if not total:
        return [filters.no_session_message(params)]
    if not answer.hits and params.like:
        return [f"No other step printed this error, in {words.count(total, 'session')}."]
    if not answer.hits:
        advice = "Drop a filter, or try other words" if filter_text or params.scope != "all" else "Try other words"
        return [f"{filters.no_match_message(params, total)} {advice}."]
    if answer.is_a_new_error:
        return ["No command is seen to have printed this error. These turns only share some of its words."]
    remarks = [f"Read '{word}' as '{correction}'." for word, correction in answer.corrections.items()]
    is_certain = not answer.unranked and not answer.unsearched
    if answer.unknown_words and is_certain and not is_pasted(params.query):
        remarks.append(f"No match for: {', '.join(answer.unknown_words)}.")
    return [" ".join(remarks)] if remarks else []


OPERATION = Operation(RecallParams, run)
