"""Finds the git branches that a session was on."""

from collections.abc import Sequence
from typing import NamedTuple

from pi_lsp.activity.shell.commands import SHOWS_TEXT, Command
from pi_lsp.activity.shell.git_actions import GitActionKind, git_actions_of
from pi_lsp.base.patterns import lazy_regex

DETACHED = "HEAD"

_NAME = r"[^\s'\]~^:?*]++"
_PRINTED_BY_VERB = {
    "commit": rf"\[({_NAME})(?: \([^)\n]+\))? [0-9a-f]{{7,40}}\] ",
    "checkout": rf"(?:Switched to (?:a new |and reset )?branch|Already on) '({_NAME})'",
    "status": rf"On branch ({_NAME})$",
    "short_status": r"## (?:No commits yet on )?([^\s.]++(?>(?:\.[^\s.]++)*))(?:\.\.\.\S.*)?$",
    "branch_list": rf"\* (?!\()({_NAME})(?:$| +[0-9a-f]{{7,40}} )",
    "worktree": rf"Preparing worktree \((?:new branch|checking out) '({_NAME})'\)",
}
_PRINTED = lazy_regex("(?m)^(?:" + "|".join(f"(?P<{verb}>{text})" for verb, text in _PRINTED_BY_VERB.items()) + ")")
_PRINTS_LIKE = {"switch": "checkout", "cherry-pick": "commit", "revert": "commit"}
_LISTS = {"status": "short_status", "branch": "branch_list"}
_ASKS_FOR_THE_NAME = (("git", "branch", "--show-current"), ("git", "rev-parse", "--abbrev-ref", "HEAD"))
_ONLY_A_NAME = lazy_regex(_NAME)


class Branch(NamedTuple):
    """A branch that was checked out. `is_new` means that the step created it."""

    name: str
    is_new: bool = False


def branches_in(commands: Sequence[Command], output: str, *, exit_ok: bool) -> list[Branch]:
    """Return the branches that git created or named, in order."""
    verbs = {_PRINTS_LIKE.get(command.git_verb, command.git_verb) for command in commands}
    if not any(command.name in SHOWS_TEXT and command.before != "|" for command in commands):
        verbs |= {_LISTS.get(verb, "") for verb in verbs}  # Markdown has such lines too
    created = {action.new_branch for command in commands for action in git_actions_of(command, "/")}
    names = [_name_in(match.groups()) for match in _PRINTED.finditer(output) if match.lastgroup in verbs]
    if exit_ok and commands[0].words in _ASKS_FOR_THE_NAME and not (commands[0].is_captured or commands[0].output_file):
        names[:0] = filter(_ONLY_A_NAME.fullmatch, output.split("\n")[:1])
    if exit_ok and "fatal:" not in output:
        entered = filter(None, map(_branch_entered_by, commands))
        names[:0] = [name for name in entered if name not in names]  # git was quiet
    return [Branch(name, is_new=name in created) for name in names if name != DETACHED]


def _branch_entered_by(command: Command) -> str:
    """What `git checkout` is given may also be a file or a commit, unless it is the main branch."""
    for action in git_actions_of(command, "/") if not command.may_not_run else ():
        is_a_branch = command.git_verb == "switch" or action.revision in ("main", "master")
        is_a_switch = (
            action.kind is GitActionKind.SWITCH and not action.keeps_branch and "--detach" not in command.words
        )
        name = action.new_branch or (action.revision if is_a_switch and is_a_branch else "")
        if _ONLY_A_NAME.fullmatch(name) and "$" not in name and name != "-":
            return name
    return ""


def _name_in(groups: Sequence[str | None]) -> str:
    """The first group that matched is the whole line, and the second is the name."""
    return list(filter(None, groups))[1]
