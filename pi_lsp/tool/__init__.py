"""The `session_read` tool, through which agents run operations. Pi and MCP both use it."""
