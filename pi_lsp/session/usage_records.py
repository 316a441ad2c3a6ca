"""Keeps what is needed of each request to say what it cost, and notes the requests that lost their prompt cache."""

from collections.abc import Sequence
from typing import NamedTuple

from pi_lsp.session.entry import Entry, Kind
from pi_lsp.session.message import Message
from pi_lsp.session.reference import EntryRef
from pi_lsp.session.session import Session
from pi_lsp.session.tree import NO_PARENT, Tree
from pi_lsp.session.turns import turn_name
from pi_lsp.session.usage import SPENDING_KINDS, Usage

ROLLUP_KINDS = (Kind.RESULT, Kind.USAGE)
"""Usage of these kinds belongs to no reply, so it may repeat what a subagent's own file holds."""

MODEL_SWITCH = "model switch"
IDLE = "idle"

_NEW_CONTEXT_KINDS = (Kind.COMPACTION, Kind.BRANCH_SUMMARY)
_CACHE_SECONDS = 300
_HOUR = 3600
# Providers cache in blocks, and drop a turn's reasoning when it ends, so a little is always sent again.
_FEWEST_LOST_TOKENS = 2048
_SMALLEST_LOST_SHARE = 0.2


class CacheLoss(NamedTuple):
    """A request paid anew for `tokens` that the one before it had cached. `reason` is empty if it is not known."""

    tokens: int
    reason: str
    idle_seconds: float
    turn: str
    address: str


class UsageRecord(NamedTuple):
    """The usage of one entry, or the sum of several similar ones."""

    model: str
    time: float | None
    usage: Usage
    loss: CacheLoss | None = None
    context_range: tuple[int, int] | None = None
    """A sum has the smallest and the largest context among its requests."""
    subagent: str = ""
    """This is the id of the subagent that made the request, if the log only repeats it."""
    tools: tuple[str, ...] = ()
    kind: Kind = Kind.ASSISTANT
    entry_id: str = ""
    entry_index: int = 0
    line: int = 0
    offset: int = 0
    length: int = 0
    message: Message | None = None
    """Only a rollup has its message, which says whose usage it repeats."""

    @property
    def is_spending(self) -> bool:
        return self.kind is Kind.ASSISTANT or not self.usage.is_empty


def usage_records_of(entry: Entry, message: Message) -> list[UsageRecord]:
    """A compaction has a record even without usage, because it explains why the next request found nothing cached."""
    if entry.kind not in SPENDING_KINDS or (message.usage is None and entry.kind not in _NEW_CONTEXT_KINDS):
        return []
    tools = [message.result.tool] if entry.kind is Kind.RESULT else [call.name for call in message.calls]
    own = UsageRecord(
        model=message.model,
        time=message.time,
        usage=message.usage or Usage(),
        tools=tuple(filter(None, tools)),
        kind=entry.kind,
        entry_id=entry.id,
        entry_index=entry.index,
        line=entry.line,
        offset=entry.offset,
        length=entry.length,
        message=message if entry.kind in ROLLUP_KINDS else None,
    )
    repeated = [
        own._replace(model=model, time=time, usage=usage, subagent=subagent, tools=(tool,))
        for subagent, tool, model, time, usage in message.subagent_requests
    ]
    return [own, *repeated]


def usage_records_in(session: Session) -> list[UsageRecord]:
    entries = (entry for entry in session.entries if entry.kind in SPENDING_KINDS)
    records = [record for entry in entries for record in usage_records_of(entry, session.message(entry))]
    return with_cache_losses(records, session.tree)


def with_cache_losses(records: Sequence[UsageRecord], tree: Tree) -> list[UsageRecord]:
    """Compare each reply with the one before it on its own branch."""
    by_index = {record.entry_index: record for record in records if not record.subagent}
    last_reply: dict[int, UsageRecord | None] = {NO_PARENT: None}
    caching_models = {record.model for record in records if record.usage.cache_read or record.usage.cache_write}
    losses = {}
    for index in tree.order:
        previous = last_reply[tree.parents[index]]
        record = by_index.get(index)
        if record and record.kind is Kind.ASSISTANT and record.usage.context:
            if previous and previous.model in caching_models:
                losses[index] = _loss(previous, record, tree)
            previous = record
        elif record and record.kind in _NEW_CONTEXT_KINDS:
            previous = None
        last_reply[index] = previous
    return [_with_loss(record, losses.get(record.entry_index)) for record in records]


def _with_loss(record: UsageRecord, loss: CacheLoss | None) -> UsageRecord:
    return record if record.subagent or record.loss == loss else record._replace(loss=loss)


def _loss(previous: UsageRecord, record: UsageRecord, tree: Tree) -> CacheLoss | None:
    cached = min(previous.usage.context, record.usage.context)
    lost = cached - record.usage.cache_read
    if lost < _FEWEST_LOST_TOKENS or lost < cached * _SMALLEST_LOST_SHARE:
        return None
    idle_seconds = max(0.0, record.time - previous.time) if record.time and previous.time else 0.0
    lifetime = _HOUR if previous.usage.hour_write or record.usage.hour_write else _CACHE_SECONDS
    reason = ""
    if record.model != previous.model:
        reason = MODEL_SWITCH
    elif idle_seconds > lifetime:
        reason = IDLE
    turn = turn_name(tree.turn_numbers[record.entry_index], bool(tree.active[record.entry_index]))
    address = EntryRef.to("", record.entry_id, record.line, tree.repeated_ids).address
    return CacheLoss(lost, reason, idle_seconds, turn, address)
