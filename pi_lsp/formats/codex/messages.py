"""Converts the records of one Codex entry to a typed message."""

from collections.abc import Iterable, Iterator

from pi_lsp.base.patterns import lazy_regex
from pi_lsp.base.values import Json, as_object, as_objects, as_text, as_time, first_text
from pi_lsp.formats.codex import subagents, tools, user_text
from pi_lsp.formats.codex.outputs import answers_in, read_output
from pi_lsp.formats.codex.usage import usage_in
from pi_lsp.formats.parts import joined_values, unknown_block, with_texts_joined
from pi_lsp.session import Kind, Message, Status
from pi_lsp.session import message as msg
from pi_lsp.session.entry import Assembly
from pi_lsp.session.message import Part

_DATA_URL = lazy_regex(r"data:([^;,]*);base64,")
_SEALED = msg.OtherBlock("encrypted_content")
_SPEAKERS = {"user": Kind.USER, "assistant": Kind.ASSISTANT}


def message_from(records: list[Json], assembly: Assembly) -> Message:
    kind, status, _, facts = assembly
    payloads = [as_object(record.get("payload")) for record in records]
    time = facts.get("time") or as_time(records[0].get("timestamp"))
    if kind is Kind.ASSISTANT:
        written = [record for record in records if record.get("type") == "response_item"] or records
        return _reply(payloads, status, facts)._replace(time=facts.get("time") or as_time(written[-1].get("timestamp")))
    if kind is Kind.RESULT:
        return _result(payloads, facts)._replace(time=time, status=status)
    if kind is Kind.USAGE:
        return Message(kind, time, (), facts["model"], usage_in(payloads, facts["tier"]))
    if kind is Kind.SHELL:
        run = user_text.shell_run_in(user_text.text_in(payloads[0].get("content")))
        return Message(kind, time, (run,), status=status)
    return Message(kind, time, tuple(_parts(kind, records[0], payloads, facts)), name=facts.get("name", ""))


def _parts(kind: Kind, first_record: Json, payloads: list[Json], facts: Json) -> Iterable[Part]:
    match kind:
        case Kind.USER:
            return _prompt(payloads)
        case Kind.CUSTOM_MESSAGE | Kind.AGENT_MESSAGE:
            return _custom_message(payloads[0], facts)
        case Kind.COMPACTION:
            return _compaction(payloads[0])
        case Kind.SYSTEM:
            return [msg.SystemPrompt(tuple(user_text.text_in(item.get("content")) for item in payloads))]
        case Kind.SESSION_INFO:
            return [msg.Setting(as_text(payloads[0].get("thread_name")))]
        case Kind.CUSTOM if first_record.get("type") == "session_meta":  # a revert; the rest describes the account
            return [msg.Data({"history_base": payloads[0].get("history_base")})]
    return [msg.Data(payloads[0] or {key: value for key, value in first_record.items() if key != "timestamp"})]


def _reply(payloads: list[Json], status: Status, facts: Json) -> Message:
    if status:
        report = as_object(payloads[0].get("error")) or payloads[0]
        return Message(Kind.ASSISTANT, status=status, error=first_text(report, ("message", "error")))
    parts: list[Part] = []
    for item in (as_object(payload.get("item")) or payload for payload in payloads):
        if item.get("type") == "reasoning":
            thoughts = map(user_text.text_in, (item.get("summary"), item.get("content")))
            parts.append(msg.Thinking("\n".join(filter(None, thoughts))))
        elif item.get("type") in ("message", "AgentMessage"):
            if parts and isinstance(parts[-1], msg.Text):
                parts.append(msg.Text("\n\n"))
            parts += _content(item.get("content"))
        elif item.get("type") not in ("token_count", None):  # a usage record has no type
            call = tools.call_of(item, facts["folder"], facts["cwd"])
            command, gist = facts.get("polled", {}).get(call.id, (call.command, call.gist))
            parts.append(call._replace(command=command, gist=gist))
    has_calls = any(isinstance(part, msg.Call) for part in parts)
    phases = [item.get("phase") for item in payloads if item.get("type") == "message"]
    status = Status.NONE if has_calls or not phases or phases[-1] == "commentary" else Status.OK
    usage = usage_in(payloads, facts["tier"])
    return Message(Kind.ASSISTANT, None, tuple(with_texts_joined(parts)), facts["model"], usage, status=status)


