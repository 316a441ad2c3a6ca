"""The setting `agents`: reading it, and changing it in a file that is the user's."""

import stat

import pytest

from pi_lsp.errors import PiLspError, UsageError
from pi_lsp.store import Store
from tests.support import system
from tests.support.perform import data, text


@pytest.fixture
def config(tmp_path):
    return tmp_path / "config.toml"


def agents_on():
    return [state["agent"] for state in data("agents")["agents"] if state["on"]]


@pytest.mark.parametrize(
    ("before", "switch", "after"),
    [
        ("", {"on": "codex, claude-code,codex"}, 'agents = ["codex", "claude-code"]\n'),
        ("# mine\n[tools.x]\nmax_chars = 5", {"on": "codex"}, 'agents = ["codex"]\n# mine\n[tools.x]\nmax_chars = 5'),
        ("\ufeffroots = []\r\n", {"on": "codex"}, '\ufeffagents = ["codex"]\r\nroots = []\r\n'),
        ("agents = ['pi']  # why\nodd = 1\n", {"on": "codex"}, "agents = ['pi', \"codex\"]  # why\nodd = 1\n"),
        ('agents = ["codex", "later", "codex"]\n', {"off": "codex"}, 'agents = ["later"]\n'),
        ('agents = ["codex"]\n', {"on": "claude-code", "off": "codex"}, 'agents = ["claude-code"]\n'),
        (
            'agents = [\n  "codex",  # at work\n]\n',
            {"on": "claude-code"},
            'agents = [\n  "codex",  # at work\n  "claude-code",\n]\n',
        ),
        ("agents=['codex']", {"on": "codex,pi"}, "agents=['codex']"),
    ],
)
def test_only_the_setting_changes(before, switch, after, config):
    config.write_bytes(before.encode())
    data("agents", **switch)
    assert config.read_bytes().decode() == after


def test_the_file_and_its_folder_are_made_only_to_turn_something_on(tmp_path, monkeypatch):
    monkeypatch.setenv("PI_LSP_CONFIG", str(tmp_path / "new" / "config.toml"))
    data("agents", off="codex")
    assert not (tmp_path / "new").exists()
    data("agents", on="codex")
    assert agents_on() == ["codex"]


@pytest.mark.parametrize("broken", [b"roots = [", b'agents = "codex"', b"[agents]\ncodex = true", b"# caf\xe9"])
def test_a_broken_file_is_never_written_over(broken, config):
    config.write_bytes(broken)
    with pytest.raises(PiLspError, match=r"config.toml is left as it is: .*\nCorrect or remove it"):
        data("agents", on="codex")
    assert config.read_bytes() == broken


def test_a_link_stays_a_link_and_the_file_keeps_its_mode(config, tmp_path):
    (dotfile := tmp_path / "dotfile").write_text("auto_index = false\n")
    dotfile.chmod(0o644)
    system.symlink(config, dotfile)
    data("agents", on="codex")
    assert (config.is_symlink(), stat.S_IMODE(dotfile.stat().st_mode), agents_on()) == (True, 0o644, ["codex"])


def test_a_read_only_file_is_refused(config):
    config.touch(0o444)
    with pytest.raises(PiLspError, match="it is read-only"):
        data("agents", on="codex")


@pytest.mark.parametrize(
    ("switch", "message"),
    [
        ({"on": "claude"}, "no agent 'claude'.\nUse one of: pi, claude-code, codex"),
        ({"off": "pi"}, "Pi is always on"),
        ({"on": "codex", "off": "codex"}, "both on and off"),
    ],
)
def test_a_bad_request_writes_nothing(switch, message, config):
    with pytest.raises(UsageError, match=message):
        data("agents", **switch)
    assert not config.exists()


def test_an_unknown_name_is_reported_and_the_others_count(config):
    config.write_text('agents = ["pi", "claude", "codex"]')
    (warning,) = Store().config.warnings
    assert "'claude' in `agents` is not one of pi, claude-code, codex, so it is ignored" in warning
    assert agents_on() == ["codex"]


def test_doctor_offers_an_agent_that_is_off_and_has_a_folder(tmp_path, monkeypatch, cli):
    assert "Other agents" not in text("doctor")
    monkeypatch.setenv("CODEX_HOME", str(tmp_path / "moved"))
    (tmp_path / "moved" / "archived_sessions").mkdir(parents=True)
    claude, codex = data("doctor")["agents"]
    assert (claude["turnOn"], codex["turnOn"]) == (None, "pi-lsp agents --on codex")
    assert codex["turnOn"] in text("doctor")
    cli(*codex["turnOn"].split()[1:])
    assert "Other agents" not in text("doctor")
    roots = [root["path"] for root in data("doctor")["roots"] if root["kind"] == "codex"]
    assert roots == [str(tmp_path / "moved" / name) for name in ("sessions", "archived_sessions")]


def test_the_usual_folders_are_in_the_home(home, monkeypatch):
    monkeypatch.delenv("CLAUDE_CONFIG_DIR")
    monkeypatch.setenv("CODEX_HOME", "")
    folders = [state["folders"][0] for state in data("agents")["agents"]]
    assert folders == [str(home / ".claude" / "projects"), str(home / ".codex" / "sessions")]
