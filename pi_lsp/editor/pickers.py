"""Builds the rows of an editor's pickers."""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import NamedTuple

from pi_lsp.activity.edits.edits import files_touched
from pi_lsp.base.paths import file_name, relative_path
from pi_lsp.document import labels, words
from pi_lsp.document.blocks import Choice
from pi_lsp.document.choices import file_as_it_was, fork_after, retry_turn_options, view
from pi_lsp.editor import menu
from pi_lsp.errors import NotFoundError
from pi_lsp.family.titles import card_title, session_title
from pi_lsp.family.tree import Family
from pi_lsp.features.find import find, recall, search
from pi_lsp.features.find.snippets import source_label, unmarked
from pi_lsp.features.fork import sides
from pi_lsp.masking.answers import MaskedText, Origins
from pi_lsp.masking.rules.span import without_masks
from pi_lsp.operation.caller import Caller
from pi_lsp.operation.typed_filters import split_filters
from pi_lsp.search.needle import Mode, parse_search_box
from pi_lsp.search.recall.pasted import is_pasted
from pi_lsp.session import EntryRef, Session
from pi_lsp.session.address import find_entry
from pi_lsp.session.short_id import short_id
from pi_lsp.store import Store, matching
from pi_lsp.store.roots import SUBAGENT

_MAX_SESSIONS = 200
_MAX_RECALLED = 20
_MAX_HITS = 50
_MAX_MARKS = 40
_LABEL_CHARS = 80
_EVERYTHING_HINT = "With abandoned branches, thinking and whole tool outputs"


class PickerRow(NamedTuple):
    """A picker row leads to a session or an entry. `marks` are the words to highlight, as the record spells them."""

    label: str
    detail: str
    target: EntryRef
    line: int | None = None
    marks: Sequence[str] = ()


class PickerRows(NamedTuple):
    """The rows of a picker, with notes on what they leave out."""

    rows: list[PickerRow]
    truncated: bool
    partial: str = ""
    remark: str = ""


def session_rows(caller: Caller, query: str) -> PickerRows:
    sessions = find.run(caller, find.FindParams(query, limit=_MAX_SESSIONS))
    return PickerRows(list(map(_session_row, sessions.found)), sessions.truncated, remark=sessions.skipped_note)


def _session_row(found: find.FoundSession) -> PickerRow:
    card, _, title, mark, agent_label, reason = found
    when, size = words.local_time(card.last_active), words.byte_size(card.size)
    detail = words.joined(reason, mark, agent_label, when, card.cwd, size, short_id(card.id))
    return PickerRow(words.gist(title, _LABEL_CHARS), words.one_line(detail), EntryRef(card.path))


def recalled_rows(caller: Caller, query: str, *, is_quick: bool) -> PickerRows:
    """Search by rank, or exactly if the query is /a regex/ or has no word. A query of only filters lists sessions."""
    text, filters = split_filters(query, caller.store.folders[0])
    if not text.strip():
        return session_rows(caller, query)
    if parse_search_box(text.strip())[1] is Mode.REGEX or not any(map(str.isalnum, text)):
        exact = search.search_box_params(text.strip())
        return hit_rows(caller, exact._replace(**filters))
    found = recall.run(caller, recall.RecallParams(query, limit=_MAX_RECALLED, is_quick=is_quick))
    # A fork has its source's name and often repeats its words, so it would rank higher.
    named = matching.by_start_of_name(found.listing, (hit.card for hit in found.answer.hits), text).exact
    rows = list(map(_session_row, find.behind_git_name(caller.store, found.listing, find.FindParams(text, **filters))))
    for hit in sorted(found.answer.hits, key=lambda hit: named.index(hit.card) if hit.card in named else len(named)):
        turn = f"{hit.turn} {source_label(hit)}"
        where = words.joined(words.date(hit.time), file_name(hit.card.cwd), turn)
        agent, mark = found.listing.agent_label(hit.card), found.listing.mark(hit.card)
        detail = words.one_line(words.joined(mark, agent, where, found.title(hit)))
        label = words.one_line(unmarked(hit.snippet).replace("**", ""))
        rows.append(PickerRow(label, detail, hit.ref, hit.line, marks=hit.found[:_MAX_MARKS]))
        if hit.error and (fix := hit.error.incident.fix):
            about = f"What overcame it, in {fix.spot.turn}"
            rows.append(
                PickerRow(
                    words.one_line(f"↳ {fix.summary}".replace("`", "")), about, hit.error.ref(fix.spot), fix.spot.line
                )
            )
    remark = " ".join(found.remarks) if found.answer.hits or not rows else ""
    return PickerRows(rows, truncated=False, partial=found.partial, remark=remark)


def words_to_mark(query: str) -> str:
    """Return the words to highlight where a row has no marks of its own. A paste has too many small ones."""
    text = split_filters(query, "").words
    return "" if is_pasted(text) else text


