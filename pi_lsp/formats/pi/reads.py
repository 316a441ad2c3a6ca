"""What the result of a read shows of its file, to the letter."""

from pi_lsp.base.patterns import lazy_regex
from pi_lsp.base.values import Json, as_int, as_object, as_text
from pi_lsp.formats.patches import has_gutter, is_evicted
from pi_lsp.formats.pi.messages import message_of
from pi_lsp.session.message import Call, Excerpt, Text

_MORE_FOLLOWS = lazy_regex(r"\n\n(?:\[|\.\.\. \()(?:Showing lines \d|\d+ more lines )[^\n]*[\])]\Z")
_NOT_THE_FILE = lazy_regex(
    r"\A\[Line \d+ is [^\n]*exceeds|\AError: Offset \d+ is beyond|\ARead image file \["
    r"|\n\n\.\.\. \(Some lines were truncated[^\n]*\Z|\n\n\[[^\n]* Use filesystem paths for further reads\.\]\Z"
    "|\ufffd"  # it stands for bytes that were not UTF-8
)


def excerpt_in(call: Call, record: Json) -> Excerpt | None:
    result, details = message_of(record), as_object(as_object(record.get("message")).get("details"))
    text = result.stored_text
    if call.name.lower() != "read" or len(result.all(Text)) != 1:
        return None
    if "displayContent" in details:
        return _displayed(details)
    if _NOT_THE_FILE.search(text) or is_evicted(text) or has_gutter(text):
        return None
    arguments = as_object(call.arguments)
    first_line, limit = max(1, as_int(arguments.get("offset")) or 1), as_int(arguments.get("limit"))
    if notice := _MORE_FOLLOWS.search(text):
        return Excerpt(text[: notice.start()], first_line, reaches_the_end=False)
    if as_object(details.get("truncation")).get("truncated"):
        return None  # in words that are not known, which would pass for the file's own
    is_short_of_the_limit = limit is None or text.removesuffix("\n").count("\n") + 1 < limit
    return Excerpt(text, first_line, is_short_of_the_limit)


def _displayed(details: Json) -> Excerpt | None:
    """Forks of Pi show the model a tagged or abridged text, and keep a plain one for the screen."""
    shown = as_object(details["displayContent"])
    is_plain = set(details) <= {"displayContent", "meta"} and shown.get("startLine") == 1
    return Excerpt(as_text(shown.get("text")), 1, reaches_the_end=True) if is_plain else None
