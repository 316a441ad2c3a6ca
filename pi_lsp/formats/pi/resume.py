"""Predicts what would go wrong if Pi resumed the file as it is. Pi reads much less than pi-lsp does."""

import os
from collections.abc import Iterator

from pi_lsp.base.source import Source
from pi_lsp.base.values import Json
from pi_lsp.formats.decode import decode_embedded
from pi_lsp.formats.pi.head import CURRENT_VERSION
from pi_lsp.formats.pi.loose import move_field
from pi_lsp.formats.pi.losses import losses
from pi_lsp.formats.pi.refusals import refusals, unsupported_form
from pi_lsp.session import Entry, Kind, Problem, Session, Trait
from pi_lsp.session.context import build_context, stray_results
from pi_lsp.session.format import ResumeWarning
from pi_lsp.session.problems import BAD_CONTENT, READ_BY_PI, STRAY_RESULT, ProblemCode

_LOSES_HISTORY = "Pi skips this line, so the model loses all history before it."
_BROKEN_LINK = {
    ProblemCode.MISSING_PARENT: "The model gets no history from before this entry.",
    ProblemCode.CYCLE: "Pi follows the cycle until it runs out of memory.",
    ProblemCode.DUPLICATE_ID: "Pi takes the later record for both, so the history may be the wrong one.",
    ProblemCode.BAD_COMPACTION: "Pi keeps nothing from before the summary.",
    ProblemCode.NO_RESULT: "Pi will send a made-up error result in its place.",
}


def consequences(session: Session, problems: list[Problem]) -> dict[Problem, str]:
    """Map each problem that would affect resuming to a sentence that says how."""
    active_lines = {entry.line for entry in session.path_to(session.leaf)}
    sent = {entry.offset for entry, _ in stray_results(build_context(session, session.leaf))}
    last_line = next((entry.line for entry in reversed(session.entries) if entry.trait is not Trait.LOOSE), 0)
    header_line = session.source.read(0, max(0, session.head.offset)).count(b"\n") + 1
    found = {}
    for problem in problems:
        if problem.code is ProblemCode.NO_HEADER or (problem.line == header_line and problem.code not in READ_BY_PI):
            found[problem] = "Pi refuses the file as invalid."
        elif problem.code is ProblemCode.NO_MESSAGE:
            found[problem] = "Pi fails with an exception on this entry."
        elif problem.line > last_line and (
            problem.code is ProblemCode.NO_ID or _is_bare_value(session.source, problem)
        ):
            found[problem] = "Pi takes this record as the leaf, so the model gets no history."
        elif problem.code in BAD_CONTENT:
            found[problem] = "Pi sends it with every request, and a provider that rejects it rejects them all."
        elif problem.code in STRAY_RESULT:
            if problem.offset in sent:
                found[problem] = "Pi sends it as it is, and providers reject such a request."
        elif problem.line in active_lines:
            if problem.code in _BROKEN_LINK:
                found[problem] = _BROKEN_LINK[problem.code]
            elif problem.code not in READ_BY_PI:
                intact = session.head.is_linear or problem.line == last_line
                found[problem] = "Pi skips this line and loses its records." if intact else _LOSES_HISTORY
    return found


def resume_warnings(session: Session) -> Iterator[ResumeWarning]:
    file = session.source, session.head, session.path
    yield from map(ResumeWarning, refusals(*file))
    yield from _fatal_warnings(session) if unsupported_form(*file) else _file_warnings(session)
    yield from map(ResumeWarning, losses(session, session.leaf))


def _file_warnings(session: Session) -> Iterator[ResumeWarning]:
    head = session.head
    yield from _loose_record_warnings(session)
    yield from _fatal_warnings(session)
    if head.cwd and not os.path.isdir(head.cwd):
        text = f"The folder {head.cwd} is not on this machine, so Pi can go on only in a fork."
        yield ResumeWarning(text)
    if head.version < CURRENT_VERSION:
        yield ResumeWarning(f"Pi rewrites this version {head.version} file on opening it. Resume a fork to keep it.")


def _fatal_warnings(session: Session) -> Iterator[ResumeWarning]:
    """Warn about what a fork would keep too: the first reply on the active branch that has no usage."""
    replies = (entry for entry in session.path_to(session.leaf) if entry.kind is Kind.ASSISTANT)
    if reply := next((reply for reply in replies if session.message(reply).usage is None), None):
        yield ResumeWarning(f"Pi fails on line {reply.line}, a reply without usage.", reply)


def _loose_record_warnings(session: Session) -> Iterator[ResumeWarning]:
    """Warn about the known loose records. An unknown one is a problem, which `consequences` covers."""
    for entry in session.path_to(session.leaf):
        if entry.trait is not Trait.LOOSE or entry.kind is Kind.UNKNOWN:
            continue
        record = session.format.record(session.raw(entry))
        if move_field(record) and (entry is session.leaf or _is_named_as_parent(session, entry, record)):
            yield ResumeWarning(f"Pi ignores the change of branch on line {entry.line}. A fork follows it.")
        elif entry is session.leaf:
            text = f"Pi takes line {entry.line} as the leaf, so the model gets no history. A fork leaves it out."
            yield ResumeWarning(text)


def _is_named_as_parent(session: Session, move: Entry, record: Json) -> bool:
    following = session.format.record(session.raw(session.entries[move.index + 1]))
    return "id" in record and following.get("parentId") == record["id"]


def _is_bare_value(source: Source, problem: Problem) -> bool:
    line = source.read(problem.offset, 4096).partition(b"\n")[0]
    return problem.code is ProblemCode.NOT_JSON and bool(decode_embedded(line.decode("utf-8", "replace")))
