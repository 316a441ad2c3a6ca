import sys
from argparse import ArgumentParser, Namespace

from pi_lsp.actions import show
from pi_lsp.actions.check import check, settled
from pi_lsp.actions.context import context
from pi_lsp.actions.find import recent
from pi_lsp.actions.fork import fork
from pi_lsp.actions.report import Report, load
from pi_lsp.cli.arguments import ENTRY_HELP, TURNS_HELP, Command, add_session, add_switch, positive, required
from pi_lsp.core.address import has_turn_prefix
from pi_lsp.errors import UsageError
from pi_lsp.store.store import Store
from pi_lsp.views.detail import Include
from pi_lsp.views.selection import Window, check_window

_VIEW_FLAGS = ("trace", "all", "tail", "since", "before")


def show_command(parser: ArgumentParser) -> Command:
    add_session(parser, optional=True)
    parser.add_argument("entry", metavar="ENTRY", nargs="?", help="show this record in full; or turns, such as T013")
    add_switch(parser, "--trace", "every call and result, shortened")
    add_switch(parser, "--all", "every branch in file order; ~ marks abandoned ones")
    parser.add_argument("--tail", metavar="N", type=positive, help="only the last N records")
    parser.add_argument("--since", metavar="ID", help="from this entry on")
    parser.add_argument("--before", metavar="ID", help="up to this entry, without it")
    parser.add_argument("--fork", metavar="DEST", help="write the path up to ENTRY to this new file")
    return _show


def _show(store: Store, given: Namespace) -> Report:
    window = Window(given.trace, given.all, given.since, given.before, given.tail)
    flags = [f"--{name}" for name in _VIEW_FLAGS if getattr(given, name) not in (None, False)]
    check_window(window)
    if given.fork is not None:
        _refuse(flags + ["--json"] * given.json, "--fork")
    if given.session is None:
        _refuse(flags + ["--fork"] * (given.fork is not None), "the list of sessions", "Name a session.")
        return recent(store)
    session, part = load(store, given.session)
    part = given.entry or part
    if given.fork is not None:
        destination = required(given.fork, "DEST", "show SESSION ENTRY --fork DEST")
        return fork(session, required(part, "ENTRY", "show SESSION ENTRY --fork DEST"), destination)
    if has_turn_prefix(part) and not session.get(part):
        _refuse([flag for flag in flags if flag not in ("--trace", "--tail")], part)
        return show.transcript(store, session, show.window_on_turns(session, part, window))
    if part:
        _refuse(flags, "ENTRY")
        return show.entry(store, session, part)
    return show.transcript(store, session, window)


def _refuse(flags: list[str], other: str, next_step: str = "Drop one of the two.") -> None:
    if flags:
        raise UsageError(f"{', '.join(flags)} cannot go with {other}.", next_step)


def detail_command(parser: ArgumentParser) -> Command:
    add_session(parser)
    parser.add_argument("turns", metavar="TURNS", nargs="?", help=TURNS_HELP)
    add_switch(parser, "--tool-results", "whole tool results, not their first lines")
    add_switch(parser, "--thinking", "the model's thinking too")

    def run(store: Store, given: Namespace) -> Report:
        session, part = load(store, given.session)
        turns = required(given.turns or part, "TURNS", "detail SESSION T013-T015")
        return show.detail(store, session, turns, Include(given.tool_results, given.thinking))

    return run


def context_command(parser: ArgumentParser) -> Command:
    add_session(parser)
    parser.add_argument("entry", metavar="ENTRY", nargs="?", help=f"{ENTRY_HELP}; default: the last one")
    add_switch(parser, "--full", "the whole text of every item")

    def run(store: Store, given: Namespace) -> Report:
        session, part = load(store, given.session)
        return context(session, given.entry or part, sys.maxsize if given.full else 0)

    return run


def check_command(parser: ArgumentParser) -> Command:
    add_session(parser)
    return lambda store, given: check(settled(store, load(store, given.session)[0]))
