"""The settings file that the editor and the command line share."""

import os
import re
from typing import NamedTuple

from pi_lsp.base.source import open_source, text_of
from pi_lsp.base.values import Json
from pi_lsp.errors import PiLspError
from pi_lsp.formats.agents import AGENTS, OTHER_AGENTS, Agent


class CheckSetting(NamedTuple):
    """A row that the user adds to the table of verdicts. The three patterns are regular expressions."""

    name: str
    command: str = ""
    fails: str = ""
    passes: str = ""
    test: bool = False


class Config(NamedTuple):
    path: str = ""
    roots: tuple[str, ...] = ()
    auto_index: bool = True
    regex_seconds: float = 10
    tools: tuple[tuple[str, Json], ...] = ()
    checks: tuple[CheckSetting, ...] = ()
    agents: tuple[str, ...] = ()
    warnings: tuple[str, ...] = ()

    @property
    def agents_on(self) -> tuple[Agent, ...]:
        """Beside Pi."""
        return tuple(agent for agent in OTHER_AGENTS if agent.name in self.agents)

    @property
    def agents_off(self) -> frozenset[str]:
        return frozenset(agent.name for agent in OTHER_AGENTS if agent.name not in self.agents)

    def in_force(self) -> Json:
        """Each setting, with its default where the file has none. Tables are given by their names."""
        return {
            "roots": list(self.roots),
            "agents": list(self.agents),
            "auto_index": self.auto_index,
            "regex_seconds": self.regex_seconds,
            "tools": [name for name, _ in self.tools],
            "checks": [check.name for check in self.checks],
        }


_RESULT_FIELDS: Json = {"template": str, "preview_chars": int, "error_preview_chars": int}
_OPTIONAL_FIELDS: Json = {"when_any": [str], "template": str, "defaults": dict}
_TOOL_FIELDS: Json = {
    "template": str,
    "max_chars": int,
    "truncate": ("start", "middle"),
    "optional": [_OPTIONAL_FIELDS],
    "result": _RESULT_FIELDS,
}
_CHECK_FIELDS: Json = {"command": re.Pattern, "fails": re.Pattern, "passes": re.Pattern, "test": bool}
_FIELDS: Json = {
    "roots": [str],
    "agents": [str],
    "auto_index": bool,
    "regex_seconds": float,
    "tools": dict,
    "checks": dict,
}
_TYPE_NAMES = {str: "a string", int: "a whole number from 0", float: "a number from 0", bool: "true or false"}


def config_path() -> str:
    if path := os.environ.get("PI_LSP_CONFIG"):
        return os.path.expanduser(path)
    import platformdirs

    return os.path.join(platformdirs.user_config_dir("pi-lsp", appauthor=False), "config.toml")


def load_config(path: str) -> Config:
    """A bad setting is reported and left at its default."""
    if not os.path.isfile(path):
        return Config(path)
    import tomllib

    try:
        table = tomllib.loads(text_of(open_source(path)))
    except PiLspError as error:
        return Config(path, warnings=(f"{error.cause} Its settings are ignored.",))
    except ValueError as error:
        return Config(path, warnings=(f"{path} is ignored: {error}. Correct or remove it.",))
    faults: list[str] = []
    settings = _checked(table, _FIELDS, "", faults)
    tools = settings.pop("tools", {})
    tools = _checked(tools, dict.fromkeys(tools, _TOOL_FIELDS), "tools.", faults)
    rows = settings.pop("checks", {})
    rows = _checked(rows, dict.fromkeys(rows, _CHECK_FIELDS), "checks.", faults)
    checks = tuple(CheckSetting(name, **row) for name, row in rows.items())
    folder = os.path.dirname(os.path.abspath(path))
    roots = tuple(os.path.join(folder, os.path.expanduser(root)) for root in settings.pop("roots", ()))
    agents = _known_agents(settings.pop("agents", []), faults)
    warnings = tuple(f"{path}: {fault}, so it is ignored. Correct or remove it." for fault in faults)
    return Config(path, roots, tools=tuple(tools.items()), checks=checks, agents=agents, warnings=warnings, **settings)


def _known_agents(names: list[str], faults: list[str]) -> tuple[str, ...]:
    faults += [f"{name!r} in `agents` is not one of {', '.join(AGENTS)}" for name in names if name not in AGENTS]
    return tuple(name for name in names if name in AGENTS)


def _checked(table: Json, fields: Json, prefix: str, faults: list[str]) -> Json:
    good = {}
    for key, value in table.items():
        if key not in fields:
            faults.append(f"`{prefix}{key}` is not one of the settings {', '.join(fields)}")
        elif (checked := _value(value, fields[key], prefix + key, faults)) is not None:
            good[key] = checked
    return good


def _value(value: object, shape: object, name: str, faults: list[str]) -> object:
    if isinstance(shape, dict) and isinstance(value, dict):
        return _checked(value, shape, f"{name}.", faults)
    if isinstance(shape, list) and isinstance(value, list):
        return [good for item in value if (good := _value(item, shape[0], name, faults)) is not None]
    if isinstance(shape, tuple) and value in shape:
        return value
    if shape is re.Pattern:
        return _pattern(value, name, faults)
    right_type = type(value) is shape or (shape is float and type(value) is int)
    if right_type and (not isinstance(value, int | float) or 0 <= value < 1e9):
        return value
    faults.append(f"`{name}` must be {_describe(shape)}")
    return None


def _pattern(value: object, name: str, faults: list[str]) -> str | None:
    if not isinstance(value, str):
        faults.append(f"`{name}` must be a regular expression in a string")
        return None
    try:
        re.compile(value)
    except (re.error, OverflowError, RecursionError) as error:
        faults.append(f"`{name}` is not a regular expression ({error})")
        return None
    return value


def _describe(shape: object) -> str:
    if isinstance(shape, tuple):
        return " or ".join(shape)
    if isinstance(shape, list):
        return "a list"
    return _TYPE_NAMES.get(shape, "a table") if isinstance(shape, type) else "a table"
