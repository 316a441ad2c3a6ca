"""The `stats` operation reports tokens, cost and tool times, for one session or for many."""

from typing import TYPE_CHECKING

from pi_lsp.features.cost.params import StatsParams
from pi_lsp.features.cost.store_stats import StoreStats, store_stats
from pi_lsp.operation.caller import Caller
from pi_lsp.operation.operation import Operation

if TYPE_CHECKING:
    from pi_lsp.features.cost.session_stats import SessionStats


def run(caller: Caller, params: StatsParams) -> "SessionStats | StoreStats":
    if not params.session:
        return store_stats(caller, params)
    from pi_lsp.features.cost.session_stats import session_stats  # Totals do not need its slow imports.

    return session_stats(caller, params)


OPERATION = Operation(StatsParams, run)
