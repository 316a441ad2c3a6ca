"""Follow the symbolic links to files that a session makes. An edit through one changes its target."""

from collections.abc import Callable

from pi_lsp.activity.shell.commands import Command
from pi_lsp.activity.shell.moves import moves_of
from pi_lsp.activity.step import Step
from pi_lsp.base.paths import resolve_path
from pi_lsp.base.patterns import lazy_regex

_SYMBOLIC = lazy_regex(r"-[fnvh]*s[sfnvh]*|--symbolic")
_LINKS_FOLLOWED = 8


class MadeLinks:
    """The links that `ln -s` made. Those that git had before the session are in its `Placement`."""

    def __init__(self, key: Callable[[str], str]) -> None:
        self._key = key
        self._targets: dict[str, list[tuple[int, str]]] = {}
        """For each link, these are its targets with their positions. An empty one means that the link was removed."""

    def add_command(self, command: Command, step: Step, position: int) -> None:
        if command.name == "ln" and len(command.operands) == 2 and any(map(_SYMBOLIC.fullmatch, command.words)):
            target, name = command.operands
            link = resolve_path(name, resolve_path(command.folder, step.cwd))
            if "$" not in target and "ln: " not in step.output:
                target = resolve_path(target, resolve_path("..", link))
                self._targets.setdefault(self._key(link), []).append((position, target))
        for event in moves_of(command, step.cwd) if self._targets else ():
            for path in filter(None, (event.path, event.origin)):
                self.remove(path, position)

    def remove(self, path: str, position: int) -> None:
        if targets := self._targets.get(self._key(path)):
            targets.append((position, ""))

    def followed(self, file: str, position: int) -> str:
        """Return the file that the path led to at the position."""
        for _ in range(_LINKS_FOLLOWED if self._targets else 0):
            targets = reversed(self._targets.get(self._key(file), ()))
            file = next((target for made_at, target in targets if made_at <= position), "") or file
        return file
