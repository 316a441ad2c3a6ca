"""Walks a log of Codex, with the history that it takes from other files.

The rule for a rewind: a `thread_rolled_back` event withdraws that many of the latest prompts and all after them.
A thread that goes on in a new file withdraws whatever its `history_base` leaves out of the thread's older files.
"""

import json
import re
from collections import Counter
from collections.abc import Iterator
from itertools import takewhile
from pathlib import Path

from .raw import Json, Record, Speaker, Text, Walk, object_at, read_records, sum_of, texts_in

_WRITTEN_BY_THE_PROGRAM = (
    "<environment_context>",
    "<user_instructions>",
    "# AGENTS.md instructions",
    "<recommended_plugins>",
    "<subagent_notification>",
    "<turn_aborted>",
    "<user_action>",
    "<skill>",
    "<image",
    "</image>",
)
_REQUEST_HEADING = re.compile(r"^## My request(?: for Codex)?:$", re.MULTILINE)
_DIFF_COMMENT = re.compile(r"^Comment:\n(.*?)(?=^#+ |\Z)", re.MULTILINE | re.DOTALL)
_OWN_COMMAND = re.compile(r"<user_shell_command>\s*<command>(.*?)</command>", re.DOTALL)


def is_log(records: list[Record]) -> bool:
    return bool(records) and records[0].fields.get("type") == "session_meta"


def walk(records: list[Record]) -> Walk:
    texts = _texts(_with_inherited(records))
    older_files = [read_records(path) for path in _older_files_of_the_thread(records[0])]
    for older in older_files:
        known = {(text.record.path, text.record.line) for text in texts}
        earlier = _texts(_with_inherited(older))
        left_out = (text for text in earlier if (text.record.path, text.record.line) not in known)
        texts += [text._replace(withdrawn=True) for text in left_out]
    return Walk(texts, sum(map(_own_tokens, [*older_files, records])))


def _with_inherited(records: list[Record]) -> list[Record]:
    header = records[0]
    base = object_at(header.fields, "payload", "history_base")
    # Despite its name, `thread_id` is the id with which the file's name ends.
    sources = [path for path in _logs_near(header.path, f"*{base['thread_id']}") if path != header.path] if base else []
    if not sources:
        return records
    source = _with_inherited(read_records(sources[0]))
    return [record for record in source if record.fields.get("ordinal", 0) < base["end_ordinal_exclusive"]] + records


def _older_files_of_the_thread(header: Record) -> list[Path]:
    thread = object_at(header.fields, "payload").get("id")
    if f"{thread}_" not in header.path.name:
        return []
    return [path for path in _logs_near(header.path, f"*{thread}*") if path.name < header.path.name]


def _logs_near(path: Path, pattern: str) -> list[Path]:
    homes = (folder.parent for folder in path.parents if folder.name in ("sessions", "archived_sessions"))
    return sorted(next(homes, path.parent).rglob(f"rollout-{pattern}.jsonl"))


def _texts(records: list[Record]) -> list[Text]:
    texts: list[Text] = []
    prompts: list[int] = []  # where each prompt that still stands begins in `texts`
    unpaired: Counter[tuple[str, Speaker, str]] = Counter()
    for record in records:
        payload = object_at(record.fields, "payload")
        if payload.get("type") == "task_started":
            unpaired.clear()
        if payload.get("type") == "thread_rolled_back" and payload["num_turns"] and prompts:
            start = prompts[-payload["num_turns"] :][0]
            texts[start:] = [text._replace(withdrawn=True) for text in texts[start:]]
            del prompts[-payload["num_turns"] :]
        if record.fields.get("type") == "compacted" and texts and _is_the_summary(texts[-1], payload):
            texts.pop()
        new = [text for text in _texts_of(record) if not _is_second_copy(text, unpaired)]
        if new and new[0].speaker is Speaker.USER and payload.get("type") != "function_call_output":
            prompts.append(len(texts))
        texts += new
    return texts


