"""Every view, and all that the server shows in a raw file. After `--snapshot-update`, read the diff."""

import base64
import json
import re

import pytest
from lsprotocol import types
from pygls.exceptions import JsonRpcException

from tests.support import tools
from tests.support.build import records
from tests.support.editor import editor
from tests.support.snapshots import TextSnapshot, copy_samples, steady

SAMPLES = tools.ROOT / "tests" / "samples"
EVERYWHERE = types.Range(types.Position(0, 0), types.Position(999, 0))


@pytest.fixture
def pin(snapshot, tmp_path):
    (tmp_path / "config.toml").write_text("auto_index = false")

    def check(lines):
        text = re.sub(r"(?<=\.md\?)[\w-]+", lambda match: _spelled_out(match[0]), "\n".join([*lines, ""]))
        assert steady(text, tmp_path) == snapshot(extension_class=TextSnapshot)

    return check


def _spelled_out(query):
    return json.dumps(json.loads(base64.urlsafe_b64decode(query + "==")), sort_keys=True)


def _arguments(command):
    return json.dumps({key: value for key, value in sorted(command.arguments[0].items()) if key != "uri"})


def _place(uri):
    return uri if uri.startswith("pi-lsp:") else uri.rpartition("/")[2][-24:]


async def view(code, **arguments):
    lines = [f"=== {json.dumps(arguments)}"]
    try:
        uri = (await code.command("view", **arguments))["uri"]
    except JsonRpcException as refusal:
        return [*lines, f"refused: {refusal.message}", ""]
    lines.append(f"{uri.partition('?')[0]} at line {code.client.shown_documents[-1].selection.start.line}")
    lines.append(await code.content(uri))
    links = [f"{link.range.start.line}→{_place(link.target)}" for link in await code.ask("documentLink", uri)]
    lenses = [f"{lens.range.start.line}:{lens.command.title}" for lens in await code.ask("codeLens", uri)]
    sections = [f"{one.name} ({len(one.children)})" for one in await code.ask("documentSymbol", uri)]
    return [*lines, f"links: {' '.join(links)}", f"lenses: {lenses}", f"outline: {sections}", ""]


async def raw_file(code, path):
    uri, lines = code.open(path), []
    pending = [(0, symbol) for symbol in reversed(await code.ask("documentSymbol", uri))]
    while pending:
        depth, symbol = pending.pop()
        where = f"{symbol.range.start.line}-{symbol.range.end.line}"
        lines.append(f"{'  ' * depth}{symbol.name} | {symbol.detail} | {symbol.kind.name} {where}")
        pending += [(depth + 1, child) for child in reversed(symbol.children or ())]
    for lens in await code.ask("codeLens", uri):
        lines.append(f"lens {lens.range.start.line}: {lens.command.title} {_arguments(lens.command)}")
    lines += [f"link {link.range.start.line}: {_place(link.target)}" for link in await code.ask("documentLink", uri)]
    for hint in await code.ask("inlayHint", uri, range=EVERYWHERE):
        number = hint.position.line
        lines += ["", f"=== {number}: {hint.label}", await code.hover(uri, number)]
        places = await code.at("definition", uri, number)
        lines.append(f"definition: {[f'{_place(place.uri)}:{place.range.start.line}' for place in places]}")
        actions = (await code.actions(uri, number)).values()
        lines.append("actions: " + "; ".join(f"{action.title} {_arguments(action.command)}" for action in actions))
    return lines


