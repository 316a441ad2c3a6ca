"""Resolve a file name that the user typed to one of a session's files."""

import os

from pi_lsp.activity.edits.edits import file_named
from pi_lsp.base.paths import is_inside_folder, path_key, relative_path, resolve_path
from pi_lsp.errors import AmbiguousError
from pi_lsp.features.files.replay.replay import Replay
from pi_lsp.session.invocations import invocations

_CANDIDATES_SHOWN = 8


def resolve_file_name(replay: Replay, name: str, position: int) -> str:
    """Try the name from the session's folder, the repository root and the current folder, and then as a suffix."""
    timeline, cwd = replay.timeline, replay.timeline.session.head.cwd
    candidates = [resolve_path(name, cwd)]
    if replay.located:
        repository, placement = replay.located.repository, replay.located.placement
        candidates.append(resolve_path(name, placement.tops[0]))
        if is_inside_folder(local_path := os.path.abspath(name), repository.top):
            candidates.append(resolve_path(relative_path(local_path, repository.top), placement.tops[0]))
    for file in candidates:
        if timeline.key(file) in replay.histories.files:
            return file
    for file in candidates:
        if (committed := replay.histories.git.committed(file, position)) and committed.text is not None:
            return file
    for invocation in invocations(timeline.session, timeline.session.entries):  # A tool may take it for another name.
        file = file_named(timeline.session, invocation) if invocation.call.path == name else ""
        if file and timeline.key(file) in replay.histories.files:
            return file
    suffix = "/" + name.replace("\\", "/")
    matches = [file for file in replay.histories.files.values() if path_key(file).replace("\\", "/").endswith(suffix)]
    if len(matches) > 1:
        listed = ", ".join(relative_path(file, cwd) for file in matches[:_CANDIDATES_SHOWN])
        cause = f"The session worked on {len(matches)} files called {name}: {listed}."
        raise AmbiguousError(cause, "Give more of the path.")
    return matches[0] if matches else candidates[0]
