"""Sets up what the checks need, then runs them and the tests. Arguments go to pytest."""

import os
import sys
from concurrent.futures import ThreadPoolExecutor

from common import EXTENSION, ROOT, in_venv, npm_install, pip_install, run
from switch_python import go_on_in_a_supported_python

IN_PARALLEL = (f"--numprocesses={(os.cpu_count() or 1) + 1}", "--dist=loadgroup", "--no-loadscope-reorder")
"""There is one worker more than cores, because the tests of editors spend much of their time waiting."""


def check_python() -> None:
    pip_install("--no-compile", "--editable", f"{ROOT}[dev]")  # only what is imported gets compiled
    run(in_venv("ruff"), "check")
    run(in_venv("ruff"), "format", "--check", "--quiet")
    run(in_venv("mypy"))
    run(in_venv("lint-imports"), "--no-cache")


def check_typescript() -> None:
    npm_install(ROOT)
    npm_install(EXTENSION)
    run("npm", "run", "--silent", "check")


def main() -> None:
    go_on_in_a_supported_python()
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)  # else each process of each test would compile its modules again
    with ThreadPoolExecutor() as pool:
        for check in [pool.submit(check_python), pool.submit(check_typescript)]:
            check.result()
    run(in_venv("pytest"), *(sys.argv[1:] or IN_PARALLEL))


if __name__ == "__main__":
    main()
