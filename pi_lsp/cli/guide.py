"""The content of `--help`: the commands grouped by task, and examples of each."""

from typing import NamedTuple


class Example(NamedTuple):
    """An example command line, without the leading `pi-lsp`, and what it is for.

    Each is in its command's help. With `in_overview`, it is in `pi-lsp --help` too.
    """

    arguments: str
    purpose: str
    in_overview: bool = False

    @property
    def command(self) -> str:
        return self.arguments.partition(" ")[0]


GROUPS = {
    "Find an old discussion": ("recall", "search", "find"),
    "Read a session": ("outline", "context"),
    "From pi-snap and pi-session-reader": ("show", "expand", "detail", "extract", "family", "workflow", "result"),
    "See failures, changes and cost": ("review", "changes", "file", "files", "blame", "stats"),
    "Retry, hand off or share": ("fork", "compare", "brief", "export"),
    "Set up and maintain": ("agents", "completion", "doctor", "check", "index"),
    "For editors and agents": ("serve", "mcp", "tool", "complete"),
}

EXAMPLES = (
    Example("recall invalid theme crash", "search by words you remember", in_overview=True),
    Example("recall flaky test --cwd . --since 2w", "in this folder, in the last two weeks"),
    Example("""recall '"rate limit"' retry""", "require an exact phrase"),
    Example("recall 'sh: jq: command not found'", "where an error came up, and its fix"),
    Example("search 'ECONNRESET'", "exact text, ignoring case"),
    Example("search 'TODO|FIXME' --regex --in last", "a regex, in the newest session"),
    Example("find --since yesterday --cwd .", "recent sessions here", in_overview=True),
    Example("find cart rounding", "match words in a name or a prompt"),
    Example("find 5b7d8ba0", "the sessions behind a commit or a branch"),
    Example("find --agent codex", "list only Codex sessions"),
    Example("show last", "this project's last session", in_overview=True),
    Example("show 94c662cd T013 --trace", "one turn, with its tool results"),
    Example("outline last", "list the newest turns"),
    Example("outline last --all-branches", "include abandoned turns"),
    Example("expand last T013", "the entries of turn 13"),
    Example("detail last T013-T015 --tool-results", "three turns, with all output"),
    Example("extract last commands", "the commands that were run"),
    Example("extract last files --turns T013", "the files of one turn"),
    Example("context last T013", "what was in the context at turn 13"),
    Example("review last", "failures, even with exit code 0", in_overview=True),
    Example("review --recurring --cwd .", "the errors that keep coming back here"),
    Example("review --recurring --notes", "the same, as notes for AGENTS.md"),
    Example("review --commits main..HEAD", "what a branch was for, and its checks", in_overview=True),
    Example("review --commits branch > review.md", "the same, to paste into a pull request"),
    Example("changes last T013-T015", "the diffs of three turns"),
    Example("changes last --patch | git apply", "apply the session's changes here"),
    Example("file last src/cart.py --at T013", "the file after turn 13"),
    Example("files last --at T013", "the files changed up to turn 13"),
    Example("blame src/cart.py:42", "the turn that wrote line 42", in_overview=True),
    Example("blame src/cart.py:40-60", "the turns that wrote these lines"),
    Example("blame --commit HEAD", "the turns that wrote a commit"),
    Example("stats --since 7d --by project,session", "last week's work and cost", in_overview=True),
    Example("stats last", "one session, turn by turn"),
    Example("fork last T013 --before", "try turn 13 again", in_overview=True),
    Example("fork last T013 --worktree ../w", "also restore the files of turn 13"),
    Example("fork last T013 retry.jsonl", "write the fork to this file"),
    Example("fork last --repair", "rescue a session stuck on errors"),
    Example("compare last", "compare a retry with the first attempt"),
    Example("compare 4792c102 d3c17334", "compare two attempts"),
    Example("brief last --budget 2000", "a summary of at most 2000 tokens"),
    Example("export last --format html --open", "read the session in a browser"),
    Example("export last T013 --format full -o a.md", "one turn in Markdown, secrets masked"),
    Example("family last --recursive", "the whole tree of related sessions"),
    Example("workflow last", "the workflows that the session ran"),
    Example("result sa-1f0e4b4a", "one subagent's answer"),
    Example("agents --on claude-code,codex", "list and search their sessions too"),
    Example("agents", "show which agents are on"),
    Example("completion bash", 'in ~/.bashrc: eval "$(pi-lsp completion bash)"'),
    Example("completion zsh", 'in ~/.zshrc: eval "$(pi-lsp completion zsh)"'),
    Example("completion fish", "in config.fish: pi-lsp completion fish | source"),
    Example("doctor", "find out why a session is not listed"),
    Example("check last", "check that Pi can resume the session"),
    Example("check --secrets", "list the credentials found in any log"),
    Example("index --rebuild", "rebuild the index from scratch"),
    Example("serve", "editors run this command"),
    Example("mcp", "MCP clients run this command"),
    Example("""tool '{"action": "find"}'""", "see the answer that an agent gets"),
    Example("tool --schema", "list every action and parameter"),
    Example("complete 'as in #cart'", "the sessions that match cart"),
)
