"""The commits that a session made, and those that it only saw."""

import shlex
import subprocess

import pytest

from pi_lsp.activity.commits import commits_made, commits_seen
from pi_lsp.activity.shell.following import commands_in
from tests.support import tools
from tests.support.build import Build
from tests.support.perform import data


def test_with_a_real_repository(tmp_path):
    tools.program("git")
    build = Build().chat("commit it")

    def shell(command):
        done = subprocess.run(command, shell=True, cwd=tmp_path, text=True, capture_output=True)
        return done.stdout + done.stderr

    def ran(command):
        build.tool("bash", {"command": command}, shell(command))
        return shell("git rev-parse HEAD").strip()

    shell("git init -q . && git config user.name dev && git config user.email dev@example.com")
    older = shell("git commit -q --allow-empty -m older && git rev-parse HEAD").strip()
    ran("git log")
    ran("git commit -q -m failing >/dev/null; git log -1")
    loud = ran("git commit --allow-empty -m loud")
    quiet = ran(f"git -C {shlex.quote(str(tmp_path))} commit -q --allow-empty -m quiet && git log")
    found = data("extract", build.session(), what="commits")["items"]
    assert [(one["hash"], one["made"]) for one in found] == [(older, False), (loud, True), (quiet, True)]


@pytest.mark.parametrize(
    ("command", "made"),
    [
        *((command, True) for command in ("./release.sh", "git cherry-pick x", "echo a; sh -c 'git commit -m x'")),
        ("cat >a <<EOF\ndon't\nEOF\ngit commit -am 'fix: a'", True),
        *((command, False) for command in ("cat old.log", 'grep -A1 "git commit" old.log', "git commit --dry-run")),
    ],
)
def test_a_summary_line_is_a_new_commit_unless_it_was_only_read(command, made):
    assert [found.hash for found in commits_made(commands_in(command), "[main 1a2b3c4] fix: a", exit_ok=True)] == [
        "1a2b3c4"
    ] * made


@pytest.mark.parametrize(
    "lookalike",
    ["20260310", "10032026", "1780000000", "1000000", "#ff00aa80", "defaced", "019eabdf-5200-731f-98dc-b35f94c662cd"],
)
def test_what_is_no_hash(lookalike):
    assert [found.hash for found in commits_seen(commands_in("git log"), f"4113256 release {lookalike}")] == ["4113256"]


def test_a_diffs_blobs_and_lines_hold_no_commits():
    output = "commit 1a2b3c4d\n:100644 100644 bcd1234 0123456 M\tf\n@@ -1 +1 @@\n-1048576\n+abcdef12\ncommit 5e6f7a8"
    assert [found.hash for found in commits_seen(commands_in("git log -p --raw"), output)] == ["1a2b3c4d", "5e6f7a8"]