def hit_rows(caller: Caller, params: search.SearchParams) -> PickerRows:
    hits = search.run(caller, params._replace(limit=_MAX_HITS))
    rows = []
    for hit in hits.found.hits:
        copies = ", ".join(short_id(card.id) for card in hit.copies)
        origin = words.joined(hits.titles[hit.card], short_id(hit.card.id), copies and f"also in {copies}")
        where = words.joined(words.date(hit.identity.time), file_name(hit.card.cwd))
        agent, mark = hits.listing.agent_label(hit.card), hits.listing.mark(hit.card)
        detail = words.joined(mark, agent, hit.turn, search.kind_of_hit(hit), origin, where)
        rows.append(PickerRow(words.one_line(unmarked(hit.snippet)), words.one_line(detail), hit.ref, hit.line))
    return PickerRows(rows, hits.truncated, hits.partial, "" if rows else hits.listing.skipped_logs_notice())


def turn_rows(session: Session) -> list[PickerRow]:
    """Return a row for each turn, newest first. A row leads to the last entry of its turn."""
    rows = []
    for turn in reversed(session.turns):
        label = f"{turn.name} {labels.turn_gist(session, turn, _LABEL_CHARS)}"
        detail = words.joined(labels.turn_marks(session, turn), labels.turn_tools(turn))
        rows.append(PickerRow(label, detail, session.ref(turn.entries[-1])))
    return rows


def no_sessions_message(store: Store) -> str | None:
    """Return a message that names the folders searched if there are no sessions at all, and otherwise None."""
    listing = store.listing()
    if listing.sessions:
        return None
    folders = [root.path for root in listing.roots if root.kind not in ("legacy", SUBAGENT)]
    places = [*folders, "this workspace"] if store.workspace else folders
    subject = "No sessions" if store.config.agents_on else "No Pi sessions"
    return words.one_line(f"{listing.skipped_logs_notice()} {subject} were found in {' or '.join(places)}.")


def fork_choices(session: Session, name: str, *, whole_turn: bool) -> list[Choice]:
    entry = find_entry(session, name)
    if not whole_turn:
        return list(menu.forks(session, entry))
    turn = session.turn_of(entry)
    return [*retry_turn_options(session, turn), fork_after(session, turn)]


def file_choices(session: Session, name: str) -> list[Choice]:
    """Offer every file that the entry's branch read or changed, starting with those nearest to the entry."""
    entry = find_entry(session, name)
    touched = files_touched(session, session.path_to(session.branch_end(entry)))
    nearest_first = sorted(touched, key=lambda one: abs(one[0].index - entry.index))
    files = dict.fromkeys(file for _, file in nearest_first)
    if not files:
        next_step = "In a terminal, `pi-lsp file SESSION PATH` gets others from git."
        raise NotFoundError("This session did not read or change any file.", next_step)
    return [
        file_as_it_was(session, entry, file)[0]._replace(text=relative_path(file, session.head.cwd), hint="")
        for file in files
    ]


def comparisons(store: Store, session: Session, name: str) -> list[Choice]:
    """Offer what the active branch can be compared with. At an abandoned entry, offer only the branches through it."""
    entry = session.at_address(name)
    branches = sides.abandoned_branches(session)
    if entry and not session.is_active(entry):
        branches = [branch for branch in branches if session.tree.leads_to(entry.index, branch.end.index)]
    offered = []
    for branch in branches:
        ended = f"Abandoned; it ends on line {branch.end.line}"
        offered.append(view(branch.name(session), "compare", ended, entry=session.ref(branch.end).address))
    if entry and not session.is_active(entry):
        return offered
    source = [view("The session that this is a fork of", "compare")] if sides.fork_source(store, session) else []
    return [*source, *_other_attempts(store, session), *offered]


def _other_attempts(store: Store, session: Session) -> Iterator[Choice]:
    """Offer the other forks of the session's source, and then its own forks."""
    card, listing = store.card(session.path), store.listing()
    if card is None:
        return
    family = Family(store, listing)
    for source, hint in ((listing.parent(card), "Another fork of the same session"), (card, "A fork of this session")):
        for fork in reversed(family.child_sessions(family.member(source)) if source else []):
            if fork.card and fork.relation == "fork" and fork.card.id != card.id:
                about = words.joined(hint, words.local_time(fork.card.written), short_id(fork.card.id))
                yield view(words.gist(card_title(listing, fork.card), _LABEL_CHARS), "compare", about, other=fork.key)


def exports() -> list[Choice]:
    def export(text: str, hint: str, form: str, **switches: bool) -> Choice:
        return Choice(text, "export", {"format": form, **switches}, hint)

    everything = {"allBranches": True, "thinking": True, "toolResults": True}
    masked, exact = partial(export, redact=True), partial(export, redact=False)
    return [
        masked("Web page, credentials masked", "The active branch as one offline file: no thinking, no images", "html"),
        masked("Markdown, credentials masked", "The messages of the active branch", "full"),
        masked("Outline, credentials masked", "Markdown with a line per turn", "outline"),
        masked("Family, credentials masked", "Markdown with its parents, forks and subagents", "family"),
        masked("Web page of everything, credentials masked", _EVERYTHING_HINT, "html", **everything),
        exact("Web page, not masked", "With images, and every file that was read", "html", toolResults=True),
        exact("Markdown, not masked", "The messages of the active branch", "full"),
    ]


def export_name(store: Store, session: Session) -> str:
    """Return a file name without an extension. Use the id if no character of the title is safe in a file name."""
    title = MaskedText(session_title(store, session), Origins(store, [session])).masked_range()
    name = words.file_safe(words.gist(without_masks(title), 40))
    return name if name != words.file_safe("") else f"session-{words.file_safe(short_id(session.id))}"
