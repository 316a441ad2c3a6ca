"""Lays out a review of commits. It only quotes the logs, and links each quote to its place."""

from collections.abc import Iterator, Sequence
from itertools import groupby

from pi_lsp.activity.findings.ledger import ResolutionState
from pi_lsp.attribution.authorship import AttributionRule
from pi_lsp.base.paths import relative_path
from pi_lsp.base.patterns import lazy_regex
from pi_lsp.document import blocks as doc
from pi_lsp.document import words
from pi_lsp.document.blocks import Badge, Block, Faint, Link, Mono, Section, Tone, item, line
from pi_lsp.document.edits import abbreviated_list
from pi_lsp.document.entry_text import words_of_user
from pi_lsp.document.findings import RESULT_BADGES, describe_finding
from pi_lsp.document.gaps import line_numbers
from pi_lsp.document.tool_summaries import shorten_paths
from pi_lsp.family.names import shortest_name
from pi_lsp.features.review.commits.conversations import Conversation
from pi_lsp.features.review.commits.facts import CommitsFacts, CommitTurn, Doubt, ReviewedCommit
from pi_lsp.features.review.commits.requests import Said, last_words, said_in
from pi_lsp.features.review.commits.verification import CheckRun, OpenProblem
from pi_lsp.session import Entry, Kind
from pi_lsp.session.usage import total
from pi_lsp.store.references import Reference

_FIRST_PROMPT_CHARS = 1200
_PROMPT_CHARS = 400
_ASIDE_CHARS = 160
_FEWEST_CHARS_CUT = 40
_FEW_PROMPTS = 8
_LAST_WORDS_CHARS = 900
_LAST_WORDS_ON_A_PAGE = 2500
_GIST_CHARS = 100
_QUESTION_CHARS = 240
_MOST_PROMPTS = 30
_MOST_ROWS = 12
_FENCE_OR_HEADING_MARK = lazy_regex(r"(?m)^ *```\w*$|^#+ ")
_NO_LOG = "The logs show no conversation behind these changes."


