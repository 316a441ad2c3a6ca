"""Numbers a log's records as pi-snap does, from 1 for the header. Another agent's entries are given Pi's shape."""

from typing import NamedTuple

from pi_lsp.base.values import Json, iso_time
from pi_lsp.formats.pi.entries import SkeletonFields
from pi_lsp.formats.records import RecordScanner, record_in
from pi_lsp.session import Call, Entry, Kind, Message, Session, Status
from pi_lsp.session.message import Data, Image, OtherBlock, Part, ShellRun, Summary, SystemPrompt, Text, Thinking

_ROLES = (Kind.SYSTEM, Kind.USER, Kind.ASSISTANT, Kind.AGENT_MESSAGE, Kind.RESULT, Kind.SHELL)


class NumberedRecord(NamedTuple):
    """A record and its place in the file. It has no `entry` if it is outside the tree, as the header is."""

    number: int
    entry: Entry | None
    is_header: bool = False
    offset: int = 0
    length: int = 0


def numbered_records(session: Session) -> list[NumberedRecord]:
    if session.format.needs_conversion:
        entries = (NumberedRecord(number, entry) for number, entry in enumerate(session.entries, 2))
        return [NumberedRecord(1, None, is_header=True), *entries]
    by_offset = {entry.offset: entry for entry in session.entries}
    scanned = enumerate(RecordScanner(session.source, SkeletonFields), 1)
    return [
        NumberedRecord(number, by_offset.get(offset), offset == session.head.offset, offset, length)
        for number, (_, offset, length, _) in scanned
    ]


def fields_of(session: Session, record: NumberedRecord) -> Json:
    if not session.format.needs_conversion:
        return record_in(session.source.read(record.offset, record.length), session.source.size)
    if record.entry is None:
        return {"type": "session", "id": session.id, **_timestamp(session.head.created), "cwd": session.head.cwd}
    message = session.message(record.entry)
    envelope = {"id": record.entry.id, "parentId": record.entry.parent_id, **_timestamp(message.time)}
    if message.kind in _ROLES:
        return {"type": "message", **envelope, "message": {"role": message.kind.value, **_body(message)}}
    named = {"customType": message.name} if message.name else {}
    return {"type": message.kind.value, **named, **envelope, **_body(message)}


def _timestamp(seconds: float | None) -> Json:
    return {} if seconds is None else {"timestamp": iso_time(seconds)}


def _body(message: Message) -> Json:
    content = list(filter(None, map(_block, message.parts)))
    body: Json = {"content": content} if content or message.kind is Kind.ASSISTANT else {}
    if message.kind is Kind.RESULT:
        body |= {"toolName": message.result.tool, "isError": message.status is Status.ERROR}
    elif run := message.part(ShellRun):
        body = {"command": run.typed, "output": run.output, "exitCode": run.exit_code}
    elif summary := message.part(Summary):
        body = {"summary": summary.text}
    elif prompt := message.part(SystemPrompt):
        body = {"content": "\n".join(prompt.texts)}
    elif data := message.part(Data):
        body["data"] = data.value
    others = {"model": message.model, "value": message.setting, "errorMessage": message.error}
    return body | {name: value for name, value in others.items() if value}


def _block(part: Part) -> Json | None:
    match part:
        case Text():
            return {"type": "text", "text": part.text}
        case Thinking():
            return {"type": "thinking", "thinking": part.text}
        case Image():
            return {"type": "image", "mimeType": part.media_type, "data": part.base64}
        case Call():
            return {"type": "toolCall", "id": part.id, "name": part.name, "arguments": part.arguments}
        case OtherBlock():
            return {"type": part.name}
    return None
