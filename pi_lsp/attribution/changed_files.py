"""Reads from git how a commit changed each of its files, or how the checkout differs from its last commit."""

import os
import time
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from functools import cache
from itertools import zip_longest
from math import inf
from typing import NamedTuple

from pi_lsp.activity.edits.line_hashes import hash_of
from pi_lsp.activity.edits.line_match import MAX_LINES, FileText
from pi_lsp.attribution.file_past import FilePast
from pi_lsp.attribution.origins import COMMAND_WINDOW_SECONDS, LineOrigin
from pi_lsp.attribution.subject import BlamedFile, LocalFile
from pi_lsp.git.file_versions import changes_of, read_blobs
from pi_lsp.git.repository import GitError, Repository, Revision

_MOST_FILES = 300
_SUBMODULE_MODE = "160000"


class ChangedFile(NamedTuple):
    """One file of a commit. The `subject` asks about its new lines, and the sets hold the hashes of other lines."""

    path: str
    subject: BlamedFile
    origin: LineOrigin
    before: FileText
    removed: set[int]
    repeated: set[int]
    """The file already had these lines, and now has more copies of them."""
    respaced: set[int]
    """Only the spacing or the order of these lines changed. A blank line counts too."""
    is_gone_or_moved: bool
    has_text: bool
    """This is False if the clone lacks one of the two versions, so that no line is known to be new."""


class _ChangedPath(NamedTuple):
    """One row of git's raw diff. `before` and `after` are blob hashes, or empty if there is no such file."""

    before: str
    after: str
    old_path: str
    path: str


class _Texts:
    """The texts of some blobs. What one commit leaves in a file, the next one finds there."""

    def __init__(self, contents: Mapping[str, str]) -> None:
        self.contents = contents
        self.of = cache(lambda blob: _text_of(contents.get(blob, "")))


def changed_files(repository: Repository, revisions: Sequence[Revision]) -> list[tuple[list[ChangedFile], int]]:
    """Return each commit's first files, and the number of its others."""
    if not revisions:
        return []
    every_row = {revision: list(_raw_diff(repository, revision)) for revision in revisions}
    rows = [row for own in every_row.values() for row in own[:_MOST_FILES]]
    texts = _Texts(read_blobs(repository, {blob for row in rows for blob in (row.before, row.after) if blob}))
    earliest = min(revision.time for revision in revisions) - COMMAND_WINDOW_SECONDS
    hashes = (revision.hash for revision in revisions)
    changes = changes_of(repository, {row.old_path for row in rows}, earliest, *hashes) if rows else {}

    def changed_file(revision: Revision, row: _ChangedPath) -> ChangedFile:
        earlier = (one.time for one in changes[row.old_path] if one.time < revision.time)
        since = max([revision.time - COMMAND_WINDOW_SECONDS, *earlier])
        origin = LineOrigin(revision.hash, since, revision.time, revision.committer_time, revision.subject)
        return _changed_file(repository, row, origin, texts)

    return [
        ([changed_file(revision, row) for row in own[:_MOST_FILES]], len(own[_MOST_FILES:]))
        for revision, own in every_row.items()
    ]


