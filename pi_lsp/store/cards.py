"""What is known of a session file without building the session: a card from its two ends, and more from a skim."""

import re
from collections.abc import Iterable
from typing import NamedTuple

from pi_lsp.base.case_folding import fold
from pi_lsp.base.escapes import visible
from pi_lsp.base.patterns import lazy_regex
from pi_lsp.base.prefix import NO_PREFIX, Prefix
from pi_lsp.formats import read_head
from pi_lsp.formats.opening import open_log
from pi_lsp.formats.prompts import SKILL_COMMAND
from pi_lsp.session.delegation import Identity, SubagentNote
from pi_lsp.session.entry import Kind
from pi_lsp.session.format import Topic
from pi_lsp.session.message import Request
from pi_lsp.store.walk import Stamp

_KEPT_CHARS = 400
_RESUME_FROM_BYTES = 8 << 20  # a smaller file is skimmed again in milliseconds, and most never grow
_BARE_COMMAND = lazy_regex(r"/[\w:-]+|/(?:mode|model|thinking|theme|login|name|resume|tree)\s+\S+")
_SMALL_TALK = frozenset(
    """hi hii hey hello hallo yo sup howdy there again pi good morning afternoon evening how are you u test testing
    ping ok okay k yes no y n thanks thank thx please continue go on ahead proceed resume hola bonjour salut ciao oi
    olá привет 你好 您好 在吗 嗨 继续 测试 こんにちは 続けて 안녕 안녕하세요 하이 ㅎㅇ 고고 계속""".split()  # noqa: SIM905
)


class Card(NamedTuple):
    path: str
    stamp: Stamp
    id: str
    """Empty if the file is no session."""
    agent: str = ""
    cwd: str = ""
    created: float | None = None
    last_active: float = 0
    """The time of its last prompt or reply. The file's own time changes with every sync and restore."""
    parent_session: str = ""
    first_entry: str = ""
    is_subagent: bool = False

    @property
    def size(self) -> int:
        return self.stamp[1]


class Prompt(NamedTuple):
    entry_id: str
    time: float | None
    request: str
    """Its start, if a title may need it."""


class SessionOverview(NamedTuple):
    """What can stand on any line of a session."""

    name: str = ""
    opener: str = ""
    """The start of the first request that says something."""
    identity: SubagentNote | None = None
    skimmed: Prefix = NO_PREFIX
    """These bytes need no second reading after an append."""


class Skim(NamedTuple):
    about: SessionOverview
    prompts: list[Prompt]
    words: str
    """Folded for matching: the name on the first line, then every request with the names of its skills and files."""


NOTHING_SKIMMED = Skim(SessionOverview(), [], "\n")


def read_card(path: str, stamp: Stamp) -> Card:
    source = open_log(path)
    head = read_head(source, path)
    if head is None:
        return Card(path, stamp, "")
    last_active = head.format.last_active(source) or head.created or stamp[0] / 1e9
    links = head.parent_session, head.first_entry, head.is_subagent
    return Card(path, stamp, head.id, head.format.agent, head.cwd, head.created, last_active, *links)


def skim_prompts(path: str, earlier: Skim | None) -> Skim:
    source = open_log(path)
    head = read_head(source, path)
    if head is None:
        return NOTHING_SKIMMED
    if earlier is None or not earlier.about.skimmed.is_continued_by(source):
        earlier = NOTHING_SKIMMED._replace(about=SessionOverview(head.title))
    name, opener, identity, skimmed = earlier.about
    prompts, asked = earlier.prompts.copy(), [earlier.words.partition("\n")[2]]
    has_a_title = says_something(opener)
    for entry_id, message in head.format.skim(source, head, Topic.PROMPTS, skimmed.size):
        if request := message.part(Request):
            may_be_a_title = head.parent_session or not has_a_title  # a fork is named by a later prompt
            prompts.append(prompt_of(entry_id, message.time, request.text if may_be_a_title else ""))
            has_a_title = has_a_title or says_something(prompts[-1].request)
            asked += map(fold, (request.text, *[one.name for one in request.attachments]))
        elif message.kind is Kind.SESSION_INFO:
            name = message.setting.strip()
        elif own := message.part(Identity):
            identity = own.note
    about = SessionOverview(name, opener_of(prompts), identity)
    if source.size > _RESUME_FROM_BYTES and head.can_go_on_from_the_end(source):
        about = about._replace(skimmed=Prefix.of(source, source.size))
    return Skim(about, prompts, name_line(name) + "\n".join(asked))


def name_line(name: str) -> str:
    """How the words of a session with that name start."""
    return " ".join(fold(visible(name)).split()) + "\n"


def prompt_of(entry_id: str, time: float | None, request: str) -> Prompt:
    return Prompt(entry_id, time, request[:_KEPT_CHARS])


def opener_of(prompts: Iterable[Prompt]) -> str:
    """The first request that says something; failing that, the first."""
    first = ""
    for prompt in prompts:
        if says_something(prompt.request):
            return _start_of(prompt.request)
        first = first or prompt.request
    return _start_of(first)


def says_something(request: str) -> bool:
    if request.startswith(SKILL_COMMAND):
        return True
    words = re.findall(r"\w+", request[:_KEPT_CHARS].lower())
    return not _BARE_COMMAND.fullmatch(request) and not _SMALL_TALK.issuperset(words)


def _start_of(text: str) -> str:
    return " ".join(text[: _KEPT_CHARS * 4].split())[:_KEPT_CHARS]
