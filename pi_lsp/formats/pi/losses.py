"""Reports what agents derived from Pi send to their models, but Pi does not."""

from collections.abc import Iterator, Sequence

from pi_lsp.base.values import Json, as_object, as_objects, as_text
from pi_lsp.formats.pi.entries import NON_PI_ROLES
from pi_lsp.session import Entry, Kind, Session, Trait
from pi_lsp.session.context import build_context

BLOB = "blob:sha256:"

_WITH_IMAGES = (Kind.USER, Kind.RESULT, Kind.CUSTOM_MESSAGE)
_WITH_ODD_ROLES = (Kind.SHELL, Kind.CUSTOM_MESSAGE, Kind.OTHER_MESSAGE)
_LINES_LISTED = 5


def losses(session: Session, leaf: Entry | None) -> Iterator[str]:
    """Yield a sentence for each thing that changes when Pi continues from the leaf, in the file itself or in a fork."""
    context, path = build_context(session, leaf), session.path_to(leaf)
    if cleared := _ignored_clear(session, path):
        yield f"Pi ignores the /clear on line {cleared.line}, so the model also gets what was said before it."
    if images := [entry for entry in context.entries if _has_blob(session, entry)]:
        lines = _describe_lines(images)
        yield f"Pi cannot load images stored as blobs outside the file ({lines}). A fork has a note for each."
    for role, entries in _by_dropped_role(session, path).items():
        yield f"Pi gives the model no message with the role '{role[:40]}' ({_describe_lines(entries)})."
    for entry in context.entries[:1]:
        if entry.kind is Kind.COMPACTION and as_objects(_record(session, entry).get("retainedTail")):
            yield f"Pi gives the model the summary on line {entry.line}, but not the messages that are kept inside it."
    loose = (entry for entry in path if entry.trait is Trait.LOOSE)
    if patches := [entry for entry in loose if _record(session, entry).get("type") == "entry_patch"]:
        yield f"Pi takes messages as they were first written, without their later patches ({_describe_lines(patches)})."


def content_holder(record: Json) -> Json:
    return as_object(record.get("message")) or record


def is_blob(block: object) -> bool:
    image = as_object(block)
    return image.get("type") == "image" and as_text(image.get("data")).startswith(BLOB)


def _ignored_clear(session: Session, path: list[Entry]) -> Entry | None:
    """Return the last /clear on the path, unless a later compaction keeps nothing from before it."""
    clear = next((entry for entry in reversed(path) if entry.trait is Trait.FRESH_START), None)
    since = path[path.index(clear) :] if clear else []
    compactions = [entry for entry in since if entry.kind is Kind.COMPACTION]
    is_superseded = compactions and (session.target(compactions[-1]) or compactions[-1]) in since
    return None if is_superseded else clear


def _has_blob(session: Session, entry: Entry) -> bool:
    if entry.kind not in _WITH_IMAGES or BLOB.encode() not in session.raw(entry):
        return False
    return any(map(is_blob, as_objects(content_holder(_record(session, entry)).get("content"))))


def _by_dropped_role(session: Session, path: Sequence[Entry]) -> dict[str, list[Entry]]:
    by_role: dict[str, list[Entry]] = {}
    for entry in path:
        if entry.kind not in _WITH_ODD_ROLES:
            continue
        role = as_text(as_object(_record(session, entry).get("message")).get("role"))
        is_unknown = entry.kind is Kind.OTHER_MESSAGE and not session.message(entry).reaches_model
        if role in NON_PI_ROLES or (role and is_unknown):
            by_role.setdefault(role, []).append(entry)
    return by_role


def _record(session: Session, entry: Entry) -> Json:
    return session.format.record(session.raw(entry))


def _describe_lines(entries: Sequence[Entry]) -> str:
    listed = ", ".join(str(entry.line) for entry in entries[:_LINES_LISTED])
    if len(entries) > _LINES_LISTED:
        listed += f" and {len(entries) - _LINES_LISTED:,} more"
    return f"line {listed}" if len(entries) == 1 else f"lines {listed}"
