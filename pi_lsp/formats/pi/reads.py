"""Extracts the exact text of a file from the result of Pi's read tool."""

from pi_lsp.base.patterns import lazy_regex
from pi_lsp.base.values import Json, as_int, as_object, as_text
from pi_lsp.formats.patches import has_gutter, is_evicted
from pi_lsp.formats.pi.messages import message_of
from pi_lsp.session import Call, Message
from pi_lsp.session.message import Excerpt, Image, Text

_MORE_FOLLOWS = lazy_regex(r"\n\n(?:\[|\.\.\. \()(?:Showing lines \d|\d+ more lines )[^\n]*[\])]\Z")
_NOT_FILE_TEXT = lazy_regex(
    r"\A\[Line \d+ is [^\n]*exceeds|\AError: Offset \d+ is beyond"
    r"|\n\n\.\.\. \(Some lines were truncated[^\n]*\Z|\n\n\[[^\n]* Use filesystem paths for further reads\.\]\Z"
    "|\ufffd"  # this character stands for bytes that were not UTF-8
)
_IMAGE_NAME = lazy_regex(r"(?i)\.(?:a?png|jpe?g|jfif|gif|webp|bmp|tiff?|ico|avif|hei[cf])\Z")
_NOTE_LINES = 5
_IMAGE_TYPE_IN_FIRST_LINE = lazy_regex(r"[^\n]*\[image/[\w.+-]+\]")


def excerpt_in(call: Call, record: Json) -> Excerpt | None:
    result = message_of(record)
    details = as_object(as_object(record.get("message")).get("details"))
    text = result.stored_text
    if call.name.lower() != "read" or len(result.all(Text)) != 1 or _is_of_an_image(call, result):
        return None
    if "displayContent" in details:
        return _displayed(details)
    if _NOT_FILE_TEXT.search(text) or is_evicted(text) or has_gutter(text):
        return None
    arguments = as_object(call.arguments)
    first_line, limit = max(1, as_int(arguments.get("offset")) or 1), as_int(arguments.get("limit"))
    if notice := _MORE_FOLLOWS.search(text):
        return Excerpt(text[: notice.start()], first_line, reaches_end=False)
    if as_object(details.get("truncation")).get("truncated"):
        return None  # the truncation notice has unknown wording, and would be mistaken for the file's text
    is_under_limit = limit is None or text.removesuffix("\n").count("\n") + 1 < limit
    return Excerpt(text, first_line, is_under_limit)


def _is_of_an_image(call: Call, result: Message) -> bool:
    """If Pi or an extension left the image out, only the file's name or the media type in a short note remains."""
    if result.part(Image) or _IMAGE_NAME.search(call.path):
        return True
    return result.stored_text.count("\n") < _NOTE_LINES and bool(_IMAGE_TYPE_IN_FIRST_LINE.match(result.stored_text))


def _displayed(details: Json) -> Excerpt | None:
    """Read the plain text that derivatives of Pi keep for the screen. Their models get a tagged or abridged text."""
    shown = as_object(details["displayContent"])
    is_plain = set(details) <= {"displayContent", "meta"} and shown.get("startLine") == 1
    return Excerpt(as_text(shown.get("text")), 1, reaches_end=True) if is_plain else None
