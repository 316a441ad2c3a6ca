"""Runs the tests in Windows' own CPython, under Wine. Arguments go to pytest."""

import os
import shutil
import subprocess
import sys
from subprocess import DEVNULL, PIPE, STDOUT

from common import ROOT, pip_install, project, run
from supported import VERSIONS
from switch_python import go_on_in_a_supported_python

FOLDER = ROOT / ".wine"
VERSION = VERSIONS[0]
BASE = FOLDER / "python"
PREFIX = FOLDER / "prefix"
VENV = FOLDER / "venv"
PYTHON = VENV / "Scripts" / "python.exe"
LINKER = "x86_64-w64-mingw32-ld"
LINTERS = ("import-linter", "mypy", "ruff", "types-")
ONLY_ON_WINDOWS = ("colorama", "pywin32")
"""pip judges a dependency's markers by the system that it runs on, and would leave these out."""
BUILD_TOOLS = ("hatchling", "editables")
USUAL_TESTS = (
    *(
        "tests/base",
        "tests/session",
        "tests/formats",
        "tests/store",
        "tests/search/test_exact.py",
        "tests/features/fork/test_fork.py",
    ),
    *("tests/cli", "tests/end_to_end/test_command_snapshots.py", "tests/platforms"),
    *("tests/lsp/test_server.py", "tests/lsp/test_protocol.py", "tests/mcp"),
)
"""Processes start slowly under Wine, so the whole suite takes twice as long. The argument `tests` runs it."""


def main() -> None:
    go_on_in_a_supported_python()
    if not all(map(shutil.which, ("wine", LINKER, "micromamba"))):
        sys.exit("This needs micromamba, and what Debian calls wine, wine64 and binutils-mingw-w64-x86-64.")
    requirements = "\n".join(_requirements())
    installed = FOLDER / "requirements.txt"
    if not installed.exists() or installed.read_text(encoding="utf-8") != requirements:
        _set_up()
        installed.write_text(requirements, encoding="utf-8")
    pytest = (PYTHON, "-m", "pytest", "-p", "no:cacheprovider")
    if not sys.argv[1:]:
        _in_wine(*pytest, "--collect-only", "-qq", "-p", "no:syrupy")  # it would call every snapshot unused
    _in_wine(*pytest, "--snapshot-warn-unused", *(sys.argv[1:] or USUAL_TESTS))  # a skipped test leaves its own unused


def _requirements() -> list[str]:
    declared = project()
    for_tests = [name for name in declared["optional-dependencies"]["dev"] if not name.startswith(LINTERS)]
    return [*declared["dependencies"], *for_tests, *ONLY_ON_WINDOWS, *BUILD_TOOLS]


def _set_up() -> None:
    """A virtual environment, as a user has: its python.exe is a launcher, so each child is two processes."""
    shutil.rmtree(FOLDER, ignore_errors=True)
    (FOLDER / "home").mkdir(parents=True)
    run("micromamba", "create", "-q", "-y", "-p", BASE, "--platform=win-64", "-c", "conda-forge", f"python={VERSION}")
    _in_wine("winecfg", "-v", "win10")
    _supply_random_numbers()
    _in_wine(BASE / "python.exe", "-m", "venv", VENV.relative_to(ROOT))
    wheels = ("--platform", "win_amd64", "--python-version", VERSION, "--only-binary", ":all:")
    pip_install("--target", VENV / "Lib" / "site-packages", "--upgrade", *wheels, *_requirements())
    offline = ("--no-index", "--no-deps", "--no-build-isolation", "--disable-pip-version-check")
    _in_wine(PYTHON, "-m", "pip", "install", "--quiet", *offline, "--editable", ".")


def _supply_random_numbers() -> None:
    """The MCP SDK loads code that asks for ProcessPrng. Wine 8 has that function only under its older name."""
    library = PREFIX / "drive_c" / "windows" / "system32" / "bcryptprimitives.dll"
    if not library.exists():
        exports = FOLDER / "bcryptprimitives.def"
        exports.write_text("EXPORTS\nProcessPrng = advapi32.SystemFunction036\n", encoding="utf-8")
        run(LINKER, "--shared", "--entry=0", "-o", library, exports)


def _in_wine(*command: object) -> None:
    variables = os.environ | {
        "HOME": str(FOLDER / "home"),  # Wine links Documents and the like into it
        "WINEPREFIX": str(PREFIX),
        "WINEDEBUG": "-all",
        "WINEDLLOVERRIDES": "mscoree,mshtml,winemenubuilder.exe,winebrowser.exe,iexplore.exe=",  # no dialog or browser
        "TZ": "UTC",
        "LC_ALL": "C.UTF-8",  # Wine spells file names in the locale's encoding
    }
    words = ["wine", *map(str, command)]
    # Through a pipe, since Python does not start under Wine if its output goes to a file.
    with subprocess.Popen(words, cwd=ROOT, env=variables, stdin=DEVNULL, stdout=PIPE, stderr=STDOUT) as wine:
        assert wine.stdout
        while printed := os.read(wine.stdout.fileno(), 1 << 16):
            sys.stdout.buffer.write(printed)
            sys.stdout.buffer.flush()
    if wine.returncode:
        sys.exit(f"This step failed: {' '.join(words)}")


if __name__ == "__main__":
    main()
