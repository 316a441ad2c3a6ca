"""Finds the turns that made a commit's changes, whoever committed them."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from pi_lsp.activity.commits import Commit, CommitRole
from pi_lsp.activity.file_events import FileEventKind, Method
from pi_lsp.attribution.authorship import COMMITTING_SECONDS, DISTINCTIVE_LETTERS, AttributionRule, FileActions
from pi_lsp.attribution.blame_search import BlameSearch
from pi_lsp.attribution.by_commands import may_reach, ran_for, reaches
from pi_lsp.attribution.changed_files import ChangedFile, changed_files
from pi_lsp.attribution.file_actions import Action, BlamedLog, FileAction, newest_first
from pi_lsp.attribution.gaps import Gaps, gaps_around
from pi_lsp.attribution.inference import is_of_the_project
from pi_lsp.attribution.origins import DAY_SECONDS, LineOrigin
from pi_lsp.git.repository import Repository, Revision
from pi_lsp.search.fact_lookup import FactLookup
from pi_lsp.search.facts import Fact
from pi_lsp.store import Listing


class TurnContribution(NamedTuple):
    """One turn's part in a commit. `action` is its last one under the most certain rule."""

    action: Action
    rule: AttributionRule
    files: list[str]
    lines: int
    """If the turn has recorded edits, `files` and `lines` count only those, and `further_lines` counts the rest."""
    further_lines: int = 0


class CommitBlame(NamedTuple):
    """The turns that made a commit: first those with recorded edits, then the likely ones, each oldest first."""

    contributions: list[TurnContribution]
    committer: Action | None
    added: int
    recorded: int
    inferred: int
    """Of the `added` lines that were looked for, edits wrote `recorded`, and `inferred` more have a likely turn."""
    gaps: Gaps
    files_left_out: int
    files_without_text: int
    """The clone lacks what these files held before or after the commit."""


class _Credit(NamedTuple):
    action: Action
    rule: AttributionRule
    file: str
    lines: int


def blame_commit(facts: FactLookup, listing: Listing, repository: Repository, revision: Revision) -> CommitBlame:
    files, files_left_out = changed_files(repository, revision)
    search = BlameSearch(facts, listing, repository, [file.subject for file in files])
    writers = search.writers(until=max(revision.time, revision.committer_time))
    actions = search.actions_on_subjects(writers, periods=[file.origin for file in files])
    blamed = search.blame_lines(actions)
    authors = ((file, line.author) for file, lines in zip(files, blamed, strict=True) for line in lines.values())
    additions = [_Credit(author.action, author.rule, file.path, lines=1) for file, author in authors if author]
    others = [credit for file, own in zip(files, actions, strict=True) for credit in _other_edits(file, own)]
    credited = {credit.file for credit in (*additions, *others)}
    others += _commands(search, [file for file in files if file.path not in credited])
    added = sum(len(file.subject.origins) for file in files)
    recorded = sum(credit.rule is AttributionRule.EDIT for credit in additions)
    unknown = {
        file.origin for file, lines in zip(files, blamed, strict=True) if not all(one.author for one in lines.values())
    }
    if committer := _committer(search, revision):
        committer.log.facts.load_map()
    return CommitBlame(
        contributions=_contributions(additions + others),
        committer=committer,
        added=added,
        recorded=recorded,
        inferred=len(additions) - recorded,
        gaps=gaps_around(search, unknown if additions or others else {file.origin for file in files}),
        files_left_out=files_left_out,
        files_without_text=sum(not file.has_text for file in files),
    )


def _other_edits(file: ChangedFile, actions: FileActions) -> Iterator[_Credit]:
    """Credit edits made for this commit that brought no new line."""
    for edit in actions.edits():
        if file.origin.directly_follows(edit.time) and _is_in_the_change(edit, file):
            yield _Credit(edit, AttributionRule.EDIT, file.path, lines=0)


def _is_in_the_change(edit: FileAction, file: ChangedFile) -> bool:
    """Check whether the edit removed the file or some of its lines, added another copy of a line, or respaced one."""
    if edit.event.kind in (FileEventKind.DELETED, FileEventKind.MOVED) and file.is_gone_or_moved:
        return True
    text = edit.text
    is_recent = file.origin.directly_follows(edit.time, DAY_SECONDS)
    if not text.added <= file.subject.text.rows_with.keys():
        return False
    if not file.has_text:
        return is_recent and bool(text.added or edit.lines.is_within_a_line)
    lost = text.removed & file.removed
    if any(file.before.sizes[line] >= DISTINCTIVE_LETTERS for line in lost):
        return True
    if not is_recent or edit.replaces_all:
        return False
    if text.added:
        return text.added <= file.repeated and any(text.fits(file.subject.text, line).by_row for line in text.added)
    return bool(lost) or (not text.removed and not file.respaced.isdisjoint(text.after))


