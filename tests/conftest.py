import json
import math
import os
import shutil
import subprocess

import pytest

from pi_lsp.formats import decode
from pi_lsp.store import Store
from tests.support import system, tools
from tests.support.snapshots import copy_samples


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    """No test sees the user's sessions, settings or cache."""
    for name in list(os.environ):
        if name.startswith(("PI_CODING", "TAIJI_", "TRAJECTORY_", "XDG_")) or name.endswith("_API_KEY"):
            monkeypatch.delenv(name)
    for name, value in tools.isolated(tmp_path).items():
        monkeypatch.setenv(name, value)
    system.reread_time_zone()
    return tmp_path / "home"


@pytest.fixture(params=["msgspec", "json"])
def either_decoder(request, monkeypatch):
    """Left alone, only a large file is read with msgspec."""
    monkeypatch.setattr(decode, "MSGSPEC_MIN_BYTES", 0 if request.param == "msgspec" else math.inf)


@pytest.fixture
def sessions(tmp_path):
    folder = tmp_path / "agent" / "sessions"
    folder.mkdir(parents=True, exist_ok=True)
    return folder


@pytest.fixture
def store():
    return Store()


@pytest.fixture
def family_store(tmp_path):
    return tools.copy_family(tmp_path / "agent")


@pytest.fixture
def wild(sessions):
    """Puts one of the samples shaped after real reports into the store."""

    def copy(name):
        copy_samples(tools.WILD / name, sessions)
        return sessions / name

    return copy


@pytest.fixture
def example(tmp_path):
    return tmp_path / os.path.basename(shutil.copy(tools.EXAMPLE, tmp_path))


class Cli:
    def __call__(self, *arguments, status=0, **options):
        program = tools.PLAIN_COMMAND if "preexec_fn" in options else tools.pi_lsp(options.get("env", os.environ))
        command = [*program, *map(str, arguments)]
        done = subprocess.run(command, capture_output=True, encoding="utf-8", timeout=120, **options)
        assert "Traceback" not in done.stderr, done.stderr
        assert done.returncode == status, done.stdout + done.stderr
        return done

    def json(self, *arguments, **options):
        return json.loads(self(*arguments, "--json", **options).stdout)


@pytest.fixture
def cli():
    return Cli()
