"""Walks a log of Claude Code.

The rule for a rewind: two things that the user typed follow the same message, with only bookkeeping in between.
The one that does not lead to the file's last message is withdrawn, with all that descends from it. No other fork
in the tree is a rewind: parallel calls, progress records and hooks' summaries make forks too.
"""

import re
from collections import Counter
from collections.abc import Iterator

from .raw import Json, Record, Speaker, Text, Walk, blocks_in, chain_from, object_at, sum_of, texts_in

_TOKENS = ("input_tokens", "output_tokens", "cache_read_input_tokens", "cache_creation_input_tokens")
_WRITTEN_BY_THE_PROGRAM = (
    "<local-command-",
    "<bash-stdout>",
    "<bash-stderr>",
    "<task-notification>",
    "[Request interrupted by user",
    "Stop hook",
)
_FILLERS = ("No response requested.", "(no content)")
_ADDED_CONTEXT = re.compile(r"<(ide_opened_file|ide_selection|system-reminder)>.*?</\1>", re.DOTALL)
_FROM_ANOTHER_AGENT = re.compile(r"<(cross-session-message|teammate-message)\b[^>]*>(.*?)</\1>", re.DOTALL)
_PASTE_MARK = re.compile(r"</?pasted_content\b[^>]*>")
_ANSWER_IN_A_FORM = re.compile(r"^ +Answer: (.+)", re.MULTILINE)
_REJECTION = re.compile(r"The user doesn't want to .*?the user said:\n(.*?)(\n\nNote: The user's next .*)?", re.DOTALL)


def is_log(records: list[Record]) -> bool:
    return any({"uuid", "parentUuid", "sessionId"} <= record.fields.keys() for record in records)


def walk(records: list[Record]) -> Walk:
    tree: dict[str, Record] = {}
    for record in records:
        if "uuid" in record.fields:
            tree.setdefault(record.fields["uuid"], record)  # A record that is written again was said only once.
    parents = _parents(tree)
    withdrawn = _withdrawn_ids(tree, parents)
    answered = _answered_ids(tree, parents)
    texts = []
    for uuid, record in tree.items():
        for text in _texts_of(record):
            # A slash command must be shown if it reached the model. One like /model need not be.
            is_optional = text.optional and uuid not in answered
            texts.append(text._replace(withdrawn=uuid in withdrawn, optional=is_optional))
    return Walk([*texts, *_only_in_the_queue(records, texts, withdrawn)], _tokens(records))


def _texts_of(record: Record) -> Iterator[Text]:
    fields = record.fields
    message = object_at(fields, "message")
    attachment = object_at(fields, "attachment")
    if fields.get("type") == "assistant":
        # The model "<synthetic>" is no sign of a notice: what was streamed before an interruption has it too.
        for words in texts_in(message.get("content")):
            is_notice = bool(fields.get("isApiErrorMessage")) or words in _FILLERS
            yield Text(record, Speaker.AGENT, words, optional=is_notice)
    elif attachment.get("type") == "queued_command" and attachment.get("commandMode", "prompt") == "prompt":
        for words in texts_in(attachment.get("prompt")):
            yield from _typed(record, words)
    elif _is_input(fields):
        for words in texts_in(message.get("content")):
            yield from _typed(record, words)
        for words in dict.fromkeys(_typed_into_a_result(fields)):  # A typed answer is repeated as its own note.
            yield Text(record, Speaker.USER, words)


def _is_input(fields: Json) -> bool:
    return fields.get("type") == "user" and not fields.get("isMeta") and not fields.get("isCompactSummary")


def _typed(record: Record, text: str) -> Iterator[Text]:
    text = _ADDED_CONTEXT.sub("", text).strip()
    if text.startswith(_WRITTEN_BY_THE_PROGRAM):
        return
    if _FROM_ANOTHER_AGENT.match(text):
        yield from (Text(record, Speaker.OTHER, words) for _, words in _FROM_ANOTHER_AGENT.findall(text))
    elif text.startswith("<bash-input>"):
        yield Text(record, Speaker.SHELL, _element(text, "bash-input"))
    elif text.startswith(("<command-name>", "<command-message>")):
        command = f"{_element(text, 'command-name')} {_element(text, 'command-args')}"
        yield Text(record, Speaker.USER, command, optional=True)
    else:
        yield from (Text(record, Speaker.USER, words) for words in _PASTE_MARK.split(text) if words.strip())


def _element(text: str, name: str) -> str:
    return text.partition(f"<{name}>")[2].rpartition(f"</{name}>")[0]


