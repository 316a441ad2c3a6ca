"""Converts the records of one Claude Code entry to a typed message."""

from collections.abc import Iterable, Iterator

from pi_lsp.base.patterns import lazy_regex
from pi_lsp.base.values import Json, as_int, as_object, as_text, as_time, first_text
from pi_lsp.formats.claude_code import user_text
from pi_lsp.formats.claude_code.entries import QUEUED_PROMPT, SYNTHETIC_MODEL, asks_the_advisor, side_requests
from pi_lsp.formats.claude_code.patches import reported_edits
from pi_lsp.formats.claude_code.results import user_words_in, whole_output
from pi_lsp.formats.claude_code.tools import call_of
from pi_lsp.formats.claude_code.user_text import UserRecordKind, blocks_in, blocks_of, element_text, text_in
from pi_lsp.formats.parts import command_in_folder, joined_values, unknown_block, unpriced_usage, with_texts_joined
from pi_lsp.session import Kind, Message, Status, Usage
from pi_lsp.session import message as msg
from pi_lsp.session.delegation import SubagentNote
from pi_lsp.session.entry import Assembly
from pi_lsp.session.message import Part
from pi_lsp.session.wrappers import unescaped

_ENVELOPE = frozenset(
    {"type", "subtype", "uuid", "parentUuid", "timestamp", "sessionId", "cwd", "version", "gitBranch", "slug"}
    | {"isSidechain", "isMeta", "userType", "entrypoint", "level"}
)
_COUNTS = ("input_tokens", "output_tokens", "cache_read_input_tokens", "cache_creation_input_tokens")
_EXIT_CODE = lazy_regex(r"(?:Error: )?Exit code (\d{1,9})(?:\n|\Z)")
_OUTCOMES = {"completed": "completed", "failed": "failed", "killed": "cancelled", "stopped": "cancelled"}
# Other attachments only control Claude Code's own modes and tools, so they mean nothing to another model.
_CONTENT_ATTACHMENTS = frozenset(
    {"file", "directory", "edited_text_file", "selected_lines_in_ide", "opened_file_in_ide", "diagnostics"}
    | {"plan_file_reference", "compact_file_reference", "queued_command"}
)


def message_from(records: list[Json], assembly: Assembly) -> Message:
    if assembly.facts.get("name") == QUEUED_PROMPT:
        return _queued_prompt(records[-1])
    message = _message(records, assembly)
    origin = as_text(as_object(records[0].get("forkedFrom")).get("messageUuid"))
    return message._replace(origin=origin) if origin and message.kind is not Kind.USAGE else message


def _message(records: list[Json], assembly: Assembly) -> Message:
    kind, status, _, facts = assembly
    if kind is Kind.ASSISTANT:
        branch = as_text(records[0].get("gitBranch"))
        return _reply(records, status, facts)._replace(branch=branch, subagent_requests=_subagent_requests(facts))
    if kind is Kind.USAGE:
        return _side_request(records[0], facts["number"])
    first, name = records[0], facts.get("name", "")
    parts = tuple(_parts(kind, records, facts))
    if kind is Kind.UNKNOWN:
        name = name or as_text(first.get("type"))
    attached = as_text(as_object(first.get("attachment")).get("type"))
    reaches_model = name != UserRecordKind.COMMAND and (not attached or attached in _CONTENT_ATTACHMENTS)
    time = as_time(first.get("timestamp"))
    return Message(kind, time, parts, status=status, name=name, reaches_model=reaches_model)


