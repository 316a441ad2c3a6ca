"""Whoever runs an operation: what they can see, and where their warnings and progress go."""

import os
from collections.abc import Callable, Sequence
from contextvars import ContextVar
from typing import TYPE_CHECKING, NamedTuple

from pi_lsp.base.paths import is_beneath, is_same_file
from pi_lsp.errors import UsageError
from pi_lsp.family.names import resolve_reference
from pi_lsp.session.problems import Problem
from pi_lsp.session.session import Session
from pi_lsp.store.store import Store

if TYPE_CHECKING:
    from pi_lsp.activity.checks.checkers import Checkers
    from pi_lsp.document.tool_summaries import ToolSummaries

_PROBLEMS_WARNED_OF = 10

progress_listener: ContextVar[Callable[[str], None] | None] = ContextVar("progress_listener", default=None)


class OpenedReference(NamedTuple):
    session: Session
    part: str
    """The turns or the entry that the reference names, if any."""


class Caller:
    def __init__(self, store: Store, current: Session | None = None) -> None:
        self.store = store
        self.current = current
        """The session in the editor, whose buffer may be ahead of the disk."""
        self.warnings: list[str] = []
        self.opened: list[Session] = []
        """The sessions that it has named, which any part of an answer may quote."""
        self.readable_folders: list[str] | None = None
        """The only ones whose files it may be shown. None for a person, who can read any."""
        self.unindexed_bytes = 0
        """How much a search had to scan. Each front end has its own way to let the index catch up."""

    def open(self, reference: str) -> OpenedReference:
        if self.current and is_same_file(reference, self.current.path):
            opened = OpenedReference(self.current, "")
        else:
            path, part = resolve_reference(self.store, reference)
            opened = OpenedReference(self.store.sessions.load(path), part)
        self.opened.append(opened.session)
        return opened

    def may_read(self, path: str) -> bool:
        if self.readable_folders is None:
            return True
        return "\0" not in path and any(is_beneath(os.path.realpath(path), top) for top in self.readable_folders)

    def summaries(self) -> "ToolSummaries":
        from pi_lsp.document.tool_summaries import DIALOGUE_CHARS, ToolSummaries

        limit = os.environ.get("TRAJECTORY_ARGS_MAX") or str(DIALOGUE_CHARS)
        if not limit.strip().isdecimal() or int(limit) < 1:
            raise UsageError(f"TRAJECTORY_ARGS_MAX is '{limit}', not a positive number.", "Correct it, or unset it.")
        return ToolSummaries(self.store.config.tools, int(limit), self.checkers())

    def checkers(self) -> "Checkers":
        from pi_lsp.activity.checks.checkers import checkers_with

        return checkers_with(self.store.config.checks)

    def warn_of(self, problems: Sequence[Problem]) -> None:
        self.warnings += map(str, problems[:_PROBLEMS_WARNED_OF])
        if (more := len(problems) - _PROBLEMS_WARNED_OF) > 0:
            self.warnings.append(f"{more} more problems; `pi-lsp check` lists them all")

    def progress(self, text: str) -> None:
        """Of work that takes long. It goes to the listener of the request, unless a front end overrides this."""
        if listener := progress_listener.get():
            listener(text)
