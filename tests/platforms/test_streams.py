"""Pipes carry the same bytes on every system."""

import json
import os
import subprocess

from tests.support import tools
from tests.support.build import Build

WORDS = "café 日本語 🙂"


def test_a_pipe_gets_utf8_and_plain_line_ends(sessions):
    path = Build().chat(WORDS).save_in(sessions)
    printed = subprocess.check_output([tools.PI_LSP, "show", path])
    assert WORDS.encode() in printed
    assert b"\r" not in printed


def test_arguments_and_standard_input_keep_every_character(sessions, cli):
    Build().chat(WORDS).save_in(sessions)
    assert len(cli.json("search", WORDS)["hits"]) == 2
    call = json.dumps({"action": "search", "pattern": WORDS}, ensure_ascii=False)
    assert f"re: {WORDS}" in cli("tool", "-", input=call).stdout.replace("**", "")


def test_a_reader_that_has_enough_is_no_error(sessions):
    path = Build().chat(*["word " * 1000] * 200).save_in(sessions)
    with subprocess.Popen([tools.PI_LSP, "show", path], stdout=subprocess.PIPE, stderr=subprocess.PIPE) as running:
        running.stdout.read(1)
        running.stdout.close()
        assert (running.stderr.read(), running.wait()) == (b"", 0)


def test_the_null_device_is_no_terminal(example):
    traced = os.environ | {"PYTHONPROFILEIMPORTTIME": "1"}
    done = subprocess.run(
        [tools.PI_LSP, "show", example], stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, env=traced
    )
    assert b"pi_lsp.render.text" in done.stderr
    assert b"pi_lsp.render.terminal" not in done.stderr
