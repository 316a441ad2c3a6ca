"""Reads what a Claude Code result holds besides the tool's output: how it ended, and what the user typed."""

import os
from collections.abc import Iterator

from pi_lsp.base.paths import file_stem
from pi_lsp.base.patterns import lazy_regex
from pi_lsp.base.source import read_text
from pi_lsp.base.values import Json, as_object, as_text, leaf_values
from pi_lsp.formats.claude_code.user_text import (
    UserRecordKind,
    blocks_in,
    blocks_of,
    text_in,
    user_record_kind,
    with_pastes_in_place,
)
from pi_lsp.formats.decode import decode_embedded
from pi_lsp.session import Status
from pi_lsp.session.message import UserWords

_REFUSALS = ("The user doesn't want to", "[Request interrupted by user")
_REMARK = lazy_regex(
    r"(?s)(?:The user doesn't want to|Permission for this tool use was denied)[^\n]*?"
    r"(?:the user said|reason for the rejection):\s*(.*?)(?:\n\nNote: The user's next message.*)?"
)
_ASKS_TO_CLARIFY = "The user wants to clarify these questions"
_ANSWER_SO_FAR = lazy_regex(r'(?m)^ *- "(?P<question>.*)"\n +Answer: (?P<answer>.*)')
_TOOL_LOADED = "Tool loaded."
_PROMPT = UserRecordKind.PROMPT
_SAVED_OUTPUT = lazy_regex(
    r"<persisted-output>\n[^\n]*[/\\](?P<session>[\w-]+)[/\\]tool-results[/\\](?P<name>[\w-]+\.(?:txt|json))\b"
)


def result_status(block: Json, record: Json) -> Status:
    outcome = as_object(record.get("toolUseResult"))
    if block.get("is_error") is True:
        is_refused = _text_of(block).startswith(_REFUSALS) or _remark_in(block, record)
        return Status.ABORTED if is_refused else Status.ERROR
    if outcome.get("interrupted") is True:
        return Status.ABORTED
    return Status.UNFINISHED if outcome.get("backgroundTaskId") else Status.OK


def user_words_in(block: Json, record: Json, *, is_first: bool) -> list[UserWords]:
    """Return the user's words. What the record holds outside its results goes with the first of them."""
    found = _words_in_rejection(_remark_in(block, record)) if block.get("is_error") is True else []
    if is_first:
        found += _answers(as_object(record.get("toolUseResult")))
        found += _words_beside_results(record)
    return [words._replace(text=with_pastes_in_place(words.text)) for words in found if words.text.strip()]


def _words_in_rejection(remark: str) -> list[UserWords]:
    if remark.startswith(_ASKS_TO_CLARIFY):  # Claude Code words this itself, and adds the answers given so far
        return [UserWords(found["answer"], found["question"]) for found in _ANSWER_SO_FAR.finditer(remark)]
    return [UserWords(remark)]


def _answers(outcome: Json) -> Iterator[UserWords]:
    chosen, annotations = as_object(outcome.get("answers")), as_object(outcome.get("annotations"))
    for question in chosen | annotations:
        notes = as_text(as_object(annotations.get(question)).get("notes"))  # these often repeat the answer
        texts = dict.fromkeys(leaf_values([chosen.get(question, ""), notes]))
        yield UserWords("\n".join(filter(None, texts)), question)


def _words_beside_results(record: Json) -> Iterator[UserWords]:
    """Yield what the user added while approving a call."""
    for block in blocks_of(record):
        text = as_text(block.get("text"))
        if text and text != _TOOL_LOADED and user_record_kind(record | {"message": {"content": text}}) is _PROMPT:
            yield UserWords(text)


def whole_output_file(block: Json, log_path: str) -> str:
    """Return the file that a long output was moved to. Only the project's own `tool-results` folders are trusted."""
    content = block.get("content")
    saved = _SAVED_OUTPUT.match(content if isinstance(content, str) else _text_of(block))
    if saved is None:
        return ""
    session_folder, is_subagent, _ = log_path.rpartition(f"{os.sep}subagents{os.sep}")
    project = os.path.realpath(os.path.dirname(session_folder if is_subagent else log_path))
    for session in (saved["session"], file_stem(log_path)):
        path = os.path.join(project, session, "tool-results", saved["name"])
        if os.path.isfile(path) and os.path.realpath(path) == path:
            return path
    return ""


def whole_output(path: str) -> str:
    """Read a moved output. One that was a list of blocks is saved as JSON."""
    text = read_text(path) or ""
    return (text_in(blocks_in(decode_embedded(text))) if path.endswith(".json") else "") or text


def _remark_in(block: Json, record: Json) -> str:
    """Return what the user typed while rejecting a call."""
    text = _text_of(block)
    if remark := _REMARK.fullmatch(text):
        return remark[1].strip()
    return text.strip() if record.get("holdsPersonsWords") is True and not text.startswith(_REFUSALS) else ""


def _text_of(block: Json) -> str:
    return text_in(blocks_in(block.get("content")))
