"""Which of a session's files a person means."""

import os

from pi_lsp.base.paths import is_beneath, path_key, relative_path, resolve_path
from pi_lsp.errors import AmbiguousError
from pi_lsp.features.files.replay import Replay

_CANDIDATES_SHOWN = 8


def file_named(replay: Replay, name: str) -> str:
    """As the session spelled it; from its folder or its repository's top; in this clone; or by its last names."""
    timeline, cwd = replay.timeline, replay.timeline.session.head.cwd
    spellings = [resolve_path(name, cwd)]
    if replay.located:
        repository, placement = replay.located
        spellings.append(resolve_path(name, placement.tops[0]))
        if is_beneath(here := os.path.abspath(name), repository.top):
            spellings.append(resolve_path(relative_path(here, repository.top), placement.tops[0]))
    for file in spellings:
        if timeline.key(file) in timeline.files:
            return file
    for file in spellings:
        if replay.commits and (committed := replay.commits.before(file)) and committed.text is not None:
            return file
    ending = "/" + name.replace("\\", "/")
    alike = [file for file in timeline.files.values() if path_key(file).replace("\\", "/").endswith(ending)]
    if len(alike) > 1:
        listed = ", ".join(relative_path(file, cwd) for file in alike[:_CANDIDATES_SHOWN])
        raise AmbiguousError(
            f"The session worked on {len(alike)} files called {name}: {listed}.", "Give more of the path."
        )
    return alike[0] if alike else spellings[0]
