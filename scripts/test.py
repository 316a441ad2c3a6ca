"""Sets up what the checks need, then runs them and the tests. Arguments go to pytest."""

import sys

from common import EXTENSION, ROOT, VENV_BIN, npm_install, pip_install, run


def main() -> None:
    pip_install("--editable", f"{ROOT}[dev]")
    npm_install(ROOT)
    npm_install(EXTENSION)
    run(VENV_BIN / "ruff", "check")
    run(VENV_BIN / "ruff", "format", "--check", "--quiet")
    run(VENV_BIN / "mypy")
    run(VENV_BIN / "lint-imports", "--no-cache")
    run("npm", "run", "--silent", "check")
    run(VENV_BIN / "pytest", *sys.argv[1:])


if __name__ == "__main__":
    main()