def _parts(kind: Kind, records: list[Json], facts: Json) -> Iterable[Part]:
    match kind:
        case Kind.RESULT:
            return _result(records, facts)
        case Kind.USER:
            return _prompt(records, facts)
        case Kind.CUSTOM_MESSAGE | Kind.AGENT_MESSAGE:
            return _custom_message(records, facts)
        case Kind.SHELL:
            text = _all_text(records)
            typed = user_text.with_pastes_in_place(element_text("bash-input", text))
            folder = as_text(records[0].get("cwd"))
            command = command_in_folder(folder, facts.get("cwd", folder), typed)
            return [msg.ShellRun(command, _streams("bash", text), None, cancelled=False)]
        case Kind.COMPACTION:
            summary = _all_text([record for record in records if record.get("isCompactSummary")])
            return [msg.Summary(summary, as_int(as_object(records[0].get("compactMetadata")).get("preTokens")))]
        case Kind.SYSTEM:
            return [msg.SystemPrompt(tuple(joined_values(as_object(record.get("attachment"))) for record in records))]
        case Kind.SESSION_INFO:
            return [msg.Setting(first_text(records[0], ("customTitle", "aiTitle", "summary")))]
    data = msg.Data({key: value for key, value in records[0].items() if key not in _ENVELOPE})
    return [data, msg.SearchOnlyText(as_text(records[0].get("content")))] if kind is Kind.CUSTOM else [data]


def _reply(lines: list[Json], status: Status, facts: Json) -> Message:
    """Build a reply. Every line repeats the usage, and only the last line counts the whole output."""
    last, time = as_object(lines[-1].get("message")), as_time(lines[-1].get("timestamp"))
    model = as_text(last.get("model"))
    if status is Status.ABORTED:
        return Message(Kind.ASSISTANT, time, status=status)
    if model == SYNTHETIC_MODEL and status is Status.ERROR:
        return Message(Kind.ASSISTANT, time, status=status, error=text_in(blocks_of(lines[-1])))
    parts: list[Part] = []
    for line in lines:
        for block in blocks_of(line):
            if block.get("type") == "tool_use":
                parts.append(call_of(block, as_text(line.get("cwd")), facts["cwd"]))
            elif not asks_the_advisor(block):
                parts += _content([block])
    has_calls = any(isinstance(part, msg.Call) for part in parts)
    status = status or (Status.NONE if has_calls else Status.OK)
    if model == SYNTHETIC_MODEL:
        return Message(Kind.ASSISTANT, time, tuple(with_texts_joined(parts)))
    usage = _usage(as_object(last.get("usage")))
    return Message(Kind.ASSISTANT, time, tuple(with_texts_joined(parts)), _full_name(model), usage, status=status)


def _queued_prompt(record: Json) -> Message:
    text = user_text.with_pastes_in_place(text_in(blocks_in(record.get("content"))))
    parts = msg.Text(text), msg.UserWords(text)
    return Message(Kind.CUSTOM_MESSAGE, as_time(record.get("timestamp")), parts, name=QUEUED_PROMPT)


def _side_request(line: Json, number: int) -> Message:
    message = as_object(line.get("message"))
    request = next(iter(side_requests(message)[number:]), {})
    model = _full_name(as_text(request.get("model")) or as_text(message.get("model")))
    purpose = msg.Setting(as_text(request.get("type")).removesuffix("_message"))
    return Message(Kind.USAGE, as_time(line.get("timestamp")), (purpose,), model, _usage(request))


def _subagent_requests(facts: Json) -> tuple[msg.SubagentRequest, ...]:
    return tuple(
        msg.SubagentRequest(subagent, tool, _full_name(model), as_time(time), _usage(counts) or Usage())
        for subagent, tool, model, time, counts in facts.get("subagent_requests", {}).values()
        if model != SYNTHETIC_MODEL
    )


def _usage(counts: Json) -> Usage | None:
    if not counts:
        return None
    tokens = (as_int(counts.get(field)) or 0 for field in _COUNTS)
    for_an_hour = as_int(as_object(counts.get("cache_creation")).get("ephemeral_1h_input_tokens")) or 0
    return unpriced_usage(*tokens, for_an_hour=for_an_hour, tier=as_text(counts.get("speed")))


def _full_name(model: str) -> str:
    return model and f"anthropic/{model}"


