"""One-line summaries of the records that are not conversation: system prompts and discovery diagnostics."""

import re

from pi_lsp.core.entry import Entry, Kind
from pi_lsp.core.session import Session
from pi_lsp.core.values import Json, as_object, as_objects, as_text, encode
from pi_lsp.formats.raw import payload, text_of
from pi_lsp.views.words import chars, cut, joined, one_line

DISCOVERY_TYPE = "capability-prefetch-diagnostic"

_COUNTED = {
    "skills": ("Skills", r"<skill[\s>]"),
    "mcp_servers": ("MCP", r"(?m)^- mcp__"),
    "project_context": ("Instructions", r"<project_instructions\b"),
}
_DISCOVERY_FIELDS = ("reason", "preparation", "delivery", "outcome", "warningCount", "resetFromSteps", "requests")


def system_summary(session: Session, entry: Entry) -> str:
    message = payload(session.record(entry))
    all_sections = as_object(message.get("sections"))
    sections = {name: text for name, text in all_sections.items() if isinstance(text, str)}
    counts = {
        label: f"{label}={len(re.findall(pattern, sections[name]))}"
        for name, (label, pattern) in _COUNTED.items()
        if name in sections
    }
    cwd = one_line(re.sub(r"</?cwd>", "", sections.get("cwd", "")))
    others = [name for name in sections if name not in (*_COUNTED, "cwd", "preamble")]
    removed = [name for name, text in all_sections.items() if text is None]
    return joined(
        cwd and f"cwd={cwd}",
        counts.get("Skills"),
        counts.get("MCP"),
        _tools(session, entry),
        counts.get("Instructions"),
        f"Prompt={chars(len(text_of(message)) + sum(map(len, sections.values())))}",
        others and f"sections={','.join(others)}",
        removed and f"removed={','.join(removed)}",
    )


def _tools(session: Session, entry: Entry) -> str:
    """Counted down the entry's own branch."""
    leads_to = session.tree.leads_to
    tools: set[str] | None = None
    had_list, added, removed = False, set(), set()
    for system in session.of_kind(Kind.SYSTEM):
        if system.index <= entry.index and leads_to(system.index, entry.index):
            message = payload(session.record(system))
            added, removed = (_names(message.get(field)) for field in ("toolsAdded", "toolsRemoved"))
            had_list = tools is not None
            if had_list or (isinstance(message.get("toolsAdded"), list) and not removed):
                tools = ((tools or set()) - removed) | added
    change = "/".join(f"{sign}{len(names)}" for sign, names in (("+", added), ("-", removed)) if names)
    if tools is None:
        return f"Tools=?({change})" if change else "Tools=?"
    return f"Tools={len(tools)}({change})" if change and had_list else f"Tools={len(tools)}"


def _names(tools: object) -> set[str]:
    return {as_text(tool.get("name")) for tool in as_objects(tools)}


def discovery_summary(record: Json) -> str:
    data = as_object(record.get("data"))
    fields = {name: data.get(name) for name in _DISCOVERY_FIELDS}
    if "steps" in data:
        fields["steps"] = f"{_shown(data['steps'])}/{_shown(data.get('interval', '?'))}"
    for scope in ("configured", "effective"):
        fields[f"{scope}Review"] = as_object(data.get(f"{scope}Options")).get("trajectoryWarnings")
    fields["child"] = as_object(data.get("childSession")).get("id") or data.get("discoverySessionId")
    named = (f"{name}={_shown(value)}" for name, value in fields.items() if value is not None)
    return joined(*(_shown(data[name]) for name in ("trigger", "event") if name in data), *named)


def _shown(value: object) -> str:
    return cut(one_line(value if isinstance(value, str) else encode(value)), 80)