def _commands(search: BlameSearch, files: Sequence[ChangedFile]) -> Iterator[_Credit]:
    """For files that nothing accounts for, find the last command that can have removed, moved or respaced them."""
    files = [
        file for file in files if file.is_gone_or_moved or file.respaced or (file.removed and not file.subject.origins)
    ]
    if not files:
        return
    origins = {file.origin for file in files}
    logs = search.open([*search.active_before(origins), *(log.card for log in search.logs.values())])
    earliest = min(origin.since for origin in origins)
    commands = newest_first(
        action
        for log in logs
        for action in log.actions
        if action.event.method is not Method.TOOL and earliest <= (action.time or 0) < files[0].origin.authored + 1
    )
    possible = [[command for command in commands if _may_explain(command, file)] for file in files]
    search.place_or_presume(command.log for own in possible for command in own)
    for file, own in zip(files, possible, strict=True):
        if command := next((one for one in own if _explains(one, file)), None):
            yield _Credit(command, AttributionRule.COMMAND, file.path, lines=0)


def _may_explain(command: FileAction, file: ChangedFile) -> bool:
    event = command.event
    if event.kind in (FileEventKind.DELETED, FileEventKind.MOVED):
        return file.is_gone_or_moved and file.origin.directly_follows(command.time)
    if event.method is Method.FORMATTER:
        can_do_it = bool(file.respaced) and not file.subject.origins  # whoever wrote new lines may have respaced others
    else:
        can_do_it = event.method is Method.LINE_DELETION and bool(file.removed)
    return can_do_it and ran_for(file.origin, command) and may_reach(file.subject, command)


def _explains(command: FileAction, file: ChangedFile) -> bool:
    if not is_of_the_project(file.subject, command.log):
        return False
    if command.event.kind is FileEventKind.PERHAPS_CHANGED:
        return reaches(file.subject, command)
    path = command.event.origin or command.event.path
    return file.subject.is_at(command.log, path, command.time) or file.subject.is_beneath(command.log, path)


def _contributions(credits: Sequence[_Credit]) -> list[TurnContribution]:
    by_turn: dict[tuple[BlamedLog, int, bool], list[_Credit]] = {}
    for credit in credits:
        action = credit.action
        by_turn.setdefault((action.log, action.opener, action.is_active), []).append(credit)
    contributions = []
    for turn_credits in by_turn.values():
        counted = [credit for credit in turn_credits if credit.rule is AttributionRule.EDIT] or turn_credits
        best = max(counted, key=lambda credit: (credit.lines, credit.action.time or 0))
        files = sorted({credit.file for credit in counted})
        lines = sum(credit.lines for credit in counted)
        further_lines = sum(credit.lines for credit in turn_credits) - lines
        contributions.append(TurnContribution(best.action, best.rule, files, lines, further_lines))
    return sorted(contributions, key=lambda turn: (turn.rule is not AttributionRule.EDIT, turn.action.time or 0))


def _committer(search: BlameSearch, revision: Revision) -> Action | None:
    """Find the step that committed, by the hash or, if git was quiet or it was rebased, by subject and time."""
    origins = [LineOrigin(revision.hash, authored=time) for time in (revision.time, revision.committer_time)]
    cards = [*search.active_before(origins), *search.facts.that_may_make(revision.hash, search.listing.files)]
    by_hash: list[Action] = []
    by_time = []
    rewriting: list[Action] = []
    for log in search.open(cards):
        for fact in log.facts.of(Commit):
            action = Action(log, fact.step, ("commit", fact.number))
            if fact.value.hash and revision.hash.startswith(fact.value.hash):
                is_a_rebase = not fact.value.amends and (fact.step.time or 0) > revision.time + 1
                (rewriting if is_a_rebase else by_hash).append(action)
            elif _agrees_in_subject_and_time(fact, revision):
                by_time.append(action)
    if not by_hash:
        search.place_or_presume(action.log for action in by_time)
    in_project = (
        one for one in by_time if one.log.has_same_folder_name or (one.log.placement and not one.log.is_presumed)
    )
    return next(iter(newest_first(by_hash or list(in_project) or rewriting)), None)


def _agrees_in_subject_and_time(fact: Fact[Commit], revision: Revision) -> bool:
    """Without a subject, or if the log does not show success, the commit must date from while the call ran."""
    step, _, commit = fact
    time = revision.committer_time if commit.amends else revision.time  # amending keeps the author time
    if step.time is None or time < step.time - 1 or commit.subject not in ("", revision.subject):
        return False
    if commit.subject and (commit.role is CommitRole.MADE or step.end_time is None):
        return time <= max(step.time + COMMITTING_SECONDS, step.end_time or 0)
    return step.end_time is not None and time <= step.end_time + 1
