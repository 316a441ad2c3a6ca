"""What the protocol promises any client, also one that declares nothing or asks wrongly."""

import json
import subprocess
import sys

import pytest
from pygls.exceptions import JsonRpcException

from tests.support.build import Build
from tests.support.editor import editor
from tests.support.system import needs_posix
from tests.support.wire import Wire

HOVER = "textDocument/hover"
ON_A_RESULT = {"position": {"line": 7, "character": 0}}
NOWHERE = {"textDocument": {"uri": "file:///nowhere.jsonl"}, **ON_A_RESULT}


@pytest.fixture
def wire():
    with Wire() as started:
        yield started


def on_line(line, character=0):
    position = {"line": line, "character": character}
    return {"range": {"start": position, "end": position}, "context": {"diagnostics": []}}


def command(name, **arguments):
    return "workspace/executeCommand", {"command": f"pi-lsp.{name}", "arguments": [arguments]}


def test_requests_out_of_their_time_are_refused(wire, example):
    too_early = wire.open(example)
    assert wire.ask(HOVER, NOWHERE)["error"]["code"] == -32002
    assert wire.ask("shutdown")["error"]["code"] == -32002
    wire.initialize()
    assert wire.ask(HOVER, too_early | ON_A_RESULT)["result"] is None
    assert wire.ask("initialize", {"processId": None, "capabilities": {}})["error"]["code"] == -32600
    assert wire.ask("shutdown")["result"] is None
    assert wire.ask(HOVER, NOWHERE)["error"]["code"] == -32600
    wire.tell("exit")
    assert wire.status() == 0


def test_every_malformed_request_gets_an_error_and_the_server_goes_on(wire, example):
    assert wire.ask("initialize", {"capabilities": 7})["error"]["code"] == -32602
    wire.initialize()
    for params in (None, [], {}, {"textDocument": {}}, NOWHERE | {"position": {"line": -1, "character": "x"}}):
        assert wire.ask(HOVER, params)["error"]["code"] == -32602
    assert "position" in wire.ask(HOVER, {"textDocument": {"uri": "file:///a"}})["error"]["message"]
    for params in (None, {"uri": 7}, {"uri": "file:///a", "line": -1}):
        assert wire.ask("pi-lsp/place", params)["error"]["code"] == -32602
    assert wire.ask(*command("nothing"))["error"]["code"] == -32602
    assert wire.ask("workspace/executeCommand", {"command": "pi-lsp.view"})["error"]["code"] == -32602
    assert wire.ask("no/method", {})["error"]["code"] == -32601
    assert wire.ask(7)["error"]["code"] == -32600
    for body, code in ((b"{torn", -32700), (b'"\xff"', -32700), (b"[]", -32600)):
        wire.write(body)
        response = wire.response()
        assert (response["id"], response["error"]["code"]) == (None, code)
    wire.tell("textDocument/didOpen", {"textDocument": 7})
    assert wire.ask(HOVER, wire.open(example) | ON_A_RESULT)["result"]


@pytest.mark.parametrize("is_initialized", [False, True])
def test_an_exit_without_shutdown_has_status_1(wire, is_initialized):
    if is_initialized:
        wire.initialize()
    wire.tell("exit")
    assert wire.status() == 1


def test_it_ends_with_the_clients_process_and_removes_its_views(wire, example, tmp_path):
    with subprocess.Popen([sys.executable, "-c", "input()"], stdin=subprocess.PIPE) as client:
        wire.initialize(processId=client.pid)
        wire.ask(*command("view", uri=example.as_uri(), view="dialogue"))
        assert list(tmp_path.glob("cache/views/*/*"))
        client.kill()
    assert wire.status() == 1
    assert not list(tmp_path.glob("cache/views/*"))


def test_a_terminated_server_removes_its_views(wire, example, tmp_path):
    needs_posix("SIGTERM")
    wire.initialize()
    assert wire.ask(*command("view", uri=example.as_uri(), view="dialogue"))["result"]
    wire.process.terminate()
    wire.status()
    assert not list(tmp_path.glob("cache/views/*"))


def test_a_client_that_declares_nothing_gets_the_plainest_forms(wire, example):
    assert wire.initialize()["codeActionProvider"] is True
    document = wire.open(example)
    symbols = wire.ask("textDocument/documentSymbol", document)["result"]
    assert {tuple(sorted(symbol.keys() - {"containerName"})) for symbol in symbols} == {("kind", "location", "name")}
    assert symbols[1]["containerName"] == symbols[0]["name"]
    assert max(symbol["kind"] for symbol in symbols) <= 18
    hover = wire.ask(HOVER, document | ON_A_RESULT)["result"]["contents"]
    assert hover["kind"] == "plaintext"
    assert "33.72 == 33.73" in hover["value"]
    assert "```" not in hover["value"]
    actions = wire.ask("textDocument/codeAction", document | on_line(7))["result"]
    assert {action["command"] for action in actions} >= {"pi-lsp.fork", "pi-lsp.view"}


def test_a_reference_is_replaced_by_a_command_where_actions_cannot_edit(wire, sessions, tmp_path):
    build = Build().chat("the tulip question")
    build.save_in(sessions)
    wire.initialize({"workspace": {"applyEdit": True}})
    prompt = wire.open(tmp_path / "a.md", "markdown", f"#{build.id}")
    expand, _ = wire.ask("textDocument/codeAction", prompt | on_line(0, 3))["result"]
    wire.ask("workspace/executeCommand", {"command": expand["command"], "arguments": expand["arguments"]})
    (asked,) = (one for one in wire.from_server if one["method"] == "workspace/applyEdit")
    ((edit,),) = asked["params"]["edit"]["changes"].values()
    assert "the tulip question" in edit["newText"]


@pytest.mark.parametrize("is_dynamic", [False, True])
def test_it_registers_dynamically_only_where_that_is_offered(wire, example, is_dynamic):
    offer = wire.initialize({"workspace": {"textDocumentContent": {"dynamicRegistration": is_dynamic}}})
    view = wire.ask(*command("view", uri=example.as_uri(), view="dialogue"))["result"]
    assert "The cart total" in wire.ask("workspace/textDocumentContent", view)["result"]["text"]
    assert any(one["method"] == "client/registerCapability" for one in wire.from_server) == is_dynamic
    assert offer["workspace"].get("textDocumentContent") == (None if is_dynamic else {"schemes": ["pi-lsp"]})


def test_each_folder_of_a_workspace_has_its_own_session_folder(wire, tmp_path):
    folders = []
    for seed, name in enumerate(("first", "second", "added")):
        (tmp_path / name / ".pi").mkdir(parents=True)
        (tmp_path / name / ".pi" / "settings.json").write_text(json.dumps({"sessionDir": f"../{name}-logs"}))
        Build(seed).chat(f"about {name}").save_in(tmp_path / f"{name}-logs")
        folders.append({"uri": (tmp_path / name).as_uri(), "name": name})

    def listed():
        return {item["label"] for item in wire.ask("pi-lsp/sessions", {})["result"]["items"]}

    wire.initialize(workspaceFolders=folders[:2])
    assert listed() == {"about first", "about second"}
    wire.tell("workspace/didChangeWorkspaceFolders", {"event": {"added": folders[2:], "removed": folders[:1]}})
    assert listed() == {"about second", "about added"}


async def test_a_number_out_of_range_is_refused(example):
    async with editor() as code:
        for budget in (-5, 0, 1 << 40, True):
            with pytest.raises(JsonRpcException, match="`budget` must be a whole number from 1"):
                await code.command("view", uri=example.as_uri(), view="brief", budget=budget)
