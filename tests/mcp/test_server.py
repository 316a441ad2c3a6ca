"""`pi-lsp mcp` as a real process, with the SDK's own client."""

import asyncio
import json
import os
import subprocess
import sys
from contextlib import asynccontextmanager
from pathlib import Path

import pytest
from mcp import Client, MCPError, StdioServerParameters, stdio_client

from pi_lsp.document.words import UNPRINTABLE
from pi_lsp.features.setup.index import unindexed_bytes
from pi_lsp.store import Store
from tests.masking.made_up import password
from tests.support import system, tools
from tests.support.build import Build
from tests.support.hostile import hostile_session


@pytest.fixture
def log(tmp_path):
    return tmp_path / "stderr"


@pytest.fixture
def connect(tmp_path, log):
    @asynccontextmanager
    async def connected(*flags, command=(tools.PI_LSP,), **options):
        arguments = [*command[1:], "mcp", *map(str, flags)]
        server = StdioServerParameters(command=command[0], args=arguments, env=dict(os.environ), cwd=tmp_path)
        with log.open("w") as errors:
            async with Client(stdio_client(server, errors), read_timeout_seconds=60, **options) as client:
                yield client

    return connected


def altered(statements):
    """The program, after these statements have run."""
    return sys.executable, "-c", f"{statements}\nfrom pi_lsp.cli.main import main\nmain()"


async def read(client, *, fails=False, **call):
    result = await client.call_tool("session_read", call)
    (content,) = result.content
    assert result.is_error == fails, content.text
    return content.text


async def until(condition):
    async with asyncio.timeout(60):
        while not condition():
            await asyncio.sleep(0.05)


@pytest.mark.parametrize("mode", ["auto", "legacy"])
async def test_it_is_the_tool_that_pi_has(connect, cli, family_store, log, mode):
    schema = cli.json("tool", "--schema")
    call = {"action": "detail", "session": "#019eabdf-5200-731f-98dc-b35f94c662cd:T001"}
    async with connect(mode=mode) as client:
        (tool,) = (await client.list_tools()).tools
        answer = await read(client, **call)
    assert (tool.name, tool.description) == ("session_read", schema.pop("description"))
    assert tool.input_schema == schema
    assert "T001" in answer and answer.strip() == cli("tool", json.dumps(call)).stdout.strip()
    assert log.read_text() == ""


async def test_mistakes_are_forgiven_or_come_back_with_their_repair(connect, sessions):
    Build().chat("tune the carburettor").save_in(sessions)
    async with connect() as client:
        assert "carburettor" in await read(client, action="find", limit="5", cwd=None)
        assert "Use one of" in await read(client, action="look", fails=True)
        assert 'Repeat the call with "session"' in await read(client, action="outline", fails=True)
        assert "Repeat the call with" in await read(client, action="find", limit=[], fails=True)
        assert "No session matches" in await read(client, action="outline", session="nothing", fails=True)
        assert (await client.call_tool("session_read")).is_error
        with pytest.raises(MCPError, match="The only one is session_read"):
            await client.call_tool("read", {})


async def test_it_reads_the_named_folder_as_it_is_now(connect, sessions, tmp_path):
    Build(1).chat("in the usual folder").save_in(sessions)
    (named := tmp_path / "named").mkdir()
    growing = Build(2).chat("first")
    growing.save(named / "s.jsonl")
    async with connect("--session-dir", named) as client:
        assert "usual" not in await read(client, action="find")
        assert "second" not in await read(client, action="outline", session=growing.id)
        growing.chat("second").save(named / "s.jsonl")
        assert "second" in await read(client, action="outline", session=growing.id)


async def test_hostile_text_stays_text(connect, sessions):
    hostile = hostile_session()
    hostile.save_in(sessions)
    async with connect() as client:
        answers = await asyncio.gather(
            read(client, action="detail", session=hostile.id, turns="T000", includeToolResult=True),
            read(client, action="search", pattern="terminal link"),
            read(client, action="outline", session="terminal link \x1b[2J\0\u2028?", fails=True),
        )
    assert all("terminal link" in answer and not UNPRINTABLE.search(answer) for answer in answers)


