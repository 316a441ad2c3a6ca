import os
import subprocess
import sys

from tests.support import system, tools


def test_an_installed_wheel_works_outside_the_checkout(tmp_path):
    system.needs_posix("scripts in bin; scripts/test_windows.py installs pi-lsp.exe")
    target = tmp_path / "site"
    install = [sys.executable, "-m", "pip", "install", "--quiet", "--no-deps", "--target", target, tools.ROOT]
    subprocess.run(install, check=True, env=os.environ | {"HOME": tools.REAL_HOME})
    script = "import pi_lsp, runpy; print(pi_lsp.__file__); runpy.run_path('site/bin/pi-lsp', run_name='__main__')"
    command = [sys.executable, "-c", script, "outline", tools.EXAMPLE]
    printed = subprocess.check_output(command, cwd=tmp_path, env=os.environ | {"PYTHONPATH": str(target)}, text=True)
    assert printed.startswith(str(target)) and "T001" in printed


def test_a_command_does_not_import_the_protocol():
    command = [sys.executable, "-X", "importtime", "-m", "pi_lsp", "outline", tools.EXAMPLE]
    imported = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    assert "pi_lsp.session.session" in imported and "pygls" not in imported
