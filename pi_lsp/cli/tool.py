import json
import sys
from argparse import ArgumentParser, Namespace

from pi_lsp.actions.report import Report
from pi_lsp.actions.session_read import schema, session_read
from pi_lsp.cli.arguments import Command, add_switch, required
from pi_lsp.cli.search import index_behind
from pi_lsp.errors import UsageError
from pi_lsp.store.store import Store
from pi_lsp.views.page import Code

_EXAMPLE = """tool '{"action": "find", "query": "recent"}'"""


def tool_command(parser: ArgumentParser) -> Command:
    parser.add_argument("call", metavar="JSON", nargs="?", help="the call; - reads it from standard input")
    add_switch(parser, "--schema", "print the JSON Schema of a call")

    def run(store: Store, given: Namespace) -> Report:
        if given.schema:
            return Report([Code(json.dumps(schema(), indent=2, ensure_ascii=False))], schema())
        text = sys.stdin.buffer.read() if given.call == "-" else required(given.call, "JSON", _EXAMPLE)
        try:
            request = json.loads(text)
        except (ValueError, RecursionError) as error:
            raise UsageError(f"The call is not JSON: {error}.", f"Write it like this: pi-lsp {_EXAMPLE}") from None
        return index_behind(store, session_read(store, request))

    return run
