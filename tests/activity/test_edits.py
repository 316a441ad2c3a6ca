"""Edits, whatever tool made them, and what leaves them unseen."""

import re
from pathlib import Path

import pytest

from tests.support import tools
from tests.support.build import Build
from tests.support.perform import data, text


def test_changes(example, cli):
    def files(*turns):
        return [Path(one["file"]).name for one in cli.json("changes", example, *turns)["files"]]

    assert (files(), files("T001"), files("T002-T003")) == (["cart.py", "test_empty.py"], [], ["cart.py"])
    assert "\n+    return round(subtotal * (1 - discount), 2)" in cli("changes", example, "T002").stdout


def changed(tool, arguments, **fields):
    """For each file: how it changed, and the lines added and removed."""
    build = Build().chat("go")
    build.tool(tool, arguments, **fields)
    return {
        one["file"].removeprefix("/home/dev/shop/"): (edit["change"], re.findall(r"(?m)^[-+].*", edit["diff"]))
        for one in data("changes", build.session())["files"]
        for edit in one["edits"]
    }


ONE_LINE = {"a.py": ("edit", ["-old", "+new"])}
UPDATE = "*** Begin Patch\n*** Update File: a.py\n@@\n same\n-old\n+new\n*** End Patch"


@pytest.mark.parametrize(
    ("tool", "arguments"),
    [
        ("edit", {"path": "a.py", "oldText": "same\nold", "newText": "same\nnew"}),
        ("edit", {"path": "file:///home/dev/shop/a.py", "edits": [{"old_text": "old", "new_text": "new"}]}),
        ("Edit", {"file_path": "a.py", "old_string": "old", "new_string": "new"}),
        ("refactor", {"filePath": "a.py", "oldString": "old", "newString": "new"}),
        ("apply_patch", {"input": UPDATE}),
        ("apply_patch", {"patch": UPDATE.replace("\n", "\r\n")}),
        ("apply_patch", {"operation": {"type": "update_file", "path": "a.py", "diff": "@@\n-old\n+new"}}),
        ("patch", {"diff": "--- a/a.py\n+++ b/a.py\n@@ -1 +1 @@\n-old\n+new\n"}),
    ],
)
def test_an_edit_is_read_from_its_arguments(tool, arguments):
    assert changed(tool, arguments) == ONE_LINE


@pytest.mark.parametrize(
    "diff",
    [
        *("  9 same\n-10 old\n+10 new", "-10|old\n+10|new", " 1#AB:same\n-2    old\n+2#QV:new", "-2:a3|old\n+2:f1|new"),
        *("\x1b[31m-2 old\x1b[0m\n\x1b[32m+2 new\x1b[0m", "--- a.py\n+++ a.py\n@@ -2 +2 @@\n-old\n+new"),
    ],
)
def test_a_recorded_diff_loses_its_gutter(diff):
    assert changed("edit", {"path": "a.py"}, details={"diff": diff}) == ONE_LINE


def test_a_diff_without_a_gutter_keeps_the_files_own_numbers():
    assert changed("edit", {"path": "a"}, details={"diff": "-404 gone\n+found"}) == {
        "a": ("edit", ["-404 gone", "+found"])
    }


def test_a_patch_adds_deletes_and_moves():
    patch = "*** Add File: b.py\n+born\n*** Delete File: c.py\n*** Update File: d.py\n*** Move to: e.py\n@@\n+more"
    assert changed("apply_patch", {"input": f"*** Begin Patch\n{patch}\n*** End Patch"}) == {
        "b.py": ("write", ["+born"]),
        "c.py": ("delete", []),
        "e.py": ("edit", ["+more"]),
    }


def test_of_several_files_only_those_that_were_changed_count():
    results = [{"path": "a.py", "diff": "-1 old\n+1 new"}, {"path": "b.py", "isError": True, "errorText": "stale"}]
    arguments = {"input": "[a.py#1A2B]\n+new\n[b.py#3C4D]\n+other"}
    assert changed("edit", arguments, error=True, details={"perFileResults": results}) == ONE_LINE


def test_failures_rehearsals_and_comparisons_change_nothing():
    assert changed("apply_patch", {"input": UPDATE}, error=True) == {}
    assert changed("apply_patch", {"input": UPDATE, "dryRun": True}) == {}
    assert changed("compare_files", {"path": "a.py"}, details={"diff": "-1 old\n+1 new"}) == {}


def test_a_multi_file_edit_in_a_public_session():
    files = data("changes", tools.others_sample("public/gjc-raddit.jsonl"))["files"]
    (layout,) = (one for one in files if one["file"].endswith("Layout.astro"))
    assert 212 - 1 in [edit["line"] for edit in layout["edits"]]


@pytest.mark.parametrize(("view", "values"), [("changes", {}), ("extract", {"what": "files"})])
def test_what_is_unseen_is_said(view, values):
    build = Build().chat("go")
    build.tool("reformat", {"path": "a.py"})
    build.tool("grep", {"path": "a.py"})
    reads = [{"id": f"c/{number}", "name": "read", "status": "ok", "arguments": {}} for number in range(256)]
    late = {"id": "c/256", "name": "write", "status": "ok", "args": '{"path":"late.py","content":"…'}
    build.tool("codemode", {}, nestedCalls={"calls": reads, "complete": False}, details={"calls": [late]})
    unseen = data(view, build.session(), **values)["unseen"]
    assert [(one["reason"], one["file"]) for one in unseen] == [
        ("unknown-tool", "/home/dev/shop/a.py"),
        ("cap-reached", None),
        ("past-cap", "/home/dev/shop/late.py"),
    ]
    shown = text(view, build.session(), **values)
    assert "does not know (reformat); named: a.py" in shown and "Pi's cap" in shown
