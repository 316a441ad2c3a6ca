"""Reads the to-do list that an agent keeps with its tools."""

from collections.abc import Container, Iterator
from typing import NamedTuple

from pi_lsp.base.patterns import lazy_regex
from pi_lsp.base.values import Json, as_object, as_objects, as_text, first_text
from pi_lsp.session import Entry, Session

_WHOLE_LISTS = {"TodoWrite": "todos", "update_plan": "plan"}
"""These tools of Claude Code and Codex replace the list with the one in this argument."""
_CREATE, _UPDATE = "TaskCreate", "TaskUpdate"
_TOOLS = {*_WHOLE_LISTS, _CREATE, _UPDATE}
_TASK_NUMBER = lazy_regex(r"#(\w+)")
_OPEN = ("pending", "in_progress")


class Task(NamedTuple):
    """One item of the list, with the entry that last changed it."""

    text: str
    status: str
    entry: Entry


def open_tasks(session: Session, last: Entry, within: Container[Entry]) -> list[Task]:
    """Return the tasks that were last changed `within` those entries, and that are still open at the last one."""
    tasks: dict[str, Task] = {}
    for entry, tool, arguments, answer in _calls(session, last):
        if tool in _WHOLE_LISTS:
            rows = as_objects(arguments.get(_WHOLE_LISTS[tool]))
            texts = {first_text(row, ("content", "step")): as_text(row.get("status")) for row in rows}
            tasks = {text: Task(text, status, entry) for text, status in texts.items()}
        elif tool == _CREATE and (number := _TASK_NUMBER.search(answer)):
            tasks[number[1]] = Task(as_text(arguments.get("subject")), "pending", entry)
        elif task := tasks.get(key := str(arguments.get("taskId"))):
            text, status = as_text(arguments.get("subject")), as_text(arguments.get("status"))
            tasks[key] = Task(text or task.text, status or task.status, entry)
    return [task for task in tasks.values() if task.text and task.status in _OPEN and task.entry in within]


def _calls(session: Session, last: Entry) -> Iterator[tuple[Entry, str, Json, str]]:
    for entry in session.path_to(last):
        if any(tool in _TOOLS for _, tool in entry.calls):
            for call, result in zip(session.message(entry).calls, session.pairing.answers(entry, last), strict=False):
                if call.name in _TOOLS and result and not result.failed:
                    yield entry, call.name, as_object(call.arguments), session.message(result).text
