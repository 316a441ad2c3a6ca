"""Turn what `git status` and `git diff` printed into events. They show changes that no edit in the log made."""

from collections.abc import Iterator

from pi_lsp.base.paths import resolve_path
from pi_lsp.features.files.log.applying import apply_edit
from pi_lsp.features.files.log.events import Event, Listing, Snapshot, SnapshotSource
from pi_lsp.features.files.log.git_reports import FileState, ReportedFile, files_reported, has_blob_hash
from pi_lsp.features.files.log.timeline import LoggedReport
from pi_lsp.features.files.replay.git_activity import GitActivity
from pi_lsp.session.message import FileEdit


def reported_events(git: GitActivity) -> Iterator[tuple[str, Event, bool]]:
    """Yield each reported file with its event, and whether it is untracked and a commit has left it out."""
    located, left_out = git.located, set()
    for report in git.timeline.reports:
        if not located or not is_about_the_project(git, report):
            continue
        commit = git.commit_after(report.position)
        for reported in files_reported(report.step.commands, report.step.output):
            file = resolve_path(
                f"./{reported.path}", report.folder if reported.is_from_the_folder else located.placement.tops[0]
            )
            if reported.state is FileState.NEW and commit and not located.has(commit.revision, file):
                left_out.add(file)
            committed = git.committed(file, report.position)
            if committed and (event := _event(reported, committed)):
                yield file, event, reported.state is FileState.NEW and file in left_out


def is_about_the_project(git: GitActivity, report: LoggedReport) -> bool:
    """Rule out another checkout, even one inside the project's folder."""
    located, revision = git.located, git.revision_at(report.position)
    return bool(located and revision and located.has(revision, report.folder))


def _event(reported: ReportedFile, committed: Snapshot) -> Event | None:
    position = committed.position
    if reported.state is FileState.DELETED:
        return Snapshot(position, SnapshotSource.GIT_OUTPUT, None)
    if reported.state is FileState.NEW:
        return Listing(position, None)
    if not reported.blob.strip("0"):  # Without the committed text, the name may be a submodule's, or cut short.
        return Listing(position, committed.text) if committed.text is not None and not reported.blob else None
    patched = apply_edit(FileEdit(reported.path, diff=reported.diff), committed.text or "")
    if patched and has_blob_hash(patched.text, reported.blob):
        return Snapshot(position, SnapshotSource.GIT_OUTPUT, patched.text)
    return Listing(position, committed.text, reported.blob)
