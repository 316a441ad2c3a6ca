"""Asks git, only when an answer depends on it, what a file held before a commit and when a line left it."""

from collections.abc import Collection, Mapping
from functools import cached_property
from math import inf

from pi_lsp.activity.edits.line_hashes import hashes_of
from pi_lsp.activity.edits.line_match import FileText
from pi_lsp.attribution.origins import DAY_SECONDS, LineOrigin
from pi_lsp.git.file_versions import changes_of, read_blobs
from pi_lsp.git.repository import Repository

_EXTRA_SECONDS = 90 * DAY_SECONDS
"""Git is asked for this much more history than is needed, which spares asking again for each older edit."""


class FilePast:
    """The committed versions of one file, under any of its `paths`. Without a repository it has none."""

    def __init__(
        self, repository: Repository | None, paths: Collection[str], origins: Collection[LineOrigin], tip: str = "HEAD"
    ) -> None:
        self._repository = repository
        self._paths = paths
        self._commits = {origin.commit for origin in origins if not origin.may_be_older}
        self._tip = tip
        self._texts: dict[str, FileText] = {}
        self._removals: dict[int, list[int]] = {}
        self._removals_since = inf

    def set_text_before(self, origin: LineOrigin, text: FileText) -> None:
        self._texts[origin.commit] = text

    def text_before(self, origin: LineOrigin) -> FileText:
        """Return the file as it was before the line's commit. It is empty if it was not there, or is not known."""
        if origin.commit not in self._texts:
            self._texts[origin.commit] = FileText(self._contents_before.get(origin.commit, "").split("\n"))
        return self._texts[origin.commit]

    def lost_line_between(self, line: int, time: float, origin: LineOrigin) -> bool:
        """Check whether a commit took the last copy of a line from the file, after that time and before `origin`."""
        if time < self._removals_since:
            self._removals_since = time - _EXTRA_SECONDS
            self._removals = self._removals_after(self._removals_since)
        return any(time < removed + 1 and removed <= origin.since for removed in self._removals.get(line, ()))

    @cached_property
    def _contents_before(self) -> Mapping[str, str]:
        parents = {commit: f"{commit}^" if commit else self._tip for commit in self._commits}
        commits = {f"{parent}:{path}": commit for commit, parent in parents.items() for path in self._paths}
        contents = read_blobs(self._repository, commits) if self._repository else {}
        return {commits[name]: content for name, content in reversed(contents.items())}

    def _removals_after(self, time: float) -> dict[int, list[int]]:
        if self._repository is None:
            return {}
        by_path = changes_of(self._repository, self._paths, time, self._tip)
        changes = [change for path in self._paths for change in by_path[path]]
        contents = read_blobs(self._repository, {blob for one in changes for blob in (one.before, one.after)})
        lines = {blob: set(hashes_of(content)) for blob, content in contents.items()}
        kept: dict[int, set[int]] = {}  # a renamed file keeps its lines, under another path
        for change in changes:
            kept.setdefault(change.time, set()).update(lines.get(change.after, ()))
        removals: dict[int, list[int]] = {}
        for change in changes:
            is_known = change.after in lines or not change.after.strip("0")
            for line in lines.get(change.before, set()) - kept[change.time] if is_known else ():
                removals.setdefault(line, []).append(change.time)
        return removals
