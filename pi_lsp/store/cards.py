"""Reads summaries of a log without parsing all of it: a card from its two ends, and a skim of its prompts."""

import re
from collections.abc import Iterable
from typing import NamedTuple

from pi_lsp.base.case_folding import fold
from pi_lsp.base.escapes import strip_escapes
from pi_lsp.base.patterns import lazy_regex
from pi_lsp.base.prefix import NO_PREFIX, Prefix
from pi_lsp.formats import outside_name, read_head
from pi_lsp.formats.assembled import skim_entries
from pi_lsp.formats.opening import open_log
from pi_lsp.formats.pi.launches import subagent_named
from pi_lsp.formats.prompts import SKILL_COMMAND
from pi_lsp.session import Kind, Message
from pi_lsp.session.delegation import Identity, SubagentNote
from pi_lsp.session.format import Cursor, Topic
from pi_lsp.session.message import Request
from pi_lsp.session.other_files import OtherFiles
from pi_lsp.store.checkouts import hosted_name
from pi_lsp.store.walk import Stamp

_REQUEST_CHARS = 400
_RESUME_FROM_BYTES = 1 << 20  # A smaller file is skimmed again in milliseconds, and most never grow.
_BARE_COMMAND = lazy_regex(r"/[\w:-]+|/(?:mode|model|thinking|theme|login|name|resume|tree)\s+\S+")
_OPTION = lazy_regex(r"[A-Za-z0-9]{1,12}")
# Agents hand an accepted plan to a fresh session under a line that is always the same.
_PLAN = lazy_regex(r"(?i)(?=.*\bplan\b).*\n\s*(?=#+ +\S)|.*\bthe following plan:\s+(?=\S)")
_AGREEING = lazy_regex(
    r"(?i)\b(?:\d|[a-d]|yep|yeah|sure|fine|great|lgtm|sounds|looks|let'?s|just|now|then|and|so|for|with|of|the|do|fix"
    r"|implement|apply|finish|try|keep|going|carry|until|done|it|that|this|them|those|these|both|all|rest|next|option"
    r"|plan|one)\b"
)
_SMALL_TALK = frozenset(
    """hi hii hey hello hallo yo sup howdy there again pi good morning afternoon evening how are you u test testing
    ping ok okay k yes no y n thanks thank thx please continue go on ahead proceed resume hola bonjour salut ciao oi
    olá привет 你好 您好 在吗 嗨 继续 测试 こんにちは 続けて 안녕 안녕하세요 하이 ㅎㅇ 고고 계속""".split()  # noqa: SIM905
)


class Card(NamedTuple):
    """A card summarises a log from its first and last lines. Its `id` is empty if the file is not a session."""

    path: str
    stamp: Stamp
    id: str
    agent: str = ""
    cwd: str = ""
    created: float | None = None
    """This is the time of the first entry. A fork started when its source did, and was `written` later."""
    last_active: float = 0
    """This is the time of the last prompt or reply. The file's own mtime changes with every sync and restore."""
    parent_session: str = ""
    is_subagent: bool = False
    is_automated: bool = False
    is_approval_review: bool = False
    commit: str = ""
    written: float | None = None
    """This and the fields below are those of `Provenance`."""
    opening: str = ""
    is_inherited: bool = False
    branch: str = ""
    has_new_ids: bool = False
    remote: str = ""
    """This is spelled as by `hosted_name`."""

    @property
    def size(self) -> int:
        return self.stamp[1]

    def outside_name(self) -> str:
        return outside_name(self.id, self.path)

    @property
    def may_have_a_parent(self) -> bool:
        """A file that was begun after its first entry must have copied that entry."""
        is_written_later = self.written is not None and self.created is not None and self.written > self.created
        return bool(self.parent_session) or is_written_later


class Prompt(NamedTuple):
    """One prompt of a session. `request` holds the start of its text, but only if a title may need it."""

    entry_id: str
    time: float | None
    request: str
    origin: str = ""
    """This is `Message.origin`."""


class SessionOverview(NamedTuple):
    """An overview holds the facts that can be on any line of a log. `opener` is the result of `opener_of`."""

    name: str = ""
    opener: str = ""
    identity: SubagentNote | None = None
    skimmed: Prefix = NO_PREFIX
    """This part of the file need not be read again after an append."""
    other_files: OtherFiles = OtherFiles()
    outside_name: str = ""
    """This is what `Card.outside_name` gave when the log was skimmed."""


class Skim(NamedTuple):
    """A skim is the result of one quick pass over a session's prompts."""

    overview: SessionOverview
    prompts: list[Prompt]
    words: str
    """This is case-folded text to match: the name on line one, then every request with its skill and file names."""
    cursor: tuple[object, ...] = Cursor().stored()


EMPTY_SKIM = Skim(SessionOverview(), [], "\n")


