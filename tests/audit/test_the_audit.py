"""The audit notices a wrong reading, and the script reports it."""

import ast
import runpy
import subprocess
import sys

import pytest

from pi_lsp.session import Session
from scripts.audit.compare import Fault, compare
from scripts.audit.logs import audit, files_in, walk_of
from scripts.audit.raw import Speaker
from scripts.audit.shown import shown_of
from tests.support import tools
from tests.support.build import Build
from tests.support.other_agents import ClaudeLog, CodexLog, busy_claude_log, busy_codex_log

SCRIPTS = tools.ROOT / "scripts"


def pi_log():
    log = Build().chat("why is it short?")
    first_answer = log.leaf
    log.chat("delete it")
    log.leaf = first_answer
    return log.chat("yes", "yes")


def claude_log():
    log = ClaudeLog().turn("why is it short?", "re: why is it short?")
    first_answer = log.tip
    log.turn("delete it", "re: delete it")
    log.tip = first_answer
    return log.turn("yes", "re: yes").turn("yes", "re: yes")


def codex_log():
    log = CodexLog().turn("why is it short?", "re: why is it short?").turn("delete it", "re: delete it")
    log.event("thread_rolled_back", num_turns=1)
    return log.turn("yes", "re: yes").turn("yes", "re: yes")


@pytest.fixture(params=[pi_log, claude_log, codex_log])
def path(request, tmp_path):
    """The same conversation for each agent. Its second turn is withdrawn, and its last two are equal."""
    return request.param().save_in(tmp_path)


def faults_in(path):
    return [finding.fault for finding in audit(path).findings]


def test_a_right_reading_passes(path):
    assert audit(path).texts == 8
    assert faults_in(path) == []


@pytest.mark.parametrize(
    ("text", "misread", "fault"),
    [
        ("yes", lambda row: [], Fault.MISSING),
        ("re: yes", lambda row: [], Fault.MISSING),
        ("delete it", lambda row: [], Fault.MISSING),
        ("yes", lambda row: [row, row], Fault.SURPLUS),
        ("re: yes", lambda row: [row, row], Fault.SURPLUS),
        ("yes", lambda row: [row._replace(text=row.text * 2)], Fault.SURPLUS),
        ("re: yes", lambda row: [row._replace(text=row.text * 2)], Fault.SURPLUS),
        ("yes", lambda row: [row, row._replace(text="<environment_context>")], Fault.SURPLUS),
        ("yes", lambda row: [row._replace(speaker=Speaker.AGENT)], Fault.WRONG_SPEAKER),
        ("re: yes", lambda row: [row._replace(speaker=Speaker.USER)], Fault.WRONG_SPEAKER),
        ("re: yes", lambda row: [row._replace(abandoned=True)], Fault.ABANDONED),
        ("delete it", lambda row: [row._replace(abandoned=False)], Fault.NOT_WITHDRAWN),
    ],
)
def test_one_misread_row_is_one_finding(path, text, misread, fault):
    shown = shown_of(path)
    position = [row.text for row in shown.rows].index(text)
    shown.rows[position : position + 1] = misread(shown.rows[position])
    assert [finding.fault for finding in compare(path, walk_of(path), shown)] == [fault]


def test_a_reading_that_cuts_texts_short_fails(path, monkeypatch):
    monkeypatch.setattr("pi_lsp.features.read.transcript.main_text", lambda message: message.text[:10])
    assert set(faults_in(path)) == {Fault.MISSING, Fault.SURPLUS}


def test_a_reading_that_knows_no_branches_fails(path, monkeypatch):
    monkeypatch.setattr(Session, "is_active", lambda session, entry: True)
    assert faults_in(path) == [Fault.NOT_WITHDRAWN] * 2


def test_a_reading_that_forgets_cached_tokens_fails(path, monkeypatch):
    monkeypatch.setattr("pi_lsp.session.Usage.context", property(lambda usage: usage.input))
    assert faults_in(path) == [Fault.TOKENS]


def test_the_walk_imports_nothing_of_pi_lsp():
    for module in (SCRIPTS / "audit").glob("*.py"):
        nodes = ast.walk(ast.parse(module.read_text(encoding="utf-8")))
        imports = "\n".join(ast.unparse(node) for node in nodes if isinstance(node, ast.Import | ast.ImportFrom))
        assert ("pi_lsp.formats" if module.name == "shown.py" else "pi_lsp") not in imports, module.name


def run_script(*paths):
    command = [sys.executable, SCRIPTS / "audit_logs.py", *paths]
    return subprocess.run(command, capture_output=True, encoding="utf-8", timeout=120)


def test_the_script_gives_the_totals(tmp_path):
    logs = tmp_path / "logs"
    busy_claude_log().save_in(logs)
    busy_codex_log().save_in(logs)
    (logs / "notes.jsonl").write_text('{"note": "not a log"}\n')
    done = run_script(logs)
    assert done.stdout.splitlines() == [
        "Checked: logs 2, texts 13, tokens 13,230",
        "Files skipped as compressed or not a log: 1",
        "Findings: 0",
    ]
    assert done.returncode == 0


def test_the_script_names_the_line_of_a_finding(tmp_path, monkeypatch, capsys):
    path = ClaudeLog().turn("why is it short?", "Rounding.").save_in(tmp_path)
    monkeypatch.setattr("pi_lsp.features.read.transcript.main_text", lambda message: "")
    monkeypatch.setattr(sys, "argv", ["audit_logs.py", str(path)])
    monkeypatch.syspath_prepend(SCRIPTS)
    with pytest.raises(SystemExit, match="1"):
        runpy.run_path(str(SCRIPTS / "audit_logs.py"), run_name="__main__")
    assert f"{path}:1: missing from the dialogue: the user's words 'why is it short?'" in capsys.readouterr().out


@pytest.mark.parametrize("name", ["home", "no-such-folder"])
def test_the_script_does_not_pass_without_a_log(tmp_path, name):
    assert run_script(tmp_path / name).returncode == 2


@pytest.mark.parametrize("folder", ["public", "pi", "wild", "reported"])
def test_nothing_is_lost_of_the_public_samples(folder):
    audits = list(filter(None, map(audit, files_in([tools.others_sample(folder)]))))
    assert sum(one.texts for one in audits) > 0
    assert [str(finding) for one in audits for finding in one.findings] == []