class CommitsView:
    """The review as text, or as a page, where the first prompt keeps its lines and a link shows only its turn."""

    def __init__(self, facts: CommitsFacts, *, for_page: bool) -> None:
        self._facts = facts
        self._for_page = for_page
        self._said = said_in(facts.conversations)
        self._last_asked = ""
        self._is_one_session = sum(bool(one.marks) for one in facts.conversations) == 1

    def document(self) -> doc.Document:
        sections = {
            "What was asked": self._asked(),
            "What is left": self._left(),
            "What was tested": self._tested(),
            "Commits": self._commits(),
            "Changes that no session accounts for": self._unaccounted(),
            "Cost": self._cost(),
        }
        shown = (Section(title, blocks) for title, made in sections.items() if (blocks := list(made)))
        notice = [line(doc.InlineProse(self._facts.agents_off))] if self._facts.agents_off else []
        return doc.Document([self._overview(), *notice, *shown], f"Review of {self._facts.range.title}")

    def _overview(self) -> doc.Headlines:
        facts = self._facts
        failing = sum(problem.resolution.state is ResolutionState.STILL_FAILING for problem in facts.problems)
        files = {file.path for commit in facts.commits for file in commit.blame.files}
        unaccounted = {one.file for commit in facts.commits for one in commit.unaccounted}
        counts = [
            words.count(len(facts.range.revisions), "commit") if facts.range.revisions else "",
            words.count(sum(bool(one.marks) for one in facts.conversations), "session"),
            words.count(len(files), "file"),
            f"{words.count(len(unaccounted), 'file')} not wholly accounted for" if unaccounted else "",
            f"{failing:,} still failing" if facts.conversations else "",
        ]
        return doc.Headlines([doc.Headline(*count.split(" ", 1)) for count in counts if count])

    def _asked(self) -> Iterator[Block]:
        if not self._facts.conversations and not self._facts.agents_off:
            yield line(_NO_LOG)
        with_work = self._openers_with_work()
        for _, group in groupby(self._said, key=lambda said: said.conversation):
            said = list(group)
            yield self._heading(said[0])
            shown = _most_telling(said, with_work)
            for one in shown:
                is_an_aside = len(shown) > _FEW_PROMPTS and one.entry.kind is Kind.USER and one.entry not in with_work
                yield from self._quote(one, _ASIDE_CHARS if is_an_aside else _PROMPT_CHARS, is_first=one is said[0])
            if left_out := len(said) - len(shown):
                yield line(Faint(f"{words.count(left_out, 'more prompt')} not shown."))

    def _heading(self, said: Said) -> Block:
        conversation = said.conversation
        card, listing = conversation.card, self._facts.listing
        periods = list(conversation.periods())
        when = periods and words.dates(periods[0].start, periods[-1].end)
        # A session is named after its start, which may be about something else.
        session = conversation.session
        is_from_its_start = session.of_kind(Kind.USER)[:1] == [said.entry]
        title = words.gist(session.name, _GIST_CHARS) if session.name and is_from_its_start else "Session"
        reference = Reference(shortest_name(listing, card)).as_typed
        link = Link(reference, session.ref(), f"{title} {reference}")
        about = words.joined(listing.agent_label(card), listing.mark(card), when)
        return line(doc.TextOnly(f"{title} "), link, Faint(f" · {about}"), target=conversation.session.ref())

    def _quote(self, said: Said, chars: int, *, is_first: bool) -> Iterator[Block]:
        link = self._link(said.conversation, said.entry)
        ref = said.conversation.session.ref(said.entry)
        if is_first and self._for_page:
            prompt = doc.Prose(_both_ends(said.text, _FIRST_PROMPT_CHARS), as_typed=True)
            yield doc.Box(doc.Role.PROMPT, [line(link, target=ref), prompt])
        else:
            # A request often follows what was pasted, so both ends are kept.
            text = _both_ends(words.one_line(said.text), _FIRST_PROMPT_CHARS if is_first else chars)
            when = "" if said.entry.kind is Kind.USER else " during the turn:"
            yield item(link, Faint(when), f" “{text}”", target=ref)
        if said.answers:
            yield item(Faint("The agent had said: "), doc.InlineProse(_ending_of(said.answers)), target=ref, depth=1)

    def _openers_with_work(self) -> set[Entry]:
        return {turn.conversation.session.opener(turn.entry) for one in self._facts.commits for turn in one.turns}

    def _left(self) -> Iterator[Block]:
        facts = self._facts
        rows = [row for problem in facts.problems[-_MOST_ROWS:] for row in self._problem(problem)]
        rows += _more(len(facts.problems))
        for doubt in Doubt:
            if names := [commit.name for commit in facts.commits if commit.doubt is doubt]:
                label, sentence = doubt.value
                rows.append(item(Badge(f"? {label}", Tone.WAITING), " ", sentence.format(", ".join(names))))
        if (last := facts.commits[-1]).left_behind:
            rows.append(item(Badge("? not all committed", Tone.WAITING), " ", _left_behind(last)))
        if unknown := [commit.name for commit in facts.commits if commit.checks.window is None and commit.unaccounted]:
            rows.append(item(Badge("? not known"), f" The logs do not show who wrote or checked {', '.join(unknown)}."))
        if facts.conversations:
            tested = any(commit.needs_checks for commit in facts.commits) and "Tests ran after the last recorded edit."
            yield from rows or [line(words.spaced("Nothing is known to be failing.", tested or ""))]
        for conversation, task in facts.tasks[:_MOST_ROWS]:
            badge = Badge("○ open on the agent's to-do list", Tone.WAITING)
            text = f" “{words.gist(task.text, _PROMPT_CHARS)}” "
            yield item(badge, text, self._link(conversation, task.entry), target=conversation.session.ref(task.entry))
        yield from _more(len(facts.tasks))
        for conversation, entry in facts.unfinished:
            link = self._link(conversation, entry)
            yield line("The log stops in the middle of work, in ", link, ", or is still being written.")
        main = [one for one in facts.conversations if not one.delegated_by]
        if main and (spoken := last_words(latest := max(main, key=_last_time))):
            entry, text = spoken
            ref = latest.session.ref(entry)
            lead = line("The agent's last words, in ", self._link(latest, entry), ":", target=ref)
            if self._for_page:
                yield from (lead, doc.Box(doc.Role.QUOTE, [doc.Prose(text, _LAST_WORDS_ON_A_PAGE)]))
            else:
                quote = doc.InlineProse(_FENCE_OR_HEADING_MARK.sub("", text), _LAST_WORDS_CHARS)
                yield line(*lead.spans, " ", quote, target=ref)

    def _problem(self, problem: OpenProblem) -> Iterator[Block]:
        finding = problem.resolution.finding
        _, subject, reason = describe_finding(problem.findings, finding, self._facts.summaries)
        is_certain = problem.resolution.state is ResolutionState.STILL_FAILING
        badge = Badge("✗ still failing", Tone.BAD) if is_certain else Badge("? failed, perhaps fixed since")
        ref = problem.conversation.session.ref(finding.entry)
        yield item(badge, " ", Mono(subject), " ", self._link(problem.conversation, finding.entry), target=ref)
        yield item(reason, target=ref, depth=1)

    def _tested(self) -> Iterator[Block]:
        runs = self._facts.last_runs
        if not runs:
            if self._facts.conversations:
                yield line("No test, build or linter ran in these conversations.")
            return
        yield line("The last result of each check. The logs do not show what CI ran, or what anyone ran elsewhere.")
        for run in runs[-_MOST_ROWS:]:
            later = [commit.name for commit in self._facts.commits if commit.needs_checks and commit.is_newer_than(run)]
            edited = later[0] if len(later) == 1 else words.count(len(later), "commit")
            yield self._run(run, f"ran before the last edit of {edited}" if later else "")
        yield from _more(len(runs))

    def _run(self, run: CheckRun, note: str = "") -> Block:
        session = run.conversation.session
        command = Mono(words.gist(shorten_paths(run.check.command, session.head.cwd), _GIST_CHARS))
        folder = relative_path(run.check.scope.folder, run.top)
        notes = words.joined(folder != run.top and f"in {words.gist(folder, _GIST_CHARS)}", note)
        spans: list[doc.Span] = [
            RESULT_BADGES[run.check.passed],
            " ",
            command,
            " ",
            self._link(run.conversation, run.entry),
        ]
        return item(*spans, Faint(notes and f" · {notes}"), target=session.ref(run.entry))

    def _commits(self) -> Iterator[Block]:
        for commit in self._facts.commits:
            revision = commit.blame.revision
            title = f"{revision.short} {revision.subject}" if revision else "Not committed"
            rows = [*map(self._turn, commit.turns[:_MOST_ROWS]), *_more(len(commit.turns)), *self._checks(commit)]
            yield Section(title, rows or [line("The logs do not show who made it.")])
        if merges := self._facts.range.merges:
            yield line(
                Faint(f"Not reviewed: {words.count(merges, 'merge')}, and any conflicts that were resolved there.")
            )

    def _turn(self, turn: CommitTurn) -> Block:
        conversation, (_, rule, files, lines, further_lines, further_files) = turn.conversation, turn.contribution
        extent = words.count(len(files) + further_files, "file") if files[1:] or further_files else "".join(files)
        new = f", with {words.count(lines + further_lines, 'new line')}" if lines or further_lines else ""
        did = f"changed {extent}{new}"
        did = {AttributionRule.EDIT: did, AttributionRule.COMMIT: ""}.get(rule, f"likely {did}")
        notes = words.joined(did, turn.has_committed and "committed", conversation.delegated_by and "a subagent")
        prompts = conversation.prompts_behind(turn.entry)
        asked = " after ".join(_gist_of(conversation, one) for one in dict.fromkeys([*prompts[:1], *prompts[-1:]]))
        is_repeated = asked == self._last_asked
        self._last_asked = asked
        link = self._link(conversation, turn.entry)
        return item(
            link,
            " (the same prompt)" if is_repeated else f" {asked}",
            Faint(f" · {notes}"),
            target=conversation.session.ref(turn.entry),
        )

    def _checks(self, commit: ReviewedCommit) -> Iterator[Block]:
        before, after, window = commit.checks
        yield from map(self._run, before[-_MOST_ROWS:])
        yield from _more(len(before))
        if commit.left_behind:
            yield item(Faint(_left_behind(commit)))
        if window and not before:
            when = "between its last edit and the commit" if commit.blame.revision else "after the last edit"
            later = " Checks ran later, as listed above." if after else ""
            yield item(Faint(f"No check ran {when}.{later}" if commit.needs_checks else "It changes only prose."))

    def _unaccounted(self) -> Iterator[Block]:
        for commit in self._facts.commits:
            if not commit.turns:
                yield item(f"All of {commit.name}: {words.count(len(commit.unaccounted), 'file')}")
                continue
            for file, lines, removed in commit.unaccounted[:_MOST_ROWS]:
                extent = line_numbers(lines) if lines else removed and words.count(removed, "removed line")
                yield item(f"In {commit.name}: ", Mono(file), f" · {extent}" if extent else "")
            yield from _more(len(commit.unaccounted))
        if any(commit.unaccounted for commit in self._facts.commits):
            cause = "A person, a program or a session whose log is not here may have made them, even after the checks."
            yield from (line(doc.InlineProse(note)) for note in (cause, *self._facts.gaps))

    def _cost(self) -> Iterator[Block]:
        if spends := self._facts.spends:
            usage = total(spend.usage for spend in spends)
            models = sorted({spend.model for spend in spends if spend.model and spend.usage.tokens})
            price = words.cost(usage) if usage.cost or usage.estimated else "no price recorded"
            tokens = f"{usage.tokens:,} tokens, of which {usage.cache_read:,} were read from the cache"
            yield line(words.joined(price, tokens, ", ".join(models)))
            yield line(Faint("This counts only the turns that led to these changes, and their subagents."))

    def _link(self, conversation: Conversation, entry: Entry) -> Link:
        session = conversation.session
        whole = session.turn_of(entry)
        turn = whole.stretch_with(entry).name if whole.has_stretches and entry is not whole.first else whole.name
        name = shortest_name(self._facts.listing, conversation.card)
        reference = Reference(name, turn if session.is_active(entry) else session.ref(entry).address).as_typed
        return Link(reference, session.ref(entry), turn if self._is_one_session and conversation.marks else reference)


