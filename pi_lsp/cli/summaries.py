"""Lists every command with its summary, and the help texts of the common flags."""

import shutil

from pi_lsp.operation import registry

SERVE, MCP, COMPLETION = "serve", "mcp", "completion"

NO_PAGER = "--no-pager"
NO_PAGER_HELP = "print long output without a pager"
JSON_HELP = "print JSON"
SESSION_DIR_HELP = "use this folder in place of the usual ones"

SUMMARIES = {name: registry.OPERATIONS[name].summary for name in registry.names(registry.COMMAND)} | {
    SERVE: "Run the language server on standard input and output",
    MCP: "Serve session_read to MCP clients on standard input and output",
    COMPLETION: "Print a shell completion script",
}


def help_columns() -> int:
    return max(40, min(shutil.get_terminal_size().columns, 100))
