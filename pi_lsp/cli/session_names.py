"""Lists the session names that a shell offers as completions."""

import os
import re
from collections.abc import Iterator
from itertools import islice, pairwise

from pi_lsp.document.words import one_line
from pi_lsp.features.find import find
from pi_lsp.operation.caller import Caller
from pi_lsp.session.short_id import short_id
from pi_lsp.store import Store

_SESSIONS_SEARCHED = 200
_MAX_COMPLETIONS = 30
_NEEDS_NO_QUOTES = re.compile(r"\w[\w.-]*")  # ids and names come from files, and end up on a command line


def print_session_names(words: list[str]) -> None:
    """Print the completions for the last of `words`, which is the word at the cursor."""
    *earlier, typed = words or [""]
    store = Store(_session_dir(earlier))
    for name, title in islice(_names(store, typed), _MAX_COMPLETIONS):
        print(f"{name}\t{one_line(title)}")
    store.save_catalog()


def _session_dir(words: list[str]) -> str | None:
    pieces = [piece for word in words for piece in word.split("=", 1) if piece]  # bash splits at `=`, others do not
    folders = [folder for flag, folder in pairwise(pieces) if flag == "--session-dir"]
    return os.path.expanduser(folders[-1]) if folders else None


def _names(store: Store, typed: str) -> Iterator[tuple[str, str]]:
    """Yield one name and the title of each matching session, newest first."""
    if "last".startswith(typed):
        yield "last", "the newest session of this project"
    for session in find.run(Caller(store), find.FindParams(limit=_SESSIONS_SEARCHED)).data()["sessions"]:
        names = (session["name"] or "", short_id(session["id"]), session["id"])
        if usable := [name for name in names if name.startswith(typed) and _NEEDS_NO_QUOTES.fullmatch(name)]:
            yield usable[0], session["title"]
