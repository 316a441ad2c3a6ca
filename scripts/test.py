"""Sets up what the checks need, then runs them and the tests. Arguments go to pytest."""

import sys

from common import EXTENSION, ROOT, in_venv, npm_install, pip_install, run
from recent_python import go_on_in_a_recent_python


def main() -> None:
    go_on_in_a_recent_python()
    pip_install("--editable", f"{ROOT}[dev]")
    npm_install(ROOT)
    npm_install(EXTENSION)
    run(in_venv("ruff"), "check")
    run(in_venv("ruff"), "format", "--check", "--quiet")
    run(in_venv("mypy"))
    run(in_venv("lint-imports"), "--no-cache")
    run("npm", "run", "--silent", "check")
    run(in_venv("pytest"), *sys.argv[1:])


if __name__ == "__main__":
    main()
