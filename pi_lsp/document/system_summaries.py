"""Summarises system prompts and the diagnostics of extensions in one line each."""

from bisect import bisect_left
from operator import attrgetter

from pi_lsp.base.values import encode
from pi_lsp.document.words import chars, cut, joined, one_line
from pi_lsp.session import Entry, Kind, Session
from pi_lsp.session.message import Diagnostic, SystemPrompt


class SystemSummaries:
    """A summariser of system prompts, which counts the tools along each entry's own branch."""

    def __init__(self, session: Session) -> None:
        self._session = session
        self._systems = session.of_kind(Kind.SYSTEM)
        self._counted_to: Entry | None = None
        self._tools: set[str] | None = None  # This is None until a prompt has listed all the tools.

    def summarise(self, entry: Entry) -> str:
        prompt = self._session.message(entry).part(SystemPrompt)
        if prompt is None:
            return ""
        cwd = one_line(prompt.cwd)
        return joined(
            cwd and f"cwd={cwd}",
            prompt.skills is not None and f"Skills={prompt.skills}",
            prompt.mcp_servers is not None and f"MCP={prompt.mcp_servers}",
            self._tool_count(entry, prompt),
            prompt.instructions is not None and f"Instructions={prompt.instructions}",
            f"Prompt={chars(sum(map(len, prompt.texts)))}",
            prompt.other_sections and f"sections={','.join(prompt.other_sections)}",
            prompt.removed_sections and f"removed={','.join(prompt.removed_sections)}",
        )

    def _tool_count(self, entry: Entry, prompt: SystemPrompt) -> str:
        self._count_up_to(entry)
        had_list = self._tools is not None
        self._apply(prompt)
        self._counted_to = entry
        changes = (("+", prompt.added_tools), ("-", prompt.removed_tools))
        change = "/".join(f"{sign}{len(names)}" for sign, names in changes if names)
        if self._tools is None and self._session.format.needs_conversion:
            return ""  # Only Pi records its tools.
        if self._tools is None:
            return f"Tools=?({change})" if change else "Tools=?"
        return f"Tools={len(self._tools)}({change})" if change and had_list else f"Tools={len(self._tools)}"

    def _count_up_to(self, entry: Entry) -> None:
        """Count the tools before the entry. If entries come in order, counting resumes from the previous one."""
        uncounted = []
        for position in reversed(range(bisect_left(self._systems, entry.index, key=attrgetter("index")))):
            earlier = self._systems[position]
            if self._session.tree.leads_to(earlier.index, entry.index):
                if earlier is self._counted_to:
                    break
                uncounted.append(earlier)
        else:
            self._tools = None
        for earlier in reversed(uncounted):
            if prompt := self._session.message(earlier).part(SystemPrompt):
                self._apply(prompt)

    def _apply(self, prompt: SystemPrompt) -> None:
        if self._tools is not None:
            self._tools -= prompt.removed_tools
            self._tools |= prompt.added_tools or set()
        elif prompt.added_tools is not None and not prompt.removed_tools:
            self._tools = set(prompt.added_tools)


def system_text(prompt: SystemPrompt) -> str:
    return "\n\n".join(filter(None, prompt.texts))


def diagnostic_summary(diagnostic: Diagnostic) -> str:
    facts = (f"{name}={_short_value(value)}" for name, value in diagnostic.facts)
    return joined(*map(_short_value, diagnostic.headline), *facts)


def _short_value(value: object) -> str:
    return cut(one_line(value if isinstance(value, str) else encode(value)), 80)
