"""Where sessions are sought, and what is found there."""

import os
import sys
import time
from importlib.util import find_spec

from pi_lsp import __version__
from pi_lsp.actions.report import Report
from pi_lsp.core.values import Json
from pi_lsp.search.index import read_index
from pi_lsp.store.listing import Listing
from pi_lsp.store.roots import SUBAGENT, Root, agent_dir, taiji_data_dir
from pi_lsp.store.store import Store
from pi_lsp.store.walk import Walk
from pi_lsp.views import words
from pi_lsp.views.page import Heading, Page, Table, item

_EVIDENCE = ("PI_CODING_AGENT_DIR", "PI_CODING_AGENT_SESSION_DIR", "TAIJI_AGENT_EXT_LOG")


def doctor(store: Store, *, subagents: bool = False) -> Report:
    roots = [_root_data(store, root, subagents) for root in store.roots()]
    with read_index(store.cache_dir) as index:
        indexed = len(index.files)
    config, taiji = store.config, taiji_data_dir()
    evidence = {name: os.environ.get(name) for name in _EVIDENCE}
    decoder = "msgspec" if find_spec("msgspec") else "json"
    rows = [(root["kind"], root["path"], _state(root)) for root in roots]
    page: Page = [
        Heading(f"pi-lsp {__version__}"),
        item(f"Python {sys.version.split()[0]} at {sys.executable}, decoding with {decoder}"),
        item(f"Host: taiji, with its data in {taiji}" if taiji else "Host: plain Pi"),
        *(item(f"{name}={'(not set)' if value is None else value}", depth=1) for name, value in evidence.items()),
        item(f"Settings: {config.path}{'' if os.path.isfile(config.path) else ' (not there; the defaults apply)'}"),
        *(item(warning, depth=1) for warning in config.warnings),
        item(f"Cache: {store.cache_dir}, {words.count(indexed, 'session')} indexed"),
        Heading("Roots", 2),
        Table(("kind", "path", "state"), rows),
    ]
    data = {
        "version": __version__,
        "host": "taiji" if taiji else "pi",
        "evidence": evidence,
        "agentDir": agent_dir(),
        "taijiDataDir": taiji or None,
        "roots": roots,
        "config": config.path,
        "decoder": decoder,
        "cache": store.cache_dir,
        "indexed": indexed,
    }
    return Report(page, data, [warning for root in roots for warning in root.pop("warnings")])


def _root_data(store: Store, root: Root, subagents: bool) -> Json:
    data: Json = {"kind": root.kind, "path": root.path, "exists": os.path.isdir(root.path), "warnings": []}
    data |= {"duplicates": root.duplicates or None, "files": None, "scanMs": None}
    if data["exists"] and not root.duplicates and (subagents or root.kind != SUBAGENT):
        started, walk = time.monotonic(), Walk()
        walk.add_folder(root.path)
        listing = Listing(store.catalog, [root], walk.stamps, walk.unreadable)
        data |= {"files": len(listing.sessions), "scanMs": round((time.monotonic() - started) * 1000)}
        data["warnings"] = listing.warnings()
    return data


def _state(root: Json) -> str:
    if root["duplicates"]:
        return f"the same folder as {root['duplicates']}"
    if root["files"] is None:
        return "exists; counted on request (--subagents)" if root["exists"] else "does not exist"
    return f"{words.count(root['files'], 'session')}, scanned in {root['scanMs']} ms"
