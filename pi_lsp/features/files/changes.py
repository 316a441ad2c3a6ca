"""The `changes` operation shows what some turns changed in files."""

from typing import Annotated, NamedTuple

from pi_lsp.activity.edits.edits import Edit, edits_in
from pi_lsp.activity.edits.unseen import unseen_in
from pi_lsp.base.paths import path_key
from pi_lsp.features.files.changes_view import Changes
from pi_lsp.operation.caller import Caller
from pi_lsp.operation.operation import TURNS_HELP, Operation, OperationResult, Option, Repo, SessionName
from pi_lsp.session.address import chosen_turns

_HELP = f"{TURNS_HELP}; default: the active branch"
_TURNS = Option(_HELP, "[TURNS]", "turns turn", "turns entry", tool_help=TURNS_HELP)


class ChangesParams(NamedTuple):
    """The parameters of `changes`."""

    session: SessionName
    turns: Annotated[str, _TURNS] = ""
    patch: Annotated[bool, Option("one net patch, which git apply takes", "--patch", "patch", "patch")] = False
    stat: Annotated[bool, Option("a line per file, with what it gained and lost", "--stat", "stat", "stat")] = False
    file: Annotated[str, Option("only this file", "--file PATH", "file", "file", tool_help="a source file")] = ""
    repo: Repo = ""


def run(caller: Caller, params: ChangesParams) -> OperationResult:
    session, part = caller.open(params.session)
    part = params.turns or part
    entries = [entry for turn in chosen_turns(session, part) for entry in turn.entries]
    by_file: dict[str, list[Edit]] = {}
    for edit in edits_in(session, entries):
        by_file.setdefault(path_key(edit.file), []).append(edit)
    changes = Changes(session, part, list(by_file.values()), list(unseen_in(session, entries)))
    if not (params.patch or params.stat or params.file):
        return changes
    from pi_lsp.features.files.patch.net_changes import refine  # Only these options need the git modules.

    return refine(caller, changes, entries, repo=params.repo, file=params.file, patch=params.patch, stat=params.stat)


OPERATION = Operation(ChangesParams, run)
