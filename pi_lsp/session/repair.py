"""Plans the repairs that make providers accept a branch again.

Every entry keeps its id and time. So compactions and labels still find their targets, and totals count it once.
"""

from collections import defaultdict
from typing import NamedTuple
from zlib import crc32

from pi_lsp.session.context import Context, build_context, stray_results
from pi_lsp.session.entry import CallStub, Entry, Kind
from pi_lsp.session.flaws import Flaw
from pi_lsp.session.health import orphan_problem, orphan_results
from pi_lsp.session.message import Image, Message, Text
from pi_lsp.session.problems import BAD_CALL_ID, BAD_IMAGE, BAD_NAME, Problem
from pi_lsp.session.rejections import flaws_to_repair, image_note
from pi_lsp.session.session import Session

NO_RESULT_NOTE = "No result was recorded for this call."
UNKNOWN_TOOL = "unknown_tool"


class Repair(NamedTuple):
    """One change, and the line of the source that it applies to."""

    line: int
    what: str


class RepairPlan:
    """The changes to the path to `last`, if given. Calls and images are known by their position in their entry."""

    def __init__(self, session: Session, last: Entry | None = None) -> None:
        self.repairs: list[Repair] = []
        self.images: dict[Entry, set[int]] = defaultdict(set)
        """These images give way to the note."""
        self.image_note = image_note(session, last)
        self.calls: dict[Entry, dict[int, CallStub]] = defaultdict(dict)
        """These calls get this id and name. Removing one could leave a reply empty, or its thinking without an end."""
        self.answers: dict[Entry, CallStub] = {}
        """These results follow their call's new id and name."""
        self.removed: set[Entry] = set()
        self.inserted: dict[Entry, list[Entry | CallStub]] = defaultdict(list)
        """After the key come these late results, and a made-up result for each of these calls."""
        self._session = session
        if last:
            context, path = build_context(session, last), session.path_to(last)
            for flaw in flaws_to_repair(session, last, context):
                self._repair(context, flaw)
            self._pair(context)
            self._remove_unsent_orphans(context, path)
            self._follow_edits(context, path)
            self.repairs.sort(key=lambda repair: repair.line)

    def changes(self, entry: Entry) -> bool:
        return any(entry in changed for changed in (self.images, self.calls, self.answers, self.removed))

    def without_images(self, entry: Entry, message: Message) -> Message:
        parts = list(message.parts)
        places = [place for place, part in enumerate(parts) if isinstance(part, Image)]
        for position in self.images.get(entry, ()):
            parts[places[position]] = Text(self.image_note)
        return message._replace(parts=tuple(parts))

    def _repair(self, context: Context, flaw: Flaw) -> None:
        problem, entry, _, position, _ = flaw
        if problem.code in BAD_IMAGE:
            self.images[entry].add(position)
            self._note(problem, "replaced with a note")
        elif problem.code in BAD_NAME:
            call_id, _ = self._call(context, entry, position)
            self.calls[entry][position] = call_id, UNKNOWN_TOOL
            self._note(problem, "given a valid name")
        elif problem.code in BAD_CALL_ID:
            _, name = self._call(context, entry, position)
            self.calls[entry][position] = f"call_{crc32(ascii(entry.id).encode()):08x}_{position}", name
            self._note(problem, "given an id of its own")

    def _call(self, context: Context, reply: Entry, position: int) -> CallStub:
        return self.calls.get(reply, {}).get(position) or context.calls(reply)[position]

    def _pair(self, context: Context) -> None:
        """Give each call one result, in the batch right after its reply. Equal ids pair in order."""
        strays = dict(stray_results(context))
        open_calls: dict[str, tuple[Entry, list[int]]] = {}
        batch_ends: dict[Entry, Entry] = {}
        results: dict[tuple[Entry, int], Entry] = {}
        for entry in context.entries:
            if calls := context.calls(entry):
                batch_ends[entry] = entry
                open_calls |= {call_id: (entry, []) for call_id, _ in calls}
                for position, (call_id, _) in enumerate(calls):
                    open_calls[call_id][1].append(position)
            elif entry.kind is Kind.RESULT:
                reply, positions = open_calls.get(entry.call_id, (entry, []))
                if not positions:
                    self._remove(entry, strays[entry])
                    continue
                results[reply, positions.pop(0)] = entry
                if entry not in strays:
                    batch_ends[reply] = entry
        for reply, end in batch_ends.items():
            for position, recorded in enumerate(context.calls(reply)):
                call, result = self._call(context, reply, position), results.get((reply, position))
                if result is None:
                    self.inserted[end].append(call)
                    what = f"{call[1][:80]} call without a result: given one that says so"
                    self.repairs.append(Repair(reply.line, what))
                    continue
                if call != recorded:
                    self.answers[result] = call
                if result in strays and not self._session.format.needs_conversion:  # a conversion always sorts them
                    self.inserted[end].append(result)
                    self.repairs.append(
                        Repair(result.line, f"late tool result: moved to its call on line {reply.line}")
                    )

    def _remove_unsent_orphans(self, context: Context, path: list[Entry]) -> None:
        """No provider sees these, but `check` would still list them."""
        sent, orphans = set(context.entries), set(orphan_results(self._session, path))
        for entry in path:
            if entry not in sent and (entry in orphans or self._session.pairing.caller(entry) in self.calls):
                self._remove(entry, orphan_problem(entry))

    def _follow_edits(self, context: Context, path: list[Entry]) -> None:
        """Where a context edit replaces an entry's content, the flaw is in the edit."""
        edits = {self._session.target(entry): entry for entry in path if entry.kind is Kind.CONTEXT_EDIT}
        for target in context.replacements.keys() & edits.keys():
            if target in self.images:
                self.images[edits[target]] = self.images.pop(target)
            if target in self.calls:
                self.calls[edits[target]] = self.calls[target]

    def _remove(self, result: Entry, problem: Problem) -> None:
        self.removed.add(result)
        self._note(problem, "removed")

    def _note(self, problem: Problem, action: str) -> None:
        self.repairs.append(Repair(problem.line, f"{problem.message}: {action}"))
