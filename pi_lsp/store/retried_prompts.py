"""Keeps a retry's prompt until Pi has offered it. It is not in the fork, which may be made to get rid of that prompt.

`formats/pi/retried_prompt.ts` reads the file by the same rules, and deletes it once a prompt is sent.
"""

import os
import time
from contextlib import suppress

from pi_lsp.base.patterns import lazy_regex
from pi_lsp.base.source import read_text
from pi_lsp.session import Kind, Session
from pi_lsp.store.files import make_private_folder, write_new
from pi_lsp.store.roots import agent_dir
from pi_lsp.store.walk import stamp_of

_FORK_ID = lazy_regex(r"[0-9a-f-]{36}")
_FILE_NAME = lazy_regex(r"pi-lsp-retry-[0-9a-f-]{36}\.txt")
_SECONDS_KEPT = 30 * 24 * 3600


def keep_prompt(fork_id: str, prompt: str) -> None:
    """Keep the prompt if that is possible, since a fork is of use without it. Delete those that nobody came for."""
    folder = os.path.dirname(_path(fork_id))
    with suppress(OSError):
        make_private_folder(folder)
        write_new(_path(fork_id), [prompt.encode("utf-8", "replace")])
        for file in list(os.scandir(folder)):
            if _FILE_NAME.fullmatch(file.name) and file.stat().st_mtime < time.time() - _SECONDS_KEPT:
                os.unlink(file.path)


def is_prompt_kept(fork_id: str) -> bool:
    return os.path.isfile(_path(fork_id))


def waiting_prompt(fork: Session) -> str:
    """Return "" if the session is no retry, or a prompt was sent since it was made."""
    stamp = stamp_of(_path(fork.id)) if _FORK_ID.fullmatch(fork.id) else None
    if stamp is None:
        return ""
    sent = (fork.message(entry).time for entry in fork.backwards(fork.leaf) if entry.kind is Kind.USER)
    is_outdated = (next(sent, None) or 0) > stamp[0] / 1e9
    return "" if is_outdated else read_text(_path(fork.id)) or ""


def _path(fork_id: str) -> str:
    return os.path.join(agent_dir(), "tmp", f"pi-lsp-retry-{fork_id}.txt")
