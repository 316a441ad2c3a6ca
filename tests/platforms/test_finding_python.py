"""How the scripts and VS Code get to a supported Python. macOS is played by stand-in programs in a folder."""

import json
import shutil
import subprocess
import sys

import pytest

from tests.support import tools
from tests.support.system import needs_posix

SCRIPTS = tools.ROOT / "scripts"


class Machine:
    """A root folder with stand-ins for Python, which note that they were started."""

    def __init__(self, root):
        needs_posix("shell for the stand-ins")
        self.root, self._log = root, root / "started"
        self._log.touch()

    def add(self, place, is_supported=True, says=""):
        (program := self.root / place).parent.mkdir(parents=True, exist_ok=True)
        note = f'echo "{place} $*" >> "{self._log}"'
        program.write_text(f'#!/bin/sh\n{note}\nprintf "{says}" >&2\nexit {int(not is_supported)}\n')
        program.chmod(0o755)
        return program

    @property
    def calls(self):
        return self._log.read_text().splitlines()

    @property
    def started(self):
        return [call.split()[0] for call in self.calls]

    def searched_by_vs_code(self, platform, path, chosen=""):
        env = {"PATH": ":".join(str(self.root / folder) for folder in path), "LOCALAPPDATA": str(self.root / "Local")}
        given = json.dumps([chosen, str(self.root), {"platform": platform, "env": env, "root": str(self.root)}])
        script = f"console.log(JSON.stringify(await (await import(process.argv[1])).findPython(...{given})));"
        return json.loads(tools.run_typescript(script, tools.ROOT / "editors" / "vscode" / "src" / "python.ts"))

    def found_by_vs_code(self, *search):
        return self.searched_by_vs_code(*search).get("python", "").removeprefix(f"{self.root}/")


@pytest.fixture
def machine(tmp_path):
    return Machine(tmp_path.resolve())


@pytest.fixture
def python39():
    return tools.python("python3.9")


@pytest.mark.parametrize("chosen", ["", "python3", "{root}/usr/bin/python3", "{root}/linked/python3"])
def test_vs_code_never_starts_xcodes_stub(chosen, machine):
    stub = machine.add("usr/bin/python3")
    (machine.root / "linked").mkdir()
    (machine.root / "linked" / "python3").symlink_to(stub)
    assert machine.found_by_vs_code("darwin", ["linked", "usr/bin"], chosen.format(root=machine.root)) == ""
    assert machine.started == []


@pytest.mark.parametrize(
    "place",
    [
        "opt/homebrew/bin/python3",
        "usr/local/bin/python3.12",
        "Library/Frameworks/Python.framework/Versions/3.13/bin/python3",
    ],
)
def test_vs_code_looks_beyond_the_short_path_of_the_dock(place, machine):
    machine.add("usr/bin/python3")
    machine.add(place)
    assert machine.found_by_vs_code("darwin", ["usr/bin", "bin"]) == place
    assert machine.started == [place]


def test_vs_code_takes_the_default_python_or_else_the_newest(machine):
    for name in ("python3.11", "python3.15", "python3.15-config"):
        machine.add(f"usr/bin/{name}")
    machine.add("usr/bin/python3", is_supported=False)
    assert machine.found_by_vs_code("linux", ["usr/bin"]) == "usr/bin/python3.15"
    machine.add("usr/bin/python3")
    assert machine.found_by_vs_code("linux", ["usr/bin"]) == "usr/bin/python3"


def test_vs_code_goes_past_refused_pythons_and_keeps_the_first_refusal(machine):
    machine.add("shims/python3", is_supported=False, says="pyenv: python3: command not found")
    for name in ("python3", "python3.99"):
        machine.add(f"bin/{name}", is_supported=False, says=f"A warning\\nPi Sessions cannot use {name}.\\n")
    assert machine.searched_by_vs_code("linux", ["shims", "bin"]) == {"refusal": "Pi Sessions cannot use python3."}
    machine.add("bin/python3.12")
    assert machine.found_by_vs_code("linux", ["shims", "bin"]) == "bin/python3.12"


def test_vs_code_passes_the_stores_stub_and_finds_a_python_that_is_not_on_path(machine):
    machine.add("WindowsApps/python.exe", is_supported=False)
    machine.add(installed := "Local/Programs/Python/Python312/python.exe")
    assert machine.found_by_vs_code("win32", ["WindowsApps"]) == installed
    assert machine.calls[0].startswith("WindowsApps/python.exe -I")  # without arguments it would open the Store


@pytest.mark.parametrize("script", ["install.py", "test.py", "build_vsix.py", "test_windows.py"])
def test_a_script_goes_on_in_a_newer_python(script, machine, python39):
    machine.add("bin/python3", is_supported=False)
    newer = machine.add("brew/python3.13")
    path = {"PATH": f"{machine.root}/bin:{machine.root}/brew"}
    done = subprocess.run([python39, "-B", SCRIPTS / script, "-k", "x"], env=path, capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")
    need = "pi-lsp needs a standard Python 3.11 to 3.15, and this is Python 3.9."
    assert done.stdout == f"{need} Going on with {newer}.\n"
    assert machine.calls[-1] == f"brew/python3.13 {SCRIPTS / script} -k x"


@pytest.mark.parametrize("platform, advice", [("darwin", "brew install python"), ("linux", "package manager")])
def test_without_a_newer_python_a_script_says_how_to_get_one(platform, advice, machine, python39):
    machine.add("bin/python3", is_supported=False)
    script = (
        "import sys, install, switch_python\n"
        f"sys.platform, switch_python._USUAL_FOLDERS = {platform!r}, [{str(machine.root / 'brew')!r}]\n"
        "install.main()"
    )
    options = {"cwd": SCRIPTS, "env": {"PATH": f"{machine.root}/bin"}, "capture_output": True, "text": True}
    done = subprocess.run([python39, "-B", "-c", script], **options)
    assert done.returncode == 1
    assert "this is Python 3.9. No such Python was found." in done.stderr
    assert advice in done.stderr


def test_the_scripts_find_the_programs_of_their_environment(tmp_path):
    shutil.copytree(SCRIPTS, tmp_path / "scripts")
    script = "import common; common.pip_install('--help')"
    printed = subprocess.check_output([sys.executable, "-c", script], cwd=tmp_path / "scripts", text=True)
    assert "pip install [options]" in printed
