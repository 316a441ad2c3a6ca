"""Names the coding agent that wrote a session."""

from pi_lsp.document.blocks import Table
from pi_lsp.formats.agents import Agent, agent_named
from pi_lsp.session import Session

AGENT_COLUMN = "agent"


def agent_of(session: Session) -> Agent:
    return agent_named(session.head.format.agent)


def without_an_empty_agent_column(table: Table) -> Table:
    """Drop the agent column if it is empty, as it is for a user who has only Pi's sessions."""
    if AGENT_COLUMN not in table.header:
        return table
    column = table.header.index(AGENT_COLUMN)
    if any(row[column] for row in table.rows):
        return table
    rows = [[*row[:column], *row[column + 1 :]] for row in table.rows]
    return table._replace(header=[*table.header[:column], *table.header[column + 1 :]], rows=rows)
