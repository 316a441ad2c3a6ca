"""Which conversation wrote a file or a line."""

import json

import pytest

from pi_lsp.features.fork.fork import fork
from tests.support import system
from tests.support.build import Build, load
from tests.support.perform import data


@pytest.mark.parametrize("indexed", [False, True])
def test_blame(indexed, tmp_path, sessions, cli):
    (project := tmp_path / "shop").mkdir()
    (project / "cart.py").write_text("class Cart:\n        total = net + tax\n\nrate = lookup(region) * 2\n")
    build = Build(cwd=str(project))
    build.user("create it")
    wrote, start = build.tool("write", {"path": "./cart.py", "content": "class Cart:\n"})
    build.user("try this")
    abandoned, _ = build.tool("edit", {"path": "@cart.py", "oldText": "x", "newText": "total = net + tax"})
    build.leaf = start
    build.user("add the total")
    build.tool("read", {"path": "cart.py"})
    build.tool("edit", {"path": "cart.py", "oldText": "x", "newText": "total = net + tax"}, error=True)
    build.tool("write", {"path": "other/cart.py", "content": "total = net + tax"})
    edits = json.dumps([{"oldText": "class Cart:", "newText": "class Cart:\n  total = net + tax"}])
    added, _ = build.tool("edit", {"path": str(project / "cart.py"), "edits": edits})
    indented, _ = build.tool(
        "edit", {"path": "cart.py", "edits": {"oldText": "total = net + tax", "newText": "\ttotal = net + tax"}}
    )
    inner = {
        "name": "edit",
        "status": "ok",
        "arguments": {"path": "cart.py", "oldText": "1", "newText": "lookup(region)"},
    }
    _, nested = build.tool("codemode", {}, error=True, nestedCalls={"calls": [inner]})
    fork(load(build.save_in(sessions)), nested)
    if indexed:
        cli("index")

    def blamed(place):
        found = cli.json("blame", place, cwd=project)["edits"]
        assert {edit["session"] for edit in found} == {build.id}
        return [(edit["turn"], edit["entry"]) for edit in found]

    assert [entry for _, entry in blamed("cart.py")] == [nested, indented, added, abandoned, wrote]
    assert blamed("cart.py:2") == [("T001", added), ("~T001", abandoned)]
    assert (blamed("cart.py:1"), blamed("cart.py:4")) == ([("T000", wrote)], [("T001", nested)])
    assert "from 1 to 4" in cli("blame", project / "cart.py:9", status=1).stderr
    text = cli("blame", project / "cart.py:2").stdout
    assert all(part in text for part in ("add the total", "+  total = net + tax", "abandoned", "(~)"))


@pytest.mark.parametrize("indexed", [False, True])
def test_a_file_is_blamed_through_a_link(indexed, tmp_path, sessions, cli):
    (project := tmp_path / "shop").mkdir()
    system.symlink(tmp_path / "link", project)
    (project / "cart.py").write_text("class Cart:\n")
    build = Build(cwd=str(project))
    wrote, _ = build.tool("write", {"path": "cart.py", "content": "class Cart:\n"})
    build.save_in(sessions)
    if indexed:
        cli("index")
    assert [edit["entry"] for edit in cli.json("blame", tmp_path / "link" / "cart.py:1")["edits"]] == [wrote]


def test_a_rewrite_introduces_only_its_new_lines_and_unrecorded_edits_are_counted(tmp_path, sessions, cli):
    (tmp_path / "a.py").write_text("first = 1\nsecond = 2\n")
    build = Build(cwd=str(tmp_path))
    writes = [
        build.tool("write", {"path": "a.py", "content": text})[0] for text in ("first = 1", "first = 1\nsecond = 2")
    ]
    build.tool("codemode", {}, nestedCalls={"calls": [{"name": "write", "status": "ok", "argumentsBytes": 9000}]})
    build.save_in(sessions)
    for number, entry in enumerate(writes, 1):
        assert [edit["entry"] for edit in cli.json("blame", tmp_path / f"a.py:{number}")["edits"]] == [entry]
    text = cli("changes", build.id).stdout
    assert "1 file changed" in text and "1 nested edit whose arguments" in text


@pytest.mark.parametrize("indexed", [False, True])
@pytest.mark.parametrize(
    ("name", "line"),
    [
        ("multi-file-edit", "MAX_BASKET_ITEMS = 99"),
        ("apply-patch", "MAX_BASKET_ITEMS = 120"),
        *((name, "MAX_BASKET_ITEMS = 250") for name in ("omp-hashline-edit", "hashed-diff-gutter", "old-string-edit")),
    ],
)
def test_a_line_is_blamed_whatever_tool_wrote_it(name, line, indexed, wild, cli):
    wild(f"{name}.jsonl")
    if indexed:
        cli("index")
    found = data("blame", file="/home/dev/shop/src/limits.py", line=2, text=line)
    assert len(found["edits"]) == 1


@pytest.mark.parametrize("indexed", [False, True])
def test_a_file_is_blamed_under_any_spelling_and_its_old_name(indexed, sessions, cli):
    build = Build(cwd="c:\\Work").chat("rename it")
    moved, _ = build.tool("apply_patch", {"input": "*** Update File: /c/Work/old.ts\n*** Move to: new.ts\n@@\n+x"})
    build.save_in(sessions)
    if indexed:
        cli("index")
    for file in ("C:\\Work\\new.ts", "c:/work/NEW.ts", "/c/Work/new.ts", "file:///c:/Work/new.ts", "C:\\Work\\old.ts"):
        assert [edit["entry"] for edit in data("blame", file=file)["edits"]] == [moved], file
