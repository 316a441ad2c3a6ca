"""Finds the turns that made a commit's changes, whoever committed them."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import islice
from math import inf
from typing import NamedTuple

from pi_lsp.activity.commits import Commit, CommitRole
from pi_lsp.activity.file_events import FileEventKind, Method
from pi_lsp.attribution.authorship import DISTINCTIVE_LETTERS, AttributionRule, FileActions, LineBlame
from pi_lsp.attribution.blame_search import BlameSearch
from pi_lsp.attribution.by_commands import may_reach, ran_for, reaches
from pi_lsp.attribution.changed_files import ChangedFile, changed_files, uncommitted_files
from pi_lsp.attribution.file_actions import Action, BlamedLog, FileAction, newest_first
from pi_lsp.attribution.gaps import Gaps, gaps_around
from pi_lsp.attribution.inference import is_of_the_project
from pi_lsp.attribution.origins import DAY_SECONDS, LineOrigin
from pi_lsp.git.repository import Repository, Revision
from pi_lsp.search.fact_lookup import FactLookup
from pi_lsp.store import Listing

_NAME_THE_FILE = (AttributionRule.EDIT, AttributionRule.REFORMATTED)


class TurnContribution(NamedTuple):
    """One turn's part in a commit. `action` is its last one under the most certain rule."""

    action: Action
    rule: AttributionRule
    files: list[str]
    lines: int
    """If the turn has recorded edits, `files` and `lines` count only those, and the next two count the rest."""
    further_lines: int = 0
    further_files: int = 0


class Credit(NamedTuple):
    """What one action did for one file of a commit. `line` is the index of a new line, or None for another change."""

    action: Action
    rule: AttributionRule
    file: str
    line: int | None = None


class CommitBlame(NamedTuple):
    """Who made the changes of a commit. `revision` is None for the changes that are not committed."""

    revision: Revision | None
    files: list[ChangedFile]
    credits: list[Credit]
    committer: Action | None
    gaps: Gaps
    files_left_out: int

    @property
    def contributions(self) -> list[TurnContribution]:
        """List first the turns with recorded edits, then the likely ones, each oldest first."""
        return _contributions(self.credits)

    @property
    def added(self) -> int:
        return sum(len(file.subject.origins) for file in self.files)

    @property
    def recorded(self) -> int:
        """Count the new lines that edits wrote."""
        return sum(credit.line is not None and credit.rule is AttributionRule.EDIT for credit in self.credits)

    @property
    def inferred(self) -> int:
        """Count the other new lines that have a likely turn."""
        return sum(credit.line is not None for credit in self.credits) - self.recorded

    @property
    def files_without_text(self) -> int:
        """Count the files for which the clone lacks the text from before or after the commit."""
        return sum(not file.has_text for file in self.files)


def blame_commits(
    facts: FactLookup, listing: Listing, repository: Repository, revisions: Sequence[Revision | None]
) -> list[CommitBlame]:
    """Blame the commits together, so that each log is read and placed only once."""
    committed = iter(changed_files(repository, list(filter(None, revisions))))
    changes = [next(committed) if one else uncommitted_files(repository) for one in revisions]
    every_file = [file for files, _ in changes for file in files]
    search = BlameSearch(facts, listing, repository, [file.subject for file in every_file])
    until = max((max(one.time, one.committer_time) if one else inf for one in revisions), default=inf)
    actions = search.actions_on_subjects(search.writers(until), periods=[file.origin for file in every_file])
    results = zip(actions, search.blame_lines(actions), strict=True)
    return [
        _blame_of(search, revision, files, list(islice(results, len(files))))._replace(files_left_out=left_out)
        for revision, (files, left_out) in zip(revisions, changes, strict=True)
    ]


def without_weak_guesses(blame: CommitBlame) -> CommitBlame:
    """Keep the sessions that worked for this very commit, since each brings a whole conversation with it.

    A session for which there are only guesses must account for half of the new lines, with what it did that day, and
    in the checkout where the commit was made.
    """
    origins = {file.path: file.origin for file in blame.files}
    certain = {credit.action.log for credit in blame.credits if credit.rule in _NAME_THE_FILE}
    certain |= {blame.committer.log} if blame.committer else set()

    def is_moved_text(credit: Credit) -> bool:
        age = origins[credit.file].seconds_after(credit.action.time)
        return credit.rule is AttributionRule.OTHER_FILE and age > DAY_SECONDS

    credits = [credit for credit in blame.credits if credit.action.log in certain or not is_moved_text(credit)]
    lines = Counter(credit.action.log for credit in credits if credit.line is not None)
    likely = {credit.action.log for credit in credits if 2 * lines[credit.action.log] >= blame.added}
    if blame.committer:
        likely = {log for log in likely if not set(log.tops).isdisjoint(blame.committer.log.tops)}
    kept = certain | likely
    return blame._replace(credits=[credit for credit in credits if credit.action.log in kept])


