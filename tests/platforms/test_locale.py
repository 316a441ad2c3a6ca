"""In a Latin-1 locale, file names are still those that Pi writes, and typed words are still the terminal's."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from tests.cli.terminal import PI_LSP, Terminal
from tests.support import tools
from tests.support.build import Build
from tests.support.editor import editor

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="only on Linux do file names follow the locale")

LOCALE = "de_DE.ISO-8859-1"


@pytest.fixture(scope="module")
def locales(tmp_path_factory):
    folder = tmp_path_factory.mktemp("locales")
    if subprocess.run([tools.program("localedef"), "-i", "de_DE", "-f", "ISO-8859-1", folder / LOCALE]).returncode:
        tools.missing("the package locales")
    return folder


@pytest.fixture(autouse=True)
def latin1(locales, monkeypatch):
    monkeypatch.setenv("LOCPATH", str(locales))
    monkeypatch.setenv("LC_ALL", LOCALE)
    monkeypatch.delenv("PYTHONUTF8", raising=False)


@pytest.fixture
def project(tmp_path):
    (folder := tmp_path / "café 日本").mkdir()
    return folder


@pytest.fixture
def session(project, sessions):
    return Build(cwd=str(project)).chat("crème brûlée").named("Menü").save_in(sessions)


def test_a_printed_path_exists(session, project, cli):
    assert Path(cli("fork", session, "T000").stdout.strip()).parent == session.parent
    assert Path(cli.json("fork", session, "T000", project / "né.jsonl")["path"]) == project / "né.jsonl"
    assert (project / "né.jsonl").exists()
    assert "crème" in cli("show", "né.jsonl", cwd=project).stdout


def test_a_recorded_folder_is_found(session, project, cli):
    assert "crème" in cli("show", "last", cwd=project).stdout
    assert cli.json("fork", session, "T000")["resume"].startswith("pi --session ")


def test_typed_words_are_in_the_locales_encoding(session, cli):
    typed = os.fsdecode("brûlée".encode("latin-1"))
    assert [hit["path"] for hit in cli.json("search", typed)["hits"]] == [str(session)] * 2
    assert len(cli.json("search", "--regex", typed)["hits"]) == 2  # in a child process
    assert "crème" in cli("show", os.fsdecode("Menü".encode("latin-1"))).stdout


def test_the_pi_extension_passes_utf8(session):
    script = "const { run } = await import(process.argv[1]); console.log(await run(['--json', 'search', 'brûlée']));"
    printed = tools.run_typescript(script, tools.ROOT / "editors" / "pi" / "program.ts", PI_LSP_COMMAND=tools.PI_LSP)
    assert len(json.loads(printed)["hits"]) == 2


def test_a_terminal_gets_the_locales_encoding(session):
    with Terminal([*PI_LSP, "show", session], keyboard=False, env={"LC_ALL": LOCALE}) as terminal:
        assert "crème".encode("latin-1") in terminal.finish()._received


async def test_the_server_and_its_client_mean_the_same_file(session):
    async with editor() as client:
        made = await client.command("fork", uri=session.as_uri(), entry="T000")
    assert made["uri"] == (session.parent / Path(made["path"]).name).as_uri()