def _typed_into_a_result(fields: Json) -> Iterator[str]:
    """Yield the words that came with the rejection of a call, and the answers to the agent's questions."""
    for block in blocks_in(object_at(fields, "message").get("content")):
        for text in texts_in(block.get("content")):
            if block.get("is_error") and (rejection := _REJECTION.fullmatch(text)):
                is_form = rejection[1].startswith("The user wants to clarify these questions.")
                yield from _ANSWER_IN_A_FORM.findall(rejection[1]) if is_form else [rejection[1]]
            elif block.get("is_error") and fields.get("holdsPersonsWords"):  # An SDK passes the words on bare.
                yield text
    for answer in object_at(fields, "toolUseResult", "answers").values():
        yield from answer if isinstance(answer, list) else [answer]
    for annotation in object_at(fields, "toolUseResult", "annotations").values():
        yield from texts_in(object_at(annotation).get("notes"))


def _only_in_the_queue(records: list[Record], found: list[Text], withdrawn: set[str]) -> Iterator[Text]:
    """Yield what was typed in mid-work and handed to the model, if no attachment records it."""
    attached = Counter(text.words for text in found if text.record.fields["type"] == "attachment")
    for queued, written_after in _taken_in_mid_work(records):
        for text in (text for words in texts_in(queued.fields.get("content")) for text in _typed(queued, words)):
            attached[text.words] -= 1
            if attached[text.words] < 0:
                yield text._replace(withdrawn=written_after in withdrawn)


def _taken_in_mid_work(records: list[Record]) -> Iterator[tuple[Record, str]]:
    """Yield each `enqueue` that ends in a `remove`, with the uuid before that. A `dequeue` leads to a usual prompt."""
    waiting: list[Record] = []
    last_uuid = ""
    for record in records:
        last_uuid = record.fields.get("uuid", last_uuid)
        operation = record.fields.get("operation")
        if operation == "enqueue":
            waiting.append(record)
        elif operation == "popAll":  # The user took the text back into the editor.
            waiting.clear()
        elif operation in ("dequeue", "remove") and waiting:
            named = (one for one in waiting if one.fields.get("content") == record.fields.get("content"))
            queued = next(named, waiting[0])
            waiting.remove(queued)
            if operation == "remove":
                yield queued, last_uuid


def _answered_ids(tree: dict[str, Record], parents: dict[str, str | None]) -> set[str]:
    """Return the inputs that the model replied to next."""
    answered = set()
    for uuid, record in tree.items():
        if object_at(record.fields, "message").get("model", "<synthetic>") == "<synthetic>":
            continue
        for earlier in chain_from(parents[uuid], parents):
            fields = tree[earlier].fields
            is_output = str(object_at(fields, "message").get("content")).startswith("<local-command-")
            if _is_message(fields) and not is_output:
                if _is_input(fields):
                    answered.add(earlier)
                break
    return answered


def _withdrawn_ids(tree: dict[str, Record], parents: dict[str, str | None]) -> set[str]:
    messages = [uuid for uuid, record in tree.items() if _is_message(record.fields)]
    leads_to_the_end = set(chain_from(messages[-1], parents)) if messages else set()
    follows = {}
    for prompt in filter(lambda uuid: _is_prompt(tree[uuid]), messages):
        earlier = (uuid for uuid in chain_from(parents[prompt], parents) if _is_message(tree[uuid].fields))
        follows[prompt] = next(earlier, None)
    prompts_after = Counter(follows.values())
    withdrawn = {prompt for prompt, before in follows.items() if prompts_after[before] > 1} - leads_to_the_end
    size = 0
    while size < len(withdrawn):  # One pass is not enough, since a child can be written before its parent.
        size = len(withdrawn)
        withdrawn.update(uuid for uuid, parent in parents.items() if parent in withdrawn)
    return withdrawn


def _parents(tree: dict[str, Record]) -> dict[str, str | None]:
    """Link each record to its parent. After a compaction, a fresh context or a lost parent, the file just goes on."""
    parents: dict[str, str | None] = {}
    previous = None
    for uuid, record in tree.items():
        parent = record.fields.get("parentUuid") or record.fields.get("logicalParentUuid")
        parents[uuid] = parent if parent in tree else previous
        previous = uuid
    return parents


def _is_message(fields: Json) -> bool:
    return fields.get("type") == "assistant" or _is_input(fields)


def _is_prompt(record: Record) -> bool:
    texts = texts_in(object_at(record.fields, "message").get("content"))
    return _is_input(record.fields) and any(any(_typed(record, text)) for text in texts)


def _tokens(records: list[Record]) -> int:
    """Every line of a reply repeats its usage, and the last is the most complete."""
    usages = {}
    for record in records:
        if record.fields.get("type") == "assistant":
            message = object_at(record.fields, "message")
            usages[message.get("id") or record.fields.get("uuid")] = object_at(message, "usage")
    steps = [step for usage in usages.values() for step in blocks_in(usage.get("iterations"))]
    # The steps of type "message" only break down the reply's own figures. An advisor's come on top.
    further = [step for step in steps if step.get("type") not in ("message", None)]
    return sum(sum_of(usage, *_TOKENS) for usage in [*usages.values(), *further])
