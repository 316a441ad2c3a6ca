"""Finds the command that an error is about, and recognises a second try at it."""

from collections.abc import Iterable

from pi_lsp.activity.errors.wording import details_of, lacks_a_file, shows_again
from pi_lsp.activity.shell.commands import Command
from pi_lsp.activity.step import Step
from pi_lsp.base.paths import file_name
from pi_lsp.base.patterns import lazy_regex
from pi_lsp.base.values import leaf_values
from pi_lsp.session.message import Call, Effect

_WORD = lazy_regex(r"[^\W\d_]{3,}+")
_LONGEST_COMPARED = 2000
_SHARE_OF_WORDS = 0.45
_SHARE_OF_A_SCRIPT = 0.7


def is_a_retry(failed: Step, error: str, later: Step) -> bool:
    """Check whether the later step asks the same program or tool for much the same thing."""
    if shows_again(error, later.output):
        return False
    if failed.call.effect is not Effect.SHELL:
        return later.call.name == failed.call.name and _asks_the_same(failed.call, later.call)
    if later.failure and any(command.before == "|" for command in later.commands):
        return False  # a filter may have removed the error
    suspects = _suspects(failed, error)
    tries = [same_command_in(later, command, in_full=bool(failed.checks)) for command in suspects]
    if tries and tries[0] and lacks_a_file(error):  # reading another file is no way to read this one
        return any(details_of(name) and name in error for name in map(file_name, tries[0].operands))
    return bool(tries) and all(tries)


def _asks_the_same(one: Call, other: Call) -> bool:
    if one.path:
        return file_name(one.path) == file_name(other.path)
    first, second = (_words_in(leaf_values(call.arguments)) for call in (one, other))
    return _shared(first, second) >= _SHARE_OF_WORDS


def culprit_of(step: Step, error: str) -> Command | None:
    """Return None if any of several commands may have printed the error."""
    suspects = _suspects(step, error)
    return suspects[0] if len(suspects) == 1 else None


def _suspects(step: Step, error: str) -> list[Command]:
    """Return the command that the error names, or else all that do something, last first."""
    named = {word.strip("'\"`:") for word in error.split()}

    def evidence(command: Command) -> tuple[int, bool, bool]:
        words = [*command.words, *command.prefix.split()]
        mentioned = [word for word in words if word in named or word.removeprefix("=") in named]  # zsh drops one `=`
        is_minor = command.cannot_fail or (command.before == "|" and command.is_a_utility)
        return sum(map(len, mentioned)), not is_minor, command.has_inline_code or not command.is_a_probe

    weighed = {command: evidence(command) for command in reversed(step.commands) if not command.is_captured}
    strongest = max(weighed.values(), default=None)
    return [command for command, weight in weighed.items() if weight == strongest]


def same_command_in(step: Step, earlier: Command | None, *, in_full: bool = False) -> Command | None:
    """Find the same program with most of the earlier words. With `in_full`, the words must be the same."""
    if earlier is None:
        return None
    needed = 1 if in_full else _SHARE_OF_A_SCRIPT if earlier.has_inline_code else _SHARE_OF_WORDS
    tries = (one for one in step.commands if (one.name, one.git_verb) == (earlier.name, earlier.git_verb))
    shown = (one for one in tries if one.before != "||" and not one.is_captured)  # the others may have failed unseen
    return next((one for one in shown if likeness(earlier, one) >= needed), None)


def likeness(one: Command, other: Command) -> float:
    first, second = (_words_in([*command.operands, command.here_document or ""]) for command in (one, other))
    return _shared(first, second)


def _shared(first: set[str], second: set[str]) -> float:
    """Return the share of all their words that both have."""
    return len(first & second) / len(first | second) if first or second else 1


def _words_in(texts: Iterable[str]) -> set[str]:
    return set(_WORD.findall(" ".join(texts)[:_LONGEST_COMPARED]))