def uncommitted_files(repository: Repository) -> tuple[list[ChangedFile], int]:
    """Do the same for the checkout: staged, unstaged and new files, except those that git ignores."""
    has_head = repository.revision("HEAD") is not None
    # Unlike `git diff`, this never writes the index. It also lists files that were only touched.
    options = ("-z", "--raw", "-M", "--ignore-submodules", "HEAD", "--")
    tracked = list(_rows_in(repository.run_unfiltered("diff-index", *options))) if has_head else []
    listed = repository.run("ls-files", "-z", "--others", "--exclude-standard", *([] if has_head else ["--cached"]))
    new = [_ChangedPath("", "", path, path) for path in os.fsdecode(listed).split("\0") if path and path[-1] != "/"]
    filtered = set(repository.filtered([row.path for row in tracked]))
    texts = read_blobs(repository, {row.before for row in tracked if row.before})
    rows = []
    for row in (*(row for row in tracked if row.path not in filtered), *new[:_MOST_FILES]):
        text = _text_on_disk(os.path.join(repository.top, row.path))
        before = texts.get(row.before)
        is_the_same = text is not None and before is not None and text == _with_lf(before)
        if row.old_path != row.path or not is_the_same:
            rows.append(row._replace(after="" if text is None else f":{row.path}"))
            texts[f":{row.path}"] = text or ""
    left_out = len(rows[_MOST_FILES:]) + len(new[_MOST_FILES:])
    del rows[_MOST_FILES:]
    changes = changes_of(repository, {row.old_path for row in rows}, time.time() - COMMAND_WINDOW_SECONDS, "HEAD")
    origins = (LineOrigin(since=max((one.time for one in changes[row.old_path]), default=-inf)) for row in rows)
    parsed = _Texts(texts)
    return [_changed_file(repository, row, origin, parsed) for row, origin in zip(rows, origins, strict=True)], left_out


def _text_on_disk(path: str) -> str | None:
    """Return a file's text with LF line endings. For a link it is the target's name, as in git."""
    if os.path.islink(path):
        return os.readlink(path)
    try:
        with open(path, "rb") as file:
            return _with_lf(file.read().decode("utf-8", "replace"))
    except OSError:
        return None


def _with_lf(text: str) -> str:
    return text.replace("\r\n", "\n")


def _raw_diff(repository: Repository, revision: Revision) -> Iterator[_ChangedPath]:
    """Diff against the first parent, so that a merge counts as everything that it brought in."""
    arguments = ("-r", "-z", "--raw", "--root", "--no-commit-id", *revision.parents[:1], revision.hash, "--")
    try:
        printed = repository.run("diff-tree", "-M", *arguments)
    except GitError:  # finding a rename takes old contents, which a partial clone lacks
        printed = repository.run("diff-tree", "--no-renames", *arguments)
    return _rows_in(printed)


def _rows_in(printed: bytes) -> Iterator[_ChangedPath]:
    fields = iter(os.fsdecode(printed).split("\0"))
    for field in filter(None, fields):
        old_mode, mode, before, after, status = field.split()
        blobs = (blob if blob.strip("0") and _SUBMODULE_MODE not in old_mode + mode else "" for blob in (before, after))
        old_path = next(fields)
        yield _ChangedPath(next(blobs), next(blobs), old_path, next(fields) if status.startswith("R") else old_path)


def _changed_file(repository: Repository, row: _ChangedPath, origin: LineOrigin, texts: _Texts) -> ChangedFile:
    has_text = all(blob in texts.contents for blob in (row.before, row.after) if blob)
    after = texts.of(row.after)
    before = texts.of(row.before) if has_text else after
    paths = {row.path: inf, row.old_path: inf}
    past = FilePast(repository, paths, [origin], origin.commit or "HEAD")
    past.set_text_before(origin, before)
    asked = (index for index in after.indexes if after.hash_at(index) not in before.rows_with)
    file = LocalFile(os.path.join(repository.top, *row.path.split("/")))
    return ChangedFile(
        path=row.path,
        subject=BlamedFile(file, paths, after, dict.fromkeys(asked, origin), past),
        origin=origin,
        before=before,
        removed=set(Counter(before.rows) - Counter(after.rows)),
        repeated=set(Counter(after.rows) - Counter(before.rows)).intersection(before.rows),
        respaced=_respaced(before, after),
        is_gone_or_moved=row.old_path != row.path or not row.after,
        has_text=has_text,
    )


def _respaced(before: FileText, after: FileText) -> set[int]:
    if Counter(before.rows) == Counter(after.rows):
        return {
            hash_of(line)
            for pair in zip_longest(before.lines, after.lines, fillvalue="")
            if pair[0] != pair[1]
            for line in pair
        }
    old = set(before.lines)
    return {hash_of(line) for line in after.lines if line not in old}.intersection(before.rows)


def _text_of(content: str) -> FileText:
    return FileText([] if "\0" in content else content.split("\n")[:MAX_LINES])
