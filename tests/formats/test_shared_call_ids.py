"""Calls of one reply that have the same id, in the logs of Claude Code and Codex."""

from pi_lsp.session import Kind
from tests.support.build import load
from tests.support.other_agents import ClaudeLog, CodexLog, process_output


def test_other_agents_results_get_their_own_tools(tmp_path):
    claude, codex = ClaudeLog(), CodexLog()
    claude.user("go")
    codex.prompt("go")
    for tool in ("Read", "Bash"):
        claude.call("same", tool, {}, reply="one")
    for tool in ("update_plan", "exec_command"):
        codex.call("same", tool)
    for _ in range(2):
        claude.result("same", "done")
        codex.output("same", process_output("done"))
    for log, tools in ((claude, ["Read", "Bash"]), (codex, ["update_plan", "exec_command"])):
        session = load(log.save_in(tmp_path))
        assert [session.message(result).result.tool for result in session.of_kind(Kind.RESULT)] == tools
