"""Opens a session's file as JSON Lines, whatever it is wrapped in."""

from pi_lsp.core.cancellation import stop_if_cancelled
from pi_lsp.core.log_names import is_page_name
from pi_lsp.core.source import Source, open_source


def open_log(path: str) -> Source:
    stop_if_cancelled()
    source = open_source(path)
    if not is_page_name(path):
        return source
    from pi_lsp.formats.pi.html_export import log_in_page

    return log_in_page(source, path) or source
