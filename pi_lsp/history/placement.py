"""Whether a session worked on a repository, and what its paths are called in there."""

from collections.abc import Iterator
from typing import NamedTuple

from pi_lsp.core.paths import is_beneath, normal_path, path_key, relative_path
from pi_lsp.core.session import Session
from pi_lsp.history.edits import edits_in
from pi_lsp.history.git import Repository

_TELLING_CHARS = 40


class Placement(NamedTuple):
    tops: tuple[str, ...]
    """The repository's top folder as the session knew it. Several, if the project moved while it ran."""

    def within(self, file: str) -> str | None:
        """From the top, with `/` between the names. Empty for the top itself, and None outside it."""
        for top in self.tops:
            if path_key(file) == path_key(top):
                return ""
            if is_beneath(file, top):
                return relative_path(normal_path(file), top).replace("\\", "/")
        return None


def place(session: Session, repository: Repository, *, named: bool = False) -> Placement | None:
    """None without evidence that it is the same project. `named`: the user says that it is."""
    cwd = session.head.cwd
    if path_key(cwd) == path_key(repository.top) or is_beneath(cwd, repository.top):
        return Placement((repository.top,))
    tops = tuple(dict.fromkeys(_tops_that_edits_show(session, repository)))
    return Placement(tops or (cwd,)) if tops or named else None


def _tops_that_edits_show(session: Session, repository: Repository) -> Iterator[str]:
    head = repository.revision("HEAD")
    tracked = set(repository.files(head.hash)) if head else set()
    for edit in edits_in(session, session.entries):
        names = edit.file.replace("\\", "/").split("/")
        for path in ("/".join(names[start:]) for start in range(1, len(names))):
            if head and path in tracked and (content := repository.contents([(head.hash, path)])[0]):
                text = content.decode("utf-8", "replace")
                if any(len(part) >= _TELLING_CHARS and part in text for one in edit.edit.replacements for part in one):
                    yield edit.file[: -len(path) - 1]
                    return
