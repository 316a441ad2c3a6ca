"""What snapshots need: samples at fixed times, commands run in this process, and output that reads well in a diff."""

import gc
import io
import json
import os
import re
import shlex
import shutil
import sys
from contextlib import redirect_stderr, redirect_stdout
from unittest.mock import patch

from syrupy.extensions.single_file import SingleFileSnapshotExtension, WriteMode

from pi_lsp.cli.main import main
from tests.support.system import ON_WINDOWS

_FILE_TIME = 1_790_000_000
_VARYING = {
    r"scanned in \d+ ms": "scanned in N ms",
    r"(?<='Result of )TMP\S+": "TMP…",
    r'"scanMs": \d+': '"scanMs": N',
    r"Python \S+ at .*": "Python …",
    r"(?m)^(kind +path) +(state)": r"\1  \2",
    r"(?m)^((?:default|legacy|subagent) +TMP\S+) +": r"\1  ",
    r"(?m)^(\| (?:default|legacy|subagent) +\| TMP\S+|\| kind +\| path) +": r"\1 ",
    r"(?m)^(\| -{8} \| ---)-+( \| --- \|)$": r"\1\2",
}


class TextSnapshot(SingleFileSnapshotExtension):
    _write_mode = WriteMode.TEXT
    file_extension = "txt"


def copy_samples(source, folder):
    """File times rise with the names, as if the sessions had been written in that order."""
    if source.is_dir():
        shutil.copytree(source, folder, dirs_exist_ok=True)
    else:
        folder.mkdir(parents=True, exist_ok=True)
        shutil.copy(source, folder)
    for number, path in enumerate(sorted(folder.rglob("*.jsonl"), key=lambda path: (path.name, path))):
        os.utime(path, (_FILE_TIME + number * 60,) * 2)
    return folder


def run_command(*arguments):
    """Exit status, standard output and standard error. Hundreds of processes would take minutes."""
    out, err = io.TextIOWrapper(io.BytesIO(), "utf-8", "surrogatepass", newline=""), io.StringIO()
    with (
        patch.object(sys, "argv", ["pi-lsp", *map(str, arguments)]),
        patch.object(os, "_exit", sys.exit),
        redirect_stdout(out),
        redirect_stderr(err),
    ):
        try:
            main()
        except SystemExit as stop:
            out.seek(0)
            return stop.code, out.read(), err.getvalue()
        finally:
            gc.enable()


def transcript(commands):
    """Each command as text and, where it answered, as JSON."""
    parts = []
    for command in commands:
        status, out, err = run_command(*shlex.split(command))
        parts += [f"$ pi-lsp {command}\n", out, *(f"! {line}\n" for line in err.splitlines())]
        if status:
            parts.append(f"(exit {status})\n")
        if out:
            parts += ["--json\n", by_line(json.loads(run_command("--json", *shlex.split(command))[1]))]
        parts.append("\n")
    return "".join(parts)


def by_line(data):
    """A line per field, and per item of a list."""
    lines = []
    for key, value in data.items():
        if value and isinstance(value, list):
            lines += [f"{key}:", *(f"  {json.dumps(item, ensure_ascii=False)}" for item in value)]
        else:
            lines.append(f"{key}: {json.dumps(value, ensure_ascii=False)}")
    return "".join(f"  {line}\n" for line in lines)


def steady(text, tmp_path):
    """Without what differs from one run or machine to the next."""
    if ON_WINDOWS:
        text = _with_posix_paths(text, tmp_path)
    text = text.replace(str(tmp_path), "TMP").replace(str(tmp_path).replace("_", "\\_"), "TMP")
    for pattern, replacement in _VARYING.items():
        text = re.sub(pattern, replacement, text)
    return text.encode("utf-8", "backslashreplace").decode()


def _with_posix_paths(text, tmp_path):
    """The paths in the test's folder, however they are escaped or quoted. Any other backslash stays."""
    drive, *names = tmp_path.parts
    separator, names = r"(?:\\+|/)", (re.escape(name).replace("_", r"\\?_") for name in names)
    folder = rf"(?:(?<=file://)/)?(?i:{drive[0]}):{separator}{separator.join(names)}"
    text = re.sub(folder, "TMP", text)
    text = re.sub(r"TMP[\w\\/.-]*[\w-]", lambda path: re.sub(r"\\+(?![\\_])", "/", path[0]), text)
    return re.sub(r'(pi --\w+ )\\?"(TMP[^"\\]*)\\?"', r"\1\2", text)