def _is_the_summary(text: Text, compaction: Json) -> bool:
    """A model that summarises its own thread does so in a reply, which is addressed to nobody."""
    return text.speaker is Speaker.AGENT and compaction.get("message", "").endswith(f"\n{text.words}")


def _is_second_copy(text: Text, unpaired: Counter[tuple[str, Speaker, str]]) -> bool:
    """Codex writes most texts twice in a turn, as an item and as an event. Either may come first, or be missing."""
    record_type = text.record.fields["type"]
    other_type = "event_msg" if record_type == "response_item" else "response_item"
    words = text.words.strip()
    if unpaired[other_type, text.speaker, words]:
        unpaired[other_type, text.speaker, words] -= 1
        return True
    unpaired[record_type, text.speaker, words] += 1
    return False


def _texts_of(record: Record) -> Iterator[Text]:
    payload = object_at(record.fields, "payload")
    item = object_at(payload, "item") if payload.get("type") == "item_completed" else payload
    content = item.get("content") or item.get("message")
    match record.fields.get("type"), item.get("role") or item.get("type"):
        case ("response_item", "user") | ("event_msg", "user_message" | "UserMessage"):
            yield from (text for words in texts_in(content) for text in _typed(record, words))
        case ("response_item", "assistant") | ("event_msg", "agent_message" | "AgentMessage"):
            if words := "".join(texts_in(content)):
                yield Text(record, Speaker.AGENT, words)
        case "response_item", "function_call_output":
            yield from (Text(record, Speaker.USER, words) for words in _answers_in(item))


def _typed(record: Record, text: str) -> Iterator[Text]:
    if command := _OWN_COMMAND.match(text):
        yield Text(record, Speaker.SHELL, command[1])
    elif not text.lstrip().startswith(_WRITTEN_BY_THE_PROGRAM):
        *context, request = _REQUEST_HEADING.split(text, maxsplit=1)
        comments = _DIFF_COMMENT.findall("".join(context))
        yield from (Text(record, Speaker.USER, words) for words in [*comments, request] if words.strip())


def _answers_in(result: Json) -> list[str]:
    """Return the user's answers, if this is the result of `request_user_input`."""
    output = result.get("output")
    if not isinstance(output, str) or not output.startswith('{"answers":'):
        return []
    questions = object_at(json.loads(output), "answers").values()
    return [answer.removeprefix("user_note: ") for one in questions for answer in object_at(one).get("answers", [])]


def _own_tokens(records: list[Record]) -> int:
    """Leave out the history that a file refers to or has copied, since those tokens were spent in another file."""
    history = _with_inherited(records)
    taken_over = history[: -len(records)] or _copied_from_the_parent(records)
    return _tokens(history) - _tokens(taken_over)


def _copied_from_the_parent(records: list[Record]) -> list[Record]:
    about = object_at(records[0].fields, "payload")
    if not about.get("forked_from_id"):
        return []
    if (start := about.get("subagent_history_start_ordinal")) is not None:
        return [record for record in records if record.fields.get("ordinal", 0) < start]
    # The ids of threads and turns begin with the time, so the parent's turns have smaller ids than the fork.
    return list(takewhile(lambda one: object_at(one.fields, "payload").get("turn_id", "") < about["id"], records))


def _tokens(records: list[Record]) -> int:
    """Count each request once: by its `token_usage_record` if it has one, or else by its `token_count`."""
    tokens = 0
    running_total = None
    has_a_record = False
    for record in records:
        payload = object_at(record.fields, "payload")
        if record.fields.get("type") == "token_usage_record":
            tokens += sum_of(object_at(payload, "usage"), "input_tokens", "output_tokens")
            has_a_record = True
        elif payload.get("type") == "token_count" and (info := object_at(payload, "info")):
            is_repeated = info.get("total_token_usage") == running_total
            if not is_repeated and not has_a_record:
                tokens += sum_of(object_at(info, "last_token_usage"), "input_tokens", "output_tokens")
            running_total = info.get("total_token_usage")
            has_a_record = False
    return tokens
