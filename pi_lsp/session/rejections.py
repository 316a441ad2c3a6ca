"""Finds why a provider rejects a session's requests. Each request repeats the history, so one flaw fails them all.

Providers differ, so the replies decide: a flaw is no cause once the provider in use has answered a request that had it.
"""

from collections.abc import Iterator
from itertools import takewhile
from typing import NamedTuple
from weakref import WeakKeyDictionary

from pi_lsp.base.patterns import lazy_regex
from pi_lsp.session.context import Context, build_context, changes_context, unpaired
from pi_lsp.session.entry import CONVERSATION, Entry, Kind, Status
from pi_lsp.session.flaws import Flaw, SentImage, call_flaws, image_flaws, sent_images
from pi_lsp.session.problems import BAD_IMAGE, ProblemCode
from pi_lsp.session.session import Session

# A log has only the error's text. Whatever is not known to be about something else may be about the request.
_BAD_REQUEST = lazy_regex(r"(?<![\w.\[])4(?:00|13|15|22)\b|invalid_request")
_TEMPORARY = lazy_regex(
    r"(?i)(?<![\w.\[])(?:40[1-48]|429|5\d\d)\b|overloaded|unavailable|server.error|internal|timed? ?out|network|connect"
    r"|socket|\bstream|fetch failed|terminated|abort|cancel|try again|retry|malformed response"
)
_NOT_THE_HISTORY = lazy_regex(
    r"(?i)authenticat|api.key|/login|credit|billing|quota|(?:rate|usage).limit|extra usage"
    r"|prompt is too long|context.(?:length|window|size)|model\b.{0,80} not (?:supported|found)"
)
_ABOUT_IMAGES = lazy_regex(r"(?i)image")
_ABOUT_SIZE = lazy_regex(r"(?i)(?<![\w.\[])413\b|too.large")

_known_causes: WeakKeyDictionary[Session, dict[Entry, list[Flaw]]] = WeakKeyDictionary()


class Rejection(NamedTuple):
    """Why a reply was rejected, if that is known, and the first entry that a retry has to leave out."""

    causes: list[Flaw]
    origin: Entry


def find_causes(session: Session, entry: Entry | None) -> list[Flaw]:
    """Return the flaws for which requests from this entry are rejected. Later replies count as evidence."""
    if entry is None:
        return []
    end = [entry, *_while_context_grows(session, entry)][-1]
    return [cause for cause in _causes_at(session, end) if session.tree.leads_to(cause.since.index, entry.index)]


def explain_rejection(session: Session, reply: Entry) -> Rejection | None:
    """Return None unless the reply was rejected, and asking its provider again would fail too."""
    if not _is_rejection(session, reply):
        return None
    last = reply
    for later in _while_context_grows(session, reply):
        if _is_rejection(session, later):
            last = later
        elif _is_answer(session, later):
            if _provider(session, reply) in (_provider(session, later), ""):
                return None
            break
    causes = [one for one in _causes_at(session, last) if session.tree.leads_to(one.since.index, reply.index)]
    added = list(takewhile(lambda entry: not _is_answer(session, entry), session.backwards(last)))
    if causes:
        starts = {cause.since for cause in causes}
        origin = next(entry for entry in session.path_to(reply) if entry in starts)
    elif sum(_is_rejection(session, entry) for entry in added) > 1:  # nothing is known, except when it began
        origin = next(one for one in reversed(added) if one.kind in CONVERSATION or one.kind is Kind.CUSTOM_MESSAGE)
    else:
        return None
    return Rejection(causes, session.pairing.caller(origin) or origin)


def was_repaired(session: Session, reply: Entry) -> bool:
    """Check whether the reply was rejected in the session that this one was forked from, and no cause is left."""
    if not session.head.parent_session or not _is_rejection(session, reply):
        return False
    forked = session.format.provenance(session.source, session.head).written
    return (session.message(reply).time or 0) < (forked or 0) and not find_causes(session, reply)


def flaws_to_repair(session: Session, entry: Entry, context: Context) -> list[Flaw]:
    """Add to the causes what another provider would reject. An image stays unless some request with it was rejected."""
    last = _last_rejection(session, session.branch_end(entry))
    calls = list(call_flaws(context))
    suspects = [*calls, *image_flaws(sent_images(session, context))]
    rejected = [flaw for flaw in suspects if last and session.tree.leads_to(flaw.since.index, last.index)]
    malformed = [flaw for flaw in calls if not flaw.is_often_accepted]
    return list(dict.fromkeys([*malformed, *rejected, *find_causes(session, entry)]))


def image_note(session: Session, last: Entry | None) -> str:
    """Return the text for a removed image. It names the last rejection, which then blames no other image."""
    rejection = _last_rejection(session, last)
    reason = f"the request for reply {rejection.id} was rejected" if rejection else "providers reject it"
    return f"[An image stood here. It was removed, because {reason}.]"


def _causes_at(session: Session, end: Entry) -> list[Flaw]:
    """Cache the answer, because a menu or a review asks about many entries of one branch."""
    known = _known_causes.setdefault(session, {})
    if end not in known:
        known[end] = sorted(_find_causes_at(session, end), key=lambda cause: cause.problem.line)
    return known[end]


