"""Describe a set of replayed files, both to the user and to the model that continues in a worktree."""

from collections import Counter
from collections.abc import Iterator

from pi_lsp.base.paths import relative_path
from pi_lsp.document import choices, words
from pi_lsp.document.blocks import Block, Faint, Link, Mono, Section, buttons, item, line
from pi_lsp.document.edits import abbreviated_list
from pi_lsp.document.tool_summaries import shorten_paths
from pi_lsp.features.files.file_set import FileSet
from pi_lsp.features.files.replay import Certainty, Replay
from pi_lsp.features.files.replay_view import count_by_certainty, describe_evidence, describe_position
from pi_lsp.features.files.timeline import Timeline, UnrecordedStep

_COMMAND_CHARS = 100
_CAVEAT = "What these did to files is missing, unless it was a plain rm or mv, or a later read or commit shows it."
_HEADINGS = {
    Certainty.UNKNOWN: "Unknown: the nearest known text, where there is one",
    Certainty.INFERRED: "Inferred: from git, or assuming that nothing unrecorded changed it",
    Certainty.RECORDED: "Recorded in the session",
}


def summary(replay: Replay, files: FileSet) -> str:
    counted = words.count(len(files.files), "replayed file")
    if files.files:
        counted += f" ({count_by_certainty(file.found.certainty for file in files.files)})"
    base = replay.base
    sentences = [f"Commit {base.short} “{words.gist(base.subject, 50)}”, with {counted}." if base else f"{counted}."]
    if replay.commits and replay.commits.lacks_earlier_work:
        sentences.append("The session began with uncommitted changes; those in files that it never saw are missing.")
    if files.left_out:
        sentences.append(f"{words.count(len(files.left_out), 'edited file')} left out.")
    if files.not_replayed:
        sentences.append(f"{words.count(len(files.not_replayed), 'command')} could not be replayed.")
    if files.unfiltered:
        sentences.append(_filters_note(files))
    return " ".join(sentences)


def report(replay: Replay, files: FileSet, repo: str = "") -> Iterator[Block]:
    """List the files by certainty, the least certain first, and then what was left out or not replayed."""
    timeline, session = replay.timeline, replay.timeline.session
    for certainty, heading in _HEADINGS.items():
        blocks: list[Block] = []
        for file, path, found in files.files:
            if found.certainty is certainty:
                blocks.append(item(Mono(path, is_a_path=True), " · ", Faint(describe_evidence(timeline, found))))
                if found.text is not None:
                    blocks.append(buttons(*choices.file_as_it_was(session, replay.entry, file, repo)))
        if blocks:
            yield Section(heading, blocks)
    if files.left_out:
        named = ((relative_path(file, session.head.cwd), reason) for file, reason in files.left_out)
        yield Section("Left out", [item(Mono(name, is_a_path=True), f": {reason}") for name, reason in named])
    if files.not_replayed:
        yield Section("Not replayed", [line(_CAVEAT), *_commands(timeline, files.not_replayed)])


def worktree_note(old_root: str, new_root: str, commit: str, files: FileSet) -> str:
    sentences = [
        f"The project has moved from {old_root} to {new_root}.",
        "Work only in the new folder: for a path in the old one, use the same path in there.",
        f"It is a git worktree, detached at commit {commit}, with the edits recorded up to here applied.",
        "What shell commands changed may be missing, and so is all that git ignores, such as installed packages.",
    ]
    if uncertain := [words.one_line(file.path) for file in files.files if file.found.certainty is Certainty.UNKNOWN]:
        sentences.append(f"Read these again before you rely on them: {abbreviated_list(uncertain)}.")
    if files.unfiltered:
        sentences.append(_filters_note(files))
    return " ".join(sentences)


def _filters_note(files: FileSet) -> str:
    names = abbreviated_list(list(map(words.one_line, files.unfiltered)))
    return f"Git's filters, such as LFS, were not run, so these are as git stores them: {names}."


def _commands(timeline: Timeline, steps: list[UnrecordedStep]) -> Iterator[Block]:
    """List each distinct command once, at the position where it last ran."""
    session = timeline.session
    counts = Counter(step.text for step in steps)
    for step in sorted({step.text: step for step in steps}.values(), key=lambda step: step.position):
        text = words.gist(shorten_paths(step.text, session.head.cwd), _COMMAND_CHARS)
        place = Link(describe_position(timeline, step.position), session.ref(timeline.entry_at(step.position)))
        repeats = f" · {counts[step.text]} times" if counts[step.text] > 1 else ""
        yield item(Mono(text), " · ", place, repeats)
