"""What `--help` teaches: the commands by task, and examples of each. A command that is in no group comes last."""

from typing import NamedTuple


class Example(NamedTuple):
    arguments: str
    purpose: str
    in_overview: bool = False

    @property
    def command(self) -> str:
        return self.arguments.partition(" ")[0]


GROUPS = {
    "Find an old discussion": ("recall", "search", "find"),
    "Read a session": ("show", "outline", "expand", "detail", "extract", "context"),
    "See what went wrong, was changed and spent": ("review", "changes", "file", "files", "blame", "stats"),
    "Retry, hand off or share": ("fork", "compare", "brief", "export"),
    "Follow subagents and workflows": ("family", "workflow", "result"),
    "Set up and look after": ("agents", "completion", "doctor", "check", "index"),
    "For editors and agents": ("serve", "mcp", "tool", "complete"),
}
LAST_GROUP = "More"

EXAMPLES = (
    Example("recall invalid theme crash", "from half-remembered words", in_overview=True),
    Example("recall flaky test --cwd . --since 2w", "here, in the last two weeks"),
    Example("""recall '"rate limit"' retry""", "with a phrase that must be there"),
    Example("search 'ECONNRESET'", "this exact text, in any case"),
    Example("search 'TODO|FIXME' --regex --in last", "a regex, in the newest session"),
    Example("find --since yesterday --cwd .", "this project, lately", in_overview=True),
    Example("find cart rounding", "by words of a name or a prompt"),
    Example("find --agent codex", "one agent's sessions"),
    Example("show last", "this project's last session", in_overview=True),
    Example("show 94c662cd T013 --trace", "one turn, with every result"),
    Example("outline last", "the newest turns"),
    Example("outline last --all-branches", "abandoned turns too"),
    Example("expand last T013", "the entries of turn 13"),
    Example("detail last T013-T015 --tool-results", "three turns, with all output"),
    Example("extract last commands", "the commands that were run"),
    Example("extract last files --turns T013", "the files of one turn"),
    Example("context last T013", "what filled the context then"),
    Example("review last", "failures, hidden ones too", in_overview=True),
    Example("changes last T013-T015", "the diffs of three turns"),
    Example("changes last --patch | git apply", "its net effect, applied here"),
    Example("file last src/cart.py --at T013", "the file after turn 13"),
    Example("files last --at T013", "what a worktree of then would hold"),
    Example("blame src/cart.py:42", "the turn that wrote line 42", in_overview=True),
    Example("blame src/cart.py:40-60", "the turns that wrote these lines"),
    Example("blame --commit HEAD", "the turns behind a commit"),
    Example("stats --since 7d --by project,session", "last week's work and cost", in_overview=True),
    Example("stats last", "one session, turn by turn"),
    Example("fork last T013 --before", "try turn 13 again", in_overview=True),
    Example("fork last T013 --worktree ../w", "go on with the files of that time"),
    Example("fork last T013 retry.jsonl", "go on after turn 13, in that file"),
    Example("compare last", "the retry against the first try"),
    Example("brief last --budget 2000", "a hand-off for a new agent"),
    Example("export last --format html --open", "read it in a browser"),
    Example("export last T013 --format full -o a.md", "one turn in Markdown, secrets masked"),
    Example("family last --recursive", "the whole tree"),
    Example("workflow last", "the runs that it started"),
    Example("result sa-1f0e4b4a", "one subagent's answer"),
    Example("agents --on claude-code,codex", "list and search their sessions too"),
    Example("agents", "which are on"),
    Example("completion bash", 'in ~/.bashrc: eval "$(pi-lsp completion bash)"'),
    Example("completion zsh", 'in ~/.zshrc: eval "$(pi-lsp completion zsh)"'),
    Example("completion fish", "in config.fish: pi-lsp completion fish | source"),
    Example("doctor", "why a session is not listed"),
    Example("check last", "whether Pi can resume it"),
    Example("check --secrets", "which credentials stand in any log"),
    Example("index --rebuild", "start the index afresh"),
    Example("serve", "what an editor runs"),
    Example("mcp", "what an MCP client runs"),
    Example("""tool '{"action": "find"}'""", "what an agent would be told"),
    Example("tool --schema", "every action and parameter"),
    Example("complete 'as in #cart'", "the sessions that match cart"),
)
