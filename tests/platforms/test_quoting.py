"""The commands that are printed for pasting, pasted into real shells."""

import json
import os
import subprocess
import sys

import pytest

from pi_lsp.base.quoting import command_line, quoted_for_powershell
from tests.support import tools
from tests.support.build import Build
from tests.support.system import windows_only

WORDS = [
    *("plain", "--session", "--", "-a.b", "-x:y", "1a2b3c4d@12", "@all", "1e5", "0x10", "1kb", "a,b", "#id", "~"),
    *(r"C:\Users\dev\a.jsonl", r"C:\Users\O'Brien\R&D (old)\a.jsonl", r"\\server\c$\a.jsonl", "C:\\a b\\"),
    *("$HOME", "$(exit)", "a`b", "a;b", "a|b", "{a}", "%PATH%", "a!", "it's $5", 'say "so"', "", "café 日本", "–dash"),
    *("\u2018a\u2019 $b \u201a\u201b", "\u201ca\u201d \u201e"),
]
ECHO = "import json, sys; print(json.dumps(sys.argv[1:]))"


def for_powershell(words):
    return " ".join(map(quoted_for_powershell, words))


def test_powershell_passes_every_word_on(tmp_path):
    (script := tmp_path / "pasted.ps1").write_text("& " + for_powershell([sys.executable, "-c", ECHO, *WORDS]), "utf-8")
    quiet = os.environ | {"POWERSHELL_TELEMETRY_OPTOUT": "1", "POWERSHELL_UPDATECHECK": "Off"}
    printed = subprocess.check_output([tools.program("pwsh"), "-NoProfile", "-File", script], env=quiet)
    assert json.loads(printed) == WORDS


def test_a_posix_shell_passes_every_word_on():
    printed = subprocess.check_output([tools.program("sh"), "-c", command_line([sys.executable, "-c", ECHO, *WORDS])])
    assert json.loads(printed) == WORDS


@windows_only
def test_cmd_passes_on_an_ordinary_path(tmp_path):
    words = ["--session", r"C:\Users\O'Brien\R&D (old)\a^b.jsonl"]
    printed = subprocess.check_output(command_line([sys.executable, "-c", ECHO, *words]), shell=True)
    assert json.loads(printed) == words


@windows_only
@pytest.mark.parametrize("name, written", [("R&D.jsonl", '"{}\\R&D.jsonl"'), ("it's $5.jsonl", "'{}\\it''s $5.jsonl'")])
def test_the_resume_command_is_for_powershell(name, written, tmp_path, cli):
    source = Build(cwd=str(tmp_path)).chat("words").save(tmp_path / "source.jsonl")
    assert cli.json("fork", source, "T000", tmp_path / name)["resume"] == f"pi --session {written.format(tmp_path)}"


def test_the_pi_extension_quotes_by_the_same_rule():
    script = f"console.log((await import(process.argv[1])).commandLine({json.dumps(['a b.exe', *WORDS])}, 'win32'));"
    printed = tools.run_typescript(script, tools.ROOT / "editors" / "pi" / "quoting.ts")
    assert printed == f'& "a b.exe" {for_powershell(WORDS)}\n'


@pytest.mark.parametrize(
    "path, platform, users_shell, shell",
    [
        (r"C:\O'Brien\R&D.jsonl", "win32", r"C:\Windows\System32\cmd.exe", "undefined"),
        (r"C:\$&calc.jsonl", "win32", r"C:\Windows\System32\cmd.exe", "powershell.exe"),
        (r"C:\$&calc.jsonl", "win32", r"C:\Program Files\PowerShell\7\pwsh.exe", "undefined"),
        ("/a $b.jsonl", "darwin", "/bin/zsh", "undefined"),
    ],
)
def test_vs_code_types_single_quotes_only_into_powershell(path, platform, users_shell, shell):
    given = json.dumps([for_powershell(["pi", "--session", path]), users_shell, platform])
    script = f"console.log((await import(process.argv[1])).shellFor(...{given}));"
    assert tools.run_typescript(script, tools.ROOT / "editors" / "vscode" / "src" / "shell.ts") == f"{shell}\n"