def _content(content: object) -> Iterator[Part]:
    for block in [{"text": content}] if isinstance(content, str) else as_objects(content):
        if isinstance(block.get("text"), str):
            yield msg.Text(block["text"])
        elif image := _DATA_URL.match(url := as_text(block.get("image_url"))):
            yield msg.Image(image[1], url[image.end() :])
        else:
            is_unreadable = block.get("type") in ("input_image", "encrypted_content")
            yield from unknown_block({"type": block["type"]} if is_unreadable else block)


def _result(payloads: list[Json], facts: Json) -> Message:
    item, tool = payloads[0], facts["tool"]
    call_id = facts.get("call_id") or as_text(item.get("call_id"))
    raw_output = item.get("output", joined_values({"": item.get("tools")}))
    output = read_output(tool, raw_output)
    events = [as_object(event.get("item")) or event for event in payloads[1:]]
    result = msg.Result(call_id, tool, exit_code=output.exit_code)
    if tools.effect_of(tool) is msg.Effect.EDITS:
        applied = [event for event in events if not tools.has_failed(event)]
        result = result._replace(edits=tuple(edit for event in applied for edit in tools.reported_edits(event)))
    else:
        nested = tools.nested_calls(events, facts.get("commands", []), call_id, facts.get("folder", ""))
        failed_patches = [tools.failed_patch_call(facts["misfit"], call_id)] if "misfit" in facts else []
        result = result._replace(nested=(*nested, *failed_patches))
    others: list[Part] = [part for part in _content(as_objects(raw_output)) if not isinstance(part, msg.Text)]
    if output.status is Status.ABORTED:  # The script had no chance to print what its commands gave.
        others += [msg.Text(text) for event in events if (text := as_text(event.get("aggregated_output")))]
    parts: list[Part] = [msg.Text(output.text), *others, result]
    if "questions" in facts:
        parts += answers_in(output.text, facts["questions"])
    if "spawned" in facts:
        parts.append(subagents.spawn_note(*facts["spawned"]))
    if "files" in facts:
        parts += subagents.outcome_notes(output.text, facts["files"])
    return Message(Kind.RESULT, None, tuple(parts), seconds=output.seconds)


def _prompt(payloads: list[Json]) -> Iterator[Part]:
    """Take the typed text from the event, and the images from the model's message, whose text has extra tags."""
    content = [part for payload in payloads for part in _content(payload.get("content"))]
    typed = next(filter(None, map(user_text.typed_text, payloads)), "") or user_text.text_in(payloads[0].get("content"))
    yield msg.Text(typed)
    yield from (part for part in content if not isinstance(part, msg.Text))
    yield user_text.request_in(typed)


def _custom_message(item: Json, facts: Json) -> Iterator[Part]:
    if "action" in item:
        yield msg.Text("\n".join(dict.fromkeys(joined_values(as_object(item["action"])).split("\n"))))
    content = list(_content(item.get("content")))
    if item.get("type") == "agent_message":
        yield (said := subagents.agent_text(item))
        if said.text != subagents.ENCRYPTED:  # Other providers get plain text in the block for encrypted content.
            content = [msg.Text(said.text) if part == _SEALED else part for part in content]
    yield from content
    if "files" in facts:
        yield from subagents.outcome_notes(user_text.text_in(item.get("content")), facts["files"])
    if "sender" in facts:
        yield from subagents.final_answer_in(user_text.text_in(item.get("content")), *facts["sender"])


def _compaction(payload: Json) -> Iterator[Part]:
    yield msg.Summary(user_text.summary_in(payload))
    kept = [item for item in as_objects(payload.get("replacement_history")) if not user_text.tag_of(item)]
    texts = [(_SPEAKERS.get(as_text(item.get("role"))), user_text.text_in(item.get("content"))) for item in kept]
    yield msg.Retained(tuple(Message(kind, parts=(msg.Text(text),)) for kind, text in texts if kind and text))
