"""The context in which an operation runs."""

import os
from collections.abc import Callable, Sequence
from contextvars import ContextVar
from typing import TYPE_CHECKING

from pi_lsp.audience import command_name
from pi_lsp.base.paths import is_inside_folder, is_same_file
from pi_lsp.errors import UsageError
from pi_lsp.family.names import resolve_reference, shortest_name
from pi_lsp.session import Problem, Session
from pi_lsp.store import Listing, Store
from pi_lsp.store.checkouts import Checkout

if TYPE_CHECKING:
    from pi_lsp.activity.checks.checkers import Checkers
    from pi_lsp.document.tool_summaries import ToolSummaries

_MAX_PROBLEM_WARNINGS = 10

progress_listener: ContextVar[Callable[[str], None] | None] = ContextVar("progress_listener", default=None)


def open_store(session_dir: str | None) -> Store:
    """Return a store that can recognise a project's sessions from other machines."""

    def recognise(store: Store, listing: Listing, checkout: Checkout, seconds: float) -> int:
        from pi_lsp.attribution.recognition import recognise  # most commands need neither git nor the index

        return recognise(store, listing, checkout, seconds)

    return Store(session_dir, recognise)


class Caller:
    """Whoever runs an operation. It knows what they may read, and collects their warnings and progress."""

    def __init__(self, store: Store, current: Session | None = None) -> None:
        self.store = store
        self.current = current
        """This is the session open in the editor, whose buffer may be newer than the file."""
        self.warnings: list[str] = []
        self.opened: list[Session] = []
        """Any part of an answer may quote these sessions."""
        self.readable_folders: list[str] | None = None
        """An agent is shown files only from these folders. This is None for a person, who may read any file."""
        self.unindexed_bytes = 0
        """A search had to scan this many bytes. Each front end has its own way to update the index afterwards."""

    def open(self, reference: str) -> tuple[Session, str]:
        """Return the session that a reference names, and the turns or the entry that it names, which may be empty."""
        if self.current and is_same_file(reference, self.current.path):
            session, part = self.current, ""
        else:
            path, part = resolve_reference(self.store, reference)
            session = self.store.sessions.load(path)
        self.opened.append(session)
        self.warn_about(session.missing_history)
        if newer := session.format.continuation(session.head):
            self.warnings.append(f"This session goes on in {newer}, where some of these turns may be withdrawn.")
        return session, part

    def name_to_type(self, session: Session) -> str:
        """Return a short name for the session in a command that is suggested."""
        card = self.store.card(session.path)
        return shortest_name(self.store.listing(), card) if card else session.path

    def may_read(self, path: str) -> bool:
        if self.readable_folders is None:
            return True
        return "\0" not in path and any(
            is_inside_folder(os.path.realpath(path), folder) for folder in self.readable_folders
        )

    def tool_summaries(self) -> "ToolSummaries":
        from pi_lsp.document.tool_summaries import DIALOGUE_CHARS, ToolSummaries

        limit = os.environ.get("TRAJECTORY_ARGS_MAX") or str(DIALOGUE_CHARS)
        if not limit.strip().isdecimal() or int(limit) < 1:
            raise UsageError(f"TRAJECTORY_ARGS_MAX is '{limit}', not a positive number.", "Correct it, or unset it.")
        return ToolSummaries(self.store.config.tools, int(limit), self.checkers())

    def checkers(self) -> "Checkers":
        from pi_lsp.activity.checks.checkers import checkers_with

        return checkers_with(self.store.config.checks)

    def warn_about(self, problems: Sequence[Problem]) -> None:
        self.warnings += [text for text in map(str, problems[:_MAX_PROBLEM_WARNINGS]) if text not in self.warnings]
        if (more := len(problems) - _MAX_PROBLEM_WARNINGS) > 0:
            self.warnings.append(f"{more} more problems; {command_name('check')} lists them all")

    def progress(self, text: str) -> None:
        """Report the progress of slow work to the request's listener. A front end may override this."""
        if listener := progress_listener.get():
            listener(text)
