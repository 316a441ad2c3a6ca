"""Ranks whole sessions by their best turns, for a list that has no room for excerpts."""

from collections.abc import Sequence

from pi_lsp.search.index import read_index
from pi_lsp.search.recall.answer import RecallRequest, ranked_turns
from pi_lsp.search.recall.query import parse_question
from pi_lsp.store import Card


def sessions_about(cache: str, files: Sequence[Card], text: str, seconds: float) -> list[str]:
    """Return the paths of the sessions in which one turn has all the words, best first."""
    question = parse_question(text).requiring_its_words()
    if question.has_only_stop_words:
        return []
    request = RecallRequest(question, limit=0, ranking_seconds=seconds, is_hurried=True)
    with read_index(cache) as index:
        ranking, _ = ranked_turns(cache, index, files, request)
    return list(dict.fromkeys(turn.path for turn in ranking.turns if len(turn.words) == len(question.words)))
