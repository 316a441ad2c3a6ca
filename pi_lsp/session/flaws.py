"""Finds the calls and images in a context that providers may refuse. `rejections.py` decides whether one does."""

from collections.abc import Iterator
from typing import NamedTuple

from pi_lsp.base.images import image_header
from pi_lsp.base.patterns import lazy_regex
from pi_lsp.session.context import Context
from pi_lsp.session.entry import Entry, Kind, Trait
from pi_lsp.session.message import Image
from pi_lsp.session.problems import Problem, ProblemCode
from pi_lsp.session.session import Session

# These are Anthropic's limits. It measures the base64 text, which is a third longer than the file.
_MAX_BASE64 = 5 * 1024 * 1024
_MAX_PIXELS = 8000
_MANY_IMAGES, _MAX_PIXELS_AMONG_MANY = 20, 2000
_VALID_NAME = lazy_regex(r"[A-Za-z0-9_-]{1,64}")
_WITH_IMAGES = (Kind.USER, Kind.RESULT, Kind.CUSTOM_MESSAGE)


class Flaw(NamedTuple):
    """A part of `entry` that providers may refuse. `position` counts the entry's calls, or its images."""

    problem: Problem
    entry: Entry
    since: Entry
    """Requests have the flaw from this entry on. It is later than `entry` if it takes two things to make the flaw."""
    position: int = 0
    is_often_accepted: bool = False


class SentImage(NamedTuple):
    """An image in the context, with its position among its entry's images."""

    entry: Entry
    position: int
    image: Image

    @property
    def is_broken(self) -> bool:
        header = image_header(self.image.base64)
        return header is None or header.media_type != self.image.media_type

    def flaw(self, code: ProblemCode, message: str) -> Flaw:
        return _flaw(self.entry, self.position, code, message)


def call_flaws(context: Context) -> Iterator[Flaw]:
    caller_of: dict[str, Entry] = {}
    for entry in context.entries:
        for position, (call_id, name) in enumerate(context.calls(entry)):
            if name.strip() in ("", "?"):  # a name that is not text is read as "?"
                yield _flaw(entry, position, ProblemCode.NAMELESS_CALL, "tool call without a name")
            elif not _VALID_NAME.fullmatch(name):
                message = f"tool call with the invalid name {name[:80]!r}"
                yield _flaw(entry, position, ProblemCode.BAD_TOOL_NAME, message)._replace(is_often_accepted=True)
            if not call_id.partition("|")[0].strip():  # OpenAI's ids have a second part, for the item
                yield _flaw(entry, position, ProblemCode.NO_CALL_ID, "tool call without an id")
            elif caller_of.get(call_id) is entry:
                message = f"tool call with the id of another in the same reply ({call_id[:80]})"
                yield _flaw(entry, position, ProblemCode.REPEATED_CALL_ID, message)
            elif call_id in caller_of:
                message = "tool call with the id of one in an earlier reply"
                yield _flaw(entry, position, ProblemCode.REPEATED_CALL_ID, message)._replace(is_often_accepted=True)
            caller_of[call_id] = entry


def sent_images(session: Session, context: Context) -> list[SentImage]:
    holders = (one for one in context.entries if one.kind in _WITH_IMAGES and one.trait is not Trait.ADDED_CONTEXT)
    return [
        SentImage(entry, position, image)
        for entry in holders
        for position, image in enumerate((context.replacements.get(entry) or session.message(entry)).all(Image))
    ]


def image_flaws(images: list[SentImage]) -> Iterator[Flaw]:
    code = ProblemCode.OVERSIZED_IMAGE
    for number, sent in enumerate(images):
        _, width, height = image_header(sent.image.base64) or ("", 0, 0)
        pixels = f"image of {width} by {height} pixels"
        if (size := len(sent.image.base64)) > _MAX_BASE64:
            yield sent.flaw(code, f"image of {size:,} bytes as base64 (Anthropic allows 5 MB)")
        elif max(width, height) > _MAX_PIXELS:
            yield sent.flaw(code, f"{pixels} (Anthropic allows {_MAX_PIXELS})")
        elif max(width, height) > _MAX_PIXELS_AMONG_MANY and len(images) > _MANY_IMAGES:
            limit = f"Anthropic allows {_MAX_PIXELS_AMONG_MANY} among more than {_MANY_IMAGES} images"
            flaw = sent.flaw(code, f"{pixels} ({limit})")
            yield flaw._replace(since=images[max(number, _MANY_IMAGES)].entry, is_often_accepted=True)


def _flaw(entry: Entry, position: int, code: ProblemCode, message: str) -> Flaw:
    return Flaw(Problem.at(entry, code, message), entry, entry, position)
