"""What is turned off or deleted leaves the cache."""

from pathlib import Path

import pytest

from pi_lsp.features.setup.index import has_stale_text, unindexed_bytes
from pi_lsp.store import Store
from tests.support.build import Build
from tests.support.editor import editor, until
from tests.support.other_agents import ClaudeLog
from tests.support.perform import data

WORD = "zqxwombat"


def holders():
    files = (path for path in Path(Store().cache_dir).rglob("*") if path.is_file())
    return [path.name for path in files if path.suffix != ".lock" and WORD.encode() in path.read_bytes()]


def is_rebuilt():
    return not has_stale_text(Store()) and not unindexed_bytes(Store())


@pytest.fixture
def doomed(sessions, cli):
    Build().chat("a walrus").save_in(sessions)
    path = Build(1).chat("first", f"about the {WORD}").save_in(sessions)
    cli("index")
    assert len(holders()) == 2
    return path


@pytest.fixture
def claude_log(home, sessions, cli):
    Build().chat("a walrus").save_in(sessions)
    log = ClaudeLog()
    log.user(f"about the {WORD}")
    path = log.save_in(home / ".claude")
    cli("agents", "--on", "claude-code")
    cli("index")
    assert len(holders()) == 2
    return path


def test_an_agent_that_is_turned_off_leaves_at_once(claude_log, cli):
    assert "was emptied" in cli("agents", "--off", "claude-code").stderr
    assert holders() == []


def test_an_agent_that_is_turned_off_by_hand_leaves_with_the_next_index(claude_log, cli, tmp_path):
    (tmp_path / "config.toml").write_text("")
    cli("index")
    assert holders() == [] and data("search", pattern="walrus")["hits"]


def test_a_log_that_is_read_while_its_agent_is_off_is_not_kept(claude_log, cli):
    cli("agents", "--off", "claude-code")
    store = Store()
    store.in_editor.add(str(claude_log))
    store.catalog.skim_all(store.listing().files, store.config.agents_off)
    assert len(store.listing().files) == 2 and holders() == []


def test_a_deleted_log_leaves_with_the_next_index(doomed, cli):
    doomed.unlink()
    cli("index")
    assert holders() == [] and data("search", pattern="walrus")["hits"]


def test_text_that_was_taken_out_of_a_log_leaves_too(doomed, cli):
    doomed.write_text(doomed.read_text().replace(WORD, ""))
    cli("index")
    assert holders() == []


async def test_a_deleted_log_leaves_behind_any_command_that_lists(doomed, cli):
    doomed.unlink()
    cli("find")
    await until(is_rebuilt)
    assert holders() == []


def test_without_automatic_indexing_the_command_says_what_is_left(doomed, cli, tmp_path):
    (tmp_path / "config.toml").write_text("auto_index = false")
    doomed.unlink()
    assert "`pi-lsp index` removes it" in cli("find").stderr
    assert holders() == ["index.sqlite"]


async def test_a_deleted_log_leaves_beside_the_editor(doomed):
    doomed.unlink()
    async with editor():
        await until(is_rebuilt)
    assert holders() == []
