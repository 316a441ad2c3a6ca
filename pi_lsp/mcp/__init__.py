"""The MCP server: `session_read` for any agent."""