def _find_causes_at(session: Session, end: Entry) -> list[Flaw]:
    untested, rejections = _since_last_answer(session, end)
    new = set(untested)
    # This is the usual case, and needs only the few entries after the last answer.
    if not rejections and all(flaw.is_often_accepted for flaw in _flaws(session, Context(untested, {}, [], None), new)):
        return []
    context = build_context(session, end)
    flaws = _flaws(session, context, new)
    rejected = set(untested[: untested.index(rejections[-1])]) if rejections else set()
    accepted = {flaw.problem.message for flaw in flaws if flaw.since not in new}
    causes = [
        flaw
        for flaw in flaws
        if (flaw.since in rejected and flaw.problem.message not in accepted)
        or (flaw.since in new and not flaw.is_often_accepted)
    ]
    if not rejections:
        return causes
    if not any(cause.problem.code in BAD_IMAGE and cause.since in rejected for cause in causes):
        causes += _blamed_images(session, context, untested, rejections)
    pairs = [Flaw(problem, since, since) for since, problem in unpaired(session, context, end) if since in rejected]
    # Pi makes up a missing result, so that is blamed only if nothing else is.
    causes += [flaw for flaw in pairs if flaw.problem.code is not ProblemCode.NO_RESULT]
    return causes or pairs


def _flaws(session: Session, context: Context, new: set[Entry]) -> list[Flaw]:
    """Finding images means reading every message, and the old ones matter only beside a new one."""
    has_new_images = sent_images(session, context._replace(entries=[one for one in context.entries if one in new]))
    return [*call_flaws(context), *image_flaws(sent_images(session, context) if has_new_images else [])]


def _since_last_answer(session: Session, end: Entry) -> tuple[list[Entry], list[Entry]]:
    """Return the entries that the last provider has not answered to, and its rejections among them, oldest first."""
    untested: list[Entry] = []
    rejections: list[Entry] = []
    provider = ""
    for entry in session.backwards(end):
        untested.append(entry)  # an answer's own calls are first sent with the next request
        if entry.kind is not Kind.ASSISTANT or (provider and _provider(session, entry) not in (provider, "")):
            continue
        if _is_answer(session, entry):
            break
        if _is_rejection(session, entry):
            rejections.append(entry)
            provider = provider or _provider(session, entry)
    return untested[::-1], rejections[::-1]


def _blamed_images(session: Session, context: Context, untested: list[Entry], rejections: list[Entry]) -> list[Flaw]:
    """Find the images that break a limit which only the error tells of: those added since the last answer."""
    first, last = untested.index(rejections[0]), untested.index(rejections[-1])
    error = session.message(rejections[-1]).error
    is_too_large = _ABOUT_SIZE.search(error)
    if not (is_too_large or _ABOUT_IMAGES.search(error)):
        return []
    if any(_rewrites_context(session, one) for one in untested[last:]) or _is_repaired(
        session, context, rejections[-1]
    ):
        return []  # the error is about a request that is no longer made
    images, added = sent_images(session, context), set(untested[:first])
    new = [image for image in images if image.entry in added]
    if not is_too_large and (broken := [image for image in new if image.is_broken]):
        return [image.flaw(ProblemCode.REJECTED_IMAGE, "image whose data is not of its type") for image in broken]
    if is_too_large and images and not new:  # text took the request over the limit, but images fill it
        largest = max(images, key=lambda sent: len(sent.image.base64))
        return [_likely_cause(largest, rejections[0])._replace(since=untested[max(first - 1, 0)])]
    return [_likely_cause(image, rejections[0]) for image in new]


def _likely_cause(sent: SentImage, rejection: Entry) -> Flaw:
    message = f"image of {len(sent.image.base64):,} bytes as base64 (likely what line {rejection.line} rejects)"
    return sent.flaw(ProblemCode.REJECTED_IMAGE, message)


def _is_repaired(session: Session, context: Context, rejection: Entry) -> bool:
    """Test for a repaired fork that inherited the rejection."""
    note = image_note(session, rejection)
    return any(note in (context.replacements.get(one) or session.message(one)).stored_text for one in context.entries)


def _is_answer(session: Session, entry: Entry) -> bool:
    """Test for a reply that began, even if it then failed."""
    return entry.kind is Kind.ASSISTANT and (not entry.dropped or bool(session.message(entry).parts))


def _is_rejection(session: Session, entry: Entry) -> bool:
    if entry.status is not Status.ERROR or entry.kind is not Kind.ASSISTANT:
        return False
    message = session.message(entry)
    if not message.error or message.parts or _NOT_THE_HISTORY.search(message.error):
        return False
    return bool(_BAD_REQUEST.search(message.error)) or not _TEMPORARY.search(message.error)


def _last_rejection(session: Session, end: Entry | None) -> Entry | None:
    return next((entry for entry in session.backwards(end) if _is_rejection(session, entry)), None)


def _provider(session: Session, reply: Entry) -> str:
    """It is empty for a failed reply of another agent, which has only one provider."""
    return session.message(reply).model.partition("/")[0]


def _while_context_grows(session: Session, entry: Entry) -> Iterator[Entry]:
    """Yield the later entries of the branch, for as long as the model is sent all that it was sent at this one."""
    later = list(takewhile(lambda one: one is not entry, session.backwards(session.branch_end(entry))))
    return takewhile(lambda one: not _rewrites_context(session, one), reversed(later))


def _rewrites_context(session: Session, entry: Entry) -> bool:
    if entry.kind is Kind.CONTEXT_EDIT and (target := session.target(entry)) and target.dropped:
        return False  # a failed reply was not sent anyway
    return changes_context(entry)
