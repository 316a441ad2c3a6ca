"""The `result` operation shows what subagents answered."""

from collections.abc import Iterator
from typing import Annotated, NamedTuple

from pi_lsp.base.values import Json
from pi_lsp.document import choices, words
from pi_lsp.document.blocks import Block, Box, Document, Faint, Link, Mono, Prose, Role, Section, buttons, line
from pi_lsp.errors import PiLspError, UsageError
from pi_lsp.family.subagents import SubagentOutcome
from pi_lsp.family.tree import Family, Member
from pi_lsp.features.relatives.view import has_answered, status_spans
from pi_lsp.operation.caller import Caller
from pi_lsp.operation.operation import Operation, Option
from pi_lsp.session import EntryRef
from pi_lsp.session.answers import whole_answer
from pi_lsp.session.delegation import NO_END
from pi_lsp.store.references import MAX_BATCH, split_names

_SESSIONS_HELP = f"up to {MAX_BATCH} session ids or sa-… ids, separated by commas"


class ResultParams(NamedTuple):
    """The parameters of `result`."""

    session: Annotated[str, Option(_SESSIONS_HELP, "ID,…", "session", example="e6c96")]
    limit: Annotated[int | None, Option("characters of each answer", cli="--limit N", tool="limit")] = 8000


class SubagentAnswer(NamedTuple):
    """The answer of the subagent named by `asked`. `length` is the length of the text before it was cut."""

    asked: str
    member: Member
    outcome: SubagentOutcome
    text: str
    length: int


class NoAnswer(NamedTuple):
    """This stands in for an answer when a name in a batch could not be looked up."""

    asked: str
    error: str


class SubagentAnswers(NamedTuple):
    """The result of `result` has one item for each name that was given."""

    answers: list[SubagentAnswer | NoAnswer]

    @property
    def none_found(self) -> bool:
        return all(isinstance(answer, NoAnswer) for answer in self.answers)

    def document(self) -> Document:
        if len(self.answers) == 1:
            return Document(list(_blocks(self.answers[0])), f"Result of {self.answers[0].asked}", subject="Result")
        blocks: list[Block] = []
        for number, answer in enumerate(self.answers, 1):
            if blocks:
                blocks.append(Prose("---"))
            blocks.append(Section(f"[{number}/{len(self.answers)}] {answer.asked}", list(_blocks(answer))))
        return Document(blocks)

    def data(self) -> Json:
        return {"results": list(map(_answer_data, self.answers))}


def run(caller: Caller, params: ResultParams) -> SubagentAnswers:
    """Look up each name. In a batch, a bad name is reported in its place and the others are still answered."""
    listing = caller.store.listing()
    names = split_names(listing, params.session)
    if not names or len(names) > MAX_BATCH:
        raise UsageError(f"{len(names)} ids were given.", f"Give 1 to {MAX_BATCH}, separated by commas.")
    family = Family(caller.store, listing)
    answers: list[SubagentAnswer | NoAnswer] = []
    for name in names:
        try:
            member = family.named(name)
            outcome = _outcome(family, member)
            text = family.answer(member, whole_answer)
            answers.append(SubagentAnswer(name, member, outcome, text[: params.limit], len(text)))
        except PiLspError as error:
            if len(names) == 1:
                raise
            answers.append(NoAnswer(name, str(error)))
    return SubagentAnswers(answers)


def _outcome(family: Family, member: Member) -> SubagentOutcome:
    if member.subagent:
        return family.outcome(member.subagent)
    last = family.subagents.last_reply(member.card) if member.card else SubagentOutcome("")
    return SubagentOutcome(f"no subagent; its last reply {last.status}" if last.status else NO_END, last.error)


def _blocks(answer: SubagentAnswer | NoAnswer) -> Iterator[Block]:
    if isinstance(answer, NoAnswer):
        yield Prose(answer.error)
        return
    card = answer.member.card
    status, error = answer.outcome
    session = Link(card.id, EntryRef(card.path), "Read its session") if card else Mono(answer.member.id)
    yield line(*status_spans(status, words.cut(error, 1000)), " · ", session)
    if card and not answer.member.subagent:
        yield buttons(choices.view("Show its subagents", "family", "Each subagent, with its answer"))
    if card is None:
        yield line("The session file is gone; this is what its launcher recorded.")
    if not answer.text:
        yield line("No text was recorded.")
        return
    text = Prose(answer.text + ("…" if len(answer.text) < answer.length else ""))
    if has_answered(status):
        yield text
    else:
        yield Box(Role.NOTICE, [line(Faint("Its last remarks, which are not a final answer:")), text])
    if len(answer.text) < answer.length:
        rest = f"Cut at {len(answer.text)} of {answer.length} characters. Raise the limit for the rest"
        yield line(f"{rest}, or read ", Mono(card.path)) if card else line(f"{rest}.")


def _answer_data(answer: SubagentAnswer | NoAnswer) -> Json:
    if isinstance(answer, NoAnswer):
        return {"asked": answer.asked, "session": None, "error": answer.error}
    card, subagent = answer.member.card, answer.member.subagent
    return {
        "asked": answer.asked,
        "session": answer.member.id,
        "recordId": (subagent.facts.record_id or None) if subagent else None,
        "path": card.path if card else None,
        "fileGone": card is None,
        "status": answer.outcome.status,
        "error": answer.outcome.error or None,
        "text": answer.text,
        "length": answer.length,
        "truncated": len(answer.text) < answer.length,
    }


OPERATION = Operation(ResultParams, run, failed=lambda answers: answers.none_found)
