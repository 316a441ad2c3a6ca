"""Pairs tool calls with their results."""

from collections.abc import Sequence

from pi_lsp.session.entry import Entry, Kind
from pi_lsp.session.tree import Tree


class Pairing:
    """An index of calls and results. A result answers the nearest earlier call with its id on its own path."""

    def __init__(self, entries: Sequence[Entry], tree: Tree, earlier: "Pairing | None" = None) -> None:
        """Reuse `earlier`, if given, which is the same session's pairing from before its active branch grew."""
        self._entries = entries
        self._tree = tree
        self._caller: list[Entry | None] = [None] * len(entries)
        self._results: list[tuple[Entry, ...]] = [()] * len(entries)
        self._replies: dict[str, list[Entry]] = {}
        known = 0
        if earlier:
            known = len(earlier._entries)
            self._caller[:known] = earlier._caller
            self._results[:known] = earlier._results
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
                        self._results[reply.index] += (entry,)
                        break
            else:
                for call_id, _ in entry.calls:
                    if earlier and call_id in replies:  # the earlier pairing keeps its own list
                        replies[call_id] = replies[call_id].copy()
                    replies.setdefault(call_id, []).append(entry)

    def caller(self, result: Entry) -> Entry | None:
        return self._caller[result.index]

    def results(self, reply: Entry) -> Sequence[Entry]:
        """Return the results of all the reply's calls, on every branch."""
        return self._results[reply.index]

    def result(self, reply: Entry, call_id: str, leaf: Entry | None = None) -> Entry | None:
        """Find a call's result on the path to `leaf`: by default the active branch if the reply is on it, else any."""
        if leaf is None and self._tree.active[reply.index]:
            leaf = self._entries[-1]
        for result in self._results[reply.index]:
            if result.call_id == call_id and (leaf is None or self._is_on_path(result, leaf)):
                return result
        return None

    def _is_on_path(self, result: Entry, leaf: Entry) -> bool:
        if leaf is self._entries[-1]:
            return bool(self._tree.active[result.index])
        return self._tree.leads_to(result.index, leaf.index)