def read_card(path: str, stamp: Stamp) -> Card:
    source = open_log(path)
    head = read_head(source, path)
    if head is None:
        return Card(path, stamp, "")
    provenance = head.format.provenance(source, head)
    return Card(
        path=path,
        stamp=stamp,
        id=head.id,
        agent=head.format.agent,
        cwd=head.cwd,
        created=head.created,
        last_active=head.format.last_active(source) or provenance.written or head.created or stamp[0] / 1e9,
        parent_session=head.parent_session,
        is_subagent=head.is_subagent,
        is_automated=head.is_automated,
        is_approval_review=head.is_approval_review,
        commit=head.commit,
        **provenance._replace(remote=hosted_name(provenance.remote))._asdict(),
    )


def skim_prompts(card: Card, earlier: Skim | None) -> Skim:
    given_name = card.outside_name()
    source = open_log(card.path)
    head = read_head(source, card.path)
    if head is None:
        return EMPTY_SKIM
    fresh = EMPTY_SKIM._replace(overview=SessionOverview(head.title))
    if (
        earlier is None
        or earlier.overview.outside_name != given_name
        or not earlier.overview.skimmed.is_continued_by(source)
    ):
        earlier = fresh
    if head.format.is_assembled:
        reader = head.format.reader(source, head, Cursor.from_stored(earlier.cursor))
        earlier = earlier if reader.start.entry_count else fresh
        entries = list(reader.entries())
        read_again = {entry.id for entry in entries}  # New lines can change the last entries.
        prompts = [prompt for prompt in earlier.prompts if prompt.entry_id not in read_again]
        messages = skim_entries(source, head, Topic.PROMPTS, entries)
        cursor = reader.cursor
    else:
        prompts = earlier.prompts.copy()
        messages = head.format.skim(source, head, Topic.PROMPTS, earlier.overview.skimmed.size)
        cursor = Cursor(source.size if source.read(source.size - 1, 1) == b"\n" else 0)
    name, identity = earlier.overview.name, earlier.overview.identity
    texts = [earlier.words.partition("\n")[2]]
    has_a_title = is_substantive(opener_of(prompts))
    for entry_id, message in messages:
        if request := message.part(Request):
            may_be_a_title = card.may_have_a_parent or not has_a_title  # A fork takes its title from a later prompt.
            prompts.append(prompt_of(entry_id, message, request.text if may_be_a_title else ""))
            has_a_title = has_a_title or is_substantive(opener_of([prompts[0], prompts[-1]]))
            texts += map(fold, (request.text, *[attachment.name for attachment in request.attachments]))
        elif message.kind is Kind.SESSION_INFO:
            name = message.setting.strip()
            identity = identity or (subagent_named(name) if head.is_subagent else None)
        elif identity_part := message.part(Identity):
            identity = identity_part.note
    overview = SessionOverview(
        name, opener_of(prompts), identity, other_files=cursor.other_files, outside_name=given_name
    )
    skim = Skim(overview, prompts, name_line(name) + "\n".join(texts))
    if not cursor.is_longer_than(_RESUME_FROM_BYTES):
        return skim
    return skim._replace(overview=overview._replace(skimmed=Prefix.of(source, cursor.offset)), cursor=cursor.stored())


def name_line(name: str) -> str:
    """Return the first line of `Skim.words` for a session with this name."""
    return " ".join(fold(strip_escapes(name)).split()) + "\n"


def prompt_of(entry_id: str, message: Message, request: str) -> Prompt:
    return Prompt(entry_id, message.time, request[:_REQUEST_CHARS], message.origin)


def opener_of(prompts: Iterable[Prompt]) -> str:
    """Return the start of the first request that is not small talk or a bare command, or else of the first request."""
    first = ""
    for prompt in prompts:
        picks_an_option = _BARE_COMMAND.fullmatch(first) and _OPTION.fullmatch(prompt.request.strip())
        if is_substantive(prompt.request) and not picks_an_option:
            plan = _PLAN.match(prompt.request)
            return " ".join((_plan_title(prompt.request[plan.end() :]) if plan else prompt.request).split())
        first = first or prompt.request
    return " ".join(first.split())


def _plan_title(plan: str) -> str:
    """Return the plan's heading. If that is only a word such as "Context", go on with the text below it."""
    heading, _, rest = plan.lstrip("# ").partition("\n")
    return heading if len(heading.split()) > 1 else f"{heading.rstrip(': ')}: {rest.strip().lstrip('# ')}".rstrip(": ")


def is_substantive(request: str) -> bool:
    return request.startswith(SKILL_COMMAND) or not (_BARE_COMMAND.fullmatch(request) or is_small_talk(request))


def is_small_talk(request: str) -> bool:
    return _SMALL_TALK.issuperset(re.findall(r"\w+", request[:_REQUEST_CHARS].lower()))


def only_agrees(request: str) -> bool:
    """Check for words such as "yes, do both" or "2", which mean nothing without what came before."""
    return is_small_talk(_AGREEING.sub("", request[:_REQUEST_CHARS]))
