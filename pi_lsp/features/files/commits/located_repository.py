"""Look up a session's files in a repository, which may be a clone on another machine."""

from functools import cache

from pi_lsp.git.conversions import Conversions
from pi_lsp.git.objects import GitObjects, MissingObjectError
from pi_lsp.git.placement import Placement
from pi_lsp.git.repository import Repository, Revision, is_safe_path


class LocatedRepository:
    """A git repository, with the mapping of a session's paths into it. Close it to end its git processes."""

    def __init__(self, repository: Repository, placement: Placement) -> None:
        self.repository = repository
        self.placement = placement
        self.objects = GitObjects(repository)
        self.conversions = Conversions(repository)
        self.path_of = cache(placement.path_in_repository)

    def close(self) -> None:
        self.objects.close()
        self.conversions.close()

    def canonical(self, file: str) -> str:
        """Return the same path for a file wherever the project was at the time."""
        path = self.path_of(file)
        return file if path is None else self.placement.absolute_path(path)

    def has(self, revision: Revision, file: str) -> bool:
        path = self.path_of(file)
        return path is not None and self.objects.has(revision.hash, path)

    def is_executable(self, revision: Revision, file: str) -> bool:
        path = self.path_of(file)
        return path is not None and self.objects.is_executable(revision.hash, path)

    def text(self, revision: Revision, file: str) -> str | None:
        """Return the file as a checkout of the commit has it, or None if it has none. Raise if git cannot tell."""
        path = self.path_of(file)
        if not path or not is_safe_path(path):
            raise MissingObjectError
        stored = self.objects.text(revision.hash, path)
        if stored is None:
            return None
        if self.conversions.is_filtered(path):
            raise MissingObjectError
        return self.conversions.checked_out(path, stored)

    def changed(self, revision: Revision, later: Revision) -> list[str]:
        return list(map(self.placement.absolute_path, self.objects.changed(revision.hash, later.hash)))

    def files_beneath(self, revision: Revision, folder: str) -> list[str]:
        path = self.path_of(folder)
        paths = [] if path is None else self.objects.files_beneath(revision.hash, path)
        return list(map(self.placement.absolute_path, paths))