async def test_a_bug_costs_one_call_and_prints_nothing_into_the_protocol(connect, log):
    bug = """
from pi_lsp.features.find import find
def broken(*_):
    print("stray", flush=True)
    raise KeyError("\\ud800")
find._matching = broken
"""
    async with connect(command=altered(bug)) as client:
        assert "pi-lsp failed on this call: KeyError" in await read(client, action="find", fails=True)
        assert "default" in await read(client, action="doctor")
    assert "stray" in log.read_text() and "Traceback" in log.read_text()


async def test_a_slow_call_blocks_no_other_and_stops_when_cancelled(connect, sessions, tmp_path):
    Build().chat("a" * 60 + "!").save_in(sessions)
    Path(os.environ["PI_LSP_CONFIG"]).write_text("regex_seconds = 600\n")
    pgrep = tools.program("pgrep")
    noting_its_pid = altered("import os, pathlib; pathlib.Path('pid').write_text(str(os.getpid()))")

    def searching():
        children = [pgrep, "-P", (tmp_path / "pid").read_text()]
        return bool(subprocess.run(children, capture_output=True).stdout)

    async with connect(command=noting_its_pid) as client:
        slow = asyncio.create_task(read(client, action="search", pattern="(a+)+$"))
        await until(searching)
        assert "aaaa" in await read(client, action="find")
        slow.cancel()
        await until(lambda: not searching())
        assert "aaaa" in await read(client, action="find")


async def test_what_was_read_is_remembered_and_indexed(connect, cli, sessions):
    large = Build().chat("tune the carburettor")
    large.tool("bash", {"command": "yes"}, "y\n" * (6 << 20))
    large.save_in(sessions)
    async with connect() as client:
        assert large.id in await read(client, action="find", query="carburettor")
        assert list(Path(os.environ["PI_LSP_CACHE_DIR"]).glob("catalog*"))
        assert "T000" in await read(client, action="recall", query="carburettors")
        if system.ON_WINDOWS:  # there the SDK's client ends all that its server has started
            await until(lambda: unindexed_bytes(Store()) == 0)
    Path(os.environ["PI_LSP_CONFIG"]).write_text("auto_index = false\n")  # or asking would start an indexer itself
    await until(lambda: cli.json("search", "carburettor")["unindexedBytes"] == 0)


def test_it_outlives_malformed_lines_and_ends_with_its_input():
    def request(number, method, **params):
        return json.dumps({"jsonrpc": "2.0", "id": number, "method": method, "params": params})

    def reply_to(*lines):
        print(*lines, sep="\n", file=server.stdin, flush=True)
        return next(reply for reply in map(json.loads, server.stdout) if reply["id"] == json.loads(lines[-1])["id"])

    client = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "test", "version": "1"}}
    lone_surrogate = request(2, "tools/call", name="session_read", arguments={"action": "find", "query": "\ud800"})
    with subprocess.Popen([tools.PI_LSP, "mcp"], stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as server:
        assert reply_to(request(1, "initialize", **client))["result"]["serverInfo"]["name"] == "pi-lsp"
        assert reply_to("{", lone_surrogate, request(3, "tools/list"))["result"]["tools"]
        server.stdin.close()
        assert server.wait(60) == 0


def test_without_the_sdk_it_names_the_extra():
    done = subprocess.run([*altered("import sys; sys.modules['mcp'] = None"), "mcp"], capture_output=True, text=True)
    assert (done.returncode, done.stdout) == (1, "")
    assert done.stderr.endswith('pip install -e ".[mcp]"\n') and "Traceback" not in done.stderr


async def test_an_answer_has_no_credential(connect, sessions):
    build = Build().chat(f"the password for staging is {password()}")
    build.save_in(sessions)
    async with connect() as client:
        shown = await read(client, action="outline", session=build.id)
    assert password() not in shown and "1 credential was masked" in shown
