import json
import os
import shutil
import subprocess
import sys
from functools import partial

import pytest
from filelock import FileLock

from tests.support import tools
from tests.support.pi_terminal import Tui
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
def shared_folder(tmp_path_factory):
    """The same for all workers."""
    own = tmp_path_factory.getbasetemp()
    return own.parent if "PYTEST_XDIST_WORKER" in os.environ else own


@pytest.fixture(scope="session")
def vsix(shared_folder):
    """It is built once for all workers."""
    tools.program("npm")
    built = shared_folder / VSIX.name
    with FileLock(f"{built}.lock"):
        if not built.exists():
            subprocess.run([sys.executable, tools.ROOT / "scripts/build_vsix.py"], check=True, capture_output=True)
            shutil.copy(VSIX, built)
    return built


@pytest.fixture(scope="session")
def vscode(vsix, shared_folder):
    """Makes a window on a folder. The VSIX is installed once for all workers."""
    tools.program("chromium")
    home = shared_folder / "installed"
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("CODE_SERVER", tools.program("code-server"))
        with FileLock(f"{home}.lock"):
            if not home.exists():
                home.mkdir()
                install(vsix, home)
        yield partial(Window, vsix, extensions=home / "ext")


@pytest.fixture(scope="module")
def launch(vscode, tmp_path_factory):
    def window():
        folder = tmp_path_factory.mktemp("vscode")
        (folder / "shop").mkdir()
        tools.copy_family(folder / "agent")
        return vscode(folder / "shop", env=tools.isolated(folder))

    return window


@pytest.fixture
def bare_pi(tmp_path, monkeypatch):
    """With nothing installed."""
    monkeypatch.setenv("PI_LSP_COMMAND", tools.PI_LSP)
    monkeypatch.setenv("FAUX_SCRIPT", "echo")

    def run(*arguments, cwd=tmp_path, **environment):
        command = [*tools.pi(), *map(str, arguments)]
        done = subprocess.run(
            command, cwd=cwd, env=os.environ | environment, input="", capture_output=True, text=True, timeout=120
        )
        assert done.returncode == 0, done.stderr
        return done.stdout

    return run


@pytest.fixture
def pi(bare_pi, tmp_path):
    """With the extension, as `pi install` records it. That command has tests of its own."""
    (tmp_path / "agent").mkdir(exist_ok=True)
    (tmp_path / "agent" / "settings.json").write_text(json.dumps({"packages": [str(tools.ROOT / "editors" / "pi")]}))
    return bare_pi


@pytest.fixture
def tui(bare_pi, tmp_path):
    terminal = Tui(tmp_path)
    yield terminal
    subprocess.run([*terminal.tmux, "kill-server"], capture_output=True)
