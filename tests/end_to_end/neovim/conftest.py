"""The plug-in in a real Neovim with the real server, set up by the line in the manual."""

import re
import shutil
from contextlib import ExitStack
from pathlib import Path

import pytest

from tests.end_to_end.neovim.driver import Neovim
from tests.support import tools
from tests.support.system import needs_posix


def the_manuals_line():
    (line,) = re.findall(r"```lua\n(.*)\n```", (tools.ROOT / "docs" / "neovim.md").read_text(encoding="utf-8"))
    return line


@pytest.fixture
def clone(home):
    """Where the manual's line expects it, with the server in its `.venv`."""
    needs_posix(".venv/bin")
    folder = home / "pi-lsp"
    shutil.copytree(tools.ROOT / "editors" / "nvim", folder / "editors" / "nvim")
    tools.write_launcher(folder / ".venv" / "bin" / "pi-lsp", tools.pi_lsp())
    return folder


@pytest.fixture
def programs(tmp_path, monkeypatch):
    """The first folder of a PATH that has no pi-lsp, and no way to the user's clipboard."""
    needs_posix("sh")
    folder = tmp_path / "bin"
    folder.mkdir()
    for name in ("git", "sh"):
        (folder / name).symlink_to(tools.program(name))
    monkeypatch.setenv("PATH", str(folder))
    monkeypatch.setenv("SHELL", str(folder / "sh"))
    return folder


@pytest.fixture
def start(tmp_path, clone, programs):
    with ExitStack() as started:

        def neovim(*arguments, init=None, more="", cwd=tmp_path):
            # Neovim turns modelines off for root.
            (tmp_path / "init.lua").write_text(f"vim.o.modeline = true\n{init or the_manuals_line()}\n{more}")
            nvim = Neovim(tmp_path / "init.lua", *arguments, cwd=cwd)
            started.callback(nvim.close)
            return nvim

        yield neovim


@pytest.fixture
def nvim(start):
    return start()


@pytest.fixture
def session(sessions):
    (sessions / "shop").mkdir()
    return Path(shutil.copy(tools.EXAMPLE, sessions / "shop"))