def _left_behind(commit: ReviewedCommit) -> str:
    return (
        f"The checks of {commit.name} ran with edits that it does not have, in {abbreviated_list(commit.left_behind)}."
    )


def _most_telling(said: Sequence[Said], with_work: set[Entry]) -> list[Said]:
    """Keep the first prompt, then those whose turns made changes, and then the latest."""
    ranked = sorted(said, key=lambda one: (one is said[0], one.entry in with_work, one.entry.index), reverse=True)
    return sorted(ranked[:_MOST_PROMPTS], key=lambda one: one.entry.index)


def _gist_of(conversation: Conversation, prompt: Entry) -> str:
    return f"“{words.gist(words_of_user(conversation.session.message(prompt)), _GIST_CHARS)}”"


def _both_ends(text: str, limit: int) -> str:
    return text if len(text) <= limit + _FEWEST_CHARS_CUT else words.cut_middle(text, limit)


def _ending_of(text: str) -> str:
    whole = words.one_line(text)
    return whole if len(whole) <= _QUESTION_CHARS else f"…{whole[-_QUESTION_CHARS:]}"


def _last_time(conversation: Conversation) -> float:
    return max((period.end for period in conversation.periods()), default=0)


def _more(count: int) -> list[Block]:
    return [item(Faint(f"… and {count - _MOST_ROWS:,} more"))] if count > _MOST_ROWS else []
