"""What a killed process left is swept by a later one, and nothing else is."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

from pi_lsp.store.leftovers import temp_file_name
from tests.support.build import Build
from tests.support.editor import editor, until
from tests.support.system import needs_posix, reserve_process_id
from tests.support.wire import Wire

KILLED_WHILE_WRITING = """
import os, sys
from pi_lsp.store.files import write_new
print(os.getpid(), flush=True)
sys.stdin.read()
write_new(sys.argv[1], (os._exit(9) for _ in "x"))
"""


@pytest.mark.parametrize("later", ["fork", "index"])
def test_the_draft_of_a_killed_fork_is_swept(sessions, cli, later):
    path = Path(Build(cwd=str(sessions)).chat("one").save_in(sessions))
    command = [sys.executable, "-c", KILLED_WHILE_WRITING, path.with_name("fork.jsonl")]
    killed = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
    reserve_process_id(int(killed.stdout.readline()))
    killed.communicate()
    assert len(list(path.parent.glob(".pi-lsp-*"))) == 1
    kept = {path.with_name(name) for name in (temp_file_name(), ".pi-lsp-notes.tmp")}  # a live writer's, and the user's
    for other in kept:
        other.touch()
    cli(*{"fork": ("fork", path, "T000"), "index": ("index", "--rebuild")}[later])
    assert set(path.parent.glob(".pi-lsp-*")) == kept


@pytest.mark.parametrize("later", ["server", "index"])
async def test_the_views_of_a_killed_server_are_swept(example, tmp_path, cli, later):
    def views():
        return [path.name.split("-")[0] for path in tmp_path.glob("cache/views/*/*")]

    async with editor() as living:
        await living.command("view", uri=example.as_uri(), view="trace")
        with Wire() as killed:
            killed.initialize()
            arguments = [{"uri": example.as_uri(), "view": "dialogue"}]
            killed.ask("workspace/executeCommand", {"command": "pi-lsp.view", "arguments": arguments})
            for folder in tmp_path.glob("cache/views/*"):
                reserve_process_id(int(folder.name.split("-")[0]))
        assert sorted(views()) == ["dialogue", "trace"]
        if later == "index":
            cli("index", "--rebuild")
        else:
            async with editor():
                await until(lambda: "dialogue" not in views())
        assert views() == ["trace"]


async def test_an_existing_cache_folder_keeps_its_permissions_and_what_is_in_it_is_private(example, tmp_path, cli):
    needs_posix("permission bits")
    cache = tmp_path / "cache"
    cache.mkdir()
    cache.chmod(0o775)
    Build().chat("one").save_in(tmp_path / "agent" / "sessions")
    cli("index", preexec_fn=lambda: os.umask(0))
    async with editor() as code:
        await code.command("view", uri=example.as_uri(), view="trace")
        assert {path.stat().st_mode & 0o077 for path in cache.rglob("*")} == {0}
    assert cache.stat().st_mode & 0o777 == 0o775
