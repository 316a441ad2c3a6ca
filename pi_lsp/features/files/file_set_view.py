"""Describe a set of replayed files, both to the user and to the model that continues in a worktree."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence

from pi_lsp.base.paths import file_name, relative_path
from pi_lsp.document import choices, words
from pi_lsp.document.blocks import Block, Faint, Link, Mono, Section, buttons, item, line
from pi_lsp.document.edits import abbreviated_list
from pi_lsp.document.tool_summaries import shorten_paths
from pi_lsp.features.files.file_set import FileSet
from pi_lsp.features.files.log.events import UnrecordedStep
from pi_lsp.features.files.log.timeline import Timeline
from pi_lsp.features.files.replay.replay import OUTSIDE_PROJECT, Certainty, Replay
from pi_lsp.features.files.replay_view import count_by_certainty, describe_evidence, describe_position
from pi_lsp.session import Entry

_COMMAND_CHARS = 100
_CAVEAT = "What these did to files is missing, unless a later read or commit shows it."
_HEADINGS = {
    Certainty.UNKNOWN: "Unknown: the nearest known text, where there is one",
    Certainty.INFERRED: "Inferred: from git, or assuming that nothing unrecorded changed it",
    Certainty.RECORDED: "Recorded in the session",
}


def gaps_in(files: FileSet) -> Iterator[str]:
    """Yield a sentence for each reason to believe that the files are not all as they were."""
    if files.checkout and (move := files.checkout.lost_at):
        command = words.gist(move.step.call.command, _COMMAND_CHARS)
        yield f"The clone does not show what was checked out after `{command}`."
    if unknown := [file.path for file in files.files if file.found.certainty is Certainty.UNKNOWN]:
        yield f"The text of that time is not known for {_names(unknown)}."
    if files.unnamed_edits:
        yield f"It is not known which files {_any_of(step.text for step in files.unnamed_edits)} changed."
    if files.rewritten:
        paths = _names([path for path, _ in files.rewritten])
        yield f"Whatever {_any_of(command.typed for _, command in files.rewritten)} changed is missing from {paths}."
    if files.lacks_earlier_work:
        yield "The session began with uncommitted changes; those in files that it never saw are missing."
    if unwritten := [file_name(file) for file, reason in files.left_out if reason != OUTSIDE_PROJECT]:
        yield f"These could not be written: {_names(unwritten)}."
    if files.not_checked_out:
        yield f"Submodules, and files that the clone lacks, were not checked out: {_names(files.not_checked_out)}."
    if files.unfiltered:
        yield f"Git's filters, such as LFS, were not run, so these are as git stores them: {_names(files.unfiltered)}."


def incomplete_warning(files: FileSet) -> str:
    gaps = list(gaps_in(files))
    return " ".join(["The files are incomplete.", *gaps]) if gaps else ""


def summary(files: FileSet) -> str:
    counted = words.count(len(files.files), "replayed file")
    if files.files:
        counted += f" ({count_by_certainty(file.found.certainty for file in files.files)})"
    base = files.base
    sentences = [f"Commit {base.short} “{words.gist(base.subject, 50)}”, with {counted}." if base else f"{counted}."]
    if files.lost_commits:
        sentences.append("The clone lacks the session's later commits as they were, so their work is not committed.")
    if files.left_out:
        sentences.append(f"{words.count(len(files.left_out), 'edited file')} left out.")
    sentences += _untracked_note(files)
    if files.not_replayed:
        sentences.append(f"{words.count(len(files.not_replayed), 'command')} could not be replayed.")
    return " ".join(sentences)


def report(replay: Replay, entry: Entry, files: FileSet, repo: str = "") -> Iterator[Block]:
    """List the files by certainty, the least certain first, and then what was left out or not replayed."""
    timeline, session = replay.timeline, replay.timeline.session
    for certainty, heading in _HEADINGS.items():
        blocks: list[Block] = []
        for file, path, found in files.files:
            if found.certainty is certainty:
                evidence = describe_evidence(timeline, found, entry)
                blocks.append(item(Mono(path, is_a_path=True), " · ", Faint(evidence)))
                if found.text is not None:
                    blocks.append(buttons(*choices.file_as_it_was(session, entry, file, repo)))
        if blocks:
            yield Section(heading, blocks)
    if files.left_out:
        named = ((relative_path(file, session.head.cwd), reason) for file, reason in files.left_out)
        yield Section("Left out", [item(Mono(name, is_a_path=True), f": {reason}") for name, reason in named])
    if files.not_replayed:
        yield Section("Not replayed", [line(_CAVEAT), *_commands(timeline, files.not_replayed)])


def worktree_note(commit: str, files: FileSet) -> str:
    sentences = [
        f"It is a git worktree, detached at commit {commit}, with the edits recorded up to here applied.",
        "What shell commands changed may be missing, and so is all that git ignores, such as installed packages.",
        *_untracked_note(files),
    ]
    if warning := incomplete_warning(files):
        sentences += warning, "Read a file again before you rely on it."
    return " ".join(sentences)


def _untracked_note(files: FileSet) -> list[str]:
    return [f"These untracked files are missing: {_names(files.untracked)}."] if files.untracked else []


def _names(paths: Sequence[str]) -> str:
    return abbreviated_list(list(map(words.one_line, paths)))


def _any_of(commands: Iterable[str]) -> str:
    *earlier, last = (f"`{words.gist(command, _COMMAND_CHARS)}`" for command in dict.fromkeys(commands))
    if len(earlier) > 1:
        return f"{last} or {words.count(len(earlier), 'other step')}"
    return " or ".join([*earlier, last])


def _commands(timeline: Timeline, steps: list[UnrecordedStep]) -> Iterator[Block]:
    """List each distinct command once, at the position where it last ran."""
    session = timeline.session
    counts = Counter(step.text for step in steps)
    for step in sorted({step.text: step for step in steps}.values(), key=lambda step: step.position):
        text = words.gist(shorten_paths(step.text, session.head.cwd), _COMMAND_CHARS)
        place = Link(describe_position(timeline, step.position), session.ref(timeline.entry_at(step.position)))
        repeats = f" · {counts[step.text]} times" if counts[step.text] > 1 else ""
        yield item(Mono(text), " · ", place, repeats)
