"""A SQLite that cannot hold the index."""

import pytest

from pi_lsp.errors import PiLspError
from pi_lsp.search import index_db
from tests.support.other_agents import ClaudeLog
from tests.support.perform import data


@pytest.mark.parametrize(("operation", "values"), [("index", {}), ("recall", {"query": "cart"})])
def test_without_fts5_the_needed_version_is_named_and_search_still_works(tmp_path, monkeypatch, operation, values):
    monkeypatch.setenv("CLAUDE_CONFIG_DIR", str(tmp_path))
    data("agents", on="claude-code")
    ClaudeLog().turn("why is the cart short?", "Rounding.").save_in(tmp_path)
    monkeypatch.setattr(index_db, "TURNS_SCHEMA", index_db.TURNS_SCHEMA.replace("fts5", "absent"))
    index_db.require_full_text_search.cache_clear()
    with pytest.raises(PiLspError, match=r"need SQLite 3\.26 or later, with FTS5"):
        data(operation, **values)
    assert len(data("search", pattern="cart")["hits"]) == 1
