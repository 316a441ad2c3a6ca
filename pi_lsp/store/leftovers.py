"""Temporary files and folders hold session text. Each names its process, so that those of a killed one can be swept."""

import os
from contextlib import suppress

from pi_lsp.base.patterns import lazy_regex
from pi_lsp.base.processes import is_running

_DRAFT = lazy_regex(r"\.pi-lsp-(?P<owner>[0-9]+)-[0-9a-f]{12}\.tmp")
_VIEWS = lazy_regex(r"(?P<owner>[0-9]+)-[0-9a-f]{16}")


def draft_name() -> str:
    """Not `.jsonl`, so that Pi never lists it."""
    return f".pi-lsp-{os.getpid()}-{os.urandom(6).hex()}.tmp"


def views_folder(cache_dir: str) -> str:
    return os.path.join(cache_dir, "views")


def view_folder_name(digest: str) -> str:
    """The Neovim plug-in knows a view by this shape."""
    return f"{os.getpid()}-{digest[:16]}"


def sweep_drafts(folder: str) -> None:
    for name in _names_in(folder):
        if (draft := _DRAFT.fullmatch(name)) and not is_running(int(draft["owner"])):
            with suppress(OSError):
                os.unlink(os.path.join(folder, name))


def sweep_views(cache_dir: str) -> None:
    import shutil  # slow to import, and few commands need it

    folder = views_folder(cache_dir)
    for name in _names_in(folder):
        if (view := _VIEWS.fullmatch(name)) and not is_running(int(view["owner"])):
            shutil.rmtree(os.path.join(folder, name), ignore_errors=True)


def _names_in(folder: str) -> list[str]:
    try:
        return os.listdir(folder)
    except (OSError, ValueError):
        return []