def _content(blocks: list[Json]) -> Iterator[Part]:
    for block in blocks:
        match block.get("type"):
            case "text":
                yield msg.Text(as_text(block.get("text")))
            case "thinking" | "redacted_thinking":
                yield msg.Thinking(as_text(block.get("thinking")))
            case "advisor_tool_result":  # another model's advice to this one, which may be encrypted
                yield msg.Thinking(as_text(as_object(block.get("content")).get("text")))
            case "image":
                source = as_object(block.get("source"))
                yield msg.Image(as_text(source.get("media_type")), as_text(source.get("data")))
            case "tool_reference":
                yield msg.Text(as_text(block.get("tool_name")))
            case "document":  # the block's text is a file's raw bytes
                yield msg.OtherBlock("document")
            case _:
                yield from unknown_block(block)


def _prompt(records: list[Json], facts: Json) -> Iterator[Part]:
    blocks = blocks_of(records[0])
    if facts.get("name") == UserRecordKind.COMMAND:
        typed = user_text.typed_command(text_in(blocks))
        yield from (msg.Text(typed), msg.Request(typed), msg.SearchOnlyText(_command_output(records[1:])))
        yield from _content([block for block in blocks if block.get("type") != "text"])
    else:
        for part in _content(blocks):
            yield msg.Text(user_text.with_pastes_in_place(part.text)) if isinstance(part, msg.Text) else part
        yield user_text.request_in(text_in(blocks))


def _command_output(records: list[Json]) -> str:
    return _streams("local-command", _all_text(records))


def _streams(prefix: str, text: str) -> str:
    return "\n".join(filter(None, (element_text(f"{prefix}-{stream}", text) for stream in ("stdout", "stderr"))))


def _all_text(records: list[Json]) -> str:
    return "\n".join([text_in(blocks_of(record)) for record in records])


def _result(records: list[Json], facts: Json) -> Iterator[Part]:
    blocks, outcome = blocks_of(records[0]), as_object(records[0].get("toolUseResult"))
    results = [block for block in blocks if block.get("type") == "tool_result"]
    result = results[facts["number"]] if facts["number"] < len(results) else {}
    content = blocks_in(result.get("content"))
    exit_code = None
    if result.get("is_error") and (exit_line := _EXIT_CODE.match(text_in(content))):
        content = blocks_in(exit_line.string[exit_line.end() :])
        exit_code = int(exit_line[1])
    yield from _content(content)
    if facts["number"] == 0:
        yield from _content([block for block in blocks if block.get("type") != "tool_result"])
    if "whole_output" in facts and (whole := whole_output(facts["whole_output"])):
        yield msg.WholeOutput(whole)
    yield from user_words_in(result, records[0], is_first=facts["number"] == 0)
    yield msg.Result(as_text(result.get("tool_use_id")), facts["tool"], reported_edits(outcome), exit_code=exit_code)
    if "subagent" in facts:
        answer = text_in(blocks_in(outcome.get("content")))
        note = _subagent(facts, as_text(outcome.get("status")), answer)
        agent, task, slug = (as_text(outcome.get(field)) for field in ("agentType", "prompt", "description"))
        yield note._replace(agent=agent, task=task, slug=slug)


def _subagent(facts: Json, status: str, answer: str) -> SubagentNote:
    verdict = _OUTCOMES.get(status, "")
    return SubagentNote(facts["subagent"], recorded_path=facts["file"], verdict=verdict, result=answer)


def _custom_message(records: list[Json], facts: Json) -> Iterator[Part]:
    text = _all_text(records)
    if facts.get("name") == UserRecordKind.COMMAND:
        typed = user_text.typed_command(text) if "<command-" in text else ""
        yield msg.Text("\n".join(filter(None, (typed, _command_output(records)))) or text)
    elif blocks := blocks_of(records[0]):
        yield from _content(blocks)
    else:
        yield msg.Text(joined_values(as_object(records[0].get("attachment"))))
    if facts.get("name") == UserRecordKind.AGENT_MESSAGE:
        yield from user_text.agent_texts(records[0])
    if "subagent" in facts:
        yield _subagent(facts, element_text("status", text), unescaped(element_text("result", text)))