def _blame_of(
    search: BlameSearch,
    revision: Revision | None,
    files: list[ChangedFile],
    results: Sequence[tuple[FileActions, dict[int, LineBlame]]],
) -> CommitBlame:
    credits = []
    unknown = set()
    for file, (actions, lines) in zip(files, results, strict=True):
        authors = {index: author for index, line in lines.items() if (author := line.author)}
        credits += [Credit(author.action, author.rule, file.path, index) for index, author in authors.items()]
        credits += _other_edits(file, actions)
        if len(authors) < len(lines):
            unknown.add(file.origin)
    credited = {credit.file for credit in credits}
    credits += _commands(search, [file for file in files if file.path not in credited])
    if committer := revision and _committer(search, revision):
        committer.log.facts.load_map()
    gaps = gaps_around(search, unknown if credits else {file.origin for file in files})
    return CommitBlame(revision, files, credits, committer or None, gaps, files_left_out=0)


def _other_edits(file: ChangedFile, actions: FileActions) -> Iterator[Credit]:
    """Credit edits made for this commit that brought no new line."""
    for edit in actions.edits():
        if file.origin.directly_follows(edit.time) and _is_in_the_change(edit, file):
            yield Credit(edit, AttributionRule.EDIT, file.path)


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


def _commands(search: BlameSearch, files: Sequence[ChangedFile]) -> Iterator[Credit]:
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
            yield Credit(command, AttributionRule.COMMAND, file.path)


def _may_explain(command: FileAction, file: ChangedFile) -> bool:
    event = command.event
    if event.kind in (FileEventKind.DELETED, FileEventKind.MOVED):
        return file.is_gone_or_moved and file.origin.directly_follows(command.time)
    if event.method is Method.FORMATTER:
        can_do_it = bool(file.respaced) and not file.subject.origins  # whoever wrote new lines may have respaced others
    else:
        can_do_it = event.method in (Method.LINE_DELETION, Method.INLINE_SCRIPT) and bool(file.removed)
    return can_do_it and ran_for(file.origin, command) and may_reach(file.subject, command)


def _explains(command: FileAction, file: ChangedFile) -> bool:
    if not is_of_the_project(file.subject, command.log):
        return False
    if command.event.kind is FileEventKind.PERHAPS_CHANGED:
        return reaches(file.subject, command)
    path = command.event.origin or command.event.path
    return file.subject.is_at(command.log, path, command.time) or file.subject.is_beneath(command.log, path)


def _contributions(credits: Sequence[Credit]) -> list[TurnContribution]:
    by_turn: dict[tuple[BlamedLog, int, bool], list[Credit]] = {}
    for credit in credits:
        action = credit.action
        by_turn.setdefault((action.log, action.opener, action.is_active), []).append(credit)
    contributions = []
    for turn_credits in by_turn.values():
        counted = [credit for credit in turn_credits if credit.rule is AttributionRule.EDIT] or turn_credits
        best = max(counted, key=lambda credit: (credit.line is not None, credit.action.time or 0))
        files = sorted({credit.file for credit in counted})
        lines = sum(credit.line is not None for credit in counted)
        further_lines = sum(credit.line is not None for credit in turn_credits) - lines
        further_files = len({credit.file for credit in turn_credits}) - len(files)
        contributions.append(TurnContribution(best.action, best.rule, files, lines, further_lines, further_files))
    return sorted(contributions, key=lambda turn: (turn.rule is not AttributionRule.EDIT, turn.action.time or 0))


def _committer(search: BlameSearch, revision: Revision) -> Action | None:
    """Find the step that committed, by the hash or, if git was quiet or it was rebased, by subject and time."""
    origin = LineOrigin(revision.hash, -inf, revision.time, revision.committer_time, revision.subject)
    origins = [origin, origin._replace(authored=revision.committer_time)]
    cards = [*search.active_before(origins), *search.facts.that_may_make(revision.hash, search.listing.files)]
    by_hash: list[Action] = []
    by_time = []
    rewriting: list[Action] = []
    for log in search.open(cards):
        amends = {one for one in log.amends_of(origin) if one.commit.subject == revision.subject}
        for fact, logged in zip(log.facts.of(Commit), log.commits, strict=True):
            action = Action(log, fact.step, ("commit", fact.number))
            if fact.value.hash and revision.hash.startswith(fact.value.hash):
                is_a_rebase = not fact.value.amends and (fact.step.time or 0) > revision.time + 1
                (rewriting if is_a_rebase else by_hash).append(action)
            elif logged.agrees_with(revision) or (logged in amends and fact.value.role is CommitRole.MADE):
                by_time.append(action)
    if not by_hash:
        search.place_or_presume(action.log for action in by_time)
    in_project = (
        one for one in by_time if one.log.has_same_folder_name or (one.log.placement and not one.log.is_presumed)
    )
    return next(iter(newest_first(by_hash or list(in_project) or rewriting)), None)
