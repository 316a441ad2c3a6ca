"""The MCP server, which offers `session_read` to any agent."""
