"""Words the inlay hints, which summarise each line of a session file."""

from pi_lsp.activity.findings.findings import Findings
from pi_lsp.activity.findings.outcomes import FindingKind
from pi_lsp.document import labels, words
from pi_lsp.document.findings import FINDING_NAMES
from pi_lsp.document.tool_summaries import ToolSummaries
from pi_lsp.editor.hover import TITLE_CHARS
from pi_lsp.family.titles import session_title
from pi_lsp.session import Entry, Session
from pi_lsp.store import Store

_HINT_CHARS = 70


def entry_hint(session: Session, entry: Entry, summaries: ToolSummaries) -> str:
    turn = session.turn_of(entry)
    text = labels.describe(session, entry, summaries, _HINT_CHARS)
    for finding in Findings(session, summaries.checkers).about(entry):
        if finding.kind is FindingKind.LOOP:
            text = words.joined(text, f"✗ loop, {finding.entries.index(entry) + 1} of {len(finding.entries)}")
        elif finding.kind is FindingKind.UNCHECKED:
            text = words.joined(text, f"✗ {FINDING_NAMES[finding.kind]}")
    if turn.first is entry:
        return f"{turn.name} {text}"
    return text if turn.active else f"~ {text}"


def header_hint(store: Store, session: Session) -> str:
    return f"session: {words.gist(session_title(store, session), TITLE_CHARS)}"
