"""Blame, changes, compare, cost and redaction."""

import json
from pathlib import Path

import pytest

from pi_lsp.actions.fork import fork
from pi_lsp.render.redact import Redactor
from tests.support.build import Build, load, records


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
    (tmp_path / "link").symlink_to(project)
    text = cli("blame", tmp_path / "link" / "cart.py:2").stdout
    assert all(
        part in text for part in ("add the total", "+  total = net + tax", "abandoned", "shell commands are not seen")
    )
    assert "from 1 to 4" in cli("blame", project / "cart.py:9", status=1).stderr


def test_changes(example, cli):
    def files(*turns):
        return [Path(one["file"]).name for one in cli.json("changes", example, *turns)["files"]]

    assert (files(), files("T001"), files("T002-T003")) == (["cart.py", "test_empty.py"], [], ["cart.py"])
    assert "\n+    return round(subtotal * (1 - discount), 2)" in cli("changes", example, "T002").stdout


def test_compare_branches_and_forks_from_where_they_part(example, cli):
    diff = cli.json("compare", example)["diff"]
    assert "\n-Switch everything to whole cents." in diff and "\n+Keep the floats" in diff and "three mugs" not in diff
    forked = cli.json("fork", example, "T002")["path"]
    sides = cli.json("compare", forked)
    assert (sides["left"]["entries"][0], sides["right"]["entries"]) == (records(example)[28]["id"], [])


def test_cost_of_a_session_its_family_and_the_store(sessions, cli):
    build = Build().chat("one", "two")
    reply, _ = build.tool("bash", {}, error=True, durationMs=90_000)
    build.add("compaction", summary="s", firstKeptEntryId=reply)
    source = load(build.save_in(sessions))
    fork(source, source.leaf.id)
    free = Build(1, "/other", hour=48)
    free.message("assistant", content=[], provider="local", model="free", usage={"input": 5, "cost": {"total": 0}})
    free.save_in(sessions)
    own, everything = cli.json("stats", build.id), cli.json("stats")
    assert (own["cost"], own["tokens"]) == (pytest.approx(0.021), 3 * 9460)
    assert [turn["tokens"] for turn in own["turns"]] == [9460, 2 * 9460, 0]
    assert (own["family"]["sessions"], own["family"]["tokens"]) == (2, 3 * 9460)
    assert own["tools"] == [{"tool": "bash", "calls": 1, "failures": 1, "seconds": 90, "longest": 90}]
    assert "9,310 │███\n" in cli("stats", build.id).stdout and "^ compaction" in cli("stats", build.id).stdout
    assert (everything["tokens"], len(everything["projects"]), len(everything["days"])) == (3 * 9460 + 5, 2, 2)
    assert "unpriced" in cli("stats", free.id).stdout and "$0" not in cli("stats", free.id).stdout


@pytest.mark.parametrize("form", ["outline", "full", "family"])
def test_redaction(form, tmp_path, cli):
    secrets = ["ghp_" + "Zq7" * 12, "AKIA" + "ZQ7X" * 4, "sk-ant-" + "Zq7x" * 12, "Zq7xhunter2", "Zq7xpass"]
    build = Build().chat("a long start so that the outline cuts the token: " + secrets[0])
    build.user(
        f"{secrets[1]} {secrets[2]} in /home/dev/shop/.env\npassword = '{secrets[3]}'\npostgres://me:{secrets[4]}@db/x"
    )
    key = "-----BEGIN RSA PRIVATE KEY-----\nZq7xKEYBODY\n-----END RSA PRIVATE KEY-----"
    build.tool("login", {"api_key": "Zq7xargument"}, f"{key}\nDB_PASSWORD=Zq7xenvvalue")
    done = cli(
        "export",
        build.save(tmp_path / "s.jsonl"),
        "--format",
        form,
        "--redact",
        "--tool-results",
        "-o",
        tmp_path / "out.md",
    )
    exported = (tmp_path / "out.md").read_text()
    assert "zq7" not in exported.lower() and "/home/dev" not in exported and "a long start" in exported
    assert "GitHub Token" in done.stderr and "best effort" in done.stderr


@pytest.mark.parametrize(
    "text",
    [
        *("GITHUB_TOKEN={}", '"access_token": "{}"', r"\"password\": \"{}\"", '"refresh":"{}"', "--password {}"),
        *("x-api-key: {}", "Authorization: Basic {}", "bearer {}", "redis://:{}@host", "gsk_{}", "xai-{}"),
        *("密钥是sk-{}", "\x1b[32msk-{}", r"\nsk-{}", "x" * 985 + ' DB_PASSWORD="{}"', "{}\n-----END PRIVATE KEY-----"),
    ],
)
def test_credentials_in_their_usual_forms(text):
    redactor, secret = Redactor(""), "Zq7x" * 6
    assert "Zq7x" not in redactor.mask(text.format(secret))
    harmless = {"data": "a body", "task": "count the tokens in task-management-overview-page", "key": "Enter"}
    assert redactor.masked(harmless | {"token": secret}) == harmless | {"token": "[masked: Secret Keyword]"}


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


def test_a_subagent_is_not_compared_as_a_fork(family_store, cli):
    assert "it is no fork" in cli("compare", "3d776476", status=1).stderr


def test_an_export_never_replaces_a_session(example, cli):
    before = example.read_bytes()
    assert "already exists" in cli("export", example, "-o", example, status=1).stderr
    assert example.read_bytes() == before
