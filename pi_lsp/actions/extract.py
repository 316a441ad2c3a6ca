"""Pulls one kind of material out of a session, from every branch, in file order."""

from collections.abc import Callable, Iterator, Sequence

from pi_lsp.actions.report import Report, about, chosen_turns, place, summaries_of
from pi_lsp.core.entry import Entry, Kind
from pi_lsp.core.session import Session
from pi_lsp.core.values import Json, as_object, as_text
from pi_lsp.errors import UsageError
from pi_lsp.formats.raw import nested_calls_of, payload, text_of
from pi_lsp.formats.raw_edits import path_of
from pi_lsp.formats.raw_invocations import answered_call, invocations
from pi_lsp.history.commits import commit_mentions
from pi_lsp.store.store import Store
from pi_lsp.views import words
from pi_lsp.views.page import Heading, Line, Link, Mono, Page, Target, item, line, plain
from pi_lsp.views.tools import STATUS_WORDS, Summaries

OUTPUT_BYTES = 8000

_FILE_TOOLS = ("read", "edit", "write", "head")
_ITEM_CHARS = 2000
_FOOTER_BYTES = 250

_Items = Iterator[tuple[Json, str]]
"""Each item as data, and as the text of its line."""


def extract(
    store: Store,
    session: Session,
    what: str,
    *,
    tool: str | None = None,
    part: str | None = None,
    skip: int = 0,
    room: int | None = OUTPUT_BYTES,
) -> Report:
    """The page starts after `skip` items and stops at `room` bytes; the data is never cut."""
    if what not in EXTRACTORS:
        raise UsageError(f"'{what}' cannot be extracted.", f"Use one of: {', '.join(EXTRACTORS)}.")
    entries = [entry for turn in chosen_turns(session, part) for entry in turn.entries] if part else session.entries
    everything = list(EXTRACTORS[what](session, entries, summaries_of(store)))
    items = [one for one in everything if not tool or one[0].get("tool", tool) == tool]
    page: Page = [Heading(f"{what} of {session.id}: {len(items)}", 1, Target(session.path))]
    if everything and not items:
        used = words.tally(data["tool"] for data, _ in everything)
        page.append(line(f"No call of '{tool}'. The tools used are: {used}."))
    page += _lines(session, items, skip, room)
    return Report(page, about(session) | {"what": what, "items": [data for data, _ in items]})


def _lines(session: Session, items: list[tuple[Json, str]], skip: int, room: int | None) -> Iterator[Line]:
    used = _FOOTER_BYTES
    for position, (data, text) in enumerate(items[skip:], skip):
        target = Target(session.path, data["entry"])
        shown = words.cut(words.one_line(text), room and _ITEM_CHARS)
        body = shown if "text" in data else Mono(shown)
        rendered = item(f"{data['turn']} ", Link(data["entry"], target), " ", body, target=target)
        used += len("".join(map(plain, rendered.spans)).encode("utf-8", "replace")) + 1
        if room and used > room and position > skip:
            reached = f"{position} of {len(items)} items, in {items[position - 1][0]['turn']}"
            yield line(f"Cut at {room} bytes after {reached}. For the rest, set skip to {position}, or choose turns.")
            return
        yield rendered


def _user_messages(session: Session, entries: Sequence[Entry], _: Summaries) -> _Items:
    for entry in entries:
        if entry.kind is Kind.USER:
            text = text_of(payload(session.record(entry)))
            yield place(session, entry) | {"text": text}, text


def _commands(session: Session, entries: Sequence[Entry], summaries: Summaries) -> _Items:
    for call, entry, _, status in invocations(session, entries):
        summary, nested = summaries.brief(call), bool(call.status)
        number = session.turn_of(entry).entries.index(entry)
        data = {"index": number, "tool": call.name, "summary": summary, "status": status or None, "nested": nested}
        outcome = "" if status == "ok" else f" → {STATUS_WORDS.get(status, status)}"
        yield place(session, entry) | data, f"#{number} {'nested ' * nested}{call.name} {summary}{outcome}"


def _files(session: Session, entries: Sequence[Entry], _: Summaries) -> _Items:
    files: dict[str, Json] = {}
    for call, entry, *_rest in invocations(session, entries, _FILE_TOOLS):
        if path := path_of(call):
            data = files.setdefault(path, place(session, entry) | {"path": path, "operations": [], "turns": []})
            data["operations"] = sorted({*data["operations"], call.name})
            data["turns"] = list(dict.fromkeys([*data["turns"], session.turn_name(entry)]))
    for path, data in files.items():
        yield data, f"{path} · {'+'.join(data['operations'])} · {','.join(data['turns'])}"


def _commits(session: Session, entries: Sequence[Entry], _: Summaries) -> _Items:
    by_prefix: dict[str, list[Json]] = {}
    found = []
    for entry in entries:
        if entry.kind is not Kind.RESULT:
            continue
        message, call = payload(session.record(entry)), answered_call(session, entry)
        calls = [one for one in (call, *nested_calls_of(message)) if one and one.name in ("bash", "powershell")]
        command = "\n".join(as_text(as_object(one.arguments).get("command")) for one in calls)
        for name, rule, context, _made in commit_mentions(command, text_of(message)):
            rivals = by_prefix.setdefault(name[:7], [])
            if same := next((r for r in rivals if r["hash"].startswith(name) or name.startswith(r["hash"])), None):
                same["hash"] = max(same["hash"], name, key=len)
            else:
                found.append(place(session, entry) | {"hash": name, "rule": rule, "context": words.one_line(context)})
                rivals.append(found[-1])
    for data in found:
        yield data, words.joined(data["hash"], f"by {data['rule']}", data["context"])


def _tool_results(session: Session, entries: Sequence[Entry], _: Summaries) -> _Items:
    for entry in entries:
        if entry.kind is Kind.RESULT:
            message = payload(session.record(entry))
            name, text = as_text(message.get("toolName")) or "?", words.cut(text_of(message), 500)
            data = {"tool": name, "status": entry.status, "text": text}
            yield place(session, entry) | data, f"{name} {STATUS_WORDS[entry.status]}: {text}"


EXTRACTORS: dict[str, Callable[[Session, Sequence[Entry], Summaries], _Items]] = {
    "user-messages": _user_messages,
    "commands": _commands,
    "files": _files,
    "commits": _commits,
    "tool-results": _tool_results,
}
