import subprocess
import sys

import pytest

from tests.support import tools
from tests.support.window import Window


@pytest.fixture(scope="session")
def vsix():
    server = tools.program("code-server")
    tools.program("chromium")
    subprocess.run([sys.executable, tools.ROOT / "scripts" / "build_vsix.py"], check=True, capture_output=True)
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("CODE_SERVER", server)
        yield tools.ROOT / "dist" / "pi-lsp.vsix"


@pytest.fixture(scope="module")
def launch(vsix, tmp_path_factory):
    def window():
        folder = tmp_path_factory.mktemp("vscode")
        (folder / "shop").mkdir()
        tools.copy_family(folder / "agent")
        return Window(vsix, folder / "shop", env=tools.isolated(folder))

    return window
