"""Reports damage in a session file, and broken references in a prompt."""

import asyncio
import time

from lsprotocol import types

from pi_lsp.base.cancellation import in_thread
from pi_lsp.document.words import printable
from pi_lsp.errors import PiLspError
from pi_lsp.features.check.check import diagnose
from pi_lsp.lsp import places
from pi_lsp.lsp.documents import DocumentText
from pi_lsp.lsp.state import Server
from pi_lsp.session import Session
from pi_lsp.session.problems import REPAIRABLE, ProblemCode
from pi_lsp.store.walk import stamp_of

_PAUSE_SECONDS = 0.25
_QUIET_SECONDS = 3.0
"""The end of a file must stay unfinished for this long before it is reported."""
_MAX_DIAGNOSTICS = 1000
_MARKED_BYTES = 120


def register(server: Server) -> None:
    running: dict[str, asyncio.Task[None]] = {}
    with_diagnostics: set[str] = set()

    def publish(uri: str, diagnostics: list[types.Diagnostic]) -> None:
        if diagnostics:
            with_diagnostics.add(uri)
        else:
            with_diagnostics.discard(uri)
        server.text_document_publish_diagnostics(types.PublishDiagnosticsParams(uri, diagnostics[:_MAX_DIAGNOSTICS]))

    async def check(uri: str, just_opened: bool) -> None:
        await asyncio.sleep(0 if just_opened else _PAUSE_SECONDS)
        if found := await in_thread(places.session_document, server, uri):
            session, text = found
            permanent, everything = await in_thread(_session_diagnostics, server, uri, session, text)
            stamp = stamp_of(session.path)
            file_age = max(0, time.time() - stamp[0] / 1e9) if just_opened and stamp else 0
            wait = _QUIET_SECONDS - file_age
            if len(permanent) < len(everything) and wait > 0:
                publish(uri, permanent)
                await asyncio.sleep(wait)
            publish(uri, everything)
        elif document := places.prompt_document(server, uri):
            publish(uri, await in_thread(_prompt_diagnostics, server, document.text))
        elif uri in with_diagnostics:
            publish(uri, [])

    def schedule(uri: str) -> None:
        if earlier := running.pop(uri, None):
            earlier.cancel()
        if uri in server.documents:
            running[uri] = server.spawn(check(uri, just_opened=earlier is None))
        elif uri in with_diagnostics:
            publish(uri, [])

    server.on_document.append(schedule)


def _session_diagnostics(
    server: Server, uri: str, session: Session, text: DocumentText
) -> tuple[list[types.Diagnostic], list[types.Diagnostic]]:
    """Return the diagnostics twice: without the problems that Pi's next write may fix, and with them."""
    diagnosis = diagnose(session)
    problems = diagnosis.problems
    if (saved := places.as_saved(server, uri, session)) is not session:
        hidden = (p for p in saved.line_problems if p.code is ProblemCode.BAD_UTF8 and p.line <= len(text.starts))
        problems = problems + [problem._replace(offset=text.starts[problem.line - 1]) for problem in hidden]
    repaired = {problem.offset for problem in diagnosis.repair.problems} if diagnosis.repair else set()
    diagnostics = []
    for problem in problems:
        effect = diagnosis.consequences.get(problem)
        start = text.position(problem.offset)
        end = min(text.position(min(problem.offset + _MARKED_BYTES, text.source.size)), text.end_of_line(start.line))
        message = f"{problem.message}. {effect} {diagnosis.advice}" if effect else problem.message
        if problem.code in REPAIRABLE and problem.offset in repaired:
            message = f"{message.removesuffix('.')}. “Repair in a fork” keeps the later work."
        is_running = problem.code is ProblemCode.NO_RESULT and problem.pending
        diagnostics.append(_diagnostic(types.Range(start, end), message, problem.code.value, is_minor=is_running))
    return [one for one, problem in zip(diagnostics, problems, strict=True) if not problem.pending], diagnostics


def _prompt_diagnostics(server: Server, text: DocumentText) -> list[types.Diagnostic]:
    outcomes = places.resolved_references(server, text)
    return [_diagnostic(where, str(why), "dead-reference") for where, why in outcomes if isinstance(why, PiLspError)]


def _diagnostic(where: types.Range, message: str, code: str, *, is_minor: bool = False) -> types.Diagnostic:
    severity = types.DiagnosticSeverity.Information if is_minor else types.DiagnosticSeverity.Warning
    return types.Diagnostic(where, printable(message), severity, code, source="pi-lsp")
