"""Opens a session file as JSON Lines, whether it is plain, compressed or inside an HTML export."""

from pi_lsp.base.cancellation import stop_if_cancelled
from pi_lsp.base.source import Source, open_source
from pi_lsp.formats import read_head
from pi_lsp.formats.leading import ends_mid_record
from pi_lsp.session.log_names import is_html_name


def open_log(path: str) -> Source:
    """Open a log. An archive that holds no session is unpacked only far enough to show that."""
    stop_if_cancelled()
    if not is_html_name(path):
        return open_source(path, lambda start: ends_mid_record(start) or bool(read_head(start, path)))
    from pi_lsp.formats.pi.html_export import log_in_page

    source = open_source(path)
    return log_in_page(source, path) or source
