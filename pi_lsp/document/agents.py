"""Says whose a session is, where that is not always Pi."""

from pi_lsp.document.blocks import Table
from pi_lsp.formats.agents import Agent, agent_named
from pi_lsp.session.session import Session

AGENT_COLUMN = "agent"


def agent_of(session: Session) -> Agent:
    return agent_named(session.head.format.agent)


def without_an_empty_agent_column(table: Table) -> Table:
    """It is empty for someone who has only Pi's sessions."""
    if AGENT_COLUMN not in table.header:
        return table
    at = table.header.index(AGENT_COLUMN)
    if any(row[at] for row in table.rows):
        return table
    rows = [[*row[:at], *row[at + 1 :]] for row in table.rows]
    return table._replace(header=[*table.header[:at], *table.header[at + 1 :]], rows=rows)
