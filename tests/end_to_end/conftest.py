import os
import subprocess
import sys
from functools import partial

import pytest
from filelock import FileLock

from tests.support import tools
from tests.support.vscode import install
from tests.support.window import Window

VSIX = tools.ROOT / "dist" / "pi-lsp.vsix"


@pytest.hookimpl(tryfirst=True)  # before xdist reads the groups
def pytest_collection_modifyitems(items):
    """The tests of VS Code take longest, so they start first. Two workers run them, as each window needs a core."""
    items.sort(key=lambda item: "vscode" not in item.fixturenames)
    for item in items:
        if "vscode" in item.fixturenames:
            item.add_marker(pytest.mark.xdist_group("shared window" if item.cls else "own window"))


@pytest.fixture(scope="session")
def vscode(tmp_path_factory):
    """Makes a window on a folder. The VSIX is built and installed once for all workers."""
    tools.program("chromium")
    own = tmp_path_factory.getbasetemp()
    home = (own.parent if "PYTEST_XDIST_WORKER" in os.environ else own) / "installed"
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("CODE_SERVER", tools.program("code-server"))
        with FileLock(f"{home}.lock"):
            if not home.exists():
                subprocess.run([sys.executable, tools.ROOT / "scripts/build_vsix.py"], check=True, capture_output=True)
                home.mkdir()
                install(VSIX, home)
        yield partial(Window, VSIX, extensions=home / "ext")


@pytest.fixture(scope="module")
def launch(vscode, tmp_path_factory):
    def window():
        folder = tmp_path_factory.mktemp("vscode")
        (folder / "shop").mkdir()
        tools.copy_family(folder / "agent")
        return vscode(folder / "shop", env=tools.isolated(folder))

    return window
