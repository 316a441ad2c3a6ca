"""In a Latin-1 locale, Python's UTF-8 mode gives the file names that Pi writes."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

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
    monkeypatch.setenv("PYTHONUTF8", "1")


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


def test_without_that_mode_the_user_is_told_of_it(session, cli, monkeypatch):
    assert cli("find").stderr == ""
    monkeypatch.delenv("PYTHONUTF8")
    assert "Set PYTHONUTF8=1" in cli("find").stderr


def test_the_pi_extension_turns_that_mode_on(session, monkeypatch):
    monkeypatch.delenv("PYTHONUTF8")
    script = "const { run } = await import(process.argv[1]); console.log(await run(['--json', 'search', 'brûlée']));"
    printed = tools.run_typescript(script, tools.ROOT / "editors" / "pi" / "program.ts", PI_LSP_COMMAND=tools.PI_LSP)
    assert len(json.loads(printed)["hits"]) == 2


async def test_the_server_and_its_client_mean_the_same_file(session):
    async with editor() as client:
        made = await client.command("fork", uri=session.as_uri(), entry="T000")
    assert made["uri"] == (session.parent / Path(made["path"]).name).as_uri()