async def test_every_view_of_the_example(sessions, pin):
    uri = (copy_samples(tools.EXAMPLE, sessions) / tools.EXAMPLE.name).as_uri()
    ids = [record["id"] for record in records(tools.EXAMPLE)]
    names = ("dialogue", "trace", "context", "outline", "check", "changes", "compare", "stats", "extract", "entry")
    requests = [
        *({"view": name} for name in names),
        *({"view": name, "entry": ids[11]} for name in ("dialogue", "trace", "entry", "changes")),
        {"view": "dialogue", "entry": ids[22], "tail": 9},
        {"view": "trace", "since": ids[4], "before": ids[8], "reveal": ids[6]},
        {"view": "trace", "all": True, "tail": 2},
        {"view": "outline", "all": True},
        {"view": "stats", "turns": "T002"},
        {"view": "extract", "what": "tool-results", "tool": "bash", "turns": "T001"},
        *({"view": "compare", "side": side} for side in ("left", "right")),
        *({"view": "nope"}, {"view": "trace", "tail": "2"}, {"view": "extract", "what": "all"}),
    ]
    requests = [request | {"uri": uri} for request in requests]
    source = {"view": "blame", "uri": "file:///home/dev/shop/cart.py"}
    requests += [{"view": "stats"}, {"view": "doctor"}, {"view": "trace"}, source]
    requests.append(source | {"line": 3, "text": "return round(subtotal * (1 - discount), 2)"})
    async with editor(virtual=True) as code:
        pin([line for request in requests for line in await view(code, **request)])


async def test_the_views_of_a_family(tmp_path, pin):
    agent = copy_samples(SAMPLES / "family", tmp_path / "agent")
    requests = [("family", "94c662cd"), ("workflow", "7b32fabb"), ("result", "e0cb1e6b"), ("compare", "4792c102")]
    requests.append(("dialogue", "b602ef1b"))
    async with editor(virtual=True) as code:
        lines = []
        for name, ending in requests:
            lines += await view(code, view=name, uri=next(agent.rglob(f"*{ending}.jsonl")).as_uri())
        pin(lines)


@pytest.mark.parametrize(
    "name", ["cart-rounding", "duplicate-id", "unknown-and-null", "skill-prompt", "multi-file-edit", "94c662cd"]
)
async def test_a_raw_file(name, tmp_path, pin):
    agent = copy_samples(SAMPLES / "family", tmp_path / "agent")
    for source in (tools.EXAMPLE, tools.DAMAGED, SAMPLES / "wild"):
        copy_samples(source, tmp_path / "elsewhere")
    (path,) = [*agent.rglob(f"*{name}.jsonl"), *tmp_path.glob(f"elsewhere/{name}.jsonl")]
    async with editor(virtual=True) as code:
        pin(await raw_file(code, path))


async def test_the_pickers_and_references(sessions, tmp_path, pin):
    uri = (copy_samples(tools.EXAMPLE, sessions) / tools.EXAMPLE.name).as_uri()
    ids = [record["id"] for record in records(tools.EXAMPLE)]
    requests = {
        "sessions": {"query": "cart"},
        "turns": {"uri": uri},
        "choices": {},
        "exports": {"uri": uri},
        "search": {"query": "mugs total"},
    }
    references = [f"#{ids[0]}{part}" for part in ("", ":T001", ":T001-T002", f":{ids[4]}")]
    (workspace := tmp_path / "workspace").mkdir()
    async with editor(workspace, virtual=True) as code:
        lines = []
        for name, params in requests.items():
            answer = await code.client.protocol.send_request_async(f"pi-lsp/{name}", params)
            lines += [f"=== {name}", *(f"{key}: {value}" for key, value in sorted(answer._asdict().items()))]
        lines += [f"{symbol.name} | {symbol.container_name}" for symbol in await code.search("smells")]
        prompt = code.open(tmp_path / "prompt.md", "markdown", "\n".join(references))
        for number, reference in enumerate(references):
            lines += [f"=== {reference}", await code.hover(prompt, number, 3)]
        for title, action in (await code.actions(prompt, 1, column=3)).items():
            lines += [f"=== {title}", action.edit.changes[prompt][0].new_text]
        for query in (
            "cents missing mug",
            "since:2026-09-01 cwd:/home/dev/shop",
            "cwd:. mugs",
            "until:2026-09-01 /mugs?\\b/",
        ):
            answer = await code.client.protocol.send_request_async("pi-lsp/search", {"query": query})
            lines += [f"=== {query}", *map(str, answer.items), f"remark: {answer.remark}"]
        pin(lines)
