"""People are told that Claude Code deletes its logs, where that applies."""

import time

import pytest

from pi_lsp.editor.session_list import SessionList
from tests.support.repository import Repo


@pytest.mark.parametrize(
    ("settings", "age", "days", "in_blame"),
    [
        (None, 40, None, False),
        ("", 40, 30, True),
        ('{"cleanupPeriodDays": "x"', 20, 30, False),
        ('{"cleanupPeriodDays": 7}', 20, 7, True),
        ('{"cleanupPeriodDays": 3650}', 40, None, False),
    ],
)
def test_the_setting_is_named(settings, age, days, in_blame, tmp_path, monkeypatch, cli, store):
    monkeypatch.setenv("CLAUDE_CONFIG_DIR", str(folder := tmp_path / "claude"))
    if settings is not None:
        (folder / "projects").mkdir(parents=True)
    if settings:
        (folder / "settings.json").write_text(settings)
    repo = Repo(tmp_path / "shop")
    repo.commit({"cart.py": "total = 1\n"}, int(time.time() - age * 86400) * 1000)
    repo.write({"cart.py": "total = 1\ntax = 2\n"})
    monkeypatch.chdir(repo.top)
    for text in (cli("doctor").stdout, str(SessionList(store).current({}, is_first=True).notes)):
        assert ("cleanupPeriodDays" in text, f"after {days} days" in text) == (bool(days), bool(days))
    for target in (["cart.py:1"], ["cart.py"], ["--commit", "HEAD"], ["--commit", "HEAD", "--json"]):
        assert ("cleanupPeriodDays" in cli("blame", *target).stdout) == in_blame
    assert "cleanupPeriodDays" not in cli("blame", "cart.py:2").stdout
