"""Holds the defaults of views where an editor's differ from the command line's."""

from pi_lsp.base.values import Json
from pi_lsp.features.read.dialogue import PAGE_RECORDS

VIEW_DEFAULTS: dict[str, Json] = {
    "blame": {"limit": 200, "file_is_implied": True},
    "check": {"waits_for_pi": False},
    "context": {"newest_in_full": 500},
    "dialogue": {"tail": PAGE_RECORDS},
    "doctor": {"subagents": True},
    "entry": {"titled": True},
    "extract": {"what": "commands", "room": None},
    "family": {"recursive": True},
    "file": {"nearest": True},
    "outline": {"budget": None},
    "result": {"limit": None},
    "trace": {"tail": PAGE_RECORDS},
}

PAGE_VALUES: dict[str, Json] = {
    "blame": {"for_page": True},
    "brief": {"with_buttons": True},
    "check": {"with_buttons": True},
    "compare": {"in_columns": True},
    "context": {"full": True},
    "recall": {"for_page": True},
    "review": {"with_buttons": True},
}
"""A web page can fold text and show buttons, so it always gets these values."""
