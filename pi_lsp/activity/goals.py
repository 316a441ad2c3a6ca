"""Names what a call sets out to do, so that a later call which achieves the same can be found."""

from collections.abc import Iterable, Iterator
from zlib import crc32

from pi_lsp.activity.file_events import FileEvent, FileEventKind, Method
from pi_lsp.activity.shell.commands import Command
from pi_lsp.base.paths import file_name, path_key
from pi_lsp.base.patterns import lazy_regex
from pi_lsp.session.message import FileEdit

ANY_FILE = "perhaps change any file"
END_A_CONFLICT = "finish a merge"
GIVE_UP = "give up a merge"
FORMAT = "format files"
STASH, UNSTASH = "run git stash", "run git stash pop"

_WORK = lazy_regex(
    r"run (?:git (?:commit|push|merge|rebase|cherry-pick|revert|am)|(?:gh|glab) \w++ (?:create|merge)"
    r"|go (?:get|generate|mod tidy)|(?:terraform|kubectl) apply|docker (?:build|push)|alembic upgrade"
    r"|(?:npm|pnpm|yarn|bun|pip3?|uv|poetry|cargo|bundle) (?:pip )?(?:install|i|ci|add|sync)"
    r"|(?:\S++ ){0,2}(?:\S*[_.:-])?(?:deploy|publish|release|migrate)(?:[_.:-]\S*+)?)"
)
_SET_UP = lazy_regex(r"run (?!git add).*\b(?:install|i|ci|add|sync|tidy|get|build|generate|clean|stash|login|migrate)")
_TAKES_TWO_WORDS = lazy_regex(r"(?:gh|glab) |\S++ (?:run|mod|pip|compose) ")
_IN_A_WORKSPACE = lazy_regex(r"(?:pnpm|npm|bun) (?:--filter|--workspace|-[Fw]) \S++ (?P<runs>run |exec )?")
_WORD_OF_A_GOAL = lazy_regex(r"[\w./:@-]{1,80}")
_PUSH_THIS_BRANCH = "push the current branch"
_MAY_CONFLICT = ("run git merge", "run git rebase", "run git cherry-pick", "run git revert", "run git pull")
_OTHER_STASH_VERBS = ("list", "show", "drop", "clear")
_SHORTEST_TELLING_LINE = 20
_NAMES_THE_FILE = (Method.TOOL, Method.DIRECT, Method.INLINE_SCRIPT, Method.LINE_DELETION, Method.GIT)


def goal_of(command: Command) -> str:
    """Name a command by its program and its subcommand or script, such as `run git push`."""
    operands = [] if command.has_inline_code else command.operands
    if command.git_verb == "stash":
        verb = operands[1] if len(operands) > 1 else "push"
        if verb in _OTHER_STASH_VERBS:
            return f"{STASH} {verb}"
        return UNSTASH if verb in ("pop", "apply") else STASH
    # A workspace's name is no subcommand, so the task comes after it.
    count = 2 if _TAKES_TWO_WORDS.match(command.text) else 1
    if workspace := _IN_A_WORKSPACE.match(command.text):
        count = 3 if workspace["runs"] else 2
    words = (file_name(word) for word in operands[:count] if _WORD_OF_A_GOAL.fullmatch(word))
    return " ".join(["run", command.name_without_version, *words])


def is_work(goal: str) -> bool:
    """Check whether the goal is part of the task itself. Other commands may have been run only to see what they do."""
    return is_a_change(goal) or bool(_WORK.fullmatch(goal))


def is_set_up(goal: str) -> bool:
    """Check whether the goal makes a checkout or a machine ready for other commands."""
    return bool(_SET_UP.fullmatch(goal))


def exact_goal_of(command: Command) -> str:
    """Add the branch or commit, since pushing or merging another one does not do the same work."""
    operands = command.operands[2 if command.git_verb == "push" else 1 :]
    if command.git_verb not in ("push", "merge", "cherry-pick") or len(operands) != 1 or operands == ["HEAD"]:
        return goal_of(command)
    return f"{goal_of(command)} {operands[0]}"


def other_way_to(command: Command) -> tuple[str, ...]:
    """Return the goals that do the work of a failed command too."""
    if goal_of(command) in _MAY_CONFLICT:
        return (END_A_CONFLICT,)
    return (_PUSH_THIS_BRANCH,) if command.git_verb == "push" else ()


def goals_met_by(command: Command) -> Iterator[str]:
    """Yield what a command that succeeded has done."""
    if command.only_informs:
        return
    if "--abort" in command.words or (command.git_verb == "reset" and "--hard" in command.words):
        yield GIVE_UP
        return
    yield from (goal_of(command), exact_goal_of(command))
    if exact_goal_of(command) == "run git push":
        yield _PUSH_THIS_BRANCH
    if command.git_verb == "commit" or goal_of(command) in _MAY_CONFLICT:
        yield from ("run git add", END_A_CONFLICT)
    if command.git_verb in ("apply", "am") or command.name == "patch":
        yield ANY_FILE


def is_a_change(goal: str) -> bool:
    return goal.startswith("change ")


def changes_files(goal: str) -> bool:
    return goal in (ANY_FILE, FORMAT) or is_work(goal.removeprefix(perhaps("")))


def perhaps(goal: str) -> str:
    return f"perhaps {goal}"


def change_of(path: str) -> str:
    return f"change {path_key(path)}"


def changed_path(goal: str) -> str:
    return goal.removeprefix("change ")


def goals_met_in_files(events: Iterable[FileEvent]) -> Iterator[str]:
    for event in events:
        if event.method is Method.FORMATTER:
            yield FORMAT
        elif "*" in event.path or "$" in event.path:
            yield ANY_FILE
        elif event.kind is not FileEventKind.READ:
            changes = [change_of(path) for path in (event.path, event.origin) if path]
            yield from changes if event.method in _NAMES_THE_FILE else map(perhaps, changes)


def text_goals(edits: Iterable[FileEdit]) -> Iterator[str]:
    """Name each edit by its longest new line, since an edit that missed its file may be made in another."""
    for old, new in (replacement for edit in edits for replacement in edit.replacements):
        added = set(map(str.strip, new.split("\n"))).difference(map(str.strip, old.split("\n")))
        if len(line := max(sorted(added), key=len, default="")) >= _SHORTEST_TELLING_LINE:
            yield f"write {crc32(line.encode(errors='replace'))}"
