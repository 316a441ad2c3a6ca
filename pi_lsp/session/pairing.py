"""Pairs tool calls with their results."""

from collections.abc import Sequence

from pi_lsp.session.entry import Entry, Kind
from pi_lsp.session.tree import Tree


class Pairing:
    """An index of calls and results. A result answers the nearest earlier call with its id on its own path.

    Some models give several calls of one reply the same id. Their results come in the order of the calls.
    """

    def __init__(self, entries: Sequence[Entry], tree: Tree, earlier: "Pairing | None" = None) -> None:
        """Reuse `earlier`, if given, which is the same session's pairing from before its active branch grew."""
        self._entries = entries
        self._tree = tree
        self._caller: list[Entry | None] = [None] * len(entries)
        self._results: list[tuple[Entry, ...]] = [()] * len(entries)
        self._positions = [0] * len(entries)
        self._replies: dict[str, list[Entry]] = {}
        known = 0
        if earlier:
            known = len(earlier._entries)
            self._caller[:known] = earlier._caller
            self._results[:known] = earlier._results
            self._positions[:known] = earlier._positions
            self._replies = earlier._replies.copy()
        replies, result_kind, parents = self._replies, Kind.RESULT, tree.parents
        for index in tree.order[known:]:
            entry = entries[index]
            if entry.kind is result_kind:
                candidates = replies.get(entry.call_id, ())
                if len(candidates) > 1 and entry.call_id in dict(entries[parents[index]].calls):
                    candidates = [entries[parents[index]]]  # avoids a walk through every branch that reuses the id
                for reply in reversed(candidates):
                    if reply.index == parents[index] or tree.leads_to(reply.index, index):
                        self._caller[index] = reply
                        if len(reply.calls) > 1:
                            self._positions[index] = self._position_answered(reply, entry)
                        self._results[reply.index] += (entry,)
                        break
            else:
                for call_id, _ in entry.calls:
                    if earlier and call_id in replies:  # the earlier pairing keeps its own list
                        replies[call_id] = replies[call_id].copy()
                    replies.setdefault(call_id, []).append(entry)

    def caller(self, result: Entry) -> Entry | None:
        return self._caller[result.index]

    def position(self, result: Entry) -> int:
        """Return the position, among its caller's calls, of the call that the result answers."""
        return self._positions[result.index]

    def results(self, reply: Entry) -> Sequence[Entry]:
        """Return the results of all the reply's calls, on every branch."""
        return self._results[reply.index]

    def answers(self, reply: Entry, leaf: Entry | None = None) -> list[Entry | None]:
        """Return each call's result on the path to `leaf`: by default the active branch if it has the reply, or any."""
        if leaf is None and self._tree.active[reply.index]:
            leaf = self._entries[-1]
        answers: list[Entry | None] = [None] * len(reply.calls)
        for result in reversed(self._results[reply.index]):
            if leaf is None or self._is_on_path(result, leaf):
                answers[self._positions[result.index]] = result
        return answers

    def _position_answered(self, reply: Entry, result: Entry) -> int:
        """A result that is one too many counts as a repeat of the last."""
        positions = [position for position, (call_id, _) in enumerate(reply.calls) if call_id == result.call_id]
        if len(positions) == 1:
            return positions[0]
        same_id = (other for other in self._results[reply.index] if other.call_id == result.call_id)
        answered = sum(self._tree.leads_to(other.index, result.index) for other in same_id)
        return positions[min(answered, len(positions) - 1)]

    def _is_on_path(self, result: Entry, leaf: Entry) -> bool:
        if leaf is self._entries[-1]:
            return bool(self._tree.active[result.index])
        return self._tree.leads_to(result.index, leaf.index)
